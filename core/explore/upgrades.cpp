#include "core/explore/upgrades.h"

#include "core/presets/presets.h"
#include "core/runs/ranking.h"
#include "core/search/search.h"
#include "core/trainers/trainer_rules.h"

namespace shardscope {
namespace {

void scaleLinks(NodeGroup& nodes, bool betweenNodes, double factor)
{
    for (int tier = 0; tier <= nodes.lastTier(); ++tier)
        nodes.tiers[tier].link.bytesPerS *= (tier >= nodes.networkTier()) == betweenNodes ? factor : 1;
    // Traffic that goes through the host gains only if that link does too.
    nodes.toHost.bytesPerS *= !betweenNodes && nodes.inside().throughHost ? factor : 1;
    for (CollectiveFit& fit : nodes.collectiveFits)
        fit.busBytesPerS *= nodes.needsNetwork(fit.nodes) == betweenNodes ? factor : 1;
}

void scaleRates(Device& device, double factor)
{
    for (const auto rate :
         {&Device::fp32FlopsPerS, &Device::tf32FlopsPerS, &Device::fp4FlopsPerS, &Device::fp16FlopsPerS,
          &Device::fp8FlopsPerS, &Device::fp64FlopsPerS, &Device::int8OpsPerS})
        device.*rate *= factor;
}

} // namespace

Scenario upgraded(Scenario scenario, Upgrade part, double factor)
{
    for (NodeGroup& nodes : scenario.cluster.groups) {
        switch (part) {
        case Upgrade::Network:
        case Upgrade::NodeLinks: scaleLinks(nodes, part == Upgrade::Network, factor); break;
        case Upgrade::ComputeRate: scaleRates(nodes.device, factor); break;
        case Upgrade::MemoryRate: nodes.device.memoryBytesPerS *= factor; break;
        case Upgrade::MemorySize: nodes.device.memoryBytes *= factor; break;
        }
    }
    for (ProfileCell& cell : scenario.model.profiles) {
        for (double& seconds : cell.layerSeconds)
            seconds /= part == Upgrade::ComputeRate ? factor : 1;
    }
    return scenario;
}

std::string describeFigure(const Scenario& scenario, Upgrade part)
{
    const NodeGroup& nodes = scenario.cluster.groups.front();
    switch (part) {
    case Upgrade::Network: return formatByteRate(nodes.network().link.bytesPerS);
    case Upgrade::NodeLinks: return formatByteRate(nodes.inside().link.bytesPerS);
    case Upgrade::ComputeRate: return formatFlops(peakFlopsPerS(nodes.device, scenario)) + "/s";
    case Upgrade::MemoryRate: return formatByteRate(nodes.device.memoryBytesPerS);
    case Upgrade::MemorySize: break;
    }
    return formatBytes(nodes.device.memoryBytes);
}

std::optional<Run> fastestThatFits(const Scenario& scenario, int threads, const std::stop_token& stop)
{
    SearchSpace space;
    space.allowed[SettingId::Offload] = space.allowed[SettingId::ActivationBits] = Allowed::oneOf(0);
    space.allowed[SettingId::Concurrency] = Allowed::oneOf(scenario.workload.serving.concurrency);
    space.trainerStacks = trainerStacksFor(scenario);
    const SearchOutcome outcome = search(scenario, space, {.ranked = 1, .threads = threads}, {{}, stop});
    const Rows best = bestFirst(outcome.table.runs, Objective::Throughput, 1);
    return best.empty() || !outcome.isComplete ? std::nullopt : std::optional(outcome.table.runs[best.front()]);
}

} // namespace shardscope
