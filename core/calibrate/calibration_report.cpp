#include "core/calibrate/calibrating.h"
#include "core/syntax/json_writing.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

std::vector<std::string> withErrors(std::vector<std::string> row, const std::optional<FitErrors>& errors = {})
{
    for (const FitStage stage : allOf<FitStage>())
        row.push_back(errors ? formatPercent((*errors)[stage]) : std::string(labelOf(stage)));
    return row;
}

JsonValue errorsJson(std::span<const CheckedTime> times)
{
    if (times.empty())
        return {};
    JsonValue object{{"rows", times.size()}};
    for (const FitStage stage : allOf<FitStage>()) {
        object["mean_error"][keyOf(stage)] = meanErrorsOf(times)[stage];
        object["median_error"][keyOf(stage)] = medianErrorsOf(times)[stage];
    }
    return object;
}

} // namespace

TextRows errorRowsOf(const CalibrationReport& report)
{
    TextRows rows{withErrors({"Error"})};
    if (!report.runs.empty())
        rows.push_back(
            withErrors({"Mean of " + formatCount(std::ssize(report.runs), "run")}, meanErrorsOf(report.runs)));
    if (const std::vector<CheckedTime> all = report.allCollectives(); !all.empty())
        rows.push_back(withErrors({"Median of " + formatCount(std::ssize(all), "collective")}, medianErrorsOf(all)));
    return rows;
}

TextRows collectiveRowsOf(const CalibrationReport& report)
{
    if (report.collectives.empty())
        return {};
    TextRows rows{withErrors({"Collective", "GPUs", "Nodes", "Latency", "Bus GB/s"})};
    for (std::size_t index = 0; index < report.collectives.size(); ++index) {
        const CollectiveFit& fit = report.calibration.collectiveFits[index];
        rows.push_back(
            withErrors({std::string(labelOf(fit.collective)), std::to_string(fit.ranks), std::to_string(fit.nodes),
                        formatDuration(fromSeconds(fit.latencySeconds)), formatNumber(fit.busBytesPerS / 1e9)},
                       medianErrorsOf(report.collectives[index])));
    }
    return rows;
}

TextRows factorRowsOf(const CalibrationReport& report)
{
    if (report.runs.empty())
        return {};
    TextRows rows{{"Constant", "Factor"}};
    Factors factors = report.calibration.factors;
    for (const Field& field : fieldsOf(factors))
        rows.push_back({std::string(field.label), fmt::format("{:.3f}", field.binding.get())});
    return rows;
}

std::string calibrationReportJson(const CalibrationReport& report, const Warnings& warnings)
{
    JsonValue fits = JsonValue::array();
    for (std::size_t index = 0; index < report.collectives.size(); ++index)
        fits.emplace_back(jsonOf(report.calibration.collectiveFits[index]))
            .update(errorsJson(report.collectives[index]));
    return jsonText({{"runs", errorsJson(report.runs)},
                     {"collectives", errorsJson(report.allCollectives())},
                     {"factors", jsonOf(report.calibration.factors)},
                     {"collective_fits", std::move(fits)},
                     {"warnings", warnings}});
}

} // namespace shardscope
