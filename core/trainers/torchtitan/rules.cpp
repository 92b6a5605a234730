#include "core/base/text.h"
#include "core/trainers/torchtitan/terms.h"
#include "core/trainers/trainer_info.h"

namespace shardscope {
namespace {

void checkTitanDegrees(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    const bool isToml = check.trainer == Trainer::TorchtitanToml;
    const bool splitsSequence = strategy.sequenceParallel && strategy.tp > 1;
    const std::int64_t tokenMultiple =
        std::int64_t{splitsSequence ? strategy.tp : 1} * (strategy.cp > 1 ? 2 * strategy.cp : 1);

    check.require(check.heads % strategy.tp == 0 && check.kvHeads % strategy.tp == 0, {SettingId::Tp},
                  "tp must divide both the attention heads and the key-value heads", "Change --tp");
    check.require(!isToml || strategy.tp == 1 || splitsSequence, {SettingId::Tp, SettingId::SequenceParallel},
                  "its tp always has sequence parallelism", "Add --sequence-parallel");
    check.require(strategy.cp == 1 || (strategy.zero != Zero::Off && strategy.shardGroup % strategy.cp == 0),
                  {SettingId::Cp, SettingId::Zero}, "the weights are always sharded over the cp GPUs",
                  "Use --zero 2 or 3, with a shard group that cp divides");
    check.require(strategy.cp == 1 || strategy.contextMethod == ContextMethod::AllGather ||
                      (isToml && strategy.contextMethod == ContextMethod::Ring),
                  {SettingId::Cp, SettingId::ContextMethod}, "its context parallelism gathers the keys and values",
                  "Use --cp-method all-gather");
    check.require(strategy.cp == 1 || !check.hasRecurrence, {SettingId::Cp},
                  "its linear attention has no context parallelism", "Use --cp 1, or --for megatron");
    check.require(!isToml || strategy.cp == 1 || findBlock<LatentAttention>(check.scenario.model) == nullptr,
                  {SettingId::Cp}, "its latent attention has no context parallelism",
                  "Use --cp 1, or --for torchtitan");
    check.require(std::int64_t{isToml ? 1 : strategy.microBatch} * check.scenario.workload.sequence % tokenMultiple ==
                      0,
                  {SettingId::Tp, SettingId::Cp, SettingId::MicroBatch},
                  "the tokens of a micro-batch must be a multiple of {}", "Change --seq", tokenMultiple);
    if (strategy.ep == 1)
        return;
    check.require(std::int64_t{titanShardDegree(strategy)} * strategy.cp * strategy.tp % strategy.ep == 0,
                  {SettingId::Ep, SettingId::Zero}, "ep must divide the sharding group × tp",
                  "Use --zero 2 or 3, or lower --ep");
    check.require(isToml || expertTp(check.scenario) == 1, {SettingId::Ep, SettingId::Tp},
                  "under ep, tp does not cut the experts", "Use --expert-split whole");
}

void checkTitanMemory(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    constexpr std::string_view offloadRemedy = "Use --offload optimizer,weights with --zero 3, or none";
    check.require(strategy.zero != Zero::Optimizer, {SettingId::Zero}, "FSDP shards the gradients with the optimizer",
                  "Use --zero 0, 2 or 3");
    check.require(strategy.recomputeLayers == 0, {SettingId::RecomputeLayers}, "all layers are recomputed alike",
                  "Leave out --recompute-layers");
    check.require(!strategy.offload.any() || strategy.offload == Offload{.optimizer = true, .weights = true},
                  {SettingId::Offload}, "it offloads the weights together with the optimizer, and nothing else",
                  offloadRemedy);
    check.require(!strategy.offload.any() || strategy.zero != Zero::Off, {SettingId::Offload, SettingId::Zero},
                  "it offloads only what is sharded", offloadRemedy);
}

void checkTitanOptions(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    const LayerExecution& execution = strategy.execution;
    const Workload& workload = check.scenario.workload;
    if (check.trainer == Trainer::TorchtitanToml) {
        check.require(execution.dispatcher != Dispatcher::HybridEp, {SettingId::Dispatcher}, "it has no HybridEP",
                      "Use --dispatcher deepep");
        check.require(
            !execution.fp8ParamGather || workload.precision == Precision::Fp8 || !traitsOf(workload.precision).casts(),
            {SettingId::Fp8ParamGather}, "it gathers only weights that have one scale in fp8", "Use --precision fp8");
        check.require(!strategy.stepsInBackward || strategy.ep == 1, {SettingId::StepInBackward, SettingId::Ep},
                      "the step in the backward pass excludes ep", "Leave out one of them");
        return;
    }
    check.require(execution.cudaGraphs == CudaGraphs::None ||
                      (execution.cudaGraphs == CudaGraphs::Full && strategy.pp * strategy.ep == 1),
                  {SettingId::CudaGraphs}, "its graphs are of the whole step, without pp or ep",
                  "Use --cuda-graphs none");
    const TitanModel* known = titanModelOf(check.scenario.model);
    check.require(
        known == nullptr || known->module == "llama3" || traitsOf(workload.precision).scaling != ScaledBy::Hardware, {},
        "none of its configs has this model in {}", "Use --precision fp8-rowwise", keyOf(workload.precision));
}

void checkTitanSchedule(TrainerCheck& check)
{
    const int stages = check.strategy.pp;
    const int count = check.microBatches;
    const auto parts = static_cast<int>(check.split.size());
    const SettingSet ofBatch{SettingId::Schedule, SettingId::Pp, SettingId::MicroBatches};

    check.requireSchedule("Use --schedule gpipe, 1f1b, interleaved, zb-v or dualpipe-v");
    check.require(parts > stages || count >= stages, ofBatch, "{} needs a micro-batch for each stage",
                  "Raise the batch", labelOf(check.schedule));
    check.require(check.schedule != Schedule::Interleaved || count % std::max(1, count / stages) == 0, ofBatch,
                  "interleaving needs {} equal rounds of micro-batches", "Use a multiple of pp micro-batches",
                  count / stages);
    check.require(check.schedule != Schedule::DualPipeV || count >= parts, ofBatch,
                  "DualPipeV needs a micro-batch for each chunk", "Raise the batch");
}

void checkTitanOrder(TrainerCheck& check)
{
    check.require(check.schedule != Schedule::DualPipe, {SettingId::OwnOrder}, "it holds each chunk on only one stage",
                  "Lay the chunks out in a V");
    // PyTorch lists the losses as they come, and looks them up by the micro-batch.
    const int last = static_cast<int>(check.split.size()) - 1;
    const auto isInTurn = [last](const std::vector<OrderedPass>& row) {
        const auto makesLoss = [last](const OrderedPass& pass) {
            return pass.chunk == last && pass.letter == PassLetter::Forward;
        };
        return std::ranges::is_sorted(filtered(row, makesLoss), {}, &OrderedPass::microBatch);
    };
    check.require(std::ranges::all_of(check.strategy.passOrder, isInTurn), {SettingId::OwnOrder},
                  "it would mix up the losses of the last chunk's forward passes",
                  "Put those in the order of their numbers");
}

void checkPipeline(TrainerCheck& check)
{
    const int stages = check.strategy.pp;
    const auto parts = static_cast<int>(check.split.size());
    const auto* head = findBlock<Head>(check.scenario.model);
    if (check.strategy.passOrder.empty())
        checkTitanSchedule(check);
    else
        checkTitanOrder(check);
    check.require(head == nullptr || !head->tied, {SettingId::Pp}, "a tied head does not go with a pipeline",
                  "Use --pp 1");
    if (layerSplitFor(check.split, stages))
        return;
    const std::vector<int> own =
        check.isSpelled() ? TitanLayerSplit().split(layerCount(check.scenario.model), parts) : std::vector<int>();
    check.require(false, {SettingId::Pp, SettingId::Chunks}, "it cannot cut the layers in this way",
                  !own.empty() && layerSplitFor(own, stages) ? "Use its own, --layers-per-stage " + formatCounts(own)
                                                             : "Change --pp or --chunks");
}

} // namespace

void checkTorchtitan(TrainerCheck& check)
{
    const Workload& workload = check.scenario.workload;

    // The TOML form sizes its rotary table from the sequence.
    if (const TitanModel* known = titanModelOf(check.scenario.model);
        known != nullptr && check.trainer == Trainer::Torchtitan)
        check.require(workload.sequence <= known->maxSequence, {}, "its rotary table for this model ends at {} tokens",
                      "Lower --seq", known->maxSequence);
    checkTitanDegrees(check);
    checkTitanMemory(check);
    checkTitanOptions(check);
    if (check.strategy.pp > 1)
        checkPipeline(check);
    else if (!check.strategy.passOrder.empty())
        check.require(false, {SettingId::OwnOrder}, "an order of passes needs a pipeline", "Use --schedule 1f1b");
    else
        check.require(check.schedule != Schedule::GPipe, {SettingId::Schedule, SettingId::Pp}, "GPipe needs a pipeline",
                      "Use --schedule 1f1b");
}

} // namespace shardscope
