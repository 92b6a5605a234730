#pragma once

#include "core/scenario/cluster.h"
#include "core/scenario/model.h"
#include "core/scenario/stack.h"
#include "core/scenario/strategy.h"
#include "core/scenario/workload.h"

namespace shardscope {

/// Everything a simulation depends on, as one value.
struct Scenario {
    Model model;
    Cluster cluster;
    Strategy strategy;
    Workload workload;
    Stack stack;

    bool operator==(const Scenario&) const = default;
};

/// Whether requests come and go, in place of one batch.
inline bool serves(const Scenario& scenario)
{
    return scenario.workload.mode == Mode::Inference && scenario.workload.serving.batching == Batching::Continuous;
}

/// The prefill pool as a server of its own, which answers each prompt with one token.
Scenario prefillPoolOf(Scenario scenario);

/// Those of a prompt that a server finds in its cache: whole pages, and never the last token.
int cachedTokensOf(const Scenario& scenario);

/// In a pipeline the next step needs tokens that are still on their way, so the host cannot work ahead.
inline bool overlapsScheduling(const Scenario& scenario)
{
    return scenario.stack.overlapsScheduling && scenario.strategy.pp == 1;
}

/// The strategy's, or else the stack's.
int stepTokensOf(const Scenario& scenario);

/// For each replica and step; rounded down where the batch does not divide. A server has one for each stage.
int microBatchCount(const Scenario& scenario);

/// In one step, over all stages: the measure of how much there is to simulate.
std::int64_t forwardPassCount(const Scenario& scenario);

/// Whether throughput is best told in the sequence's tokens: not for recommenders, images or generated text.
bool countsTokens(const Scenario& scenario);

/// Whether its samples can differ in length: it trains a model of tokens whose layers we price ourselves.
bool takesLengths(const Scenario& scenario);
inline bool hasUnevenLengths(const Scenario& scenario)
{
    return scenario.workload.lengths.meanTokens > 0 && takesLengths(scenario);
}
/// Once they are cut at the sequence.
double meanDocumentTokens(const Workload& workload);
/// On average and without padding, as throughput and a token budget count them.
int tokensPerSample(const Scenario& scenario);

/// For each sample; 0 unless the workload is inference with a decoder.
int newTokensOf(const Scenario& scenario);

/// 0 unless a decoder is trained.
int mtpLayersOf(const Scenario& scenario);

/// The workload's, or else the model's.
NumberFormat cacheFormatOf(const Scenario& scenario);

/// How far apart the members of a group lie. A rack is any domain of fast links that is larger than a node.
enum class Reach : std::uint8_t { Node, Rack, Network };

/// The strategy's options, with the dispatcher, its multiprocessors and the loss chosen where it leaves them open.
LayerExecution executionOf(const Scenario& scenario, Reach ofExperts);
/// How many parts the tokens go through the head in.
int lossChunksOf(const Stack& stack, Loss loss);
/// Of one of the scenario's devices, in the narrowest format that it multiplies in.
double peakFlopsPerS(const Device& device, const Scenario& scenario);
/// What inference multiplies weights of that format in, where the device need not widen them.
std::optional<Precision> precisionServedIn(NumberFormat stored, const Device& device, const Stack& stack);
/// How many devices share one expert.
int expertTp(const Scenario& scenario);

/// Scales a uniform cluster to dp x tp x pp x cp, or to the most GPUs there may be.
void fitClusterToStrategy(Scenario& scenario);

/// The model's own, or else the lesser of 4096 and its maximum.
int defaultSequence(const Model& model);

/// bf16, or fp16 where a device lacks it.
Precision defaultPrecision(const Cluster& cluster);

/// The model's own, if it states one.
Precision defaultPrecision(const Model& model, const Cluster& cluster);

/// "llama-3.1-8b on 16 h100-80gb"
std::string describeModelAndCluster(const Scenario& scenario);

} // namespace shardscope
