#include "app/panels/lesson_panel.h"
#include "app/panels/scenario_panel.h"
#include "core/presets/presets.h"
#include "tests/support/program.h"
#include "tests/support/real_runs.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/figures/runs/degrees_figure.h"
#include "widgets/figures/timeline/timeline_view.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QProgressBar>
#include <QSpinBox>
#include <QTabBar>
#include <QTest>
#include <QToolButton>

namespace shardscope::test {
namespace {

class FirstScreenTest : public WindowFixture {
    Q_OBJECT

    QWidget* part(const char* key) { return window().findChild<QWidget*>(key); }
    QString textOf(const char* key) { return window().findChild<QLabel*>(key)->text(); }

private Q_SLOTS:
    void eachDegreeHasAKey()
    {
        QCOMPARE(window().focusWidget(), find<QSpinBox>("dp"));
        press(Qt::Key_T, Qt::AltModifier);
        QTest::keyClick(window().focusWidget(), Qt::Key_Up);
        QCOMPARE(degrees(), "dp 2 × tp 8 × pp 4");
        QCOMPARE(textOf("shift"), "dp 4 → 2, tp 4 → 8");
        press(Qt::Key_P, Qt::AltModifier);
        QCOMPARE(window().focusWidget(), find<QSpinBox>("pp"));
        QVERIFY(!part("ep")->isVisible());
    }

    void aScenarioThatIsOpenedIsNoShift()
    {
        Scenario other = window().document().scenario();
        other.strategy.dp /= 2;
        other.strategy.tp *= 2;
        window().document().reset(other, {}, {});
        VERIFY_CONTAINS(textOf("shift"), "dp 2 × tp 8 × pp 4 on");
    }

    /// Against simulating every micro-batch of every cell.
    void theMapHasTheBestOfEachCell()
    {
        const DegreeMap& map = *window().panel().degreesView().figure().map();
        QCOMPARE(map.tps, (std::vector{1, 2, 4, 8, 16, 32, 64}));
        for (const DegreeCell& cell : map.cells) {
            QCOMPARE(cell.dp, 64 / (cell.tp * cell.pp));
            Scenario tried = scenario();
            Strategy& strategy = tried.strategy;
            std::tie(strategy.dp, strategy.tp, strategy.pp) = std::tie(cell.dp, cell.tp, cell.pp);
            double best = 0;
            for (; cell.dp > 0 && strategy.microBatch * cell.dp <= 64; strategy.microBatch *= 2) {
                if (const Result result = simulateStep(tried, Detail::TotalsOnly); result.fits())
                    best = std::max(best, result.samplesPerS());
            }
            QCOMPARE(cell.fits() ? cell.run.value().samplesPerS.value() : 0, best);
        }
    }

    void aCellLoadsByMouseAndByKey()
    {
        DegreesView& view = window().panel().degreesView();
        click(&view, view.figure().rectOf({.tp = 8, .pp = 2}).center());
        QCOMPARE(degrees(), "dp 4 × tp 8 × pp 2");
        QTest::keyClick(&view, Qt::Key_Right);
        QTest::keyClick(&view, Qt::Key_Down);
        QCOMPARE(degrees(), "dp 4 × tp 4 × pp 4");
    }

    /// Under X11 a text field has uses of its own for these.
    void theWindowsKeysWorkFromAKnob()
    {
        for (const Qt::Key key : {Qt::Key_E, Qt::Key_K}) {
            QKeyEvent claim(QEvent::ShortcutOverride, key, Qt::ControlModifier,
                            QString(QChar(static_cast<char16_t>(key))));
            QApplication::sendEvent(find<QSpinBox>("dp"), &claim);
            QVERIFY(!claim.isAccepted());
        }
    }

    void theMapSaysWhatForbidsACell()
    {
        QCOMPARE(runProgram("plot degrees --model gpt2 --gpus 8 --out map.csv", scratch()).status, 0);
        QFile csv(scratch().path("map.csv").c_str());
        QVERIFY(csv.open(QIODevice::ReadOnly));
        VERIFY_CONTAINS(csv.readAll(), QRegularExpression("\n1,8,1,not-valid,,,,,.*12 attention heads"));
    }

    void withExpertsEpIsAKnobAndTheGridVariesIt()
    {
        window().document().edit(scenarioOf("mixtral-8x7b", 16, 1, 4, 64, 4096), "edit");
        settle();
        QVERIFY(part("ep")->isVisible());
        const DegreeCell* cell = window().panel().degreesView().figure().map()->find(1, 4);
        QVERIFY(cell->run.value().details.value().options->ep > 1);
    }

    void theMicroBatchesCanBeCounted()
    {
        type(find<QSpinBox>("microbatches"), "4");
        QCOMPARE(scenario().strategy.microBatch, 64 / 4 / 4);
        click(find<QToolButton>("microbatches", "up"));
        QCOMPARE(scenario().strategy.microBatch, 2);
        type(find<QSpinBox>("microbatches"), "5");
        VERIFY_CONTAINS(message("notice"), "do not make up the global batch");
    }

