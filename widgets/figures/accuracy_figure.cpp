#include "widgets/figures/accuracy_figure.h"

#include "core/io/figure_data.h"
#include "widgets/figures/markers.h"
#include "widgets/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double markerRadius = 3.4;
constexpr double reachPx = 8;

/// The band beside the diagonal holds the predictions that are within this share of the truth.
constexpr double bandWidth = 0.1;

QString unitOf(Quantity quantity)
{
    return quantity == Quantity::Time ? QStringLiteral("s") : QStringLiteral("GiB");
}

QColor bandColor(const Theme& theme)
{
    return theme.faded(theme.muted, 0.2);
}

} // namespace

void AccuracyFigure::setComparison(std::shared_ptr<const Comparison> comparison)
{
    m_comparison = std::move(comparison);
    m_points.clear();
    m_chart.forgetLayout();
    const std::vector<MeasuredRun>& runs = m_comparison->table.runs;
    const double unit = m_quantity == Quantity::Time ? 1 : bytesPerGiB;
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const std::optional<Prediction>& prediction = m_comparison->predictions[index];
        if (const std::optional<double> measured = measuredValue(runs[index], m_quantity); measured && prediction) {
            const Strategy& strategy = runs[index].strategy;
            m_points.push_back(
                {&runs[index], *measured / unit, predictedValue(*prediction, m_quantity) / unit, styleOf(strategy)});
        }
    }
    m_error = scoreOf(runs, m_comparison->predictions).errors[m_quantity].value_or(0);
}

QString AccuracyFigure::title() const
{
    return toQt(labelOf(m_quantity));
}

QString AccuracyFigure::subtitle() const
{
    return QStringLiteral("%1, mean error %2 over the sources")
        .arg(toQt(formatCount(std::ssize(m_points), "run")), toQt(formatPercent(m_error)));
}

std::vector<LegendEntry> AccuracyFigure::legend(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    std::vector<LegendEntry> entries;
    for (const Style style : allOf<Style>()) {
        if (std::ranges::count(m_points, style, &Point::style) > 0)
            entries.push_back({toQt(labelOf(style)), colorOf(style), Symbol::Marker, style});
    }
    entries.push_back({QStringLiteral("Exact"), theme.text, Symbol::DashedLine});
    entries.push_back({QStringLiteral("Within %1%").arg(100 * bandWidth), bandColor(theme)});
    return entries;
}

void AccuracyFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    if (!m_chart.isLaidOutFor(area, theme)) {
        double smallest = m_points.front().measured;
        double largest = smallest;
        for (const Point& point : m_points) {
            smallest = std::min({smallest, point.measured, point.predicted});
            largest = std::max({largest, point.measured, point.predicted});
        }
        m_scale = logScale(smallest, largest, static_cast<int>(std::min(area.width(), area.height()) / 40));
        const QString what = QStringLiteral(" %1 (%2)").arg(title().toLower(), unitOf(m_quantity));
        m_chart.layOut({"Measured" + what, m_scale}, {"Predicted" + what, m_scale}, area, theme);
    }
    m_chart.paint(painter);

    const double low = m_scale.minimum;
    const double high = m_scale.maximum;
    const auto at = [this](double x, double y) { return m_chart.position(x, y); };
    painter.setPen(Qt::NoPen);
    painter.setBrush(bandColor(theme));
    painter.drawPolygon(QPolygonF{at(low, low), at(low, low * (1 + bandWidth)), at(high / (1 + bandWidth), high),
                                  at(high, high), at(high, high * (1 - bandWidth)), at(low / (1 - bandWidth), low)});
    painter.setPen(QPen(theme.text, 1, Qt::DashLine));
    painter.drawLine(at(low, low), at(high, high));
    for (const Point& point : m_points)
        paintMarker(painter, at(point.measured, point.predicted), point.style, markerRadius, colorOf(point.style));
}

QString AccuracyFigure::describeAt(QPointF position) const
{
    if (!m_chart.isLaidOut() || isEmpty())
        return {};
    const auto distance = [&](const Point& point) {
        return QLineF(m_chart.position(point.measured, point.predicted), position).length();
    };
    const Point& nearest = *std::ranges::min_element(m_points, {}, distance);
    if (distance(nearest) > reachPx)
        return {};
    const MeasuredRun& run = *nearest.run;
    return QStringLiteral("%1, line %2: %3 parameters on %4 %5\n%6\nMeasured %7 %9, predicted %8 %9")
        .arg(toQt(run.source.empty() ? m_comparison->table.name : run.source), QString::number(run.line),
             toQt(formatCompact(static_cast<double>(parameterCount(run.model)))),
             toQt(formatGrouped(devicesNeeded(run.strategy))), toQt(run.device), toQt(describeDegrees(run.strategy)),
             toQt(formatNumber(nearest.measured)), toQt(formatNumber(nearest.predicted)), unitOf(m_quantity));
}

void AccuracyFigure::writeCsv(std::ostream& out) const
{
    const Comparison none;
    const Comparison& comparison = m_comparison ? *m_comparison : none;
    writeAccuracyCsv(out, comparison.table.runs, comparison.predictions, m_quantity);
}

std::unique_ptr<Figure> AccuracyFigure::copyForExport() const
{
    auto copy = std::make_unique<AccuracyFigure>(m_quantity);
    if (m_comparison)
        copy->setComparison(m_comparison);
    return copy;
}

} // namespace shardscope
