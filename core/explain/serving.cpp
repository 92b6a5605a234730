#include "core/explain/workings.h"
#include "core/step/serving_words.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::string_view inSteadyState = "all GPUs, in the steady state";

std::string inSeconds(double seconds)
{
    return formatDuration(fromSeconds(seconds));
}

DerivationStep countStep(std::string name, double count, std::string formula = {}, std::string values = {})
{
    return {std::move(name), std::move(formula), std::move(values), formatCompact(count), count};
}

DerivationStep delayStep(const Result& result, const SteadyState& state, Delay delay)
{
    const std::string name(labelOf(delay));
    const double seconds = state.delaySeconds[delay];
    switch (delay) {
    case Delay::FrontEnd: return timeStep(name, seconds, "the stack's time to take a request in and a token out");
    case Delay::Room:
        return timeStep(name, seconds, "requests waiting / requests a second",
                        fmt::format("{} / {}", formatNumber(state.waiting), formatCompact(result.samplesPerS())));
    case Delay::StepUnderWay: return timeStep(name, seconds, "half a step, and one more where the host works ahead");
    case Delay::PromptsAhead:
        return timeStep(name, seconds,
                        fmt::format("{} of the others running × the time for a prompt",
                                    formatPercent(result.scenario.stack.promptsAheadShare)));
    case Delay::CacheTransfer:
        return timeStep(name, seconds,
                        fmt::format("a send of {} from each GPU",
                                    formatDecimalBytes(state.prefillPool.value_or(PrefillPoolState()).transferBytes)));
    case Delay::Prefill: break;
    }
    if (state.prefillPool)
        return timeStep(name, seconds, "one prompt by itself, in the prefill pool");
    return timeStep(name, seconds, "chunks × a step with a prompt",
                    fmt::format("{} × {}", formatNumber(state.rhythm.chunks),
                                formatDuration(state.stepTimes[StepKind::WithPrompts])));
}

Explanation explainFirstToken(const Result& result, const SteadyState& state)
{
    Derived part;
    for (const Delay delay : allOf<Delay>()) {
        if (state.delaySeconds[delay] > 0)
            part.steps.push_back(delayStep(result, state, delay));
    }
    part.steps.push_back(timeStep("First token", result.totals.tokens.first, "their sum"));
    return {
        "First token",
        std::string(inSteadyState),
        {std::move(part)},
        {fmt::format("Of a prompt's {}, {} must be computed.", formatCount(result.scenario.workload.sequence, "token"),
                     formatGrouped(std::llround(uncachedTokensOf(result.scenario)))),
         "It is the mean over the requests. Some wait much longer."}};
}

Explanation explainPerToken(const Result& result, const SteadyState& state)
{
    const Rhythm& rhythm = state.rhythm;
    const int further = result.plan.newTokens - 1;
    Derived part;
    if (further == 0) {
        part.steps.push_back(
            timeStep("Per token", result.totals.tokens.each, "a decode step, if there were a second token"));
        return {"Per token", std::string(inSteadyState), {std::move(part)}, {}};
    }
    std::vector<std::string> notes;
    for (const StepKind kind : {StepKind::Decode, StepKind::WithPrompts}) {
        const RecurringStep& step = rhythm.steps[kind];
        const double met = step.count * step.answering / rhythm.arrivals;
        if (met == 0)
            continue;
        const std::string_view name = kind == StepKind::Decode ? "Decode steps" : "Steps with a prompt";
        part.steps.push_back(timeStep(
            std::string(name), met * toSeconds(state.stepTimes[kind]), "those that an answer meets × the time of each",
            fmt::format("{} × {}", formatNumber(met), formatDuration(state.stepTimes[kind]))));
        notes.push_back(fmt::format("{} have {} on average.", name, describe(step.mix)));
    }
    part.steps.push_back(timeStep("Per token", result.totals.tokens.each, "their sum / (new tokens − 1)",
                                  fmt::format("{} / {}", inSeconds(state.decodeSeconds), formatGrouped(further))));
    if (const Serving& serving = result.scenario.workload.serving; serving.draftTokens > 0)
        notes.push_back(fmt::format("With {} at an acceptance of {}, a step gives {} tokens.",
                                    formatCount(serving.draftTokens, "draft token"), formatPercent(serving.acceptance),
                                    formatNumber(tokensPerDecode(serving))));
    notes.emplace_back("A step reads the weights once for all its requests, and the cache of each.");
    return {"Per token", std::string(inSteadyState), {std::move(part)}, std::move(notes)};
}

