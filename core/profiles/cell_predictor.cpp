#include "core/profiles/cell_predictor.h"

#include "core/base/ranges.h"
#include "core/cost/network.h"
#include "core/plan/domains.h"

#include <cmath>
#include <functional>
#include <tuple>

namespace shardscope {
namespace {

template <class Figure>
std::vector<Trend::Point> pointsOf(const ProfileTable& cells, Figure figure)
{
    return mapped(cells, [&](const ProfileCell& cell) {
        return Trend::Point{static_cast<double>(cell.tp), static_cast<double>(cell.batch), std::invoke(figure, cell)};
    });
}

/// By tp and then by batch; of two equally near, the smaller.
const ProfileCell& nearestOf(const ProfileTable& cells, int tp, int batch)
{
    const auto apart = [](double one, double other) { return std::max(one / other, other / one); };
    return *std::ranges::min_element(cells, {}, [&](const ProfileCell& cell) {
        return std::tuple(apart(cell.tp, tp), apart(cell.batch, batch), cell.tp, cell.batch);
    });
}

} // namespace

CellPredictor::CellPredictor(const Model& model, ProfileTable cells, DerivingRule rule, NodeGroup nodes)
    : m_cells(std::move(cells)),
      m_rule(rule),
      m_nodes(std::move(nodes)),
      m_sampleBytes(profiledBytesPerParameter * model.hidden *
                    (model.sequence > 0 ? model.sequence : model.maxSequence))
{
    if (rule == DerivingRule::Doubling)
        return;
    for (int layer = 0; layer < layerCount(model); ++layer)
        m_seconds.emplace_back(
            pointsOf(m_cells, [layer](const ProfileCell& cell) { return cell.layerSeconds[layer]; }));
    m_seconds.emplace_back(pointsOf(m_cells, &ProfileCell::gapSeconds));
    std::vector<Trend::Point> updates = pointsOf(m_cells, &ProfileCell::optimizerSeconds);
    for (Trend::Point& point : updates)
        point.batch = 1;
    m_seconds.emplace_back(updates);
    fitMemory(model);
}

void CellPredictor::fitMemory(const Model& model)
{
    const ProfileTable cells =
        repeatsMemory(m_cells, m_cells.front().device) ? ProfileTable{nearestOf(m_cells, 1, 1)} : m_cells;
    const bool hasOneBatch = std::ranges::count(cells, cells.front().batch, &ProfileCell::batch) == std::ssize(cells);
    const std::vector<double> parameterBytes = profiledParameterBytes(model);
    for (int layer = 0; layer < std::ssize(parameterBytes); ++layer) {
        std::vector<Trend::Point> points =
            pointsOf(cells, [layer](const ProfileCell& cell) { return cell.layerMemoryBytes[layer]; });
        // One batch size cannot show the fixed part, so it is taken from the parameters.
        for (std::size_t cell = 0; hasOneBatch && cell < cells.size(); ++cell)
            points.push_back(
                {points[cell].tp, 0, splitMemory(cells, cells[cell], layer, parameterBytes[layer]).fixedBytes});
        m_memory.emplace_back(points);
    }
}

/// A transformer layer sums its activations over the tp ranks twice going forward, and twice going back.
double CellPredictor::trafficSeconds(int tp, int batch) const
{
    constexpr double sums = 4;
    return sums * collectiveSeconds({TimeCategory::AllReduce, batch * m_sampleBytes,
                                     placementOn(m_nodes, tp, (tp - 1) / m_nodes.devicesPerNode + 1)},
                                    m_nodes);
}

ProfileCell CellPredictor::predict(int tp, int batch) const
{
    ProfileCell cell = nearestOf(m_cells, tp, batch);
    const double factor = static_cast<double>(batch) / cell.batch * cell.tp / tp;
    cell.tp = tp;
    cell.batch = batch;
    cell.synthetic = true;
    if (m_rule == DerivingRule::Doubling) {
        for (double& seconds : cell.layerSeconds)
            seconds *= factor;
        cell.gapSeconds *= factor;
        return cell;
    }

    // Beyond the measured tp, traffic grows at least as the links say: the trend knows nothing of a node's edge.
    const int widest = std::min(tp, std::ranges::max_element(m_cells, {}, &ProfileCell::tp)->tp);
    const double growth = trafficSeconds(tp, batch) - trafficSeconds(widest, batch);
    const auto layers = static_cast<int>(m_memory.size());
    for (int layer = 0; layer < layers; ++layer) {
        const Trend& trend = m_seconds[layer];
        const double unseen = profiledRoleOf(layer, layers) == ProfiledRole::Body
                                  ? growth - (trend.addedAt(tp, batch) - trend.addedAt(widest, batch))
                                  : 0;
        cell.layerSeconds[layer] = trend.at(tp, batch) + std::max(0.0, unseen);
        cell.layerMemoryBytes[layer] = m_memory[layer].at(tp, batch);
    }
    cell.gapSeconds = m_seconds[layers].at(tp, batch);
    cell.optimizerSeconds = m_seconds.back().at(tp, 1);
    return cell;
}

PredictionErrors leaveOneOutErrors(const Model& model, DerivingRule rule, const NodeGroup& nodes)
{
    const auto errorOf = [](double predicted, double measured) {
        return measured > 0 ? std::abs(predicted / measured - 1) : 0;
    };
    PredictionErrors errors;
    for (const ProfileCell& cell : model.profiles) {
        ProfileTable others = filtered(model.profiles, [&](const ProfileCell& other) {
            return &other != &cell && !cell.synthetic && !other.synthetic && other.device == cell.device;
        });
        if (others.empty())
            continue;
        const ProfileCell predicted = CellPredictor(model, std::move(others), rule, nodes).predict(cell.tp, cell.batch);
        const double time =
            errorOf(predicted.computeSeconds() + predicted.gapSeconds, cell.computeSeconds() + cell.gapSeconds);
        const double memory = errorOf(predicted.memoryBytes(), cell.memoryBytes());
        ++errors.cells;
        errors.meanTime += (time - errors.meanTime) / errors.cells;
        errors.meanMemory += (memory - errors.meanMemory) / errors.cells;
        errors.worstTime = std::max(errors.worstTime, time);
        errors.worstMemory = std::max(errors.worstMemory, memory);
    }
    return errors;
}

} // namespace shardscope
