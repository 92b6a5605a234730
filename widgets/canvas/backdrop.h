#pragma once

#include <QImage>

#include <functional>

class QPainter;

namespace shardscope {

/// The part of a figure that is dear to draw and seldom changes. For the screen it is kept as an image; to an export
/// it is drawn directly.
class Backdrop {
public:
    void forget() { m_isDrawn = false; }

    /// It covers `area`, and calls `draw` unless it still has that picture.
    void paint(QPainter& painter, QRectF area, const QColor& background, const std::function<void(QPainter&)>& draw);

private:
    QImage m_image;
    QRect m_pixels;
    bool m_isDrawn = false;
};

} // namespace shardscope
