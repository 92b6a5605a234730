#include "widgets/figures/runs/speedup_figure.h"

#include "core/base/ranges.h"
#include "core/output/reports.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double lineHeight = 14;
constexpr double widestBar = 56;
constexpr double groupFill = 0.84;
constexpr int mostBars = enumCount<StyleGroup> - 1;

constexpr std::array<int, 6> hatches{Rising, Falling, Rising | Falling, Level, Upright, Level | Upright};

QString timesText(double speedup)
{
    return QString::number(speedup, 'f',
                           speedup < 0.1   ? 3
                           : speedup < 10  ? 2
                           : speedup < 100 ? 1
                                           : 0) +
           QStringLiteral("×");
}

} // namespace

SpeedupFigure::SpeedupFigure(std::shared_ptr<const Speedups> speedups) : m_speedups(std::move(speedups))
{
    for (const ModelSpeedups& model : m_speedups->models) {
        if (model.baseline)
            m_models.push_back(&model);
    }
}

bool SpeedupFigure::allHaveBase() const
{
    return std::ranges::all_of(m_models,
                               [](const ModelSpeedups* model) { return model->baseline == StyleGroup::Base; });
}

QString SpeedupFigure::title() const
{
    return QStringLiteral("Speedup by ") + toQt(keyOf(m_speedups->by));
}

QString SpeedupFigure::subtitle() const
{
    QString text = allHaveBase() ? QStringLiteral("the best of each style over Base")
                                 : QStringLiteral("no Base: over the best pure strategy");
    if (const std::optional<double> limit = m_speedups->memoryLimitBytes)
        text += QStringLiteral(", within ") + toQt(formatBytes(*limit));
    if (const std::size_t left = m_speedups->models.size() - m_models.size(); left > 0)
        text += QStringLiteral("; %1 with only hybrids").arg(left);
    return text;
}

QSize SpeedupFigure::exportSize() const
{
    return {std::clamp(190 * static_cast<int>(m_models.size()) + 80, 560, 2400), 380};
}

std::vector<LegendEntry> SpeedupFigure::legend(const Theme& theme) const
{
    std::vector<LegendEntry> entries;
    for (const StyleGroup style : allOf<StyleGroup>()) {
        const auto hasIt = [style](const ModelSpeedups* model) {
            return hasItem(model->bests, style, &StyleBest::style);
        };
        if (style != StyleGroup::Base && std::ranges::any_of(m_models, hasIt))
            entries.push_back(swatchOf(toQt(labelOf(style)), fillOf(style, theme)));
    }
    entries.push_back({allHaveBase() ? QStringLiteral("Base") : QStringLiteral("Baseline"), theme.text,
                       LegendEntry::Symbol::DashedLine});
    return entries;
}

void SpeedupFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    double tallest = 1;
    for (const ModelSpeedups* model : m_models) {
        for (const StyleBest& best : model->bests)
            tallest = std::max(tallest, best.speedup.value_or(0));
    }
    const auto groups = static_cast<double>(m_models.size());
    // The groups' names are drawn here, since Qt Charts drops those that crowd. A blank tick keeps a line for them.
    area.setBottom(area.bottom() - (allHaveBase() ? 0 : lineHeight));
    const double roomForValue = 1 + lineHeight / area.height();
    m_chart.layOut({{}, {.minimum = 0, .maximum = groups, .ticks = {{0, " "}}}, true},
                   {QStringLiteral("Speedup (×)"),
                    linearScale(tallest * roomForValue, std::min(8, static_cast<int>(area.height() / 40)))},
                   area, theme);
    m_chart.paint(painter);
    painter.setPen(QPen(theme.text, 1, Qt::DashLine));
    m_chart.paintLine(painter, {m_chart.position(0, 1), m_chart.position(groups, 1)});
    m_bars.clear();
    for (int index = 0; index < std::ssize(m_models); ++index)
        paintGroup(painter, index, theme);
}

