#include "app/dialogs/export_dialog.h"
#include "app/panels/lesson_panel.h"
#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/controls/markdown_view.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/figures/step/step_views.h"
#include "widgets/figures/timeline/timeline_view.h"
#include "widgets/theme/qt_text.h"

#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMimeData>
#include <QPushButton>
#include <QSlider>
#include <QSpinBox>
#include <QTableWidget>
#include <QTest>
#include <QTextBlock>
#include <QToolButton>

namespace shardscope::test {
namespace {

QString textOf(const QWidget& window, const char* name)
{
    return window.findChild<QTextBrowser*>(name)->toPlainText();
}

QWidget* named(const QWidget& parent, const char* name)
{
    return parent.findChild<QWidget*>(name);
}

void change(MainWindow& window, const std::function<void(Scenario&)>& edit)
{
    Scenario scenario = window.document().scenario();
    edit(scenario);
    window.document().edit(scenario, {});
}

class GuidanceWindowTest : public WindowFixture {
    Q_OBJECT

private Q_SLOTS:
    void numbersSegmentsAndSpansOpenTheirDerivations()
    {
        click(named(window(), "mfuTile"));
        VERIFY_CONTAINS(textOf(window(), "derivation"), "MFU: " + headline("mfu").section(' ', -1));
        change(window(), [](Scenario& edited) { edited.workload.globalBatch *= 2; });
        settle();
        VERIFY_CONTAINS(textOf(window(), "derivation"), "MFU: " + headline("mfu").section(' ', -1));

        auto* bars = find<BreakdownView>("overview");
        click(bars, bars->figure().rectOf({0, static_cast<int>(TimeCategory::AllGather)}).center());
        VERIFY_CONTAINS(textOf(window(), "derivation"), "450");
        auto* memory = find<MemoryView>("overview");
        click(memory, memory->figure().rectOf({2, static_cast<int>(MemoryUse::Weights)}).center());
        QVERIFY(textOf(window(), "derivation").startsWith("Weights"));

        // The first span of stage 1 waits for the activations of stage 0, which cross the network.
        auto* timeline = find<TimelineView>("overview");
        const std::optional<SpanPlace> first = firstSpanIn(*timeline->figure().timeline(), 1, 0, {{}, longestDuration});
        timeline->figure().select(Stretch{1, 0, first.value().time()});
        QTest::keyClick(timeline, Qt::Key_BracketLeft);
        QCOMPARE(timeline->figure().selection().value().time.end, first.value().time().start);
        VERIFY_CONTAINS(textOf(window(), "derivation"), "network");
    }

    void theCriticalPathStaysLitThroughEdits()
    {
        click(named(window(), "criticalPath"));
        change(window(), [](Scenario& edited) { edited.strategy.schedule = Schedule::GPipe; });
        settle();
        const TimelineFigure& figure = find<TimelineView>("overview")->figure();
        const Result result = simulateStep(scenario());
        const double share =
            toSeconds(computeTime(criticalPathOf(timelineOf(result)).times)) / toSeconds(result.stepTime());
        VERIFY_CONTAINS(static_cast<const Figure&>(figure).subtitle(),
                        toQt("critical path: " + formatPercent(share) + " compute"));
        QVERIFY(figure.shownFlags().contains("--critical-path"));
    }

    void adviceIsOneClickAwayAndGainsWhatItSays()
    {
        const Duration before = simulateStep(scenario()).stepTime();
        QVERIFY(named(window(), "advice3")->isVisible());
        const QString promise = named(window(), "advice1")->accessibleName();
        click(named(window(), "advice1"));
        VERIFY_CONTAINS(
            promise, QString::asprintf("%+.1f%%",
                                       100 * (toSeconds(before) / toSeconds(simulateStep(scenario()).stepTime()) - 1)));
        press(Qt::Key_Z);
        QCOMPARE(simulateStep(scenario()).stepTime(), before);
    }

    void slidersTryHardwareAndChangeNothingUntilAsked()
    {
        window().document().reset(scenarioOf("gpt2", 16, 1, 1, 16, 1024), {});
        const Scenario before = scenario();
        press(Qt::Key_I);
        find<QSlider>("whatIf", "network")->setValue(4);
        settle();
        QCOMPARE(scenario(), before);
        const QString outcome = headline("whatIfOutcome");
        VERIFY_CONTAINS(headline("whatIfBest"), "A step takes");
        click(named(window(), "useHardware"));
        QCOMPARE(scenario().cluster.groups.front().network().link.bytesPerS, 100e9);
        VERIFY_CONTAINS(outcome, "→ " + headline("stepTime"));
    }

