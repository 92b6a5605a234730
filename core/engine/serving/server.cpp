#include "core/engine/serving/server.h"

#include <cmath>

namespace shardscope {
namespace {

/// The running requests are settled once they move by less than this share.
constexpr double settledShare = 0.002;
constexpr int mostAttempts = 24;

struct Bound {
    double value = std::numeric_limits<double>::infinity();
    ServingLimit cause = ServingLimit::Concurrency;
};

Bound lesserOf(const Bound& one, const Bound& other)
{
    return other.value < one.value ? other : one;
}

Bound mostRunningOf(const Scenario& scenario, const CacheRoom& cache, int concurrency)
{
    Bound most{1.0 * scenario.stack.mostRunning, ServingLimit::MostRunning};
    if (cache.requests > 0 || concurrency == 0)
        most = lesserOf(most, {std::max(1.0, cache.requests), ServingLimit::Cache});
    const Rhythm fullest = rhythmOf(scenario, most.value);
    const double served = fullest.running * fullest.microBatches;
    return served < (1 - settledShare) * most.value ? Bound{served, ServingLimit::TokenBudget} : most;
}

Bound mostRequestsPerSOf(const std::optional<PrefillPoolState>& pool)
{
    return pool ? lesserOf({pool->mostRequestsPerS, ServingLimit::PrefillPool},
                           {pool->mostTransfersPerS, ServingLimit::CacheTransfer})
                : Bound();
}

double latencySecondsOf(const SteadyState& state)
{
    return state.delaySeconds.total() + state.decodeSeconds;
}

/// The part of that during which a request has its place in a replica.
double runningSecondsOf(const SteadyState& state)
{
    return state.decodeSeconds + (state.prefillPool ? 0 : state.delaySeconds[Delay::Prefill]);
}

} // namespace

Server::Server(const Scenario& scenario) : m_scenario(scenario), m_pool(scenario)
{
    if (scenario.strategy.prefill.gpus > 0)
        m_prefill = prefillPoolStateOf(scenario, m_pool.cache());
}

double Server::memoryShare() const
{
    const Stack& stack = m_scenario.stack;
    return std::max(memoryShareOf(m_pool.cache(), stack), m_prefill ? memoryShareOf(m_prefill->cache, stack) : 0);
}

Server::Pace Server::paceAt(int replicas, double running)
{
    Pace pace{.state = {.replicas = replicas,
                        .rhythm = rhythmOf(m_scenario, running),
                        .stepTimes = {},
                        .delaySeconds = {},
                        .cache = m_pool.cache(),
                        .prefillPool = m_prefill}};
    SteadyState& state = pace.state;
    const Rhythm& rhythm = state.rhythm;
    for (const StepKind kind : allOf<StepKind>()) {
        const RecurringStep& step = rhythm.steps[kind];
        if (step.mix.promptTokens + step.mix.decodes == 0)
            continue;
        const Totals totals = m_pool.totalsOf({step.mix, rhythm.microBatches});
        state.stepTimes[kind] = totals.stepTime;
        state.decodeSeconds += step.answering * state.secondsOf(kind) / rhythm.arrivals;
        // A replica that only keeps step with another's prompt computes none of it.
        const double tokens = step.mix.promptTokens + step.mix.decodes;
        const double usefulShare = 1 - (1 - step.mix.promptShare) * step.mix.promptTokens / tokens;
        pace.flopsPerRequest += step.count * usefulShare * totals.modelFlops /
                                (rhythm.arrivals * rhythm.microBatches * m_scenario.strategy.dp);
    }
    if (m_scenario.workload.newTokens == 1)
        state.decodeSeconds = 0;

    pace.flopsPerRequest += m_prefill ? m_prefill->flopsPerRequest : 0;
    return pace;
}

void Server::addDelays(SteadyState& state, double running) const
{
    const Stack& stack = m_scenario.stack;
    EnumArray<Delay, double>& seconds = state.delaySeconds;
    const double others = running - 1;
    const Rhythm& rhythm = state.rhythm;
    const RecurringStep& step = rhythm.steps[StepKind::WithPrompts];
    const double stepSeconds = toSeconds(state.stepTimes[StepKind::WithPrompts]);
    seconds[Delay::FrontEnd] = stack.frontEndSeconds;
    if (m_prefill) {
        seconds[Delay::Prefill] = m_prefill->promptSeconds;
        seconds[Delay::PromptsAhead] = stack.promptsAheadShare * others * state.replicas / m_prefill->mostRequestsPerS;
        seconds[Delay::CacheTransfer] = m_prefill->transferSeconds;
    } else {
        seconds[Delay::Prefill] = rhythm.chunks * stepSeconds;
        seconds[Delay::PromptsAhead] =
            stack.promptsAheadShare * others * seconds[Delay::Prefill] / step.mix.prompts / rhythm.microBatches;
    }
    // Half of the step that is running is left, and with overlap the next has been laid out already.
    const double meanStepSeconds = state.cycleSeconds() / (step.count + rhythm.steps[StepKind::Decode].count);
    seconds[Delay::StepUnderWay] =
        std::min(1.0, others) * (overlapsScheduling(m_scenario) ? 1.5 : 0.5) * meanStepSeconds / rhythm.microBatches;
}

Served Server::at(int concurrency)
{
    const int replicas = concurrency > 0 ? std::min(concurrency, m_scenario.strategy.dp) : m_scenario.strategy.dp;
    const Bound mostRunning = mostRunningOf(m_scenario, m_pool.cache(), concurrency);
    const Bound mostRate = mostRequestsPerSOf(m_prefill);
    const double offered = concurrency > 0 ? concurrency : std::numeric_limits<double>::infinity();

    // The more requests run, the longer each takes, and so the more of those in flight are running. Little's law ties
    // the two together: requests = rate × time.
    Pace pace;
    SteadyState& state = pace.state;
    Bound rate;
    double running = std::min(mostRunning.value, offered / replicas);
    for (int attempt = 0; attempt < mostAttempts; ++attempt) {
        pace = paceAt(replicas, running);
        addDelays(state, running);
        const double runningSeconds = runningSecondsOf(state);
        rate = lesserOf(lesserOf({offered / latencySecondsOf(state)}, mostRate),
                        {replicas * mostRunning.value / runningSeconds, mostRunning.cause});
        const double next = std::max(1.0, rate.value * runningSeconds / replicas);
        if (std::abs(std::exchange(running, next) / next - 1) < settledShare)
            break;
    }

    const double inFlight = concurrency > 0 ? offered : rate.value * latencySecondsOf(state);
    state.running = running;
    // A pool that is all but full is the limit, though no queue has formed yet.
    constexpr double fullShare = 0.99;
    const bool fillsPool = rate.cause == ServingLimit::Concurrency && rate.value >= fullShare * mostRate.value;
    state.limit = fillsPool ? mostRate.cause : rate.cause;
    if (rate.cause != ServingLimit::Concurrency && concurrency > 0)
        state.delaySeconds[Delay::Room] = inFlight / rate.value - latencySecondsOf(state);
    state.waiting = rate.value * state.delaySeconds[Delay::Room];
    return {totalsOf(pace, inFlight, rate.value), state};
}

Totals Server::totalsOf(const Pace& pace, double inFlight, double requestsPerS) const
{
    const SteadyState& state = pace.state;
    const int furtherTokens = m_scenario.workload.newTokens - 1;
    Totals totals{.stepTime = state.stepTimes[state.shownStep()],
                  .tokens = {.first = fromSeconds(state.delaySeconds.total()),
                             .each = furtherTokens > 0 ? fromSeconds(state.decodeSeconds / furtherTokens)
                                                       : state.stepTimes[StepKind::Decode]},
                  .samplesPerS = requestsPerS,
                  .concurrency = inFlight,
                  .peakMemoryBytes =
                      std::max(m_pool.peakBytesWith(state.running), m_prefill ? m_prefill->peakMemoryBytes : 0),
                  .memoryShare = memoryShare()};
    for (const NodeGroup& group : m_scenario.cluster.groups)
        totals.peakFlopsPerS += peakFlopsPerS(group.device, m_scenario) * group.devices;
    const double flopsPerS = requestsPerS * pace.flopsPerRequest;
    totals.modelFlops = flopsPerS * toSeconds(totals.stepTime);
    totals.mfu = flopsPerS / totals.peakFlopsPerS;
    return totals;
}

Result Server::resultAt(int concurrency, Detail detail)
{
    const auto [totals, state] = at(concurrency);
    Result result =
        Simulator(m_scenario, detail).resultOf({state.rhythm.steps[state.shownStep()].mix, state.rhythm.microBatches});
    result.devices = result.stages = m_pool.devicesWith(state.running);
    result.totals = totals;
    result.serving = state;
    return result;
}

} // namespace shardscope
