#include "core/base/text.h"
#include "core/formats/huggingface/hf_config.h"
#include "core/formats/tables/run_csv.h"
#include "core/presets/presets.h"
#include "core/scenario/fields.h"
#include "core/syntax/csv_table.h"
#include "core/syntax/text_file.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>

namespace shardscope {
namespace {

template <std::size_t Count>
constexpr std::array<EnumName, Count> columnsCalled(const std::string_view (&keys)[Count])
{
    std::array<EnumName, Count> columns{};
    std::ranges::transform(keys, columns.begin(), [](std::string_view key) { return EnumName{key, {}}; });
    return columns;
}

constexpr auto measuredColumns = columnsCalled({"layers",
                                                "hidden",
                                                "ffn_hidden",
                                                "heads",
                                                "vocab",
                                                "seq_len",
                                                "gpu",
                                                "dp",
                                                "tp",
                                                "pp",
                                                "micro_batch",
                                                "global_batch",
                                                "id",
                                                "source",
                                                "group",
                                                "framework",
                                                "model",
                                                "kv_heads",
                                                "head_dim",
                                                "gated_mlp",
                                                "tied_embeddings",
                                                "experts",
                                                "top_k",
                                                "expert_ffn_hidden",
                                                "gpus",
                                                "gpus_per_node",
                                                "inter_node_gbps_per_gpu",
                                                "precision",
                                                "cp",
                                                "ep",
                                                "virtual_stages",
                                                "zero",
                                                "recompute",
                                                "sequence_parallel",
                                                "flash_attention",
                                                "schedule",
                                                "status",
                                                "step_time_s",
                                                "peak_memory_gib",
                                                "memory_kind",
                                                "assumed",
                                                "etp",
                                                "shard_group",
                                                "recompute_layers",
                                                "offload",
                                                "lora_rank",
                                                "optimizer",
                                                "cuda_graphs",
                                                "config",
                                                "nvlink_domain",
                                                "weight_bits",
                                                "dispatcher"});
/// So many of them, from the first, must be there.
constexpr int requiredColumns = 12;

/// A column by its key. One that is not in the list does not compile.
struct MeasuredColumn : ColumnId {
    consteval MeasuredColumn(const char* name)
        : ColumnId(std::ranges::find(measuredColumns, name, &EnumName::key) - measuredColumns.begin()),
          key(measuredColumns.at(index).key)
    {
    }

    std::string_view key;
};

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

class RowReader {
public:
    RowReader(const CsvTable& table, ConfigFiles& configs) : m_table(table), m_configs(configs) {}

    MeasuredRun read(int number)
    {
        constexpr double bytesPerSPerGbps = 1e9 / 8;
        MeasuredRun run;
        run.id = m_table.has(MeasuredColumn("id")) ? label("id") : std::to_string(number);
        run.source = label("source");
        run.group = label("group");
        run.line = m_table.line();
        run.framework = word("framework");
        run.device = word("gpu");
        run.devicesPerNode = countOr("gpus_per_node", 8, 1024);
        if (const std::optional<double> gbps = m_table.figure(MeasuredColumn("inter_node_gbps_per_gpu")))
            run.networkBytesPerS = *gbps * bytesPerSPerGbps;
        run.workload.globalBatch = count("global_batch", maxGlobalBatch);
        run.workload.sequence = count("seq_len", maxSequenceLength);
        run.workload.precision = word("precision") == "fp4" ? Precision::Nvfp4 : choiceOr("precision", Precision::Bf16);
        run.model = readModel(run.workload.sequence);
        readConfig(run);
        run.nvlinkDomain = countOr("nvlink_domain", 0, maxDevices, 0);
        run.strategy = readStrategy();
        run.flashAttention = flagOr("flash_attention", true);
        readOptions(run);

        readOutcome(run);
        run.unsupported = m_unsupported;
        return run;
    }

private:
    /// The table says only whether the MLP is gated. If it is, the rest is taken from Llama, and else from GPT-2.
    Model readModel(int sequence) const
    {
        const bool gated = flagOr("gated_mlp", false);
        Model model;
        model.name = label("model");
        model.hidden = count("hidden", maxHidden);
        model.vocabulary = count("vocab", maxVocabulary);
        model.maxSequence = sequence;
        model.norm = gated ? Norm::Rms : Norm::Layer;
        model.dropout = !gated;
        model.input = {Embedding{.learnedPositions = gated ? 0 : sequence}};
        model.output = {Head{.tied = flagOr("tied_embeddings", false)}};

        const int heads = count("heads", maxHeads);
        const Attention attention{
            .heads = heads,
            .kvHeads = countOr("kv_heads", heads, heads),
            .headSize = countOr("head_dim", std::clamp(model.hidden / heads, 1, maxHeadSize), maxHeadSize),
            .qkvBias = !gated,
            .outputBias = !gated,
            .rotary = gated};
        const int experts = countOr("experts", 0, maxExperts, 0);
        const Block mlp =
            experts > 0
                ? Block(Experts{experts, count("top_k", experts), count("expert_ffn_hidden", maxExpertInner), 0, gated})
                : Block(FeedForward{count("ffn_hidden", maxInner), gated, !gated});
        model.layers = {{count("layers", maxLayers), {attention, mlp}}};
        return model;
    }

