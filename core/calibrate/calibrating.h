#pragma once

#include "core/base/text.h"
#include "core/calibrate/calibration_fit.h"
#include "core/runs/agreement.h"

namespace shardscope {

/// Which calibration a prediction is made with.
enum class FitStage : std::uint8_t {
    Before,
    Fitted,
    HeldOut, ///< one that was fitted without this measurement
};

constexpr auto namesOf(FitStage)
{
    return std::to_array<EnumName>(
        {{"before", "Before"}, {"fitted", "Fitted"}, {"cross_validated", "Cross-validated"}});
}

struct CheckedTime {
    RunPair pair; ///< without its prediction
    EnumArray<FitStage, double> predictedSeconds;
};

using FitErrors = EnumArray<FitStage, double>;

FitErrors meanErrorsOf(std::span<const CheckedTime> times);
FitErrors medianErrorsOf(std::span<const CheckedTime> times);

struct CalibrationReport {
    Calibration calibration;
    std::vector<Observation> observations;
    std::vector<CheckedTime> runs;                     ///< one for each of those
    std::vector<std::vector<CheckedTime>> collectives; ///< for each of the calibration's fits

    std::vector<CheckedTime> allCollectives() const;
    /// Of the runs, or if there are none of the collectives.
    Agreement agreementAt(FitStage stage) const;
};

/// Fits the collectives, and then the factors. Of a calibration in the request, the rates and the collectives of other
/// tiers are kept. Throws InputError if there is nothing to fit to, and Cancelled.
CalibrationReport calibrate(const Measurements& measurements, Request request, std::string name, Warnings& warnings,
                            const Progress& progress = {});

// Tables for people, each with its header. They are empty where nothing of the kind was fitted.
TextRows errorRowsOf(const CalibrationReport& report);
TextRows collectiveRowsOf(const CalibrationReport& report);
TextRows factorRowsOf(const CalibrationReport& report);
std::string calibrationReportJson(const CalibrationReport& report, const Warnings& warnings);

} // namespace shardscope
