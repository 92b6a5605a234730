#include "app/dialogs/calibrate_dialog.h"
#include "core/syntax/text_file.h"
#include "tests/support/command_fixture.h"
#include "tests/support/real_runs.h"
#include "tests/support/suite.h"
#include "widgets/figures/timeline/timeline_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QJsonArray>
#include <QJsonDocument>
#include <QLabel>
#include <QProcess>
#include <QPushButton>
#include <QTest>

namespace shardscope::test {
namespace {

class RealRunsAppTest : public CommandFixture {
    Q_OBJECT

    /// What a task of the array passes to srun, each word in brackets.
    QString wordsOfTask(int task)
    {
        QProcess shell;
        shell.setWorkingDirectory(scratch().path({}).c_str());
        shell.start(
            "sh",
            {"-c",
             QString("scontrol() { echo first; echo second; }; srun() { printf '[%s]' \"$@\"; }; SLURM_JOB_NODELIST=n "
                     "SLURM_ARRAY_JOB_ID=7 SLURM_ARRAY_TASK_ID=%1; . ./best.sbatch")
                 .arg(task),
             "sh", "mine"});
        shell.waitForFinished();
        return shell.readAllStandardOutput() + shell.readAllStandardError();
    }

private Q_SLOTS:
    void inspectSumsEachKindUp()
    {
        scratch().write("a.json", profilerTrace(0));
        scratch().write("b.json", profilerTrace(1));
        const QJsonDocument trace = jsonOf("inspect a.json b.json");
        QCOMPARE(trace["kind"].toString(), "timeline");
        QCOMPARE(trace["spans"].toInt(), 14);
        QCOMPARE(trace["devices"][1]["overlap_s"].toDouble(), 25e-6);

        scratch().write("nccl.log", ncclLog(1e11));
        QCOMPARE(jsonOf("inspect nccl.log")["tests"][1]["largest_bytes"].toInt(), 1 << 30);
        scratch().write("run.log", megatronLog());
        QCOMPARE(jsonOf("inspect run.log")["best"][0]["samples_per_s"].toDouble(), 32 / 0.22);
        QCOMPARE(jsonOf("simulate run.log --cluster dgx-a100")["measured"]["step_time_s"].toDouble(), 0.22);
        QVERIFY(jsonOf("simulate run.log --tp 1")["measured"].isUndefined());
    }

    void logsAreRunsOfTheAccuracyFigure()
    {
        scratch().write("run.log", megatronLog());
        const double simulated = jsonOf("simulate run.log --cluster dgx-a100")["step_time_s"].toDouble();
        VERIFY_NEAR(jsonOf("plot accuracy run.log --cluster dgx-a100 --out a.png")["mean_error"].toDouble(),
                    std::abs(simulated / 0.22 - 1), 1e-9);
    }

    void whatAConfigLeavesOpenFollowsTheFlags()
    {
        scratch().write("job.toml", "[training]\nlocal_batch_size = 2\n[parallelism]\ntensor_parallel_degree = 8\n");
        for (const auto& [flags, batch] : {std::pair("--gpus 128", 32),
                                           {"--dp 4", 8},
                                           {"--gpus 128 --tp 4", 64},
                                           {"--gpus 16 --global-batch 12", 12}})
            QCOMPARE(
                jsonOf(QString("simulate --model llama-3.1-8b --task job.toml ") + flags)["workload"]["global_batch"]
                    .toInt(),
                batch);
        QCOMPARE(run("simulate --model llama-3.1-8b --task job.toml --gpus 12").status, 2);
        QCOMPARE(run("simulate job.toml --model llama-3.1-8b --save job.toml").status, 2);
    }

    void aCalibrationIsWrittenDrawnAndApplied()
    {
        scratch().write("nccl.log", ncclLog(5e10));
        const QJsonDocument report = jsonOf("calibrate nccl.log --out ours.json");
        QCOMPARE_GT(report["collectives"]["median_error"]["before"].toDouble(), 0.4);
        QCOMPARE_LT(report["collectives"]["median_error"]["cross_validated"].toDouble(), 0.05);
        QVERIFY(!QImage(scratch().path("ours.accuracy.png").c_str()).isNull());
        // The sum of 8.03e9 gradients of two bytes, round a ring of eight.
        VERIFY_NEAR(jsonOf("simulate --model llama-3.1-8b --dp 8 --calibration ours.json")["serialized_s"]["all_reduce"]
                        .toDouble(),
                    1.75 * 2 * 8.03e9 / 5e10, 0.05);
        VERIFY_CONTAINS(run("simulate --model gpt2 --cluster dgx-a100 --calibration ours.json").errors,
                        "was measured on h100-80gb");
        QCOMPARE(run("calibrate nccl.log --out nccl.log").status, 2);
        VERIFY_CONTAINS(run("calibrate ours.json --out other.json").errors, "no times to fit to");
    }

