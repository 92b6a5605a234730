#pragma once

#include "core/plan/validity.h"
#include "core/scenario/trainer.h"
#include "core/settings/settings.h"

#include <span>

namespace shardscope {

/// "Megatron-LM or torchtitan can start it", or that none can.
std::string describeStarters(TrainerSet trainers);

/// Says so if the stack is that of other software.
std::optional<std::string> describeMismatch(const Stack& stack, Trainer trainer);

struct Diagnostic {
    std::string cause;
    std::string remedy;
};

struct BrokenRule {
    SettingSet about; ///< the settings that break it together; none if it is the model or the workload
    Diagnostic words;
};

/// A search checks strategies by the million, and seldom needs the words.
enum class Wording : std::uint8_t { Spelled, Omitted };

/// The trainer's rules that a valid scenario breaks. `split` has the layers of each chunk, in the model's order.
std::vector<BrokenRule> rulesBroken(const Scenario& scenario, std::span<const int> split, Trainer trainer,
                                    Wording wording = Wording::Spelled);

/// Those that can train this model in this mode and precision, under some strategy.
TrainerSet trainersCovering(const Scenario& scenario);

/// What the trainer would run the scenario with: its own stack in place of the default one, and else the scenario's.
Stack stackFor(const Scenario& scenario, Trainer trainer);
EnumArray<Trainer, std::optional<Stack>> trainerStacksFor(const Scenario& scenario);

} // namespace shardscope
