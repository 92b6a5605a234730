#include "widgets/figures/runs/degrees_figure.h"

#include "core/base/ranges.h"
#include "core/base/units.h"
#include "widgets/theme/fills.h"
#include "widgets/theme/qt_text.h"

#include <QKeyEvent>
#include <QPainter>

namespace shardscope {

namespace {

constexpr int throughputShades = 101;

Fill overflowFill(const Theme& theme)
{
    return {theme.faded(theme.danger, 0.2), Hatch::Rising};
}

} // namespace

QString DegreesFigure::subtitle() const
{
    return m_map->bestSamplesPerS > 0 ? QStringLiteral("% of the best cell") : QStringLiteral("none fits");
}

QRectF DegreesFigure::rectOf(const DegreeCell& cell) const
{
    return m_grid.rectOf(cell.pp, cell.tp);
}

const DegreeCell* DegreesFigure::cellAt(QPointF position) const
{
    const auto isThere = [&](const DegreeCell& cell) { return cell.dp > 0 && rectOf(cell).contains(position); };
    return m_map ? firstWhere(m_map->cells, isThere) : nullptr;
}

QString DegreesFigure::describeAt(QPointF position) const
{
    const DegreeCell* cell = cellAt(position);
    if (cell == nullptr)
        return {};
    if (!cell->run)
        return QStringLiteral("dp %1 × tp %2 × pp %3\nNot valid: %4")
            .arg(cell->dp)
            .arg(cell->tp)
            .arg(cell->pp)
            .arg(toQt(cell->rule));
    const Run& run = *cell->run;
    return QStringLiteral("%1\n%2 a step, %3%4")
        .arg(toQt(describeStrategy(run)), toQt(formatDuration(fromSeconds(run.stepSeconds.value_or(0)))),
             toQt(formatBytes(run.peakMemoryBytes.value_or(0))), cell->fits() ? "" : ": does not fit");
}

const Run* DegreesFigure::runUnder(QPointF position) const
{
    const DegreeCell* cell = cellAt(position);
    return cell != nullptr && cell->run ? &*cell->run : nullptr;
}

std::vector<LegendEntry> DegreesFigure::legend(const Theme& theme) const
{
    std::vector<LegendEntry> entries;
    if (std::ranges::any_of(m_map->cells, [](const DegreeCell& cell) { return cell.run && !cell.fits(); }))
        entries.push_back(swatchOf(QStringLiteral("Does not fit"), overflowFill(theme)));
    if (std::ranges::any_of(m_map->cells, [](const DegreeCell& cell) { return !cell.run && cell.dp > 0; }))
        entries.push_back({QStringLiteral("Not valid"), theme.grid});
    return entries;
}

std::unique_ptr<Figure> DegreesFigure::copyForExport() const
{
    auto copy = std::make_unique<DegreesFigure>();
    copy->setMap(m_map);
    copy->setCurrent(m_current);
    return copy;
}

void DegreesFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    m_grid.paintAxes(painter, area, {QStringLiteral("Pipeline (pp)"), m_map->pps},
                     {QStringLiteral("Tensor (tp)"), m_map->tps}, theme);
    for (const DegreeCell& cell : m_map->cells) {
        if (cell.dp > 0)
            paintCell(painter, cell, theme);
    }
    if (const DegreeCell* current = m_current ? m_map->find(m_current->tp, m_current->pp) : nullptr) {
        painter.setPen(QPen(theme.text, 2));
        painter.setBrush(Qt::NoBrush);
        painter.drawRoundedRect(rectOf(*current), 3, 3);
    }
}

void DegreesFigure::paintCell(QPainter& painter, const DegreeCell& cell, const Theme& theme) const
{

    if (!cell.run || !cell.fits()) {
        m_grid.paintCell(painter, cell.pp, cell.tp, cell.run ? overflowFill(theme) : Fill{theme.grid});
        return;
    }
    const int percent = qRound(100 * cell.run->samplesPerS.value_or(0) / m_map->bestSamplesPerS);
    m_grid.paintCell(painter, cell.pp, cell.tp, {rampColor(percent, throughputShades, theme)},
                     QString::number(percent));
}

DegreesView::DegreesView(QWidget* parent)
    : FigureView(QStringLiteral("degrees"),
                 tr("Each cell has its best micro-batch, and all other settings as they are; dp takes the other GPUs. "
                    "Click one, or use the arrows, to load it."),
                 parent)
{
    setFocusPolicy(Qt::StrongFocus);
    showsScenario();
}

void DegreesView::mousePressEvent(QMouseEvent* event)
{
    // A copy, since loading it may replace the map.
    if (const Run* run = m_figure.runUnder(event->position()); run != nullptr && event->button() == Qt::LeftButton)
        Q_EMIT runChosen(Run(*run));
}

void DegreesView::keyPressEvent(QKeyEvent* event)
{
    const int across = (event->key() == Qt::Key_Right ? 1 : 0) - (event->key() == Qt::Key_Left ? 1 : 0);
    const int up = (event->key() == Qt::Key_Up ? 1 : 0) - (event->key() == Qt::Key_Down ? 1 : 0);
    if (m_figure.isEmpty() || (across == 0 && up == 0)) {
        FigureView::keyPressEvent(event);
        return;
    }
    const auto [tp, pp] = m_figure.current().value_or(DegreesFigure::Degrees());
    std::optional<Run> next;
    int nearest = std::numeric_limits<int>::max();
    for (const DegreeCell& cell : m_figure.map()->cells) {
        const int ahead = across * (cell.pp - pp) + up * (cell.tp - tp);
        if (cell.run && (across != 0 ? cell.tp == tp : cell.pp == pp) && ahead > 0 && ahead < nearest) {
            nearest = ahead;
            next = cell.run;
        }
    }
    if (next)
        Q_EMIT runChosen(*next);
}

} // namespace shardscope
