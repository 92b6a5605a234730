#include "app/cli/scenario_flags.h"
#include "app/commands/plot/plot.h"
#include "core/base/text.h"
#include "core/open/edits.h"
#include "core/plan/validity.h"
#include "core/step/schedule_chart.h"
#include "widgets/export/export.h"
#include "widgets/export/gif.h"
#include "widgets/figures/step/frames.h"
#include "widgets/figures/step/sweep_figure.h"

#include <QPainter>

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr int momentsOfPlayback = 60;
constexpr std::chrono::milliseconds timeOfMoment(100);
constexpr std::chrono::milliseconds timeOfStep(1500);

QImage frameOf(const Figure& figure, FigureFlags flags)
{
    flags.emplace("--dpi", "120");
    ExportedFigure print(figure, flags);
    return imageOf(print, print.style().dpi);
}

QImage stacked(const QImage& upper, const QImage& lower)
{
    QImage both(std::max(upper.width(), lower.width()), upper.height() + lower.height(), QImage::Format_RGB32);
    both.fill(Qt::white);
    QPainter painter(&both);
    painter.drawImage(QRect({}, upper.size()), upper);
    painter.drawImage(QRect({0, upper.height()}, lower.size()), lower);
    return both;
}

/// A frame for each valid value of --vary. A null `kind` stands for the sweep's own figure, over the timeline.
void exportSweep(const StepFigure* kind, const Scenario& scenario, const Attachments& attachments, const Flags& flags,
                 const std::filesystem::path& path)
{
    const SweepRequest request = sweepRequestOf(flags);
    const auto sweep = std::make_shared<const KnobSweep>(sweepOf(request, scenario, attachments.pins));
    std::vector<std::size_t> valid;
    for (std::size_t index = 0; index < sweep->values.size(); ++index) {
        if (violations(withKnob(scenario, sweep->key, sweep->values[index])).empty())
            valid.push_back(index);
    }
    if (valid.empty())
        throw InputError({}, "--vary", "no value gives a valid strategy", "Give other --values");

    const auto frameAt = [&](int frame) {
        const std::size_t index = valid[frame];
        const Evaluation evaluation(withKnob(scenario, sweep->key, sweep->values[index]));
        FigureFlags own = kind != nullptr ? flags : FigureFlags{{"--color-by", "pass"}, {"--lanes", "computation"}};
        own.emplace("--title", fmt::format("{}: {}", sweep->label, sweep->valueLabels[index]));
        if (kind != nullptr)
            return frameOf(*kind->make(evaluation, own), own);
        const QImage upper = frameOf(SweepFigure(sweep, request.result, index), flags);
        own["--size"] = fmt::format("{}x240", qRound(upper.width() * pixelsPerInch / upper.logicalDpiX()));
        own["--dpi"] = std::to_string(upper.logicalDpiX());
        return stacked(upper, frameOf(*stepFigureNamed("timeline")->make(evaluation, own), own));
    };
    exportGif(static_cast<int>(valid.size()), frameAt, timeOfStep, path);
}

} // namespace

bool isAnimation(const std::filesystem::path& path)
{
    return lowercase(path.extension().string()) == ".gif";
}

void exportAnimation(const PlotKind& plot, std::span<const Input> inputs, const Arguments& arguments,
                     Warnings& warnings)
{
    const std::string path = arguments.text("--out");
    // As in a still figure, stated times are drawn as a schedule, since no model stands behind them.
    const StepFigure* kind = stepFigureNamed(passTimesOf(arguments.flags) ? "schedule" : plot.key);
    if ((kind == nullptr && plot.key != "sweep") || std::ranges::any_of(inputs, holds<Trace>))
        throw InputError(path, "extension", "only a simulated step and a sweep can be animated",
                         "End the name with .png, .svg or .pdf");
    const auto [scenario, attachments] = pinnedScenarioFrom(inputs, arguments, warnings);
    if (kind == nullptr || arguments.has("--vary")) {
        exportSweep(kind, scenario, attachments, arguments.flags, path);
        return;
    }
    const Evaluation evaluation(scenario);
    const Frames frames = framesOf(*kind, evaluation, arguments.flags, momentsOfPlayback);
    if (frames.count == 1)
        throw InputError(path, "extension", "this figure does not move by itself",
                         "Add a knob to turn, such as --vary tp");
    exportGif(
        frames.count, [&](int frame) { return frameOf(*frames.at(frame), arguments.flags); },
        plot.lists("--at") ? timeOfMoment : timeOfStep, path);
}

} // namespace shardscope
