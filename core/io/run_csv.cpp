#include "core/io/run_csv.h"

#include "core/analysis/ranking.h"
#include "core/io/csv_table.h"
#include "core/io/version.h"
#include "core/scenario/fields.h"
#include "core/scenario/text.h"

#include <fmt/format.h>

#include <filesystem>

namespace shardscope {
namespace {

enum class Column : std::uint8_t {
    Model,
    World,
    Batch,
    Dp,
    Tp,
    Pp,
    MicroBatches,
    Latency,
    Throughput,
    Memory,
    MicroBatch,
    Sequence,
    Zero,
    Schedule,
    Recompute,
    TokensPerS,
    Mfu,
    Fits,
    Capacity,
    Style,
    Source,
    Headroom,
    TokenBudget,
    Price,
    Days,
    Cost,
    Cluster,
    Stack,
    Precision,
    Split,
    Mode,
    FirstToken,
    PerToken,
    Stages,
    Order,
    Devices,
    Synthetic,
};

/// DistIR's ten columns come first. The label is another name that is accepted.
constexpr auto namesOf(Column)
{
    return std::to_array<EnumName>({
        {"model_size", "model"},
        {"world_size", "gpus"},
        {"batch_size", "global_batch"},
        {"dp_degree", "dp"},
        {"hp_degree", "tp"},
        {"pp_degree", "pp"},
        {"num_microbatches", "microbatches"},
        {"latency", {}},
        {"throughput", {}},
        {"peak_memory", {}},
        {"micro_batch", {}},
        {"sequence", {}},
        {"zero", {}},
        {"schedule", {}},
        {"recompute", {}},
        {"tokens_per_s", {}},
        {"mfu", {}},
        {"fits", {}},
        {"device_memory", {}},
        {"style", {}},
        {"source", {}},
        {"memory_headroom", {}},
        {"token_budget", {}},
        {"price_per_gpu_hour", {}},
        {"days", {}},
        {"cost", {}},
        {"cluster", {}},
        {"stack", {}},
        {"precision", {}},
        {"layers_per_stage", {}},
        {"mode", {}},
        {"time_to_first_token", {}},
        {"time_per_token", {}},
        {"stage_shapes", {}},
        {"device_order", {}},
        {"device_names", {}},
        {"synthetic", {}},
    });
}

/// The rest of a strategy's fields follow the fixed columns.
Fields optionsOf(Strategy& strategy)
{
    Fields fields = fieldsOf(strategy);
    std::erase_if(fields, [](const Field& field) {
        return std::ranges::any_of(enumNames<Column>,
                                   [&](EnumName name) { return field.key == name.key || field.key == name.label; });
    });
    return fields;
}

std::span<const EnumName> allColumns()
{
    static const std::vector<EnumName> columns = [] {
        std::vector<EnumName> names(enumNames<Column>.begin(), enumNames<Column>.end());
        Strategy strategy;
        for (const Field& field : optionsOf(strategy))
            names.push_back({field.key, {}});
        return names;
    }();
    return columns;
}

class RunReader {
public:
    explicit RunReader(CsvTable table) : m_table(std::move(table)) {}

    RunTable read(const std::string& file, Warnings& warnings) &&
    {
        m_table.readHeader(warnings);
        for (const Column column : {Column::Dp, Column::Tp, Column::Pp}) {
            if (!m_table.has(column))
                m_table.fail(column, "the column is missing", "Add it to the header");
        }
        if (!m_table.has(Column::Throughput) && !(m_table.has(Column::Latency) && m_table.has(Column::Batch)))
            m_table.fail(Column::Throughput, "the column is missing", "Add it, or both latency and batch_size");

        RunTable table{.name = std::filesystem::path(file).filename().string(), .runs = {}, .capacityBytes = {}};
        while (m_table.nextRow()) {
            table.runs.push_back(readRun());
            const std::optional<double> capacity = m_table.figure(Column::Capacity);
            table.capacityBytes = table.runs.size() == 1 || capacity == table.capacityBytes ? capacity : std::nullopt;
            if (table.runs.size() == 1)
                readSettings(table);
            readPlatform(table);
        }
        return table;
    }

private:
    void readSettings(RunTable& table) const
    {
        table.headroom = m_table.figure(Column::Headroom).value_or(0);
        if (table.headroom >= 1)
            m_table.fail(Column::Headroom, fmt::format("{} leaves no memory", table.headroom),
                         "Give a fraction below 1");
        table.budget = {m_table.figure(Column::TokenBudget).value_or(0), m_table.figure(Column::Price).value_or(0)};
    }

    void readPlatform(RunTable& table) const
    {
        for (const auto& [column, name] : {std::pair(Column::Cluster, &Platform::cluster),
                                           {Column::Stack, &Platform::stack},
                                           {Column::Precision, &Platform::precision},
                                           {Column::Mode, &Platform::mode}}) {
            const std::string text(withoutFormulaGuard(m_table.text(column)));
            table.platform.*name = table.runs.size() == 1 || table.platform.*name == text ? text : "";
        }
    }

