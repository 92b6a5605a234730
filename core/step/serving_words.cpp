#include "core/step/serving_words.h"

#include "core/base/text.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

std::string countOf(double count, std::string_view noun)
{
    return formatCount(std::llround(count), noun);
}

std::string describeNoRoom(const Scenario& scenario, const SteadyState& state)
{
    const bool isOfPrefill = state.cache.requests > 0 && state.prefillPool;
    const CacheRoom& cache = isOfPrefill ? state.prefillPool->cache : state.cache;
    const std::string usable =
        fmt::format("the {} that the {} stack may use", formatBytes(cache.usableBytes), scenario.stack.name);
    const std::string_view gpu = isOfPrefill ? "a GPU of the prefill pool" : "a GPU";
    if (cache.roomBytes == 0)
        return fmt::format("Does not fit: {} needs {} for the weights and buffers alone, beyond {}.", gpu,
                           formatBytes(cache.otherBytes), usable);
    return fmt::format("Does not fit: of {}, {} has {} left for the KV cache, and one request needs {}.", usable, gpu,
                       formatBytes(cache.roomBytes), formatBytes(cache.firstBytes));
}

std::string describeLimit(const Scenario& scenario, const SteadyState& state)
{
    const std::string queue = state.waiting < 0.5
                                  ? ""
                                  : fmt::format(", so {} more wait for {}", formatGrouped(std::llround(state.waiting)),
                                                formatDuration(fromSeconds(state.delaySeconds[Delay::Room])));
    const PrefillPoolState pool = state.prefillPool.value_or(PrefillPoolState());
    switch (state.limit) {
    case ServingLimit::Cache:
        return fmt::format("a replica holds {}{}", countOf(state.cache.requests, "request"), queue);
    case ServingLimit::MostRunning:
        return fmt::format("that is {}{}", formatGrouped(scenario.stack.mostRunning), queue);
    case ServingLimit::TokenBudget:
        return fmt::format("steps of {} keep only {} of a replica going{}", countOf(stepTokensOf(scenario), "token"),
                           countOf(state.running, "request"), queue);
    case ServingLimit::PrefillPool:
        return fmt::format("it takes {} prompts a second{}", formatCompact(pool.mostRequestsPerS), queue);
    case ServingLimit::CacheTransfer:
        return fmt::format("the links move {} caches a second{}", formatCompact(pool.mostTransfersPerS), queue);
    case ServingLimit::Concurrency: break;
    }
    return fmt::format("a replica runs {}, and its cache would hold {}", formatGrouped(std::llround(state.running)),
                       formatGrouped(std::llround(state.cache.requests)));
}

std::string describeSteps(const Result& result, const SteadyState& state)
{
    const std::string decode = formatDuration(state.stepTimes[StepKind::Decode]);
    if (state.prefillPool)
        return fmt::format("A decode step takes {}, and the prefill pool is busy for {} of the time.", decode,
                           formatPercent(result.samplesPerS() / state.prefillPool->mostRequestsPerS));
    const std::string withPrompts = formatDuration(state.stepTimes[StepKind::WithPrompts]);
    if (state.rhythm.steps[StepKind::Decode].count == 0)
        return fmt::format("Every step has prompts in it, and takes {}.", withPrompts);
    return fmt::format("A decode step takes {}; steps with a prompt take {}, and {} of the time.", decode, withPrompts,
                       formatPercent(state.secondsOf(StepKind::WithPrompts) / state.cycleSeconds()));
}

} // namespace

std::string describe(const StepMix& mix)
{
    const std::string prompts = countOf(mix.promptTokens, "prompt token");
    const std::string decodes = countOf(mix.decodes, "decode");
    return mix.promptTokens == 0 ? decodes : mix.decodes < 0.5 ? prompts : fmt::format("{} and {}", prompts, decodes);
}

std::string describeRequests(const Result& result, const SteadyState& state)
{
    return fmt::format("{} in flight: {} running{}{}", formatGrouped(std::llround(result.totals.concurrency)),
                       formatNumber(state.running),
                       state.replicas > 1 ? fmt::format(" in each of {} replicas", formatGrouped(state.replicas)) : "",
                       state.waiting < 0.5
                           ? ""
                           : fmt::format(", and {} waiting for room", formatGrouped(std::llround(state.waiting))));
}

std::string servingVerdictOn(const Result& result, const SteadyState& state, const Breakdown& bars)
{
    constexpr double notableTraffic = 0.25;
    const Scenario& scenario = result.scenario;
    if (!result.fits())
        return describeNoRoom(scenario, state);
    std::string verdict = fmt::format("Limited by {}: {}. {}", labelOf(state.limit), describeLimit(scenario, state),
                                      describeSteps(result, state));
    if (const double exposed = toSeconds(bars.overlapped[TimeCategory::ExposedComm]) / toSeconds(result.stepTime());
        exposed >= notableTraffic)
        verdict += fmt::format(" Communication takes {} of the step on show.", formatPercent(exposed));
    if (const int idle = scenario.strategy.dp - state.replicas; idle > 0)
        verdict += fmt::format(" No request goes to {}.", formatCount(idle, "replica"));
    return verdict;
}

} // namespace shardscope
