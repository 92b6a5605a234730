#include "core/presets/presets.h"
#include "core/study/runner.h"
#include "core/syntax/json_parsing.h"
#include "core/syntax/text_file.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"

#include <QRegularExpression>
#include <QTest>

namespace shardscope::test {
namespace {

constexpr std::string_view setting = "setting: {model: mlp-xs, cluster: dgx2-v100}\njobs:\n";

QString statusesOf(const std::vector<StudyStep>& steps)
{
    QStringList statuses;
    for (const StudyStep& step : steps)
        statuses << QString::fromUtf8(keyOf(step.status));
    return statuses.join(' ');
}

class StudyTest : public QObject {
    Q_OBJECT

    std::unique_ptr<Scratch> m_scratch;

    std::vector<StudyStep> run(const std::string& text, StudyRun how = {})
    {
        Warnings warnings;
        how.folder = m_scratch->path("out");
        return runStudy(readStudy(std::filesystem::path(m_scratch->write("study.yaml", text)), warnings), how);
    }

    std::vector<Run> written(const std::string& name) const { return runsOf({m_scratch->path("out/" + name)})->runs; }

private Q_SLOTS:
    void init() { m_scratch = std::make_unique<Scratch>(); }

    /// On 4 GPUs: 3 without a pipeline, and 3 with one; each with 1 or 2 micro-batches, at 2 batches.
    void aGridHasEveryCombination()
    {
        QCOMPARE(statusesOf(run(std::string(setting) +
                                "  - {name: g, job: grid, gpus: 4, global-batch: 64..128, microbatches: [1, 2]}")),
                 "done");
        QCOMPARE(written("g.csv").size(), 24U);
    }

    void aBaselineDoublesTheBatchAndKeepsItsFailures()
    {
        run(std::string(setting) + "  - {name: p, job: baseline, degree: pp, gpus: 4, batch: 4..32, microbatches: 8}\n"
                                   "  - {name: best, job: baseline, degree: pp, gpus: 4, batch: 32}");
        const std::vector<Run> runs = written("p.csv");
        QCOMPARE(runs.size(), 4U);
        for (int index = 0; index < 4; ++index) {
            QVERIFY(runs[index].globalBatch == 4 << index && runs[index].pp == 4 && runs[index].microBatches == 8);
            QCOMPARE(runs[index].failed(), index == 0);
        }
        QCOMPARE_GE(written("best.csv").at(0).samplesPerS.value_or(0), runs.back().samplesPerS.value_or(0));
    }

    void theBestAndASampleStayUnderTheLimit()
    {
        m_scratch->write("runs.csv", twoModelsCsv());
        const std::string study =
            "jobs:\n  - {name: best, job: best, from: runs.csv, count: 2, memory_limit: 28GB}\n"
            "  - {name: some, job: sample, from: runs.csv, count: 3, seed: 7, memory_limit: 28e9}";
        run(study);
        QList<double> speeds;
        for (const Run& run : written("best.csv"))
            speeds << run.samplesPerS.value_or(0);
        QCOMPARE(speeds, QList<double>({400, 200, 120, 80}));
        const std::vector<Run> sample = written("some.csv");
        QCOMPARE(sample.size(), 6U);
        QVERIFY(
            std::ranges::all_of(sample, [](const Run& run) { return !run.failed() && run.peakMemoryBytes < 28e9; }));
        QCOMPARE(statusesOf(run(study, {.folder = {}, .redoesAll = true})), "done done");
        QVERIFY(written("some.csv") == sample);
    }

    void ourOwnRowsRunAgainToTheSameFigures()
    {
        run(std::string(setting) +
            "  - {name: g, job: grid, gpus: 4, batch: 64, zero: [0, 3], optimizer: sgd}\n"
            "  - {name: h, job: grid, model: gpt2, gpus: 2, batch: 4, seq: 64, mode: inference, new_tokens: 9}");
        QCOMPARE(
            statusesOf(run("jobs: [{name: again, job: rerun, from: g.csv}, {name: too, job: rerun, from: h.csv}]")),
            "done done");
        QVERIFY(written("again.csv") == written("g.csv"));
        QVERIFY(written("too.csv") == written("h.csv"));
    }

