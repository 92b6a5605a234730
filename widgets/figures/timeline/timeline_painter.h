#pragma once

#include "core/explain/explanation.h"
#include "widgets/canvas/rect_painter.h"
#include "widgets/figures/timeline/band_painter.h"
#include "widgets/figures/timeline/timeline_layout.h"
#include "widgets/theme/fills.h"
#include "widgets/theme/theme.h"

class QPainter;

namespace shardscope {

enum class Colouring : std::uint8_t { ByKind, ByPass };

constexpr auto namesOf(Colouring)
{
    return std::to_array<EnumName>({{"kind", "By operation"}, {"pass", "By pass"}});
}

/// The part of a bar that is being pointed at.
struct Highlight {
    int device = 0;
    TimeCategory kind = TimeCategory::Gemm;

    bool operator==(const Highlight&) const = default;
};

/// Draws the axis, the lane labels and the spans of one painting of a timeline.
class TimelinePainter {
public:
    TimelinePainter(QPainter& painter, const Timeline& timeline, const TimelineLayout& layout, const Theme& theme,
                    Colouring colouring, std::optional<Highlight> highlight);

    /// What is left of `area` for the lanes, once the labels and the axis have their room.
    static QRectF plotWithin(QRectF area, const Timeline& timeline, const TimelineWindow& window, const Theme& theme);
    static Grain grainOf(Colouring colouring, const DeviceLanes& device, const Lane& lane);

    /// With `isDimmed` it is the ground for a few spans that are painted over it.
    void paint(QRectF area, bool isDimmed);
    void paintSpans();

private:
    struct Caption {
        QRectF rect;
        QString text;
        Fill fill;
        const QFont* font;
    };

    void paintAxis();
    void paintLabels(double left);
    void paintHeadings(double left);
    void paintIdleHighlight(int device, TimeCategory kind);
    void paintLane(int device, const Lane& lane);
    void paintTrack(int device, const Lane& lane, const Track& track);
    BandPainter bandsFor(Grain grain, int device);
    void paintShares(const Slice& slice, QRectF rect, int device, BandPainter& bands);
    void paintPass(const Slice& slice, QRectF rect);
    void paintFoldedPasses(const Track& track, Interval time, QRectF rect, BandPainter& bands);
    void addCaption(QRectF rect, const QString& text, const Fill& fill);
    void paintPassEdges(const Track& track, QRectF row);
    Fill fillFor(TimeCategory kind, int device) const;
    Fill dimmed(const Fill& fill, bool isDimmed) const;
    Duration pixel() const;

    QPainter& m_painter;
    const Timeline& m_timeline;
    const TimelineLayout& m_layout;
    const Theme& m_theme;
    Colouring m_colouring;
    std::optional<Highlight> m_highlight;
    std::array<QFont, 2> m_captionFonts; ///< the larger first
    bool m_isDimmed = false;
    RectPainter m_rects;
    QStringList m_names;             ///< the timeline's
    std::vector<Caption> m_captions; ///< to go on top of the track that is being painted
};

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
