#include "app/cli/result_text.h"
#include "app/cli/scenario_flags.h"
#include "app/cli/terminal_progress.h"
#include "app/window/application.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/study/runner.h"
#include "core/syntax/json_writing.h"
#include "widgets/figures/runs/result_figures.h"

#include <QApplication>

#include <fmt/format.h>

namespace shardscope {
namespace {

std::string report(std::span<const StudyStep> steps, const std::string& folder)
{
    TextRows rows;
    for (const StudyStep& step : steps)
        rows.push_back({step.name, lowercase(labelOf(step.status)), step.detail});
    return fmt::format("{}\n{}. The results are in {}\n", alignColumns(rows, 3), describe(steps), folder);
}

std::string reportJson(std::span<const StudyStep> steps, const Warnings& warnings)
{
    JsonValue object{{"steps", JsonValue::array()}};
    for (const StudyStep& step : steps) {
        JsonValue files = JsonValue::array();
        for (const std::filesystem::path& file : step.files)
            files.push_back(file.string());
        object["steps"].push_back({{"name", step.name},
                                   {"kind", step.kind},
                                   {"status", keyOf(step.status)},
                                   {"detail", step.detail},
                                   {"files", std::move(files)}});
    }
    for (const StepStatus status : allOf<StepStatus>()) {
        if (hasEnded(status))
            object[std::string(keyOf(status))] = std::ranges::count(steps, status, &StudyStep::status);
    }
    object["warnings"] = warnings;
    return jsonText(object);
}

std::string runStudyFile(const Arguments& arguments, Warnings& warnings)
{
    if (arguments.operands.size() != 1)
        throw InputError({}, "run", "one study must be named", "Give its YAML file; `shardscope examples` writes one");
    const std::string& folder = arguments.required("--out", "results");
    const Study study = readStudy(std::filesystem::path(arguments.operands.front()), warnings);
    StudyRun how{folder, arguments.has("--force"), partsFrom({}, arguments, warnings).calibration, exportResultFigure};

    const std::unique_ptr<QApplication> application =
        study.figures.empty() ? nullptr : startApplication(DisplayUse::None);
    TerminalProgress progress;
    how.stop = TerminalProgress::interrupted();
    how.progressed = [&progress](std::span<const StudyStep> steps, std::size_t changed) {
        if (progress.isOnTerminal())
            progress.show(static_cast<double>(changed) / static_cast<double>(steps.size()), steps[changed].name);
    };
    const std::vector<StudyStep> steps = runStudy(study, how);

    std::string output = arguments.has(jsonOption.flag) ? reportJson(steps, warnings) : report(steps, folder);
    if (hasItem(steps, StepStatus::Cancelled, &StudyStep::status))
        throw PartlyDone("the study was interrupted. The same command goes on from here.", output);
    std::vector<std::string> failures;
    for (const StudyStep& step : steps) {
        if (step.status == StepStatus::Failed)
            failures.push_back(fmt::format("{} failed: {}", step.name, step.detail));
    }
    if (!failures.empty())
        throw PartlyDone(joined(failures, "\nshardscope: "), output);
    return output;
}

} // namespace

Command runCommand()
{
    return {.name = "run",
            .summary = "Run a study of ours, or DistIR's job file, and draw its figures",
            .operands = {"STUDY", "", "A YAML file"},
            .options = {{"--out", "FOLDER", "Where its files go. Jobs that are done there already are not run again"},
                        {"--force", "", "Run those again too"},
                        calibrationOption,
                        jsonOption},
            .examples = R"(
  shardscope examples samples && shardscope run samples/paper-figures.study.yaml --out results
  shardscope run mlsys_experiments.yaml --calibration dgx.calibration_parameters.json --out results)",
            .run = runStudyFile};
}

} // namespace shardscope
