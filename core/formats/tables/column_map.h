#pragma once

#include "core/syntax/csv_table.h"

#include <memory>

namespace shardscope {

/// Which of a foreign table's columns are which of a table of runs.
using ColumnMap = std::vector<ColumnChoice>;

struct ColumnUnit {
    std::string_view name;
    double size = 1;
};

/// A column that a foreign table may have under another name.
struct MappableColumn {
    std::size_t column = 0;
    std::string_view key;
    std::string_view label;
    std::string_view hints;                 ///< words that such a header tends to have, separated by spaces
    std::span<const ColumnUnit> units = {}; ///< ours first
};

std::span<const MappableColumn> mappableColumns();

/// "dp=replicas,latency:ms=step". Throws InputError at `place`.
ColumnMap parseColumnMap(std::string_view text, std::string_view place);

/// What the headers' words suggest, for a person to confirm.
ColumnMap guessColumnMap(std::span<const std::string> header);

/// Why it is not enough to read runs with; empty if it is.
std::string problemWith(const ColumnMap& map);

/// Whether the table has every header that the map names.
bool namesAll(std::string_view text, const ColumnMap& map);

/// The top of a table.
struct TableGlimpse {
    std::vector<std::string> header;
    std::vector<std::vector<std::string>> rows;
};

/// Nothing unless the text has a row of names above a row as wide that holds a number.
std::optional<TableGlimpse> glimpseOf(std::string_view text);

/// A table that could be read as runs if someone said which column is which.
class UnknownColumns : public InputError {
public:
    UnknownColumns(std::string_view file, std::string_view place, std::string_view cause, TableGlimpse glimpse);

    const std::string& file() const { return m_table->first; }
    const TableGlimpse& glimpse() const { return m_table->second; }

private:
    std::shared_ptr<const std::pair<std::string, TableGlimpse>> m_table; ///< so that copying cannot throw
};

} // namespace shardscope
