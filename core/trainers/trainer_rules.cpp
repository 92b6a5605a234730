#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/presets/presets.h"
#include "core/scenario/calibration.h"
#include "core/trainers/torchtitan/terms.h"
#include "core/trainers/trainer_check.h"

namespace shardscope {
namespace {

void checkWhatAllAsk(TrainerCheck& check)
{
    using enum Dimension;
    const Scenario& scenario = check.scenario;
    check.require(scenario.workload.mode == Mode::Train, {}, "these settings are for training the whole model",
                  "Use --mode train");
    check.require(!hasTables(scenario.model), {}, "it has no embedding tables", "Choose another model");
    check.require(!check.strategy.hasOwnStages(), {Stages}, "every stage has the same dp and tp",
                  "Use --dp, --tp and --pp in place of --stages");
    check.require(!hasClassStrategies(scenario), {Embedding, Mlp, Transformer}, "all layers run by one strategy",
                  "Set the layer classes to auto");
    check.require(check.strategy.activationBits == 0, {ActivationBits}, "activations cannot be quantized",
                  "Use --quantize-activations 0");
}

} // namespace

TrainerCheck::TrainerCheck(const Scenario& checked, std::span<const int> layers, Trainer by, Wording wording)
    : scenario(checked),
      strategy(checked.strategy),
      split(layers),
      trainer(by),
      schedule(scheduleOf(strategy)),
      microBatches(microBatchCount(checked)),
      recompute(strategy.recomputeLayers > 0 && strategy.recompute == Recompute::Full ? Recompute::None
                                                                                      : strategy.recompute),
      m_wording(wording)
{
    if (const auto* attention = findBlock<Attention>(scenario.model)) {
        heads = attention->heads;
        kvHeads = attention->kvHeads;
    } else if (const auto* latent = findBlock<LatentAttention>(scenario.model)) {
        heads = kvHeads = latent->heads;
    }
}

void TrainerCheck::requireSchedule(std::string_view remedy)
{
    require(hasSchedule(trainer, schedule), {Dimension::Schedule}, "it has no {} schedule", remedy, labelOf(schedule));
}

void TrainerCheck::requirePrecision(std::initializer_list<Precision> precisions)
{
    const Precision precision = scenario.workload.precision;
    require(std::ranges::count(precisions, precision) > 0, {}, "it does not train in {}", "Use --precision bf16",
            keyOf(precision));
}

std::string describeStarters(TrainerSet trainers)
{
    std::vector<std::string> labels;
    for (const Trainer trainer : allOf<Trainer>()) {
        const bool isSaid = trainer == Trainer::TorchtitanToml && trainers.contains(Trainer::Torchtitan);
        if (trainers.contains(trainer) && !isSaid)
            labels.emplace_back(labelOf(trainer));
    }
    return (labels.empty() ? "None of our trainers" : joined(labels, " or ")) + " can start it";
}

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

std::vector<BrokenRule> rulesBroken(const Scenario& scenario, std::span<const int> split, Trainer trainer,
                                    Wording wording)
{
    TrainerCheck check(scenario, split, trainer, wording);
    checkWhatAllAsk(check);
    if (trainer == Trainer::Megatron)
        checkMegatron(check);
    else if (trainer == Trainer::DeepSpeed)
        checkDeepSpeed(check);
    else
        checkTorchtitan(check);
    return std::move(check).take();
}

TrainerSet trainersCovering(const Scenario& scenario)
{
    Scenario plain = scenario;
    plain.strategy = {};
    const std::array whole{layerCount(scenario.model)};
    TrainerSet covering;
    for (const Trainer trainer : allOf<Trainer>()) {
        const bool allowsIt = std::ranges::none_of(rulesBroken(plain, whole, trainer, Wording::Omitted),
                                                   [](const BrokenRule& rule) { return rule.about.empty(); });
        if (allowsIt && (!isTorchtitan(trainer) || titanHasLayersOf(scenario.model)))
            covering.insert(trainer);
    }
    return covering;
}

Stack stackFor(const Scenario& scenario, Trainer trainer)
{
    const Stack usual = stackPreset(defaultStackName);
    // A calibration has stretched the host's times, and would have stretched those of any stack alike.
    const bool isStretched = isCalibrated(scenario.cluster.name) && usual.hostSecondsPerStep > 0;
    const double stretch = isStretched ? scenario.stack.hostSecondsPerStep / usual.hostSecondsPerStep : 1;
    Stack unstretched = scenario.stack;
    Stack own = stackPreset(stackNameOf(trainer));
    for (const auto seconds : {&Stack::hostSecondsPerKernel, &Stack::hostSecondsPerExpert, &Stack::hostSecondsPerPass,
                               &Stack::hostSecondsPerStep}) {
        unstretched.*seconds = isStretched ? usual.*seconds : unstretched.*seconds;
        own.*seconds *= stretch;
    }
    // Scenarios that release 0.1.0 saved hold the default stack with the memory constants of that release.
    if (unstretched.reserveBytes == 2 * bytesPerGiB && unstretched.groupBufferBytes == 4.68e8) {
        unstretched.reserveBytes = usual.reserveBytes;
        unstretched.groupBufferBytes = usual.groupBufferBytes;
    }
    return unstretched == usual ? own : scenario.stack;
}

Tally<Trainer, std::optional<Stack>> trainerStacksFor(const Scenario& scenario)
{
    Tally<Trainer, std::optional<Stack>> stacks;
    for (const Trainer trainer : allOf<Trainer>())
        stacks[trainer] = stackFor(scenario, trainer);
    return stacks;
}

} // namespace shardscope
