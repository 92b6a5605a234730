#pragma once

#include "core/base/text.h"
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

/// Pads the columns for a terminal. The first `leftColumns` are aligned left, the others right.
std::string alignColumns(const TextRows& rows, std::size_t leftColumns);

/// As many as a terminal lists of a front. The rest are in the JSON and the CSV.
Rows evenlyPicked(const Rows& front);
/// ", 12 of its 40"; empty if all are listed.
std::string describeShown(const Rows& front);

/// The last column is ragged words, which follow the others unpadded.
std::string alignAllButLast(TextRows rows, std::size_t leftColumns);

} // namespace shardscope
