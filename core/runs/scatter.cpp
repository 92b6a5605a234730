#include "core/runs/scatter.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace shardscope {
namespace {

constexpr std::string_view noValue = "none";

ScatterAxes axesFor(const RunTable& table, const Rows& rows, Objective objective)
{
    const auto anyHas = [&](RunColumn column) {
        return std::ranges::any_of(
            rows, [&](std::size_t row) { return numberAt(table.runs[row], column, table.budget).has_value(); });
    };
    const bool countsTokens = std::ranges::all_of(rows, [&](std::size_t row) {
        const std::optional<RunDetails>& details = table.runs[row].details;
        return details && details->countsTokens;
    });
    const RunColumn speed = countsTokens ? RunColumn::TokenRate : RunColumn::Throughput;
    const RunColumn wanted = columnOf(objective, table.budget);
    const bool isOwnAxis = wanted != RunColumn::Throughput && wanted != RunColumn::Memory && anyHas(wanted);
    return {isOwnAxis ? wanted : speed,
            rows.empty() || anyHas(RunColumn::Memory) ? RunColumn::Memory : columnOf(SettingId::Gpus)};
}

void colourByName(Scatter& scatter)
{
    std::vector<std::string>& names = scatter.colours;
    for (ScatterPoint& point : scatter.points) {
        const std::string_view name = nameAt(scatter.table->runs[point.row], scatter.colouredBy);
        const std::size_t index = std::ranges::find(names, name) - names.begin();
        if (index == names.size() && index < mostColours)
            names.emplace_back(index + 1 < mostColours ? name : "others");
        point.colour = static_cast<std::uint8_t>(std::min(index, mostColours - 1));
    }
}

/// The least value of each colour. Counts get runs of neighbouring values, and figures get round steps.
std::vector<double> colourEdges(const std::set<double>& few, Extent extent, RunColumn column, std::size_t colours)
{
    std::vector<double> edges;
    if (few.size() <= colours || !holdsFigure(column)) {
        const std::size_t each = (few.size() + colours - 1) / colours;
        for (std::size_t index = 0; const double value : few) {
            if (index++ % each == 0)
                edges.push_back(value);
        }
        return edges;
    }
    constexpr double widestLinear = 30;
    const bool isWide = column != RunColumn::Mfu && column != RunColumn::Throughput && column != RunColumn::TokenRate &&
                        extent.smallest > 0 && extent.largest > widestLinear * extent.smallest;
    const int count = static_cast<int>(colours) - 1;
    edges.push_back(extent.smallest);
    for (const Tick& tick : isWide ? logScale(extent.smallest, extent.largest, count).ticks
                                   : roundTicks(extent.smallest, extent.largest, count)) {
        if (tick.value > extent.smallest && tick.value < extent.largest && edges.size() < colours)
            edges.push_back(tick.value);
    }
    return edges;
}

std::string labelOfColour(std::span<const double> edges, std::size_t index, const std::set<double>& few,
                          RunColumn column)
{
    const bool isLast = index + 1 == edges.size();
    if (holdsFigure(column) && few.size() > edges.size()) {
        const auto brief = [](double value) {
            return value >= 1e4 ? formatCompact(value) : fmt::format("{:.4g}", value);
        };
        if (isLast)
            return "≥ " + brief(edges[index]);
        return index == 0 ? "< " + brief(edges[1]) : fmt::format("{}–{}", brief(edges[index]), brief(edges[index + 1]));
    }
    const double last = *std::prev(isLast ? few.end() : few.find(edges[index + 1]));
    return formatValue(edges[index], column) + (last > edges[index] ? "–" + formatValue(last, column) : "");
}

void colourByValue(Scatter& scatter)
{
    const RunColumn column = scatter.colouredBy;
    const RunTable& table = *scatter.table;
    std::vector<std::optional<double>> values;
    values.reserve(scatter.points.size());
    std::set<double> few;
    Extent extent;
    bool anyLacks = false;
    for (const ScatterPoint& point : scatter.points) {
        const std::optional<double>& value = values.emplace_back(numberAt(table.runs[point.row], column, table.budget));
        anyLacks = anyLacks || !value;
        if (!value)
            continue;
        extent.include(*value);
        if (few.size() <= mostColours || !holdsFigure(column))
            few.insert(*value);
    }
    const std::vector<double> edges =
        few.empty() ? std::vector<double>() : colourEdges(few, extent, column, mostColours);
    for (std::size_t index = 0; index < edges.size(); ++index)
        scatter.colours.push_back(labelOfColour(edges, index, few, column));
    if (anyLacks)
        scatter.colours.emplace_back(noValue);
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::optional<double>& value = values[index];
        const auto colour = value ? std::ranges::upper_bound(edges, *value) - edges.begin() - 1 : std::ssize(edges);
        scatter.points[index].colour = static_cast<std::uint8_t>(colour);
    }
}

