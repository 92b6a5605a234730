#pragma once

#include "core/engine/timeline.h"
#include "widgets/canvas/backdrop.h"
#include "widgets/theme/theme.h"

namespace shardscope {

/// A strip under the axis with the whole of a timeline, and a frame round the stretch on show.
class Minimap {
public:
    /// `marked` may be null. Both must stay until they are replaced.
    void setTimeline(const Timeline* timeline, const Timeline* marked);
    /// `reach` is the time that it spans.
    void paint(QPainter& painter, QRectF plot, Duration reach, Interval shown, const Theme& theme);

    // As last painted.
    QRectF rect() const { return m_rect; }
    Duration timeAt(double x) const;

private:
    QRectF rectOf(Interval time) const;
    void paintActivity(QPainter& painter, const Theme& theme) const;

    const Timeline* m_timeline = nullptr;
    const Timeline* m_marked = nullptr;
    const Theme* m_theme = nullptr;
    QRectF m_rect;
    Duration m_reach{};
    Backdrop m_picture;
};

} // namespace shardscope
