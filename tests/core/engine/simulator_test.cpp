#include "core/engine/timeline.h"
#include "core/open/input.h"
#include "core/presets/presets.h"
#include "core/scenario/fields.h"
#include "core/step/verdict.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <map>
#include <random>

namespace shardscope::test {
namespace {

/// The bars by their definition, from a sweep over every span of a device.
Breakdown bruteForceBars(const Timeline& timeline, int stage)
{
    Breakdown bars;
    std::map<Duration, std::array<int, 2>> changes{{timeline.length, {}}};
    forEachSpan(timeline, {{}, timeline.length},
                [&](const DeviceLanes& device, const Track&, const Clip& clip, const Span& span) {
                    if (&device != &timeline.devices[stage])
                        return;
                    bars.serialized[span.kind] += span.time.length();
                    ++changes[clip.start + span.time.start][isCompute(span.kind) ? 0 : 1];
                    --changes[clip.start + span.time.end][isCompute(span.kind) ? 0 : 1];
                });
    std::array<int, 2> running{};
    Duration last{};
    for (const auto& [time, change] : changes) {
        if (running[0] == 0)
            bars.overlapped[running[1] > 0 ? TimeCategory::ExposedComm : TimeCategory::Bubble] += time - last;
        running = {running[0] + change[0], running[1] + change[1]};
        last = time;
    }
    bars.serialized[TimeCategory::Bubble] = bars.overlapped[TimeCategory::Bubble];
    return bars;
}

void checkStreams(const Timeline& timeline)
{
    Duration end{};
    std::map<const Track*, Duration> freeAt;
    forEachSpan(timeline, {-timeline.length, 2 * timeline.length},
                [&](const DeviceLanes&, const Track& track, const Clip& clip, const Span& span) {
                    QVERIFY(clip.start + span.time.start >= freeAt[&track]);
                    freeAt[&track] = clip.start + span.time.end;
                    end = std::max(end, freeAt[&track]);
                });
    QCOMPARE(end, timeline.length);
}

void checkLayers(const Pass& pass)
{
    for (const PlacedLayer& layer : pass.layers) {
        // Waits are inserted among the operations, whose dependencies go by their places in the list as it was.
        std::vector<TimedOperation> timed = layer.operations->operations;
        std::erase_if(timed, [](const TimedOperation& one) { return one.operation.name == "Slowed by overlap"; });
        for (const auto& [operation, time] : timed) {
            if (operation.waitsFor != Operation::nothing && pass.kind != PassKind::Paired)
                QVERIFY(time.start >= timed[operation.waitsFor].time.end);
        }
    }
}

/// Every micro-batch goes through every chunk once each way, and no pass starts before the one that feeds it has ended.
void checkRoutes(const Result& result)
{
    using Visit = std::tuple<int, int, int>; // stage, chunk, micro-batch
    std::array<std::map<Visit, Interval>, 2> passes;
    auto& [forwards, backwards] = passes;
    std::int64_t decodes = 0;
    for (int stage = 0; stage < std::ssize(result.stages); ++stage) {
        std::ranges::for_each(result.program.passesOf(stage), checkLayers);
        for (const PassRun& run : result.step.runs[stage]) {
            const Pass& pass = result.program.passesOf(stage)[run.pass];
            const Slot slot{pass.kind, pass.chunk, pass.partner};
            const Interval time{run.start, run.start + pass.length};

            if (pass.kind == PassKind::Decode)
                ++decodes;
            else if (slot.runsForward())
                forwards[{stage, slot.chunk, run.microBatch + run.forwardLead}] = time;
            if (hasMicroBatch(pass.kind) && slot.runsInputGradient())
                backwards[{stage, slot.backwardChunk(), run.microBatch}] = time;
        }
    }
    QCOMPARE(std::ssize(forwards) + decodes, forwardPassCount(result.scenario));
    QCOMPARE(backwards.size(), result.plan.isForwardOnly ? 0 : forwards.size());
    for (const auto& [visit, time] : forwards) {
        const auto [stage, chunk, microBatch] = visit;
        const ChunkProgram& program = result.program.chunk({stage, chunk});
        const Visit next{program.next.stage, program.next.chunk, microBatch};
        QVERIFY(!program.next.exists() || forwards.at(next).start >= time.end + program.toNext.time);
        if (backwards.empty())
            continue;
        QVERIFY(backwards.at(visit).start >= time.end);
        if (program.next.exists() && program.getsGradient)
            QVERIFY(backwards.at(visit).start >= backwards.at(next).end + program.toNext.time);
    }
}

class SimulatorTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void lawsHoldForRandomScenarios()
    {
        std::mt19937 random(1);
        EnumArray<Schedule, int> schedules;
        for (int round = 0; round < 1200 * testEffort() && !QTest::currentTestFailed(); ++round) {
            const Scenario scenario = randomScenario(random);
            if (!isValid(scenario))
                continue;
            ++schedules[scheduleOf(scenario.strategy)];
            const Result result = simulateStep(scenario);
            const Timeline timeline = timelineOf(result);
            QCOMPARE(timeline.length, result.stepTime());
            QCOMPARE(simulateStep(scenario, Detail::TotalsOnly).stepTime(), result.stepTime());
            // A server's step is one round of a pipeline that is full already.
            if (!result.serving)
                checkRoutes(result);
            QVERIFY(result.mfu() > 0 && result.mfu() < 1);
            checkStreams(timeline);

            std::int64_t parameters = 0;
            int layers = 0;
            for (int stage = 0; stage < scenario.strategy.pp; ++stage) {
                parameters += result.stages[stage].parameters;
                layers += result.stages[stage].layers;
                const Breakdown bars = breakdownOf(result, stage);
                const Breakdown expected = bruteForceBars(timeline, stage);
                QCOMPARE(bars.serialized, expected.serialized);
                QCOMPARE(bars.overlapped[TimeCategory::ExposedComm], expected.overlapped[TimeCategory::ExposedComm]);
                QCOMPARE(bars.overlapped.total(), result.stepTime());
                QVERIFY(bars.serialized.total() >= bars.overlapped.total());
            }
            QCOMPARE(parameters, parameterCount(scenario.model));
            QCOMPARE(layers, layerCount(scenario.model));
        }
        for (const Schedule schedule : allOf<Schedule>())
            QVERIFY2(schedules[schedule] > 1, keyOf(schedule).data());
    }

