#pragma once

#include "app/cli/command.h"
#include "core/open/input.h"

namespace shardscope {

/// The figures of results come first, as ResultFigure has them, and then those of a step, as StepFigure has.
enum class Plot : std::uint8_t {
    OfTradeoff,
    OfSpeedup,
    OfAccuracy,
    OfScaling,
    OfBatch,
    OfTimeline,
    OfBreakdown,
    OfMemory,
    OfMemoryCourse,
    OfMesh,
    OfComparison,
    OfTimelines,
    OfSweep,
    OfProfile,
    OfWindow
};

constexpr auto namesOf(Plot)
{
    return std::to_array<EnumName>({{"tradeoff", {}},
                                    {"speedup", {}},
                                    {"accuracy", {}},
                                    {"scaling", {}},
                                    {"batch", {}},
                                    {"timeline", {}},
                                    {"breakdown", {}},
                                    {"memory", {}},
                                    {"memory-time", {}},
                                    {"mesh", {}},
                                    {"compare", {}},
                                    {"timelines", {}},
                                    {"sweep", {}},
                                    {"profile", {}},
                                    {"window", {}}});
}

/// Without those that name a scenario.
std::vector<Option> plotOptions();
/// Throws InputError for a flag that belongs to other kinds.
void requireOwnFlags(Plot plot, const Arguments& arguments);
/// Those that say how the figure looks and what it shows, and so can be saved with a scenario.
FigureFlags figureFlagsIn(Plot plot, const FigureFlags& flags);

/// With the flags that are saved for the figure, where none is given in their place.
Arguments withSavedFlags(Plot plot, Arguments arguments, std::span<const Input> inputs);

/// The scenario with its saved pins, or with those that --pin makes in their place. It is then the last of those.
std::pair<Scenario, Attachments> pinnedScenarioFrom(std::span<const Input> inputs, const Arguments& arguments,
                                                    Warnings& warnings);

} // namespace shardscope
