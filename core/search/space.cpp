#include "core/search/space.h"

#include "core/plan/classes.h"
#include "core/trainers/trainer_rules.h"

namespace shardscope {
namespace {

template <class... Values>
Allowed oneOf(Values... values)
{
    return Allowed::only(std::array{static_cast<int>(values)...});
}

bool isSearchedByClass(const Scenario& scenario)
{
    return hasTables(scenario.model) || hasClassStrategies(scenario) || scenario.stack.hasForeignTraffic();
}

/// The last two are scenarios that stand for MAD-Max and for DistIR.
bool keepsWholeSpace(const Scenario& scenario)
{
    return isSearchedByClass(scenario) || isMixed(scenario.cluster) || !scenario.model.profiles.empty() ||
           scenario.stack.flatRates || scenario.stack.name == "distir";
}

Allowed schedulesOf(TrainerSet trainers)
{
    std::vector<int> schedules;
    for (const Schedule schedule : allOf<Schedule>()) {
        const auto hasIt = [&](Trainer trainer) {
            return trainers.contains(trainer) && hasSchedule(trainer, schedule);
        };
        if (std::ranges::any_of(allOf<Trainer>(), hasIt))
            schedules.push_back(static_cast<int>(schedule));
    }
    return Allowed::only(schedules);
}

/// Every pair of methods, if the model has such layers.
Allowed everyMethodFor(const Model& model, LayerClass layers)
{
    return hasClass(model, layers) ? Allowed({{1, static_cast<int>(classStrategyNames.size()) - 1}}) : oneOf(0);
}

} // namespace

std::span<const EnumName> choicesOf(Dimension dimension)
{
    switch (dimension) {
    case Dimension::Schedule: return enumNames<Schedule>;
    case Dimension::SequenceParallel: return switchNames;
    case Dimension::ContextMethod: return enumNames<ContextMethod>;
    case Dimension::Zero: return enumNames<Zero>;
    case Dimension::Recompute: return enumNames<Recompute>;
    case Dimension::Offload: return offloadNames;
    case Dimension::Stages: return enumNames<StagePlans>;
    case Dimension::Embedding:
    case Dimension::Mlp:
    case Dimension::Transformer: return classStrategyNames;
    default: return {};
    }
}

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
    allowed[Dimension::ShardGroup] = Allowed::only(0);
    allowed[Dimension::RecomputeLayers] = Allowed::only(0);
    allowed[Dimension::ActivationBits] = Allowed::only(0).asDefault();
}

DimensionSet SearchSpace::limited() const
{
    const SearchSpace usual;
    DimensionSet named;
    for (const Dimension dimension : allOf<Dimension>()) {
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
        const Allowed& methods = allowed[dimensionOf(layers)];
        return !methods.isAny() && methods.single() != 0;
    });
}

