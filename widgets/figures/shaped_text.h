#pragma once

#include <QFont>
#include <QRectF>

class QPainter;

namespace shardscope {

// Shaping a label takes far longer than drawing it, and most labels are the same from frame to frame. These remember
// them. They take one line of plain text in one of the figure fonts, on the GUI thread.

double textWidth(const QString& text, const QFont& font);

/// Cut to `width`, ending in "…".
QString elided(const QString& text, const QFont& font, double width);

/// In the painter's font and pen, halfway down `box` and not cut to it.
void paintText(QPainter& painter, QRectF box, Qt::AlignmentFlag side, const QString& text);

} // namespace shardscope
