#pragma once

#include "core/base/text.h"
#include "core/formats/huggingface/hf_config.h"
#include "core/runs/accuracy.h"
#include "core/syntax/csv_table.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <filesystem>
#include <map>

// What the tables of training runs and of serving runs have in common.

namespace shardscope {

template <std::size_t Count>
constexpr std::array<EnumName, Count> columnsCalled(const std::string_view (&keys)[Count])
{
    std::array<EnumName, Count> columns{};
    std::ranges::transform(keys, columns.begin(), [](std::string_view key) { return EnumName{key, {}}; });
    return columns;
}

/// The Hugging Face configs that rows name, each read once.
class ConfigFiles {
public:
    struct Config {
        Model model;
        int mtpLayers = 0;
    };

    explicit ConfigFiles(std::filesystem::path folder) : m_folder(std::move(folder)) {}

    /// Throws InputError.
    const Config& named(std::string_view name)
    {
        const std::filesystem::path path = m_folder / name;
        if (const auto known = m_read.find(path); known != m_read.end())
            return known->second;
        const JsonNode root = JsonNode::parse(withFiniteNumbers(readText(path)), path.string());
        Warnings unreported;
        return m_read[path] = {readHfConfig(root, unreported),
                               root.countOr("num_nextn_predict_layers", 0, 0, maxMtpLayers)};
    }

private:
    std::filesystem::path m_folder;
    std::map<std::filesystem::path, Config> m_read;
};

/// The current row of a table with those columns, among which are id, source, model and config.
template <const auto& Columns>
class MeasuredRow {
public:
    static constexpr std::span<const EnumName> columns = Columns;

    MeasuredRow(const CsvTable& table, ConfigFiles& configs) : m_table(table), m_configs(configs) {}

protected:
    /// A column by its key. One that is not in the list does not compile.
    struct Column : ColumnId {
        consteval Column(const char* name)
            : ColumnId(std::ranges::find(Columns, name, &EnumName::key) - Columns.begin()), key(Columns.at(index).key)
        {
        }

        std::string_view key;
    };

    const CsvTable& table() const { return m_table; }

    /// Why the row cannot be simulated; empty if it can.
    const std::string& unsupported() const { return m_unsupported; }
    void refuse(std::string reason) { m_unsupported = std::move(reason); }

    MeasuredRun labelled(int number) const
    {
        MeasuredRun run;
        run.id = m_table.has(Column("id")) ? label("id") : std::to_string(number);
        run.source = label("source");
        run.line = m_table.line();
        return run;
    }

    /// Gives the run the model of the row's config, if it names one. One that cannot be read costs only its rows.
    const ConfigFiles::Config* configOf(MeasuredRun& run)
    try {
        if (isEmpty("config"))
            return nullptr;
        const ConfigFiles::Config& config = m_configs.named(text("config"));
        run.model = config.model;
        run.model.name = label("model");
        return &config;
    } catch (const InputError& error) {
        refuse(error.what());
        return nullptr;
    }

    std::string_view text(Column column) const { return m_table.text(column); }
    std::string word(Column column) const { return lowercase(text(column)); }
    int count(Column column, int maximum) const { return m_table.count(column, maximum); }
    bool isEmpty(Column column) const { return m_table.text(column).empty(); }
    std::string label(Column column) const { return withoutFormulaGuard(m_table.text(column)); }
    bool flagOr(Column column, bool fallback) const { return isEmpty(column) ? fallback : m_table.flag(column); }

    int countOr(Column column, int fallback, int maximum, int minimum = 1) const
    {
        return isEmpty(column) ? fallback : m_table.count(column, maximum, minimum);
    }

    /// Other software has settings that we lack, which is no fault of the table and costs only that row.
    template <class Enum>
    Enum choiceOr(Column column, Enum fallback)
    {
        const std::optional<std::size_t> index = m_table.findChoice(column, enumNames<Enum>);
        if (!index && !isEmpty(column))
            refuse(fmt::format("{} \"{}\" is not simulated, only {}", column.key, m_table.text(column),
                               keyList(enumNames<Enum>)));
        return index ? static_cast<Enum>(*index) : fallback;
    }

private:
    const CsvTable& m_table;
    ConfigFiles& m_configs;
    std::string m_unsupported;
};

/// So many of the columns, from the first, must be there.
template <class Row>
MeasuredTable readMeasuredRows(std::string_view text, int required, const std::string& file, Warnings& warnings)
{
    std::optional<CsvTable> table = CsvTable::open(text, Row::columns, 3, file);
    if (!table)
        throw InputError(file, {}, "no header row was found",
                         "Begin with a row that names " + keyList(Row::columns.first(required)));
    table->readHeader(warnings);
    for (int column = 0; column < required; ++column) {
        if (!table->has(column))
            table->fail(column, "the column is missing", "Add it to the header");
    }
    MeasuredTable measured{std::filesystem::path(file).filename().string(), {}};
    ConfigFiles configs(std::filesystem::path(file).parent_path());
    while (table->nextRow())
        measured.runs.push_back(Row(*table, configs).read(static_cast<int>(measured.runs.size()) + 1));
    return measured;
}

} // namespace shardscope
