#include "app/dialogs/budget_dialog.h"
#include "app/tabs/search_tab.h"
#include "core/explore/short_list.h"
#include "core/presets/presets.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/figures/runs/tradeoff_view.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QPushButton>
#include <QSpinBox>
#include <QTableView>
#include <QTableWidget>
#include <QTest>
#include <QToolButton>
#include <QTreeWidget>

namespace shardscope::test {
namespace {

class SearchTabTest : public WindowFixture {
    Q_OBJECT

    void searchOn(const Scenario& scenario)
    {
        window().document().reset(scenario, {});
        press(Qt::Key_3);
    }

    void searchSmall() { searchOn(scenarioOf("llama-3.1-8b", 4, 2, 1, 16, 2048)); }

    void enter(const char* name, const QString& text)
    {
        type(find<QWidget>("search", name), text);
        settle();
    }

    TradeoffFigure& figure() { return find<TradeoffView>("search")->figure(); }
    const std::vector<Run>& runs() { return figure().scatter()->table->runs; }
    QString summary() { return headline("searchSummary"); }

private Q_SLOTS:
    void theShortListLoadsPinsAndLaunches()
    {
        searchSmall();
        const std::vector<ListedPlan> plans =
            shortListOf(scenario(), *figure().scatter()->table, Objective::Throughput);
        QCOMPARE(headline("planTitle1"), QString::fromStdString(titleOf(plans.at(1), 1)));
        QCOMPARE(headline("whyNot"), QString::fromStdString(whyNot(scenario(), plans[0].scenario)));
        QVERIFY(!find<QTreeWidget>("search")->isVisible());
        click(find<QToolButton>("search", "showCounts"));
        QVERIFY(find<QTreeWidget>("search")->isVisible());

        click(find<QToolButton>("search", "planPin1"));
        QVERIFY(window().document().attachments().pins.at(0).scenario == plans[1].scenario);
        find<QToolButton>("search", "planLaunch0")->menu()->actions().first()->trigger();
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "written by Shardscope");
        click(find<QToolButton>("search", "planLoad0"));
        QCOMPARE(runOf(simulateStep(scenario())), plans[0].run);
        QCOMPARE(headline("whyNot"), "");
    }

    void theBudgetIsTheDocumentsAndComparesClusters()
    {
        searchSmall();
        whenOpen<BudgetDialog>([](BudgetDialog& dialog) {
            dialog.findChild<QLineEdit*>("tokens")->setText("100B");
            dialog.findChild<QLineEdit*>("failures")->setText("0");
            dialog.accept();
        });
        window().editBudget();
        settle();
        QCOMPARE(find<QLineEdit>("search", "tokens")->text(), "100B");
        VERIFY_NEAR(headline("days").toDouble(), 100e9 / simulateStep(scenario()).tokensPerS() / 86400, 0.005);

        press(Qt::Key_4);
        click(onPage<QToolButton>("showClusters"));
        onPage<QLineEdit>("comparedClusters")->setText("dgx-a100, dgx-h100");
        click(onPage<QPushButton>("compareClusters"));
        VERIFY_CONTAINS(headline("clustersAnswer"), "Fastest and cheapest: 8 GPUs of dgx-h100");
        Q_EMIT onPage<QTableWidget>("clusterOptions")->cellActivated(0, 0);
        QCOMPARE(scenario().cluster.name, "dgx-a100");
    }

    void itFindsWhatTheLibraryFindsAndLoadsIt()
    {
        searchSmall();
        const std::vector<Run> expected = search(scenario(), {}).table.runs;
        QVERIFY(runs() == expected);
        const Run& best = expected[bestFirst(expected).front()];
        VERIFY_CONTAINS(summary(), QString::fromStdString(describeInFull(best)));

        const std::shared_ptr<const RunTable> before = figure().table();
        auto* table = find<QTableView>("search");
        click(table->viewport(), table->visualRect(table->model()->index(0, placeOf(RunColumn::StepTime))).center());
        QCOMPARE(runOf(simulateStep(scenario())), best);
        QCOMPARE(figure().table(), before);

        const Run& smallest = expected[bestFirst(expected, Objective::Memory).front()];
        find<QComboBox>("search", "subset")->setCurrentText("Pareto front");
        settle();
        auto* view = find<TradeoffView>("search");
        const QPoint dot = figure().positionOf(smallest).value().toPoint();
        const Run& pointed = expected[figure().runAt(dot).value()];
        click(view, dot);
        QCOMPARE(runOf(simulateStep(scenario())), pointed);
        QVERIFY(pointed != best);
    }

