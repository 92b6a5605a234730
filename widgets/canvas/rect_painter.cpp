#include "widgets/canvas/rect_painter.h"

#include <QPaintEngine>
#include <QPainter>

#include <cmath>
#include <span>
#include <utility>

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
    if (rect.width() >= thinnest && rect.height() >= thinnest) {
        fillWith(rect, color.rgba());
        return;
    }
    const double cover = std::min(1.0, rect.width() / thinnest) * std::min(1.0, rect.height() / thinnest);
    rect.setCoords(rect.left(), std::min(rect.top(), rect.bottom() - thinnest),
                   std::max(rect.right(), rect.left() + thinnest), rect.bottom());
    const QRgb fill = color.rgba();
    fillWith(rect,
             qRgba(qRed(fill), qGreen(fill), qBlue(fill), qRound(qAlpha(fill) * (palest + (1 - palest) * cover))));
}

void RectPainter::fill(QRectF rect, const Fill& look)
{
    fill(rect, look.color);
    hatch(rect, look);
}

void RectPainter::fillSnapped(QRectF rect, const Fill& fill)
{
    if (rect.isEmpty())
        return;
    fillWith(rect, fill.color.rgba());
    hatch(rect, fill);
}

void RectPainter::hatch(QRectF rect, const Fill& fill)
{
    constexpr double thinnestHatched = 2;
    if (fill.hatch == NoHatch || std::min(rect.width(), rect.height()) < thinnestHatched)
        return;
    if (m_isBatching)
        m_hatches.emplace_back(rect, fill);
    else
        paintHatch(m_painter, rect, fill);
}

/// Rounded to what can be seen, so that numbers are short and like neighbours merge.
void RectPainter::gather(QRectF rect, QRgb color)
{
    const auto rounded = [](double at) { return std::round(at * 10) / 10; };
    rect.setCoords(rounded(rect.left()), rounded(rect.top()), rounded(rect.right()), rounded(rect.bottom()));
    color |= qRgba(0, 0, 0, 15);
    const auto found = std::ranges::find(m_vectors, color, &std::pair<QRgb, QList<QRectF>>::first);
    QList<QRectF>& rects = (found != m_vectors.end() ? *found : m_vectors.emplace_back(color, QList<QRectF>())).second;
    if (!rects.isEmpty() && rects.back().topRight() == rect.topLeft() &&
        rects.back().bottomRight() == rect.bottomLeft())
        rects.back().setRight(rect.right());
    else
        rects << rect;
}

QRect RectPainter::pixelsOf(QRectF rect) const
{
    const auto snap = [this](double at) { return qRound(at * m_pixelsPerUnit); };
    return {QPoint(snap(rect.left()), snap(rect.top())), QPoint(snap(rect.right()) - 1, snap(rect.bottom()) - 1)};
}

void RectPainter::fillWith(QRectF rect, QRgb color)
{
    if (m_pixelsPerUnit == 0) {
        if (m_isBatching)
            gather(rect, color);
        else
            m_painter.fillRect(rect, QColor::fromRgba(color));
        return;
    }
    const QRect pixels = pixelsOf(rect);
    if (pixels.isEmpty())
        return;
    if (m_batch.isNull()) {
        const bool wasSmooth = m_painter.testRenderHint(QPainter::Antialiasing);
        if (wasSmooth)
            m_painter.setRenderHint(QPainter::Antialiasing, false);
        m_painter.fillRect(QRectF(QPointF(pixels.topLeft()) / m_pixelsPerUnit, QSizeF(pixels.size()) / m_pixelsPerUnit),
                           QColor::fromRgba(color));
        if (wasSmooth)
            m_painter.setRenderHint(QPainter::Antialiasing);
        return;
    }
    const QRect cut = (pixels & m_batch).translated(-m_batch.topLeft());
    const QRgb fill = qPremultiply(color);
    const bool isOpaque = qAlpha(fill) == 255;
    const std::ptrdiff_t rowLength = m_batch.width();
    for (int y = cut.top(); y <= cut.bottom(); ++y) {
        QRgb* const first = m_pixels.data() + y * rowLength + cut.left();
        QRgb* const end = first + cut.width();
        if (isOpaque) {
            for (QRgb* pixel = first; pixel != end; ++pixel)
                *pixel = fill;
        } else {
            for (QRgb* pixel = first; pixel != end; ++pixel)
                *pixel = blended(fill, *pixel);
        }
    }
}

void RectPainter::beginBatch(QRectF area)
{
    m_isBatching = true;
    // With room for what is widened.
    m_batch = m_pixelsPerUnit > 0 ? pixelsOf(area).adjusted(0, -1, 1, 0) : QRect();
    m_pixels.assign(static_cast<std::size_t>(m_batch.width()) * m_batch.height(), 0);
}

void RectPainter::endBatch()
{
    m_isBatching = false;
    if (!m_batch.isNull()) {
        QImage image(reinterpret_cast<uchar*>(m_pixels.data()), m_batch.width(), m_batch.height(),
                     QImage::Format_ARGB32_Premultiplied);
        image.setDevicePixelRatio(m_pixelsPerUnit);
        m_painter.drawImage(QPointF(m_batch.topLeft()) / m_pixelsPerUnit, image);
        m_batch = {};
    }
    for (const auto& [color, rects] : std::exchange(m_vectors, {})) {
        m_painter.setPen(QPen(Qt::NoBrush, 1, Qt::NoPen));
        m_painter.setBrush(QColor::fromRgba(color));
        m_painter.drawRects(rects);
    }
    for (const auto& [rect, fill] : std::exchange(m_hatches, {}))
        paintHatch(m_painter, rect, fill);
}

} // namespace shardscope
