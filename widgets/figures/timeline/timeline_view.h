#pragma once

#include "widgets/basics/latest_job.h"
#include "widgets/canvas/figure_view.h"
#include "widgets/figures/timeline/timeline_figure.h"

namespace shardscope {

class FindBar;
class RangeTable;

/// Zooms, pans, selects, finds and measures. It opens on passes.
class TimelineView final : public FigureView {
    Q_OBJECT

public:
    explicit TimelineView(QWidget* parent = nullptr);

    TimelineFigure& figure() override { return m_figure; }

    /// Picks out one device's spans of a kind, or none.
    void light(int device, std::optional<TimeCategory> kind);

    void setTimeline(std::shared_ptr<const Timeline> timeline, const QString& caption);
    void showTime(Interval time);
    void setColouring(Colouring colouring);
    void setLanes(LanesShown lanes);
    /// It is checkable, and for the owner to act on.
    QToolButton* addCriticalPathButton();

Q_SIGNALS:
    void deviceChosen(int device);
    void selected(const shardscope::Stretch& stretch);
    /// `flags` are those of the collective's figure.
    void collectiveChosen(const shardscope::FigureFlags& flags);
    /// By a click on the lanes or the axis.
    void timeChosen(shardscope::Duration time);

protected:
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void fillMenu(QMenu& menu, QPointF position) override;

private:
    enum class Dragged : std::uint8_t { Lanes, Range, MinimapFrame, MinimapStretch };
    struct Drag {
        QPointF from;
        TimelineWindow window;
        Dragged what = Dragged::Lanes;
        bool moved = false;
    };

    /// A `factor` above 1 shows less; what is at `anchor`, a fraction of the width or height, stays put.
    void zoomTime(double factor, double anchor);
    void zoomDevices(double factor, double anchor);
    void pan(TimelineWindow from, double widths, int devices);
    /// Without the heading and its buttons, which moving about does not change.
    void updateLanes();
    void showAll();
    void selectNext();
    /// Pans to it and selects it.
    void reveal(Stretch target);
    /// The same, and tells the owner.
    void goTo(const std::optional<Stretch>& stretch);
    /// The flags that choose its figure, if the stretch begins with a collective.
    std::optional<FigureFlags> collectiveIn(const std::optional<Stretch>& stretch) const;
    /// To a few times its length, with it in the middle.
    void zoomAround(Interval time, int times);
    void dragTo(QPointF position);
    void find(const QString& words = {});
    void searchSpans();
    void goToMatch(Seek seek);
    void summarise(Interval range);
    void dropRange();
    void placeFloats();

    TimelineFigure m_figure;
    QToolButton* m_byPass;
    QToolButton* m_transfers;
    std::optional<Drag> m_drag;
    // These float over the figure, and are made when they are first needed.
    FindBar* m_findBar = nullptr;
    RangeTable* m_rangeTable = nullptr;
    LatestJob m_search;
};

} // namespace shardscope
