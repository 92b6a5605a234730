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

/// A column, by its index or by the enum value that has that index.
struct ColumnId {
    template <class Column>
        requires std::is_scalar_v<Column>
    constexpr ColumnId(Column column) : index(static_cast<std::size_t>(column))
    {
    }

    std::size_t index;
};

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

    bool has(ColumnId column) const { return m_positions[column.index].has_value(); }
    /// Empty if there is no such column.
    std::string_view text(ColumnId column) const;
    /// Nothing for an empty field or the usual words for one.
    std::optional<double> number(ColumnId column) const;
    /// Positive; zero and -1 both stand for "not recorded".
    std::optional<double> figure(ColumnId column) const;
    int count(ColumnId column, int maximum, int minimum = 1) const;
    bool flag(ColumnId column) const;
    /// The index of the name that the field spells.
    std::optional<std::size_t> findChoice(ColumnId column, std::span<const EnumName> names) const;
    /// The same, where there must be one.
    std::size_t choice(ColumnId column, std::span<const EnumName> names) const;
    template <class Enum>
    Enum choice(ColumnId column) const
    {
        return static_cast<Enum>(choice(column, enumNames<Enum>));
    }

    [[noreturn]] void fail(ColumnId column, std::string_view cause, std::string_view remedy) const;

private:
    CsvTable(CsvReader csv, std::span<const EnumName> columns, std::string file, std::span<const ColumnChoice> choices);
    void applyChoices(Warnings& warnings);
    void requireWithinWidth() const;

    std::optional<double> spelledNumber(ColumnId column) const;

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
