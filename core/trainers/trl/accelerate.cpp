// What `accelerate config` writes, as of 16cb6eb8: the GPUs and the sharding, but neither the model nor the batch.

#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/readers.h"
#include "core/trainers/trainer_info.h"
#include "core/trainers/trl/arguments.h"
#include "core/trainers/trl/terms.h"

namespace shardscope {
namespace {

constexpr auto unsimulatedInAccelerate = std::to_array<Unsimulated>({
    {"distributed_type", "other devices than GPUs", "no multi_gpu fsdp deepspeed megatron_lm"},
    {"use_cpu", "training on the CPU"},
    {"deepspeed_config.offload_optimizer_device", "offload to a disk", "cpu"},
    {"deepspeed_config.offload_param_device", "offload to a disk", "cpu"},
    {"parallelism_config.parallelism_config_sp_size", "Ulysses under accelerate", "1"},
});

void readDeepSpeedPlugin(const JsonNode& plugin, RunConfig& config, Warnings& warnings)
{
    config.stack = stackPreset(trlDeepSpeedStack);
    if (const std::optional<JsonNode> file = plugin.find("deepspeed_config_file"))
        return followDeepSpeed(*file, config, warnings);
    Strategy& strategy = config.strategy;
    strategy.zero = zeroStages.at(plugin.countOr("zero_stage", 2, 0, 3));
    strategy.offload.optimizer = strategy.zero != Zero::Off && textAt(plugin, "offload_optimizer_device") == "cpu";
    strategy.offload.weights = strategy.zero == Zero::Weights && textAt(plugin, "offload_param_device") == "cpu";
    if (plugin.find("gradient_accumulation_steps") && textAt(plugin, "gradient_accumulation_steps") != "auto")
        config.microBatches = plugin.at("gradient_accumulation_steps").count(1, maxGlobalBatch);
}

void readMegatronPlugin(const JsonNode& plugin, RunConfig& config)
{
    config.trainer = Trainer::Megatron;
    config.stack = stackPreset(infoOf(Trainer::Megatron).stackName);
    Strategy& strategy = config.strategy;
    strategy.tp = plugin.countOr("megatron_lm_tp_degree", 1, 1, maxDevices);
    strategy.pp = plugin.countOr("megatron_lm_pp_degree", 1, 1, maxLayers);
    strategy.sequenceParallel = strategy.tp > 1 && plugin.flagOr("megatron_lm_sequence_parallelism", false);
    strategy.zero = plugin.flagOr("megatron_lm_use_distributed_optimizer", false) ? Zero::Optimizer : Zero::Off;
    strategy.recompute =
        plugin.flagOr("megatron_lm_recompute_activations", false) ? Recompute::Selective : Recompute::None;
    config.microBatches = plugin.countOr("megatron_lm_num_micro_batches", 1, 1, maxGlobalBatch);
}

} // namespace

bool isAccelerateConfig(const JsonNode& root)
{
    return root.mentions("distributed_type");
}

RunConfig readAccelerateConfig(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    refuseUnsimulated(root, unsimulatedInAccelerate);
    RunConfig config{root.file(), Trainer::Trl, stackPreset(infoOf(Trainer::Trl).stackName), "accelerate"};
    JobArguments options(root.file(), context);
    takeFsdpOptions(root, "fsdp_config", options);
    for (const std::string size : {"dp_replicate_size", "dp_shard_size", "tp_size", "cp_size"})
        options.take(root, "parallelism_config.parallelism_config_" + size, size);
    readMesh(options.node(), config);

    const std::string type = lowercase(textAt(root, "distributed_type"));
    if (type == "fsdp")
        readFsdp(options.node(), config);
    else if (type == "deepspeed")
        readDeepSpeedPlugin(root.at("deepspeed_config"), config, warnings);
    else if (type == "megatron_lm")
        readMegatronPlugin(root.at("megatron_lm_config"), config);
    if (const std::optional<JsonNode> processes = root.find("num_processes"))
        config.gpus = processes->count(1, maxDevices);
    // Without mixed precision, it is that of the model as the program loads it.
    config.precision = fromKey<Precision>(textAt(root, "mixed_precision"));
    return config;
}

} // namespace shardscope
