#pragma once

#include "widgets/figures/figure.h"
#include "widgets/figures/timeline_painter.h"

namespace shardscope {

/// Spans against time, in a computation and a communication lane for each stage.
class TimelineFigure final : public Figure {
public:
    /// Shows the whole of it.
    void setTimeline(std::shared_ptr<const Timeline> timeline, QString caption);
    const std::shared_ptr<const Timeline>& timeline() const { return m_timeline; }

    const TimelineWindow& window() const { return m_window; }
    void setWindow(TimelineWindow window);
    void showAll();

    Colouring colouring() const { return m_colouring; }
    void setColouring(Colouring colouring) { m_colouring = colouring; }

    std::optional<Highlight> highlight() const { return m_highlight; }
    void setHighlight(std::optional<Highlight> highlight) { m_highlight = highlight; }

    /// A stretch of time marked with its length.
    std::optional<Interval> measure() const { return m_measure; }
    void setMeasure(std::optional<Interval> measure) { m_measure = measure; }

    /// Measures what lies at `position`, or clears the measure if nothing does.
    void selectAt(QPointF position);

    /// Of the last painting; null before the first.
    const TimelineLayout* layout() const { return m_layout ? &*m_layout : nullptr; }

    QString title() const override { return QStringLiteral("Timeline"); }
    bool isEmpty() const override { return m_timeline == nullptr; }
    bool isSynthetic() const override { return m_timeline && m_timeline->isSynthetic; }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    QSize exportSize() const override;

protected:
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    struct Hit {
        int device;
        const Track* track;
        Slice slice;
    };

    std::optional<Hit> hitAt(QPointF position) const;
    QString describeSpan(const Span& span, const Track& track) const;
    static QString describeFold(const Slice& slice);

    std::shared_ptr<const Timeline> m_timeline;
    QString m_caption;
    TimelineWindow m_window;
    Colouring m_colouring = Colouring::ByKind;
    std::optional<Highlight> m_highlight;
    std::optional<Interval> m_measure;
    std::optional<TimelineLayout> m_layout;
};

} // namespace shardscope
