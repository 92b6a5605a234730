#include "widgets/canvas/figure.h"

#include "core/base/ranges.h"
#include "widgets/canvas/plot_labels.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double margin = 10;
constexpr double headingHeight = 18;
constexpr double smallestSide = 40;

/// Part of a word would mislead, as "140 s…" does for 140 strategies, and one word alone says nothing.
QString wholeWordsOf(const QString& text, const QFont& font, double width)
{
    const QString cut = elided(text, font, width);
    const QString words = text.left(cut.size()).section(' ', 0, -2);
    return cut == text ? text : words.contains(' ') ? words + QStringLiteral("…") : QString();
}

} // namespace

void Figure::paint(QPainter& painter, QSizeF size, const Theme& theme, double headingInset)
{
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    // A page has margins of its own.
    const QMarginsF margins =
        theme.isForExport ? QMarginsF(5, 4, 7, 3) : QMarginsF(margin, margin - 2, margin, margin / 2);
    const QRectF area = paintHeading(painter, QRectF({}, size).marginsRemoved(margins), theme, headingInset);
    m_headingBottom = area.top();
    m_seriesPlaces.clear();
    if (isEmpty()) {
        painter.setFont(theme.font(12));
        painter.setPen(theme.muted);
        painter.drawText(area, Qt::AlignCenter | Qt::TextWordWrap, m_placeholder);
    } else {
        paintWithLegend(painter, area, theme);
    }
    painter.restore();
}

double Figure::exportHeightAt(double width) const
{
    // Headings, legends and axes take the same height at any width.
    const QSizeF usual = exportSize();
    return usual.height() * std::min(1.15, 0.45 + 0.55 * width / usual.width());
}

std::vector<LegendEntry> Figure::shownLegend(const Theme& theme) const
{
    std::vector<LegendEntry> entries = legend(theme);
    std::erase_if(entries, [&](const LegendEntry& entry) {
        return theme.editOf(entry.label).isHidden || m_unlisted.contains(shownLabel(entry.label, theme));
    });
    std::ranges::stable_sort(entries, {}, [&](const LegendEntry& entry) { return placeInOrder(entry.label, theme); });
    for (LegendEntry& entry : entries) {
        entry = restyled(entry, theme);
        entry.isHidden = entry.seriesSet != 0 && m_hidden.contains(entry.label);
        entry.label = shownLabel(entry.label, theme);
    }
    return entries;
}

QString Figure::seriesAt(QPointF position) const
{
    const auto* place = firstWhere(m_seriesPlaces, [&](const auto& series) { return series.first.contains(position); });
    return place != nullptr ? place->second : QString();
}

QRectF Figure::paintLegendOutside(QPainter& painter, QRectF area, const Theme& theme)
{
    const std::vector<LegendEntry> entries = shownLegend(theme);
    const LegendLayout layout = paintLegend(painter, area, entries, legendPlace(), theme);
    for (std::size_t index = 0; index < layout.entries.size(); ++index) {
        if (entries[index].seriesSet != 0)
            m_seriesPlaces.emplace_back(layout.entries[index], entries[index].label);
    }
    // Not where the legend has gone over to another edge.
    constexpr double leastKept = 0.8;
    const QRectF both = layout.data & m_dataArea;
    const bool holds = std::exchange(m_area, area) == area && m_isSteady &&
                       both.width() * both.height() >= leastKept * layout.data.width() * layout.data.height();
    return m_dataArea = holds ? both : layout.data;
}

void Figure::paintWithNotes(QPainter& painter, QRectF area, const Theme& theme)
{
    paintData(painter, area, theme);
    // A figure with axes has put its notes on those.
    if (const Axis percent{{}, {0, 100, false, {}}}; !theme.edits.notes.empty() && !hasAxes())
        paintNotes(painter, {area, percent, percent}, theme);
}

void Figure::paintWithLegend(QPainter& painter, QRectF area, const Theme& theme)
{
    fitTo(area.size(), theme);
    if (theme.style.legend == LegendSite::Outside)
        area = paintLegendOutside(painter, area, theme);
    area.setSize(area.size().expandedTo({smallestSide, smallestSide}));
    paintWithNotes(painter, area, theme);
    if (theme.style.legend != LegendSite::Inside)
        return;

    QImage picture(QRectF({}, area.bottomRight()).toRect().size(), QImage::Format_RGB32);
    picture.fill(theme.panel);
    QPainter trial(&picture);
    paintData(trial, area, theme);
    trial.end();
    paintLegendInside(painter, plotWithin(area), picture, shownLegend(theme), theme);
}

QRectF Figure::paintHeading(QPainter& painter, QRectF area, const Theme& theme, double inset) const
{
    const FigureStyle& style = theme.style;
    QRectF line(area.topLeft(), QSizeF(area.width() - inset, headingHeight));
    double bottom = area.top();
    const auto write = [&](const QString& text, const QFont& font, const QColor& color) {
        if (text.isEmpty())
            return;
        const double width = textWidth(text, font);
        painter.setFont(font);
        painter.setPen(color);
        if (theme.isForExport && width > line.width()) {
            // Paper has no tooltips, so nothing is left out.
            const QRectF lines(area.left(), bottom, area.width(), wrappedHeight(text, font, area.width()));
            painter.drawText(lines, Qt::TextWordWrap | Qt::TextDontClip, text);
            bottom = lines.bottom();
            line = QRectF(area.left(), bottom, area.width(), headingHeight);
            return;
        }
        if (theme.isForExport || line.width() > smallestSide)
            paintText(painter, line, Qt::AlignLeft, elided(text, font, line.width()));
        line.setLeft(line.left() + width + 8);
        bottom = line.bottom();
    };
    if (const QString name = style.title ? toQt(*style.title) : title(); style.hasHeading) {
        const bool isCramped = !theme.isForExport && textWidth(name, theme.font(12, true)) > line.width();
        write(name, isCramped ? theme.font(10) : theme.font(12, true), theme.text);
    }
    if (!isEmpty() && isSynthetic())
        write(QStringLiteral("synthetic"), theme.font(), theme.caution);
    if (!isEmpty() && style.hasHeading) {
        const QString text = style.subtitle ? toQt(*style.subtitle) : subtitle();
        write(theme.isForExport ? text : wholeWordsOf(text, theme.font(), line.width()), theme.font(), theme.muted);
    }
    area.setTop(theme.isForExport && bottom == area.top() ? bottom : std::max(bottom, area.top() + headingHeight) + 4);
    return area;
}

} // namespace shardscope
