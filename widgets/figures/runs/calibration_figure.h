#pragma once

#include "core/calibrate/calibrating.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// The accuracy figure before the fit, and beside it cross-validated.
std::unique_ptr<Figure> calibrationFigureOf(const CalibrationReport& report);

} // namespace shardscope
