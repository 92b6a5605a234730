#include "core/engine/timeline.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/profiles/derived_profiles.h"
#include "core/settings/degree_editing.h"
#include "core/step/evaluation.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

Scenario staged(Scenario scenario, std::string_view stages, int microBatch)
{
    setStages(scenario.strategy, parseStages(stages, {}, {}));
    scenario.strategy.microBatch = microBatch;
    return scenario;
}

/// The profiles of writeProfiles on an A100 and on a V100 that takes three times as long, with links that take no time.
Scenario toyOn(std::string_view groups, int globalBatch)
{
    Warnings warnings;
    Scenario scenario;
    const Model measured = std::get<Model>(readInput(writeProfiles(Scratch())).contents);
    scenario.model = deriveProfiles(measured, {.rule = DerivingRule::Doubling, .devices = {{"V100", 3, 3}}}, warnings);
    scenario.cluster = clusterOfPresets(groups, {});
    for (NodeGroup& group : scenario.cluster.groups)
        group.inside().link = group.network().link = {.bytesPerS = 1e30, .startSeconds = 0, .hopSeconds = 0};
    scenario.workload.globalBatch = globalBatch;
    scenario.stack.reserveBytes = 0;
    return scenario;
}

Scenario llamaOn(std::string_view groups)
{
    Scenario scenario = scenarioOf("llama-2-7b", 1, 1, 1, 48, 1024);
    scenario.cluster = clusterOfPresets(groups, {});
    return scenario;
}

double millisecondsOf(const Scenario& scenario)
{
    return toMilliseconds(simulateStep(scenario).stepTime());
}

class MixedStagesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void replicasShareAMicroBatchBySpeed()
    {
        // The A100's 3 samples run as 2 + 1, in 255 + 132 ms. The V100's one takes 3 x 132, and its update 36.
        const Result result = simulateStep(staged(toyOn("a100:1+v100-16gb:1", 8), "2x1", 4));
        VERIFY_NEAR(toMilliseconds(result.stepTime()), 2 * 396 + 36, 1e-6);
        QCOMPARE(result.stages.size(), 1U);
        QCOMPARE(result.devices.at(0).microBatch, 3);
        QCOMPARE(result.devices.at(0).memory.total(), 6 * 1300 * bytesPerMiB);
        QCOMPARE(result.devices.at(1).memory.total(), 6 * 1100 * bytesPerMiB);
        QCOMPARE(result.stages[0].device, "v100-16gb");
        QVERIFY(result.totals.isSynthetic);

        const Breakdown faster = breakdownOf(result, result.devices[0]);
        VERIFY_NEAR(toMilliseconds(computeTime(faster.overlapped)), 2 * 387 + 12, 1e-6);
        QCOMPARE(faster.overlapped.total(), result.stepTime());
        QCOMPARE(breakdownOf(result, 0).device, 1);
        const Timeline timeline = timelineOf(result);
        QCOMPARE(timeline.devices.at(0).name, "Stage 0a: a100-80gb");
        QCOMPARE(timeline.devices.at(1).name, "Stage 0b: v100-16gb");
    }

    void statedAndEvenSharesAreKept()
    {
        Scenario scenario = toyOn("a100:1+v100-16gb:1", 8);
        VERIFY_NEAR(millisecondsOf(staged(scenario, "2x1:2+2", 4)), 2 * 3 * 255 + 36, 1e-6);
        const Result idle = simulateStep(staged(scenario, "2x1:4+0", 4));
        VERIFY_NEAR(toMilliseconds(idle.stepTime()), 4 * 255 + 12, 1e-6);
        QCOMPARE(idle.idleGpus(), 1);
        QVERIFY(!idle.totals.isSynthetic);
        scenario.strategy = {.dp = 2, .microBatch = 2};
        VERIFY_NEAR(millisecondsOf(scenario), 2 * 3 * 255 + 36, 1e-6);
    }

    void stagesTakeTheGroupsInTheirOrder()
    {
        // One micro-batch of 2. Two V100 take 3 x (3 + 1 + 30) for one sample each; the A100 takes 184 + 6 for both.
        // The updates run side by side: a third of 36 ms, and two thirds of 12.
        Scenario scenario = staged(toyOn("a100:1+v100-16gb:2", 2), "2x1 1x1", 2);
        scenario.strategy.layersPerStage = {2, 4};
        scenario.strategy.groupOrder = parseGroupOrder(scenario.cluster, "V100, a100", {});
        VERIFY_NEAR(millisecondsOf(scenario), 102 + 184 + 6 + 12, 1e-6);

        // Each of the first stage's two layers holds two micro-batches in flight.
        scenario.workload.globalBatch = 8;
        QCOMPARE(simulateStep(scenario).stages[0].memory.total(), 2 * 1200 * bytesPerMiB);
        scenario.cluster.groups[1].device.memoryBytes = 2399 * bytesPerMiB;
        QVERIFY(!simulateStep(scenario).fits());
    }

    void theFullerSideSetsASend()
    {
        // A sample is 1024 x 4096 values of 2 bytes, and one side has 4 of them on each GPU.
        for (const char* stages : {"2x4 8x1", "8x1 2x4"})
            QCOMPARE(
                simulateStep(staged(llamaOn("h100:8+a100:8"), stages, 8)).step.channels.at(0).transfers.at(0).bytes,
                4.0F * 1024 * 4096 * 2);
    }

    void groupsSpanTheNodesOfEveryKind()
    {
        const StagePlan stage = simulateStep(staged(llamaOn("h100:16+t4:8"), "12x2:12@4", 48)).plan.stages[0];
        QCOMPARE(stage.layout.tensorGroup, Placement({2, 1}));
        QCOMPARE(stage.replicas[ParameterClass::Common].copying, Placement({12, 4}));
        const Result across = simulateStep(staged(llamaOn("h100:2+a100:2"), "1x4", 1));
        QCOMPARE(across.plan.stages[0].layout.tensorGroup, Placement({4, 2}));
        QCOMPARE(across.devices.size(), 2U);
    }

    void listingAlikeStagesChangesNothing()
    {
        std::mt19937 random(6);
        int compared = 0;
        for (int trial = 0; trial < 1500; ++trial) {
            const Scenario uniform = randomScenario(random);
            Scenario listed = uniform;
            setStages(listed.strategy,
                      std::vector(uniform.strategy.pp, StageShape{uniform.strategy.dp, uniform.strategy.tp}));
            if (!isValid(uniform) || !isValid(listed))
                continue;
            const Result result = simulateStep(listed, Detail::TotalsOnly);
            QVERIFY2(result.stepTime() == simulateStep(uniform, Detail::TotalsOnly).stepTime(),
                     (captionOf(simulateStep(uniform)) + " / " + captionOf(result)).c_str());
            QCOMPARE(result.peakMemoryBytes(), simulateStep(uniform, Detail::TotalsOnly).peakMemoryBytes());
            ++compared;
        }
        QCOMPARE_GT(compared, 50);
    }

    void theLawsHoldOnMixedClusters()
    {
        std::mt19937 random(7);
        int checked = 0;
        for (int trial = 0; trial < 600 * testEffort() && !QTest::currentTestFailed(); ++trial) {
            Scenario scenario = randomScenario(random);
            const int devices = deviceCount(scenario.cluster);
            if (devices == 1)
                continue;
            const int older = 1 + static_cast<int>(random() % (devices - 1));
            scenario.cluster.groups.front().devices -= older;
            scenario.cluster.groups.push_back(clusterOfPresets("b200:" + std::to_string(older), {}).groups.front());
            if (trial % 2 == 0)
                setStages(scenario.strategy,
                          std::vector(scenario.strategy.pp, StageShape{scenario.strategy.dp, scenario.strategy.tp}));
            if (!isValid(scenario))
                continue;
            checkLaws(simulateStep(scenario));
            ++checked;
        }
        QCOMPARE_GT(checked, 50);
    }

    void aSumThatIsCopiedToTheHostKeepsItsPlace()
    {
        Scenario scenario = staged(llamaOn("h100:2+a100:6"), "8x1", 8);
        scenario.strategy.zero = Zero::Gradients;
        scenario.strategy.offload.optimizer = scenario.stack.offloadsGradients = true;
        const Result result = simulateStep(scenario);
        checkLaws(result);
        int copied = 0;
        for (const StageSummary& device : result.devices) {
            for (const Pass& pass : result.passesOf(device)) {
                if (pass.kind != PassKind::Backward)
                    continue;
                QCOMPARE_GE(pass.transfers[Queue::ToHost].at(0).time.start, pass.transfers[Queue::Data].at(0).time.end);
                ++copied;
            }
        }
        QCOMPARE_GE(copied, 2);
    }

    void brokenListsAreRefusedAndRepaired()
    {
        const Scenario base = llamaOn("h100:8+a100:8");
        QCOMPARE(brokenRules(staged(base, "4x2 4x1", 4)), {Rule::DeviceCount});
        QCOMPARE(brokenRules(staged(base, "2x3 10x1", 4)), QList({Rule::TpDividesHeads, Rule::TpDividesWidth}));
        const Scenario lossy = staged(base, "16x1:8@2+8@1", 16);
        VERIFY_CONTAINS(errorOf([&] { simulateStep(lossy); }), "deals 24 samples to 16 replicas");
        QCOMPARE(formatStages(nearestValid(lossy).value_or(base).strategy.stages), "16x1");
        for (const char* text : {"4", "4x", "0x1", "4x2:", "4x2:1@", "4x2:0@4", "4x2x1", "4x-2"})
            QVERIFY2(!tryParseStages(text), text);
        VERIFY_CONTAINS(errorOf([&] { parseGroupOrder(base.cluster, "A100", "order"); }), "the h100-80gb is left out");

        const Scenario stepped =
            stepDegree(staged(base, "4x2 8x1", 8), Degree::Tensor, StepDirection::Up, {}).value_or(base);
        QCOMPARE(describeDegrees(stepped.strategy), "dp 2 × tp 4 × pp 2");
    }

    void aPlanReopensIdentically()
    {
        Scenario scenario = staged(llamaOn("h100:8+a100:8"), "6x2:4@1+2@4 4x1", 12);
        scenario.strategy.groupOrder = {1, 0};
        QCOMPARE(std::get<Scenario>(inputOf(scenarioText(scenario)).contents), scenario);
    }