SearchSpace suitedTo(const Scenario& scenario, SearchSpace space)
{
    const SearchSpace usual;
    const auto isLimited = [&](Dimension dimension) { return space.allowed[dimension] != usual.allowed[dimension]; };
    const auto narrow = [&](Dimension dimension, const Allowed& allowed) {
        if (!isLimited(dimension))
            space.allowed[dimension] = allowed.asDefault();
    };
    // Its rules are applied to each strategy; this only spares going through what they would all refuse.
    if (const std::optional<Trainer> trainer = space.trainer) {
        narrow(Dimension::Schedule, schedulesOf({*trainer}));
        space.allowed[Dimension::Stages] = oneOf(StagePlans::Uniform);
    }
    const bool infers = scenario.workload.mode == Mode::Inference;
    const bool byClass = isSearchedByClass(scenario) || space.coversClasses();
    if (byClass) {
        // A limit on one of these asks for the main class as dp, tp and ZeRO run it.
        if (std::ranges::any_of(std::array{Dimension::Cp, Dimension::Ep, Dimension::Zero, Dimension::ShardGroup},
                                isLimited))
            narrow(dimensionOf(mainClassOf(scenario.model)), oneOf(0));
        for (const LayerClass layers : allOf<LayerClass>())
            narrow(dimensionOf(layers), everyMethodFor(scenario.model, layers));
        narrow(Dimension::Cp, oneOf(1));
        narrow(Dimension::SequenceParallel, oneOf(false));
        narrow(Dimension::Offload, oneOf(0));
    }
    const bool mayDiffer = isMixed(scenario.cluster) || !scenario.model.profiles.empty();
    narrow(Dimension::Stages, mayDiffer ? oneOf(StagePlans::Uniform, StagePlans::Own) : oneOf(StagePlans::Uniform));
    if (isMixed(scenario.cluster)) {
        narrow(Dimension::Offload, oneOf(0));
        narrow(Dimension::Cp, oneOf(1));
    }
    if (infers) {
        narrow(Dimension::Zero, oneOf(Zero::Off, Zero::Weights));
        narrow(Dimension::Offload, oneOf(0, indexOf(Offload{.weights = true})));
    }
    if (infers || byClass) {
        narrow(Dimension::Schedule, oneOf(Schedule::OneForwardOneBackward));
        narrow(Dimension::Recompute, infers ? oneOf(Recompute::None) : oneOf(Recompute::None, Recompute::Full));
    } else if (!space.trainer && (space.offer != Offer::Startable || keepsWholeSpace(scenario))) {
        if (!isMixed(scenario.cluster))
            narrow(Dimension::ActivationBits, oneOf(0, 8));
    } else if (const TrainerSet trainers = trainersFor(scenario); !trainers.empty()) {
        narrow(Dimension::Schedule, schedulesOf(trainers));
    }
    return space;
}

SearchSpace gridAround(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    SearchSpace space;
    space.offer = Offer::Unlabelled;
    const auto fix = [&space](Dimension dimension, auto value) {
        space.allowed[dimension] = Allowed::only(static_cast<int>(value));
    };
    fix(Dimension::Cp, strategy.cp);
    fix(Dimension::Ep, strategy.ep);
    fix(Dimension::Schedule, strategy.schedule);
    if (strategy.schedule == Schedule::Interleaved)
        fix(Dimension::Chunks, strategy.chunks);
    fix(Dimension::SequenceParallel, strategy.sequenceParallel);
    fix(Dimension::ContextMethod, strategy.contextMethod);
    fix(Dimension::Zero, strategy.zero);
    fix(Dimension::ShardGroup, strategy.shardGroup);
    fix(Dimension::Recompute, strategy.recompute);
    fix(Dimension::RecomputeLayers, strategy.recomputeLayers);
    fix(Dimension::ActivationBits, strategy.activationBits);
    fix(Dimension::Offload, indexOf(strategy.offload));
    if (!isMixed(scenario.cluster))
        fix(Dimension::Stages, StagePlans::Uniform);
    if (!isSearchedByClass(scenario))
        return space;
    for (const LayerClass layers : allOf<LayerClass>())
        space.allowed[dimensionOf(layers)] = everyMethodFor(scenario.model, layers);
    fix(Dimension::Cp, 1);
    fix(Dimension::Ep, 1);
    fix(Dimension::Zero, Zero::Off);
    fix(Dimension::Pp, strategy.pp);
    fix(Dimension::MicroBatches, std::max(1, microBatchCount(scenario)));
    return space;
}

Scenario withoutWhatVaries(Scenario scenario, const SearchSpace& space)
{
    Strategy held;
    held.expertSplit = scenario.strategy.expertSplit;
    held.expertImbalance = scenario.strategy.expertImbalance;
    held.balanceStages = scenario.strategy.balanceStages;
    scenario.strategy = held;
    if (!space.allowed[Dimension::Gpus].isAny())
        scaleTo(scenario.cluster, 1);
    if (!space.allowed[Dimension::GlobalBatch].isAny())
        scenario.workload.globalBatch = 1;
    return scenario;
}

} // namespace shardscope
