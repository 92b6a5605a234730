#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

constexpr int width = 512;
constexpr int tokens = 1024;
constexpr double tensorBytes = 2.0 * tokens * width;
constexpr Attention fullAttention{.heads = 8, .kvHeads = 8, .headSize = 64};
constexpr LinearAttention delta{.keyHeads = 4, .valueHeads = 8, .keySize = 32, .valueSize = 64};
constexpr Mamba2 mamba{.heads = 16, .headSize = 64, .groups = 2, .stateSize = 128};

/// One layer with no embedding and no head, on one sample.
Scenario layerOf(std::vector<Block> blocks, int tp = 1)
{
    Scenario scenario = scenarioOf("llama-3.1-8b", 1, tp, 1, 1, tokens);
    scenario.model.hidden = width;
    scenario.model.vocabulary = 128;
    scenario.model.layers = {{1, std::move(blocks)}};
    return scenario;
}

double cacheBytesOf(const Block& block, int prompt)
{
    Scenario scenario = layerOf({block});
    scenario.workload = {.globalBatch = 1, .sequence = prompt, .mode = Mode::Inference, .newTokens = 1};
    return bytesOf(scenario, MemoryUse::KvCache);
}

/// Of the forward pass, for each token and without the head.
double flopsOf(const Block& block)
{
    return simulateStep(layerOf({block})).totals.modelFlops / 3 / tokens - 2.0 * width * 128;
}

class BlocksTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The state is in fp32, and the convolution keeps its last three inputs.
    void aRecurrentStateDoesNotGrow()
    {
        for (const int prompt : {16, 100'000}) {
            QCOMPARE(cacheBytesOf(delta, prompt), 4 * 8 * 32 * 64 + 2 * 3 * (2 * 128 + 512));
            QCOMPARE(cacheBytesOf(mamba, prompt), 4 * 1024 * 128 + 2 * 3 * (1024 + 2 * 2 * 128));
            QCOMPARE(cacheBytesOf(Mamba1{.inner = 1024, .stepRank = 32}, prompt), 4 * 1024 * 16 + 2 * 3 * 1024);
        }
    }

    void theDeltaRuleCostsFourProductsWithItsState()
    {
        const double matrices = width * (2 * 128 + 2 * 512 + 2 * 8) + 4 * (2 * 128 + 512) + 512 * width;
        VERIFY_NEAR(flopsOf(delta), 2 * matrices + 4 * 2 * (8 * 32 * 64), 1e-9);
        QVERIFY(timeOf(layerOf({delta}), "Delta rule") > Duration());
    }

    void aChunkSeesOnlyItself()
    {
        Attention chunked = fullAttention;
        chunked.slidingWindow = 256;
        chunked.chunked = true;
        VERIFY_NEAR(flopsOf(fullAttention) - flopsOf(chunked), 4.0 * width * (tokens - 256) / 2, 1e-9);
        QCOMPARE(cacheBytesOf(chunked, 1000), 2 * 2 * width * 256);
    }

    void anIndexerCachesItsKeysAndSparesTheRest()
    {
        LatentAttention dense{
            .heads = 8, .queryRank = 64, .keyValueRank = 64, .keySize = 32, .rotarySize = 16, .valueSize = 32};
        LatentAttention sparse = dense;
        sparse.indexer = {.topKeys = 1, .heads = 0, .size = 32};
        // A query reads one key in place of (1024 + 1) / 2.
        VERIFY_NEAR(flopsOf(dense) - flopsOf(sparse), 2 * 8 * (48 + 32) * 511.5, 1e-9);
        sparse.indexer.heads = 4;
        QCOMPARE(cacheBytesOf(sparse, 1000), 2 * 1000 * (64 + 16 + 32));
    }

    void blocksSideBySideShareOneSum()
    {
        const FeedForward after{.inner = 1024};
        const FeedForward beside{.inner = 1024, .norms = 0, .parallel = true};
        const auto sums = [](const FeedForward& mlp) {
            return trafficOf(layerOf({fullAttention, mlp}, 2), TimeCategory::AllReduce);
        };
        QCOMPARE(sums(after) - sums(beside), 2 * tensorBytes);
    }

    void latentExpertsAreSentNarrowTokens()
    {
        const auto traffic = [](int latent) {
            Scenario scenario = layerOf({Experts{.count = 8, .perToken = 2, .inner = 64, .latent = latent}});
            scenario.strategy.dp = scenario.strategy.ep = scenario.workload.globalBatch = 2;
            fitClusterToStrategy(scenario);
            return trafficOf(scenario, TimeCategory::AllToAll);
        };
        // There and back, in both passes, for two experts.
        QCOMPARE(traffic(0), 4 * 2 * tensorBytes);
        QCOMPARE(traffic(width / 4), 2 * tensorBytes);
    }

    void tpAndCpSplitARecurrenceByItsHeads()
    {
        QCOMPARE(brokenRules(layerOf({mamba}, 4)), QList{Rule::TpDividesGroups});
        Scenario scenario = layerOf({delta}, 2);
        scenario.strategy.cp = 4;
        fitClusterToStrategy(scenario);
        QVERIFY(brokenRules(scenario).isEmpty());
        QCOMPARE(trafficOf(scenario, TimeCategory::SendRecv), 0);
        QVERIFY(trafficOf(scenario, TimeCategory::AllToAll) > 0);
        scenario.strategy.cp = 8;
        fitClusterToStrategy(scenario);
        QCOMPARE(brokenRules(scenario).size(), 1);
    }

    /// As in DeepSeek-V3 (arXiv 2412.19437): a layer, a projection of two vectors to one, and three norms.
    void multiTokenPredictionAddsALayerAndLogits()
    {
        Scenario scenario = scenarioOf("deepseek-v3", 1, 1, 1, 1, tokens);
        const Result without = simulateStep(scenario);
        scenario.workload.mtpLayers = 1;
        const Result with = simulateStep(scenario);
        std::int64_t layer = 0;
        for (const Block& block : scenario.model.layers.back().blocks)
            layer += parameterCount(scenario.model, block);
        constexpr std::int64_t hidden = 7168;
        QCOMPARE(with.stages[0].parameters, without.stages[0].parameters);
        QCOMPARE(with.stages[0].deviceParameters - without.stages[0].deviceParameters,
                 layer + 2 * hidden * hidden + 3 * hidden);
        scenario.workload.mtpLayers = 0;
        const Duration logits = timeOf(scenario, "Logits");
        scenario.workload.mtpLayers = 2;
        QCOMPARE(timeOf(scenario, "Logits"), 3 * logits);
    }

    void aStackThatFetchesByBlockPricesEachOnce()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 1, 2, 4, tokens);
        scenario.stack.fetchesByBlock = true;
        const double flops = simulateStep(scenario).totals.modelFlops;
        scenario.strategy.balanceStages = true;
        QCOMPARE(simulateStep(scenario).totals.modelFlops, flops);
    }

    void balancedStagesWeighTheKinds()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 1, 2, 16, 4096);
        scenario.model.vocabulary = 128;
        // Each of the first two layers is as much work as four of the others.
        scenario.model.layers = {{2, {FeedForward{.inner = 65'536}}}, {8, {FeedForward{.inner = 16'384}}}};
        scenario.strategy.balanceStages = true;
        QCOMPARE(simulateStep(scenario).split, (std::vector{2, 8}));
    }
};

SHARDSCOPE_SUITE(BlocksTest)

} // namespace
} // namespace shardscope::test

#include "blocks_test.moc"
