#include "app/window/application.h"
#include "core/search/search.h"
#include "tests/bench/bench.h"
#include "widgets/figures/runs/tradeoff_view.h"
#include "widgets/figures/timeline/timeline_view.h"

#include <QApplication>
#include <QWheelEvent>
#include <QWindow>

#include <fmt/format.h>

#include <random>

namespace shardscope::bench {
namespace {

void showAlone(QWidget& view)
{
    view.resize(1600, 900);
    view.show();
    while (!view.windowHandle()->isExposed())
        QApplication::processEvents();
    view.repaint();
}

/// From a turn of the wheel until the frame has been flushed. Sideways it pans.
double timeWheel(QWidget& view, QPoint notches)
{
    const QPointF at(0.62 * view.width(), 0.55 * view.height());
    QWheelEvent wheel(at, view.mapToGlobal(at), {}, 120 * notches, {}, {}, Qt::NoScrollPhase, false);
    return millisecondsOf([&] {
        QApplication::sendEvent(&view, &wheel);
        QApplication::processEvents();
    });
}

/// In by so many notches, with a pan there and back after each if `pans`, and out again.
std::vector<double> timeZooms(QWidget& view, int notches, bool pans)
{
    std::vector<double> times;
    for (int notch = 0; notch < notches; ++notch) {
        times.push_back(timeWheel(view, {0, 1}));
        for (int side = 1; pans && side >= -1; side -= 2)
            times.push_back(timeWheel(view, {side, 0}));
    }
    for (int notch = 0; notch < notches; ++notch)
        times.push_back(timeWheel(view, {0, -1}));
    return times;
}

std::int64_t spanCount(const Timeline& timeline)
{
    std::int64_t spans = 0;
    forEachSpan(timeline, {{}, timeline.length}, [&spans](const auto&...) { ++spans; });
    return spans;
}

/// A real search's runs over and over, each moved by a few percent.
std::shared_ptr<const RunTable> crowdOf(std::size_t count, const RunTable& found)
{
    std::mt19937 random(1);
    std::normal_distribution<double> factor(1, 0.04);
    auto table = std::make_shared<RunTable>(found);
    table->runs.resize(count);
    for (Run& run : table->runs) {
        run = found.runs[random() % found.runs.size()];
        run.samplesPerS = run.samplesPerS.value_or(0) * factor(random);
        run.peakMemoryBytes = run.peakMemoryBytes.value_or(0) * factor(random);
    }
    return table;
}

} // namespace

void timelineFrames()
{
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::Screen);
    TimelineView view;
    showAlone(view);
    for (const int stages : {4, 16, 64}) {
        Scenario scenario = llama405On16384();
        scenario.strategy.dp = 2;
        scenario.strategy.pp = stages;
        scenario.workload.globalBatch = 4608;
        fitClusterToStrategy(scenario);
        const auto timeline = std::make_shared<const Timeline>(timelineOf(simulateStep(scenario)));
        for (const Colouring colouring : {Colouring::ByPass, Colouring::ByKind}) {
            view.setColouring(colouring);
            view.setTimeline(timeline, {});
            view.repaint();
            reportSeries(
                colouring == Colouring::ByKind
                    ? "  and by kind"
                    : fmt::format("{} spans on {} stages", formatGrouped(spanCount(*timeline)), stages),
                [&] { return timeZooms(view, 44, true); }, "16");
        }
    }
}

void scatterFrames()
{
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::Screen);
    TradeoffView view;
    showAlone(view);
    RunTable found = search(llama70On512(), {}).table;
    std::erase_if(found.runs, [](const Run& run) { return run.overflows(); });
    for (const auto& [count, target] : {std::pair(100'000, "16"), {1'000'000, "100"}}) {
        view.figure().setTable(crowdOf(count, found));
        view.repaint();
        reportSeries(
            fmt::format("{} points, zooming", formatGrouped(count)), [&] { return timeZooms(view, 12, false); },
            target);
        reportSeries(
            "  and pointing at one", [&] { return std::vector{millisecondsOf([&] { view.repaint(); })}; }, target);
    }
}

} // namespace shardscope::bench
