#include "core/base/ranges.h"
#include "core/engine/shares.h"
#include "core/search/stages/partition.h"
#include "core/search/stages/stage_estimates.h"
#include "core/search/stages/stage_search.h"

#include <bit>
#include <utility>

namespace shardscope {
namespace {

constexpr double infeasible = std::numeric_limits<double>::infinity();

/// Estimates are not the simulator's times, so a draft that looks this much slower than the best may still win.
constexpr double tolerance = 1.12;

/// All choices are tried in the first two orders of the groups, and so many of the best in the others.
constexpr std::size_t firstOrders = 2;
constexpr std::size_t choicesReordered = 4;

struct CandidatePlan {
    Strategy strategy;
    double seconds = 0;
};

/// Estimates err in a way of their own for each schedule and each way to offload, so only candidates alike in those
/// compete.
using Rivals = std::pair<Schedule, int>;

Rivals rivalsOf(const Strategy& strategy)
{
    return {strategy.schedule, indexOf(strategy.offload)};
}

/// The first that is allowed, and the first that splits the backward pass.
std::vector<Schedule> proposedSchedules(const std::vector<Schedule>& allowed)
{
    const auto splitting = std::ranges::find_if(allowed, [](Schedule one) { return traitsOf(one).splitsBackward; });
    return splitting == allowed.begin() || splitting == allowed.end() ? std::vector{allowed.front()}
                                                                      : std::vector{allowed.front(), *splitting};
}

class PlanProposer {
public:
    PlanProposer(Scenario scenario, const StageSpace& space, double headroom, const SearchListener& listener)
        : m_scenario(std::move(scenario)),
          m_space(space),
          m_listener(listener),
          m_pricer(m_scenario, headroom),
          m_unit(shareUnitOf(m_scenario.model))
    {
    }

    std::vector<Strategy> run() &&
    {
        const std::vector<std::vector<int>> orders = ordersOf(m_scenario.cluster);
        const std::size_t first = std::min(firstOrders, orders.size());
        const std::vector<Strategy> all = choices();
        std::vector<std::pair<double, std::size_t>> ranking = mapped(all, [&](const Strategy& choice) {
            return std::pair<double, std::size_t>(candidate(choice, std::span(orders).first(first)), ranking.size());
        });
        std::ranges::sort(ranking);
        for (const auto& [seconds, choice] : std::span(ranking).first(std::min(choicesReordered, ranking.size())))
            candidate(all[choice], std::span(orders).subspan(first));

        std::vector<Strategy> plans;
        for (CandidatePlan& candidate : m_candidates) {
            if (candidate.seconds < limitFor(candidate.strategy))
                plans.push_back(std::move(candidate.strategy));
        }
        return plans;
    }

private:
    struct Option {
        StageShape shape;
        StageEstimator estimator;
    };

    /// Strategies that lack only their stages.
    std::vector<Strategy> choices() const
    {
        Strategy strategy = m_scenario.strategy;
        strategy.pp = 2;

        strategy.sequenceParallel = m_space.sequenceParallel.front();
        // ZeRO 2 lies between its neighbours, so a large cluster leaves it to the refining.
        constexpr int mostDevicesForAll = 64;
        const bool skipsZero2 = deviceCount(m_scenario.cluster) > mostDevicesForAll &&
                                hasItem(m_space.stateOptions, Zero::Weights, &StateOptions::zero);
        std::vector<Strategy> all;
        for (const LayerOptions& layerOptions : m_space.layerOptions) {
            for (const int count : m_space.microBatchCounts) {
                for (const StateOptions& stateOptions : m_space.stateOptions) {
                    strategy.microBatch = m_scenario.workload.globalBatch / count;
                    layerOptions.applyTo(strategy);
                    stateOptions.applyTo(strategy);
                    if (strategy.zero != Zero::Gradients || !skipsZero2)
                        all.push_back(strategy);
                }
            }
        }
        return all;
    }

    double limitFor(const Strategy& strategy) const
    {
        const auto least = m_leastSeconds.find(rivalsOf(strategy));
        return least == m_leastSeconds.end() ? infeasible : tolerance * least->second;
    }

