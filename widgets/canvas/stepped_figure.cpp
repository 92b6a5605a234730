#include "widgets/canvas/stepped_figure.h"

#include "core/base/ranges.h"
#include "widgets/canvas/shaped_text.h"

#include <QPainter>

#include <ranges>

namespace shardscope {

std::optional<int> SteppedFigure::frameAt(QPointF position) const
{
    if (isEmpty() || !m_strip.adjusted(0, -4, 0, 4).contains(position))
        return std::nullopt;
    return std::min(frameCount() - 1,
                    static_cast<int>((position.x() - m_strip.left()) / m_strip.width() * frameCount()));
}

QString SteppedFigure::describeAt(QPointF position) const
{
    if (const std::optional<int> marked = frameAt(position))
        return titleOf(*marked);
    const auto* tip =
        firstWhere(m_tips | std::views::reverse, [&](const auto& one) { return one.first.contains(position); });
    return tip != nullptr && !isEmpty() ? tip->second : QString();
}

void SteppedFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    constexpr double stripHeight = 8;
    constexpr double titleHeight = 20;
    m_tips.clear();
    m_strip = QRectF(area.left(), area.top() + 3, area.width(), stripHeight);
    const double each = m_strip.width() / frameCount();
    const auto markOf = [&](int index) {
        return QRectF(m_strip.left() + index * each, m_strip.top(), std::max(0.8 * each, each - 2), stripHeight);
    };
    for (int index = 0; index < frameCount(); ++index)
        painter.fillRect(markOf(index), theme.faded(fillOfFrame(index, theme).color, 0.45));
    painter.setPen(QPen(theme.text, 1));
    painter.setBrush(fillOfFrame(m_frame, theme).color);
    painter.drawRect(markOf(m_frame).adjusted(0, -2, 0, 2));
    painter.setBrush(Qt::NoBrush);

    area.setTop(m_strip.bottom() + 5);
    painter.setFont(theme.font(13, true));
    paintText(painter, {area.topLeft(), QSizeF(area.width(), titleHeight)}, Qt::AlignLeft,
              elided(titleOf(m_frame), painter.font(), area.width()));
    area.setTop(area.top() + titleHeight);

    // Room for the longest, so that nothing moves from frame to frame.
    painter.setFont(theme.font(12));
    const QString longest = std::ranges::max(
        mapped(std::views::iota(0, frameCount()), [this](int index) { return sentenceOf(index); }), {}, &QString::size);
    const double height = std::max(wrappedHeight(longest, painter.font(), area.width()),
                                   wrappedHeight(sentenceOf(m_frame), painter.font(), area.width()));
    painter.drawText(QRectF(area.topLeft(), QSizeF(area.width(), height)), Qt::TextWordWrap | Qt::TextDontClip,
                     sentenceOf(m_frame));
    area.setTop(area.top() + height + 8);
    if (constexpr double leastSide = 60; area.height() >= leastSide && area.width() >= leastSide)
        paintFrame(painter, area, theme);
}

} // namespace shardscope
