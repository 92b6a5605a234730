#include "core/formats/tables/measured_csv.h"

#include "core/base/text.h"
#include "core/presets/embedded.h"
#include "core/scenario/fields.h"
#include "core/syntax/csv_table.h"

#include <fmt/core.h>

#include <filesystem>

namespace shardscope {
namespace {

/// Those before Id are required.
enum class MeasuredColumn : std::uint8_t {
    Layers,
    Hidden,
    Inner,
    Heads,
    Vocabulary,
    Sequence,
    Gpu,
    Dp,
    Tp,
    Pp,
    MicroBatch,
    GlobalBatch,
    Id,
    Source,
    Group,
    Framework,
    Model,
    KvHeads,
    HeadSize,
    Gated,
    Tied,
    Experts,
    PerToken,
    ExpertInner,
    Gpus,
    GpusPerNode,
    Network,
    Precision,
    Cp,
    Ep,
    Chunks,
    Zero,
    Recompute,
    SequenceParallel,
    FlashAttention,
    Schedule,
    Status,
    StepTime,
    Memory,
    MemoryKind,
    Assumed,
    ExpertTp,
    ShardGroup,
    RecomputeLayers,
    Offload,
    LoraRank,
    Optimizer,
    CudaGraphs,
    Config,
    NvlinkDomain,
    WeightBits,
    Dispatcher,
};

constexpr auto namesOf(MeasuredColumn)
{
    return std::to_array<EnumName>({{"layers", {}},
                                    {"hidden", {}},
                                    {"ffn_hidden", {}},
                                    {"heads", {}},
                                    {"vocab", {}},
                                    {"seq_len", {}},
                                    {"gpu", {}},
                                    {"dp", {}},
                                    {"tp", {}},
                                    {"pp", {}},
                                    {"micro_batch", {}},
                                    {"global_batch", {}},
                                    {"id", {}},
                                    {"source", {}},
                                    {"group", {}},
                                    {"framework", {}},
                                    {"model", {}},
                                    {"kv_heads", {}},
                                    {"head_dim", {}},
                                    {"gated_mlp", {}},
                                    {"tied_embeddings", {}},
                                    {"experts", {}},
                                    {"top_k", {}},
                                    {"expert_ffn_hidden", {}},
                                    {"gpus", {}},
                                    {"gpus_per_node", {}},
                                    {"inter_node_gbps_per_gpu", {}},
                                    {"precision", {}},
                                    {"cp", {}},
                                    {"ep", {}},
                                    {"virtual_stages", {}},
                                    {"zero", {}},
                                    {"recompute", {}},
                                    {"sequence_parallel", {}},
                                    {"flash_attention", {}},
                                    {"schedule", {}},
                                    {"status", {}},
                                    {"step_time_s", {}},
                                    {"peak_memory_gib", {}},
                                    {"memory_kind", {}},
                                    {"assumed", {}},
                                    {"etp", {}},
                                    {"shard_group", {}},
                                    {"recompute_layers", {}},
                                    {"offload", {}},
                                    {"lora_rank", {}},
                                    {"optimizer", {}},
                                    {"cuda_graphs", {}},
                                    {"config", {}},
                                    {"nvlink_domain", {}},
                                    {"weight_bits", {}},
                                    {"dispatcher", {}}});
}

constexpr int requiredColumns = static_cast<int>(MeasuredColumn::Id);

class RowReader {
public:
    explicit RowReader(const CsvTable& table) : m_table(table) {}

