#include "core/step/mesh.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/plan/domains.h"
#include "core/plan/placement.h"

#include <fmt/format.h>

#include <numeric>
#include <ranges>
#include <utility>

namespace shardscope {
namespace {

/// A class's own tp level deals out whole experts.
Groups expertGroups(const Scenario& scenario, const StageSite& site, const ClassStrategy& main)
{
    if (!main.isOwn())
        return {scenario.strategy.ep, expertTpAt(scenario, site)};
    const Groups tensor = groupsUsing(scenario, main, ShardingMethod::Tp);
    const std::optional<Experts> experts = expertsOf(scenario.model);
    const int ranks = experts ? std::gcd(tensor.ranks, experts->count) : 1;
    return {ranks, tensor.stride * tensor.ranks / ranks};
}

/// Of all but the pipeline, whose groups reach across the stages.
Groups groupsWithin(const Scenario& scenario, const StageSite& site, GroupKind kind)
{
    const ClassStrategies& classes = scenario.strategy.classes;
    const ClassStrategy& main = classes[mainClassOf(scenario.model)];
    const ClassStrategy& tables = classes[LayerClass::Embedding];
    switch (kind) {
    case GroupKind::Tensor: return main.isOwn() ? groupsUsing(scenario, main, ShardingMethod::Tp) : Groups{site.tp, 1};
    case GroupKind::Context: return {site.cp, site.tp};
    case GroupKind::Expert: return expertGroups(scenario, site, main);
    case GroupKind::Tables:
        return tables.isOwn() ? groupsUsing(scenario, tables, ShardingMethod::Mp)
                              : Groups{hasTables(scenario.model) ? site.devices() : 1, 1};
    default:
        return main.isOwn() ? groupsUsing(scenario, main, ShardingMethod::Ddp, ShardingMethod::Fsdp)
                            : Groups{site.dp, site.tp * site.cp};
    }
}

/// Returns the first rank of each of the cluster's groups.
std::vector<int> addNodes(Mesh& mesh, const Scenario& scenario)
{
    std::vector<int> firstRanks(mesh.cluster.groups.size());
    forEachRange(mesh.cluster, scenario.strategy.groupOrder, 0, deviceCount(mesh.cluster), [&](RankRange range) {
        firstRanks[range.group] = static_cast<int>(mesh.gpus.size());
        const NodeGroup& nodes = mesh.cluster.groups[range.group];
        const int perNode = nodes.devicesPerNode;
        const int perRack = domainSizesOf(scenario, nodes)[nodes.networkTier() - 1];
        const int racksBefore = mesh.nodes.empty() ? 0 : mesh.nodes.back().rack + 1;
        for (int first = 0; first < range.devices; first += perNode) {
            const int gpus = std::min(perNode, range.devices - first);
            mesh.gpus.insert(mesh.gpus.end(), gpus, {.node = static_cast<int>(mesh.nodes.size()), .group = {}});
            mesh.nodes.push_back({firstRanks[range.group] + first, gpus, range.group, racksBefore + first / perRack});
        }
    });
    return firstRanks;
}

/// Where stages differ in size, a pipeline joins the GPUs at the same fraction of each.
void numberGroups(std::span<MeshGpu> all, const Scenario& scenario, EnumArray<GroupKind, int>& before)
{
    const auto sites =
        mapped(std::views::iota(0, scenario.strategy.pp), [&](int stage) { return siteOf(scenario.strategy, stage); });
    const std::int64_t pipelines = std::ranges::min(sites, {}, &StageSite::devices).devices();

    const int pipelinesBefore = before[GroupKind::Pipeline];
    for (int stage = 0; const StageSite& site : sites) {
        const std::span gpus = all.subspan(site.firstRank, site.devices());
        for (const GroupKind kind : allOf<GroupKind>()) {
            const auto [ranks, stride] = groupsWithin(scenario, site, kind);
            for (int rank = 0; rank < site.devices(); ++rank) {
                gpus[rank].stage = stage;
                gpus[rank].group[kind] = kind == GroupKind::Pipeline
                                             ? pipelinesBefore + static_cast<int>(rank * pipelines / site.devices())
                                             : before[kind] + rank / (ranks * stride) * stride + rank % stride;
            }
            before[kind] += site.devices() / ranks;
        }
        ++stage;
    }
    before[GroupKind::Pipeline] = pipelinesBefore + static_cast<int>(pipelines);
}

/// The GPUs were numbered stage by stage, and now go to the ranks that the order of the axes gives them.
void applyAxisOrder(Mesh& mesh, const Strategy& strategy)
{
    const std::vector<MeshGpu> byStage = mesh.gpus;
    const auto devices = static_cast<int>(devicesPerStage(strategy));
    for (int index = 0; index < std::ssize(byStage); ++index) {
        const int rank = rankOf(strategy, index / devices, index % devices);
        mesh.gpus[rank] = byStage[index];
        mesh.gpus[rank].node = byStage[rank].node;
    }
}

Grouping groupingOf(const Mesh& mesh, GroupKind kind)
{
    Grouping grouping{kind, 1, {}, {}};
    for (const NodeGroup& nodes : mesh.cluster.groups) {
        if (!nodes.needsNetwork(2))
            grouping.rackName = nodes.inside().name;
    }
    std::vector<int> ranks;
    std::vector<int> lastNode;
    std::vector<int> lastRack;
    for (const MeshGpu& gpu : mesh.gpus) {
        const std::size_t group = gpu.group[kind];
        for (std::vector<int>* counts : {&ranks, &lastNode, &lastRack, &grouping.nodes, &grouping.racks})
            counts->resize(std::max(counts->size(), group + 1));
        grouping.ranks = std::max(grouping.ranks, ++ranks[group]);
        grouping.nodes[group] += std::exchange(lastNode[group], gpu.node + 1) != gpu.node + 1 ? 1 : 0;
        const int rack = mesh.nodes[gpu.node].rack;
        grouping.racks[group] += std::exchange(lastRack[group], rack + 1) != rack + 1 ? 1 : 0;
    }
    // Between stages of unequal size it joins more GPUs than there are stages.
    if (kind == GroupKind::Pipeline)
        grouping.ranks = std::ranges::max(mesh.gpus, {}, &MeshGpu::stage).stage + 1;
    return grouping;
}

/// Tracks are named after their groups; one queue for all carries whatever stays within a stage.
void markGroupsOf(const Track& track, Activity& activity)
{
    const std::vector<std::string_view> words = wordsOf(track.name, "/: ");
    for (const GroupKind kind : allOf<GroupKind>()) {
        if (hasItem(words, keyOf(kind)) || (track.name == "comm." && kind != GroupKind::Pipeline))
            activity.talks[kind] = true;
    }
}

} // namespace

int Grouping::crossing() const
{
    return static_cast<int>(std::ranges::count_if(racks, [](int count) { return count > 1; }));
}

Mesh meshOf(const Result& result)
{
    const Scenario& scenario = result.scenario;
    Mesh mesh{.cluster = scenario.cluster, .gpus = {}, .nodes = {}, .groupings = {}};
    const std::vector<int> firstRanks = addNodes(mesh, scenario);
    EnumArray<GroupKind, int> groups;
    numberGroups(mesh.gpus, scenario, groups);
    const std::span pool = std::span(mesh.gpus).last(scenario.strategy.prefill.gpus);
    if (!pool.empty())
        numberGroups(pool, prefillPoolOf(scenario), groups);
    for (MeshGpu& gpu : pool)
        gpu.prefills = true;
    for (int device = 0; const StageSummary& rankClass : result.devices) {
        const RankRange& ranks = result.plan.stages[rankClass.stage].rankClasses[rankClass.rankClass].ranks;
        // Stages that are all alike have copies of the first one's rank class.
        const int first =
            std::max(firstRanks[ranks.group] + ranks.first, siteOf(scenario.strategy, rankClass.stage).firstRank);
        for (MeshGpu& gpu : std::span(mesh.gpus).subspan(first, ranks.devices))
            gpu.device = device;
        ++device;
    }
    if (!hasUsualAxisOrder(scenario.strategy))
        applyAxisOrder(mesh, scenario.strategy);
    for (const GroupKind kind : allOf<GroupKind>()) {
        if (Grouping grouping = groupingOf(mesh, kind); grouping.ranks > 1)
            mesh.groupings.push_back(std::move(grouping));
    }
    if (mesh.groupings.empty())
        mesh.groupings.push_back(groupingOf(mesh, GroupKind::Data));
    return mesh;
}

std::string describe(const Grouping& grouping)
{
    const std::int64_t groups = std::ssize(grouping.nodes);
    const int crossing = grouping.crossing();
    const std::string start =
        fmt::format("{} {}: {}", keyOf(grouping.kind), grouping.ranks, formatCount(groups, "group"));
    const std::string_view each = groups > 1 ? ", each" : "";
    const std::string_view domain =
        grouping.rackName.empty() || grouping.mostNodes() == 1 ? std::string_view("node") : grouping.rackName;
    const auto [fewest, most] = std::ranges::minmax(grouping.racks);
    if (crossing == 0)
        return fmt::format("{}{} inside a {}", start, each, domain);
    if (fewest == most)
        return fmt::format("{}{} across {} {}s", start, each, formatGrouped(most), domain);
    return fmt::format("{}, {} of them across up to {} {}s", start, formatGrouped(crossing), formatGrouped(most),
                       domain);
}

std::vector<Activity> activityAt(const Timeline& timeline, Duration time, Duration lately)
{
    const Interval now{time, time + Duration(1)};
    std::vector<Activity> activities(timeline.devices.size());
    for (auto activity = activities.begin(); const DeviceLanes& device : timeline.devices) {
        for (const Track& track : device.computation.tracks) {
            for (const Clip& clip : clipsIn(timeline, track, now))
                *activity = {timeline.patterns[clip.pattern].pass, clip.microBatch, {}};
        }
        for (const Track& track : device.communication.tracks) {
            if (!clipsIn(timeline, track, track.sender ? Interval{time - lately, now.end} : now).empty())
                markGroupsOf(track, *activity);
        }
        ++activity;
    }
    return activities;
}

} // namespace shardscope