private:
    static void checkLaws(const Result& result)
    {
        QCOMPARE(simulateStep(result.scenario, Detail::TotalsOnly).stepTime(), result.stepTime());
        for (const StageSummary& device : result.devices) {
            const Breakdown bars = breakdownOf(result, device);
            QCOMPARE(bars.overlapped.total(), result.stepTime());
            QVERIFY(bars.overlapped[TimeCategory::Bubble] >= Duration() &&
                    bars.overlapped[TimeCategory::ExposedComm] >= Duration());
            QCOMPARE_GE(bars.serialized.total(), result.stepTime());
        }
        const Timeline timeline = timelineOf(result);
        std::map<const Track*, Duration> freeAt;
        bool overlaps = false;
        Duration end{};
        forEachSpan(timeline, {{}, Duration::max() / 2},
                    [&](const DeviceLanes&, const Track& track, const Clip& clip, const Span& span) {
                        overlaps |= clip.start + span.time.start < freeAt[&track];
                        end = std::max(end, freeAt[&track] = clip.start + span.time.end);
                    });
        QVERIFY(!overlaps);
        QCOMPARE(end, result.stepTime());
    }
};

SHARDSCOPE_SUITE(MixedStagesTest)

} // namespace
} // namespace shardscope::test

#include "mixed_stages_test.moc"
