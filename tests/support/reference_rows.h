#pragma once

#include "tests/support/fixtures.h"

#include <map>

namespace shardscope::test {

using Row = std::map<std::string, std::string>;

/// Of a CSV file among the reference data.
std::vector<Row> rowsOf(const std::string& file);
double numberIn(const Row& row, const std::string& column);

} // namespace shardscope::test
