#include "core/runs/run_query.h"
#include "core/step/level_of_detail.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <map>
#include <random>

namespace shardscope::test {
namespace {

Run runWith(int dp, int tp, int pp, std::optional<double> samplesPerS, double gibibytes = 1)
{
    Run run;
    run.model = "toy";
    run.dp = dp;
    run.tp = tp;
    run.pp = pp;
    run.samplesPerS = samplesPerS;
    run.peakMemoryBytes = gibibytes * bytesPerGiB;
    return run;
}

QStringList labelsOf(const std::vector<Tick>& ticks)
{
    QStringList labels;
    for (const Tick& tick : ticks)
        labels << QString::fromStdString(tick.label);
    return labels;
}

class AnalysisTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void stylesFollowTheDegrees()
    {
        QStringList styles;
        for (const auto& [dp, tp, pp] :
             {std::array{1, 1, 1}, {2, 1, 1}, {1, 2, 1}, {1, 1, 2}, {2, 2, 1}, {1, 2, 2}, {2, 1, 2}, {2, 2, 2}})
            styles << QString::fromStdString(textAt(runWith(dp, tp, pp, 1), RunColumn::Style));
        QCOMPARE(styles.join(' '), "Base D T P D/T T/P D/P D/T/P");
    }

    void theFrontMatchesBruteForce()
    {
        std::mt19937 random(2);
        std::vector<Run> runs{runWith(1, 1, 1, std::nullopt, 0.5)};
        for (int count = 0; count < 300; ++count)
            runs.push_back(runWith(1, 1, 1, 1 + random() % 40, static_cast<double>(1 + random() % 40)));
        for (Run& run : runs)
            run.peakMemoryBytes = *run.peakMemoryBytes + run.samplesPerS.value_or(0) * bytesPerGiB;

        QMap<double, double> expected;
        for (const Run& run : std::span(runs).subspan(1)) {
            const auto beats = [&](const Run& other) {
                return other.samplesPerS >= run.samplesPerS && other.peakMemoryBytes <= run.peakMemoryBytes &&
                       other != run;
            };
            if (std::ranges::none_of(runs, beats))
                expected[*run.peakMemoryBytes] = *run.samplesPerS;
        }
        QList<double> front;
        for (const std::size_t index : paretoFront(runs))
            front << *runs[index].samplesPerS;
        QVERIFY(front.size() > 3);
        QCOMPARE(front, expected.values());
    }

    void eachObjectiveHasItsOwnBest()
    {
        std::vector runs{runWith(8, 1, 1, 100, 30), runWith(2, 1, 1, 40, 20),       runWith(1, 4, 1, 50, 5),
                         runWith(1, 1, 8, 60, 9),   runWith(1, 1, 1, std::nullopt), runWith(16, 1, 1, 900, 2)};
        runs.back().details = RunDetails{.sequence = 1, .options = {}, .mfu = 0, .fits = false};
        for (Run& run : runs)
            run.stepSeconds = run.pp > 1 ? 1 : 2;
        QCOMPARE(bestFirst(runs), (Rows{0, 3, 2, 1}));
        QCOMPARE(bestFirst(runs, Objective::Days, 2), (Rows{0, 3}));
        QCOMPARE(bestFirst(runs, Objective::Latency, 2), (Rows{3, 2}));
        QCOMPARE(bestFirst(runs, Objective::Memory, 2), (Rows{2, 3}));
        // 12.5, 20, 12.5 and 7.5 samples a second and GPU; of the two equals, one needs less memory.
        QCOMPARE(bestFirst(runs, Objective::Cost), (Rows{1, 2, 0, 3}));
        QCOMPARE(paretoFront(runs, Objective::Cost), (Rows{2, 1}));
        QCOMPARE(bestOfStyles(runs, allRows(runs), Objective::Throughput), (Rows{0, 3, 2}));
        QCOMPARE(findingsOf(std::span(runs).last(1), Objective::Throughput, 1).closest, 0);
    }

