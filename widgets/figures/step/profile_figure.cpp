#include "widgets/figures/step/profile_figure.h"

#include "core/output/reports.h"
#include "widgets/canvas/markers.h"
#include "widgets/canvas/rect_painter.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

#include <cmath>

namespace shardscope {
namespace {

constexpr double cellRadius = 3.4;
constexpr double cellReachPx = 8;
constexpr double gapPx = 10;

/// A logarithmic axis cannot show less.
constexpr double leastTotal = 1e-6;

double passMilliseconds(const ProfileCell& cell)
{
    return std::max(leastTotal, 1e3 * (cell.computeSeconds() + cell.gapSeconds));
}

double memoryGiB(const ProfileCell& cell)
{
    return std::max(leastTotal, toGiB(cell.memoryBytes()));
}

QString nameOf(const ProfileCell& cell)
{
    return QStringLiteral("%1, tp %2, batch %3")
        .arg(toQt(cell.device), QString::number(cell.tp), QString::number(cell.batch));
}

Scale layerScale(int layerCount, double widthPx)
{
    Scale scale{.minimum = -0.5, .maximum = layerCount - 0.5, .logarithmic = false, .ticks = {}};
    for (const Tick& tick : roundTicks(0, layerCount - 1, std::clamp(static_cast<int>(widthPx / 50), 2, 10))) {
        if (tick.value == std::floor(tick.value))
            scale.ticks.push_back({tick.value, formatGrouped(std::llround(tick.value))});
    }
    return scale;
}

} // namespace

void ProfileFigure::setCell(std::shared_ptr<const Model> model, std::size_t cell)
{
    m_model = std::move(model);
    m_cell = cell;
    m_series.clear();
    m_tps.clear();
    for (Column& column : m_columns) {
        column.layers.clear();
        column.perLayer.forgetLayout();
        column.trend.forgetLayout();
    }
    if (!m_model)
        return;

    const ProfileTable& table = m_model->profiles;
    for (std::size_t index = 0; index < table.size(); ++index) {
        if (table[index].device == table[cell].device)
            m_series.push_back(index);
    }
    std::ranges::sort(m_series, {}, [&](std::size_t index) { return std::pair(table[index].tp, table[index].batch); });
    for (const std::size_t index : m_series) {
        if (m_tps.empty() || m_tps.back() != table[index].tp)
            m_tps.push_back(table[index].tp);
    }

    auto& [time, memory] = m_columns;
    time.quantity = QStringLiteral("time (ms)");
    time.totalOf = passMilliseconds;

    memory.quantity = QStringLiteral("memory (GiB)");
    memory.totalOf = memoryGiB;

    const std::vector<double> parameterBytes = profiledParameterBytes(*m_model);
    for (int layer = 0; layer < std::ssize(parameterBytes); ++layer) {
        const MemorySplit split = splitMemory(table, table[cell], layer, parameterBytes[layer]);
        time.layers.push_back({1e3 * table[cell].layerSeconds[layer], 0});
        memory.layers.push_back({toGiB(split.fixedBytes), toGiB(table[cell].batch * split.bytesPerSample)});
    }
    time.layers.back()[1] = 1e3 * table[cell].gapSeconds;
}

QString ProfileFigure::subtitle() const
{
    return QStringLiteral("%1 on %2").arg(toQt(m_model->name), nameOf(cell()));
}

QColor ProfileFigure::colorOfTp(int tp, const Theme& theme) const
{
    // For a line, the ramp's yellow end is too pale on white, and its violet end too dim on black.
    const auto index = static_cast<int>(std::ranges::find(m_tps, tp) - m_tps.begin());
    return rampColor(index + (theme.dark ? 1 : 0), static_cast<int>(m_tps.size()) + 1, theme);
}

std::array<Fill, 2> ProfileFigure::fillsOf(const Column& column, const Theme& theme) const
{
    if (&column == &m_columns.front())
        return {fillOf(TimeCategory::Gemm, theme), fillOf(TimeCategory::OtherCompute, theme)};
    return {fillOf(MemoryUse::Optimizer, theme), fillOf(MemoryUse::Activations, theme)};
}

std::vector<LegendEntry> ProfileFigure::legend(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    const std::array<Fill, 2> time = fillsOf(m_columns.front(), theme);
    const std::array<Fill, 2> memory = fillsOf(m_columns.back(), theme);
    std::vector<LegendEntry> entries{swatchOf(QStringLiteral("Forward + backward"), time[0])};
    if (cell().gapSeconds > 0)
        entries.push_back(swatchOf(QStringLiteral("Gap"), time[1]));
    entries.push_back(swatchOf(QStringLiteral("Fixed"), memory[0]));
    entries.push_back(swatchOf(QStringLiteral("Grows with the batch"), memory[1]));
    for (const int tp : m_tps)
        entries.push_back({QStringLiteral("tp %1").arg(tp), colorOfTp(tp, theme), Symbol::Line});
    for (const bool synthetic : {false, true}) {
        if (std::ranges::any_of(m_series,
                                [&](std::size_t index) { return m_model->profiles[index].synthetic == synthetic; }))
            entries.push_back({synthetic ? QStringLiteral("Derived") : QStringLiteral("Measured"), theme.muted,
                               synthetic ? Symbol::Hollow : Symbol::Marker});
    }
    return entries;
}

void ProfileFigure::layOut(Column& column, QRectF above, QRectF below, const Theme& theme) const
{
    const int ticks = std::clamp(static_cast<int>(above.height() / 40), 2, 6);
    double tallest = leastTotal;
    for (const auto& [lower, upper] : column.layers)
        tallest = std::max(tallest, lower + upper);
    column.perLayer.layOut(
        {QStringLiteral("Layer"), layerScale(static_cast<int>(column.layers.size()), above.width()), true},
        {"Layer " + column.quantity, linearScale(tallest, ticks), false, &column == &m_columns.front()}, above, theme);

    const auto rangeOf = [this](const auto& figure) {
        const auto [least, most] =
            std::ranges::minmax(m_series, {}, [&](std::size_t index) { return figure(m_model->profiles[index]); });
        return std::pair<double, double>(figure(m_model->profiles[least]), figure(m_model->profiles[most]));
    };
    const auto [fewest, most] = rangeOf([](const ProfileCell& other) { return other.batch; });
    const auto [smallest, largest] = rangeOf(column.totalOf);
    column.trend.layOut({QStringLiteral("Batch size"), doublingScale(fewest, most), false, false},
                        {"Model " + column.quantity, logScale(smallest, largest, ticks + 1), false, false}, below,
                        theme);
}

void ProfileFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    const QSizeF panel((area.width() - gapPx) / 2, (area.height() - gapPx) / 2);
    QPointF corner = area.topLeft();
    for (Column& column : m_columns) {
        const QRectF above(corner, panel);
        if (!column.perLayer.isLaidOutFor(above, theme))
            layOut(column, above, above.translated(0, panel.height() + gapPx), theme);
        paintLayers(painter, column, theme);
        paintTrend(painter, column, theme);
        corner.rx() += panel.width() + gapPx;
    }
}

