#include "core/trainers/trainer_info.h"

namespace shardscope {
namespace {

/// But for whether they rotate, and whether they have the window, of which there is one.
bool areLayersAlike(const Model& model)
{
    std::array<std::optional<Block>, std::variant_size_v<Block>> firsts;
    bool areAlike = findBlock<Attention>(model) == nullptr || findBlock<LatentAttention>(model) == nullptr;
    int window = 0;
    forEachBlock(model, [&](Block block, int) {
        if (auto* attention = std::get_if<Attention>(&block)) {
            areAlike = areAlike && (attention->slidingWindow == 0 || window == 0 || attention->slidingWindow == window);
            window = std::max(window, std::exchange(attention->slidingWindow, 0));
            attention->rotary = true;
        }
        std::optional<Block>& first = firsts[block.index()];
        areAlike = areAlike && (!first || first == block || std::holds_alternative<WeightFormats>(block));
        first = block;
    });
    return areAlike;
}

/// A hybrid's layers are single blocks, and any other model's are a mixer and then an MLP.
bool hasUsualLayers(const Model& model)
{
    const std::size_t wanted = isMegatronHybrid(model) ? 1 : 2;
    return std::ranges::all_of(model.layers, [&](const LayerGroup& group) {
        const std::size_t blocks =
            group.blocks.size() - (std::holds_alternative<WeightFormats>(group.blocks.back()) ? 1 : 0);
        return blocks == wanted && (wanted == 1 || blockTraitsOf(group.blocks.front()).mixing != Mixing::None);
    });
}

void checkMixers(TrainerCheck& check)
{
    const Model& model = check.scenario.model;
    const Strategy& strategy = check.strategy;
    if (const auto* mamba = findBlock<Mamba2>(model)) {
        check.require(mamba->convolution == Mamba2().convolution && !mamba->bias && mamba->convolutionBias &&
                          mamba->gatedNorm,
                      {}, "its Mamba layers have a gated norm, a convolution of 4 with a bias, and no other bias",
                      ownModelRemedy);
        check.require(findBlock<LatentAttention>(model) == nullptr, {},
                      "its launch cannot put latent attention among Mamba layers", ownModelRemedy);
        check.require(hasUsualLayers(model) || (check.recompute != Recompute::Full && strategy.recomputeLayers == 0 &&
                                                !strategy.offload.activations),
                      {SettingId::Recompute, SettingId::RecomputeLayers, SettingId::Offload},
                      "it would checkpoint each of a hybrid's blocks by itself",
                      "Use --recompute selective or none, and do not offload activations");
    } else {
        check.require(hasUsualLayers(model), {}, "each of its layers is attention and then an MLP", ownModelRemedy);
    }
    if (const auto* linear = findBlock<LinearAttention>(model))
        check.require(linear->keyHeads % (std::int64_t{strategy.tp} * strategy.cp) == 0, {SettingId::Tp, SettingId::Cp},
                      "tp × cp must divide the key heads of linear attention", "Lower --cp or --tp");
    check.require(strategy.cp == 1 || !check.features.contains(Feature::Indexer), {SettingId::Cp},
                  "its sparse attention has no context parallelism", "Use --cp 1");
}

void checkNumerics(TrainerCheck& check, const Numerics& numerics)
{
    using enum Activation;
    const Model& model = check.scenario.model;
    check.require(numerics.unusual.empty(), {}, "it has no {}", ownModelRemedy, numerics.unusual);
    check.require(mtpLayersOf(check.scenario) == 0 || numerics.ropeScaling != RopeScaling::Yarn ||
                      findBlock<LatentAttention>(model) != nullptr,
                  {}, "its multi-token prediction excludes YaRN", "Use --mtp-layers 0");
    const auto* mlp = findBlock<FeedForward>(model);
    const auto* experts = findBlock<Experts>(model);
    if (mlp == nullptr && experts == nullptr)
        return;
    const bool isGated = mlp != nullptr ? mlp->gated : experts->gated;
    const EnumSet<Activation> offered = isGated ? EnumSet{Silu, QuickGelu} : EnumSet{Gelu, SquaredRelu};
    check.require(offered.contains(numerics.activation), {}, "it has no {} MLP with {}", ownModelRemedy,
                  isGated ? "gated" : "plain", labelOf(numerics.activation));
}

/// Megatron-LM builds the model from our flags, so one that they cannot describe would be trained as another.
void checkModel(TrainerCheck& check)
{

    const Model& model = check.scenario.model;
    const bool isKnown = isDecoder(model) && hasOnlyBlocks<Embedding, Attention, LatentAttention, LinearAttention,
                                                           Mamba2, FeedForward, Experts, Head, WeightFormats>(model);
    // A block that it lacks has been named already.
    check.require(isKnown || (isDecoder(model) && check.features != Features()), {}, "its flags describe a decoder",
                  "Choose such a model, or another trainer");
    if (!isKnown)
        return;

    const auto* first = findBlock<Attention>(model);
    const auto* latent = findBlock<LatentAttention>(model);
    const auto* mlp = findBlock<FeedForward>(model);
    const auto* experts = findBlock<Experts>(model);
    const auto* embedding = findBlock<Embedding>(model);
    const bool hasBias = first != nullptr ? first->outputBias : latent != nullptr && latent->bias;
    int window = 0;
    forEachBlock(model, [&](const Block& block, int) { window = std::max(window, blockTraitsOf(block).windowTokens); });
    check.require((embedding == nullptr || !embedding->norm) && (first == nullptr || first->norms == 1) &&
                      (mlp == nullptr || mlp->norms == 1) && (experts == nullptr || experts->norms == 1),
                  {}, "its layers have one norm before each block, and no other", ownModelRemedy);
    check.require(areLayersAlike(model), {}, "its layers all have the same sizes", ownModelRemedy);
    check.require(model.norm == Norm::Rms || model.norm == Norm::Layer, {}, "it has no {}", ownModelRemedy,
                  labelOf(model.norm));
    const bool learnsPositions = embedding != nullptr && embedding->learnedPositions > 0;
    check.require(!learnsPositions || mtpLayersOf(check.scenario) == 0, {},
                  "its multi-token prediction excludes learned positions", "Use --mtp-layers 0");
    check.require(first == nullptr || first->rotary || learnsPositions || check.hasRecurrence, {},
                  "its positions are rotary or learned, never ALiBi", ownModelRemedy);
    check.require((mlp == nullptr || mlp->bias == hasBias) && (experts == nullptr || !experts->bias || hasBias) &&
                      (first == nullptr || first->qkvBias || !hasBias),
                  {}, "its biases are on all of a layer's matrices, or on queries, keys and values alone",
                  ownModelRemedy);
    check.require(experts == nullptr || !hasBias || experts->sharedInner == 0, {}, "shared experts cannot have biases",
                  ownModelRemedy);
    checkMixers(check);
    if (model.numerics)
        checkNumerics(check, *model.numerics);

    const Strategy& strategy = check.strategy;
    check.require(window == 0 || strategy.cp == 1 || strategy.contextMethod != ContextMethod::Ring,
                  {SettingId::Cp, SettingId::ContextMethod}, "a ring cannot have a sliding window",
                  "Use --cp-method all-to-all");
    check.require(experts == nullptr || !hasBias || expertTp(check.scenario) == 1, {SettingId::Tp, SettingId::Ep},
                  "experts with biases cannot be split by tp", "Use --expert-split whole");
}

void checkMegatronDegrees(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    const int tp = strategy.tp;
    check.require(check.heads % tp == 0, {SettingId::Tp}, "tp must divide the attention heads", "Change --tp");
    check.require(check.kvHeads % tp == 0 || tp % check.kvHeads == 0, {SettingId::Tp},
                  "the key-value heads must be a multiple or a divisor of tp", "Change --tp");
    check.require(strategy.cp == 1 || check.scenario.workload.sequence % (2 * strategy.cp) == 0, {SettingId::Cp},
                  "2 × cp must divide the sequence", "Change --cp or --seq");
    // Transformer Engine shares out the key-value heads that a rank has, and never copies them.
    check.require(
        strategy.contextMethod != ContextMethod::AllToAll || std::max(1, check.kvHeads / tp) % strategy.cp == 0,
        {SettingId::Cp, SettingId::ContextMethod}, "all-to-all cp must divide the key-value heads of a tp rank",
        "Lower --cp or --tp, or use --cp-method ring");
    if (!hasUsualAxisOrder(strategy)) {
        const std::int64_t perReplica =
            expertsOf(check.scenario.model) ? std::int64_t{expertTp(check.scenario)} * strategy.ep : tp;
        check.require(strategy.axisOrder == AxisOrder::CpPpDp, {SettingId::AxisOrder},
                      "its only other order is tp-cp-pp-dp", "Use that one");
        check.require(perReplica == std::int64_t{tp} * strategy.cp,
                      {SettingId::AxisOrder, SettingId::Cp, SettingId::Ep},
                      "with dp outermost, the experts' tp × ep must equal tp × cp",
                      "Change --cp or --ep, or keep the usual order");
    }
    check.requireSchedule("Use --schedule 1f1b or interleaved");
    check.require(check.schedule != Schedule::Interleaved || check.microBatches % strategy.pp == 0,
                  {SettingId::Schedule, SettingId::Pp, SettingId::MicroBatches},
                  "interleaving needs a multiple of pp micro-batches", "Change the batch");
}

bool recomputes(const TrainerCheck& check, RecomputeModule module)
{
    return check.recompute == Recompute::Selective && check.strategy.execution.recomputeModules.contains(module);
}

void checkMegatronOptions(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    const LayerExecution& execution = strategy.execution;
    const Workload& workload = check.scenario.workload;
    const bool gathersCast = execution.fp8ParamGather && traitsOf(workload.precision).casts();
    const bool recomputesLayers = check.recompute == Recompute::Full || strategy.recomputeLayers > 0;
    check.require(execution.loss != Loss::Chunked, {SettingId::Loss}, "its loss is plain or fused", "Use --loss fused");
    check.require(strategy.zero != Zero::Off || (!gathersCast && workload.optimizer != Optimizer::AdamBf16Moments),
                  {SettingId::Zero}, "fp8 weights and bf16 moments need the distributed optimizer", "Add --zero 1");
    check.require(!gathersCast || !strategy.offload.optimizer, {SettingId::Offload},
                  "its launch cannot offload the optimizer of fp8 weights", "Leave out one of them");
    check.require(workload.optimizer != Optimizer::Muon || !shardsGradients(strategy.zero), {SettingId::Zero},
                  "Muon excludes FSDP", "Use --zero 1");
    check.require(execution.cudaGraphs != CudaGraphs::Partial ||
                      !(recomputesLayers || recomputes(check, RecomputeModule::Moe)),
                  {SettingId::CudaGraphs, SettingId::Recompute},
                  "graphs of layers exclude recomputing those or their block of experts", "Leave out one of them");
    if (execution.cudaGraphs == CudaGraphs::Full && expertsOf(check.scenario.model))
        check.require(strategy.ep > 1 && executionOf(check.scenario, Reach::Node).dispatcher == Dispatcher::HybridEp,
                      {SettingId::CudaGraphs, SettingId::Ep}, "a graph of the whole step needs HybridEP's fixed shapes",
                      "Use --dispatcher hybridep with ep, or --cuda-graphs partial");
    if (!pairsForExperts(strategy))
        return;
    check.require(strategy.pp == 1 || check.schedule == Schedule::Interleaved,
                  {SettingId::OverlapExperts, SettingId::Schedule},
                  "in a pipeline, the overlap of experts needs interleaving", "Use --schedule interleaved");
    check.require(!recomputesLayers && !recomputes(check, RecomputeModule::Moe),
                  {SettingId::OverlapExperts, SettingId::Recompute}, "the overlap of experts excludes recomputing them",
                  "Leave out one of them");
    check.require(workload.precision != Precision::Fp32 && mtpLayersOf(check.scenario) <= 1 &&
                      !isMegatronHybrid(check.scenario.model),
                  {SettingId::OverlapExperts},
                  "the overlap of experts excludes fp32, Mamba layers and more than one MTP layer", "Switch it off");
}

void checkMegatronMemory(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    const Offload& offload = strategy.offload;
    // Megatron FSDP lays the whole world out without an axis for the stages.
    check.require(strategy.pp == 1 || !shardsGradients(strategy.zero), {SettingId::Pp, SettingId::Zero},
                  "a pipeline allows only ZeRO 0 or 1", "Lower --zero, or use --pp 1");
    check.require(check.recompute != Recompute::Selective || strategy.recomputeLayers == 0,
                  {SettingId::Recompute, SettingId::RecomputeLayers}, "recompute is either selective or full",
                  "Leave out --recompute-layers");
    check.require(!offload.weights, {SettingId::Offload}, "weights cannot be offloaded", "Use --zero 3");
    check.require(!offload.optimizer || strategy.zero != Zero::Off, {SettingId::Offload, SettingId::Zero},
                  "an offloaded optimizer must be the distributed one", "Add --zero 1");
    check.require(!offload.optimizer || check.scenario.workload.optimizer == Optimizer::Adam, {SettingId::Offload},
                  "only Adam can be offloaded", "Use --optimizer adam");
    const EnumSet<OffloadModule> modules =
        offload.activations ? strategy.execution.offloadModules : EnumSet<OffloadModule>();
    check.require(!modules.contains(OffloadModule::AttnProj) || modules.contains(OffloadModule::CoreAttn),
                  {SettingId::OffloadModules}, "attn_proj is offloaded only with core_attn", "Add that");
    check.require(!recomputes(check, RecomputeModule::Moe) ||
                      !(modules.contains(OffloadModule::ExpertFc1) || modules.contains(OffloadModule::MoeAct)),
                  {SettingId::OffloadModules, SettingId::Recompute},
                  "what is redone with the block of experts cannot be offloaded", "Leave out one of them");
    const bool offloadsLayers = offload.activations && modules.empty();
    check.require(!offloadsLayers || strategy.pp == 1, {SettingId::Offload, SettingId::Pp},
                  "offloading activations excludes a pipeline", "Leave out one of them, or name --offload-modules");
    check.require(!offloadsLayers || strategy.execution.cudaGraphs != CudaGraphs::Partial,
                  {SettingId::Offload, SettingId::CudaGraphs}, "offloading activations excludes graphs of layers",
                  "Leave out one of them");
    check.require(!offloadsLayers || (check.recompute == Recompute::None && strategy.recomputeLayers == 0),
                  {SettingId::Offload, SettingId::Recompute}, "offloading activations excludes recompute",
                  "Leave out one of them");
}

void checkExperts(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    const std::int64_t perReplica = std::int64_t{expertTp(check.scenario)} * strategy.ep;
    check.require(strategy.tp == 1 || strategy.sequenceParallel, {SettingId::Tp, SettingId::SequenceParallel},
                  "experts under tp need sequence parallelism", "Add --sequence-parallel");
    check.require(devicesPerStage(strategy) % perReplica == 0, {SettingId::Tp, SettingId::Ep},
                  "the experts' tp × ep must divide a stage's GPUs", "Change --ep or --expert-split");
    if (strategy.zero == Zero::Off || strategy.shardGroup == 0)
        return;
    const int groups = std::max(1, strategy.dp * strategy.cp / strategy.shardGroup);
    check.require(devicesPerStage(strategy) / perReplica % groups == 0, {SettingId::ShardGroup, SettingId::Ep},
                  "the {} sharding groups must divide the experts' replicas", "Raise --shard-group, or lower --ep",
                  groups);
}

} // namespace

void checkMegatron(TrainerCheck& check)
{
    checkModel(check);

    checkMegatronDegrees(check);
    checkMegatronMemory(check);
    checkMegatronOptions(check);
    if (expertsOf(check.scenario.model))
        checkExperts(check);
}

} // namespace shardscope
