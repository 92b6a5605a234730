#pragma once

#include "app/cli/command.h"
#include "core/open/input.h"

namespace shardscope {

inline constexpr Option scenarioOperand{"SCENARIO", "", "A scenario file, which the flags override"};

/// The flags that name a scenario, after a command's own.
std::vector<Option> withScenarioOptions(std::vector<Option> options);

/// Whether the command is about one strategy, all of them or none. It matters only to what the flags leave open.
enum class Scope : std::uint8_t { OneStrategy, Grid, NoStrategy };

struct NamedScenario {
    Scenario scenario;
    std::string origin;                ///< the file or preset to name in a refusal
    bool namesStrategy = false;        ///< by a scenario file or by a degree flag
    bool namesStack = false;           ///< by the flag or by a file of its own
    std::optional<LoggedSteps> logged; ///< where it is that of a log
};

/// Builds the scenario from files, presets, flags and defaults. The strategy is not yet checked against the rules.
NamedScenario scenarioFrom(std::span<const Input> inputs, const Arguments& arguments, Scope scope, Warnings& warnings);

/// The same, checked.
Scenario validScenarioFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings);

/// The same, for a command that runs no strategy, and so has no cautions about one.
Scenario settingFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings);

/// That of `--for`; nothing for "any".
std::optional<Trainer> trainerFrom(const Arguments& arguments);

/// A scenario may be saved over itself, but over nothing else that it was made from.
void allowSavingOver(std::span<const Input> inputs);

/// Of the scenario among them.
Attachments attachmentsIn(std::span<const Input> inputs);

bool isScenarioFlag(std::string_view flag);
bool namesScenario(const Arguments& arguments);

/// The first of the scenario's flags that is given and is not among `allowed`.
std::optional<std::string_view> scenarioFlagBeyond(const Arguments& arguments,
                                                   std::initializer_list<std::string_view> allowed);

void applyFlags(const Fields& fields, const Arguments& arguments);

/// A list of layers per stage counts, since it gives pp.
bool namesDegree(const Arguments& arguments);

/// Empty unless --layers-per-stage lists numbers.
std::vector<int> splitFrom(const Arguments& arguments);

} // namespace shardscope
