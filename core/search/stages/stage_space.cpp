#include "core/search/stages/stage_space.h"

#include "core/base/ranges.h"
#include "core/plan/validity.h"

#include <cmath>

namespace shardscope {
namespace {

/// Checks one option at a time, on one replica of one stage. The rules of profiles' cells depend on the shares.
class Probe {
public:
    explicit Probe(Scenario scenario) : m_scenario(std::move(scenario)) {}

    template <class Change>
    bool allows(int tp, Change change)
    {
        m_scenario.strategy = {};
        setStages(m_scenario.strategy, {{1, tp}});
        change(m_scenario.strategy);
        return std::ranges::all_of(violations(m_scenario), [](const Violation& violation) {
            return violation.rule == Rule::DeviceCount || violation.rule == Rule::EnoughLayers ||
                   violation.rule == Rule::Profiled || violation.rule == Rule::PassLimit;
        });
    }

private:
    Scenario m_scenario;
};

/// Within a node, unless a limit or a profile names a larger one.
std::vector<int> likelyTps(const Scenario& scenario, const Allowed& allowed)
{
    std::vector<int> tps = mapped(scenario.model.profiles, &ProfileCell::tp);
    for (const NodeGroup& group : scenario.cluster.groups) {
        if (scenario.model.profiles.empty())
            std::ranges::copy(divisorsOf(group.devicesPerNode), std::back_inserter(tps));
    }
    return allowed.among(std::move(tps));
}

std::vector<int> likelyCounts(int globalBatch, const SearchSpace& space)
{
    // Counts that lie closer than this give much the same plans.
    const double leastRatio = space.allowed[SettingId::MicroBatch].isAny() ? 1.3 : 1;
    const Allowed& allowed = space.allowed[SettingId::MicroBatches];
    std::vector<int> counts;
    for (const int count : divisorsOf(globalBatch)) {
        if (allowed.contains(count) && count <= maxForwardPasses &&
            (counts.empty() || !allowed.isAny() || count >= leastRatio * counts.back() || globalBatch / count < 4))
            counts.push_back(count);
    }
    constexpr double usualCount = 24;
    std::ranges::sort(counts, {}, [](int count) { return std::pair(std::abs(std::log(count / usualCount)), count); });
    return counts;
}

/// Offloading and quantizing would multiply the plans, so they are tried only where a limit asks for them.
SearchSpace withoutCostlyOptions(SearchSpace space)
{
    for (const SettingId dimension : {SettingId::Offload, SettingId::ActivationBits}) {
        if (space.allowed[dimension] == SearchSpace().allowed[dimension] ||
            (dimension == SettingId::ActivationBits && space.allowed[dimension].isDefault()))
            space.allowed[dimension] = Allowed::oneOf(0);
    }
    return space;
}

} // namespace

StageSpace::StageSpace(const Scenario& scenario, SearchSpace space) : limits(withoutCostlyOptions(std::move(space)))
{
    const auto& allowed = limits.allowed;
    if (!allowed[SettingId::Cp].contains(1) || !allowed[SettingId::Ep].contains(1) ||
        !allowed[SettingId::Chunks].contains(1) || !limits.layersPerStage.empty() || limits.coversClasses())
        return;
    Probe probe(scenario);
    tps = likelyTps(scenario, allowed[SettingId::Tp]);
    const bool mustSplit = !allowed[SettingId::SequenceParallel].contains(0);
    const auto allowsTp = [&](int tp, bool splits) {
        return probe.allows(tp, [splits](Strategy& strategy) { strategy.sequenceParallel = splits; });
    };
    std::erase_if(tps, [&](int tp) { return !allowsTp(tp, mustSplit); });
    if (tps.empty())
        return;
    if (mustSplit || (allowed[SettingId::SequenceParallel].contains(1) && tps.back() > 1 &&
                      std::ranges::all_of(tps, [&](int tp) { return allowsTp(tp, true); })))
        sequenceParallel.push_back(true);
    if (!mustSplit)
        sequenceParallel.push_back(false);

    microBatchCounts = likelyCounts(scenario.workload.globalBatch, limits);
    for (const Schedule schedule : {Schedule::OneForwardOneBackward, Schedule::ZbH1, Schedule::ZbH2, Schedule::GPipe}) {
        if (allowed[SettingId::Schedule].contains(static_cast<int>(schedule)) &&
            probe.allows(tps.front(), [schedule](Strategy& strategy) {
                setStages(strategy, {strategy.stages.front(), strategy.stages.front()});
                strategy.schedule = schedule;
            }))
            schedules.push_back(schedule);
    }

    Scenario replicated = scenario;
    replicated.strategy = {};
    replicated.strategy.dp = deviceCount(scenario.cluster);
    layerOptions = layerOptionsOf(replicated, limits);
    stateOptions = stateOptionsOf(replicated, limits);
    const auto isRefused = [&](const auto& options) {
        return !probe.allows(tps.front(), [&](Strategy& strategy) { options.applyTo(strategy); });
    };
    std::erase_if(layerOptions, isRefused);
    std::erase_if(stateOptions, isRefused);
}

bool StageSpace::isEmpty() const
{
    return microBatchCounts.empty() || schedules.empty() || layerOptions.empty() || stateOptions.empty();
}

bool StageSpace::allows(const StageShape& stage) const
{
    return limits.allowed[SettingId::Dp].contains(stage.dp) && std::ranges::binary_search(tps, stage.tp) &&
           std::ranges::all_of(stage.shares, [this](const Share& share) {
               return limits.allowed[SettingId::MicroBatch].contains(share.samples);
           });
}

} // namespace shardscope
