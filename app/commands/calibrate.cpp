#include "app/cli/result_text.h"
#include "app/cli/scenario_flags.h"
#include "app/cli/terminal_progress.h"
#include "app/window/application.h"
#include "core/calibrate/calibrating.h"
#include "core/presets/scenario_file.h"
#include "core/syntax/input_guard.h"
#include "core/syntax/text_file.h"
#include "widgets/export/export.h"
#include "widgets/figures/runs/result_figures.h"

#include <QApplication>

#include <fmt/format.h>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> figurePathOf(const Arguments& arguments, fs::path out)
{
    if (const std::optional<JsonNode> flag = arguments.find("--figure"))
        return flag->text() == "none" ? std::nullopt : std::optional<fs::path>(flag->text());
    // A terminal or a pipe has no place beside it.
    if (std::error_code error; fs::exists(out, error) && !fs::is_regular_file(out, error))
        return std::nullopt;
    return out.replace_extension(".accuracy.png");
}

CalibrationReport fitted(const Arguments& arguments, const fs::path& out, Warnings& warnings)
{
    const Measurements measurements = measurementsIn(readOperands(arguments), warnings);
    if (arguments.has("--cluster") && !measurements.described.empty())
        warnings.emplace_back("--cluster does not apply to runs that name their own GPU");
    const Request request = partsFrom({}, arguments, warnings);
    TerminalProgress bar;
    return calibrate(measurements, request, out.stem().string(), warnings, bar.showing("Fitting"));
}

std::string runCalibrate(const Arguments& arguments, Warnings& warnings)
{
    if (arguments.operands.empty())
        throw InputError({}, "calibrate", "nothing is named",
                         "Give the output of nccl-tests, Megatron-LM's logs or tables of measured runs");
    const fs::path out = arguments.required("--out", "calibration.json");

    const std::optional<fs::path> figure = figurePathOf(arguments, out);
    if (figure)
        exportFormatOf(*figure);

    const CalibrationReport report = fitted(arguments, out, warnings);
    if (figure)
        InputGuard::requireUnread(*figure);
    writeAtomically(out, calibrationText(report.calibration));
    if (figure) {
        const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
        exportFigure(*calibrationFigureOf(report), *figure, {{"--size", "860x460"}});
    }
    if (arguments.has(jsonOption.flag))
        return calibrationReportJson(report, warnings);
    std::string text;
    for (const TextRows& rows : {errorRowsOf(report), collectiveRowsOf(report), factorRowsOf(report)})
        text += rows.empty() ? "" : alignColumns(rows, 1) + '\n';
    return text + fmt::format("Wrote {}{}. Apply it with --calibration.\n", out.string(),
                              figure ? " and " + figure->string() : "");
}

} // namespace

Command calibrateCommand()
{
    return {
        .name = "calibrate",
        .summary = "Fit a cluster's figures to measurements, and say how much that helps",
        .operands = {"FILE", "", "The output of nccl-tests, Megatron-LM's logs, or tables of measured runs"},
        .options = {{"--out", "CALIBRATION.json", "Where to write it"},
                    {"--figure", "FILE|none", "The accuracy figure (default: CALIBRATION.accuracy.png)"},
                    {"--cluster", "NAME|FILE", "What logs and DistIR's rows ran on (default: as the files say)"},
                    {"--model", "NAME|FILE", "What rows ran that do not name a preset"},
                    {"--stack", "NAME|FILE", "Use this one in place of the one that each run selects"},
                    {calibrationOption.flag, calibrationOption.value, "An earlier one, whose measured rates are kept"},
                    columnOption,
                    jsonOption},
        .examples = R"(
  shardscope calibrate nccl-one-node.log nccl-two-nodes.log --out ours.json
  shardscope calibrate nccl.log run1.log run2.log run3.log --cluster dgx-a100 --out ours.json
  shardscope calibrate runs.csv --out ours.json --figure accuracy.pdf)",
        .run = runCalibrate,
        .outputs = {"--out", "--figure"}};
}

} // namespace shardscope
