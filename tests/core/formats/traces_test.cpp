#include "core/formats/chrome/chrome_events.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/step/level_of_detail.h"
#include "core/step/recording.h"
#include "core/step/side_by_side.h"
#include "core/syntax/text_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/real_runs.h"
#include "tests/support/suite.h"

#include <QTest>

#include <sstream>
#include <zlib.h>

namespace shardscope::test {
namespace {

using namespace std::chrono_literals;

class TracesTest : public QObject {
    Q_OBJECT

    static Trace traceIn(std::string_view bytes) { return std::get<Trace>(inputOf(bytes).contents); }

    static std::string gzipped(const std::string& text)
    {
        const Scratch scratch;
        gzFile file = gzopen(scratch.path("t").c_str(), "wb0");
        gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
        gzclose(file);
        std::ostringstream bytes;
        bytes << std::ifstream(scratch.path("t"), std::ios::binary).rdbuf();
        return bytes.str();
    }

    static Trace writtenAndRead(const Result& result)
    {
        std::ostringstream out;
        writeChromeTrace(out, timelineOf(result));
        return traceIn(out.str());
    }

private Q_SLOTS:
    /// Compute covers 0-45, 50-60 and 100-180; communication 35-55 and 170-200; nothing runs over 65-100.
    void timesAreUnionsOverTheStreams()
    {
        for (const std::string& bytes : {profilerTrace(0), gzipped(profilerTrace(0))}) {
            const TracedDevice device = traceIn(bytes).busiest();
            QCOMPARE(device.spans, 7);
            QCOMPARE(device.length(), 200us);
            QCOMPARE(device.compute(), 135us);
            QCOMPARE(device.communication, 50us);
            QCOMPARE(device.overlap, 25us);
            QCOMPARE(device.idle(), 35us);
            QCOMPARE(device.bars.serialized[TimeCategory::Gemm], 120us);
            QCOMPARE(device.bars.serialized[TimeCategory::AllReduce], 20us);
            QCOMPARE(device.bars.serialized[TimeCategory::AllToAll], 30us);
            QCOMPARE(device.bars.serialized[TimeCategory::HostCopy], 5us);
            QCOMPARE(device.bars.overlapped[TimeCategory::ExposedComm], 30us);
        }
    }

    void kernelsAreClassedByWhatTheyDo()
    {
        for (const auto& [name, kind] : std::initializer_list<std::pair<const char*, TimeCategory>>{
                 {"ncclDevKernel_ReduceScatter_Sum_bf16_RING_LL", TimeCategory::ReduceScatter},
                 {"ncclKernel_AllGather_RING_LL", TimeCategory::AllGather},
                 {"ncclKernel_Broadcast_RING_LL", TimeCategory::SendRecv},
                 {"void flash_fwd_kernel<Traits>(Params)", TimeCategory::Attention},
                 {"void split_embedding_codegen_forward<Half>()", TimeCategory::Embedding},
                 {"fused_rotary_embedding", TimeCategory::OtherCompute},
                 {"SyncBatchNorm_kernel", TimeCategory::OtherCompute}})
            QVERIFY2(kindOfKernel(name, {}) == kind, name);
        QVERIFY(!kindOfKernel("cudaStreamSynchronize", {}));
    }

    /// Events on one stream that overlap at random, checked microsecond by microsecond.
    void overlappingEventsAreAllDrawnAndCountedOnce()
    {
        std::mt19937 random(5);
        std::array<std::array<bool, 2>, 1100> runs{};
        std::string text = "[{'ph':'X','cat':'kernel','name':'k','ts':1099,'dur':1},{'ph':'X','cat':'kernel','name':'k'"
                           ",'ts':0,'dur':1}";
        runs.front()[0] = runs.back()[0] = true;
        Duration drawn = -2us;
        for (int event = 0; event < 150; ++event) {
            const auto start = random() % 1000;
            const auto length = 1 + random() % 20;
            text += QString(",{'ph':'X','cat':'kernel','name':'%1','ts':%2,'dur':%3}")
                        .arg(event % 2 == 0 ? "k" : "nccl")
                        .arg(start)
                        .arg(length)
                        .toStdString();
            for (auto time = start; time < start + length; ++time)
                runs[time][event % 2] = true;
            drawn -= 1us * length;
        }
        const Trace trace = traceIn(quoted(text + "]"));
        const auto timeOf = [&](bool computes, bool communicates) {
            return 1us * std::ranges::count(runs, std::array{computes, communicates});
        };
        QCOMPARE(trace.busiest().idle(), timeOf(false, false));
        QCOMPARE(trace.busiest().overlap, timeOf(true, true));
        QCOMPARE(trace.busiest().compute(), timeOf(true, true) + timeOf(true, false));

        const DeviceLanes& device = trace.timeline->devices.front();
        for (const Lane* lane : {&device.computation, &device.communication}) {
            QCOMPARE(lane->rows, std::ssize(lane->tracks));
            for (const Track& track : lane->tracks) {
                for (const Slice& slice : sliceTrack(*trace.timeline, track, {{}, 1100us}, 7us, Grain::Spans))
                    drawn += slice.busy.total();
            }
        }
        QCOMPARE(drawn, Duration::zero());
    }

