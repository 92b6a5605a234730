#include "core/presets/presets.h"
#include "core/settings/settings.h"
#include "core/syntax/text_file.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/controls/stepper.h"
#include "widgets/figures/runs/tradeoff_view.h"
#include "widgets/figures/step/step_views.h"
#include "widgets/figures/timeline/timeline_view.h"
#include "widgets/theme/qt_text.h"

#include <QAbstractSpinBox>
#include <QApplication>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QPushButton>
#include <QTableView>
#include <QTest>
#include <QToolButton>

namespace shardscope::test {
namespace {

class WindowTest : public WindowFixture {
    Q_OBJECT

private Q_SLOTS:
    void steppingADegreeRedrawsAndUndoes()
    {
        QCOMPARE(window().size(), QSize(1366, 768));
        const QString before = headline("stepTime");
        click(find<QToolButton>("pp", "up"));
        QCOMPARE(degrees(), "dp 2 × tp 4 × pp 8");
        QCOMPARE(headline("stepTime").toStdString(), formatDuration(simulateStep(scenario()).stepTime()));
        QCOMPARE(find<TimelineView>("overview")->figure().window().devices, 8);

        find<QAbstractSpinBox>("tp")->setFocus();
        press(Qt::Key_Down, {});
        QCOMPARE(degrees(), "dp 4 × tp 2 × pp 8");

        // With the focus still in the field, which has an undo of its own.
        press(Qt::Key_Z);
        press(Qt::Key_Z);
        QCOMPARE(scenario(), exampleScenario());
        QCOMPARE(headline("stepTime"), before);
        QVERIFY(!window().isWindowModified());
        press(Qt::Key_Y);
        QCOMPARE(degrees(), "dp 2 × tp 4 × pp 8");
    }

    void locksDecideWhatFollows()
    {
        click(find<QToolButton>("dp", "lock"));
        click(find<QToolButton>("tp", "up"));
        QCOMPARE(degrees(), "dp 4 × tp 8 × pp 2");
        click(find<QToolButton>("gpus", "lock"));
        click(find<QToolButton>("pp", "up"));
        QCOMPARE(deviceCount(scenario().cluster), 4 * 8 * 3);
    }

    void aClickOnADotLoadsItsStrategy()
    {
        auto* view = find<TradeoffView>("overview");
        const std::vector<Run> runs = view->figure().table()->runs;
        const Run& dot = *std::ranges::find(runs, ParallelismStyle::D, &Run::style);
        click(view, view->figure().positionOf(dot).value());
        QCOMPARE(degrees(), "dp 64 × tp 1 × pp 1");
        QCOMPARE(headline("throughput").toStdString(), formatCompact(*dot.samplesPerS * 4096 / 64));
        VERIFY_CONTAINS(message("verdict"), "Does not fit");
        press(Qt::Key_Z);
        QCOMPARE(scenario(), exampleScenario());
    }

    void anInvalidStrategySaysWhyAndOffersAnother()
    {
        type(find<QAbstractSpinBox>("tp"), "7");
        VERIFY_CONTAINS(message("verdict"), "tp 7 does not divide the 64 attention heads");
        QVERIFY(find<TimelineView>("overview")->figure().isEmpty());
        click(find<QPushButton>("verdict"));
        QCOMPARE(degrees(), "dp 2 × tp 8 × pp 4");
    }

    void theTimelineZoomsPansMeasuresAndExplains()
    {
        auto* view = find<TimelineView>("overview");
        const TimelineFigure& figure = view->figure();
        const Interval whole = figure.window().time;
        const QPoint at = figure.layout()->computationRect(3).center().toPoint();
        const Duration anchor = figure.layout()->timeAt(at.x());
        for (int notch = 0; notch < 25; ++notch) {
            QWheelEvent wheel(at, view->mapToGlobal(at), {}, {0, 120}, {}, {}, Qt::NoScrollPhase, false);
            QApplication::sendEvent(view, &wheel);
        }
        settle();
        const Interval zoomed = figure.window().time;
        QVERIFY(zoomed.length() < whole.length() / 1000);
        VERIFY_NEAR(toSeconds(figure.layout()->timeAt(at.x())), toSeconds(anchor), 1e-6);
        VERIFY_CONTAINS(figure.describeAt(at) + figure.describeAt(at + QPoint(200, 0)), "Stage 3, ");

        const Duration hundredPixels = figure.layout()->timeAt(at.x() + 100) - figure.layout()->timeAt(at.x());
        const auto drag = [&](Qt::KeyboardModifiers modifiers) {
            QTest::mousePress(view, Qt::LeftButton, modifiers, at);
            QTest::mouseMove(view, at - QPoint(100, 0));
            QTest::mouseRelease(view, Qt::LeftButton, modifiers, at - QPoint(100, 0));
        };
        drag(Qt::ShiftModifier);
        VERIFY_NEAR(toSeconds(figure.measure().value().length()), toSeconds(hundredPixels), 1e-4);
        drag({});
        VERIFY_NEAR(toSeconds(figure.window().time.start - zoomed.start), toSeconds(hundredPixels), 1e-4);
        QTest::keyClick(view, Qt::Key_Home);
        QCOMPARE(figure.window().time, whole);
    }

