#include "core/scenario/trainer.h"

#include "core/scenario/classes.h"
#include "core/scenario/plan.h"
#include "core/scenario/text.h"
#include "core/scenario/torchtitan_terms.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

class TrainerCheck {
public:
    TrainerCheck(const Scenario& scenario, Trainer trainer)
        : m_scenario(scenario), m_strategy(scenario.strategy), m_trainer(trainer)
    {
        takeOptions(m_plan, scenario);
        if (const auto* attention = findBlock<Attention>(scenario.model)) {
            m_heads = attention->heads;
            m_kvHeads = attention->kvHeads;
        } else if (const auto* latent = findBlock<LatentAttention>(scenario.model)) {
            m_heads = m_kvHeads = latent->heads;
        }
    }

    std::vector<Words> run(std::span<const int> split) &&
    {
        checkWhatAllAsk();
        if (m_trainer == Trainer::Megatron) {
            checkMegatron();
        } else if (m_trainer == Trainer::DeepSpeed) {
            checkDeepSpeed();
        } else {
            checkTorchtitan(m_trainer == Trainer::TorchtitanToml);
            checkTorchtitansPipeline(split);
        }
        return std::move(m_broken);
    }

private:
    void require(bool holds, std::string_view rule, std::string_view remedy)
    {
        if (!holds)
            m_broken.push_back({std::string(rule), std::string(remedy)});
    }

    void requireSchedule(std::string_view remedy)
    {
        if (!hasSchedule(m_trainer, m_plan.schedule))
            require(false, fmt::format("it has no {} schedule", labelOf(m_plan.schedule)), remedy);
    }

    void checkWhatAllAsk()
    {
        require(m_scenario.workload.mode == Mode::Train, "these settings are for training the whole model",
                "Use --mode train");
        require(!m_strategy.hasOwnStages(), "every stage has the same dp and tp",
                "Use --dp, --tp and --pp in place of --stages");
        require(!hasClassStrategies(m_scenario) && !hasTables(m_scenario.model),
                "all layers run by one strategy, and there are no embedding tables", "Set the layer classes to auto");
        require(m_strategy.activationBits == 0, "activations cannot be quantized", "Use --quantize-activations 0");
    }

    void checkMegatron()
    {
        require(isDecoder(m_scenario.model), "its flags describe a decoder", "Choose such a model, or another trainer");
        require(m_heads % m_strategy.tp == 0, "tp must divide the attention heads", "Change --tp");
        require(m_kvHeads == 0 || m_kvHeads % m_strategy.tp == 0 || m_strategy.tp % m_kvHeads == 0,
                "the key-value heads must be a multiple or a divisor of tp", "Change --tp");
        require(m_strategy.cp == 1 || m_scenario.workload.sequence % (2 * m_strategy.cp) == 0,
                "2 × cp must divide the sequence", "Change --cp or --seq");
        requireSchedule("Use --schedule 1f1b or interleaved");
        require(m_plan.schedule != Schedule::Interleaved || m_plan.microBatches % m_strategy.pp == 0,
                "interleaving needs a multiple of pp micro-batches", "Change the batch");
        require(m_scenario.workload.precision < Precision::Fp64,
                fmt::format("it does not train in {}", keyOf(m_scenario.workload.precision)), "Use --precision bf16");
        require(m_plan.recompute != Recompute::Selective || m_plan.fullyRecomputed == 0,
                "recompute is either selective or full", "Leave out --recompute-layers");
        require(!m_strategy.offload.weights, "weights cannot be offloaded", "Use --zero 3");
        require(!m_strategy.offload.optimizer || m_strategy.zero != Zero::Off,
                "an offloaded optimizer must be the distributed one", "Add --zero 1");
        require(!m_strategy.offload.activations ||
                    (m_strategy.pp == 1 && m_plan.recompute == Recompute::None && m_plan.fullyRecomputed == 0),
                "offloading activations excludes a pipeline and recompute", "Leave out one of them");
        if (!expertsOf(m_scenario.model))
            return;
        require(m_strategy.tp == 1 || m_strategy.sequenceParallel, "experts under tp need sequence parallelism",
                "Add --sequence-parallel");
        require(devicesPerStage(m_strategy) % (std::int64_t{expertTp(m_scenario)} * m_strategy.ep) == 0,
                "the experts' tp × ep must divide a stage's GPUs", "Change --ep or --expert-split");
    }

    void checkDeepSpeed()
    {
        const Precision precision = m_scenario.workload.precision;
        require(m_strategy.pp == 1 || m_strategy.zero <= Zero::Optimizer, "a pipeline allows only ZeRO 0 or 1",
                "Lower --zero, or use --pp 1");
        requireSchedule("Use --schedule 1f1b");
        require(!expertsOf(m_scenario.model) || m_strategy.ep == 1 || m_strategy.zero != Zero::Weights,
                "its expert layer excludes ZeRO 3", "Lower --zero");
        require(m_strategy.cp == 1 || m_strategy.contextMethod == ContextMethod::AllToAll,
                "it splits a sequence only by all-to-all", "Use --cp-method all-to-all");
        require(m_strategy.tp == 1 || !m_strategy.sequenceParallel, "its tp has no sequence parallelism",
                "Use --no-sequence-parallel");
        require(precision <= Precision::Bf16, fmt::format("it does not train in {}", keyOf(precision)),
                "Use --precision bf16");
        require(m_plan.recompute != Recompute::Selective && m_plan.fullyRecomputed == 0,
                "it recomputes whole layers, and all of them", "Use --recompute full or none");
        require(!m_strategy.offload.optimizer || m_strategy.zero != Zero::Off, "offloading the optimizer needs ZeRO",
                "Add --zero 1");
        require(!m_strategy.offload.weights || m_strategy.zero == Zero::Weights, "offloading weights needs ZeRO 3",
                "Add --zero 3");
        require(!m_strategy.offload.activations || m_plan.recompute == Recompute::Full,
                "it offloads only the checkpoints of full recompute", "Add --recompute full");
        require(m_strategy.shardGroup == 0 || m_strategy.zero == Zero::Off || m_strategy.zero == Zero::Weights,
                "only ZeRO 3 can shard within groups", "Use --shard-group 0");
    }

