#include "widgets/figures/chart.h"

#include "widgets/qt_text.h"

#include <QCategoryAxis>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QLineSeries>
#include <QPainter>

namespace shardscope {
namespace {

constexpr double overhangAbove = 4;
constexpr double overhangRight = 10;

/// A category axis, because it takes our ticks and labels as they are. It runs over fractions, whatever the scale.
QCategoryAxis* makeAxis(const Theme& theme)
{
    auto* axis = new QCategoryAxis;
    axis->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
    axis->setRange(0, 1);
    axis->setStartValue(-1);
    axis->setTruncateLabels(false);
    axis->setLabelsFont(figureFont());
    axis->setLabelsColor(theme.muted);
    axis->setTitleFont(figureFont());
    axis->setTitleBrush(theme.text);
    axis->setLinePen(QPen(theme.line, 1));
    axis->setGridLinePen(QPen(theme.grid, 1));
    return axis;
}

void showOn(QCategoryAxis& axis, const Axis& spec)
{
    axis.setTitleText(spec.title.toHtmlEscaped());
    axis.setGridLineVisible(!spec.namesBars);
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

    // Axes take their range from a series, so there is an empty one.
    auto* series = new QLineSeries;
    m_chart->addSeries(series);
    m_horizontal = makeAxis(theme);
    m_vertical = makeAxis(theme);
    m_chart->addAxis(m_horizontal, Qt::AlignBottom);
    m_chart->addAxis(m_vertical, Qt::AlignLeft);
    series->attachAxis(m_horizontal);
    series->attachAxis(m_vertical);

    m_scene = std::make_unique<QGraphicsScene>();
    m_scene->setItemIndexMethod(QGraphicsScene::NoIndex);
    // Left to itself, it would measure every item after each change.
    m_scene->setSceneRect(0, 0, 1, 1);
    m_scene->addItem(m_chart);
}

void Chart::layOut(Axis x, Axis y, QRectF area, const Theme& theme)
{
    if (x == m_x && y == m_y && isLaidOutFor(area, theme))
        return;
    if (&theme != m_theme)
        makeScene(theme);
    m_x = std::move(x);
    m_y = std::move(y);
    m_area = area;
    showOn(*m_horizontal, m_x);
    showOn(*m_vertical, m_y);
    // Qt Charts leaves no room for the half of a label that sticks out past the end of its axis.
    m_chart->setGeometry(QRectF({}, area.size()).adjusted(0, overhangAbove, m_x.namesBars ? 0 : -overhangRight, 0));
    m_chart->layout()->activate();
    m_plotArea = m_chart->mapRectToScene(m_chart->plotArea()).translated(area.topLeft());
}

void Chart::paint(QPainter& painter) const
{
    m_scene->render(&painter, reach(), reach().translated(-m_area.topLeft()));
}

QRectF Chart::reach() const
{
    return m_area.adjusted(0, -overhangAbove, overhangRight, 0);
}

void Chart::paintLimit(QPainter& painter, double y) const
{
    if (!shows(m_x.scale.minimum, y))
        return;
    painter.setPen(QPen(m_theme->danger, 1.2, Qt::DashLine));
    painter.drawLine(position(m_x.scale.minimum, y), position(m_x.scale.maximum, y));
}

QPointF Chart::position(double x, double y) const
{
    return {m_plotArea.left() + m_x.scale.fractionOf(x) * m_plotArea.width(),
            m_plotArea.bottom() - m_y.scale.fractionOf(y) * m_plotArea.height()};
}

QPointF Chart::valuesAt(QPointF position) const
{
    return {m_x.scale.valueAt((position.x() - m_plotArea.left()) / m_plotArea.width()),
            m_y.scale.valueAt((m_plotArea.bottom() - position.y()) / m_plotArea.height())};
}

bool Chart::shows(double x, double y) const
{
    return x >= m_x.scale.minimum && x <= m_x.scale.maximum && y >= m_y.scale.minimum && y <= m_y.scale.maximum;
}

} // namespace shardscope