    /// Returns the least estimate.
    double candidate(const Strategy& choice, std::span<const std::vector<int>> orders)
    {
        double least = infeasible;
        bool hasOneStage = false;
        for (const std::vector<int>& order : orders) {
            if (m_listener.stop.stop_requested())
                break;
            m_scenario.strategy = choice;
            m_scenario.strategy.groupOrder = std::ranges::is_sorted(order) ? std::vector<int>() : order;
            m_pricer.takeOptions();
            PartitionProblem problem = problemOver(cutsOf(m_scenario.cluster, order));
            for (const Schedule schedule : m_schedules) {
                m_scenario.strategy.schedule = schedule;
                problem.heldForEachStage = schedule == Schedule::GPipe  ? problem.microBatches
                                           : schedule == Schedule::ZbH2 ? 2
                                                                        : 1;
                problem.holdsAsTheFirst = traitsOf(schedule).splitsBackward;
                // Weight gradients that are put off fill two thirds of the bubble (Qi et al., arXiv 2401.10241).
                problem.bubbleShare = traitsOf(schedule).splitsBackward ? 1.0 / 3 : 1;
                for (const Partition& partition : bestPartitions(problem, limitFor(m_scenario.strategy))) {
                    // One stage is the same plan in every order and schedule.
                    if (partition.spans.size() > 1 || !std::exchange(hasOneStage, true))
                        keep(partition);
                    least = std::min(least, partition.seconds);
                }
            }
        }
        return least;
    }

    void keep(const Partition& partition)
    {
        m_candidates.push_back({strategyOf(partition), partition.seconds});
        double& least = m_leastSeconds.try_emplace(rivalsOf(m_scenario.strategy), infeasible).first->second;
        least = std::min(least, partition.seconds);
    }

    PartitionProblem problemOver(const Cuts& cuts)
    {
        PartitionProblem problem;
        m_options.clear();
        for (const auto& [from, to] : cuts.spans) {
            addOptions(cuts.ranks[from], cuts.ranks[to] - cuts.ranks[from]);
            problem.spans.resize(m_options.size(), {from, to});
        }
        problem.lastCut = static_cast<int>(cuts.ranks.size()) - 1;
        problem.workBefore =
            m_options.empty() ? std::vector<double>(1) : m_options.back().estimator.bodySecondsBefore();
        for (std::size_t span = 0; span < m_options.size() && problem.workBefore.back() > 0; ++span)
            problem.spans[span].secondsPerWork =
                m_options[span].estimator.bodySecondsBefore().back() / problem.workBefore.back();
        problem.loadOf = [this](int span, int first, int end) { return m_options[span].estimator.loadOf(first, end); };
        problem.microBatches = microBatchCount(m_scenario);
        problem.stageCounts = m_space.limits.allowed[SettingId::Pp];
        return problem;
    }

    void addOptions(int firstRank, int devices)
    {
        const int samples = m_scenario.strategy.microBatch;
        // So small a stage is one of many, and with so few micro-batches they would mostly wait.
        const bool wouldWait = 2.0 * microBatchCount(m_scenario) * devices < deviceCount(m_scenario.cluster) &&
                               samples > 2 * devices && m_space.limits.allowed[SettingId::MicroBatches].isAny() &&
                               m_space.limits.allowed[SettingId::Pp].isAny();
        for (const int tp : m_space.tps) {
            if (wouldWait || devices % tp != 0)
                continue;
            StageSite site{.firstRank = firstRank, .dp = devices / tp, .tp = tp, .cp = 1, .samples = samples};
            for (Shares& shares : waysToDeal(site)) {
                StageShape shape{site.dp, tp, std::move(shares)};
                site.shares = shape.shares;
                if (m_space.allows(shape) && canBeRun(site)) {
                    StageEstimator estimator = m_pricer.estimatorOf(site);
                    m_options.push_back({std::move(shape), std::move(estimator)});
                }
            }
        }
    }

