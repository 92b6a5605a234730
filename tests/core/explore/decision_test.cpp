#include "core/base/text.h"
#include "core/explore/budget_flags.h"
#include "core/explore/cluster_choice.h"
#include "core/presets/presets.h"
#include "core/presets/scenario_file.h"
#include "core/scenario/calibration.h"
#include "core/search/search.h"
#include "core/step/uncertainty.h"
#include "core/step/verdict.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <set>

namespace shardscope::test {
namespace {

class DecisionTest : public QObject {
    Q_OBJECT

    static Scenario small() { return scenarioOf("llama-3.1-8b", 16, 1, 1, 64, 4096); }

    /// A run of small() with these degrees, whose figures are made up.
    static Run runWith(const Strategy& strategy, double seconds, double memoryShare)
    {
        Scenario scenario = small();
        scenario.strategy = strategy;
        return runOf(scenario,
                     {.stepTime = fromSeconds(seconds),
                      .tokens = {},
                      .samplesPerS = scenario.workload.globalBatch / seconds,
                      .peakMemoryBytes = memoryShare * 80e9,
                      .memoryShare = memoryShare},
                     0, {}, {0.1F, 0.1F});
    }

    static std::vector<ListedPlan> listOf(std::vector<Run> runs)
    {
        RunTable table = tableFor(small());
        table.runs = std::move(runs);
        return shortListOf(small(), table, Objective::Throughput);
    }

private Q_SLOTS:
    void aRangeGrowsWithWhatWasNotCheckedAndNarrowsWithACalibration()
    {
        Scenario scenario = small();
        scenario.stack = stackPreset("megatron-core");
        const Spread checked = spreadOf(scenario);
        scenario.strategy.activationBits = 8;
        const Spread beyond = spreadOf(scenario);
        VERIFY_NEAR(beyond.time, std::hypot(checked.time, 0.1), 1e-6);
        QCOMPARE_GT(beyond.memory, checked.memory);
        const Spread narrowed = spreadOf(calibrated(scenario, {.name = "ours", .factors = {.compute = 0.9}}));
        VERIFY_NEAR(narrowed.time, 0.7 * beyond.time, 1e-6);
    }

    void aSearchGivesEachRunItsOwnRange()
    {
        const Scenario scenario = scenarioOf("mixtral-8x7b", 16, 1, 1, 32, 1024);
        const std::vector<Run> runs = search(scenario, {}).table.runs;
        std::set<float> spreads;
        for (std::size_t row = 0; row < runs.size(); row += 37) {
            QVERIFY(runs[row].details.value().spread == spreadOf(withRun(scenario, runs[row])));
            spreads.insert(runs[row].details.value().spread.time);
        }
        QCOMPARE_GT(spreads.size(), 3U);
    }

    void aPlanIsTightWhereTheTopOfItsRangeDoesNotFit()
    {
        Scenario scenario = small();
        const double neededBytes = simulateStep(scenario).peakMemoryBytes();
        for (const auto& [times, fit] : {std::pair(0.99, Fit::DoesNotFit), {1.01, Fit::Tight}, {1.5, Fit::Fits}}) {
            scenario.cluster.groups.front().device.memoryBytes = times * neededBytes;
            const Result result = simulateStep(scenario);
            QCOMPARE(fitOf(result.totals, spreadOf(scenario)), fit);
            QCOMPARE(result.fits(), fit != Fit::DoesNotFit);
            QCOMPARE(contains(verdictOn(result, barsOf(scenario)), "tight"), fit == Fit::Tight);
        }
    }

    void aTightPlanGivesWayOnlyToASafeOneWithinTheError()
    {
        const Run tight = runWith({.dp = 16}, 1.0, 0.95);
        const auto firstBeside = [&](double seconds) {
            return listOf({tight, runWith({.dp = 8, .tp = 2}, seconds, 0.5)});
        };
        QCOMPARE(firstBeside(1.08).front().run.tp, 2);
        QVERIFY(firstBeside(1.08).back().run == tight && firstBeside(1.08).back().ties);
        QVERIFY(firstBeside(1.12).front().run == tight && !firstBeside(1.12).back().ties);
    }

    void twinsFoldUnderTheirSimplestMember()
    {
        const std::vector<ListedPlan> plans =
            listOf({runWith({.dp = 16, .zero = Zero::Optimizer, .recompute = Recompute::Selective}, 1.0, 0.5),
                    runWith({.dp = 16, .zero = Zero::Optimizer}, 1.02, 0.55), runWith({.dp = 8, .pp = 2}, 1.05, 0.5),
                    runWith({.dp = 2, .tp = 8}, 2, 0.1)});
        QCOMPARE(plans.size(), 2U);
        QCOMPARE(plans[0].run.stepSeconds, 1.02);
        QCOMPARE(plans[0].twins.size(), 1U);
        QCOMPARE(plans[1].run.pp, 2);
    }

    void aPlanThatIsSlowerAndLargerComesLast()
    {
        std::vector<Run> runs{runWith({.dp = 16}, 1.0, 0.5), runWith({.dp = 8, .pp = 2}, 1.04, 0.6)};
        QCOMPARE(listOf(runs).size(), 2U);
        for (const int tp : {2, 4, 8, 16})
            runs.push_back(runWith({.dp = 16 / tp, .tp = tp}, 1.1 + 0.01 * tp, 0.5 / tp));
        QCOMPARE(mapped(listOf(runs), [](const ListedPlan& plan) { return plan.run.tp; }),
                 std::vector({1, 2, 4, 8, 16}));
    }

