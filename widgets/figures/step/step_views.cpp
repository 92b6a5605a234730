#include "widgets/figures/step/step_views.h"

#include <QMouseEvent>

namespace shardscope {

BreakdownView::BreakdownView(QWidget* parent)
    : FigureView(QStringLiteral("breakdown"),
                 tr("The step if nothing overlapped, and as it runs. Point at a segment to light its spans, and click "
                    "it for its derivation."),
                 parent)
{
}

void BreakdownView::mouseMoveEvent(QMouseEvent* event)
{
    FigureView::mouseMoveEvent(event);
    const std::optional<BarFigure::Segment> segment = m_figure.segmentAt(event->position());
    Q_EMIT kindPointedAt(m_figure.device(segment ? segment->bar : 0),
                         segment ? std::optional(static_cast<TimeCategory>(segment->layer)) : std::nullopt);
}

void BreakdownView::mousePressEvent(QMouseEvent* event)
{
    if (const std::optional<BarFigure::Segment> segment = m_figure.segmentAt(event->position()))
        Q_EMIT partChosen({m_figure.device(segment->bar), static_cast<TimeCategory>(segment->layer)});
}

void BreakdownView::leaveEvent(QEvent* event)
{
    FigureView::leaveEvent(event);
    Q_EMIT kindPointedAt(0, std::nullopt);
}

MemoryView::MemoryView(QWidget* parent)
    : FigureView(QStringLiteral("memory"),
                 tr("What one GPU of each stage holds at its fullest. Click a segment for its derivation and that "
                    "stage's time."),
                 parent)
{
}

void MemoryView::mousePressEvent(QMouseEvent* event)
{
    if (const std::optional<BarFigure::Segment> segment = m_figure.segmentAt(event->position()))
        Q_EMIT partChosen({segment->bar, static_cast<MemoryUse>(segment->layer)});
}

MeshView::MeshView(QWidget* parent)
    : FigureView(QStringLiteral("mesh"),
                 tr("Each box is a node and each square a GPU. Point at a GPU to outline the groups that it is in."),
                 parent)
{
    // Each kind of group has two lines of text above its nodes.
    setMinimumHeight(270);
}

void MeshView::mouseMoveEvent(QMouseEvent* event)
{
    FigureView::mouseMoveEvent(event);
    if (const std::optional<int> rank = m_figure.rankAt(event->position()); rank && m_figure.pointAt(*rank))
        update();
}

} // namespace shardscope
