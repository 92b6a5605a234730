#include "tests/support/command_fixture.h"
#include "tests/support/rank_traces.h"
#include "tests/support/real_runs.h"
#include "tests/support/suite.h"
#include "widgets/controls/summary_card.h"
#include "widgets/figures/runs/result_view.h"

#include <QComboBox>
#include <QInputDialog>
#include <QJsonArray>
#include <QJsonDocument>
#include <QPushButton>
#include <QTabWidget>
#include <QTableWidget>
#include <QTest>

namespace shardscope::test {
namespace {

class DiagnoseTest : public CommandFixture {
    Q_OBJECT

    std::string writeRanks(const std::string& folder, const RankTraces& job)
    {
        for (int rank = 0; rank < job.ranks; ++rank)
            scratch().write(fmt::format("{}/{}{}.json", folder, folder, rank), job.traceOf(rank));
        return scratch().path(folder);
    }

private Q_SLOTS:
    void theCommandsNameTheSlowWorker()
    {
        writeRanks("slow", {.slowRank = 2});
        writeRanks("even", {});
        for (const char* command : {"inspect slow", "diagnose slow"}) {
            const QJsonDocument found = jsonOf(command);
            VERIFY_NEAR(found["slowdown"].toDouble(), 350.0 / 275, 1e-9);
            QVERIFY(found["workers"][2]["dp"] == 2 && found["workers"][2]["slowdown"] == found["slowdown"]);
            QVERIFY(found["causes"][0]["cause"] == "slow_gpu" && found["kernels"][0]["calls"] == 6);
        }
        QCOMPARE(jsonOf("diagnose slow --rank 0")["collectives"][0]["wait_s"].toDouble(), 300e-6);
        VERIFY_CONTAINS(run("diagnose even slow").out, "GEMM changes most, by +300 µs");
        VERIFY_CONTAINS(run("diagnose slow --model gpt2 --dp 4").out, "Predicted");
        VERIFY_CONTAINS(run("plot workers slow --out workers.svg").out, "Rank 2");
        VERIFY_CONTAINS(run("plot workers slow/slow0.json --out workers.svg").errors, "several ranks");
        VERIFY_CONTAINS(run("plot workers --model gpt2 --out workers.svg").errors, "traces");
    }

    void theVerdictBlamesASlowGpuAndNotTheKernels()
    {
        const QString plan = " --model llama-2-7b --pp 4 --global-batch 16";
        QCOMPARE(run("simulate --slow-gpu 1.5 --slow-rank 1 --trace slow.json" + plan).status, 0);
        const QString verdict = jsonOf("diagnose slow.json" + plan)["difference"]["verdict"].toString();
        VERIFY_CONTAINS(verdict, "A slow GPU can explain most of the difference: Stage 1 takes 1.50 times");
        VERIFY_CONTAINS(run("plot timeline slow.json --out both.csv" + plan).out, verdict);

        // GPUs that are all slower are no stragglers, and the advice is given once.
        QCOMPARE(run("simulate --cluster dgx-a100 --trace older.json" + plan).status, 0);
        QCOMPARE(run("diagnose older.json" + plan).out.count("fused attention"), 1);
    }

    void aLogsVerdictIsAboutTheDifferenceWhileItIsThatRun()
    {
        scratch().write("run.log", megatronLog(1000));
        VERIFY_CONTAINS(run("simulate run.log").out, "The measured step takes 2.20 s");
        QCOMPARE(jsonOf("diagnose run.log --slow-gpu 2")["difference"]["measured_s"].toDouble(), 2.2);
        QVERIFY(jsonOf("simulate run.log --tp 1")["difference"].isUndefined());
        VERIFY_CONTAINS(run("diagnose run.log --tp 1").errors, "another run");

        drop(scratch().path("run.log"));
        QVERIFY(headline("measured") == "2.20 s" && window().findChild<QWidget*>("measuredTile")->isVisible());
        VERIFY_CONTAINS(message("verdict"), "times the predicted " + headline("stepTime"));
        Scenario other = scenario();
        other.strategy.recompute = other.strategy.recompute == Recompute::Full ? Recompute::None : Recompute::Full;
        window().document().edit(other, {});
        settle();
        QVERIFY(!window().findChild<QWidget*>("measuredTile")->isVisible());
        press(Qt::Key_Z);
        VERIFY_CONTAINS(message("verdict"), "The measured step");
    }

    void flagsAndTheWindowSupplyWhatAFileLeavesOpen()
    {
        const QString job = SHARDSCOPE_SOURCE_DIR "/tests/jobs/megatron.yaml";
        QCOMPARE(jsonOf("inspect --set STAGES=3 " + job)["strategy"]["pp"].toInt(), 3);
        QCOMPARE(jsonOf("simulate --pp 2 " + job)["strategy"]["pp"].toInt(), 2);
        VERIFY_CONTAINS(run("simulate --set 3 " + job).errors, "TP=4");

        drop(job.toStdString());
        VERIFY_CONTAINS(message("notice"), "STAGES");
        click(find<QPushButton>("notice"));
        auto* dialog = window().findChild<QInputDialog*>();
        dialog->setTextValue("4");
        dialog->accept();
        settle();
        QVERIFY(scenario().strategy.pp == 4 && scenario().model.hidden == 768);
    }

    void aTracesTabHasItsWorkersAndItsTables()
    {
        drop(writeRanks("even", {}));
        drop(writeRanks("slow", {.slowRank = 2}));
        QCOMPARE(onPage<SummaryCard>()->valueOf("Against even work"), "1.27 ×");
        auto* workers = qobject_cast<ResultView*>(onPage<QTabWidget>()->currentWidget());
        QVERIFY(workers != nullptr);
        click(workers, {workers->width() * 0.2, workers->height() * 0.55});
        QCOMPARE(onPage<QComboBox>("traceDevice")->currentText(), "Rank 0");
        QCOMPARE(onPage<QTableWidget>("traceCollectives")->item(0, 5)->text(), "300 µs");
        QCOMPARE(onPage<QTableWidget>("kindChanges")->item(0, 0)->text(), "AllReduce");
    }
};

SHARDSCOPE_SUITE(DiagnoseTest)

} // namespace
} // namespace shardscope::test

#include "diagnose_test.moc"
