#include "widgets/canvas/backdrop.h"

#include <QPainter>
#include <QWidget>

namespace shardscope {

void Backdrop::paint(QPainter& painter, QRectF area, const QColor& background,
                     const std::function<void(QPainter&)>& draw)
{
    if (dynamic_cast<QWidget*>(painter.device()) == nullptr) {
        draw(painter);
        return;
    }
    const double pixelsPerUnit = painter.deviceTransform().m11();
    const QRect pixels = QRectF(area.topLeft() * pixelsPerUnit, area.size() * pixelsPerUnit).toRect();
    const QPointF origin = QPointF(pixels.topLeft()) / pixelsPerUnit;
    if (!m_isDrawn || pixels != m_pixels) {
        if (m_image.size() != pixels.size())
            m_image = QImage(pixels.size(), QImage::Format_RGB32);
        m_image.setDevicePixelRatio(pixelsPerUnit);
        m_image.fill(background);
        QPainter inner(&m_image);
        inner.setRenderHints(painter.renderHints());
        inner.translate(-origin);
        draw(inner);
        m_pixels = pixels;
        m_isDrawn = true;
    }
    painter.drawImage(origin, m_image);
}

} // namespace shardscope
