#include "core/launch/draft.h"
#include "core/scenario/text.h"

namespace shardscope {
namespace {

struct KnownModel {
    std::string_view preset;
    std::string_view module;
    std::string_view flavor;
};

constexpr auto knownModels = std::to_array<KnownModel>({{"llama-3.1-8b", "llama3", "8B"},
                                                        {"llama-3.1-70b", "llama3", "70B"},
                                                        {"llama-3.1-405b", "llama3", "405B"},
                                                        {"deepseek-v3", "deepseek_v3", "671B"}});

/// Empty for one that PyTorch lacks.
std::string_view scheduleNameOf(Schedule schedule)
{
    switch (schedule) {
    case Schedule::GPipe: return "GPipe";
    case Schedule::OneForwardOneBackward: return "1F1B";
    case Schedule::Interleaved: return "Interleaved1F1B";
    case Schedule::ZbV: return "ZBVZeroBubble";
    case Schedule::DualPipeV: return "DualPipeV";
    default: return {};
    }
}

/// torchtitan counts the embedding and the head as so many layers, and deals all out evenly, the spare ones first.
struct Dealing {
    int first = 1;
    int last = 1;

    /// Empty if it would be refused.
    std::vector<int> split(int layers, int parts) const
    {
        const int all = layers + first + last;
        const int each = all / parts;
        if (each < std::max({1, first, last}))
            return {};
        std::vector<int> counts(parts, each);
        std::fill_n(counts.begin(), all % parts, each + 1);
        counts.front() -= first;
        counts.back() -= last;
        return counts;
    }

    /// The setting that makes it cut so many parts, if one does.
    std::optional<int> layersPerStage(int layers, int parts) const
    {
        const int all = layers + first + last;
        const int each = (all + parts - 1) / parts;
        return (all + each - 1) / each == parts ? std::optional(each) : std::nullopt;
    }
};

/// One of a TOML file's settings, or the flag of the same name.
struct Entry {
    std::string_view section;
    std::string_view key;
    std::string value;
    bool isText = false;
};

class TitanWriter {
public:
    TitanWriter(LaunchDraft& draft, bool asToml)
        : m_draft(draft), m_strategy(draft.strategy), m_workload(draft.scenario.workload), m_asToml(asToml)
    {
    }

    std::string write()
    {
        requireRules();
        addBatch();
        addDegrees();
        addPipeline();
        if (m_draft.scenario.stack.pipelineTensorTraffic && m_strategy.sequenceParallel && m_strategy.tp > 1) {
            add(m_asToml ? "parallelism" : "compile", "enable_async_tensor_parallel", true);
            add("compile", "enable", true);
        }
        const auto* known = std::ranges::find(knownModels, m_draft.scenario.model.name, &KnownModel::preset);
        if (m_workload.precision == Precision::Fp8)
            m_draft.note("fp8 is chosen with the model, by a float8 converter");
        return m_asToml ? toml(known != knownModels.end() ? known : nullptr)
                        : script(known != knownModels.end() ? known : nullptr);
    }

private:
    template <class Value>
    void add(std::string_view section, std::string_view key, const Value& value)
    {
        m_entries.push_back({section, key, fmt::format("{}", value), !std::is_arithmetic_v<Value>});
    }

    /// Its sharding group always takes in the cp GPUs.
    int shardDegree() const
    {
        if (m_strategy.zero == Zero::Off)
            return 1;
        return m_strategy.shardGroup > 0 ? std::max(1, m_strategy.shardGroup / m_strategy.cp) : m_strategy.dp;
    }

