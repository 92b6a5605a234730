#pragma once

#include "core/base/enums.h"
#include "core/base/input_error.h"
#include "core/syntax/csv.h"

#include <span>

namespace shardscope {

/// A header of the file's that stands for one of our columns, whatever it says.
struct ColumnChoice {
    std::size_t column = 0;
    std::string header;
    double unit = 1; ///< what 1 in that column is in ours
};

/// By its key or its label, in any letter case and with any punctuation.
std::optional<std::size_t> columnNamed(std::string_view name, std::span<const EnumName> columns);

/// A CSV file whose columns are known by name, read row by row. Complaints name the line and the column.
///
/// A column is an index into `columns`, whose key is its name and whose label is another that is accepted.
class CsvTable {
public:
    /// Finds the header, whatever the separator and however many title rows precede it. Nothing if no row names
    /// `fewestKnown` of the columns. The text, the columns and the choices must outlive the table.
    static std::optional<CsvTable> open(std::string_view text, std::span<const EnumName> columns, int fewestKnown,
                                        std::string file = {}, std::span<const ColumnChoice> choices = {});

    const std::vector<std::string>& header() const { return m_header; }

    /// Warns of unknown columns, and refuses one that is given twice.
    void readHeader(Warnings& warnings);

    /// Skips comments and repeats of the header. False at the end of the text, which is an error before any row.
    bool nextRow();
    int line() const { return m_csv.line(); }

    template <class Column>
    bool has(Column column) const
    {
        return m_positions[indexOf(column)].has_value();
    }

    /// Empty if there is no such column.
    template <class Column>
    std::string_view text(Column column) const
    {
        return textAt(indexOf(column));
    }

    /// Nothing for an empty field or the usual words for one.
    template <class Column>
    std::optional<double> number(Column column) const
    {
        return numberAt(indexOf(column));
    }

    /// Positive; zero and -1 both stand for "not recorded".
    template <class Column>
    std::optional<double> figure(Column column) const
    {
        return figureAt(indexOf(column));
    }

    template <class Column>
    int count(Column column, int maximum, int minimum = 1) const
    {
        return countAt(indexOf(column), minimum, maximum);
    }

    template <class Column>
    bool flag(Column column) const
    {
        return flagAt(indexOf(column));
    }

    /// The index of the name that the field spells.
    template <class Column>
    std::optional<std::size_t> findChoice(Column column, std::span<const EnumName> names) const
    {
        return findName(text(column), names);
    }

    /// The same, where there must be one.
    template <class Column>
    std::size_t choice(Column column, std::span<const EnumName> names) const
    {
        return choiceAt(indexOf(column), names);
    }

    template <class Enum, class Column>
    Enum choice(Column column) const
    {
        return static_cast<Enum>(choice(column, enumNames<Enum>));
    }

    template <class Column>
    [[noreturn]] void fail(Column column, std::string_view cause, std::string_view remedy) const
    {
        failAt(indexOf(column), cause, remedy);
    }

private:
    CsvTable(CsvReader csv, std::span<const EnumName> columns, std::string file, std::span<const ColumnChoice> choices);
    void applyChoices(Warnings& warnings);

    template <class Column>
    static std::size_t indexOf(Column column)
    {
        return static_cast<std::size_t>(column);
    }

    static std::optional<std::size_t> findName(std::string_view field, std::span<const EnumName> names);

    std::string_view textAt(std::size_t column) const
    {
        const std::optional<std::size_t>& position = m_positions[column];
        return position ? m_csv.fields()[*position] : std::string_view();
    }

    std::optional<double> spelledNumberAt(std::size_t column) const;
    std::optional<double> numberAt(std::size_t column) const;
    std::optional<double> figureAt(std::size_t column) const;
    int countAt(std::size_t column, int minimum, int maximum) const;
    bool flagAt(std::size_t column) const;
    std::size_t choiceAt(std::size_t column, std::span<const EnumName> names) const;
    [[noreturn]] void failAt(std::size_t column, std::string_view cause, std::string_view remedy) const;

    CsvReader m_csv;
    std::span<const EnumName> m_columns;
    std::span<const ColumnChoice> m_choices;
    std::string m_file;
    std::vector<std::string> m_header;
    std::size_t m_width = 0;
    bool m_hadRow = false;
    bool m_hasDecimalCommas = false;
    std::vector<std::optional<std::size_t>> m_positions;
    std::vector<double> m_units;
};

} // namespace shardscope
