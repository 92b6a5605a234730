#include "core/diagnose/difference.h"
#include "core/diagnose/stragglers.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/open/input.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/rank_traces.h"
#include "tests/support/real_runs.h"
#include "tests/support/suite.h"

#include <QTest>

#include <sstream>

namespace shardscope::test {
namespace {

using namespace std::chrono_literals;

class DiagnosisTest : public QObject {
    Q_OBJECT

    static Trace traceIn(const std::string& text) { return std::get<Trace>(inputOf(text).contents); }

    static MatchedTrace ranksOf(const RankTraces& job)
    {
        std::vector<Trace> ranks(job.ranks);
        for (int rank = 0; rank < job.ranks; ++rank)
            ranks[rank] = traceIn(job.traceOf(rank));
        Warnings warnings;
        return matchedOf(joinedRanks(std::move(ranks), warnings));
    }

    static MatchedTrace recorded(const Scenario& scenario)
    {
        std::ostringstream out;
        writeChromeTrace(out, timelineOf(simulateStep(scenario)));
        return matchedOf(traceIn(out.str()));
    }

    static PartDifference partOf(const StepDifference& difference, StepPart part)
    {
        const auto found = std::ranges::find(difference.parts, part, &PartDifference::part);
        return found != difference.parts.end() ? *found : PartDifference();
    }

    static StepDifference logged(const std::string& text, const std::string& cluster = "dgx-h100")
    {
        const auto log = std::get<RunConfig>(inputOf(text).contents);
        return differenceOf(simulateStep(scenarioOf(log, clusterPreset(cluster))), log);
    }

private Q_SLOTS:
    void aCollectivesWaitIsToldFromItsTransfer()
    {
        for (const RankTraces& job :
             {RankTraces{.slowRank = 2}, {.slowRank = 2, .namesGroups = false}, {.slowRank = 2, .clockSkewUs = 300}}) {
            const MatchedTrace matched = ranksOf(job);
            for (const int rank : {0, 2}) {
                const CollectiveTotal total = collectivesOf(excerptOf(matched, rank, {})).at(0);
                QCOMPARE(total.wait, rank == 2 ? 0us : 3 * 100us);
                QCOMPARE(total.time - total.wait.value(), 3 * 50us);
            }
        }
    }

    void aCollectivesRateStandsAgainstItsLinks()
    {
        const CollectiveTotal total = collectivesOf(excerptOf(ranksOf({.slowRank = 1}), 0, {})).at(0);
        QVERIFY(total.bytes == 2e6 && total.ranks == 4 && total.calls == 3);
        // A ring of four moves 2 × 3/4 of the tensor.
        VERIFY_NEAR(total.busBytesPerS.value(), 1.5 * 2e6 / 50e-6, 1e-9);
        const double linkBytesPerS = clusterPreset("dgx-h100").groups.front().inside().link.bytesPerS;
        QVERIFY(total.linkBytesPerS >= linkBytesPerS && total.linkBytesPerS < 1.5 * linkBytesPerS);
    }

    void aSlowGpuHasAllOfTheSlowdown()
    {
        const Stragglers found = stragglersOf(ranksOf({.slowRank = 2})).value();
        // The mean GEMM takes 112.5 µs.
        QCOMPARE(found.replayedStep, 3 * 350us);
        QCOMPARE(found.evenStep, 3 * 275us);
        for (const TracedWorker& worker : found.workers)
            VERIFY_NEAR(worker.slowdown.value(), worker.dp == 2 ? 350.0 / 275 : 1, 1e-9);
        QCOMPARE(found.causes(), std::vector{Unevenness::SlowGpu});
        VERIFY_CONTAINS(describe(found).c_str(), "Rank 2 takes 1.50 times as long");
    }

    void ranksThatTakeTurnsAreUnevenSequences()
    {
        const Stragglers found = stragglersOf(ranksOf({.rounds = 8, .slowRank = 0, .takesTurns = true})).value();
        VERIFY_NEAR(found.slowdown(), 350.0 / 275, 1e-9);
        VERIFY_NEAR(found.workers[1].slowdown.value(), (2 * 350.0 + 6 * 275) / (8 * 275), 1e-9);
        QCOMPARE(found.causes(), std::vector{Unevenness::UnevenSequences});
        QVERIFY(stragglersOf(ranksOf({})).value().causes().empty());
        QVERIFY(!stragglersOf(matchedOf(traceIn(profilerTrace(0)))));
    }

