#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>

namespace shardscope::test {
namespace {

class ResultsCommandsTest : public QObject {
    Q_OBJECT

    Scratch m_scratch;

    Outcome run(const QString& arguments) const { return runProgram(arguments, m_scratch); }
    QJsonDocument json(const QString& arguments) const
    {
        return QJsonDocument::fromJson(run(arguments + " --json").out.toUtf8());
    }
    QString textOf(const std::string& file) const { return QString::fromStdString(readText(m_scratch.path(file))); }

private Q_SLOTS:
    void initTestCase()
    {
        m_scratch.write("runs.csv", twoModelsCsv());
        writeBenchmarks(m_scratch);
    }

    void speedupSaysWhatItComparesWith()
    {
        VERIFY_CONTAINS(run("plot speedup runs.csv --out speedup.svg").out,
                        "b has no Base run: its speedups are over the best pure strategy, P");
        VERIFY_CONTAINS(textOf("speedup.svg"), "over the best pure strategy");
        QVERIFY(!textOf("speedup.svg").contains("<image"));
        QCOMPARE(run("plot speedup runs.csv --model a --memory-limit 28GB --out speedup.csv").status, 0);
        VERIFY_CONTAINS(textOf("speedup.csv"), "a,D,2,Base,200,");
        QCOMPARE(json("plot speedup runs.csv --by latency --out speedup.pdf")["best"][2]["speedup"].toDouble(), 0.5);
    }

    void accuracyListsWhatHasNoPartner()
    {
        m_scratch.write("theirs.csv", "net,samples,replicas,speed\na,10,1,80\na,10,2,250\na,10,5,1\n");
        const QString command = "plot accuracy runs.csv --measured theirs.csv --out accuracy.png --filter model=a";
        VERIFY_CONTAINS(run(command).errors, "--column");
        const QJsonDocument agreement =
            json(command + " --column model=net --column batch=samples,dp=replicas --column throughput=speed");
        QCOMPARE(agreement["pairs"].toInt(), 2);
        VERIFY_NEAR(agreement["mean_error"].toDouble(), (0.25 + 0.2) / 2, 1e-12);
        QCOMPARE(agreement["unpaired"].toArray().size(), 5);
    }

    void aFigureReplacesNoneOfSeveralMeasuredFiles()
    {
        const std::string csv = twoModelsCsv();
        m_scratch.write("first.csv", csv);
        m_scratch.write("second.csv", csv);
        VERIFY_CONTAINS(
            run("plot accuracy runs.csv --measured first.csv --measured second.csv --out second.csv").errors,
            "would replace its input");
        QCOMPARE(readText(m_scratch.path("second.csv")), csv);
    }

    void aMeasuredFileIsSimulatedOnWhatTheFlagsName()
    {
        m_scratch.write("measured.csv", gridCsv("mine,4,64,2,2,1,1,1,64,\n"));
        const QString setting =
            " --model mlp-small --cluster dgx-a100 --stack default --precision bf16 --optimizer adam";
        const double ours =
            json("simulate --dp 2 --tp 2 --micro-batch 32 --global-batch 64" + setting)["step_time_s"].toDouble();
        VERIFY_NEAR(
            json("plot accuracy measured.csv --quantity time --out accuracy.svg" + setting)["mean_error"].toDouble(),
            1 - ours, 1e-9);
        VERIFY_CONTAINS(run("plot accuracy measured.csv --out accuracy.svg").errors, "\"mine\", which is no preset");
    }

    void ourOwnCsvCanBeMarkedAsMeasured()
    {
        QCOMPARE(run("plot tradeoff --model mlp-xs --gpus 2 --optimizer sgd --out own.csv").status, 0);
        const QJsonDocument agreement = json("plot accuracy --measured own.csv --quantity memory --out accuracy.svg");
        QVERIFY(agreement["pairs"].toInt() > 2);
        QCOMPARE(agreement["worst_error"].toDouble(), 0.0);
    }

    void benchmarksAreInspectedAndDrawn()
    {
        const QJsonDocument found = json("inspect benchmarks");
        QCOMPARE(found["kind"].toString(), "benchmarks");
        QCOMPARE(found["series"].toArray().size(), 4);
        QCOMPARE(found["series"][1]["gpus"].toInt(), 4);
        QCOMPARE(found["series"][1]["max_samples_per_s"].toDouble(), 100.0);
        QCOMPARE(run("plot scaling benchmarks --out scaling.pdf").status, 0);
        VERIFY_CONTAINS(run("plot batch benchmarks --model bert --out batch.svg").out,
                        "3.05 times the break-even point");
        VERIFY_CONTAINS(textOf("batch.svg"), "200 b + 1000");
    }

    void ourEngineAnswersTheSameQuestions()
    {
        const QJsonArray series =
            json("plot scaling --model gpt3-xl --gpus 1,4 --methods exact,checkpoint+swap --out scaling.png")["series"]
                .toArray();
        QCOMPARE(series.size(), 4);
        QCOMPARE(series[3]["method"].toString(), "checkpoint+swap");
        VERIFY_CONTAINS(run("plot batch --model gpt3-xl --out batch.png").out, "Does it raise the best throughput?");
        QCOMPARE(json("plot speedup --model mlp-small --gpus 4 --global-batch 64 --out speedup.png")["best"][0]["style"]
                     .toString(),
                 "Base");
    }

    void aCalibrationOfDistirsSelectsItsStack()
    {
        m_scratch.write("rates.json", "{\"device_parameters\": [0, 1e-13, 0]}");
        QCOMPARE(run("simulate --model mlp-small --micro-batch 8192 --calibration rates.json --save saved.json").status,
                 0);
        const auto saved = std::get<Scenario>(readInput(m_scratch.path("saved.json")).contents);
        QVERIFY(saved.stack.name == "distir" && saved.workload.optimizer == Optimizer::Sgd);
        // Three products of 2 x 8192^3 for each of 16 layers, of which the first may save one.
        VERIFY_NEAR(json("simulate saved.json")["step_time_s"].toDouble(), 48 * 2 * std::pow(8192, 3) * 1e-13, 0.025);
    }

    void theExampleStudyMakesEveryFigure()
    {
        const QString command =
            QString::fromStdString("run \"" + example("paper-figures.study.yaml") + "\" --out results");
        QCOMPARE(run(command).status, 0);
        for (const std::string family : {"mlp", "gpt"}) {
            for (const char* kind : {"speedup", "tradeoff", "scaling", "batch"})
                QVERIFY(std::filesystem::file_size(m_scratch.path("results/" + family + '-' + kind + ".pdf")) > 5000);
        }
        QCOMPARE(json(command)["kept"].toInt(), 7);
    }

    void aFailedJobGivesStatusOneAndStillAReport()
    {
        m_scratch.write(
            "study.yaml",
            "jobs:\n  - {name: lost, job: best, from: absent.csv}\n  - {name: top, job: best, from: runs.csv}");
        const Outcome outcome = run("run study.yaml --out partly");
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.errors, "lost failed: absent.csv");
        VERIFY_CONTAINS(outcome.out, "1 done, 1 failed");
        QCOMPARE(run("run runs.csv --out partly").status, 2);
        QCOMPARE(run("plot speedup runs.csv --out runs.csv").status, 2);
    }
};

SHARDSCOPE_SUITE(ResultsCommandsTest)

} // namespace
} // namespace shardscope::test

#include "results_commands_test.moc"
