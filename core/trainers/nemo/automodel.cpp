// The YAML of NeMo AutoModel, as of 36044ad3. It runs a Hugging Face model under FSDP2 and PyTorch's pipelines.

#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/job_file.h"
#include "core/trainers/readers.h"

namespace shardscope {
namespace {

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
        config.gpus = static_cast<int>(std::min<std::int64_t>(maxDevices, devicesNeeded(strategy)));
    config.shardingGroups = values.countOr("dp_replicate_size", 1, 1, maxDevices);
    strategy.sequenceParallel = strategy.tp > 1 && values.flagOr("sequence_parallel", false);
    strategy.zero = values.textOr("strategy", "") == "ddp" ? Zero::Off : Zero::Weights;
    strategy.recompute = values.flagOr("activation_checkpointing", false) ? Recompute::Full : Recompute::None;
    if (strategy.pp == 1 || !values.textOr("pp_schedule", "").starts_with("interleaved"))
        return;
    strategy.schedule = Schedule::Interleaved;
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
        config.optimizer = contains(textAt(root, "optimizer"), "Muon") ? Optimizer::Muon : Optimizer::Adam;
        if (const std::string loss = textAt(root, "loss_fn"); !loss.empty())
            config.strategy.execution.loss = contains(loss, "masked_ce") ? Loss::Plain : Loss::Chunked;
        if (const std::optional<JsonNode> rank = nodeAt(root, "peft.dim"))
            config.tuning = {.loraRank = rank->count(1, maxLoraRank)};
        return config;
    };
    return arguments.read(read, warnings);
}

} // namespace shardscope
