#include "core/engine/balance.h"
#include "core/engine/step.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <random>

namespace shardscope::test {
namespace {

/// In milliseconds, for each chunk. A paired pass takes the three together unless it is given.
struct Times {
    int forward = 1000;
    int inputGradient = 1000;
    int weightGradient = 1000;
    int paired = forward + inputGradient + weightGradient;
};

/// Stages whose passes take the given times, and whose sends are free.
struct Pipeline {
    StepProgram program;

    Pipeline(Schedule schedule, int stages, int microBatches, int chunks = 1, Times times = {})
    {
        Scenario scenario;
        scenario.cluster.groups.emplace_back();
        scenario.workload.globalBatch = microBatches;
        scenario.strategy.pp = stages;
        scenario.strategy.schedule = schedule;
        scenario.strategy.chunks = chunks;
        const Plan plan =
            expand(scenario, std::vector(static_cast<std::size_t>(stages) * chunksOf(scenario.strategy), 1));
        using std::chrono::milliseconds;
        program = programOf(plan, {{{milliseconds(times.forward), milliseconds(times.inputGradient),
                                     milliseconds(times.weightGradient), milliseconds(times.paired)}}});
    }

    StepRecord record() const { return StepTimer().record(program); }

    double makespan(bool overlapSends = true)
    {
        program.overlapSends = overlapSends;
        return toSeconds(record().length);
    }

    /// From a stage's first pass to the end of its last.
    double longestSpan() const
    {
        const StepRecord step = record();
        Duration longest{};
        for (int stage = 0; stage < std::ssize(program.stages); ++stage) {
            const std::vector<PassRun>& runs = step.runs[stage];
            longest = std::max(longest, runs.back().start + program.passesOf(stage)[runs.back().pass].length -
                                            runs.front().start);
        }
        return toSeconds(longest);
    }

    QList<int> peaks() const
    {
        QList<int> peaks;
        for (const StageOrder& order : program.order->stages) {
            std::vector<int> held(program.chunksPerStage());
            findHeldAtPeak(order, std::vector(held.size(), 1.0), held);
            peaks << std::accumulate(held.begin(), held.end(), 0);
        }
        return peaks;
    }
};

struct Oracle {
    Schedule schedule;
    int microBatches;
    int chunks;
    Times times;
    double makespan;
    QList<int> peaks;       ///< one for each stage
    double longestSpan = 0; ///< where it is published
};

bool keepsRules(Schedule schedule, int stages, int microBatches)
{
    if (schedule == Schedule::InterleavedZb)
        return microBatches % std::max(1, microBatches / stages) == 0;
    const bool even = stages % 2 == 0 && microBatches % 2 == 0;
    return !traitsOf(schedule).pairsPasses || (microBatches >= 2 * stages && (even || schedule == Schedule::DualPipeV));
}

/// The least possible time of the slowest part, by trying every cut.
Duration slowestAtBest(int layers, int parts, const PartCost& cost)
{
    Duration best = Duration::max();
    for (unsigned cuts = 0; cuts < 1U << (layers - 1); ++cuts) {
        Duration slowest{};
        int part = 0;
        for (int first = 0, end = 1; end <= layers && std::popcount(cuts) == parts - 1; ++end) {
            if (end == layers || (cuts >> (end - 1) & 1U) != 0)
                slowest = std::max(slowest, cost(part++, std::exchange(first, end), end));
        }
        best = part == parts ? std::min(best, slowest) : best;
    }
    return best;
}

class ScheduleTest : public QObject {
    Q_OBJECT

private Q_SLOTS:

