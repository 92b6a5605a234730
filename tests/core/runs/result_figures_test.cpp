#include "core/formats/tables/run_csv.h"
#include "core/presets/presets.h"
#include "core/runs/payoff.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"

#include <QTest>

#include <sstream>

namespace shardscope::test {
namespace {

QString speedupsIn(const ModelSpeedups& model)
{
    QStringList parts;
    for (const StyleBest& best : model.bests)
        parts << QString::fromUtf8(keyOf(best.style)) << QString::number(best.speedup.value_or(0));
    return parts.join(' ');
}

class ResultsTest : public QObject {
    Q_OBJECT

    Scratch m_scratch;

private Q_SLOTS:
    void speedupsAreOverBaseOrElseOverTheBestPureStyle()
    {
        const auto speedups =
            analysed<Speedups>({m_scratch.write("runs.csv", twoModelsCsv())}, {ResultFigure::Speedup});
        QCOMPARE(speedupsIn(speedups.models.at(0)), "Base 1 D 3 P 1.5 Hybrid 4");
        QCOMPARE(speedupsIn(speedups.models.at(1)), "T 0.625 P 1 Hybrid 1.5");
        QCOMPARE(speedups.models.at(1).describeBaseline(), "over the best pure strategy, P");
    }

    void aLimitAndLatencyChooseOtherRuns()
    {
        const std::string file = m_scratch.write("runs.csv", twoModelsCsv());
        FigureRequest request{.kind = ResultFigure::Speedup, .memoryLimitBytes = parseBytes("28 GB", {})};
        QCOMPARE(speedupsIn(analysed<Speedups>({file}, request).models.at(0)), "Base 1 D 2 P 1.5 Hybrid 4");
        request.query.objective = Objective::Latency;
        QCOMPARE(speedupsIn(analysed<Speedups>({file}, request).models.at(0)), "Base 1 D 2 P 0.5 Hybrid 1");
        request.memoryLimitBytes = 1e6;
        VERIFY_CONTAINS(errorOf([&] { analysed<Speedups>({file}, request); }), "Raise the memory limit");
        VERIFY_CONTAINS(errorOf([] { parseBytes("28", "limit"); }), "Write it like 28GB");
        QCOMPARE(parseBytes("2GiB", {}), 2147483648.0);
    }

    void measuredAndSimulatedRunsOfOneModelAreNeverCompared()
    {
        const auto speedups =
            analysed<Speedups>({m_scratch.write("simulated.csv", twoModelsCsv()),
                                m_scratch.write("a_backend_dp.csv", gridCsv("a,4,60,4,1,1,1,0.01,6000,1e9\n"))},
                               {ResultFigure::Speedup});
        QCOMPARE(speedups.models.at(0).label, "a (simulated)");
        QCOMPARE(speedupsIn(speedups.models.at(0)), "Base 1 D 3 P 1.5 Hybrid 4");
        QCOMPARE(speedups.models.at(2).label, "a (measured)");
    }

    /// Measured 1, 2, 3 against simulated 1, 4, 2: errors of 0, 1 and 1/3; r = 1 / sqrt(2 x 14/3); ranks 1, 3, 2.
    void pairsAreJoinedOnTheConfiguration()
    {
        const auto agreement = analysed<Agreement>(
            {m_scratch.write("x_pytorch.csv", gridCsv("m,1,12,1,1,1,1,12,1,\nm,2,12,2,1,1,1,6,2,\nm,2,12,1,2,1,1,4,3,"
                                                      "\nm,2,12,1,1,2,2,1,12,\nm,4,12,4,1,1,1,-1,-12,-1\n")),
             m_scratch.write("x_simulation.csv", gridCsv("m,2,12,1,2,1,1,6,2,\nm,2,12,1,1,2,4,1,12,\nm,4,12,4,1,1,1,1,"
                                                         "12,\nm,2,12,2,1,1,1,3,4,\nm,1,12,1,1,1,1,12,1,\n"))},
            {ResultFigure::Accuracy});
        QCOMPARE(agreement.pairs.size(), 3U);
        VERIFY_NEAR(agreement.meanError, 4.0 / 9, 1e-12);
        VERIFY_NEAR(agreement.pearson.value_or(0), 1 / std::sqrt(28.0 / 3), 1e-12);
        VERIFY_NEAR(agreement.spearman.value_or(0), 0.5, 1e-12);
        QCOMPARE(agreement.lone.size(), 3U);
        QCOMPARE(agreement.lone[0].reason, "not simulated");
        QCOMPARE(agreement.lone[1].reason, "the real run failed");
        QCOMPARE(agreement.lone[2].reason, "not measured");
    }

    /// Ranks 1.5, 1.5, 3 against 1, 2, 3.
    void tiesShareTheirRank()
    {
        VERIFY_NEAR(spearman(std::vector<Sample>{{5, 1}, {5, 2}, {7, 30}}).value_or(0), std::sqrt(0.75), 1e-12);
        QVERIFY(!pearson(std::vector<Sample>{{5, 1}, {5, 2}, {5, 3}}));
    }