void SpeedupFigure::paintGroup(QPainter& painter, int index, const Theme& theme)
{
    const ModelSpeedups& model = *m_models[index];
    const double base = m_chart.yScale().minimum;
    const QRectF group(m_chart.position(index, base), m_chart.position(index + 1, base));
    const double width = std::min(widestBar, group.width() * groupFill / mostBars);
    std::span bests(model.bests);
    bests = bests.subspan(model.baseline == StyleGroup::Base ? 1 : 0);
    double left = group.center().x() - width * static_cast<double>(bests.size()) / 2;
    painter.setFont(theme.font(10));
    for (const StyleBest& best : bests) {
        const double speedup = best.speedup.value_or(0);
        const double top = std::clamp(m_chart.position(0, speedup).y(), m_chart.plotArea().top(), group.bottom());
        const QRectF bar(QPointF(left + 1, top), QPointF(left + width - 1, group.bottom()));
        m_bars.push_back({bar, &model, &best});
        painter.fillRect(bar, fillOf(best.style, theme).color);
        painter.setPen(QPen(theme.panel, 0.9, Qt::SolidLine, Qt::FlatCap));
        paintHatch(painter, bar, hatches[index % hatches.size()], index / hatches.size() % 2 == 0 ? 6.5 : 4);
        if (const QString value = timesText(speedup);
            textWidth(value, painter.font()) <= width + 2 && m_chart.shows(index, speedup)) {
            const QSizeF size(textWidth(value, painter.font()), lineHeight - 3);
            const QRectF box(QPointF(bar.center().x() - size.width() / 2, bar.top() - size.height() - 2), size);
            painter.fillRect(box, theme.backing());
            painter.setPen(theme.text);
            paintText(painter, box, Qt::AlignHCenter, value);
        }
        left += width;
    }
    QRectF line(group.left(), group.bottom() + 4, group.width(), lineHeight);
    painter.setFont(theme.font());
    painter.setPen(theme.text);
    paintText(painter, line, Qt::AlignHCenter, elided(toQt(model.label), painter.font(), line.width() - 4));
    if (allHaveBase())
        return;
    painter.setPen(theme.muted);
    paintText(painter, line.translated(0, lineHeight), Qt::AlignHCenter,
              QStringLiteral("over ") + toQt(labelOf(model.baseline.value_or(StyleGroup::Base))));
}

const SpeedupFigure::Bar* SpeedupFigure::barAt(QPointF position) const
{
    return firstWhere(m_bars,
                      [&](const Bar& bar) { return bar.rect.adjusted(0, -lineHeight, 0, 0).contains(position); });
}

QString SpeedupFigure::describeAt(QPointF position) const
{
    const Bar* bar = barAt(position);
    if (bar == nullptr)
        return {};
    const Run& run = bar->best->run;
    QStringList lines{
        QStringLiteral("%1, the best %2 of %3")
            .arg(toQt(bar->model->label), toQt(labelOf(bar->best->style)), toQt(formatGrouped(bar->best->candidates))),
        timesText(bar->best->speedup.value_or(0)) + ' ' + toQt(bar->model->describeBaseline()),
        toQt(describeInFull(run)), toQt(formatNumber(run.samplesPerS.value_or(0))) + " samples/s"};
    if (run.globalBatch > 0)
        lines.back() += " at batch " + toQt(formatGrouped(run.globalBatch));
    if (run.stepSeconds)
        lines.back() += QStringLiteral(", %1 s a step").arg(toQt(formatNumber(*run.stepSeconds)));
    if (run.peakMemoryBytes)
        lines << toQt(formatBytes(*run.peakMemoryBytes));
    return lines.join('\n');
}

const Run* SpeedupFigure::runUnder(QPointF position) const
{
    const Bar* bar = barAt(position);
    return bar != nullptr ? &bar->best->run : nullptr;
}

void SpeedupFigure::writeCsv(std::ostream& out) const
{
    writeSpeedupCsv(out, *m_speedups);
}

} // namespace shardscope
