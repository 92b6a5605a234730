#include "core/search/candidates.h"

#include "core/base/ranges.h"
#include "core/base/units.h"
#include "core/plan/classes.h"
#include "core/plan/validity.h"

#include <fmt/format.h>

#include <numbers>
#include <utility>

namespace shardscope {
namespace {

constexpr std::int64_t mostFamilies = 2'000'000;

/// The allowed choices; only the first of them unless it `matters`.
template <class Choice>
std::vector<Choice> choicesIn(const SearchSpace& space, SettingId dimension, bool matters = true)
{
    std::vector<Choice> choices;
    for (int index = 0; index < std::ssize(settingOf(dimension).domain.names) && (matters || choices.empty());
         ++index) {
        if (space.allowed[dimension].contains(index))
            choices.push_back(static_cast<Choice>(index));
    }
    return choices;
}

std::vector<int> allowedDivisors(int number, const Allowed& allowed)
{
    return filtered(divisorsOf(number), [&](int divisor) { return allowed.contains(divisor); });
}

/// A searched setting that is not named here is still searched, as a part of the family.
const std::vector<const Setting*>& otherSearchedSettings()
{
    using enum SettingId;
    static const std::vector<const Setting*> others =
        filtered(settingsBeyond({GlobalBatch,
                                 Dp,
                                 Tp,
                                 Pp,
                                 Cp,
                                 Ep,
                                 MicroBatch,
                                 SequenceParallel,
                                 ContextMethod,
                                 OverlapExperts,
                                 Schedule,
                                 Chunks,
                                 Zero,
                                 ShardGroup,
                                 Recompute,
                                 RecomputeLayers,
                                 ActivationBits,
                                 Embedding,
                                 Mlp,
                                 Transformer}),
                 [](const Setting* setting) { return setting->has(Use::Searched); });
    return others;
}

/// Every choice that is allowed; of a count, its default and the values that a limit names.
std::vector<int> valuesToTry(const Setting& setting, const SearchSpace& space)
{
    constexpr int mostCounts = 64;
    const Allowed& allowed = space.allowed[setting.id];
    const auto least = static_cast<int>(setting.domain.minimum);
    const auto most = static_cast<int>(std::min<double>(setting.domain.maximum, least + mostCounts));
    return allowed.isAny() && setting.domain.names.empty() ? std::vector{static_cast<int>(setting.defaultValue())}
                                                           : allowed.between(least, most);
}

std::vector<Family> withOtherSettings(const Family& family, const SearchSpace& space)
{
    std::vector variants{family};
    for (std::size_t index = 0; index < family.others.size(); ++index) {
        for (Family variant : std::exchange(variants, {})) {
            for (const int value : valuesToTry(*family.others[index].first, space)) {
                variant.others[index].second = value;
                variants.push_back(variant);
            }
        }
    }
    return variants;
}

void addVariants(std::vector<Family>& families, Family family, std::span<const int> eps, const SearchSpace& space)
{
    for (const int ep : eps) {
        for (const bool sequenceParallel : choicesIn<bool>(space, SettingId::SequenceParallel, family.tp > 1)) {
            for (const auto method : choicesIn<ContextMethod>(space, SettingId::ContextMethod, family.cp > 1)) {
                family.ep = ep;
                family.sequenceParallel = sequenceParallel;
                family.contextMethod = method;
                std::ranges::move(withOtherSettings(family, space), std::back_inserter(families));
            }
        }
    }
}

/// In rising order each family would beat the one before, and little could be pruned. Stepping by the golden ratio
/// spreads the first few over the whole range.
void scatter(std::span<Family> families)
{
    std::vector<Family> ordered(std::move_iterator(families.begin()), std::move_iterator(families.end()));
    auto stride = static_cast<std::size_t>(static_cast<double>(ordered.size()) / std::numbers::phi) + 1;
    while (!ordered.empty() && std::gcd(stride, ordered.size()) > 1)
        ++stride;
    for (std::size_t index = 0; index < ordered.size(); ++index)
        families[index] = std::move(ordered[index * stride % ordered.size()]);
    // Wider tp is seldom fast, and goes quickly once there is something good to hold it against.
    constexpr int usualTp = 8;
    std::ranges::stable_partition(families, [](const Family& family) { return family.tp <= usualTp; });
}

/// Those with little cp come first, since they are the likeliest to be near the front everywhere along it.
void addFamilies(std::vector<Family>& families, Family family, const Model& model, const SearchSpace& space)
{
    const std::optional<Experts> experts = expertsOf(model);
    const std::vector<int> eps = space.allowed[SettingId::Ep].among(divisorsOf(experts ? experts->count : 1));
    const std::vector<int> sizes = space.allowed[SettingId::MicroBatch].among(divisorsOf(family.globalBatch));
    family.smallestMicroBatch = sizes.empty() ? 1 : sizes.front();
    std::size_t withEachSize = sumOf(families, [](const Family& known) { return known.microBatches.size(); });
    for (const int cp : allowedDivisors(family.gpus, space.allowed[SettingId::Cp])) {
        const std::size_t first = families.size();
        family.cp = cp;
        for (const int tp : allowedDivisors(family.gpus / cp, space.allowed[SettingId::Tp])) {
            family.tp = tp;
            const std::vector<int> stageCounts = stageCountsOf(family, space);
            family.microBatches = filtered(sizes, [&](int size) {
                return std::ranges::any_of(stageCounts,
                                           [&](int pp) { return family.has(family.gpus / tp / cp / pp, size, space); });
            });
            const std::size_t before = families.size();
            if (!family.microBatches.empty())
                addVariants(families, family, eps, space);
            withEachSize += (families.size() - before) * family.microBatches.size();
            if (withEachSize > mostFamilies)
                throw InputError(
                    {}, "search",
                    fmt::format("GPUs, batch, micro-batch, tp, cp and ep combine in more than the limit of {} ways",
                                formatGrouped(mostFamilies)),
                    "Bound some of them");
        }
        scatter(std::span(families).subspan(first));
    }
}

std::vector<ClassStrategy> methodsOf(const Scenario& scenario, const SearchSpace& space, LayerClass layers)
{
    const Allowed& allowed = space.allowed[settingOf(layers)];
    if (allowed.isAny() || !hasClass(scenario.model, layers))
        return {{}};
    const Strategy& strategy = scenario.strategy;
    std::vector<ClassStrategy> choices;
    for (const int index : choicesIn<int>(space, settingOf(layers))) {
        const ClassStrategy own = classStrategyAt(index);
        // Where one of two levels has a single device, the pair is the same as the other method alone.
        const int inside = insideDevicesOf(scenario, own);
        const ShardingMethod alone = inside == 1 ? own.across : own.inside;
        const bool repeats = own.inside != own.across && (inside == 1 || inside == devicesPerStage(strategy)) &&
                             allowed.contains(indexOf(ClassStrategy{alone, alone}));
        const bool hasOtherDegrees =
            own.isOwn() && layers == mainClassOf(scenario.model) &&
            (groupsUsing(scenario, own, ShardingMethod::Tp).ranks != strategy.tp || strategy.ep > 1);
        // A method that was asked for by name stays, so that it is refused with a reason.
        const bool applies = allowed.single() || (allowsMethod(scenario.model, layers, own.inside) &&
                                                  allowsMethod(scenario.model, layers, own.across));
        if (applies && !repeats && !hasOtherDegrees)
            choices.push_back(own);
    }
    return choices;
}

} // namespace

bool Family::has(int dp, int microBatch, const SearchSpace& space) const
{
    const std::int64_t atOnce = std::int64_t{dp} * microBatch;
    if (globalBatch % atOnce != 0)
        return microBatch == smallestMicroBatch;
    return space.allowed[SettingId::MicroBatches].contains(static_cast<int>(globalBatch / atOnce));
}

void Family::applyTo(Scenario& scenario) const
{
    scaleTo(scenario.cluster, gpus);
    scenario.workload.globalBatch = globalBatch;
    Strategy& strategy = scenario.strategy;
    strategy.microBatch = smallestMicroBatch;
    strategy.tp = tp;
    strategy.cp = cp;
    strategy.ep = ep;
    strategy.sequenceParallel = sequenceParallel;
    strategy.contextMethod = contextMethod;
    strategy.balanceStages = balancesStages;
    for (const auto& [setting, value] : others)
        setting->set(scenario, value);
}

void ScheduleChoice::applyTo(Strategy& strategy) const
{
    strategy.schedule = schedule;
    strategy.chunks = chunks;
    strategy.overlapsExperts = overlapsExperts;
}

ScheduleSet scheduleSetOf(const Strategy& strategy)
{
    return ScheduleSet().set(2 * static_cast<std::size_t>(scheduleOf(strategy)) + (pairsForExperts(strategy) ? 1 : 0));
}

void LayerOptions::applyTo(Strategy& strategy) const
{
    strategy.recompute = recompute;
    strategy.recomputeLayers = recomputeLayers;
    strategy.activationBits = activationBits;
}

void StateOptions::applyTo(Strategy& strategy) const
{
    strategy.zero = zero;
    strategy.shardGroup = shardGroup;
    strategy.offload = offload;
}

std::vector<Family> sizesOf(const Scenario& scenario, const SearchSpace& space)
{
    const auto listedOr = [&](SettingId dimension, int own) {
        return space.allowed[dimension].isAny() ? std::vector{own} : space.allowed[dimension].among({});
    };
    const std::vector<int> counts = listedOr(SettingId::Gpus, deviceCount(scenario.cluster));
    const std::vector<int> batches = listedOr(SettingId::GlobalBatch, scenario.workload.globalBatch);
    if (counts.size() * batches.size() > mostSizes)
        throw InputError({}, "GPUs",
                         fmt::format("{} GPU counts × {} batches are more than the limit of {} in one search",
                                     counts.size(), batches.size(), mostSizes),
                         "List fewer");
    if (isMixed(scenario.cluster) && counts != std::vector{deviceCount(scenario.cluster)})
        throw InputError(scenario.cluster.name, "GPUs", "a cluster of several kinds of node cannot be scaled",
                         "Leave the GPU count as it is");
    Family family;
    for (const Setting* other : otherSearchedSettings()) {
        const std::vector<int> values = valuesToTry(*other, space);
        family.others.emplace_back(other, values.empty() ? static_cast<int>(other->defaultValue()) : values.front());
    }
    std::vector<Family> sizes;
    for (const int gpus : counts) {
        for (const int batch : batches) {
            family.gpus = gpus;
            family.globalBatch = batch;
            sizes.push_back(family);
        }
    }
    return sizes;
}

std::vector<Family> familiesOf(const Scenario& scenario, const SearchSpace& space)
{
    std::vector<Family> families;
    const bool balancesApart =
        isMixed(scenario.cluster) && space.covers(StagePlans::Own) && space.layersPerStage.empty();
    for (Family family : sizesOf(scenario, space)) {
        family.balancesStages = scenario.strategy.balanceStages && !balancesApart;
        if (space.covers(StagePlans::Uniform))
            addFamilies(families, family, scenario.model, space);
        family.balancesStages = family.fillsGaps = true;
        if (balancesApart)
            addFamilies(families, family, scenario.model, space);
    }
    return families;
}

std::vector<int> stageCountsOf(const Family& family, const SearchSpace& space)
{
    const int devices = family.gpus / family.tp / family.cp;
    std::vector<int> counts = allowedDivisors(devices, space.allowed[SettingId::Pp]);
    std::erase_if(counts, [&](int pp) {
        return !space.allowed[SettingId::Dp].contains(devices / pp) || (family.fillsGaps && pp == 1);
    });
    return counts;
}

std::vector<ClassStrategies> classChoicesOf(const Scenario& scenario, const SearchSpace& space)
{
    std::vector<ClassStrategies> choices(1);
    for (const LayerClass layers : allOf<LayerClass>()) {
        std::vector<ClassStrategies> longer;
        for (const ClassStrategy& own : methodsOf(scenario, space, layers)) {
            for (ClassStrategies& choice : choices) {
                choice[layers] = own;
                longer.push_back(choice);
            }
        }
        choices = std::move(longer);
    }
    return choices;
}

namespace {

std::vector<Schedule> schedulesIn(const SearchSpace& space)
{
    std::vector<Schedule> schedules = choicesIn<Schedule>(space, SettingId::Schedule);
    if (const Allowed& allowed = space.allowed[SettingId::Schedule]; allowed.isAny() || allowed.isDefault())
        std::erase_if(schedules, [](Schedule schedule) { return traitsOf(schedule).isSearchedOnRequest; });
    return schedules;
}

std::vector<ScheduleChoice> ordersOfPasses(const Scenario& scenario, const SearchSpace& space)
{
    const int pp = scenario.strategy.pp;
    const Allowed& chunks = space.allowed[SettingId::Chunks];
    const std::vector<Schedule> schedules = schedulesIn(space);
    std::vector<ScheduleChoice> choices;
    for (const Schedule schedule : schedules) {

        if (traitsOf(schedule).isLooped) {
            // The embedding and the head can each make up a chunk.
            for (const int count : chunks.between(2, std::max(2, (layerCount(scenario.model) + 2) / pp))) {
                if (count > 1 || choices.empty())
                    choices.push_back({schedule, count});
            }
        } else if (chunks.contains(traitsOf(schedule).isVShaped ? 2 : 1) ||
                   (schedule == Schedule::DualPipe && chunks.contains(2))) {
            choices.push_back({schedule});
        }
    }
    if (pp > 1 || choices.empty())
        return choices;
    // On one stage they come down to 1F1B in one chunk, but for GPipe with several micro-batches. 1F1B goes first, to
    // win a tie.
    if (!chunks.contains(1) && schedules.size() > 1)
        return {};
    if (choices.size() == 1 || choices.front().schedule != Schedule::GPipe)
        return {choices.front()};
    return microBatchCount(scenario) > 1 ? std::vector{choices[1], choices[0]} : std::vector{choices[1]};
}

} // namespace

std::vector<ScheduleChoice> scheduleChoicesOf(const Scenario& scenario, const SearchSpace& space)
{
    std::vector<ScheduleChoice> choices;
    for (ScheduleChoice choice : ordersOfPasses(scenario, space)) {
        const bool canOverlap =
            scenario.strategy.ep > 1 &&
            (traitsOf(choice.schedule).alternates || (scenario.strategy.pp == 1 && choice.schedule != Schedule::GPipe));
        for (const bool overlaps : choicesIn<bool>(space, SettingId::OverlapExperts, canOverlap)) {
            choice.overlapsExperts = overlaps;
            choices.push_back(choice);
        }
    }
    return choices;
}

void keepGapSchedules(std::vector<ScheduleChoice>& choices, const Family& family, const SearchSpace& space)
{
    const bool isLimited = !space.allowed[SettingId::Schedule].isAny();
    const bool suitsOwnDegrees = family.ep == 1 && family.cp == 1 && !space.coversClasses();
    std::erase_if(choices, [&](const ScheduleChoice& choice) {
        const bool hasChunks = traitsOf(choice.schedule).hasChunks;
        const bool isUsual = choice.schedule == Schedule::OneForwardOneBackward || choice.schedule == Schedule::ZbV;
        return (!hasChunks && suitsOwnDegrees) || (!isLimited && !isUsual);
    });
}

std::vector<LayerOptions> layerOptionsOf(const Scenario& scenario, const SearchSpace& space)
{
    const std::vector<Recompute> kinds = choicesIn<Recompute>(space, SettingId::Recompute);
    const std::vector<int> allBits =
        space.allowed[SettingId::ActivationBits].between(0, 8 * static_cast<int>(bytesPerElement(Precision::Bf16)) - 1);
    std::vector<LayerOptions> options;
    for (const int layers :
         space.allowed[SettingId::RecomputeLayers].between(0, layerCount(scenario.model) / scenario.strategy.pp)) {
        for (const Recompute kind : kinds) {
            // Of some layers only, full recompute leaves the others as no recompute does.
            if (layers > 0 && kind == Recompute::Full && kinds.front() == Recompute::None)
                continue;
            for (const int bits : allBits)
                options.push_back({kind, layers, bits});
        }
    }
    return options;
}

std::vector<StateOptions> stateOptionsOf(const Scenario& scenario, const SearchSpace& space)
{
    const Strategy& strategy = scenario.strategy;
    const int replicas = strategy.dp * strategy.cp;
    const bool copiesExperts = expertsOf(scenario.model) && strategy.tp > expertTp(scenario) * strategy.ep;
    const bool followsZero = !hasOwnStrategy(scenario, mainClassOf(scenario.model));
    std::vector<Zero> stages = choicesIn<Zero>(space, SettingId::Zero, followsZero && (replicas > 1 || copiesExperts));
    if (strategy.pp > 1 && scenario.stack.pipelineKeepsWeights) {
        const auto sharding = std::ranges::find_if(stages, [](Zero zero) { return zero != Zero::Off; });
        stages.erase(sharding == stages.end() ? sharding : sharding + 1, stages.end());
    }
    // A group of one shards nothing, and a group of all is written 0.
    std::vector<int> groups = divisorsOf(replicas);
    groups.front() = 0;
    groups.resize(std::max<std::size_t>(1, groups.size() - 1));
    groups = space.allowed[SettingId::ShardGroup].among(groups);

    const std::vector<int> offloads = choicesIn<int>(space, SettingId::Offload);
    std::vector<StateOptions> options;
    for (const Zero zero : stages) {
        for (const int group : std::span(groups).first(zero == Zero::Off && !groups.empty() ? 1 : groups.size())) {
            for (const int offload : offloads)
                options.push_back({zero, group, offloadAt(offload)});
        }
    }
    return options;
}

} // namespace shardscope
