#include "widgets/figures/teaching/stepped_view.h"

#include <QMouseEvent>

namespace shardscope {

SteppedView::SteppedView(const QString& kind, const QString& help, std::unique_ptr<SteppedFigure> figure,
                         QWidget* parent)
    : FigureView(kind, help, parent), m_figure(std::move(figure))
{
    setFocusPolicy(Qt::StrongFocus);
}

void SteppedView::setFigure(std::unique_ptr<SteppedFigure> figure)
{
    m_figure = std::move(figure);
    update();
    Q_EMIT frameChanged();
}

bool SteppedView::showFrame(int frame)
{
    if (frame < 0 || frame >= m_figure->frameCount())
        return false;
    m_figure->setFrame(frame);
    update();
    Q_EMIT frameChanged();
    return true;
}

void SteppedView::mousePressEvent(QMouseEvent* event)
{
    if (const std::optional<int> frame = m_figure->frameAt(event->position()))
        showFrame(*frame);
}

void SteppedView::keyPressEvent(QKeyEvent* event)
{
    switch (event->key()) {
    case Qt::Key_Left: showFrame(m_figure->frame() - 1); break;
    case Qt::Key_Right: showFrame(m_figure->frame() + 1); break;
    case Qt::Key_Home: showFrame(0); break;
    case Qt::Key_End: showFrame(m_figure->frameCount() - 1); break;
    default: FigureView::keyPressEvent(event);
    }
}

} // namespace shardscope
