#include "core/engine/simulator.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class MemoryTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// Rajbhandari et al., arXiv 1910.02054: 2 + 2 + 12 bytes a parameter, sharded in turn.
    void zeroShardsTheStateInTurn()
    {
        constexpr double parameters = 8'030'261'248;
        Scenario scenario = scenarioOf("llama-3.1-8b", 8, 1, 1, 8, 1024);
        const std::array<std::array<double, 3>, 4> expected{
            {{2, 2, 12}, {2, 2, 1.5}, {2, 0.25, 1.5}, {0.25, 0.25, 1.5}}};
        for (const Zero zero : allOf<Zero>()) {
            scenario.strategy.zero = zero;
            const auto [weights, gradients, optimizer] = expected[static_cast<std::size_t>(zero)];
            QCOMPARE(bytesOf(scenario, MemoryUse::Weights), weights * parameters);
            QCOMPARE(bytesOf(scenario, MemoryUse::Gradients), gradients * parameters);
            QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), optimizer * parameters);
        }
    }

    void precisionAndOptimizerSetTheBytesPerParameter()
    {
        constexpr double parameters = 8 * 512 * 512;
        Scenario scenario = scenarioOf("mlp-xs", 1, 1, 1, 1, 1);
        scenario.stack.fp32Gradients = true;
        scenario.workload.optimizer = Optimizer::Sgd;
        QCOMPARE(bytesOf(scenario, MemoryUse::Gradients), 4 * parameters);
        QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), 4 * parameters);
        scenario.workload.precision = Precision::Fp32;
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights), 4 * parameters);
        QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), 0.0);
    }

    /// Korthikanti et al., arXiv 2205.05198, table 2, for a middle stage of 12 layers with 7 micro-batches in flight.
    void activationsMatchThePublishedFormulas()
    {
        Scenario scenario = scenarioOf("gpt3-175b", 1, 8, 8, 64, 2048);
        scenario.stack.flashAttention = false;
        scenario.stack.selectiveRecomputesElementwise = false;
        const double sbh = 12.0 * 7 * 2048 * 12288;
        QCOMPARE(bytesOf(scenario, MemoryUse::Activations, 1), sbh * (10 + 24.0 / 8 + 5.0 * 96 * 2048 / (12288 * 8)));
        scenario.strategy.recompute = Recompute::Selective;
        QCOMPARE(bytesOf(scenario, MemoryUse::Activations, 1), sbh * (10 + 24.0 / 8));
        scenario.strategy.sequenceParallel = true;
        QCOMPARE(bytesOf(scenario, MemoryUse::Activations, 1), sbh * 34 / 8);
        scenario.strategy.recompute = Recompute::None;
        QCOMPARE(bytesOf(scenario, MemoryUse::Activations, 1), sbh * (34 + 5.0 * 96 * 2048 / 12288) / 8);
        scenario.strategy.sequenceParallel = false;
        scenario.strategy.recompute = Recompute::Full;
        QCOMPARE(bytesOf(scenario, MemoryUse::Activations, 1), sbh * 2);
    }

    void gatedLayersWithGroupedQueriesByHand()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 2, 2, 8, 8192);
        // A token keeps both norms' inputs and outputs, then its half of q, k, v, the context and three MLP tensors.
        const double oneMicroBatch = 16 * 8192 * 2 * (4 * 4096 + (4096 + 2 * 1024 + 4096 + 3 * 14336) / 2.0);
        QCOMPARE(bytesOf(scenario, MemoryUse::Activations), 2 * oneMicroBatch);
        scenario.strategy.schedule = Schedule::GPipe;
        QCOMPARE(bytesOf(scenario, MemoryUse::Activations), 8 * oneMicroBatch);
        scenario.strategy.recompute = Recompute::Selective;
        QCOMPARE(bytesOf(scenario, MemoryUse::Activations), 8 * (oneMicroBatch - 16.0 * 8192 * 2 * (2 * 4096 + 7168)));
    }

    void zeroThreeHoldsItsPrefetchedLayers()
    {
        Scenario scenario = scenarioOf("mlp-small", 4, 1, 1, 4, 1);
        scenario.strategy.zero = Zero::Weights;
        const double layerBytes = 2.0 * 8192 * 8192;
        const double lossBytes = 2 * 2 * 8192;
        QCOMPARE(bytesOf(scenario, MemoryUse::Buffers), (2 + 1) * layerBytes + lossBytes);
        scenario.stack.prefetchLayers = 3;
        QCOMPARE(bytesOf(scenario, MemoryUse::Buffers), (4 + 1) * layerBytes + lossBytes);
    }

    void hybridShardingShardsWithinItsGroupsAndSumsAcrossThem()
    {
        constexpr double parameters = 16.0 * 8192 * 8192;
        Scenario scenario = scenarioOf("mlp-small", 32, 1, 1, 32 * 3, 1);
        scenario.strategy.zero = Zero::Weights;
        const Duration acrossAll = barsOf(scenario).serialized[TimeCategory::AllGather];
        scenario.strategy.shardGroup = 8;
        QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), 12 * parameters / 8);
        QCOMPARE(trafficOf(scenario, TimeCategory::ReduceScatter), 3 * 2 * parameters);
        QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce), 2 * parameters / 8);
        QVERIFY(barsOf(scenario).serialized[TimeCategory::AllGather] < acrossAll);
        scenario.strategy.shardGroup = 5;
        QCOMPARE(brokenRules(scenario), QList{Rule::ShardGroupDivides});
    }

    void recomputingSomeLayersCostsAndSavesInProportion()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 1, 1, 1, 4096);
        const auto figures = [&](Recompute recompute, int layers) {
            scenario.strategy.recompute = recompute;
            scenario.strategy.recomputeLayers = layers;
            return std::pair(bytesOf(scenario, MemoryUse::Activations),
                             barsOf(scenario).serialized[TimeCategory::Gemm]);
        };
        const auto [wholeBytes, plainTime] = figures(Recompute::None, 0);
        const auto [fewestBytes, longestTime] = figures(Recompute::Full, 0);
        const auto [bytes, time] = figures(Recompute::Full, 8);
        QCOMPARE(4 * bytes, 3 * wholeBytes + fewestBytes);
        QCOMPARE(4 * time, 3 * plainTime + longestTime);
        QCOMPARE(figures(Recompute::None, 8).first, bytes);
        QCOMPARE(4 * figures(Recompute::Selective, 8).first, 3 * figures(Recompute::Selective, 0).first + fewestBytes);
    }

    void quantizingShrinksWhatIsKeptAndCostsItsSweeps()
    {
        Scenario scenario = scenarioOf("mlp-small", 1, 1, 1, 4096, 1);
        scenario.strategy.microBatch = 4096;
        scenario.strategy.activationBits = 4;
        constexpr double inputBytes = 2.0 * 4096 * 8192;
        constexpr double packedBytes = inputBytes * 4.125 / 16;
        // Each of 16 layers keeps its input; the loss keeps two tensors as they are.
        QCOMPARE(bytesOf(scenario, MemoryUse::Activations), 16 * packedBytes + 2 * inputBytes);
        const Device& device = scenario.cluster.groups.front().device;
        VERIFY_NEAR(toSeconds(timeOf(scenario, "Dequantize")),
                    16 * (device.kernelLaunchSeconds +
                          (inputBytes + packedBytes) / (device.memoryBytesPerS * device.memoryEfficiency)),
                    1e-4);
        scenario.strategy.activationBits = 16;
        QCOMPARE(timeOf(scenario, "Quantize"), Duration::zero());
    }

    void offloadMovesMemoryToTheHostOverItsLink()
    {
        constexpr double parameters = 16.0 * 8192 * 8192;
        constexpr double inputBytes = 2.0 * 1024 * 8192;
        Scenario scenario = scenarioOf("mlp-small", 1, 1, 1, 3 * 1024, 1);
        scenario.strategy.microBatch = 1024;
        NodeGroup& nodes = scenario.cluster.groups.front();
        nodes.toHost = {.bytesPerS = 1e9, .efficiency = 1, .startSeconds = 0, .hopSeconds = 0, .ramp = 0};

        scenario.strategy.offload = {.activations = true};
        QCOMPARE(simulateStep(scenario).stages[0].hostBytes, 16 * inputBytes);
        QCOMPARE(bytesOf(scenario, MemoryUse::Activations), (2 + 2) * inputBytes);
        VERIFY_NEAR(toSeconds(barsOf(scenario).serialized[TimeCategory::HostCopy]), 3 * 2 * 16 * inputBytes / 1e9,
                    1e-6);
        QVERIFY(simulateStep(scenario).stepTime() > barsOf(scenario).serialized[TimeCategory::HostCopy]);

        scenario.strategy.offload = {.optimizer = true};
        QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), 0.0);
        QCOMPARE(simulateStep(scenario).stages[0].hostBytes, 12 * parameters);
        QCOMPARE(trafficOf(scenario, TimeCategory::HostCopy), (2 + 2) * parameters);
        VERIFY_NEAR(toSeconds(timeOf(scenario, "Optimizer on the host")),
                    (6 + 24 + 2) * parameters / nodes.hostMemoryBytesPerS, 1e-6);

        scenario.strategy.offload = {.weights = true};
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights), 0.0);
        QCOMPARE(trafficOf(scenario, TimeCategory::HostCopy), (3 * 2 + 1) * 2 * parameters);

        // Together with the optimizer, updated weights need not move; quantized activations move fewer bytes.
        scenario.strategy.offload = {true, true, true};
        scenario.strategy.activationBits = 4;
        QCOMPARE(trafficOf(scenario, TimeCategory::HostCopy),
                 (3 * 2 + 1) * 2 * parameters + 3 * 2 * 16 * inputBytes * 4.125 / 16);
    }

    void theReserveGrowsWithGroupsAndPassingTensors()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 2, 2, 1, 2, 1024);
        scenario.stack.reserveBytes = 1e9;
        scenario.stack.groupBufferBytes = 1e8;
        scenario.stack.allocatorOverhead = 0.5;
        const MemoryBytes bytes = simulateStep(scenario).stages[0].memory;
        QCOMPARE(bytes[MemoryUse::Reserve],
                 1.2e9 + (bytes[MemoryUse::Activations] + bytes[MemoryUse::Logits] + bytes[MemoryUse::Buffers]) / 2);
    }
};

SHARDSCOPE_SUITE(MemoryTest)

} // namespace
} // namespace shardscope::test

#include "memory_test.moc"
