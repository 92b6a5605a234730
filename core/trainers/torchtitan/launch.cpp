#include "core/base/text.h"
#include "core/syntax/pass_order_csv.h"
#include "core/trainers/script_builder.h"
#include "core/trainers/torchtitan/terms.h"
#include "core/trainers/trainer_info.h"

namespace shardscope {
namespace {

/// One of a TOML file's settings, or the flag of the same name.
struct Entry {
    std::string_view section;
    std::string_view key;
    std::string value;
    bool isText = false;
};

/// The config of a known model in the wanted precision.
struct TitanConfig {
    std::string module;
    std::string name;
    std::string prelude{}; ///< writes the module, where torchtitan has no such config
};

/// No flag chooses fp8: each config has it or not.
TitanConfig configFor(const TitanModel& model, const TitanFormat* format)
{
    const bool isFloat8 = format == titanFormatOf(Precision::Fp8Rowwise);
    const std::string usual = fmt::format("{}_{}", model.module, lowercase(model.flavor));
    if (model.module == "deepseek_v3")
        return {std::string(model.module), usual + (isFloat8 ? "_float8" : "")};
    if (usual == "llama3_405b" ? isFloat8 : format == nullptr)
        return {std::string(model.module), usual};

    const std::string name = usual + std::string(format != nullptr ? format->suffix : "_bf16");
    const std::string module = std::string(titanRecipePrefix) + name;
    // Every node may write it at once, so it is moved into place.
    constexpr std::string_view recipe = R"(recipe=$(mktemp ./{0}.XXXXXX)
cat >"$recipe" <<'END_OF_RECIPE'
from torchtitan.components.quantization import {5}
from torchtitan.models.llama3 import config_registry, model_registry
from torchtitan.trainer import Trainer


def {1}() -> Trainer.Config:
    config = config_registry.{2}()
    converters: list[{5}.Config] = [{4}]
    config.model_spec = model_registry("{3}", converters=converters)
    config.hf_assets_path = "./assets/hf/Llama-3.1-{3}"
    return config
END_OF_RECIPE
mv "$recipe" {0}.py
)";
    const std::string_view type = (format != nullptr ? *format : titanFormats.front()).converter;
    const std::string converter =
        format != nullptr ? fmt::format("{}.Config({}, model_compile_enabled=True)", type, format->arguments) : "";
    // Merely calling the 405B's own config fails on a GPU without fp8.
    const std::string base = usual == "llama3_405b" ? "llama3_70b" : usual;
    return {module, name, fmt::format(recipe, module, name, base, model.flavor, converter, type)};
}

constexpr std::string_view orderFile = "shardscope_schedule.csv";

/// Writes the order's file. Every node may do so at once, so it is moved into place.
std::string orderPrelude(const PassOrder& order)
{
    if (order.empty())
        return {};
    return fmt::format(
        "order=$(mktemp ./{0}.XXXXXX)\ncat >\"$order\" <<'END_OF_ORDER'\n{1}END_OF_ORDER\nmv \"$order\" {0}\n",
        orderFile, passOrderCsv(order));
}

class TitanWriter {
public:
    TitanWriter(ScriptBuilder& builder, bool asToml)
        : m_builder(builder), m_strategy(builder.strategy), m_workload(builder.scenario.workload), m_asToml(asToml)
    {
    }

    LaunchSettings write()
    {

        addBatch();
        addDegrees();
        addPipeline();
        // A config may have turned it on, so it is written either way.
        const bool isAsync =
            m_builder.scenario.stack.pipelineTensorTraffic && m_strategy.sequenceParallel && m_strategy.tp > 1;
        add(m_asToml ? "parallelism" : "compile", "enable_async_tensor_parallel", isAsync);
        if (isAsync || traitsOf(m_workload.precision).casts())
            add("compile", "enable", true);
        if (m_workload.optimizer == Optimizer::AdamBf16Moments)
            add("optimizer", "implementation", "fused_opt_states_bf16");
        if (m_strategy.stepsInBackward)
            add("optimizer", "early_step_in_backward", true);
        const TitanModel* known = titanModelOf(m_builder.scenario.model);
        return m_asToml ? toml(known) : script(known);
    }

private:
    template <class Value>
    Entry& add(std::string_view section, std::string_view key, const Value& value)
    {
        return m_entries.emplace_back(Entry{section, key, fmt::format("{}", value), !std::is_arithmetic_v<Value>});
    }

