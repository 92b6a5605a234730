#include "core/syntax/csv.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <utility>

namespace shardscope {
namespace {

constexpr auto endsLine = [](char letter) { return letter == '\n' || letter == '\r'; };

/// A row that begins with # would be read back as a comment.
bool needsGuard(std::string_view cell)
{
    const std::size_t first = cell.find_first_not_of("'\" ");
    return first != std::string_view::npos && std::string_view("=+-@#\t\r").find(cell[first]) != std::string_view::npos;
}

/// A spreadsheet that parts a line at another separator than ours does not see that the field is quoted.
bool couldBeginCell(std::string_view field, std::size_t at)
{
    return at == 0 || std::string_view(";\t\r\n").find(field[at - 1]) != std::string_view::npos;
}

} // namespace

bool CsvReader::next()
{
    while (!m_rest.empty()) {
        m_rowLine = m_line;
        readRow();
        m_rest.remove_prefix(m_rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, m_rest.size()));
        ++m_line;
        if (!std::ranges::all_of(m_fields, &std::string_view::empty))
            return true;
    }
    return false;
}

void CsvReader::readRow()
{
    m_fields.clear();
    m_unquoted.clear();
    m_fields.push_back(readField());
    while (m_rest.starts_with(m_separator)) {
        m_rest.remove_prefix(1);
        if (m_fields.size() < mostCsvColumns) {
            m_fields.push_back(readField());
            continue;
        }
        m_fields.emplace_back(m_rest.begin(), std::ranges::find_if(m_rest, endsLine));
        m_rest.remove_prefix(m_fields.back().size());
    }
}

std::string_view CsvReader::readField()
{
    while (m_rest.starts_with(' '))
        m_rest.remove_prefix(1);
    const bool isQuoted = m_rest.starts_with('"');
    if (isQuoted)
        readQuoted(m_unquoted.emplace_front());
    const auto endsField = [this](char letter) { return letter == m_separator || endsLine(letter); };
    const std::string_view bare(m_rest.begin(), std::ranges::find_if(m_rest, endsField));
    m_rest.remove_prefix(bare.size());
    return trimmed(isQuoted ? m_unquoted.front().append(bare) : bare);
}

void CsvReader::readQuoted(std::string& field)
{
    // A doubled quote closes the field and opens it again at once.
    for (bool first = true; m_rest.starts_with('"'); first = false) {
        const std::size_t close = std::min(m_rest.find('"', 1), m_rest.size());
        field.append(first ? "" : "\"").append(m_rest.substr(1, close - 1));
        m_rest.remove_prefix(std::min(close + 1, m_rest.size()));
    }
    m_line += static_cast<int>(std::ranges::count(field, '\n'));
}

CsvWriter& CsvWriter::text(std::string_view value)
{
    std::ostream& out = startField();
    const bool quoted = value.find_first_of(",;\t\"\r\n") != std::string_view::npos;
    out << (quoted ? "\"" : "");
    for (std::size_t at = 0; at < value.size(); ++at) {
        if (couldBeginCell(value, at) && needsGuard(value.substr(at)))
            out << '\'';
        if (value[at] == '"')
            out << '"';
        out << value[at];
    }
    out << (quoted ? "\"" : "");
    return *this;
}

CsvWriter& CsvWriter::number(std::optional<double> value)
{
    startField() << (value ? fmt::format("{}", *value) : "");
    return *this;
}

void CsvWriter::header(std::initializer_list<std::string_view> names)
{
    for (const std::string_view name : names)
        text(name);
    endRow();
}

void CsvWriter::endRow()
{
    m_out << '\n';
    m_rowStarted = false;
}

std::ostream& CsvWriter::startField()
{
    return m_out << (std::exchange(m_rowStarted, true) ? "," : "");
}

std::string withoutFormulaGuard(std::string_view field)
{
    std::string text;
    for (std::size_t at = 0; at < field.size(); ++at) {
        if (field[at] != '\'' || !couldBeginCell(field, at) || !needsGuard(field.substr(at)))
            text += field[at];
    }
    return text;
}

} // namespace shardscope
