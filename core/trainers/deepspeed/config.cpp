#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/syntax/text_file.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/job_file.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/readers.h"
#include "core/trainers/trainer_info.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::string_view batchKey = "train_batch_size";
constexpr std::string_view microBatchKey = "train_micro_batch_size_per_gpu";
constexpr std::string_view accumulationKey = "gradient_accumulation_steps";
constexpr std::string_view zeroKey = "zero_optimization";

constexpr auto unsimulatedInDeepSpeed = std::to_array<Unsimulated>({
    {"optimizer.type", "an optimizer other than Adam, Muon or SGD", "adam adamw fusedadam cpuadam lamb muon sgd auto"},
    {"fp16.fp16_master_weights_and_grads", "master weights in fp16"},
    {"zero_optimization.offload_optimizer.device", "offload to a disk", "cpu auto"},
    {"zero_optimization.offload_param.device", "offload to a disk", "cpu auto"},

    {"zero_optimization.zero_hpz_partition_size", "ZeRO++'s second copy of the weights", "1"},
    {"zero_optimization.zero_quantized_weights", "ZeRO++'s quantized weights"},
    {"zero_optimization.zero_quantized_nontrainable_weights", "ZeRO++'s quantized weights"},
    {"zero_optimization.zero_quantized_gradients", "ZeRO++'s quantized gradients"},
    {"zero_optimization.zenflow", "ZenFlow"},
    {"sparse_attention", "sparse attention"},
});

/// Transformers and Accelerate fill such values in.
bool isAuto(const JsonNode& node)
{
    return node.isText() && lowercase(trimmed(node.text())) == "auto";
}

class DeepSpeedReader {
public:
    DeepSpeedReader(const JsonNode& root, Stack stack, Warnings& warnings)
        : m_root(root), m_warnings(warnings), m_config{root.file(), Trainer::DeepSpeed, std::move(stack)}
    {
    }

    RunConfig read() &&
    {
        refuseUnsimulated(m_root, unsimulatedInDeepSpeed);
        if (const std::optional<JsonNode> rest = m_root.find(deepSpeedRestKey))
            readOrigin(*rest, m_config, m_warnings);
        readDegrees();
        readZero();
        readCheckpoints();
        readPrecision();
        if (const std::optional<JsonNode> type = find("optimizer.type"))
            m_config.optimizer = fromKey<Optimizer>(lowercase(type->text())).value_or(Optimizer::Adam);
        if (isOn("bf16.bf16_optimizer_states"))
            m_config.optimizer = Optimizer::AdamPureBf16;
        else if (isOn("bf16.bf16_master_weights_and_grads"))
            m_config.stack.masterWeights = m_config.stack.optimizerCopiesGradients = false;
        readRest();
        readBatch();
        if (!m_open.empty())
            m_warnings.push_back(
                m_root.note(fmt::format("\"auto\" leaves {} to the scenario or its defaults", joined(m_open, ", "))));
        return std::move(m_config);
    }

private:
    /// Nothing if it is absent or "auto".
    std::optional<JsonNode> find(std::string_view path)
    {
        std::optional<JsonNode> node = nodeAt(m_root, path);
        if (!node || !isAuto(*node))
            return node;
        m_open.push_back(node->place());
        return std::nullopt;
    }

    std::optional<int> count(std::string_view path, int maximum, int minimum = 1)
    {
        const std::optional<JsonNode> node = find(path);
        return node ? std::optional(node->count(minimum, maximum)) : std::nullopt;
    }

    bool isOn(std::string_view path)
    {
        const std::optional<JsonNode> node = find(path);
        return node && node->flag();
    }

    void readDegrees()
    {
        Strategy& strategy = m_config.strategy;
        strategy.tp = std::max(1, count("tensor_parallel.autotp_size", maxDevices, 0).value_or(1));
        strategy.pp = count("pipeline.stages", maxDevices).value_or(1);
        strategy.cp = count("sequence_parallel_size", maxDevices).value_or(1);
        if (strategy.cp > 1)
            strategy.contextMethod = ContextMethod::AllToAll;
        if (isOn("expert_parallel.enabled"))
            strategy.ep = count("expert_parallel.autoep_size", maxExperts).value_or(1);
    }

    bool offloads(std::string_view key)
    {
        const std::optional<JsonNode> device = find(fmt::format("{}.{}.device", zeroKey, key));
        return device && lowercase(device->text()) == "cpu";
    }

