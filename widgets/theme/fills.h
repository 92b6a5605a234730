#pragma once

#include "core/runs/speedup.h"
#include "widgets/theme/theme.h"

#include <QRectF>

class QPainter;

namespace shardscope {

/// Flags, to be combined.
enum Hatch : std::uint8_t { NoHatch = 0, Rising = 1, Falling = 2, Level = 4, Upright = 8 };

/// What an area is filled with. Only the greyscale palette has hatches.
struct Fill {
    QColor color;
    int hatch = NoHatch;
};

/// With the colour that the theme's edits give that series, and clear if they hide it.
Fill edited(Fill fill, std::string_view series, const Theme& theme);
/// Paler for each later chunk of a stage.
Fill inChunk(Fill fill, int chunk, int chunks, const Theme& theme);

// In the theme's palette. The standard one has the colours that readers of the papers know, and ours for the rest.
Fill fillOf(TimeCategory kind, const Theme& theme);
Fill fillOf(MemoryUse use, const Theme& theme);
Fill fillOf(PassKind pass, const Theme& theme, int chunk = 0, int chunks = 1);
Fill fillOf(StyleGroup style, const Theme& theme);
/// For values that have no order.
Fill categoryFill(int index, const Theme& theme);

// For markers and lines, which are told apart by their shape too.
QColor colorOf(ParallelismStyle style, const Theme& theme);
QColor categoryColor(int index, const Theme& theme);
/// For `count` values in order, from dark to light.
QColor rampColor(int index, int count, const Theme& theme);

/// For text on that colour.
QColor contrastWith(const QColor& background);

/// In the painter's pen. Lines and not a brush, which SVG and PDF would hold as a bitmap.
void paintHatch(QPainter& painter, QRectF rect, int hatch, double spacing);
/// The fill's hatch, if it has one, over an area that is already filled.
void paintHatch(QPainter& painter, QRectF rect, const Fill& fill);
void paintFill(QPainter& painter, QRectF rect, const Fill& fill);

} // namespace shardscope
