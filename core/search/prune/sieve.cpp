#include "core/search/prune/sieve.h"

#include "core/engine/balance.h"

#include <bit>

namespace shardscope {
namespace {

/// Setting a simulation up takes about as long as running this many forward passes with their backward ones.
constexpr std::int64_t leastEffort = 800;

/// Some 20 MB.
constexpr std::size_t mostOutlinesKept = 8000;

} // namespace

/// Each floor is dearer and higher than the one before, and is worked out only if that one leaves the way open.
class Sieve::Sifting {
public:
    Sifting(Sieve& sieve, const Frontier& frontier, ProspectCounts& closed)
        : m_sieve(sieve),
          m_floors(sieve.m_floors),
          m_frontier(frontier),
          m_closed(closed),
          m_style(styleOf(sieve.m_scenario.strategy))
    {
    }

    std::vector<Candidate> run() &&
    {
        for (const ScheduleGroup& group : m_sieve.m_groups) {
            const std::int64_t schedules = std::ssize(group.schedules);
            for (int state = 0; state < std::ssize(m_sieve.m_states); ++state) {
                if (!isOpen(m_sieve.meanFloor(group, group.leastLayers, state), schedules * std::ssize(group.layers)))
                    continue;
                for (int layers = 0; layers < std::ssize(group.layers); ++layers) {
                    if (const Standing mean = m_sieve.meanFloor(group, group.layers[layers], state);
                        isOpen(mean, schedules))
                        siftSchedules(group, {0, layers, state}, mean);
                }
            }
        }
        return std::move(m_open);
    }

private:
    /// The engine rounds to nanoseconds and bytes, and floors do not. Being strictly lower also keeps every tie in.
    static Standing withMargin(Standing floor)
    {
        constexpr double timeMargin = 1e-4;
        constexpr double marginBytes = 16;
        return {floor.seconds * (1 - timeMargin), floor.bytes * (1 - 1e-12) - marginBytes};
    }

    bool isOpen(Standing floor, std::int64_t strategies = 1)
    {
        const Prospect prospect = m_frontier.prospectOf(m_style, withMargin(floor));
        m_closed[prospect] += prospect == Prospect::Open ? 0 : strategies;
        return prospect == Prospect::Open;
    }

    void siftSchedules(const ScheduleGroup& group, Pick pick, Standing mean)
    {
        const LayerFloors& layers = group.layers[pick.layerSavers];
        const StateFloors& state = m_sieve.m_states[pick.stateSavers];
        const double meanUpdate = m_floors.updateSeconds(group.average, layers, state);
        for (const int schedule : group.schedules) {
            pick.schedule = schedule;
            const auto [one, other] = m_sieve.outlinesOf(pick);
            const auto least = [&](auto floorOf) {
                const double first = (m_floors.*floorOf)(*one, layers, state);
                return one == other ? first : std::min(first, (m_floors.*floorOf)(*other, layers, state));
            };
            const double bytes = least(&Floors::memoryBytes);
            if (!isOpen({mean.seconds, bytes}))
                continue;
            const double passes = least(&Floors::passSeconds);
            if (!isOpen({passes + meanUpdate, bytes}))
                continue;
            if (const Standing floor{std::max(mean.seconds, passes + least(&Floors::updateSeconds)), bytes};
                isOpen(floor))
                m_open.push_back({pick, withMargin(floor)});
        }
    }

