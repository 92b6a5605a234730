#pragma once

#include <QColor>
#include <QFont>
#include <QRectF>

class QPainter;

namespace shardscope {

struct Fill;

// Shaping a label takes far longer than drawing it, and most labels are the same from frame to frame. These remember
// them. They take one line of plain text in one of the figure fonts, on the GUI thread.

double textWidth(const QString& text, const QFont& font);

/// Cut to `width`, ending in "…".
QString elided(const QString& text, const QFont& font, double width);

/// With lines broken at spaces.
double wrappedHeight(const QString& text, const QFont& font, double width);

/// In the painter's font and pen, halfway down `box` and not cut to it.
void paintText(QPainter& painter, QRectF box, Qt::AlignmentFlag side, const QString& text);

/// The least that a number is squeezed to, as a share of its width.
inline constexpr double narrowestCaption = 0.6;

/// In the middle of an area of that fill, whose hatch it keeps clear of the letters. It is squeezed if it is too wide.
void paintCaption(QPainter& painter, QRectF box, const QString& text, const Fill& fill, const QColor& color);

} // namespace shardscope