    void aMeasuredFileAloneIsSimulatedWhereItsSettingCanBeNamed()
    {
        const std::string rows = gridCsv("mlp-xs,2,64,2,1,1,1,0.5,128,\nmlp-xs,16,64,1,1,16,2,0.5,128,\n");
        const auto agreement =
            analysed<Agreement>({m_scratch.write("mlp_dgx_backend.csv", rows)}, {ResultFigure::Accuracy});
        QCOMPARE(agreement.pairs.size(), 1U);
        QCOMPARE(agreement.lone.at(0).reason, "the simulation failed");
        QCOMPARE(agreement.note, "simulated on dgx2-v100 with the distir stack, training");
        VERIFY_CONTAINS(
            errorOf([&] { analysed<Agreement>({m_scratch.write("measured.csv", rows)}, {ResultFigure::Accuracy}); }),
            "Name it with --cluster");
    }

    void aTradeoffHasAFacetForEachModel()
    {
        const auto tradeoffs = analysed<Tradeoffs>({m_scratch.write("runs.csv", twoModelsCsv())}, {});
        QCOMPARE(tradeoffs.facets.size(), 2U);
        QCOMPARE(tradeoffs.facets[0].points.size(), 5U);
        QCOMPARE(tradeoffs.facets[1].facet, "b");
    }

    void foreignHeadersAreMapped()
    {
        const std::string file = m_scratch.write("theirs.csv", "net;cards;tensor;samples;step;vram\nm;8;2;64;500;2\n");
        VERIFY_CONTAINS(errorOf([&] { readInput(file); }), "--column");
        const ColumnMap map =
            parseColumnMap("model=net,gpus=cards,tp=tensor,batch=samples,latency:ms=step,memory:GiB=vram", {});
        const auto table = runsOf({file, m_scratch.write("runs.csv", twoModelsCsv())}, map);
        const Run& run = table->runs.at(0);
        QVERIFY(run.model == "m" && run.dp == 4 && run.tp == 2 && run.pp == 1);
        QCOMPARE(run.samplesPerS, 128.0);
        QCOMPARE(run.peakMemoryBytes, 2 * bytesPerGiB);
        QCOMPARE(table->runs.at(1).source->name, "runs.csv");
        VERIFY_CONTAINS(errorOf([&] { readInput(file, {parseColumnMap("throughput=step,memory=vram", {})}); }),
                        "memory:GiB");
        VERIFY_CONTAINS(errorOf([&] { readInput(file, {parseColumnMap("throughput=speed", {})}); }), "speed");
    }

    void aTableLongerThanOnePieceIsReadWhole()
    {
        constexpr int rows = 150000;
        std::string text = gridCsv({});
        for (int row = 1; row <= rows; ++row)
            text += "\"two\nlines\",1," + std::to_string(row) + ",1,1,1,1,0.5,,1e9\r\n";
        const auto table = runsOf({m_scratch.write("long.csv", text)});
        QCOMPARE(std::ssize(table->runs), rows);
        QVERIFY(std::ranges::all_of(table->runs, [](const Run& run) { return run.model == "two\nlines"; }));
        QCOMPARE(table->runs.back().samplesPerS, 2.0 * rows);
        VERIFY_CONTAINS(errorOf([&] { inputOf(text + "m,1,x,1,1,1,1,1,,1\n"); }), "line 300002, column batch_size");
    }

    void benchmarksKeepNetworksApartAndCountTheLastLine()
    {
        const auto scaling = analysed<Scaling>({writeBenchmarks(m_scratch)}, {ResultFigure::Scaling});
        QCOMPARE(scaling.sets.size(), 2U);
        const SeriesSet& bert = scaling.sets.front();
        VERIFY_NEAR(seriesNamed(bert, "exact", 1).bestSamplesPerS(), 4 / 0.14, 1e-12);
        VERIFY_NEAR(seriesNamed(bert, "exact", 1).highestSamplesPerS, 400, 1e-12);
        QCOMPARE(seriesNamed(bert, "exact", 1).failedBatch, 8);
        QCOMPARE(seriesNamed(bert, "exact", 4).bestSamplesPerS(), 100.0);
    }

    /// Within 6000 MiB, exact has a batch of 2 and checkpoint one of 20.
    void benchmarksByStyleOrUnderALimitKeepTheirBest()
    {
        const Scratch scratch;
        const std::string tree = writeBenchmarks(scratch);
        scratch.write("benchmarks/text/v100/speed_results.json",
                      "{\"network\": \"bert\", \"algorithm\": \"swap\", \"batch_size\": 40, \"ips\": 1}");
        const auto byStyle = analysed<Scaling>({tree}, {.kind = ResultFigure::Scaling, .lines = Lines::ByStyle});
        VERIFY_NEAR(seriesNamed(byStyle.sets.front(), "Base", 1).bestSamplesPerS(), 40 / 0.7, 1e-12);
        const auto limited =
            analysed<Scaling>({tree}, {.kind = ResultFigure::Scaling, .memoryLimitBytes = 6000 * bytesPerMiB});
        VERIFY_NEAR(seriesNamed(limited.sets.front(), "exact", 1).bestSamplesPerS(), 2 / 0.12, 1e-12);
        VERIFY_NEAR(seriesNamed(limited.sets.front(), "checkpoint", 1).bestSamplesPerS(), 20 / 0.4, 1e-12);
    }

