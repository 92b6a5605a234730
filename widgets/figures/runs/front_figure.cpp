#include "widgets/figures/runs/front_figure.h"

#include "core/base/text.h"
#include "core/runs/scatter.h"
#include "widgets/figures/runs/tradeoff_figure.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr std::size_t mostLayoutsDrawn = 4;
constexpr double planRadius = 2.8;

QPointF valuesOf(const Run& run)
{
    const ServedRates rates = ratesOf(run);
    return {rates.tokensPerSPerUser, rates.tokensPerSPerGpu};
}

/// Its two ends come first, then the layouts with most of the front, and then the best of the others.
Rows layoutsWorthDrawing(std::span<const Run> runs, const Findings& findings)
{
    const auto isAlike = [&](std::size_t one) {
        return [&runs, one](std::size_t other) { return haveSameLayout(runs[one], runs[other]); };
    };
    Rows wanted = findings.front;
    std::ranges::stable_sort(wanted, std::greater(), [&](std::size_t row) {
        return std::pair(row == findings.front.back()    ? 2
                         : row == findings.front.front() ? 1
                                                         : 0,
                         std::ranges::count_if(findings.front, isAlike(row)));
    });
    append(wanted, findings.best);
    Rows chosen;
    for (const std::size_t row : wanted) {
        if (chosen.size() < mostLayoutsDrawn && std::ranges::none_of(chosen, isAlike(row)))
            chosen.push_back(row);
    }
    std::ranges::sort(chosen);
    return chosen;
}

} // namespace

void FrontFigure::setTable(std::shared_ptr<const RunTable> table, const LatencyLimits& limits)
{
    m_table = std::move(table);
    m_limits = limits;
    m_layouts.clear();
    if (!m_table)
        return;
    const std::vector<Run>& runs = m_table->runs;
    const Findings within = servingFindingsOf(runs, limits, mostLayoutsDrawn);
    m_front = m_others = within.front;
    for (const std::size_t chosen :
         layoutsWorthDrawing(runs, within.front.empty() ? servingFindingsOf(runs, {}, mostLayoutsDrawn) : within)) {
        Rows& rows = m_layouts.emplace_back();
        for (std::size_t row = 0; row < runs.size(); ++row) {
            if (haveSameLayout(runs[row], runs[chosen]))
                rows.push_back(row);
        }
        std::erase_if(m_others, [&](std::size_t row) { return hasItem(rows, row); });
    }
}

QString FrontFigure::subtitle() const
{
    return toQt(listed({m_table->name, m_limits.any() ? "within " + describe(m_limits) : ""}));
}

std::unique_ptr<Figure> FrontFigure::copyForExport() const
{
    auto copy = std::make_unique<FrontFigure>();
    copy->setTable(m_table, m_limits);
    copy->setCurrent(m_current);
    return copy;
}

LegendEntry FrontFigure::lookOf(std::size_t layout, const Theme& theme) const
{
    return {toQt(describeLayout(m_table->runs[m_layouts[layout].front()])),
            categoryColor(static_cast<int>(layout), theme), LegendEntry::Symbol::MarkedLine,
            static_cast<ParallelismStyle>(layout)};
}

std::vector<Series> FrontFigure::seriesOf(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    const auto pointsOf = [this](const Rows& rows) {
        QPolygonF points;
        for (const std::size_t row : rows)
            points << valuesOf(m_table->runs[row]);
        return points;
    };
    std::vector<Series> all;
    all.reserve(m_layouts.size());
    for (std::size_t layout = 0; layout < m_layouts.size(); ++layout)
        all.push_back(
            {.look = lookOf(layout, theme), .values = pointsOf(m_layouts[layout]), .markerRadius = planRadius});
    if (!m_others.empty())
        all.push_back({.look = {QStringLiteral("Other layouts"), theme.muted, Symbol::Marker,
                                static_cast<ParallelismStyle>(mostLayoutsDrawn)},
                       .form = Series::Form::Points,
                       .values = pointsOf(m_others),
                       .markerRadius = planRadius});
    if (m_front.size() > 1)
        all.push_back({.look = {m_limits.any() ? QStringLiteral("Front within the limits") : QStringLiteral("Front"),
                                theme.text, Symbol::DashedLine},
                       .values = pointsOf(m_front)});
    if (m_current && showsCurrent())
        all.push_back({.look = {QStringLiteral("Current"), theme.text, Symbol::Ring},
                       .form = Series::Form::Points,
                       .values = QPolygonF() << valuesOf(*m_current)});
    return all;
}

