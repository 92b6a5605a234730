#include "app/cli/scenario_flags.h"
#include "app/cli/search_flags.h"
#include "app/commands/plot/plot.h"
#include "app/tabs/document_tab.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/explore/knob_sweep.h"
#include "core/open/edits.h"
#include "core/plan/validity.h"
#include "core/presets/figure_style.h"
#include "core/settings/knobs.h"
#include "core/tensors/collective_rounds.h"
#include "widgets/figures/step/step_figures.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::string_view styleGroup = "Style";
constexpr std::string_view editGroup = "Edits";

struct OwnOption {
    Option option;

    bool isSaved = true;
};

/// A help text that ends with the keys of an enum.
template <class Enum>
std::string_view listingKeys(std::string_view lead)
{
    static const std::string help = fmt::format("{} {}", lead, keyList(enumNames<Enum>));
    return help;
}

std::span<const OwnOption> ownOptions()
{
    static const auto options = std::to_array<OwnOption>({
        {{"--out", "FILE",
          "Where to write it: .png, .svg, .pdf, .csv, .py for a matplotlib script, or .gif for an animation"},
         false},
        {{"--color-by", "kind|pass", "timeline: by operation or by pass; tradeoff of a file: by a column, such as tp"}},
        {{"--lanes", "all|computation", "timeline: with or without communication"}},
        {{"--rows", "A..B", "timeline: from row A, counted from 0, up to but not row B"}},
        {{"--mark", "MS..MS", "timeline: a stretch to mark with its length"}},
        {{"--critical-path", "", "timeline: light the spans that decide the step time"}},
        {{"--at", "MS", "timeline, mesh, memory, memory-time: that moment of the step"}},
        {{"--layer", "N", "sharding: the layer, from 0 (default: one that shows the most)"}},
        {{"--operation", "N|WORDS", "sharding: the operation, by its number or by words of its title"}},
        {{"--collective", "KIND", listingKeys<CollectiveKind>("collective: one of")}},
        {{"--of", "WORDS", "collective: the one with this in its name (default: the one that takes the most time)"}},
        {{"--bytes", "BYTES", "collective: an example of this size, in place of one of the scenario's"}},
        {{"--ranks", "N", "collective: the GPUs to draw, up to 16"}},
        {{"--round", "N", "collective: the round, from 0 for the start (default 1)"}},
        {passTimesOption},
        {sendTimeOption},

        {{"--stage", "N", "breakdown, memory-time: the stage (default: the busiest, and the fullest)"}},
        {{"--group", "tp|cp|ep|tables|dp|pp", "mesh: only these groups"}},
        {{"--pin", "SETTING=A,B,...",
          "compare, timelines, schedule, sweep: a pin for each value, such as schedule=gpipe,1f1b"},
         false},
        {{"--clusters", "A,B,...", "clusters: the presets to compare (default: the scenario's)"}},
        {{"--gpu-counts", "LIST", "clusters: such as 64,256 or 64..512 (default: the scenario's)"}},
        {{"--days", "N", "clusters: the deadline"}},
        {{"--vary", "SETTING",
          "sweep, or a .gif of a step's figure: one from `shardscope list settings` (default micro_batch)"}},
        {{"--values", "A,B,...", "sweep: its values (default: those worth trying)"}},
        {{"--result", "NAME", listingKeys<Metric>("sweep: by default throughput, or one of")}},
        {{"--step", "N",
          "Of a --lesson or a trace, from 1 (default: all of a trace, or beside a scenario the one of median length)"},
         false},
        {{"--rank", "N", "Of a trace: the one whose bars are drawn (default: the one with most compute)"}, false},
        {{"--against", "throughput|latency",
          "tradeoff: the horizontal axis; speedup: what counts (default throughput)"}},
        {{"--by", "throughput|latency", "The same"}},
        {{"--memory-limit", "BYTES", "Only runs within this, such as 28GB; Papaya's fits plan with it"}},
        {{"--filter", "TERMS", "Only runs that pass, such as \"gpus=16 batch>=1024\""}},
        {{"--subset", "all|fitting|front|styles",
          "Of those, only the ones that fit, the Pareto front, or the best of each style"}},
        {columnOption, false},
        {{"--measured", "FILE", "Results of real runs, whatever the file's name says", "Options", true}, false},
        {{"--quantity", "throughput|time|memory",
          "accuracy: what to compare (default throughput; time for published runs)"}},
        {{"--lines", "method|style", "scaling, batch: what each line is (default method, where there are any)"}},
        {{"--methods", "LIST", "scaling, batch of a scenario: such as exact,checkpoint,quantize+swap (default all)"}},
        {jsonOption, false},
        {{"--device", "NAME", "profile: with --tp and --micro-batch, the cell to show (default the first)"}},
        {{"--tab", "NAME", listingKeys<Tab>("window: one of")}, false},
        {{"--figure", "NAME", "window: the kind of figure in the table's tab; study: the one to draw"}, false},
        {{"--results", "FOLDER", "study: its folder of results, where the jobs that are not yet done are run"}, false},
        {trainerOption, false},
        {headroomOption, false},
        {firstTokenOption, false},
        {perTokenOption, false},
        {requestRateOption, false},
        {exhaustiveOption, false},
        {objectiveOption, false},
        {stagePlansOption, false},
        {{"--panel", "NAME", "window: with explanation, what-if or lessons open"}, false},
        {{"--lesson", "NAME", "window: at the start of that lesson"}, false},
        {{"--export-dialog", "KIND", "window: in its place, the export dialog of that figure"}, false},
        {{"--dark", "", "window: in the dark theme"}, false},

        {{"--size", "SIZE", "560x380 (pixels at 96 to the inch), 3.3x2.4in, 85mm, one-column, two-column or slide",
          styleGroup}},
        {{"--font", "FAMILY", "serif, sans, mono, or an installed family", styleGroup}},
        {{"--font-size", "POINTS", "Of the labels; the whole drawing scales with it (default 8.25, or the preset's)",
          styleGroup}},
        {{"--dpi", "N", "Of a PNG (default 192)", styleGroup}},
        {{"--palette", "standard|colorblind|grey", "Grey has hatches", styleGroup}},
        {{"--title", "TEXT", "In place of the figure's own", styleGroup}},
        {{"--subtitle", "TEXT", "Likewise", styleGroup}},
        {{"--no-title", "", "Leave both out", styleGroup}},
        {{"--x-title", "TEXT", "In place of the axis's own", styleGroup}},
        {{"--y-title", "TEXT", "Likewise", styleGroup}},
        {{"--x-range", "A..B", "In the units on the axis, and a time in ms; either end may be left out", styleGroup}},
        {{"--y-range", "A..B", "Likewise", styleGroup}},
        {{"--x-scale", "auto|linear|log", "Default auto", styleGroup}},
        {{"--y-scale", "auto|linear|log", "Likewise", styleGroup}},
        {{"--legend", "outside|inside|file|none", "A file is written beside the figure, as NAME-legend.EXT",
          styleGroup}},
        {{"--transparent", "", "Leave the background out", styleGroup}},
        {{"--fresh", "", "Ignore the flags that are saved in the scenario", styleGroup}, false},
        {{"--style", "SCENARIO", "Take the saved style of this kind of figure from that file", styleGroup}, false},
        {{"--save", "OUT.json", "Save the scenario with its pins and these flags", styleGroup}, false},

        {{"--rename", "SERIES=TEXT,...", "Other names for series, each of which is named as in the legend", editGroup,
          true}},
        {{"--recolor", "SERIES=COLOUR,...", "Such as #1b9e77, or a name in CSS", editGroup, true}},
        {{"--marker", "SERIES=SHAPE,...", "circle, plus, triangle, star, cross, diamond, hexagon or square", editGroup,
          true}},
        {{"--order", "SERIES,...", "These come first in the legend, and lie on top", editGroup, true}},
        {{"--hide", "SERIES,...", "Leave them out", editGroup, true}},
        {{"--labels", "all|none|SERIES,...", "Write the values of their points or bars", editGroup, true}},
        {{"--note", "X,Y=TEXT;...", "A text at that place, in the figure's own units", editGroup}},
        {{"--arrow", "X,Y>X,Y=TEXT;...", "An arrow from one place to another; the text may be left out", editGroup}},
        {{"--x-line", "X=TEXT;...", "A reference line at that value; the text may be left out", editGroup}},
        {{"--y-line", "Y=TEXT;...", "Likewise", editGroup}},
        {{"--x-unit", "UNIT", "us, ms, s, min or h; MiB, GiB, MB or GB; thousands or millions", editGroup}},
        {{"--y-unit", "UNIT", "Likewise", editGroup}},
        {{"--x-ticks", "X,X=TEXT,...", "The axis's ticks, each perhaps with its own label", editGroup}},
        {{"--y-ticks", "Y,Y=TEXT,...", "Likewise", editGroup}},
        {{"--with", "KIND,...", "Other figures of the same files, as (b), (c) and so on, under one legend", editGroup,
          true}},
        {{"--columns", "N", "How many of those stand side by side (default: as many as fit)", editGroup}},
    });
    return options;
}

