#include "core/syntax/csv_table.h"

#include "core/base/quantity.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/base/units.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

/// Larger than any real time, rate or size, and small enough that figures can do arithmetic on it.
constexpr double largestFigure = 1e18;
constexpr double smallestFigure = 1e-12;

/// Each format looks for its header with each separator, which a file of one endless line would make slow.
constexpr std::size_t headerWithinBytes = 1 << 20;

/// "DP Degree" and "dp_degree" are the same.
std::string headerKey(std::string_view name)
{
    std::string key = lowercase(name);
    std::erase_if(key, [](char letter) { return (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9'); });
    return key;
}

/// The very same name wins over one that only has the same letters.
std::optional<std::size_t> positionOf(const ColumnChoice& choice, const auto& header)
{
    auto found = std::ranges::find(header, choice.header);
    if (const std::string key = headerKey(choice.header); found == header.end() && !key.empty())
        found = std::ranges::find(header, key, headerKey);
    return found == header.end() ? std::nullopt : std::optional<std::size_t>(found - header.begin());
}

/// "1,234,567.8" as "1234567.8". Nothing unless `mark` parts the whole number into threes.
std::optional<std::string> ungrouped(std::string_view number, std::string_view mark)
{
    constexpr std::string_view digits = "0123456789";
    const std::size_t first = number.find_first_not_of(digits);
    if (first < 1 || first > 3 || number.front() == '0' || !number.substr(first).starts_with(mark))
        return std::nullopt;
    std::string plain(number.substr(0, first));
    for (number.remove_prefix(first); number.starts_with(mark); number.remove_prefix(3)) {
        number.remove_prefix(mark.size());
        if (std::min(number.find_first_not_of(digits), number.size()) != 3)
            return std::nullopt;
        plain += number.substr(0, 3);
    }
    return plain.append(number);
}

/// As a spreadsheet of any country shows it.
std::optional<double> parseShownNumber(std::string_view field)
{
    std::string number(field);
    for (const std::string_view mark : {",", ".", " ", "\u00a0", "\u202f", "'", "’"}) {
        if (std::optional<std::string> plain = ungrouped(field, mark); plain && !contains(*plain, mark)) {
            // A lone comma or point begins the decimals.
            if ((mark != "," && mark != ".") || !couldGroupThousands(field, mark.front()))
                number = std::move(*plain);
        }
    }
    std::ranges::replace(number, ',', '.');
    return parseNumber(number);
}

/// By the majority of those numbers in the first rows that can be read in only one way.
bool hasDecimalCommas(CsvReader rows)
{
    constexpr int rowsLookedAt = 200;
    int lead = 0;
    for (int row = 0; row < rowsLookedAt && rows.next(); ++row) {
        for (const std::string_view field : rows.fields()) {
            const std::size_t last = field.find_last_of(",.");
            if (last == std::string_view::npos || couldGroupThousands(field, field[last]) || !parseShownNumber(field))
                continue;
            const bool isRepeated = field.find(field[last]) != last;
            lead += (field[last] == ',') != isRepeated ? 1 : -1;
        }
    }
    return lead > 0;
}

} // namespace

std::optional<std::size_t> columnNamed(std::string_view name, std::span<const EnumName> columns)
{
    const std::string key = headerKey(name);
    for (std::size_t column = 0; column < columns.size() && !key.empty(); ++column) {
        if (key == headerKey(columns[column].key) || key == headerKey(columns[column].label))
            return column;
    }
    return std::nullopt;
}

CsvTable::CsvTable(CsvReader csv, std::span<const EnumName> columns, std::string file,
                   std::span<const ColumnChoice> choices)
    : m_csv(std::move(csv)),
      m_columns(columns),
      m_choices(choices),
      m_file(std::move(file)),
      m_header(m_csv.fields().begin(), m_csv.fields().end()),
      m_positions(columns.size()),
      m_units(columns.size(), 1)
{
}

std::optional<CsvTable> CsvTable::open(std::string_view text, std::span<const EnumName> columns, int fewestKnown,
                                       std::string file, std::span<const ColumnChoice> choices)
{
    requireFewLines(text, file);
    const auto isKnown = [&](std::string_view name) { return columnNamed(name, columns).has_value(); };
    for (const char separator : csvSeparators) {
        CsvReader reader(text.substr(0, headerWithinBytes), separator);
        const auto isThere = [&](const ColumnChoice& choice) {
            return positionOf(choice, reader.fields()).has_value();
        };
        for (int row = 0; row <= mostTitleRows && reader.next(); ++row) {
            if (std::ranges::count_if(reader.fields(), isKnown) + std::ranges::count_if(choices, isThere) < fewestKnown)
                continue;
            CsvReader whole(text, separator);
            for (int passed = 0; passed <= row; ++passed)
                whole.next();
            return CsvTable(std::move(whole), columns, std::move(file), choices);
        }
    }
    return std::nullopt;
}

void CsvTable::applyChoices(Warnings& warnings)
{
    Warnings missing;
    for (const ColumnChoice& choice : m_choices) {
        if (const std::optional<std::size_t> position = positionOf(choice, m_header)) {
            m_positions[choice.column] = position;
            m_units[choice.column] = choice.unit;
        } else {
            missing.push_back(located(
                m_file, {},
                fmt::format("there is no column \"{}\" to read as {}", choice.header, m_columns[choice.column].key)));
        }
    }
    // Choices of which none applies were meant for another file.
    if (missing.size() < m_choices.size())
        append(warnings, missing);
}

void CsvTable::readHeader(Warnings& warnings)
{
    requireWithinWidth();
    m_hasDecimalCommas = hasDecimalCommas(m_csv);
    applyChoices(warnings);
    const std::vector chosen = m_positions;
    const bool isMapped = std::ranges::any_of(chosen, &std::optional<std::size_t>::has_value);
    for (std::size_t index = 0; index < m_header.size(); ++index) {
        if (!m_header[index].empty())
            m_width = index + 1;
        const std::optional<std::size_t> column = columnNamed(m_header[index], m_columns);
        if (hasItem(chosen, index) || (column && chosen[*column]))
            continue;
        if (column && has(*column))
            fail(*column, "the column is given twice", "Remove one of the two");
        if (column)
            m_positions[*column] = index;
        else if (index > 0 && !m_header[index].empty() && !isMapped)
            warnings.push_back(located(m_file, fmt::format("column \"{}\"", m_header[index]), "unknown, ignored"));
    }
}

void CsvTable::requireWithinWidth() const
{
    if (m_csv.fields().size() > mostCsvColumns)
        throw InputError(m_file, fmt::format("line {}", line()),
                         fmt::format("has more than the limit of {} columns", formatGrouped(mostCsvColumns)),
                         "Check that this is the right file");
}

bool CsvTable::nextRow()
{
    while (m_csv.next()) {
        requireWithinWidth();
        const std::span fields = m_csv.fields();
        if (std::ranges::equal(fields, m_header) || fields.front().starts_with('#'))
            continue;

        if (fields.size() < m_width || !std::ranges::all_of(fields.subspan(m_width), &std::string_view::empty)) {
            throw InputError(
                m_file, fmt::format("line {}", line()),
                fmt::format("the row has {}, but the header has {}", formatCount(std::ssize(fields), "field"), m_width),
                fields.size() < m_width ? "Complete or remove the row; the file may be cut short"
                                        : "Put fields that hold the separator in quotes");
        }
        m_hadRow = true;
        return true;
    }
    if (!m_hadRow)
        throw InputError(m_file, {}, "there is a header but no rows", "Check that the file is complete");
    return false;
}

std::string_view CsvTable::text(ColumnId column) const
{
    const std::optional<std::size_t>& position = m_positions[column.index];
    return position ? m_csv.fields()[*position] : std::string_view();
}

std::optional<double> CsvTable::number(ColumnId column) const
{
    if (text(column).empty())
        return std::nullopt;
    if (const char otherMark = m_hasDecimalCommas ? '.' : ','; couldGroupThousands(text(column), otherMark))
        fail(column,
             fmt::format("the {} in \"{}\" could group thousands or mark decimals",
                         otherMark == ',' ? "comma" : "point", text(column)),
             "Write numbers without grouping, and all with the same decimal mark");
    std::optional<double> value = parseNumber(text(column));
    if (!value)
        value = spelledNumber(column);
    if (value && (std::abs(*value) > largestFigure || (*value != 0 && std::abs(*value) < smallestFigure)))
        fail(column, fmt::format("{} is out of range", text(column)), "Check the column's unit");
    // -1 is a mark, in any unit.
    return value && *value > 0 ? *value * m_units[column.index] : value;
}

/// A decimal comma, grouped thousands, or a word for nothing or for a failure.
std::optional<double> CsvTable::spelledNumber(ColumnId column) const
{
    const std::string field = lowercase(text(column));
    if (field == "nan" || field == "na" || field == "n/a" || field == "null" || field == "none")
        return std::nullopt;
    if (field == "oom" || field == "failed")
        return -1;
    const std::optional<double> value = parseShownNumber(field);
    if (!value)
        fail(column, fmt::format("\"{}\" is not a number", text(column)), "Write a plain number such as 1234.5");
    return value;
}

std::optional<double> CsvTable::figure(ColumnId column) const
{
    const std::optional<double> value = number(column);
    if (value && *value < 0 && *value != -1)
        fail(column, fmt::format("{} is negative", text(column)), "Correct it, or leave it empty");
    return value > 0 ? value : std::nullopt;
}

int CsvTable::count(ColumnId column, int maximum, int minimum) const
{
    const std::string_view digits = text(column);

    // A count has no decimals, so "65,536" can be read in only one way. "8.000" cannot.
    const bool isGrouped =
        (couldGroupThousands(digits, ',') || couldGroupThousands(digits, '.')) && !digits.ends_with("000");
    const double value =
        isGrouped ? std::round(1000 * parseShownNumber(digits).value_or(-1)) : number(column).value_or(-1);
    if (value < minimum || value > maximum || value != std::floor(value))
        fail(column, fmt::format("\"{}\" is not a count", text(column)),
             fmt::format("Use a whole number from {} to {}", minimum, maximum));
    return static_cast<int>(value);
}

bool CsvTable::flag(ColumnId column) const
{
    return choice(column, switchSpellings) % 2 == 1;
}

std::optional<std::size_t> CsvTable::findChoice(ColumnId column, std::span<const EnumName> names) const
{
    const std::string_view field = text(column);
    if (const auto exact = std::ranges::find(names, field, &EnumName::key); exact != names.end())
        return exact - names.begin();
    std::string word = lowercase(field);
    std::ranges::replace(word, ',', '.');
    if (const std::optional<double> numeric = parseNumber(word))
        word = fmt::format("{}", *numeric);
    const auto found = std::ranges::find(names, word, &EnumName::key);
    return found != names.end() ? std::optional<std::size_t>(found - names.begin()) : std::nullopt;
}

std::size_t CsvTable::choice(ColumnId column, std::span<const EnumName> names) const
{
    const std::optional<std::size_t> index = findChoice(column, names);
    if (!index)
        fail(column, fmt::format("\"{}\" is not a known value", text(column)), "Use one of " + keyList(names));
    return *index;
}

void CsvTable::fail(ColumnId column, std::string_view cause, std::string_view remedy) const
{
    const auto chosen = std::ranges::find(m_choices, column.index, &ColumnChoice::column);
    const bool isRenamed = chosen != m_choices.end() && positionOf(*chosen, m_header);
    throw InputError(
        m_file, fmt::format("line {}, column {}", line(), isRenamed ? chosen->header : m_columns[column.index].key),
        cause, remedy);
}

} // namespace shardscope
