#include "widgets/figures/rect_painter.h"

#include <QPaintEngine>
#include <QPainter>

#include <span>

namespace shardscope {

RectPainter::RectPainter(QPainter& painter)
    : m_painter(painter),
      m_pixelsPerUnit(painter.paintEngine()->type() == QPaintEngine::Raster ? painter.deviceTransform().m11() : 0)
{
}

void RectPainter::fill(QRectF rect, const QColor& color)
{
    constexpr double palest = 0.45;
    const double thinnest = m_pixelsPerUnit > 0 ? 1 / m_pixelsPerUnit : 0.25;
    const double cover = std::min(1.0, rect.width() / thinnest) * std::min(1.0, rect.height() / thinnest);
    rect.setCoords(rect.left(), std::min(rect.top(), rect.bottom() - thinnest),
                   std::max(rect.right(), rect.left() + thinnest), rect.bottom());
    const QRgb ink = color.rgba();
    fillWith(rect, qRgba(qRed(ink), qGreen(ink), qBlue(ink), qRound(qAlpha(ink) * (palest + (1 - palest) * cover))));
}

void RectPainter::fillSnapped(QRectF rect, const QColor& color)
{
    if (!rect.isEmpty())
        fillWith(rect, color.rgba());
}

QRect RectPainter::pixelsOf(QRectF rect) const
{
    const auto snap = [this](double at) { return qRound(at * m_pixelsPerUnit); };
    return {QPoint(snap(rect.left()), snap(rect.top())), QPoint(snap(rect.right()) - 1, snap(rect.bottom()) - 1)};
}

void RectPainter::fillWith(QRectF rect, QRgb color)
{
    if (m_pixelsPerUnit == 0) {
        m_painter.fillRect(rect, QColor::fromRgba(color));
        return;
    }
    const QRect pixels = pixelsOf(rect);
    if (pixels.isEmpty())
        return;
    if (m_batch.isNull()) {
        const bool wasSmooth = m_painter.testRenderHint(QPainter::Antialiasing);
        m_painter.setRenderHint(QPainter::Antialiasing, false);
        m_painter.fillRect(QRectF(QPointF(pixels.topLeft()) / m_pixelsPerUnit, QSizeF(pixels.size()) / m_pixelsPerUnit),
                           QColor::fromRgba(color));
        m_painter.setRenderHint(QPainter::Antialiasing, wasSmooth);
        return;
    }
    const QRect cut = (pixels & m_batch).translated(-m_batch.topLeft());
    const QRgb ink = qPremultiply(color);
    const bool isOpaque = qAlpha(ink) == 255;
    const std::ptrdiff_t rowLength = m_batch.width();
    for (int y = cut.top(); y <= cut.bottom(); ++y) {
        for (QRgb& pixel : std::span(m_pixels).subspan(y * rowLength + cut.left(), cut.width()))
            pixel = isOpaque || pixel == 0 ? ink : blended(ink, pixel);
    }
}

void RectPainter::beginBatch(QRectF area)
{
    // With room for what is widened.
    m_batch = m_pixelsPerUnit > 0 ? pixelsOf(area).adjusted(0, -1, 1, 0) : QRect();
    m_pixels.assign(static_cast<std::size_t>(m_batch.width()) * m_batch.height(), 0);
}

void RectPainter::endBatch()
{
    if (m_batch.isNull())
        return;
    QImage image(reinterpret_cast<uchar*>(m_pixels.data()), m_batch.width(), m_batch.height(),
                 QImage::Format_ARGB32_Premultiplied);
    image.setDevicePixelRatio(m_pixelsPerUnit);
    m_painter.drawImage(QPointF(m_batch.topLeft()) / m_pixelsPerUnit, image);
    m_batch = {};
}

} // namespace shardscope
