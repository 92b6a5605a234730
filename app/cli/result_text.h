#pragma once

#include "core/explore/figure_data.h"

#include <string>
#include <vector>

namespace shardscope {

// What results come to, for a terminal.

std::string describeSpeedups(const Speedups& speedups);
std::string describeSeries(std::span<const SeriesSet> sets);

/// Empty for a tradeoff, whose figure says it all.
std::string describeFigure(const FigureData& data);
std::string figureJson(const FigureData& data, const Warnings& warnings);

using TextRow = std::vector<std::string>;

/// Pads the columns for a terminal. The first `leftColumns` are aligned left, the others right.
std::string alignColumns(const std::vector<TextRow>& rows, std::size_t leftColumns);

} // namespace shardscope