    /// From Victarry/PP-Schedule-Visualization @1dd92bf8, sail-sg/zero-bubble-pipeline-parallelism @39f2c186 and
    /// deepseek-ai/DualPipe @3da1bbea.
    void matchesPublishedMakespansAndPeaks()
    {
        using enum Schedule;
        const Times equal;
        const Times uneven{2000, 3000, 1000};
        const Times longer{3000, 4000, 2000};
        const Times overlapped{.paired = 2500};
        const auto each = [](int stages, int peak) { return QList<int>(stages, peak); };
        const std::vector<Oracle> oracles{
            {GPipe, 4, 1, equal, 15, each(2, 4)},
            {GPipe, 2, 1, equal, 15, each(4, 2)},
            {GPipe, 8, 1, equal, 33, each(4, 8)},
            {OneForwardOneBackward, 2, 1, equal, 15, {2, 2, 2, 1}},
            {OneForwardOneBackward, 3, 1, equal, 18, {3, 3, 2, 1}},
            {OneForwardOneBackward, 8, 1, equal, 33, {4, 3, 2, 1}},
            {OneForwardOneBackward, 16, 1, equal, 69, {8, 7, 6, 5, 4, 3, 2, 1}},
            {OneForwardOneBackward, 8, 1, uneven, 66, {4, 3, 2, 1}},
            {Interleaved, 4, 2, equal, 27, {5, 3}},
            {Interleaved, 4, 2, equal, 33, {8, 8, 7, 5}},
            {Interleaved, 8, 2, equal, 57, {11, 9, 7, 5}},
            {Interleaved, 8, 3, equal, 81, {15, 13, 11, 9}},
            {Interleaved, 6, 2, equal, 55, {11, 9, 7, 5}},
            {LoopedBfs, 8, 2, equal, 57, each(4, 16)},
            {ZbH1, 4, 1, equal, 13, each(2, 2), 13},
            {ZbH1, 8, 1, equal, 27, each(4, 4), 27},
            {ZbH1, 16, 1, equal, 55, each(8, 8), 55},
            {ZbH1, 8, 1, uneven, 60, each(4, 4), 60},
            {ZbH1, 8, 1, longer, 87, each(4, 4), 87},
            {ZbH2, 8, 1, equal, 27, each(4, 7), 24},
            {ZbH2, 16, 1, equal, 55, each(8, 15), 48},
            {ZbH2, 8, 1, uneven, 57, each(4, 7), 57},
            {ZbH2, 8, 1, longer, 81, each(4, 7), 81},
            {ZbV, 4, 2, equal, 25, each(2, 4), 24},
            {ZbV, 8, 2, equal, 51, each(4, 8), 48},
            {ZbV, 16, 2, equal, 103, each(8, 16), 96},
            {ZbV, 8, 2, uneven, 107, each(4, 8), 107},
            {DualPipe, 4, 1, equal, 12, each(2, 3)},
            {DualPipe, 8, 1, equal, 26, each(4, 5)},
            {DualPipe, 20, 1, equal, 66, each(8, 9)},
            {DualPipe, 20, 1, overlapped, 59, each(8, 9)},
            {DualPipe, 8, 1, uneven, 54, each(4, 5)},
            {DualPipeV, 4, 2, equal, 26, each(2, 5)},
            {DualPipeV, 6, 2, equal, 40, each(3, 7)},
            {DualPipeV, 10, 2, equal, 66, each(4, 9)},
            {DualPipeV, 10, 2, overlapped, 59, each(4, 9)},
            {DualPipeV, 10, 2, uneven, 139, each(4, 9)},
        };
        for (const Oracle& oracle : oracles) {
            Pipeline pipeline(oracle.schedule, static_cast<int>(oracle.peaks.size()), oracle.microBatches,
                              oracle.chunks, oracle.times);
            QCOMPARE(pipeline.makespan(), oracle.makespan);
            QCOMPARE(pipeline.peaks(), oracle.peaks);
            QCOMPARE(oracle.longestSpan > 0 ? pipeline.longestSpan() : 0, oracle.longestSpan);
        }
        for (const auto& [slowStage, makespan] : {std::pair(3, 57.0), std::pair(0, 51.0)}) {
            Pipeline pipeline(OneForwardOneBackward, 4, 8);
            const StageProgram& slow = pipeline.program.stages[slowStage];
            for (Pass& pass : std::span(pipeline.program.passes).subspan(slow.firstPass, slow.passCount))
                pass.length *= 2;
            QCOMPARE(pipeline.makespan(), makespan);
        }
    }

    void noShapeDeadlocksOrLosesWork()
    {
        for (const Schedule schedule : allOf<Schedule>()) {
            for (int shape = 0; shape < 7 * 20; ++shape) {
                const int stages = 2 + shape % 7;
                const int microBatches = 1 + shape / 7;
                if (!keepsRules(schedule, stages, microBatches))
                    continue;
                const Pipeline pipeline(schedule, stages, microBatches, 2 + shape % 3);
                const StepRecord step = pipeline.record();
                for (int stage = 0; stage < stages; ++stage) {
                    const StepProgram& program = pipeline.program;
                    Duration work{};
                    for (const PassRun& run : step.runs[stage])
                        work += program.passesOf(stage)[run.pass].length;
                    QCOMPARE(toSeconds(work), 3.0 * program.rounds * static_cast<double>(program.chunksPerStage()));
                }
            }
        }
    }