    void addBatch()
    {
        const std::int64_t sequence = m_workload.sequence;
        if (m_asToml) {
            add("training", "local_batch_size",
                m_strategy.microBatch * (m_strategy.pp > 1 ? m_builder.plan.microBatches : 1));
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
        if (m_workload.optimizer == Optimizer::AdamPureBf16)
            add("training", "dtype", "bfloat16");
        if (!m_asToml)
            add("training", "disable_cuda_graphs", m_builder.execution.cudaGraphs == CudaGraphs::None);
    }

    void addDegrees()
    {
        add("parallelism", "data_parallel_replicate_degree", m_strategy.dp / titanShardDegree(m_strategy));
        add("parallelism", "data_parallel_shard_degree", titanShardDegree(m_strategy));
        // By default it keeps the gathered weights only in a pipeline.
        const bool keepsAnyway = m_strategy.pp > 1 && m_builder.scenario.stack.pipelineKeepsWeights;
        if (m_strategy.zero != Zero::Off)
            add("parallelism", "fsdp_reshard_after_forward",
                m_strategy.zero != Zero::Weights ? "never"
                : keepsAnyway                    ? "default"
                                                 : "always");
        add("parallelism", "tensor_parallel_degree", m_strategy.tp);
        if (m_strategy.tp > 1 && !m_asToml)
            add("parallelism", "enable_sequence_parallel", m_strategy.sequenceParallel);
        add("parallelism", "context_parallel_degree", m_strategy.cp);
        if (m_asToml && m_strategy.cp > 1)
            add("parallelism", "context_parallel_rotate_method",
                m_strategy.contextMethod == ContextMethod::Ring ? "alltoall" : "allgather");
        add("parallelism", "expert_parallel_degree", m_strategy.ep);
        if (m_asToml && m_builder.execution.dispatcher == Dispatcher::DeepEp)
            add("parallelism", "expert_parallel_comm_backend", "deepep");
        if (m_strategy.ep > 1 && m_asToml)
            add("parallelism", "expert_tensor_parallel_degree", expertTp(m_builder.scenario));
        add("parallelism", "pipeline_parallel_degree", m_strategy.pp);
    }

    void addPipeline()
    {
        if (m_strategy.pp == 1)
            return;
        const Plan& plan = m_builder.plan;
        // Beside a file, the name says only where the chunks lie.
        const std::string_view name = titanNameOf(plan.schedule);
        add("parallelism", "pipeline_parallel_schedule",
            name.empty() ? titanNameOf(Schedule::OneForwardOneBackward) : name);
        if (!plan.passOrder.empty())
            add("parallelism", "pipeline_parallel_schedule_csv", orderFile);
        if (!plan.passOrder.empty() && m_asToml)
            m_builder.note(
                fmt::format("write the order of passes with `shardscope simulate --save-schedule {}`", orderFile));
        if (m_asToml)
            add("parallelism", "pipeline_parallel_microbatch_size", m_strategy.microBatch);
        else
            add("parallelism", "num_pp_microbatches", plan.microBatches);
        const TitanLayerSplit layerSplit = layerSplitFor(m_builder.split, m_strategy.pp).value_or(TitanLayerSplit());
        add("parallelism", "pipeline_parallel_first_stage_less_layers", layerSplit.first);
        add("parallelism", "pipeline_parallel_last_stage_less_layers", layerSplit.last);
        if (const auto parts = static_cast<int>(m_builder.split.size()); parts > 2 * m_strategy.pp)
            add("parallelism", "pipeline_parallel_layers_per_stage",
                layerSplit.layersPerStage(layerCount(m_builder.scenario.model), parts).value_or(1));
    }

    LaunchSettings script(const TitanModel* known)
    {
        for (const Entry& entry : m_entries) {
            if (entry.value == "true" || entry.value == "false")
                m_builder.flag(fmt::format("--{}.{}{}", entry.section, entry.value == "true" ? "" : "no_", entry.key));
            else
                m_builder.flag(fmt::format("--{}.{}", entry.section, entry.key), entry.value);
        }
        const TitanFormat* format = titanFormatOf(m_workload.precision);
        if (known == nullptr && format != nullptr)
            m_builder.note(format->note());
        const TitanConfig config =
            known != nullptr ? configFor(*known, format)
                             : TitanConfig{R"("${MODULE:?name the model family}")", R"("${CONFIG:?name its config}")"};
        return m_builder.script(fmt::format("-m torchtitan.train --module {} --config {}", config.module, config.name),
                                config.prelude + orderPrelude(m_builder.plan.passOrder),
                                fmt::format("activation-checkpoint:{}", keyOf(m_builder.plan.recompute)));
    }

    LaunchSettings toml(const TitanModel* known)
    {
        if (known != nullptr) {
            add("model", "name", known->module);
            add("model", "flavor", known->flavor);
        } else {
            m_builder.note("add the name and the flavor to [model]");
        }
        if (traitsOf(m_workload.precision).casts())
            add("model", "converters",
                fmt::format(R"(["quantize.linear.{}"])", m_workload.precision == Precision::Mxfp8 ? "mx" : "float8"))
                .isText = false;
        if (m_workload.precision == Precision::Fp8Rowwise)
            add("quantize.linear.float8", "recipe_name", "rowwise");
        if (m_workload.precision == Precision::Fp8 && m_builder.execution.fp8ParamGather)
            add("quantize.linear.float8", "enable_fsdp_float8_all_gather", true);
        add("activation_checkpoint", "mode", keyOf(m_builder.plan.recompute));
        if (m_builder.plan.recompute == Recompute::Selective)
            add("activation_checkpoint", "selective_ac_option", "op");
        std::string text = m_builder.comments();
        std::string_view section;
        for (const Entry& entry : m_entries) {
            if (entry.section != section)
                text += fmt::format("\n[{}]\n", entry.section);
            section = entry.section;
            text += fmt::format("{0} = {2}{1}{2}\n", entry.key, entry.value, entry.isText ? "\"" : "");
        }
        return m_builder.config(std::move(text), R"(-m torchtitan.train --job.config_file "$config" "$@")");
    }

    ScriptBuilder& m_builder;
    const Strategy& m_strategy;
    const Workload& m_workload;
    bool m_asToml;
    std::vector<Entry> m_entries; ///< those of a section stand together
};

constexpr EnumSet titanSchedules{
    Schedule::GPipe,     Schedule::OneForwardOneBackward, Schedule::Interleaved, Schedule::ZbV, Schedule::DualPipeV,
    Schedule::LoopedBfs, Schedule::InterleavedZb};

} // namespace

const TrainerInfo torchtitanTrainer{
    .version = "b5bcd76c of August 2026",
    .stackName = "torchtitan",
    .schedules = titanSchedules,
    .precisions = {Precision::Fp32, Precision::Bf16, Precision::Fp8Rowwise, Precision::Mxfp8, Precision::Nvfp4},
    .optimizers = {Optimizer::Adam, Optimizer::AdamBf16Moments, Optimizer::AdamPureBf16},
    .features = Features{Feature::GatedDelta, Feature::OutputGate, Feature::SharedExpertGate, Feature::Sinks},
    .takesOwnOrder = true,
    .options = {SettingId::CudaGraphs},
    .usualContextMethod = ContextMethod::AllGather,
    .usualFp8 = Precision::Fp8Rowwise,
    .check = checkTorchtitan,
    .write = [](ScriptBuilder builder) { return TitanWriter(builder, false).write(); },
    .hasLayersOf = titanHasLayersOf};

const TrainerInfo torchtitanTomlTrainer{
    .version = "238fa995 of February 2026",
    .stackName = "torchtitan-toml",
    .schedules = titanSchedules,
    .precisions = {Precision::Fp32, Precision::Bf16, Precision::Fp8, Precision::Fp8Rowwise, Precision::Mxfp8},
    .optimizers = {Optimizer::Adam, Optimizer::AdamPureBf16},
    .features = Features{Feature::ChunkedAttention, Feature::Sinks},
    .takesOwnOrder = true,
    .options = {SettingId::Dispatcher, SettingId::StepInBackward, SettingId::Fp8ParamGather},
    .usualContextMethod = ContextMethod::AllGather,
    .check = checkTorchtitan,
    .write = [](ScriptBuilder builder) { return TitanWriter(builder, true).write(); },
    .hasLayersOf = titanHasLayersOf,
    .configExtension = "toml"};

} // namespace shardscope
