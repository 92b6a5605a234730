#pragma once

#include "core/scenario/dimension.h"
#include "core/scenario/rule_report.h"

#include <span>

namespace shardscope {

/// The software that a strategy can be launched with.
enum class Trainer : std::uint8_t { Megatron, DeepSpeed, Torchtitan, TorchtitanToml };

constexpr auto namesOf(Trainer)
{
    return std::to_array<EnumName>({{"megatron", "Megatron-LM"},
                                    {"deepspeed", "DeepSpeed"},
                                    {"torchtitan", "torchtitan"},
                                    {"torchtitan-toml", "torchtitan with TOML"}});
}

using TrainerSet = EnumSet<Trainer>;

constexpr bool isTorchtitan(Trainer trainer)
{
    return trainer == Trainer::Torchtitan || trainer == Trainer::TorchtitanToml;
}

/// What the names of its stacks begin with, and a name of the usual one.
constexpr std::string_view stackNameOf(Trainer trainer)
{
    return keyOf(isTorchtitan(trainer) ? Trainer::Torchtitan : trainer);
}

/// As `--for` takes them.
std::vector<std::string> keysOf(TrainerSet trainers);

/// "Megatron-LM or torchtitan can start it", or that none can.
std::string describeStarters(TrainerSet trainers);

/// Says so if the stack is that of other software.
std::optional<std::string> describeMismatch(const Stack& stack, Trainer trainer);

bool hasSchedule(Trainer trainer, Schedule schedule);

struct BrokenRule {
    DimensionSet about; ///< the settings that break it together; none if it is the model or the workload
    Words words;
};

/// A search checks strategies by the million, and seldom needs the words.
enum class Wording : std::uint8_t { Spelled, Omitted };

/// The trainer's rules that a valid scenario breaks. `split` has the layers of each chunk, in the model's order.
std::vector<BrokenRule> rulesBroken(const Scenario& scenario, std::span<const int> split, Trainer trainer,
                                    Wording wording = Wording::Spelled);

/// Those that can train this model in this mode and precision, under some strategy.
TrainerSet trainersCovering(const Scenario& scenario);

} // namespace shardscope