    void aBudgetGivesDaysAndCost()
    {
        Run run = runWith(8, 2, 1, 50);
        run.details = RunDetails{.sequence = 2000, .options = {}, .mfu = 0, .fits = true};
        // 100,000 tokens a second are 8.64e9 a day, and 16 GPUs for a day are 384 GPU-hours.
        const Budget budget{.tokens = 8.64e10, .pricePerGpuHour = 2.5};
        QCOMPARE(numberAt(run, RunColumn::Days, budget).value(), 10.0);
        QCOMPARE(numberAt(run, RunColumn::Cost, budget).value(), 9600.0);
        QVERIFY(!numberAt(run, RunColumn::Cost, {.tokens = 1e9}));
        QVERIFY(RunFilter("cost<10000 days>9").accepts(run, budget));
    }

    void aQueryFiltersThenPicksThenSorts()
    {
        auto table = std::make_shared<RunTable>();
        table->runs = {runWith(4, 1, 1, 100, 30), runWith(2, 2, 1, 40, 20), runWith(1, 4, 1, 50, 25),
                       runWith(1, 2, 2, 30, 22)};
        RunQuery query;
        QCOMPARE(listRuns(table, query).order, (Rows{0, 2, 1, 3}));
        query.filter = RunFilter("tp>1");
        query.subset = Subset::Front;
        query.sortedBy = RunColumn::Memory;
        query.descending = false;
        QCOMPARE(listRuns(table, query).order, (Rows{1, 2}));
    }

    void anyColumnColoursTheScatter()
    {
        auto table = std::make_shared<RunTable>();
        for (int step = 0; step < 100; ++step)
            table->runs.push_back(runWith(1, 1 << (step % 3), 1, 1, 0.5 + step));
        const Scatter byTp = scatterOf(table, allRows(table->runs), {}, columnOf(SettingId::Tp));
        QCOMPARE(byTp.colours, (std::vector<std::string>{"1", "2", "4"}));
        QCOMPARE(byTp.points[5].colour, 2);
        const Scatter byMemory = scatterOf(table, allRows(table->runs), {}, RunColumn::Memory);
        QCOMPARE(byMemory.colours, (std::vector<std::string>{"< 1", "1–3", "3–10", "10–30", "≥ 30"}));
        QCOMPARE(byMemory.points[9].colour, 2);
        for (const RunColumn column : allRunColumns())
            QCOMPARE(scatterOf(table, {0, 1}, {}, column).colours.empty(), column == RunColumn::Style);
    }