    MeasuredRun read(int number)
    {
        constexpr double bytesPerSPerGbps = 1e9 / 8;
        MeasuredRun run;
        run.id = m_table.has(MeasuredColumn::Id) ? label(MeasuredColumn::Id) : std::to_string(number);
        run.source = label(MeasuredColumn::Source);
        run.group = label(MeasuredColumn::Group);
        run.line = m_table.line();
        run.framework = lowercase(m_table.text(MeasuredColumn::Framework));
        run.device = lowercase(m_table.text(MeasuredColumn::Gpu));
        run.devicesPerNode = countOr(MeasuredColumn::GpusPerNode, 8, 1024);
        if (const std::optional<double> gbps = m_table.figure(MeasuredColumn::Network))
            run.networkBytesPerS = *gbps * bytesPerSPerGbps;
        run.workload.globalBatch = m_table.count(MeasuredColumn::GlobalBatch, maxGlobalBatch);
        run.workload.sequence = m_table.count(MeasuredColumn::Sequence, maxSequenceLength);
        run.workload.precision = choiceOr(MeasuredColumn::Precision, Precision::Bf16);
        run.model = readModel(run.workload.sequence);
        run.strategy = readStrategy();
        run.flashAttention = flagOr(MeasuredColumn::FlashAttention, true);
        readOptions(run);
        noteWhatIsNotSimulated(run);
        readOutcome(run);
        run.unsupported = m_unsupported;
        return run;
    }

private:
    /// The table says only whether the MLP is gated. If it is, the rest is taken from Llama, and else from GPT-2.
    Model readModel(int sequence) const
    {
        const bool gated = flagOr(MeasuredColumn::Gated, false);
        Model model;
        model.name = label(MeasuredColumn::Model);
        model.hidden = m_table.count(MeasuredColumn::Hidden, maxHidden);
        model.vocabulary = m_table.count(MeasuredColumn::Vocabulary, maxVocabulary);
        model.maxSequence = sequence;
        model.norm = gated ? Norm::Rms : Norm::Layer;
        model.dropout = !gated;
        model.input = {Embedding{.learnedPositions = gated ? 0 : sequence}};
        model.output = {Head{.tied = flagOr(MeasuredColumn::Tied, false)}};

        const int heads = m_table.count(MeasuredColumn::Heads, maxHeads);
        const Attention attention{.heads = heads,
                                  .kvHeads = countOr(MeasuredColumn::KvHeads, heads, heads),
                                  .headSize = countOr(MeasuredColumn::HeadSize,
                                                      std::clamp(model.hidden / heads, 1, maxHeadSize), maxHeadSize),
                                  .qkvBias = !gated,
                                  .outputBias = !gated,
                                  .rotary = gated};
        const int experts = countOr(MeasuredColumn::Experts, 0, maxExperts, 0);
        const Block mlp = experts > 0
                              ? Block(Experts{experts, m_table.count(MeasuredColumn::PerToken, experts),
                                              m_table.count(MeasuredColumn::ExpertInner, maxExpertInner), 0, gated})
                              : Block(FeedForward{m_table.count(MeasuredColumn::Inner, maxInner), gated, !gated});
        model.layers = {{m_table.count(MeasuredColumn::Layers, maxLayers), {attention, mlp}}};
        return model;
    }

    Strategy readStrategy()
    {
        Strategy strategy;
        strategy.dp = m_table.count(MeasuredColumn::Dp, maxDevices);
        strategy.tp = m_table.count(MeasuredColumn::Tp, maxDevices);
        strategy.pp = m_table.count(MeasuredColumn::Pp, maxDevices);
        strategy.cp = countOr(MeasuredColumn::Cp, 1, maxDevices);
        strategy.ep = countOr(MeasuredColumn::Ep, 1, maxExperts);
        strategy.microBatch = m_table.count(MeasuredColumn::MicroBatch, maxGlobalBatch);
        strategy.sequenceParallel = flagOr(MeasuredColumn::SequenceParallel, false);
        strategy.zero = choiceOr(MeasuredColumn::Zero, Zero::Off);
        strategy.recompute = choiceOr(MeasuredColumn::Recompute, Recompute::None);
        strategy.chunks = std::max(1, countOr(MeasuredColumn::Chunks, 1, maxLayers, 0));
        if (lowercase(m_table.text(MeasuredColumn::Schedule)) == "zero-bubble")
            strategy.schedule = strategy.chunks == 2 ? Schedule::ZbV : Schedule::ZbH1;
        else
            strategy.schedule = choiceOr(MeasuredColumn::Schedule, Schedule::OneForwardOneBackward);
        if (strategy.pp == 1 || strategy.schedule == Schedule::OneForwardOneBackward)
            strategy.schedule = Schedule::Interleaved;
        strategy.schedule = scheduleOf(strategy);
        if (!isEmpty(MeasuredColumn::Gpus) &&
            m_table.count(MeasuredColumn::Gpus, maxDevices) != devicesNeeded(strategy))
            m_table.fail(MeasuredColumn::Gpus,
                         fmt::format("{} is not dp × tp × pp × cp, which is {}", m_table.text(MeasuredColumn::Gpus),
                                     devicesNeeded(strategy)),
                         "Correct it or the degrees");
        return strategy;
    }

    void readOptions(MeasuredRun& run)
    {
        Strategy& strategy = run.strategy;
        if (const int expertTp = countOr(MeasuredColumn::ExpertTp, 0, maxDevices, 0); expertTp > 0)
            strategy.expertSplit = expertTp > 1 ? ExpertSplit::Split : ExpertSplit::Whole;
        strategy.shardGroup = countOr(MeasuredColumn::ShardGroup, 0, maxDevices, 0);
        // The table counts them over the whole model.
        const std::int64_t chunks = std::int64_t{strategy.pp} * chunksOf(strategy);
        strategy.recomputeLayers =
            static_cast<int>((countOr(MeasuredColumn::RecomputeLayers, 0, maxLayers, 0) + chunks - 1) / chunks);
        const std::string offloaded = lowercase(m_table.text(MeasuredColumn::Offload));
        for (const std::string_view part : wordsOf(offloaded, "+, ")) {
            strategy.offload.activations |= part == "activations";
            strategy.offload.optimizer |= part == "optimizer";
            strategy.offload.weights |= part == "params" || part == "weights";
            refuseIf(part != "activations" && part != "optimizer" && part != "params" && part != "weights" &&
                         part != "none",
                     MeasuredColumn::Offload);
        }

        run.workload.loraRank = countOr(MeasuredColumn::LoraRank, 0, maxLoraRank, 0);
        run.workload.mode = run.workload.loraRank > 0 ? Mode::Finetune : Mode::Train;
        if (lowercase(m_table.text(MeasuredColumn::Optimizer)) != "adamw")
            run.workload.optimizer = choiceOr(MeasuredColumn::Optimizer, Optimizer::Adam);
        run.replaysGraphs =
            !isEmpty(MeasuredColumn::CudaGraphs) && lowercase(m_table.text(MeasuredColumn::CudaGraphs)) != "none";
    }

