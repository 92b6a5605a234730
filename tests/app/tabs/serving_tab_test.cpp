#include "app/dialogs/budget_dialog.h"
#include "core/runs/serving_front.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/figures/runs/result_view.h"

#include <QClipboard>
#include <QMenu>
#include <QPushButton>
#include <QTest>

namespace shardscope::test {
namespace {

class ServingTabTest : public WindowFixture {
    Q_OBJECT

    void serve()
    {
        window().document().reset(serverOf("llama-3.1-70b", 8, 4), {});
        settle();
    }

    void enter(const char* name, const QString& text)
    {
        type(onPage<QWidget>(name), text);
        settle();
    }

private Q_SLOTS:
    void theFirstScreenShowsTheFront()
    {
        serve();
        auto* view = find<ResultView>("overview", "front");
        QVERIFY(view->isVisible() && !view->figure().isEmpty());
        QCOMPARE(headline("perToken").toStdString(), formatDuration(simulateStep(scenario()).totals.tokens.each));
        VERIFY_CONTAINS(message("verdict"), "Limited by the requests in flight");
    }

    void theLimitsAreTheDocumentsAndTheBestKeepsThem()
    {
        serve();
        press(Qt::Key_3);
        enter("serving-max-per-token", "20 ms");
        enter("serving-request-rate", "200");
        VERIFY_CONTAINS(headline("servingAnswer"), "Most per GPU within 20.0 ms per token");
        click(onPage<QPushButton>("loadBest"));
        VERIFY_NEAR(toSeconds(simulateStep(scenario()).totals.tokens.each), 0.0195, 0.026);
        click(onPage<QPushButton>("loadForRate"));
        QCOMPARE_GE(simulateStep(scenario()).samplesPerS(), 200);

        enter("serving-max-first-token", "soon");
        VERIFY_CONTAINS(headline("servingAnswer"), "soon");
        const Flags saved = window().document().attachments().budget;
        QCOMPARE(saved, (Flags{{"--max-per-token", "20 ms"}, {"--request-rate", "200"}}));
        QCOMPARE(BudgetDialog(saved, scenario()).flags(), saved);
    }

    void launchOffersTheServers()
    {
        serve();
        QList<QAction*> actions = window().findChild<QMenu*>("launch")->actions();
        actions.removeIf([](const QAction* action) { return !action->isVisible(); });
        QCOMPARE(actions.size(), 2);
        actions.back()->trigger();
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "--tp-size 8");
    }
};

SHARDSCOPE_SUITE(ServingTabTest)

} // namespace
} // namespace shardscope::test

#include "serving_tab_test.moc"
