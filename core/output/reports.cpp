#include "core/output/reports.h"

#include "core/output/diagnosis_reports.h"
#include "core/plan/placement.h"
#include "core/step/uncertainty.h"
#include "core/step/verdict.h"

namespace shardscope {

namespace {

JsonValue stageJson(const StageSummary& stage, const Result& result)
{
    JsonValue rankClasses;
    for (const StageSummary& rankClass :
         std::ranges::equal_range(result.devices, stage.stage, {}, &StageSummary::stage))
        rankClasses.push_back({{"device", rankClass.device},
                               {"gpus", rankClass.gpus},
                               {"micro_batch", rankClass.microBatch},
                               {"peak_memory_bytes", jsonNumber(rankClass.memory.total())},
                               {"capacity_bytes", jsonNumber(rankClass.capacityBytes)}});
    JsonValue memory;
    for (const MemoryUse use : allOf<MemoryUse>())
        memory[keyOf(use)] = jsonNumber(stage.memory[use]);
    return {{"layers", stage.layers},
            {"first_layer", stage.firstLayer},
            {"device", stage.device},
            {"dp", siteOf(result.scenario.strategy, stage.stage).dp},
            {"tp", stage.tp},
            {"devices", std::move(rankClasses)},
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

void addRanges(JsonValue& object, const Result& result)
{
    const Spread spread = spreadOf(result.scenario);
    const Bounds seconds = boundsOf(toSeconds(result.stepTime()), spread.time);
    const Bounds bytes = boundsOf(result.peakMemoryBytes(), spread.memory);
    object.update({{"step_time_range_s", {seconds.low, seconds.high}},
                   {"peak_memory_range_bytes", {jsonNumber(std::round(bytes.low)), jsonNumber(std::round(bytes.high))}},
                   {"fit", keyOf(fitOf(result.totals, spread))}});
}

void addBudget(JsonValue& object, const Run& run, const Budget& budget)
{
    for (const RunColumn column : {RunColumn::Days, RunColumn::Cost}) {
        if (const std::optional<double> number = numberAt(run, column, budget))
            object[traitsOf(column).key] = *number;
    }
    const Goodput goodput = goodputOf(budget.failures, static_cast<double>(run.gpus()));
    if (budget.tokens > 0)
        object["goodput"] = goodput.share;
    if (goodput.secondsToFailure > 0)
        object["failures"] = {{"time_to_failure_s", goodput.secondsToFailure},
                              {"checkpoint_bytes", jsonNumber(budget.failures.checkpointBytes)},
                              {"checkpoint_s", goodput.saveSeconds},
                              {"checkpoint_interval_s", goodput.intervalSeconds}};
}

} // namespace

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
    addRanges(object, result);
    object["costs"] = keyOf(result.scenario.stack.pricing());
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

std::string simulationJson(const Result& result, const std::optional<RunConfig>& log, const Warnings& warnings,
                           const Budget& budget)
{
    JsonValue object = resultJson(result);
    addServing(object, result, budget);
    addBudget(object, runOf(result), budget);
    if (log && log->logged) {
        object["measured"] = {{"step_time_s", log->logged->stepSeconds},
                              {"peak_memory_bytes", numberOrNull(log->logged->allocatedBytes)}};
        object["difference"] = differenceJson(differenceOf(result, *log));
        object["verdict"] = object["difference"]["verdict"];
    }
    object["warnings"] = warnings;
    return jsonText(object);
}

JsonValue outcomeJson(const SearchOutcome& outcome, const SearchSummary& summary,
                      const std::function<JsonValue(const Run&)>& runJson, double elapsedSeconds)
{
    const Findings& findings = summary.findings;
    const auto rowJson = [&](std::size_t row) { return runJson(outcome.table.runs[row]); };
    JsonValue rejected = JsonValue::object();
    for (const auto& [reason, count] : outcome.rejected.byReason())
        rejected[reason] = count;
    const std::optional<Run>& larger = summary.fitOnMoreGpus;
    return {{"evaluated", outcome.table.runs.size()},
            {"fitting", findings.fitting},
            {"rejected", std::move(rejected)},
            {"complete", outcome.isComplete},
            {"elapsed_s", elapsedSeconds},
            {"best", mapped(findings.best, rowJson)},
            {"pareto", mapped(findings.front, rowJson)},
            {"closest", findings.closest ? rowJson(*findings.closest) : JsonValue()},
            {"gpus_needed", larger ? JsonValue(larger->gpus()) : JsonValue()},
            {"fit_on_more_gpus", larger ? runJson(*larger) : JsonValue()}};
}

std::string searchJson(const SearchOutcome& outcome, const SearchSummary& summary, Objective objective,
                       const std::function<Result(const Run&)>& resultOf, double elapsedSeconds,
                       const Warnings& warnings, std::span<const ListedPlan> shortList, std::string_view whyNot)
{
    const RunTable& table = outcome.table;
    const Findings& findings = summary.findings;
    const auto runJson = [&](const Run& run) {
        JsonValue object = resultJson(resultOf(run));
        object["trainers"] = keysOf(run.trainers());
        addBudget(object, run, table.budget);
        return object;
    };
    JsonValue byStyle = JsonValue::object();
    for (const std::size_t row : findings.bestOfStyles)
        byStyle[keyOf(table.runs[row].style())] = runJson(table.runs[row]);
    JsonValue plans = JsonValue::array();
    for (const ListedPlan& plan : shortList) {
        plans.emplace_back(runJson(plan.run))
            .update({{"trade", plan.trade}, {"tie", plan.ties}, {"twins", mapped(plan.twins, [](const Run& twin) {
                                                                     return describeInFull(twin);
                                                                 })}});
    }
    JsonValue object = outcomeJson(outcome, summary, runJson, elapsedSeconds);
    object.update({{"objective", keyOf(objective)},
                   {"short_list", std::move(plans)},
                   {"why_not", whyNot.empty() ? JsonValue() : JsonValue(whyNot)},
                   {"best_by_style", std::move(byStyle)},
                   {"best_uniform", findings.bestUniform ? runJson(table.runs[*findings.bestUniform]) : JsonValue()},
                   {"gain_over_uniform", numberOrNull(gainOverUniform(table.runs, findings))},
                   {"warnings", warnings}});
    return jsonText(object);
}

std::string clusterChoiceJson(const ClusterChoice& choice, const Warnings& warnings)
{
    JsonValue options = JsonValue::array();
    for (const auto& [cluster, gpus, plan, days, cost, goodput] : choice.options) {
        JsonValue& object = options.emplace_back(
            JsonValue{{"cluster", cluster}, {"gpus", gpus}, {"fit", keyOf(plan ? plan->run.fit() : Fit::DoesNotFit)}});
        if (plan)
            object.update({{"days", days},
                           {choice.hasPrices ? "cost" : "gpu_hours", cost},
                           {"goodput", goodput},
                           {"strategy", strategyJson(plan->scenario.strategy)}});
    }
    return jsonText({{"answer", describeChoice(choice)}, {"options", std::move(options)}, {"warnings", warnings}});
}

std::string scoreJson(const Score& score, const Predictions& predictions, const Warnings& warnings)
{
    JsonValue sources = JsonValue::array();
    for (const SourceErrors& source : score.sources) {
        sources.push_back({{"source", source.source},
                           {"rows", source.runs},
                           {"time_error", numberOrNull(source.errors[Measure::Time])},
                           {"memory_error", numberOrNull(source.errors[Measure::Memory])}});
    }
    return jsonText({{"rows", predictions.size()},
                     {"predicted", std::ranges::count_if(predictions, &std::optional<Prediction>::has_value)},
                     {"time_error", numberOrNull(score.errors[Measure::Time])},
                     {"memory_error", numberOrNull(score.errors[Measure::Memory])},
                     {"fit_verdicts", numberOrNull(score.fitVerdicts)},
                     {"regret", numberOrNull(score.regret)},
                     {"sources", std::move(sources)},
                     {"warnings", warnings}});
}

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
    if (!strategy.passOrder.empty())
        object["pass_order"] = rowsOf(strategy.passOrder);
    if (strategy.hasPerStageDegrees())
        object.update({{"dp", mostReplicas(strategy)},
                       {"stages", formatStages(strategy.stages)},
                       {"device_order", strategy.groupOrder}});
    return object;
}

std::string scheduleJson(const ScheduleChart& chart, const Warnings& warnings)
{
    const auto idleSeconds = [&](int stage) { return toSeconds(chart.length - chart.busy(stage)); };
    JsonValue stages = JsonValue::array();
    for (int stage = 0; stage < chart.shape.stages; ++stage)
        stages.push_back({{"busy_s", toSeconds(chart.busy(stage))},
                          {"bubble_s", idleSeconds(stage)},
                          {"microbatches_in_flight", chart.held[stage]}});
    return jsonText({{"step_time_s", toSeconds(chart.length)},
                     {"bubble", chart.bubble()},
                     {"peak_microbatches_in_flight", std::ranges::max(chart.held)},
                     {"strategy",
                      {{"pp", chart.shape.stages},
                       {"schedule", keyOf(chart.shape.schedule)},
                       {"chunks", chart.shape.chunks},
                       {"microbatches", chart.shape.microBatches},
                       {"pass_order", rowsOf(chart.order)}}},
                     {"stages", stages},
                     {"warnings", warnings}});
}

void addBars(JsonValue& object, const Breakdown& bars)
{
    for (const TimeCategory kind : reportedCategories()) {
        if (kind != TimeCategory::ExposedComm)
            object["serialized_s"][keyOf(kind)] = toSeconds(reportedTime(bars.serialized, kind));
        if (!isTransfer(kind))
            object["overlapped_s"][keyOf(kind)] = toSeconds(reportedTime(bars.overlapped, kind));
    }
    object["attention_s"] = toSeconds(bars.serialized[TimeCategory::Attention]);
}

} // namespace shardscope