    void distirHasAThreadForEachDevice()
    {
        const Trace trace = traceIn(quoted("[{'name':'Send','ph':'X','ts':2.5,'dur':1,'pid':0,'tid':10},{'name':'"
                                           "MatMul','ph':'B','ts':0,'pid':0,'tid':2},"
                                           "{'ph':'E','ts':2.5,'pid':0,'tid':2},{'name':'MPIAllreduce','ph':'X','ts':'"
                                           "2.5','dur':5e-1,'pid':0,'tid':2}]"));
        QCOMPARE(trace.devices.size(), 2);
        QCOMPARE(trace.devices[0].bars.name, "Device 2");
        QCOMPARE(trace.devices[0].bars.serialized[TimeCategory::Gemm], 2500ns);
        QCOMPARE(trace.devices[0].bars.serialized[TimeCategory::AllReduce], 500ns);
        QCOMPARE(trace.devices[1].idle(), 2500ns);
    }

    void ourOwnReadsBackToTheSameBars()
    {
        std::mt19937 random(11);
        for (int checked = 0; checked < 12;) {
            const Scenario scenario = randomScenario(random);
            if (!isValid(scenario) || forwardPassCount(scenario) > 32)
                continue;
            const Result result = simulateStep(scenario);
            const Trace trace = writtenAndRead(result);
            QCOMPARE(trace.devices.size(), result.devices.size());
            for (std::size_t device = 0; device < result.devices.size(); ++device) {
                const Breakdown bars = breakdownOf(result, result.devices[device]);
                QVERIFY(trace.devices[device].bars.serialized == bars.serialized);
                QVERIFY(trace.devices[device].bars.overlapped == bars.overlapped);
            }
            ++checked;
        }
    }

    void aTruncatedOneOpensAsFarAsItGoes()
    {
        const std::string whole = profilerTrace(0);
        const std::size_t cut = whole.find("ncclDevKernel");
        for (const std::string& bytes : {whole.substr(0, cut), gzipped(whole).substr(0, cut + 20)}) {
            const Input input = inputOf(bytes);
            QCOMPARE(std::get<Trace>(input.contents).spans(), 6);
            VERIFY_CONTAINS(input.warnings.at(0).c_str(), "cut short");
        }
    }

    void whatIsNoTraceIsRefused()
    {
        for (const auto& [text, cause] : std::initializer_list<std::pair<std::string, const char*>>{
                 {"{'traceEvents':[{'ph':'X','ts':0,'dur':1},{ph}]}", "after 2 events: not valid JSON"},
                 {"{'traceEvents':[{'ph':'X','ts':1e300,'dur':1}]}", "out of range"},
                 {"{'traceEvents':" + std::string(100, '['), "nested"}})
            VERIFY_CONTAINS(errorOf([bytes = quoted(text)] { inputOf(bytes); }), cause);
        VERIFY_CONTAINS(errorOf([] { inputOf(gzipped("a,b")); }), "holds no Chrome trace");
    }

    void readingCanBeCancelled()
    {
        const Scratch scratch;
        const std::string path = scratch.write("t.json", profilerTrace(0) + std::string(1 << 20, ' '));
        std::stop_source halfWay;
        const Progress progress{halfWay.get_token(), [&](std::size_t done, std::size_t total) {
                                    if (done >= total / 2)
                                        halfWay.request_stop();
                                }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, readInput(path, {}, progress));
    }

    void ranksShareOneClock()
    {
        const Scratch scratch;
        const std::vector paths{scratch.write("t/b.json", profilerTrace(1, 30)),
                                scratch.write("t/a.json.gz", gzipped(profilerTrace(0)))};
        for (const Input& input : {readInputs(paths).back(), readInput(scratch.path("t"))}) {
            const auto& trace = std::get<Trace>(input.contents);
            QCOMPARE(trace.timeline->length, 230us);
            QCOMPARE(trace.devices.at(1).bars.name, "Rank 1");
            QCOMPARE(trace.devices.at(1).idle(), 35us);
            // In the first 100 µs the later rank gets as far as its 70th.
            QCOMPARE(stepOf(trace, 0).devices.at(1).compute(), 55us);
        }
        const Input apart =
            readInputs(std::vector{paths[1], scratch.write("late.json", profilerTrace(1, 5000))}).front();
        QCOMPARE(std::get<Trace>(apart.contents).timeline->length, 200us);
        VERIFY_CONTAINS(apart.warnings.at(0).c_str(), "each starts at zero");
    }

    void aMeasuredStepLiesUnderTheSimulatedOne()
    {
        const Scenario scenario = scenarioOf("gpt2", 1, 2, 2, 4, 512);
        const Result result = simulateStep(scenario);
        const SideBySide same = sideBySide(result, writtenAndRead(result), 1);
        QCOMPARE(same.timeline->devices.at(3).name, "Measured 1");
        QCOMPARE(same.simulated.stage, 1);
    }

    void aRankIsComparedWithItsOwnStage()
    {
        const Result result = simulateStep(scenarioOf("gpt2", 1, 1, 2, 4, 512));
        for (const int rank : {0, 1})
            QCOMPARE(sideBySide(result, traceIn(profilerTrace(rank)), 0).simulated.stage, rank);
    }
};

SHARDSCOPE_SUITE(TracesTest)

} // namespace
} // namespace shardscope::test

#include "traces_test.moc"
