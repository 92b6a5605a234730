#pragma once

#include "core/engine/pipeline_order.h"
#include "core/engine/stage.h"

#include <cstdint>

namespace shardscope {

enum class MemoryUse : std::uint8_t { Weights, Gradients, Optimizer, Activations, Logits, KvCache, Buffers, Reserve };

constexpr auto namesOf(MemoryUse)
{
    return std::to_array<EnumName>({
        {"weights", "Weights"},
        {"gradients", "Gradients"},
        {"optimizer", "Optimizer"},
        {"activations", "Activations"},
        {"logits", "Logits"},
        {"kv_cache", "KV cache"},
        {"buffers", "Buffers"},
        {"reserve", "Reserve"},
    });
}

using MemoryBytes = EnumArray<MemoryUse, double>;

/// When in a step a device may be fullest.
enum class Moment : std::uint8_t { MostActivations, BackwardEnds, Update };

constexpr auto namesOf(Moment)
{
    return std::to_array<EnumName>({{"most_activations", "when most activations are stored"},
                                    {"backward_ends", "at the end of the backward pass"},
                                    {"update", "during the update"}});
}

struct StageMemory {
    MemoryBytes device;   ///< at its fullest, in whole bytes
    double hostBytes = 0; ///< the most that one device has offloaded
    int inFlight = 0;     ///< the most micro-batches held, counted once for each chunk
    Moment moment = Moment::MostActivations;
};

/// What micro-batches leave behind until their backward pass.
struct Stored {
    double activationBytes = 0;
    double logitBytes = 0;
    double offloadedBytes = 0;

    void add(const Stored& each, double count)
    {
        activationBytes += count * each.activationBytes;
        logitBytes += count * each.logitBytes;
        offloadedBytes += count * each.offloadedBytes;
    }
};

/// What layers need of one device, whatever the micro-batches in flight.
struct Footprint {
    EnumArray<ParameterClass, StateBytes> state; ///< before ZeRO
    double workingLogitBytes = 0;
    double hookedBytes =
        0; ///< the layers' inputs and their gradients, where FSDP 1 holds them through the backward pass
    double reusableLogitBytes = 0; ///< kept logits that are given up before any layer's backward pass

    // The most that any one layer, any few neighbours or any one chunk needs.
    double workingBytes = 0;
    double awaitingOffloadBytes = 0;
    double fetchedWeightBytes = 0;
    double layerGradientBytes = 0;
    double chunkGradientBytes = 0;

    double cacheBytes = 0;        ///< for each micro-batch
    double furtherCacheBytes = 0; ///< as in LayerProgram
    double recurrentBytes = 0;    ///< the part of that which is recurrent state

    void addState(const EnumArray<ParameterClass, StateBytes>& each, double count);
};

/// So many layers' activations are on the device while they are offloaded.
inline constexpr int layersAwaitingOffload = 2;

inline Stored storedBy(const LayerProgram& layer, bool isOffloaded)
{
    return {.activationBytes = isOffloaded ? layer.residentBytes : layer.keptBytes,
            .logitBytes = layer.keptLogitBytes,
            .offloadedBytes = isOffloaded ? layer.offloadableBytes : 0};
}

// Of state that is kept elsewhere, the whole copy that a layer needs while it runs.
double fetchedWeightBytes(const StageContext& stage, const EnumArray<ParameterClass, StateBytes>& state);
double unscatteredGradientBytes(const StageContext& stage, const EnumArray<ParameterClass, StateBytes>& state);

struct BufferParts {
    double workingBytes = 0;
    double fetchedWeightBytes = 0;
    double gradientBytes = 0; ///< waiting to be scattered

    double total() const { return workingBytes + fetchedWeightBytes + gradientBytes; }
};

struct ReserveParts {
    double fixedBytes = 0;
    int groups = 0; ///< that communicate
    double groupBytes = 0;
    double passingBytes = 0; ///< allocated and freed within a step
    double allocatorOverhead = 0;

    double total() const { return fixedBytes + groups * groupBytes + allocatorOverhead * passingBytes; }
};

BufferParts bufferPartsOf(const Stack& stack, const Footprint& footprint);
ReserveParts reservePartsOf(const Scenario& scenario, const MemoryBytes& tensors);

/// What a device's memory was worked out from.
struct MemoryTerms {
    Parameters parameters;
    Parameters trained;
    Footprint footprint;
    std::vector<Stored> stored; ///< by one micro-batch, in each chunk
    std::vector<int> held;      ///< micro-batches in each chunk, when the device is fullest
    EnumArray<Moment, MemoryBytes> moments{};
    Moment fullest = Moment::MostActivations;
};

/// The weights, their gradients and the optimizer's state, on the device and on the host.
StageMemory stateOf(const StageContext& stage, const Footprint& footprint);

/// With `state` on the device, at Moment::MostActivations. No more of any one figure makes the total less.
MemoryBytes atMostActivations(const StageContext& stage, const Footprint& footprint, const Stored& held,
                              const MemoryBytes& state);

/// At the moment when it is fullest.
StageMemory memoryOf(const StageContext& stage, const Footprint& footprint, const Stored& held);

/// Goes through the stages of one step, measuring each distinct chunk once. It keeps its storage between steps.
class MemoryMeter {
public:
    void beginStep(const std::shared_ptr<const PipelineOrder>& order, std::size_t distinctChunks);
    StageMemory peakOf(const Stage& stage, std::size_t index);
    MemoryTerms termsOf(const Stage& stage, std::size_t index);

private:
    struct Measured {
        Footprint footprint;
        Stored stored;
        // What findHeldAtPeak weighs a micro-batch with.
        double deviceWeight = 0;
        double hostWeight = 0;
    };

    /// The micro-batches in each chunk when a stage is fullest, if they weigh so much.
    struct Fullest {
        std::vector<double> weights;
        std::vector<int> held;
    };

    static Measured measure(const Stage& stage, const Chunk& chunk);
    const Measured& measured(const Stage& stage, const Chunk& chunk)
    {
        std::optional<Measured>& known = m_chunks[chunk.index];
        return known ? *known : known.emplace(measure(stage, chunk));
    }
    Footprint footprintOf(const Stage& stage);
    const std::vector<int>& heldAtFullest(const Stage& stage, std::size_t index, bool onHost);
    Stored storedIn(const Stage& stage, std::span<const int> held);

    std::vector<std::optional<Measured>> m_chunks;
    std::vector<double> m_weights;
    std::shared_ptr<const PipelineOrder> m_order;
    /// Of each stage, on the device and on the host. The next strategy often differs only in how it shards its state.
    std::vector<std::array<Fullest, 2>> m_fullest;
};

} // namespace shardscope
