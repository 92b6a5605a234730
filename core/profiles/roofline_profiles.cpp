#include "core/base/ranges.h"
#include "core/engine/pass.h"
#include "core/plan/validity.h"
#include "core/profiles/derived_profiles.h"
#include "core/scenario/fields.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

ProfileCell predictCell(const Scenario& scenario, std::string label)
{
    const Plan plan = expand(scenario, statedSplit(scenario));
    LayerCache cache(scenario);
    StageBuilder builder(cache);
    const Stage& stage = builder.build(scenario, plan, Detail::TotalsOnly).front();

    const int rows = layerCount(scenario.model) + 2;
    ProfileCell cell{.device = std::move(label),
                     .tp = scenario.strategy.tp,
                     .batch = scenario.strategy.microBatch,
                     .layerSeconds = std::vector<double>(rows),
                     .layerMemoryBytes = std::vector<double>(rows),
                     .optimizerSeconds = toSeconds(timeUpdate(stage, stage.sums).length),
                     .synthetic = true};
    for (const StageLayer& layer : stage.chunks.front()->layers) {
        const LayerProgram& program = layer.program();
        const int row = layer.number != noLayer ? layer.number + 1 : layer.precedesJoin ? 0 : rows - 1;
        cell.layerSeconds[row] += toSeconds(layer.timed->forward->length + layer.timed->backward->length);
        cell.layerMemoryBytes[row] += program.keptBytes + program.keptLogitBytes + program.workingLogitBytes;
        for (const ParameterClass of : allOf<ParameterClass>())
            cell.layerMemoryBytes[row] += program.state[of].total();
    }
    return cell;
}

Model withProfiledLayers(const Model& model, int sequence)
{
    std::vector<double> rowBytes;
    const auto addRows = [&](const std::vector<Block>& blocks, int count) {
        double bytes = sumOf(blocks, [&](const Block& block) {
            return profiledBytesPerParameter * static_cast<double>(parameterCount(model, block));
        });
        rowBytes.insert(rowBytes.end(), count, bytes);
    };
    addRows(model.input, 1);
    for (const LayerGroup& group : model.layers)
        addRows(group.blocks, group.repeat);
    addRows(model.output, 1);
    if (std::ssize(rowBytes) > maxLayers || std::ranges::max(rowBytes) > maxLayerBytes)
        throw InputError(model.name, {}, "the model is too large to be written as profiles", "Simulate it as it is");

    Model profiled;
    profiled.name = model.name;
    profiled.source = "Layer profiles from the roofline model";
    profiled.hidden = model.hidden;
    profiled.maxSequence = profiled.sequence = sequence;
    const double idleBytes =
        profiledBytesPerParameter * static_cast<double>(parameterCount(model) - activeParameterCount(model));
    setProfiledLayers(profiled, rowBytes,
                      1 - idleBytes / std::max(1.0, std::accumulate(rowBytes.begin() + 1, rowBytes.end() - 1, 0.0)));
    return profiled;
}

} // namespace

Model rooflineProfiles(Scenario scenario, std::span<const int> tps, std::span<const int> batches, Warnings& warnings)
{
    Model profiled = withProfiledLayers(scenario.model, scenario.workload.sequence);
    scenario.workload.mode = Mode::Train;
    scenario.strategy = {};
    const Cluster cluster = scenario.cluster;
    for (const int tp : tps) {
        for (int index = 0; index < std::ssize(cluster.groups); ++index) {
            const NodeGroup& group = cluster.groups[index];
            scenario.cluster.groups = {group};
            scaleTo(scenario.cluster, tp);
            scenario.strategy.tp = tp;
            scenario.strategy.microBatch = scenario.workload.globalBatch = 1;
            if (const std::vector<Violation> broken = violations(scenario); !broken.empty() && tp > 1) {
                warnings.push_back(fmt::format("tp {} is left out: {}", tp, broken.front().cause));
                break;
            }
            requireValid(scenario);
            for (const int batch : batches) {
                scenario.strategy.microBatch = scenario.workload.globalBatch = batch;
                if (findCell(profiled.profiles, group.device.name, tp, batch) == nullptr)
                    profiled.profiles.push_back(predictCell(scenario, shortNameOf(cluster, index)));
            }
        }
    }
    sortCells(profiled.profiles);
    return profiled;
}

} // namespace shardscope