/// Empty for a flag of every kind.
std::vector<std::string> ownersOf(std::string_view flag)
{
    std::vector<std::string> owners;
    for (const PlotKind& kind : plotKinds()) {
        if (kind.lists(flag))
            owners.emplace_back(kind.key);
    }
    return owners;
}

bool isOwner(const PlotKind& plot, const OwnOption& own)
{
    if (plot.isWindow() && (own.option.group == styleGroup || own.option.group == editGroup))
        return own.option.flag == "--size";
    return plot.lists(own.option.flag) || ownersOf(own.option.flag).empty();
}

} // namespace

std::vector<Option> plotOptions()
{
    return mapped(ownOptions(), &OwnOption::option);
}

void requireOwnFlags(const PlotKind& plot, const Arguments& arguments)
{
    const std::string companions = arguments.text("--with");
    const bool turnsKnob =
        isAnimation(arguments.text("--out")) && stepFigureNamed(plot.key) != nullptr && arguments.has("--vary");
    for (const OwnOption& own : ownOptions()) {
        if (turnsKnob && (own.option.flag == "--vary" || own.option.flag == "--values"))
            continue;
        const auto ownsIt = [&](std::string_view kind) {
            return plotKindNamed(JsonNode::ofFlag("--with", kind)).lists(own.option.flag);
        };
        if (arguments.has(own.option.flag) && !isOwner(plot, own) &&
            std::ranges::none_of(wordsOf(companions, ", "), ownsIt))
            throw InputError({}, own.option.flag,
                             ownersOf(own.option.flag).empty() ? "a picture of the window has no style"
                                                               : fmt::format("the flag belongs to `plot {}`",
                                                                             joined(ownersOf(own.option.flag), ", ")),
                             "Leave it out");
    }
}

