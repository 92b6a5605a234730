#pragma once

#include "app/cli/command.h"
#include "app/commands/plot/plot_kinds.h"
#include "core/open/input.h"

namespace shardscope {

/// Without those that name a scenario.
std::vector<Option> plotOptions();
/// Throws InputError for a flag that belongs to other kinds.
void requireOwnFlags(const PlotKind& plot, const Arguments& arguments);
/// Those that say how the figure looks and what it shows, and so can be saved with a scenario.
FigureFlags figureFlagsIn(const PlotKind& plot, const FigureFlags& flags);

/// With the flags that are saved for the figure, where none is given in their place.
Arguments withSavedFlags(const PlotKind& plot, Arguments arguments, std::span<const Input> inputs);

/// The scenario with its saved pins, or with those that --pin makes in their place. It is then the last of those.
std::pair<Scenario, Attachments> pinnedScenarioFrom(std::span<const Input> inputs, const Arguments& arguments,
                                                    Warnings& warnings);

} // namespace shardscope
