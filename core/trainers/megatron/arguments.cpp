#include "core/trainers/megatron/arguments.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/trainer_info.h"

namespace shardscope {
namespace {

bool isAnyOn(const JsonNode& arguments, std::initializer_list<std::string_view> keys)
{
    return std::ranges::any_of(keys, [&](std::string_view key) { return isOn(arguments, key); });
}

std::optional<int> countOf(const JsonNode& arguments, std::string_view key, int maximum)
{
    const std::optional<JsonNode> node = arguments.find(key);
    return node ? std::optional(node->count(1, maximum)) : std::nullopt;
}

/// The arguments that a version knows tell its age.
Stack stackOfOlderVersion(const JsonNode& arguments)
{
    Stack stack = stackPreset(isOn(arguments, "deepspeed")              ? "deepspeed"
                              : arguments.mentions("sequence_parallel") ? "megatron-2022"
                                                                        : "megatron-2021");
    stack.flashAttention =
        isAnyOn(arguments, {"use_flash_attn", "use_flash_attn_v1", "use_flash_attn_v2", "use_flash_attn_triton"});
    stack.fp32Gradients = isOn(arguments, "accumulate_allreduce_grads_in_fp32");
    return stack;
}

bool hasFp32Gradients(const JsonNode& arguments)
{
    // Megatron FSDP has a setting of its own, which by default follows the weights.
    if (const std::string own = wordOf(arguments, "megatron_fsdp_main_grads_dtype");
        isOn(arguments, "use_megatron_fsdp") && !own.empty())
        return own.ends_with("32");
    const bool isNarrowed =
        isOn(arguments, "grad_reduce_in_bf16") || wordOf(arguments, "main_grads_dtype").ends_with("16");
    return arguments.flagOr("accumulate_allreduce_grads_in_fp32", isOn(arguments, "bf16") && !isNarrowed);
}

/// A switch that can have no effect under this strategy is left as it is.
void readSwitches(const JsonNode& arguments, RunConfig& config)
{
    const Strategy& strategy = config.strategy;
    Stack& stack = config.stack;
    stack.overlapGradientReduction = isOn(arguments, "overlap_grad_reduce");
    if (stack.overlapGradientReduction && strategy.zero != Zero::Off)
        stack.overlapWeightGather = isOn(arguments, "overlap_param_gather");
    if (strategy.sequenceParallel)
        stack.pipelineTensorTraffic = isOn(arguments, "tp_comm_overlap");
    if (scheduleOf(strategy) == Schedule::Interleaved && !arguments.flagOr("overlap_p2p_comm", true))
        stack.overlapSends = stack.overlapInterleavedSends = false;
    else if (scheduleOf(strategy) == Schedule::Interleaved && strategy.pp > 2 && !stack.overlapSends)
        stack.overlapInterleavedSends = true;
    if (config.precision != Precision::Fp32)
        stack.fp32Gradients = hasFp32Gradients(arguments);
    stack.fusedLoss = isOn(arguments, "cross_entropy_loss_fusion");

    // Transformer Engine chooses its kernel itself, whatever use_flash_attn says.
    const std::string backend = wordOf(arguments, "attention_backend");
    stack.flashAttention = wordOf(arguments, "transformer_impl") == "local"
                               ? isOn(arguments, "use_flash_attn")
                               : !backend.ends_with("unfused") && !backend.ends_with("local");
    if (!config.model || expertsOf(*config.model))
        stack.fusedRouting = isOn(arguments, "moe_permute_fusion");
}

void readDegrees(const JsonNode& arguments, RunConfig& config)
{
    Strategy& strategy = config.strategy;
    const auto degree = [&](std::string_view key) { return arguments.countOr(key, 1, 1, maxDevices); };
    strategy.tp = std::max(degree("tensor_model_parallel_size"), degree("model_parallel_size"));
    strategy.pp = arguments.countOr("pipeline_model_parallel_size", 1, 1, maxLayers);
    strategy.cp = std::max(degree("context_parallel_size"), degree("ds_sequence_parallel_size"));
    // Megatron-DeepSpeed has -1 there in a dense run.
    strategy.ep = std::max(degree("expert_model_parallel_size"),
                           arguments.countOr("moe_expert_parallel_size", 1, -1, maxDevices));
    strategy.sequenceParallel = strategy.tp > 1 && isOn(arguments, "sequence_parallel");
    if (strategy.cp > 1 && (degree("context_parallel_size") == 1 || contains(wordOf(arguments, "cp_comm_type"), "a2a")))
        strategy.contextMethod = ContextMethod::AllToAll;
    else if (strategy.cp > 1 && contains(wordOf(arguments, "cp_comm_type"), "gather"))
        strategy.contextMethod = ContextMethod::AllGather;
    if (isOn(arguments, "use_tp_pp_dp_mapping"))
        strategy.axisOrder = AxisOrder::CpPpDp;
    config.expertTp = arguments.countOr("expert_tensor_parallel_size", strategy.tp, 1, maxDevices);
    config.gpus = countOf(arguments, "world_size", maxDevices);
}

/// From a layout, from the counts of the first and the last stage, or with the embedding and the loss as a layer each.
std::vector<int> splitOf(const JsonNode& arguments, int layers, int stages, int chunks)
{
    std::vector<int> counts;
    if (const std::optional<JsonNode> pattern = hybridPatternOf(arguments); pattern && contains(pattern->text(), "|")) {
        const std::string whole = pattern->text();
        return mapped(split(split(whole, '/').front(), '|'),
                      [](std::string_view part) { return static_cast<int>(part.size()); });
    }
    if (const std::optional<JsonNode> layout = arguments.find("pipeline_model_parallel_layout")) {
        const std::string whole = expandedPattern(*layout);
        if (const std::size_t lastBar = whole.rfind('|'); lastBar != std::string::npos && whole.find('m') < lastBar)
            refuseUnsimulated(*layout, "multi-token prediction before the last stage");
        for (const std::string_view part : split(whole, '|'))
            counts.push_back(static_cast<int>(std::ranges::count(part, 't')));
        return counts;
    }
    const int first = arguments.countOr("decoder_first_pipeline_num_layers", 0, 1, layers);
    const int last = arguments.countOr("decoder_last_pipeline_num_layers", 0, 1, layers);
    if (first + last > 0) {
        counts.assign(stages, (layers - first - last) / std::max(1, stages - (first > 0 ? 1 : 0) - (last > 0 ? 1 : 0)));
        counts.front() = first > 0 ? first : counts.front();
        counts.back() = last > 0 ? last : counts.back();
        return counts;
    }
    const int embedding = isOn(arguments, "account_for_embedding_in_pipeline_split") ? 1 : 0;
    const int loss = isOn(arguments, "account_for_loss_in_pipeline_split") ? 1 : 0;
    if (const int parts = stages * chunks; embedding + loss > 0 && parts <= layers + embedding + loss) {
        counts.assign(parts, (layers + embedding + loss) / parts);
        counts.front() -= embedding;
        counts.back() -= loss;
    }
    return counts;
}

void readPipeline(const JsonNode& arguments, int layers, Strategy& strategy)
{
    if (strategy.pp == 1)
        return;
    int chunks = arguments.countOr("virtual_pipeline_model_parallel_size",
                                   arguments.countOr("num_virtual_stages_per_pipeline_rank", 1, 1, layers), 1, layers);
    if (const std::optional<int> each = countOf(arguments, "num_layers_per_virtual_pipeline_stage", layers);
        each && chunks == 1)
        chunks = (layers + strategy.pp * *each - 1) / (strategy.pp * *each);
    strategy.layersPerStage = splitOf(arguments, layers, strategy.pp, chunks);
    chunks = std::max(chunks, static_cast<int>(strategy.layersPerStage.size()) / strategy.pp);
    if (isOn(arguments, "enable_zero_bubble") || isOn(arguments, "zero_bubble_v_schedule")) {
        strategy.schedule = isOn(arguments, "zero_bubble_v_schedule") ? Schedule::ZbV : Schedule::ZbH1;
    } else if (chunks > 1) {
        strategy.schedule = Schedule::Interleaved;
        strategy.chunks = chunks;
    }
}

Zero zeroOf(const JsonNode& arguments)
{
    constexpr auto shardings =
        std::to_array<EnumName>({{"no_shard", {}}, {"optim", {}}, {"optim_grads", {}}, {"optim_grads_params", {}}});
    if (isOn(arguments, "deepspeed") && arguments.mentions("zero_stage"))
        return zeroStages.at(arguments.countOr("zero_stage", 0, 0, 3));
    if (isOn(arguments, "use_torch_fsdp2"))
        return Zero::Weights;
    if (isAnyOn(arguments, {"use_megatron_fsdp", "use_custom_fsdp"})) {
        const std::optional<JsonNode> sharding = arguments.find("data_parallel_sharding_strategy");
        return sharding ? zeroStages.at(sharding->choice(shardings)) : Zero::Weights;
    }
    // Muon has a distributed optimizer of its own.
    const bool shards = isAnyOn(arguments, {"use_distributed_optimizer", "use_layer_wise_distributed_optimizer"}) ||
                        wordOf(arguments, "optimizer") == "dist_muon";
    return shards ? Zero::Optimizer : Zero::Off;
}

void readMemoryOptions(const JsonNode& arguments, RunConfig& config)
{
    Strategy& strategy = config.strategy;
    strategy.zero = zeroOf(arguments);
    config.shardingGroups = arguments.countOr("num_distributed_optimizer_instances", 1, 1, maxDevices);
    const std::string granularity = wordOf(arguments, "recompute_granularity");
    if (granularity == "full" && wordOf(arguments, "recompute_method") == "block")
        strategy.recomputeLayers = arguments.countOr("recompute_num_layers", 1, 0, maxLayers);
    else if (granularity == "full" || isOn(arguments, "checkpoint_activations") ||
             arguments.mentions("activations_checkpoint_method"))
        strategy.recompute = Recompute::Full;
    else if (granularity == "selective" || isOn(arguments, "recompute_activations"))
        strategy.recompute = Recompute::Selective;
    strategy.offload.optimizer = isAnyOn(arguments, {"optimizer_cpu_offload", "cpu_optimizer"});
    strategy.offload.activations = isOn(arguments, "checkpoint_in_cpu");
}

} // namespace

RunConfig configOfMegatronArguments(const JsonNode& arguments, const std::optional<Model>& model,
                                    const std::optional<JsonNode>& origin, Warnings& warnings)
{
    checkMegatronFeatures(arguments, warnings);
    RunConfig config{arguments.file(), Trainer::Megatron,
                     stackPreset(arguments.textOr(megatronStackKey, infoOf(Trainer::Megatron).stackName))};
    if (origin)
        readOrigin(*origin, config, warnings);
    config.model = model;
    readDegrees(arguments, config);
    if (const int layers = model ? layerCount(*model) : arguments.countOr("num_layers", 0, 1, maxLayers); layers > 0)
        readPipeline(arguments, layers, config.strategy);
    else
        config.finish = [arguments](Scenario& scenario) {
            if (const int depth = layerCount(scenario.model); depth > 0)
                readPipeline(arguments, depth, scenario.strategy);
        };
    readMemoryOptions(arguments, config);

    config.microBatch =
        countOf(arguments, arguments.mentions("batch_size") ? "batch_size" : "micro_batch_size", maxGlobalBatch);
    config.globalBatch = countOf(arguments, "global_batch_size", maxGlobalBatch);
    config.microBatches = 1;
    config.sequence = countOf(arguments, "seq_length", maxSequenceLength);
    readMegatronOptions(arguments, config);
    const std::optional<JsonNode> hybrid = hybridPatternOf(arguments);
    const auto listedDepths = static_cast<int>(hybrid ? std::ranges::count(hybrid->text(), '/') : 0);
    config.mtpLayers = listedDepths > 0 ? std::min(listedDepths, maxMtpLayers)
                                        : arguments.countOr("mtp_num_layers", 0, 0, maxMtpLayers);

    if (isOn(arguments, "deepspeed") || !arguments.mentions("overlap_grad_reduce"))
        config.stack = stackOfOlderVersion(arguments);
    else
        readSwitches(arguments, config);
    return config;
}

} // namespace shardscope
