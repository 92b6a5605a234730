#include "app/cli/scenario_flags.h"
#include "app/cli/text_table.h"
#include "core/analysis/verdict.h"
#include "core/io/checked_range.h"
#include "core/io/chrome_trace.h"
#include "core/io/reports.h"
#include "core/io/scenario_file.h"
#include "core/io/text_file.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

std::string barsTable(const Breakdown& bars)
{
    const auto cell = [](Duration time) { return time > Duration::zero() ? formatDuration(time) : ""; };
    std::vector<TextRow> rows{{fmt::format("Stage {}", bars.stage), "Serialized", "Overlapped"}};
    for (const Kind kind : allOf<Kind>()) {
        if (bars.serialized[kind] + bars.overlapped[kind] > Duration::zero())
            rows.push_back({std::string(labelOf(kind)), cell(bars.serialized[kind]), cell(bars.overlapped[kind])});
    }
    rows.push_back({"Total", cell(bars.serialized.total()), cell(bars.overlapped.total())});
    return alignColumns(rows, 1);
}

std::string memoryTable(const Result& result)
{
    std::vector<TextRow> rows{{"Stage", "Layers"}};
    for (const MemoryUse use : allOf<MemoryUse>())
        rows.front().emplace_back(labelOf(use));
    rows.front().emplace_back("Peak GiB");
    const bool offloads = result.plan.offload.any();
    if (offloads)
        rows.front().emplace_back("On the host");
    for (const StageSummary& stage : result.stages) {
        TextRow row{std::to_string(rows.size() - 1), std::to_string(stage.layers)};
        for (const MemoryUse use : allOf<MemoryUse>())
            row.push_back(fmt::format("{:.2f}", toGiB(stage.memory[use])));
        row.push_back(fmt::format("{:.2f}", toGiB(stage.memory.total())));
        if (offloads)
            row.push_back(fmt::format("{:.2f}", toGiB(stage.hostBytes)));
        rows.push_back(std::move(row));
    }
    return alignColumns(rows, 1);
}

std::string report(const Result& result)
{
    const Scenario& scenario = result.scenario;

    const Breakdown bars = breakdownOf(result, busiestStage(result));
    const StageSummary& tightest = result.stages[result.tightestStage()];
    const std::string headline = alignColumns(
        {{"Setting",
          fmt::format("{} ({})", describeSetting(scenario), formatCount(parameterCount(scenario.model), "parameter"))},
         {"Workload", fmt::format("global batch {}, sequence {}, {}", scenario.workload.globalBatch,
                                  scenario.workload.sequence, keyOf(scenario.workload.precision))},
         {"Strategy", describeInFull(result)},
         {"Step time", formatDuration(result.stepTime())},
         {"Throughput", fmt::format("{} tokens/s, {} samples/s", formatCompact(result.tokensPerS()),
                                    formatCompact(result.samplesPerS()))},
         {"MFU",
          formatPercent(result.mfu()) + (scenario.workload.precision == Precision::Fp8 ? " of the fp8 peak" : "")},
         {"Memory",
          fmt::format("{} of {}", formatBytes(tightest.memory.total()), formatBytes(tightest.capacityBytes))}},
        2);
    const std::string unchecked = describeUnchecked(scenario);
    return fmt::format("{}\n{}\n{}\n{}\n{}", headline, verdictOn(result, bars),
                       unchecked.empty() ? "" : unchecked + '\n', barsTable(bars), memoryTable(result));
}

std::string run(const Arguments& arguments, Warnings& warnings)
{
    const Result result = simulate(validScenarioFrom(readInputs(arguments.operands), arguments, warnings));
    if (const std::optional<JsonNode> path = arguments.find("--save"))
        writeAtomically(path->text(), scenarioText(result.scenario));
    if (const std::optional<JsonNode> path = arguments.find("--trace"))
        writeAtomically(path->text(), [&](std::ostream& out) { writeChromeTrace(out, timelineOf(result)); });
    return arguments.has(jsonOption.flag) ? simulationJson(result, warnings) : report(result);
}

} // namespace

Command simulateCommand()
{
    return {.name = "simulate",
            .summary = "Simulate one strategy",
            .operands = scenarioOperand,
            .options = withScenarioOptions({jsonOption,
                                            {"--save", "OUT.json", "Save the scenario"},
                                            {"--trace", "OUT.json", "Write a Chrome trace, which Perfetto opens"}}),
            .examples = R"(
  shardscope simulate --model llama-3.1-8b --dp 4 --tp 2 --pp 2 --global-batch 128 --seq 8192 --save plan.json
  shardscope simulate plan.json --recompute full --json)",
            .run = run};
}

} // namespace shardscope
