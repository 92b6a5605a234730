#include "core/presets/preset_nodes.h"
#include "core/step/critical_path.h"
#include "core/step/evaluation.h"
#include "core/step/memory_over_time.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

using namespace std::chrono_literals;

/// Two micro-batches go forward through two stages, in nanoseconds:
///   stage 0 computes 0-10 and 10-20, and sends 10-12 and 20-22
///   stage 1 runs 12-32 and 32-52, each as 8 of compute, 4 of all-reduce on a track of its own, and 8 of compute
Timeline handMadePipeline()
{
    const auto patternOf = [](TimeCategory kind, std::initializer_list<Interval> times) {
        Pattern pattern;
        for (const Interval& time : times) {
            pattern.spans.push_back({.time = time, .kind = kind});
            pattern.busy[kind] += time.length();
        }
        return pattern;
    };
    const auto twice = [](int pattern, Duration first, Duration second) {
        return Track{.name = {}, .row = 0, .clips = {{first, pattern, 0}, {second, pattern, 1}}};
    };
    Track link = twice(1, 10ns, 20ns);
    link.sender = 0;
    Timeline timeline;
    timeline.names = {"work"};
    timeline.patterns = {patternOf(TimeCategory::Gemm, {{0ns, 10ns}}), patternOf(TimeCategory::SendRecv, {{0ns, 2ns}}),
                         patternOf(TimeCategory::Gemm, {{0ns, 8ns}, {12ns, 20ns}}),
                         patternOf(TimeCategory::AllReduce, {{8ns, 12ns}})};
    timeline.devices.resize(2);
    timeline.devices[0].computation.tracks = {twice(0, 0ns, 10ns)};
    timeline.devices[0].communication.tracks = {link};
    timeline.devices[1].computation.tracks = {twice(2, 12ns, 32ns)};
    timeline.devices[1].communication.tracks = {twice(3, 12ns, 32ns), link};
    timeline.length = 52ns;
    return timeline;
}

std::vector<Scenario> variedScenarios()
{
    std::vector<Scenario> scenarios;
    for (const Schedule schedule : allOf<Schedule>()) {
        Strategy& strategy = scenarios.emplace_back(scenarioOf("llama-3.1-8b", 2, 2, 4, 16, 1024)).strategy;
        strategy.schedule = schedule;
        strategy.zero = Zero::Optimizer;
    }
    for (const Zero zero : allOf<Zero>()) {
        Scenario& mixed = scenarios.emplace_back(scenarioOf("llama-2-7b", 1, 1, 1, 24, 1024));
        mixed.cluster = clusterOfPresets("a100:4+h100:4", {});
        setStages(mixed.strategy, parseStages("1x2 3x2", {}, {}));
        mixed.strategy.microBatch = 6;
        mixed.strategy.zero = zero;
    }
    std::mt19937 random(5);
    while (scenarios.size() < 200) {
        if (Scenario scenario = randomScenario(random); isValid(scenario))
            scenarios.push_back(std::move(scenario));
    }
    return scenarios;
}

class CriticalPathTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachSpanWaitsForWhatEndsAsItStarts()
    {
        const Timeline timeline = handMadePipeline();
        const auto causeOf = [&](int device, int track, Duration start) {
            const std::optional<SpanPlace> place = firstSpanIn(timeline, device, track, {start, start + 1ns});
            const std::optional<SpanPlace> cause = place ? waitedFor(timeline, *place) : std::nullopt;
            return cause ? QString("%1/%2 at %3").arg(cause->device).arg(cause->track).arg(cause->time().start.count())
                         : QString(place ? "nothing" : "idle");
        };
        QCOMPARE(causeOf(0, 0, 0ns), "nothing");
        QCOMPARE(causeOf(0, 0, 10ns), "0/0 at 0");
        QCOMPARE(causeOf(1, 0, 5ns), "idle");
        QCOMPARE(causeOf(1, 0, 12ns), "1/2 at 10");
        QCOMPARE(causeOf(1, 1, 20ns), "1/0 at 12");
        QCOMPARE(causeOf(1, 0, 24ns), "1/1 at 20");
        QCOMPARE(causeOf(1, 0, 32ns), "1/0 at 24");
        // The receiver's own compute also ends at 20, but a send waits on its sender.
        QCOMPARE(causeOf(1, 2, 20ns), "0/0 at 10");
    }

    void thePathOfAHandMadePipeline()
    {
        const CriticalPath path = criticalPathOf(handMadePipeline());
        QCOMPARE(path.times[TimeCategory::Gemm], 10ns + 4 * 8ns);
        QCOMPARE(path.times[TimeCategory::SendRecv], 2ns);
        QCOMPARE(path.times[TimeCategory::AllReduce], 2 * 4ns);
        QCOMPARE(path.times[TimeCategory::Bubble], 0ns);
        QCOMPARE(path.spans.devices[0].computation.tracks[0].clips.size(), 1U);
    }

    void thePathIsGaplessAndAddsUpToTheStep()
    {
        for (const Scenario& scenario : variedScenarios()) {
            const Evaluation evaluation(scenario);
            const std::string caption = captionOf(evaluation.result);
            const CriticalPath path = criticalPathOf(*evaluation.timeline);
            std::map<Duration, Duration> ends;
            CategoryTimes times;
            forEachSpan(path.spans, {{}, path.spans.length},
                        [&](const DeviceLanes&, const Track&, const Clip& clip, const Span& span) {
                            if (span.time.length() > 0ns)
                                ends[clip.start + span.time.start] = clip.start + span.time.end;
                            times[span.kind] += span.time.length();
                        });
            Duration reached{};
            for (const auto& [start, end] : ends)
                QVERIFY2(start == std::exchange(reached, end), caption.c_str());
            QVERIFY2(reached == evaluation.result.stepTime() && times.total() == reached, caption.c_str());
            QVERIFY2(times == path.times, caption.c_str());
        }
    }

    void thePathGoesThroughTheSlowerRankClass()
    {
        // The A100 ends the step with its update, but its gradients have waited for the H100's seven samples.
        Scenario scenario = scenarioOf("gpt2", 1, 1, 1, 8, 1024);
        scenario.cluster = clusterOfPresets("h100:1+a100:1", {});
        setStages(scenario.strategy, parseStages("2x1:1@7+1@1", {}, {}));
        scenario.strategy.microBatch = 8;
        for (NodeGroup& group : scenario.cluster.groups)
            group.network().link.bytesPerS = 1e10;
        const CriticalPath path = criticalPathOf(timelineOf(simulateStep(scenario)));
        QCOMPARE(path.times[TimeCategory::Bubble], 0ns);
        forEachSpan(path.spans, {{}, path.spans.length},
                    [&](const DeviceLanes& device, const Track&, const Clip&, const Span& span) {
                        QVERIFY(span.kind != TimeCategory::Gemm || device.name.ends_with("h100-80gb"));
                    });
    }

    void withoutCommunicationThePathIsAllTheCompute()
    {
        const Evaluation alone(scenarioOf("gpt2", 1, 1, 1, 3, 1024));
        QVERIFY(criticalPathOf(*alone.timeline).times == alone.bars.serialized);
    }

    void theCourseOfMemoryPeaksAtTheStagesMemory()
    {
        for (const Scenario& scenario : variedScenarios()) {
            const Result result = simulateStep(scenario);
            const std::string caption = captionOf(result);
            for (const StageSummary& device : result.devices) {
                const MemoryOverTime course(result, device);
                const double peak = course.peakIn({{}, result.stepTime()}).total();
                QVERIFY2(std::abs(peak - device.memory.total()) <= 2, caption.c_str());
                QVERIFY2(std::ranges::is_sorted(course.points(), {}, &MemoryOverTime::Point::time), caption.c_str());
                QVERIFY2(std::abs(course.points().back().activationBytes) < 1, caption.c_str());
            }
        }
    }

    void gpipeStoresEveryMicroBatchAndThenFreesThem()
    {
        Scenario scenario = scenarioOf("gpt2", 1, 1, 2, 4, 1024);
        scenario.strategy.schedule = Schedule::GPipe;
        const Result result = simulateStep(scenario);
        const MemoryOverTime course(result, result.devices[0]);
        const double each = result.devices[0].memory[MemoryUse::Activations] / 4;
        const Duration forward = result.step.runs[0][1].start;
        QCOMPARE(course.bytesAt(-1s)[MemoryUse::Activations], 0.0);
        VERIFY_NEAR(course.bytesAt(forward / 2)[MemoryUse::Activations], each / 2, 1e-5);
        VERIFY_NEAR(course.peakIn({forward, 3 * forward})[MemoryUse::Activations], 3 * each, 1e-5);
        QCOMPARE(course.bytesAt(2 * result.stepTime())[MemoryUse::Activations], 0.0);
        QCOMPARE(course.bytesAt(forward)[MemoryUse::Weights], result.devices[0].memory[MemoryUse::Weights]);
    }
};

SHARDSCOPE_SUITE(CriticalPathTest)

} // namespace
} // namespace shardscope::test

#include "critical_path_test.moc"
