#pragma once

#include "core/explain/explanation.h"
#include "widgets/canvas/rect_painter.h"
#include "widgets/figures/timeline/band_painter.h"
#include "widgets/figures/timeline/timeline_layout.h"
#include "widgets/theme/fills.h"
#include "widgets/theme/theme.h"

#include <QHash>
#include <QVarLengthArray>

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

/// How the compute rows are drawn, where their passes are known.
enum class Depth : std::uint8_t { Passes, PassesOverKernels, Kernels };

/// Draws the spans of one painting of a timeline.
class TimelinePainter {
public:
    TimelinePainter(QPainter& painter, const Timeline& timeline, const TimelineLayout& layout, const Theme& theme,
                    Depth depth, std::optional<Highlight> highlight);

    struct Row {
        QRectF rect;
        Grain grain;
    };
    /// One, or a strip of passes above their kernels.
    static QVarLengthArray<Row, 2> rowsOf(const Timeline& timeline, const TimelineLayout& layout, Depth depth,
                                          int device, const Lane& lane, const Track& track);

    void paintGround();
    /// With `isDimmed` they are the ground for a few spans that are painted over them.
    void paintSpans(bool isDimmed = false);
    /// Only the kernels, for spans that were picked out of their passes.
    void paintMatches();

private:
    struct Caption {
        QRectF rect;
        QString text;
        Fill fill;
        const QFont* font;
    };

    void paintIdleHighlight(int device, TimeCategory kind);
    void paintLane(int device, const Lane& lane);
    void paintTrack(int device, const Lane& lane, const Track& track, Row place);
    BandPainter bandsFor(Grain grain, int device, const Lane& lane);
    void paintShares(const Slice& slice, QRectF rect, BandPainter& bands);
    void paintPass(const Slice& slice, QRectF rect);
    void paintFoldedPasses(const Track& track, Interval time, QRectF rect, BandPainter& bands);
    const QString& nameOf(const Span& span);
    /// Says whether there was room.
    bool addCaption(QRectF rect, const QString& text, const Fill& fill);
    void paintPassEdges(const Track& track, QRectF row);
    Fill fillFor(TimeCategory kind, int device) const;
    Fill dimmed(const Fill& fill, bool isDimmed) const;
    /// The finest that an export is sliced; zero on the screen.
    Duration pixel() const;

    QPainter& m_painter;
    const Timeline& m_timeline;
    const TimelineLayout& m_layout;
    const Theme& m_theme;
    Depth m_depth;
    std::optional<Highlight> m_highlight;
    std::array<QFont, 2> m_captionFonts; ///< the larger first
    bool m_isDimmed = false;
    bool m_paintsMatches = false;
    RectPainter m_rects;
    QHash<int, QString> m_names; ///< those of the timeline's that have been needed

    // These go on top of the track that is being painted.
    std::vector<Caption> m_captions;
    QList<QRectF> m_outlines;
};

// What is drawn over the spans of a timeline.

/// A band with its length.
void paintMeasure(QPainter& painter, const TimelineLayout& layout, Interval measure, const Theme& theme);
/// Outlines both, with an arrow from the cause.
void paintSelection(QPainter& painter, const TimelineLayout& layout, const Stretch& selected,
                    const std::optional<Stretch>& cause, const Theme& theme);
/// A line that follows the path from stage to stage.
void paintRoute(QPainter& painter, const TimelineLayout& layout, const CriticalPath& path, const Theme& theme);
/// For an axis that goes on after the step, whose empty end would else look like idle time.
void paintEndOfStep(QPainter& painter, const TimelineLayout& layout, Duration length, const Theme& theme);
void paintCursor(QPainter& painter, const TimelineLayout& layout, Duration time, const Theme& theme);

} // namespace shardscope