    /// A config that cannot be read costs only its rows.
    void readConfig(MeasuredRun& run)
    try {
        if (isEmpty("config"))
            return;
        const ConfigFiles::Config& config = m_configs.named(text("config"));
        run.model = config.model;
        run.model.name = label("model");
        run.workload.mtpLayers = config.mtpLayers;
    } catch (const InputError& error) {
        m_unsupported = error.what();
    }

    Strategy readStrategy()
    {
        Strategy strategy;
        strategy.dp = count("dp", maxDevices);
        strategy.tp = count("tp", maxDevices);
        strategy.pp = count("pp", maxDevices);
        strategy.cp = countOr("cp", 1, maxDevices);
        strategy.ep = countOr("ep", 1, maxExperts);
        strategy.microBatch = count("micro_batch", maxGlobalBatch);
        strategy.sequenceParallel = flagOr("sequence_parallel", false);
        strategy.zero = choiceOr("zero", Zero::Off);
        strategy.recompute = choiceOr("recompute", Recompute::None);
        strategy.chunks = std::max(1, countOr("virtual_stages", 1, maxLayers, 0));
        if (word("schedule") == "zero-bubble")
            strategy.schedule = strategy.chunks == 2 ? Schedule::ZbV : Schedule::ZbH1;
        else
            strategy.schedule = choiceOr("schedule", Schedule::OneForwardOneBackward);
        if (strategy.pp == 1 || strategy.schedule == Schedule::OneForwardOneBackward)
            strategy.schedule = Schedule::Interleaved;
        strategy.schedule = scheduleOf(strategy);
        if (!isEmpty("gpus") && count("gpus", maxDevices) != devicesNeeded(strategy))
            m_table.fail(MeasuredColumn("gpus"),
                         fmt::format("{} is not dp × tp × pp × cp, which is {}", text("gpus"), devicesNeeded(strategy)),
                         "Correct it or the degrees");
        return strategy;
    }

    void readOptions(MeasuredRun& run)
    {
        Strategy& strategy = run.strategy;
        strategy.expertTp = countOr("etp", 0, maxDevices, 0);
        strategy.shardGroup = countOr("shard_group", 0, maxDevices, 0);
        // The table counts them over the whole model.
        const std::int64_t chunks = std::int64_t{strategy.pp} * chunksOf(strategy);
        const auto inEachChunk = [chunks](int layers) { return static_cast<int>((layers + chunks - 1) / chunks); };
        strategy.recomputeLayers = inEachChunk(countOr("recompute_layers", 0, maxLayers, 0));
        const std::string offloaded = word("offload");
        for (const std::string_view part : wordsOf(offloaded, "+, ")) {
            const std::vector<int> layers =
                parseCounts(after(part, "activations:").value_or("")).value_or(std::vector<int>());
            const bool isOfActivations = part == "activations" || layers.size() == 1;
            strategy.offloadLayers =
                layers.size() == 1 ? inEachChunk(std::min(layers.front(), maxLayers)) : strategy.offloadLayers;
            strategy.offload.activations |= isOfActivations;
            strategy.offload.optimizer |= part == "optimizer";
            strategy.offload.weights |= part == "params" || part == "weights";
            refuseIf(!isOfActivations && part != "optimizer" && part != "params" && part != "weights" && part != "none",
                     "offload");
        }
        strategy.execution.cudaGraphs = choiceOr("cuda_graphs", CudaGraphs::None);
        strategy.execution.dispatcher = choiceOr("dispatcher", Dispatcher::AllToAll);

        Workload& workload = run.workload;
        workload.loraRank = countOr("lora_rank", 0, maxLoraRank, 0);
        workload.mode = workload.loraRank > 0 ? Mode::Finetune : Mode::Train;
        workload.weightFormat = choiceOr("weight_bits", NumberFormat::Auto);
        if (word("optimizer") != "adamw")
            workload.optimizer = choiceOr("optimizer", Optimizer::Adam);
    }

    void refuseIf(bool isUnsimulated, MeasuredColumn column)
    {
        if (isUnsimulated)
            m_unsupported = fmt::format("{} \"{}\" is not simulated", column.key, m_table.text(column));
    }

