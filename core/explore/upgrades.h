#pragma once

#include "core/runs/run_table.h"

#include <stop_token>

namespace shardscope {

enum class Upgrade : std::uint8_t { Network, NodeLinks, ComputeRate, MemoryRate, MemorySize };

constexpr auto namesOf(Upgrade)
{
    return std::to_array<EnumName>({{"network", "Network"},
                                    {"node_links", "Links in a node"},
                                    {"compute", "Compute rate"},
                                    {"memory_rate", "Memory bandwidth"},
                                    {"memory", "Memory size"}});
}

/// Multiplies that figure on every node, measured ones included. Latencies stay. Measured layers follow the compute
/// rate.
Scenario upgraded(Scenario scenario, Upgrade part, double factor);

/// "50 GB/s", of the first group of nodes.
std::string describeFigure(const Scenario& scenario, Upgrade part);

/// Of the default search, but without offloading. Nothing if none fits, or if it is stopped.
std::optional<Run> fastestThatFits(const Scenario& scenario, int threads, const std::stop_token& stop = {});

} // namespace shardscope
