#include "widgets/figures/runs/accuracy_figure.h"

#include "core/base/ranges.h"
#include "core/output/reports.h"
#include "core/runs/scatter.h"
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
    m_chart.show(series(theme));
    m_chart.paint(painter);
}

std::vector<Series> AccuracyFigure::series(const Theme& theme) const
{
    const std::vector<LegendEntry> looks = legend(theme);
    const QPolygonF exact = curveOf(m_chart.frame(), m_scale.minimum, m_scale.maximum, std::identity());
    std::vector<Series> all{{looks.back(), Series::Form::Area}, {looks[looks.size() - 2], Series::Form::Line, exact}};
    for (const QPointF value : exact) {
        all.front().values << QPointF(value.x(), 2 * bandWidth * value.y());
        all.front().bases << (1 - bandWidth) * value.y();
    }
    const Crowding crowding = crowdingOf(m_agreement->pairs.size(), theme);
    for (const LegendEntry& look : std::span(looks).first(looks.size() - 2)) {
        Series& points = all.emplace_back(Series{.look = look,
                                                 .form = Series::Form::Points,
                                                 .opacity = crowding.opacity,
                                                 .markerRadius = pairRadius * crowding.size});
        for (const RunPair& pair : m_agreement->pairs) {
            if (pair.style == look.style && isShown(pair))
                points.values << QPointF(pair.measured, pair.predicted) / unit();
        }
    }
    return all;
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
