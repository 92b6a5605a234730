#include "core/formats/tables/run_csv.h"
#include "core/presets/presets.h"
#include "core/search/search.h"
#include "core/settings/degree_editing.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <cmath>
#include <sstream>

namespace shardscope::test {
namespace {

Scenario withCp(Scenario scenario, int cp, ContextMethod method = ContextMethod::Ring)
{
    scenario.strategy.cp = cp;
    scenario.strategy.contextMethod = method;
    fitClusterToStrategy(scenario);
    return scenario;
}

Scenario mixtral(int dp, int tp, int ep, ExpertSplit split)
{
    Scenario scenario = scenarioOf("mixtral-8x7b", dp, tp, 1, dp, 4096);
    scenario.strategy.ep = ep;
    scenario.strategy.expertSplit = split;
    scenario.strategy.sequenceParallel = true;
    return scenario;
}

class ParallelismTest : public QObject {
    Q_OBJECT

private Q_SLOTS:

    void sequenceParallelismTradesAllReducesForGathersAndScatters()
    {
        constexpr double activationBytes = 2.0 * 1024 * 4096;
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 4, 2, 1, 1024);
        scenario.strategy.sequenceParallel = true;
        QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce), 0.0);
        QCOMPARE(trafficOf(scenario, TimeCategory::ReduceScatter), (4 * 16 + 1) * activationBytes);
        // Two more in each layer gather again the inputs that were stored in parts.
        QCOMPARE(trafficOf(scenario, TimeCategory::AllGather), (6 * 16 + 1) * activationBytes);
        QCOMPARE(trafficOf(scenario, TimeCategory::SendRecv), 2 * activationBytes / 4);
        scenario.stack.keepsGatheredInputs = true;
        QCOMPARE(trafficOf(scenario, TimeCategory::AllGather), (4 * 16 + 1) * activationBytes);
    }

    void trafficInPiecesHidesBehindItsOwnProduct()
    {
        Scenario scenario = scenarioOf("llama-3.1-70b", 1, 8, 1, 1, 8192);
        scenario.strategy.sequenceParallel = true;
        const Breakdown whole = barsOf(scenario);
        scenario.stack.pipelineTensorTraffic = true;
        const Breakdown pieces = barsOf(scenario);
        VERIFY_NEAR(toSeconds(pieces.serialized[TimeCategory::ReduceScatter]),
                    toSeconds(whole.serialized[TimeCategory::ReduceScatter]), 1e-4);
        VERIFY_NEAR(toSeconds(pieces.serialized[TimeCategory::Gemm]), toSeconds(whole.serialized[TimeCategory::Gemm]),
                    1e-4);
        QVERIFY(pieces.overlapped[TimeCategory::ExposedComm] < whole.overlapped[TimeCategory::ExposedComm] / 2);
    }

    void contextParallelismSplitsTheTokens()
    {
        const Scenario whole = scenarioOf("llama-3.1-8b", 1, 1, 1, 1, 32768);
        const Scenario ring = withCp(whole, 4);
        QCOMPARE(simulateStep(ring).totals.modelFlops, simulateStep(whole).totals.modelFlops);
        QCOMPARE(4 * bytesOf(ring, MemoryUse::Activations), bytesOf(whole, MemoryUse::Activations));
        QCOMPARE(trafficOf(ring, TimeCategory::AllReduce), 2.0 * 8030261248);

        // Three hops forward; back, three with the gradients too, and one that brings those home.
        constexpr double keyValueBytes = 2.0 * 8192 * 2048;
        QCOMPARE(trafficOf(ring, TimeCategory::SendRecv), 32 * (3 + 2 * 3 + 1) * keyValueBytes);
        Scenario alone = ring;
        alone.stack.overlapGradientReduction = false;
        const Breakdown bars = barsOf(alone);
        QVERIFY(bars.overlapped[TimeCategory::ExposedComm] - bars.serialized[TimeCategory::AllReduce] <
                bars.serialized[TimeCategory::SendRecv] / 5);

        Scenario windowed = ring;
        std::get<Attention>(windowed.model.layers[0].blocks[0]).slidingWindow = 4096;
        QCOMPARE(trafficOf(windowed, TimeCategory::SendRecv), 32 * (1 + 2 + 1) * keyValueBytes);

        const Scenario heads = withCp(whole, 4, ContextMethod::AllToAll);
        QCOMPARE(trafficOf(heads, TimeCategory::AllToAll), 32 * 2 * 2.0 * 8192 * (4096 + 2048 + 4096));
        QCOMPARE(brokenRules(withCp(whole, 3)), QList{Rule::CpDividesSequence});
        QCOMPARE(brokenRules(withCp(whole, 64, ContextMethod::AllToAll)), QList{Rule::CpDividesHeads});
    }

    void expertsAreDispatchedAndCombined()
    {
        constexpr double routedBytes = 2 * 2.0 * 4096 * 4096;
        constexpr double expertParameters = 32 * 8 * 3.0 * 4096 * 14336;
        QCOMPARE(trafficOf(mixtral(8, 1, 1, ExpertSplit::Auto), TimeCategory::AllToAll), 0.0);
        Scenario scenario = mixtral(8, 1, 4, ExpertSplit::Auto);
        QCOMPARE(trafficOf(scenario, TimeCategory::AllToAll), 32 * 4 * routedBytes);
        QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce),
                 2 * (46702792704 - expertParameters + expertParameters / 4));
        // The experts have two replicas to shard over, and the rest eight.
        scenario.strategy.zero = Zero::Optimizer;
        QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer),
                 12 * ((46702792704 - expertParameters) / 8 + expertParameters / 4 / 2));

        const double flops = simulateStep(scenario).totals.modelFlops;
        const Duration balanced = timeOf(scenario, "Experts up");
        scenario.strategy.expertImbalance = 1.5;
        QCOMPARE(trafficOf(scenario, TimeCategory::AllToAll), 1.5 * 32 * 4 * routedBytes);
        VERIFY_NEAR(toSeconds(timeOf(scenario, "Experts up")), 1.5 * toSeconds(balanced), 0.03);
        QCOMPARE(simulateStep(scenario).totals.modelFlops, flops);
    }

    void expertsAreSplitByTpOrNot()
    {
        constexpr std::int64_t expertParameters = std::int64_t{32} * 8 * 3 * 4096 * 14336;
        const auto held = [](const Scenario& scenario) { return simulateStep(scenario).stages[0].expertParameters; };
        QCOMPARE(held(mixtral(8, 2, 8, ExpertSplit::Split)), expertParameters / 16);
        QCOMPARE(held(mixtral(8, 2, 8, ExpertSplit::Auto)), expertParameters / 16);
        QCOMPARE(held(mixtral(4, 2, 8, ExpertSplit::Auto)), expertParameters / 8);
        // Split experts gather the routed tokens of both ranks, forward and back.
        QCOMPARE(trafficOf(mixtral(8, 2, 8, ExpertSplit::Split), TimeCategory::AllGather) -
                     trafficOf(mixtral(8, 2, 8, ExpertSplit::Whole), TimeCategory::AllGather),
                 32 * 2 * 2 * 2.0 * 4096 * 4096);
        QCOMPARE(brokenRules(mixtral(4, 2, 8, ExpertSplit::Split)), QList{Rule::EpDividesStage});
        QCOMPARE(brokenRules(mixtral(3, 1, 3, ExpertSplit::Whole)), QList{Rule::EpDividesExperts});
    }

    void activeFlopsOfDeepSeekByHand()
    {
        const Result result = simulateStep(scenarioOf("deepseek-v3", 1, 1, 1, 1, 1));
        // All but the lookup table and the norms multiply; the one token attends to itself.
        const double norms = 61.0 * (2 * 7168 + 1536 + 512) + 7168;
        QCOMPARE(result.totals.modelFlops, 6 * (37552282624 - 129280.0 * 7168 - norms + 61 * 128 * (192 + 128)));
        QCOMPARE(result.stages[0].deviceParameters, 671026404352);
    }

    void fp8SpeedsUpOnlyTheLayersGemms()
    {
        Scenario scenario = scenarioOf("llama-3.1-70b", 1, 1, 1, 1, 8192);
        const Scenario half = scenario;
        scenario.workload.precision = Precision::Fp8;
        const Device& device = scenario.cluster.groups.front().device;
        VERIFY_NEAR(toSeconds(timeOf(half, "MLP up")) / toSeconds(timeOf(scenario, "MLP up")),
                    2 * device.fp8Efficiency / device.matmulEfficiency, 0.03);
        QCOMPARE(timeOf(scenario, "Logits"), timeOf(half, "Logits"));
        QCOMPARE(timeOf(scenario, "Attention"), timeOf(half, "Attention"));
        QVERIFY(timeOf(scenario, "Cast to fp8") > Duration::zero());
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights) - bytesOf(half, MemoryUse::Weights),
                 2.0 * 80 * 8192 * (2 * 8192 + 2048 + 3 * 28672));
    }

    void aSlowHostSetsThePaceOfSmallKernels()
    {
        Scenario scenario = scenarioOf("mlp-xs", 1, 1, 1, 1, 1);
        scenario.stack.hostSecondsPerKernel = 1e-3;
        scenario.stack.hostSecondsPerStep = 0.5;
        // Each of 8 layers has three GEMMs and a ReLU each way; then the loss each way.
        VERIFY_NEAR(toSeconds(simulateStep(scenario).stepTime()), 0.5 + (8 * 5 + 2) * 1e-3, 1e-3);
    }

    void aStepWaitsForTheSlowestDevice()
    {
        Scenario scenario = scenarioOf("mlp-small", 64, 1, 1, 64 * 4096, 1);
        scenario.strategy.microBatch = 1024;
        scenario.stack.overlapGradientReduction = false;
        scenario.cluster.groups.front().device.speedSpread = 0.1;
        const Duration wait = timeOf(scenario, "Waiting for the slowest GPU");
        const Duration work = computeTime(barsOf(scenario).serialized) - wait - timeOf(scenario, "Optimizer");
        VERIFY_NEAR(toSeconds(wait), 0.1 * std::sqrt(2 * std::log(64)) * toSeconds(work), 1e-6);
    }

    void updatedWeightsCanArriveDuringTheNextForwardPass()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 8, 1, 1, 8, 8192);
        scenario.strategy.zero = Zero::Optimizer;
        const Breakdown after = barsOf(scenario);
        scenario.stack.overlapWeightGather = true;
        QCOMPARE(trafficOf(scenario, TimeCategory::AllGather), 2.0 * 8030261248);
        QVERIFY(after.overlapped[TimeCategory::ExposedComm] - barsOf(scenario).overlapped[TimeCategory::ExposedComm] >
                0.8 * after.serialized[TimeCategory::AllGather]);
    }

    void aSearchKeepsTheOptionsAndItsTableReadsBack()
    {
        Scenario scenario = withCp(mixtral(4, 2, 2, ExpertSplit::Whole), 2);
        scenario.strategy.expertImbalance = 1.1;
        scenario.strategy.offload.optimizer = true;
        std::ostringstream csv;
        writeRunCsv(csv, searchGrid(scenario).table);
        const std::vector<Run> runs = std::get<RunTable>(inputOf(csv.str()).contents).runs;
        QVERIFY(runs.size() > 5);
        for (const Run& run : runs) {
            QCOMPARE(run.gpus(), 16);
            QCOMPARE(runOf(simulateStep(withRun(scenarioOf("mixtral-8x7b", 1, 1, 1, 1, 1), run))), run);
        }
    }

    void anotherModelOrDeviceGetsTheNearestOptionsThatSuitIt()
    {
        Scenario scenario = mixtral(8, 1, 8, ExpertSplit::Auto);
        scenario.model = modelPreset("llama-3.1-8b");
        scenario.workload.precision = Precision::Fp8;
        scenario.cluster = clusterPreset("dgx-a100");
        QCOMPARE(describeChoice(nearestValid(scenario).value_or(scenario), scenario), "dp 8 × tp 1 × pp 1, bf16");
    }
};

SHARDSCOPE_SUITE(ParallelismTest)

} // namespace
} // namespace shardscope::test

#include "parallelism_test.moc"