    void readZero()
    {
        Strategy& strategy = m_config.strategy;
        // It was once a switch for stage 1.
        if (const std::optional<JsonNode> zero = find(zeroKey); zero && !zero->isObject())
            strategy.zero = zero->flag() ? Zero::Optimizer : Zero::Off;
        else
            strategy.zero = zeroStages.at(count("zero_optimization.stage", 3, 0).value_or(0));
        if (strategy.zero == Zero::Off)
            return;
        strategy.offload.optimizer = offloads("offload_optimizer") || isOn("zero_optimization.cpu_offload");
        if (const std::optional<JsonNode> ratio = find("zero_optimization.offload_optimizer.ratio");
            ratio && strategy.offload.optimizer)
            strategy.optimizerOffloadShare = ratio->valueIn(settingOf(SettingId::OffloadFraction).domain);
        if (const std::optional<JsonNode> elements = find("zero_optimization.reduce_bucket_size"))
            m_config.stack.gradientBucketBytes = bytesPerElement(Precision::Bf16) * elements->number(0, 1e11);
        const std::optional<JsonNode> overlap = find("zero_optimization.overlap_comm");
        if (strategy.zero != Zero::Weights) {
            m_config.stack.overlapGradientReduction = overlap && overlap->flag();
            return;
        }
        if (const bool overlaps = !overlap || overlap->flag(); overlaps != m_config.stack.overlapsReduction(true))
            m_config.stack.overlapGradientReduction = m_config.stack.overlapZero3Reduction = overlaps;
        strategy.offload.weights = offloads("offload_param") || isOn("zero_optimization.cpu_offload_param") ||
                                   isOn("zero_optimization.cpu_offload_params");
        strategy.shardGroup = std::max(0, count("zero_optimization.mics_shard_size", maxDevices, -1).value_or(0));
    }

    void readCheckpoints()
    {
        Strategy& strategy = m_config.strategy;
        const bool configures = m_root.mentions("activation_checkpointing");
        if (configures || count("pipeline.activation_checkpoint_interval", maxLayers, 0) > 0)
            strategy.recompute = Recompute::Full;
        strategy.offload.activations = isOn("activation_checkpointing.cpu_checkpointing");
        if (const auto split = find("activation_checkpointing.partition_activations");
            split && split->flag() && strategy.tp > 1)
            refuseUnsimulated(*split, "checkpoints that are split over tp");
        if (configures && !m_root.mentions(deepSpeedRestKey))
            m_warnings.push_back(
                m_root.note("activation_checkpointing is taken to mean that every layer is recomputed"));
    }

    void readPrecision()
    {
        const std::size_t openBefore = m_open.size();
        if (isOn("bf16.enabled") || isOn("bfloat16.enabled"))
            m_config.precision = Precision::Bf16;
        else if (isOn("fp16.enabled"))
            m_config.precision = Precision::Fp16;
        else if (m_open.size() == openBefore && !m_root.mentions("torch_autocast") && !m_root.mentions("amp"))
            m_config.precision = Precision::Fp32;
        if (const std::optional<JsonNode> type = find("data_types.grad_accum_dtype")) {
            // The optimizer then needs no copy of its own.
            m_config.stack.fp32Gradients = lowercase(type->text()) == "fp32";
            m_config.stack.optimizerCopiesGradients =
                m_config.stack.optimizerCopiesGradients && !m_config.stack.fp32Gradients;
        }
    }

    void readRest()
    {
        const std::optional<JsonNode> rest = m_root.find(deepSpeedRestKey);
        if (!rest)
            return;
        Strategy& strategy = m_config.strategy;
        strategy.tp = rest->countOr("tp", strategy.tp, 1, maxDevices);
        strategy.pp = rest->countOr("pp", strategy.pp, 1, maxDevices);
        strategy.ep = rest->countOr("ep", strategy.ep, 1, maxExperts);
        m_config.expertTp = rest->countOr("expert_tp", 0, 1, maxDevices);
        m_config.sequence = count(fmt::format("{}.sequence", deepSpeedRestKey), maxSequenceLength);
        if (const std::optional<JsonNode> optimizer = rest->find("optimizer"))
            m_config.optimizer = optimizer->choice<Optimizer>();
        if (const std::optional<JsonNode> split = rest->find("layers_per_stage")) {
            for (const JsonNode& layers : split->items())
                strategy.layersPerStage.push_back(layers.count(0, maxLayers));
        }
    }

