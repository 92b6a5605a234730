#pragma once

#include "app/cli/command.h"
#include "core/explore/budget_flags.h"
#include "core/open/request.h"

namespace shardscope {

/// All that the files and the flags say.
Request requestFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings);

/// `resolve`, which also refuses a flag that could have no effect and warns of doubtful settings. The strategy is not
/// yet checked against the rules.
Scenario resolveFlags(const Request& request, Warnings& warnings);

/// Both, and then that check. With --pass-times and no model, it is a bare pipeline.
Scenario validScenarioFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings);

/// For a command that runs no strategy, and so has no cautions about one.
Scenario scenarioWithoutStrategy(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings);

/// A scenario may be saved over itself, but over nothing else that it was made from.
void allowSavingOver(std::span<const Input> inputs);

/// Of the scenario among them.
Attachments attachmentsIn(std::span<const Input> inputs);

inline constexpr Option scenarioOperand{"SCENARIO", "", "A scenario file, which the flags override"};

/// The flags that name a scenario, after a command's own. For a search, those that it varies take limits.
std::vector<Option> withScenarioOptions(std::vector<Option> options, Scope scope = Scope::OneStrategy);

/// The flags of a budget, after those.
std::vector<Option> withBudgetOptions(std::vector<Option> options);

/// States each setting whose flag is given.
void stateFlags(Request& request, const Arguments& arguments);

bool isScenarioFlag(std::string_view flag);
bool namesScenario(const Arguments& arguments);

/// The first of the scenario's flags that is given and is not among `allowed`.
std::optional<std::string_view> scenarioFlagBeyond(const Arguments& arguments,
                                                   std::initializer_list<std::string_view> allowed);

/// With a progress bar on a terminal, where Ctrl+C cancels it.
std::vector<Input> readShowingProgress(std::span<const std::string> paths, const ReadHints& hints);

/// The files, and over them the parts that the flags name: the model, the cluster, the stack, the calibration and the
/// task.
Request partsFrom(std::span<const Input> files, const Arguments& arguments, Warnings& warnings);

ReadHints hintsFrom(const Arguments& arguments);
std::vector<Input> readOperands(const Arguments& arguments);

} // namespace shardscope
