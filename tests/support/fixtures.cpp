#include "tests/support/fixtures.h"

#include "core/engine/timeline.h"
#include "core/io/presets.h"
#include "core/io/text_file.h"
#include "core/scenario/fields.h"

#include <fmt/core.h>

#include <cmath>

namespace shardscope::test {

namespace fs = std::filesystem;

std::string Scratch::path(const std::string& name) const
{
    return (fs::path(m_folder.path().toStdString()) / name).string();
}

std::string Scratch::write(const std::string& name, std::string_view bytes) const
{
    fs::create_directories(fs::path(path(name)).parent_path());
    writeAtomically(path(name), bytes);
    return path(name);
}

fs::path referenceData()
{
    const std::string folder = qgetenv("SHARDSCOPE_REFERENCE_DATA").toStdString();
    return folder.empty() ? fs::path(SHARDSCOPE_SOURCE_DIR) / "../shared/data" : fs::path(folder);
}

std::string example(const std::string& name)
{
    return SHARDSCOPE_SOURCE_DIR "/profiles/examples/" + name;
}

Scenario scenarioOf(std::string_view model, int dp, int tp, int pp, int globalBatch, int sequence)
{
    Scenario scenario;
    scenario.model = modelPreset(model);
    scenario.cluster = clusterPreset("dgx-h100");
    scenario.strategy.dp = dp;
    scenario.strategy.tp = tp;
    scenario.strategy.pp = pp;
    scenario.workload.globalBatch = globalBatch;
    scenario.workload.sequence = sequence;
    scaleTo(scenario.cluster, dp * tp * pp);
    return scenario;
}

Scenario randomScenario(std::mt19937& random)
{
    const auto pick = [&]<class Value>(std::initializer_list<Value> values) {
        return std::data(values)[random() % values.size()];
    };
    const auto any = [&]<class Enum>(Enum& value) { value = static_cast<Enum>(random() % enumCount<Enum>); };
    const int dp = pick({1, 2, 3, 8});
    const int microBatch = pick({1, 4});
    Scenario scenario =
        scenarioOf(pick({"gpt2", "llama-3.1-8b", "mlp-small", "mixtral-8x7b", "deepseek-v3"}), dp, pick({1, 2, 4}),
                   pick({1, 2, 3, 4}), dp * microBatch * pick({1, 2, 7, 8}), pick({16, 1024}));
    for (LayerGroup& group : scenario.model.layers)
        group.repeat = std::min(group.repeat, 10);
    Strategy& strategy = scenario.strategy;
    strategy.microBatch = microBatch;
    strategy.cp = pick({1, 1, 2, 4});
    strategy.ep = findBlock<Experts>(scenario.model) != nullptr ? pick({1, 2, 4}) : 1;
    strategy.expertImbalance = pick({1.0, 1.5});
    strategy.chunks = pick({2, 3});
    strategy.shardGroup = pick({0, 0, 2});
    strategy.recomputeLayers = pick({0, 0, 1});
    strategy.activationBits = pick({0, 0, 4});
    strategy.offload = {pick({true, false, false}), pick({true, false, false}), pick({true, false, false})};
    any(strategy.zero);
    any(strategy.schedule);
    any(strategy.recompute);
    any(strategy.contextMethod);
    any(strategy.expertSplit);
    any(scenario.workload.precision);
    for (const Field& field : fieldsOf(scenario.stack)) {
        if (bool* const* on = std::get_if<bool*>(&field.binding))
            **on = pick({true, false});
    }
    strategy.sequenceParallel = pick({true, false});
    strategy.balanceStages = pick({true, false});
    scenario.stack.prefetchLayers = pick({0, 1, 3});
    scenario.stack.hostSecondsPerKernel = scenario.stack.hostSecondsPerPass = pick({0.0, 1e-4});
    scenario.cluster.groups.front().betweenNodes.bytesPerS = pick({1e9, 50e9});
    fitClusterToStrategy(scenario);
    return scenario;
}

Breakdown barsOf(const Scenario& scenario, int stage)
{
    return breakdownOf(simulate(scenario), stage);
}

double trafficOf(const Scenario& scenario, Kind kind)
{
    const Timeline timeline = timelineOf(simulate(scenario));
    double bytes = 0;
    forEachSpan(timeline, {{}, timeline.length},
                [&](const DeviceLanes& device, const Track&, const Clip&, const Span& span) {
                    bytes += &device == timeline.devices.data() && span.kind == kind ? span.bytes : 0;
                });
    return bytes;
}

double bytesOf(const Scenario& scenario, MemoryUse use, int stage)
{
    return simulate(scenario).stages[stage].memory[use];
}

Duration timeOf(const Scenario& scenario, std::string_view name)
{
    const Timeline timeline = timelineOf(simulate(scenario));
    Duration time{};
    forEachSpan(timeline, {{}, timeline.length},
                [&](const DeviceLanes& device, const Track&, const Clip&, const Span& span) {
                    time += &device == timeline.devices.data() && timeline.names[span.name] == name ? span.time.length()
                                                                                                    : Duration::zero();
                });
    return time;
}

QList<Rule> brokenRules(const Scenario& scenario)
{
    QList<Rule> rules;
    for (const Violation& violation : violations(scenario))
        rules << violation.rule;
    return rules;
}

Input inputOf(std::string_view bytes)
{
    return readInput(Scratch().write("input", bytes));
}

std::string writeProfiles(const Scratch& scratch)
{
    for (const int batch : {1, 2}) {
        scratch.write(fmt::format("profiles/DeviceType.A100_tp1_bs{}.json", batch),
                      fmt::format(R"({{
            "model": {{"model_name": "toy", "num_layers": 6,
                       "parameters": {{"parameters_per_layer_bytes": [{0}, {0}, {0}, {0}, {0}, {0}]}}}},
            "execution_time": {{"forward_backward_time_ms": {1}, "batch_generator_time_ms": 3, "optimizer_time_ms": 12,
                                "layer_compute_total_ms": [{2}, {3}, {3}, {3}, {3}, {4}]}},
            "execution_memory": {{"layer_memory_total_mb": [{5}, {5}, {5}, {5}, {5}, {5}]}}}})",
                                  100 << 20, 123 * batch + 6, batch, 30 * batch, 2 * batch, 1000 + 100 * batch));
    }
    return scratch.path("profiles");
}

QString errorOf(const std::function<void()>& action)
{
    try {
        action();
    } catch (const InputError& error) {
        return QString::fromUtf8(error.what());
    }
    return QStringLiteral("no error");
}

bool isNear(double actual, double expected, double relative)
{
    return std::abs(actual - expected) <= relative * std::abs(expected);
}

} // namespace shardscope::test
