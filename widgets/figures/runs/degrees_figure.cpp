#include "widgets/figures/runs/degrees_figure.h"

#include "core/base/ranges.h"
#include "core/base/units.h"
#include "widgets/canvas/shaped_text.h"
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

double placeAmong(const std::vector<int>& degrees, int degree)
{
    return static_cast<double>(std::ranges::find(degrees, degree) - degrees.begin());
}

} // namespace

QString DegreesFigure::subtitle() const
{
    return m_map->bestSamplesPerS > 0 ? QStringLiteral("% of the best cell") : QStringLiteral("none fits");
}

QRectF DegreesFigure::rectOf(const DegreeCell& cell) const
{
    const double width = m_cells.width() / static_cast<double>(m_map->pps.size());
    const double height = m_cells.height() / static_cast<double>(m_map->tps.size());
    return {m_cells.left() + placeAmong(m_map->pps, cell.pp) * width,
            m_cells.bottom() - (placeAmong(m_map->tps, cell.tp) + 1) * height, width, height};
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
    painter.setFont(theme.font(10));
    const double line = QFontMetricsF(painter.font()).height();
    m_cells = area.adjusted(line + textWidth(QString::number(m_map->tps.back()), painter.font()) + 6, 2, -2, -2 * line);
    paintAxes(painter, area, theme);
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

void DegreesFigure::paintAxes(QPainter& painter, QRectF area, const Theme& theme) const
{
    const double line = QFontMetricsF(painter.font()).height();
    painter.setPen(theme.muted);
    // Where the cells are smaller than their labels, only some are labelled.
    for (double freeFrom = area.left(); const int pp : m_map->pps) {
        const QRectF cell = rectOf({.pp = pp});
        const double half = textWidth(QString::number(pp), painter.font()) / 2;
        if (cell.center().x() - half >= freeFrom) {
            paintText(painter, {cell.left(), m_cells.bottom(), cell.width(), line}, Qt::AlignHCenter,
                      QString::number(pp));
            freeFrom = cell.center().x() + half + 3;
        }
    }
    for (double freeBelow = area.bottom(); const int tp : m_map->tps) {
        if (const QRectF cell = rectOf({.tp = tp}); cell.center().y() <= freeBelow) {
            paintText(painter, {area.left(), cell.top(), m_cells.left() - area.left() - 4, cell.height()},
                      Qt::AlignRight, QString::number(tp));
            freeBelow = cell.center().y() - 0.8 * line;
        }
    }
    paintText(painter, {m_cells.left(), m_cells.bottom() + line, m_cells.width(), line}, Qt::AlignHCenter,
              QStringLiteral("Pipeline (pp)"));
    painter.save();
    painter.translate(area.left(), m_cells.bottom());
    painter.rotate(-90);
    paintText(painter, {0, 0, m_cells.height(), line}, Qt::AlignHCenter, QStringLiteral("Tensor (tp)"));
    painter.restore();
}

void DegreesFigure::paintCell(QPainter& painter, const DegreeCell& cell, const Theme& theme) const
{
    const QRectF box = rectOf(cell).adjusted(0.5, 0.5, -0.5, -0.5);
    if (!cell.run || !cell.fits()) {
        paintFill(painter, box, cell.run ? overflowFill(theme) : Fill{theme.grid});
        return;
    }
    const int percent = qRound(100 * cell.run->samplesPerS.value_or(0) / m_map->bestSamplesPerS);
    const Fill fill{rampColor(percent, throughputShades, theme)};
    paintFill(painter, box, fill);
    const QString label = QString::number(percent);
    if (textWidth(label, painter.font()) <= box.width() && QFontMetricsF(painter.font()).ascent() <= box.height())
        paintCaption(painter, box, label, fill, contrastWith(fill.color));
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
