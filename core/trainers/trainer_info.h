#pragma once

#include "core/trainers/trainer_rules.h"

#include <fmt/format.h>

namespace shardscope {

class ScriptBuilder;
class TrainerCheck;
struct LaunchSettings;

/// All that the rest of the program knows of one trainer. Each is defined in the trainer's own folder.
struct TrainerInfo {
    std::string_view version;   ///< the commit whose flags and rules are followed, and its month
    std::string_view stackName; ///< what the names of its stacks begin with, and a name of the usual one
    EnumSet<Schedule> schedules;
    EnumSet<Precision> precisions;
    EnumSet<Optimizer> optimizers;
    std::optional<Features> features{}; ///< nothing where it takes the user's own model, whatever that has
    bool predictsMoreTokens = false;    ///< it has multi-token prediction
    bool takesOwnOrder = false;         ///< of passes
    Mode mode = Mode::Train;
    SettingSet options{}; ///< of those that only some trainers have
    // What a request for this trainer gets where it does not say.
    ContextMethod usualContextMethod = ContextMethod::Ring;
    Precision usualFp8 = Precision::Fp8;
    Optimizer usualOptimizer = Optimizer::Adam;
    /// Adds the rules of its own that a strategy breaks.
    void (*check)(TrainerCheck& check);
    LaunchSettings (*write)(ScriptBuilder builder);
    /// Whether it has the layers for a model; null where the rules say so.
    bool (*hasLayersOf)(const Model& model) = nullptr;
    std::string_view configExtension{}; ///< where the settings are a config file, not a script
    std::string_view jobArguments = "your flags for the data and the training";
};

extern const TrainerInfo megatronTrainer;
extern const TrainerInfo deepSpeedTrainer;
extern const TrainerInfo torchtitanTrainer;
extern const TrainerInfo torchtitanTomlTrainer;
extern const TrainerInfo trlTrainer;
extern const TrainerInfo torchtuneTrainer;

inline const TrainerInfo& infoOf(Trainer trainer)
{
    switch (trainer) {
    case Trainer::Megatron: return megatronTrainer;
    case Trainer::DeepSpeed: return deepSpeedTrainer;
    case Trainer::Torchtitan: return torchtitanTrainer;
    case Trainer::Trl: return trlTrainer;
    case Trainer::Torchtune: return torchtuneTrainer;
    case Trainer::TorchtitanToml: break;
    }
    return torchtitanTomlTrainer;
}

inline constexpr std::string_view ownModelRemedy = "Choose a trainer that takes your own model, such as deepspeed";

/// What the trainers' rules share: the scenario as they all see it, and the list of what it breaks.
class TrainerCheck {
public:
    TrainerCheck(const Scenario& checked, std::span<const int> layers, Wording wording);

    std::vector<BrokenRule> brokenOf(Trainer by);

    const Scenario& scenario;
    const Strategy& strategy;
    const std::span<const int> split;
    Trainer trainer{}; ///< whose rules are being checked
    const Schedule schedule;
    const int microBatches;
    const Recompute recompute; ///< of the layers beyond the strategy's `recomputeLayers`
    int heads = 0; ///< this and the next are what those of all attention blocks share as a divisor; 0 without one
    int kvHeads = 0;
    Features features;
    bool hasRecurrence = false;
    std::vector<const Setting*> unvetted;
    std::vector<const Setting*> rarities; ///< the settings in effect that only some trainers have

    /// `values` fill the braces of the cause.
    template <class... Values>
    [[gnu::always_inline]] void require(bool holds, SettingSet about, std::string_view cause, std::string_view remedy,
                                        const Values&... values)
    {
        if (!holds)
            object(about, cause, remedy, fmt::make_format_args(values...));
    }

    void requireSchedule(std::string_view remedy);

    bool isSpelled() const { return m_wording == Wording::Spelled; }

private:
    void object(SettingSet about, std::string_view cause, std::string_view remedy, fmt::format_args values);
    Wording m_wording;
    std::vector<BrokenRule> m_broken;
};

/// Megatron-LM builds a model with Mamba layers from a pattern, in which each block counts as a layer.
inline bool isMegatronHybrid(const Model& model)
{
    return findBlock<Mamba2>(model) != nullptr;
}

/// What the trainers that fine-tune a checkpoint all ask.
void checkFineTuning(TrainerCheck& check);
void checkMegatron(TrainerCheck& check);
void checkDeepSpeed(TrainerCheck& check);
void checkTorchtitan(TrainerCheck& check);

} // namespace shardscope
