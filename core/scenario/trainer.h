#pragma once

#include "core/scenario/rule_report.h"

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

constexpr bool isTorchtitan(Trainer trainer)
{
    return trainer >= Trainer::Torchtitan;
}

/// What the names of its stacks begin with, and a name of the usual one.
constexpr std::string_view stackNameOf(Trainer trainer)
{
    return keyOf(isTorchtitan(trainer) ? Trainer::Torchtitan : trainer);
}

/// Says so if the stack is that of other software.
std::optional<std::string> describeMismatch(const Stack& stack, Trainer trainer);

bool hasSchedule(Trainer trainer, Schedule schedule);

/// The trainer's rules that a valid scenario breaks. `split` has the layers of each chunk, in the model's order.
std::vector<Words> rulesBroken(const Scenario& scenario, std::span<const int> split, Trainer trainer);

} // namespace shardscope
