#pragma once

#include "core/trainers/launch.h"

namespace shardscope {

/// The software that a scenario that serves can be launched with. Each key is also the name of its stack.
enum class ServerSoftware : std::uint8_t { Vllm, Sglang };

constexpr auto namesOf(ServerSoftware)
{
    return std::to_array<EnumName>({{"vllm", "vLLM"}, {"sglang", "SGLang"}});
}

bool canStart(ServerSoftware software, const Scenario& scenario);

/// Those that can, as `--for` takes them.
std::vector<std::string> serversThatStart(const Scenario& scenario);

/// Throws InputError if it cannot start the scenario, and says why.
LaunchSettings launchSettingsOf(const Result& result, ServerSoftware software);

} // namespace shardscope
