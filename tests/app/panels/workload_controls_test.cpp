#include "core/presets/presets.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/figures/runs/tradeoff_view.h"
#include "widgets/figures/step/step_views.h"
#include "widgets/figures/timeline/timeline_view.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLabel>
#include <QSpinBox>
#include <QTabBar>
#include <QTest>
#include <QToolButton>

namespace shardscope::test {
namespace {

class WorkloadsWindowTest : public WindowFixture {
    Q_OBJECT

    QComboBox* box(const char* name) { return window().findChild<QComboBox*>(name); }

    void choose(const char* name, const QString& text)
    {
        const int index = box(name)->findText(text);
        QVERIFY(index >= 0);
        box(name)->setCurrentIndex(index);
        Q_EMIT box(name)->activated(index);
        settle();
    }

private Q_SLOTS:
    void madMaxFilesAreDroppedAndThenTurned()
    {
        unfoldSettings();
        const std::vector<std::string> files = MadMaxTexts().write(scratch());
        drop(files[2]);
        VERIFY_CONTAINS(message("notice"), "Open the model that it was written for");
        drop(files[1]);
        VERIFY_CONTAINS(message("notice"), "it waits");
        drop(files[0]);
        // As worked out in core/madmax_files.
        QCOMPARE(headline("stepTime"), "43.6 ms");
        QCOMPARE(message("notice"), "");
        QVERIFY(!box("transformer_parallel")->isVisible());
        QCOMPARE(box("embedding_parallel")->currentText(), "shard");
        QCOMPARE(find<TradeoffView>("overview")->figure().table()->runs.size(), 4 * 9);

        // 0.32 + 8 + 4 forward; then the top MLP's 8, and its last sum, the exchange and two more sums in the queue.
        choose("mlp_parallel", "ddp");
        QCOMPARE(headline("stepTime"), "30.5 ms");
        choose("mlp_parallel", "tp");
        choose("mlp_across", "fsdp");
        QCOMPARE(degrees(), "dp 2 × tp 4 × pp 1");
        QVERIFY(!box("zero")->isEnabled());

        const QString flat = headline("stepTime");
        choose("costs", "Detailed");
        QCOMPARE(box("stack")->currentText(), "default");
        QVERIFY(headline("stepTime") != flat);
        press(Qt::Key_Z);
        QCOMPARE(headline("stepTime"), flat);
    }

    void eachModeShowsItsOwnControlsAndFigures()
    {
        unfoldSettings();
        for (const char* section : {"workload", "frozen", "savers", "offloading", "pipeline"})
            window().findChild<QAbstractButton*>(section)->setChecked(true);
        const auto isShown = [this](const char* name) { return window().findChild<QWidget*>(name)->isVisible(); };
        QVERIFY(!isShown("lora_rank") && !isShown("new_tokens") && !isShown("perToken"));
        choose("mode", "Fine-tuning");
        QVERIFY(isShown("lora_rank") && isShown("freeze_head") && !isShown("freeze_bottom_mlp"));
        window().findChild<QCheckBox*>("freeze_embedding")->setChecked(true);
        QVERIFY(scenario().workload.frozen.embedding);

        choose("schedule", "ZB-V");
        choose("mode", "Inference");
        QVERIFY(serves(scenario()) && scenario().strategy.schedule == Schedule::OneForwardOneBackward);
        window().showTab(Tab::Schedule);
        QVERIFY(!box("labSchedule")->isEnabled());
        window().showTab(Tab::Overview);
        choose("batching", "One static batch");
        QVERIFY(isShown("new_tokens") && !isShown("lora_rank") && !box("recompute")->isEnabled());
        window().findChild<QSpinBox*>("new_tokens")->setValue(16);
        settle();
        QCOMPARE(headline("perToken").toStdString(), formatDuration(simulateStep(scenario()).totals.tokens.each));

        const TradeoffFigure& scatter = find<TradeoffView>("overview")->figure();
        click(find<QToolButton>("overview", "latency"));
        QCOMPARE(scatter.title(), "Memory vs latency");
        choose("mode", "Training");
        QCOMPARE(scatter.title(), "Memory vs latency");
    }

    void theTrainingPlanIsBackAfterInference()
    {
        unfoldSettings();
        const Scenario training = scenario();
        QVERIFY(training.strategy.zero != Zero::Off);
        choose("mode", "Inference");
        const Scenario serving = scenario();
        choose("mode", "Training");
        QVERIFY(scenario() == training);

        choose("mode", "Inference");
        window().document().reset(serving, {});
        choose("mode", "Training");
        QCOMPARE(scenario().strategy.zero, Zero::Off);
    }

    void streamsOpenInATabOfTheirOwn()
    {

        drop(scratch().write(
            "run.json", "{\"computation_stream\": [{\"name\": \"EMB_f.\", \"t_start\": 0, \"t_end\": 2}],"
                        "\"communication_stream\": [{\"name\": \"EMB_f_c_all2all.\", \"t_start\": 1, \"t_end\": 4}]}"));
        QCOMPARE(window().workspace().currentKind(), Tab::Trace);
        VERIFY_CONTAINS(find<QLabel>("trace", "traceSummary")->text(), "2 spans over 4.00 s");
        QVERIFY(!find<TimelineView>("trace")->figure().isEmpty() && !find<BreakdownView>("trace")->figure().isEmpty());
        QCOMPARE(scenario(), exampleScenario());
    }
};

SHARDSCOPE_SUITE(WorkloadsWindowTest)

} // namespace
} // namespace shardscope::test

#include "workload_controls_test.moc"