std::vector<LegendEntry> FrontFigure::legend(const Theme& theme) const
{
    std::vector<LegendEntry> entries = mapped(seriesOf(theme), &Series::look);
    if (m_limits.tokenSeconds > 0)
        entries.push_back({QStringLiteral("Limit per token"), theme.danger, LegendEntry::Symbol::DashedLine});
    return entries;
}

void FrontFigure::layOut(QRectF area, const Theme& theme)
{
    Extent users;
    Extent gpus;
    for (const Series& series : seriesOf(theme)) {
        for (const QPointF point : series.values) {
            users.include(point.x());
            gpus.include(point.y());
        }
    }
    if (m_limits.tokenSeconds > 0)
        users.include(1 / m_limits.tokenSeconds);
    const auto axisOf = [](const QString& title, const Extent& extent, double ticks) {
        return Axis{title, linearScale(extent.largest, std::clamp(static_cast<int>(ticks), 2, 8)), false, true,
                    extent.smallest};
    };
    m_chart.layOut(axisOf(QStringLiteral("Tokens/s per user"), users, area.width() / 70),
                   axisOf(QStringLiteral("Tokens/s per GPU"), gpus, area.height() / 40), area, theme);
}

void FrontFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    layOut(area, theme);
    std::vector<Series> all = seriesOf(theme);
    if (m_limits.tokenSeconds > 0)
        all.insert(all.begin(),
                   lineAcross(m_chart.frame(), Qt::Horizontal, 1 / m_limits.tokenSeconds, legend(theme).back()));
    m_chart.show(std::move(all));
    m_chart.paint(painter);
}

const Run* FrontFigure::runUnder(QPointF position) const
{
    if (isEmpty() || !m_chart.isLaidOut())
        return nullptr;
    Rows drawn = m_others;
    for (const Rows& rows : m_layouts)
        append(drawn, rows);
    const auto distanceTo = [&](std::size_t row) {
        const QPointF values = valuesOf(m_table->runs[row]);
        return QLineF(m_chart.position(values.x(), values.y()), position).length();
    };
    const std::size_t nearest = std::ranges::min(drawn, {}, distanceTo);
    return distanceTo(nearest) <= 3 * planRadius ? &m_table->runs[nearest] : nullptr;
}

QString FrontFigure::describeAt(QPointF position) const
{
    const Run* run = runUnder(position);
    if (run == nullptr)
        return {};
    const ServedRates rates = ratesOf(*run);
    return QStringLiteral("%1\n%2 tokens/s per GPU, %3 per user\nFirst token after %4%5")
        .arg(toQt(describeStrategy(*run)), toQt(formatCompact(rates.tokensPerSPerGpu)),
             toQt(formatNumber(rates.tokensPerSPerUser)), toQt(formatDuration(fromSeconds(rates.firstTokenSeconds))),
             m_limits.areKeptBy(*run) ? QString() : QStringLiteral("\nBeyond the limits"));
}

std::unique_ptr<Figure> gridFigureOf(const std::shared_ptr<const RunTable>& grid, const Run& current)
{
    if (current.serves()) {
        auto front = std::make_unique<FrontFigure>();
        front->setTable(grid);
        front->setCurrent(current);
        return front;
    }
    auto tradeoff = std::make_unique<TradeoffFigure>();
    tradeoff->showsGrid();
    tradeoff->setTable(grid, Objective::Throughput);
    tradeoff->setCurrent(current);
    return tradeoff;
}

} // namespace shardscope
