#include "core/search/stages/stage_search.h"

#include "core/base/text.h"
#include "core/engine/shares.h"
#include "core/settings/settings.h"
#include "core/step/uncertainty.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::size_t candidatesRefined = 16;
constexpr int mostMoves = 24;

/// Refining ends after so many passes and layers have been simulated: about two seconds' worth.
constexpr std::int64_t mostEffort = 30'000'000;
constexpr std::int64_t effortOfALayer = 20;

/// Lower is better: first what does not fit, and then the step.
using Merit = std::pair<double, Duration>;

class StageSearch {
public:
    StageSearch(Scenario scenario, const StageSpace& space, double headroom, const SearchListener& listener)
        : m_scenario(std::move(scenario)), m_space(space), m_headroom(headroom), m_listener(listener)
    {
    }

    std::vector<Run> run() &&
    {
        std::vector<Timed> candidates;
        for (Strategy& candidate : candidatePlans(m_scenario, m_space, m_headroom, m_listener)) {
            for (const Schedule schedule : m_space.schedules) {
                // A draft for one schedule that splits the backward pass is one for the other too.
                if (schedule != candidate.schedule &&
                    !(traitsOf(schedule).splitsBackward && traitsOf(candidate.schedule).splitsBackward))
                    continue;
                candidate.schedule = schedule;
                if (std::optional<Timed> timed = m_listener.stop.stop_requested() ? std::nullopt : time(candidate))
                    candidates.push_back(std::move(*timed));
            }
        }
        // Drafts that differ only in their memory options would be refined to the same plan.
        std::vector<std::vector<StageShape>> refined;
        for (; !candidates.empty() && refined.size() < candidatesRefined; std::erase_if(
                 candidates, [&](const Timed& candidate) { return candidate.plan.stages == refined.back(); })) {
            const Timed& best = *std::ranges::min_element(candidates, {}, &Timed::promise);
            refined.push_back(best.plan.stages);
            refine(best);
        }
        return std::move(m_runs);
    }

private:
    struct Timed {
        Strategy plan;
        Merit merit;

        /// A draft that is slightly too large is often one move from the best.
        double promise() const { return toSeconds(merit.second) * (1 + merit.first); }
    };

    void refine(Timed best)
    {
        for (int move = 0; move < mostMoves; ++move) {
            const Merit before = best.merit;
            m_scenario.strategy = best.plan;
            for (Strategy& plan : movesFrom(m_scenario, m_space)) {
                if (m_effort > mostEffort || m_listener.stop.stop_requested())
                    return;
                if (std::optional<Timed> timed = time(std::move(plan)); timed && timed->merit < best.merit)
                    best = std::move(*timed);
            }
            if (best.merit == before)
                return;
        }
    }

    /// Nothing for a plan that is not allowed.
    std::optional<Timed> time(Strategy plan)
    {
        Strategy& strategy = m_scenario.strategy = std::move(plan);
        if (!isValid(m_scenario))
            return std::nullopt;
        stateShares();
        if (!std::ranges::all_of(strategy.stages, [this](const StageShape& stage) { return m_space.allows(stage); }))
            return std::nullopt;
        strategy.schedule = strategy.pp == 1 ? m_space.schedules.front() : strategy.schedule;
        const auto [known, isNew] =
            m_merits.try_emplace(fmt::format("{} {} {} {}", strategy.microBatch, formatCounts(strategy.groupOrder),
                                             describeDegrees(strategy), joined(describeOptions(strategy), ",")));
        if (isNew)
            known->second = simulateStep();
        return Timed{strategy, known->second};
    }

    void stateShares()
    {
        std::vector<StageShape>& stages = m_scenario.strategy.stages;
        if (std::ranges::none_of(stages, [](const StageShape& stage) { return stage.shares.empty(); }))
            return;
        placeStages(m_plan, m_scenario);
        for (int stage = 0; stage < std::ssize(stages); ++stage) {
            if (stages[stage].shares.empty())
                stages[stage].shares = automaticShares(m_plan, m_scenario, stage, m_simulator.layers());
        }
    }

    Merit simulateStep()
    {
        const Totals totals = m_simulator.totals();
        m_effort += forwardPassCount(m_scenario) + effortOfALayer * layerCount(m_scenario.model);
        if (totals.overflowsHost)
            return {std::numeric_limits<double>::max(), totals.stepTime};
        if (!repeatsUniformPlan())
            m_runs.push_back(listedRun(totals));
        return {std::max(0.0, totals.memoryShare - (1 - m_headroom)), totals.stepTime};
    }

    /// Even shares on one group go without saying.
    Run listedRun(const Totals& totals) const
    {
        Run run = runOf(m_scenario, totals, m_headroom, {}, m_spreads.of(m_scenario));
        if (!run.details)
            return run;
        Strategy options = *run.details->options;
        for (int index = 0; index < run.pp; ++index) {
            StageShape& stage = options.stages[index];
            const StageSite site = siteOf(m_scenario.strategy, index);
            if (replicaKindsOf(m_scenario, site).size() == 1 && stage.shares == evenShares(site.dp, site.samples))
                stage.shares.clear();
        }
        run.details->options = Shared(std::move(options));
        return run;
    }

    /// The search of uniform plans has it, or a better one.
    bool repeatsUniformPlan() const
    {
        const Strategy& strategy = m_scenario.strategy;
        const StageShape& first = strategy.stages.front();
        const auto isProfiled = [&](const NodeGroup& group) {
            return m_scenario.model.profiles.empty() || findCell(m_scenario.model.profiles, group.device.name, first.tp,
                                                                 first.shares.front().samples) != nullptr;
        };
        return m_space.limits.covers(StagePlans::Uniform) && first.shares.size() == 1 &&
               std::ranges::count(strategy.stages, first) == strategy.pp &&
               (strategy.groupOrder.empty() || strategy.pp == 1) &&
               strategy.layersPerStage == evenSplit(m_scenario.model, strategy.pp) &&
               std::ranges::all_of(m_scenario.cluster.groups, isProfiled);
    }

    Scenario m_scenario;
    const StageSpace& m_space;
    double m_headroom;
    mutable SpreadCache m_spreads;
    const SearchListener& m_listener;
    Simulator m_simulator{m_scenario};
    Plan m_plan;
    std::map<std::string, Merit> m_merits;
    std::int64_t m_effort = 0;
    std::vector<Run> m_runs;
};

} // namespace

std::vector<Run> searchStages(const Scenario& scenario, const SearchSpace& space, double headroom,
                              const SearchListener& listener)
{
    const StageSpace open(scenario, space);
    return open.isEmpty() ? std::vector<Run>()
                          : StageSearch(withoutWhatVaries(scenario, {}), open, headroom, listener).run();
}

} // namespace shardscope
