#include "core/formats/calculon/calculon.h"

#include "core/base/ranges.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/syntax/unsimulated.h"
#include "core/trainers/job_file.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

/// Its count of the parameters has this for every model.
constexpr int calculonVocabulary = 51'200;

std::string stemOf(const JsonNode& root)
{
    return std::filesystem::path(root.file()).stem().string();
}

double rateAt(const JsonNode& node, std::string_view key, double scale)
{
    return node.at(key).number(1e-3, 1e6) * scale;
}

void readCalculonDevice(const JsonNode& root, Device& device)
{
    const JsonNode matrix = root.at("matrix");
    device.name = stemOf(root);
    device.source = "Calculon's system";
    device.fp16FlopsPerS = rateAt(matrix.at("float16"), "tflops", 1e12);
    device.fp8FlopsPerS = matrix.mentions("float8") ? rateAt(matrix.at("float8"), "tflops", 1e12) : 0;
    // One of its systems has a memory that stands for no limit.
    constexpr double mostGiB = 1e5;
    device.memoryBytes = std::min(mostGiB, root.at("mem1").at("GiB").number(1e-3, 1e15)) * bytesPerGiB;
    device.memoryBytesPerS = rateAt(root.at("mem1"), "GBps", 1e9);
}

} // namespace

bool isCalculonModel(const JsonNode& root)
{
    return root.mentions("num_blocks") && root.mentions("attn_heads");
}

Model readCalculonModel(const JsonNode& root, Warnings& /*warnings*/)
{
    Model model;
    model.name = stemOf(root);
    model.source = "Calculon's model";
    model.hidden = root.at("hidden").count(1, maxHidden);
    model.maxSequence = root.at("seq_size").count(1, maxSequenceLength);
    model.vocabulary = calculonVocabulary;
    model.norm = Norm::Layer;
    model.dropout = true;
    model.input = {Embedding{.learnedPositions = model.maxSequence}};
    model.output = {Head{.tied = true}};
    const int heads = root.at("attn_heads").count(1, maxHeads);
    const Attention attention{.heads = heads,
                              .kvHeads = heads,
                              .headSize = root.at("attn_size").count(1, maxHeadSize),
                              .qkvBias = true,
                              .outputBias = true,
                              .rotary = false};
    const FeedForward mlp{root.at("feedforward").count(1, maxInner), false, true};
    for (int left = root.at("num_blocks").count(1, maxLayers); left > 0; --left)
        appendLayer(model, {attention, mlp});
    checkShape(root, model);
    return model;
}

bool isCalculonSystem(const JsonNode& root)
{
    return root.mentions("mem1") && root.mentions("networks");
}

Cluster readCalculonSystem(const JsonNode& root, Warnings& warnings)
{
    const double flopsPerS = rateAt(root.at("matrix").at("float16"), "tflops", 1e12);
    Cluster cluster =
        std::ranges::min(mapped(std::array{"dgx2-v100", "dgx-a100", "dgx-h100", "dgx-b200"},
                                [](const char* name) { return clusterPreset(name); }),
                         {}, [&](const Cluster& preset) {
                             return std::abs(std::log(preset.groups.front().device.fp16FlopsPerS / flopsPerS));
                         });
    warnings.push_back(
        root.note(fmt::format("its efficiencies and latencies are not read; those of {} are taken", cluster.name)));
    cluster.name = stemOf(root);
    cluster.source = "Calculon's system";
    NodeGroup& nodes = cluster.groups.front();
    readCalculonDevice(root, nodes.device);

    const std::vector<JsonNode> networks = root.at("networks").items();
    if (networks.empty() || networks.size() > 2)
        root.at("networks").fail("only one or two networks are read", "Keep the node's and the one between nodes");
    nodes.devices = nodes.devicesPerNode =
        std::min(maxDevicesPerNode, networks.front().at("size").count(1, maxDevices));
    nodes.inside().link.bytesPerS = rateAt(networks.front(), "bandwidth", 1e9);
    nodes.network().link.bytesPerS = rateAt(networks.back(), "bandwidth", 1e9);
    if (const std::optional<JsonNode> host = root.find("mem2")) {
        nodes.hostMemoryBytes = nodes.devicesPerNode * rateAt(*host, "GiB", bytesPerGiB);
        nodes.toHost.bytesPerS = rateAt(*host, "GBps", 1e9);
        nodes.devicesPerHostLink = 1;
    }
    return cluster;
}

bool isCalculonExecution(const JsonNode& root)
{
    return root.mentions("num_procs") && root.mentions("tensor_par");
}

RunConfig readCalculonExecution(const JsonNode& root, Warnings& /*warnings*/)
{
    constexpr auto unsimulated = std::to_array<Unsimulated>({{"attention_type", "a change to the model", "multihead"}});
    constexpr auto recomputes = std::to_array<EnumName>({{"none", {}}, {"attn_only", {}}, {"full", {}}});
    constexpr auto types =
        std::to_array<EnumName>({{"float32", {}}, {"float16", {}}, {"bfloat16", {}}, {"float8", {}}});
    refuseUnsimulated(root, unsimulated);
    RunConfig config{root.file(), Trainer::Megatron, stackPreset("megatron-2022"), "Calculon"};
    Strategy& strategy = config.strategy;
    strategy.dp = root.at("data_par").count(1, maxDevices);
    strategy.tp = root.at("tensor_par").count(1, maxDevices);
    strategy.pp = root.at("pipeline_par").count(1, maxLayers);
    config.gpus = root.at("num_procs").count(1, maxDevices);
    if (config.gpus != devicesNeeded(strategy))
        root.at("num_procs").fail("it is not the product of the three degrees", "Correct one of the four");
    config.globalBatch = root.at("batch_size").count(1, maxGlobalBatch);
    config.microBatch = root.at("microbatch_size").count(1, maxGlobalBatch);
    config.precision = static_cast<Precision>(root.at("datatype").choice(types));
    if (const int chunks = root.countOr("pipeline_interleaving", 1, 1, maxLayers); chunks > 1)
        std::tie(strategy.schedule, strategy.chunks) = std::pair(Schedule::Interleaved, chunks);
    strategy.recompute = static_cast<Recompute>(root.at("activation_recompute").choice(recomputes));
    strategy.offload = {isOnAt(root, "activations_offload"), isOnAt(root, "optimizer_offload"),
                        isOnAt(root, "weight_offload")};
    strategy.zero = isOnAt(root, "optimizer_sharding") ? Zero::Optimizer : Zero::Off;
    const std::string traffic = textAt(root, "tensor_par_comm_type");
    strategy.sequenceParallel = strategy.tp > 1 && traffic == "rs_ag";

    Stack& stack = config.stack;
    stack.scatterSends = traffic != "ar";
    stack.fusedElementwise = isOnAt(root, "fused_activation", true);
    stack.overlapGradientReduction = isOnAt(root, "data_par_overlap");
    stack.pipelineTensorTraffic = root.textOr("tensor_par_overlap", "none") != "none";
    stack.keepsGatheredInputs = strategy.sequenceParallel && !isOnAt(root, "seq_par_ag_redo");
    config.finish = [trains = isOnAt(root, "training", true)](Scenario& scenario) {
        // The sequence is the model's.
        if (scenario.model.source.starts_with("Calculon"))
            scenario.workload.sequence = scenario.model.maxSequence;
        if (!trains)
            std::tie(scenario.workload.mode, scenario.workload.newTokens) = std::pair(Mode::Inference, 0);
    };
    return config;
}

} // namespace shardscope
