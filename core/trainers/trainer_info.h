#pragma once

#include "core/trainers/trainer_rules.h"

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

inline const TrainerInfo& infoOf(Trainer trainer)
{
    switch (trainer) {
    case Trainer::Megatron: return megatronTrainer;
    case Trainer::DeepSpeed: return deepSpeedTrainer;
    case Trainer::Torchtitan: return torchtitanTrainer;
    case Trainer::TorchtitanToml: break;
    }
    return torchtitanTomlTrainer;
}

} // namespace shardscope