void ProfileFigure::paintLayers(QPainter& painter, const Column& column, const Theme& theme) const
{
    const Chart& chart = column.perLayer;
    chart.paint(painter);
    const auto layers = static_cast<int>(column.layers.size());
    // Narrow gaps would beat against the pixels.
    const double half = chart.plotArea().width() / layers < 5 ? 0.5 : 0.38;
    const std::array<Fill, 2> fills = fillsOf(column, theme);
    RectPainter rects(painter);
    for (int layer = 0; layer < layers; ++layer) {
        const auto [lower, upper] = column.layers[layer];
        rects.fillSnapped(chart.cut({chart.position(layer - half, lower), chart.position(layer + half, 0)}), fills[0]);
        rects.fillSnapped(chart.cut({chart.position(layer - half, lower + upper), chart.position(layer + half, lower)}),
                          fills[1]);
    }
}

void ProfileFigure::paintTrend(QPainter& painter, const Column& column, const Theme& theme) const
{
    column.trend.paint(painter);
    const auto positionOf = [&](const ProfileCell& other) {
        return column.trend.position(other.batch, column.totalOf(other));
    };
    const ProfileCell* before = nullptr;
    for (const std::size_t index : m_series) {
        const ProfileCell& other = m_model->profiles[index];
        painter.setPen(QPen(colorOfTp(other.tp, theme), 1.4));
        if (before != nullptr && before->tp == other.tp)
            painter.drawLine(positionOf(*before), positionOf(other));
        before = &other;
    }
    for (const std::size_t index : m_series) {
        const ProfileCell& other = m_model->profiles[index];
        painter.setPen(QPen(colorOfTp(other.tp, theme), 1.4));
        painter.setBrush(other.synthetic ? theme.panel : colorOfTp(other.tp, theme));
        painter.drawEllipse(positionOf(other), cellRadius, cellRadius);
    }
    paintRing(painter, positionOf(cell()), 2.2 * cellRadius, theme.text);
}

