#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/tables/run_csv.h"
#include "core/formats/tables/run_csv_columns.h"
#include "core/presets/presets.h"
#include "core/runs/sources.h"
#include "core/syntax/json_node.h"

#include <fmt/format.h>

#include <filesystem>
#include <unordered_map>

namespace shardscope {
namespace {

using namespace run_csv;

/// Rows whose cells in some columns are the same share what is read from those.
template <class Value>
class Remembered {
public:
    void watch(std::vector<std::size_t> columns) { m_columns = std::move(columns); }

    template <class Read>
    const Shared<Value>& at(const CsvTable& table, Read read)
    {
        m_key.clear();
        for (const std::size_t column : m_columns)
            m_key.append(table.text(column)).push_back('\0');
        if (m_last == nullptr || m_last->first != m_key) {
            const auto known = m_values.find(m_key);
            m_last = &*(known != m_values.end() ? known : m_values.emplace(m_key, Shared(read())).first);
        }
        return m_last->second;
    }

private:
    std::vector<std::size_t> m_columns;
    std::string m_key;
    std::unordered_map<std::string, Shared<Value>> m_values;
    const std::pair<const std::string, Shared<Value>>* m_last = nullptr;
};

std::vector<std::size_t> indicesOf(std::initializer_list<Column> columns)
{
    std::vector<std::size_t> indices(columns.size());
    std::ranges::transform(columns, indices.begin(), [](Column column) { return static_cast<std::size_t>(column); });
    return indices;
}

/// Only the name of a file tells that it is of DistIR's V100s.
Conventions conventionsOfDistirFile(std::string_view name)
{
    Conventions conventions = distirRunConventions();
    const auto isInName = [lower = lowercase(name)](std::string_view part) { return contains(lower, part); };
    if (std::ranges::none_of(std::array{"_dgx_", "v100", "_backend_"}, isInName))
        conventions.cluster.clear();
    return conventions;
}

std::optional<Column> missingColumn(const CsvTable& table, bool isMapped)
{
    using enum Column;
    for (const Column degree : {Dp, Tp, Pp}) {
        if (!table.has(degree) && !isMapped)
            return degree;
    }
    const bool hasSpeed = table.has(Throughput) || (table.has(Latency) && table.has(Batch));
    return hasSpeed ? std::nullopt : std::optional(Throughput);
}

class RunReader {
public:
    /// The table's header has been read.
    RunReader(CsvTable table, std::string file) : m_table(std::move(table)), m_file(std::move(file))
    {
        using enum Column;
        m_sources.watch(
            indicesOf({Cluster, Stack, Precision, Mode, Capacity, Headroom, Source, Method, Sequence, Workload}));
        std::vector options = indicesOf({Zero, Schedule, Recompute, Split, Stages, Order});
        for (std::size_t index = enumCount<Column>; index < allColumns().size(); ++index)
            options.push_back(index);
        m_sharedOptions.watch(std::move(options));
    }

    void readInto(RunTable& table)
    {
        while (m_table.nextRow()) {
            Run run = readRun();
            if (table.runs.empty())
                takeSettings(table, *run.source);
            else if (!run.source.isSameAs(table.runs.back().source))
                keepWhatIsShared(table, *run.source);
            table.runs.push_back(std::move(run));
        }
    }

private:
    std::string fileName() const { return std::filesystem::path(m_file).filename().string(); }
    std::string nameIn(Column column) const { return withoutFormulaGuard(m_table.text(column)); }

    void takeSettings(RunTable& table, const RunSource& first) const
    {
        table.capacityBytes = first.capacityBytes;
        table.headroom = first.headroom;
        table.platform = first.platform;
        const auto figure = [this](Column column) { return m_table.figure(column).value_or(0); };
        table.budget = {figure(Column::TokenBudget),
                        figure(Column::Price),
                        {figure(Column::FailureRate), figure(Column::Restart), figure(Column::CheckpointSize),
                         std::max(1.0, figure(Column::CheckpointRate)), figure(Column::CheckpointTime)}};
    }

    static void keepWhatIsShared(RunTable& table, const RunSource& source)
    {
        if (table.platform.sequence != source.platform.sequence)
            table.platform.sequence = 0;
        if (table.capacityBytes != source.capacityBytes)
            table.capacityBytes.reset();
        for (const auto name :
             {&Platform::cluster, &Platform::stack, &Platform::precision, &Platform::mode, &Platform::workload}) {
            if (table.platform.*name != source.platform.*name)
                (table.platform.*name).clear();
        }
    }

