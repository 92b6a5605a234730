#include "widgets/figures/figure.h"

#include "widgets/figures/shaped_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double margin = 10;
constexpr double headingHeight = 18;
constexpr double smallestSide = 40;

} // namespace

void Figure::paint(QPainter& painter, QSizeF size, const Theme& theme, double headingInset)
{
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    QRectF area = QRectF({}, size).adjusted(margin, margin - 2, -margin, -margin / 2);
    paintHeading(painter, QRectF(area.topLeft(), QSizeF(area.width() - headingInset, headingHeight)), theme);
    area.setTop(area.top() + headingHeight + 4);
    if (isEmpty()) {
        painter.setFont(figureFont(12));
        painter.setPen(theme.muted);
        painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap, m_placeholder);
    } else {
        area = paintLegend(painter, area, legend(theme), legendPlace(), theme);
        paintData(painter, QRectF(area.topLeft(), area.size().expandedTo({smallestSide, smallestSide})), theme);
    }
    painter.restore();
}

void Figure::paintHeading(QPainter& painter, QRectF area, const Theme& theme) const
{
    const auto write = [&](const QString& text, const QFont& font, const QColor& color) {
        const double width = textWidth(text, font);
        painter.setFont(font);
        painter.setPen(color);
        paintText(painter, area, Qt::AlignLeft, elided(text, font, area.width()));
        area.setLeft(area.left() + width + 8);
    };
    write(title(), figureFont(12, true), theme.text);
    if (!isEmpty() && isSynthetic() && area.width() > smallestSide)
        write(QStringLiteral("synthetic"), figureFont(), theme.caution);
    if (!isEmpty() && area.width() > smallestSide)
        write(subtitle(), figureFont(), theme.muted);
}

} // namespace shardscope
