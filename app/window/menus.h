#pragma once

namespace shardscope {

class MainWindow;

void addMenus(MainWindow& window);

} // namespace shardscope