void findCapacity(Scatter& scatter)
{
    const RunTable& table = *scatter.table;
    const RunSource* before = nullptr;
    scatter.usableBytes = table.usableBytes();
    scatter.headroom = table.headroom;
    for (const std::size_t row : scatter.rows) {
        const Shared<RunSource>& source = table.runs[row].source;
        if (!source.isSet() || &*source == before)
            continue;
        const std::optional<double> bytes = usableOf(source->capacityBytes, source->headroom);
        if (before != nullptr && bytes != scatter.usableBytes) {
            scatter.usableBytes.reset();
            return;
        }
        scatter.usableBytes = bytes;
        scatter.headroom = source->headroom;
        before = &*source;
    }
}

/// Works out all that follows from the rows and the axes.
void place(Scatter& scatter)
{
    const std::vector<Run>& runs = scatter.table->runs;
    scatter.points.reserve(scatter.rows.size());
    bool hasOneModel = true;
    for (const std::size_t row : scatter.rows) {
        const Run& run = runs[row];
        hasOneModel = hasOneModel && run.model == runs[scatter.rows.front()].model;
        scatter.overflowing += run.overflows() ? 1 : 0;
        scatter.failed += run.failed() && !run.hasOnlyMemory() ? 1 : 0;
        scatter.hasSynthetic = scatter.hasSynthetic || run.isSynthetic();
        if (const std::optional<std::array<double, 2>> at = scatter.placeOf(run)) {
            const auto [x, y] = *at;
            scatter.points.push_back({static_cast<float>(x), static_cast<float>(y), static_cast<std::uint32_t>(row),
                                      run.style(), 0, run.overflows()});
            scatter.x.include(x);
            scatter.y.include(y);
            scatter.hasStyle[run.style()] = true;
        }
    }
    // A front across different models would compare unlike things.
    const bool showsSpeed = scatter.axes.x == RunColumn::Throughput || scatter.axes.x == RunColumn::TokenRate;
    if (hasOneModel)
        scatter.front =
            paretoFront(runs, scatter.rows,
                        {showsSpeed ? Objective::Throughput : scatter.objective, scatter.table->budget.failures});
    if (!scatter.front.empty())
        scatter.best = scatter.objective == Objective::Memory ? scatter.front.front() : scatter.front.back();
    findCapacity(scatter);
}

void placeAsPartOf(const Scatter& whole, Scatter& part)
{
    part.table = whole.table;
    part.objective = whole.objective;
    part.colouredBy = whole.colouredBy;
    part.colours = whole.colours;
    place(part);
    for (auto same = whole.points.begin(); ScatterPoint & point : part.points) {
        same =
            std::find_if(same, whole.points.end(), [&](const ScatterPoint& other) { return other.row >= point.row; });
        point.colour = same != whole.points.end() && same->row == point.row ? same->colour : 0;
    }
}

/// Finds the series of most of its points in one pass, by Boyer and Moore's vote.
struct DensityCell {
    std::uint32_t point = 0;
    std::uint32_t count = 0;
    std::uint16_t lead = 0;
    std::uint8_t series = 0;
    bool overflows = true;

    void add(const ScatterPoint& added, std::uint32_t index)
    {
        if (added.overflows && !overflows)
            return;
        if (!added.overflows && overflows)
            *this = {.overflows = false};
        ++count;
        // Written without branches, since in a crowd they cannot be foreseen.
        const auto itsSeries = static_cast<std::uint8_t>(added.colour * enumCount<ParallelismStyle> +
                                                         static_cast<std::size_t>(added.style));
        point = lead == 0 ? index : point;
        series = lead == 0 ? itsSeries : series;
        lead = static_cast<std::uint16_t>(std::min(lead + 2 * static_cast<int>(series == itsSeries) - 1, 0xffff));
    }
};