    void sendsDelayTheReceiverAndMayBlockTheSender()
    {
        Pipeline pipeline(Schedule::GPipe, 2, 2, 1, {2000, 2000, 2000});
        pipeline.program.chunks[0].toNext.time = std::chrono::seconds(1);
        // Three forward and three backward passes, and one send each way, lie on the critical path.
        QCOMPARE(pipeline.makespan(), 3 * 2 + 3 * 4 + 2);
        // Blocking, each sender also waits out its first send.
        QCOMPARE(pipeline.makespan(false), 3 * 2 + 3 * 4 + 4);
    }

    void aSlowLinkQueuesItsSends()
    {
        Pipeline pipeline(Schedule::GPipe, 2, 3, 1, {1000, 1000, 0});
        pipeline.program.chunks[0].toNext.time = std::chrono::seconds(10);
        // F, three sends, F, B, three sends, B.
        QCOMPARE(pipeline.makespan(), 1 + 30 + 1 + 1 + 30 + 1);
    }

    void skippingPeriodsChangesNothing()
    {
        std::mt19937 random(3);
        StepTimer timer;
        const auto upTo = [&](int most) { return static_cast<int>(1 + random() % most); };
        const auto tenthsUpTo = [&](int most) { return std::chrono::milliseconds(100 * upTo(most)); };
        for (int round = 0; round < 3000; ++round) {
            const auto schedule = static_cast<Schedule>(round % enumCount<Schedule>);
            const int stages = 1 + upTo(7);
            const int microBatches = upTo(150);
            const int spread = upTo(20);
            if (!keepsRules(schedule, stages, microBatches))
                continue;
            Pipeline pipeline(schedule, stages, microBatches, 1 + upTo(2));
            for (ChunkProgram& chunk : pipeline.program.chunks) {
                chunk.toNext.time = tenthsUpTo(2 * spread);
                chunk.weightsAt = tenthsUpTo(100);
            }
            for (Pass& pass : pipeline.program.passes) {
                pass.length += tenthsUpTo(spread);
                if (upTo(3) == 1)
                    pass.dataQueue = {tenthsUpTo(5), tenthsUpTo(45) + std::chrono::seconds(1)};
            }
            const double makespan = pipeline.makespan(upTo(2) == 1);
            QCOMPARE(toSeconds(timer.totals(pipeline.program).length), makespan);
        }
    }

    /// Run pass by pass, these would need gigabytes. The bubbles are those of the published closed forms.
    void aPeriodicPipelineIsSkippedAhead()
    {
        using enum Schedule;
        constexpr int microBatches = 100000000;
        for (const auto& [schedule, work, bubble] : {std::tuple(OneForwardOneBackward, 3, 21),
                                                     {Interleaved, 6, 21},

                                                     {ZbH1, 3, 7},
                                                     {ZbH2, 3, 7},
                                                     {ZbV, 6, 7},
                                                     {DualPipe, 3, 6},
                                                     {DualPipeV, 6, 14}}) {
            const Pipeline pipeline(schedule, 8, microBatches, 2);
            QCOMPARE(StepTimer().totals(pipeline.program).length,
                     std::chrono::seconds(std::int64_t{work} * microBatches + bubble));
        }
    }

    void noStageUpdatesBeforeAllHaveFinished()
    {
        Pipeline pipeline(Schedule::OneForwardOneBackward, 2, 1);
        for (StageProgram& stage : pipeline.program.stages)
            stage.oncePerStep[PassKind::Update] = pipeline.program.add({});
        pipeline.program.passes.back().length = std::chrono::seconds(5);
        QCOMPARE(pipeline.makespan(), 6 + 5);
    }

    void aPartitionIsTheBestThereIs()
    {
        std::mt19937 random(5);
        for (int round = 0; round < 300; ++round) {
            const int layers = static_cast<int>(1 + random() % 10);
            const int parts = static_cast<int>(1 + random() % layers);
            std::vector<int> before{0};
            for (int layer = 0; layer < layers; ++layer)
                before.push_back(before.back() + static_cast<int>(1 + random() % 9));
            const PartCost cost = [&](int part, int first, int end) {
                return Duration(before[end] - before[first] + (part + 1 == parts ? round % 20 : 0));
            };
            Duration slowest{};
            int end = 0;
            int part = 0;
            for (const int count : partition(layers, parts, false, cost)) {
                QVERIFY(count >= 1);
                slowest = std::max(slowest, cost(part++, end, end + count));
                end += count;
            }
            QCOMPARE(end, layers);
            QCOMPARE(slowest, slowestAtBest(layers, parts, cost));
        }
    }

