#include "app/panels/lesson_page.h"
#include "app/panels/lesson_panel.h"
#include "core/syntax/text_file.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/controls/advice_bar.h"
#include "widgets/controls/stepper.h"
#include "widgets/figures/teaching/schedule_view.h"
#include "widgets/figures/teaching/sharding_figure.h"
#include "widgets/figures/teaching/stepped_view.h"
#include "widgets/figures/timeline/timeline_view.h"

#include <QLineEdit>
#include <QTabBar>
#include <QTest>
#include <QToolButton>

namespace shardscope::test {
namespace {

/// The middle of a pass's box.
QPoint pointOf(ScheduleView& view, PassPlace place)
{
    QRect box;
    for (int y = 0; y < view.height(); y += 4) {
        for (int x = 0; x < view.width(); x += 2) {
            if (view.figure().passAt(QPointF(x, y)) == place)
                box |= QRect(x, y, 1, 1);
        }
    }
    return box.center();
}

class TeachingTabsTest : public WindowFixture {
    Q_OBJECT

    QWidget* widget(const char* name) { return window().findChild<QWidget*>(name); }
    SteppedFigure& stepped() { return onPage<SteppedView>()->figure(); }
    QString frameTitle() { return stepped().titleOf(stepped().frame()).section(". ", -1); }

    QStringList figuresOnShow()
    {
        QStringList kinds;
        for (const FigureView* view : window().findChildren<FigureView*>()) {
            if (view->isVisible())
                kinds << QString::fromStdString(view->origin().kind);
        }
        return kinds;
    }

    LessonPage& begin(const char* lesson, int part)
    {
        window().sidePanels().show(Panel::Lessons);
        window().sidePanels().lessons().begin(lesson);
        LessonPage& page = window().sidePanels().lessons().page();
        page.turnTo(part < 0 ? page.partCount() + part : part);
        settle();
        return page;
    }

private Q_SLOTS:
    void aKnobRecutsTheOperationOnShow()
    {
        press(Qt::Key_T);
        while (frameTitle() != "Forward: MLP down" && widget("nextFrame")->isEnabled())
            click(widget("nextFrame"));
        const auto ownRows = [&] {
            return dynamic_cast<ShardingFigure&>(stepped())
                .sharding()
                ->steps[stepped().frame()]
                .inputs.at(1)
                .rows.own();
        };
        QCOMPARE(ownRows(), 28672.0 / 4);
        Q_EMIT window().findChild<Stepper*>("tp")->stepRequested(StepDirection::Up);
        settle();
        QCOMPARE(frameTitle(), "Forward: MLP down");
        QCOMPARE(ownRows(), 28672.0 / 8);
    }

    void aCollectivesSpanOpensItsRounds()
    {
        auto* timeline = find<TimelineView>("overview");
        timeline->setLanes(LanesShown::All);
        settle();
        for (int y = 0; y < timeline->height() && window().workspace().currentKind() != Tab::Tensors; y += 2)
            QTest::mouseDClick(timeline, Qt::LeftButton, {}, {timeline->width() / 2, y});
        settle();
        QCOMPARE(onPage<SteppedView>()->origin().kind, "collective");
        VERIFY_CONTAINS(frameTitle(), "round 1");
    }

    void aDraggedPassIsAnEditThatCanBeUndone()
    {
        press(Qt::Key_R);
        auto* view = onPage<ScheduleView>();
        QCOMPARE(toSeconds(view->figure().chart()->length), 3.0 * (16 + 4 - 1));
        // On the last stage, the first backward pass goes before its own forward pass.
        const QPoint target = pointOf(*view, {3, 0}) - QPoint(4, 0);
        QTest::mousePress(view, Qt::LeftButton, {}, pointOf(*view, {3, 1}));
        QMouseEvent drag(QEvent::MouseMove, target, view->mapToGlobal(target), Qt::NoButton, Qt::LeftButton, {});
        QApplication::sendEvent(view, &drag);
        QTest::mouseRelease(view, Qt::LeftButton, {}, target);
        settle();
        QVERIFY(view->figure().chart()->fault.has_value());
        VERIFY_CONTAINS(message("verdict"), "B1 on stage 3 waits for F1");
        press(Qt::Key_Z);
        QVERIFY(scenario().strategy.passOrder.empty());
        QVERIFY(!view->figure().chart()->fault);
    }

    void aStepShowsOnlyItsFigureAndItsControls()
    {
        begin("tensor-parallelism", 0);
        QCOMPARE(figuresOnShow(), QStringList{"sharding"});
        QVERIFY(widget("tp")->isVisible() && widget("tp")->isEnabled());
        QVERIFY(!widget("pp")->isVisible() && !widget("findSetting")->isVisible());
        window().document().leaveLesson();
        window().showTab(Tab::Overview);
        settle();
        QCOMPARE(figuresOnShow().size(), 5);
        QVERIFY(widget("pp")->isVisible() && window().workspace().tabs().isVisible());
    }

    void aChallengeLocksWhatMayNotChange()
    {
        begin("tensor-parallelism", -1);
        QVERIFY(!window().findChild<AdviceBar*>()->isVisible());
        QVERIFY(widget("pp")->isVisible() && !widget("pp")->isEnabled() && !widget("gpus")->isEnabled());
        for (int step = 0; step < 5; ++step)
            Q_EMIT window().findChild<Stepper*>("tp")->stepRequested(StepDirection::Down);
        QCOMPARE(scenario().strategy.dp, 16);
        QCOMPARE(scenario().strategy.pp, 1);
        QCOMPARE(deviceCount(scenario().cluster), 16);
    }

    void aLessonResumesWhereItWasLeft()
    {
        begin("overlap", 2);
        window().document().leaveLesson();
        VERIFY_CONTAINS(widget("overlap")->accessibleName(), "at 3 of 5");
        click(widget("overlap"));
        VERIFY_CONTAINS(widget("lessonProgress")->property("text").toString(), "3 of 5");
    }

    void aLessonsFileOpensIt()
    {
        scratch().write("s.json", readText(SHARDSCOPE_SOURCE_DIR "/resources/lessons/gpt3-13b-pipeline.json"));
        drop(scratch().write("own.md",
                             "# Mine\n\nShort.\n\n## Look\n\n```yaml\nscenario: s.json\nshow: schedule\n```\n\nSo.\n"));
        QVERIFY(window().document().isInLesson());
        QCOMPARE(figuresOnShow(), QStringList{"schedule"});
    }

    void aClickerAnswersAndThenMovesOn()
    {
        begin("tensor-parallelism", 0);
        press(Qt::Key_F5, {});
        QVERIFY(!widget("tp")->isVisible());
        press(Qt::Key_PageDown, {});
        QCOMPARE(scenario().strategy.tp, 2);
        QVERIFY(widget("lessonOutcome")->isVisible());
        press(Qt::Key_PageDown, {});
        QCOMPARE(frameTitle(), "Forward: MLP down");
        press(Qt::Key_PageUp, {});
        QCOMPARE(frameTitle(), "Forward: MLP up");
        press(Qt::Key_Escape, {});
        QVERIFY(widget("tp")->isVisible());
    }
};

SHARDSCOPE_SUITE(TeachingTabsTest)

} // namespace
} // namespace shardscope::test

#include "teaching_tabs_test.moc"
