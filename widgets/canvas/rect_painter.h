#pragma once

#include "widgets/theme/fills.h"

#include <QImage>

class QPainter;

namespace shardscope {

/// One premultiplied colour over another, two channels at a time.
inline QRgb blended(QRgb above, QRgb below)
{
    constexpr QRgb everyOther = 0x00ff00ff;
    const QRgb clear = 256 - qAlpha(above);
    return above + (((below & everyOther) * clear >> 8) & everyOther) +
           ((below >> 8 & everyOther) * clear & ~everyOther);
}

/// Fills rectangles. On pixels their edges are snapped, so that neighbours meet without a seam.
class RectPainter {
public:
    explicit RectPainter(QPainter& painter);

    bool isOnPixels() const { return m_pixelsPerUnit > 0; }
    /// The smallest step that an edge can take.
    double grain() const { return m_pixelsPerUnit > 0 ? 1 / m_pixelsPerUnit : 0.1; }

    /// What is thinner than can be drawn is widened, and made paler to match.
    void fill(QRectF rect, const QColor& color);
    void fill(QRectF rect, const Fill& look);

    /// What is thinner than a pixel may vanish.
    void fillSnapped(QRectF rect, const Fill& fill);

    /// Until the batch ends, rectangles are cut to `area` and gathered in an image. For thousands of small ones that is
    /// several times faster than QPainter. As vectors they are gathered by colour, which makes a file as much smaller.
    void beginBatch(QRectF area);
    void endBatch();

private:
    void fillWith(QRectF rect, QRgb color);
    QRect pixelsOf(QRectF rect) const;
    void gather(QRectF rect, QRgb color);
    void hatch(QRectF rect, const Fill& fill);

    QPainter& m_painter;
    double m_pixelsPerUnit; ///< of a raster device; 0 for vectors
    QRect m_batch;          ///< in pixels; null outside a batch
    std::vector<QRgb> m_pixels;
    bool m_isBatching = false;
    std::vector<std::pair<QRgb, QList<QRectF>>> m_vectors; ///< in the order in which the colours first came
    std::vector<std::pair<QRectF, Fill>> m_hatches;
};

} // namespace shardscope