    void aBalancedSplitMakesRoomForTheHead()
    {
        // The head multiplies by 525M weights and a layer by 218M, so the two ends are worth about three layers.
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 1, 4, 64, 4096);
        const Duration even = simulateStep(scenario).stepTime();
        scenario.strategy.balanceStages = true;
        const Result balanced = simulateStep(scenario);
        QCOMPARE(std::ranges::max(balanced.split), 9);
        QVERIFY(balanced.split.back() < 8);
        QVERIFY(balanced.stepTime() < 0.93 * even);

        // One micro-batch goes through the stages one after another, so no split gains anything.
        scenario.workload.globalBatch = 1;
        scenario.workload.optimizer = Optimizer::Sgd;
        const Duration unaided = simulateStep(scenario).stepTime();
        scenario.strategy.balanceStages = false;
        QVERIFY(unaided <= simulateStep(scenario).stepTime());
    }

    void layersAreDealtOutToChunks()
    {
        Scenario scenario = scenarioOf("gpt2", 1, 1, 2, 4, 128);
        scenario.strategy.schedule = Schedule::ZbV;
        scenario.strategy.layersPerStage = {5, 7};
        QCOMPARE(simulateStep(scenario).split, (std::vector{2, 4, 3, 3}));
        // Both ends are on the first stage, so the tied embedding needs no sum.
        QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce), 0.0);
        scenario.strategy.layersPerStage = {0, 6, 6, 0};
        QCOMPARE(simulateStep(scenario).stages[0].layers, 0);
        scenario.strategy.layersPerStage = {6, 0, 0, 6};
        QCOMPARE(brokenRules(scenario), QList{Rule::StageLayers});
    }

    void dualPipeHoldsTheModelTwiceAndHidesTraffic()
    {
        Scenario scenario = scenarioOf("mlp-small", 1, 1, 4, 8, 1);
        const double onceBytes = bytesOf(scenario, MemoryUse::Weights);
        scenario.strategy.schedule = Schedule::DualPipe;
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights), 2 * onceBytes);
        QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce), 2 * onceBytes);
        // With a sharded optimizer, the mirrors need agree only on their shards.
        scenario.strategy.dp = 2;
        scenario.strategy.zero = Zero::Optimizer;
        scenario.workload.globalBatch = 16;
        fitClusterToStrategy(scenario);
        QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce), onceBytes);

        scenario = scenarioOf("mixtral-8x7b", 8, 1, 2, 8 * 64, 4096);
        scenario.strategy.ep = 8;
        scenario.cluster.groups.front().devicesPerNode = 1;
        const Breakdown apart = barsOf(scenario);
        QVERIFY(apart.overlapped[TimeCategory::ExposedComm] >= apart.serialized[TimeCategory::AllToAll]);
        scenario.strategy.schedule = Schedule::DualPipeV;
        QVERIFY(barsOf(scenario).overlapped[TimeCategory::ExposedComm] <
                apart.overlapped[TimeCategory::ExposedComm] / 2);
    }

    void schedulesHaveRules()
    {
        const auto rules = [](Schedule schedule, int stages, int microBatches, int chunks = 2) {
            Scenario scenario = scenarioOf("gpt2", 1, 1, stages, microBatches, 128);
            scenario.strategy.schedule = schedule;
            scenario.strategy.chunks = chunks;
            return brokenRules(scenario);
        };
        QCOMPARE(rules(Schedule::Interleaved, 4, 6), QList{Rule::WholeRounds});
        QCOMPARE(rules(Schedule::Interleaved, 4, 8, 4), QList{Rule::EnoughLayersForChunks});
        QCOMPARE(rules(Schedule::Interleaved, 2, 8, 7), QList<Rule>());
        QCOMPARE(rules(Schedule::DualPipe, 3, 6), QList{Rule::EvenDualPipe});
        QCOMPARE(rules(Schedule::DualPipe, 4, 4), QList{Rule::EnoughMicroBatches});
        QCOMPARE(rules(Schedule::DualPipeV, 3, 6), QList<Rule>());
        QCOMPARE(rules(Schedule::DualPipe, 1, 1), QList<Rule>());
    }
};

SHARDSCOPE_SUITE(ScheduleTest)

} // namespace
} // namespace shardscope::test

#include "core/step/schedule_chart.h"
#include "schedule_test.moc"
