#include "widgets/report/report.h"

#include "app/cli/scenario_flags.h"
#include "app/window/application.h"
#include "core/base/ranges.h"
#include "core/base/text.h"

#include <QApplication>

namespace shardscope {
namespace {

std::string runReport(const Arguments& arguments, Warnings& warnings)
{
    const std::string& out = arguments.required("--out", "report.pdf");
    if (lowercase(std::filesystem::path(out).extension().string()) != ".pdf")
        throw InputError(out, "extension", "a report is a PDF", "End the name with .pdf");

    const std::vector<Input> inputs = readOperands(arguments);
    const ScenarioReport report = reportOn(validScenarioFrom(inputs, arguments, warnings), attachmentsIn(inputs));
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    const Warnings remarks = exportReport(report, out);
    append(warnings, remarks);
    return {};
}

} // namespace

Command reportCommand()
{
    return {.name = "report",
            .summary = "Write a PDF of a scenario, its verdict and every figure",
            .operands = scenarioOperand,
            .options = withScenarioOptions({{"--out", "FILE.pdf", "Where to write it"}}),
            .examples = "\n  shardscope report plan.json --out report.pdf",
            .run = runReport,
            .outputs = {"--out"}};
}

} // namespace shardscope