    RunSource readSource() const
    {
        const double headroom = m_table.figure(Column::Headroom).value_or(0);
        if (headroom >= 1)
            m_table.fail(Column::Headroom, fmt::format("{} leaves no memory", headroom), "Give a fraction below 1");
        // Another tool's "method" may mean anything.
        const std::string method = m_table.has(Column::Fits) ? nameIn(Column::Method) : "";
        const int sequence =
            m_table.text(Column::Sequence).empty() ? 0 : m_table.count(Column::Sequence, maxSequenceLength);
        const std::string_view origin = m_table.text(Column::Source);
        const bool isDistirs = hasItem(m_table.header(), keyOf(Column::Tp)) && m_table.text(Column::Cluster).empty() &&
                               method.empty() && sequence == 0;
        return {.name = fileName(),
                .path = m_file,
                .isMeasured = !soundsSimulated(origin) &&
                              (soundsMeasured(fileName()) || soundsMeasured(origin) || !method.empty()),
                .conventions = isDistirs ? conventionsOfDistirFile(fileName()) : Conventions(),
                .platform = {nameIn(Column::Cluster), nameIn(Column::Stack), nameIn(Column::Precision),
                             nameIn(Column::Mode), sequence, nameIn(Column::Workload)},
                .capacityBytes = m_table.figure(Column::Capacity),
                .headroom = headroom,
                .method = method};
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

    int countOr(int absent, Column column, int maximum) const
    {
        return m_table.has(column) ? m_table.count(column, maximum) : absent;
    }

    Run readRun()
    {
        Run run;
        run.source = m_sources.at(m_table, [this] { return readSource(); });
        run.model = withoutFormulaGuard(m_table.text(Column::Model));
        if (run.model == "Total" || run.model == "total" || run.model == "TOTAL")
            m_table.fail(Column::Model, "the row is a total, not a run", "Remove it");
        run.globalBatch = m_table.text(Column::Batch).empty() ? 0 : m_table.count(Column::Batch, maxGlobalBatch);
        run.dp = countOr(1, Column::Dp, maxDevices);
        run.tp = countOr(1, Column::Tp, maxDevices);
        run.pp = countOr(1, Column::Pp, maxDevices);
        run.microBatches = countOr(1, Column::MicroBatches, maxGlobalBatch);
        if (!m_table.text(Column::Fits).empty())
            run.details = readDetails(run);
        if (!m_table.text(Column::World).empty())
            checkGpus(run);
        readFigures(run);
        return run;
    }

    /// Where no column gives dp, it is what the GPU count leaves.
    void checkGpus(Run& run) const
    {
        const int gpus = m_table.count(Column::World, maxDevices);
        if (!m_table.has(Column::Dp) && gpus % run.gpus() == 0)
            run.dp = static_cast<int>(gpus / run.gpus());
        if (gpus != run.gpus())
            m_table.fail(Column::World, fmt::format("{} is not the product of the degrees, {}", gpus, run.gpus()),
                         "Correct it or the degrees");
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
        run.stepSeconds = latency ? latency : batchOver(throughput);
        // Only a benchmark measures memory by itself; elsewhere a row without a throughput is a failure.
        if (!run.failed() || !run.source->method.empty())
            run.peakMemoryBytes = m_table.figure(Column::Memory);
        if (run.failed())
            run.stepSeconds.reset();
    }

    [[noreturn]] void refuseStages() const
    {
        m_table.fail(Column::Stages,
                     fmt::format("\"{}\" is not a list of pp stages whose largest tp is the row's",
                                 m_table.text(Column::Stages)),
                     "Write it like 4x2 8x1, or leave it empty");
    }

    Strategy readOptions()
    {
        m_options = {};
        m_options.zero = m_table.choice<Zero>(Column::Zero);
        m_options.schedule = m_table.choice<Schedule>(Column::Schedule);
        m_options.recompute = m_table.choice<Recompute>(Column::Recompute);
        m_options.layersPerStage = readCounts(Column::Split, "layer counts");
        std::optional<std::vector<StageShape>> stages = tryParseStages(m_table.text(Column::Stages));
        if (!stages)
            refuseStages();
        m_options.stages = std::move(*stages);
        m_options.groupOrder = readCounts(Column::Order, "groups");
        for (std::size_t index = 0; index < m_optionFields.size(); ++index)
            readOption(enumCount<Column> + index, m_optionFields[index]);
        return m_options;
    }

    RunDetails readDetails(const Run& run)
    {
        const Shared<Strategy>& options = m_sharedOptions.at(m_table, [this] { return readOptions(); });
        if (const std::vector<StageShape>& stages = options->stages;
            !stages.empty() &&
            (std::ssize(stages) != run.pp || std::ranges::max(stages, {}, &StageShape::tp).tp != run.tp))
            refuseStages();
        const int sequence = m_table.count(Column::Sequence, maxSequenceLength);
        return {.sequence = sequence,
                .options = options,
                .devices = nameIn(Column::Devices),
                .mfu = m_table.figure(Column::Mfu).value_or(0),
                .fits = m_table.flag(Column::Fits),
                .isSynthetic = !m_table.text(Column::Synthetic).empty() && m_table.flag(Column::Synthetic),
                .countsTokens = sequence > 1 && !m_table.text(Column::TokensPerS).empty(),
                .firstTokenSeconds = static_cast<float>(m_table.figure(Column::FirstToken).value_or(0)),
                .tokenSeconds = static_cast<float>(m_table.figure(Column::PerToken).value_or(0)),
                .trainers = readTrainers()};
    }

    TrainerSet readTrainers() const
    {
        TrainerSet trainers;
        for (const std::string_view key : wordsOf(m_table.text(Column::Trainers))) {
            if (const std::optional<Trainer> trainer = fromKey<Trainer>(lowercase(key)))
                trainers.insert(*trainer);
        }
        return trainers;
    }

    void readOption(std::size_t column, const Field& field) const
    {
        if (m_table.text(column).empty())
            return;
        const Binding& binding = field.binding;
        const Domain& domain = binding.domain;
        if (domain.type == Domain::Type::Switch) {
            binding.set(m_table.flag(column) ? 1 : 0);
        } else if (domain.type == Domain::Type::Choice) {
            binding.set(static_cast<double>(m_table.choice(column, domain.names)));
        } else if (domain.type == Domain::Type::Set) {
            binding.set(
                JsonNode::ofFlag(fmt::format("line {}, column {}", m_table.line(), field.key), m_table.text(column))
                    .valueIn(domain));
        } else if (domain.type == Domain::Type::Count) {
            binding.set(m_table.count(column, static_cast<int>(domain.maximum), static_cast<int>(domain.minimum)));
        } else if (const double value = m_table.number(column).value_or(binding.get());
                   value >= domain.minimum && value <= domain.maximum) {
            binding.set(value);
        } else {
            m_table.fail(column, fmt::format("{} is out of range", value),
                         fmt::format("Use a number from {} to {}", domain.minimum, domain.maximum));
        }
    }

    CsvTable m_table;
    std::string m_file;
    Remembered<RunSource> m_sources;
    Remembered<Strategy> m_sharedOptions;
    Strategy m_options;
    Fields m_optionFields = optionsOf(m_options);
};

} // namespace

bool isRunCsv(std::string_view text, const ColumnMap& map)
{
    return CsvTable::open(text, enumNames<Column>, 2, {}, map).has_value();
}

RunTable readRunCsv(std::string_view text, const std::string& file, Warnings& warnings, const ColumnMap& map)
{
    std::optional<CsvTable> table = CsvTable::open(text, allColumns(), 2, file, map);
    if (!table)
        throw InputError(file, {}, "no header row was found",
                         "Begin with a row that names dp_degree, hp_degree, pp_degree and throughput");
    table->readHeader(warnings);
    if (const std::optional<Column> missing = missingColumn(*table, !map.empty())) {
        const std::string place = fmt::format("line {}, column {}", table->line(), keyOf(*missing));
        throw UnknownColumns(file, place, "the column is missing", glimpseOf(text).value_or(TableGlimpse()));
    }
    // Pages that are reserved and never written cost nothing, while growing would hold the rows twice.
    constexpr std::ptrdiff_t mostReserved = 4'000'000;
    RunTable runs{.name = std::filesystem::path(file).filename().string(), .runs = {}, .capacityBytes = {}};
    runs.runs.reserve(std::min(std::ranges::count(text, '\n'), mostReserved));
    RunReader(*table, file).readInto(runs);

    const auto isTiny = [](const Run& run) { return run.peakMemoryBytes && run.peakMemoryBytes < 1e6; };
    if (!map.empty() && std::ranges::any_of(runs.runs, isTiny))
        throw InputError(file, "memory", "a peak is below 1 MB, so the column is in some other unit",
                         "Name it, as in --column memory:GiB=HEADER");

    return runs;
}

} // namespace shardscope