    void theFiguresAreLinked()
    {
        auto* bars = find<BreakdownView>("overview");
        auto* memory = find<MemoryView>("overview");
        QCOMPARE(bars->figure().stage(), 3);
        click(memory, memory->figure().rectOf({1, static_cast<int>(MemoryUse::Optimizer)}).center());
        QCOMPARE(bars->figure().stage(), 1);
        const QPointF segment = bars->figure().rectOf({0, static_cast<int>(TimeCategory::AllGather)}).center();
        QTest::mouseMove(window().windowHandle(), bars->mapTo(&window(), segment.toPoint()));
        QCOMPARE(find<TimelineView>("overview")->figure().highlight(), (Highlight{1, TimeCategory::AllGather}));
        VERIFY_CONTAINS(bars->figure().describeAt(segment), "AllGather: ");
    }

    void aFigureExportsThroughItsButton()
    {
        answerExportDialog(scratch().path("bars.svg"), ExportFormat::Pdf);
        click(find<BreakdownView>("overview")->findChild<QToolButton*>("export"));
        VERIFY_CONTAINS(QString::fromStdString(readText(scratch().path("bars.svg"))), ">Serialized</text>");
        answerExportDialog(scratch().path("timeline"), ExportFormat::Png);
        click(find<TimelineView>("overview")->findChild<QToolButton*>("export"));
        QVERIFY(!QImage(scratch().path("timeline.png").c_str()).isNull());
    }

    void aScenarioIsSavedAndReopened()
    {
        unfoldSettings();
        type(window().findChild<QWidget*>("layers_per_stage"), "19,21,21,19");
        const Scenario saved = scenario();
        QCOMPARE(saved.strategy.layersPerStage, (std::vector{19, 21, 21, 19}));
        answerFileDialog(scratch().path("plan.json"));
        press(Qt::Key_S);
        QVERIFY(!window().isWindowModified());
        press(Qt::Key_N);
        QCOMPARE(scenario(), exampleScenario());
        answerFileDialog(scratch().path("plan.json"));
        press(Qt::Key_O);
        QCOMPARE(scenario(), saved);
        QCOMPARE(window().files().recentPaths(), QStringList{scratch().path("plan.json").c_str()});
    }

    void unsavedWorkIsNotLostWithoutAsking()
    {
        click(find<QToolButton>("tp", "up"));
        answerQuestion(QMessageBox::Cancel);
        QVERIFY(!window().close());
        answerQuestion(QMessageBox::Discard);
        QVERIFY(window().close());
    }

    void droppedModelsDriveTheSameControls()
    {
        drop(example("llama-2-13b.config.json"));
        QCOMPARE(window().findChild<QComboBox*>("model")->currentText(), "llama-2-13b");
        press(Qt::Key_Z);
        drop(example("llama-2-7b-a100-profiles"));
        QCOMPARE(scenario().cluster.name, "dgx-a100");
        // Our own profiles state their width and length.
        QVERIFY(!message("notice").contains("assuming"));
        press(Qt::Key_1);
        VERIFY_CONTAINS(message("verdict"), "synthetic");
        QVERIFY(!find<QToolButton>("tp", "up")->isEnabled());
        click(find<QToolButton>("tp", "down"));
        QCOMPARE(degrees(), "dp 8 × tp 2 × pp 4");
        QVERIFY(!find<TradeoffView>("overview")->figure().isEmpty());
    }

    void badInputLeavesTheScenarioAsItWas()
    {
        drop(scratch().write("cut <b>.json", "{\"model_type\": \"llama\", \"hid"));
        VERIFY_CONTAINS(message("notice"), "cut <b>.json: line 1");
        Scenario invalid = exampleScenario();
        invalid.strategy.tp = 3;
        drop(scratch().write("invalid.json", scenarioText(invalid)));
        VERIFY_CONTAINS(message("notice"), "tp 3 does not divide the 64 attention heads");
        QCOMPARE(scenario(), exampleScenario());
        QVERIFY(!window().isWindowModified());
        click(find<QPushButton>("notice"));
        QCOMPARE(scenario(), invalid);
    }

    void resultsSortFilterAndLoad()
    {
        drop(scratch().write(
            "runs.csv", "model_size,batch_size,dp_degree,hp_degree,pp_degree,num_microbatches,throughput,peak_memory\n"
                        "mlp-small,64,1,4,1,1,-64,-1\nmlp-small,64,2,1,2,4,90,1e9\nmlp-small,64,4,1,1,1,1000,2e9\n"));
        auto* table = find<QTableView>("results");
        const int column = placeOf(RunColumn::Throughput);
        const auto throughputs = [&] {
            QStringList cells;
            for (int row = 0; row < table->model()->rowCount(); ++row)
                cells << table->model()->index(row, column).data().toString();
            return cells.join('|');
        };
        QVERIFY(table->isVisible());
        QCOMPARE(throughputs(), "1,000|90.0|");
        QHeaderView* header = table->horizontalHeader();
        click(header->viewport(), QPointF(header->sectionViewportPosition(column) + 15, 8));
        QCOMPARE(throughputs(), "90.0|1,000|");
        QTest::keyClicks(find<QLineEdit>("results", "filter"), "pp>1");
        QCOMPARE(throughputs(), "90.0");
        QCOMPARE(find<TradeoffView>("results")->figure().scatter()->rows.size(), 1U);
        click(table->viewport(), table->visualRect(table->model()->index(0, column)).center());
        QCOMPARE(scenario().model.name, "mlp-small");
        QCOMPARE(degrees(), "dp 2 × tp 1 × pp 2");
        QCOMPARE(scenario().strategy.microBatch, 8);
    }

