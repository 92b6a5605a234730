#include "core/presets/scenario_file.h"
#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/report/report.h"

#include <QDir>
#include <QLabel>
#include <QProcess>
#include <QRegularExpression>
#include <QSettings>
#include <QTest>

#include <unistd.h>

namespace shardscope::test {
namespace {

QStringList copiesIn(const Scratch& scratch)
{
    return QDir(scratch.path("unsaved").c_str()).entryList({"*.json"});
}

/// In a shell that has first run `setUp`.
Outcome runAfter(const QString& setUp, const QString& arguments, const Scratch& scratch)
{
    QProcess shell;
    shell.setWorkingDirectory(scratch.path({}).c_str());
    shell.start("sh", {"-c", setUp + " \"$0\" " + arguments, SHARDSCOPE_PROGRAM});
    shell.waitForFinished(120000);
    return {shell.exitCode(), shell.readAllStandardOutput(), shell.readAllStandardError()};
}

class NothingLostTest : public WindowFixture {
    Q_OBJECT

private Q_SLOTS:
    void aFullDiskLeavesTheOldFileWhole_data()
    {
        QTest::addColumn<QString>("arguments");
        QTest::newRow("old.json") << "simulate --model gpt2 --save";
        QTest::newRow("old.trace") << "simulate --model gpt2 --trace";
        QTest::newRow("old.csv") << "search --model gpt2 --gpus 8 --out";
        QTest::newRow("old.png") << "plot memory --model gpt2 --out";
        QTest::newRow("old.pdf") << "report --model gpt2 --out";
    }

    void aFullDiskLeavesTheOldFileWhole()
    {
        QFETCH(QString, arguments);
        const Scratch folder;
        const std::string old = folder.write(QTest::currentDataTag(), "precious");
        const Outcome outcome = runAfter("ulimit -f 1; exec", arguments + ' ' + QTest::currentDataTag(), folder);
        QCOMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.errors, QTest::currentDataTag());
        QCOMPARE(readText(old), "precious");
        QCOMPARE(QDir(folder.path({}).c_str()).entryList(QDir::Files | QDir::Hidden).size(), 1);
    }

    void whatIsReadOnlyStaysAsItIs()
    {
        using std::filesystem::perms;
        const Scratch folder;
        const std::string inLocked = folder.write("locked/old.json", "precious");
        const std::string locked = folder.write("open/old.json", "precious");
        std::filesystem::permissions(locked, perms::owner_read);
        std::filesystem::permissions(folder.path("locked"), perms::owner_read | perms::owner_exec);
        // Permissions bind root only once it gives up its right to override them.
        const QString start =
            ::geteuid() == 0 ? "exec setpriv --bounding-set -dac_override --inh-caps -dac_override" : "exec";
        if (runAfter(start, "--version", folder).status != 0)
            QSKIP("root cannot give up its rights here");
        for (const std::string& path : {inLocked, locked}) {
            VERIFY_CONTAINS(
                runAfter(start, "simulate --model gpt2 --save " + QString::fromStdString(path), folder).errors,
                "ermission denied");
            QCOMPARE(readText(path), "precious");
        }
        std::filesystem::permissions(folder.path("locked"), perms::owner_all);
    }

    void unsavedWorkComesBackAfterACrash()
    {
        QSettings settings(scratch().path("settings.ini").c_str(), QSettings::IniFormat);
        const Scenario edited = scenarioOf("gpt2", 2, 1, 1, 8, 512);
        const QString path = scratch().path("plan.json").c_str();
        {
            MainWindow crashing(settings);
            crashing.document().saveAs(path);
            crashing.document().edit(edited, {});
            crashing.pin();
            VERIFY_SOON(copiesIn(scratch()).size() == 1);
            // Nothing is offered while its window runs; a question would block here.
            window().begin({});
            QVERIFY(scenario() != edited);
        }

        answerQuestion(QMessageBox::Cancel);
        window().begin({});
        QCOMPARE(copiesIn(scratch()).size(), 1);
        answerQuestion(QMessageBox::Open);
        window().begin({});
        QCOMPARE(scenario(), edited);
        QCOMPARE(window().document().attachments().pins.size(), 1);
        QCOMPARE(window().document().path(), path);
        QVERIFY(window().document().isModified());
        QCOMPARE(copiesIn(scratch()).size(), 1);

        answerQuestion(QMessageBox::Discard);
        QVERIFY(window().close());
        QVERIFY(copiesIn(scratch()).isEmpty());
    }