    std::vector<int> readCounts(Column column, std::string_view what) const
    {
        std::string text(m_table.text(column));
        std::ranges::replace(text, ' ', ',');
        const std::optional<std::vector<int>> counts = parseCounts(text, 0);
        if (!counts)
            m_table.fail(column, fmt::format("\"{}\" is not a list of {}", m_table.text(column), what),
                         "Part whole numbers with spaces, or leave it empty");
        return counts.value_or(std::vector<int>());
    }

    std::vector<StageShape> readStages(const Run& run) const
    {
        const std::optional<std::vector<StageShape>> stages = tryParseStages(m_table.text(Column::Stages));
        if (!stages || (!stages->empty() &&
                        (std::ssize(*stages) != run.pp || std::ranges::max(*stages, {}, &StageShape::tp).tp != run.tp)))
            m_table.fail(Column::Stages,
                         fmt::format("\"{}\" is not a list of pp stages whose largest tp is the row's",
                                     m_table.text(Column::Stages)),
                         "Write it like 4x2 8x1, or leave it empty");
        return stages.value_or(std::vector<StageShape>());
    }

    Run readRun()
    {
        Run run;
        run.model = withoutFormulaGuard(m_table.text(Column::Model));
        run.globalBatch = m_table.text(Column::Batch).empty() ? 0 : m_table.count(Column::Batch, maxGlobalBatch);
        run.dp = m_table.count(Column::Dp, maxDevices);
        run.tp = m_table.count(Column::Tp, maxDevices);
        run.pp = m_table.count(Column::Pp, maxDevices);
        run.microBatches = m_table.has(Column::MicroBatches) ? m_table.count(Column::MicroBatches, maxGlobalBatch) : 1;
        if (!m_table.text(Column::Fits).empty())
            run.details = readDetails(run);
        if (!m_table.text(Column::World).empty() && m_table.count(Column::World, maxDevices) != run.gpus())
            m_table.fail(
                Column::World,
                fmt::format("{} is not the product of the degrees, {}", m_table.text(Column::World), run.gpus()),
                "Correct it or the degrees");
        readFigures(run);

        return run;
    }

    /// DistIR marks a failure with a latency of -1 and a negative throughput.
    void readFigures(Run& run) const
    {
        const std::optional<double> latency = m_table.number(Column::Latency);
        const std::optional<double> throughput = m_table.number(Column::Throughput);
        if (latency.value_or(1) <= 0 || throughput.value_or(1) <= 0)
            return;
        const auto batchOver = [&](std::optional<double> other) {
            return other && run.globalBatch > 0 ? std::optional(run.globalBatch / *other) : std::nullopt;
        };
        run.samplesPerS = throughput ? throughput : batchOver(latency);
        if (run.failed())
            return;
        run.stepSeconds = latency ? latency : batchOver(throughput);
        run.peakMemoryBytes = m_table.figure(Column::Memory);
    }

    RunDetails readDetails(const Run& run)
    {
        m_options = {};
        m_options.zero = m_table.choice<Zero>(Column::Zero);
        m_options.schedule = m_table.choice<Schedule>(Column::Schedule);
        m_options.recompute = m_table.choice<Recompute>(Column::Recompute);
        m_options.layersPerStage = readCounts(Column::Split, "layer counts");
        m_options.stages = readStages(run);
        m_options.groupOrder = readCounts(Column::Order, "groups");
        for (std::size_t index = 0; index < m_optionFields.size(); ++index)
            readOption(enumCount<Column> + index, m_optionFields[index]);
        const int sequence = m_table.count(Column::Sequence, maxSequenceLength);
        return {.sequence = sequence,
                .options = m_options,
                .devices = std::string(withoutFormulaGuard(m_table.text(Column::Devices))),
                .mfu = m_table.figure(Column::Mfu).value_or(0),
                .fits = m_table.flag(Column::Fits),
                .isSynthetic = !m_table.text(Column::Synthetic).empty() && m_table.flag(Column::Synthetic),
                .countsTokens = sequence > 1 && !m_table.text(Column::TokensPerS).empty(),
                .firstTokenSeconds = static_cast<float>(m_table.figure(Column::FirstToken).value_or(0)),
                .tokenSeconds = static_cast<float>(m_table.figure(Column::PerToken).value_or(0))};
    }

    void readOption(std::size_t column, const Field& field) const
    {
        if (m_table.text(column).empty())
            return;
        std::visit(
            Overloaded{
                [&](const CountField& whole) { *whole.value = m_table.count(column, whole.maximum, whole.minimum); },
                [&](const RealField& real) {
                    *real.value = m_table.number(column).value_or(*real.value);
                    if (*real.value < real.minimum || *real.value > real.maximum)
                        m_table.fail(column, fmt::format("{} is out of range", *real.value),
                                     fmt::format("Use a number from {} to {}", real.minimum, real.maximum));
                },
                [&](const ChoiceField& option) { option.set(m_table.choice(column, option.names)); },
                [&](bool* value) { *value = m_table.flag(column); },
                [&](std::string* value) { *value = m_table.text(column); },
            },
            field.binding);
    }