    void readOutcome(MeasuredRun& run) const
    {
        constexpr auto statuses = std::to_array<EnumName>({{"ok", {}}, {"oom", {}}});
        if (!isEmpty("status"))
            run.fitted = m_table.choice(MeasuredColumn("status"), statuses) == 0;
        run.stepSeconds = m_table.figure(MeasuredColumn("step_time_s"));
        if (const std::optional<double> gibibytes = m_table.figure(MeasuredColumn("peak_memory_gib")))
            run.peakMemoryBytes = *gibibytes * bytesPerGiB;
        const std::string kind = word("memory_kind");
        run.memoryKind = kind == "allocated"  ? MemoryKind::Allocated
                         : kind == "reserved" ? MemoryKind::Reserved
                                              : MemoryKind::Device;
    }

    std::string_view text(MeasuredColumn column) const { return m_table.text(column); }
    std::string word(MeasuredColumn column) const { return lowercase(text(column)); }
    int count(MeasuredColumn column, int maximum) const { return m_table.count(column, maximum); }
    bool isEmpty(MeasuredColumn column) const { return m_table.text(column).empty(); }
    std::string label(MeasuredColumn column) const { return withoutFormulaGuard(m_table.text(column)); }
    bool flagOr(MeasuredColumn column, bool fallback) const
    {
        return isEmpty(column) ? fallback : m_table.flag(column);
    }

    int countOr(MeasuredColumn column, int fallback, int maximum, int minimum = 1) const
    {
        return isEmpty(column) ? fallback : m_table.count(column, maximum, minimum);
    }

    /// Other software has settings that we lack, which is no fault of the table and costs only that row.
    template <class Enum>
    Enum choiceOr(MeasuredColumn column, Enum fallback)
    {
        const std::optional<std::size_t> index = m_table.findChoice(column, enumNames<Enum>);
        if (!index && !isEmpty(column))
            m_unsupported = fmt::format("{} \"{}\" is not simulated, only {}", column.key, m_table.text(column),
                                        keyList(enumNames<Enum>));
        return index ? static_cast<Enum>(*index) : fallback;
    }

    const CsvTable& m_table;
    ConfigFiles& m_configs;
    std::string m_unsupported;
};

} // namespace

bool isMeasuredCsv(std::string_view text)
{
    // A table of simulation results has the degrees too, but not the model's shape.
    constexpr std::size_t shapeColumns = 5;
    return CsvTable::open(text, std::span(measuredColumns).first(shapeColumns), 3).has_value();
}

MeasuredTable readMeasuredCsv(std::string_view text, const std::string& file, Warnings& warnings)
{
    std::optional<CsvTable> table = CsvTable::open(text, measuredColumns, 3, file);
    if (!table)
        throw InputError(file, {}, "no header row was found",
                         "Begin with a row that names " + keyList(std::span(measuredColumns).first(requiredColumns)));
    table->readHeader(warnings);
    for (int column = 0; column < requiredColumns; ++column) {
        if (!table->has(column))
            table->fail(column, "the column is missing", "Add it to the header");
    }
    MeasuredTable measured{std::filesystem::path(file).filename().string(), {}};
    ConfigFiles configs(std::filesystem::path(file).parent_path());
    while (table->nextRow())
        measured.runs.push_back(RowReader(*table, configs).read(static_cast<int>(measured.runs.size()) + 1));
    return measured;
}

MeasuredTable publishedRuns()
{
    const std::string path = "measured/runs.csv";
    Warnings none;
    MeasuredTable table =
        readMeasuredCsv(std::ranges::find(embeddedFiles(), path, &EmbeddedFile::path)->text, path, none);
    table.name = publishedRunsName;
    return table;
}

void writePredictionsCsv(std::ostream& out, std::span<const MeasuredRun> runs, const Predictions& predictions)
{
    CsvWriter csv(out);
    csv.header({"id", "predicted_step_time_s", "predicted_peak_memory_gib", "predicted_fits", "step_time_low_s",
                "step_time_high_s", "peak_memory_low_gib", "peak_memory_high_gib"});
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const Prediction own = predictions[index].value_or(Prediction());
        const Bounds seconds = boundsOf(own.stepSeconds, own.spread.time);
        const Bounds gib = boundsOf(toGiB(own.peakMemoryBytes), own.spread.memory);
        csv.text(runs[index].id);
        for (const double figure : {own.stepSeconds, toGiB(own.peakMemoryBytes), own.fits() ? 1.0 : 0.0, seconds.low,
                                    seconds.high, gib.low, gib.high})
            csv.number(predictions[index] ? std::optional(figure) : std::nullopt);
        csv.endRow();
    }
}

} // namespace shardscope
