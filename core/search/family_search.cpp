#include "core/search/family_search.h"

#include "core/trainers/trainer_rules.h"

#include <fmt/format.h>

#include <numeric>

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

FamilySearch::FamilySearch(Scenario scenario, const SearchSpace& space, const SearchOptions& options,
                           const std::shared_ptr<OrderCache>& orders)
    : m_scenario(withoutWhatVaries(std::move(scenario), space)),
      m_space(space),
      m_options(options),

      m_mayPrune(options.coverage != Coverage::Exhaustive && !space.coversClasses() && boundsHoldFor(m_scenario.stack)),
      m_needsTrainer(space.offer == Offer::Startable && !space.coversClasses() && !trainersFor(m_scenario).empty()),
      m_simulator(m_scenario, Detail::TotalsOnly, orders),
      m_starts(m_scenario, orders, candidatesIn(m_scenario, space), space.trainerStacks, space.limited()),
      m_sieve(m_scenario, space.trainer ? TrainerSet{*space.trainer} : candidatesIn(m_scenario, space), space.limited())
{
}

Rejections FamilySearch::run(const Family& family, Frontier frontier, const IsSampled& isSampled, const Found& found)
{
    std::vector<Pipeline> pipelines = begin(family);
    const bool prunes = m_mayPrune && boundsHoldFor(m_scenario);
    Strategy& strategy = m_scenario.strategy;
    for (std::size_t size = 0; size < family.microBatches.size(); ++size) {
        strategy.microBatch = family.microBatches[size];
        m_simulator.layers().clear();
        m_pruner.forgetLayers();
        m_starts.forgetLayers();
        for (Pipeline& pipeline : pipelines) {
            if (!family.has(pipeline.dp, strategy.microBatch, m_space))
                continue;
            strategy.pp = pipeline.pp;
            strategy.dp = pipeline.dp;
            for (const ClassStrategies& classes : pipeline.classes) {
                strategy.classes = classes;
                m_choices = m_valid.list(m_rejections.broken);
                if (m_choices.count() > 0 &&
                    !(prunes ? simulateBest(pipeline, frontier, isSampled(size), found) : simulateAll(found)))
                    return m_rejections;
            }
        }
    }
    return m_rejections;
}

std::vector<FamilySearch::Pipeline> FamilySearch::begin(const Family& family)
{
    m_rejections = {};
    if (std::exchange(m_others, family.others) != family.others) {
        m_spreads.clear();
        m_sieve.forget();
    }
    family.applyTo(m_scenario);
    m_valid.begin(family);

    m_commonLayers.clear();
    m_commonBounds.forgetLayers();
    m_commonMultiple = 1;
    for (const int size : family.microBatches)
        m_commonMultiple = family.globalBatch % size == 0 ? std::lcm(m_commonMultiple, size) : m_commonMultiple;
    if (family.microBatches.size() == 1 || !pricesScale(m_scenario))
        m_commonMultiple = 0;

    std::vector<Pipeline> pipelines;
    Strategy& strategy = m_scenario.strategy;
    for (const int pp : stageCountsOf(family, m_space)) {
        strategy.pp = pp;
        strategy.dp = family.gpus / family.tp / family.cp / pp;
        pipelines.push_back({pp, strategy.dp, classChoicesOf(m_scenario, m_space)});
    }
    return pipelines;
}

void FamilySearch::applyMemoryOptions(int layerOptions, int stateOptions)
{
    m_choices.layerOptions[layerOptions].applyTo(m_scenario.strategy);
    m_choices.stateOptions[stateOptions].applyTo(m_scenario.strategy);
}

bool FamilySearch::sieves() const
{
    // The rules are asked about the even split.
    return (m_needsTrainer || m_space.trainer) && m_space.layersPerStage.empty() &&
           !m_scenario.strategy.balanceStages && !m_scenario.stack.balancesStages;
}