    void threePinnedSchedulesMakeAOneColumnFigureAgainAndAgain()
    {
        for (const Schedule schedule : {Schedule::GPipe, Schedule::OneForwardOneBackward, Schedule::ZbH1}) {
            change(window(), [&](Scenario& edited) { edited.strategy.schedule = schedule; });
            press(Qt::Key_P);
        }
        VERIFY_CONTAINS(headline("peakMemoryChange"), "vs GPipe");
        QVERIFY(headline("bubbleChange").startsWith("−"));
        window().showTab(Tab::Compare);
        settle();
        auto* table = window().findChild<QTableWidget*>("pins");
        QCOMPARE(table->rowCount(), 3);
        QCOMPARE(table->horizontalHeaderItem(1)->text(), "Schedule");
        table->item(2, 0)->setText("Ours");
        settle();

        answerExportDialog(scratch().path("window.png"), ExportFormat::Png, [](QDialog& dialog) {
            dialog.findChild<QComboBox*>("preset")->setCurrentText("One column");
            dialog.findChild<QComboBox*>("font")->setCurrentText("Serif");
            QTest::mouseClick(named(dialog, "copyFigure"), Qt::LeftButton);
        });
        click(find<QToolButton>("timelines", "export"));
        QVERIFY(QApplication::clipboard()->mimeData()->data("image/svg+xml").contains("Ours"));
        answerFileDialog(scratch().path("plan.json"));
        press(Qt::Key_S);
        QCOMPARE(runProgram("plot timelines plan.json --out again.png", scratch()).errors, "");
        const QImage exported(scratch().path("window.png").c_str());
        QCOMPARE(exported.width(), 639);
        QCOMPARE(QImage(scratch().path("again.png").c_str()), exported);

        const Attachments saved = window().document().attachments();
        press(Qt::Key_N);
        QVERIFY(window().document().attachments().pins.empty());
        drop(scratch().path("plan.json"));
        QCOMPARE(window().document().attachments(), saved);
    }

    void pinsAreLimitedLoadedAndUnpinned()
    {
        for (int pin = 1; pin <= 7; ++pin) {
            change(window(), [&](Scenario& edited) { edited.workload.globalBatch = 16 * pin; });
            window().pin();
        }
        VERIFY_CONTAINS(message("notice"), "All 6 pins");
        window().showTab(Tab::Compare);
        settle();
        auto* table = window().findChild<QTableWidget*>("pins");
        table->item(3, 0)->setCheckState(Qt::Checked);
        settle();
        table->selectRow(1);
        click(named(window(), "loadPin"));
        QCOMPARE(scenario().workload.globalBatch, 32);
        table->selectRow(0);
        click(named(window(), "unpin"));
        const Attachments& attachments = window().document().attachments();
        QCOMPARE(attachments.pins[attachments.baseline.value()].scenario.workload.globalBatch, 64);
        press(Qt::Key_Z);
        QCOMPARE(attachments.pins.size(), 6);
    }

    void aSweepPlotsWhatIsChosen()
    {
        window().showTab(Tab::Compare);
        click(named(window(), "showSweep"));
        window().findChild<QComboBox*>("sweptSetting")->setCurrentText("Global batch");
        window().findChild<QComboBox*>("sweptResult")->setCurrentText("Bubble");
        type(named(window(), "sweptValues"), "32, 64");
        settle();
        auto* view = window().findChild<ResultView*>("sweep");
        QCOMPARE(view->figure().title(), "Bubble vs global batch");
        QCOMPARE(view->origin().flags.at("--values"), "32, 64");
        type(named(window(), "sweptValues"), "many");
        settle();
        QVERIFY(view->figure().isEmpty());
    }

    void theMeshAndTheMemoryFollowTheCursor()
    {
        window().showTab(Tab::Mesh);
        settle();
        const Figure& memory = find<MemoryView>("meshTab")->figure();
        const Figure& mesh = find<MeshView>("meshTab")->figure();
        QCOMPARE(mesh.legend(lightTheme()).front().label, "GPU, by group");
        auto* position = find<QSlider>("meshTab", "position");
        position->setValue(position->maximum() / 2);
        QCOMPARE(memory.subtitle(),
                 "at " + QString::fromStdString(formatDuration(simulateStep(scenario()).stepTime() / 2)));
        QCOMPARE(mesh.legend(lightTheme()).front().label, "Forward");
        click(named(window(), "play"));
        VERIFY_SOON(position->value() > position->maximum() / 2);
        click(named(window(), "stop"));
        VERIFY_CONTAINS(memory.subtitle(), "to spare");
    }

