#pragma once

#include "core/base/input_error.h"
#include "core/formats/tables/column_map.h"
#include "core/runs/accuracy.h"
#include "core/runs/run_table.h"

#include <iosfwd>

namespace shardscope {

/// Whether one of the first rows names at least two columns of a DistIR grid.
bool isRunCsv(std::string_view text, const ColumnMap& map = {});

/// Reads a DistIR grid CSV, and our own, which has more columns after DistIR's. With a map, a degree that has no column
/// is 1. Throws UnknownColumns if one that it needs is missing.
RunTable readRunCsv(std::string_view text, const std::string& file, Warnings& warnings, const ColumnMap& map = {});

void writeRunCsv(std::ostream& out, const RunTable& table);
void writeRunCsv(std::ostream& out, const RunTable& table, std::span<const std::size_t> rows);

bool isMeasuredCsv(std::string_view text);

/// A table of training runs, each with its model's shape, its cluster and its strategy. What was measured may be empty.
MeasuredTable readMeasuredCsv(std::string_view text, const std::string& file, Warnings& warnings);

bool isServingCsv(std::string_view text);

/// A table of serving runs, each with its model's config or preset, its layout and its requests.
MeasuredTable readServingCsv(std::string_view text, const std::string& file, Warnings& warnings);
void writeServingPredictionsCsv(std::ostream& out, std::span<const MeasuredRun> runs, const Predictions& predictions);

inline constexpr std::string_view publishedRunsName = "the built-in table";
/// What a command line calls it.
inline constexpr std::string_view publishedRunsWord = "published";

/// The published runs that come with the program.
MeasuredTable publishedRuns();

void writePredictionsCsv(std::ostream& out, std::span<const MeasuredRun> runs, const Predictions& predictions);

} // namespace shardscope
