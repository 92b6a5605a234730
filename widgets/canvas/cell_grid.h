#pragma once

#include "widgets/theme/fills.h"

#include <QRectF>

namespace shardscope {

/// The cells of a map, with a number for each column and each row. The first row is at the bottom.
class CellGrid {
public:
    struct Side {
        QString title;
        std::vector<int> values; ///< rising, and at least one
    };

    /// Lays it out in `area`, and draws the numbers and the titles. It sets the painter's font.
    void paintAxes(QPainter& painter, QRectF area, Side across, Side up, const Theme& theme);

    /// As it was last painted.
    QRectF rectOf(int across, int up) const;

    /// The label is left out where it has no room.
    void paintCell(QPainter& painter, int across, int up, const Fill& fill, const QString& label = {}) const;

private:
    Side m_across;
    Side m_up;
    QRectF m_cells;
};

} // namespace shardscope
