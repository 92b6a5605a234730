#include "core/engine/timeline.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <cmath>
#include <set>

namespace shardscope::test {
namespace {

class UnevenWorkTest : public QObject {
    Q_OBJECT

    static Scenario withLengths(Scenario scenario, Lengths lengths)
    {
        scenario.workload.lengths = lengths;
        return scenario;
    }

    static double secondsOf(const Scenario& scenario) { return toSeconds(simulateStep(scenario).stepTime()); }

private Q_SLOTS:
    void paddedSamplesOfOneLengthAreThatSequence()
    {
        const Scenario whole = scenarioOf("llama-3.1-8b", 2, 2, 2, 80, 4096);
        const Result padded = simulateStep(withLengths(whole, {1024, 0, Packing::Padded}));
        const Result shorter = simulateStep(scenarioOf("llama-3.1-8b", 2, 2, 2, 80, 1024));
        QCOMPARE(padded.stepTime(), shorter.stepTime());
        VERIFY_NEAR(padded.tokensPerS(), shorter.tokensPerS(), 1e-12);
        VERIFY_NEAR(padded.mfu(), shorter.mfu(), 1e-12);
        QCOMPARE(padded.peakMemoryBytes(), simulateStep(whole).peakMemoryBytes());
    }

    void packedDocumentsOfOneLengthAreSoManySamples()
    {
        Scenario apart = scenarioOf("llama-3.1-8b", 1, 1, 2, 16, 2048);
        apart.strategy.microBatch = 4;
        QCOMPARE(secondsOf(withLengths(scenarioOf("llama-3.1-8b", 1, 1, 2, 4, 8192), {2048, 0})), secondsOf(apart));
    }

    void theMeanIsThatOfTheDocumentsAsTheyAreCut()
    {
        const Scenario scenario = withLengths(scenarioOf("gpt2", 1, 1, 1, 50000, 1024), {600, 1, Packing::Padded});
        double meanTokens = 0;
        for (int point = -8000; point < 8000; ++point) {
            const double deviations = point / 1000.0;
            meanTokens +=
                std::min(1024.0, 600 * std::exp(deviations - 0.5)) * std::exp(-deviations * deviations / 2) / 2506.628;
        }
        VERIFY_NEAR(meanDocumentTokens(scenario.workload), meanTokens, 1e-4);
        VERIFY_NEAR(1024 * LengthDraw().batchesOf(scenario).mean.tokens, meanTokens, 0.01);
    }

    void microBatchesDifferInTheTimelineAndTheSameEveryTime()
    {
        const Scenario scenario = withLengths(scenarioOf("llama-3.1-8b", 1, 1, 2, 8, 32768), {4000, 1.5});
        const Timeline timeline = timelineOf(simulateStep(scenario));
        std::set<Duration> forwards;
        for (const Clip& clip : timeline.devices.front().computation.tracks.front().clips) {
            if (timeline.patterns[clip.pattern].pass == PassKind::Forward)
                forwards.insert(timeline.extentOf(clip).length());
        }
        QCOMPARE_GE(forwards.size(), 7U);
        QCOMPARE(simulateStep(scenario, Detail::TotalsOnly).stepTime(), timeline.length);
    }

    void replicasWaitForTheHeaviestAndUnderZero3InEveryPass()
    {
        Scenario scenario = withLengths(scenarioOf("llama-3.1-8b", 8, 1, 1, 64, 8192), {2000, 1, Packing::Padded});
        const auto tokensOf = [&] {
            const UnevenBatches batches = LengthDraw().batchesOf(scenario);
            return sumOf(batches.variants, &LengthShares::tokens) / (8 * batches.mean.tokens);
        };
        const double heaviest = tokensOf();
        scenario.strategy.zero = Zero::Weights;
        QVERIFY(heaviest > 1.1 && tokensOf() > 1.3 * heaviest);
    }

    void aSlowGpuStretchesTheKernelsOfItsStage()
    {
        const Scenario usual = scenarioOf("llama-3.1-8b", 2, 2, 4, 32, 4096);
        for (const auto& [order, slowStage] : {std::pair(AxisOrder::CpDpPp, 1), {AxisOrder::CpPpDp, 3}}) {
            Scenario slow = usual;
            slow.strategy.axisOrder = order;
            const Scenario even = slow;
            std::tie(slow.cluster.groups.front().slowGpu, slow.cluster.groups.front().slowRank) = std::pair(1.5, 6);
            for (int stage = 0; stage < 4; ++stage)
                VERIFY_NEAR(toSeconds(barsOf(slow, stage).serialized[TimeCategory::Gemm]),
                            (stage == slowStage ? 1.5 : 1) *
                                toSeconds(barsOf(even, stage).serialized[TimeCategory::Gemm]),
                            1e-4);
            QCOMPARE_GT(secondsOf(slow), secondsOf(even));
            VERIFY_CONTAINS(timelineOf(simulateStep(slow)).devices[slowStage].detail.c_str(), "slow GPU");
        }
    }

    void whatCannotBeDrawnIsRefused()
    {
        QCOMPARE(brokenRules(withLengths(scenarioOf("llama-3.1-8b", 1, 1, 1, 4096, 8192), {2})), {Rule::UnevenWork});
        Scenario served = serverOf("llama-3.1-8b", 1, 4);
        served.cluster.groups.front().slowGpu = 2;
        QCOMPARE(brokenRules(served), {Rule::UnevenWork});
    }
};

SHARDSCOPE_SUITE(UnevenWorkTest)

} // namespace
} // namespace shardscope::test

#include "uneven_work_test.moc"
