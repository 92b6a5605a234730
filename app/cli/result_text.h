#pragma once

#include "core/explore/figure_data.h"

namespace shardscope {

// What results come to, for a terminal.

std::string describeSpeedups(const Speedups& speedups);
std::string describeSeries(std::span<const SeriesSet> sets);

/// Empty for a tradeoff, whose figure says it all.
std::string describeFigure(const FigureData& data);
std::string figureJson(const FigureData& data, const Warnings& warnings);

} // namespace shardscope
