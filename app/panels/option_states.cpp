#include "app/panels/option_states.h"

#include "core/plan/classes.h"

namespace shardscope {

OptionStates optionsInEffect(const Scenario& scenario)
{
    const Strategy& strategy = scenario.strategy;
    const bool hasExperts = expertsOf(scenario.model).has_value();
    const bool followsDegrees = !hasOwnStrategy(scenario, mainClassOf(scenario.model));
    const bool trains = scenario.workload.mode != Mode::Inference;
    return {{"ep", (hasExperts && followsDegrees) || strategy.ep > 1},
            {"sequence_parallel", strategy.tp > 1},
            {"cp_method", strategy.cp > 1},
            {"expert_split", hasExperts && followsDegrees && strategy.tp > 1},
            {"expert_imbalance", strategy.ep > 1},
            {"schedule", trains || strategy.schedule != Schedule::OneForwardOneBackward},
            {"chunks", strategy.schedule == Schedule::Interleaved},
            {"balance_stages", strategy.pp > 1 && strategy.layersPerStage.empty()},
            {"device_order", strategy.hasOwnStages()},
            {"zero", followsDegrees || strategy.zero != Zero::Off},
            {"shard_group", strategy.zero != Zero::Off},
            {"recompute", trains || strategy.recompute != Recompute::None},
            {"recompute_layers", trains || strategy.recomputeLayers > 0},
            {"quantize_activations", trains || strategy.activationBits > 0},
            {"offload_activations", trains || strategy.offload.activations},
            {"offload_optimizer", trains || strategy.offload.optimizer}};
}

OptionStates optionsShown(const Scenario& scenario)
{
    const Model& model = scenario.model;
    const bool infers = scenario.workload.mode == Mode::Inference;
    const bool tunes = scenario.workload.mode == Mode::Finetune;
    const bool isProfiled = !model.profiles.empty();
    return {{"sequence", !hasTables(model) || hasClass(model, LayerClass::Transformer)},
            {"optimizer", !infers},
            {"new_tokens", infers && isDecoder(model)},
            {"lora_rank", tunes},
            {"frozen", tunes},
            {"freeze_embedding", tunes && (isProfiled || hasClass(model, LayerClass::Embedding))},
            {"freeze_bottom_mlp", tunes && joinLayerOf(model) > 0},
            {"freeze_transformer", tunes && hasClass(model, LayerClass::Transformer)},
            {"freeze_top_mlp", tunes && hasClass(model, LayerClass::Mlp)},
            {"freeze_head",
             tunes && (isProfiled || findBlock<Head>(model) != nullptr || findBlock<Classifier>(model) != nullptr)},
            {"freeze_first", tunes},
            {"freeze_from", tunes},
            {"device_order", isMixed(scenario.cluster) || !scenario.strategy.groupOrder.empty()},
            {"classes", !isProfiled || hasClassStrategies(scenario)}};
}

} // namespace shardscope
