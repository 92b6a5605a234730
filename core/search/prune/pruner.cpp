#include "core/search/prune/pruner.h"

#include "core/base/ranges.h"
#include "core/engine/balance.h"

#include <bit>

namespace shardscope {
namespace {

/// Setting a simulation up takes about as long as running this many forward passes with their backward ones.
constexpr std::int64_t leastEffort = 800;

/// Some 20 MB.
constexpr std::size_t mostSummariesKept = 8000;

} // namespace

/// Each lower bound is dearer and higher than the one before, and is worked out only if that one leaves the way open.
class Pruner::Pruning {
public:
    Pruning(Pruner& pruner, const Frontier& frontier, PruneCounts& closed, const Veto& veto)
        : m_veto(veto),
          m_pruner(pruner),
          m_bounds(pruner.m_bounds),
          m_frontier(frontier),
          m_closed(closed),
          m_style(styleOf(pruner.m_scenario.strategy))
    {
    }

    std::vector<Candidate> run() &&
    {
        const ScheduleGroup& any = m_pruner.m_anySchedule;
        const std::int64_t schedules = std::ssize(m_pruner.m_choices->schedules);
        for (int state = 0; state < std::ssize(m_pruner.m_states); ++state) {
            if (!isOpen(m_pruner.meanBound(any, any.leastLayers, state), schedules * std::ssize(any.layers)))
                continue;
            for (int layers = 0; layers < std::ssize(any.layers); ++layers) {
                if (const TimeAndMemory mean = m_pruner.meanBound(any, any.layers[layers], state);
                    isOpen(mean, schedules))
                    siftGroups({0, layers, state}, mean.bytes);
            }
        }
        return std::move(m_open);
    }

private:
    /// The engine rounds to nanoseconds and bytes, and lower bounds do not. Being strictly lower also keeps every tie
    /// in.
    static TimeAndMemory withMargin(TimeAndMemory bound)
    {
        constexpr double timeMargin = 1e-4;
        constexpr double marginBytes = 16;
        return {bound.seconds * (1 - timeMargin), bound.bytes * (1 - 1e-12) - marginBytes};
    }

    bool isOpen(TimeAndMemory bound, std::int64_t strategies = 1)
    {
        const PruneVerdict verdict = m_frontier.verdictOf(m_style, withMargin(bound));
        m_closed[verdict] += verdict == PruneVerdict::Open ? 0 : strategies;
        return verdict == PruneVerdict::Open;
    }

    void siftGroups(Pick pick, double meanBytes)
    {
        if (m_veto && m_veto(pick)) {
            m_closed[PruneVerdict::Vetoed] += std::ssize(m_pruner.m_choices->schedules);
            return;
        }
        m_pruner.prepareSchedules();
        for (const ScheduleGroup& group : m_pruner.m_groups) {
            if (const TimeAndMemory mean{
                    m_pruner.meanSeconds(group, group.layers[pick.layerOptions], pick.stateOptions), meanBytes};
                isOpen(mean, std::ssize(group.schedules)))
                siftSchedules(group, pick, mean);
        }
    }

    void siftSchedules(const ScheduleGroup& group, Pick pick, TimeAndMemory mean)
    {
        const LayerBounds& layers = group.layers[pick.layerOptions];
        const StateBounds& state = m_pruner.m_states[pick.stateOptions];
        const double meanUpdate = m_bounds.updateSeconds(group.average, layers, state);
        for (const int schedule : group.schedules) {
            pick.schedule = schedule;
            const auto [one, other] = m_pruner.summariesOf(pick);
            const auto least = [&](auto boundOf) {
                const double first = (m_bounds.*boundOf)(*one, layers, state);
                return one == other ? first : std::min(first, (m_bounds.*boundOf)(*other, layers, state));
            };
            const double bytes = least(&LowerBounds::memoryBytes);
            if (!isOpen({mean.seconds, bytes}))
                continue;
            const double passes = least(&LowerBounds::passSeconds);
            if (!isOpen({passes + meanUpdate, bytes}))
                continue;
            if (const TimeAndMemory bound{std::max(mean.seconds, passes + least(&LowerBounds::updateSeconds)), bytes};
                isOpen(bound))
                m_open.push_back({pick, withMargin(bound)});
        }
    }

