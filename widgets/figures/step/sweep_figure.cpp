#include "widgets/figures/step/sweep_figure.h"

#include "core/base/ranges.h"
#include "core/open/edits.h"
#include "core/runs/run_table.h"
#include "core/runs/scatter.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double markerRadius = 4;
constexpr double reachPx = 8;

} // namespace

std::vector<SweepFigure::Mark> SweepFigure::marks() const
{
    std::vector<Mark> marks;
    for (const SweptLine& line : m_sweep->lines) {
        for (std::size_t index = 0; index < line.points.size(); ++index) {
            if (const std::optional<Readings>& readings = line.points[index].readings;
                readings && readings->has(m_metric))
                marks.push_back({&line, index, &*readings});
        }
    }
    return marks;
}

const Readings* SweepFigure::firstReadings() const
{
    const std::vector<Mark> all = marks();
    return all.empty() ? nullptr : all.front().readings;
}

QString SweepFigure::title() const
{
    const QString label = toQt(m_sweep->label);
    return QStringLiteral("%1 vs %2")
        .arg(toQt(labelOf(m_metric)),
             label.size() > 1 && label[1].isLower() ? label.left(1).toLower() + label.mid(1) : label);
}

QString SweepFigure::subtitle() const
{
    QString text = toQt(m_sweep->lines.back().start.scenario.model.name);
    for (std::size_t index = 0; index < m_sweep->values.size(); ++index) {
        if (const SweptPoint& point = m_sweep->lines.back().points[index]; !point.readings)
            return QStringLiteral("%1; no point at %2: %3")
                .arg(text, toQt(m_sweep->valueLabels[index]), toQt(point.detail));
    }
    return text;
}

LegendEntry SweepFigure::lookOf(const SweptLine& line, const Theme& theme) const
{
    const auto index = static_cast<int>(&line - m_sweep->lines.data());
    return {toQt(line.start.name), categoryColor(index, theme), LegendEntry::Symbol::MarkedLine,
            static_cast<ParallelismStyle>(index % enumCount<ParallelismStyle>)};
}

std::vector<LegendEntry> SweepFigure::legend(const Theme& theme) const
{
    std::vector<LegendEntry> entries;
    for (const SweptLine& line : m_sweep->lines) {
        if (m_sweep->lines.size() > 1)
            entries.push_back(lookOf(line, theme));
    }
    if (std::ranges::any_of(marks(), [](const Mark& mark) { return !mark.readings->fits; }))
        entries.push_back({QStringLiteral("Does not fit"), theme.muted, LegendEntry::Symbol::Hollow});
    if (m_metric == Metric::Memory)
        entries.push_back({QStringLiteral("Capacity"), theme.danger, LegendEntry::Symbol::DashedLine});
    return entries;
}

double SweepFigure::valueOf(const Readings& readings) const
{
    const double value = readings.values[m_metric];
    return m_metric == Metric::Memory ? toGiB(value) : value * (isTime(m_metric) ? 1e3 : isShare(m_metric) ? 100 : 1);
}

QPointF SweepFigure::valuesOf(const Mark& mark) const
{
    return {m_sweep->isChoice ? static_cast<double>(mark.index) : m_sweep->values[mark.index] / m_sweep->unitScale,
            valueOf(*mark.readings)};
}

Axis SweepFigure::settingAxis(double width, const Theme& theme) const
{
    const KnobSweep& sweep = *m_sweep;
    const auto count = static_cast<double>(sweep.values.size());
    const QString unit = toQt(sweep.unit).trimmed();
    Axis axis{toQt(sweep.label) + (unit.isEmpty() ? unit : " (" + unit + ")"), {}, sweep.isChoice};
    if (sweep.isChoice) {
        axis.scale = {.minimum = -0.5, .maximum = count - 0.5, .logarithmic = false, .ticks = {}};
        for (const std::string& label : sweep.valueLabels) {
            axis.scale.ticks.push_back({static_cast<double>(axis.scale.ticks.size()), label});
            axis.hasTurnedLabels =
                axis.hasTurnedLabels || textWidth(toQt(label), theme.font()) > (width - 70) / count - 8;
        }
        return axis;
    }
    const double smallest = sweep.values.front() / sweep.unitScale;
    const double largest = sweep.values.back() / sweep.unitScale;
    const int room = std::max(3, static_cast<int>(width / 60));
    const bool doubles = smallest > 0 && largest >= 4 * smallest && largest / smallest >= std::exp2(count - 2);
    axis.scale = doubles || (smallest > 0 && largest > 30 * smallest) ? logScale(smallest, largest, room)
                                                                      : linearScale(largest, room);
    axis.least = smallest;
    if (count <= room && (doubles || sweep.unit.empty())) {
        axis.scale.ticks.clear();
        for (const double value : sweep.values)
            axis.scale.ticks.push_back(
                {value / sweep.unitScale, QString::number(value / sweep.unitScale, 'g', 7).toStdString()});
    }
    return axis;
}

