// The YAML of NeMo AutoModel, as of 36044ad3. It runs a Hugging Face model under FSDP2 and PyTorch's pipelines.

#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/job_file.h"
#include "core/trainers/lora_targets.h"
#include "core/trainers/readers.h"
#include "core/trainers/torchtitan/terms.h"

namespace shardscope {
namespace {

constexpr auto unsimulatedInAutomodel = std::to_array<Unsimulated>({
    {"teacher_model", "distillation from a second model"},
    {"qat.enabled", "quantization-aware training"},
    {"quantization.load_in_8bit", "LLM.int8"},
    {"peft.use_dora", "DoRA"},
    {"distributed.strategy", "another way to shard", "fsdp2 megatron_fsdp ddp"},
    {"distributed.offload_policy", "an offload policy"},
    {"distributed.pipeline.pp_schedule_csv", "an order of passes from a file"},
});

constexpr auto slightInAutomodel =
    std::to_array<Unsimulated>({{"peft.exclude_modules", "the exclusion of some adapters"}});

Zero zeroOfAutomodel(const JsonNode& values)
{
    const std::string strategy = lowercase(values.textOr("strategy", ""));
    if (strategy == "ddp")
        return Zero::Off;
    if (strategy == "megatron_fsdp")
        return zeroStages.at(values.countOr("zero_dp_strategy", 3, 0, 3));
    return values.flagOr("reshard_after_forward", true) ? Zero::Weights : Zero::Gradients;
}

/// It is named by its Python class.
Optimizer optimizerOfAutomodel(const JsonNode& root)
{
    const std::string path = textAt(root, "optimizer");
    const std::string name = lowercase(path.substr(path.rfind('.') + 1));
    if (name.empty() || hasItem(wordsOf("adam adamw fusedadam"), name))
        return Optimizer::Adam;
    if (name == "adam8bit" || name == "adamw8bit")
        return Optimizer::Adam8Bit;
    if (name != "muon" && name != "sgd")
        refuseUnsimulated(nodeAt(root, "optimizer._target_").value_or(root),
                          "an optimizer other than Adam, Muon or SGD");
    return name == "muon" ? Optimizer::Muon : Optimizer::Sgd;
}

void readAutomodelDegrees(const JsonNode& values, RunConfig& config)
{
    Strategy& strategy = config.strategy;
    strategy.tp = values.countOr("tp_size", 1, 1, maxDevices);
    strategy.pp = values.countOr("pp_size", 1, 1, maxLayers);
    strategy.cp = values.countOr("cp_size", 1, 1, maxDevices);
    strategy.ep = values.countOr("ep_size", 1, 1, maxExperts);
    // Experts reuse the GPUs of a stage, so there are at least as many.
    strategy.dp = values.countOr("dp_size", std::max(1, strategy.ep / strategy.tp / strategy.cp), 1, maxDevices);
    if (values.mentions("dp_size"))
        config.gpus = cappedDevicesNeeded(strategy);
    config.shardingGroups = values.countOr("dp_replicate_size", 1, 1, maxDevices);
    strategy.sequenceParallel = strategy.tp > 1 && values.flagOr("sequence_parallel", false);
    strategy.zero = zeroOfAutomodel(values);
    strategy.recompute = values.flagOr("activation_checkpointing", false) ? Recompute::Full : Recompute::None;
    if (const std::optional<JsonNode> name = values.find("pp_schedule"); name && strategy.pp > 1)
        strategy.schedule = titanScheduleNamed(*name);
    if (!traitsOf(strategy.schedule).isLooped)
        return;
    config.finish = [each = values.countOr("layers_per_stage", 0, 1, maxLayers)](Scenario& scenario) {
        if (each > 0)
            scenario.strategy.chunks = std::max(2, layerCount(scenario.model) / each / scenario.strategy.pp);
    };
}

} // namespace

bool isAutomodelConfig(const JsonNode& root)
{
    return root.mentions("step_scheduler") && root.mentions("model");
}

RunConfig readAutomodelConfig(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    refuseUnsimulated(root, unsimulatedInAutomodel);
    warnOfUnsimulated(root, slightInAutomodel, warnings);
    JobArguments arguments(root.file(), context);
    for (const std::string_view section : {"step_scheduler", "distributed", "distributed.pipeline"})
        arguments.takeAll(root, section);
    for (const std::string_view key : {"dp_size", "dp_replicate_size"}) {
        if (arguments.textOf(key) == "none")
            arguments.erase(key);
    }
    arguments.take(root, "dataset.seq_len", "seq_length");
    arguments.take(root, "dataset.seq_length");
    if (textAt(root, "packed_sequence.packed_sequence_size") != "0")
        arguments.take(root, "packed_sequence.packed_sequence_size", "seq_length");
    arguments.needSequenceAs("seq_length");
    const auto read = [&](const JsonNode& values, Warnings& notes) {
        RunConfig config{root.file(), Trainer::Torchtitan, stackPreset("automodel"), "NeMo AutoModel"};
        const std::string name = textAt(root, "model.pretrained_model_name_or_path");
        takeModelNamed(name.empty() ? textAt(root, "model.config.pretrained_model_name_or_path") : name, context,
                       config, notes);
        readAutomodelDegrees(values, config);
        const int local = values.countOr("local_batch_size", 1, 1, maxGlobalBatch);
        config.microBatch = config.strategy.pp > 1 ? values.countOr("pp_microbatch_size", 1, 1, local) : local;
        config.globalBatch = values.at("global_batch_size").count(1, maxGlobalBatch);
        if (values.mentions("seq_length"))
            config.sequence = values.at("seq_length").count(1, maxSequenceLength);
        config.precision = isOnAt(root, "fp8.enabled") ? Precision::Fp8 : Precision::Bf16;
        config.optimizer = optimizerOfAutomodel(root);
        if (const std::string loss = textAt(root, "loss_fn"); !loss.empty())
            config.strategy.execution.loss = contains(loss, "masked_ce") ? Loss::Plain : Loss::Chunked;
        if (const std::optional<JsonNode> rank = nodeAt(root, "peft.dim"))
            config.tuning = {rank->count(1, maxLoraRank), loraTargetsAt(root, "peft.target_modules"),
                             isOnAt(root, "quantization.load_in_4bit") ? NumberFormat::Nf4 : NumberFormat::Auto};
        return config;
    };
    return arguments.read(read, warnings);
}

} // namespace shardscope
