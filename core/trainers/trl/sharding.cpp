// How the Hugging Face libraries hand a model to FSDP or to DeepSpeed.

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/trainers/readers.h"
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
    strategy.tp = arguments.countOr("tp_size", 1, 1, maxDevices);
    strategy.cp = arguments.countOr("cp_size", 1, 1, maxDevices);
    strategy.ep = arguments.countOr("ep_size", 1, 1, maxExperts);
    config.shardingGroups = arguments.countOr("dp_replicate_size", 1, 1, maxDevices);
    if (!arguments.mentions("dp_shard_size"))
        return;
    strategy.dp = static_cast<int>(std::min<std::int64_t>(
        maxDevices, std::int64_t{config.shardingGroups} * arguments.at("dp_shard_size").count(1, maxDevices)));
    config.gpus = static_cast<int>(std::min<std::int64_t>(maxDevices, devicesNeeded(strategy)));
}

void followDeepSpeed(const JsonNode& named, RunConfig& config, Warnings& warnings)
{
    const std::string name = named.text();
    Warnings unreported;
    if (name.starts_with('{'))
        return takeSharding(readDeepSpeedConfig(JsonNode::parse(name, config.file), unreported), config);
    if (const std::optional<std::filesystem::path> path = fileNamedBy(config.file, name))
        return takeSharding(readDeepSpeedFile(*path), config);

    // The files that come with the trainers are called zero3.json or ds_z3_offload_config.json.
    const std::string words = lowercase(std::filesystem::path(name).filename().string());
    for (const Zero zero : allOf<Zero>()) {
        if (!contains(words, "offload") && std::ranges::any_of(wordsOf("z zero stage"), [&](std::string_view prefix) {
                return contains(words, fmt::format("{}{}", prefix, keyOf(zero)));
            })) {
            config.strategy.zero = zero;
            warnings.push_back(
                named.note(fmt::format("{} is not found, so only its name is read: ZeRO {}", name, keyOf(zero))));
            return;
        }
    }
    config.lacks.push_back(
        {fmt::format("DeepSpeed's config, {}, is not beside it", name), unknownIn(name), SettingId::Zero});
}

} // namespace shardscope
