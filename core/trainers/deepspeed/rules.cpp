#include "core/trainers/trainer_check.h"

namespace shardscope {
namespace {

void checkDeepSpeedDegrees(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    check.requireSchedule("Use --schedule 1f1b");
    // PipelineModule takes a method of splitting, never a list of counts.
    check.require(std::ranges::min(check.split) == std::ranges::max(check.split), {Dimension::Pp},
                  "every stage has as many layers", "Use a --pp that divides the layers, and split them evenly");
    check.require(strategy.cp == 1 || strategy.contextMethod == ContextMethod::AllToAll,
                  {Dimension::Cp, Dimension::ContextMethod}, "it splits a sequence only by all-to-all",
                  "Use --cp-method all-to-all");
    // Its mesh for Ulysses has only the two axes.
    check.require(strategy.cp == 1 || strategy.tp == 1, {Dimension::Cp, Dimension::Tp}, "cp does not go with tp",
                  "Leave out one of them");
    check.require(strategy.cp == 1 || strategy.pp == 1, {Dimension::Cp, Dimension::Pp},
                  "cp does not go with a pipeline", "Leave out one of them");
    check.require(strategy.tp == 1 || !strategy.sequenceParallel, {Dimension::Tp, Dimension::SequenceParallel},
                  "its tp has no sequence parallelism", "Use --no-sequence-parallel");
    check.require(check.kvHeads % strategy.tp == 0, {Dimension::Tp}, "tp must divide the key-value heads",
                  "Change --tp");
}

void checkDeepSpeedMemory(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    const Offload& offload = strategy.offload;
    check.require(strategy.pp == 1 || strategy.zero <= Zero::Optimizer, {Dimension::Pp, Dimension::Zero},
                  "a pipeline allows only ZeRO 0 or 1", "Lower --zero, or use --pp 1");
    check.require(strategy.ep == 1 || strategy.zero != Zero::Weights, {Dimension::Ep, Dimension::Zero},
                  "its expert layer excludes ZeRO 3", "Lower --zero");
    check.require(strategy.shardGroup == 0 || strategy.zero == Zero::Off || strategy.zero == Zero::Weights,
                  {Dimension::ShardGroup, Dimension::Zero}, "only ZeRO 3 can shard within groups",
                  "Use --shard-group 0");
    check.require(check.recompute != Recompute::Selective, {Dimension::Recompute}, "it recomputes whole layers",
                  "Use --recompute full or none");
    check.require(strategy.recomputeLayers == 0, {Dimension::RecomputeLayers}, "all layers are recomputed alike",
                  "Leave out --recompute-layers");
    check.require(!offload.optimizer || strategy.zero != Zero::Off, {Dimension::Offload, Dimension::Zero},
                  "offloading the optimizer needs ZeRO", "Add --zero 1");
    check.require(!offload.weights || strategy.zero == Zero::Weights, {Dimension::Offload, Dimension::Zero},
                  "offloading weights needs ZeRO 3", "Add --zero 3");
    check.require(!offload.activations || check.recompute == Recompute::Full,
                  {Dimension::Offload, Dimension::Recompute}, "it offloads only the checkpoints of full recompute",
                  "Add --recompute full");
}

} // namespace

void checkDeepSpeed(TrainerCheck& check)
{
    check.requirePrecision({Precision::Fp32, Precision::Fp16, Precision::Bf16});
    checkDeepSpeedDegrees(check);
    checkDeepSpeedMemory(check);
}

} // namespace shardscope
