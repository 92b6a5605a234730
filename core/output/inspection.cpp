#include "core/base/text.h"
#include "core/output/diagnosis_reports.h"
#include "core/output/reports.h"
#include "core/presets/presets.h"
#include "core/presets/scenario_file.h"

namespace shardscope {
namespace {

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
    return {{"jobs", study.root.itemsAt("jobs").size()}, {"figures", study.root.itemsAt("figures").size()}};
}

JsonValue summaryOf(const PassOrder& order)
{
    const OrderShape shape = orderShapeOf(order);
    return {{"pp", shape.stages},
            {"chunks", shape.chunks},
            {"microbatches", shape.microBatches},
            {"passes", passCountOf(order)}};
}

JsonValue summaryOf(const LessonText& lesson)
{
    return {{"title", lesson.title}};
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
                          {"inside_node_bytes_per_s", group.inside().link.bytesPerS},
                          {"between_nodes_bytes_per_s", group.network().link.bytesPerS}});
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
    const MatchedTrace matched = matchedOf(trace);
    addKernels(object, excerptOf(matched, trace.busiest().bars.device, {}), {}, usualTopRows);
    addStragglers(object, stragglersOf(matched));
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
    JsonValue object{
        {"trainer", config.software.empty() ? std::string(keyOf(config.trainer)) : lowercase(config.software)},
        {"lacks", mapped(config.lacks, &Lack::cause)},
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
    if (config.microBatches && !config.globalBatch)
        object["strategy"]["microbatches"] = *config.microBatches;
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
