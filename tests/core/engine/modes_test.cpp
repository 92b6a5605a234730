#include "core/engine/timeline.h"
#include "core/presets/presets.h"
#include "core/runs/ranking.h"
#include "core/search/search.h"
#include "core/step/verdict.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <set>

namespace shardscope::test {
namespace {

/// Llama 3.1 8B: 32 layers of this many parameters, between an embedding and a head of that many.
constexpr double layerParameters = 218112000;
constexpr double tableParameters = 128256.0 * 4096;
constexpr double allParameters = 8030261248;

Scenario tuned(const Freezing& frozen, int dp = 1, int pp = 1)
{
    Scenario scenario = scenarioOf("llama-3.1-8b", dp, 1, pp, dp * pp, 1024);
    scenario.workload.mode = Mode::Finetune;
    scenario.workload.frozen = frozen;
    return scenario;
}

Scenario served(std::string_view model, int pp, int batch, int newTokens)
{
    Scenario scenario = scenarioOf(model, 1, 1, pp, batch, 1024);
    scenario.workload.mode = Mode::Inference;
    scenario.workload.newTokens = newTokens;
    return scenario;
}

/// The layers of the first stage that have an operation in that role.
int layersIn(const Scenario& scenario, Role role)
{
    const Timeline timeline = timelineOf(simulateStep(scenario));
    std::set<int> layers;
    forEachSpan(timeline, {{}, timeline.length},
                [&](const DeviceLanes& device, const Track&, const Clip&, const Span& span) {
                    if (&device == timeline.devices.data() && span.role == role && span.layer != noLayer)
                        layers.insert(span.layer);
                });
    return static_cast<int>(layers.size());
}

Duration lengthOf(const Result& result, int stage, PassKind kind)
{
    const std::span<const Pass> passes = result.program.passesOf(stage);
    return std::ranges::find(passes, kind, &Pass::kind)->length;
}

class ModesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void withNothingFrozenItIsTraining()
    {
        Scenario scenario = tuned({}, 4, 2);
        const Result result = simulateStep(scenario);
        scenario.workload.mode = Mode::Train;
        scenario.workload.frozen.embedding = true;
        QCOMPARE(simulateStep(scenario).stepTime(), result.stepTime());
        QCOMPARE(simulateStep(scenario).peakMemoryBytes(), result.peakMemoryBytes());
    }

