#include "core/open/adopt.h"

#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/plan/validity.h"
#include "core/presets/distir_setting.h"
#include "core/presets/presets.h"
#include "core/presets/pricing.h"
#include "core/settings/degree_editing.h"
#include "core/settings/micro_batch.h"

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
    Scenario nearer = valid ? *valid : withOptionsMended(scenario);
    if (nearer != scenario)
        notes.push_back(fmt::format("{}the strategy is now {}", valid ? broken.front().cause + "; " : "",
                                    describeChoice(nearer, scenario)));
    return nearer;
}

void setCluster(Scenario& scenario, Cluster cluster)
{
    const bool followsDevice = scenario.workload.precision == defaultPrecision(scenario.cluster);
    scenario.cluster = std::move(cluster);
    if (followsDevice)
        scenario.workload.precision = defaultPrecision(scenario.cluster);
}

Cluster scaledTo(Cluster cluster, const Scenario& scenario)
{
    scaleTo(cluster, deviceCount(scenario.cluster));
    return cluster;
}

void setModel(Scenario& scenario, Model model, Warnings& notes)
{
    const auto staysAlike = [&](LayerClass layers) {
        return hasClass(model, layers) == hasClass(scenario.model, layers);
    };
    if (!std::ranges::all_of(allOf<LayerClass>(), staysAlike)) {
        releaseMainClass(scenario);
        scenario.strategy.classes = {};
        scenario.workload.frozen = {};
    }
    if (scenario.stack == madMaxStackFor(scenario.model))
        scenario.stack = madMaxStackFor(model);
    Precision& precision = scenario.workload.precision;
    if (model.valueBytes > 0 || precision == defaultPrecision(scenario.model, scenario.cluster))
        precision = defaultPrecision(model, scenario.cluster);
    int& sequence = scenario.workload.sequence;
    if (sequence == defaultSequence(scenario.model) || sequence > model.maxSequence || model.sequence > 0 ||
        !model.profiles.empty())
        sequence = defaultSequence(model);
    if (layerCount(model) != layerCount(scenario.model))
        scenario.strategy.layersPerStage.clear();
    if (!model.profiles.empty() && model.sequence == 0)
        notes.push_back(profileAssumptions(true, true));
    // A mixed cluster is the user's own work, and what it lacks can be derived.
    if (!isMixed(scenario.cluster))
        setCluster(scenario, scaledTo(clusterFor(model, scenario.cluster, notes), scenario));
    scenario.model = std::move(model);
}

void setCalibration(Scenario& scenario, const Calibration& calibration, Warnings& notes)
{
    requireUncalibrated(scenario.cluster, calibration);
    if (const std::optional<std::string> mismatch = describeMismatch(scenario.cluster, calibration))
        notes.push_back(*mismatch);
    scenario = calibrated(std::move(scenario), calibration);
    if (!calibration.isOfDistir)
        return;
    scenario.stack = stackPreset(distirStackName);
    scenario.workload.optimizer = Optimizer::Sgd;
    notes.push_back(fmt::format("DistIR's calibration is applied to {}, with its stack and plain SGD",
                                uncalibratedName(scenario.cluster.name)));
}

/// A row of DistIR's is run as it was there, unless the scenario has been set up for that already.
void setAsInDistir(Scenario& scenario, const RunSource& source, Warnings& notes)
{
    const Scenario before = scenario;
    if (namesDistirCluster(source.name) && !isCalibrated(scenario.cluster.name))
        scenario.cluster = scaledTo(clusterPreset(distirClusterName), scenario);
    if (scenario.stack.name != distirStackName)
        scenario.stack = stackPreset(distirStackName);
    scenario.workload = asInDistir(scenario.workload, scenario.model);
    scenario.strategy = {};
    if (scenario.stack != before.stack || scenario.cluster != before.cluster)
        notes.push_back(
            fmt::format("the row is DistIR's, so it runs on {} with its stack and plain SGD", scenario.cluster.name));
}

void setPart(Scenario& scenario, const Contents& part, Warnings& notes)
{
    std::visit(Overloaded{
                   [&](const Scenario& whole) { scenario = whole; },
                   [&](const Model& model) { setModel(scenario, model, notes); },
                   [&](const Cluster& cluster) { setCluster(scenario, scaledTo(cluster, scenario)); },
                   [&](const ListedCluster& listed) { setCluster(scenario, listed.cluster); },
                   [&](const FlatSystem& system) {
                       setCluster(scenario, system.cluster);
                       scenario.stack = madMaxStackFor(scenario.model);
                   },
                   [&](const Device& device) {
                       Cluster cluster = scenario.cluster;
                       cluster.name = fmt::format("{} with {}", cluster.name, device.name);
                       for (NodeGroup& group : cluster.groups)
                           group.device = device;
                       setCluster(scenario, cluster);
                   },
                   [&](const Stack& stack) { scenario.stack = stack; },

                   [](const auto&) {},
               },
               part);
}