    void savingDropsTheCopy()
    {
        window().pin();
        VERIFY_SOON(copiesIn(scratch()).size() == 1);
        window().document().saveAs(scratch().path("plan.json").c_str());
        VERIFY_SOON(copiesIn(scratch()).isEmpty());
    }

    void closingDuringASearchAndAnImportIsClean()
    {
        std::string trace = R"({"traceEvents": [{})";
        for (int event = 0; event < 200000; ++event)
            trace += R"(,{"ph": "X", "cat": "kernel", "name": "gemm", "pid": 0, "tid": 7, "dur": 1, "ts": )" +
                     std::to_string(2 * event) + '}';
        const std::string path = scratch().write("trace.json", trace + "]}");

        QTest::failOnWarning(QRegularExpression("^(?!This plugin does not support)"));
        QSettings settings(scratch().path("other.ini").c_str(), QSettings::IniFormat);
        for (const int waitMs : {0, 40, 200}) {
            MainWindow closing(settings);
            closing.show();
            closing.document().reset(scenarioOf("llama-3.1-405b", 128, 8, 16, 2048, 8192), {});
            closing.showTab(Tab::Search);
            closing.sidePanels().show(Panel::WhatIf);
            QTest::qWait(waitMs);
            closing.files().open({path});
            QVERIFY(closing.isBusy());
            QVERIFY(closing.close());
        }
        QTest::qWait(50);
    }

    void namesStayLiteralInLabelsTipsAndFigures()
    {
        const std::string name = "<b>a&amp;b</b><img src=x>%1";
        Scenario named = scenarioOf("gpt2", 2, 2, 2, 8, 512);
        named.model.name = named.cluster.name = named.cluster.groups.front().device.name = named.stack.name = name;
        window().document().reset(named, {}, {{{name, named}}, 0, {}});
        for (const Tab tab : allOf<Tab>()) {
            window().showTab(tab);
            settle();
        }
        int showing = 0;
        for (const QWidget* widget : window().findChildren<QWidget*>()) {
            QVERIFY2(!widget->toolTip().contains("<img"), qPrintable(widget->toolTip()));
            if (const auto* label = qobject_cast<const QLabel*>(widget);
                label != nullptr && label->text().contains("<img")) {
                QCOMPARE(label->textFormat(), Qt::PlainText);
                ++showing;
            }
        }
        QVERIFY(showing > 0);

        const QString html = htmlOf(reportOn(named, window().document().attachments()));
        QVERIFY(!html.contains("<img") && html.contains(QString::fromStdString(name).toHtmlEscaped()));
        window().document().saveAs(scratch().path("p.json").c_str());
        for (const char* kind :
             {"timeline", "timelines", "compare", "mesh", "sweep", "scaling", "batch", "speedup", "profile"}) {
            QCOMPARE(
                runProgram(QStringLiteral("plot %1 p.json --size 1600x600 --out f.svg").arg(kind), scratch()).status,
                0);
            QVERIFY2(QString::fromStdString(readText(scratch().path("f.svg")))
                         .contains(QString::fromStdString(name).toHtmlEscaped()),
                     kind);
        }
    }
};

SHARDSCOPE_SUITE(NothingLostTest)

} // namespace
} // namespace shardscope::test

#include "recovery_test.moc"
