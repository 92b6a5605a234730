#include "tests/support/program.h"
#include "tests/support/real_runs.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/controls/summary_card.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/figures/timeline/timeline_view.h"

#include <QAccessible>
#include <QComboBox>
#include <QDockWidget>
#include <QJsonDocument>
#include <QJsonValue>
#include <QLineEdit>
#include <QPushButton>
#include <QTabBar>
#include <QTableView>
#include <QTest>
#include <QTextBrowser>
#include <QToolButton>

namespace shardscope::test {
namespace {

class DocumentsTest : public WindowFixture {
    Q_OBJECT

    QStringList documents()
    {
        QStringList names;
        const QTabBar& tabs = window().workspace().tabs();
        for (int index = static_cast<int>(Tab::Results); index < tabs.count(); ++index)
            names << tabs.tabText(index);
        return names;
    }

    QString summary(const QString& caption) { return onPage<SummaryCard>()->valueOf(caption); }
    bool showsPlan() { return window().findChild<QWidget*>("planSummary")->isVisible(); }

private Q_SLOTS:
    void whatIsHiddenIsNotMadeAtTheStart()
    {
        // The overview's four, a server's front in the place of one of them, and the Compare tab's.
        QCOMPARE(window().findChildren<FigureView*>().size(), 6);
        QVERIFY(window().findChildren<QDockWidget*>().isEmpty());
        press(Qt::Key_2);
        QVERIFY(!onPage<TimelineView>()->figure().isEmpty());
    }

    void eachDocumentHasATabAndASummary()
    {
        drop(scratch().write("runs.csv", twoModelsCsv()));
        QCOMPARE((QStringList{summary("Runs"), summary("Models"), summary("Failed")}), (QStringList{"9", "2", "1"}));
        drop(scratch().write("more.csv", gridCsv("c,1,10,1,1,1,1,0.05,200,8e9\n")));
        QCOMPARE(summary("Best, samples/s"), "200");
        drop(scratch().write("rank0.json", profilerTrace(0)));
        // Kernels run for 45 + 10 + 80 of its 200 µs.
        QCOMPARE((QStringList{summary("Traced time"), summary("Compute")}), (QStringList{"200 µs", "67.5%"}));
        QVERIFY(!showsPlan());
        drop(scratch().write("other.json", profilerTrace(0, 5000)));
        drop(scratch().write("s.yaml", "jobs: [{name: g, job: grid, model: mlp-xs, gpus: 2, batch: 64}]"));
        QCOMPARE(summary("Jobs and figures"), "1");
        drop(writeProfiles(scratch()));
        QCOMPARE(summary("Cells"), "2");
        QVERIFY(!showsPlan());
        QCOMPARE(documents(), (QStringList{"runs.csv", "more.csv", "rank0.json", "other.json", "s.yaml", "Profiles"}));

        drop(scratch().path("runs.csv"));
        QCOMPARE(summary("Runs"), "9");
        QCOMPARE(documents().size(), 6);
        for (int left = 5; left >= 0; --left) {
            window().workspace().tabs().setCurrentIndex(static_cast<int>(Tab::Results));
            press(Qt::Key_W);
            QCOMPARE(documents().size(), left);
        }
        press(Qt::Key_W);
        QVERIFY(showsPlan());
    }

    void aMeasuredAndASimulatedFileOpenOnTheirAccuracy()
    {
        drop(scratch().write("simulated.csv", twoModelsCsv()));
        drop(scratch().write("measured.csv", gridCsv("a,1,10,1,1,1,1,0.125,80,8e9\n")));
        QCOMPARE(documents(), QStringList{"2 tables"});
        QCOMPARE(window().workspace().currentKind(), Tab::Accuracy);
        QCOMPARE(summary("Mean error"), "25.0%"); // 100 against 80
    }

    void papayasBenchmarksOpenByMethod()
    {
        drop(writeBenchmarks(scratch()));
        QVERIFY(onPage<QToolButton>("show_batch")->isChecked());
        QVERIFY(hasItem(onPage<ResultView>()->figure().shownLegend(lightTheme()), "checkpoint", &LegendEntry::label));
    }

    void everyAccuracyIsInTheSameView()
    {
        press(Qt::Key_7);
        QCOMPARE(documents(), QStringList{"Published runs"});
        QCOMPARE(onPage<QTableView>()->model()->rowCount(), 449);
        const QJsonDocument told =
            QJsonDocument::fromJson(runProgram("plot accuracy --json --out a.png", scratch()).out.toUtf8());
        QCOMPARE(summary("Mean error").toStdString(), formatPercent(told["mean_error"].toDouble()));
        onPage<QComboBox>("measure")->setCurrentText("Peak memory");
        settle();
        QVERIFY(!onPage<ResultView>()->figure().isEmpty());

        drop(scratch().write(
            "mine.csv",
            "layers,hidden,ffn_hidden,heads,vocab,seq_len,gpu,dp,tp,pp,micro_batch,global_batch,step_time_s\n"
            "12,768,3072,12,50257,1024,a100-40gb,8,1,1,8,64,0.1\n"
            "12,768,3072,12,50257,1024,a100-40gb,4,2,1,8,64,0.2\n"));
        QVERIFY(onPage<QToolButton>("show_accuracy")->isChecked());
        QCOMPARE(summary("Pairs"), "2");
        type(onPage<QLineEdit>("filter"), "tp=2");
        settle();
        QCOMPARE(summary("Pairs"), "1");
    }

    void helpHasTheGuideWithItsLinks()
    {
        press(Qt::Key_F1, {});
        auto* pages = onPage<QTextBrowser>();
        VERIFY_CONTAINS(pages->toPlainText(), "Plan a run");
        QVERIFY(
            !pages->document()->resource(QTextDocument::ImageResource, QUrl("window.png")).value<QImage>().isNull());
        // Tab goes to the first link, which is to the list of controls.
        pages->setFocus();
        press(Qt::Key_Tab, {});
        press(Qt::Key_Return, {});
        QCOMPARE(pages->source().fileName(), "window.md");
        click(onPage<QPushButton>("manualBack"));
        QCOMPARE(pages->source().fileName(), "guide.md");
    }

    /// As a screen reader is told of them.
    void whateverTakesTheFocusHasANameAndARole()
    {
        drop(scratch().write("runs.csv", twoModelsCsv()));
        drop(scratch().write("rank0.json", profilerTrace(0)));
        for (const Panel panel : allOf<Panel>())
            window().sidePanels().show(panel);
        for (const Tab tab : allOf<Tab>()) {
            window().showTab(tab);
            settle();
            checkNamesAndRoles();
        }
    }

private:
    void checkNamesAndRoles()
    {
        for (QWidget* widget : window().findChildren<QWidget*>()) {
            const bool isPart = widget->focusProxy() != nullptr || widget->window() != &window() ||
                                widget->parentWidget()->focusProxy() == widget;
            if (!widget->isVisible() || (widget->focusPolicy() & Qt::TabFocus) == 0 ||
                (isPart && widget->accessibleName().isEmpty()))
                continue;
            const QAccessibleInterface* told = QAccessible::queryAccessibleInterface(widget);
            const QString where = widget->metaObject()->className() + (' ' + widget->objectName());
            QVERIFY2(!(told->text(QAccessible::Name) + widget->accessibleName()).isEmpty(), qPrintable(where));
            QVERIFY2(widget->focusProxy() != nullptr || told->role() != QAccessible::Client, qPrintable(where));
        }
    }
};

SHARDSCOPE_SUITE(DocumentsTest)

} // namespace
} // namespace shardscope::test

#include "documents_test.moc"