    void weightsServedInFp8CountAgainstThatPeak()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 1, 1, 4, 4096);
        scenario.workload.mode = Mode::Inference;
        const Device& device = scenario.cluster.groups.front().device;
        QCOMPARE(simulateStep(scenario).totals.peakFlopsPerS, device.fp16FlopsPerS);
        scenario.workload.weightFormat = NumberFormat::Fp8;
        QCOMPARE(simulateStep(scenario).totals.peakFlopsPerS, device.fp8FlopsPerS);
    }

    void modelFlopsByHand()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 2, 2, 2, 8, 8192);
        const double layerWeights = 4096.0 * (2 * 4096 + 2 * 1024 + 3 * 14336);
        const double attention = 4.0 * 4096 * (8192 + 1) / 2;
        const double flops = 3.0 * 8 * 8192 * (32 * (2 * layerWeights + attention) + 1'050'673'152);
        QCOMPARE(simulateStep(scenario).totals.modelFlops, flops);
        scenario.model.output = {Head{.tied = true}};
        scenario.strategy.recompute = Recompute::Full;
        QCOMPARE(simulateStep(scenario).totals.modelFlops, flops);
    }

    void dataParallelTrafficByZeroStage()
    {
        constexpr double modelBytes = 2.0 * 16 * 8192 * 8192;
        constexpr int microBatches = 3;
        Scenario scenario = scenarioOf("mlp-small", 4, 1, 1, 4 * microBatches, 1);
        const std::array<std::array<int, 3>, 4> copies{
            {{1, 0, 0}, {0, 1, 1}, {0, microBatches, 1}, {0, microBatches, 2 * microBatches}}};
        for (const Zero zero : allOf<Zero>()) {
            scenario.strategy.zero = zero;
            const auto [allReduces, reduceScatters, allGathers] = copies[static_cast<std::size_t>(zero)];
            QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce), allReduces * modelBytes);
            QCOMPARE(trafficOf(scenario, TimeCategory::ReduceScatter), reduceScatters * modelBytes);
            QCOMPARE(trafficOf(scenario, TimeCategory::AllGather), allGathers * modelBytes);
        }
    }

    void tensorAndPipelineTraffic()
    {
        constexpr double activationBytes = 2.0 * 1024 * 4096;
        Scenario scenario = scenarioOf("llama-3.1-8b", 1, 4, 2, 2, 1024);
        // Four all-reduces in each of 16 layers and one for the embedding, for two micro-batches.
        QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce), 2 * (4 * 16 + 1) * activationBytes);
        QCOMPARE(trafficOf(scenario, TimeCategory::SendRecv), 2 * 2 * activationBytes);
        scenario.strategy.recompute = Recompute::Full;
        QCOMPARE(trafficOf(scenario, TimeCategory::AllReduce), 2 * (6 * 16 + 1) * activationBytes);

        // Three dense layers: each has one all-reduce, and the odd one out must gather its columns for the next stage.
        Scenario mlp = scenarioOf("mlp-xs", 1, 2, 2, 1, 1);
        mlp.strategy.layersPerStage = {3, 5};
        QCOMPARE(trafficOf(mlp, TimeCategory::AllReduce), 3 * 2 * 512.0);
        QCOMPARE(trafficOf(mlp, TimeCategory::AllGather), 2 * 512.0);

        // A tied head on another stage: the embedding's gradients are summed once a step.
        QCOMPARE(trafficOf(scenarioOf("gpt2", 1, 1, 2, 4, 128), TimeCategory::AllReduce), 2.0 * 50257 * 768);
    }

    void bucketsHideBehindTheBackwardPass()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 8, 1, 1, 8, 8192);
        const Breakdown bars = barsOf(scenario);
        // Only the embedding has nothing left to hide behind, and it is 6.5% of the model.
        VERIFY_NEAR(toSeconds(bars.overlapped[TimeCategory::ExposedComm]),
                    0.065 * toSeconds(bars.serialized[TimeCategory::AllReduce]), 0.1);
        scenario.stack = stackPreset("no-overlap");
        const Breakdown blocking = barsOf(scenario);
        QCOMPARE(blocking.serialized.total(), blocking.overlapped.total());
    }

    void prefetchHidesTheGathers()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 8, 1, 1, 8, 8192);
        scenario.strategy.zero = Zero::Weights;
        const Breakdown ahead = barsOf(scenario);
        QVERIFY(ahead.overlapped[TimeCategory::ExposedComm] < ahead.serialized[TimeCategory::AllGather] / 4);
        scenario.stack.prefetchLayers = 0;
        QVERIFY(barsOf(scenario).overlapped[TimeCategory::ExposedComm] >= ahead.serialized[TimeCategory::AllGather]);
    }

    void recomputeCostsOneMoreForwardPass()
    {
        Scenario scenario = scenarioOf("mlp-small", 1, 1, 1, 8192, 1);
        scenario.strategy.microBatch = 8192;
        const Duration plain = barsOf(scenario).serialized[TimeCategory::Gemm];
        scenario.strategy.recompute = Recompute::Full;
        QCOMPARE(3 * barsOf(scenario).serialized[TimeCategory::Gemm], 4 * plain);
    }

    void eachStageRunsOnItsOwnKindOfDevice()
    {
        Scenario scenario = scenarioOf("mlp-small", 1, 1, 2, 8192, 1);
        scenario.strategy.microBatch = 8192;
        scenario.cluster.groups.front().devices = 1;
        NodeGroup slow = scenario.cluster.groups.front();
        slow.device.fp16FlopsPerS /= 2;
        scenario.cluster.groups.push_back(slow);
        VERIFY_NEAR(toSeconds(barsOf(scenario, 1).serialized[TimeCategory::Gemm]),
                    2 * toSeconds(barsOf(scenario, 0).serialized[TimeCategory::Gemm]), 0.01);
        QCOMPARE(busiestStage(simulateStep(scenario)), 1);
    }

    void profilesAreChargedByHand()
    {
        const Scratch scratch;
        Scenario scenario = scenarioOf("gpt2", 1, 1, 1, 4, 1024);
        scenario.model = std::get<Model>(readInput(writeProfiles(scratch)).contents);
        VERIFY_CONTAINS(errorOf([&] { simulateStep(scenario); }), "the profiles are for A100, not h100-80gb");
        scenario.cluster = clusterPreset("dgx-a100");
        scaleTo(scenario.cluster, 1);
        scenario.stack.reserveBytes = 0;
        VERIFY_NEAR(toMilliseconds(simulateStep(scenario).stepTime()), 4 * (123 + 6 + 3) + 12.0, 1e-6);
        QCOMPARE(simulateStep(scenario).peakMemoryBytes(), 6 * 1100 * bytesPerMiB);

        scenario.strategy.pp = 2;
        scaleTo(scenario.cluster, 2);
        // The gap falls on the last stage and the loading on the first; each updates half of the model.
        VERIFY_NEAR(toMilliseconds(barsOf(scenario, 0).serialized[TimeCategory::OtherCompute]), 4 * 3 + 6.0, 1e-6);
        VERIFY_NEAR(toMilliseconds(barsOf(scenario, 1).serialized[TimeCategory::OtherCompute]), 4 * 6 + 6.0, 1e-6);
        VERIFY_NEAR(toMilliseconds(barsOf(scenario, 1).serialized[TimeCategory::Gemm]), 4 * 62.0, 1e-6);
        QCOMPARE(simulateStep(scenario).stages[0].memory.total(), 3 * (1000 + 2 * 100) * bytesPerMiB);

        scenario.strategy.microBatch = 4;
        VERIFY_CONTAINS(errorOf([&] { simulateStep(scenario); }), "Use a micro-batch of 1, 2");
    }

    void theVerdictNamesTheLimit()
    {
        const auto verdict = [](const Scenario& scenario) {
            const Result result = simulateStep(scenario);
            return QString::fromStdString(verdictOn(result, breakdownOf(result, busiestStage(result))));
        };
        VERIFY_CONTAINS(verdict(scenarioOf("llama-3.1-70b", 1, 1, 1, 1, 1024)), "largest part is optimizer");
        VERIFY_CONTAINS(verdict(scenarioOf("llama-3.1-8b", 1, 1, 8, 2, 1024)), "pipeline bubble");
        VERIFY_CONTAINS(verdict(scenarioOf("llama-3.1-8b", 1, 32, 1, 2, 4096)), "all-reduces that cross nodes");
        VERIFY_CONTAINS(verdict(scenarioOf("mlp-small", 16, 1, 1, 16, 1)), "data-parallel traffic");
        VERIFY_CONTAINS(verdict(scenarioOf("gpt2", 1, 1, 1, 8, 1024)), "Limited by compute");
        Scenario sharded = scenarioOf("llama-3.1-70b", 32, 2, 1, 64, 4096);
        sharded.strategy.zero = Zero::Weights;
        sharded.strategy.sequenceParallel = true;
        VERIFY_CONTAINS(verdict(sharded), "beside the kernels slows them");
        Scenario other = scenarioOf("gpt2", 1, 1, 1, 8, 128);
        other.stack.hostSecondsPerKernel = 1e-3;
        VERIFY_CONTAINS(verdict(other), "Limited by the host");
        other = scenarioOf("llama-3.1-8b", 1, 4, 1, 2, 4096);
        other.strategy.offload.weights = true;
        VERIFY_CONTAINS(verdict(other), "copies to and from the host");
        other.strategy.offload = {.optimizer = true};
        VERIFY_CONTAINS(verdict(other), "Limited by the offloaded optimizer");
        other = scenarioOf("mixtral-8x7b", 8, 1, 1, 64, 4096);
        other.model.layers.front().repeat = 4;
        other.strategy.ep = 8;
        other.cluster.groups.front().devicesPerNode = 1;
        VERIFY_CONTAINS(verdict(other), "the experts' all-to-alls that cross nodes");
        Scenario lopsided = scenarioOf("llama-3.1-8b", 1, 4, 2, 256, 4096);
        lopsided.strategy.layersPerStage = {2, 30};
        VERIFY_CONTAINS(verdict(lopsided), "uneven stages: stage 1");
    }
};

SHARDSCOPE_SUITE(SimulatorTest)

} // namespace
} // namespace shardscope::test

#include "simulator_test.moc"
