#pragma once

#include "core/base/enums.h"
#include "core/base/units.h"

#include <string>

namespace shardscope {

/// Which generation of fused attention kernel runs.
enum class AttentionKernel : std::uint8_t { Tuned, Flash2, Triton };

constexpr auto namesOf(AttentionKernel)
{
    return std::to_array<EnumName>(
        {{"tuned", "Tuned for the GPU"}, {"flash-2", "FlashAttention-2"}, {"triton", "FlashAttention-1 in Triton"}});
}

enum class Pricing : std::uint8_t { Detailed, Flat };

constexpr auto namesOf(Pricing)
{
    return std::to_array<EnumName>({{"detailed", "Detailed"}, {"flat", "Flat (MAD-Max)"}});
}

/// What the software that trains or serves does, as physical switches. stack_fields.cpp says what each one means.
struct Stack {
    std::string name = "default";
    std::string source;
    std::string frameworks; ///< the names in a table of runs that select this preset

    // Simplifications, to reproduce other tools' figures
    bool flatRates = false;
    bool gemmsOnly = false;
    bool coarseLookups = false;

    // Kernels
    bool flashAttention = true;
    AttentionKernel attentionKernel = AttentionKernel::Tuned;
    bool fusedNorms = true;
    bool fusedElementwise = true;
    bool fusedLoss = false;
    int lossChunks = 1;
    bool fusedAccumulation = true;
    bool fusedRouting = false;
    bool fusedOptimizer = true;
    bool tf32 = false;
    double dequantizeBytes = 0;
    double amaxBytes = 0;
    bool selectiveRecomputesElementwise = true;
    bool selectiveRecomputesGemms = false;
    int vocabularyMultiple = 1;

    // The host
    double hostSecondsPerKernel = 0;
    double hostSecondsPerExpert = 0;
    double hostSecondsPerRouting = 0;
    double hostSecondsPerPass = 0;
    double hostSecondsPerStep = 0;
    bool replaysDecoding = true;

    // Communication
    bool overlapGradientReduction = true;
    bool overlapZero3Reduction = false;
    bool overlapWeightGather = false;
    bool overlapTensorBackward = true;
    bool pipelineTensorTraffic = false;
    bool overlapSends = true;
    bool overlapInterleavedSends = false;
    bool scatterSends = false;
    bool pipelineKeepsWeights = false;
    bool syncsEveryMicroBatch = false;
    bool hasDeepEp = false;
    double fsdpCopyBytes = 0;
    double gradientBucketBytes = 128 * bytesPerMiB;
    int prefetchLayers = 1;
    bool prefetchOvertakes = true;
    bool fetchesByBlock = false;
    bool oneQueue = false;
    bool barrierBetweenPasses = false;

    // Memory
    bool masterWeights = true;
    bool fp32Gradients = false;
    bool optimizerCopiesGradients = false;
    bool castsOnGather = false;
    bool pipelineShardsOptimizer = false;
    bool freesGradients = false;
    bool offloadsGradients = false;
    bool holdsFrozenInputs = false;
    bool keepsGatheredInputs = false;
    bool keepsElementwiseOutputs = true;
    bool castsActivationInput = false;
    bool gathersLogits = false;
    double logitCopies = 1.5;
    double fusedLogitCopies = 2;
    double workingCopies = 1;
    double reserveBytes = 2 * bytesPerGiB;
    double groupBufferBytes = 0;
    double allocatorOverhead = 0;

    // Serving
    bool isServer = false;
    int stepTokens = 8192;
    int mostRunning = 1024;
    bool mixesPrefill = true;
    double memoryShare = 0.9;
    double freeMemoryShare = 1;
    int pageTokens = 16;
    bool reservesAnswer = false;
    bool overlapsScheduling = true;
    double hostSecondsPerRequest = 0;
    double frontEndSeconds = 0;
    double promptsAheadShare = 0;
    int graphTokens = 0;
    double smallKernelSeconds = 0;
    double oneShotSeconds = 0;
    double routingSpread = 0;

    // Rules
    bool balancesStages = false;
    bool copiesKvHeads = true;
    bool needsWholeRounds = true;
    bool unevenShards = false;
    bool fractionalShards = false;

    Pricing pricing() const { return flatRates ? Pricing::Flat : Pricing::Detailed; }
    bool overlapsReduction(bool shardsWeights) const
    {
        return overlapGradientReduction || (shardsWeights && overlapZero3Reduction);
    }

    bool overlapsSends(bool interleaves) const { return overlapSends || (interleaves && overlapInterleavedSends); }

    /// Its traffic is sized, cut or ordered as in MAD-Max, which the search's lower bounds do not describe.
    bool hasForeignTraffic() const { return coarseLookups || fetchesByBlock || !prefetchOvertakes; }

    bool operator==(const Stack&) const = default;
};

/// All that a slower host stretches.
inline constexpr std::array hostTimes{&Stack::hostSecondsPerKernel,  &Stack::hostSecondsPerExpert,
                                      &Stack::hostSecondsPerRouting, &Stack::hostSecondsPerPass,
                                      &Stack::hostSecondsPerStep,    &Stack::hostSecondsPerRequest};

} // namespace shardscope
