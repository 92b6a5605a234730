#pragma once

#include "widgets/export/exported_figure.h"

namespace shardscope {

/// A Python program that draws a figure with matplotlib, and the numbers that it reads.
struct FigureScript {
    std::string program;
    std::string data; ///< JSON
};

/// The program looks for the data in a file of that name beside it.
FigureScript scriptOf(ExportedFigure& print, const std::string& dataName);

} // namespace shardscope