    void aCrowdIsCountedByCell()
    {
        std::mt19937 random(6);
        std::vector<ScatterPoint> points(20'000);
        std::map<std::tuple<int, int, bool>, std::vector<ParallelismStyle>> cells;
        for (std::uint32_t index = 0; index < points.size(); ++index) {
            const auto column = static_cast<int>(random() % 80);
            const auto row = static_cast<int>(random() % 50);
            const bool overflows = random() % 2 == 0;
            const ParallelismStyle style = random() % 2 == 0 ? ParallelismStyle::D : ParallelismStyle::T;
            points[index] = {
                static_cast<float>(column) + 0.5F, static_cast<float>(row) + 0.5F, index, style, 0, overflows};
            cells[{column, row, overflows}].push_back(style);
        }
        const Scale up{0, 50, false, {}};
        const PointsInView crowd = pointsInView(points, {0, 64, false, {}}, up, {64, 50});
        QVERIFY(crowd.isDensity);
        QCOMPARE(std::ssize(crowd.points), std::ranges::count_if(cells, [&](const auto& cell) {
                     const auto [column, row, overflows] = cell.first;
                     return column < 64 && (!overflows || !cells.contains({column, row, false}));
                 }));
        for (const auto& [x, y, point, count] : crowd.points) {
            const auto column = static_cast<int>(x * 64);
            const auto row = static_cast<int>(y * 50);
            const std::vector<ParallelismStyle>& styles =
                cells.at({column, row, !cells.contains({column, row, false})});
            QCOMPARE(count, styles.size());
            QVERIFY(2 * std::ranges::count(styles, points[point].style) >= std::ssize(styles));
        }
        QCOMPARE(std::ssize(pointsInView(points, {0, 4, false, {}}, up, {64, 50}).points),
                 std::ranges::count_if(points, [](const ScatterPoint& point) { return point.x < 4; }));
    }

    void filtersCompareAndSearch()
    {
        const Run run = runWith(4, 2, 1, 100, 24);
        for (const char* text : {"", "TOY", "tp=2", "dp >= 4 memory<32", "style=d/t", "pp!=2", "status=ok"})
            QVERIFY2(RunFilter(text).accepts(run), text);
        for (const char* text : {"other", "tp>2", "dp=4 memory<24", "style=d", "failed", "mfu>0"})
            QVERIFY2(!RunFilter(text).accepts(run), text);
        VERIFY_CONTAINS(errorOf([&] { RunFilter("speed>3").accepts(run); }), "there is no column \"speed\"");
        VERIFY_CONTAINS(errorOf([&] { RunFilter("tp>many").accepts(run); }), "tp needs a number");
    }

    void ticksAreRound()
    {
        QCOMPARE(labelsOf(roundTicks(0, 7.1, 4)).join(' '), "0 2 4 6");
        QCOMPARE(labelsOf(roundTicks(1200.04, 1200.32, 4)).join(' '), "1200.1 1200.2 1200.3");
        QCOMPARE(labelsOf(roundTicks(0, 170'000, 4)).join(' '), "0 50k 100k 150k");
        QCOMPARE(labelsOf(logScale(12, 900, 7).ticks).join(' '), "10 20 50 100 200 500 1000");
        QCOMPARE((Scale{1, 100, true, {}}.fractionOf(10)), 0.5);
        QCOMPARE(labelsOf(doublingScale(3, 16).ticks).join(' '), "2 4 8 16");
        QVERIFY(roundTicks(5, 5, 4).empty());
    }

    void foldingKeepsBusyAndIdleTime()
    {
        const Timeline timeline = timelineOf(simulateStep(scenarioOf("gpt2", 2, 2, 4, 64, 256)));
        const Interval whole{{}, timeline.length};
        std::vector<Track> tracks = timeline.devices[0].communication.tracks;
        tracks.push_back(timeline.devices[0].computation.tracks.front());
        for (const Track& track : tracks) {
            CategoryTimes expected;
            for (const Clip& clip : track.clips) {
                for (const Span& span : timeline.patterns[clip.pattern].spans)
                    expected[span.kind] += span.time.length();
            }
            for (const int pixels : {10, 300, 5000, 100'000}) {
                const std::vector<Slice> slices =
                    sliceTrack(timeline, track, whole, timeline.length / pixels, Grain::Spans);
                QVERIFY(std::ssize(slices) <= pixels);
                CategoryTimes busy;
                Duration last{};
                for (const Slice& slice : slices) {
                    QVERIFY(slice.time.start >= last && slice.busy.total() <= slice.time.length());
                    last = slice.time.end;
                    busy += slice.busy;
                }
                QCOMPARE(busy, expected);
            }
        }
    }

    void zoomedInEverySpanStandsAlone()
    {
        const Timeline timeline = timelineOf(simulateStep(scenarioOf("gpt2", 1, 1, 1, 2, 1024)));
        const Track& track = timeline.devices[0].computation.tracks.front();
        const std::vector<Span>& spans = timeline.patterns[track.clips[2].pattern].spans;
        const Interval view = Interval{spans[5].time.start, spans[9].time.end}.shifted(track.clips[2].start);
        const std::vector<Slice> slices = sliceTrack(timeline, track, view, Duration(100), Grain::Spans);
        QCOMPARE(slices.size(), 5U);
        QCOMPARE(slices.front().span, &spans[5]);
        QCOMPARE(slices.back().clip->microBatch, 1);
    }
};

SHARDSCOPE_SUITE(AnalysisTest)

} // namespace
} // namespace shardscope::test

#include "ranking_and_filters_test.moc"