Axis SweepFigure::resultAxis(double height) const
{
    Extent values;
    for (const Mark& mark : marks()) {
        values.include(valueOf(*mark.readings));
        if (m_metric == Metric::Memory)
            values.include(toGiB(mark.readings->capacityBytes));
    }
    Axis axis{toQt(labelOf(m_metric)),
              linearScale(values.largest, std::min(8, static_cast<int>(height / 40))),
              false,
              true,
              values.smallest,
              isTime(m_metric)};
    if (!axis.isTime)
        axis.title += QStringLiteral(" (%1)").arg(toQt(m_metric == Metric::Throughput ? firstReadings()->throughputUnit
                                                       : m_metric == Metric::Memory   ? "GiB"
                                                                                      : "%"));
    return axis;
}

std::vector<Series> SweepFigure::seriesOf(const SweptLine& line, const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    using Form = Series::Form;
    const LegendEntry look = lookOf(line, theme);
    Series capacity{{QStringLiteral("Capacity"), theme.danger, Symbol::DashedLine}};
    // Choices have no order, so no line joins them.
    Series all{.look = look, .form = m_sweep->isChoice ? Form::Points : Form::Line, .markerRadius = markerRadius};
    Series overflowing{.look = {look.label, look.color, Symbol::Hollow},
                       .form = Form::Points,
                       .markerRadius = markerRadius + 1,
                       .role = QStringLiteral("Does not fit")};
    Series ringed{.look = {{}, theme.text, Symbol::Ring}, .form = Form::Points, .markerRadius = 2 * markerRadius};
    for (const Mark& mark : filtered(marks(), [&](const Mark& one) { return one.line == &line; })) {
        all.values << valuesOf(mark);
        if (m_metric == Metric::Memory)
            capacity.values << QPointF(valuesOf(mark).x(), toGiB(mark.readings->capacityBytes));
        if (!mark.readings->fits)
            overflowing.values << valuesOf(mark);
        if (mark.index == m_ringed)
            ringed.values << valuesOf(mark);
    }
    return {capacity, all, overflowing, ringed};
}

void SweepFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    m_chart.layOut(settingAxis(area.width(), theme), resultAxis(area.height()), area, theme);
    std::vector<Series> all;
    for (const SweptLine& line : m_sweep->lines)
        std::ranges::move(seriesOf(line, theme), std::back_inserter(all));
    m_chart.show(std::move(all));
    m_chart.paint(painter);
}

std::optional<SweepFigure::Mark> SweepFigure::markAt(QPointF position) const
{
    const std::vector<Mark> all = m_chart.isLaidOut() ? marks() : std::vector<Mark>();
    const auto distance = [&](const Mark& mark) { return QLineF(positionOf(mark), position).length(); };
    const auto nearest = std::ranges::min_element(all, {}, distance);
    return nearest != all.end() && distance(*nearest) <= reachPx ? std::optional(*nearest) : std::nullopt;
}

std::optional<Scenario> SweepFigure::scenarioAt(QPointF position) const
{
    const std::optional<Mark> mark = markAt(position);
    return mark ? std::optional(withKnob(mark->line->start.scenario, m_sweep->key, m_sweep->values[mark->index]))
                : std::nullopt;
}

QString SweepFigure::describeAt(QPointF position) const
{
    const std::optional<Mark> mark = markAt(position);
    if (!mark)
        return {};
    return QStringLiteral("%1: %2\n%3: %4%5\n%6")
        .arg(toQt(m_sweep->label), toQt(m_sweep->valueLabels[mark->index]), toQt(labelOf(m_metric)),
             toQt(formatMetric(m_metric, mark->readings->values[m_metric])),
             mark->readings->fits ? "" : ", does not fit", toQt(mark->line->points[mark->index].detail));
}

} // namespace shardscope
