#include "core/step/aspects.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/plan/freeze_plan.h"
#include "core/presets/presets.h"
#include "core/settings/settings.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

// The reach of the runs of docs/accuracy.md.
constexpr int mostDevices = 16'384;
constexpr int shortestSequence = 256;
constexpr int longestSequence = 262'144;
constexpr double fewestParameters = 1e8;
constexpr double mostParameters = 1.1e12;

struct Aspects {
    std::vector<Aspect> list;
    std::vector<std::string> techniques; ///< those that change what each other costs

    void addIf(bool holds, std::string_view name, std::vector<std::string> parts = {})
    {
        if (holds && std::ranges::count(list, name, &Aspect::name) == 0)
            list.push_back({std::string(name), std::move(parts)});
    }

    void addTechniqueIf(bool holds, std::string_view name)
    {
        addIf(holds, name);
        if (holds)
            techniques.emplace_back(name);
    }

    void combine(const std::string& one, std::string_view word, const std::string& other)
    {
        addIf(true, fmt::format("{} {} {}", one, word, other), {one, other});
    }
};

void addCluster(Aspects& aspects, const Cluster& cluster)
{
    for (const NodeGroup& group : cluster.groups) {
        const Device& device = group.device;
        aspects.addIf(true, "the " + device.name);
        aspects.addIf(findPreset(OwnFormat::Device, device.name) && device != devicePreset(device.name),
                      "these figures for the " + device.name, {"the " + device.name});
        for (int tier = 1; tier <= group.lastTier(); ++tier)
            aspects.addIf(group.tiers[tier].oversubscription > 1 && group.devices > group.devicesIn(tier - 1),
                          "an oversubscribed network");
    }
    aspects.addIf(isMixed(cluster), "mixed nodes");
    aspects.addIf(cluster.groups.front().slowGpu > 1, "a slow GPU");
    aspects.addIf(deviceCount(cluster) > mostDevices, fmt::format("more than {} GPUs", formatGrouped(mostDevices)));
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

void addWorkload(Aspects& aspects, const Scenario& scenario)
{
    const Workload& workload = scenario.workload;
    aspects.addIf(!isAnyOf(workload.precision, {Precision::Bf16, Precision::Fp16}), keyOf(workload.precision));
    aspects.addIf(workload.mode == Mode::Inference, lowercase(labelOf(workload.mode)));
    aspects.addIf(workload.mode == Mode::Finetune && workload.loraRank == 0 && workload.frozen != Freezing(),
                  "frozen layers");
    aspects.addIf(hasUnevenLengths(scenario), "lengths that vary");
    aspects.addIf(mtpLayersOf(scenario) > 0, "multi-token prediction");
    aspects.addIf(workload.optimizer != Optimizer::Adam, labelOf(workload.optimizer));
    aspects.addTechniqueIf(expertsOf(scenario.model).has_value(),
                           scenario.strategy.ep > 1 ? "expert parallelism" : "experts");
    aspects.addTechniqueIf(workload.mode == Mode::Finetune && workload.loraRank > 0, "LoRA");
    aspects.addTechniqueIf(workload.mode != Mode::Train && !describeWeightFormats(scenario).empty(),
                           "quantized weights");
}

void addStrategy(Aspects& aspects, const Strategy& strategy)
{
    aspects.addIf(strategy.pp > 1, labelOf(scheduleOf(strategy)));
    aspects.addIf(strategy.cp > 1 && strategy.contextMethod != ContextMethod::Ring,
                  fmt::format("{} context parallelism", keyOf(strategy.contextMethod)));
    aspects.addIf(strategy.ep > 1 && strategy.expertImbalance > 1, "unbalanced experts");
    aspects.addIf(pairsForExperts(strategy), "overlapped experts");
    aspects.addIf(!hasUsualAxisOrder(strategy), "this order of the axes");
    aspects.addIf(strategy.zero != Zero::Off && strategy.shardGroup > 0 &&
                      strategy.shardGroup < strategy.dp * strategy.cp,
                  "hybrid sharding");
    aspects.addIf(strategy.hasPerStageDegrees(), "stages with degrees of their own");
    aspects.addIf(strategy.activationBits > 0, "quantized activations");
    aspects.addIf(strategy.stepsInBackward, "the step in the backward pass");
    aspects.addTechniqueIf(shardsGradients(strategy.zero), fmt::format("ZeRO {}", keyOf(strategy.zero)));
    aspects.addTechniqueIf(strategy.offload.any(), "offloading");
    aspects.addTechniqueIf(strategy.tp > 1, "tp");
    aspects.addTechniqueIf(strategy.pp > 1, "pp");
    aspects.addTechniqueIf(strategy.cp > 1, "cp");
}

/// Training runs vouch for nothing that a server does.
std::vector<Aspect> servedAspectsOf(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    const Workload& workload = scenario.workload;
    Aspects aspects;
    addCluster(aspects, scenario.cluster);
    addModel(aspects, scenario.model, workload);
    aspects.addIf(true, fmt::format("the {} stack", scenario.stack.name));
    aspects.addIf(!isAnyOf(workload.precision, {Precision::Bf16, Precision::Fp16}), keyOf(workload.precision));
    aspects.addIf(expertsOf(scenario.model).has_value(), strategy.ep > 1 ? "expert parallelism" : "experts");
    aspects.addIf(hasDataParallelAttention(strategy), "data-parallel attention");
    aspects.addIf(strategy.expertImbalance > 1, "unbalanced experts");
    aspects.addIf(strategy.pp > 1, "pp");
    aspects.addIf(std::max(strategy.tp, strategy.ep) * strategy.pp > scenario.cluster.groups.front().devicesPerNode,
                  "replicas that span nodes");
    aspects.addIf(strategy.prefill.gpus > 0, "a prefill pool");
    aspects.addIf(workload.serving.draftTokens > 0, "speculation");
    aspects.addIf(cachedTokensOf(scenario) > 0, "a cached prefix");
    for (Aspect& aspect : aspects.list) {
        aspect.name.insert(0, servedPrefix);
        for (std::string& part : aspect.parts)
            part.insert(0, servedPrefix);
    }
    return aspects.list;
}

} // namespace

std::vector<Aspect> aspectsOf(const Scenario& scenario)
{
    if (serves(scenario))
        return servedAspectsOf(scenario);
    Aspects aspects;
    addCluster(aspects, scenario.cluster);
    addModel(aspects, scenario.model, scenario.workload);
    addWorkload(aspects, scenario);
    aspects.addIf(hasClassStrategies(scenario), "strategies per layer class");
    addStrategy(aspects, scenario.strategy);
    for (const Setting* setting : unvettedSettingsIn(scenario))
        aspects.addIf(setting->group != SettingGroup::Classes, lowercase(setting->label));
    // The default stack stands for no software, and docs/accuracy.md has its error on all runs.
    aspects.addIf(scenario.stack.name != defaultStackName, fmt::format("the {} stack", scenario.stack.name));

    const std::vector<std::string>& techniques = aspects.techniques;
    for (std::size_t one = 0; one < techniques.size(); ++one) {
        for (std::size_t other = one + 1; other < techniques.size(); ++other)
            aspects.combine(techniques[one], "with", techniques[other]);
    }
    if (const Precision precision = scenario.workload.precision; traitsOf(precision).casts()) {
        for (const NodeGroup& group : scenario.cluster.groups)
            aspects.combine(std::string(keyOf(precision)), "on", "the " + group.device.name);
    }
    return aspects.list;
}

} // namespace shardscope
