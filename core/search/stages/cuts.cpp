#include "core/search/stages/partition.h"

#include <bit>

namespace shardscope {
namespace {

constexpr int mostDevicesCutFreely = 16;
constexpr int mostCuts = 32;
constexpr int mostGroupsInAStage = 4;
constexpr std::size_t mostGroupsPermuted = 4;
constexpr std::size_t mostOrders = 24;

struct Cut {
    int rank = 0;
    int place = 0; ///< of its group in the order
    int inGroup = 0;
    int perNode = 1;
    bool halvesGroup = false; ///< or begins it

    bool beginsNode() const { return inGroup % perNode == 0; }
};

/// A divisor or a multiple of the node, and at least `least`.
int grainOf(const NodeGroup& group, int least)
{
    int grain = least;
    while (group.devicesPerNode % grain != 0 && grain % group.devicesPerNode != 0)
        ++grain;
    return grain;
}

bool mayBeStage(const Cut& from, const Cut& to, int devices)
{
    const int size = to.rank - from.rank;
    if (devices <= mostDevicesCutFreely || size == devices)
        return true;
    const int groups = to.place - from.place + (to.inGroup > 0 ? 1 : 0);
    if (groups > 1)
        return groups <= mostGroupsInAStage && from.halvesGroup && to.halvesGroup;
    const int inNode = from.inGroup % from.perNode;
    if (inNode + size > from.perNode)
        return from.beginsNode() && to.beginsNode();
    return (from.beginsNode() && to.beginsNode()) ||
           ((from.perNode % size == 0 || std::has_single_bit(static_cast<unsigned>(size))) && inNode % size == 0);
}

} // namespace

Cuts cutsOf(const Cluster& cluster, std::span<const int> order)
{
    const int devices = deviceCount(cluster);
    const auto least = static_cast<int>(std::bit_ceil(static_cast<unsigned>((devices - 1) / mostCuts + 1)));
    std::vector<Cut> all;
    int rank = 0;
    for (int place = 0; place < std::ssize(order); ++place) {
        const NodeGroup& group = cluster.groups[order[place]];
        const int grain = grainOf(group, least);
        for (int first = 0; first < group.devices; first += grain)
            all.push_back({rank + first, place, first, group.devicesPerNode,
                           first == 0 || first == group.devices / 2 / grain * grain});
        rank += group.devices;
    }
    all.push_back({devices, static_cast<int>(order.size()), 0, 1, true});

    Cuts cuts;
    for (int to = 0; to < std::ssize(all); ++to) {
        cuts.ranks.push_back(all[to].rank);
        for (int from = 0; from < to; ++from) {
            if (mayBeStage(all[from], all[to], devices))
                cuts.spans.emplace_back(from, to);
        }
    }
    return cuts;
}

std::vector<std::vector<int>> ordersOf(const Cluster& cluster)
{
    std::vector<std::vector<int>> orders;
    const auto add = [&](const std::vector<int>& order) {
        const auto isAlike = [&](const std::vector<int>& known) {
            return std::ranges::equal(order, known,
                                      [&](int one, int other) { return cluster.groups[one] == cluster.groups[other]; });
        };
        if (orders.size() < mostOrders && std::ranges::none_of(orders, isAlike))
            orders.push_back(order);
    };
    std::vector<int> order(cluster.groups.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<int> byMemory = order;
    std::ranges::sort(byMemory, {},
                      [&](int group) { return std::pair(-cluster.groups[group].device.memoryBytes, group); });
    const std::vector<int> reversed(byMemory.rbegin(), byMemory.rend());
    add(byMemory);
    add(reversed);
    if (order.size() <= mostGroupsPermuted) {
        do
            add(order);
        while (std::ranges::next_permutation(order).found);
    }
    for (std::size_t place = 1; place < order.size(); ++place) {
        for (std::vector<int> swapped : {byMemory, reversed}) {
            std::swap(swapped[place - 1], swapped[place]);
            add(swapped);
        }
    }
    return orders;
}

} // namespace shardscope