    bool canBeRun(const StageSite& site)
    {
        findRankClasses(m_rankClasses, m_scenario, site);
        return !site.shares.empty() && std::ranges::all_of(m_rankClasses, [&](const RankClass& rankClass) {
            const bool keepsToNodes = site.tp >= m_scenario.cluster.groups[rankClass.ranks.group].devicesPerNode ||
                                      rankClass.ranks.first % site.tp == 0 || rankClass.ranks.devices == site.tp;
            return keepsToNodes && canBePriced(m_scenario, rankClass.ranks.group, site.tp, rankClass.microBatch);
        });
    }

    /// By speed; and on several groups also with half as much, and with nothing, for the one with least memory and for
    /// the slowest.
    std::vector<Shares> waysToDeal(const StageSite& site)
    {
        const std::vector<ReplicaKind> kinds = replicaKindsOf(m_scenario, site);
        if (kinds.size() == 1) {
            // Where most replicas would be idle, a smaller stage does the same.
            const bool isWasteful = site.dp > 2 * site.samples && site.devices() < deviceCount(m_scenario.cluster);
            return {isWasteful ? Shares()
                               : dealSamples(site.samples, m_unit, kinds,
                                             [](const ReplicaKind&, int samples) { return samples; })};
        }

        const int usual =
            m_unit *
            static_cast<int>(std::bit_floor(static_cast<unsigned>(std::max(1, site.samples / m_unit / site.dp))));
        std::vector<double> secondsEach;
        int rank = site.firstRank;
        for (const ReplicaKind& kind : kinds) {
            const bool hasPrice =
                kind.groups.size() == 1 && canBePriced(m_scenario, kind.groups.front(), site.tp, usual);
            if (!hasPrice)
                return {};
            secondsEach.push_back(m_pricer.secondsPerSample(rank, site.tp, usual));
            rank += kind.replicas * site.tp;
        }
        const ReplicaKind* smallest = &*std::ranges::min_element(kinds, {}, [&](const ReplicaKind& kind) {
            const Device& device = m_scenario.cluster.groups[kind.groups.front()].device;
            return std::pair(device.memoryBytes, device.fp16FlopsPerS);
        });
        const ReplicaKind* slowest = &kinds[std::ranges::max_element(secondsEach) - secondsEach.begin()];
        std::vector<Shares> ways;
        for (const ReplicaKind* spared : {smallest, slowest}) {
            for (const double handicap : {1.0, 2.0, infeasible}) {
                Shares shares = dealSamples(site.samples, m_unit, kinds, [&](const ReplicaKind& kind, int samples) {
                    return std::max(samples * secondsEach[&kind - kinds.data()], 1e-12) *
                           (&kind == spared ? handicap : 1);
                });
                if (!hasItem(ways, shares))
                    ways.push_back(std::move(shares));
            }
            if (smallest == slowest)
                break;
        }
        return ways;
    }

    Strategy strategyOf(const Partition& partition) const
    {
        Strategy strategy = m_scenario.strategy;
        std::vector<StageShape> stages;
        int unit = 0;
        for (std::size_t stage = 0; stage < partition.spans.size(); ++stage) {
            stages.push_back(m_options[partition.spans[stage]].shape);
            strategy.layersPerStage.push_back(m_pricer.layersBefore(unit + partition.layers[stage]) -
                                              m_pricer.layersBefore(unit));
            unit += partition.layers[stage];
        }
        setStages(strategy, std::move(stages));
        return strategy;
    }

    Scenario m_scenario;
    const StageSpace& m_space;
    const SearchListener& m_listener;
    StagePricer m_pricer;
    int m_unit;
    std::vector<Option> m_options; ///< one for each span of the problem in hand
    std::vector<RankClass> m_rankClasses;
    std::vector<Schedule> m_schedules = proposedSchedules(m_space.schedules);
    std::vector<CandidatePlan> m_candidates;
    std::map<Rivals, double> m_leastSeconds;
};

} // namespace

std::vector<Strategy> candidatePlans(Scenario scenario, const StageSpace& space, double headroom,
                                     const SearchListener& listener)
{
    return PlanProposer(std::move(scenario), space, headroom, listener).run();
}

} // namespace shardscope
