#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/presets/presets.h"
#include "core/scenario/calibration.h"
#include "core/trainers/trainer_info.h"

#include <numeric>
#include <utility>

namespace shardscope {
namespace {

/// Saved scenarios hold their stack in full, so those of release 0.1.0 have this one where nobody chose another.
Stack defaultStackOfFormat1()
{
    Stack stack;
    stack.hostSecondsPerKernel = 1e-4;
    stack.hostSecondsPerExpert = 2.23e-5;
    stack.hostSecondsPerPass = 1e-3;
    stack.hostSecondsPerStep = 0.0133;
    stack.logitCopies = 2;
    stack.reserveBytes = 2 * bytesPerGiB;
    stack.groupBufferBytes = 4.68e8;
    stack.allocatorOverhead = 0.08;
    return stack;
}

void checkWhatAllAsk(TrainerCheck& check)
{
    const Scenario& scenario = check.scenario;
    const TrainerInfo& trainer = infoOf(check.trainer);
    if (trainer.mode == Mode::Train)
        check.require(scenario.workload.mode == Mode::Train, {},
                      "its launch is written only for training the whole model",
                      "Use --mode train, or fine-tune with trl or torchtune");
    else
        check.require(scenario.workload.mode == trainer.mode, {}, "its launch is written only for fine-tuning",
                      "Use --mode finetune");
    check.require(!hasTables(scenario.model), {}, "it has no embedding tables", "Choose another model");
    check.require(!check.strategy.hasPerStageDegrees(), {SettingId::Stages}, "every stage has the same dp and tp",
                  "Use --dp, --tp and --pp in place of --stages");
    check.require(!hasClassStrategies(scenario), {SettingId::Embedding, SettingId::Mlp, SettingId::Transformer},
                  "all layers run by one strategy", "Set the layer classes to auto");
    check.require(trainer.takesOwnOrder || check.strategy.passOrder.empty(), {SettingId::OwnOrder},
                  "it takes no order of passes from a file", "Use --for torchtitan, or a built-in schedule");
    check.require(check.strategy.activationBits == 0, {SettingId::ActivationBits}, "activations cannot be quantized",
                  "Use --quantize-activations 0");
    for (const Setting* setting : check.unvetted)
        check.require(setting->group == SettingGroup::Classes, {setting->id}, "its launch cannot say {}",
                      "Leave it at its default", setting->key);
    for (const Setting* setting : check.rarities)
        check.require(trainer.options.contains(setting->id), {setting->id}, "its launch cannot say {}",
                      "Leave it at its default", setting->key);
    const Workload& workload = scenario.workload;
    check.require(trainer.precisions.contains(workload.precision), {}, "it does not train in {}",
                  workload.precision == Precision::Fp8 && trainer.usualFp8 != Precision::Fp8
                      ? "Use --precision fp8-rowwise"
                      : "Use --precision bf16",
                  keyOf(workload.precision));
    check.require(trainer.optimizers.contains(workload.optimizer), {}, "it has no {}",
                  trainer.usualOptimizer == Optimizer::Adam ? "Use --optimizer adam" : "Use --optimizer adam-pure-bf16",
                  labelOf(workload.optimizer));
    check.require(trainer.predictsMoreTokens || mtpLayersOf(scenario) == 0, {},
                  "its launch cannot ask for multi-token prediction", "Use --mtp-layers 0, or --for megatron");
    if (!trainer.features || trainer.features->includes(check.features))
        return;
    for (const Feature feature : allOf<Feature>())
        check.require(!check.features.contains(feature) || trainer.features->contains(feature), {}, "it has no {}",
                      ownModelRemedy, labelOf(feature));
}

} // namespace

TrainerCheck::TrainerCheck(const Scenario& checked, std::span<const int> layers, Wording wording)
    : scenario(checked),
      strategy(checked.strategy),
      split(layers),