/// Scale::fractionOf with its constants worked out once, in floats.
class QuickScale {
public:
    explicit QuickScale(const Scale& scale)
        : m_logarithmic(scale.logarithmic),
          m_minimum(static_cast<float>(scale.minimum)),
          m_perUnit(static_cast<float>(
              1 / (scale.logarithmic ? std::log(scale.maximum / scale.minimum) : scale.maximum - scale.minimum)))
    {
    }

    float fractionOf(float value) const
    {
        return (m_logarithmic ? std::log(value / m_minimum) : value - m_minimum) * m_perUnit;
    }

private:
    bool m_logarithmic;
    float m_minimum;
    float m_perUnit;
};

} // namespace

std::optional<std::array<double, 2>> Scatter::placeOf(const Run& run) const
{
    const std::optional<double> across = numberAt(run, axes.x, table->budget);
    const std::optional<double> up = numberAt(run, axes.y, table->budget);
    return across && up && !run.failed() ? std::optional(std::array{*across, *up}) : std::nullopt;
}

Scatter scatterOf(std::shared_ptr<const RunTable> table, Rows rows, Objective objective, RunColumn colouredBy)
{
    Scatter scatter;
    scatter.table = std::move(table);
    scatter.rows = std::move(rows);
    if (!std::ranges::is_sorted(scatter.rows))
        std::ranges::sort(scatter.rows);
    scatter.axes = axesFor(*scatter.table, scatter.rows, objective);
    scatter.colouredBy = colouredBy;
    scatter.objective = objective;
    place(scatter);
    if (holdsName(colouredBy))
        colourByName(scatter);
    else if (colouredBy != RunColumn::Style)
        colourByValue(scatter);
    return scatter;
}

Scatter partOf(const Scatter& whole, Rows rows)
{
    Scatter part;
    part.rows = std::move(rows);
    part.axes = whole.axes;
    placeAsPartOf(whole, part);
    return part;
}

std::vector<Scatter> facetsOf(const Scatter& whole)
{
    std::vector<Scatter> facets;
    for (const std::size_t row : whole.rows) {
        const std::string& model = whole.table->runs[row].model;
        auto facet = std::ranges::find(facets, model, &Scatter::facet);
        if (facet == facets.end()) {
            if (facets.size() == mostFacets)
                return {};
            facet = facets.emplace(facet);
            facet->facet = model;
        }
        facet->rows.push_back(row);
    }
    if (facets.size() < 2)
        return {};
    for (Scatter& facet : facets) {
        facet.axes = axesFor(*whole.table, facet.rows, whole.objective);
        placeAsPartOf(whole, facet);
    }
    std::erase_if(facets, [](const Scatter& facet) { return facet.points.empty(); });
    return facets;
}

PointsInView pointsInView(std::span<const ScatterPoint> points, const Scale& x, const Scale& y,
                          std::array<int, 2> cells)
{
    const QuickScale across(x);
    const QuickScale up(y);
    const auto [columns, rows] = cells;
    const auto cellAt = [](float fraction, int count) {
        return std::min(count - 1, static_cast<int>(fraction * static_cast<float>(count)));
    };

    std::vector<DensityCell> grid(points.size() > mostMarkers ? static_cast<std::size_t>(columns) * rows : 0);
    std::vector<PlacedPoint> placed;
    for (std::uint32_t index = 0; index < points.size(); ++index) {
        const ScatterPoint& point = points[index];
        const PlacedPoint place{across.fractionOf(point.x), up.fractionOf(point.y), index};
        if (const bool isInView = place.x >= 0 && place.x <= 1 && place.y >= 0 && place.y <= 1; !isInView)
            continue;
        if (placed.size() <= mostMarkers)
            placed.push_back(place);
        if (!grid.empty())
            grid[cellAt(place.y, rows) * columns + cellAt(place.x, columns)].add(point, index);
    }
    if (placed.size() <= mostMarkers) {
        std::ranges::stable_partition(placed, [&](const PlacedPoint& place) { return points[place.point].overflows; });
        return {std::move(placed), false};
    }
    placed.clear();
    const auto centreOf = [](int cell, int count) {
        return (static_cast<float>(cell) + 0.5F) / static_cast<float>(count);
    };
    for (int index = 0; const DensityCell& cell : grid) {
        if (cell.count > 0)
            placed.push_back(
                {centreOf(index % columns, columns), centreOf(index / columns, rows), cell.point, cell.count});
        ++index;
    }
    return {std::move(placed), true};
}

} // namespace shardscope
