#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/real_runs.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/figures/timeline/timeline_view.h"

#include <QClipboard>
#include <QJsonDocument>
#include <QJsonValue>
#include <QPainter>
#include <QTest>
#include <QToolButton>
#include <QTreeWidget>

#include <fmt/format.h>

namespace shardscope::test {
namespace {

class TimelineWindowTest : public WindowFixture {
    Q_OBJECT

    TimelineView& view() { return *find<TimelineView>("overview"); }
    TimelineFigure& figure() { return view().figure(); }

    void drag(QPointF from, QPointF to, Qt::KeyboardModifiers modifiers = {})
    {
        QTest::mousePress(&view(), Qt::LeftButton, modifiers, from.toPoint());
        QTest::mouseMove(&view(), to.toPoint());
        QTest::mouseRelease(&view(), Qt::LeftButton, modifiers, to.toPoint());
        settle();
    }

    QPointF onMinimap(double share)
    {
        const QRectF strip = figure().minimap().rect();
        return {strip.left() + share * strip.width(), strip.center().y()};
    }

    double shareAt(Duration time) { return toSeconds(time) / toSeconds(figure().timeline()->length); }

    /// On the first stage's third forward pass.
    QPointF onAPass()
    {
        const Timeline& timeline = *figure().timeline();
        const Clip& clip = timeline.devices.front().computation.tracks.front().clips[2];
        return figure().layout()->rectOf(timeline.extentOf(clip), figure().layout()->computationRect(0)).center();
    }

    QStringList legend()
    {
        const std::vector<QString> labels = mapped(figure().shownLegend(lightTheme()), &LegendEntry::label);
        return {labels.begin(), labels.end()};
    }

private Q_SLOTS:
    void itOpensOnPassesAndZoomsDownToKernels()
    {
        QCOMPARE(figure().depth(), Depth::Passes);
        VERIFY_CONTAINS(figure().describeAt(onAPass()), "forward pass of micro-batch 3");
        QVERIFY(legend().contains("Forward") && !legend().contains("GEMM"));
        for (int step = 0; step < 10; ++step)
            QTest::keyClick(&view(), Qt::Key_Plus);
        settle();
        QCOMPARE(figure().depth(), Depth::PassesOverKernels);
        QVERIFY(legend().contains("GEMM") && legend().contains("Attention"));
        // The last stage is never idle in the middle of the step.
        const QRectF row = figure().layout()->computationRect(3);
        VERIFY_CONTAINS(figure().describeAt({row.center().x(), row.top() + 2}), "operations");
        VERIFY_CONTAINS(figure().describeAt({row.center().x(), row.bottom() - 2}), ", layer ");
    }

    void theRowsOfCommunicationAreNamed()
    {
        QCOMPARE(runProgram("plot timeline --model gpt2 --dp 2 --tp 2 --pp 2 --size one-column --out t.svg", scratch())
                     .status,
                 0);
        const QString svg = QString::fromStdString(readText(scratch().path("t.svg")));
        for (const char* row : {">compute<", ">tp<", ">dp<", ">pp<"})
            QCOMPARE(svg.count(row), 2);
    }

    void theMinimapZoomsAndPans()
    {
        drag(onMinimap(0.2), onMinimap(0.3));
        VERIFY_NEAR(shareAt(figure().window().time.start), 0.2, 0.01);
        VERIFY_NEAR(shareAt(figure().window().time.end), 0.3, 0.01);
        drag(onMinimap(0.25), onMinimap(0.55));
        VERIFY_NEAR(shareAt(figure().window().time.start), 0.5, 0.01);
        click(&view(), onMinimap(0.85));
        VERIFY_NEAR(shareAt(figure().window().time.start), 0.8, 0.01);
    }

    void spansAreFoundAndSteppedThrough()
    {
        press(Qt::Key_F);
        QTest::keyClicks(window().focusWidget(), "qkv gemm forward");
        VERIFY_CONTAINS(headline("spanCount"), "1,280 spans, "); // 80 layers and 16 micro-batches
        const auto layerFound = [this] {
            const Stretch found = figure().selection().value();
            return firstSpanIn(*figure().timeline(), found.device, found.track, found.time).value().span->layer;
        };
        press(Qt::Key_Return, {});
        QCOMPARE(layerFound(), 0);
        click(view().findChild<QToolButton*>("nextSpan"));
        QCOMPARE(layerFound(), 1);
        QVERIFY(figure().window().time.length() <= 40 * figure().selection().value().time.length());
        press(Qt::Key_Return, Qt::ShiftModifier);
        QCOMPARE(layerFound(), 0);
        press(Qt::Key_Escape, {});
        QVERIFY(figure().matches() == nullptr && view().hasFocus());
    }

