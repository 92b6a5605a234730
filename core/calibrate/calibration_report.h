#pragma once

#include "core/calibrate/calibrating.h"

namespace shardscope {

using ReportRows = std::vector<std::vector<std::string>>;

// Tables for people, each with its header. They are empty where nothing of the kind was fitted.
ReportRows errorRowsOf(const CalibrationReport& report);
ReportRows collectiveRowsOf(const CalibrationReport& report);
ReportRows factorRowsOf(const CalibrationReport& report);

std::string calibrationReportJson(const CalibrationReport& report, const Warnings& warnings);

} // namespace shardscope
