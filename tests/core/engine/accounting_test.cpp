#include "core/cost/network.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

Scenario onStack(Scenario scenario, std::string_view stack)
{
    scenario.stack = stackPreset(stack);
    return scenario;
}

/// Mistakes that other estimators have made, each with the right answer.
class PitfallsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:

    void gatedMlpsAndGroupedQueriesAreCounted()
    {
        QCOMPARE(simulateStep(scenarioOf("llama-3.1-8b", 1, 1, 1, 1, 1)).stages[0].deviceParameters, 8030261248);
    }

    void aNestedConfigIsReadAndItsDefaultsAreNamed()
    {
        const Input input = inputOf(R"({"model_type": "gemma3", "text_config": {"head_dim": 128, "hidden_size": 5376,
            "intermediate_size": 21504, "num_attention_heads": 32, "num_hidden_layers": 62, "num_key_value_heads": 16}})");
        QCOMPARE(parameterCount(std::get<Model>(input.contents)), 27009346304);
        VERIFY_CONTAINS(input.warnings.back().c_str(),
                        "sliding_window 4096, vocab_size 262208, tie_word_embeddings true");
    }

    void theHeadSizeNeedNotBeHiddenOverHeads()
    {
        const Model model = std::get<Model>(
            inputOf(
                R"({"model_type": "qwen3", "hidden_size": 2560, "num_attention_heads": 32, "num_key_value_heads": 8, "head_dim": 128})")
                .contents);
        // Queries and the output, keys and values, the block's norm, and the two of a head.
        QCOMPARE(parameterCount(model, model.layers[0].blocks[0]), 2 * 2560 * 4096 + 2 * 2560 * 1024 + 2560 + 2 * 128);
    }

    void theHeadCostsTheSameTiedOrNot()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 1, 1, 1, 1);
        scenario.model.output.clear();
        const double headless = simulateStep(scenario).totals.modelFlops;
        for (const bool tied : {false, true}) {
            scenario.model.output = {Head{.tied = tied}};
            QCOMPARE(simulateStep(scenario).totals.modelFlops - headless, 3.0 * 1050673152);
        }
    }

    void sharedExpertsAreCounted()
    {
        QCOMPARE(parameterCount(modelPreset("deepseek-v3")), 671026404352);
        QCOMPARE(activeParameterCount(modelPreset("deepseek-v3")), 37552282624);
    }

    void wholeExpertsAreDividedByEpAlone()
    {
        Scenario scenario = scenarioOf("mixtral-8x7b", 8, 2, 1, 8, 4096);
        scenario.strategy.ep = 8;
        scenario.strategy.expertSplit = ExpertSplit::Whole;
        QCOMPARE(simulateStep(scenario).stages[0].expertParameters, 5637144576);
    }

    void anUnevenSplitLosesNoLayer()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 1, 4, 8, 128);
        scenario.model.layers.front().repeat = 30;
        for (const Schedule schedule : allOf<Schedule>()) {
            scenario.strategy.schedule = schedule;
            int layers = 0;
            for (const StageSummary& stage : simulateStep(scenario).stages)
                layers += stage.layers;
            QCOMPARE(layers, 30);
        }
    }

    /// The counts that Megatron-LM logged for this model in bigscience-workshop/bigscience @9e64edec.
    void eachStageHasItsOwnParameterCount()
    {
        Scenario scenario = onStack(scenarioOf("gpt2", 1, 4, 16, 16, 1024), "megatron-2021");
        scenario.model.hidden = 8192;
        scenario.model.layers = {
            {64, {Attention{32, 32, 256, 0, true, true, false}, FeedForward{4 * 8192, false, true}}}};
        const Result result = simulateStep(scenario);
        QCOMPARE(result.stages[0].deviceParameters, 917757952);
        QCOMPARE(result.stages[7].deviceParameters, 805560320);
        QCOMPARE(result.stages[15].deviceParameters, 909385728);
    }

    void logitsSitOnTheLastStage()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 1, 2, 4, 8192);
        scenario.model.vocabulary = 151936;
        scenario.stack.logitCopies = 1;
        QCOMPARE(bytesOf(scenario, MemoryUse::Logits, 0), 0.0);
        QCOMPARE(bytesOf(scenario, MemoryUse::Logits, 1), 4978638848.0);
    }

    void megatronPadsTheVocabulary()
    {
        for (const auto& [tp, padded] : {std::pair(1, 50304), {4, 50688}, {8, 51200}}) {
            Scenario scenario = onStack(scenarioOf("gpt3-175b", 1, tp, 3, 3, 128), "megatron-core");
            const Result result = simulateStep(scenario);
            QCOMPARE((result.stages[0].deviceParameters - result.stages[1].deviceParameters) / 12288 - 2048,
                     padded / tp);
        }
    }

    void bytesPerParameterDependOnTheSoftware()
    {
        const auto stateOf7B = [](std::string_view stack, Zero zero) {
            Scenario scenario = onStack(scenarioOf("mlp-small", 8, 1, 1, 8, 1), stack);
            scenario.model.hidden = 10000;
            scenario.model.layers.front().repeat = 70;
            scenario.strategy.zero = zero;
            const MemoryBytes bytes = simulateStep(scenario).stages[0].memory;
            return bytes[MemoryUse::Weights] + bytes[MemoryUse::Gradients] + bytes[MemoryUse::Optimizer];
        };
        QCOMPARE(stateOf7B("deepspeed", Zero::Gradients), 29.75e9);
        QCOMPARE(stateOf7B("megatron-core", Zero::Optimizer), 52.5e9);
    }

    void validityDependsOnTheSoftware()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 4, 1, 1, 128);
        std::get<Attention>(scenario.model.layers[0].blocks[0]).kvHeads = 2;
        QCOMPARE(brokenRules(onStack(scenario, "megatron-core")), QList<Rule>());
        QCOMPARE(brokenRules(onStack(scenario, "torchtitan")), QList{Rule::TpMatchesKvHeads});
    }

    void busBandwidthIsNotAlgorithmBandwidth()
    {
        const Collective sum{TimeCategory::AllReduce, 16 * bytesPerGiB, {8, 1}};
        const double seconds = collectiveSeconds(sum, clusterPreset("dgx-h100").groups.front());
        VERIFY_NEAR(sum.bytes / seconds, 275.58e9, 0.04);
        VERIFY_NEAR(ringBytesPerRank(sum) / seconds, 482.27e9, 0.04);
    }

    void theBubbleIsAShareOfTheStep()
    {
        // Profiled layers take a third forward and two thirds backward, and here nothing else takes any time.
        Scenario scenario = scenarioOf("mlp-xs", 1, 1, 4, 8, 1);
        scenario.model.layers = {{4, {Profiled{}}}};
        scenario.model.output.clear();
        scenario.model.profiles = {{"h100", 1, 1, {3}, {0}}};
        const Breakdown bars = barsOf(scenario);
        VERIFY_NEAR(toSeconds(bars.overlapped.total()), 33.0, 1e-4);
        QCOMPARE(formatPercent(toSeconds(bars.overlapped[TimeCategory::Bubble]) / toSeconds(bars.overlapped.total())),
                 "27.3%");
    }

    void overlapIsNotFree()
    {
        // A GEMM that runs wholly beside a collective: 1.18 ms alone is 2.08 ms at this slowdown.
        using std::chrono::microseconds;
        const double slowdown = 1 - 1.18 / 2.08;
        QCOMPARE(overlapLoss(microseconds(1180), microseconds(9000), slowdown), microseconds(900));
        QCOMPARE(overlapLoss(microseconds(1180), microseconds(208), slowdown), microseconds(90));

        Scenario scenario = scenarioOf("llama-3.1-8b", 2, 2, 1, 2, 4096);
        QVERIFY(timeOf(scenario, "Slowed by overlap") > Duration::zero());
        QCOMPARE(timeOf(onStack(scenario, "no-overlap"), "Slowed by overlap"), Duration::zero());
    }

    void mfuLeavesOutTheMaskedHalfOfAttention()
    {
        const Result result = simulateStep(scenarioOf("llama-3.1-8b", 1, 8, 1, 1, 1 << 22));
        VERIFY_NEAR(result.totals.modelFlops, 3 * 32 * 4.0 * 4096 * (1LL << 44) / 2, 0.02);
        QVERIFY(result.mfu() < 1);
    }

    void aStrategyThatDoesNotFitStillHasItsResult()
    {
        const Result result = simulateStep(scenarioOf("llama-3.1-70b", 1, 1, 1, 1, 1024));
        QVERIFY(!result.fits());
        QVERIFY(result.peakMemoryBytes() > 16 * 70.5e9);
        QCOMPARE(breakdownOf(result, 0).overlapped.total(), result.stepTime());
    }

    void aMisspeltKeyIsNamedWithTheNearestKnownOne()
    {
        const Input input =
            inputOf(R"({"format": "shardscope-stack", "format_version": 1, "name": "x", "fused_los": true})");
        VERIFY_CONTAINS(input.warnings.at(0).c_str(), "fused_los: unknown key, ignored; did you mean \"fused_loss\"");
    }
};

SHARDSCOPE_SUITE(PitfallsTest)

} // namespace
} // namespace shardscope::test

#include "accounting_test.moc"
