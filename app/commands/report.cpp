#include "widgets/report/report.h"

#include "app/cli/scenario_flags.h"
#include "app/window/application.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "widgets/report/handout.h"

#include <QApplication>

namespace shardscope {
namespace {

std::string runReport(const Arguments& arguments, Warnings& warnings)
{
    const std::string& out = arguments.required("--out", "report.pdf");
    const std::string extension = lowercase(std::filesystem::path(out).extension().string());
    if (extension != ".pdf" && extension != ".html")
        throw InputError(out, "extension", "a report is a PDF or a web page", "End the name with .pdf or .html");

    const std::vector<Input> inputs = readOperands(arguments);
    const Scenario scenario = validScenarioFrom(inputs, arguments, warnings);
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    if (extension == ".html") {
        exportWebPage(scenario, out);
        return {};
    }
    const Warnings remarks = exportReport(reportOn(scenario, attachmentsIn(inputs)), out);
    append(warnings, remarks);
    return {};
}

} // namespace

Command reportCommand()
{
    return {.name = "report",
            .summary = "Write a PDF of a scenario, its verdict and every figure",
            .operands = scenarioOperand,
            .options =
                withScenarioOptions({{"--out", "FILE", "A .pdf, or an .html page with controls for dp, tp and pp"}}),
            .examples = "\n  shardscope report plan.json --out report.pdf",
            .run = runReport,
            .outputs = {"--out"}};
}

} // namespace shardscope