    void noteWhatIsNotSimulated(const MeasuredRun& run)
    {
        const int expertTp = countOr(MeasuredColumn::ExpertTp, 0, maxDevices, 0);
        const bool leavesNode = devicesNeeded(run.strategy) > run.devicesPerNode;
        refuseIf(expertTp > 1 && expertTp != run.strategy.tp, MeasuredColumn::ExpertTp);
        refuseIf(!isEmpty(MeasuredColumn::Config), MeasuredColumn::Config);
        refuseIf(leavesNode && countOr(MeasuredColumn::NvlinkDomain, 0, maxDevices, 0) > run.devicesPerNode,
                 MeasuredColumn::NvlinkDomain);
        refuseIf(countOr(MeasuredColumn::WeightBits, 16, 64) != 16, MeasuredColumn::WeightBits);
        refuseIf(!isEmpty(MeasuredColumn::Dispatcher) &&
                     lowercase(m_table.text(MeasuredColumn::Dispatcher)) != "alltoall",
                 MeasuredColumn::Dispatcher);
    }

    void refuseIf(bool isUnsimulated, MeasuredColumn column)
    {
        if (isUnsimulated)
            m_unsupported = fmt::format("{} \"{}\" is not simulated", keyOf(column), m_table.text(column));
    }

    void readOutcome(MeasuredRun& run) const
    {
        constexpr auto statuses = std::to_array<EnumName>({{"ok", {}}, {"oom", {}}});
        if (!isEmpty(MeasuredColumn::Status))
            run.fitted = m_table.choice(MeasuredColumn::Status, statuses) == 0;
        run.stepSeconds = m_table.figure(MeasuredColumn::StepTime);
        if (const std::optional<double> gibibytes = m_table.figure(MeasuredColumn::Memory))
            run.peakMemoryBytes = *gibibytes * bytesPerGiB;
        run.countsTensorsOnly = lowercase(m_table.text(MeasuredColumn::MemoryKind)) == "allocated";
    }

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
            m_unsupported = fmt::format("{} \"{}\" is not simulated, only {}", keyOf(column), m_table.text(column),
                                        keyList(enumNames<Enum>));
        return index ? static_cast<Enum>(*index) : fallback;
    }

    const CsvTable& m_table;
    std::string m_unsupported;
};

} // namespace

bool isMeasuredCsv(std::string_view text)
{
    // A table of simulation results has the degrees too, but not the model's shape.
    constexpr std::size_t shapeColumns = 5;
    return CsvTable::open(text, std::span(enumNames<MeasuredColumn>).first(shapeColumns), 3).has_value();
}

MeasuredTable readMeasuredCsv(std::string_view text, const std::string& file, Warnings& warnings)
{
    std::optional<CsvTable> table = CsvTable::open(text, enumNames<MeasuredColumn>, 3, file);
    if (!table)
        throw InputError(file, {}, "no header row was found",
                         "Begin with a row that names " +
                             keyList(std::span(enumNames<MeasuredColumn>).first(requiredColumns)));
    table->readHeader(warnings);
    for (int column = 0; column < requiredColumns; ++column) {
        if (!table->has(column))
            table->fail(column, "the column is missing", "Add it to the header");
    }
    MeasuredTable measured{std::filesystem::path(file).filename().string(), {}};
    while (table->nextRow())
        measured.runs.push_back(RowReader(*table).read(static_cast<int>(measured.runs.size()) + 1));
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
    csv.header({"id", "predicted_step_time_s", "predicted_peak_memory_gib", "predicted_fits"});
    for (std::size_t index = 0; index < runs.size(); ++index) {
        csv.text(runs[index].id);
        if (const std::optional<Prediction>& prediction = predictions[index])
            csv.number(prediction->stepSeconds)
                .number(toGiB(prediction->peakMemoryBytes))
                .number(prediction->fits() ? 1 : 0);
        else
            csv.number({}).number({}).number({});
        csv.endRow();
    }
}

} // namespace shardscope
