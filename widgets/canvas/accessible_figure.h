#pragma once

namespace shardscope {

/// Makes every FigureView a chart, named by its title and described by its values. It may be called again.
void describeFiguresToScreenReaders();

} // namespace shardscope