FigureFlags figureFlagsIn(const PlotKind& plot, const FigureFlags& flags)
{
    FigureFlags own = flags;
    std::erase_if(own, [&](const auto& flag) {
        const bool choosesCell = plot.key == "profile" && (flag.first == "--tp" || flag.first == "--micro-batch");
        return !choosesCell && std::ranges::none_of(ownOptions(), [&](const OwnOption& known) {
            return known.option.flag == flag.first && known.isSaved && isOwner(plot, known);
        });
    });
    return own;
}

Arguments withSavedFlags(const PlotKind& plot, Arguments arguments, std::span<const Input> inputs)
{
    FigureFlags saved =
        arguments.has("--fresh") ? FigureFlags() : figureFlagsIn(plot, attachmentsIn(inputs).flagsOf(plot.key));
    if (const std::optional<JsonNode> file = arguments.find("--style")) {
        const Input styled = readInput(file->text());
        if (!styled.attachments.figures.contains(plot.key))
            file->fail(fmt::format("{} has no saved style for this figure", styled.path),
                       "Export one from the window and save the scenario, or use --save");
        saved = styled.attachments.flagsOf(plot.key);
        std::erase_if(saved, [](const auto& flag) { return !isStyleFlag(flag.first); });
    }
    // A preset brings its own size of type, and another setting has other values.
    for (const auto& [given, dependent] :
         {std::pair("--size", "--font-size"), {"--vary", "--values"}, {"--title", "--no-title"}}) {
        if (arguments.has(given) &&
            (given != std::string_view("--size") || styleOf(arguments.flags).fontPoints != screenFontPoints))
            saved.erase(dependent);
    }
    arguments.flags.merge(saved);
    return arguments;
}

std::pair<Scenario, Attachments> pinnedScenarioFrom(std::span<const Input> inputs, const Arguments& arguments,
                                                    Warnings& warnings)
{
    Scenario scenario = validScenarioFrom(inputs, arguments, warnings);
    Attachments attachments = attachmentsIn(inputs);
    const std::optional<JsonNode> flag = arguments.find("--pin");
    if (!flag)
        return {scenario, attachments};

    const std::string text = flag->text();
    const std::string_view values = after(text, "=").value_or("");
    if (values.empty())
        flag->fail("it names no values", "Write it like schedule=gpipe,1f1b");
    const std::string key = knobNamed(scenario, text.substr(0, text.find('=')), "--pin").key;
    attachments.pins.clear();
    attachments.baseline = 0;
    for (const double value : parseKnobValues(scenario, key, values, "--pin")) {
        attachments.pins.push_back({{}, withKnob(scenario, key, value)});
        requireValid(attachments.pins.back().scenario, "--pin");
    }
    if (attachments.pins.size() > mostPins)
        flag->fail("there are too many values", fmt::format("Give {} at most", mostPins));
    return {attachments.pins.back().scenario, attachments};
}

} // namespace shardscope