    void theBubbleLessonCanBeFinished()
    {
        press(Qt::Key_L);
        click(named(window(), "pipeline-bubble"));
        QCOMPARE(scenario().workload.globalBatch, 1);
        VERIFY_CONTAINS(textOf(window(), "lessonText"), headline("stepTime"));
        QVERIFY(!named(window(), "lessonOutcome")->isVisible());
        click(named(window(), "answer1"));
        QCOMPARE(scenario().workload.globalBatch, 4);
        VERIFY_CONTAINS(textOf(window(), "lessonOutcome"), "Not so. It is " + headline("stepTime"));
        VERIFY_CONTAINS(headline("peakMemoryChange"), "vs before");
        while (!named(window(), "lessonHint")->isVisible())
            click(named(window(), "lessonNext"));

        QVERIFY(!textOf(window(), "lessonOutcome").contains("Solved"));
        Warnings warnings;
        const Scenario solution = readLesson(SHARDSCOPE_SOURCE_DIR "/resources/lessons/04-pipeline-bubble.md", warnings)
                                      .challenge.value()
                                      .solution;
        change(window(), [&](Scenario& edited) {
            edited = solution;
            edited.workload.sequence /= 2;
        });
        VERIFY_CONTAINS(message("notice"), "what this challenge holds: Sequence");
        QCOMPARE(scenario().workload.sequence, solution.workload.sequence);
        change(window(), [&](Scenario& edited) { edited = solution; });
        VERIFY_CONTAINS(textOf(window(), "lessonOutcome"), "Solved");
        click(named(window(), "lessonNext"));
        VERIFY_CONTAINS(named(window(), "pipeline-bubble")->accessibleName(), "✓");
    }

    void aTeachersLessonIsTextAndKeepsToItsFolder()
    {
        QImage red(40, 40, QImage::Format_RGB32);
        red.fill(Qt::red);
        scratch().write("course/s.json", readText(SHARDSCOPE_SOURCE_DIR "/resources/lessons/gpt3-13b-pipeline.json"));
        scratch().write("course/own.md",
                        "# Mine\n\nShort.\n\n## Look\n\n```yaml\nscenario: s.json\n```\n\n<b>{{pp}}</b> stages\n");
        QVERIFY(red.save(scratch().path("secret.png").c_str()) && red.save(scratch().path("course/in.png").c_str()));
        press(Qt::Key_L);
        window().sidePanels().lessons().addFolder(scratch().path("course").c_str());
        QVERIFY(window().sidePanels().lessons().begin("own"));
        VERIFY_CONTAINS(textOf(window(), "lessonText"), "<b>4</b> stages");

        auto* text = window().findChild<MarkdownView*>("lessonText");
        const auto widthOf = [&](const QString& name) {
            text->showMarkdown(QStringLiteral("![a](%1)").arg(name), scratch().path("course"));
            const QString source = text->document()->begin().begin().fragment().charFormat().toImageFormat().name();
            return text->document()->resource(QTextDocument::ImageResource, source).value<QImage>().width();
        };
        QCOMPARE(widthOf("in.png"), 40);
        const QString outside = scratch().path("secret.png").c_str();
        for (const QString& name : {QStringLiteral("../secret.png"), outside, "file://" + outside})
            QCOMPARE(widthOf(name), 1);
    }

    void presentationEnlargesTypeAndClicksStillLand()
    {
        const double usual = QFontInfo(window().findChild<QLabel*>("mfu")->font()).pointSizeF();
        press(Qt::Key_F5, {});
        QVERIFY(QFontInfo(window().findChild<QLabel*>("mfu")->font()).pointSizeF() > 1.25 * usual);
        auto* memory = find<MemoryView>("overview");
        click(memory, typeScale() * memory->figure().rectOf({3, static_cast<int>(MemoryUse::Optimizer)}).center());
        QVERIFY(textOf(window(), "derivation").startsWith("Optimizer"));
        press(Qt::Key_F5, {});
        QCOMPARE(QFontInfo(window().findChild<QLabel*>("mfu")->font()).pointSizeF(), usual);
    }

    void theDialogRefusesABadRangeAndTheMenuWritesAReport()
    {
        QString problem;
        whenOpen<ExportDialog>([&](ExportDialog& dialog) {
            dialog.findChild<QLineEdit*>("yFrom")->setText("ten");
            problem = named(dialog, "save")->isEnabled() ? "" : dialog.findChild<QLabel*>("problem")->text();
            dialog.reject();
        });
        click(find<BreakdownView>("overview")->findChild<QToolButton*>("export"));
        VERIFY_CONTAINS(problem, "is not a range");
        QVERIFY(!window().document().isModified());

        answerFileDialog(scratch().path("report.pdf"));
        window().findChild<QAction*>("exportReport")->trigger();
        settle();
        QVERIFY(readText(scratch().path("report.pdf")).starts_with("%PDF"));
    }
};

SHARDSCOPE_SUITE(GuidanceWindowTest)

} // namespace
} // namespace shardscope::test

#include "side_panels_test.moc"
