#pragma once

#include "widgets/canvas/figure_view.h"
#include "widgets/figures/step/mesh_figure.h"

namespace shardscope {

class MeshView final : public FigureView {
    Q_OBJECT

public:
    explicit MeshView(QWidget* parent = nullptr);

    MeshFigure& figure() override { return m_figure; }

protected:
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    MeshFigure m_figure;
};

} // namespace shardscope
