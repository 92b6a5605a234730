#pragma once

#include "core/explain/explanation.h"
#include "core/step/span_search.h"
#include "widgets/canvas/figure.h"
#include "widgets/figures/timeline/minimap.h"
#include "widgets/figures/timeline/timeline_labels.h"
#include "widgets/figures/timeline/timeline_painter.h"

namespace shardscope {

enum class LanesShown : std::uint8_t { All, Computation };

constexpr auto namesOf(LanesShown)
{
    return std::to_array<EnumName>({{"all", {}}, {"computation", {}}});
}

/// Spans against time: for each stage its computation, and under that its rows of communication.
class TimelineFigure final : public Figure {
public:
    /// Shows the whole of it, unless the figure is steady.
    void setTimeline(std::shared_ptr<const Timeline> timeline, QString caption);
    const std::shared_ptr<const Timeline>& timeline() const { return m_timeline; }

    const TimelineWindow& window() const { return m_window; }
    void setWindow(TimelineWindow window);
    void refit() override;
    void setLanes(LanesShown lanes) { m_window.hidesCommunication = lanes == LanesShown::Computation; }

    Colouring colouring() const { return m_colouring; }
    void setColouring(Colouring colouring) { m_colouring = colouring; }

    std::optional<Highlight> highlight() const { return m_highlight; }
    void setHighlight(std::optional<Highlight> highlight) { m_highlight = highlight; }

    /// A stretch of time marked with its length.
    std::optional<Interval> measure() const { return m_measure; }
    void setMeasure(std::optional<Interval> measure);

    /// Says that it is one simulated step, in which each span waits for another.
    void knowCauses() { m_knowsCauses = true; }
    bool knowsCauses() const { return m_knowsCauses; }
    /// The span, the pass or the fold that lay there in the last painting.
    std::optional<Stretch> stretchAt(QPointF position) const;
    /// Selects and measures it, or nothing.
    void select(std::optional<Stretch> stretch);
    const std::optional<Stretch>& selection() const { return m_selection; }
    /// What the selection waited for.
    const std::optional<Stretch>& cause() const { return m_cause; }

    /// Lights it. A new timeline puts it out.
    void setCriticalPath(std::shared_ptr<const CriticalPath> path) { m_path = std::move(path); }

    /// Lights them. Null or a new timeline puts them out.
    void setMatches(std::shared_ptr<const SpanMatches> matches);
    const SpanMatches* matches() const { return m_matches.get(); }

    /// By pass, it goes down to the kernels once only a few passes are on show.
    Depth depth() const;
    bool knowsPasses() const { return m_census.hasKnownPasses; }
    const Minimap& minimap() const { return m_minimap; }

    void setCursor(std::optional<Duration> time) { m_cursor = time; }

    /// Of the last painting; null before the first.
    const TimelineLayout* layout() const { return m_layout ? &*m_layout : nullptr; }

    QString title() const override { return QStringLiteral("Timeline"); }
    bool isEmpty() const override { return m_timeline == nullptr; }
    bool isSynthetic() const override { return m_timeline && m_timeline->isSynthetic; }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    FigureFlags shownFlags() const override;
    void takeFlags(const FigureFlags& flags) override;
    std::array<AxisFreedom, 2> axisFreedom() const override { return {AxisFreedom::Range, AxisFreedom::None}; }
    bool listsMoreThanItShows() const override { return true; }
    QSize exportSize() const override;
    double exportHeightAt(double width) const override;

protected:
    QRectF plotWithin(QRectF area) const override { return m_layout ? m_layout->plot() : area; }
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    struct Hit {
        int device;
        const Track* track;
        Slice slice;
    };

    /// What the timeline has, gathered once, since a trace has a great many patterns.
    struct Census {
        CategoryTimes busy;
        EnumArray<PassKind, bool> hasPass;
        bool hasChunks = false;
        bool hasKnownPasses = false;
        bool hasUnknownPasses = false;
        Duration longestPass{};
    };

    static Census censusOf(const Timeline& timeline);
    TimelineWindow whole() const;
    /// A thin lane has no room for a strip of passes.
    Depth openedDepth() const;
    /// As `depth`, but down to the kernels while some of them are picked out.
    Depth paintedDepth() const;
    QString describeCause() const;
    std::optional<Hit> hitAt(QPointF position) const;
    QString describeSpan(const Span& span, const Track& track) const;
    static QString describeFold(const Slice& slice);

    std::shared_ptr<const Timeline> m_timeline;
    Census m_census;
    QString m_caption;
    Duration m_reach{}; ///< of the axis, which in a steady figure may go on after the timeline
    double m_labelsWidth = 0;
    TimelineWindow m_window;
    Colouring m_colouring = Colouring::ByKind;
    std::optional<Highlight> m_highlight;
    std::optional<Interval> m_measure;
    bool m_knowsCauses = false;
    std::optional<Stretch> m_selection;
    std::optional<Stretch> m_cause;
    std::shared_ptr<const CriticalPath> m_path;
    std::optional<Duration> m_cursor;
    std::shared_ptr<const SpanMatches> m_matches;
    std::optional<TimelineLayout> m_layout;
    std::optional<TimelineLabels> m_labels;
    Minimap m_minimap;
};

} // namespace shardscope
