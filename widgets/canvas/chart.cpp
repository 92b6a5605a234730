#include "widgets/canvas/chart.h"

#include "core/base/ranges.h"
#include "widgets/canvas/chart_series.h"
#include "widgets/canvas/markers.h"
#include "widgets/canvas/plot_labels.h"
#include "widgets/canvas/rect_painter.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/canvas/sketch.h"
#include "widgets/theme/qt_text.h"

#include <QCategoryAxis>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QPainter>

namespace shardscope {
namespace {

constexpr double overhangAbove = 4;
constexpr double overhangRight = 10;
constexpr double overhangOfTimes = 18;
/// Qt Charts makes an item of each bar, so more than this many are painted directly.
constexpr qsizetype mostChartedBars = 600;

/// A category axis, because it takes our ticks and labels as they are. It runs over fractions, whatever the scale.
QCategoryAxis* makeAxis(const Theme& theme)
{
    auto* axis = new QCategoryAxis;
    axis->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
    axis->setRange(0, 1);
    axis->setStartValue(-1);
    axis->setTruncateLabels(false);
    axis->setLabelsFont(theme.font());
    axis->setLabelsColor(theme.muted);
    axis->setTitleFont(theme.font());
    axis->setTitleBrush(theme.text);
    axis->setLinePen(QPen(theme.line, 1));
    axis->setGridLinePen(QPen(theme.grid, 1));
    return axis;
}

void showOn(QCategoryAxis& axis, const Axis& spec)
{
    axis.setTitleText(spec.title.toHtmlEscaped());
    axis.setLabelsAngle(spec.hasTurnedLabels ? -90 : 0);
    axis.setGridLineVisible(!spec.namesBars);
    axis.setVisible(!spec.scale.ticks.empty() || !spec.title.isEmpty());
    QList<std::pair<QString, double>> shown;
    QList<std::pair<QString, double>> wanted;
    for (const QString& label : axis.categoriesLabels())
        shown.emplace_back(label, axis.endValue(label));
    for (const Tick& tick : spec.scale.ticks)
        wanted.emplace_back(toQt(tick.label).toHtmlEscaped().replace('\n', QStringLiteral("<br>")),
                            spec.scale.fractionOf(tick.value));
    if (shown == wanted)
        return;
    for (const auto& [label, fraction] : shown)
        axis.remove(label);
    for (const auto& [label, fraction] : wanted)
        axis.append(label, fraction);
}

/// Qt Charts would cut a long title short, and lose its unit. Says whether it has changed.
bool fitTitle(QCategoryAxis& axis, const QString& title, double length, const Theme& theme)
{
    constexpr int smallest = 8;
    int pixels = theme.font().pixelSize();
    while (pixels > smallest && textWidth(title, theme.font(pixels)) + 4 > length)
        --pixels;
    // Where even the smallest type has no room, the unit alone says most.
    if (const QString unit = title.section('(', 1).section(')', 0, 0);
        !unit.isEmpty() && textWidth(title, theme.font(pixels)) + 4 > length) {
        axis.setTitleText(unit.toHtmlEscaped());
        axis.setTitleFont(theme.font());
        return true;
    }
    if (pixels == axis.titleFont().pixelSize())
        return false;
    axis.setTitleFont(theme.font(pixels));
    return true;
}

void paintMarkers(QPainter& painter, const Series& series, const PlotFrame& frame, const Theme& theme)
{
    using Symbol = LegendEntry::Symbol;
    QColor color = series.look.color;
    color.setAlphaF(static_cast<float>(series.opacity));
    for (const QPointF value : series.values) {
        const QPointF centre = frame.position(value);
        if (!frame.shows(centre))
            continue;
        if (series.look.symbol == Symbol::Hollow)
            paintMarker(painter, centre, ParallelismStyle::Base, series.markerRadius, theme.panel);
        if (isAnyOf(series.look.symbol, {Symbol::Hollow, Symbol::Ring}))
            paintRing(painter, centre, series.markerRadius, color);
        else if (isAnyOf(series.look.symbol, {Symbol::Marker, Symbol::MarkedLine}))
            paintMarker(painter, centre, series.look.style, series.markerRadius, color);
    }
}

} // namespace

Chart::Chart() = default;
Chart::~Chart() = default;

void Chart::makeScene(const Theme& theme)
{
    m_theme = &theme;
    m_chart = new QChart;
    m_chart->legend()->hide();
    m_chart->setBackgroundVisible(false);
    m_chart->setMargins({});
    m_chart->layout()->setContentsMargins(0, 0, 0, 0);
    m_chart->setMinimumSize(1, 1);

    m_horizontal = makeAxis(theme);
    m_vertical = makeAxis(theme);
    m_chart->addAxis(m_horizontal, Qt::AlignBottom);
    m_chart->addAxis(m_vertical, Qt::AlignLeft);
    m_drawn = std::make_unique<ChartSeries>(*m_chart, *m_horizontal, *m_vertical);

    m_scene = std::make_unique<QGraphicsScene>();
    m_scene->setItemIndexMethod(QGraphicsScene::NoIndex);
    // Left to itself, it would measure every item after each change.
    m_scene->setSceneRect(0, 0, 1, 1);
    m_scene->addItem(m_chart);
}

bool Chart::layOut(Axis x, Axis y, QRectF area, const Theme& theme)
{
    x = styled(std::move(x), Qt::Horizontal, theme);
    y = styled(std::move(y), Qt::Vertical, theme);
    if (x == m_frame.x && y == m_frame.y && isLaidOutFor(area, theme))
        return false;
    if (&theme != m_theme)
        makeScene(theme);
    m_frame.x = std::move(x);
    m_frame.y = std::move(y);
    m_area = area;
    m_charted.reset();
    m_picture.forget();
    showOn(*m_horizontal, m_frame.x);
    showOn(*m_vertical, m_frame.y);
    // Qt Charts leaves no room for the half of a label that sticks out past the end of its axis.
    m_chart->setGeometry(QRectF({}, area.size())
                             .adjusted(0, overhangAbove,
                                       m_frame.x.namesBars ? 0
                                       : m_frame.x.isTime  ? -overhangOfTimes
                                                           : -overhangRight,
                                       0));
    m_chart->layout()->activate();
    const bool hasShrunkX = fitTitle(*m_horizontal, m_frame.x.title, m_chart->plotArea().width(), theme);
    if (fitTitle(*m_vertical, m_frame.y.title, m_chart->plotArea().height(), theme) || hasShrunkX)
        m_chart->layout()->activate();
    m_frame.area = m_chart->mapRectToScene(m_chart->plotArea()).translated(area.topLeft());
    return true;
}

void Chart::show(std::vector<Series> series, BarLayout bars)
{
    m_bars = bars;
    m_series = arranged(std::move(series), m_frame, bars, *m_theme);
    const auto isBars = [](const Series& one) { return one.form == Series::Form::Bars; };
    if (sumOf(m_series, [&](const Series& one) { return isBars(one) ? one.values.size() : 0; }) > mostChartedBars)
        m_bars.arePaintedDirectly = true;
    std::vector<Series> charted = filtered(m_series, [&](const Series& one) {
        return isBars(one) ? !m_bars.arePaintedDirectly : one.form != Series::Form::Points;
    });
    if (charted == m_charted)
        return;
    m_drawn->showBars(charted, m_frame, bars);
    m_drawn->showAreasAndLines(charted, m_frame);
    m_chart->layout()->activate();
    m_charted = std::move(charted);
    m_picture.forget();
}

void Chart::paint(QPainter& painter, const std::function<void()>& over) const
{
    if (Sketch* sketch = Sketch::takingData(painter)) {
        sketch->panels.push_back({m_frame, m_series, m_bars});
    } else {
        // Qt Charts would fill a dashed line with the brush that it finds.
        painter.setBrush(Qt::NoBrush);
        m_picture.paint(painter, reach(), m_theme->panel, [this](QPainter& beneath) {
            m_scene->render(&beneath, reach(), reach().translated(-m_area.topLeft()));
        });
        for (const Series& series : m_series)
            paintOverScene(painter, series);
    }
    if (over)
        over();
    paintValueLabels(painter, m_series, m_frame, m_bars, *m_theme);
    paintNotes(painter, m_frame, *m_theme);
}

/// Qt Charts would write a hatch as a bitmap, and lacks three of our markers.
void Chart::paintOverScene(QPainter& painter, const Series& series) const
{
    const Fill fill{series.look.color, series.look.hatch};
    if (series.form == Series::Form::Bars) {
        RectPainter rects(painter);
        for (qsizetype index = 0; index < series.values.size(); ++index) {
            if (const QRectF bar = rectOfBar(series, index, m_frame, m_bars); m_bars.arePaintedDirectly)
                rects.fillSnapped(bar, fill);
            else
                paintHatch(painter, bar, fill);
        }
    } else if (series.form == Series::Form::Area) {
        const auto [top, base] = edgesOfArea(series, m_frame);
        // Only as far as it is a rectangle.
        const QRectF level(top.boundingRect().bottomLeft(), base.boundingRect().topRight());
        paintHatch(painter, level, fill);
    } else {
        paintMarkers(painter, series, m_frame, *m_theme);
    }
}

QRectF Chart::barAt(const QString& label, int place) const
{
    for (const Series& series : m_series) {
        if (series.form != Series::Form::Bars || series.look.label != label)
            continue;
        const auto bar = std::ranges::lower_bound(series.values, place, {}, &QPointF::x);
        if (bar != series.values.end() && bar->x() == place)
            return rectOfBar(series, bar - series.values.begin(), m_frame, m_bars);
    }
    return {};
}

QRectF Chart::reach() const
{
    return m_area.adjusted(0, -overhangAbove, overhangRight, 0);
}

bool Chart::shows(double x, double y) const
{
    return x >= m_frame.x.scale.minimum && x <= m_frame.x.scale.maximum && y >= m_frame.y.scale.minimum &&
           y <= m_frame.y.scale.maximum;
}

} // namespace shardscope
