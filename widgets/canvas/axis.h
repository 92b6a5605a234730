#pragma once

#include "core/base/scale.h"
#include "widgets/theme/theme.h"

#include <QPolygonF>

class QPainter;

namespace shardscope {

struct Axis {
    QString title;
    Scale scale;
    bool namesBars = false; ///< it then has no grid lines, and no label at its very end

    bool isStyled = true; ///< an export's title, range, scale and edits apply to it
    double least = 0;     ///< of its positive values, where its scale begins at zero
    bool isTime = false;  ///< in milliseconds; its ticks have their unit
    /// What its values are multiplied by to be written in the unit that was chosen; 0 if none was.
    double unitFactor = 0;
    bool hasTurnedLabels = false; ///< they are names that have no room side by side

    bool operator==(const Axis&) const = default;
};

inline Axis timeAxis(const QString& title, Scale milliseconds)
{
    return {.title = title, .scale = std::move(milliseconds), .isTime = true};
}

/// With the title, range, scale, unit and ticks that the theme asks for.
Axis styled(Axis axis, Qt::Orientation side, const Theme& theme);

/// For the label of a point or a bar.
QString textOfValue(double value, const Axis& axis);

/// Where the values of two axes lie in a rectangle.
struct PlotFrame {
    QRectF area;
    Axis x;
    Axis y;

    /// From 0 to 1 within the area, upwards. Finite even for zero on a logarithmic axis.
    QPointF fractionsOf(QPointF values) const;
    QPointF position(QPointF values) const;
    QPointF valuesAt(QPointF position) const;
    bool shows(QPointF position) const;
};

/// The parts of a line that lie in the rectangle. Qt's SVG writer ignores clipping, so all that is drawn is cut first.
QList<QPolygonF> cutTo(const QPolygonF& line, QRectF rect);

/// The lower axis with its grid, for a figure whose rows are laid out by hand.
void paintLowerAxis(QPainter& painter, const PlotFrame& frame, const Theme& theme);

} // namespace shardscope
