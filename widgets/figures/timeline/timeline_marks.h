#pragma once

#include "core/explain/explanation.h"
#include "widgets/figures/timeline/timeline_layout.h"
#include "widgets/theme/theme.h"

class QPainter;

namespace shardscope {

// What is drawn over the spans of a timeline.

/// A band with its length.
void paintMeasure(QPainter& painter, const TimelineLayout& layout, Interval measure, const Theme& theme);
/// Outlines both, with an arrow from the cause.
void paintSelection(QPainter& painter, const TimelineLayout& layout, const Stretch& selected,
                    const std::optional<Stretch>& cause, const Theme& theme);
/// A line that follows the path from stage to stage.
void paintRoute(QPainter& painter, const TimelineLayout& layout, const CriticalPath& path, const Theme& theme);
void paintCursor(QPainter& painter, const TimelineLayout& layout, Duration time, const Theme& theme);

} // namespace shardscope
