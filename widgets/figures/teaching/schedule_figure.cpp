#include "widgets/figures/teaching/schedule_figure.h"

#include "core/base/text.h"
#include "core/runs/scatter.h"
#include "core/syntax/pass_order_csv.h"
#include "widgets/canvas/plot_labels.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

#include <ostream>

namespace shardscope {
namespace {

constexpr double chartHeading = 18;
constexpr double timeAxisHeight = 32;

std::string legendLabelOf(PassLetter letter)
{
    return std::string(keyOf(letter)) + ": " + lowercase(labelOf(letter));
}

Fill fillOfPass(const OrderShape& shape, const OrderedPass& pass, const Theme& theme)
{
    const int chunks = shape.schedule == Schedule::DualPipe ? 2 : shape.chunks;
    const int turn =
        shape.schedule == Schedule::DualPipe ? 2 * pass.microBatch / shape.microBatches : pass.chunk / shape.stages;
    return inChunk(edited(fillOf(kindOf(pass.letter), theme), legendLabelOf(pass.letter), theme), turn, chunks, theme);
}

} // namespace

void ScheduleFigure::setCharts(std::vector<ScheduleChart> charts)
{
    m_charts = std::move(charts);
    m_length = isEmpty() ? Duration::zero() : std::ranges::max_element(m_charts, {}, &ScheduleChart::length)->length;
    m_gap.reset();
    if (m_selection && (isEmpty() || m_selection->stage >= chart()->shape.stages ||
                        m_selection->index >= std::ssize(chart()->order[m_selection->stage])))
        m_selection.reset();
}

QString ScheduleFigure::subtitle() const
{
    const OrderShape& shape = chart()->shape;
    const std::string size =
        formatCount(shape.stages, "stage") + ", " + formatCount(shape.microBatches, "micro-batch", "micro-batches");
    return toQt(m_charts.size() > 1 ? "" : chart()->name + ", " + size + ": " + describe(*chart()));
}

std::vector<LegendEntry> ScheduleFigure::legend(const Theme& theme) const
{
    EnumSet<PassLetter> used;
    for (const ScheduleChart& one : m_charts) {
        for (const std::vector<OrderedPass>& row : one.order)
            std::ranges::for_each(row, [&](const OrderedPass& pass) { used.insert(pass.letter); });
    }
    std::vector<LegendEntry> entries;
    for (const PassLetter letter : allOf<PassLetter>()) {
        if (used.contains(letter))
            entries.push_back(swatchOf(toQt(legendLabelOf(letter)), fillOf(kindOf(letter), theme)));
    }
    if (hasItem(m_charts, Schedule::DualPipe, [](const ScheduleChart& one) { return one.shape.schedule; }) ||
        std::ranges::any_of(m_charts, [](const ScheduleChart& one) { return one.shape.chunks > 1; }))
        entries.push_back({QStringLiteral("Paler: a stage's other chunks"), theme.muted, LegendEntry::Symbol::None});
    if (const std::optional<OrderFault>& fault = chart()->fault; fault && !fault->passes.empty())
        entries.push_back({QStringLiteral("At fault"), theme.danger, LegendEntry::Symbol::Frame});
    return entries;
}

double ScheduleFigure::exportHeightAt(double width) const
{
    const double rows = sumOf(m_charts, [](const ScheduleChart& one) { return one.shape.stages; });
    const double row = std::clamp(std::min(width / 30, 900 / std::max(rows, 1.0)), 4.0, 28.0);
    return (width < 500 ? 95 : 60) + timeAxisHeight + chartHeading * static_cast<double>(m_charts.size()) + rows * row;
}

QRectF ScheduleFigure::boxOf(const ScheduleChart& chart, QRectF plot, PassPlace place) const
{
    const Interval time = chart.times[place.stage][place.index];
    const double scale = plot.width() / toSeconds(m_length);
    const double height = plot.height() / chart.shape.stages;
    const QRectF box(plot.left() + scale * toSeconds(time.start), plot.top() + place.stage * height,
                     scale * toSeconds(time.length()), height);
    const std::vector<OrderedPass>& row = chart.order[place.stage];
    if (row[place.index].isPairedWithNext)
        return box.adjusted(0, 0, 0, -height / 2);
    return place.index > 0 && row[place.index - 1].isPairedWithNext ? box.adjusted(0, height / 2, 0, 0) : box;
}

std::optional<PassPlace> ScheduleFigure::passAt(QPointF position) const
{
    if (isEmpty() || !m_plot.contains(position))
        return std::nullopt;
    const int stages = chart()->shape.stages;
    const int stage = std::min(stages - 1, static_cast<int>((position.y() - m_plot.top()) / m_plot.height() * stages));
    for (int index = 0; index < std::ssize(chart()->order[stage]); ++index) {
        if (boxOf(*chart(), m_plot, {stage, index}).contains(position))
            return PassPlace{stage, index};
    }
    return std::nullopt;
}

int ScheduleFigure::gapAt(int stage, double x) const
{
    int before = 0;
    while (before < std::ssize(chart()->order[stage]) && boxOf(*chart(), m_plot, {stage, before}).center().x() < x)
        ++before;
    return before;
}

QString ScheduleFigure::describePass(PassPlace place) const
{
    const OrderedPass& pass = chart()->order[place.stage][place.index];
    const Interval time = chart()->times[place.stage][place.index];
    const auto spelled = [&](Duration moment) {
        return chart()->hasStatedTimes ? QString::number(toSeconds(moment)) : toQt(formatDuration(moment));
    };
    return QStringLiteral("%1: %2 pass of micro-batch %3%4\nIn PyTorch's form: %5")
        .arg(toQt(nameOf(pass, place.stage, chart()->shape, PassNames::AsDrawn)), toQt(labelOf(pass.letter)).toLower(),
             QString::number(pass.microBatch + 1),
             chart()->fault ? QString() : QStringLiteral(", from %1 to %2").arg(spelled(time.start), spelled(time.end)),
             toQt(cellOf(pass)));
}

QString ScheduleFigure::describeAt(QPointF position) const
{
    const std::optional<PassPlace> place = passAt(position);
    return place ? describePass(*place) : QString();
}

void ScheduleFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    constexpr double tallestRow = 52;
    const double rows = sumOf(m_charts, [](const ScheduleChart& one) { return one.shape.stages; });
    const double room = area.height() - timeAxisHeight - chartHeading * static_cast<double>(m_charts.size());
    const double rowHeight = std::clamp(room / rows, 0.5, tallestRow);
    const double labelWidth = textWidth(QStringLiteral("Stage %1").arg(chart()->shape.stages - 1), theme.font()) + 8;
    const double heldWidth = textWidth(QStringLiteral("Held"), theme.font()) + 8;
    QRectF plot(area.left() + labelWidth, area.top(), std::max(1.0, area.width() - labelWidth - heldWidth), 0);
    for (const ScheduleChart& one : m_charts) {
        const QRectF heading(plot.left(), plot.bottom(), plot.width(), chartHeading);
        plot = QRectF(plot.left(), heading.bottom(), plot.width(), rowHeight * one.shape.stages);
        m_plot = &one == chart() ? plot : m_plot;
        painter.setFont(theme.font());
        painter.setPen(theme.text);
        if (m_charts.size() > 1)
            paintText(painter, heading, Qt::AlignLeft,
                      elided(toQt(one.name + ": " + describe(one)), theme.font(), plot.width()));
        painter.setPen(theme.muted);
        if (!one.fault)
            paintText(painter, {plot.right(), heading.top(), heldWidth, chartHeading}, Qt::AlignRight,
                      QStringLiteral("Held"));
        const auto every = static_cast<int>(std::ceil(12 / rowHeight));
        for (int stage = 0; stage < one.shape.stages; stage += every) {
            const QRectF row(area.left(), plot.top() + stage * rowHeight, area.width(), rowHeight);
            painter.setPen(theme.text);
            paintText(painter, row, Qt::AlignLeft, QStringLiteral("Stage %1").arg(stage));
            if (!one.fault)
                paintText(painter, row, Qt::AlignRight, QString::number(one.held[stage]));
        }
        paintChart(painter, one, plot, theme);
    }
    if (const PlotFrame frame = frameOf(m_plot | plot, theme); !chart()->fault) {
        paintLowerAxis(painter, frame, theme);
        paintNotes(painter, frame, theme);
    }
    paintMarks(painter, theme);
}