    void theSampleDoesNotChangeTheShortList()
    {
        const auto listWith = [](Coverage coverage) {
            return mapped(
                shortListOf(small(), search(small(), {}, {.coverage = coverage}).table, Objective::Throughput),
                [](const ListedPlan& plan) { return plan.run.stepSeconds; });
        };
        QCOMPARE(listWith(Coverage::Answer).size(), mostListedPlans);
        QVERIFY(listWith(Coverage::Answer) == listWith(Coverage::Exhaustive));
    }

    void whyNotNamesTheCause()
    {
        Scenario winner = small();
        winner.strategy.zero = Zero::Optimizer;
        const auto against = [&](const Strategy& strategy) {
            Scenario other = winner;
            other.strategy = strategy;
            return QString::fromStdString(whyNot(other, winner));
        };
        VERIFY_CONTAINS(against({.dp = 16}), "does not fit");
        VERIFY_CONTAINS(against({.dp = 5, .tp = 3}), "cannot run");
        VERIFY_CONTAINS(against({.dp = 16, .zero = Zero::Optimizer, .recompute = Recompute::Full}),
                        "slower, from more recomputation");
        Scenario wide = winner;
        wide.strategy = {.dp = 1, .tp = 16};
        const double longer = toSeconds(simulateStep(wide).stepTime()) / toSeconds(simulateStep(winner).stepTime()) - 1;
        VERIFY_CONTAINS(against(wide.strategy),
                        QString::asprintf("%.1f%% slower, from more exposed communication", 100 * longer));
        VERIFY_CONTAINS(against({.dp = 4,
                                 .pp = 4,
                                 .microBatch = 2,
                                 .zero = Zero::Optimizer,
                                 .schedule = Schedule::Interleaved,
                                 .recompute = Recompute::Full}),
                        "less memory");
    }

    void goodputIsAsInMetasStudy()
    {
        // 2,048 nodes of 8 at 6.5 failures for each 1,000 node-days, with a save of 60 s and a restart of 10 min.
        const Goodput goodput =
            goodputOf({.perThousandGpuDays = 6.5 / 8, .restartSeconds = 600, .checkpointSeconds = 60}, 16384);
        VERIFY_NEAR(goodput.secondsToFailure / 3600, 1.80, 0.005);
        VERIFY_NEAR(goodput.intervalSeconds / 60, 14.7, 0.005);
        VERIFY_NEAR(goodput.share, 0.79, 0.005);
        QCOMPARE(goodputOf({}, 16384).share, 1.0);
    }

    void failuresCanMakeFewerGpusFinishFirst()
    {
        std::vector<Run> runs{runWith({.dp = 16}, 1.0, 0.5), runWith({.dp = 32}, 0.9, 0.5)};
        QCOMPARE(bestFirst(runs, Objective::Days).front(), 1U);
        QCOMPARE(bestFirst(runs, {Objective::Days, {.perThousandGpuDays = 100, .restartSeconds = 6000}}).front(), 0U);
    }

    void aBudgetTakesItsClustersPriceAndItsModelsCheckpoint()
    {
        const Budget budget =
            budgetOf({{"--tokens", "2T"}, {"--price", "dgx-b200=5, DGX-H100 = 2.5"}, {"--restart", "120"}}, small());
        QCOMPARE(budget.pricePerGpuHour, 2.5);
        QCOMPARE(budget.failures.restartSeconds, 120.0);
        QCOMPARE(budget.failures.checkpointBytes, 14 * 8'030'261'248.0);
        VERIFY_CONTAINS(errorOf([] { budgetOf({{"--price", "dgx-b200=5,3"}}, small()); }), "needs its cluster");
        VERIFY_CONTAINS(errorOf([] { budgetOf({{"--failures", "-1"}}, small()); }), "--failures");

        const Attachments attachments{
            .pins = {}, .baseline = {}, .figures = {}, .budget = {{"--tokens", "2T"}, {"--checkpoint-rate", "1 GB/s"}}};
        QVERIFY(inputOf(scenarioText(small(), attachments)).attachments == attachments);
    }

    void eachClusterAndCountGetsItsOwnBestPlan()
    {
        const Flags flags{{"--clusters", "dgx-a100,dgx-h100"},
                          {"--gpu-counts", "8,16"},
                          {"--tokens", "100B"},
                          {"--price", "dgx-a100=0.1,dgx-h100=10"},
                          {"--failures", "0"}};
        ClusterChoice choice = clusterChoiceOf(small(), flags);
        QCOMPARE(choice.options.size(), 4U);
        for (const ClusterOption& option : choice.options) {
            const Result result = simulateStep(option.plan.value().scenario);
            QCOMPARE(deviceCount(result.scenario.cluster), option.gpus);
            VERIFY_NEAR(option.days, 100e9 / result.tokensPerS() / 86400, 1e-9);
            VERIFY_NEAR(option.cost, option.days * 24 * option.gpus * (option.cluster == "dgx-a100" ? 0.1 : 10), 1e-9);
        }
        VERIFY_CONTAINS(describeChoice(choice).c_str(), "Fastest: 16 GPUs of dgx-h100");
        choice.deadlineDays = std::ceil(choice.options[2].days);
        VERIFY_CONTAINS(describeChoice(choice).c_str(), "days: 8 GPUs of dgx-h100");
        VERIFY_CONTAINS(describeChoice(choice).c_str(), "Fewest GPUs and cheapest within");
        choice.options.resize(1);
        choice.deadlineDays = 0;
        VERIFY_CONTAINS(describeChoice(choice).c_str(), "Fastest and cheapest: 8 GPUs of dgx-a100");
        choice.deadlineDays = 2;
        VERIFY_CONTAINS(describeChoice(choice).c_str(), "None finishes within 2 days");
    }
};

SHARDSCOPE_SUITE(DecisionTest)

} // namespace
} // namespace shardscope::test

#include "decision_test.moc"
