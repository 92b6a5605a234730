#include "core/io/adopt.h"

#include "core/io/presets.h"
#include "core/scenario/text.h"
#include "core/scenario/validity.h"
#include "core/search/neighbours.h"

#include <fmt/core.h>

#include <cmath>

namespace shardscope {
namespace {

Scenario mended(Scenario scenario, Warnings& notes)
{
    const std::vector<Violation> broken = violations(scenario);
    if (broken.empty())
        return scenario;
    const std::optional<Scenario> valid = nearestValid(scenario);
    if (!valid)
        return scenario;
    notes.push_back(fmt::format("{}; the strategy is now {}", broken.front().cause, describeChoice(*valid, scenario)));
    return *valid;
}

void setCluster(Scenario& scenario, Cluster cluster)
{
    const bool followsDevice = scenario.workload.precision == defaultPrecision(scenario.cluster);
    scaleTo(cluster, deviceCount(scenario.cluster));
    scenario.cluster = std::move(cluster);
    if (followsDevice)
        scenario.workload.precision = defaultPrecision(scenario.cluster);
}

void setModel(Scenario& scenario, Model model, Warnings& notes)
{
    int& sequence = scenario.workload.sequence;
    if (sequence == defaultSequence(scenario.model) || sequence > model.maxSequence || !model.profiles.empty())
        sequence = defaultSequence(model);
    if (layerCount(model) != layerCount(scenario.model))
        scenario.strategy.layersPerStage.clear();
    if (!model.profiles.empty())
        notes.push_back(profileAssumptions(true, true));
    setCluster(scenario, clusterFor(model, scenario.cluster, notes));
    scenario.model = std::move(model);
}

} // namespace

Scenario withModel(Scenario scenario, Model model, Warnings& notes)
{
    setModel(scenario, std::move(model), notes);
    return mended(std::move(scenario), notes);
}

Scenario withCluster(Scenario scenario, Cluster cluster, Warnings& notes)
{
    setCluster(scenario, std::move(cluster));
    return mended(std::move(scenario), notes);
}

Scenario withInput(Scenario scenario, const Input& input, Warnings& notes)
{
    std::visit(Overloaded{
                   [&](const Scenario& whole) { scenario = whole; },
                   [&](const Model& model) { scenario = withModel(scenario, model, notes); },
                   [&](const Cluster& cluster) { scenario = withCluster(scenario, cluster, notes); },
                   [&](const Device& device) {
                       Cluster cluster = scenario.cluster;
                       cluster.name = fmt::format("{} with {}", cluster.name, device.name);
                       for (NodeGroup& group : cluster.groups)
                           group.device = device;
                       scenario = withCluster(scenario, cluster, notes);
                   },
                   [&](const Stack& stack) { scenario.stack = stack; },
                   [](const RunTable&) {},
                   [](const MeasuredTable&) {},
               },
               input.contents);
    return scenario;
}

Scenario withImportedRun(Scenario scenario, const Run& run, Warnings& notes)
{
    if (!run.model.empty() && lowercase(run.model) != lowercase(scenario.model.name)) {
        if (findPreset(OwnFormat::Model, run.model))
            setModel(scenario, modelPreset(run.model), notes);
        else
            notes.push_back(fmt::format("there is no model preset \"{}\", so the strategy is applied to {}", run.model,
                                        scenario.model.name));
    }
    scenario = withRun(std::move(scenario), run);
    if (run.details && run.stepSeconds && isValid(scenario)) {
        // A spreadsheet may have rounded the figure.
        if (const Duration step = simulate(scenario, Detail::TotalsOnly).stepTime();
            std::abs(toSeconds(step) / *run.stepSeconds - 1) > 1e-3)
            notes.push_back(fmt::format(
                "the row has {} a step, from another setting or version; with {}, the {} stack and {} it takes {}",
                formatDuration(fromSeconds(*run.stepSeconds)), scenario.cluster.name, scenario.stack.name,
                keyOf(scenario.workload.precision), formatDuration(step)));
    }
    return scenario;
}

} // namespace shardscope
