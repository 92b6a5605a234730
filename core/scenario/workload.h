#pragma once

#include "core/base/enums.h"
#include "core/scenario/blocks/weight_formats.h"

#include <cstdint>

namespace shardscope {

inline constexpr int maxGlobalBatch = 1 << 30;
inline constexpr int maxSequenceLength = 1 << 24;

inline constexpr int maxNewTokens = 1 << 20;
inline constexpr int maxMtpLayers = 16;
inline constexpr int maxLoraRank = 1 << 12;
inline constexpr int maxConcurrency = 1 << 24;
inline constexpr int maxDraftTokens = 16;

inline constexpr double fp32Bytes = 4;

/// The formats narrower than 16 bits but int8 are those of the layers' GEMMs; everything else stays in bf16.
enum class Precision : std::uint8_t { Fp32, Fp16, Bf16, Fp8, Fp8Rowwise, Fp8Blockwise, Mxfp8, Nvfp4, Fp64, Int8 };

/// Who applies the scales of a narrow format.
enum class ScaledBy : std::uint8_t {
    None,
    Tensor,   ///< there is one, for the result
    Kernel,   ///< the kernel, between the matrix instructions
    Hardware, ///< the matrix instructions themselves
};

struct PrecisionTraits {
    EnumName name;
    double elementBytes; ///< of weights and activations
    ScaledBy scaling = ScaledBy::None;
    double operandBytes = 0; ///< of a value that is cast for a GEMM, with its share of the scales
    /// What a cast reads and writes for each value beyond one that has a single scale. Rows and columns are then cast
    /// apart, and a scale that spans a whole row or tensor takes a further pass to find.
    double extraCastBytes = 0;

    constexpr bool casts() const { return scaling != ScaledBy::None; }
    constexpr bool isFp4() const { return casts() && operandBytes < 1; }
};

constexpr auto traitTableOf(Precision)
{
    return std::to_array<PrecisionTraits>({
        {{"fp32", "fp32"}, 4},
        {{"fp16", "fp16"}, 2},
        {{"bf16", "bf16"}, 2},
        {{"fp8", "fp8"}, 2, ScaledBy::Tensor, 1},
        {{"fp8-rowwise", "fp8 by row"}, 2, ScaledBy::Kernel, 1, 6},
        {{"fp8-blockwise", "fp8 by block"}, 2, ScaledBy::Kernel, 1 + fp32Bytes / 128, 2},
        {{"mxfp8", "MXFP8"}, 2, ScaledBy::Hardware, 1 + 1.0 / 32, 2},
        {{"nvfp4", "NVFP4"}, 2, ScaledBy::Hardware, 0.5 + 1.0 / 16, 5},
        {{"fp64", "fp64"}, 8},
        {{"int8", "int8"}, 1},
    });
}

constexpr double bytesPerElement(Precision precision)
{
    return traitsOf(precision).elementBytes;
}

/// That of all but the layers' GEMMs.
constexpr Precision widePrecisionOf(Precision precision)
{
    return traitsOf(precision).casts() ? Precision::Bf16 : precision;
}

enum class Optimizer : std::uint8_t { Adam, AdamBf16Moments, AdamPureBf16, Adam8Bit, Adam8BitPaged, Muon, Sgd };

struct OptimizerTraits {
    EnumName name;
    int moments = 2;                 ///< for each trained parameter
    double momentBytes = fp32Bytes;  ///< of each; fp32 ones are widened for wider weights
    int tableMoments = 1;            ///< for each row of an embedding table, in fp32
    bool allowsMasterWeights = true; ///< else it updates the weights as they are, from gradients as narrow
    bool isPaged = false;            ///< its state lives on the host, and comes to the GPU for the update
    bool orthogonalizes = false;     ///< the update of each layer's matrices, which then need only one moment
    std::string_view stateNote;
};

constexpr auto traitTableOf(Optimizer)
{
    // bitsandbytes keeps an fp32 scale for each 256 values.
    constexpr double eightBitBytes = 1 + fp32Bytes / 256;
    return std::to_array<OptimizerTraits>({
        {.name = {"adam", "Adam"},
         .stateNote = "Adam keeps two fp32 moments for each trained parameter, and most stacks an fp32 copy of it."},
        {.name = {"adam-bf16-moments", "Adam, bf16 moments"},
         .momentBytes = 2,
         .stateNote = "Adam keeps two bf16 moments for each trained parameter, and most stacks an fp32 copy of it."},
        {.name = {"adam-pure-bf16", "Adam, all bf16"},
         .momentBytes = 2,
         .allowsMasterWeights = false,
         .stateNote = "Adam keeps two bf16 moments for each trained parameter, and no copy of it."},
        {.name = {"adam-8bit", "Adam, 8-bit"},
         .momentBytes = eightBitBytes,
         .allowsMasterWeights = false,
         .stateNote = "Adam keeps two 8-bit moments for each trained parameter, and no copy of it."},
        {.name = {"adam-8bit-paged", "Adam, 8-bit paged"},
         .momentBytes = eightBitBytes,
         .allowsMasterWeights = false,
         .isPaged = true,
         .stateNote = "Adam's two 8-bit moments live on the host, and pass through the GPU for the update."},
        {.name = {"muon", "Muon"},
         .orthogonalizes = true,
         .stateNote =
             "Muon keeps one fp32 moment for the layers' matrices and Adam's two for the rest, and most stacks "
             "an fp32 copy of each parameter."},
        {.name = {"sgd", "SGD"},
         .moments = 0,
         .tableMoments = 0,
         .stateNote = "SGD keeps no moments, but most stacks keep an fp32 copy of each trained parameter."},
    });
}

/// The matrices of a layer that can have an adapter, under their names in Transformers less "_proj".
enum class LoraTarget : std::uint8_t { Query, Key, Value, Output, Gate, Up, Down };

constexpr auto namesOf(LoraTarget)
{
    return std::to_array<EnumName>({{"q", "Queries"},
                                    {"k", "Keys"},
                                    {"v", "Values"},
                                    {"o", "Attention's output"},
                                    {"gate", "MLP's gate"},
                                    {"up", "MLP up"},
                                    {"down", "MLP down"}});
}

enum class Mode : std::uint8_t { Train, Finetune, Inference };

constexpr auto namesOf(Mode)
{
    return std::to_array<EnumName>({{"train", "Training"}, {"finetune", "Fine-tuning"}, {"inference", "Inference"}});
}

/// What fine-tuning leaves as it is. A layer is frozen if any of these names it.
struct Freezing {
    bool embedding = false;
    bool bottomMlp = false; ///< the dense layers that run beside embedding tables
    bool topMlp = false;    ///< all other dense layers
    bool transformer = false;
    bool head = false;
    int firstLayers = 0;
    int fromLayer = 0; ///< counted from 0; 0 for none

