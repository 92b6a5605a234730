#include "app/main_window.h"
#include "core/io/presets.h"
#include "core/io/text_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "widgets/controls/stepper.h"
#include "widgets/figures/bar_views.h"
#include "widgets/figures/timeline_view.h"
#include "widgets/figures/tradeoff_view.h"
#include "widgets/qt_text.h"

#include <QAbstractSpinBox>
#include <QApplication>
#include <QComboBox>
#include <QDropEvent>
#include <QFileDialog>
#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QMimeData>
#include <QPushButton>
#include <QSettings>
#include <QTableView>
#include <QTest>
#include <QTimer>
#include <QToolButton>

namespace shardscope::test {
namespace {

/// Acts on the next modal dialog once it is open.
template <class Dialog, class Action>
void whenOpen(const Action& action)
{
    auto* timer = new QTimer(qApp);
    QObject::connect(timer, &QTimer::timeout, timer, [timer, action] {
        if (auto* dialog = qobject_cast<Dialog*>(QApplication::activeModalWidget())) {
            timer->stop();
            timer->deleteLater();
            action(*dialog);
        }
    });
    timer->start(5);
}

void type(QWidget* field, const QString& text)
{
    field->setFocus();
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClicks(field, text);
    QTest::keyClick(field, Qt::Key_Return);
}

void answerFileDialog(const std::string& path)
{
    whenOpen<QFileDialog>([path](QFileDialog& dialog) {
        // Set at once, since typing would raise the list of completions.
        auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
        name->setText(QString::fromStdString(path));
        QTest::keyClick(name, Qt::Key_Return);
    });
}

void answerQuestion(QMessageBox::StandardButton answer)
{
    whenOpen<QMessageBox>([answer](QMessageBox& box) { QTest::mouseClick(box.button(answer), Qt::LeftButton); });
}

/// Starts from the example: Llama 3.1 70B on 64 GPUs with dp 4, tp 4 and pp 4.
class WindowTest : public QObject {
    Q_OBJECT

    template <class Widget>
    Widget* find(const char* parent, const QString& name = {})
    {
        return m_window->findChild<QWidget*>(parent)->findChild<Widget*>(name);
    }

    const Scenario& scenario() { return m_window->document().scenario(); }
    QString degrees() { return QString::fromStdString(describeDegrees(scenario().strategy)); }
    QString headline(const char* name) { return m_window->findChild<QLabel*>(name)->text(); }
    QString message(const char* bar)
    {
        return m_window->findChild<MessageBar*>(bar)->isVisible() ? m_window->findChild<MessageBar*>(bar)->text() : "";
    }

    void settle()
    {
        QTRY_VERIFY_WITH_TIMEOUT(!m_window->isBusy(), 60000);
        QApplication::processEvents();
        m_window->repaint();
    }

    void click(QWidget* widget, QPointF position = {})
    {
        QTest::mouseClick(widget, Qt::LeftButton, {}, position.toPoint());
        settle();
    }

    void press(Qt::Key key, Qt::KeyboardModifiers modifiers = Qt::ControlModifier)
    {
        m_window->activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(m_window.get()));
        QTest::keyClick(m_window->windowHandle(), key, modifiers);
        settle();
    }