      schedule(scheduleOf(strategy)),
      microBatches(microBatchCount(checked)),
      recompute(strategy.recomputeLayers > 0 && strategy.recompute == Recompute::Full ? Recompute::None
                                                                                      : strategy.recompute),
      unvetted(unvettedSettingsIn(checked)),
      m_wording(wording)
{
    static const auto ofSome = mapped(settingsWith(Use::OfSomeTrainers), [](const Setting* setting) {
        return std::pair(setting, setting->defaultValue());
    });
    for (const auto& [setting, usual] : ofSome) {
        if (setting->valueIn(scenario) != usual && setting->appliesTo(scenario))
            rarities.push_back(setting);
    }
    forEachBlock(scenario.model, [this](const Block& block, int) {
        const BlockTraits traits = blockTraitsOf(block);
        features.insert(traits.features);
        hasRecurrence = hasRecurrence || traits.isRecurrent;
        heads = std::gcd(heads, traits.isRecurrent ? 0 : traits.heads);
        kvHeads = std::gcd(kvHeads, traits.kvHeads);
    });
}

std::vector<BrokenRule> TrainerCheck::brokenOf(Trainer by)
{
    trainer = by;
    checkWhatAllAsk(*this);
    infoOf(trainer).check(*this);
    return std::exchange(m_broken, {});
}

void TrainerCheck::object(SettingSet about, std::string_view cause, std::string_view remedy, fmt::format_args values)
{
    constexpr std::size_t usuallyAtMost = 8;
    m_broken.reserve(usuallyAtMost);
    m_broken.push_back(
        {about, isSpelled() ? Diagnostic{fmt::vformat(cause, values), std::string(remedy)} : Diagnostic()});
}

void TrainerCheck::requireSchedule(std::string_view remedy)
{
    require(infoOf(trainer).schedules.contains(schedule), {SettingId::Schedule}, "it has no {} schedule", remedy,
            labelOf(schedule));
}

void checkFineTuning(TrainerCheck& check)
{
    const Strategy& strategy = check.strategy;
    const Workload& workload = check.scenario.workload;
    constexpr std::string_view onlyDp = "Use --zero 3 in its place";
    check.require(isDecoder(check.scenario.model), {}, "it fine-tunes a decoder", "Choose such a model");
    check.require(workload.frozen == Freezing(), {}, "its launch cannot freeze parts",
                  "Use --lora-rank, or train them all");
    check.require(workload.expertFormat == NumberFormat::Auto &&
                      (workload.loraRank == 0 ||
                       isAnyOf(workload.weightFormat,
                               {NumberFormat::Auto, NumberFormat::Bits16, NumberFormat::Bits4, NumberFormat::Nf4})),
                  {}, "it quantizes frozen weights to NF4, and all of them alike", "Use --weight-bits nf4");
    check.require(strategy.tp == 1, {SettingId::Tp}, "its launch has no tp", onlyDp);
    check.require(strategy.pp == 1, {SettingId::Pp}, "it has no pipeline", onlyDp);
    check.require(strategy.cp == 1, {SettingId::Cp}, "its launch has no cp", "Use --cp 1");
    check.require(strategy.ep == 1, {SettingId::Ep}, "its launch has no ep", onlyDp);
    check.requireSchedule("Use --schedule 1f1b");
    check.require(check.recompute != Recompute::Selective, {SettingId::Recompute}, "it recomputes whole layers",
                  "Use --recompute full or none");
    check.require(strategy.recomputeLayers == 0, {SettingId::RecomputeLayers}, "all layers are recomputed alike",
                  "Leave out --recompute-layers");
}

std::string describeStarters(TrainerSet trainers)
{
    std::vector<std::string> labels;
    for (const Trainer trainer : allOf<Trainer>()) {
        const bool isSaid = trainer == Trainer::TorchtitanToml && trainers.contains(Trainer::Torchtitan);
        if (trainers.contains(trainer) && !isSaid)
            labels.emplace_back(labelOf(trainer));
    }
    if (labels.empty())
        return "None of our trainers can start it";
    const std::string others = joined(std::span(labels).first(labels.size() - 1), ", ");
    return fmt::format("{}{}{} can start it", others, others.empty() ? "" : " or ", labels.back());
}

std::optional<std::string> describeMismatch(const Stack& stack, Trainer trainer)
{
    if (stack.name.starts_with(infoOf(trainer).stackName))
        return std::nullopt;
    return fmt::format("this was simulated with the {} stack; --stack {} is nearer to what will run", stack.name,
                       infoOf(trainer).stackName);
}

std::vector<BrokenRule> rulesBroken(const Scenario& scenario, std::span<const int> split, Trainer trainer,
                                    Wording wording)
{
    return TrainerCheck(scenario, split, wording).brokenOf(trainer);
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
        if (const auto hasLayersOf = infoOf(trainer).hasLayersOf;
            allowsIt && (hasLayersOf == nullptr || hasLayersOf(scenario.model)))
            covering.insert(trainer);
    }
    return covering;
}

Stack stackFor(const Scenario& scenario, Trainer trainer)
{
    for (const Stack& usual : {stackPreset(defaultStackName), defaultStackOfFormat1()}) {
        // A calibration has stretched the host's times, and would have stretched those of any stack alike.
        const bool isStretched = isCalibrated(scenario.cluster.name) && usual.hostSecondsPerStep > 0;
        const double stretch = isStretched ? scenario.stack.hostSecondsPerStep / usual.hostSecondsPerStep : 1;
        Stack unstretched = scenario.stack;
        unstretched.source = usual.source;
        Stack own = stackPreset(infoOf(trainer).stackName);
        for (const auto seconds : hostTimes) {
            unstretched.*seconds = isStretched ? usual.*seconds : unstretched.*seconds;
            own.*seconds *= stretch;
        }
        if (unstretched == usual)
            return own;
    }
    return scenario.stack;
}

EnumArray<Trainer, std::optional<Stack>> trainerStacksFor(const Scenario& scenario)
{
    EnumArray<Trainer, std::optional<Stack>> stacks;
    for (const Trainer trainer : allOf<Trainer>())
        stacks[trainer] = stackFor(scenario, trainer);
    return stacks;
}

} // namespace shardscope
