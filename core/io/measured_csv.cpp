#include "core/io/measured_csv.h"

#include "core/io/csv_table.h"
#include "core/io/embedded.h"
#include "core/scenario/fields.h"
#include "core/scenario/text.h"

#include <fmt/core.h>

#include <filesystem>

namespace shardscope {
namespace {

/// Those before Id are required.
enum class Column : std::uint8_t {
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

constexpr auto namesOf(Column)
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

constexpr int requiredColumns = static_cast<int>(Column::Id);

class RowReader {
public:
    explicit RowReader(const CsvTable& table) : m_table(table) {}

    MeasuredRun read(int number)
    {
        constexpr double bytesPerSPerGbps = 1e9 / 8;
        MeasuredRun run;
        run.id = m_table.has(Column::Id) ? label(Column::Id) : std::to_string(number);
        run.source = label(Column::Source);
        run.group = label(Column::Group);
        run.line = m_table.line();
        run.framework = lowercase(m_table.text(Column::Framework));
        run.device = lowercase(m_table.text(Column::Gpu));
        run.devicesPerNode = countOr(Column::GpusPerNode, 8, 1024);
        if (const std::optional<double> gbps = m_table.figure(Column::Network))
            run.networkBytesPerS = *gbps * bytesPerSPerGbps;
        run.workload.globalBatch = m_table.count(Column::GlobalBatch, maxGlobalBatch);
        run.workload.sequence = m_table.count(Column::Sequence, maxSequenceLength);
        run.workload.precision = choiceOr(Column::Precision, Precision::Bf16);
        run.model = readModel(run.workload.sequence);
        run.strategy = readStrategy();
        run.flashAttention = flagOr(Column::FlashAttention, true);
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
        const bool gated = flagOr(Column::Gated, false);
        Model model;
        model.name = label(Column::Model);
        model.hidden = m_table.count(Column::Hidden, maxHidden);
        model.vocabulary = m_table.count(Column::Vocabulary, maxVocabulary);
        model.maxSequence = sequence;
        model.norm = gated ? Norm::Rms : Norm::Layer;
        model.dropout = !gated;
        model.input = {Embedding{.learnedPositions = gated ? 0 : sequence}};
        model.output = {Head{.tied = flagOr(Column::Tied, false)}};

        const int heads = m_table.count(Column::Heads, maxHeads);
        const Attention attention{
            .heads = heads,
            .kvHeads = countOr(Column::KvHeads, heads, heads),
            .headSize = countOr(Column::HeadSize, std::clamp(model.hidden / heads, 1, maxHeadSize), maxHeadSize),
            .qkvBias = !gated,
            .outputBias = !gated,
            .rotary = gated};
        const int experts = countOr(Column::Experts, 0, maxExperts, 0);
        const Block mlp = experts > 0 ? Block(Experts{experts, m_table.count(Column::PerToken, experts),
                                                      m_table.count(Column::ExpertInner, maxExpertInner), 0, gated})
                                      : Block(FeedForward{m_table.count(Column::Inner, maxInner), gated, !gated});
        model.layers = {{m_table.count(Column::Layers, maxLayers), {attention, mlp}}};
        return model;
    }

    Strategy readStrategy()
    {
        Strategy strategy;
        strategy.dp = m_table.count(Column::Dp, maxDevices);
        strategy.tp = m_table.count(Column::Tp, maxDevices);
        strategy.pp = m_table.count(Column::Pp, maxDevices);
        strategy.cp = countOr(Column::Cp, 1, maxDevices);
        strategy.ep = countOr(Column::Ep, 1, maxExperts);
        strategy.microBatch = m_table.count(Column::MicroBatch, maxGlobalBatch);
        strategy.sequenceParallel = flagOr(Column::SequenceParallel, false);
        strategy.zero = choiceOr(Column::Zero, Zero::Off);
        strategy.recompute = choiceOr(Column::Recompute, Recompute::None);
        strategy.chunks = std::max(1, countOr(Column::Chunks, 1, maxLayers, 0));
        if (lowercase(m_table.text(Column::Schedule)) == "zero-bubble")
            strategy.schedule = strategy.chunks == 2 ? Schedule::ZbV : Schedule::ZbH1;
        else
            strategy.schedule = choiceOr(Column::Schedule, Schedule::OneForwardOneBackward);
        if (strategy.pp == 1 || strategy.schedule == Schedule::OneForwardOneBackward)
            strategy.schedule = Schedule::Interleaved;
        strategy.schedule = scheduleOf(strategy);
        if (!isEmpty(Column::Gpus) && m_table.count(Column::Gpus, maxDevices) != devicesNeeded(strategy))
            m_table.fail(Column::Gpus,
                         fmt::format("{} is not dp × tp × pp × cp, which is {}", m_table.text(Column::Gpus),
                                     devicesNeeded(strategy)),
                         "Correct it or the degrees");
        return strategy;
    }