/// A part that is opened with a trainer's settings overrides theirs.
void setPartsOf(Scenario& scenario, const RunConfig& config, std::span<const Input> inputs, Warnings& notes)
{
    const auto isGiven = [&](std::string_view kind) {
        return std::ranges::any_of(inputs, [&](const Input& input) { return kindOf(input.contents) == kind; });
    };
    if (config.model && std::ranges::none_of(inputs, holds<Model>))
        setModel(scenario, *config.model, notes);
    // A cluster that the user has made may well be of the GPU that we lack.
    const bool keepsOwn = !config.unknownGpu.empty() && !findPreset(OwnFormat::Cluster, scenario.cluster.name);
    if (!isGiven("cluster") && !isGiven("device") && !keepsOwn)
        setCluster(scenario, scaledTo(clusterOf(config, scenario.cluster), scenario));
    if (!isGiven("stack"))
        scenario.stack = config.stack;
}

} // namespace

Scenario withModel(const Scenario& before, Model model, Warnings& notes)
{
    Scenario scenario = before;
    setModel(scenario, std::move(model), notes);
    return withMicroBatchFollowing(mended(std::move(scenario), notes), before);
}

Scenario withDerivedModel(Scenario scenario, Model model, Warnings& notes)
{
    scenario.model = std::move(model);
    return mended(std::move(scenario), notes);
}

Scenario withCluster(Scenario scenario, Cluster cluster, Warnings& notes)
{
    setCluster(scenario, scaledTo(std::move(cluster), scenario));
    return mended(std::move(scenario), notes);
}

Scenario withEditedCluster(Scenario scenario, Cluster cluster, Warnings& notes)
{
    setCluster(scenario, std::move(cluster));
    return mended(std::move(scenario), notes);
}

Scenario withMode(const Scenario& before, Mode mode, Warnings& notes)
{
    Scenario scenario = before;
    scenario.workload.mode = mode;
    if (mode == Mode::Inference) {
        Strategy& strategy = scenario.strategy;
        strategy.zero = strategy.zero == Zero::Weights ? Zero::Weights : Zero::Off;
        strategy.recompute = Recompute::None;
        strategy.recomputeLayers = strategy.activationBits = 0;
        strategy.offload = {.weights = strategy.offload.weights};
    }
    return withMicroBatchFollowing(mended(std::move(scenario), notes), before);
}

Scenario withInputs(Scenario scenario, std::span<const Input> inputs, Warnings& notes)
{
    const auto whole = std::ranges::find_if(inputs, holds<Scenario>);
    const Scenario before = whole != inputs.end() ? std::get<Scenario>(whole->contents) : scenario;
    const Task* task = nullptr;
    bool mends = false;
    for (const Input& input : inputs) {
        setPart(scenario, input.contents, notes);
        task = holds<Task>(input) ? &std::get<Task>(input.contents) : task;
        mends |= holds<Model>(input) || holds<Cluster>(input) || holds<FlatSystem>(input) ||
                 holds<ListedCluster>(input) || holds<Device>(input);
    }
    // Last, so that they apply to the model and the cluster whichever file came first.
    for (const Input& input : inputs) {
        if (const auto* config = std::get_if<RunConfig>(&input.contents)) {
            setPartsOf(scenario, *config, inputs, notes);
            scenario = withConfig(std::move(scenario), *config, notes);
            mends = false;
        }
    }
    for (const Input& input : inputs) {
        if (const auto* calibration = std::get_if<Calibration>(&input.contents))
            setCalibration(scenario, *calibration, notes);
    }
    if (task == nullptr)
        return mends ? withMicroBatchFollowing(mended(std::move(scenario), notes), before) : scenario;
    // Any other cluster is a kind of node, of which the task says how many.
    if (!scenario.stack.flatRates && task->devices() <= maxDevices)
        scaleTo(scenario.cluster, static_cast<int>(task->devices()));
    return withTask(std::move(scenario), *task, notes);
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
    if (run.source->isDistir && lowercase(run.model) == lowercase(scenario.model.name))
        setAsInDistir(scenario, *run.source, notes);
    scenario = withRun(std::move(scenario), run);
    if (run.details && run.stepSeconds && isValid(scenario)) {
        // A spreadsheet may have rounded the figure.
        if (const Duration step = simulate(scenario, Detail::TotalsOnly).stepTime();
            std::abs(toSeconds(step) / *run.stepSeconds - 1) > 1e-3)
            notes.push_back(fmt::format("the row has {} a step, from another setting or version; with {}, the {} stack "
                                        "and {} in {} it takes {}",
                                        formatDuration(fromSeconds(*run.stepSeconds)), scenario.cluster.name,
                                        scenario.stack.name, lowercase(labelOf(scenario.workload.mode)),
                                        keyOf(scenario.workload.precision), formatDuration(step)));
    }
    return scenario;
}

} // namespace shardscope
