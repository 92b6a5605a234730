#include "core/plan/domains.h"

#include <numeric>

namespace shardscope {

namespace {

/// `room` is what a domain could take, in whole `unit`s.
DomainUse useOf(const Scenario& scenario, int devices, int unit, int room)
{
    if (devices <= room)
        return {devices, room};

    // The groups of each axis, and of the experts, make up blocks of neighbouring ranks. Those that fit are kept
    // whole, and the smallest that does not is cut into equal segments.
    const Strategy& strategy = scenario.strategy;
    std::int64_t kept = unit;
    std::int64_t cut = devices;
    const auto takeBlock = [&](std::int64_t block) {
        if (const std::int64_t both = std::lcm(kept, block); both <= room)
            kept = both;
        else if (block > room)
            cut = std::min(cut, block);
    };
    if (strategy.ep > 1)
        takeBlock(std::int64_t{expertTp(scenario)} * strategy.ep);
    std::int64_t block = 1;
    for (const Degree axis : traitsOf(strategy.axisOrder).axes)
        takeBlock(block = std::min<std::int64_t>(block * degreeOf(strategy, axis), maxDevices));

    std::int64_t segment = room / kept * kept;
    while (segment > kept && cut % segment != 0)
        segment -= kept;
    return {static_cast<int>(segment), static_cast<int>(room / segment * segment)};
}

} // namespace

std::array<DomainUse, maxTiers - 1> domainUseOf(const Scenario& scenario, const NodeGroup& nodes)
{
    std::array<DomainUse, maxTiers - 1> uses;
    int belowDevices = nodes.devicesPerNode;
    int belowUsed = nodes.devicesPerNode;
    for (int tier = 0; tier < std::ssize(uses); ++tier) {
        const int size = nodes.devicesIn(tier);
        if (size <= nodes.devicesPerNode || tier >= nodes.lastTier()) {
            uses[tier] = {size, size};
            continue;
        }
        uses[tier] = useOf(scenario, nodes.devices, belowUsed, std::max(1, size / belowDevices) * belowUsed);
        belowDevices = size;
        belowUsed = uses[tier].usedDevices;
    }
    return uses;
}

PerTier domainSizesOf(const Scenario& scenario, const NodeGroup& nodes)
{
    PerTier sizes{};
    std::ranges::transform(domainUseOf(scenario, nodes), sizes.begin(), &DomainUse::usedDevices);
    return sizes;
}

int rankOf(const Strategy& strategy, int stage, int device)
{
    EnumArray<Degree, int> place;
    place[Degree::Tensor] = device % strategy.tp;
    place[Degree::Context] = device / strategy.tp % strategy.cp;
    place[Degree::Data] = device / strategy.tp / strategy.cp;
    place[Degree::Pipeline] = stage;
    int rank = 0;
    int stride = 1;
    for (const Degree axis : traitsOf(strategy.axisOrder).axes) {
        rank += stride * place[axis];
        stride *= degreeOf(strategy, axis);
    }
    return rank;
}

bool areStagesPlacedAlike(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    if (isMixed(scenario.cluster) || strategy.hasPerStageDegrees() || !hasUsualAxisOrder(strategy))
        return false;
    const std::int64_t devices = devicesPerStage(strategy);
    return std::ranges::all_of(domainSizesOf(scenario, scenario.cluster.groups.front()), [&](int size) {
        return devices % size == 0 || size % devices == 0 || size >= devices * strategy.pp;
    });
}

Placement placementOn(const NodeGroup& nodes, int ranks, int nodeCount)
{
    Placement group{ranks, 1};
    for (int tier = 0; tier < nodes.lastTier(); ++tier) {
        const int size = nodes.devicesIn(tier);
        const int domains = size >= nodes.devicesPerNode ? (nodeCount - 1) / (size / nodes.devicesPerNode) + 1
                                                         : nodeCount * ((ranks - 1) / nodeCount / size + 1);
        group.domains[tier] = std::min(domains, ranks);
    }
    return group;
}

bool crossesNetwork(const Placement& group, const NodeGroup& nodes)
{
    return group.tier() >= nodes.networkTier();
}

} // namespace shardscope