    void aLongTraceIsSearchedInTheBackground()
    {
        std::string events;
        for (int kernel = 0; kernel < 100'000; ++kernel)
            events += fmt::format("{}{{'ph':'X','cat':'kernel','name':'{}','pid':0,'tid':7,'ts':{},'dur':1}}",
                                  kernel > 0 ? "," : "", kernel % 4 == 0 ? "gemm" : "add", 2 * kernel);
        drop(scratch().write("long.json", test::quoted("{'traceEvents':[" + events + "]}")));
        press(Qt::Key_F);
        QTest::keyClicks(window().focusWidget(), "gemm");
        settle();
        QCOMPARE(headline("spanCount"), "25,000 spans, 12.5% of the time");
    }

    void aRangeIsSummedUp()
    {
        const QRectF plot = figure().layout()->plot();
        drag(QPointF(plot.left() - 1, plot.center().y()), QPointF(plot.right() + 1, plot.center().y()),
             Qt::ShiftModifier);
        auto* rows = view().findChild<QTreeWidget*>("rangeRows");
        QVERIFY(rows->isVisible());
        // Forwards, again under selective recompute, and backwards.
        QTreeWidgetItem* attention = rows->findItems("Attention", Qt::MatchExactly).front();
        QCOMPARE(attention->text(2), "3,840");
        click(view().findChild<QToolButton*>("copyRange"));
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "\nAttention,attention,3840,");
        rows->setCurrentItem(attention);
        QTest::keyClick(rows, Qt::Key_Return);
        QVERIFY(figure().matches() != nullptr);
        QTest::keyClick(rows, Qt::Key_Escape);
        QVERIFY(!rows->isVisible() && !figure().measure());
        QTest::keyClick(&view(), Qt::Key_S);
        QVERIFY(rows->isVisible());
    }

    void theContextMenuActsOnWhatIsUnderIt()
    {
        const Interval pass = figure().stretchAt(onAPass()).value().time;
        chooseFromMenu(&view(), onAPass(), {"Zoom to This"});
        QVERIFY(std::chrono::abs(figure().window().time.length() - 2 * pass.length()) <= Duration(2));
        chooseFromMenu(&view(), onAPass(), {"Show Only Stage 0"});
        QCOMPARE(figure().window().devices, 1);
        chooseFromMenu(&view(), {}, {"Fit"});
        QCOMPARE(figure().window(), wholeOf(*figure().timeline()));
    }

    void attentionHasItsOwnPartButStaysInTheJsonsGemm()
    {
        const CategoryTimes bars = Evaluation(scenario()).bars.serialized;
        window().document().saveAs(scratch().path("plan.json").c_str());
        const QJsonDocument json =
            QJsonDocument::fromJson(runProgram("simulate plan.json --json", scratch()).out.toUtf8());
        QVERIFY(bars[TimeCategory::Attention] > Duration::zero());
        VERIFY_NEAR(json["attention_s"].toDouble(), toSeconds(bars[TimeCategory::Attention]), 1e-9);
        VERIFY_NEAR(json["serialized_s"]["gemm"].toDouble(),
                    toSeconds(bars[TimeCategory::Gemm] + bars[TimeCategory::Attention]), 1e-9);
        QVERIFY(json["overlapped_s"]["attention"].isUndefined());
    }

    /// Whatever is stacked under it: here a pin of more chunks, and of so many stages that the lanes are thin.
    void aScheduleLooksTheSameInEveryPin()
    {
        const auto stepOf = [](int pp, int chunks) {
            Scenario interleaved = scenarioOf("gpt3-175b", 1, 8, pp, 48, 2048);
            interleaved.strategy.schedule = Schedule::Interleaved;
            interleaved.strategy.chunks = chunks;
            return timelineOf(simulateStep(interleaved));
        };
        const auto firstRowOf = [](const Timeline& timeline, Duration length) {
            const auto devices = static_cast<int>(timeline.devices.size());
            QImage image(1400, 20 * devices, QImage::Format_RGB32);
            image.fill(Qt::white);
            const TimelineLayout layout(timeline, {{{}, length}, 0, devices, true}, image.rect());
            QPainter painter(&image);
            TimelinePainter(painter, timeline, layout, lightTheme(), Depth::Passes, {}).paintSpans();
            return image.copy(0, 0, 1400, 20);
        };
        const Timeline alone = stepOf(8, 2);
        Timeline stacked = alone;
        append(stacked, stepOf(24, 4), {});
        QCOMPARE(firstRowOf(stacked, alone.length), firstRowOf(alone, alone.length));
    }
};

SHARDSCOPE_SUITE(TimelineWindowTest)

} // namespace
} // namespace shardscope::test

#include "timeline_window_test.moc"
