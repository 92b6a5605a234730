#pragma once

#include "app/cli/command.h"
#include "core/explore/figure_data.h"
#include "core/open/input.h"
#include "core/runs/run_query.h"
#include "widgets/canvas/figure.h"

#include <QImage>

namespace shardscope {

struct Drawing {
    std::unique_ptr<Figure> figure;
    std::string remark{}; ///< for stdout
};

/// One thing that `plot` draws.
struct PlotKind {
    std::string_view key;
    std::string flags; ///< its own, separated by spaces. A flag that no kind lists is for all of them.

    /// Empty for the window, which is no figure.
    std::function<Drawing(std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)> draw{};

    bool isWindow() const { return !draw; }
    bool lists(std::string_view flag) const;
};

const std::vector<PlotKind>& plotKinds();
std::vector<EnumName> plotNames();

const PlotKind& plotKindNamed(const JsonNode& name);

/// Without those that name a scenario.
std::vector<Option> plotOptions();
/// Throws InputError for a flag that belongs to neither it nor a kind that is drawn with it.
void requireOwnFlags(const PlotKind& plot, const Arguments& arguments);
/// Those that say how the figure looks and what it shows, and so can be saved with a scenario.
FigureFlags figureFlagsIn(const PlotKind& plot, const FigureFlags& flags);

/// With the flags that are saved for the figure, where none is given in their place.
Arguments withSavedFlags(const PlotKind& plot, Arguments arguments, std::span<const Input> inputs);

/// The scenario with its saved pins, or with those that --pin makes in their place. It is then the last of those.
std::pair<Scenario, Attachments> pinnedScenarioFrom(std::span<const Input> inputs, const Arguments& arguments,
                                                    Warnings& warnings);

/// The files after the kind, and then those of --measured, marked as such. "published" stands for the runs that are
/// built in.
std::vector<Input> plotInputsFrom(const Arguments& arguments);

/// Moves the runs out of `inputs` and into one table. Nothing if none holds any.
std::optional<RunTable> takeRuns(std::vector<Input>& inputs, Warnings& warnings);

/// From files of runs, from a table of measured runs, or else from our engine's runs of the scenario.
FigureData resultsFrom(ResultFigure kind, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings);

/// --filter, --subset and --color-by.
RunQuery runQueryFrom(const Arguments& arguments);

// Each does its work again, and draws the figure that the window has of it.
Drawing drawSearch(const std::vector<Input>& inputs, const Arguments& arguments, Warnings& warnings);
Drawing drawCalibration(std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings);
Drawing drawStudy(const std::vector<Input>& inputs, const Arguments& arguments, Warnings& warnings);

/// --against, or its other name --by.
Objective objectiveFrom(const Arguments& arguments);

/// By itself, or beside the scenario that the other inputs and the flags name.
Drawing drawTrace(std::string_view kind, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings);

bool isAnimation(const std::filesystem::path& path);
/// Writes --out: the step's playback, a figure's operations or rounds, or the values of --vary.
void exportAnimation(const PlotKind& plot, std::span<const Input> inputs, const Arguments& arguments,
                     Warnings& warnings);

/// With the files open in it, once all its background work is done.
QImage pictureOfWindow(std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings);

} // namespace shardscope
