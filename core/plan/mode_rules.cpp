#include "core/plan/freeze_plan.h"
#include "core/plan/rule_report.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

void addInferenceCautions(const Scenario& scenario, Warnings& warnings)
{
    const Strategy& strategy = scenario.strategy;
    if (strategy.recompute != Recompute::None || strategy.recomputeLayers > 0 || strategy.activationBits > 0 ||
        strategy.offload.activations || strategy.offload.optimizer || strategy.zero == Zero::Optimizer ||
        strategy.zero == Zero::Gradients)
        warnings.emplace_back(
            "in inference only ZeRO 3 and offloaded weights save memory; the other savers do nothing");
    if (serves(scenario) && !scenario.stack.isServer)
        warnings.push_back(
            fmt::format("the {} stack describes no server, as vllm, sglang and trtllm do", scenario.stack.name));
    const int prompt = scenario.workload.sequence;
    const int most = scenario.model.maxSequence;
    if (const int length = prompt + newTokensOf(scenario) - 1; prompt <= most && length > most)
        warnings.push_back(
            fmt::format("with its new tokens a sample grows to {}, beyond the model's maximum of {}", length, most));
}

void addFreezingCautions(const Model& model, const Freezing& frozen, Warnings& warnings)
{
    for (const auto& [isMissing, part] :
         {std::pair(frozen.bottomMlp && joinLayerOf(model) == 0, "bottom MLP"),
          {frozen.topMlp && !hasClass(model, LayerClass::Mlp), "top MLP"},
          {frozen.transformer && !hasClass(model, LayerClass::Transformer), "transformer"}}) {
        if (isMissing)
            warnings.push_back(fmt::format("the model has no {} to freeze", part));
    }
    if (const int layers = layerCount(model); frozen.firstLayers > layers || frozen.fromLayer >= layers)
        warnings.push_back(fmt::format("the frozen layers reach beyond the model's {}", layers));
}

} // namespace

void checkMode(const Scenario& scenario, RuleReport& report)
{
    const Workload& workload = scenario.workload;
    if (const Schedule schedule = scheduleOf(scenario.strategy); workload.mode == Mode::Inference &&
                                                                 !traitsOf(schedule).runsForwardOnly &&
                                                                 report.breaks(Rule::InferenceSchedule))
        report.explain(fmt::format("{} orders backward passes, and inference has none", labelOf(schedule)),
                       "Use the 1f1b schedule");
    if (workload.mode != Mode::Finetune)
        return;
    if (workload.loraRank > 0 && !scenario.model.profiles.empty() && report.breaks(Rule::OptionNeedsBlocks))
        report.explain("a profile does not say which matrices a layer has, so LoRA cannot be priced",
                       "Freeze layers in its place");
    if (!FreezePlan(scenario.model, workload).trainsAnything() && report.breaks(Rule::TrainsSomething))
        report.explain(fmt::format("everything is frozen, so there is nothing to fine-tune{}",
                                   workload.loraRank > 0 ? " (a frozen layer gets no adapters)" : ""),
                       "Unfreeze a part, or use inference");
}

void addModeCautions(const Scenario& scenario, Warnings& warnings)
{
    const Workload& workload = scenario.workload;
    const bool trainsMatrices =
        workload.mode == Mode::Train || (workload.mode == Mode::Finetune && workload.loraRank == 0);
    if (const std::string formats = describeWeightFormats(scenario); trainsMatrices && !formats.empty())
        warnings.push_back(fmt::format(
            "weights that are trained are kept in the workload's precision, {}; only frozen ones and inference use {}",
            keyOf(workload.precision), formats));
    if (workload.mtpLayers > 0 && mtpLayersOf(scenario) == 0)
        warnings.emplace_back("multi-token prediction is for training a decoder, and does nothing here");
    if (scenario.stack.isServer && workload.mode != Mode::Inference)
        warnings.push_back(fmt::format("the {} stack describes a server, which does not train", scenario.stack.name));
    if (scenario.workload.mode == Mode::Inference)
        addInferenceCautions(scenario, warnings);
    else if (scenario.workload.mode == Mode::Finetune)
        addFreezingCautions(scenario.model, scenario.workload.frozen, warnings);
}

} // namespace shardscope
