#include "core/search/family_search.h"

#include "core/trainers/trainer_rules.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

/// About a quarter of a millisecond for each choice of degrees and micro-batch.
constexpr std::int64_t sampleEffort = 12'000;

/// Those that a row may name.
TrainerSet candidatesIn(const Scenario& scenario, const SearchSpace& space)
{
    TrainerSet candidates = space.offer == Offer::Unlabelled ? TrainerSet() : trainersCovering(scenario);
    if (space.trainer)
        candidates.insert(*space.trainer);
    return candidates;
}

} // namespace

FamilySearch::FamilySearch(Scenario scenario, const SearchSpace& space, const SearchOptions& options)
    : m_scenario(withoutWhatVaries(std::move(scenario), space)),
      m_space(space),
      m_options(options),

      m_mayPrune(options.coverage != Coverage::Exhaustive && !space.coversClasses() && boundsHoldFor(m_scenario.stack)),
      m_needsTrainer(space.offer == Offer::Startable && !space.coversClasses() && !trainersFor(m_scenario).empty()),
      m_starts(m_scenario, candidatesIn(m_scenario, space), space.trainerStacks, space.limited())
{
}

Rejections FamilySearch::run(const Family& family, Frontier frontier, bool isSampled, const Found& found)
{
    m_rejections = {};
    m_simulator.layers().clear();
    m_starts.forgetLayers();
    if (std::exchange(m_others, family.others) != family.others)
        m_spreads.clear();
    family.applyTo(m_scenario);
    const bool prunes = m_mayPrune && boundsHoldFor(m_scenario);
    for (const int pp : stageCountsOf(family, m_space)) {
        m_scenario.strategy.pp = pp;
        m_scenario.strategy.dp = family.gpus / family.tp / family.cp / pp;
        for (const ClassStrategies& classes : classChoicesOf(m_scenario, m_space)) {
            m_scenario.strategy.classes = classes;
            if (keepValidChoices(family) && !(prunes ? simulateBest(frontier, isSampled, found) : simulateAll(found)))
                return m_rejections;
        }
    }
    return m_rejections;
}

/// No rule ties two of the three choices together, so each is checked with the plainest of the others.
bool FamilySearch::keepValidChoices(const Family& family)
{
    Strategy& strategy = m_scenario.strategy;
    ScheduleChoice().applyTo(strategy);
    LayerOptions().applyTo(strategy);
    StateOptions().applyTo(strategy);
    strategy.layersPerStage.clear();
    m_choices = {scheduleChoicesOf(m_scenario, m_space), layerOptionsOf(m_scenario, m_space),
                 stateOptionsOf(m_scenario, m_space)};
    if (family.fillsGaps)
        keepGapSchedules(m_choices.schedules, family, m_space);
    if (const std::optional<Rule> rule = firstBrokenRule(m_scenario)) {
        m_rejections.broken[*rule] += m_choices.count();
        return false;
    }
    auto& [schedules, layerOptions, stateOptions] = m_choices;
    keepValid(layerOptions, std::ssize(schedules) * std::ssize(stateOptions));
    keepValid(stateOptions, std::ssize(schedules) * std::ssize(layerOptions));
    strategy.layersPerStage = m_space.layersPerStage;
    keepValid(schedules, std::ssize(layerOptions) * std::ssize(stateOptions));
    return m_choices.count() > 0;
}

template <class Choice>
void FamilySearch::keepValid(std::vector<Choice>& choices, std::int64_t strategiesEach)
{
    std::erase_if(choices, [&](const Choice& choice) {
        choice.applyTo(m_scenario.strategy);
        const std::optional<Rule> rule = firstBrokenRule(m_scenario);
        if (rule)
            m_rejections.broken[*rule] += strategiesEach;
        return rule.has_value();
    });
    Choice().applyTo(m_scenario.strategy);
}

bool FamilySearch::isHopeless(const Pick* pick)
{
    using enum SettingId;
    Strategy& strategy = m_scenario.strategy;
    // The rules are asked about the even split. One trainer's objections are counted one by one.
    if (!m_needsTrainer || m_space.trainer || !m_space.layersPerStage.empty() || strategy.balanceStages ||
        m_scenario.stack.balancesStages || strategy.pp > layerCount(m_scenario.model))
        return false;
    ScheduleChoice().applyTo(strategy);
    (pick != nullptr ? m_choices.layerOptions[pick->layerOptions] : LayerOptions()).applyTo(strategy);
    (pick != nullptr ? m_choices.stateOptions[pick->stateOptions] : StateOptions()).applyTo(strategy);
    return pick != nullptr ? m_starts.isHopeless({Schedule, Chunks, OverlapExperts})
                           : m_starts.isHopeless({Schedule, Chunks, OverlapExperts, Recompute, RecomputeLayers,
                                                  ActivationBits, Zero, ShardGroup, Offload});
}

