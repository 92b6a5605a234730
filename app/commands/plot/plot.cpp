#include "app/commands/plot/plot.h"

#include "app/cli/scenario_flags.h"
#include "app/window/application.h"
#include "core/base/ranges.h"
#include "core/presets/scenario_file.h"
#include "core/syntax/input_guard.h"
#include "core/syntax/text_file.h"
#include "widgets/canvas/panel_figure.h"
#include "widgets/export/export.h"

#include <QApplication>

namespace shardscope {
namespace {

std::string savedText(const PlotKind& plot, std::span<const Input> inputs, const Arguments& arguments)
{
    Warnings givenAlready;
    auto [scenario, attachments] = pinnedScenarioFrom(inputs, arguments, givenAlready);
    attachments.budget = budgetFlagsIn(arguments.flags, attachments.budget);
    attachments.figures[std::string(plot.key)] = figureFlagsIn(plot, arguments.flags);
    return scenarioText(scenario, attachments);
}

/// A figure beside the first has its own saved flags, and those given that are not the first's.
Drawing drawWithPanels(const PlotKind& plot, std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    if (!arguments.has("--with"))
        return plot.draw(std::move(inputs), arguments, warnings);
    Arguments shared = arguments;
    std::erase_if(shared.flags, [&](const auto& flag) {
        return isStyleFlag(flag.first) || (plot.lists(flag.first) && flag.first != "--pin");
    });
    Drawing drawing = plot.draw(inputs, arguments, warnings);
    drawing.figure = withPanels(std::move(drawing.figure), arguments.flags, [&](const JsonNode& name) {
        const PlotKind& kind = plotKindNamed(name);
        if (kind.isWindow())
            name.fail("the window is no figure", "Leave it out");
        const Arguments own = withSavedFlags(kind, shared, inputs);
        Warnings givenAlready;
        return PanelFigure::Panel{kind.draw(inputs, own, givenAlready).figure, own.flags};
    });
    return drawing;
}

std::string runPlot(const Arguments& given, Warnings& warnings)
{
    if (given.operands.empty())
        throw InputError({}, "plot", "no kind of figure is named", "Begin with one of " + keyList(plotNames()));
    const JsonNode kind = JsonNode::ofFlag("plot", given.operands.front());
    const PlotKind& plot = plotKindNamed(kind);
    requireOwnFlags(plot, given);
    const std::string& out = given.required("--out", "figure.png");
    if ((isAnimation(out) || exportFormatOf(out) != ExportFormat::Png) && plot.isWindow())
        throw InputError(out, "extension", "a picture of the window is a bitmap", "End the name with .png");

    std::vector<Input> inputs = plotInputsFrom(given);

    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    if (plot.isWindow()) {
        exportImage(pictureOfWindow(std::move(inputs), given, warnings), out);
        return {};
    }
    const Arguments arguments = withSavedFlags(plot, given, inputs);
    const std::optional<JsonNode> savePath = arguments.find("--save");
    const std::string saved = savePath ? savedText(plot, inputs, arguments) : "";
    InputGuard::requireUnread(out);
    if (savePath) {
        allowSavingOver(inputs);
        InputGuard::requireUnread(savePath->text());
    }
    Drawing drawing;
    if (isAnimation(out)) {
        exportAnimation(plot, inputs, arguments, warnings);
    } else {
        drawing = drawWithPanels(plot, std::move(inputs), arguments, warnings);
        const Warnings remarks = exportFigure(*drawing.figure, out, arguments.flags);
        append(warnings, remarks);
    }
    if (savePath)
        writeAtomically(savePath->text(), saved);
    return drawing.remark;
}

} // namespace

Command plotCommand()
{
    static const std::string summary = "Draw one of these: " + keyList(plotNames());
    return {.name = "plot",
            .summary = summary,
            .operands = {"KIND", "",
                         "The figure, then a scenario's files, or results, or traces; a scenario and traces are drawn "
                         "side by side"},
            .options = withScenarioOptions(withBudgetOptions(plotOptions())),
            .examples = R"(
  shardscope plot timeline --model gpt3-13b --tp 2 --pp 4 --microbatches 8 --color-by pass --out pipeline.pdf
  shardscope plot timelines plan.json --pin schedule=gpipe,1f1b,zb-h1 --size one-column --font serif --out three.pdf
  shardscope plot sharding --model llama-3.1-8b --dp 2 --tp 2 --operation "MLP down" --out cuts.svg
  shardscope plot collective plan.json --collective ring-all-reduce --ranks 4 --out ring.gif
  shardscope plot schedule --pass-times 1,1,1 --pp 4 --microbatches 8 --pin schedule=1f1b,zb-h1 --out lab.pdf
  shardscope plot breakdown plan.json --with memory,sweep --rename GEMM=Matmul --size two-column --out three.py
  shardscope plot search plan.json --for megatron --tp ..8 --labels "Pareto front" --out front.pdf
  shardscope plot sweep plan.json --vary tp --result mfu --out sweep.svg
  shardscope plot clusters plan.json --clusters dgx-h200,dgx-b200 --gpu-counts 64..512 --tokens 1T --days 30 --out days.pdf
  shardscope plot tradeoff --model llama-3.1-8b --gpus 16 --global-batch 128 --out tradeoff.svg
  shardscope plot timeline plan.json rank0.json.gz rank1.json.gz --out side-by-side.png
  shardscope plot tradeoff runs.csv --out tradeoff.png
  shardscope plot speedup runs.csv --memory-limit 28GB --out speedup.pdf
  shardscope plot accuracy simulated.csv --measured real.csv --out accuracy.png
  shardscope plot scaling --model gpt3-xl --gpus 1..16 --out scaling.svg
  shardscope plot batch benchmarks --model bert-large-cased --out batch.pdf
  shardscope plot accuracy --quantity memory --out accuracy.pdf
  shardscope plot profile profiles --tp 2 --micro-batch 4 --out profile.svg
  shardscope plot window --size 1366x768 --out window.png)",
            .run = runPlot,
            .outputs = {"--out", "--save"}};
}

} // namespace shardscope
