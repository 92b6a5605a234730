#pragma once

#include "core/runs/speedup.h"
#include "widgets/theme/theme.h"

#include <QRectF>

class QPainter;

namespace shardscope {

/// Flags, to be combined.
enum Hatch : std::uint8_t { NoHatch = 0, Rising = 1, Falling = 2, Level = 4, Upright = 8 };

/// What an area is filled with. Only the greyscale palette has hatches.
struct Ink {
    QColor color;
    int hatch = NoHatch;
};

// In the theme's palette. The standard one has the colours that readers of the papers know, and ours for the rest.
Ink inkOf(Kind kind, const Theme& theme);
Ink inkOf(MemoryUse use, const Theme& theme);
/// Paler for each later chunk of a stage.
Ink inkOf(PassKind pass, const Theme& theme, int chunk = 0, int chunks = 1);
Ink inkOf(StyleGroup style, const Theme& theme);
/// For values that have no order.
Ink categoryInk(int index, const Theme& theme);

// For markers and lines, which are told apart by their shape too.
QColor colorOf(Style style, const Theme& theme);
QColor categoryColor(int index, const Theme& theme);
/// For `count` values in order, from dark to light.
QColor rampColor(int index, int count, const Theme& theme);

/// For text on that colour.
QColor contrastWith(const QColor& background);

/// In the painter's pen. Lines and not a brush, which SVG and PDF would hold as a bitmap.
void paintHatch(QPainter& painter, QRectF rect, int hatch, double spacing);
/// The ink's hatch, if it has one, over an area that is already filled.
void paintHatch(QPainter& painter, QRectF rect, const Ink& ink);
void paintInk(QPainter& painter, QRectF rect, const Ink& ink);

} // namespace shardscope
