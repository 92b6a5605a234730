#include "widgets/canvas/chart.h"

#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QCategoryAxis>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QLineSeries>
#include <QPainter>

#include <cmath>

namespace shardscope {
namespace {

constexpr double overhangAbove = 4;
constexpr double overhangRight = 10;
constexpr double overhangOfTimes = 18;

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

Axis styled(Axis axis, const AxisStyle& style)
{
    if (axis.isStyled && style.title)
        axis.title = toQt(*style.title);
    if (axis.isStyled && !axis.namesBars)
        axis.scale = styledScale(axis.scale, style, axis.least);
    if (axis.isTime)
        labelAsTimes(axis.scale);
    return axis;
}

std::optional<QLineF> cutTo(QLineF line, QRectF rect)
{
    double from = 0;
    double to = 1;
    for (const auto& [start, change, least, most] : {std::array{line.x1(), line.dx(), rect.left(), rect.right()},
                                                     std::array{line.y1(), line.dy(), rect.top(), rect.bottom()}}) {
        if (change == 0 && (start < least || start > most))
            return std::nullopt;
        if (change != 0) {
            from = std::max(from, std::min((least - start) / change, (most - start) / change));
            to = std::min(to, std::max((least - start) / change, (most - start) / change));
        }
    }
    return from < to ? std::optional(QLineF(line.pointAt(from), line.pointAt(to))) : std::nullopt;
}

/// Finite even for zero on a logarithmic axis.
double fractionOn(const Scale& scale, double value)
{
    constexpr double furthest = 1e5;
    return scale.logarithmic && value <= 0 ? -furthest : std::clamp(scale.fractionOf(value), -furthest, furthest);
}

} // namespace

Scale styledScale(const Scale& own, const AxisStyle& style, double least)
{
    const bool logarithmic = style.spacing == Spacing::Auto ? own.logarithmic : style.spacing == Spacing::Log;
    if (!style.minimum && !style.maximum && logarithmic == own.logarithmic)
        return own;
    double maximum = style.maximum.value_or(own.maximum);
    double minimum = style.minimum.value_or(own.logarithmic && !logarithmic ? 0 : own.minimum);
    if (logarithmic && minimum <= 0)
        minimum = least > 0 ? least / 1.5 : maximum / 1000;
    if (maximum <= minimum && style.maximum)
        minimum = maximum / 10;
    else if (maximum <= minimum)
        maximum = minimum + std::max(std::abs(minimum), 1.0);
    return exactScale(minimum, maximum, logarithmic, std::max(4, static_cast<int>(own.ticks.size())));
}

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

bool Chart::layOut(Axis x, Axis y, QRectF area, const Theme& theme)
{
    x = styled(std::move(x), theme.style.x);
    y = styled(std::move(y), theme.style.y);
    if (x == m_x && y == m_y && isLaidOutFor(area, theme))
        return false;
    if (&theme != m_theme)
        makeScene(theme);
    m_x = std::move(x);
    m_y = std::move(y);
    m_area = area;
    showOn(*m_horizontal, m_x);
    showOn(*m_vertical, m_y);
    // Qt Charts leaves no room for the half of a label that sticks out past the end of its axis.
    m_chart->setGeometry(QRectF({}, area.size())
                             .adjusted(0, overhangAbove,
                                       m_x.namesBars ? 0
                                       : m_x.isTime  ? -overhangOfTimes
                                                     : -overhangRight,
                                       0));
    m_chart->layout()->activate();
    const bool hasShrunkX = fitTitle(*m_horizontal, m_x.title, m_chart->plotArea().width(), theme);
    if (fitTitle(*m_vertical, m_y.title, m_chart->plotArea().height(), theme) || hasShrunkX)
        m_chart->layout()->activate();
    m_plotArea = m_chart->mapRectToScene(m_chart->plotArea()).translated(area.topLeft());
    return true;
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
    return {m_plotArea.left() + fractionOn(m_x.scale, x) * m_plotArea.width(),
            m_plotArea.bottom() - fractionOn(m_y.scale, y) * m_plotArea.height()};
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

bool Chart::shows(QPointF position) const
{
    constexpr double slack = 0.01;
    return m_plotArea.adjusted(-slack, -slack, slack, slack).contains(position);
}

void Chart::paintLine(QPainter& painter, const QPolygonF& points) const
{
    QList<QPolygonF> pieces;
    for (qsizetype end = 1; end < points.size(); ++end) {
        const std::optional<QLineF> line = cutTo({points[end - 1], points[end]}, m_plotArea);
        if (line && (pieces.isEmpty() || pieces.back().back() != line->p1()))
            pieces << QPolygonF{line->p1()};
        if (line)
            pieces.back() << line->p2();
    }
    for (const QPolygonF& piece : pieces)
        painter.drawPolyline(piece);
}

QPolygonF Chart::curve(double from, double to, const std::function<double(double)>& function) const
{
    constexpr int steps = 48;
    const Scale range{from, to, m_x.scale.logarithmic && from > 0, {}};
    QPolygonF points;
    for (int step = 0; step <= steps; ++step) {
        const double x = range.valueAt(static_cast<double>(step) / steps);
        if (const double y = function(x); std::isfinite(y))
            points << position(x, y);
    }
    return points;
}

} // namespace shardscope
