#pragma once

#include "core/engine/simulator.h"
#include "core/syntax/flags.h"
#include "core/tensors/sharded_tensor.h"

namespace shardscope {

inline constexpr int noMatrix = -1;

/// One operation of a layer, with the tensors that it takes and leaves.
struct ShardingStep {
    std::string name; ///< as in the timeline
    TimeCategory kind = TimeCategory::Gemm;
    Role role = Role::Forward;
    Interval time;
    std::vector<ShardedTensor> inputs{};
    ShardedTensor output{};
    bool multiplies = false; ///< the output is the product of the two inputs
    /// It is not on the way of the activations or of their gradients through the layer.
    bool isAside = false;
    Cut group{};      ///< that takes part in a transfer
    double bytes = 0; ///< of a transfer, as the timeline has them
    int matrix = noMatrix;
    std::string sentence{}; ///< what happens, for a newcomer

    /// "Forward: MLP up", "Backward: all-reduce for MLP up"
    std::string title() const;
};

/// What the GPUs store of one matrix.
struct StoredMatrix {
    std::string name;
    /// Its weights, gradients, optimizer state and kept input, where it has those.
    EnumArray<MemoryUse, std::optional<ShardedTensor>> tensors;
};

struct ShownGpu {
    int rank = 0;
    int stage = 0;
    int index = 0;     ///< among the GPUs of its stage
    std::string place; ///< "tp 1, dp 0"
};

inline constexpr std::array storedUses{MemoryUse::Weights, MemoryUse::Gradients, MemoryUse::Optimizer,
                                       MemoryUse::Activations};

/// One layer on a few of the GPUs that hold it.
struct Sharding {
    std::string caption;
    int layer = 0;
    int device = 0; ///< of the result
    std::vector<ShownGpu> gpus;
    std::vector<StoredMatrix> matrices;
    MemoryBytes storedBytes; ///< of the whole layer on one GPU, with the activations of one micro-batch
    std::vector<ShardingStep> steps;
};

/// Of the layer that --layer gives, or else of one that shows the most. Throws InputError if it has no matrices that we
/// know of.
Sharding shardingOf(const Result& result, const Flags& flags = {});

/// The step that --operation gives: by its number from 1, or by words of its title. Of several sets of words with "|"
/// between them, the first that any step has counts. Without the flag, the first product. Throws InputError.
int chosenStepOf(const Sharding& sharding, const Flags& flags);

} // namespace shardscope
