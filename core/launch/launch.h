#pragma once

#include "core/engine/simulator.h"
#include "core/scenario/input_error.h"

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

/// The commit whose flags and rules are followed, and its month.
std::string_view versionOf(Trainer trainer);

struct LaunchSettings {
    std::string text; ///< a shell script, or a config file
    Warnings notes;   ///< what the settings cannot say; the text has them as comments
};

/// Throws one InputError that lists every rule of the trainer's that the strategy breaks.
LaunchSettings launchSettingsOf(const Result& result, Trainer trainer);

/// As one word of a POSIX shell, whatever it holds.
std::string shellWord(std::string_view text);

} // namespace shardscope