void ScheduleFigure::paintChart(QPainter& painter, const ScheduleChart& chart, QRectF plot, const Theme& theme) const
{
    const double unit = plot.width() / toSeconds(m_length);
    QList<QLineF> lines;
    for (int tick = 0; chart.hasStatedTimes && unit >= 4 && tick <= toSeconds(m_length); ++tick)
        lines << QLineF(plot.topLeft(), plot.bottomLeft()).translated(tick * unit, 0);
    for (int stage = 0; stage <= chart.shape.stages; ++stage)
        lines << QLineF(plot.topLeft(), plot.topRight()).translated(0, stage * plot.height() / chart.shape.stages);
    painter.setPen(QPen(theme.line, 0.5));
    painter.drawLines(lines);
    for (int stage = 0; stage < chart.shape.stages; ++stage) {
        for (int index = 0; index < std::ssize(chart.order[stage]); ++index)
            paintPass(painter, chart, plot, {stage, index}, theme);
    }
}

void ScheduleFigure::paintPass(QPainter& painter, const ScheduleChart& chart, QRectF plot, PassPlace place,
                               const Theme& theme) const
{
    const OrderedPass& pass = chart.order[place.stage][place.index];
    const QRectF box = boxOf(chart, plot, place);
    const Fill fill = fillOfPass(chart.shape, pass, theme);
    paintFill(painter, box, fill);
    painter.setPen(
        QPen(theme.style.palette == Palette::Grey ? theme.text : theme.panel, std::min(0.8, box.width() / 5)));
    painter.drawRect(box);
    const QString number = QString::number(pass.microBatch + 1);
    for (const auto& [text, pixels, squeeze] :
         {std::tuple(toQt(keyOf(pass.letter)) + number, 11, 0.85), {number, 11, 1.0}, {number, 8, narrowestCaption}}) {
        if (const QFont font = theme.font(pixels);
            box.height() >= pixels && squeeze * textWidth(text, font) + 1 <= box.width()) {
            painter.setFont(font);
            paintCaption(painter, box, text, fill, contrastWith(fill.color));
            return;
        }
    }
}

