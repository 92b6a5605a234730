#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

namespace {

Field classField(ClassStrategy& own, std::string_view key, std::string_view label)
{
    const auto set = [&own](std::size_t index) {
        const int insideDevices = index == 0 ? 0 : own.insideDevices;
        own = classStrategyAt(static_cast<int>(index));
        own.insideDevices = insideDevices;
    };
    return {key, label, "What these layers do inside a node and across nodes, in place of dp, tp and ZeRO.",
            ChoiceField{classStrategyNames, [&own] { return static_cast<std::size_t>(indexOf(own)); }, set}};
}

Field insideField(ClassStrategy& own, std::string_view key)
{
    return {key, "Inner level", "The GPUs of the first of two levels.",
            CountField{&own.insideDevices, 0, maxDevices, "A node"}};
}

} // namespace

const Field& fieldNamed(const Fields& fields, std::string_view key)
{
    return fields.at(std::ranges::find(fields, key, &Field::key) - fields.begin());
}

Fields fieldsOf(Strategy& strategy)
{
    return {
        {"dp", "dp", "Data parallelism: copies of the model, each on its share of the batch.",
         count(strategy.dp, 1, maxDevices)},
        {"tp", "tp", "Tensor parallelism: every matrix is split over this many GPUs.",
         count(strategy.tp, 1, maxDevices)},
        {"pp", "pp", "Pipeline parallelism: the layers are cut into this many stages.",
         count(strategy.pp, 1, maxDevices)},
        {"cp", "cp", "Context parallelism: every sequence is split over this many GPUs.",
         count(strategy.cp, 1, maxDevices)},
        {"ep", "ep", "Expert parallelism: the experts are spread over this many of a stage's GPUs.",
         count(strategy.ep, 1, maxExperts)},
        {"micro_batch", "Micro-batch", "Samples that go through the model together.",
         count(strategy.microBatch, 1, maxGlobalBatch)},
        {"sequence_parallel", "Seq. parallel",
         "Sequence parallelism: norms and residuals, and what they store, are split over the tp GPUs too.",
         &strategy.sequenceParallel},
        {"cp_method", "cp method",
         "Keys and values go round a ring beside the attention, or an all-to-all trades tokens for heads.",
         choice(strategy.contextMethod)},
        {"expert_split", "Experts",
         "Whether tp also cuts each expert. Automatic cuts wide ones, if there are GPUs enough.",
         choice(strategy.expertSplit)},
        {"expert_imbalance", "Imbalance", "The tokens that the busiest GPU's experts get, over the mean.",
         RealField{&strategy.expertImbalance, 1, 64, {"×", 1}}},
        {"schedule", "Schedule",
         "The order of passes on each stage. Later ones in the list trade memory or traffic for a smaller bubble.",
         choice(strategy.schedule)},
        {"chunks", "Chunks", "How many separate pieces of the model each stage has in the interleaved schedule.",
         count(strategy.chunks, 1, maxLayers)},
        {"balance_stages", "Balance",
         "Split the layers by their time, counting the embedding and the head, in place of evenly.",
         &strategy.balanceStages},
        {"zero", "ZeRO", "What the data-parallel copies share out between them in place of each holding it all.",
         choice(strategy.zero)},
        {"shard_group", "Shard group",
         "Hybrid sharding: ZeRO shards within groups of this many copies, and the groups replicate.",
         CountField{&strategy.shardGroup, 0, maxDevices, "All"}},
        {"recompute", "Recompute",
         "Redo part or all of each layer in the backward pass in place of storing its activations.",
         choice(strategy.recompute)},
        {"recompute_layers", "How many", "Recompute in full only this many layers of each stage, or of each chunk.",
         CountField{&strategy.recomputeLayers, 0, maxLayers, "No limit"}},
        {"quantize_activations", "Quantize bits", "Store activations for the backward pass at this many bits.",
         CountField{&strategy.activationBits, 0, 16, "Off"}},
        {"offload_activations", "Activations", "Keep stored activations in the host's memory.",
         &strategy.offload.activations},
        {"offload_optimizer", "Optimizer", "Keep the optimizer's state in the host's memory, and update it there.",
         &strategy.offload.optimizer},
        {"offload_weights", "Weights", "Keep the weights in the host's memory, and fetch each layer's when it is due.",
         &strategy.offload.weights},
        classField(strategy.classes[LayerClass::Embedding], "embedding_parallel", "Embedding"),
        classField(strategy.classes[LayerClass::Mlp], "mlp_parallel", "MLP"),
        classField(strategy.classes[LayerClass::Transformer], "transformer_parallel", "Transformer"),
        insideField(strategy.classes[LayerClass::Embedding], "embedding_inside"),
        insideField(strategy.classes[LayerClass::Mlp], "mlp_inside"),
        insideField(strategy.classes[LayerClass::Transformer], "transformer_inside"),
    };
}

Fields fieldsOf(Workload& workload)
{
    return {
        {"global_batch", "Global batch", "Samples in one step, over all GPUs.",
         count(workload.globalBatch, 1, maxGlobalBatch), required},
        {"sequence", "Sequence", "Tokens in a sample.", count(workload.sequence, 1, maxSequenceLength), required},
        {"precision", "Precision",
         "The number format of weights and activations. fp8 is for the layers' matrix products.",
         choice(workload.precision)},
        {"optimizer", "Optimizer", "Adam keeps two moments for each parameter; SGD keeps none.",
         choice(workload.optimizer)},
        {"mode", "Mode", "Train everything, fine-tune with parts frozen or with LoRA, or run the forward pass only.",
         choice(workload.mode)},
        {"new_tokens", "New tokens",
         "Tokens generated for each prompt. The first comes from the prefill, and each other from a decode pass.",
         CountField{&workload.newTokens, 0, maxNewTokens, "No cache"}},
        {"lora_rank", "LoRA rank",
         "Freeze every weight, and train adapters of this rank beside the matrices of the layers not frozen below.",
         CountField{&workload.loraRank, 0, maxLoraRank, "Off"}},
        {"freeze_embedding", "Embedding", "Freeze the embedding or the tables, and a head that is tied to them.",
         &workload.frozen.embedding},
        {"freeze_bottom_mlp", "Bottom MLP", "Freeze the dense layers that run beside the tables.",
         &workload.frozen.bottomMlp},
        {"freeze_transformer", "Transformer", "Freeze every transformer layer.", &workload.frozen.transformer},
        {"freeze_top_mlp", "Top MLP", "Freeze the dense layers after the tables, or all of a plain MLP.",
         &workload.frozen.topMlp},
        {"freeze_head", "Head", "Freeze what follows the last layer.", &workload.frozen.head},
        {"freeze_first", "First layers", "Freeze this many layers at the start of the model.",
         CountField{&workload.frozen.firstLayers, 0, maxLayers, "None"}},
        {"freeze_from", "From layer", "Freeze this layer, counted from 0, and all after it.",
         CountField{&workload.frozen.fromLayer, 0, maxLayers, "None"}},
    };
}

} // namespace shardscope
