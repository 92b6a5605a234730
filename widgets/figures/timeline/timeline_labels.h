#pragma once

#include "widgets/canvas/axis.h"
#include "widgets/canvas/backdrop.h"
#include "widgets/figures/timeline/timeline_layout.h"
#include "widgets/theme/theme.h"

class QPainter;

namespace shardscope {

/// The words around a timeline's lanes: the time axis, and the names of the devices and of their rows.
class TimelineLabels {
public:
    TimelineLabels(const Timeline& timeline, const TimelineWindow& window, QRectF area, const Theme& theme);

    /// Zooming and panning in time leave the names as they are.
    bool areFor(const TimelineWindow& window, QRectF area, const Theme& theme) const;
    /// What they leave of the area for the lanes.
    QRectF plot() const { return m_plot; }

    /// With the grid, which goes under the spans.
    /// Time across, and the rows from the top.
    PlotFrame frameOf(const TimelineLayout& layout) const;
    void paintNames(QPainter& painter, const TimelineLayout& layout);

private:
    struct RowName {
        QString text;
        double centreY = 0;
        int fontPixels = 0;
    };

    void nameRows(const TimelineLayout& layout, int device, const Lane& lane);
    void paintColumn(QPainter& painter, const TimelineLayout& layout) const;
    void paintHeadings(QPainter& painter, const TimelineLayout& layout) const;

    const Timeline& m_timeline;
    const Theme& m_theme;
    TimelineWindow m_window;
    QRectF m_area;
    QRectF m_plot;
    bool m_showsDetails = false;
    std::vector<RowName> m_rowNames;
    Backdrop m_column;
};

} // namespace shardscope