    void theKeysOfARerunOverrideItsRows()
    {
        const std::vector<StudyStep> steps =
            run(std::string(setting) +
                "  - {name: a, job: baseline, model: gpt2, degree: dp, gpus: 2, batch: 4, seq: 64}\n"
                "  - {name: b, job: rerun, from: a, model: gpt2-xl, seq: 32, zero: 3}\n"
                "  - {name: c, job: baseline, model: gpt2-xl, degree: dp, gpus: 2, batch: 4, seq: 32, zero: 3}\n"
                "  - {name: d, job: baseline, degree: dp, tp: 2, gpus: 2, batch: 4}");
        QCOMPARE(statusesOf(steps), "done done done failed");
        QVERIFY(written("b.csv") == written("c.csv"));
    }

    void aCalibrationOfDistirsLeavesTheModeAlone()
    {
        run("jobs: [{name: a, job: grid, model: gpt2, gpus: 1, batch: 1}]",
            {.folder = {}, .calibration = Calibration{.name = "c", .conventions = distirCalibrationConventions()}});
        const Platform platform = written("a.csv").at(0).source->platform;
        QVERIFY(platform.stack == "distir" && platform.mode == "train" && platform.sequence == 1024 &&
                platform.workload == "optimizer=sgd");
    }

    void aCalibrationBringsLaterJobsNearer()
    {
        run(std::string(setting) +
            "  - {name: real, job: baseline, model: mlp-small, degree: dp, gpus: 2, batch: 4096..65536, calibration: " +
            m_scratch->write("slow.json", "{\"format\": \"shardscope-calibration\", \"format_version\": 1, \"name\": "
                                          "\"s\", \"factors\": {\"compute\": 0.6}}") +
            "}");
        QCOMPARE(statusesOf(run("setting: {cluster: dgx2-v100}\njobs:\n  - {name: fit, job: calibrate, from: "
                                "real.csv}\n  - {name: after, job: rerun, from: real.csv, calibration: fit}")),
                 "done done");
        VERIFY_NEAR(written("after.csv").back().stepSeconds.value_or(0),
                    written("real.csv").back().stepSeconds.value_or(0), 0.05);
    }

    void aFailingJobLeavesTheOthers()
    {
        const std::vector<StudyStep> steps =
            run(std::string(setting) + "  - {name: a, job: grid, model: nonesuch, gpus: 2, batch: 8}\n"
                                       "  - {name: b, job: best, from: a}\n"
                                       "  - {name: c, job: grid, gpus: 2, batch: 8, shedule: gpipe}\n"
                                       "  - {name: d, job: grid, gpus: 2, batch: 8}");
        QCOMPARE(statusesOf(steps), "failed failed failed done");
        VERIFY_CONTAINS(QString::fromStdString(steps[0].detail), "nonesuch");
        VERIFY_CONTAINS(QString::fromStdString(steps[2].detail), "Did you mean schedule?");
    }

    void anInterruptedStudyGoesOnAndAChangedJobIsRedone()
    {
        const std::string study = std::string(setting) +
                                  "  - {name: a, job: grid, gpus: 2, batch: 8}\n  - {name: b, job: best, from: a}\n  "
                                  "- {name: c, job: grid, gpus: 2, batch: 16}";
        std::stop_source stop;
        StudyRun interrupted{.folder = {},
                             .progressed =
                                 [&](std::span<const StudyStep>, std::size_t step) {
                                     if (step >= 1)
                                         stop.request_stop();
                                 },
                             .stop = stop.get_token()};
        QCOMPARE(statusesOf(run(study, interrupted)), "done cancelled cancelled");
        QVERIFY(!std::filesystem::exists(m_scratch->path("out/b.csv")));
        QCOMPARE(statusesOf(run(study)), "kept done done");
        QCOMPARE(statusesOf(run(QString::fromStdString(study).replace("batch: 8", "batch: 4").toStdString())),
                 "done done kept");
    }

