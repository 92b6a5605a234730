#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/presets/presets.h"
#include "core/settings/settings.h"
#include "core/step/verdict.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

// What the runs of docs/accuracy.md cover. A conformance test holds these to the table itself.
constexpr std::array<std::string_view, 4> checkedDevices{"a100-40gb", "a100-80gb", "h100-80gb", "b200-180gb"};
constexpr std::string_view checkedFp8Device = "h100-80gb";
constexpr std::array<std::string_view, 12> checkedStacks{
    "default",       "aa-scaling",    "aa-scaling-rms", "composer-amp", "composer-pure", "deepspeed",
    "megatron-2021", "megatron-2022", "megatron-core",  "megatron-zb",  "nanotron",      "nemo"};
constexpr std::array checkedSchedules{Schedule::OneForwardOneBackward, Schedule::Interleaved, Schedule::ZbH1};
constexpr int mostDevices = 3072;
constexpr int shortestSequence = 512;
constexpr int longestSequence = 131'072;
constexpr double fewestParameters = 1e8;
constexpr double mostParameters = 1.1e12;

struct Aspects {
    std::vector<std::string> list;

    void addIf(bool unchecked, std::string_view aspect)
    {
        if (unchecked && !hasItem(list, aspect))
            list.emplace_back(aspect);
    }
};

void addCluster(Aspects& aspects, const Scenario& scenario)
{
    for (const NodeGroup& group : scenario.cluster.groups) {
        const Device& device = group.device;
        const bool known = hasItem(checkedDevices, device.name);
        aspects.addIf(!known, fmt::format("the {}", device.name));
        aspects.addIf(known && device != devicePreset(device.name),
                      fmt::format("these figures for the {}", device.name));
        aspects.addIf(known && scenario.workload.precision == Precision::Fp8 && device.name != checkedFp8Device,
                      fmt::format("fp8 on the {}", device.name));
    }
    aspects.addIf(isMixed(scenario.cluster), "mixed nodes");
    aspects.addIf(deviceCount(scenario.cluster) > mostDevices,
                  fmt::format("more than {} GPUs", formatGrouped(mostDevices)));
}

void addModel(Aspects& aspects, const Model& model, const Workload& workload)
{
    if (mixerOf(model).mixing != Mixing::Causal) {
        aspects.addIf(true, model.profiles.empty() ? "models other than decoders" : "plans from layer profiles");
        return;
    }
    forEachBlock(model, [&](const Block& block, int) {
        const BlockTraits traits = blockTraitsOf(block);
        aspects.addIf(!traits.isChecked && traits.features.empty(), lowercase(blockNames[block.index()].label));
        aspects.addIf(traits.windowTokens > 0 && traits.windowTokens < workload.sequence &&
                          !traits.features.contains(Feature::ChunkedAttention),
                      "sliding windows");
    });
    const Features features = featuresOf(model);
    for (const Feature feature : allOf<Feature>())
        aspects.addIf(features.contains(feature), labelOf(feature));
    const auto parameters = static_cast<double>(parameterCount(model));
    aspects.addIf(parameters < fewestParameters || parameters > mostParameters, "a model of this size");
    aspects.addIf(workload.sequence < shortestSequence || workload.sequence > longestSequence,
                  "a sequence of this length");
}

void addStrategy(Aspects& aspects, const Strategy& strategy)
{
    const Schedule schedule = scheduleOf(strategy);
    aspects.addIf(strategy.pp > 1 && !hasItem(checkedSchedules, schedule), labelOf(schedule));
    aspects.addIf(strategy.cp > 1 && strategy.contextMethod == ContextMethod::AllToAll,
                  "all-to-all context parallelism");
    aspects.addIf(strategy.ep > 1 && strategy.expertImbalance > 1, "unbalanced experts");
    aspects.addIf(strategy.zero != Zero::Off && strategy.shardGroup > 0, "hybrid sharding");
    aspects.addIf(shardsGradients(strategy.zero) && (strategy.tp > 1 || strategy.pp > 1),
                  fmt::format("ZeRO {} with tp or pp", keyOf(strategy.zero)));
    aspects.addIf(strategy.hasPerStageDegrees(), "stages with degrees of their own");
    aspects.addIf(strategy.activationBits > 0, "quantized activations");
    aspects.addIf(strategy.offload.any(), "offloading");
}

} // namespace

std::vector<std::string> uncheckedAspects(const Scenario& scenario)
{
    if (scenario.stack.flatRates)
        return {"flat rates, which reproduce MAD-Max"};
    Aspects aspects;
    addCluster(aspects, scenario);
    addModel(aspects, scenario.model, scenario.workload);
    const Workload& workload = scenario.workload;
    aspects.addIf(bytesPerElement(workload.precision) != bytesPerElement(Precision::Bf16), keyOf(workload.precision));
    aspects.addIf(workload.mode != Mode::Train, lowercase(labelOf(workload.mode)));
    aspects.addIf(mtpLayersOf(scenario) > 0, "multi-token prediction");
    aspects.addIf(workload.mode != Mode::Train && !describeWeightFormats(scenario).empty(), "quantized weights");
    aspects.addIf(hasClassStrategies(scenario), "strategies per layer class");
    aspects.addIf(scenario.workload.optimizer != Optimizer::Adam, labelOf(scenario.workload.optimizer));
    addStrategy(aspects, scenario.strategy);
    for (const Setting* setting : unvettedSettingsIn(scenario))
        aspects.addIf(setting->group != SettingGroup::Classes, lowercase(setting->label));
    aspects.addIf(!hasItem(checkedStacks, scenario.stack.name), fmt::format("the {} stack", scenario.stack.name));
    return aspects.list;
}

std::string describeUnchecked(const Scenario& scenario)
{
    const std::vector<std::string> aspects = uncheckedAspects(scenario);
    return aspects.empty() ? "" : fmt::format("Not checked against measured runs: {}.", joined(aspects, ", "));
}

} // namespace shardscope