    void frozenLayersHaveNoGradientsStateOrTraffic()
    {
        const Scenario scenario = tuned({.embedding = true, .head = true, .firstLayers = 10, .fromLayer = 14}, 4);
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights), 2 * allParameters);
        QCOMPARE(bytesOf(scenario, MemoryUse::Gradients), 2 * 4 * layerParameters);
        QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), 12 * 4 * layerParameters);
        QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce), 2 * 4 * layerParameters);
        QCOMPARE(layersIn(scenario, Role::WeightGradient), 4);
        // The gradient has to pass through the later frozen layers, and stops at the first trained one.
        QCOMPARE(layersIn(scenario, Role::InputGradient), 22);
        QCOMPARE(layersIn(tuned({.firstLayers = 10}), Role::InputGradient), 32);
    }

    void whatIsNotVisitedKeepsNothing()
    {
        const double all = bytesOf(tuned({}), MemoryUse::Activations);
        const double half = bytesOf(tuned({.embedding = true, .firstLayers = 16}), MemoryUse::Activations);
        const double none = bytesOf(tuned({.embedding = true, .transformer = true}), MemoryUse::Activations);
        // The head keeps the input of its norm and of its GEMM.
        QCOMPARE(none, 2 * 1024 * 4096 * 2.0);
        QCOMPARE(half, (all + none) / 2);

        const Result piped = simulateStep(tuned({.embedding = true, .firstLayers = 16}, 1, 2));
        QCOMPARE(piped.step.channels.size(), 1);
        QCOMPARE(piped.step.channels[0].payload, Payload::Activations);
    }

    void zeroGathersFrozenWeightsButSumsNothing()
    {
        Scenario scenario = tuned({.embedding = true, .transformer = true}, 4);
        const double head = tableParameters + 4096;
        scenario.strategy.zero = Zero::Weights;
        QCOMPARE(trafficOf(scenario, TimeCategory::AllGather), 2 * (allParameters + head));
        QCOMPARE(trafficOf(scenario, TimeCategory::ReduceScatter), 2 * head);
        scenario.strategy.zero = Zero::Optimizer;
        QCOMPARE(trafficOf(scenario, TimeCategory::AllGather), 2 * head);
    }

    void loraTrainsOnlyItsAdapters()
    {
        // Rank 8 on seven matrices, each with its inputs plus its outputs.
        const double adapters = 32 * 8 * (2 * (4096 + 4096) + 2 * (4096 + 1024) + 3 * (4096 + 14336));
        Scenario scenario = tuned({}, 4);
        const double wholeFlops = simulateStep(scenario).totals.modelFlops;
        scenario.workload.loraRank = 8;
        const Result result = simulateStep(scenario);
        QCOMPARE(result.stages[0].trainedParameters, adapters);
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights), 2 * (allParameters + adapters));
        QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), 12 * adapters);
        QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce), 2 * adapters);
        const double matrices = 32 * (layerParameters - 2 * 4096) + tableParameters;
        QCOMPARE(result.totals.modelFlops, wholeFlops + 4 * 1024 * (6 * adapters - 2 * matrices));

        scenario.workload.frozen.firstLayers = 24;
        QCOMPARE(simulateStep(scenario).stages[0].trainedParameters, adapters / 4);
        scenario.workload.frozen.transformer = true;
        QCOMPARE(brokenRules(scenario), QList{Rule::TrainsSomething});
    }

    void inferenceIsAPipelinedForwardPass()
    {
        for (const char* model : {"vit-l-16", "dlrm-a", "mlp-small", "mixtral-8x7b"}) {
            Scenario scenario = served(model, 4, 6, 0);
            scenario.workload.sequence = defaultSequence(scenario.model);
            const Result result = simulateStep(scenario);
            // One micro-batch goes all the way, and the others follow at the pace of the slowest stage or link.
            Duration way{};
            Duration slowest{};
            for (int stage = 0; stage < 4; ++stage) {
                const Duration send = result.program.chunks[stage].toNext.time;
                way += lengthOf(result, stage, PassKind::Forward) + send;
                slowest = std::max({slowest, lengthOf(result, stage, PassKind::Forward), send});
                const MemoryBytes& memory = result.stages[stage].memory;
                QCOMPARE(memory[MemoryUse::Gradients] + memory[MemoryUse::Optimizer] + memory[MemoryUse::Activations] +
                             memory[MemoryUse::KvCache],
                         0);
            }
            QCOMPARE(result.stepTime(), way + 5 * slowest);
        }
        Scenario scenario = served("gpt2", 2, 4, 0);
        scenario.strategy.schedule = Schedule::ZbV;
        QCOMPARE(brokenRules(scenario), QList{Rule::InferenceSchedule});
    }

    void theCacheByHand()
    {
        // 32 layers of 8 heads of 128, keys and values, at 2 bytes. The last new token is never fed back.
        Scenario scenario = served("llama-3.1-8b", 1, 4, 101);
        const double bytes = 4 * 1124 * 131072.0;
        QCOMPARE(bytesOf(scenario, MemoryUse::KvCache), bytes);
        // Beyond 8 GPUs the heads are copied.
        for (const auto& [tp, cp, parts] : {std::array{4, 1, 4}, {16, 1, 8}, {2, 2, 4}}) {
            scenario.strategy.tp = tp;
            scenario.strategy.cp = cp;
            fitClusterToStrategy(scenario);
            QCOMPARE(bytesOf(scenario, MemoryUse::KvCache), bytes / parts);
        }
        // DeepSeek-V3 caches a latent of 512 and a rotary key of 64.
        QCOMPARE(bytesOf(served("deepseek-v3", 1, 1, 1), MemoryUse::KvCache), 61 * 576 * 2 * 1024.0);
        scenario = served("llama-3.1-8b", 1, 1, 1);
        std::get<Attention>(scenario.model.layers[0].blocks[0]).slidingWindow = 256;
        QCOMPARE(bytesOf(scenario, MemoryUse::KvCache), 256 * 131072.0);
    }

    void aTokenReadsTheWeightsAndTheCache()
    {
        const auto readSeconds = [](const Scenario& scenario, double bytes) {
            const Device& device = scenario.cluster.groups.front().device;
            return bytes / (device.memoryBytesPerS * device.memoryEfficiency *
                            (scenario.stack.flatRates ? 1 : device.streamingGain));
        };
        Scenario scenario = served("llama-3.1-8b", 1, 16, 201);
        scenario.strategy.microBatch = 16;
        const Result result = simulateStep(scenario);
        const auto [first, each] = result.totals.tokens;
        QCOMPARE(result.stepTime(), first + 200 * each);
        QCOMPARE(first, lengthOf(result, 0, PassKind::Forward));
        // Some 400 launches of 4 µs come on top.
        const double bytes = 2 * (allParameters - tableParameters) + 16 * 1124.5 * 131072;
        VERIFY_NEAR(toSeconds(each), readSeconds(scenario, bytes) + 400 * 4e-6, 0.05);
        VERIFY_CONTAINS(verdictOn(result, breakdownOf(result, 0)).c_str(), "Limited by decoding");

        // Flat rates leave out the head, but cannot skip the reading either.
        scenario.stack = stackPreset("madmax");
        VERIFY_NEAR(toSeconds(simulateStep(scenario).totals.tokens.each),
                    readSeconds(scenario, bytes - 2 * tableParameters), 0.01);

        // One token reads 2 of 8 experts.
        const Scenario experts = served("mixtral-8x7b", 1, 1, 2);
        const double active = readSeconds(experts, 2.0 * static_cast<double>(activeParameterCount(experts.model)));
        const double seconds = toSeconds(simulateStep(experts).totals.tokens.each);
        QVERIFY(seconds > active && seconds < 1.5 * active);
    }

    void oneNewTokenIsThePrefillAlone()
    {
        const Totals one = simulateStep(served("llama-3.1-8b", 2, 4, 1)).totals;
        const Totals two = simulateStep(served("llama-3.1-8b", 2, 4, 2)).totals;
        QCOMPARE(one.stepTime, one.tokens.first);
        QCOMPARE(two.stepTime, one.stepTime + one.tokens.each);
    }

    void aTokenGoesRoundThePipelineUnlessOthersFillIt()
    {
        const Result alone = simulateStep(served("llama-3.1-8b", 4, 1, 50));
        Duration round{};
        for (int stage = 0; stage < 4; ++stage)
            round += lengthOf(alone, stage, PassKind::Decode) + alone.program.chunks[stage].decodeSend.time;
        QCOMPARE(alone.totals.tokens.each, round);

        const Scenario crowded = served("llama-3.1-8b", 4, 16, 500);
        const Result result = simulateStep(crowded);
        VERIFY_NEAR(toSeconds(result.totals.tokens.each), 16 * toSeconds(lengthOf(result, 3, PassKind::Decode)), 0.001);
        QCOMPARE(simulateStep(crowded, Detail::TotalsOnly).stepTime(), result.stepTime());
    }

    void theSearchForInferenceLeavesOutWhatOnlyTrainingHas()
    {
        Scenario scenario = served("llama-3.1-70b", 1, 8, 64);
        scaleTo(scenario.cluster, 4);
        const RunTable table = search(scenario, {}).table;
        for (const Run& run : table.runs) {
            const Strategy& options = *run.details.value().options;
            QVERIFY(options.recompute == Recompute::None && options.activationBits == 0 && !options.offload.optimizer);
        }
        // 141 GB of weights need more than one GPU, and only tp reads them all at once.
        const Run& best = table.runs[bestFirst(table.runs, Objective::Latency).at(0)];
        QCOMPARE(best.tp, 4);
        VERIFY_NEAR(numberAt(best, RunColumn::FirstToken).value() + 63 * numberAt(best, RunColumn::PerToken).value(),
                    numberAt(best, RunColumn::StepTime).value(), 1e-5);
    }
};

SHARDSCOPE_SUITE(ModesTest)

} // namespace
} // namespace shardscope::test

#include "modes_test.moc"
