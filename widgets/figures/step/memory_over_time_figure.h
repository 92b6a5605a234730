#pragma once

#include "core/step/memory_over_time.h"
#include "widgets/canvas/chart.h"
#include "widgets/canvas/figure.h"

namespace shardscope {

/// One device's memory over the step, stacked by its use.
class MemoryOverTimeFigure final : public Figure {
public:
    explicit MemoryOverTimeFigure(std::shared_ptr<const MemoryOverTime> course) : m_course(std::move(course)) {}

    void setCursor(std::optional<Duration> time) { m_cursor = time; }

    QString title() const override { return QStringLiteral("Memory over the step"); }
    bool isEmpty() const override { return false; }
    bool isSynthetic() const override { return m_course->device().isSynthetic; }
    QString describeAt(QPointF position) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override
    {
        auto copy = std::make_unique<MemoryOverTimeFigure>(m_course);
        copy->setCursor(m_cursor);
        return copy;
    }
    std::array<AxisFreedom, 2> axisFreedom() const override { return {AxisFreedom::Range, AxisFreedom::Scale}; }
    QString subtitle() const override;
    std::vector<LegendEntry> legend(const Theme& theme) const override;

protected:
    LegendPlace legendPlace() const override { return LegendPlace::Beside; }
    void paintData(QPainter& painter, QRectF area, const Theme& theme) override;
    QRectF plotWithin(QRectF /*area*/) const override { return m_chart.plotArea(); }

private:
    Duration length() const { return m_course->points().back().time; }
    Duration timeAt(double milliseconds) const;
    /// Over the stretch on the axis. Where it changes more often than can be drawn, they are its peaks.
    std::vector<std::pair<Duration, MemoryBytes>> samples() const;
    std::vector<Series> series(const Theme& theme) const;

    std::shared_ptr<const MemoryOverTime> m_course;
    std::optional<Duration> m_cursor;
    Chart m_chart;
};

} // namespace shardscope
