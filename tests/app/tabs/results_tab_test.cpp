#include "app/tabs/results_tab.h"
#include "core/runs/run_columns.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/controls/column_dialog.h"
#include "widgets/figures/runs/result_view.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTableView>
#include <QTest>
#include <QToolButton>

#include <sstream>

namespace shardscope::test {
namespace {

class ResultsWindowTest : public WindowFixture {
    Q_OBJECT

    template <class Widget>
    Widget* named(const char* name)
    {
        return onPage<Widget>(name);
    }

    QAbstractItemModel& rows() { return *find<QTableView>("results")->model(); }

    QString figureCsv()
    {
        std::ostringstream csv;
        named<ResultView>("result")->figure().writeCsv(csv);
        return QString::fromStdString(csv.str());
    }

    void choose(const char* box, const QString& text)
    {
        named<QComboBox>(box)->setCurrentText(text);
        settle();
    }

private Q_SLOTS:
    void filesShareOneTableWithAFacetForEachModel()
    {
        drop(scratch().write("runs.csv", twoModelsCsv()));
        drop(scratch().write("more.csv", gridCsv("c,1,10,1,1,1,1,0.001,10000,8e9\n")));
        QMenu* menu = named<QPushButton>("files")->menu();
        Q_EMIT menu->aboutToShow();
        menu->actions().last()->trigger();
        settle();
        QCOMPARE(rows().rowCount(), 10);
        QCOMPARE(rows().index(0, placeOf(RunColumn::Source)).data().toString(), "more.csv");
        QVERIFY(!find<QTableView>("results")->isColumnHidden(placeOf(RunColumn::Source)));
        QVERIFY(named<ResultView>("result")->isVisible());
        choose("subject", "b");
        QCOMPARE(rows().rowCount(), 3);
        QVERIFY(!named<ResultView>("result")->isVisible());
        choose("source", "more.csv");
        QCOMPARE(rows().rowCount(), 1);

        Q_EMIT menu->aboutToShow();
        menu->actions().at(0)->menu()->actions().last()->trigger();
        settle();
        QCOMPARE(rows().rowCount(), 9);
    }

    void theSpeedupFollowsTheFilterAndTheLimit()
    {
        drop(scratch().write("runs.csv", twoModelsCsv()));
        click(named<QToolButton>("show_speedup"));
        VERIFY_CONTAINS(figureCsv(), "a,D,3,Base");
        type(named<QLineEdit>("memoryLimit"), "28GB");
        settle();
        VERIFY_CONTAINS(figureCsv(), "a,D,2,Base");
        find<QLineEdit>("results", "filter")->setText("gpus>1");
        settle();
        VERIFY_CONTAINS(figureCsv(), "a,Hybrid,2,D");
    }

    void unpairedRowsAreListed()
    {
        drop(scratch().write("runs.csv", twoModelsCsv()));
        drop(scratch().write("measured.csv", gridCsv("a,1,10,1,1,1,1,0.2,50,8e9\n")));
        click(named<QToolButton>("show_accuracy"));
        VERIFY_CONTAINS(figureCsv(), "measured.csv,50,100,");
        VERIFY_CONTAINS(named<QPlainTextEdit>("unpaired")->toPlainText(), "8 rows without a partner");
    }

    void unfamiliarHeadersAreAskedAbout()
    {
        drop(scratch().write("theirs.csv", "Net,Replicas,Global batch,Step (ms),Notes\nm,4,64,500,x\n"));
        auto* dialog = window().findChild<ColumnDialog*>();
        QVERIFY(dialog != nullptr && dialog->isVisible());
        QCOMPARE(dialog->findChild<QComboBox*>("latency_unit")->currentText(), "ms");
        dialog->accept();
        settle();
        QCOMPARE(rows().index(0, placeOf(RunColumn::Throughput)).data().toString(), "128");
        QCOMPARE(rows().index(0, placeOf(columnOf(SettingId::Dp))).data().toString(), "4");
    }

    void benchmarksAndTheEngineBothGiveTheBatchFigure()
    {
        window().workspace().showResults().showFigure(ResultFigure::Batch);
        settle();
        VERIFY_CONTAINS(figureCsv(), "llama-3.1-70b,checkpoint+quantize,64,");
        drop(writeBenchmarks(scratch()));
        VERIFY_CONTAINS(figureCsv(), "bert,checkpoint,1,40,");
    }

    void aRowOfDistirsLoadsWithItsSetting()
    {
        drop(scratch().write("gpt2_dgx_simulated.csv", gridCsv("gpt3-xl,16,64,8,2,1,1,0.5,128,1e9\n")));
        Q_EMIT find<QTableView>("results")->clicked(rows().index(0, 0));
        settle();
        QVERIFY(scenario().stack.name == "distir" && scenario().cluster.name == "dgx2-v100");
        QVERIFY(scenario().workload.mode == Mode::Inference && scenario().workload.sequence == 8 &&
                scenario().strategy.tp == 2);
    }

    void aStudyRunsIsCancelledAndGoesOn()
    {
        drop(scratch().write("s.yaml", "jobs: [{name: g, job: grid, model: mlp-xs, gpus: 1..4, batch: 64}]\nfigures: "
                                       "[{figure: speedup, from: g, out: s.svg}]"));
        auto* button = named<QPushButton>("runStudy");
        button->click();
        QCOMPARE(button->text(), "Cancel");
        button->click();
        settle();
        VERIFY_CONTAINS(named<QLabel>("studySummary")->text(), "cancelled");
        QVERIFY(!std::filesystem::exists(scratch().path("s-results/s.svg")));
        click(button);
        QVERIFY(std::filesystem::exists(scratch().path("s-results/s.svg")));
        QCOMPARE(named<ResultView>("study-figure")->figure().title(), "Speedup by throughput");
        click(named<QPushButton>("openResults"));
        QCOMPARE(named<QComboBox>("source")->currentText(), "g.csv");
    }
};

SHARDSCOPE_SUITE(ResultsWindowTest)

} // namespace
} // namespace shardscope::test

#include "results_tab_test.moc"
