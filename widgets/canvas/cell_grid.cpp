#include "widgets/canvas/cell_grid.h"

#include "widgets/canvas/shaped_text.h"

#include <QPainter>

namespace shardscope {

QRectF CellGrid::rectOf(int across, int up) const
{
    if (m_cells.isNull())
        return {};
    const auto placeAmong = [](const Side& side, int value) {
        return static_cast<double>(std::ranges::lower_bound(side.values, value) - side.values.begin());
    };
    const double width = m_cells.width() / static_cast<double>(m_across.values.size());
    const double height = m_cells.height() / static_cast<double>(m_up.values.size());
    return {m_cells.left() + placeAmong(m_across, across) * width,
            m_cells.bottom() - (placeAmong(m_up, up) + 1) * height, width, height};
}

void CellGrid::paintAxes(QPainter& painter, QRectF area, Side across, Side up, const Theme& theme)
{
    m_across = std::move(across);
    m_up = std::move(up);
    painter.setFont(theme.font(10));
    painter.setPen(theme.muted);
    const double line = QFontMetricsF(painter.font()).height();
    m_cells =
        area.adjusted(line + textWidth(QString::number(m_up.values.back()), painter.font()) + 6, 2, -2, -2 * line);
    // Where the cells are smaller than their labels, only some are labelled.
    for (double freeFrom = area.left(); const int value : m_across.values) {
        const QRectF cell = rectOf(value, m_up.values.front());
        const double half = textWidth(QString::number(value), painter.font()) / 2;
        if (cell.center().x() - half >= freeFrom && cell.center().x() + half <= area.right()) {
            paintText(painter, {cell.left(), m_cells.bottom(), cell.width(), line}, Qt::AlignHCenter,
                      QString::number(value));
            freeFrom = cell.center().x() + half + 3;
        }
    }
    for (double freeBelow = area.bottom(); const int value : m_up.values) {
        if (const QRectF cell = rectOf(m_across.values.front(), value); cell.center().y() <= freeBelow) {
            paintText(painter, {area.left(), cell.top(), m_cells.left() - area.left() - 4, cell.height()},
                      Qt::AlignRight, QString::number(value));
            freeBelow = cell.center().y() - 0.8 * line;
        }
    }
    paintText(painter, {m_cells.left(), m_cells.bottom() + line, m_cells.width(), line}, Qt::AlignHCenter,
              m_across.title);
    painter.save();
    painter.translate(area.left(), m_cells.bottom());
    painter.rotate(-90);
    paintText(painter, {0, 0, m_cells.height(), line}, Qt::AlignHCenter, m_up.title);
    painter.restore();
}

void CellGrid::paintCell(QPainter& painter, int across, int up, const Fill& fill, const QString& label) const
{
    const QRectF whole = rectOf(across, up);
    const double gap = std::min(0.5, whole.width() / 8);
    const QRectF box = whole.adjusted(gap, 0.5, -gap, -0.5);
    paintFill(painter, box, fill);
    if (!label.isEmpty() && textWidth(label, painter.font()) <= box.width() &&
        QFontMetricsF(painter.font()).ascent() <= box.height())
        paintCaption(painter, box, label, fill, contrastWith(fill.color));
}

} // namespace shardscope
