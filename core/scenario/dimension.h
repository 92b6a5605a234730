#pragma once

#include "core/base/enums.h"

namespace shardscope {

/// What a search can vary.
enum class Dimension : std::uint8_t {
    Gpus,
    GlobalBatch,
    Dp,
    Tp,
    Pp,
    Cp,
    Ep,
    MicroBatch,
    MicroBatches,
    Schedule,
    Chunks,
    SequenceParallel,
    ContextMethod,
    Zero,
    ShardGroup,
    Recompute,
    RecomputeLayers,
    ActivationBits,
    Offload,
    Embedding,
    Mlp,
    Transformer,
    Stages,
};

/// The keys are the flags' names.
constexpr auto namesOf(Dimension)
{
    return std::to_array<EnumName>({
        {"gpus", "GPUs"},
        {"global-batch", "Global batch"},
        {"dp", "dp"},
        {"tp", "tp"},
        {"pp", "pp"},
        {"cp", "cp"},
        {"ep", "ep"},
        {"micro-batch", "Micro-batch"},
        {"microbatches", "Per step"},
        {"schedule", "Schedule"},
        {"chunks", "Chunks"},
        {"sequence-parallel", "Seq. parallel"},
        {"cp-method", "cp method"},
        {"zero", "ZeRO"},
        {"shard-group", "Shard group"},
        {"recompute", "Recompute"},
        {"recompute-layers", "Redone layers"},
        {"quantize-activations", "Quantize bits"},
        {"offload", "Offload"},
        {"embedding-parallel", "Embedding"},
        {"mlp-parallel", "MLP"},
        {"transformer-parallel", "Transformer"},
        {"stage-plans", "Stages"},
    });
}

using DimensionSet = EnumSet<Dimension>;

} // namespace shardscope
