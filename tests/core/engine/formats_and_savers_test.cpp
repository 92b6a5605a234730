#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class FormatsAndSaversTest : public QObject {
    Q_OBJECT

    // Of Llama 3.1 8B.
    static constexpr double parameters = 8'030'261'248;
    static constexpr double inMatrices = 32.0 * 4096 * (2 * 4096 + 2 * 1024 + 3 * 14336);

    static Scenario llama(int dp = 1) { return scenarioOf("llama-3.1-8b", dp, 1, 1, dp, 4096); }

private Q_SLOTS:
    void eachOptimizerKeepsItsOwnState()
    {
        Scenario scenario = llama();
        using enum Optimizer;
        for (const auto& [optimizer, bytes] : {std::pair(Adam, 12 * parameters),
                                               {AdamBf16Moments, 8 * parameters},
                                               {AdamPureBf16, 4 * parameters},
                                               {Adam8Bit, 2 * (1 + 4.0 / 256) * parameters},
                                               {Adam8BitPaged, 0.0},
                                               {Muon, 12 * parameters - 4 * inMatrices}}) {
            scenario.workload.optimizer = optimizer;
            QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), bytes);
        }
    }

    void muonIteratesOnEachMatrix()
    {
        Scenario scenario = scenarioOf("mlp-small", 1, 1, 1, 1, 1);
        scenario.workload.optimizer = Optimizer::Muon;
        // Five rounds of three products of square matrices. The GPU reaches between half of its peak and all.
        const double side = scenario.model.hidden;
        const double peakSeconds = layerCount(scenario.model) * 5 * 3 * 2 * side * side * side / 989e12;
        const double seconds = toSeconds(timeOf(scenario, "Newton-Schulz iterations"));
        QVERIFY(seconds > peakSeconds && seconds < 2 * peakSeconds);
    }

    void narrowFormatsNeedTheirHardware()
    {
        Scenario scenario = llama();
        for (const Precision precision : {Precision::Mxfp8, Precision::Nvfp4}) {
            scenario.workload.precision = precision;
            QCOMPARE(brokenRules(scenario), QList{Rule::DeviceHasPrecision});
        }
        scenario.workload.precision = Precision::Int8;
        QCOMPARE(brokenRules(scenario), QList{Rule::TrainsInFloats});
        scenario.workload.mode = Mode::Inference;
        QCOMPARE(brokenRules(scenario), QList<Rule>());
    }

    void castWeightsComeOnTopUnlessTheyAreGathered()
    {
        Scenario scenario = llama(8);
        scenario.cluster = clusterPreset("dgx-b200");
        scenario.strategy.zero = Zero::Optimizer;
        scenario.workload.precision = Precision::Nvfp4;
        // Half a byte and an fp8 scale for 16 values, also transposed.
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights), 2 * parameters + 2 * (0.5 + 1.0 / 16) * inMatrices);
        scenario.workload.precision = Precision::Fp8;
        const double gathered = trafficOf(scenario, TimeCategory::AllGather);
        scenario.strategy.execution.fp8ParamGather = true;
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights), 2 * parameters);
        VERIFY_NEAR(trafficOf(scenario, TimeCategory::AllGather) / gathered, 1 - inMatrices / parameters / 2, 1e-5);
    }

    void tf32RunsOnlyWhereTheStackTurnsItOn()
    {
        Scenario scenario = llama();
        scenario.workload.precision = Precision::Fp32;
        const double plain = toSeconds(timeOf(scenario, "MLP up"));
        scenario.stack.tf32 = true;
        VERIFY_NEAR(plain / toSeconds(timeOf(scenario, "MLP up")), 494.5 / 67, 0.01);
    }

    void aChunkedLossHoldsOneChunkOfLogits()
    {
        Scenario scenario = llama();
        const double values = 4096.0 * 128256;
        QCOMPARE(bytesOf(scenario, MemoryUse::Logits), scenario.stack.logitCopies * 4 * values);
        scenario.strategy.execution.loss = Loss::Fused;
        QCOMPARE(bytesOf(scenario, MemoryUse::Logits), 2 * 2 * values);
        scenario.strategy.execution.loss = Loss::Chunked;
        QCOMPARE_LE(bytesOf(scenario, MemoryUse::Logits), 2 * 4 * values / 8);
    }

    void aStepInTheBackwardPassKeepsNoGradients()
    {
        Scenario scenario = llama();
        scenario.strategy.stepsInBackward = true;
        QCOMPARE(bytesOf(scenario, MemoryUse::Gradients), 0.0);
        scenario.workload.globalBatch = 2;
        QCOMPARE(brokenRules(scenario), QList{Rule::StepInBackward});
    }

    void aModuleThatIsRedoneKeepsOnlyItsInput()
    {
        Scenario scenario = llama();
        const double whole = bytesOf(scenario, MemoryUse::Activations);
        scenario.strategy.recompute = Recompute::Selective;
        scenario.strategy.execution.recomputeModules = {RecomputeModule::Mlp};
        QCOMPARE(whole - bytesOf(scenario, MemoryUse::Activations), 32.0 * 4096 * 3 * 14336 * 2);
        scenario.strategy.execution.recomputeModules = {RecomputeModule::Mlp, RecomputeModule::Layernorm};
        QCOMPARE(whole - bytesOf(scenario, MemoryUse::Activations), 32.0 * 4096 * (3 * 14336 + 2 * 4096) * 2);
    }

    void offloadGoesByCountAndByFraction()
    {
        Scenario scenario = llama();
        const auto hostBytes = [&] { return simulateStep(scenario).stages[0].hostBytes; };
        scenario.strategy.offload.optimizer = true;
        scenario.strategy.optimizerOffloadShare = 0.25;
        QCOMPARE(hostBytes(), 3 * parameters);
        QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), 9 * parameters);

        scenario.strategy.offload = {.activations = true};
        scenario.strategy.offloadLayers = 5;
        // A layer keeps 4 tensors as wide as the model, q, k, v, attention's output and 3 of the MLP.
        VERIFY_NEAR(hostBytes(), 5.0 * 4096 * 2 * (4 * 4096 + 6144 + 4096 + 3 * 14336), 0.005);
    }

    void gatheredCpSendsTheKeysAndValuesOnce()
    {
        Scenario scenario = llama();
        scenario.strategy.cp = 4;
        scenario.strategy.contextMethod = ContextMethod::AllGather;
        fitClusterToStrategy(scenario);
        // Their gradients go back by a reduce-scatter of all 4096 tokens.
        QCOMPARE(trafficOf(scenario, TimeCategory::ReduceScatter), 32.0 * 4096 * 2048 * 2);
        QCOMPARE(trafficOf(scenario, TimeCategory::SendRecv), 0.0);
    }

    void adaptersGoOnTheChosenMatrices()
    {
        Scenario scenario = llama();
        scenario.workload.mode = Mode::Finetune;
        scenario.workload.loraRank = 8;
        scenario.workload.loraTargets = {LoraTarget::Query, LoraTarget::Value};

        QCOMPARE(bytesOf(scenario, MemoryUse::Gradients), 2.0 * 32 * 8 * ((4096 + 4096) + (4096 + 1024)));
    }

    void fsdp1HoldsEachFrozenLayersInputAndItsGradient()
    {
        Scenario scenario = llama(2);
        scenario.workload.mode = Mode::Finetune;
        scenario.workload.loraRank = 8;
        scenario.strategy.zero = Zero::Weights;
        scenario.stack.freesGradients = true;
        const auto atTheEnd = [&] {
            return simulateStep(scenario).devices[0].memoryTerms.moments[Moment::BackwardEnds].total();
        };
        const double without = atTheEnd();
        scenario.stack.holdsFrozenInputs = true;
        VERIFY_NEAR(atTheEnd() - without, 2.0 * 32 * 4096 * 4096 * 2, 0.07);
    }
};

SHARDSCOPE_SUITE(FormatsAndSaversTest)

} // namespace
} // namespace shardscope::test

#include "formats_and_savers_test.moc"
