#include "core/settings/degree_editing.h"

#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/plan/validity.h"

#include <fmt/format.h>

#include <cmath>
#include <tuple>

namespace shardscope {
namespace {

/// Every way to write `devices` as dp x tp x pp x cp, each with the cp and the other settings of `strategy`.
std::vector<Strategy> factorisations(const Strategy& strategy, int devices)
{
    std::vector<Strategy> strategies;
    devices -= strategy.prefill.gpus;
    if (devices <= 0 || devices % strategy.cp != 0)
        return strategies;
    devices /= strategy.cp;
    for (const int pp : divisorsOf(devices)) {
        for (const int tp : divisorsOf(devices / pp)) {
            Strategy& next = strategies.emplace_back(strategy);
            next.dp = devices / pp / tp;
            next.tp = tp;
            next.pp = pp;
        }
    }
    return strategies;
}

double doublingsApart(int one, int other)
{
    return std::abs(std::log2(static_cast<double>(one) / other));
}

/// dp is the cheapest to change, since it alters neither the layers nor the stages.
double distance(const Strategy& from, const Strategy& to)
{
    return doublingsApart(from.dp, to.dp) + 3 * doublingsApart(from.tp, to.tp) + 2 * doublingsApart(from.pp, to.pp) +
           3 * doublingsApart(from.cp, to.cp);
}

Scenario withStrategy(Scenario scenario, const Strategy& strategy)
{
    const bool sameStages = strategy.pp == scenario.strategy.pp;
    scenario.strategy = strategy;
    if (!sameStages) {
        scenario.strategy.layersPerStage.clear();
        scenario.strategy.passOrder.clear();
    }
    return scenario;
}

Scenario onItsOwnGpus(Scenario scenario)
{
    fitClusterToStrategy(scenario);
    return scenario;
}

bool dependsOnMicroBatch(Rule rule)
{
    return rule == Rule::Profiled || rule == Rule::PassLimit || rule == Rule::WholeRounds ||
           rule == Rule::EnoughMicroBatches || rule == Rule::EvenDualPipe || rule == Rule::ClassBatchDivides ||
           rule == Rule::OrderSuitsPipeline;
}

/// The scenario with the nearest micro-batch that makes it valid.
std::optional<Scenario> withValidMicroBatch(Scenario scenario)
{
    if (serves(scenario))
        return isValid(scenario) ? std::optional(std::move(scenario)) : std::nullopt;
    if (scenario.workload.globalBatch % scenario.strategy.dp != 0)
        return std::nullopt;
    std::vector<int> sizes = divisorsOf(scenario.workload.globalBatch / scenario.strategy.dp);
    const int wanted = scenario.strategy.microBatch;
    std::ranges::sort(sizes, {}, [&](int size) { return std::pair(doublingsApart(size, wanted), size); });
    for (const int size : sizes) {
        scenario.strategy.microBatch = size;
        const std::vector<Violation> broken = violations(scenario);
        if (broken.empty())
            return scenario;
        if (!dependsOnMicroBatch(broken.front().rule))
            break;
    }
    return std::nullopt;
}

/// The first valid split of the scenario's GPUs, ordered by `rank` and then by distance. Negative ranks are left out.
/// cp stays as it is unless it may vary.
template <class Rank>
std::optional<Scenario> bestSplit(const Scenario& from, Rank rank, bool variesCp = false)
{
    std::optional<Scenario> released;
    if (from.strategy.hasPerStageDegrees())
        releaseStages(released.emplace(from).strategy);
    const Scenario& scenario = released ? *released : from;
    const int devices = deviceCount(scenario.cluster);
    std::vector<Strategy> splits;
    for (const int cp : variesCp ? divisorsOf(devices) : std::vector{scenario.strategy.cp})
        std::ranges::move(factorisations(withDegree(scenario.strategy, Degree::Context, cp), devices),
                          std::back_inserter(splits));
    std::vector<std::tuple<decltype(rank(scenario.strategy)), double, int, int, const Strategy*>> order;
    for (const Strategy& split : splits) {
        if (const auto place = rank(split); place >= 0)
            order.emplace_back(place, distance(scenario.strategy, split), split.tp, split.pp, &split);
    }
    std::ranges::sort(order);
    for (const auto& entry : order) {
        if (std::optional<Scenario> valid =
                withValidMicroBatch(withStrategy(scenario, *std::get<const Strategy*>(entry))))
            return valid;
    }
    return std::nullopt;
}

bool keepsLocks(const Strategy& from, const Strategy& to, const Holds& holds, std::optional<Degree> edited = {})
{
    return std::ranges::all_of(allOf<Degree>(), [&](Degree degree) {
        return degree == edited || !holds.locked[degree] || degreeOf(from, degree) == degreeOf(to, degree);
    });
}

/// Every value that a degree could have if the GPU count were free.
std::vector<int> freeValues(const Scenario& scenario, Degree degree)
{
    if (degree == Degree::Data && serves(scenario))
        return {std::max(1, scenario.strategy.dp / 2), std::min(2 * scenario.strategy.dp, maxDevices)};
    if (degree == Degree::Data)
        return divisorsOf(scenario.workload.globalBatch);
    if (degree == Degree::Context)
        return divisorsOf(scenario.workload.sequence);
    constexpr int largestSteppedTp = 256;
    std::vector<int> values(degree == Degree::Pipeline ? layerCount(scenario.model) : largestSteppedTp);
    std::iota(values.begin(), values.end(), 1);
    return values;
}

/// Those of the ascending `values` beyond `current`, nearest first.
std::vector<int> beyond(std::vector<int> values, int current, StepDirection direction)
{
    std::erase_if(values,
                  [&](int value) { return direction == StepDirection::Up ? value <= current : value >= current; });
    if (direction == StepDirection::Down)
        std::ranges::reverse(values);
    return values;
}

std::optional<Scenario> splitKeepingLocks(const Scenario& scenario, const Holds& holds)
{
    return bestSplit(scenario,
                     [&](const Strategy& split) { return keepsLocks(scenario.strategy, split, holds) ? 0 : -1; });
}

/// Only pp can change under a main class that has a strategy of its own, and no degree where the stages have theirs.
Scenario freedFor(Degree degree, Scenario scenario)
{
    releaseStages(scenario.strategy);
    if (degree != Degree::Pipeline)
        releaseMainClass(scenario);
    return scenario;
}

} // namespace

Scenario setClassStrategy(Scenario scenario, LayerClass layers, const ClassStrategy& own)
{
    if (scenario.strategy.hasPerStageDegrees())
        scenario = bestSplit(scenario, [](const Strategy&) { return 0; }).value_or(scenario);
    if (layers == mainClassOf(scenario.model) && !own.isOwn())
        releaseMainClass(scenario);
    scenario.strategy.classes[layers] = own;
    settleDegrees(scenario);
    return withValidMicroBatch(scenario).value_or(scenario);
}

std::optional<Scenario> stepDegree(const Scenario& from, Degree degree, StepDirection direction, const Holds& holds)
{
    const Scenario scenario = freedFor(degree, from);
    const int current = degreeOf(scenario.strategy, degree);
    if (holds.gpuCount) {
        return bestSplit(
            scenario,
            [&](const Strategy& split) {
                const int change = (degreeOf(split, degree) - current) * (direction == StepDirection::Up ? 1 : -1);
                return change > 0 && keepsLocks(scenario.strategy, split, holds, degree) ? change : -1;
            },
            degree == Degree::Context);
    }
    for (const int value : beyond(freeValues(scenario, degree), current, direction)) {
        if (auto valid =
                withValidMicroBatch(onItsOwnGpus(withStrategy(scenario, withDegree(scenario.strategy, degree, value)))))
            return valid;
    }
    return std::nullopt;
}

Scenario setDegree(const Scenario& from, Degree degree, int value, const Holds& holds)
{
    const Scenario scenario = freedFor(degree, from);
    const Scenario typed = withStrategy(scenario, withDegree(scenario.strategy, degree, value));
    if (!holds.gpuCount)
        return withValidMicroBatch(onItsOwnGpus(typed)).value_or(onItsOwnGpus(typed));
    const auto hasValue = [&](const Strategy& split) {
        return degreeOf(split, degree) == value && keepsLocks(scenario.strategy, split, holds, degree) ? 0 : -1;
    };
    return bestSplit(scenario, hasValue, degree == Degree::Context).value_or(typed);
}

Scenario withStagesAlike(Scenario scenario)
{
    releaseStages(scenario.strategy);
    return bestSplit(scenario, [](const Strategy&) { return 0; }).value_or(scenario);
}

void chooseLargeMicroBatch(Scenario& scenario)
{
    Strategy& strategy = scenario.strategy;
    const int batch = scenario.workload.globalBatch;
    const int samples = batch % strategy.dp == 0 ? batch / strategy.dp : 1;
    const int wanted = strategy.pp > 1 ? 4 * strategy.pp : 1;
    for (const int size : divisorsOf(samples)) {
        strategy.microBatch = size;
        if (samples / size <= wanted && isValid(scenario))
            return;
    }
}

std::optional<Scenario> stepMicroBatch(const Scenario& scenario, StepDirection direction)
{
    Scenario next = scenario;
    forgetShares(next.strategy);
    for (const int size : beyond(divisorsOf(scenario.workload.globalBatch / scenario.strategy.dp),
                                 scenario.strategy.microBatch, direction)) {
        next.strategy.microBatch = size;
        if (isValid(next))
            return next;
    }
    return std::nullopt;
}

std::optional<Scenario> stepEp(const Scenario& scenario, StepDirection direction)
{
    const std::optional<Experts> experts = expertsOf(scenario.model);
    Scenario next = scenario;
    for (const int ep : beyond(divisorsOf(experts ? experts->count : 1), scenario.strategy.ep, direction)) {
        next.strategy.ep = ep;
        if (isValid(next))
            return next;
    }
    return std::nullopt;
}

Scenario setGpuCount(const Scenario& scenario, int devices, const Holds& holds)
{
    Scenario scaled = scenario;
    scaleTo(scaled.cluster, devices);
    return splitKeepingLocks(scaled, holds).value_or(scaled);
}

std::optional<Scenario> stepGpuCount(const Scenario& scenario, StepDirection direction, const Holds& holds)
{
    if (isMixed(scenario.cluster))
        return std::nullopt;
    const auto next = [direction](int devices) { return direction == StepDirection::Up ? 2 * devices : devices / 2; };
    Scenario scaled = scenario;
    for (int devices = next(deviceCount(scenario.cluster)); devices >= 1 && devices <= maxDevices;
         devices = next(devices)) {
        scaleTo(scaled.cluster, devices);
        if (std::optional<Scenario> valid = splitKeepingLocks(scaled, holds))
            return valid;
    }
    return std::nullopt;
}

Scenario withOptionsRepaired(Scenario scenario)
{
    Strategy& strategy = scenario.strategy;
    const std::optional<Experts> experts = expertsOf(scenario.model);
    for (const Violation& violation : violations(scenario)) {
        switch (violation.rule) {
        case Rule::GroupOrder: strategy.groupOrder.clear(); break;
        case Rule::SharesAddUp: forgetShares(strategy); break;
        case Rule::StageLayers: strategy.layersPerStage.clear(); break;
        case Rule::OrderSuitsPipeline:
        case Rule::OrderRuns: strategy.passOrder.clear(); break;
        case Rule::SelectiveNeedsBlocks: strategy.recompute = Recompute::None; break;
        case Rule::OptionNeedsBlocks:
        case Rule::TpDividesSequence: strategy.sequenceParallel = false; break;
        case Rule::ClassMethod:
        case Rule::ClassLevelsDivide:
            releaseMainClass(scenario);
            strategy.classes = {};
            break;
        case Rule::ClassMatchesDegrees: settleDegrees(scenario); break;
        case Rule::TablesStayOnDevice: strategy.offload = {.activations = strategy.offload.activations}; break;
        case Rule::InferenceSchedule:
            strategy.schedule = Schedule::OneForwardOneBackward;
            strategy.passOrder.clear();
            strategy.layersPerStage.clear();
            break;
        case Rule::DeviceHasPrecision: scenario.workload.precision = defaultPrecision(scenario.cluster); break;
        case Rule::EpDividesExperts: strategy.ep = std::gcd(strategy.ep, experts ? experts->count : 1); break;
        case Rule::EpDividesStage:
            strategy.ep = static_cast<int>(
                std::gcd(strategy.ep, devicesPerStage(strategy) / (serves(scenario) ? 1 : expertTp(scenario))));
            break;
        case Rule::ServerExperts: strategy.ep = std::gcd(strategy.ep, strategy.tp); break;
        case Rule::PrefillPool:
            strategy.prefill = {.gpus = strategy.prefill.gpus, .tp = std::gcd(strategy.prefill.gpus, strategy.tp)};
            break;
        case Rule::ShardGroupDivides:
            strategy.shardGroup =
                static_cast<int>(std::gcd(strategy.shardGroup, std::int64_t{strategy.dp} * strategy.cp));
            break;
        case Rule::EnoughLayersForChunks:
            strategy.chunks = std::max(1, layerCount(scenario.model) / strategy.pp);
            break;
        default: break;
        }
    }
    return scenario;
}

std::optional<Scenario> nearestValid(const Scenario& scenario)
{
    Scenario adjusted = withOptionsRepaired(scenario);
    if (std::optional<Scenario> valid = withValidMicroBatch(adjusted))
        return valid;
    if (std::optional<Scenario> valid = bestSplit(adjusted, [](const Strategy&) { return 0; }, true))
        return valid;
    // With a sample for every GPU, plain data parallelism always divides.
    const int devices = deviceCount(adjusted.cluster);
    adjusted.workload.globalBatch =
        std::min((adjusted.workload.globalBatch - 1) / devices + 1, maxGlobalBatch / devices) * devices;
    return bestSplit(adjusted, [](const Strategy&) { return 0; }, true);
}

Scenario repaired(Scenario scenario, Warnings& notes)
{
    const std::vector<Violation> broken = violations(scenario);
    if (broken.empty())
        return scenario;
    const std::optional<Scenario> valid = nearestValid(scenario);
    Scenario nearer = valid ? *valid : withOptionsRepaired(scenario);
    if (nearer != scenario)
        notes.push_back(fmt::format("{}the strategy is now {}", valid ? broken.front().cause + "; " : "",
                                    describeChoice(nearer, scenario)));
    return nearer;
}

std::string describeChoice(const Scenario& choice, const Scenario& original)
{
    const Strategy& strategy = choice.strategy;
    const Strategy& before = original.strategy;
    const auto ifChanged = [](const auto& now, const auto& then, std::string phrase) {
        return now != then ? std::move(phrase) : "";
    };
    const Workload& workload = choice.workload;
    return listed(
        {describeDegrees(strategy),
         ifChanged(strategy.microBatch, before.microBatch, fmt::format("micro-batch {}", strategy.microBatch)),
         ifChanged(workload.globalBatch, original.workload.globalBatch,
                   fmt::format("global batch {}", workload.globalBatch)),
         ifChanged(workload.precision, original.workload.precision, std::string(keyOf(workload.precision))),
         ifChanged(strategy.chunks, before.chunks, formatCount(strategy.chunks, "chunk")),
         ifChanged(strategy.shardGroup, before.shardGroup, fmt::format("shard group {}", strategy.shardGroup)),
         ifChanged(strategy.sequenceParallel, before.sequenceParallel, "no sequence parallelism"),
         ifChanged(strategy.recompute, before.recompute, fmt::format("recompute {}", keyOf(strategy.recompute))),
         ifChanged(strategy.layersPerStage, before.layersPerStage, "even stages"),
         ifChanged(strategy.groupOrder, before.groupOrder,
                   strategy.hasPerStageDegrees() ? "the cluster's own order" : ""),
         ifChanged(std::tie(strategy.schedule, strategy.passOrder), std::tie(before.schedule, before.passOrder),
                   std::string(labelOf(strategy.schedule))),
         ifChanged(strategy.offload, before.offload, "weights and optimizer on the GPU"),
         ifChanged(strategy.classes, before.classes, "every layer class on auto")});
}

} // namespace shardscope