    void readBatch()
    {
        std::optional<int>& batch = m_config.globalBatch = count(batchKey, maxGlobalBatch);
        const std::optional<int> each = m_config.microBatch = count(microBatchKey, maxGlobalBatch);
        const std::optional<int> steps = m_config.microBatches = count(accumulationKey, maxGlobalBatch);
        // Given only one of the two sizes, it does not accumulate.
        if (!m_root.mentions(accumulationKey) && m_root.mentions(batchKey) != m_root.mentions(microBatchKey) &&
            (batch || each))
            m_config.microBatches = 1;
        // Under AutoTP it multiplies by all the GPUs, though those of a tp group share their samples. A count that tp
        // does not divide is from a program that tells it the replicas.
        const int tp = m_config.strategy.tp;
        if (m_root.mentions(deepSpeedRestKey))
            batch = batch ? batch : count(fmt::format("{}.global_batch", deepSpeedRestKey), maxGlobalBatch);
        else if (batch &&
                 *batch % std::min<std::int64_t>(std::int64_t{each.value_or(1)} * steps.value_or(1), maxGlobalBatch) ==
                     0 &&
                 *batch / each.value_or(1) / steps.value_or(1) % tp == 0)
            *batch /= tp;
        if (!batch || !each || !steps)
            return;
        const std::int64_t perReplica = std::int64_t{*each} * *steps;
        if (*batch % perReplica != 0)
            m_root.find(batchKey).value_or(m_root).fail(
                fmt::format("{} is no multiple of the micro-batch of {} × {} steps", *batch, *each, *steps),
                "Correct one of the three");
        m_config.strategy.dp = static_cast<int>(*batch / perReplica);
        m_config.gpus = cappedDevicesNeeded(m_config.strategy);
    }

    const JsonNode& m_root;
    Warnings& m_warnings;
    RunConfig m_config;
    std::vector<std::string> m_open; ///< the keys that were "auto"
};

} // namespace

bool isDeepSpeedConfig(const JsonNode& root)
{
    if (root.mentions(microBatchKey) || root.mentions(zeroKey))
        return true;
    // Other programs' files have a key of that name too, among many of their own.
    constexpr auto own = std::to_array<std::string_view>({batchKey,
                                                          accumulationKey,
                                                          deepSpeedRestKey,
                                                          "optimizer",
                                                          "scheduler",
                                                          "fp16",
                                                          "bf16",
                                                          "bfloat16",
                                                          "amp",
                                                          "torch_autocast",
                                                          "gradient_clipping",
                                                          "steps_per_print",
                                                          "wall_clock_breakdown",
                                                          "activation_checkpointing",
                                                          "pipeline",
                                                          "tensor_parallel",
                                                          "sequence_parallel_size",
                                                          "data_parallel_size",
                                                          "data_types",
                                                          "prescale_gradients",
                                                          "flops_profiler",
                                                          "tensorboard"});
    return root.mentions(batchKey) && 2 * std::ranges::count_if(own, [&](std::string_view key) {
                                          return root.mentions(key);
                                      }) > std::ssize(root.keys());
}

RunConfig readDeepSpeedConfig(const JsonNode& root, Warnings& warnings)
{
    return DeepSpeedReader(root, stackPreset(infoOf(Trainer::DeepSpeed).stackName), warnings).read();
}

bool followDeepSpeedFile(const JsonNode& named, RunConfig& config)
{
    const std::string name = named.text();
    const bool isInPlace = name.starts_with('{');
    const std::optional<std::filesystem::path> path = isInPlace ? std::nullopt : fileNamedBy(config.file, name);
    if (!isInPlace && !path)
        return false;
    const JsonNode root = path ? JsonNode::parse(readText(*path), path->string()) : JsonNode::parse(name, config.file);
    // What it leaves to "auto" is the job file's to say.
    Warnings unreported;
    const RunConfig own = DeepSpeedReader(root, config.stack, unreported).read();

    config.stack = own.stack;
    if (own.optimizer.value_or(Optimizer::Adam) != Optimizer::Adam)
        config.optimizer = own.optimizer;
    Strategy& strategy = config.strategy;
    strategy.zero = own.strategy.zero;
    strategy.shardGroup = own.strategy.shardGroup;
    strategy.offload.optimizer = own.strategy.offload.optimizer;
    strategy.offload.weights = own.strategy.offload.weights;
    strategy.optimizerOffloadShare = own.strategy.optimizerOffloadShare;
    for (const auto degree : {&Strategy::tp, &Strategy::cp, &Strategy::ep})
        strategy.*degree = std::max(strategy.*degree, own.strategy.*degree);
    if (own.strategy.cp > 1)
        strategy.contextMethod = own.strategy.contextMethod;
    return true;
}

void followDeepSpeed(const JsonNode& named, RunConfig& config, Warnings& warnings)
{
    if (followDeepSpeedFile(named, config))
        return;
    // The files that come with the trainers are called zero3.json or ds_z3_offload_config.json.
    const std::string name = named.text();
    const std::string words = lowercase(std::filesystem::path(name).filename().string());
    for (const Zero zero : zeroStages) {
        if (!contains(words, "offload") && std::ranges::any_of(wordsOf("z zero stage"), [&](std::string_view prefix) {
                return contains(words, fmt::format("{}{}", prefix, stageOf(zero)));
            })) {
            config.strategy.zero = zero;
            warnings.push_back(
                named.note(fmt::format("{} is not found, so only its name is read: ZeRO {}", name, stageOf(zero))));
            return;
        }
    }
    config.lacks.push_back(
        {fmt::format("DeepSpeed's config, {}, is not beside it", name), unknownIn(name), SettingId::Zero});
}

} // namespace shardscope
