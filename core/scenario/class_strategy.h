#pragma once

#include "core/scenario/model.h"

namespace shardscope {

/// What the devices of one level do with a class of layers.
enum class ShardingMethod : std::uint8_t {
    Auto, ///< as dp, tp and ZeRO say; embedding tables are sharded over the whole stage
    Ddp,
    Fsdp,
    Tp,
    Mp, ///< table sharding
};

constexpr auto namesOf(ShardingMethod)
{
    return std::to_array<EnumName>({{"auto", "auto"}, {"ddp", "ddp"}, {"fsdp", "fsdp"}, {"tp", "tp"}, {"mp", "shard"}});
}

/// How one class of layers is spread over a stage's devices. Two equal methods make one group of them all.
struct ClassStrategy {
    ShardingMethod inside = ShardingMethod::Auto; ///< Auto if and only if `across` is
    ShardingMethod across = ShardingMethod::Auto;
    int insideDevices = 0; ///< 0: a node

    bool isOwn() const { return inside != ShardingMethod::Auto; }
    bool uses(ShardingMethod method) const { return inside == method || across == method; }
    bool operator==(const ClassStrategy&) const = default;
};

using ClassStrategies = EnumArray<LayerClass, ClassStrategy>;

/// Every pair of methods, inside a node first.
inline constexpr auto classStrategyNames = std::to_array<EnumName>({
    {"auto", "auto"},
    {"ddp", "ddp"},
    {"ddp+fsdp", "ddp+fsdp"},
    {"ddp+tp", "ddp+tp"},
    {"ddp+mp", "ddp+shard"},
    {"fsdp+ddp", "fsdp+ddp"},
    {"fsdp", "fsdp"},
    {"fsdp+tp", "fsdp+tp"},
    {"fsdp+mp", "fsdp+shard"},
    {"tp+ddp", "tp+ddp"},
    {"tp+fsdp", "tp+fsdp"},
    {"tp", "tp"},
    {"tp+mp", "tp+shard"},
    {"mp+ddp", "shard+ddp"},
    {"mp+fsdp", "shard+fsdp"},
    {"mp+tp", "shard+tp"},
    {"mp", "shard"},
});

inline constexpr int ownMethods = static_cast<int>(enumCount<ShardingMethod>) - 1;
static_assert(classStrategyNames.size() == 1 + ownMethods * ownMethods);

constexpr ClassStrategy classStrategyAt(int index)
{
    if (index == 0)
        return {};
    return {static_cast<ShardingMethod>(1 + (index - 1) / ownMethods),
            static_cast<ShardingMethod>(1 + (index - 1) % ownMethods)};
}

constexpr int indexOf(const ClassStrategy& strategy)
{
    const int inside = static_cast<int>(strategy.inside);
    return inside == 0 ? 0 : (inside - 1) * ownMethods + static_cast<int>(strategy.across);
}

} // namespace shardscope
