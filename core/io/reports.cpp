#include "core/io/reports.h"

#include "core/analysis/verdict.h"
#include "core/io/calibration_file.h"
#include "core/io/checked_range.h"
#include "core/io/json_writing.h"
#include "core/io/presets.h"
#include "core/io/pricing.h"
#include "core/io/result_reports.h"
#include "core/io/scenario_file.h"
#include "core/scenario/placement.h"

namespace shardscope {
namespace {

JsonValue modelSummary(const Model& model)
{

    return {{"name", model.name},
            {"parameters", parameterCount(model)},
            {"active_parameters", activeParameterCount(model)},
            {"layers", layerCount(model)}};
}

JsonValue strategyJson(const Strategy& strategy)
{
    JsonValue object = jsonOf(strategy);
    object["chunks"] = chunksOf(strategy);
    if (strategy.hasOwnStages())
        object.update({{"dp", mostReplicas(strategy)},
                       {"stages", formatStages(strategy.stages)},
                       {"device_order", strategy.groupOrder}});
    return object;
}

JsonValue stageJson(const StageSummary& stage, const Result& result)
{
    JsonValue crews;
    for (const StageSummary& crew : std::ranges::equal_range(result.devices, stage.stage, {}, &StageSummary::stage))
        crews.push_back({{"device", crew.device},
                         {"gpus", crew.gpus},
                         {"micro_batch", crew.microBatch},
                         {"peak_memory_bytes", jsonNumber(crew.memory.total())},
                         {"capacity_bytes", jsonNumber(crew.capacityBytes)}});
    JsonValue memory;
    for (const MemoryUse use : allOf<MemoryUse>())
        memory[keyOf(use)] = jsonNumber(stage.memory[use]);
    return {{"layers", stage.layers},
            {"first_layer", stage.firstLayer},
            {"device", stage.device},
            {"dp", siteOf(result.scenario.strategy, stage.stage).dp},
            {"tp", stage.tp},
            {"devices", std::move(crews)},
            {"parameters", stage.parameters},
            {"parameters_per_device", stage.deviceParameters},
            {"expert_parameters_per_device", stage.expertParameters},
            {"trained_parameters_per_device", stage.trainedParameters},
            {"microbatches_in_flight", stage.microBatchesInFlight},
            {"peak_memory_bytes", jsonNumber(stage.memory.total())},
            {"host_memory_bytes", jsonNumber(stage.hostBytes)},
            {"capacity_bytes", jsonNumber(stage.capacityBytes)},
            {"memory_bytes", std::move(memory)}};
}

void addBars(JsonValue& object, const Breakdown& bars)
{
    for (const Kind kind : allOf<Kind>()) {
        if (kind != Kind::ExposedComm)
            object["serialized_s"][keyOf(kind)] = toSeconds(bars.serialized[kind]);
        if (!isTransfer(kind))
            object["overlapped_s"][keyOf(kind)] = toSeconds(bars.overlapped[kind]);
    }
}

JsonValue resultJson(const Result& result)
{
    const Breakdown bars = breakdownOf(result, busiestStage(result));
    JsonValue object{{"step_time_s", toSeconds(result.stepTime())},
                     {"samples_per_s", result.samplesPerS()},
                     {"tokens_per_s", result.tokensPerS()},
                     {"mfu", result.mfu()},
                     {"peak_memory_bytes", jsonNumber(result.peakMemoryBytes())},
                     {"fits", result.fits()},
                     {"synthetic", result.totals.isSynthetic},
                     {"verdict", verdictOn(result, bars)},
                     {"unchecked", uncheckedAspects(result.scenario)},
                     {"gpus", deviceCount(result.scenario.cluster)},
                     {"cluster", result.scenario.cluster.name},
                     {"stack", result.scenario.stack.name},
                     {"strategy", strategyJson(result.scenario.strategy)},
                     {"workload", jsonOf(result.scenario.workload)},
                     {"model", modelSummary(result.scenario.model)},
                     {"bars_stage", bars.stage}};
    object["costs"] = keyOf(pricingOf(result.scenario.stack));
    if (result.plan.newTokens > 0) {
        object["time_to_first_token_s"] = toSeconds(result.totals.tokens.first);
        object["time_per_token_s"] = toSeconds(result.totals.tokens.each);
        object["new_tokens_per_s"] = result.samplesPerS() * result.plan.newTokens;
    }
    object["strategy"]["microbatches"] = result.plan.microBatches;
    object["strategy"]["layers_per_chunk"] = result.split;
    addBars(object, bars);
    for (const StageSummary& stage : result.stages) {
        object["strategy"]["layers_per_stage"].push_back(stage.layers);
        object["stages"].push_back(stageJson(stage, result));
    }
    return object;
}

JsonValue summaryOf(const Model& model)
{
    JsonValue object = modelSummary(model);
    const std::vector<double> parameterBytes = profiledParameterBytes(model);
    for (const ProfileCell& cell : model.profiles) {
        double bytesPerSample = 0;
        for (int layer = 0; layer < std::ssize(parameterBytes); ++layer)
            bytesPerSample += splitMemory(model.profiles, cell, layer, parameterBytes[layer]).bytesPerSample;
        object["profiles"].push_back({{"device", cell.device},
                                      {"tp", cell.tp},
                                      {"batch", cell.batch},
                                      {"layers", cell.layerSeconds.size()},
                                      {"compute_s", cell.computeSeconds()},
                                      {"gap_s", cell.gapSeconds},
                                      {"memory_bytes", jsonNumber(cell.memoryBytes())},
                                      {"memory_bytes_per_sample", bytesPerSample},
                                      {"synthetic", cell.synthetic}});
    }
    return object;
}

JsonValue summaryOf(const RunTable& table)
{
    JsonValue bests = JsonValue::array();
    for (const ModelSpeedups& model : speedupsOf(table.runs, allRows(table.runs)).models) {
        for (const StyleBest& best : model.bests)
            bests.push_back({{"model", model.model},
                             {"style", keyOf(best.style)},
                             {"samples_per_s", numberOrNull(best.run.samplesPerS)},
                             {"speedup", model.baseline == StyleGroup::Base ? numberOrNull(best.speedup) : JsonValue()},
                             {"label", model.label}});
    }
    return {{"rows", table.runs.size()},
            {"failed", std::ranges::count_if(table.runs, &Run::failed)},
            {"synthetic", std::ranges::count_if(table.runs, &Run::isSynthetic)},
            {"best", std::move(bests)}};
}

JsonValue summaryOf(const Benchmarks& benchmarks)
{
    const std::vector<Run>& runs = benchmarks.table.runs;
    JsonValue limits = JsonValue::array();
    for (const BatchLimit& limit : benchmarks.limits)
        limits.push_back({{"network", limit.network},
                          {"method", limit.method},
                          {"layers", limit.layers > 0 ? JsonValue(limit.layers) : JsonValue()},
                          {"gpus", limit.gpus},
                          {"largest_batch", limit.largestBatch}});
    JsonValue timed = JsonValue::array();
    JsonValue untimed = JsonValue::array();
    for (const JsonValue& series : seriesJson(seriesOf(runs, allRows(runs))))
        (series["max_samples_per_s"].is_null() ? untimed : timed).push_back(series);
    return {
        {"rows", runs.size()},
        {"failed", std::ranges::count_if(runs, [](const Run& run) { return run.failed() && !run.hasOnlyMemory(); })},
        {"series", std::move(timed)},
        {"untimed_series", std::move(untimed)},
        {"limits", std::move(limits)}};
}

JsonValue summaryOf(const Calibration& calibration)
{
    JsonValue object = JsonValue::parse(calibrationText(calibration));
    for (const std::string_view key : {formatKey, versionKey, std::string_view("written_by")})
        object.erase(std::string(key));
    return object;
}

JsonValue summaryOf(const StudyText& study)
{
    const auto countOf = [&](std::string_view key) {
        const std::optional<JsonNode> list = study.root.find(key);
        return list ? list->items().size() : 0;
    };
    return {{"jobs", countOf("jobs")}, {"figures", countOf("figures")}};
}

JsonValue summaryOf(const MeasuredTable& table)
{
    return {{"rows", table.runs.size()}, {"failed", std::ranges::count(table.runs, false, &MeasuredRun::fitted)}};
}

JsonValue summaryOf(const Cluster& cluster)
{
    JsonValue groups;
    for (const NodeGroup& group : cluster.groups)
        groups.push_back({{"device", group.device.name},
                          {"gpus", group.devices},
                          {"gpus_per_node", group.devicesPerNode},
                          {"memory_bytes", jsonNumber(group.device.memoryBytes)},
                          {"inside_node_bytes_per_s", group.insideNode.bytesPerS},
                          {"between_nodes_bytes_per_s", group.betweenNodes.bytesPerS}});
    return {{"name", cluster.name}, {"gpus", deviceCount(cluster)}, {"groups", std::move(groups)}};
}

JsonValue summaryOf(const ListedCluster& listed)
{
    return summaryOf(listed.cluster);
}

JsonValue summaryOf(const HostList& list)
{
    return {{"nodes", list.hosts.size()}, {"gpus", list.devices}};
}

JsonValue summaryOf(const HostTypes& types)
{
    JsonValue hosts;
    for (const auto& [address, type] : types.byAddress)
        hosts.push_back({{"address", address},
                         {"device", type.device},
                         {"memory_bytes", jsonNumber(type.memoryBytes)},
                         {"inside_node_bytes_per_s", type.insideBytesPerS},
                         {"node_network_bytes_per_s", type.betweenBytesPerS}});
    return {{"hosts", std::move(hosts)}};
}

JsonValue summaryOf(const FlatSystem& system)
{
    return summaryOf(system.cluster);
}

JsonValue summaryOf(const Task& task)
{
    JsonValue object{
        {"name", task.name}, {"mode", keyOf(task.mode)}, {"gpus", task.devices()}, {"global_batch", task.globalBatch}};
    for (const LayerClass layers : allOf<LayerClass>()) {
        if (const std::optional<ClassTask>& stated = task.classes[layers])
            object[std::string(keyOf(layers)) + "_parallel"] = classStrategyNames[indexOf(stated->methods)].key;
    }
    return object;
}

JsonValue summaryOf(const TracedDevice& device)
{
    JsonValue object{{"spans", device.spans},
                     {"span_s", toSeconds(device.length())},
                     {"compute_s", toSeconds(device.compute())},
                     {"comm_s", toSeconds(device.communication)},
                     {"overlap_s", toSeconds(device.overlap)},
                     {"idle_s", toSeconds(device.idle())},
                     {"device", device.bars.name},
                     {"rank", numberOrNull(device.rank)}};
    addBars(object, device.bars);
    return object;
}

JsonValue summaryOf(const Trace& trace)
{
    JsonValue object = summaryOf(trace.busiest());
    object.update({{"spans", trace.spans()}, {"steps_s", JsonValue::array()}});
    for (const Interval& step : trace.steps)
        object["steps_s"].push_back(toSeconds(step.length()));
    for (const TracedDevice& device : trace.devices)
        object["devices"].push_back(summaryOf(device));
    return object;
}

JsonValue summaryOf(const CollectiveTests& log)
{
    JsonValue tests = JsonValue::array();
    for (const CollectiveTest& test : log.tests)
        tests.push_back({{"collective", test.name},
                         {"named", test.isNamed},
                         {"ranks", test.group.ranks},
                         {"nodes", test.group.nodes},
                         {"device", test.device},
                         {"rows", test.timings.size()},
                         {"largest_bytes", jsonNumber(test.largest().bytes)},
                         {"time_s", test.largest().seconds},
                         {"bus_bytes_per_s", test.largest().busBytesPerS}});
    return {{"tests", std::move(tests)}};
}

JsonValue summaryOf(const RunConfig& config)
{
    const Scenario scenario = scenarioOf(config, clusterPreset(defaultClusterName));
    JsonValue object{{"trainer", keyOf(config.trainer)},
                     {"stack", config.stack.name},
                     {"model", config.model ? modelSummary(*config.model) : JsonValue()},
                     {"gpus", numberOrNull(config.gpus)},
                     {"strategy", strategyJson(scenario.strategy)},
                     {"workload", jsonOf(scenario.workload)}};
    // What the file leaves open is not made up.
    const bool knowsBatch = config.statesBatch();
    for (const auto& [isKnown, pointer] : {std::pair(config.gpus.has_value(), "/strategy/dp"),
                                           {config.microBatch || (knowsBatch && config.gpus), "/strategy/micro_batch"},
                                           {knowsBatch, "/workload/global_batch"},
                                           {config.sequence.has_value(), "/workload/sequence"},
                                           {config.precision.has_value(), "/workload/precision"}}) {
        if (!isKnown)
            object[JsonValue::json_pointer(pointer)] = nullptr;
    }
    if (const std::optional<LoggedSteps>& logged = config.logged) {
        object.update(summaryOf(loggedRunsOf(config)));
        object.update({{"iterations", logged->counted},
                       {"step_time_s", logged->stepSeconds},
                       {"peak_memory_bytes", numberOrNull(logged->allocatedBytes)},
                       {"reserved_memory_bytes", numberOrNull(logged->reservedBytes)}});
    }
    return object;
}

JsonValue summaryOf(const Scenario& scenario)
{
    return {{"model", modelSummary(scenario.model)},
            {"cluster", summaryOf(scenario.cluster)},
            {"strategy", strategyJson(scenario.strategy)},
            {"workload", jsonOf(scenario.workload)}};
}

template <class Flat>
JsonValue summaryOf(const Flat& value)
{
    return jsonOf(value);
}

} // namespace

std::string simulationJson(const Result& result, const std::optional<LoggedSteps>& logged, const Warnings& warnings)
{
    JsonValue object = resultJson(result);
    if (logged)
        object["measured"] = {{"step_time_s", logged->stepSeconds},
                              {"peak_memory_bytes", numberOrNull(logged->allocatedBytes)}};
    object["warnings"] = warnings;
    return jsonText(object);
}

std::string searchJson(const SearchOutcome& outcome, const SearchSummary& summary, Objective objective,
                       const std::function<Result(const Run&)>& resultOf, double elapsedSeconds)
{
    const RunTable& table = outcome.table;
    const Findings& findings = summary.findings;
    const auto runJson = [&](const Run& run) {
        JsonValue object = resultJson(resultOf(run));
        for (const RunColumn column : {RunColumn::Days, RunColumn::Cost}) {
            if (const std::optional<double> number = numberAt(run, column, table.budget))
                object[keyOf(column)] = *number;
        }
        return object;
    };
    const auto runsJson = [&](const Rows& rows) {
        JsonValue list = JsonValue::array();
        for (const std::size_t row : rows)
            list.push_back(runJson(table.runs[row]));
        return list;
    };
    JsonValue rejected = JsonValue::object();
    for (const auto& [reason, count] : outcome.rejected.byReason())
        rejected[reason] = count;
    JsonValue byStyle = JsonValue::object();
    for (const std::size_t row : findings.bestOfStyles)
        byStyle[keyOf(table.runs[row].style())] = runJson(table.runs[row]);
    const std::optional<Run>& larger = summary.fitOnMoreGpus;
    return jsonText({{"evaluated", table.runs.size()},
                     {"fitting", findings.fitting},
                     {"rejected", std::move(rejected)},
                     {"complete", outcome.isComplete},
                     {"elapsed_s", elapsedSeconds},
                     {"objective", keyOf(objective)},
                     {"best", runsJson(findings.best)},
                     {"best_by_style", std::move(byStyle)},
                     {"pareto", runsJson(findings.front)},
                     {"best_uniform", findings.bestUniform ? runJson(table.runs[*findings.bestUniform]) : JsonValue()},
                     {"gain_over_uniform", numberOrNull(gainOverUniform(table.runs, findings))},
                     {"closest", findings.closest ? runJson(table.runs[*findings.closest]) : JsonValue()},
                     {"gpus_needed", larger ? JsonValue(larger->gpus()) : JsonValue()},
                     {"fit_on_more_gpus", larger ? runJson(*larger) : JsonValue()}});
}

std::string scoreJson(const Score& score, const Predictions& predictions, const Warnings& warnings)
{
    JsonValue sources = JsonValue::array();
    for (const SourceErrors& source : score.sources) {
        sources.push_back({{"source", source.source},
                           {"rows", source.runs},
                           {"time_error", numberOrNull(source.errors[Quantity::Time])},
                           {"memory_error", numberOrNull(source.errors[Quantity::Memory])}});
    }
    return jsonText({{"rows", predictions.size()},
                     {"predicted", std::ranges::count_if(predictions, &std::optional<Prediction>::has_value)},
                     {"time_error", numberOrNull(score.errors[Quantity::Time])},
                     {"memory_error", numberOrNull(score.errors[Quantity::Memory])},
                     {"fit_verdicts", numberOrNull(score.fitVerdicts)},
                     {"regret", numberOrNull(score.regret)},
                     {"sources", std::move(sources)},
                     {"warnings", warnings}});
}

std::string inspectionJson(std::span<const Input> inputs)
{
    JsonValue list = JsonValue::array();
    for (const Input& input : inputs) {
        JsonValue object{{"path", input.path}, {"kind", kindOf(input.contents)}, {"warnings", input.warnings}};
        object.update(std::visit([](const auto& contents) { return summaryOf(contents); }, input.contents));
        list.push_back(std::move(object));
    }
    return jsonText(list.size() == 1 ? list.front() : JsonValue{{"inputs", list}});
}

} // namespace shardscope