    const Veto& m_veto;
    Pruner& m_pruner;
    const LowerBounds& m_bounds;
    const Frontier& m_frontier;
    PruneCounts& m_closed;
    ParallelismStyle m_style;
    std::vector<Candidate> m_open;
};

void Pruner::prepare(const Choices& choices)
{
    m_choices = &choices;
    m_summaries.clear();
    m_balanced.clear();
    m_groups.clear();
    choices.schedules.front().applyTo(m_scenario.strategy);
    m_bounds.placeStages();
    m_anySchedule.average = averageSummaryOf(m_scenario, m_bounds.kinds(), Backward::Paired);
    m_anySchedule.layers = mapped(choices.layerOptions, [&](const LayerOptions& options) {
        options.applyTo(m_scenario.strategy);
        return underAnySchedule(m_bounds.layerBounds(Backward::Whole), m_bounds.kinds());
    });
    const LayerBounds& least = m_anySchedule.leastLayers = leastOf(m_anySchedule.layers);
    LayerSums trained;
    for (const int kind : m_bounds.kinds().chain())
        trained.addTrained(least[kind].program);
    m_states.clear();
    for (const StateOptions& options : choices.stateOptions) {
        const Strategy& strategy = m_scenario.strategy;
        const bool regroups =
            m_states.empty() || options.zero != strategy.zero || options.shardGroup != strategy.shardGroup;
        options.applyTo(m_scenario.strategy);
        if (regroups)
            m_bounds.placeStages();
        m_states.push_back(m_bounds.stateBounds(least, trained, regroups ? nullptr : &m_states.back()));
    }
}

void Pruner::prepareSchedules()
{
    if (!m_groups.empty())
        return;
    const Choices& choices = *m_choices;
    if (m_knownSummaries.size() > mostSummariesKept)
        m_knownSummaries.clear();
    EnumArray<Backward, std::vector<int>> schedules;
    for (int index = 0; index < std::ssize(choices.schedules); ++index) {
        choices.schedules[index].applyTo(m_scenario.strategy);
        m_summaries.push_back(&summaryOf({}));
        schedules[backwardOf(m_scenario.strategy)].push_back(index);
    }
    for (const Backward backward : allOf<Backward>()) {
        if (schedules[backward].empty())
            continue;
        ScheduleGroup& group = m_groups.emplace_back();
        group.schedules = std::move(schedules[backward]);
        group.average = averageSummaryOf(m_scenario, m_bounds.kinds(), backward);
        for (const LayerOptions& options : choices.layerOptions) {
            options.applyTo(m_scenario.strategy);
            group.layers.push_back(m_bounds.layerBounds(backward));
        }
        group.leastLayers = leastOf(group.layers);
    }
}

const ScheduleSummary& Pruner::summaryOf(const std::vector<int>& split)
{
    const Strategy& strategy = m_scenario.strategy;
    const PipelineShape shape{strategy.pp, microBatchCount(m_scenario), chunksOf(strategy), false,
                              pairsForExperts(strategy)};
    const auto [known, isNew] = m_knownSummaries.try_emplace({scheduleOf(strategy), shape, split});
    if (isNew)
        known->second =
            shardscope::summaryOf(m_scenario, m_bounds.kinds(), split.empty() ? statedSplit(m_scenario) : split);
    return known->second;
}

std::array<const ScheduleSummary*, 2> Pruner::summariesOf(const Pick& pick)
{
    const ScheduleSummary* stated = m_summaries[pick.schedule];
    Strategy& strategy = m_scenario.strategy;
    if (!strategy.balanceStages && !m_scenario.stack.balancesStages)
        return {stated, stated};
    // A balanced split goes by the layers' times, and so changes with their memory options.
    const ScheduleSummary*& balanced = m_balanced[{pick.schedule, pick.layerOptions}];
    if (balanced == nullptr) {
        m_choices->schedules[pick.schedule].applyTo(strategy);
        m_choices->layerOptions[pick.layerOptions].applyTo(strategy);
        balanced = &summaryOf(splitOf(m_scenario, m_cache));
    }
    return {balanced, strategy.balanceStages ? stated : balanced};
}

double Pruner::meanSeconds(const ScheduleGroup& group, const LayerBounds& layers, int stateOptions) const
{
    const StateBounds& state = m_states[stateOptions];
    return m_bounds.passSeconds(group.average, layers, state) + m_bounds.updateSeconds(group.average, layers, state);
}

TimeAndMemory Pruner::meanBound(const ScheduleGroup& group, const LayerBounds& layers, int stateOptions) const
{
    return {meanSeconds(group, layers, stateOptions),
            m_bounds.memoryBytes(group.average, layers, m_states[stateOptions])};
}

/// Roughly, by adding what each of the two costs alone. Those that cannot fit with any schedule are left out.
std::vector<Pick> Pruner::optionsFastestFirst(const Frontier& frontier) const
{
    const ScheduleGroup& group = m_groups.front();
    std::vector<double> layerSeconds = mapped(group.layers, [&](const LayerBounds& layers) {
        return m_bounds.passSeconds(group.average, layers, m_states.front());
    });
    std::vector<std::pair<double, int>> order;
    const auto layerCount = static_cast<int>(group.layers.size());
    for (int state = 0; state < std::ssize(m_states); ++state) {
        const TimeAndMemory alone = meanBound(group, group.leastLayers, state);
        for (int layers = 0; layers < layerCount && frontier.mayFit(alone.bytes); ++layers)
            order.emplace_back(alone.seconds + layerSeconds[layers], state * layerCount + layers);
    }
    std::ranges::sort(order);
    return mapped(order,
                  [&](const auto& entry) { return Pick{0, entry.second % layerCount, entry.second / layerCount}; });
}

/// One schedule's way through the memory options.
struct Pruner::Walk {
    const ScheduleGroup* group;
    int schedule;
    std::int64_t effortEach;
    std::size_t next = 0;
};

std::vector<Pruner::Walk> Pruner::sampledSchedules() const
{
    const std::int64_t plainPasses = std::int64_t{microBatchCount(m_scenario)} * m_scenario.strategy.pp;
    std::vector<Walk> walks;
    for (const ScheduleGroup& group : m_groups) {
        for (const int schedule : group.schedules) {
            const auto [kind, chunks, overlaps] = m_choices->schedules[schedule];
            const int passesEach = kind == Schedule::Interleaved ? chunks : traitsOf(kind).isVShaped ? 2 : 1;
            if (schedule == 0 || std::has_single_bit(static_cast<unsigned>(chunks)))
                walks.push_back({&group, schedule, leastEffort + plainPasses * passesEach});
        }
    }
    return walks;
}

std::vector<Pick> Pruner::samples(const Frontier& frontier, std::int64_t effort)
{
    prepareSchedules();
    const std::vector<ScheduleChoice>& schedules = m_choices->schedules;
    const auto usual = std::ranges::find(schedules, Schedule::OneForwardOneBackward, &ScheduleChoice::schedule);
    const Pick plainest{usual == schedules.end() ? 0 : static_cast<int>(usual - schedules.begin())};
    // 1F1B mostly repeats itself, and so costs far less than its count of passes.
    const std::int64_t plainPasses = std::int64_t{microBatchCount(m_scenario)} * m_scenario.strategy.pp;
    if (plainPasses > 8 * effort)
        return {};
    std::vector<Pick> picks{plainest};
    effort -= leastEffort + plainPasses;
    const std::vector<Pick> options = effort > 0 ? optionsFastestFirst(frontier) : std::vector<Pick>();
    // The schedules take turns, until each has run out of memory options or the effort is spent.
    for (std::vector<Walk> walks = sampledSchedules(); !walks.empty();) {
        for (Walk& walk : walks) {
            const auto fitting = std::find_if(
                options.begin() + static_cast<std::ptrdiff_t>(effort < walk.effortEach ? options.size() : walk.next),
                options.end(), [&](const Pick& pick) {
                    return frontier.mayFit(m_bounds.memoryBytes(*m_summaries[walk.schedule],
                                                                walk.group->layers[pick.layerOptions],
                                                                m_states[pick.stateOptions]));
                });
            walk.next = fitting - options.begin() + 1;
            if (fitting == options.end())
                continue;
            if (const Pick pick{walk.schedule, fitting->layerOptions, fitting->stateOptions}; pick != plainest) {
                picks.push_back(pick);
                effort -= walk.effortEach;
            }
        }
        std::erase_if(walks, [&](const Walk& walk) { return walk.next >= options.size(); });
    }
    return picks;
}

std::vector<Candidate> Pruner::openCandidates(const Frontier& frontier, PruneCounts& closed, const Veto& veto)
{
    std::vector<Candidate> open = Pruning(*this, frontier, closed, veto).run();
    std::ranges::sort(open, {}, [&](const Candidate& candidate) {
        const auto& [pick, bound] = candidate;
        const bool mayFit = frontier.mayFit(bound.bytes);
        return std::tuple(!mayFit, mayFit ? bound.seconds : bound.bytes, pick.layerOptions, pick.stateOptions,
                          pick.schedule);
    });
    return open;
}

} // namespace shardscope