    void whatIsPredictedIsFoundAgainInItsTrace()
    {
        for (const Schedule schedule : {Schedule::OneForwardOneBackward, Schedule::Interleaved, Schedule::ZbV}) {
            Scenario even = scenarioOf("llama-2-7b", 1, 1, 4, 16, 4096);
            even.strategy.schedule = schedule;
            Scenario slow = even;
            std::tie(slow.cluster.groups.front().slowGpu, slow.cluster.groups.front().slowRank) = std::pair(1.5, 1);
            Scenario heavy = even;
            heavy.strategy.layersPerStage = {6, 6, 14, 6};
            Scenario uneven = even;
            uneven.workload.lengths = {.meanTokens = 1500, .packing = Packing::Padded};
            for (const auto& [scenario, cause] : {std::pair(slow, Unevenness::SlowGpu),
                                                  {heavy, Unevenness::HeavyStage},
                                                  {uneven, Unevenness::UnevenSequences}}) {
                const Stragglers found = stragglersOf(recorded(scenario)).value();
                VERIFY_NEAR(toSeconds(found.replayedStep), toSeconds(simulateStep(scenario).stepTime()), 0.02);
                QVERIFY2(!found.causes().empty() && found.causes().front() == cause,
                         (std::string(keyOf(schedule)) + ": " + describe(found)).c_str());
            }
        }
    }

    void aSlowGpuAmongReplicasMakesNoStageHeavy()
    {
        for (const Schedule schedule : {Schedule::OneForwardOneBackward, Schedule::ZbV}) {
            Scenario slow = scenarioOf("llama-2-7b", 2, 1, 4, 32, 4096);
            slow.strategy.schedule = schedule;
            std::tie(slow.cluster.groups.front().slowGpu, slow.cluster.groups.front().slowRank) = std::pair(1.4, 3);
            const Stragglers found = stragglersOf(recorded(slow)).value();
            QVERIFY2(found.causes().front() == Unevenness::SlowGpu, describe(found).c_str());
            // The head has the weights of two thirds of a layer, and a stage has eight layers.
            QCOMPARE_LT(std::ranges::max(found.workers, {}, &TracedWorker::load).load, 1.1);
            VERIFY_NEAR(found.workers[1].pace, 1.4, 0.01);
        }
    }

    void aTracesStepIsSplitByWhatRunsFirst()
    {
        const Result result = simulateStep(scenarioOf("gpt2", 4, 1, 1, 4, 512));
        const StepDifference waiting = differenceOf(result, 0, excerptOf(ranksOf({.slowRank = 2}), 0, {}));
        QCOMPARE(partOf(waiting, StepPart::Compute).measured, 600us);
        QCOMPARE(partOf(waiting, StepPart::Peers).measured, 300us);
        QCOMPARE(partOf(waiting, StepPart::AllReduce).measured, 150us);
        QCOMPARE(sumOf(waiting.parts, &PartDifference::predicted), result.stepTime());

        // Kernels run from 0 to 45 and from 50 to 60. Between them is the all-reduce, and after them a copy.
        const MatchedTrace one = matchedOf(traceIn(profilerTrace(0)));
        const StepDifference first = differenceOf(result, 0, excerptOf(one, 0, 0));
        QCOMPARE(partOf(first, StepPart::Compute).measured, 55us);
        QCOMPARE(partOf(first, StepPart::AllReduce).measured, 5us);
        QCOMPARE(partOf(first, StepPart::Host).measured, 40us);
    }

    void aServersWaitForItsSchedulerIsTheHosts()
    {
        const auto hostTimeWith = [](double secondsPerStep) {
            Scenario server = serverOf("llama-3.1-8b", 1, 8);
            server.stack.hostSecondsPerStep = secondsPerStep;
            return partOf(differenceOf(simulateStep(server), 0, excerptOf(recorded(server), 0, {})), StepPart::Host);
        };
        VERIFY_NEAR(toSeconds(hostTimeWith(2).predicted - hostTimeWith(1).predicted), 1, 1e-3);
        VERIFY_NEAR(toSeconds(hostTimeWith(2).measured - hostTimeWith(1).measured), 1, 1e-3);
    }

    void theVerdictLeadsWithTheLargestDifference()
    {
        const Scenario scenario = scenarioOf("gpt2", 1, 2, 2, 4, 512);
        const Result result = simulateStep(scenario);
        VERIFY_CONTAINS(verdictOn(differenceOf(result, 1, excerptOf(recorded(scenario), 1, {}))).c_str(),
                        "No part differs");
        Scenario real = scenario;
        real.cluster.groups.front().inside().link.startSeconds *= 20;
        const StepDifference difference = differenceOf(result, 1, excerptOf(recorded(real), 1, {}));
        QCOMPARE(difference.parts.front().part, StepPart::AllReduce);
        VERIFY_CONTAINS(verdictOn(difference).c_str(), "nccl-tests");
    }