    void aFileThatIsInTheWayIsKept()
    {
        m_scratch->write("out/a.csv", "precious");
        QCOMPARE(statusesOf(run(std::string(setting) + "  - {name: a, job: grid, gpus: 2, batch: 8}")), "done");
        QCOMPARE(readText(m_scratch->path("out/a.csv.kept")), "precious");
    }

    void distirsCommandsAreDataAndOutputStaysInside()
    {
        std::filesystem::create_directories(m_scratch->path("out"));
        std::filesystem::create_directory_symlink(m_scratch->path({}), m_scratch->path("out/link"));
        m_scratch->write("data/rows.csv", gridCsv("gpt2-xs,2,64,2,1,1,1,0.5,128,\n"));
        const std::string baseline = "./examples/run_pure_baseline.sh mlp mlp-xs HP 4\n        128 600 ";
        std::string text = "jobs:\n";
        for (const std::string& command :
             {baseline + "$$AMLT_OUTPUT_DIR/t.csv # note", baseline + "$$AMLT_OUTPUT_DIR/../x.csv",
              baseline + m_scratch->path("x.csv"), baseline + "link/x.csv", baseline + "$(date).csv",
              "touch " + m_scratch->path("x.csv"),
              std::string("./run_grid_search.sh gpt 16 $$AMLT_DATA_DIR/rows.csv $$AMLT_OUTPUT_DIR/r.csv"),
              std::string("./run_grid_search.sh gpt 16 $$AMLT_DATA_DIR/absent.csv $$AMLT_OUTPUT_DIR/s.csv")})
            text += "  - name: job\n    sku: G16\n    command:\n      - " + command + '\n';
        QCOMPARE(statusesOf(run(text)), "done failed failed failed failed skipped done skipped");
        QVERIFY(!std::filesystem::exists(m_scratch->path("x.csv")));
        QCOMPARE(written("t.csv").size(), 3U);
        QCOMPARE(written("t.csv").back().tp, 4);
        QCOMPARE(written("r.csv").at(0).details.value_or(RunDetails()).sequence, 8);
        const QString flat = QString::fromStdString(text).replace(QRegularExpression("\n +"), "\n");
        QCOMPARE(statusesOf(run(flat.toStdString())), "kept failed failed failed failed skipped kept skipped");
    }

    void badYamlIsRefusedWithItsPlace()
    {
        VERIFY_CONTAINS(errorOf([] { parseYaml("a: 1\nb: [1\nc: 2", "s.yaml"); }), "s.yaml: line 3");
        VERIFY_CONTAINS(errorOf([] { parseYaml("a: 1\na: 2", "s.yaml"); }),
                        "line 2, column 1: the key \"a\" is given twice");
        VERIFY_CONTAINS(errorOf([] { parseYaml(std::string(100, '[') + std::string(100, ']'), "s.yaml"); }), "nested");
        QString aliases = "a0: &a0 [x, x]\n";
        for (int level = 1; level < 40; ++level)
            aliases += QString("a%1: &a%1 [*a%2, *a%2]\n").arg(level).arg(level - 1);
        VERIFY_CONTAINS(errorOf([&] { parseYaml(aliases.toStdString(), "s.yaml"); }), "aliases");
        VERIFY_CONTAINS(errorOf([&] { run("format: shardscope-study\nformat_version: 99\njobs: []"); }),
                        "newer Shardscope");
    }
};

SHARDSCOPE_SUITE(StudyTest)

} // namespace
} // namespace shardscope::test

#include "study_test.moc"