    void drop(const std::string& path)
    {
        QMimeData data;
        data.setUrls({QUrl::fromLocalFile(QString::fromStdString(path))});
        QDragEnterEvent enter({600, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QDropEvent release({600, 300}, Qt::CopyAction, &data, Qt::LeftButton, {});
        QApplication::sendEvent(m_window->windowHandle(), &enter);
        QApplication::sendEvent(m_window->windowHandle(), &release);
        settle();
    }

    std::unique_ptr<Scratch> m_scratch;
    std::unique_ptr<QSettings> m_settings;
    std::unique_ptr<MainWindow> m_window;

private Q_SLOTS:
    void init()
    {
        m_scratch = std::make_unique<Scratch>();
        m_settings = std::make_unique<QSettings>(m_scratch->path("settings.ini").c_str(), QSettings::IniFormat);
        m_window = std::make_unique<MainWindow>(*m_settings);
        m_window->setWindowState(Qt::WindowNoState);
        m_window->resize(1366, 768);
        m_window->show();
        QVERIFY(QTest::qWaitForWindowActive(m_window.get()));
        settle();
    }

    void cleanup()
    {
        m_window.reset();
        m_settings.reset();
    }

    void steppingADegreeRedrawsAndUndoes()
    {
        QCOMPARE(m_window->size(), QSize(1366, 768));
        const QString before = headline("stepTime");
        click(find<QToolButton>("pp", "up"));
        QCOMPARE(degrees(), "dp 2 × tp 4 × pp 8");
        QCOMPARE(headline("stepTime").toStdString(), formatDuration(simulate(scenario()).stepTime()));
        QCOMPARE(find<TimelineView>("overview")->figure().window().devices, 8);

        find<QAbstractSpinBox>("tp")->setFocus();
        press(Qt::Key_Down, {});
        QCOMPARE(degrees(), "dp 4 × tp 2 × pp 8");

        // With the focus still in the field, which has an undo of its own.
        press(Qt::Key_Z);
        press(Qt::Key_Z);
        QCOMPARE(scenario(), exampleScenario());
        QCOMPARE(headline("stepTime"), before);
        QVERIFY(!m_window->isWindowModified());
        press(Qt::Key_Y);
        QCOMPARE(degrees(), "dp 2 × tp 4 × pp 8");
    }

    void locksDecideWhatFollows()
    {
        click(find<QToolButton>("dp", "lock"));
        click(find<QToolButton>("tp", "up"));
        QCOMPARE(degrees(), "dp 4 × tp 8 × pp 2");
        click(find<QToolButton>("devices", "lock"));
        click(find<QToolButton>("pp", "up"));
        QCOMPARE(deviceCount(scenario().cluster), 4 * 8 * 3);
    }

    void aClickOnADotLoadsItsStrategy()
    {
        auto* view = find<TradeoffView>("overview");
        const std::vector<Run> runs = view->figure().table()->runs;
        const Run& dot = *std::ranges::find(runs, Style::D, &Run::style);
        click(view, view->figure().positionOf(dot).value());
        QCOMPARE(degrees(), "dp 64 × tp 1 × pp 1");
        QCOMPARE(headline("throughput").toStdString(), formatCompact(*dot.samplesPerS * 4096));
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
        const QPointF segment = bars->figure().rectOf({0, static_cast<int>(Kind::AllReduce)}).center();
        QTest::mouseMove(m_window->windowHandle(), bars->mapTo(m_window.get(), segment.toPoint()));
        QCOMPARE(find<TimelineView>("overview")->figure().highlight(), (Highlight{1, Kind::AllReduce}));
        VERIFY_CONTAINS(bars->figure().describeAt(segment), "AllReduce: ");
    }

    void aFigureExportsThroughItsButton()
    {
        answerFileDialog(m_scratch->path("bars.svg"));
        click(find<QToolButton>("breakdown", "export"));
        VERIFY_CONTAINS(QString::fromStdString(readText(m_scratch->path("bars.svg"))), ">Serialized</text>");
        answerFileDialog(m_scratch->path("timeline"));
        click(find<QToolButton>("timeline", "export"));
        QVERIFY(!QImage(m_scratch->path("timeline.png").c_str()).isNull());
    }

    void aScenarioIsSavedAndReopened()
    {
        type(m_window->findChild<QWidget*>("layers_per_stage"), "19,21,21,19");
        const Scenario saved = scenario();
        QCOMPARE(saved.strategy.layersPerStage, (std::vector{19, 21, 21, 19}));
        answerFileDialog(m_scratch->path("plan.json"));
        press(Qt::Key_S);
        QVERIFY(!m_window->isWindowModified());
        press(Qt::Key_N);
        QCOMPARE(scenario(), exampleScenario());
        answerFileDialog(m_scratch->path("plan.json"));
        press(Qt::Key_O);
        QCOMPARE(scenario(), saved);
        QCOMPARE(m_window->files().recentPaths(), QStringList{m_scratch->path("plan.json").c_str()});
    }

    void unsavedWorkIsNotLostWithoutAsking()
    {
        click(find<QToolButton>("tp", "up"));
        answerQuestion(QMessageBox::Cancel);
        QVERIFY(!m_window->close());
        answerQuestion(QMessageBox::Discard);
        QVERIFY(m_window->close());
    }

    void droppedModelsDriveTheSameControls()
    {
        drop(example("llama-2-13b.config.json"));
        QCOMPARE(m_window->findChild<QComboBox*>("model")->currentText(), "llama-2-13b");
        drop(example("llama-2-7b-a100-profiles"));
        QCOMPARE(scenario().cluster.name, "dgx-a100");
        VERIFY_CONTAINS(message("notice"), "hidden size of 4096");
        VERIFY_CONTAINS(message("verdict"), "synthetic");
        QVERIFY(!find<QToolButton>("tp", "up")->isEnabled());
        click(find<QToolButton>("tp", "down"));
        QCOMPARE(degrees(), "dp 8 × tp 2 × pp 4");
        QVERIFY(!find<TradeoffView>("overview")->figure().isEmpty());
    }

    void badInputLeavesTheScenarioAsItWas()
    {
        drop(m_scratch->write("cut <b>.json", "{\"model_type\": \"llama\", \"hid"));
        VERIFY_CONTAINS(message("notice"), "cut <b>.json: line 1");
        Scenario invalid = exampleScenario();
        invalid.strategy.tp = 3;
        drop(m_scratch->write("invalid.json", scenarioText(invalid)));
        VERIFY_CONTAINS(message("notice"), "tp 3 does not divide the 64 attention heads");
        QCOMPARE(scenario(), exampleScenario());
        QVERIFY(!m_window->isWindowModified());
        click(find<QPushButton>("notice"));
        QCOMPARE(scenario(), invalid);
    }

    void resultsSortFilterAndLoad()
    {
        drop(m_scratch->write(
            "runs.csv", "model_size,batch_size,dp_degree,hp_degree,pp_degree,num_microbatches,throughput,peak_memory\n"
                        "mlp-small,64,1,4,1,1,-64,-1\nmlp-small,64,2,1,2,4,90,1e9\nmlp-small,64,4,1,1,1,1000,2e9\n"));
        auto* table = find<QTableView>("results");
        const auto throughputs = [&] {
            QStringList cells;
            for (int row = 0; row < table->model()->rowCount(); ++row)
                cells << table->model()->index(row, 10).data().toString();
            return cells.join('|');
        };
        QVERIFY(table->isVisible());
        QCOMPARE(throughputs(), "1,000|90.0|");
        QHeaderView* header = table->horizontalHeader();
        click(header->viewport(), QPointF(header->sectionViewportPosition(10) + 15, 8));
        QCOMPARE(throughputs(), "90.0|1,000|");
        QTest::keyClicks(find<QLineEdit>("results", "filter"), "pp>1");
        QCOMPARE(throughputs(), "90.0");
        QCOMPARE(find<TradeoffView>("results")->figure().table()->runs.size(), 1U);
        click(table->viewport(), table->visualRect(table->model()->index(0, 1)).center());
        QCOMPARE(scenario().model.name, "mlp-small");
        QCOMPARE(degrees(), "dp 2 × tp 1 × pp 2");
        QCOMPARE(scenario().strategy.microBatch, 8);
    }

    void theModelAndTheHardwareCanBeEdited()
    {
        whenOpen<QDialog>([](QDialog& dialog) { type(dialog.findChild<QWidget*>("repeat"), "40"); });
        click(m_window->findChild<QWidget*>("edit_model"));
        QCOMPARE(layerCount(scenario().model), 40);
        QCOMPARE(scenario().model.name, "llama-3.1-70b (edited)");
        whenOpen<QDialog>([](QDialog& dialog) { type(dialog.findChild<QWidget*>("memory_bytes"), "16"); });
        click(m_window->findChild<QWidget*>("edit_cluster"));
        VERIFY_CONTAINS(headline("peakMemory"), "of 16 GiB");
        QCOMPARE(scenario().cluster.groups[0].insideNode, exampleScenario().cluster.groups[0].insideNode);
        whenOpen<QDialog>([](QDialog& dialog) {
            QTest::keyClicks(dialog.findChild<QWidget*>("device_preset"), "b");
            dialog.accept();
        });
        click(m_window->findChild<QWidget*>("edit_cluster"));
        QCOMPARE(scenario().cluster.groups[0].device, devicePreset("b200-180gb"));
    }

    void theNewestRequestWins()
    {
        Scenario huge = scenario();
        huge.workload.globalBatch = 1 << 18;
        m_window->document().edit(huge, "a step that is simulated in the background");
        QVERIFY(m_window->isBusy());
        m_window->document().history().undo();
        const QString expected = headline("stepTime");
        settle();
        QTest::qWait(300);
        QCOMPARE(headline("stepTime"), expected);
        QCOMPARE(find<TradeoffView>("overview")->figure().table()->runs.front().globalBatch, 64);
    }

    void everyControlExplainsItself()
    {
        for (const QWidget* control : m_window->centralWidget()->findChildren<QWidget*>()) {
            const bool isControl = control->inherits("QAbstractButton") || control->inherits("QAbstractSpinBox") ||
                                   control->inherits("QComboBox");
            if (isControl && control->isVisible())
                QVERIFY2(!control->toolTip().isEmpty() && !control->accessibleName().isEmpty(),
                         qPrintable(control->objectName()));
        }
    }

    void everyStrategyFieldHasAControl()
    {
        Strategy strategy;
        for (const Field& field : fieldsOf(strategy))
            QVERIFY2(m_window->findChild<QWidget*>(toQt(field.key)) != nullptr, field.key.data());

        auto* chunks = m_window->findChild<QAbstractSpinBox*>("chunks");
        QVERIFY(!chunks->isEnabled());
        m_window->findChild<QComboBox*>("schedule")->setCurrentText("Interleaved");
        type(chunks, "5");
        QCOMPARE(chunksOf(scenario().strategy), 5);
        type(find<QAbstractSpinBox>("cp"), "2");
        QCOMPARE(degrees(), "dp 2 × tp 4 × pp 4 × cp 2");
    }

    void equalLayersAreEditedTogether()
    {
        drop(m_scratch->write("config.json", R"({"model_type": "gemma2"})"));
        whenOpen<QDialog>([](QDialog& dialog) {
            const QList<QAbstractSpinBox*> widths = dialog.findChildren<QAbstractSpinBox*>("inner");
            for (QAbstractSpinBox* width : widths)
                type(width, QString::number(1000 * widths.size()));
            dialog.accept();
        });
        click(m_window->findChild<QToolButton*>("edit_model"));
        QCOMPARE(scenario().model.layers.size(), 26);
        for (const LayerGroup& group : scenario().model.layers)
            QCOMPARE(std::get<FeedForward>(group.blocks[1]).inner, 2000);
    }

    void itSaysWhatWasNotChecked()
    {
        QCOMPARE(message("unchecked"), "");
        m_window->findChild<QAbstractButton*>("offload_optimizer")->click();
        Scenario other = scenario();
        other.cluster.groups.front().device = devicePreset("mi300x-192gb");
        m_window->document().edit(other, {});
        VERIFY_CONTAINS(message("unchecked"), "Not checked against measured runs: the mi300x-192gb, offloading.");
    }

    void theAccuracyTabShowsTheBuiltInRunsOrTheUsers()
    {
        press(Qt::Key_3);
        VERIFY_CONTAINS(headline("accuracySummary"), "449 runs of the built-in table");
        QVERIFY(!m_window->findChild<FigureView*>("accuracy-memory")->figure().isEmpty());
        drop(m_scratch->write(
            "mine.csv",
            "layers,hidden,ffn_hidden,heads,vocab,seq_len,gpu,dp,tp,pp,micro_batch,global_batch,step_time_s\n"
            "12,768,3072,12,50257,1024,a100-40gb,8,1,1,8,64,0.1\n"));
        VERIFY_CONTAINS(headline("accuracySummary"), "1 run of mine.csv");
        QVERIFY(!m_window->findChild<FigureView*>("accuracy-time")->figure().isEmpty());
        QVERIFY(m_window->findChild<FigureView*>("accuracy-memory")->figure().isEmpty());
    }
};

const bool registered = registerSuite<WindowTest>(__FILE__);

} // namespace
} // namespace shardscope::test

#include "window_test.moc"