    void aScenarioAndATraceAreDrawnSideBySide()
    {
        scratch().write("t.json", profilerTrace(0));
        VERIFY_CONTAINS(run("plot breakdown t.json --model gpt2 --step 2 --out bars.csv").out,
                        "The measured step takes 100 µs");
        const QString gemm = QString(readText(scratch().path("bars.csv")).c_str()).split('\n').at(1);
        QCOMPARE(gemm.section(',', 4, 4).toDouble(), 80e-6);
        QCOMPARE(run("plot timeline t.json --step 3 --out t.png").status, 2);
    }

    void eachTaskOfASlurmArrayRunsItsStrategy()
    {
        const QString search = "search --model llama-3.1-8b --gpus 16 --global-batch 32 --top 3 --slurm best.sbatch";
        QCOMPARE(run(search).status, 2);
        const QJsonArray best = jsonOf(search + " --for megatron")["best"].toArray();
        VERIFY_CONTAINS(readText(scratch().path("best.sbatch")).c_str(), "--array=0-2\n#SBATCH --nodes=2\n");
        for (int task = 0; task < 3; ++task) {
            VERIFY_CONTAINS(wordsOfTask(task), "[first:29500][pretrain_gpt.py]");
            VERIFY_CONTAINS(wordsOfTask(task),
                            QString("[--tensor-model-parallel-size][%1]").arg(best[task]["strategy"]["tp"].toInt()));
        }
        const QJsonValue second = jsonOf(search + " --for deepspeed")["best"][1];
        VERIFY_CONTAINS(wordsOfTask(1), "[mine][--deepspeed][--deepspeed_config][shardscope-7-1.json]");
        QCOMPARE(jsonOf("simulate --model llama-3.1-8b shardscope-7-1.json")["step_time_s"], second["step_time_s"]);
    }

    void theTraceTabFollowsTheScenario()
    {
        drop(scratch().write("t.json", profilerTrace(0)));
        const auto* summary = find<QLabel>("trace", "traceSummary");
        VERIFY_CONTAINS(summary->text(), "7 spans over 200 µs");
        find<QCheckBox>("trace", "besideSimulation")->setChecked(true);
        settle();
        VERIFY_CONTAINS(summary->text(), "The measured step takes 100 µs");
        QCOMPARE(find<TimelineView>("trace")->figure().window().devices, 4 + 1);

        drop(scratch().write("run.log", megatronLog()));
        VERIFY_CONTAINS(message("notice"), "the log has 220 ms a step");
        window().showTab(Tab::Trace);
        settle();
        QCOMPARE(find<TimelineView>("trace")->figure().window().devices, 2 + 1);
    }

    void theWindowExportsAChromeTrace()
    {
        drop(scratch().write("run.log", megatronLog()));
        answerFileDialog(scratch().path("out.json"));
        window().findChild<QAction*>("exportTrace")->trigger();
        QCOMPARE(jsonOf("inspect out.json")["devices"][1]["device"].toString(), "Stage 1");
    }

    void theDialogFitsAndApplies()
    {
        drop(scratch().write("nccl.log", ncclLog(5e10)));
        VERIFY_SOON(!window().findChild<CalibrateDialog*>()->isBusy());
        VERIFY_CONTAINS(find<QLabel>("calibrate", "calibrationTables")->text(), "Median of 22 collectives");
        find<QPushButton>("calibrate", "applyCalibration")->click();
        QCOMPARE(scenario().cluster.groups.front().collectiveFits.size(), 2);
        window().document().history().undo();
        QVERIFY(scenario().cluster.groups.front().collectiveFits.empty());
    }

    void theSearchTabWritesASlurmArray()
    {
        drop(scratch().write("run.log", megatronLog()));
        window().showTab(Tab::Search);
        find<QComboBox>("search", "trainer")->setCurrentText("DeepSpeed");
        settle();
        answerFileDialog(scratch().path("best.sbatch"));
        find<QPushButton>("search", "saveSlurm")->click();
        VERIFY_CONTAINS(wordsOfTask(9), "shardscope-7-9.json");
    }
};

SHARDSCOPE_SUITE(RealRunsAppTest)

} // namespace
} // namespace shardscope::test

#include "logs_and_traces_test.moc"
