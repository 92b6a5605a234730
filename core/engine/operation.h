#pragma once

#include "core/cost/work.h"

#include <string_view>
#include <vector>

namespace shardscope {

/// Which part of training an operation serves.
enum class Role : std::uint8_t { Forward, Recompute, Backward, InputGradient, WeightGradient, Step };

constexpr auto namesOf(Role)
{
    return std::to_array<EnumName>({
        {"forward", "forward"},
        {"recompute", "recomputed"},
        {"backward", "backward"},
        {"input_gradient", "input gradient"},
        {"weight_gradient", "weight gradient"},
        {"step", "once a step"},
    });
}

/// Compute runs on one stream and a layer's own transfers on another. An operation starts when its
/// stream is free and the operation that it waits for has ended.
struct Operation {
    static constexpr int nothing = -1;

    std::string_view name; ///< a literal
    TimeCategory kind = TimeCategory::Gemm;
    Role role = Role::Forward;
    Work work;
    double share = 1;       ///< of the work: less for a piece of it, more where it is repeated
    double hostSeconds = 0; ///< to issue it
    int waitsFor = nothing; ///< an earlier operation of the list, on the other stream
};

using Operations = std::vector<Operation>;

/// Bytes of training state on one device, before ZeRO shards any of it.
struct StateBytes {
    double weights = 0;
    double gradients = 0;
    double optimizer = 0;

    double total() const { return weights + gradients + optimizer; }
};

using Parameters = EnumArray<ParameterClass, double>;

/// How tensor parallelism cuts a weight matrix.
enum class Split : std::uint8_t {
    ColumnParallel, ///< whole input, split output; the input gradient is summed over the ranks
    RowParallel,    ///< split input; the output is summed over the ranks
    None,           ///< no traffic of its own
};

/// One device's part of a weight matrix, or of each of several.
struct WeightMatrix {
    std::string_view name; ///< that its GEMMs and their traffic have
    double inputs = 1;
    double outputs = 1;
    double rows = 1; ///< that each is multiplied by
    double count = 1;
    Split cut = Split::None; ///< whether or not it has traffic of its own
    bool isRouted = false;
    StateBytes bytesEach;
    double keptBytes = 0; ///< of its input
};

/// One layer as one device runs it for one micro-batch.
struct LayerProgram {
    Operations forward;
    Operations backward;
    Operations inputGradient; ///< with weightGradient, the backward pass in two parts; empty unless asked for
    Operations weightGradient;
    std::vector<WeightMatrix> matrices;
    Parameters parameters;     ///< on this device
    Parameters trained;        ///< those of them whose gradients are summed over the replicas, and then applied
    Parameters stored;         ///< as many in the workload's precision would take the room that they take
    Parameters regathered;     ///< the same for the trained ones, as they are gathered after the update
    Parameters muonFlops;      ///< to orthogonalize their update
    double tiedParameters = 0; ///< the trained ones that copy the first stage's embedding
    double modelFlops = 0;     ///< of all its passes, on this device, without recomputation, padding or copies
    EnumArray<ParameterClass, StateBytes> state;
    double keptBytes = 0;        ///< activations held from the forward pass to the backward pass
    double offloadableBytes = 0; ///< this and the next are the parts of that which offloading takes and leaves
    double residentBytes = 0;
    double keptLogitBytes = 0;
    double workingBytes = 0; ///< needed besides, only while the layer runs
    double workingLogitBytes = 0;
    double cacheBytes = 0;        ///< keys and values, held until the last token has been generated
    double furtherCacheBytes = 0; ///< in a server that is of one request at its longest, and this of each other one
    double recurrentBytes = 0;    ///< the part of that which is recurrent state
    double outputBytes = 0;       ///< before tensor parallelism splits it

    // An embedding's traffic, which runs beside the layers that do not need its vectors.
    Collective exchange{TimeCategory::AllToAll, 0, {}}; ///< of the vectors, and going back of their gradients
    Collective rowSum{TimeCategory::AllReduce, 0, {}};  ///< of sparse gradients, between copies of the rows

    bool leavesOutputSplit = false; ///< each tensor-parallel rank ends up with only its columns
};

} // namespace shardscope
