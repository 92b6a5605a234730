#include "core/engine/serving/rhythm.h"

#include <cmath>

namespace shardscope {
namespace {

/// What one micro-batch has to do.
struct Demand {
    double requests;
    double promptTokens; ///< of each request
    double decodeSteps;  ///< of each request
    double decodeTokens; ///< that a request adds to a decode step
    double budgetTokens;
    double replicasInStep; ///< that take each step together

    double mostDecoding() const { return std::min(requests, budgetTokens / decodeTokens); }

    /// That any of the replicas has a prompt in a step, where each has one in that share of its steps.
    double chanceOfAny(double share) const { return 1 - std::pow(1 - share, replicasInStep); }
};

/// A cycle is one step. Prompts get the part of the budget that the decoding requests leave.
Rhythm mixedRhythm(const Demand& demand)
{
    const double others = demand.decodeSteps > 0 ? demand.requests - 1 : 0;
    const double roomTokens = std::max(1.0, demand.budgetTokens - others * demand.decodeTokens);
    const double mostArrivals = demand.budgetTokens / (demand.promptTokens + demand.decodeSteps * demand.decodeTokens);
    const double chunksIfAllRun = std::ceil(demand.promptTokens / roomTokens);
    // As more requests decode, a prompt is cut finer. That never makes fewer arrive than the budget allows.
    const double leastRoomTokens = mostArrivals * demand.promptTokens;

    Rhythm rhythm;
    rhythm.chunks = std::min(chunksIfAllRun, std::ceil(demand.promptTokens / leastRoomTokens));
    const double steps = demand.decodeSteps + rhythm.chunks;
    const double running = rhythm.running = std::min(demand.requests, mostArrivals * steps);
    rhythm.arrivals = running / steps;
    const double own = std::min(1.0, rhythm.arrivals * rhythm.chunks);
    const double any = demand.chanceOfAny(own);
    const double prompts = rhythm.arrivals * rhythm.chunks / own;
    const double decodes = demand.decodeSteps > 0 ? std::max(0.0, running - prompts) : 0;
    rhythm.steps[StepKind::WithPrompts] = {.mix = {.promptTokens = rhythm.arrivals * demand.promptTokens / own,
                                                   .prompts = prompts,
                                                   .decodes = decodes,
                                                   .promptShare = own / any},
                                           .count = any,
                                           .answering = running - prompts * own / any};
    rhythm.steps[StepKind::Decode] = {.mix = {.decodes = running}, .count = 1 - any, .answering = running};
    return rhythm;
}

/// A cycle is one decode step, and before it the prefill of those that have arrived since the last.
Rhythm alternatingRhythm(const Demand& demand)
{
    Rhythm rhythm;
    const double running = rhythm.running = demand.mostDecoding();
    rhythm.arrivals = running / demand.decodeSteps;
    const double own = std::min(1.0, rhythm.arrivals);
    const double any = demand.chanceOfAny(own);
    const double prompts = rhythm.arrivals / own;
    rhythm.chunks = std::ceil(prompts * demand.promptTokens / demand.budgetTokens);
    rhythm.steps[StepKind::WithPrompts] = {.mix = {.promptTokens = prompts * demand.promptTokens / rhythm.chunks,
                                                   .prompts = std::max(1.0, prompts / rhythm.chunks),
                                                   .promptShare = own / any},
                                           .count = any * rhythm.chunks,
                                           .answering = std::max(0.0, running - prompts * own / any)};
    rhythm.steps[StepKind::Decode] = {.mix = {.decodes = running}, .count = 1, .answering = running};
    return rhythm;
}

/// The prompts are a prefill pool's work.
Rhythm decodingRhythm(const Demand& demand)
{
    Rhythm rhythm;
    const double running = rhythm.running = demand.mostDecoding();
    rhythm.arrivals = running / demand.decodeSteps;
    rhythm.steps[StepKind::Decode] = {.mix = {.decodes = running}, .count = 1, .answering = running};
    return rhythm;
}

} // namespace

double tokensPerDecode(const Serving& serving)
{
    double tokens = 1;
    for (int draft = 0; draft < serving.draftTokens; ++draft)
        tokens = 1 + serving.acceptance * tokens;
    return tokens;
}

double uncachedTokensOf(const Scenario& scenario)
{
    return scenario.workload.sequence - cachedTokensOf(scenario);
}

Rhythm rhythmOf(const Scenario& scenario, double running)
{
    const Strategy& strategy = scenario.strategy;
    const Workload& workload = scenario.workload;
    const auto microBatches = static_cast<int>(std::clamp<double>(std::round(running), 1, strategy.pp));
    const double furtherTokens = workload.newTokens - 1;
    const Demand demand{.requests = std::max(1.0, running / microBatches),
                        .promptTokens = uncachedTokensOf(scenario),
                        .decodeSteps =
                            furtherTokens > 0 ? std::max(1.0, furtherTokens / tokensPerDecode(workload.serving)) : 0,
                        .decodeTokens = 1.0 + workload.serving.draftTokens,
                        .budgetTokens = 1.0 * stepTokensOf(scenario),
                        .replicasInStep = std::max(1.0, 1.0 * strategy.ep / strategy.tp)};
    Rhythm rhythm = strategy.prefill.gpus > 0                                ? decodingRhythm(demand)
                    : scenario.stack.mixesPrefill || demand.decodeSteps == 0 ? mixedRhythm(demand)
                                                                             : alternatingRhythm(demand);
    rhythm.microBatches = microBatches;
    return rhythm;
}

} // namespace shardscope