    void cancelKeepsWhatWasFound()
    {
        window().document().reset(scenarioOf("llama-3.1-405b", 64, 8, 16, 2048, 8192), {});
        window().showTab(Tab::Search);
        VERIFY_SOON(!figure().isEmpty());
        VERIFY_CONTAINS(summary(), "so far");
        const std::size_t streamed = runs().size();
        click(find<QPushButton>("search", "startOrCancel"));
        QVERIFY(runs().size() >= streamed);
        VERIFY_CONTAINS(summary(), "stopped early");
        QCOMPARE(find<QPushButton>("search", "startOrCancel")->text(), "Search");
    }

    void limitsNarrowTheSearchAndMistakesKeepIt()
    {
        searchSmall();
        click(find<QToolButton>("search", "showLimits"));
        enter("limit_tp", "2..4");
        enter("limit_gpus", "4,8");
        QVERIFY(std::ranges::all_of(runs(), [](const Run& run) { return run.tp == 2 || run.tp == 4; }));
        QCOMPARE(runs().front().gpus(), 4);
        QCOMPARE(runs().back().gpus(), 8);
        const std::shared_ptr<const RunTable> before = figure().table();
        enter("limit_pp", "many");
        VERIFY_CONTAINS(summary(), "\"many\" is not a whole number");
        QCOMPARE(figure().table(), before);
    }

    void objectivesRankWithoutANewSearch()
    {
        searchSmall();
        const std::size_t count = runs().size();
        enter("tokens", "1T");
        enter("price", "2");
        find<QComboBox>("search", "objective")->setCurrentText("Lowest cost");
        settle();
        QCOMPARE(figure().title(), "Memory vs cost");
        VERIFY_CONTAINS(summary(), "days, costing");
        QCOMPARE(runs().size(), count);
        enter("headroom", "50");
        QCOMPARE(figure().table()->usableBytes(), devicePreset("h100-80gb").memoryBytes / 2);
    }

    void whenNothingFitsItSaysHowManyGpusWould()
    {
        Scenario tight = scenarioOf("llama-3.1-70b", 1, 1, 1, 4, 4096);
        tight.cluster.groups.front().device.memoryBytes = 24 * bytesPerGiB;
        searchOn(tight);
        VERIFY_CONTAINS(summary(), "Nothing fits. The closest needs");
        VERIFY_CONTAINS(summary(), "GPUs would do");
        QVERIFY(!figure().isEmpty());
    }

    void theScatterZoomsFiltersAndColours()
    {
        searchSmall();
        auto* view = find<TradeoffView>("search");
        const Run best = runs()[bestFirst(runs()).front()];
        const Run smallest = runs()[bestFirst(runs(), Objective::Memory).front()];
        const QPoint at = figure().positionOf(best).value().toPoint();
        QTest::mousePress(view, Qt::LeftButton, {}, at - QPoint(20, 20));
        QTest::mouseMove(view, at + QPoint(20, 20));
        QTest::mouseRelease(view, Qt::LeftButton, {}, at + QPoint(20, 20));
        settle();
        QVERIFY(figure().positionOf(best) && !figure().positionOf(smallest));
        QCOMPARE(degrees(), "dp 4 × tp 2 × pp 1");
        click(find<QToolButton>("search", "showAll"));
        QVERIFY(figure().positionOf(smallest));

        const bool wasLogarithmic = figure().isLogarithmic(Qt::Vertical);
        click(find<QToolButton>("search", "log_y"));
        QCOMPARE(figure().isLogarithmic(Qt::Vertical), !wasLogarithmic);

        enter("filter", "tp>=4 offload=none");
        find<QComboBox>("search", "colour")->setCurrentText("tp");
        settle();
        QCOMPARE(figure().scatter()->colours, (std::vector<std::string>{"4", "8"}));
        for (const std::size_t row : figure().scatter()->rows)
            QVERIFY(!runs()[row].details.value().options->offload.any());
    }

    void resultsAreSavedAndReopened()
    {
        searchSmall();
        answerFileDialog(scratch().path("found.csv"));
        click(find<QPushButton>("search", "saveRuns"));
        drop(scratch().path("found.csv"));
        const auto* reopened = find<TradeoffView>("results");
        QVERIFY(reopened->isVisible());
        QVERIFY(find<TradeoffView>("results")->figure().table()->runs == runs());
    }
};

SHARDSCOPE_SUITE(SearchTabTest)

} // namespace
} // namespace shardscope::test

#include "search_tab_test.moc"
