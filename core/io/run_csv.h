#pragma once

#include "core/analysis/run_table.h"
#include "core/scenario/input_error.h"

#include <iosfwd>

namespace shardscope {

/// Whether one of the first rows names at least two columns of a DistIR grid.
bool isRunCsv(std::string_view text);

/// Reads a DistIR grid CSV, and our own, which has more columns after DistIR's.
RunTable readRunCsv(std::string_view text, const std::string& file, Warnings& warnings);

void writeRunCsv(std::ostream& out, const RunTable& table);
void writeRunCsv(std::ostream& out, const RunTable& table, std::span<const std::size_t> rows);

} // namespace shardscope
