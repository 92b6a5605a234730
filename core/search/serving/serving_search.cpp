#include "core/search/serving/serving_search.h"

#include "core/engine/serving/server.h"
#include "core/search/serving/layouts.h"
#include "core/step/uncertainty.h"

#include <cmath>

namespace shardscope {
namespace {

/// 1, 2, 3, 4, 6, 8, 12 and so on, and then `most`.
std::vector<int> ladderUpTo(int most)
{
    std::vector<int> rungs;
    for (int rung = 1; rung < most;
         rung += std::max(1, static_cast<int>(std::bit_floor(static_cast<unsigned>(rung)) / 2)))
        rungs.push_back(rung);
    rungs.push_back(most);
    return rungs;
}

/// Simulates one layout at the concurrencies that are worth it.
class LayoutSearch {
public:
    /// It changes the scenario's concurrency.
    LayoutSearch(Scenario& scenario, const SearchOptions& options)
        : m_scenario(scenario), m_options(options), m_server(scenario), m_spread(spreadOf(scenario))
    {
    }

    std::vector<Run> run(std::span<const int> stated, bool triesOthers) &&
    {
        for (const int concurrency : stated)
            add(concurrency);
        if (triesOthers && m_server.fits())
            climb();
        else if (m_runs.empty())
            add(m_scenario.strategy.dp);
        std::ranges::stable_sort(m_runs, {}, &Run::globalBatch);
        return std::move(m_runs);
    }

private:
    Run runAt(int concurrency)
    {
        m_scenario.workload.serving.concurrency = concurrency;
        return runOf(m_scenario, m_server.at(concurrency).totals, m_options.headroom, {}, m_spread);
    }

    /// Says whether it keeps the limits.
    bool add(int concurrency)
    {
        const Run* known = firstWhere(m_runs, [&](const Run& run) { return run.details->concurrency == concurrency; });
        return m_options.limits.areKeptBy(known != nullptr ? *known : m_runs.emplace_back(runAt(concurrency)));
    }

    /// Every replica gets as many requests. Both latencies grow with those, so the limits are found by halving.
    void climb()
    {
        const int replicas = m_scenario.strategy.dp;
        const double most = std::min<double>(m_server.at(0).totals.concurrency, maxConcurrency) / replicas;
        int kept = 0;
        int broken = 0;
        for (const int each : ladderUpTo(std::max(1, static_cast<int>(most)))) {
            if (add(each * replicas))
                std::tie(kept, broken) = std::pair(each, 0);
            else if (broken == 0)
                broken = each;
        }
        if (kept == 0 || broken == 0)
            return;
        while (broken - kept > 1) {
            const int middle = std::midpoint(kept, broken);
            (m_options.limits.areKeptBy(runAt(middle * replicas)) ? kept : broken) = middle;
        }
        add(kept * replicas);
    }

    Scenario& m_scenario;
    const SearchOptions& m_options;
    Server m_server;
    Spread m_spread;
    std::vector<Run> m_runs;
};

} // namespace

SearchOutcome searchServing(const Scenario& scenario, const SearchSpace& space, const SearchOptions& options,
                            const SearchListener& listener)
{
    SearchOutcome outcome{tableFor(scenario), {}};
    outcome.table.headroom = options.headroom;
    std::vector<int> stated = space.allowed[SettingId::Concurrency].among({});
    const bool isOpen = stated.empty();
    // The grid's map of degrees is of the scenario's own concurrency.
    if (isOpen && space.offer == Offer::Unlabelled)
        stated = {scenario.workload.serving.concurrency};
    std::vector<int> counts = space.allowed[SettingId::Gpus].among({});
    if (counts.empty())
        counts = {deviceCount(scenario.cluster)};

    Scenario candidate = scenario;
    for (std::size_t size = 0; size < counts.size(); ++size) {
        scaleTo(candidate.cluster, counts[size]);
        const std::vector<Strategy> layouts = servingLayoutsOf(candidate, space, outcome.rejected);
        for (std::size_t index = 0; index < layouts.size(); ++index) {
            if (listener.stop.stop_requested()) {
                outcome.isComplete = false;
                return outcome;
            }
            candidate.strategy = layouts[index];
            const std::vector<Run> runs = LayoutSearch(candidate, options).run(stated, isOpen);
            if (options.coverage == Coverage::FirstThatFits && runs.front().overflows())
                continue;
            append(outcome.table.runs, runs);
            if (options.coverage == Coverage::FirstThatFits)
                return outcome;
            const double ofSize = static_cast<double>(index + 1) / static_cast<double>(layouts.size());
            if (listener.progressed)
                listener.progressed(outcome, (static_cast<double>(size) + ofSize) / static_cast<double>(counts.size()));
        }
    }
    return outcome;
}

} // namespace shardscope