Prospects& FamilySearch::listProspects(Pipeline& pipeline)
{
    const bool asks = sieves();
    pipeline.trainers = asks ? m_sieve.allowingDegrees() : TrainerSet();
    if (asks && m_space.trainer && pipeline.trainers.empty())
        pipeline.objection = m_sieve.objectionToDegrees(*m_space.trainer);
    std::vector<Prospect> all;
    for (int state = 0; state < std::ssize(m_choices.stateOptions) && !(asks && pipeline.trainers.empty()); ++state) {
        for (int layers = 0; layers < std::ssize(m_choices.layerOptions); ++layers) {
            applyMemoryOptions(layers, state);
            if (const ScheduleSet schedules = asks ? m_sieve.schedulesOf(pipeline.trainers) : ~ScheduleSet();
                schedules.any())
                all.push_back({layers, state, schedules});
        }
    }
    const std::int64_t vetoed = m_choices.count() / std::ssize(m_choices.schedules) - std::ssize(all);
    Prospects& prospects = pipeline.prospects.emplace(m_scenario, m_commonBounds, all, vetoed);
    if (m_commonMultiple > 0)
        prospects.priceAt(m_commonMultiple, m_choices);
    return prospects;
}

std::vector<Prospect> FamilySearch::siftProspects(Pipeline& pipeline, const Frontier& frontier, PruneCounts& closed)
{
    const auto vet = [&](const Prospect& prospect) {
        applyMemoryOptions(prospect.layerOptions, prospect.stateOptions);
        return sieves() ? m_sieve.schedulesOf(m_sieve.allowingMemoryOptions(pipeline.trainers)) : prospect.schedules;
    };
    std::vector<Prospect> open =
        (pipeline.prospects ? *pipeline.prospects : listProspects(pipeline)).sift(frontier, vet, closed);
    for (const PruneVerdict verdict : allOf<PruneVerdict>())
        closed[verdict] *= std::ssize(m_choices.schedules);
    return open;
}

void FamilySearch::rejectUnstartable(std::int64_t count, std::string_view objection)
{
    if (!m_space.trainer)
        m_rejections.unstartable += count;
    else if (count > 0)
        m_rejections.byTrainer[fmt::format("{}: {}", labelOf(*m_space.trainer), objection)] += count;
}

/// A trainer's rules tie the choices together, so they are checked for each strategy. Since only what is simulated
/// prunes others, the best that it can run is never lost.
bool FamilySearch::isOffered(const StartCheck::Verdict& verdict)
{
    if (const std::optional<Trainer> trainer = m_space.trainer) {
        if (verdict.trainers.contains(*trainer))
            return true;
        rejectUnstartable(1, m_starts.firstObjection(*trainer, m_simulator.layers()));
        return false;
    }
    const bool offers = !m_needsTrainer || !verdict.trainers.empty() || verdict.isAskedFor;
    m_rejections.unstartable += offers ? 0 : 1;
    return offers;
}

std::optional<Run> FamilySearch::simulate(const Pick& pick)
{
    m_choices.schedules[pick.schedule].applyTo(m_scenario.strategy);
    applyMemoryOptions(pick.layerOptions, pick.stateOptions);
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

bool FamilySearch::simulateBest(Pipeline& pipeline, Frontier& frontier, bool isSampled, const Found& found)
{
    std::int64_t left = m_choices.count();
    const auto take = [&](const Pick& pick) {
        std::optional<Run> run = simulate(pick);
        --left;
        if (run)
            frontier.add(*run);
        return !run || found(std::move(*run));
    };
    PruneCounts closed;
    const std::vector<Prospect> prospects = siftProspects(pipeline, frontier, closed);
    isSampled = isSampled && !(sieves() && pipeline.trainers.empty());
    m_pruner.prepare(m_choices);
    const std::vector<Pick> samples = isSampled ? m_pruner.samples(frontier, sampleEffort) : std::vector<Pick>();
    if (!std::ranges::all_of(samples, take))
        return false;

    const ParallelismStyle style = styleOf(m_scenario.strategy);
    for (const auto& [pick, bound] : m_pruner.openCandidates(prospects, frontier, closed)) {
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
    rejectUnstartable(vetoed, pipeline.objection.empty() ? "it lacks that schedule or those memory options"
                                                         : pipeline.objection);
    m_rejections.dominated += left - forHost - tooLarge - vetoed;
    return true;
}

} // namespace shardscope