    void sequencesAreKeptApart()
    {
        const std::string file =
            m_scratch.write("lengths.csv", "model,dp_degree,hp_degree,pp_degree,throughput,sequence\nm,1,1,1,100,"
                                           "128\nm,8,1,1,80,2048\nm,1,1,1,OOM,2048\n");
        const auto speedups = analysed<Speedups>({file}, {ResultFigure::Speedup});
        QCOMPARE(speedups.models.at(1).label, "m (sequence 2048)");
        QCOMPARE(speedupsIn(speedups.models.at(1)), "D 1");
    }

    /// The point is (12800 - 1000) / 0.1 and the score (2000 - 200) / 0.005, in MiB a second.
    void theScoreFollowsFromTheFits()
    {
        const auto batches = analysed<Batches>({writeBenchmarks(m_scratch)}, {ResultFigure::Batch});
        const SeriesSet& set = batches.sets.at(batches.shown);
        const BatchSeries& checkpoint = seriesNamed(set, "checkpoint", 1);
        const Payoff payoff = payoffOf(set, checkpoint);
        VERIFY_NEAR(checkpoint.time.value_or(LineFit()).rSquared, 1, 1e-9);
        VERIFY_NEAR(payoff.largestBatch.value_or(0), 59, 1e-9);
        VERIFY_NEAR(payoff.pointBytesPerS.value_or(0), 118000 * bytesPerMiB, 1e-9);
        VERIFY_NEAR(payoff.scoreBytesPerS.value_or(0), 360000 * bytesPerMiB, 1e-9);
        VERIFY_CONTAINS(QString::fromStdString(verdictOn(set, batches.gpus)),
                        "Yes: checkpoint raises the best throughput by 100%");
    }

    void aBrokenBenchmarkLineIsNamed()
    {
        const std::string file = m_scratch.write("bad/v100/speed_results.json",
                                                 "{\"network\": \"n\", \"batch_size\": 1, \"ips\": 2}\n{\"network\": "
                                                 "\"n\", \"batch_size\": 2, \"ips\": \"fast\"}\n");
        VERIFY_CONTAINS(errorOf([&] { readInput(file); }), "line 2");
    }

    void benchmarksSurviveOurOwnCsv()
    {
        std::ostringstream csv;
        writeRunCsv(csv, *runsOf({writeBenchmarks(m_scratch)}));
        const auto scaling = analysed<Scaling>({m_scratch.write("saved.csv", csv.str())}, {ResultFigure::Scaling});
        VERIFY_NEAR(seriesNamed(scaling.sets.front(), "checkpoint", 1).bestSamplesPerS(), 40 / 0.7, 1e-12);
    }

    void theEngineHasAScoreEvenIfOneSampleFillsTheMemory()
    {
        const FigureRequest request{ResultFigure::Batch};
        Scenario scenario = exampleScenario();
        scenario.strategy.sequenceParallel = false;
        const auto table = std::make_shared<const RunTable>(runsFor(request, scenario, {}));
        const SeriesSet set = std::get<Batches>(analyse(table, request)).sets.at(0);
        QCOMPARE(seriesNamed(set, "exact", 64).points.size(), 1U);
        QVERIFY(payoffOf(set, seriesNamed(set, "checkpoint", 64)).scoreOverPoint());
    }

    void aSweepEndsAtTheLargestBatchThatFits()
    {
        Scenario scenario = scenarioOf("gpt3-xl", 1, 1, 1, 1, 2048);
        const FigureRequest request{ResultFigure::Batch};
        const auto table =
            std::make_shared<const RunTable>(runsFor(request, scenario, {.methods = {{}, {.checkpoint = true}}}));
        const SeriesSet set = std::get<Batches>(analyse(table, request)).sets.at(0);
        for (const bool checkpoint : {false, true}) {
            scenario.strategy.recompute = checkpoint ? Recompute::Full : Recompute::None;
            int fitting = 0;
            do {
                scenario.strategy.microBatch = scenario.workload.globalBatch = ++fitting;
            } while (simulateStep(scenario, Detail::TotalsOnly).fits());
            const BatchSeries& series = seriesNamed(set, checkpoint ? "checkpoint" : "exact", 1);
            QCOMPARE(series.largestTimedBatch(), fitting - 1);
            QCOMPARE(series.failedBatch, fitting);
        }
    }
};

SHARDSCOPE_SUITE(ResultsTest)

} // namespace
} // namespace shardscope::test

#include "result_figures_test.moc"