    bool operator==(const Freezing&) const = default;
};

enum class Batching : std::uint8_t { Static, Continuous };

constexpr auto namesOf(Batching)
{
    return std::to_array<EnumName>({{"static", "One static batch"}, {"continuous", "Continuous (serving)"}});
}

/// The requests that a server gets. Each has a prompt of the workload's sequence, and is answered with its new tokens.
struct Serving {
    Batching batching = Batching::Static;
    int concurrency = 0;     ///< requests in flight, over all replicas; 0 for as many as can run
    double cachedPrefix = 0; ///< the share of each prompt that all requests have in common
    int draftTokens = 0;     ///< that speculation proposes in each step
    double acceptance = 0.7; ///< the chance that a draft token is kept, if those before it were

    bool operator==(const Serving&) const = default;
};

enum class Packing : std::uint8_t { Packed, Padded };

constexpr auto namesOf(Packing)
{
    return std::to_array<EnumName>({{"packed", "Packed"}, {"padded", "Padded"}});
}

/// How long the documents of a training set are. They are log-normal, and cut at the sequence.
struct Lengths {
    int meanTokens = 0; ///< before they are cut; 0: each sample is one document as long as the sequence
    double spread = 1;  ///< the standard deviation of their logarithm
    Packing packing = Packing::Packed;

    bool operator==(const Lengths&) const = default;
};

struct Workload {
    int globalBatch = 1; ///< samples a step
    int sequence = 1;    ///< tokens a sample
    Precision precision = Precision::Bf16;
    Optimizer optimizer = Optimizer::Adam;
    Mode mode = Mode::Train;
    Freezing frozen{};
    int loraRank = 0;  ///< in fine-tuning; 0 trains the weights themselves
    int newTokens = 1; ///< that a decoder generates in inference; 0 is a forward pass that caches nothing
    int mtpLayers = 0; ///< the depths of multi-token prediction in training
    // Of weights that are not trained, and of the cache. Auto leaves each to the model.
    NumberFormat weightFormat = NumberFormat::Auto;
    NumberFormat expertFormat = NumberFormat::Auto; ///< Auto follows `weightFormat` first
    NumberFormat cacheFormat = NumberFormat::Auto;
    EnumSet<LoraTarget> loraTargets{}; ///< none stands for all
    Serving serving{};
    Lengths lengths{};

    bool adapts(LoraTarget target) const { return loraTargets.empty() || loraTargets.contains(target); }

    bool operator==(const Workload&) const = default;
};

} // namespace shardscope
