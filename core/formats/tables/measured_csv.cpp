#include "core/base/text.h"
#include "core/formats/tables/measured_row.h"
#include "core/formats/tables/run_csv.h"
#include "core/presets/presets.h"
#include "core/scenario/fields.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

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

class TrainingRow : public MeasuredRow<measuredColumns> {
public:
    using MeasuredRow::MeasuredRow;

    MeasuredRun read(int number)
    {
        constexpr double bytesPerSPerGbps = 1e9 / 8;
        MeasuredRun run = labelled(number);
        run.group = label("group");
        run.framework = word("framework");
        run.device = word("gpu");
        run.devicesPerNode = countOr("gpus_per_node", 8, 1024);
        if (const std::optional<double> gbps = table().figure(Column("inter_node_gbps_per_gpu")))
            run.networkBytesPerS = *gbps * bytesPerSPerGbps;
        run.workload.globalBatch = count("global_batch", maxGlobalBatch);
        run.workload.sequence = count("seq_len", maxSequenceLength);
        run.workload.precision = word("precision") == "fp4" ? Precision::Nvfp4 : choiceOr("precision", Precision::Bf16);
        run.model = readModel(run.workload.sequence);
        if (const ConfigFiles::Config* config = configOf(run))
            run.workload.mtpLayers = config->mtpLayers;
        run.nvlinkDomain = countOr("nvlink_domain", 0, maxDevices, 0);
        run.strategy = readStrategy();
        run.flashAttention = flagOr("flash_attention", true);
        readOptions(run);

        readOutcome(run);
        run.unsupported = unsupported();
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
            table().fail(Column("gpus"),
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

    void refuseIf(bool isUnsimulated, Column column)
    {
        if (isUnsimulated)
            refuse(fmt::format("{} \"{}\" is not simulated", column.key, text(column)));
    }

    void readOutcome(MeasuredRun& run) const
    {
        constexpr auto statuses = std::to_array<EnumName>({{"ok", {}}, {"oom", {}}});
        if (!isEmpty("status"))
            run.fitted = table().choice(Column("status"), statuses) == 0;
        run.stepSeconds = table().figure(Column("step_time_s"));
        if (const std::optional<double> gibibytes = table().figure(Column("peak_memory_gib")))
            run.peakMemoryBytes = *gibibytes * bytesPerGiB;
        const std::string kind = word("memory_kind");
        run.memoryKind = kind == "allocated"  ? MemoryKind::Allocated
                         : kind == "reserved" ? MemoryKind::Reserved
                                              : MemoryKind::Device;
    }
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
    return readMeasuredRows<TrainingRow>(text, requiredColumns, file, warnings);
}

MeasuredTable publishedRuns()
{
    const std::string path = "measured/runs.csv";
    Warnings none;
    MeasuredTable table = readMeasuredCsv(embeddedText(path), path, none);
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
