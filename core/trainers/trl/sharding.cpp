// How the Hugging Face libraries hand a model to FSDP.

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/trainers/trl/arguments.h"

#include <fmt/format.h>

namespace shardscope {

void takeFsdpOptions(const JsonNode& root, std::string_view section, JobArguments& arguments)
{
    const std::optional<JsonNode> options = nodeAt(root, section);
    for (const std::string& key : options && options->isObject() ? options->keys() : std::vector<std::string>())
        arguments.take(root, fmt::format("{}.{}", section, key), key.starts_with("fsdp_") ? key : "fsdp_" + key);
}

void readFsdp(const JsonNode& arguments, RunConfig& config)
{
    // Its first version names a strategy, also by number, and its second says whether to reshard.
    const std::string named =
        lowercase(fmt::format("{} {} {}", textAt(arguments, "fsdp"), textAt(arguments, "fsdp_sharding_strategy"),
                              textAt(arguments, "fsdp_reshard_after_forward")));
    const auto hasAny = [&](std::string_view words) {
        return std::ranges::any_of(wordsOf(words),
                                   [&](std::string_view word) { return hasItem(wordsOf(named), word); });
    };
    Strategy& strategy = config.strategy;
    strategy.zero = hasAny("no_shard 3")                                   ? Zero::Off
                    : hasAny("shard_grad_op hybrid_shard_zero2 false 2 5") ? Zero::Gradients
                                                                           : Zero::Weights;
    if (hasAny("hybrid_shard hybrid_shard_zero2 4 5")) {
        config.finish = [](Scenario& scenario) {
            const int perNode = scenario.cluster.groups.front().devicesPerNode;
            scenario.strategy.shardGroup = scenario.strategy.dp > perNode ? perNode : 0;
        };
    }
    strategy.offload.optimizer = strategy.offload.weights = hasAny("offload") ||
                                                            arguments.flagOr("fsdp_offload_params", false) ||
                                                            arguments.flagOr("fsdp_cpu_offload", false);
    if (arguments.flagOr("fsdp_activation_checkpointing", false))
        strategy.recompute = Recompute::Full;
}

void readMesh(const JsonNode& arguments, RunConfig& config)
{
    Strategy& strategy = config.strategy;
    strategy.tp = arguments.countOr("tp_size", strategy.tp, 1, maxDevices);
    strategy.cp = arguments.countOr("cp_size", strategy.cp, 1, maxDevices);
    strategy.ep = arguments.countOr("ep_size", strategy.ep, 1, maxExperts);
    config.shardingGroups = arguments.countOr("dp_replicate_size", 1, 1, maxDevices);
    if (!arguments.mentions("dp_shard_size"))
        return;
    strategy.dp = static_cast<int>(std::min<std::int64_t>(
        maxDevices, std::int64_t{config.shardingGroups} * arguments.at("dp_shard_size").count(1, maxDevices)));
    config.gpus = cappedDevicesNeeded(strategy);
}

} // namespace shardscope