    void aLogsTimersSplitItsStep()
    {
        const std::string timers = "(min, max) time across ranks (ms):\n"
                                   "    forward-compute ......: (300.00, 400.00)\n"
                                   "    backward-compute .....: (600.00, 700.00)\n"
                                   "    batch-generator ......: (10.00, 250.00)\n"
                                   "    forward-recv .........: (30.00, 90.00)\n"
                                   "    all-grads-sync .......: (900.00, 950.00)\n"
                                   "    optimizer ............: (40.00, 50.00)\n";
        const StepDifference difference = logged(megatronLog(1000) + timers);
        QCOMPARE(partOf(difference, StepPart::Compute).measured, 400ms + 700ms - 250ms + 50ms);
        QCOMPARE(partOf(difference, StepPart::Bubble).measured, 30ms);
        QCOMPARE(partOf(difference, StepPart::AllReduce).measured +
                     partOf(difference, StepPart::ReduceScatter).measured,
                 900ms);
        QCOMPARE(partOf(difference, StepPart::Host).measured, 2200ms - 900ms - 30ms - 900ms);
        VERIFY_CONTAINS(verdictOn(logged(megatronLog(1000))).c_str(), "no timers");
    }

    void aLogThatContradictsTheGpuSaysSo()
    {
        QVERIFY(logged(megatronLog() + "NVIDIA H100 80GB HBM3\n").contradictions.empty());
        for (const auto& [log, words] :
             {std::pair<std::string, const char*>(megatronLog() + "NVIDIA A100-SXM4-80GB\n", "shows the NVIDIA A100"),
              {megatronLog() + "memory (MB) | max reserved: 99000.0\n", "has only 79.1 GiB"},
              {megatronLog(0.1), "at its peak rate"}})
            VERIFY_CONTAINS(verdictOn(logged(log)).c_str(), words);
    }

    void twoTracesAreComparedByKindAndByKernel()
    {
        const MatchedTrace before = ranksOf({});
        const MatchedTrace later = ranksOf({.slowRank = 0});
        const TraceComparison comparison = comparisonOf(excerptOf(before, 0, {}), excerptOf(later, 0, {}));
        QVERIFY(comparison.whole.first == 750us && comparison.whole.second == 1050us);
        QVERIFY(comparison.kinds.front().name == "GEMM" && comparison.kernels.front().name == "sm90_xmma_gemm");
        QCOMPARE(comparison.kernels.front().second - comparison.kernels.front().first, 6 * 50us);
    }

    void aRanksPlaceComesFromItsGroups()
    {
        const Trace trace = traceIn(quoted(
            "{'distributedInfo':{'rank':13},'traceEvents':["
            "{'ph':'X','cat':'kernel','name':'nccl','ts':0,'dur':1,'args':{'Group size':2,'Process Group Name':'1',"
            "'Process Group Description':'TENSOR_MODEL_PARALLEL_GROUP','Process Group Ranks':'[12, 13]'}},"
            "{'ph':'X','cat':'kernel','name':'nccl','ts':1,'dur':1,'args':{'Group size':2,'Process Group Name':'2',"
            "'Process Group Description':'PIPELINE_MODEL_PARALLEL_GROUP','Process Group Ranks':'[5, 13]'}}]}"));
        QVERIFY(trace.devices.front().place.stage == 1 && trace.devices.front().place.dp == 2);
    }

    void anyChromeTraceHasItsProcessesAndThreadsAsRows()
    {
        const Trace trace = traceIn(quoted("[{'ph':'M','name':'process_name','pid':7,'args':{'name':'Loader'}},"
                                           "{'ph':'M','name':'thread_name','pid':7,'tid':1,'args':{'name':'Main'}},"
                                           "{'ph':'X','cat':'embedding','name':'inner','pid':7,'tid':1,'ts':0,'dur':4},"
                                           "{'ph':'B','cat':'io','name':'outer','pid':7,'tid':1,'ts':0},"
                                           "{'ph':'E','pid':7,'tid':1,'ts':10},"
                                           "{'ph':'b','cat':'net','name':'get','id':'0x1','pid':9,'tid':2,'ts':5},"
                                           "{'ph':'e','cat':'net','name':'get','id':'0x1','pid':9,'tid':3,'ts':25},"
                                           "{'ph':'C','name':'memory','pid':9,'ts':1}]"));
        const Timeline& timeline = *trace.timeline;
        QCOMPARE(mapped(timeline.devices, &DeviceLanes::name), (std::vector<std::string>{"Loader", "Process 9"}));
        QVERIFY(timeline.length == 25us && trace.spans() == 3);
        const Track& top = timeline.devices.front().computation.tracks.at(0);
        QVERIFY(top.name == "Main" && timeline.extentOf(top.clips.at(0)).length() == 10us);
        QCOMPARE(traceIn(quoted("[{'ph':'i','name':'tick','pid':1,'tid':1,'ts':3}]")).spans(), 1);
    }
};

SHARDSCOPE_SUITE(DiagnosisTest)

} // namespace
} // namespace shardscope::test

#include "diagnosis_test.moc"
