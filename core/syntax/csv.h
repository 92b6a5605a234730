#pragma once

#include <array>
#include <forward_list>
#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

/// As many as a spreadsheet has. Of a longer row, all the rest is one more field.
inline constexpr std::size_t mostCsvColumns = 16'384;

/// Splits text into rows of fields: quoted or not, with any line ending. Rows with nothing in them are skipped.
class CsvReader {
public:
    CsvReader(std::string_view text, char separator) : m_rest(text), m_separator(separator) {}

    /// False at the end of the text.
    bool next();

    /// Trimmed of surrounding blanks, and good until the next row is read.
    std::span<const std::string_view> fields() const { return m_fields; }

    /// Where the current row begins, from 1.
    int line() const { return m_rowLine; }

private:
    void readRow();

    std::string_view readField();
    void readQuoted(std::string& field);

    std::string_view m_rest;
    char m_separator;

    std::vector<std::string_view> m_fields;
    std::forward_list<std::string> m_unquoted; ///< what the row's quoted fields refer to
    int m_line = 1;
    int m_rowLine = 0;
};

inline constexpr std::array csvSeparators{',', ';', '\t', '|'};

/// How many rows may stand above the header.
inline constexpr int mostTitleRows = 20;

/// Writes rows in a form that does not depend on the locale.
class CsvWriter {
public:
    explicit CsvWriter(std::ostream& out) : m_out(out) {}

    /// Text that a spreadsheet would run as a formula gets a leading apostrophe. So does such a part of it, where a
    /// spreadsheet that expects semicolons or tabs would begin a cell.
    CsvWriter& text(std::string_view value);

    /// With the fewest digits that read back exactly. Nothing leaves the field empty.
    CsvWriter& number(std::optional<double> value);

    void header(std::initializer_list<std::string_view> names);
    void endRow();

private:
    std::ostream& startField();

    std::ostream& m_out;
    bool m_rowStarted = false;
};

/// Undoes the apostrophes that CsvWriter::text adds.
std::string withoutFormulaGuard(std::string_view field);

} // namespace shardscope
