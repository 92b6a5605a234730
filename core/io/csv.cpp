#include "core/io/csv.h"

#include "core/scenario/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <utility>

namespace shardscope {
namespace {

bool looksLikeFormula(std::string_view text)
{
    const std::size_t first = text.find_first_not_of('\'');
    return first != std::string_view::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

} // namespace

bool CsvReader::next()
{
    while (true) {
        if (m_rest.empty() && m_more)
            m_rest = m_more();
        if (m_rest.empty())
            return false;
        m_rowLine = m_line;
        if (!readPlainRow())
            readRow();
        m_rest.remove_prefix(m_rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, m_rest.size()));
        ++m_line;
        if (!std::ranges::all_of(m_fields, &std::string_view::empty))
            return true;
    }
}

/// The quick way, which gives up at the first quote.
bool CsvReader::readPlainRow()
{
    m_fields.clear();
    const char separator = m_separator;
    const char* start = m_rest.data();
    const char* const end = start + m_rest.size();
    const char* at = start;
    const auto endField = [&] {
        const std::string_view field(start, at);
        const bool isTight = field.empty() || (field.front() > ' ' && field.back() > ' ');
        m_fields.push_back(isTight ? field : trimmed(field));
    };
    for (; at != end; ++at) {
        if (*at == separator) {
            endField();
            start = at + 1;
        } else if (*at <= '"') {
            if (*at == '"')
                return false;
            if (*at == '\n' || *at == '\r')
                break;
        }
    }
    endField();
    m_rest = {at, end};
    return true;
}

void CsvReader::readRow()
{
    m_fields.clear();
    m_unquoted.clear();
    m_fields.push_back(readField());
    while (m_rest.starts_with(m_separator)) {
        m_rest.remove_prefix(1);
        m_fields.push_back(readField());
    }
}

std::string_view CsvReader::readField()
{
    while (m_rest.starts_with(' '))
        m_rest.remove_prefix(1);
    const bool isQuoted = m_rest.starts_with('"');
    if (isQuoted)
        readQuoted(m_unquoted.emplace_front());
    const auto endsField = [this](char letter) { return letter == m_separator || letter == '\n' || letter == '\r'; };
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
    out << (quoted ? "\"" : "") << (looksLikeFormula(value) ? "'" : "");
    for (const char letter : value) {
        if (letter == '"')
            out << '"';
        out << letter;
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

std::string_view withoutFormulaGuard(std::string_view field)
{
    return field.starts_with('\'') && looksLikeFormula(field) ? field.substr(1) : field;
}

} // namespace shardscope
