#include "widgets/figures/runs/speedup_figure.h"

#include "core/base/ranges.h"
#include "core/output/reports.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double lineHeight = 14;
/// With less, a value is turned on its side.
constexpr double widthOfValue = 34;
constexpr double valueAxisWidth = 50;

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

int SpeedupFigure::placeBars(const Theme& theme)
{
    const auto groups = mapped(m_models, [&](const ModelSpeedups* model) {
        std::vector<Bar> bars;
        for (const StyleBest& best : std::span(model->bests).subspan(model->baseline == StyleGroup::Base ? 1 : 0)) {
            if (!theme.edits.of(labelOf(best.style)).isHidden)
                bars.push_back({0, model, &best});
        }
        std::ranges::stable_sort(bars, {},
                                 [&](const Bar& bar) { return placeInOrder(toQt(labelOf(bar.best->style)), theme); });
        return bars;
    });
    // One place stays empty between two groups.
    const int places = static_cast<int>(std::ranges::max(mapped(groups, &std::vector<Bar>::size))) + 1;
    m_bars.clear();
    for (int first = 0; const std::vector<Bar>& group : groups) {
        for (int place = first + (places - 1 - static_cast<int>(group.size())) / 2; const Bar& bar : group)
            m_bars.push_back({place++, bar.model, bar.best});
        first += places;
    }
    return places;
}

void SpeedupFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    const double places = placeBars(theme) * static_cast<double>(m_models.size());
    double tallest = 1;
    for (const Bar& bar : m_bars)
        tallest = std::max(tallest, bar.best->speedup.value_or(0));
    // The groups' names are drawn here, since Qt Charts drops those that crowd. A blank tick keeps a line for them.
    area.setBottom(area.bottom() - (allHaveBase() ? 0 : lineHeight));
    const double valueHeight = (area.width() - valueAxisWidth) / places < widthOfValue + 4 ? widthOfValue : lineHeight;
    const double roomForValue = 1 + valueHeight / std::max(valueHeight, area.height() - 2 * lineHeight - valueHeight);
    m_chart.layOut({{}, {.minimum = -1, .maximum = places - 1, .ticks = {{-1, " "}}}, true},
                   {QStringLiteral("Speedup (×)"),
                    linearScale(tallest * roomForValue, std::min(8, static_cast<int>(area.height() / 40)))},
                   area, theme);
    const std::vector<LegendEntry> looks = legend(theme);
    std::vector<Series> all;
    for (const LegendEntry& look : std::span(looks).first(looks.size() - 1)) {
        Series& series = all.emplace_back(Series{look, Series::Form::Bars});
        for (const Bar& bar :
             filtered(m_bars, [&](const Bar& one) { return toQt(labelOf(one.best->style)) == look.label; })) {
            series.values << QPointF(bar.place, bar.best->speedup.value_or(0));
            series.labels << timesText(series.values.back().y());
        }
    }
    all.push_back(lineAcross(m_chart.frame(), Qt::Vertical, 1, looks.back()));
    m_chart.show(std::move(all), {Qt::Vertical, 0.92});
    m_chart.paint(painter);
    paintNames(painter, theme);
}

void SpeedupFigure::paintNames(QPainter& painter, const Theme& theme) const
{
    const QRectF plot = m_chart.plotArea();
    QRectF line(plot.left(), plot.bottom() + 4, plot.width() / static_cast<double>(m_models.size()), lineHeight);
    const bool areLong = std::ranges::any_of(m_models, [&](const ModelSpeedups* model) {
        return textWidth(toQt(model->label), theme.font()) > line.width() - 4;
    });
    painter.setFont(theme.font(areLong ? 9 : 11));
    for (const ModelSpeedups* model : m_models) {
        painter.setPen(theme.text);
        paintText(painter, line, Qt::AlignHCenter, elided(toQt(model->label), painter.font(), line.width() - 4));
        painter.setPen(theme.muted);
        if (!allHaveBase())
            paintText(painter, line.translated(0, lineHeight), Qt::AlignHCenter,
                      elided(QStringLiteral("over ") + toQt(labelOf(model->baseline.value_or(StyleGroup::Base))),
                             painter.font(), line.width() - 4));
        line.translate(line.width(), 0);
    }
}

const SpeedupFigure::Bar* SpeedupFigure::barAt(QPointF position) const
{
    return firstWhere(m_bars, [&](const Bar& bar) {
        return m_chart.barAt(toQt(labelOf(bar.best->style)), bar.place)
            .adjusted(0, -lineHeight, 0, 0)
            .contains(position);
    });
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
