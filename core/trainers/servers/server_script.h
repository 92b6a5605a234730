#pragma once

#include "core/plan/validity.h"
#include "core/trainers/servers/server_launch.h"

namespace shardscope {

enum class PoolRole : std::uint8_t { Both, Prefill, Decode };

/// What one command starts, on one node or several. A pool is so many copies of it.
struct Instance {
    PoolRole role = PoolRole::Both;
    Scenario scenario; ///< of its pool
    CacheRoom cache;
    bool usesDeepEp = false;
    int longestTokens = 1; ///< of a prompt with its answer
    int mostRunning = 1;   ///< in each replica
    int draftTokens = 0;
    int replicas = 1;

    const Strategy& strategy() const { return scenario.strategy; }
    int gpus() const { return replicas * strategy().tp * strategy().pp; }
    int copies() const { return strategy().dp / replicas; }
    int nodes() const { return (gpus() - 1) / scenario.cluster.groups.front().devicesPerNode + 1; }
};

/// All that differs between the servers.
struct ServerInfo {
    std::string_view checkedAgainst; ///< the commits whose source its flags follow
    std::string_view fp8OnLoading;   ///< the flag that makes fp8 weights of a 16-bit checkpoint
    /// Why it cannot run a pool of that layout, if it cannot.
    std::optional<Violation> (*objection)(const Scenario& pool, PoolRole role);
    /// Whether one command can start all the pool's replicas, though they have nothing to do with each other.
    bool (*startsReplicas)(const Scenario& pool);
    /// The program and its flags, each with its value.
    std::vector<std::string> (*command)(const Instance& instance);
    /// Lines that must come before those commands.
    std::string (*prelude)(const Scenario& scenario);
    std::string_view router; ///< how requests get to the two pools
};

extern const ServerInfo vllmInfo;
extern const ServerInfo sglangInfo;

/// The cache's format as both servers spell it; empty for that of the activations, and nothing if they have none such.
std::optional<std::string_view> cacheTypeOf(const Scenario& scenario);

/// Of the activations.
std::string_view dataTypeOf(const Scenario& scenario);

} // namespace shardscope
