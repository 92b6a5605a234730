#include "core/analysis/synthetic_profiles.h"

#include "core/engine/pass.h"
#include "core/scenario/validity.h"

namespace shardscope {
namespace {

ProfileCell predictCell(const Scenario& scenario)
{
    requireValid(scenario);
    const Plan plan = expand(scenario, statedSplit(scenario));
    LayerCache cache(scenario);
    StageBuilder builder(cache);
    const Stage& stage = builder.build(scenario, plan, Detail::TotalsOnly).front();

    ProfileCell cell;
    cell.tp = scenario.strategy.tp;
    cell.batch = scenario.strategy.microBatch;
    cell.synthetic = true;
    cell.optimizerSeconds = toSeconds(timeUpdate(stage, stage.sums).length);
    for (const StageLayer& layer : stage.chunks.front()->layers) {
        const LayerProgram& program = layer.timed->program;
        cell.layerSeconds.push_back(toSeconds(layer.timed->forward->length + layer.timed->backward->length));
        cell.layerMemoryBytes.push_back(program.state[ParameterClass::Common].total() +
                                        program.state[ParameterClass::Expert].total() + program.keptBytes +
                                        program.keptLogitBytes + program.workingLogitBytes);
    }
    return cell;
}

} // namespace

Model synthesiseProfiles(Scenario scenario, std::string_view deviceLabel, std::span<const int> tps,
                         std::span<const int> batches)
{
    const Model& model = scenario.model;
    Model profiled;
    profiled.name = model.name;
    profiled.hidden = model.hidden;
    profiled.maxSequence = scenario.workload.sequence;
    const auto addRow = [&](const std::vector<Block>& blocks) {
        const int row = layerCount(profiled);
        double bytes = 0;
        for (const Block& block : blocks)
            bytes += profiledBytesPerParameter * static_cast<double>(parameterCount(model, block));
        profiled.layers.push_back({1, {Profiled{row, profiledRoleOf(row, layerCount(model) + 2), bytes}}});
    };
    addRow(model.input);
    for (const LayerGroup& group : model.layers) {
        for (int layer = 0; layer < group.repeat; ++layer)
            addRow(group.blocks);
    }
    addRow(model.output);

    scenario.strategy = {};
    for (const int tp : tps) {
        for (const int batch : batches) {
            scenario.strategy.tp = tp;
            scenario.strategy.microBatch = batch;
            scenario.workload.globalBatch = batch;
            scaleTo(scenario.cluster, tp);
            profiled.profiles.emplace_back(predictCell(scenario)).device = deviceLabel;
        }
    }
    return profiled;
}

} // namespace shardscope
