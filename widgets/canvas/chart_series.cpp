#include "widgets/canvas/chart_series.h"

#include "core/base/ranges.h"

#include <QAreaSeries>
#include <QBarSet>
#include <QChart>
#include <QHorizontalStackedBarSeries>
#include <QLineSeries>
#include <QStackedBarSeries>
#include <QValueAxis>

namespace shardscope {
namespace {

QList<QPointF> fractionsIn(QRectF plot, QPolygonF positions)
{
    for (QPointF& point : positions)
        point = {(point.x() - plot.left()) / plot.width(), (plot.bottom() - point.y()) / plot.height()};
    return positions;
}

QColor colorOfSeries(const Series& series)
{
    QColor color = series.look.color;
    color.setAlphaF(static_cast<float>(series.opacity));
    return color;
}

void fill(QBarSet& set, const QList<double>& lengths, const QBrush& brush)
{
    set.setBrush(brush);
    if (set.count() != lengths.size()) {
        set.remove(0, set.count());
        set.append(lengths);
    }
    for (int place = 0; place < lengths.size(); ++place) {
        if (set.at(place) != lengths[place])
            set.replace(place, lengths[place]);
    }
}

template <class Made>
void keepFirst(std::vector<Made*>& made, std::size_t count, QChart& chart)
{
    for (; made.size() > count; made.pop_back()) {
        chart.removeSeries(made.back());
        delete made.back();
    }
}

} // namespace

ChartSeries::ChartSeries(QChart& chart, QAbstractAxis& horizontal, QAbstractAxis& vertical)
    : m_chart(chart), m_horizontal(horizontal), m_vertical(vertical)
{
    // Axes take their range from a series, and a chart may have no other.
    attached(new QLineSeries);
}

template <class Made>
Made* ChartSeries::attached(Made* series)
{
    m_chart.addSeries(series);
    series->attachAxis(&m_horizontal);
    series->attachAxis(&m_vertical);
    return series;
}

void ChartSeries::makeBars(Qt::Orientation direction)
{
    const bool isUpright = direction == Qt::Vertical;
    m_bars = isUpright ? static_cast<QAbstractBarSeries*>(new QStackedBarSeries) : new QHorizontalStackedBarSeries;
    m_places = new QValueAxis;
    m_places->hide();
    m_chart.addAxis(m_places, isUpright ? Qt::AlignTop : Qt::AlignRight);
    m_chart.addSeries(m_bars);
    m_bars->attachAxis(m_places);
    m_bars->attachAxis(isUpright ? &m_vertical : &m_horizontal);
}

void ChartSeries::showBars(std::span<const Series> series, const PlotFrame& frame, BarLayout layout)
{
    const std::vector<Series> bars = filtered(series, [](const Series& one) { return one.form == Series::Form::Bars; });
    if (m_bars == nullptr && bars.empty())
        return;
    if (m_bars == nullptr)
        makeBars(layout.direction);
    const bool isUpright = layout.direction == Qt::Vertical;
    const Scale& places = isUpright ? frame.x.scale : frame.y.scale;
    m_places->setRange(places.minimum, places.maximum);
    m_bars->setBarWidth(layout.width);

    // A clear set lifts the others to where zero lies.
    while (m_bars->count() > std::ssize(bars) + 1)
        m_bars->remove(m_bars->barSets().back());
    while (m_bars->count() < std::ssize(bars) + 1) {
        auto* set = new QBarSet({});
        set->setPen(Qt::NoPen);
        m_bars->append(set);
    }
    const QList<QBarSet*> sets = m_bars->barSets();
    const auto count = static_cast<qsizetype>(std::floor(places.maximum)) + 1;
    const QPointF zero = frame.fractionsOf({});
    fill(*sets.front(), QList<double>(count, std::clamp(isUpright ? zero.y() : zero.x(), 0.0, 1.0)),
         QColor(Qt::transparent));
    for (qsizetype set = 1; const Series& one : bars) {
        QList<double> lengths(count);
        for (qsizetype index = 0; index < one.values.size(); ++index) {
            const QRectF rect = rectOfBar(one, index, frame, layout);
            lengths[qRound(one.values[index].x())] =
                isUpright ? rect.height() / frame.area.height() : rect.width() / frame.area.width();
        }
        fill(*sets[set++], lengths, colorOfSeries(one));
    }
}

void ChartSeries::showAreasAndLines(std::span<const Series> series, const PlotFrame& frame)
{
    const std::vector<Series> areas =
        filtered(series, [](const Series& one) { return one.form == Series::Form::Area; });
    keepFirst(m_areas, areas.size(), m_chart);
    while (m_areas.size() < areas.size()) {
        // What is added later lies on top, and that is to be the lines.
        keepFirst(m_lines, 0, m_chart);
        auto* area = new QAreaSeries;
        area->setUpperSeries(new QLineSeries(area));
        area->setLowerSeries(new QLineSeries(area));
        area->setPen(Qt::NoPen);
        m_areas.push_back(attached(area));
    }
    for (auto area = m_areas.begin(); const Series& one : areas) {
        const auto [top, base] = edgesOfArea(one, frame);
        (*area)->upperSeries()->replace(fractionsIn(frame.area, top));
        (*area)->lowerSeries()->replace(fractionsIn(frame.area, base));
        (*area++)->setBrush(colorOfSeries(one));
    }

    std::size_t used = 0;
    for (const Series& one : filtered(series, [](const Series& own) { return own.form == Series::Form::Line; })) {
        QPolygonF positions = one.values;
        for (QPointF& point : positions)
            point = frame.position(point);
        const bool isDashed = one.look.symbol == LegendEntry::Symbol::DashedLine;
        for (const QPolygonF& piece : cutTo(positions, frame.area)) {
            if (used == m_lines.size())
                m_lines.push_back(attached(new QLineSeries));
            QLineSeries& line = *m_lines[used++];
            line.setPen(QPen(colorOfSeries(one), isDashed ? 1.1 : 1.4, isDashed ? Qt::DashLine : Qt::SolidLine,
                             Qt::RoundCap, Qt::RoundJoin));
            line.replace(fractionsIn(frame.area, piece));
        }
    }
    keepFirst(m_lines, used, m_chart);
}

} // namespace shardscope