    Sieve& m_sieve;
    const Floors& m_floors;
    const Frontier& m_frontier;
    ProspectCounts& m_closed;
    Style m_style;
    std::vector<Candidate> m_open;
};

void Sieve::prepare(const Choices& choices)
{
    m_choices = &choices;
    m_outlines.clear();
    m_balanced.clear();
    if (m_knownOutlines.size() > mostOutlinesKept)
        m_knownOutlines.clear();
    Tally<Backward, std::vector<int>> schedules;
    for (int index = 0; index < std::ssize(choices.schedules); ++index) {
        choices.schedules[index].applyTo(m_scenario.strategy);
        m_outlines.push_back(&outlineOf({}));
        schedules[backwardOf(scheduleOf(m_scenario.strategy))].push_back(index);
    }
    m_groups.clear();
    m_floors.placeStages();
    for (const Backward backward : allOf<Backward>()) {
        if (schedules[backward].empty())
            continue;
        ScheduleGroup& group = m_groups.emplace_back();
        group.schedules = std::move(schedules[backward]);
        group.average = averageOutlineOf(m_scenario, m_floors.kinds(), backward);
        for (const LayerSavers& savers : choices.layerSavers) {
            savers.applyTo(m_scenario.strategy);
            group.layers.push_back(m_floors.layerFloors(backward));
        }
        group.leastLayers = leastOf(group.layers);
    }
    m_states.clear();
    for (const StateSavers& savers : choices.stateSavers) {
        const Strategy& strategy = m_scenario.strategy;
        const bool regroups =
            m_states.empty() || savers.zero != strategy.zero || savers.shardGroup != strategy.shardGroup;
        savers.applyTo(m_scenario.strategy);
        if (regroups)
            m_floors.placeStages();
        m_states.push_back(m_floors.stateFloors(m_groups.front().leastLayers));
    }
}

const Outline& Sieve::outlineOf(const std::vector<int>& split)
{
    const Strategy& strategy = m_scenario.strategy;
    const PipelineShape shape{strategy.pp, microBatchCount(m_scenario), chunksOf(strategy)};
    const auto [known, isNew] = m_knownOutlines.try_emplace({scheduleOf(strategy), shape, split});
    if (isNew)
        known->second =
            shardscope::outlineOf(m_scenario, m_floors.kinds(), split.empty() ? statedSplit(m_scenario) : split);
    return known->second;
}

std::array<const Outline*, 2> Sieve::outlinesOf(const Pick& pick)
{
    const Outline* stated = m_outlines[pick.schedule];
    Strategy& strategy = m_scenario.strategy;
    if (!strategy.balanceStages && !m_scenario.stack.balancesStages)
        return {stated, stated};
    // A balanced split goes by the layers' times, and so changes with their savers.
    const Outline*& balanced = m_balanced[{pick.schedule, pick.layerSavers}];
    if (balanced == nullptr) {
        m_choices->schedules[pick.schedule].applyTo(strategy);
        m_choices->layerSavers[pick.layerSavers].applyTo(strategy);
        balanced = &outlineOf(splitOf(m_scenario, m_cache));
    }
    return {balanced, strategy.balanceStages ? stated : balanced};
}

Standing Sieve::meanFloor(const ScheduleGroup& group, const LayerFloors& layers, int stateSavers) const
{
    const StateFloors& state = m_states[stateSavers];
    return {m_floors.passSeconds(group.average, layers, state) + m_floors.updateSeconds(group.average, layers, state),
            m_floors.memoryBytes(group.average, layers, state)};
}

/// Roughly, by adding what each of the two costs alone. Those that cannot fit with any schedule are left out.
std::vector<Pick> Sieve::saversFastestFirst(const Frontier& frontier) const
{
    const ScheduleGroup& group = m_groups.front();
    std::vector<double> layerSeconds;
    layerSeconds.reserve(group.layers.size());
    for (const LayerFloors& layers : group.layers)
        layerSeconds.push_back(m_floors.passSeconds(group.average, layers, m_states.front()));
    std::vector<std::pair<double, int>> order;
    const auto layerCount = static_cast<int>(group.layers.size());
    for (int state = 0; state < std::ssize(m_states); ++state) {
        const Standing alone = meanFloor(group, group.leastLayers, state);
        for (int layers = 0; layers < layerCount && frontier.mayFit(alone.bytes); ++layers)
            order.emplace_back(alone.seconds + layerSeconds[layers], state * layerCount + layers);
    }
    std::ranges::sort(order);
    std::vector<Pick> picks;
    picks.reserve(order.size());
    for (const auto& [seconds, index] : order)
        picks.push_back({0, index % layerCount, index / layerCount});
    return picks;
}

/// One schedule's way through the savers.
struct Sieve::Walk {
    const ScheduleGroup* group;
    int schedule;
    std::int64_t effortEach;
    std::size_t next = 0;
};

std::vector<Sieve::Walk> Sieve::sampledSchedules() const
{
    const std::int64_t plainPasses = std::int64_t{microBatchCount(m_scenario)} * m_scenario.strategy.pp;
    std::vector<Walk> walks;
    for (const ScheduleGroup& group : m_groups) {
        for (const int schedule : group.schedules) {
            const auto [kind, chunks] = m_choices->schedules[schedule];
            const int passesEach = kind == Schedule::Interleaved ? chunks : isVShaped(kind) ? 2 : 1;
            if (schedule == 0 || std::has_single_bit(static_cast<unsigned>(chunks)))
                walks.push_back({&group, schedule, leastEffort + plainPasses * passesEach});
        }
    }
    return walks;
}

std::vector<Pick> Sieve::samples(const Frontier& frontier, std::int64_t effort) const
{
    const std::vector<ScheduleChoice>& schedules = m_choices->schedules;
    const auto usual = std::ranges::find(schedules, Schedule::OneForwardOneBackward, &ScheduleChoice::schedule);
    const Pick plainest{usual == schedules.end() ? 0 : static_cast<int>(usual - schedules.begin())};
    // 1F1B mostly repeats itself, and so costs far less than its count of passes.
    const std::int64_t plainPasses = std::int64_t{microBatchCount(m_scenario)} * m_scenario.strategy.pp;
    if (plainPasses > 8 * effort)
        return {};
    std::vector<Pick> picks{plainest};
    effort -= leastEffort + plainPasses;
    const std::vector<Pick> savers = effort > 0 ? saversFastestFirst(frontier) : std::vector<Pick>();
    // The schedules take turns, until each has run out of savers or the effort is spent.
    for (std::vector<Walk> walks = sampledSchedules(); !walks.empty();) {
        for (Walk& walk : walks) {
            const auto fitting = std::find_if(
                savers.begin() + static_cast<std::ptrdiff_t>(effort < walk.effortEach ? savers.size() : walk.next),
                savers.end(), [&](const Pick& pick) {
                    return frontier.mayFit(m_floors.memoryBytes(
                        *m_outlines[walk.schedule], walk.group->layers[pick.layerSavers], m_states[pick.stateSavers]));
                });
            walk.next = fitting - savers.begin() + 1;
            if (fitting == savers.end())
                continue;
            if (const Pick pick{walk.schedule, fitting->layerSavers, fitting->stateSavers}; pick != plainest) {
                picks.push_back(pick);
                effort -= walk.effortEach;
            }
        }
        std::erase_if(walks, [&](const Walk& walk) { return walk.next >= savers.size(); });
    }
    return picks;
}

std::vector<Candidate> Sieve::openCandidates(const Frontier& frontier, ProspectCounts& closed)
{
    std::vector<Candidate> open = Sifting(*this, frontier, closed).run();
    std::ranges::sort(open, {}, [&](const Candidate& candidate) {
        const auto& [pick, floor] = candidate;
        const bool mayFit = frontier.mayFit(floor.bytes);
        return std::tuple(!mayFit, mayFit ? floor.seconds : floor.bytes, pick.layerSavers, pick.stateSavers,
                          pick.schedule);
    });
    return open;
}

} // namespace shardscope