    void requireRules()
    {
        const auto [heads, kvHeads] = m_draft.headsAndKvHeads();
        const Offload& offload = m_strategy.offload;
        const bool splitsSequence = m_strategy.sequenceParallel && m_strategy.tp > 1;
        const std::int64_t tokenMultiple =
            std::int64_t{splitsSequence ? m_strategy.tp : 1} * (m_strategy.cp > 1 ? 2 * m_strategy.cp : 1);
        const bool shardsWithCp = m_strategy.zero != Zero::Off && m_strategy.shardGroup % m_strategy.cp == 0;
        const Precision precision = m_workload.precision;
        m_draft.require(heads % m_strategy.tp == 0 && kvHeads % m_strategy.tp == 0,
                        "tp must divide both the attention heads and the key-value heads", "Change --tp");
        m_draft.require(m_strategy.zero != Zero::Optimizer, "FSDP shards the gradients with the optimizer",
                        "Use --zero 0, 2 or 3");
        m_draft.require(m_strategy.cp == 1 || shardsWithCp, "the weights are always sharded over the cp GPUs",
                        "Use --zero 2 or 3, with a shard group that cp divides");
        m_draft.require(m_strategy.cp == 1 || m_strategy.contextMethod == ContextMethod::Ring,
                        "its context parallelism is a ring", "Use --cp-method ring");
        m_draft.require(std::int64_t{m_asToml ? 1 : m_strategy.microBatch} * m_workload.sequence % tokenMultiple == 0,
                        fmt::format("the tokens of a micro-batch must be a multiple of {}", tokenMultiple),
                        "Change --seq");
        m_draft.require(!m_asToml || m_strategy.tp == 1 || splitsSequence, "its tp always has sequence parallelism",
                        "Add --sequence-parallel");
        m_draft.require(precision == Precision::Fp32 || precision == Precision::Bf16 || precision == Precision::Fp8,
                        fmt::format("it does not train in {}", keyOf(precision)), "Use --precision bf16");
        m_draft.require(m_workload.optimizer == Optimizer::Adam, "it has no SGD", "Use --optimizer adam");
        m_draft.require(m_draft.plan.fullyRecomputed == 0, "all layers are recomputed alike",
                        "Leave out --recompute-layers");
        m_draft.require(!offload.any() ||
                            (offload == Offload{.optimizer = true, .weights = true} && m_strategy.zero != Zero::Off),
                        "it offloads sharded weights together with the optimizer, and nothing else",
                        "Use --offload optimizer,weights with --zero 3, or none");
        if (m_strategy.ep > 1) {
            m_draft.require(std::int64_t{shardDegree()} * m_strategy.cp * m_strategy.tp % m_strategy.ep == 0,
                            "ep must divide the sharding group × tp", "Use --zero 2 or 3, or lower --ep");
            m_draft.require(m_asToml || expertTp(m_draft.scenario) == 1, "under ep, tp does not cut the experts",
                            "Use --expert-split whole");
        }
    }

    void addBatch()
    {
        const std::int64_t sequence = m_workload.sequence;
        if (m_asToml) {
            add("training", "local_batch_size",
                m_strategy.microBatch * (m_strategy.pp > 1 ? m_draft.plan.microBatches : 1));
            add("training", "global_batch_size", m_workload.globalBatch);
            add("training", "seq_len", sequence);
        } else {
            add("training", "num_tokens_per_microbatch_per_dp_rank", m_strategy.microBatch * sequence);
            add("training", "num_tokens_per_train_step", m_workload.globalBatch * sequence);
            add("training", "max_context_length", sequence);
        }
        add("training", "mixed_precision_param", m_workload.precision == Precision::Fp32 ? "float32" : "bfloat16");
        if (m_strategy.offload.any())
            add("training", "enable_cpu_offload", true);
        if (m_strategy.pp > 1 && !m_asToml)
            add("training", "disable_cuda_graphs", true);
    }

    void addDegrees()
    {
        add("parallelism", "data_parallel_replicate_degree", m_strategy.dp / shardDegree());
        add("parallelism", "data_parallel_shard_degree", shardDegree());
        // By default it keeps the gathered weights only in a pipeline.
        const bool keepsAnyway = m_strategy.pp > 1 && m_draft.scenario.stack.pipelineKeepsWeights;
        if (m_strategy.zero != Zero::Off)
            add("parallelism", "fsdp_reshard_after_forward",
                m_strategy.zero != Zero::Weights ? "never"
                : keepsAnyway                    ? "default"
                                                 : "always");
        add("parallelism", "tensor_parallel_degree", m_strategy.tp);
        if (m_strategy.tp > 1 && !m_asToml)
            add("parallelism", "enable_sequence_parallel", m_strategy.sequenceParallel);
        add("parallelism", "context_parallel_degree", m_strategy.cp);
        add("parallelism", "expert_parallel_degree", m_strategy.ep);
        if (m_strategy.ep > 1 && m_asToml)
            add("parallelism", "expert_tensor_parallel_degree", expertTp(m_draft.scenario));
        add("parallelism", "pipeline_parallel_degree", m_strategy.pp);
    }