    void checkTorchtitan(bool isToml)
    {
        const Offload& offload = m_strategy.offload;
        const bool splitsSequence = m_strategy.sequenceParallel && m_strategy.tp > 1;
        const std::int64_t tokenMultiple =
            std::int64_t{splitsSequence ? m_strategy.tp : 1} * (m_strategy.cp > 1 ? 2 * m_strategy.cp : 1);
        const bool shardsWithCp = m_strategy.zero != Zero::Off && m_strategy.shardGroup % m_strategy.cp == 0;
        const Precision precision = m_scenario.workload.precision;
        require(m_heads % m_strategy.tp == 0 && m_kvHeads % m_strategy.tp == 0,
                "tp must divide both the attention heads and the key-value heads", "Change --tp");
        require(m_strategy.zero != Zero::Optimizer, "FSDP shards the gradients with the optimizer",
                "Use --zero 0, 2 or 3");
        require(m_strategy.cp == 1 || shardsWithCp, "the weights are always sharded over the cp GPUs",
                "Use --zero 2 or 3, with a shard group that cp divides");
        require(m_strategy.cp == 1 || m_strategy.contextMethod == ContextMethod::Ring,
                "its context parallelism is a ring", "Use --cp-method ring");
        require(std::int64_t{isToml ? 1 : m_strategy.microBatch} * m_scenario.workload.sequence % tokenMultiple == 0,
                fmt::format("the tokens of a micro-batch must be a multiple of {}", tokenMultiple), "Change --seq");
        require(!isToml || m_strategy.tp == 1 || splitsSequence, "its tp always has sequence parallelism",
                "Add --sequence-parallel");
        require(precision == Precision::Fp32 || precision == Precision::Bf16 || precision == Precision::Fp8,
                fmt::format("it does not train in {}", keyOf(precision)), "Use --precision bf16");
        require(m_scenario.workload.optimizer == Optimizer::Adam, "it has no SGD", "Use --optimizer adam");
        require(m_plan.fullyRecomputed == 0, "all layers are recomputed alike", "Leave out --recompute-layers");
        require(!offload.any() ||
                    (offload == Offload{.optimizer = true, .weights = true} && m_strategy.zero != Zero::Off),
                "it offloads sharded weights together with the optimizer, and nothing else",
                "Use --offload optimizer,weights with --zero 3, or none");
        if (m_strategy.ep > 1) {
            require(std::int64_t{titanShardDegree(m_strategy)} * m_strategy.cp * m_strategy.tp % m_strategy.ep == 0,
                    "ep must divide the sharding group × tp", "Use --zero 2 or 3, or lower --ep");
            require(isToml || expertTp(m_scenario) == 1, "under ep, tp does not cut the experts",
                    "Use --expert-split whole");
        }
    }

    void checkTorchtitansPipeline(std::span<const int> split)
    {
        if (m_strategy.pp == 1) {
            require(m_plan.schedule != Schedule::GPipe, "GPipe needs a pipeline", "Use --schedule 1f1b");
            return;
        }
        const auto parts = static_cast<int>(split.size());
        requireSchedule("Use --schedule gpipe, 1f1b, interleaved, zb-v or dualpipe-v");
        require(m_plan.schedule != Schedule::DualPipeV || m_plan.microBatches >= parts,
                "DualPipeV needs a micro-batch for each chunk", "Raise the batch");
        if (dealingFor(split, m_strategy.pp))
            return;
        const std::vector<int> own = Dealing().split(layerCount(m_scenario.model), parts);
        require(false, "it cannot cut the layers in this way",
                !own.empty() && dealingFor(own, m_strategy.pp) ? "Use its own, --layers-per-stage " + formatCounts(own)
                                                               : "Change --pp or --chunks");
    }

    const Scenario& m_scenario;
    const Strategy& m_strategy;
    Trainer m_trainer;
    Plan m_plan;     ///< only its options
    int m_heads = 0; ///< this and the next are those of the first attention; 0 without one
    int m_kvHeads = 0;
    std::vector<Words> m_broken;
};

} // namespace

std::optional<std::string> describeMismatch(const Stack& stack, Trainer trainer)
{
    if (stack.name.starts_with(stackNameOf(trainer)))
        return std::nullopt;
    return fmt::format("this was simulated with the {} stack; --stack {} is nearer to what will run", stack.name,
                       stackNameOf(trainer));
}

bool hasSchedule(Trainer trainer, Schedule schedule)
{
    if (isTorchtitan(trainer))
        return !titanNameOf(schedule).empty();
    return schedule == Schedule::OneForwardOneBackward ||
           (trainer == Trainer::Megatron && schedule == Schedule::Interleaved);
}

std::vector<Words> rulesBroken(const Scenario& scenario, std::span<const int> split, Trainer trainer)
{
    return TrainerCheck(scenario, trainer).run(split);
}

} // namespace shardscope