    void otherSettingsAreFoldedAndCanBeFound()
    {
        QVERIFY(part("zero") == nullptr);
        QCOMPARE(textOf("saversSummary"), "ZeRO 1, Recompute selective");
        click(part("savers"));
        QVERIFY(part("zero")->isVisible());
        part("savers")->setFocus();
        press(Qt::Key_Tab, {});
        QCOMPARE(window().focusWidget(), part("zero"));

        press(Qt::Key_K);
        QTest::keyClicks(window().focusWidget(), "offload optimizer");
        QVERIFY(!part("zero")->isVisible() && !part("savers")->isVisible());
        window().resize(960, 540);
        QTest::keyClick(window().focusWidget(), Qt::Key_Space);
        VERIFY_SOON(!part("offload_optimizer")->visibleRegion().isEmpty());
        QTest::keyClick(window().focusWidget(), Qt::Key_Return);
        QTest::keyClick(window().focusWidget(), Qt::Key_Space);
        QVERIFY(scenario().strategy.offload.optimizer);
    }

    void theHeadlineIsForOneGpuAndShowsTheLastChange()
    {
        const Result before = simulateStep(scenario());
        const QPoint tiles = part("bubbleTile")->geometry().bottomRight();
        click(find<QToolButton>("pp", "down"));
        const Result after = simulateStep(scenario());
        VERIFY_NEAR(textOf("throughput").toDouble(), 64 * 4096 / toSeconds(after.stepTime()) / 64, 1e-3);
        VERIFY_NEAR(textOf("mfu").section(' ', 0, 0).toDouble(), after.mfu() * 989, 5e-3);
        const double gain = 100 * (toSeconds(before.stepTime()) / toSeconds(after.stepTime()) - 1);
        VERIFY_NEAR(textOf("throughputChange").chopped(1).toDouble(), gain, 0.02);
        QCOMPARE(window().findChild<QProgressBar*>("memoryGauge")->value(), qRound(100 * after.totals.memoryShare));
        QCOMPARE(part("bubbleTile")->geometry().bottomRight(), tiles);
    }

    void aNoteMovesNothing()
    {
        const auto place = [this] {
            return QRect(part("overview")->mapTo(&window(), QPoint()), part("overview")->size());
        };
        const QRect before = place();
        drop(scratch().write("bad.json", "{"));
        QVERIFY(part("notice")->isVisible());
        QCOMPARE(place(), before);
    }

    void aDocumentStandsUnderItsOwnName()
    {
        drop(scratch().write("rank0.json", profilerTrace(0)));
        QVERIFY(!part("planSummary")->isVisible() && !part("dp")->isVisible());
        QTest::keyClick(part("besideSimulation"), Qt::Key_Space);
        QVERIFY(!part("planSummary")->isVisible() && part("dp")->isVisible());

        drop(scratch().write("grid.csv", twoModelsCsv()));
        QCOMPARE(window().workspace().tabs().tabText(window().workspace().currentIndex()), "grid.csv");
        QVERIFY(!part("planSummary")->isVisible());
        for (QToolButton* close : window().findChildren<QToolButton*>("closeTab"))
            click(close);
        QVERIFY(part("planSummary")->isVisible() && part("dp")->isVisible());
    }

    void inALessonTheKnobsAreTheLessons()
    {
        window().document().showLesson(scenarioOf("gpt2", 2, 1, 1, 8, 128));
        QCOMPARE(find<QSpinBox>("gpus")->value(), 2);
        click(find<QToolButton>("tp", "up"));
        QCOMPARE(scenario().model.name, "gpt2");
        QCOMPARE(degrees(), "dp 1 × tp 2 × pp 1");
    }

    void aSelectedSpanLeavesTheLessonInFront()
    {
        window().sidePanels().show(Panel::Lessons);
        settle();
        auto* timeline = find<TimelineView>("overview");
        QTest::keyClick(timeline, Qt::Key_BracketRight);
        settle();
        QVERIFY(!part("explanation-panel")->isHidden());
        QVERIFY(!window().sidePanels().lessons().visibleRegion().isEmpty());
    }

    void aFigureCanHaveAllTheRoom()
    {
        auto* bars = find<FigureView>("overview", "breakdown");
        click(bars->findChild<QToolButton*>("maximise"));
        VERIFY_SOON(bars->size() == part("overview")->size());
        click(bars->findChild<QToolButton*>("maximise"));
        QVERIFY(find<FigureView>("overview", "timeline")->isVisible() &&
                find<FigureView>("overview", "memory")->isVisible());
    }

    void theFileMenuHasTheExamples()
    {
        qputenv("XDG_DATA_HOME", scratch().path("data").c_str());
        auto* menu = window().findChild<QMenu*>("examples");
        menu->popup({});
        qunsetenv("XDG_DATA_HOME");
        for (QAction* action : menu->actions()) {
            if (action->text().contains("config"))
                menu->setActiveAction(action);
        }
        QTest::keyClick(menu, Qt::Key_Return);
        VERIFY_SOON(scenario().model.name == "llama-2-13b");
    }
};

SHARDSCOPE_SUITE(FirstScreenTest)

} // namespace
} // namespace shardscope::test

#include "first_screen_test.moc"
