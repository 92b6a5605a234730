#pragma once

#include "widgets/canvas/figure_view.h"
#include "widgets/figures/timeline/timeline_figure.h"

namespace shardscope {

/// Zooms, pans, selects and measures.
class TimelineView final : public FigureView {
    Q_OBJECT

public:
    explicit TimelineView(QWidget* parent = nullptr);

    TimelineFigure& figure() override { return m_figure; }

    /// Picks out one device's spans of a kind, or none.
    void light(int device, std::optional<TimeCategory> kind);

    void setColouring(Colouring colouring);
    void setLanes(LanesShown lanes);
    /// It is checkable, and for the owner to act on.
    QToolButton* addCriticalPathButton();

Q_SIGNALS:
    void deviceChosen(int device);
    void selected(const shardscope::Stretch& stretch);
    /// By a click on the lanes or the axis.
    void timeChosen(shardscope::Duration time);

protected:
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Drag {
        QPointF from;
        TimelineWindow window;
        bool measures = false;
        bool moved = false;
    };

    /// A `factor` above 1 shows less; what is at `anchor`, a fraction of the width or height, stays put.
    void zoomTime(double factor, double anchor);
    void zoomDevices(double factor, double anchor);
    void pan(TimelineWindow from, double widths, int devices);
    void showAll();
    void selectNext();
    void goTo(const std::optional<Stretch>& stretch);

    TimelineFigure m_figure;
    QToolButton* m_byPass;
    QToolButton* m_transfers;
    std::optional<Drag> m_drag;
};

} // namespace shardscope
