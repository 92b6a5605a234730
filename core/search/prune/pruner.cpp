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
    Pruning(Pruner& pruner, const Frontier& frontier, PruneCounts& closed)
        : m_pruner(pruner),
          m_priced(pruner.m_priced),
          m_bounds(m_priced.bounds()),
          m_frontier(frontier),
          m_closed(closed),
          m_style(styleOf(pruner.m_scenario.strategy))
    {
    }

    std::vector<Candidate> run(std::span<const Prospect> prospects) &&
    {
        const ScheduleSummary any = averageSummaryOf(m_pruner.m_scenario, m_bounds.kinds(), Backward::Paired);
        for (const Prospect& prospect : prospects) {
            const LayerBounds& layers = m_priced.layers(prospect.layerOptions);
            const StateBounds& state = m_priced.state(prospect.stateOptions);
            if (const TimeAndMemory mean{m_bounds.meanSeconds(any, layers, state),
                                         m_bounds.memoryBytes(any, layers, state)};
                isOpen(mean, std::ssize(m_pruner.m_choices.schedules)))
                siftGroups(prospect, mean.bytes);
        }
        return std::move(m_open);
    }

private:
    bool isOpen(TimeAndMemory bound, std::int64_t strategies = 1)
    {
        const PruneVerdict verdict = m_frontier.verdictOf(m_style, withMargin(bound));
        m_closed[verdict] += verdict == PruneVerdict::Open ? 0 : strategies;
        return verdict == PruneVerdict::Open;
    }

    bool isOffered(ScheduleSet kinds, const Prospect& prospect, std::int64_t strategies = 1)
    {
        const bool offers = (kinds & prospect.schedules).any();
        m_closed[PruneVerdict::Vetoed] += offers ? 0 : strategies;
        return offers;
    }

    void siftGroups(const Prospect& prospect, double meanBytes)
    {
        m_pruner.groupSchedules();
        for (const ScheduleGroup& group : m_pruner.m_groups) {
            if (!isOffered(group.kinds, prospect, std::ssize(group.schedules)))
                continue;
            const LayerBounds& layers = m_priced.layers(prospect.layerOptions, group.average.backward);
            if (const TimeAndMemory mean{
                    m_bounds.meanSeconds(group.average, layers, m_priced.state(prospect.stateOptions)), meanBytes};
                isOpen(mean, std::ssize(group.schedules)))
                siftSchedules(group, prospect, layers, mean);
        }
    }

    void siftSchedules(const ScheduleGroup& group, const Prospect& prospect, const LayerBounds& layers,
                       TimeAndMemory mean)
    {
        const StateBounds& state = m_priced.state(prospect.stateOptions);
        const double meanUpdate = m_bounds.updateSeconds(group.average, layers, state);
        constexpr double beyondMargin = 1.001;
        const double enoughBytes = beyondMargin * m_frontier.bytesToBeat(m_style, withMargin(mean).seconds);
        for (const int schedule : group.schedules) {
            if (!isOffered(m_pruner.m_schedules[schedule].kind, prospect))
                continue;
            const Pick pick{schedule, prospect.layerOptions, prospect.stateOptions};
            const auto [one, other] = m_pruner.summariesOf(pick);
            const auto least = [&](auto boundOf, auto... more) {
                const double first = (m_bounds.*boundOf)(*one, layers, state, more...);
                return one == other ? first : std::min(first, (m_bounds.*boundOf)(*other, layers, state, more...));
            };
            const double bytes = least(&LowerBounds::memoryBytes, enoughBytes);
            if (!isOpen({mean.seconds, bytes}))
                continue;
            const double enough =
                beyondMargin * m_frontier.secondsToBeat(m_style, withMargin({0, bytes}).bytes) - meanUpdate;
            const double passes = least(&LowerBounds::passSeconds, enough);
            if (!isOpen({passes + meanUpdate, bytes}))
                continue;
            if (const TimeAndMemory bound{std::max(mean.seconds, passes + least(&LowerBounds::updateSeconds)), bytes};
                isOpen(bound))
                m_open.push_back({pick, withMargin(bound)});
        }
    }

    Pruner& m_pruner;
    ChoiceBounds& m_priced;
    const LowerBounds& m_bounds;
    const Frontier& m_frontier;
    PruneCounts& m_closed;
    ParallelismStyle m_style;
    std::vector<Candidate> m_open;
};

void Pruner::prepare(const Choices& choices)
{
    m_choices = choices;
    m_priced.begin(choices);
    m_groups.clear();
    m_schedules.clear();
    m_balanced.clear();
    if (m_knownSummaries.size() > mostSummariesKept)
        m_knownSummaries.clear();
}

