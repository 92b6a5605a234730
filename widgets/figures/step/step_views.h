#pragma once

#include "core/explain/explanation.h"
#include "widgets/canvas/figure_view.h"
#include "widgets/figures/step/breakdown_figure.h"
#include "widgets/figures/step/memory_figure.h"
#include "widgets/figures/step/mesh_figure.h"

namespace shardscope {

class BreakdownView final : public FigureView {
    Q_OBJECT

public:
    explicit BreakdownView(QWidget* parent = nullptr);

    BreakdownFigure& figure() override { return m_figure; }

Q_SIGNALS:
    void partChosen(const shardscope::TimePart& part);
    void kindPointedAt(int device, std::optional<shardscope::TimeCategory> kind);

protected:
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    BreakdownFigure m_figure;
};

class MemoryView final : public FigureView {
    Q_OBJECT

public:
    explicit MemoryView(QWidget* parent = nullptr);

    MemoryFigure& figure() override { return m_figure; }

Q_SIGNALS:
    void partChosen(const shardscope::MemoryPart& part);

protected:
    void mousePressEvent(QMouseEvent* event) override;

private:
    MemoryFigure m_figure;
};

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
