#include "core/search/space.h"

#include "core/plan/classes.h"
#include "core/presets/presets.h"
#include "core/trainers/trainer_info.h"

namespace shardscope {
namespace {

bool isSearchedByClass(const Scenario& scenario)
{
    return hasTables(scenario.model) || hasClassStrategies(scenario) || scenario.stack.hasForeignTraffic();
}

/// The last two are scenarios that stand for MAD-Max and for DistIR.
bool keepsWholeSpace(const Scenario& scenario)
{
    return isSearchedByClass(scenario) || isMixed(scenario.cluster) || !scenario.model.profiles.empty() ||
           scenario.stack.flatRates || scenario.stack.name == distirRunConventions().stack;
}

Allowed schedulesOf(TrainerSet trainers)
{
    std::vector<int> schedules;
    for (const Schedule schedule : allOf<Schedule>()) {
        const auto hasIt = [&](Trainer trainer) {
            return trainers.contains(trainer) && infoOf(trainer).schedules.contains(schedule);
        };
        if (std::ranges::any_of(allOf<Trainer>(), hasIt))
            schedules.push_back(static_cast<int>(schedule));
    }
    return Allowed::only(schedules);
}

/// Every pair of methods, if the model has such layers.
Allowed everyMethodFor(const Model& model, LayerClass layers)
{
    return hasClass(model, layers) ? Allowed({{1, static_cast<int>(classStrategyNames.size()) - 1}})
                                   : Allowed::oneOf(0);
}

} // namespace

Allowed Allowed::only(std::span<const int> values)
{
    Allowed allowed;
    for (const int value : values)
        allowed.m_ranges.push_back({value, value});
    return allowed;
}

Allowed Allowed::asDefault() const
{
    Allowed same = *this;
    same.m_isDefault = true;
    return same;
}

std::optional<int> Allowed::single() const
{
    return m_ranges.size() == 1 && m_ranges[0].least == m_ranges[0].most ? std::optional(m_ranges[0].least)
                                                                         : std::nullopt;
}

bool Allowed::contains(int value) const
{
    return isAny() ||
           std::ranges::any_of(m_ranges, [value](Range range) { return range.least <= value && value <= range.most; });
}

std::vector<int> Allowed::among(std::vector<int> values) const
{
    std::erase_if(values, [this](int value) { return !contains(value); });
    for (const Range range : m_ranges) {
        if (range.least == range.most)
            values.push_back(range.least);
    }
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
}

std::vector<int> Allowed::between(int least, int most) const
{
    std::vector<int> values(std::max(0, most - least + 1));
    std::iota(values.begin(), values.end(), least);
    return among(std::move(values));
}

SearchSpace::SearchSpace()
{
    static const EnumArray<SettingId, Allowed> usual = [] {
        EnumArray<SettingId, Allowed> limits;
        for (const Setting* setting : settingsWith(Use::Searched)) {
            const Allowed plain = Allowed::oneOf(setting->defaultValue());
            if (setting->has(Use::SearchedOnRequest) || setting->has(Use::Lossy))
                limits[setting->id] = setting->has(Use::Lossy) ? plain.asDefault() : plain;
        }
        return limits;
    }();
    allowed = usual;
}

SettingSet SearchSpace::limited() const
{
    const SearchSpace usual;
    SettingSet named;
    for (const SettingId dimension : allOf<SettingId>()) {
        if (allowed[dimension] != usual.allowed[dimension] && !allowed[dimension].isDefault())
            named.insert(dimension);
    }
    return named;
}

TrainerSet trainersFor(const Scenario& scenario)
{
    return keepsWholeSpace(scenario) ? TrainerSet() : trainersCovering(scenario);
}

bool SearchSpace::coversClasses() const
{
    return std::ranges::any_of(allOf<LayerClass>(), [this](LayerClass layers) {
        const Allowed& methods = allowed[settingOf(layers)];
        return !methods.isAny() && methods.single() != 0;
    });
}

SearchSpace suitedTo(const Scenario& scenario, SearchSpace space)
{
    const SearchSpace usual;
    const auto isLimited = [&](SettingId dimension) { return space.allowed[dimension] != usual.allowed[dimension]; };
    const auto narrow = [&](SettingId dimension, const Allowed& allowed) {
        if (!isLimited(dimension))
            space.allowed[dimension] = allowed.asDefault();
    };
    // Its rules are applied to each strategy; this only spares going through what they would all refuse.
    if (const std::optional<Trainer> trainer = space.trainer) {
        narrow(SettingId::Schedule, schedulesOf({*trainer}));
        space.allowed[SettingId::StagePlans] = Allowed::oneOf(StagePlans::Uniform);
    }
    const bool infers = scenario.workload.mode == Mode::Inference;
    for (const Setting* setting : settingsWith(Use::TrainingOnly)) {
        if (infers && setting->has(Use::Searched))
            narrow(setting->id, Allowed::oneOf(setting->defaultValue()));
    }
    const bool byClass = isSearchedByClass(scenario) || space.coversClasses();
    if (byClass) {
        // A limit on one of these asks for the main class as dp, tp and ZeRO run it.
        if (std::ranges::any_of(std::array{SettingId::Cp, SettingId::Ep, SettingId::Zero, SettingId::ShardGroup},
                                isLimited))
            narrow(settingOf(mainClassOf(scenario.model)), Allowed::oneOf(0));
        for (const LayerClass layers : allOf<LayerClass>())
            narrow(settingOf(layers), everyMethodFor(scenario.model, layers));
        narrow(SettingId::Cp, Allowed::oneOf(1));
        narrow(SettingId::SequenceParallel, Allowed::oneOf(false));
        narrow(SettingId::OverlapExperts, Allowed::oneOf(false));
        narrow(SettingId::Offload, Allowed::oneOf(0));
    }
    const bool mayDiffer = isMixed(scenario.cluster) || !scenario.model.profiles.empty();
    narrow(SettingId::StagePlans,
           mayDiffer ? Allowed::oneOf(StagePlans::Uniform, StagePlans::Own) : Allowed::oneOf(StagePlans::Uniform));
    if (isMixed(scenario.cluster)) {
        narrow(SettingId::Offload, Allowed::oneOf(0));
        narrow(SettingId::Cp, Allowed::oneOf(1));
    }
    if (infers) {
        narrow(SettingId::Zero, Allowed::oneOf(Zero::Off, Zero::Weights));
        narrow(SettingId::Offload, Allowed::oneOf(0, indexOf(Offload{.weights = true})));
    }
    if (infers || byClass) {
        narrow(SettingId::Schedule, Allowed::oneOf(Schedule::OneForwardOneBackward));
        narrow(SettingId::Recompute, Allowed::oneOf(Recompute::None, Recompute::Full));
    } else if (!space.trainer && (space.offer != Offer::Startable || keepsWholeSpace(scenario))) {
        if (!isMixed(scenario.cluster))
            narrow(SettingId::ActivationBits, Allowed::oneOf(0, 8));
    } else if (const TrainerSet trainers = trainersFor(scenario); !trainers.empty()) {
        narrow(SettingId::Schedule, schedulesOf(trainers));
    }
    return space;
}

SearchSpace gridAround(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    SearchSpace space;
    space.offer = Offer::Unlabelled;
    const auto fix = [&space](SettingId dimension, auto value) { space.allowed[dimension] = Allowed::oneOf(value); };
    for (const Setting* setting : settingsWith(Use::Searched)) {
        const bool varies =
            isAnyOf(setting->id, {SettingId::Dp, SettingId::Tp, SettingId::Pp, SettingId::MicroBatch}) ||
            setting->group == SettingGroup::Classes ||
            (setting->id == SettingId::Chunks && !setting->appliesTo(scenario));
        if (setting->isOfStrategy() && !varies)
            fix(setting->id, setting->valueIn(strategy));
    }
    if (const PrefillPool& pool = strategy.prefill; serves(scenario)) {
        fix(SettingId::Concurrency, scenario.workload.serving.concurrency);
        fix(SettingId::PrefillGpus, pool.gpus);
        fix(SettingId::PrefillTp, prefillStrategyOf(strategy).tp);
        fix(SettingId::PrefillPp, pool.pp);
        fix(SettingId::PrefillEp, pool.ep);
    }
    if (!isMixed(scenario.cluster))
        fix(SettingId::StagePlans, StagePlans::Uniform);
    if (!isSearchedByClass(scenario))
        return space;
    for (const LayerClass layers : allOf<LayerClass>())
        space.allowed[settingOf(layers)] = everyMethodFor(scenario.model, layers);
    fix(SettingId::Cp, 1);
    fix(SettingId::Ep, 1);
    fix(SettingId::Zero, Zero::Off);
    fix(SettingId::Pp, strategy.pp);
    fix(SettingId::MicroBatches, std::max(1, microBatchCount(scenario)));
    return space;
}

SearchSpace scatterGridAround(const Scenario& scenario)
{
    SearchSpace space = gridAround(scenario);
    if (expertsOf(scenario.model) && !isSearchedByClass(scenario))
        space.allowed[SettingId::Ep] = {};
    space.allowed[SettingId::Concurrency] = {};
    return space;
}

Scenario withoutWhatVaries(Scenario scenario, const SearchSpace& space)
{
    for (const Setting* setting : settingsWith(Use::Searched)) {
        if (setting->isOfStrategy())
            setting->set(scenario, setting->defaultValue());
    }
    scenario.strategy.layersPerStage.clear();
    scenario.strategy.passOrder.clear();
    scenario.strategy.stages.clear();
    scenario.strategy.groupOrder.clear();
    scenario.strategy.prefill = {};
    if (space.allowed[SettingId::Concurrency].isAny() && space.offer != Offer::Unlabelled)
        scenario.workload.serving.concurrency = 0;
    if (!space.allowed[SettingId::Gpus].isAny())
        scaleTo(scenario.cluster, 1);
    if (!space.allowed[SettingId::GlobalBatch].isAny())
        scenario.workload.globalBatch = 1;
    return scenario;
}

} // namespace shardscope
