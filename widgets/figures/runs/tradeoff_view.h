#pragma once

#include "widgets/canvas/figure_view.h"
#include "widgets/figures/runs/tradeoff_figure.h"

namespace shardscope {

class TradeoffView final : public FigureView {
    Q_OBJECT

public:
    explicit TradeoffView(QWidget* parent = nullptr);

    TradeoffFigure& figure() override { return m_figure; }

    /// For a view that is wide enough for them.
    void addScaleButtons();

    /// For a view whose owner has no other way to choose the horizontal axis. The button is checkable.
    QToolButton* addLatencyButton();

Q_SIGNALS:
    void runChosen(const shardscope::Run& run);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    void point(std::optional<std::size_t> run);
    void choose(std::optional<std::size_t> run);
    void zoomAround(QPointF centre, double factor);

    TradeoffFigure m_figure;
    QToolButton* m_showAll;
    std::vector<std::pair<Qt::Orientation, QToolButton*>> m_scaleButtons;
    std::optional<QPointF> m_pressedAt;
    std::optional<QRectF> m_box; ///< being dragged
};

} // namespace shardscope
