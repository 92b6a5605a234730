#include "core/plan/placement.h"
#include "core/plan/rule_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

namespace shardscope {
namespace {

void reportMissingCell(const ProfileTable& table, const std::string& deviceName, int tp, int batch, RuleReport& report)
{
    if (!report.breaks(Rule::Profiled))
        return;
    std::set<std::string> devices;
    std::set<int> degrees;
    std::set<int> batches;
    for (const ProfileCell& cell : table) {
        devices.insert(cell.device);
        if (!namesDevice(cell.device, deviceName))
            continue;
        degrees.insert(cell.tp);
        if (cell.tp == tp)
            batches.insert(cell.batch);
    }
    if (degrees.empty())
        report.explain(fmt::format("the profiles are for {}, not {}", fmt::join(devices, ", "), deviceName),
                       "Choose a cluster of a profiled device, or derive its profiles");
    else if (batches.empty())
        report.explain(fmt::format("there is no profile for tp {}", tp),
                       fmt::format("Use a tp of {}, or derive it", fmt::join(degrees, ", ")));
    else
        report.explain(fmt::format("there is no profile for micro-batch {} at tp {}", batch, tp),
                       fmt::format("Use a micro-batch of {}, or derive it", fmt::join(batches, ", ")));
}

/// A replica's share may be run in pieces; the uniform strategy's micro-batch must have a cell itself.
void checkCells(const Scenario& scenario, bool canBePlaced, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    const ProfileTable& table = scenario.model.profiles;
    // A device without any profile is the larger gap, and a rule is reported once.
    for (const NodeGroup& group : scenario.cluster.groups) {
        if (!strategy.hasPerStageDegrees() && !isProfiled(table, group.device.name))
            reportMissingCell(table, group.device.name, strategy.tp, strategy.microBatch, report);
    }
    for (const NodeGroup& group : scenario.cluster.groups) {
        if (!strategy.hasPerStageDegrees() &&
            findCell(table, group.device.name, strategy.tp, strategy.microBatch) == nullptr)
            reportMissingCell(table, group.device.name, strategy.tp, strategy.microBatch, report);
    }
    std::vector<RankClass> rankClasses;
    for (int stage = 0; canBePlaced && stage < std::ssize(strategy.stages); ++stage) {
        const StageSite site = siteOf(strategy, stage);
        findRankClasses(rankClasses, scenario, site);
        for (const RankClass& rankClass : rankClasses) {
            const std::string& device = scenario.cluster.groups[rankClass.ranks.group].device.name;
            if (piecesOf(table, device, site.tp, rankClass.microBatch).empty())
                reportMissingCell(table, device, site.tp, rankClass.microBatch, report);
        }
    }
}

} // namespace

void checkProfiles(const Scenario& scenario, bool canBePlaced, RuleReport& report)
{
    const Strategy& strategy = scenario.strategy;
    if (scenario.model.profiles.empty())
        return;
    if (strategy.recompute == Recompute::Selective && report.breaks(Rule::SelectiveNeedsBlocks))
        report.explain(
            "a profile does not say how much of a layer is attention, so selective recompute cannot be priced",
            "Use recompute none or full");
    if ((strategy.cp > 1 || (strategy.sequenceParallel && strategy.tp > 1)) && report.breaks(Rule::OptionNeedsBlocks))
        report.explain("a profile does not say how a layer divides along the sequence",
                       "Use cp 1 without sequence parallelism");
    checkCells(scenario, canBePlaced, report);
}

void addProfileCautions(const Scenario& scenario, Warnings& warnings)
{
    const ProfileTable& table = scenario.model.profiles;
    if (table.empty())
        return;
    const Workload& workload = scenario.workload;
    if (workload.optimizer != Optimizer::Adam ||
        (workload.precision != Precision::Bf16 && workload.precision != Precision::Fp16))
        warnings.emplace_back("profiled time and memory stay as measured, whatever the precision and the optimizer");
    if (const int stated = scenario.model.sequence; stated > 0 && stated != workload.sequence)
        warnings.push_back(fmt::format("profiled time and memory stay those of a sequence of {}", stated));
    const int tp = scenario.strategy.tp;
    if (std::ranges::all_of(scenario.cluster.groups,
                            [tp](const NodeGroup& group) { return tp > group.devicesIn(group.networkTier() - 1); }))
        warnings.push_back(
            fmt::format("tp {} crosses nodes here, and its traffic costs only what the profile holds", tp));
    if (const std::int64_t synthetic = std::ranges::count_if(table, &ProfileCell::synthetic); synthetic > 0)
        warnings.push_back(
            fmt::format("{} layer profiles are synthetic, not measured",
                        synthetic == std::ssize(table) ? "the" : fmt::format("{} of the {}", synthetic, table.size())));
}

} // namespace shardscope
