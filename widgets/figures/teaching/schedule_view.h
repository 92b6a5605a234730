#pragma once

#include "widgets/canvas/figure_view.h"
#include "widgets/figures/teaching/schedule_figure.h"

namespace shardscope {

/// A schedule whose passes can be moved. It only asks for another order: showing that is for its owner.
class ScheduleView final : public FigureView {
    Q_OBJECT

public:
    explicit ScheduleView(QWidget* parent = nullptr);

    ScheduleFigure& figure() override { return m_figure; }

Q_SIGNALS:
    void reordered(const shardscope::PassOrder& order, const QString& description);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void fillMenu(QMenu& menu, QPointF position) override;

private:
    void select(PassPlace place);
    /// `change` edits the order at the selected pass, and returns that pass's new index.
    void edit(const QString& verb, const std::function<int(PassOrder&, PassPlace)>& change);
    void moveBy(int places);
    void splitOrJoinSelected();

    ScheduleFigure m_figure;
    bool m_isDragging = false;
};

} // namespace shardscope