Explanation explainRate(const Result& result, const SteadyState& state, Metric metric)
{
    const double lifeSeconds = state.delaySeconds.total() + state.decodeSeconds;
    const double rate = result.samplesPerS();
    Derived part{
        {},
        {timeStep("A request's life", lifeSeconds, "first token + (new tokens − 1) × per token",
                  fmt::format("{} + {} × {}", formatDuration(result.totals.tokens.first),
                              formatGrouped(result.plan.newTokens - 1), formatDuration(result.totals.tokens.each))),
         countStep("Requests/s", rate, "requests in flight / a request's life",
                   fmt::format("{} / {}", formatCompact(result.totals.concurrency), inSeconds(lifeSeconds)))}};
    if (metric == Metric::Throughput) {
        const auto [unit, each] = countedIn(result.scenario);
        part.steps.push_back(countStep("Throughput", rate * each,
                                       fmt::format("requests/s × {} a request", unit.substr(0, unit.size() - 2)),
                                       fmt::format("{} × {}", formatCompact(rate), formatGrouped(each))));
        part.steps.back().result += fmt::format(" {}", unit);
    }
    return {std::string(labelOf(metric)),
            std::string(inSteadyState),
            {std::move(part)},
            {describeRequests(result, state) + '.', "Each client sends its next request when its last is answered."}};
}

} // namespace

std::optional<Explanation> explainServed(const Result& result, Metric metric)
{
    if (!result.serving)
        return std::nullopt;
    switch (metric) {
    case Metric::FirstToken: return explainFirstToken(result, *result.serving);
    case Metric::PerToken: return explainPerToken(result, *result.serving);
    case Metric::Throughput:
    case Metric::Requests: return explainRate(result, *result.serving, metric);
    default: return std::nullopt;
    }
}

Explanation explainServedCache(const Result& result, const SteadyState& state, int index)
{
    const StageSummary& device = result.devices[index];
    const Footprint& footprint = device.memoryTerms.footprint;
    const Stack& stack = result.scenario.stack;
    const CacheRoom& cache = state.cache;
    const double othersBytes = device.memory[MemoryUse::KvCache] - footprint.cacheBytes;
    Derived used{{},
                 {memoryStep("One request at its longest", footprint.cacheBytes),
                  memoryStep("The others", othersBytes, "(running − 1) × what each holds on average",
                             fmt::format("{} × {}", formatNumber(state.running - 1),
                                         formatBytes(footprint.furtherCacheBytes)))}};
    addSum(used, std::string(labelOf(MemoryUse::KvCache)), false);
    const Derived room{"What a replica could hold",
                       {memoryStep("Room", cache.roomBytes, "share × (what the stack may use − weights and buffers)",
                                   fmt::format("{:.3g} × ({} − {})", stack.freeMemoryShare,
                                               formatBytes(cache.usableBytes), formatBytes(cache.otherBytes))),
                        countStep("Requests", cache.requests, "1 + (room − the first) / each other, rounded down")}};
    return {std::string(labelOf(MemoryUse::KvCache)),
            placeOf(result, index),
            {std::move(used), room},
            {fmt::format("The cache is handed out in pages of {}. {}", formatCount(stack.pageTokens, "token"),
                         stack.reservesAnswer ? "A request gets those of its whole answer when it starts."
                                              : "On average a request is halfway through its answer."),
             "This is the part in use. A server takes all the room when it starts."}};
}

} // namespace shardscope
