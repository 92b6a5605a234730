#include "core/study/runner.h"
#include "core/syntax/text_file.h"
#include "tests/support/reference_rows.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class DistirTest : public QObject {
    Q_OBJECT

    static std::string pathOf(const std::string& file) { return (referenceData() / "distir" / file).string(); }

private Q_SLOTS:
    void speedups()
    {
        int checked = 0;
        for (const Row& row : rowsOf("distir/reference.csv")) {
            const auto table = runsOf({pathOf(row.at("file"))});
            const std::optional<double> limit =
                row.at("memory_limit").empty() ? std::nullopt : std::optional(numberIn(row, "memory_limit"));
            const ModelSpeedups model =
                speedupsOf(table->runs, allRows(table->runs), Objective::Throughput, limit).models.at(0);
            const auto best = std::ranges::find(model.bests, fromKey<StyleGroup>(row.at("style")), &StyleBest::style);
            QVERIFY(best != model.bests.end());
            QCOMPARE(model.model, row.at("model_size"));
            QCOMPARE(best->candidates, numberIn(row, "rows"));
            QCOMPARE(best->run.dp, numberIn(row, "dp_degree"));
            QCOMPARE(best->run.microBatches, numberIn(row, "num_microbatches"));
            VERIFY_NEAR(best->run.samplesPerS.value_or(0), numberIn(row, "best_throughput"), 1e-12);
            VERIFY_NEAR(model.baseline == StyleGroup::Base ? best->speedup.value_or(0) : 0,
                        numberIn(row, "speedup_over_base"), 1e-12);
            ++checked;
        }
        QCOMPARE(checked, 58);
    }

    void accuracy()
    {
        const JsonNode reference = JsonNode::parse(readText(pathOf("reference.json")), {}).at("accuracy");
        for (const auto& [key, measure] :
             {std::pair("v100 pair, throughput", Measure::Throughput), {"v100 pair, latency", Measure::Time}}) {
            const auto agreement =
                analysed<Agreement>({pathOf("v100/mlp_pytorch_v100.csv"), pathOf("v100/mlp_simulation_v100.csv")},
                                    {.kind = ResultFigure::Accuracy, .measure = measure});
            const auto expected = [figures = reference.at(key)](std::string_view name) {
                return figures.at(name).number(0, 1000);
            };
            QCOMPARE(static_cast<double>(agreement.pairs.size()), expected("n"));
            VERIFY_NEAR(agreement.pearson.value_or(0), expected("pearson"), 1e-9);
            VERIFY_NEAR(agreement.spearman.value_or(0), expected("spearman"), 1e-9);
            VERIFY_NEAR(100 * agreement.meanError, expected("mean_abs_pct_error"), 1e-9);
            VERIFY_NEAR(100 * agreement.worstError, expected("max_abs_pct_error"), 1e-9);
        }
    }

    void calibratedGridsRankAsDistirsDo()
    {
        FigureRequest request{ResultFigure::Accuracy};
        request.ofRows.calibration =
            std::get<Calibration>(readInput(pathOf("dgx/recovered.calibration_parameters.json")).contents);
        for (const char* file : {"dgx/mlp-small_dgx_simulated.csv", "dgx/mlp-medium_dgx_simulated.csv"}) {
            const auto table = std::make_shared<RunTable>(*runsOf({pathOf(file)}));
            changeSources(*table, [](RunSource& source) { source.isMeasured = true; });
            const auto agreement = std::get<Agreement>(analyse(table, request));
            QCOMPARE(agreement.pairs.size(), table->runs.size());
            QCOMPARE_GE(agreement.spearman.value_or(0), 0.99);
        }
    }

    void theJobFileRunsAsItIs()
    {
        const Scratch scratch;
        Warnings warnings;
        const std::vector<StudyStep> steps =
            runStudy(readStudy(std::filesystem::path(pathOf("mlsys_experiments.yaml")), warnings), {scratch.path({})});
        QCOMPARE(describe(steps), "20 done, 15 skipped");
        // From 128 to 524288.
        QCOMPARE(runsOf({scratch.path("mlp-small_backend_dp.csv")})->runs.size(), 13U);
        const auto all = runsOf({scratch.path({})});
        for (const Run& run : all->runs) {
            QVERIFY(!run.failed() && !run.isMeasured() && run.gpus() == 16 &&
                    groupOf(run.style()) != StyleGroup::Hybrid);
            QCOMPARE(run.microBatches, run.pp > 1 ? 128 : 1);
            QCOMPARE(run.source->platform.mode, run.model.starts_with("gpt") ? "inference" : "train");
        }
    }
};

SHARDSCOPE_SUITE(DistirTest)

} // namespace
} // namespace shardscope::test

#include "distir_test.moc"
