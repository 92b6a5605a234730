#include "core/explore/budget_flags.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/engine/layer_builder.h"
#include "core/presets/presets.h"
#include "core/scenario/calibration.h"
#include "core/scenario/field_kinds.h"
#include "core/search/space.h"

namespace shardscope {
namespace {

/// "2.5" holds for any cluster, and "dgx-h200=3.5,dgx-b200=5" for each its own.
double priceIn(std::string_view text, const Cluster& cluster)
{
    if (!contains(text, "="))
        return parseAmount(text, "--price");
    // Of several kinds of node, each goes by the preset that has its GPU.
    const auto shareOf = [&](std::string_view name) {
        if (lowercase(name) == lowercase(uncalibratedName(cluster.name)))
            return 1.0;
        if (!isMixed(cluster) || !findPreset(OwnFormat::Cluster, name))
            return 0.0;
        const std::string device = clusterPreset(name).groups.front().device.name;
        return sumOf(cluster.groups,
                     [&](const NodeGroup& nodes) { return nodes.device.name == device ? 1.0 * nodes.devices : 0; }) /
               deviceCount(cluster);
    };
    double price = 0;
    for (const std::string_view item : split(text, ',')) {
        const std::vector<std::string_view> sides = split(item, '=');
        if (sides.size() != 2)
            throw InputError({}, "--price", "each price in a list needs its cluster", "Write dgx-h200=3.5,dgx-b200=5");
        price += shareOf(trimmed(sides[0])) * parseAmount(trimmed(sides[1]), "--price");
    }
    return price;
}

/// The weights and the optimizer's state of what is trained. Adapters are too small to count.
double checkpointBytesOf(const Scenario& scenario)
{
    const StateBytes each = stateBytesPerParameter(scenario);
    const bool adapts = scenario.workload.mode == Mode::Finetune && scenario.workload.loraRank > 0;
    return adapts ? 0 : static_cast<double>(parameterCount(scenario.model)) * (each.weights + each.optimizer);
}

} // namespace

std::span<const BudgetFlag> budgetFlags()
{
    static constexpr auto flags = std::to_array<BudgetFlag>({
        {"--tokens", "N", "Tokens", "The tokens of the whole run, such as 300B or 15T. They give the days", "",
         "such as 300B or 15T"},
        {"--price", "X", "Price", "Of a GPU-hour: 2.5, or for each cluster dgx-h200=3.5,dgx-b200=5. It gives the cost",
         "", "of a GPU-hour: 2.5, or dgx-h200=3.5, dgx-b200=5"},
        {"--failures", "N", "Failures", "For each 1,000 GPU-days; 0 leaves goodput out. Llama 3's run had 0.47", "0.5"},
        {"--restart", "TIME", "Restart", "From a failure until steps run again", "600 s"},
        {"--checkpoint-size", "BYTES", "Checkpoint size",
         "What one save writes; if left out, the weights and the optimizer's state", "",
         "the weights and the optimizer's state"},
        {"--checkpoint-rate", "RATE", "Checkpoint rate", "At which each GPU writes its part", "0.25 GB/s"},
        {"--checkpoint-time", "TIME", "Checkpoint time", "That a save blocks for besides its writing", "10 s"},
    });
    return flags;
}

Flags budgetFlagsIn(const Flags& given, Flags saved)
{
    for (const auto& [flag, value] : given) {
        if (hasItem(budgetFlags(), flag, &BudgetFlag::flag))
            saved[flag] = value;
    }
    return saved;
}

Budget budgetOf(const Flags& flags, const Scenario& scenario)
{
    Flags all = flags;
    for (const BudgetFlag& one : budgetFlags()) {
        if (!one.usual.empty())
            all.emplace(one.flag, one.usual);
    }
    Budget budget{.failures = {.checkpointBytes = checkpointBytesOf(scenario)}};
    if (all.contains("--tokens"))
        budget.tokens = parseAmount(all["--tokens"], "--tokens");
    if (all.contains("--price"))
        budget.pricePerGpuHour = priceIn(all["--price"], scenario.cluster);
    using namespace field_kinds;
    constexpr double longestSeconds = 1e6;
    Failures& failures = budget.failures;
    for (const auto& [flag, binding] :
         {std::pair("--failures", real(failures.perThousandGpuDays, 0, 1000)),
          {"--restart", real(failures.restartSeconds, 0, longestSeconds, {"s", 1})},
          {"--checkpoint-size", gibibytes(failures.checkpointBytes, 0)},
          {"--checkpoint-rate", bandwidth(failures.checkpointBytesPerS)},
          {"--checkpoint-time", real(failures.checkpointSeconds, 0, longestSeconds, {"s", 1})}}) {
        if (const std::optional<JsonNode> value = flagIn(all, flag))
            binding.set(value->valueIn(binding.domain));
    }
    if (scenario.workload.mode == Mode::Inference || budget.tokens == 0)
        failures = {};
    return budget;
}

} // namespace shardscope
