#include "core/explore/serving_answer.h"
#include "core/presets/presets.h"
#include "tests/bench/bench.h"

#include <fmt/format.h>

namespace shardscope::bench {
namespace {

void reportServing(std::string_view model, std::string_view cluster, int gpus, std::string_view target)
{
    Scenario scenario;
    scenario.model = modelPreset(model);
    scenario.cluster = clusterPreset(cluster);
    scaleTo(scenario.cluster, gpus);
    scenario.stack = stackPreset(defaultServerName);
    scenario.workload = {
        .sequence = 4096, .mode = Mode::Inference, .newTokens = 512, .serving = {Batching::Continuous}};
    const ServingGoal goal{.limits = {.firstTokenSeconds = 2, .tokenSeconds = 0.05}, .requestsPerS = 100};
    std::vector<double> milliseconds(5);
    for (double& round : milliseconds)
        round = millisecondsOf([&] { servingAnswerOf(scenario, {}, {}, goal, {}); });
    reportTimes(fmt::format("{} on {} GPUs of {}", model, gpus, cluster), milliseconds, target);
}

} // namespace

void servingSearches()
{
    reportServing("llama-3.1-70b", "dgx-h100", 8, "under 1 s");
    reportServing("deepseek-v3", "dgx-h200", 64, "under 5 s");
}

} // namespace shardscope::bench
