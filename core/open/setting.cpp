#include "core/open/setting.h"

#include "core/base/text.h"
#include "core/plan/validity.h"
#include "core/presets/distir_setting.h"
#include "core/presets/presets.h"
#include "core/runs/savers.h"
#include "core/runs/sources.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

/// Our own tables state all of it, so there what is not stated is the default.
void takeWorkload(const RunSource& source, Workload& workload)
{
    const Platform& platform = source.platform;
    if (!platform.mode.empty())
        workload = {
            .globalBatch = workload.globalBatch, .sequence = workload.sequence, .precision = workload.precision};
    workload.precision = fromKey<Precision>(platform.precision).value_or(workload.precision);
    workload.mode = fromKey<Mode>(platform.mode).value_or(workload.mode);
    workload.sequence = platform.sequence > 0 ? platform.sequence : workload.sequence;
    const Fields fields = fieldsOf(workload);
    for (const std::string_view item : split(platform.workload, ' ')) {
        const std::vector<std::string_view> sides = split(item, '=');
        if (item.empty())
            continue;
        const auto field = std::ranges::find(fields, sides.front(), &Field::key);
        if (field == fields.end() || sides.size() != 2)
            throw InputError(source.path, "column workload", fmt::format("\"{}\" is not a setting of a workload", item),
                             "Write it like optimizer=sgd");
        JsonNode::ofFlag(source.path + ": column workload", sides.back()).assignTo(*field);
    }
}

/// A sequence that is given for all of a study's models does not apply to one that has none.
void makeChanges(const Setting& setting, Scenario& scenario)
{
    for (const auto& change : setting.changes)
        change(scenario);
    if (scenario.model.maxSequence == 1)
        scenario.workload.sequence = 1;
}

std::string adviceToName(std::string_view key)
{
    return fmt::format(
        "Name it with --{0}, or with {0}: in a study; in the window, simulate them on the Overview's scenario", key);
}

Cluster clusterOf(const RunSource& source, const Setting& setting)
{
    const std::string& stated = source.platform.cluster;
    if (const std::string_view name = setting.calibration ? uncalibratedName(stated) : stated;
        !name.empty() && findPreset(OwnFormat::Cluster, name))
        return clusterPreset(name);
    if ((source.isDistir && namesDistirCluster(source.name)) ||
        (setting.calibration && setting.calibration->isOfDistir))
        return clusterPreset(distirClusterName);
    throw InputError(source.path, {},
                     stated.empty() ? "the rows do not say which cluster they ran on"
                                    : fmt::format("the rows ran on \"{}\", which is no preset", stated),
                     adviceToName(isCalibrated(stated) ? "calibration" : "cluster"));
}

} // namespace

Setting settingOf(const Scenario& scenario)
{
    return {.model = scenario.model,
            .cluster = scenario.cluster,
            .stack = scenario.stack,
            .strategy = scenario.strategy,
            .workload = scenario.workload};
}

Scenario scenarioFor(const Setting& setting, const Model& model)
{
    const bool isDistir = setting.isAsInDistir || (setting.calibration && setting.calibration->isOfDistir);
    Warnings unreported;
    Scenario scenario{
        model,
        setting.cluster
            ? *setting.cluster
            : clusterFor(model, clusterPreset(isDistir ? distirClusterName : defaultClusterName), unreported),
        setting.strategy.value_or(Strategy()), setting.workload.value_or(Workload()),
        setting.stack ? *setting.stack : stackPreset(isDistir ? distirStackName : defaultStackName)};
    if (!setting.workload) {
        scenario.workload.sequence = defaultSequence(model);
        scenario.workload.precision = defaultPrecision(model, scenario.cluster);
        if (setting.isAsInDistir)
            scenario.workload = asInDistir(scenario.workload, model);
    }
    if (isDistir)
        scenario.workload.optimizer = Optimizer::Sgd;
    makeChanges(setting, scenario);
    fitClusterToStrategy(scenario);
    return setting.calibration ? calibrated(std::move(scenario), *setting.calibration) : scenario;
}

RowScenarios::RowScenarios(Setting setting, const RunTable& table, const Rows& rows)
    : m_setting(std::move(setting)), m_hasOneModel(std::ranges::all_of(rows, [&](std::size_t row) {
          return table.runs[row].model == table.runs[rows.front()].model;
      }))
{
}

