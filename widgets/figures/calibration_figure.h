#pragma once

#include "core/study/calibrating.h"
#include "widgets/figures/figure.h"

namespace shardscope {

/// The accuracy figure before the fit, and beside it cross-validated.
std::unique_ptr<Figure> calibrationFigureOf(const CalibrationReport& report);

} // namespace shardscope
