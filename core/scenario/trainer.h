#pragma once

#include "core/base/enums.h"

#include <vector>

namespace shardscope {

/// The software that a strategy can be launched with. core/trainers says what each can do.
enum class Trainer : std::uint8_t { Megatron, DeepSpeed, Torchtitan, TorchtitanToml, Trl, Torchtune };

constexpr auto namesOf(Trainer)
{
    return std::to_array<EnumName>({{"megatron", "Megatron-LM"},
                                    {"deepspeed", "DeepSpeed"},
                                    {"torchtitan", "torchtitan"},
                                    {"torchtitan-toml", "torchtitan with TOML"},
                                    {"trl", "TRL"},
                                    {"torchtune", "torchtune"}});
}

using TrainerSet = EnumSet<Trainer>;

/// As `--for` takes them.
inline std::vector<std::string> keysOf(TrainerSet trainers)
{
    std::vector<std::string> keys;
    for (const Trainer trainer : allOf<Trainer>()) {
        if (trainers.contains(trainer))
            keys.emplace_back(keyOf(trainer));
    }
    return keys;
}

} // namespace shardscope