    CsvTable m_table;
    Strategy m_options;
    Fields m_optionFields = optionsOf(m_options);
};

void writeOption(CsvWriter& csv, const Field& field)
{
    std::visit(Overloaded{
                   [&](const ChoiceField& option) { csv.text(option.names[option.get()].key); },
                   [&](bool* value) { csv.number(*value ? 1 : 0); },
                   [&](std::string* value) { csv.text(*value); },
                   [&](const auto& number) { csv.number(*number.value); },
               },
               field.binding);
}

/// With spaces, since a spreadsheet would take "9,7" for a number.
std::string spaced(std::span<const int> counts)
{
    return fmt::format("{}", fmt::join(counts, " "));
}

void writeRun(CsvWriter& csv, const Run& run, const RunTable& table)
{
    const std::optional<double> batch = run.globalBatch > 0 ? std::optional<double>(run.globalBatch) : std::nullopt;
    csv.text(run.model).number(static_cast<double>(run.gpus())).number(batch);
    csv.number(run.dp).number(run.tp).number(run.pp).number(run.microBatches);
    if (run.failed())
        csv.number(-1).number({}).number(-1);
    else
        csv.number(run.stepSeconds).number(run.samplesPerS).number(run.peakMemoryBytes);
    csv.number(batch ? std::optional<double>(run.microBatch()) : std::nullopt);
    if (const std::optional<RunDetails>& details = run.details) {
        csv.number(details->sequence)
            .text(keyOf(details->options.zero))
            .text(keyOf(details->options.schedule))
            .text(keyOf(details->options.recompute));
        const bool hasTokens = details->countsTokens || details->sequence == 1;
        csv.number(hasTokens ? std::optional(run.samplesPerS.value_or(0) * details->sequence) : std::nullopt)
            .number(details->mfu)
            .number(details->fits ? 1 : 0);
    } else {
        for (int column = static_cast<int>(Column::Sequence); column <= static_cast<int>(Column::Fits); ++column)
            csv.number({});
    }
    csv.number(table.capacityBytes).text(keyOf(run.style()));
    csv.text(run.details ? fmt::format("simulated by {}", programName()) : table.name);
    for (const double setting : {table.headroom, table.budget.tokens, table.budget.pricePerGpuHour})
        csv.number(setting > 0 ? std::optional(setting) : std::nullopt);
    csv.number(numberAt(run, RunColumn::Days, table.budget)).number(numberAt(run, RunColumn::Cost, table.budget));
    csv.text(table.platform.cluster).text(table.platform.stack).text(table.platform.precision);
    const RunDetails own = run.details.value_or(RunDetails());
    csv.text(spaced(own.options.layersPerStage)).text(table.platform.mode);
    for (const auto member : {&RunDetails::firstTokenSeconds, &RunDetails::tokenSeconds}) {
        const double seconds = own.*member;
        csv.number(seconds > 0 ? std::optional(seconds) : std::nullopt);
    }
    csv.text(formatStages(own.options.stages)).text(spaced(own.options.groupOrder)).text(own.devices);
    csv.number(run.details ? std::optional<double>(own.isSynthetic ? 1 : 0) : std::nullopt);
}

} // namespace

bool isRunCsv(std::string_view text)
{
    return CsvTable::open(text, enumNames<Column>, 2).has_value();
}

RunTable readRunCsv(std::string_view text, const std::string& file, Warnings& warnings)
{
    std::optional<CsvTable> table = CsvTable::open(text, allColumns(), 2, file);
    if (!table)
        throw InputError(file, {}, "no header row was found",
                         "Begin with a row that names dp_degree, hp_degree, pp_degree and throughput");
    return RunReader(std::move(*table)).read(file, warnings);
}

void writeRunCsv(std::ostream& out, const RunTable& table)
{
    writeRunCsv(out, table, allRows(table.runs));
}

void writeRunCsv(std::ostream& out, const RunTable& table, std::span<const std::size_t> rows)
{
    CsvWriter csv(out);
    for (const EnumName& column : allColumns())
        csv.text(column.key);
    csv.endRow();
    Strategy options;
    const Fields fields = optionsOf(options);
    for (const std::size_t row : rows) {
        const Run& run = table.runs[row];
        writeRun(csv, run, table);
        options = run.details.value_or(RunDetails{}).options;
        for (const Field& field : fields) {
            if (run.details)
                writeOption(csv, field);
            else
                csv.number({});
        }
        csv.endRow();
    }
}

} // namespace shardscope