std::optional<std::size_t> ProfileFigure::cellAt(QPointF position) const
{
    std::optional<std::size_t> nearest;
    double reach = cellReachPx;
    for (const Column& column : m_columns) {
        for (const std::size_t index :
             column.trend.isLaidOut() ? std::span(m_series) : std::span<const std::size_t>()) {
            const ProfileCell& other = m_model->profiles[index];
            if (const double distance =
                    QLineF(column.trend.position(other.batch, column.totalOf(other)), position).length();
                distance < reach) {
                reach = distance;
                nearest = index;
            }
        }
    }
    return nearest;
}

QString ProfileFigure::describeLayer(int layer) const
{
    const auto layers = static_cast<int>(cell().layerSeconds.size());
    const auto [fixedGiB, growingGiB] = m_columns[1].layers[layer];
    const ProfiledRole role = profiledRoleOf(layer, layers);
    return QStringLiteral("Layer %1%2: %3%4\n%5 fixed, and %6 for each sample")
        .arg(QString::number(layer), role == ProfiledRole::Body ? QString() : " (" + toQt(keyOf(role)) + ")",
             toQt(formatDuration(fromSeconds(cell().layerSeconds[layer]))),
             role == ProfiledRole::Head ? ", and a gap of " + toQt(formatDuration(fromSeconds(cell().gapSeconds)))
                                        : QString(),
             toQt(formatBytes(fixedGiB * bytesPerGiB)), toQt(formatBytes(growingGiB * bytesPerGiB / cell().batch)));
}

QString ProfileFigure::describeAt(QPointF position) const
{
    if (const std::optional<std::size_t> index = cellAt(position)) {
        const ProfileCell& other = m_model->profiles[*index];
        return QStringLiteral("%1, %2\n%3 ms, %4")
            .arg(nameOf(other), other.synthetic ? "derived" : "measured", toQt(formatNumber(passMilliseconds(other))),
                 toQt(formatBytes(other.memoryBytes())));
    }
    for (const Column& column : m_columns) {
        if (column.perLayer.isLaidOut() && column.perLayer.plotArea().contains(position))
            return describeLayer(std::clamp(static_cast<int>(std::lround(column.perLayer.valuesAt(position).x())), 0,
                                            static_cast<int>(column.layers.size()) - 1));
    }
    return {};
}

void ProfileFigure::writeCsv(std::ostream& out) const
{
    writeProfilesCsv(out, m_model ? *m_model : Model());
}

std::unique_ptr<Figure> ProfileFigure::copyForExport() const
{
    auto copy = std::make_unique<ProfileFigure>();
    copy->setCell(m_model, m_cell);
    return copy;
}

} // namespace shardscope