    void theModelAndTheHardwareCanBeEdited()
    {
        whenOpen<QDialog>([](QDialog& dialog) { type(dialog.findChild<QWidget*>("repeat"), "40"); });
        click(window().findChild<QWidget*>("edit_model"));
        QCOMPARE(layerCount(scenario().model), 40);
        QCOMPARE(scenario().model.name, "llama-3.1-70b (edited)");
        whenOpen<QDialog>([](QDialog& dialog) { type(dialog.findChild<QWidget*>("memory_bytes"), "16"); });
        click(window().findChild<QWidget*>("edit_cluster"));
        VERIFY_CONTAINS(headline("peakMemory"), "of 16.0 GiB");
        QCOMPARE(scenario().cluster.groups[0].inside().link, exampleScenario().cluster.groups[0].inside().link);
        whenOpen<QDialog>([](QDialog& dialog) {
            QTest::keyClicks(dialog.findChild<QWidget*>("device_preset"), "b");
            dialog.accept();
        });
        click(window().findChild<QWidget*>("edit_cluster"));
        QCOMPARE(scenario().cluster.groups[0].device, devicePreset("b200-180gb"));
    }

    void theNewestRequestWins()
    {
        Scenario huge = scenario();
        huge.workload.globalBatch = 1 << 18;
        window().document().edit(huge, "a step that is simulated in the background");
        QVERIFY(MainWindow::isBusy());
        window().document().history().undo();
        const QString expected = headline("stepTime");
        settle();
        QTest::qWait(300);
        QCOMPARE(headline("stepTime"), expected);
        QCOMPARE(find<TradeoffView>("overview")->figure().table()->runs.front().globalBatch, 64);
    }

    void everyControlExplainsItself()
    {
        unfoldSettings();
        for (const QWidget* control : window().centralWidget()->findChildren<QWidget*>()) {
            const bool isControl = control->inherits("QAbstractButton") || control->inherits("QAbstractSpinBox") ||
                                   control->inherits("QComboBox");
            if (isControl && control->isVisible())
                QVERIFY2(!control->toolTip().isEmpty() && !control->accessibleName().isEmpty(),
                         qPrintable(control->objectName()));
        }
    }

    void everyStrategyFieldHasAControl()
    {
        unfoldSettings();
        Strategy strategy;
        // In the window the inner level is a node; only a file sets another.
        for (const Field& field : fieldsOf(strategy))
            QVERIFY2(field.key.ends_with("_inside") || window().findChild<QWidget*>(toQt(field.key)) != nullptr,
                     field.key.data());

        auto* chunks = window().findChild<QAbstractSpinBox*>("chunks");
        QVERIFY(!chunks->isEnabled());
        window().findChild<QComboBox*>("schedule")->setCurrentText("Interleaved");
        type(chunks, "5");
        QCOMPARE(chunksOf(scenario().strategy), 5);
        type(find<QAbstractSpinBox>("cp"), "2");
        QCOMPARE(degrees(), "dp 2 × tp 4 × pp 4 × cp 2");
    }

    void equalLayersAreEditedTogether()
    {
        drop(scratch().write("config.json", R"({"model_type": "gemma2"})"));
        whenOpen<QDialog>([](QDialog& dialog) {
            const QList<QAbstractSpinBox*> widths = dialog.findChildren<QAbstractSpinBox*>("inner");
            for (QAbstractSpinBox* width : widths)
                type(width, QString::number(1000 * widths.size()));
            dialog.accept();
        });
        click(window().findChild<QToolButton*>("edit_model"));
        QCOMPARE(scenario().model.layers.size(), 26);
        for (const LayerGroup& group : scenario().model.layers)
            QCOMPARE(std::get<FeedForward>(group.blocks[1]).inner, 2000);
    }

    void itSaysWhatWasNotChecked()
    {
        unfoldSettings();
        QCOMPARE(headline("unchecked"), "");
        window().findChild<QAbstractButton*>("offload_optimizer")->click();
        Scenario other = scenario();
        other.cluster.groups.front().device = devicePreset("mi300x-192gb");
        window().document().edit(other, {});
        VERIFY_CONTAINS(headline("unchecked"),
                        "Not checked against measured runs: the mi300x-192gb, offloading with tp, offloading with pp.");
    }
};

SHARDSCOPE_SUITE(WindowTest)

} // namespace
} // namespace shardscope::test

#include "window_test.moc"
