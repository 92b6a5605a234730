#include "app/cli/result_text.h"
#include "app/cli/scenario_flags.h"
#include "app/cli/serving_text.h"
#include "app/cli/trace_flags.h"
#include "core/base/ranges.h"
#include "core/engine/own_order.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/output/reports.h"
#include "core/presets/scenario_file.h"
#include "core/runs/run_columns.h"
#include "core/step/schedule_chart.h"
#include "core/step/uncertainty.h"
#include "core/step/verdict.h"
#include "core/syntax/input_guard.h"
#include "core/syntax/pass_order_csv.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

std::string barsTable(const Breakdown& bars)
{
    const auto cell = [](Duration time) { return time > Duration::zero() ? formatDuration(time) : ""; };
    TextRows rows{{"Stage " + bars.name, "Serialized", "Overlapped"}};
    for (const TimeCategory kind : allOf<TimeCategory>()) {
        if (bars.serialized[kind] + bars.overlapped[kind] > Duration::zero())
            rows.push_back({std::string(labelOf(kind)), cell(bars.serialized[kind]), cell(bars.overlapped[kind])});
    }
    rows.push_back({"Total", cell(bars.serialized.total()), cell(bars.overlapped.total())});
    return alignColumns(rows, 1);
}

std::string memoryTable(const Result& result)
{
    std::vector<MemoryUse> uses = filtered(allOf<MemoryUse>(), [&](MemoryUse use) {
        return use == MemoryUse::KvCache
                   ? result.plan.newTokens > 0
                   : !result.serving ||
                         !isAnyOf(use, {MemoryUse::Gradients, MemoryUse::Optimizer, MemoryUse::Activations});
    });
    TextRows rows{{"Stage", "Layers"}};
    const bool showsDevices = isMixed(result.scenario.cluster) || result.scenario.strategy.hasPerStageDegrees();
    if (showsDevices)
        rows.front().insert(rows.front().end(), {"GPUs", "tp", "Batch"});
    for (const MemoryUse use : uses)
        rows.front().emplace_back(labelOf(use));
    rows.front().emplace_back("Peak GiB");
    const bool offloads = result.plan.offload.any();
    if (offloads)
        rows.front().emplace_back("On the host");
    for (const StageSummary& stage : result.devices) {
        TextRow row{result.nameOf(stage), std::to_string(stage.layers)};
        if (showsDevices)
            row.insert(row.end(),
                       {std::to_string(stage.gpus), std::to_string(stage.tp), std::to_string(stage.microBatch)});
        for (const MemoryUse use : uses)
            row.push_back(fmt::format("{:.2f}", toGiB(stage.memory[use])));
        row.push_back(fmt::format("{:.2f}", toGiB(stage.memory.total())));
        if (offloads)
            row.push_back(fmt::format("{:.2f}", toGiB(stage.hostBytes)));
        rows.push_back(std::move(row));
    }
    return alignColumns(rows, 1);
}

std::string describeThroughput(const Result& result)
{
    const int newTokens = result.plan.newTokens;
    const std::string samples = formatCompact(result.samplesPerS()) + " samples/s";
    if (newTokens > 1)
        return fmt::format("{} new tokens/s, {}", formatCompact(newTokens * result.samplesPerS()), samples);
    return countsTokens(result.scenario) ? fmt::format("{} tokens/s, {}", formatCompact(result.tokensPerS()), samples)
                                         : samples;
}

TextRows batchRowsOf(const Result& result)
{
    const Workload& workload = result.scenario.workload;
    const std::string mode = describeMode(result.scenario.model, workload);
    TextRows rows{
        {"Workload", fmt::format("{}global batch {}, sequence {}, {}", mode.empty() ? mode : mode + ", ",
                                 workload.globalBatch, workload.sequence, keyOf(workload.precision))},
        {"Strategy", describeInFull(result)},
        {"Step time", fmt::format("{} ({})", formatDuration(result.stepTime()),
                                  describeTimeRange(toSeconds(result.stepTime()), spreadOf(result.scenario)))}};
    if (result.plan.newTokens > 0)
        rows.insert(rows.end(), {{"First token", formatDuration(result.totals.tokens.first)},
                                 {"Per token", formatDuration(result.totals.tokens.each)}});
    rows.push_back({"Throughput", describeThroughput(result)});
    return rows;
}

std::string headlineOf(const Result& result, const std::optional<LoggedSteps>& logged, const Budget& budget)
{
    const Scenario& scenario = result.scenario;
    const Workload& workload = scenario.workload;
    const StageSummary& tightest = result.stages[result.tightestStage()];
    const Spread spread = spreadOf(scenario);
    TextRows rows{{"Setting", fmt::format("{} ({})", describeModelAndCluster(scenario),
                                          formatCount(parameterCount(scenario.model), "parameter"))}};
    append(rows, result.serving ? servingRowsOf(result, *result.serving, budget) : batchRowsOf(result));
    rows.insert(
        rows.end(),
        {{"MFU", formatPercent(result.mfu()) + (!traitsOf(workload.precision).casts()  ? ""
                                                : traitsOf(workload.precision).isFp4() ? " of the fp4 peak"
                                                                                       : " of the fp8 peak")},
         {"Memory",
          fmt::format("{} of {} ({}): {}", formatBytes(tightest.memory.total()), formatBytes(tightest.capacityBytes),
                      describeMemoryRange(tightest.memory.total(), spread), labelOf(fitOf(result.totals, spread)))}});
    if (budget.tokens > 0)
        rows.push_back({"Whole run", listed({describeBudgetUse(runOf(result), budget),
                                             describeGoodput(budget.failures, deviceCount(scenario.cluster))})});
    if (logged)
        rows.insert(std::ranges::find(rows, "Throughput", [](const TextRow& row) { return row.front(); }),
                    {"Measured", describeLogged(*logged, result.stepTime())});
    return alignColumns(rows, 2);
}

