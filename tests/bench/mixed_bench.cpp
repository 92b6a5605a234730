#include "core/open/synthesis.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/search/summary.h"
#include "tests/bench/bench.h"

#include <fmt/format.h>

namespace shardscope::bench {
namespace {

Scenario mixedScenario(std::string_view model, int layers, std::string_view groups, int globalBatch, int sequence)
{
    Scenario scenario;
    scenario.model = modelPreset(model);
    scenario.model.layers.front().repeat = layers;
    scenario.cluster = clusterOfPresets(groups, {});
    scenario.stack = stackPreset(defaultStackName);
    scenario.workload = {.globalBatch = globalBatch, .sequence = sequence, .precision = Precision::Fp16};
    return scenario;
}

Scenario profiled(Scenario scenario)
{
    Warnings unreported;
    scenario.model = synthesise(scenario, {.maxBatch = 16, .maxTp = 16}, {}, {}, unreported).model;
    return scenario;
}

void reportPlanning(std::string_view what, const Scenario& scenario, std::string_view target)
{
    std::vector<double> seconds(3);
    SearchOutcome outcome;
    for (double& round : seconds)
        round = millisecondsOf([&] { outcome = search(scenario, {}); }) / 1e3;
    const std::vector<Run>& runs = outcome.table.runs;
    report(what,
           fmt::format("{:.2f} s, {} simulated, gain {:.2f}x", medianOf(seconds), formatGrouped(std::ssize(runs)),
                       gainOverUniform(runs, findingsOf(runs, Objective::Throughput, 1)).value_or(0)),
           target);
}

} // namespace

void mixedClusters()
{
    // With the embedding and the head, profiles have two layers more.
    constexpr std::string_view two = "a100-80gb:16+v100-16gb:16";
    reportPlanning("16 A100 + 16 V100, 26 profiled layers", profiled(mixedScenario("llama-2-7b", 24, two, 128, 1024)),
                   "under 1 s");
    reportPlanning("  26 layers by the roofline", mixedScenario("llama-2-7b", 26, two, 128, 1024), "under 1 s");
    constexpr std::string_view four = "h100-80gb:64+a100-80gb:64+v100-32gb:64+t4-16gb:64";
    reportPlanning("256 GPUs of four types, 80 profiled layers",
                   profiled(mixedScenario("llama-2-70b", 78, four, 1024, 4096)), "under 10 s");
    reportPlanning("  80 layers by the roofline", mixedScenario("llama-2-70b", 80, four, 1024, 4096), "under 10 s");
}

} // namespace shardscope::bench
