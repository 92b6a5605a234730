#include "widgets/figures/runs/accuracy_figure.h"

#include "core/base/ranges.h"
#include "core/output/reports.h"
#include "core/runs/scatter.h"
#include "widgets/canvas/markers.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double pairRadius = 3.4;
constexpr double pairReachPx = 8;

/// The band beside the diagonal holds the predictions that are within this share of the truth.
constexpr double bandWidth = 0.1;

QString unitOf(Measure measure)
{
    constexpr std::array<const char*, enumCount<Measure>> units{"samples/s", "s", "GiB"};
    return units[static_cast<std::size_t>(measure)];
}

QColor bandColor(const Theme& theme)
{
    return theme.faded(theme.muted, 0.2);
}

} // namespace

QString AccuracyFigure::title() const
{
    return toQt(m_agreement->title.empty() ? labelOf(m_agreement->measure) : m_agreement->title);
}

QString AccuracyFigure::subtitle() const
{
    return toQt(m_agreement->summary.empty() ? describe(*m_agreement) : m_agreement->summary);
}

QPointF AccuracyFigure::positionOf(const RunPair& pair) const
{
    return m_chart.position(pair.measured / unit(), pair.predicted / unit());
}

QString AccuracyFigure::seriesOf(ParallelismStyle style) const
{
    const std::string_view label = m_agreement->markerLabels[style];
    return toQt(label.empty() ? labelOf(style) : label);
}

bool AccuracyFigure::isShown(const RunPair& pair) const
{
    return m_chart.shows(positionOf(pair)) &&
           (hiddenSeries().isEmpty() || !hiddenSeries().contains(seriesOf(pair.style)));
}

std::vector<LegendEntry> AccuracyFigure::legend(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    std::vector<LegendEntry> entries;
    for (const ParallelismStyle style : allOf<ParallelismStyle>()) {
        if (hasItem(m_agreement->pairs, style, &RunPair::style))
            entries.push_back({seriesOf(style), colorOf(style, theme), Symbol::Marker, style, NoHatch, 1});
    }
    entries.push_back({QStringLiteral("Exact"), theme.text, Symbol::DashedLine});
    entries.push_back({QStringLiteral("Within %1%").arg(100 * bandWidth), bandColor(theme)});
    return entries;
}

void AccuracyFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    if (!m_agreement->note.empty()) {
        constexpr double noteHeight = 14;
        area.setBottom(area.bottom() - noteHeight);
        painter.setFont(theme.font(10));
        painter.setPen(theme.muted);
        paintText(painter, QRectF(area.bottomLeft(), QSizeF(area.width(), noteHeight)), Qt::AlignLeft,
                  elided("Note: " + toQt(m_agreement->note), painter.font(), area.width()));
    }
    if (!m_chart.isLaidOutFor(area, theme)) {
        Extent values;
        for (const Agreement* shown : {m_agreement.get(), m_neighbour ? m_neighbour.get() : m_agreement.get()}) {
            for (const RunPair& pair : shown->pairs) {
                values.include(pair.measured / unit());
                values.include(pair.predicted / unit());
            }
        }
        m_scale =
            logScale(values.smallest, values.largest, static_cast<int>(std::min(area.width(), area.height()) / 40));
        const QString what = QStringLiteral(" %1 (%2)").arg(title().toLower(), unitOf(m_agreement->measure));
        m_chart.layOut({"Measured" + what, m_scale}, {"Predicted" + what, m_scale}, area, theme);
    }
    m_chart.paint(painter);

    const double low = m_scale.minimum;
    const double high = m_scale.maximum;
    const auto lineAt = [&](double ratio) { return m_chart.curve(low, high, [ratio](double x) { return ratio * x; }); };
    QPolygonF band = lineAt(1 + bandWidth);
    const QPolygonF lower = lineAt(1 - bandWidth);
    std::ranges::reverse_copy(lower, std::back_inserter(band));
    const QRectF plot = m_chart.plotArea();
    for (QPointF& point : band)
        point = {std::clamp(point.x(), plot.left(), plot.right()), std::clamp(point.y(), plot.top(), plot.bottom())};
    painter.setPen(Qt::NoPen);
    painter.setBrush(bandColor(theme));
    painter.drawPolygon(band);
    painter.setPen(QPen(theme.text, 1, Qt::DashLine));
    m_chart.paintLine(painter, lineAt(1));
    for (const RunPair& pair : m_agreement->pairs) {
        if (isShown(pair))
            paintMarker(painter, positionOf(pair), pair.style, pairRadius, colorOf(pair.style, theme));
    }
}

QString AccuracyFigure::describeAt(QPointF position) const
{
    if (!m_chart.isLaidOut() || isEmpty())
        return {};
    const auto distance = [&](const RunPair& pair) {
        return isShown(pair) ? QLineF(positionOf(pair), position).length() : HUGE_VAL;
    };
    const RunPair& nearest = *std::ranges::min_element(m_agreement->pairs, {}, distance);
    if (distance(nearest) > pairReachPx)
        return {};
    return QStringLiteral("%1\nMeasured %2 %4, predicted %3 %4")
        .arg(toQt(nearest.description), toQt(formatNumber(nearest.measured / unit())),
             toQt(formatNumber(nearest.predicted / unit())), unitOf(m_agreement->measure));
}

void AccuracyFigure::writeCsv(std::ostream& out) const
{
    writeAgreementCsv(out, *m_agreement);
}

} // namespace shardscope
