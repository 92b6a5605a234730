#pragma once

#include "core/calibrate/calibrating.h"
#include "core/explore/figure_data.h"
#include "widgets/canvas/figure.h"

#include <filesystem>

namespace shardscope {

/// With a facet for each model, where the kind has those.
std::unique_ptr<Figure> figureOf(const std::shared_ptr<const FigureData>& data);

/// What owns `whole` must own `facets` too.
std::unique_ptr<Figure> tradeoffFigureOf(const std::shared_ptr<const Scatter>& whole, std::span<const Scatter> facets);

void exportResultFigure(const std::shared_ptr<const FigureData>& data, const std::filesystem::path& path,
                        std::optional<std::array<int, 2>> size);

/// The accuracy figure before the fit, and beside it cross-validated.
std::unique_ptr<Figure> calibrationFigureOf(const CalibrationReport& report);

} // namespace shardscope
