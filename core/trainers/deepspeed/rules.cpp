#include "core/trainers/trainer_info.h"

namespace shardscope {
namespace {

void checkDeepSpeedDegrees(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    check.requireSchedule("Use --schedule 1f1b");
    // PipelineModule takes a method of splitting, never a list of counts.
    check.require(std::ranges::min(check.split) == std::ranges::max(check.split), {SettingId::Pp},
                  "every stage has as many layers", "Use a --pp that divides the layers, and split them evenly");
    check.require(strategy.cp == 1 || strategy.contextMethod == ContextMethod::AllToAll,
                  {SettingId::Cp, SettingId::ContextMethod}, "it splits a sequence only by all-to-all",
                  "Use --cp-method all-to-all");
    // Its mesh for Ulysses has only the two axes.
    check.require(strategy.cp == 1 || strategy.tp == 1, {SettingId::Cp, SettingId::Tp}, "cp does not go with tp",
                  "Leave out one of them");
    check.require(strategy.cp == 1 || strategy.pp == 1, {SettingId::Cp, SettingId::Pp},
                  "cp does not go with a pipeline", "Leave out one of them");
    check.require(strategy.tp == 1 || !strategy.sequenceParallel, {SettingId::Tp, SettingId::SequenceParallel},
                  "its tp has no sequence parallelism", "Use --no-sequence-parallel");
    check.require(!check.hasRecurrence || strategy.tp * strategy.cp == 1, {SettingId::Tp, SettingId::Cp},
                  "its tp and cp cannot split a recurrent layer", "Leave them at 1");
    check.require(check.kvHeads % strategy.tp == 0, {SettingId::Tp}, "tp must divide the key-value heads",
                  "Change --tp");
}

void checkDeepSpeedMemory(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    const Offload& offload = strategy.offload;
    check.require(strategy.pp == 1 || !shardsGradients(strategy.zero), {SettingId::Pp, SettingId::Zero},
                  "a pipeline allows only ZeRO 0 or 1", "Lower --zero, or use --pp 1");
    check.require(strategy.ep == 1 || strategy.zero != Zero::Weights, {SettingId::Ep, SettingId::Zero},
                  "its expert layer excludes ZeRO 3", "Lower --zero");
    check.require(strategy.shardGroup == 0 || strategy.zero == Zero::Off || strategy.zero == Zero::Weights,
                  {SettingId::ShardGroup, SettingId::Zero}, "only ZeRO 3 can shard within groups",
                  "Use --shard-group 0");
    check.require(check.recompute != Recompute::Selective, {SettingId::Recompute}, "it recomputes whole layers",
                  "Use --recompute full or none");
    check.require(strategy.recomputeLayers == 0, {SettingId::RecomputeLayers}, "all layers are recomputed alike",
                  "Leave out --recompute-layers");
    check.require(!offload.optimizer || strategy.zero != Zero::Off, {SettingId::Offload, SettingId::Zero},
                  "offloading the optimizer needs ZeRO", "Add --zero 1");
    check.require(!offload.optimizer || strategy.optimizerOffloadShare == 1 || strategy.zero == Zero::Weights,
                  {SettingId::OffloadFraction, SettingId::Zero}, "only ZeRO 3 offloads a part of the optimizer",
                  "Add --zero 3");
    const Workload& workload = check.scenario.workload;
    check.require(workload.optimizer != Optimizer::AdamPureBf16 || workload.precision == Precision::Bf16, {},
                  "its Adam in bf16 needs bf16 weights", "Use --precision bf16");
    check.require(isAnyOf(workload.optimizer, {Optimizer::Adam, Optimizer::Sgd}) ||
                      (strategy.zero != Zero::Off && !offload.optimizer),
                  {SettingId::Zero, SettingId::Offload}, "its launch has {} only under ZeRO, and on the GPU",
                  "Add --zero 1, and do not offload it", labelOf(workload.optimizer));
    check.require(!offload.weights || strategy.zero == Zero::Weights, {SettingId::Offload, SettingId::Zero},
                  "offloading weights needs ZeRO 3", "Add --zero 3");
    check.require(!offload.activations || check.recompute == Recompute::Full,
                  {SettingId::Offload, SettingId::Recompute}, "it offloads only the checkpoints of full recompute",
                  "Add --recompute full");
}

} // namespace

void checkDeepSpeed(TrainerCheck& check)
{

    checkDeepSpeedDegrees(check);
    checkDeepSpeedMemory(check);
}

} // namespace shardscope