    void readOptions(MeasuredRun& run)
    {
        Strategy& strategy = run.strategy;
        if (const int expertTp = countOr(Column::ExpertTp, 0, maxDevices, 0); expertTp > 0)
            strategy.expertSplit = expertTp > 1 ? ExpertSplit::Split : ExpertSplit::Whole;
        strategy.shardGroup = countOr(Column::ShardGroup, 0, maxDevices, 0);
        // The table counts them over the whole model.
        const std::int64_t chunks = std::int64_t{strategy.pp} * chunksOf(strategy);
        strategy.recomputeLayers =
            static_cast<int>((countOr(Column::RecomputeLayers, 0, maxLayers, 0) + chunks - 1) / chunks);
        const std::string offloaded = lowercase(m_table.text(Column::Offload));
        for (const std::string_view part : wordsOf(offloaded, "+, ")) {
            strategy.offload.activations |= part == "activations";
            strategy.offload.optimizer |= part == "optimizer";
            strategy.offload.weights |= part == "params" || part == "weights";
            refuseIf(part != "activations" && part != "optimizer" && part != "params" && part != "weights" &&
                         part != "none",
                     Column::Offload);
        }

        run.workload.loraRank = countOr(Column::LoraRank, 0, maxLoraRank, 0);
        run.workload.mode = run.workload.loraRank > 0 ? Mode::Finetune : Mode::Train;
        if (lowercase(m_table.text(Column::Optimizer)) != "adamw")
            run.workload.optimizer = choiceOr(Column::Optimizer, Optimizer::Adam);
        run.replaysGraphs = !isEmpty(Column::CudaGraphs) && lowercase(m_table.text(Column::CudaGraphs)) != "none";
    }

    void noteWhatIsNotSimulated(const MeasuredRun& run)
    {
        const int expertTp = countOr(Column::ExpertTp, 0, maxDevices, 0);
        const bool leavesNode = devicesNeeded(run.strategy) > run.devicesPerNode;
        refuseIf(expertTp > 1 && expertTp != run.strategy.tp, Column::ExpertTp);
        refuseIf(!isEmpty(Column::Config), Column::Config);
        refuseIf(leavesNode && countOr(Column::NvlinkDomain, 0, maxDevices, 0) > run.devicesPerNode,
                 Column::NvlinkDomain);
        refuseIf(countOr(Column::WeightBits, 16, 64) != 16, Column::WeightBits);
        refuseIf(!isEmpty(Column::Dispatcher) && lowercase(m_table.text(Column::Dispatcher)) != "alltoall",
                 Column::Dispatcher);
    }

    void refuseIf(bool isUnsimulated, Column column)
    {
        if (isUnsimulated)
            m_unsupported = fmt::format("{} \"{}\" is not simulated", keyOf(column), m_table.text(column));
    }

    void readOutcome(MeasuredRun& run) const
    {
        constexpr auto statuses = std::to_array<EnumName>({{"ok", {}}, {"oom", {}}});
        if (!isEmpty(Column::Status))
            run.fitted = m_table.choice(Column::Status, statuses) == 0;
        run.stepSeconds = m_table.figure(Column::StepTime);
        if (const std::optional<double> gibibytes = m_table.figure(Column::Memory))
            run.peakMemoryBytes = *gibibytes * bytesPerGiB;
        run.countsTensorsOnly = lowercase(m_table.text(Column::MemoryKind)) == "allocated";
    }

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
    return CsvTable::open(text, std::span(enumNames<Column>).first(shapeColumns), 3).has_value();
}

MeasuredTable readMeasuredCsv(std::string_view text, const std::string& file, Warnings& warnings)
{
    std::optional<CsvTable> table = CsvTable::open(text, enumNames<Column>, 3, file);
    if (!table)
        throw InputError(file, {}, "no header row was found",
                         "Begin with a row that names " + keyList(std::span(enumNames<Column>).first(requiredColumns)));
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
