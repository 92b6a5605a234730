#pragma once

#include "widgets/figures/figure_view.h"
#include "widgets/figures/mesh_figure.h"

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
