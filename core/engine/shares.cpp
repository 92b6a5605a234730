#include "core/engine/shares.h"

#include "core/base/ranges.h"
#include "core/engine/stage.h"

#include <cmath>

namespace shardscope {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// Every kind of layer as often as the model has it, since the split of the layers is not known yet.
double layersSeconds(const Scenario& scenario, const Plan& plan, int stage, Layout layout, LayerCache& cache)
{
    if (!canBePriced(scenario, layout.nodeGroup, layout.tensorGroup.ranks, layout.microBatch))
        return never;
    double seconds = 0;
    int number = 0;
    for (const LayerGroup& group : scenario.model.layers) {
        LayerContext context =
            contextOf(plan, stage, group.blocks, true, plan.freezePlan.ofLayer(number, group.blocks.front()));
        context.layout = layout;
        const TimedLayer& layer = cache.layer(group.blocks, context);
        seconds += group.repeat * toSeconds(layer.forward->length + layer.backward->length);
        number += group.repeat;
    }
    return seconds;
}

} // namespace

std::vector<ReplicaKind> replicaKindsOf(const Scenario& scenario, const StageSite& site)
{
    std::vector<ReplicaKind> kinds;
    int lacking = 0; // devices, of the replica that is begun
    forEachRange(scenario.cluster, scenario.strategy.groupOrder, site.firstRank, site.devices(), [&](RankRange range) {
        const int lead = std::min(lacking, range.devices);
        if (lead > 0)
            kinds.back().groups.push_back(range.group);
        lacking -= lead;
        if (const int whole = (range.devices - lead) / site.tp; whole > 0)
            kinds.push_back({whole, {range.group}});
        if (const int rest = (range.devices - lead) % site.tp; rest > 0) {
            kinds.push_back({1, {range.group}});
            lacking = site.tp - rest;
        }
    });
    return kinds;
}

Shares dealSamples(int samples, int unit, std::span<const ReplicaKind> kinds, const ShareTime& seconds)
{
    if (samples % unit != 0)
        return {};
    const int replicas = sumOf(kinds, &ReplicaKind::replicas);
    std::vector<int> unitsOf(kinds.size());
    for (int left = samples / unit; left > 0;) {
        // While every replica could take this many more, some kind ends up with them, and so the quickest may.
        const int step = std::max(1, left / replicas);
        std::size_t quickest = 0;
        double least = never;
        for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
            const double time = seconds(kinds[kind], (unitsOf[kind] / kinds[kind].replicas + step) * unit);
            quickest = time < least ? kind : quickest;
            least = std::min(least, time);
        }
        if (std::isinf(least))
            return {};
        const int dealt = std::min(left, step * kinds[quickest].replicas);
        unitsOf[quickest] += dealt;
        left -= dealt;
    }

    Shares shares;
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
        for (const Share& share : evenShares(kinds[kind].replicas, unitsOf[kind]))
            append(shares, {share.replicas, share.samples * unit});
    }
    return shares;
}

int shareUnitOf(const Model& model)
{
    int unit = 0;
    for (const ProfileCell& cell : model.profiles)
        unit = std::gcd(unit, cell.batch);
    return std::max(1, unit);
}

bool canBePriced(const Scenario& scenario, int group, int tp, int samples)
{
    const ProfileTable& table = scenario.model.profiles;
    return table.empty() || !piecesOf(table, scenario.cluster.groups[group].device.name, tp, samples).empty();
}

Shares automaticShares(const Plan& plan, const Scenario& scenario, int stage, LayerCache& cache)
{
    const StageSite site = siteOf(scenario.strategy, stage);
    const std::vector<ReplicaKind> kinds = replicaKindsOf(scenario, site);
    const auto seconds = [&](const ReplicaKind& kind, int samples) {
        Layout layout = plan.stages[stage].layout;
        layout.microBatch = samples;
        double slowest = 0;
        for (const int group : kind.groups) {
            layout.nodeGroup = group;
            slowest = std::max(slowest, layersSeconds(scenario, plan, stage, layout, cache));
        }
        return slowest;
    };
    const Shares shares =
        kinds.size() > 1 ? dealSamples(site.samples, shareUnitOf(scenario.model), kinds, seconds) : Shares();
    return shares.empty() ? evenShares(site.dp, site.samples) : shares;
}

void balanceShares(Plan& plan, const Scenario& scenario, LayerCache& cache)
{
    for (int stage = 0; isMixed(scenario.cluster) && stage < std::ssize(scenario.strategy.stages); ++stage) {
        if (!scenario.strategy.stages[stage].shares.empty())
            continue;
        const Shares shares = automaticShares(plan, scenario, stage, cache);
        StageSite site = siteOf(scenario.strategy, stage);
        site.shares = shares;
        placeStage(plan.stages[stage], scenario, site);
    }
}

} // namespace shardscope