PlotFrame ScheduleFigure::frameOf(QRectF plot, const Theme& theme) const
{
    const bool isInUnits = chart()->hasStatedTimes;
    const Scale time = exactScale(0, isInUnits ? toSeconds(m_length) : toMilliseconds(m_length), false,
                                  static_cast<int>(plot.width() / 60));
    Axis across = styled({.title = isInUnits ? QStringLiteral("Time (units)") : QStringLiteral("Time"),
                          .scale = time,
                          .isTime = !isInUnits},
                         Qt::Horizontal, theme);
    // The boxes are its grid.
    across.namesBars = true;
    const double rows = sumOf(m_charts, [](const ScheduleChart& one) { return one.shape.stages; });
    return {plot, across, {{}, {rows - 0.5, -0.5, false, {}}, true}};
}

void ScheduleFigure::paintMarks(QPainter& painter, const Theme& theme) const
{
    painter.setPen(QPen(theme.danger, 3));
    if (const std::optional<OrderFault>& fault = chart()->fault) {
        for (const PassPlace& place : fault->passes)
            painter.drawRect(boxOf(*chart(), m_plot, place).adjusted(1, 1, -1, -1));
    }
    if (!m_selection)
        return;
    painter.setPen(QPen(theme.text, 2));
    painter.drawRect(boxOf(*chart(), m_plot, *m_selection));
    if (!m_gap)
        return;
    const int last = static_cast<int>(chart()->order[m_selection->stage].size()) - 1;
    const QRectF next = boxOf(*chart(), m_plot, {m_selection->stage, std::min(*m_gap, last)});
    const double height = m_plot.height() / chart()->shape.stages;
    const QPointF top(*m_gap > last ? next.right() : next.left(), m_plot.top() + m_selection->stage * height - 4);
    painter.setPen(QPen(theme.caution, 4));
    painter.drawLine(top, top + QPointF(0, height + 8));
}

void ScheduleFigure::writeCsv(std::ostream& out) const
{
    if (m_charts.size() > 1)
        throw InputError({}, "--pin", "a CSV file holds one schedule", "Write each by itself");
    out << passOrderCsv(chart()->order);
}

std::unique_ptr<Figure> ScheduleFigure::copyForExport() const
{
    auto copy = std::make_unique<ScheduleFigure>();
    copy->setCharts(m_charts);
    return copy;
}

} // namespace shardscope
