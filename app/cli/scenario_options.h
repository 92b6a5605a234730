#pragma once

#include "app/cli/command.h"
#include "core/open/request.h"

namespace shardscope {

inline constexpr Option scenarioOperand{"SCENARIO", "", "A scenario file, which the flags override"};

/// The flags that name a scenario, after a command's own. For a search, those that it varies take limits.
std::vector<Option> withScenarioOptions(std::vector<Option> options, Scope scope = Scope::OneStrategy);

/// States each setting whose flag is given.
void stateFlags(Request& request, const Arguments& arguments);

bool isScenarioFlag(std::string_view flag);
bool namesScenario(const Arguments& arguments);

/// The first of the scenario's flags that is given and is not among `allowed`.
std::optional<std::string_view> scenarioFlagBeyond(const Arguments& arguments,
                                                   std::initializer_list<std::string_view> allowed);

} // namespace shardscope
