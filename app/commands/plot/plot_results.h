#pragma once

#include "app/cli/command.h"
#include "core/explore/figure_data.h"
#include "core/open/input.h"

namespace shardscope {

/// The files after the kind, and then those of --measured, marked as such.
std::vector<Input> plotInputsFrom(const Arguments& arguments);

/// Moves the runs out of `inputs` and into one table. Nothing if none holds any.
std::optional<RunTable> takeRuns(std::vector<Input>& inputs, Warnings& warnings);

/// From files of runs, from a table of measured runs, or else from our engine's runs of the scenario.
FigureData resultsFrom(ResultFigure kind, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings);

/// --against, or its other name --by.
Objective objectiveFrom(const Arguments& arguments);

} // namespace shardscope