    void addPipeline()
    {
        if (m_strategy.pp == 1)
            return;
        const Plan& plan = m_draft.plan;
        const auto parts = static_cast<int>(m_draft.split.size());
        m_draft.require(!scheduleNameOf(plan.schedule).empty(),
                        fmt::format("it has no {} schedule", labelOf(plan.schedule)),
                        "Use --schedule gpipe, 1f1b, interleaved, zb-v or dualpipe-v");
        m_draft.require(plan.schedule != Schedule::DualPipeV || plan.microBatches >= parts,
                        "DualPipeV needs a micro-batch for each chunk", "Raise the batch");
        add("parallelism", "pipeline_parallel_schedule", scheduleNameOf(plan.schedule));
        if (m_asToml)
            add("parallelism", "pipeline_parallel_microbatch_size", m_strategy.microBatch);
        else
            add("parallelism", "num_pp_microbatches", plan.microBatches);
        addSplit(layerCount(m_draft.scenario.model), parts);
    }

    void addSplit(int layers, int parts)
    {
        const bool statesParts = parts > 2 * m_strategy.pp;
        const int heaviest = std::ranges::max(m_draft.split);
        // Its own default is tried first.
        for (int index = -1; index < (heaviest + 1) * (heaviest + 1); ++index) {
            const Dealing dealing = index < 0 ? Dealing() : Dealing{index / (heaviest + 1), index % (heaviest + 1)};
            const std::optional<int> each = dealing.layersPerStage(layers, parts);
            if (dealing.split(layers, parts) != m_draft.split || (statesParts && !each))
                continue;
            add("parallelism", "pipeline_parallel_first_stage_less_layers", dealing.first);
            add("parallelism", "pipeline_parallel_last_stage_less_layers", dealing.last);
            if (statesParts)
                add("parallelism", "pipeline_parallel_layers_per_stage", each.value_or(1));
            return;
        }
        const std::vector<int> own = !statesParts || Dealing().layersPerStage(layers, parts)
                                         ? Dealing().split(layers, parts)
                                         : std::vector<int>();
        m_draft.require(false, fmt::format("it cannot cut the layers {}", formatCounts(m_draft.split)),
                        own.empty() ? "Change --pp or --chunks"
                                    : "Use its own, --layers-per-stage " + formatCounts(own));
    }

    std::string script(const KnownModel* known)
    {
        for (const Entry& entry : m_entries) {
            if (entry.value == "true" || entry.value == "false")
                m_draft.flag(fmt::format("--{}.{}{}", entry.section, entry.value == "true" ? "" : "no_", entry.key));
            else
                m_draft.flag(fmt::format("--{}.{}", entry.section, entry.key), entry.value);
        }
        const std::string model =
            known != nullptr ? fmt::format("--module {0} --config {0}_{1}", known->module, lowercase(known->flavor))
                             : R"(--module "${MODULE:?name the model family}" --config "${CONFIG:?name its config}")";
        return m_draft.script("-m torchtitan.train " + model, {},
                              fmt::format("activation-checkpoint:{}", keyOf(m_draft.plan.recompute)));
    }

    std::string toml(const KnownModel* known)
    {
        if (known != nullptr) {
            add("model", "name", known->module);
            add("model", "flavor", known->flavor);
        } else {
            m_draft.note("add a [model] with its name and flavor");
        }
        add("activation_checkpoint", "mode", keyOf(m_draft.plan.recompute));
        if (m_draft.plan.recompute == Recompute::Selective)
            add("activation_checkpoint", "selective_ac_option", "op");
        std::string text = m_draft.comments();
        std::string_view section;
        for (const Entry& entry : m_entries) {
            if (entry.section != section)
                text += fmt::format("\n[{}]\n", entry.section);
            section = entry.section;
            text += fmt::format("{0} = {2}{1}{2}\n", entry.key, entry.value, entry.isText ? "\"" : "");
        }
        return text;
    }

    LaunchDraft& m_draft;
    const Strategy& m_strategy;
    const Workload& m_workload;
    bool m_asToml;
    std::vector<Entry> m_entries; ///< those of a section stand together
};

} // namespace

LaunchSettings torchtitanSettings(LaunchDraft draft, bool asToml)
{
    std::string text = TitanWriter(draft, asToml).write();
    return std::move(draft).finish(std::move(text));
}

} // namespace shardscope
