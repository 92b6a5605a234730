#include "app/window/application.h"
#include "core/diagnose/stragglers.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/open/input.h"
#include "tests/bench/bench.h"
#include "tests/support/rank_traces.h"
#include "widgets/figures/timeline/timeline_figure.h"

#include <QApplication>
#include <QImage>
#include <QPainter>
#include <QTemporaryDir>

#include <fmt/format.h>

#include <fstream>

namespace shardscope::bench {
namespace {

constexpr std::streamoff gigabyte = 1'000'000'000;

/// As PyTorch lays it out: for each kernel an operator, a launch and two ends of a flow.
void writeProfilerEvents(std::ostream& out)
{
    out << R"({"distributedInfo": {"rank": 0, "world_size": 8}, "traceEvents": [)";
    for (std::int64_t kernel = 0; out.tellp() < gigabyte; ++kernel) {
        const bool communicates = kernel % 20 == 0;
        out << fmt::format(R"(
  {{
    "ph": "X", "cat": "cpu_op", "name": "aten::linear", "pid": 2910249, "tid": 2910249,
    "ts": {0}.066, "dur": 22.191,
    "args": {{
      "External id": {1}, "Record function id": 0, "Sequence number": {1}, "Fwd thread id": 0, "Ev Idx": {1}
    }}
  }},
  {{
    "ph": "X", "cat": "cuda_runtime", "name": "cudaLaunchKernel", "pid": 2910249, "tid": 2910249,
    "ts": {0}.351, "dur": 6.905,
    "args": {{
      "External id": {1}, "cbid": 211, "correlation": {1}
    }}
  }},
  {{
    "ph": "s", "id": {1}, "pid": 2910249, "tid": 2910249, "ts": {0}.351, "cat": "ac2g", "name": "ac2g"
  }},
  {{
    "ph": "X", "cat": "kernel", "name": "{2}_{3}", "pid": 0, "tid": {4},
    "ts": {0}.781, "dur": {5}.243,
    "args": {{
      "External id": {1}, "queued": 0, "device": 0, "context": 1, "stream": {4}, "correlation": {1},
      "registers per thread": 96, "shared memory": 87568, "blocks per SM": 0.074074, "warps per SM": 1.259259,
      "grid": [8, 1, 1], "block": [544, 1, 1], "est. achieved occupancy %": 0
    }}
  }},
  {{
    "ph": "f", "id": {1}, "pid": 0, "tid": {4}, "ts": {0}.781, "cat": "ac2g", "name": "ac2g", "bp": "e"
  }},)",
                           4'458'676'416'788 + 50 * kernel, kernel,
                           communicates ? "ncclDevKernel_AllReduce_Sum_bf16_RING_LL"
                                        : "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64",
                           kernel % 200, communicates ? 40 : 7, communicates ? 400 : 10 + kernel % 39);
    }
    out << "{}]}";
}

/// Every event becomes a span, so this asks the most of memory.
void writeOwnEvents(std::ostream& out)
{
    Scenario scenario = llama70On512();
    scenario.workload.globalBatch *= 31;
    writeChromeTrace(out, timelineOf(simulateStep(scenario)));
}

void readAndDraw(void (*write)(std::ostream&))
{
    const QTemporaryDir folder;
    const std::string file = folder.filePath(QStringLiteral("trace.json")).toStdString();
    {
        std::ofstream out(file);
        write(out);
    }
    const Stopwatch reading;
    const Input input = readInput(file);
    const double seconds = reading.milliseconds() / 1e3;
    const auto& trace = std::get<Trace>(input.contents);
    const double gigabytes = static_cast<double>(std::filesystem::file_size(file)) / gigabyte;
    report(fmt::format("{:.2f} GB with {} spans", gigabytes, formatGrouped(trace.spans())),
           fmt::format("{:.1f} s, or {:.1f} a GB", seconds, seconds / gigabytes), "20 a GB");

    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    TimelineFigure figure;
    figure.setTimeline(trace.timeline, {});
    QImage image(1600, 900, QImage::Format_RGB32);
    std::vector<double> frames;

    for (TimelineWindow window = figure.window(); window.time.length() > std::chrono::microseconds(100);
         window.time.end /= 2) {
        figure.setWindow(window);
        QPainter painter(&image);
        frames.push_back(millisecondsOf([&] { figure.paint(painter, image.size(), lightTheme()); }));
    }
    reportTimes("A frame, zooming in by halves", frames);
    report("Peak memory of the process", fmt::format("{:.0f} MB", peakResidentMB()), "500");
}

} // namespace

void profilerTrace()
{
    readAndDraw(writeProfilerEvents);
}

void diagnosedRanks()
{
    // The peak only grows, so the smaller comes first.
    for (const int rounds : {1563, 3126, 6252}) {
        const QTemporaryDir folder;
        const test::RankTraces job{.ranks = 64, .rounds = rounds, .kernels = 9, .slowRank = 5};
        for (int rank = 0; rank < job.ranks; ++rank)
            std::ofstream(folder.filePath(QStringLiteral("rank%1.json").arg(rank)).toStdString()) << job.traceOf(rank);
        const Stopwatch watch;
        const MatchedTrace matched = matchedOf(std::get<Trace>(readInput(folder.path().toStdString()).contents));
        const std::optional<Stragglers> found = stragglersOf(matched);
        report(fmt::format("{} events, slowed {:.2f} times", formatGrouped(matched.trace.spans()),
                           found ? found->slowdown() : 0),
               fmt::format("{:.1f} s, {:.0f} MB", watch.milliseconds() / 1e3, peakResidentMB()),
               "10 s and 1000 MB a million");
    }
}

void ownTrace()
{
    readAndDraw(writeOwnEvents);
}

} // namespace shardscope::bench
