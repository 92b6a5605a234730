// nanotron's YAML, as of 2411b022. Its Llama and Qwen2 are GPTs that Megatron's arguments can describe.

#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/megatron/arguments.h"
#include "core/trainers/readers.h"

namespace shardscope {
namespace {

constexpr auto unsimulatedInNanotron = std::to_array<Unsimulated>({
    {"model.model_config.is_mamba_config", "Mamba-1"},
    {"model.model_config.is_starcoder2_config", "StarCoder2's layers"},
    {"model.model_config.moe_config.layers", "experts in only some layers", "-1"},
    {"parallelism.pp_engine", "another schedule", "1f1b afab"},
});

Model modelOfNanotron(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    JobArguments shape(root.file(), context);
    const std::string section = "model.model_config.";
    for (const auto& [own, key] : {std::pair("hidden_size", "hidden_size"),
                                   {"intermediate_size", "ffn_hidden_size"},
                                   {"num_hidden_layers", "num_layers"},
                                   {"num_attention_heads", "num_attention_heads"},
                                   {"num_key_value_heads", "num_query_groups"},
                                   {"vocab_size", "vocab_size"},
                                   {"max_position_embeddings", "max_position_embeddings"},
                                   {"attention_bias", "add_qkv_bias"},
                                   {"tie_word_embeddings", "share_embeddings_and_output_weights"},
                                   {"rope_theta", "rotary_base"},
                                   {"rms_norm_eps", "norm_epsilon"},
                                   {"no_rope_layer", "no_rope_freq"},
                                   {"moe_num_experts", "num_experts"},
                                   {"num_experts_per_tok", "moe_router_topk"},
                                   {"moe_config.num_experts", "num_experts"},
                                   {"moe_config.top_k", "moe_router_topk"},
                                   {"moe_config.moe_intermediate_size", "moe_ffn_hidden_size"}})
        shape.take(root, section + own, key);
    if (isOnAt(root, section + "moe_config.enable_shared_expert")) {
        for (const char* width : {"intermediate_size", "moe_config.shared_expert_intermediate_size"})
            shape.take(root, section + width, "moe_shared_expert_intermediate_size");
    }
    if (const std::string window = textAt(root, section + "sliding_window_size"); !window.empty())
        shape.set("window_size", std::to_string(parseNumber(window).value_or(0) - 1));
    shape.take(root, "tokens.sequence_length", "seq_length");
    shape.setDefaults("swiglu=true normalization=rmsnorm add_bias_linear=false position_embedding_type=rope "
                      "hidden_dropout=0 attention_dropout=0 share_embeddings_and_output_weights=false "
                      "ffn_hidden_size=11008 vocab_size=32000");
    takeTransformerConfig(shape);
    const auto read = [](const JsonNode& values, Warnings&) {
        return RunConfig{.file = {}, .model = modelOfMegatronArguments(values)};
    };
    Model model = shape.read(read, warnings).model.value_or(Model());
    model.name = "nanotron" + model.name.substr(model.name.find('-'));
    model.source = "nanotron's config";
    return model;
}

} // namespace

bool isNanotronConfig(const JsonNode& root)
{
    return nodeAt(root, "parallelism.dp") && root.mentions("tokens");
}

RunConfig readNanotronConfig(const JsonNode& root, const JobContext& context, Warnings& warnings)
{
    refuseUnsimulated(root, unsimulatedInNanotron);
    RunConfig config{root.file(), Trainer::Megatron, stackPreset("nanotron"), "nanotron"};
    if (nodeAt(root, "model.model_config"))
        config.model = modelOfNanotron(root, context, warnings);

    const JsonNode degrees = root.at("parallelism");
    Strategy& strategy = config.strategy;
    strategy.dp = degrees.at("dp").count(1, maxDevices);
    strategy.tp = degrees.countOr("tp", 1, 1, maxDevices);
    strategy.pp = degrees.countOr("pp", 1, 1, maxLayers);
    strategy.cp = degrees.countOr("context_parallel_size", 1, 1, maxDevices);
    strategy.ep = degrees.countOr("expert_parallel_size", 1, 1, maxExperts);
    config.gpus = cappedDevicesNeeded(strategy);
    strategy.sequenceParallel = strategy.tp > 1 && lowercase(textAt(degrees, "tp_mode")) == "reduce_scatter";
    // Its own default is all-forward-all-backward.
    if (strategy.pp > 1 && lowercase(textAt(degrees, "pp_engine")) != "1f1b")
        strategy.schedule = Schedule::GPipe;
    strategy.recompute = degrees.flagOr("recompute_layer", false) ? Recompute::Full : Recompute::None;
    if (const std::optional<JsonNode> stage = nodeAt(root, "optimizer.zero_stage"))
        strategy.zero = zeroStages.at(stage->count(0, 1));

    const JsonNode tokens = root.at("tokens");
    config.microBatch = tokens.at("micro_batch_size").count(1, maxGlobalBatch);
    config.microBatches = tokens.countOr("batch_accumulation_per_replica", 1, 1, maxGlobalBatch);
    config.sequence = tokens.at("sequence_length").count(1, maxSequenceLength);
    const std::string type = textAt(root, "model.dtype");
    config.precision = type == "float32" ? Precision::Fp32 : type == "float16" ? Precision::Fp16 : Precision::Bf16;
    // It keeps master weights only together with gradients in fp32.
    const bool isWide = isOnAt(root, "optimizer.accumulate_grad_in_fp32", true) || type == "float32";
    config.optimizer = lowercase(textAt(root, "optimizer.optimizer_factory.name")) == "sgd" ? Optimizer::Sgd
                       : isWide                                                             ? Optimizer::Adam
                                                                                            : Optimizer::AdamPureBf16;
    return config;
}

} // namespace shardscope
