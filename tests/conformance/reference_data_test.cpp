#include "core/engine/breakdown.h"
#include "core/formats/tables/run_csv.h"
#include "core/open/input.h"
#include "core/open/predict.h"
#include "core/presets/presets.h"
#include "core/runs/serving_score.h"
#include "core/syntax/text_file.h"
#include "tests/support/checked_aspects.h"
#include "tests/support/reference_rows.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

template <class Part>
Part load(const std::string& file)
{
    return std::get<Part>(readInput(referenceData() / file).contents);
}

class ReferenceDataTest : public QObject {
    Q_OBJECT

    MeasuredTable servingRuns()
    {
        Warnings warnings;
        const std::string file = (referenceData() / "measured/serving.csv").string();
        return readServingCsv(readText(file), file, warnings);
    }

private Q_SLOTS:
    void huggingFaceParameterCounts()
    {
        int checked = 0;
        for (const Row& row : rowsOf("users/params.csv")) {
            const auto model = load<Model>("users/" + row.at("file"));
            // The table counts Gemma 3's vision tower too, and its notes give the text model alone.
            const std::int64_t tower =
                row.at("model_type") == "gemma3" ? std::stoll(row.at("total_params")) - 27009346304 : 0;
            QCOMPARE(parameterCount(model), std::stoll(row.at("total_params")) - tower);
            QCOMPARE(activeParameterCount(model), std::stoll(row.at("active_params_incl_embeddings")) - tower);
            ++checked;
        }
        QCOMPARE(checked, 11);
    }

    /// The limits lie just above the figures of docs/accuracy.md.
    void measuredRunsArePredictedNoWorseThanBefore()
    {
        const auto table = load<MeasuredTable>("measured/runs.csv");
        Warnings warnings;
        const Score score = scoreOf(table.runs, predict(table, warnings));
        QCOMPARE(warnings, Warnings());
        QCOMPARE_LE(score.errors[Measure::Time].value_or(1), 0.043);
        QCOMPARE_LE(score.errors[Measure::Memory].value_or(1), 0.046);
        QCOMPARE_GE(score.fitVerdicts.value_or(0), 0.95);
        QCOMPARE_LE(score.regret.value_or(1), 0.027);
        for (const SourceErrors& source : score.sources) {
            QCOMPARE_LE(source.errors[Measure::Time].value_or(0), 0.082);
            QCOMPARE_LE(source.errors[Measure::Memory].value_or(0), 0.103);
        }
    }

    void recentRunsArePredictedNoWorseThanBefore()
    {
        const auto table = load<MeasuredTable>("measured/recent.csv");
        Warnings warnings;
        const Predictions predictions = predict(table, warnings);
        const Score score = scoreOf(table.runs, predictions);
        QCOMPARE(warnings, Warnings());
        QCOMPARE_LE(score.errors[Measure::Time].value_or(1), 0.08);
        QCOMPARE_LE(score.errors[Measure::Memory].value_or(1), 0.098);
        QCOMPARE_GE(score.fitVerdicts.value_or(0), 0.98);
        int tooLarge = 0;
        for (std::size_t index = 0; index < predictions.size(); ++index) {
            const MeasuredRun& run = table.runs[index];
            const bool isWrong = run.fitted != false && predictions[index].value().overshootBytes > 0;
            QVERIFY2(!isWrong || !run.source.ends_with("-paper"), run.id.c_str());
            tooLarge += isWrong ? 1 : 0;
        }
        QCOMPARE_LE(tooLarge, 4);
    }

    void servingRunsArePredictedNoWorseThanBefore()
    {
        const MeasuredTable table = servingRuns();
        Warnings warnings;
        const ServingScore score = servingScoreOf(table.runs, predict(table, warnings));
        QCOMPARE(warnings, Warnings());
        QCOMPARE_LE(score.errors[ServedFigure::PerToken].value_or(1), 0.095);
        QCOMPARE_LE(score.errors[ServedFigure::Throughput].value_or(1), 0.12);
        QCOMPARE_LE(score.errors[ServedFigure::FirstToken].value_or(1), 0.255);
    }

    void theCheckedRangeIsThatOfTheMeasuredRuns()
    {
        std::vector<MeasuredRun> runs = load<MeasuredTable>("measured/runs.csv").runs;
        append(runs, load<MeasuredTable>("measured/recent.csv").runs);
        append(runs, servingRuns().runs);
        QCOMPARE(checkedAspectsOf(runs),
                 std::ranges::find(embeddedFiles(), "measured/checked.txt", &EmbeddedFile::path)->text);
    }

    void theBuiltInRunsAreTheMeasuredOnes()
    {
        const std::vector<MeasuredRun> all = load<MeasuredTable>("measured/runs.csv").runs;
        for (const MeasuredRun& run : publishedRuns().runs) {
            QVERIFY(std::ranges::any_of(all, [&](const MeasuredRun& other) {
                return other.source == run.source && other.stepSeconds == run.stepSeconds &&
                       other.peakMemoryBytes == run.peakMemoryBytes && other.strategy == run.strategy &&
                       other.workload == run.workload && other.model.layers == run.model.layers;
            }));
        }
    }

    /// Without a pipeline, Metis's terms for the layers, the gap and the memory are plain sums that must be ours too.
    void metisTermsWithoutAPipeline()
    {
        Scenario scenario;
        scenario.model = load<Model>("metis/profiles_a100");
        scenario.cluster = clusterPreset("dgx-a100");
        scenario.workload.sequence = 1024;
        scenario.stack.reserveBytes = 0;
        int checked = 0;
        for (const Row& row : rowsOf("metis/reference_homogeneous.csv")) {
            if (row.at("profiles") != "profiles_a100" || row.at("valid") != "1" || row.at("pp") != "1")
                continue;
            scenario.strategy.dp = std::stoi(row.at("dp"));
            scenario.strategy.tp = std::stoi(row.at("tp"));
            scenario.strategy.microBatch = std::stoi(row.at("mbs"));
            scenario.workload.globalBatch = std::stoi(row.at("gbs"));
            scaleTo(scenario.cluster, scenario.strategy.dp * scenario.strategy.tp);
            const Result result = simulateStep(scenario);
            const CategoryTimes times = breakdownOf(result, 0).serialized;
            const ProfileCell& cell =
                *findCell(scenario.model.profiles, "a100", scenario.strategy.tp, scenario.strategy.microBatch);
            const double loadingAndOptimizerMs =
                1e3 * (result.plan.microBatches * cell.dataLoadingSeconds + cell.optimizerSeconds);
            VERIFY_NEAR(toMilliseconds(times[TimeCategory::Gemm] + times[TimeCategory::Embedding]),
                        numberIn(row, "pipeline_ms"), 1e-6);
            VERIFY_NEAR(toMilliseconds(times[TimeCategory::OtherCompute]) - loadingAndOptimizerMs,
                        numberIn(row, "fb_sync_ms"), 1e-6);
            VERIFY_NEAR(result.peakMemoryBytes() / bytesPerMiB, numberIn(row, "stage_memory_mb"), 1e-4);
            ++checked;
        }
        QVERIFY(checked >= 9);
    }
};

SHARDSCOPE_SUITE(ReferenceDataTest)

} // namespace
} // namespace shardscope::test

#include "reference_data_test.moc"