Model RowScenarios::modelOf(const Run& run) const
{
    const bool isPreset = !run.model.empty() && findPreset(OwnFormat::Model, run.model);
    if (m_setting.model && (m_hasOneModel || !isPreset || lowercase(run.model) == lowercase(m_setting.model->name)))
        return *m_setting.model;
    if (!isPreset)
        throw InputError(run.source->path, {},
                         run.model.empty() ? "the rows do not say which model they ran"
                                           : fmt::format("the rows ran \"{}\", which is no preset", run.model),
                         adviceToName("model"));
    return modelPreset(run.model);
}

Scenario RowScenarios::baseFor(const Run& run) const
{
    const Model model = modelOf(run);
    const RunSource& source = *run.source;
    Setting setting = m_setting;
    setting.isAsInDistir = setting.isAsInDistir || source.isDistir;
    if (!setting.cluster)
        setting.cluster = clusterOf(source, setting);
    if (const std::string& stack = source.platform.stack;
        !setting.stack && !stack.empty() && findPreset(OwnFormat::Stack, stack))
        setting.stack = stackPreset(stack);
    setting.changes.insert(setting.changes.begin(), [&source](Scenario& scenario) {
        takeWorkload(source, scenario.workload);
        if (const auto* method = std::ranges::find(methodNames, source.method, &EnumName::key);
            method != methodNames.end())
            scenario.strategy =
                withSavers(scenario.strategy, saversAt(method - methodNames.begin()), scenario.workload.mode);
    });
    return scenarioFor(setting, model);
}

Scenario RowScenarios::scenarioOf(const Run& run)
{
    const std::pair key(run.model, &*run.source);
    auto base = m_bases.find(key);
    if (base == m_bases.end())
        base = m_bases.emplace(key, baseFor(run)).first;
    if (run.globalBatch == 0 && base->second.workload.globalBatch == 1)
        throw InputError(run.source->path, {}, "the rows do not state their batch", adviceToName("global-batch"));
    Scenario scenario = withRun(base->second, run);
    const int globalBatch = scenario.workload.globalBatch;
    makeChanges(m_setting, scenario);
    scenario.workload.globalBatch = globalBatch;
    fitClusterToStrategy(scenario);
    return scenario;
}

Run runAsStated(const Scenario& scenario, int microBatches, Warnings& notes)
{
    const Strategy& strategy = scenario.strategy;
    const std::optional<Rule> broken = firstBrokenRule(scenario);
    if (!broken && microBatchCount(scenario) == microBatches)
        return runOf(simulate(scenario, Detail::TotalsOnly));
    const std::string note =
        fmt::format("some runs fail: {}", broken ? keyOf(*broken) : "the micro-batches do not divide the batch");
    if (std::ranges::count(notes, note) == 0)
        notes.push_back(note);
    Run run;
    run.model = scenario.model.name;
    run.globalBatch = scenario.workload.globalBatch;
    run.dp = strategy.dp;
    run.tp = strategy.tp;
    run.pp = strategy.pp;
    run.microBatches = microBatches;
    return run;
}

RunTable rerun(const RunTable& table, const Rows& rows, const Setting& setting, Warnings& notes,
               const std::atomic<bool>* stop)
{
    RowScenarios scenarios(setting, table, rows);
    RunTable simulated{.name = table.name, .runs = {}, .capacityBytes = {}};
    Shared<RunSource> source;
    for (const std::size_t row : rows) {
        if (stop != nullptr && *stop)
            break;
        const Run& original = table.runs[row];
        const Scenario scenario = scenarios.scenarioOf(original);
        Run run = runAsStated(scenario, original.microBatches, notes);
        // A row keeps its own word for its model, unless that names another.
        if (lowercase(original.model) == lowercase(run.model) ||
            (!original.model.empty() && !findPreset(OwnFormat::Model, original.model)))
            run.model = original.model;
        RunSource own = ownSourceOf(tableFor(scenario));
        own.name = "our simulation";
        if (!source.isSet() || *source != own)
            source = Shared(std::move(own));
        run.source = source;
        simulated.runs.push_back(std::move(run));
    }
    return simulated;
}

} // namespace shardscope
