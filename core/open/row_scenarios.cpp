#include "core/open/row_scenarios.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/runs/memory_methods.h"
#include "core/runs/sources.h"
#include "core/settings/settings.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace shardscope {
namespace {

/// What the source says of its workload, where the request is silent.
void stateWorkload(Request& request, const RunSource& source)
{
    const auto state = [&](const Setting& setting, std::string_view value) {
        if (!request.states(setting.id) && !value.empty())
            request.state(setting.id, JsonNode::of(value, source.path + ": column workload"));
    };
    const Platform& platform = source.platform;
    if (!platform.mode.empty() && request.base) {
        // Our own tables state all of it, so there what is not stated is the default.
        Workload& workload = request.base->workload;
        workload = {
            .globalBatch = workload.globalBatch, .sequence = workload.sequence, .precision = workload.precision};
    }
    const bool asksForMode = std::ranges::any_of(allSettings(), [&](const Setting& setting) {
        return (setting.mode || setting.id == SettingId::Mode) && request.states(setting.id);
    });
    state(settingOf(SettingId::Precision), fromKey<Precision>(platform.precision) ? platform.precision : "");
    state(settingOf(SettingId::Mode), fromKey<Mode>(platform.mode) && !asksForMode ? platform.mode : "");
    state(settingOf(SettingId::Sequence), platform.sequence > 0 ? std::to_string(platform.sequence) : "");
    for (const std::string_view item : wordsOf(platform.workload, " ")) {
        const std::vector<std::string_view> sides = split(item, '=');
        const Setting* setting = settingNamed(sides.front());
        if (setting == nullptr || !setting->isOfWorkload() || sides.size() != 2)
            throw InputError(source.path, "column workload", fmt::format("\"{}\" is not a setting of a workload", item),
                             "Write it like optimizer=sgd");
        if (!setting->mode || (keyOf(*setting->mode) == platform.mode && !asksForMode))
            state(*setting, sides.back());
    }
}

std::string adviceToName(std::string_view key)
{
    return fmt::format(
        "Name it with --{0}, or with {0}: in a study; in the window, simulate them on the Overview's scenario", key);
}

Cluster clusterOf(const RunSource& source, const Request& request)
{
    const std::string& stated = source.platform.cluster;
    if (const std::string_view name = request.calibration ? uncalibratedName(stated) : stated;
        !name.empty() && findPreset(OwnFormat::Cluster, name))
        return clusterPreset(name);
    for (const Conventions& conventions :
         {request.conventions, request.calibration.value_or(Calibration()).conventions}) {
        if (!conventions.cluster.empty())
            return clusterPreset(conventions.cluster);
    }
    throw InputError(source.path, {},
                     stated.empty() ? "the rows do not say which cluster they ran on"
                                    : fmt::format("the rows ran on \"{}\", which is no preset", stated),
                     adviceToName(isCalibrated(stated) ? "calibration" : "cluster"));
}

} // namespace

Request forModel(Request request, const Model& model)
{
    request.model = model;
    if (model.maxSequence == 1)
        request.forget(SettingId::Sequence);
    return request;
}

RowScenarios::RowScenarios(Request request, const RunTable& table, const Rows& rows)
    : m_request(std::move(request)), m_hasOneModel(std::ranges::all_of(rows, [&](std::size_t row) {
          return table.runs[row].model == table.runs[rows.front()].model;
      }))
{
}

Model RowScenarios::modelOf(const Run& run) const
{
    const bool isPreset = !run.model.empty() && findPreset(OwnFormat::Model, run.model);
    const Model* named = m_request.model ? &*m_request.model : m_request.base ? &m_request.base->model : nullptr;
    if (named != nullptr && (m_hasOneModel || !isPreset || lowercase(run.model) == lowercase(named->name)))
        return *named;
    if (!isPreset)
        throw InputError(run.source->path, {},
                         run.model.empty() ? "the rows do not say which model they ran"
                                           : fmt::format("the rows ran \"{}\", which is no preset", run.model),
                         adviceToName("model"));
    return modelPreset(run.model);
}

Request RowScenarios::requestFor(const Run& run) const
{
    const RunSource& source = *run.source;
    const Model model = modelOf(run);
    Request request = m_request;
    request.scope = Scope::Grid;
    if (request.conventions.tool.empty())
        request.conventions = source.conventions;
    if (request.base) {
        // The user has said what the rows ran on, but the other tool had only one optimizer.
        request.conventions = {.tool = request.conventions.tool, .optimizer = request.conventions.optimizer};
        request.stack = request.stack.value_or(request.base->stack);
    } else {
        if (!request.cluster)
            request.cluster = clusterOf(source, request);
        if (const std::string& stack = source.platform.stack;
            !request.stack && !stack.empty() && findPreset(OwnFormat::Stack, stack))
            request.stack = stackPreset(stack);
    }
    stateWorkload(request, source);

    Warnings unreported;
    Scenario base = resolve(forModel(std::move(request), model), unreported);
    if (const auto* method = std::ranges::find(methodNames, source.method, &EnumName::key); method != methodNames.end())
        base.strategy =
            withMemoryMethod(base.strategy, memoryMethodAt(method - methodNames.begin()), base.workload.mode);

    // The stated settings also override each row's own, but for its batch.
    Request forRows = forModel({.settings = m_request.settings}, base.model);
    forRows.base = std::move(base);
    forRows.forget(SettingId::GlobalBatch);
    return forRows;
}

Scenario RowScenarios::scenarioOf(const Run& run)
{
    if (run.globalBatch == 0 && !m_request.base && !m_request.states(SettingId::GlobalBatch))
        throw InputError(run.source->path, {}, "the rows do not state their batch", adviceToName("global-batch"));
    const std::pair key(run.model, &*run.source);
    auto known = m_requests.find(key);
    if (known == m_requests.end())
        known = m_requests.emplace(key, requestFor(run)).first;
    known->second.run = run;
    Warnings unreported;
    return resolve(known->second, unreported);
}

Run runAsStated(const Scenario& scenario, int microBatches, Warnings& notes)
{
    const Strategy& strategy = scenario.strategy;
    const std::optional<Rule> broken = firstBrokenRule(scenario);
    if (!broken && microBatchCount(scenario) == microBatches)
        return runOf(simulateStep(scenario, Detail::TotalsOnly));
    const std::string note =
        fmt::format("some runs fail: {}", broken ? keyOf(*broken) : "the micro-batches do not divide the batch");
    if (!hasItem(notes, note))
        notes.push_back(note);
    Run run = plainRunOf(scenario.model.name, strategy, scenario.workload.globalBatch);
    run.microBatches = microBatches;
    return run;
}

RunTable rerun(const RunTable& table, const Rows& rows, const Request& request, Warnings& notes,
               const std::stop_token& stop)
{
    RowScenarios scenarios(request, table, rows);
    RunTable simulated{.name = table.name, .runs = {}, .capacityBytes = {}};
    Shared<RunSource> source;
    for (const std::size_t row : rows) {
        if (stop.stop_requested())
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