void Pruner::groupSchedules()
{
    if (!m_groups.empty())
        return;
    EnumArray<Backward, ScheduleGroup> groups;
    for (int index = 0; index < std::ssize(m_choices.schedules); ++index) {
        m_choices.schedules[index].applyTo(m_scenario.strategy);
        ScheduleGroup& group = groups[backwardOf(m_scenario.strategy)];
        group.schedules.push_back(index);
        group.kinds |= m_schedules.emplace_back(ScheduleFacts{scheduleSetOf(m_scenario.strategy)}).kind;
    }
    for (const Backward backward : allOf<Backward>()) {
        if (!groups[backward].schedules.empty())
            m_groups.emplace_back(std::move(groups[backward])).average =
                averageSummaryOf(m_scenario, m_priced.bounds().kinds(), backward);
    }
}

const ScheduleSummary& Pruner::statedSummaryOf(int schedule)
{
    const ScheduleSummary*& summary = m_schedules[schedule].summary;
    if (summary == nullptr) {
        m_choices.schedules[schedule].applyTo(m_scenario.strategy);
        summary = &summaryOf({});
    }
    return *summary;
}

const ScheduleSummary& Pruner::summaryOf(const std::vector<int>& split)
{
    const Strategy& strategy = m_scenario.strategy;
    const PipelineShape shape{strategy.pp, microBatchCount(m_scenario), chunksOf(strategy), false,
                              pairsForExperts(strategy)};
    const auto [known, isNew] = m_knownSummaries.try_emplace({scheduleOf(strategy), shape, split});
    if (isNew)
        known->second = shardscope::summaryOf(m_scenario, m_priced.bounds().kinds(),
                                              split.empty() ? statedSplit(m_scenario) : split);
    return known->second;
}

std::array<const ScheduleSummary*, 2> Pruner::summariesOf(const Pick& pick)
{
    const ScheduleSummary* stated = &statedSummaryOf(pick.schedule);
    Strategy& strategy = m_scenario.strategy;
    if (!strategy.balanceStages && !m_scenario.stack.balancesStages)
        return {stated, stated};
    // A balanced split goes by the layers' times, and so changes with their memory options.
    const ScheduleSummary*& balanced = m_balanced[{pick.schedule, pick.layerOptions}];
    if (balanced == nullptr) {
        m_choices.schedules[pick.schedule].applyTo(strategy);
        m_choices.layerOptions[pick.layerOptions].applyTo(strategy);
        balanced = &summaryOf(splitOf(m_scenario, m_cache));
    }
    return {balanced, strategy.balanceStages ? stated : balanced};
}

/// By their lower bounds. Those that cannot fit with any schedule are left out.
std::vector<Pick> Pruner::optionsFastestFirst(const Frontier& frontier)
{
    const LowerBounds& bounds = m_priced.bounds();
    const ScheduleSummary& average = m_groups.front().average;
    const auto layerCount = static_cast<int>(m_choices.layerOptions.size());
    std::vector<std::pair<double, int>> order;
    for (int stateOptions = 0; stateOptions < std::ssize(m_choices.stateOptions); ++stateOptions) {
        for (int layerOptions = 0; layerOptions < layerCount; ++layerOptions) {
            const LayerBounds& layers = m_priced.layers(layerOptions, average.backward);
            const StateBounds& state = m_priced.state(stateOptions);
            if (frontier.mayFit(bounds.memoryBytes(average, layers, state)))
                order.emplace_back(bounds.meanSeconds(average, layers, state),
                                   stateOptions * layerCount + layerOptions);
        }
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
            const auto [kind, chunks, overlaps] = m_choices.schedules[schedule];
            const int passesEach = traitsOf(kind).isLooped ? chunks : traitsOf(kind).isVShaped ? 2 : 1;
            if (schedule == 0 || std::has_single_bit(static_cast<unsigned>(chunks)))
                walks.push_back({&group, schedule, leastEffort + plainPasses * passesEach});
        }
    }
    return walks;
}

std::vector<Pick> Pruner::samples(const Frontier& frontier, std::int64_t effort)
{
    groupSchedules();
    const std::span<const ScheduleChoice> schedules = m_choices.schedules;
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
                    return frontier.mayFit(
                        m_priced.bounds().memoryBytes(statedSummaryOf(walk.schedule),
                                                      m_priced.layers(pick.layerOptions, walk.group->average.backward),
                                                      m_priced.state(pick.stateOptions)));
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

std::vector<Candidate> Pruner::openCandidates(std::span<const Prospect> prospects, const Frontier& frontier,
                                              PruneCounts& closed)
{
    if (prospects.empty())
        return {};
    std::vector<Candidate> open = Pruning(*this, frontier, closed).run(prospects);
    std::ranges::sort(open, {}, [&](const Candidate& candidate) {
        const auto& [pick, bound] = candidate;
        const bool mayFit = frontier.mayFit(bound.bytes);
        return std::tuple(!mayFit, mayFit ? bound.seconds : bound.bytes, pick.layerOptions, pick.stateOptions,
                          pick.schedule);
    });
    return open;
}

} // namespace shardscope
