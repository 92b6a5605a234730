#include "app/panels/lesson_panel.h"
#include "core/presets/scenario_file.h"
#include "core/syntax/text_file.h"
#include "tests/support/real_runs.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"

#include <QDir>
#include <QSettings>
#include <QTabBar>
#include <QTest>

namespace shardscope::test {
namespace {

/// The window keeps the user's scenario and its file through lessons, other files and other programs.
class OwnWorkTest : public WindowFixture {
    Q_OBJECT

    const Scenario m_saved = scenarioOf("gpt2", 2, 1, 1, 8, 512);
    const Scenario m_edited = scenarioOf("gpt2", 2, 2, 1, 8, 512);

    std::string plan() const { return scratch().path("plan.json"); }
    Scenario onDisk() const { return std::get<Scenario>(readInput(plan()).contents); }
    Document& document() { return window().document(); }

    void openAndEdit()
    {
        drop(scratch().write("plan.json", scenarioText(m_saved)));
        document().edit(m_edited, "edit");
    }

    void beginLesson()
    {
        press(Qt::Key_L);
        QVERIFY(window().sidePanels().lessons().begin("pipeline-bubble"));
        settle();
    }

    void crashWithAnEdit()
    {
        QSettings settings(scratch().path("settings.ini").c_str(), QSettings::IniFormat);
        MainWindow crashing(settings);
        crashing.document().reset(m_saved, scratch().write("plan.json", scenarioText(m_saved)).c_str());
        crashing.document().edit(m_edited, {});
        QVERIFY(crashing.sidePanels().lessons().begin("pipeline-bubble"));
        VERIFY_SOON(QDir(scratch().path("unsaved").c_str()).entryList({"*.json"}).size() == 1);
    }

private Q_SLOTS:
    void aLessonHasAScenarioOfItsOwn()
    {
        openAndEdit();
        window().pin();
        beginLesson();
        QCOMPARE(scenario().model.name, "gpt3-13b");
        QVERIFY(document().attachments().pins.empty());

        answerFileDialog(scratch().path("lesson.json"));
        press(Qt::Key_S);
        QCOMPARE(onDisk(), m_saved);
        QCOMPARE(std::get<Scenario>(readInput(scratch().path("lesson.json")).contents), scenario());

        press(Qt::Key_L);
        QCOMPARE(scenario(), m_edited);
        QCOMPARE(document().attachments().pins.size(), 1);
        QCOMPARE(document().path().toStdString(), plan());
        QVERIFY(window().isWindowModified());
        press(Qt::Key_Z);
        press(Qt::Key_Z);
        QCOMPARE(scenario(), m_saved);
    }

    void closingDuringALessonSavesTheUsersScenario()
    {
        openAndEdit();
        beginLesson();
        answerQuestion(QMessageBox::Save);
        QVERIFY(window().close());
        QCOMPARE(onDisk(), m_edited);
    }

    void aFileIsReadAfterTheQuestionIsAnswered()
    {
        openAndEdit();
        answerQuestion(QMessageBox::Save);
        drop(plan());
        QCOMPARE(onDisk(), m_edited);
        QCOMPARE(scenario(), m_edited);
        QVERIFY(!document().isModified());

        document().edit(m_saved, {});
        answerQuestion(QMessageBox::Discard);
        drop(plan());
        QCOMPARE(scenario(), m_edited);
    }

    void restoredWorkIsNotReplacedByItsOwnFile()
    {
        crashWithAnEdit();
        answerQuestion(QMessageBox::Open);
        window().begin({plan()});
        settle();
        QCOMPARE(scenario(), m_edited);
        QVERIFY(document().isModified());
        QCOMPARE(QDir(scratch().path("unsaved").c_str()).entryList({"*.json"}).size(), 1);
        press(Qt::Key_S);
        QCOMPARE(onDisk(), m_edited);
    }

    void aChangeSinceTheCrashIsNoticed()
    {
        crashWithAnEdit();
        scratch().write("plan.json", "theirs");
        answerQuestion(QMessageBox::Open);
        window().begin({});
        QVERIFY(document().hasFileChanged());
    }

    void savingAsksBeforeItReplacesAnotherProgramsChange()
    {
        openAndEdit();
        scratch().write("plan.json", "theirs");
        answerQuestion(QMessageBox::Cancel);
        QVERIFY(!window().files().save());
        QCOMPARE(readText(plan()), "theirs");

        answerQuestion(QMessageBox::Yes);
        QVERIFY(window().files().save());
        QCOMPARE(onDisk(), m_edited);
        // Our own save is no change: a question would block here.
        document().edit(m_saved, {});
        QVERIFY(window().files().save());
    }

    void aSecondFileWaitsForTheFirst()
    {
        window().files().open({scratch().write("trace.json", profilerTrace(0))});
        window().files().open({scratch().write("bad.json", "{")});
        window().files().open({example("llama-2-13b.config.json")});
        settle();
        QVERIFY(window().findChild<QWidget*>("trace") != nullptr);
        QCOMPARE(scenario().model.name, "llama-2-13b");
        VERIFY_CONTAINS(message("notice"), "bad.json");
    }

    void ofTwoModelsNeitherIsDropped()
    {
        const Scenario before = scenario();
        const std::string first = example("llama-2-13b.config.json");
        window().files().open({first, scratch().write("other.json", readText(first))});
        settle();
        VERIFY_CONTAINS(message("notice"), "is a second model");
        QCOMPARE(scenario(), before);
    }
};

SHARDSCOPE_SUITE(OwnWorkTest)

} // namespace
} // namespace shardscope::test

#include "open_and_save_test.moc"
