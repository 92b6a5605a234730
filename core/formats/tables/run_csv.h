#pragma once

#include "core/formats/tables/column_map.h"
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

} // namespace shardscope
