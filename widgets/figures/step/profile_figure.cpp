#include "widgets/figures/step/profile_figure.h"

#include "core/output/reports.h"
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

std::array<LegendEntry, 2> ProfileFigure::looksOf(const Column& column, const Theme& theme) const
{
    if (&column == &m_columns.front())
        return {swatchOf(QStringLiteral("Forward + backward"), fillOf(TimeCategory::Gemm, theme)),
                swatchOf(QStringLiteral("Gap"), fillOf(TimeCategory::OtherCompute, theme))};
    return {swatchOf(QStringLiteral("Fixed"), fillOf(MemoryUse::Optimizer, theme)),
            swatchOf(QStringLiteral("Grows with the batch"), fillOf(MemoryUse::Activations, theme))};
}

std::vector<LegendEntry> ProfileFigure::legend(const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    const std::array<LegendEntry, 2> time = looksOf(m_columns.front(), theme);
    std::vector<LegendEntry> entries(time.begin(), time.begin() + (cell().gapSeconds > 0 ? 2 : 1));
    std::ranges::move(looksOf(m_columns.back(), theme), std::back_inserter(entries));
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
        if (!column.perLayer.isLaidOutFor(above, theme)) {
            layOut(column, above, above.translated(0, panel.height() + gapPx), theme);
            showLayers(column, theme);
            showTrend(column, theme);
        }
        column.perLayer.paint(painter);
        column.trend.paint(painter);
        corner.rx() += panel.width() + gapPx;
    }
}

void ProfileFigure::showLayers(Column& column, const Theme& theme) const
{
    const std::array<LegendEntry, 2> looks = looksOf(column, theme);
    std::vector<Series> parts{{looks[0], Series::Form::Bars}, {looks[1], Series::Form::Bars}};
    for (double layer = 0; const auto& [lower, upper] : column.layers) {
        parts[0].values << QPointF(layer, lower);
        parts[1].values << QPointF(layer++, upper);
    }
    // Narrow gaps would beat against the pixels.
    const bool areNarrow = column.perLayer.plotArea().width() / static_cast<double>(column.layers.size()) < 5;
    column.perLayer.show(std::move(parts), {Qt::Vertical, areNarrow ? 1 : 0.76});
}

void ProfileFigure::showTrend(Column& column, const Theme& theme) const
{
    using Symbol = LegendEntry::Symbol;
    const auto valuesOf = [&](const ProfileCell& other) { return QPointF(other.batch, column.totalOf(other)); };
    std::vector<Series> all;
    for (const int tp : m_tps) {
        const auto seriesOf = [&](Symbol symbol, const char* role) {
            return Series{.look = {QStringLiteral("tp %1").arg(tp), colorOfTp(tp, theme), symbol},
                          .form = symbol == Symbol::Line ? Series::Form::Line : Series::Form::Points,
                          .markerRadius = cellRadius,
                          .role = role};
        };
        std::array parts{seriesOf(Symbol::Line, ""), seriesOf(Symbol::Marker, "Measured"),
                         seriesOf(Symbol::Hollow, "Derived")};
        for (const std::size_t index : m_series) {
            if (const ProfileCell& other = m_model->profiles[index]; other.tp == tp) {
                parts[0].values << valuesOf(other);
                parts[other.synthetic ? 2 : 1].values << valuesOf(other);
            }
        }
        std::ranges::move(parts, std::back_inserter(all));
    }
    all.push_back({.look = {{}, theme.text, Symbol::Ring},
                   .form = Series::Form::Points,
                   .values = {valuesOf(cell())},
                   .markerRadius = 2.2 * cellRadius});
    column.trend.show(std::move(all));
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
