#include "widgets/figures/step/mesh_view.h"

#include <QMouseEvent>

namespace shardscope {

MeshView::MeshView(QWidget* parent)
    : FigureView(QStringLiteral("mesh"),
                 tr("Each box is a node and each square a GPU. Point at a GPU to outline the groups that it is in."),
                 parent)
{
}

void MeshView::mouseMoveEvent(QMouseEvent* event)
{
    FigureView::mouseMoveEvent(event);
    if (const std::optional<int> rank = m_figure.rankAt(event->position()); rank && m_figure.pointAt(*rank))
        update();
}

} // namespace shardscope
