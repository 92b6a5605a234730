#pragma once

#include "app/cli/scenario_options.h"

namespace shardscope {

/// All that the files and the flags say.
Request requestFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings);

/// `resolve`, which also refuses a flag that could have no effect and warns of doubtful settings. The strategy is not
/// yet checked against the rules.
Scenario resolveFlags(const Request& request, Warnings& warnings);

/// Both, and then that check.
Scenario validScenarioFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings);

/// For a command that runs no strategy, and so has no cautions about one.
Scenario scenarioWithoutStrategy(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings);

/// A scenario may be saved over itself, but over nothing else that it was made from.
void allowSavingOver(std::span<const Input> inputs);

/// Of the scenario among them.
Attachments attachmentsIn(std::span<const Input> inputs);

} // namespace shardscope