std::string report(const Result& result, const std::optional<RunConfig>& log, const Budget& budget)
{
    const Breakdown bars = breakdownOf(result, busiestStage(result));
    const std::string unchecked = describeUnchecked(result.scenario);
    const std::optional<StepDifference> difference = log ? std::optional(differenceOf(result, *log)) : std::nullopt;
    return fmt::format("{}\n{}{}\n{}\n{}", headlineOf(result, log ? log->logged : std::nullopt, budget),
                       difference ? differenceText(*difference) : verdictOn(result, bars) + '\n',
                       unchecked.empty() ? "" : unchecked + '\n', barsTable(bars), memoryTable(result));
}

std::string scheduleReport(const ScheduleChart& chart)
{
    const auto units = [](Duration time) { return fmt::format("{:.6g}", toSeconds(time)); };
    TextRows rows{{"Stage", "Busy", "Idle", "Held"}};
    for (int stage = 0; stage < chart.shape.stages; ++stage)
        rows.push_back({std::to_string(stage), units(chart.busy(stage)), units(chart.length - chart.busy(stage)),
                        std::to_string(chart.held[stage])});
    return fmt::format("{}, {}, {} micro-batches: {}\n\n{}", chart.name, formatCount(chart.shape.stages, "stage"),
                       chart.shape.microBatches, describe(chart), alignColumns(rows, 1));
}

void saveSchedule(const Arguments& arguments, const std::function<PassOrder()>& order)
{
    if (const std::optional<JsonNode> path = arguments.find("--save-schedule"))
        writeAtomically(path->text(), passOrderCsv(order()));
}

std::string runStatedTimes(const PassTimes& times, std::span<const Input> inputs, const Arguments& arguments,
                           Warnings& warnings)
{
    for (const std::string_view flag : {"--save", "--trace"}) {
        if (arguments.has(flag))
            throw InputError({}, flag, "with --pass-times no model is simulated",
                             "Use --save-schedule, or `plot schedule`");
    }
    const ScheduleChart chart = scheduleChartOf(validScenarioFrom(inputs, arguments, warnings), times);
    saveSchedule(arguments, [&] { return chart.order; });
    return arguments.has(jsonOption.flag) ? scheduleJson(chart, warnings) : scheduleReport(chart);
}

std::string runSimulate(const Arguments& arguments, Warnings& warnings)
{
    const std::vector<Input> inputs = readOperands(arguments);
    if (const std::optional<PassTimes> times = passTimesOf(arguments.flags))
        return runStatedTimes(*times, inputs, arguments, warnings);
    const Request request = requestFrom(inputs, arguments, warnings);
    const Scenario scenario = resolveFlags(request, warnings);
    requireValid(scenario, request.origin);

    // A log's times count only while the scenario is still the run's own.
    const std::optional<RunConfig> log =
        request.config && isRunOf(*request.config, scenario) ? request.config : std::nullopt;
    if (const std::optional<JsonNode> path = arguments.find("--trace"))
        InputGuard::requireUnread(path->text());
    allowSavingOver(inputs);
    Attachments attachments = attachmentsIn(inputs);
    attachments.budget = budgetFlagsIn(arguments.flags, attachments.budget);
    const Budget budget = budgetOf(attachments.budget, scenario);
    const Result result = simulateStep(scenario);
    saveSchedule(arguments, [&] { return passOrderOf(result.plan); });
    if (const std::optional<JsonNode> path = arguments.find("--save"))
        writeAtomically(path->text(), scenarioText(result.scenario, attachments));
    if (const std::optional<JsonNode> path = arguments.find("--trace"))
        writeAtomically(path->text(), [&](std::ostream& out) { writeChromeTrace(out, timelineOf(result)); });
    return arguments.has(jsonOption.flag) ? simulationJson(result, log, warnings, budget) : report(result, log, budget);
}

} // namespace

Command simulateCommand()
{
    return {.name = "simulate",
            .summary = "Simulate one strategy",
            .operands = scenarioOperand,
            .options = withScenarioOptions(
                withBudgetOptions({jsonOption,
                                   {"--save", "OUT.json", "Save the scenario"},
                                   {"--trace", "OUT.json", "Write a Chrome trace, which Perfetto opens"},
                                   {"--save-schedule", "OUT.csv", "Write the order of passes in PyTorch's form"},
                                   passTimesOption,
                                   sendTimeOption})),
            .examples = R"(
  shardscope simulate --model llama-3.1-8b --dp 4 --tp 2 --pp 2 --global-batch 128 --seq 8192 --save plan.json
  shardscope simulate plan.json --recompute full --json
  shardscope simulate --pass-times 1,1,1 --pp 4 --microbatches 8 --schedule zb-h1 --save-schedule order.csv
  shardscope simulate --model dlrm-a --gpus 128 --global-batch 65536 --embedding-parallel mp --mlp-parallel fsdp
  shardscope simulate --model llama-3.1-70b --tp 8 --global-batch 16 --micro-batch 16 --new-tokens 256
  shardscope simulate --model llama-3.1-70b --tp 8 --concurrency 64 --seq 2048 --new-tokens 256
  shardscope simulate --model M.json --cluster S.json --task T.json --costs detailed)",
            .run = runSimulate,
            .outputs = {"--save", "--trace", "--save-schedule"}};
}

} // namespace shardscope