/// A trainer's rules tie the choices together, so they are checked for each strategy. Since only what is simulated
/// prunes others, the best that it can run is never lost.
bool FamilySearch::isOffered(const StartCheck::Verdict& verdict)
{
    if (const std::optional<Trainer> trainer = m_space.trainer) {
        if (verdict.trainers.contains(*trainer))
            return true;
        ++m_rejections.byTrainer[fmt::format("{}: {}", labelOf(*trainer),
                                             m_starts.firstObjection(*trainer, m_simulator.layers()))];
        return false;
    }
    const bool offers = !m_needsTrainer || !verdict.trainers.empty() || verdict.isAskedFor;
    m_rejections.unstartable += offers ? 0 : 1;
    return offers;
}

std::optional<Run> FamilySearch::simulate(const Pick& pick)
{
    m_choices.schedules[pick.schedule].applyTo(m_scenario.strategy);
    m_choices.layerOptions[pick.layerOptions].applyTo(m_scenario.strategy);
    m_choices.stateOptions[pick.stateOptions].applyTo(m_scenario.strategy);
    const StartCheck::Verdict verdict = m_starts.byRules(m_simulator.layers());
    if (!isOffered(verdict))
        return std::nullopt;
    const Totals totals = m_simulator.totals();
    if (totals.overflowsHost) {
        ++m_rejections.tooLargeForHost;
        return std::nullopt;
    }
    const TrainerSet trainers =
        totals.fits(m_options.headroom) ? m_starts.thatHoldIt(verdict.trainers, m_options.headroom) : verdict.trainers;
    if (m_needsTrainer && trainers.empty() && !verdict.isAskedFor) {
        ++m_rejections.tooLargeForTrainers;
        return std::nullopt;
    }
    return runOf(m_scenario, totals, m_options.headroom, trainers, m_spreads.of(m_scenario));
}

bool FamilySearch::simulateAll(const Found& found)
{
    for (int schedule = 0; schedule < std::ssize(m_choices.schedules); ++schedule) {
        for (int layers = 0; layers < std::ssize(m_choices.layerOptions); ++layers) {
            for (int state = 0; state < std::ssize(m_choices.stateOptions); ++state) {
                if (std::optional<Run> run = simulate({schedule, layers, state}); run && !found(std::move(*run)))
                    return false;
            }
        }
    }
    return true;
}

bool FamilySearch::simulateBest(Frontier& frontier, bool isSampled, const Found& found)
{
    std::int64_t left = m_choices.count();
    const auto take = [&](const Pick& pick) {
        std::optional<Run> run = simulate(pick);
        --left;
        if (run)
            frontier.add(*run);
        return !run || found(std::move(*run));
    };
    if (isHopeless(nullptr)) {
        m_rejections.unstartable += left;
        return true;
    }
    m_pruner.prepare(m_choices);
    const std::vector<Pick> samples = isSampled ? m_pruner.samples(frontier, sampleEffort) : std::vector<Pick>();
    if (!std::ranges::all_of(samples, take))
        return false;

    const ParallelismStyle style = styleOf(m_scenario.strategy);
    PruneCounts closed;
    for (const auto& [pick, bound] :
         m_pruner.openCandidates(frontier, closed, [this](const Pick& options) { return isHopeless(&options); })) {
        const PruneVerdict verdict = frontier.verdictOf(style, bound);
        ++closed[verdict];
        if (verdict == PruneVerdict::Open && std::ranges::find(samples, pick) == samples.end() && !take(pick))
            return false;
    }
    // A sample may have been counted too.
    const std::int64_t forHost = std::min(closed[PruneVerdict::TooLargeForHost], left);
    const std::int64_t tooLarge = std::min(closed[PruneVerdict::TooLarge], left - forHost);
    m_rejections.tooLargeForHost += forHost;
    m_rejections.tooLarge += tooLarge;
    const std::int64_t vetoed = std::min(closed[PruneVerdict::Vetoed], left - forHost - tooLarge);
    m_rejections.unstartable += vetoed;
    m_rejections.dominated += left - forHost - tooLarge - vetoed;
    return true;
}

} // namespace shardscope
