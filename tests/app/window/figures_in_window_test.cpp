#include "core/syntax/text_file.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/controls/part_dialog.h"
#include "widgets/figures/runs/tradeoff_view.h"
#include "widgets/figures/step/step_views.h"
#include "widgets/figures/timeline/timeline_view.h"

#include <QLineEdit>
#include <QSpinBox>
#include <QTabBar>
#include <QTabWidget>
#include <QTest>
#include <QToolButton>
#include <QTreeWidget>

#include <fmt/format.h>

#include <set>

namespace shardscope::test {
namespace {

class FiguresInWindowTest : public WindowFixture {
    Q_OBJECT

    static QPointF entryOf(FigureView& view, const QString& series)
    {
        for (int y = 0; y < view.height(); y += 4) {
            for (int x = 0; x < view.width(); x += 4) {
                if (view.figure().seriesAt(QPointF(x, y)) == series)
                    return {x + 2.0, y + 2.0};
            }
        }
        return {-1, -1};
    }

    static std::set<ParallelismStyle> stylesDrawn(const TradeoffFigure& figure)
    {
        std::set<ParallelismStyle> styles;
        for (const Run& run : figure.table()->runs) {
            const std::optional<QPointF> position = figure.positionOf(run);
            if (const Run* drawn = position ? figure.runUnder(*position) : nullptr)
                styles.insert(drawn->style());
        }
        return styles;
    }

private Q_SLOTS:
    void theDialogsEditsAreExportedAndSaved()
    {
        answerExportDialog(scratch().path("two.svg"), ExportFormat::Svg, [](QDialog& dialog) {
            dialog.findChild<QLineEdit*>("--with")->setText("breakdown");
            dialog.findChild<QLineEdit*>("--y-line")->setText("60=Budget");
            const auto* series = dialog.findChild<QTreeWidget*>("series");
            series->findItems("GEMM", Qt::MatchExactly).at(0)->setText(0, "Matmul");
            series->findItems("Reserve", Qt::MatchExactly).at(0)->setCheckState(0, Qt::Unchecked);
        });
        click(find<MemoryView>("overview")->findChild<QToolButton*>("export"));
        const QString svg = QString::fromStdString(readText(scratch().path("two.svg")));
        QVERIFY(svg.contains("Matmul") && svg.contains("Budget") && svg.contains("(b) ") && !svg.contains("Reserve"));
        QCOMPARE(window().document().attachments().flagsOf("memory"), (FigureFlags{{"--with", "breakdown"},
                                                                                   {"--y-line", "60=Budget"},
                                                                                   {"--rename", "GEMM=Matmul"},
                                                                                   {"--hide", "Reserve"}}));
    }
    void theLegendHidesAndIsolates()
    {
        auto* view = find<TradeoffView>("overview");
        const std::set<ParallelismStyle> all = stylesDrawn(view->figure());
        click(view, entryOf(*view, "D/T/P"));
        QVERIFY(all.contains(ParallelismStyle::DTP) && !stylesDrawn(view->figure()).contains(ParallelismStyle::DTP));
        click(view, entryOf(*view, "D/T/P"));
        QCOMPARE(stylesDrawn(view->figure()), all);

        QTest::mouseDClick(window().windowHandle(), Qt::LeftButton, {},
                           view->mapTo(&window(), entryOf(*view, "T/P").toPoint()));
        settle();
        QCOMPARE(stylesDrawn(view->figure()), std::set{ParallelismStyle::TP});
        answerExportDialog(scratch().path("alone.svg"), ExportFormat::Svg, [](QDialog& dialog) {
            VERIFY_CONTAINS(dialog.findChild<QLineEdit*>("command")->text(), "--hide D,T,P,D/T,D/P,D/T/P ");
        });
        click(view->findChild<QToolButton*>("export"));
        const QString svg = QString::fromStdString(readText(scratch().path("alone.svg")));
        QVERIFY(svg.contains(">T/P<") && !svg.contains(">D/T/P<"));

        chooseFromMenu(view, {}, {"Show Only", "T/P"});
        QCOMPARE(stylesDrawn(view->figure()), all);
    }

    void aCrowdIsADensityUnderItsFront()
    {
        std::mt19937 random(3);
        std::uniform_real_distribution<double> share(0.1, 0.9);
        std::string rows;
        for (int row = 0; row < 20'000; ++row)
            rows += fmt::format("m,4,40,2,2,1,1,0.1,{},{}\n", 400 * share(random), 4e10 * share(random));
        drop(scratch().write("crowd.csv", gridCsv(rows + "m,4,40,4,1,1,1,0.1,400,3e10\n")));
        auto* view = find<TradeoffView>("results");
        const TradeoffFigure& figure = view->figure();
        QVERIFY(figure.marks().isDensity());
        QCOMPARE(figure.scatter()->best, 20'000U);
        const QImage picture = view->grab().toImage();
        const auto colourAt = [&](std::size_t row) {
            return picture.pixelColor(figure.positionOf(figure.table()->runs[row]).value().toPoint());
        };
        QCOMPARE(colourAt(20'000), colorOf(ParallelismStyle::D, lightTheme()));
        QCOMPARE(figure.runAt(figure.positionOf(figure.table()->runs.back()).value()), 20'000U);
        const QPointF middle = figure.plotArea().center();
        QVERIFY(picture.pixelColor(middle.toPoint()).lightness() >
                colorOf(ParallelismStyle::DT, lightTheme()).lightness() + 40);

        for (int step = 0; step < 6; ++step) {
            QTest::keyClick(view, Qt::Key_Plus);
            settle();
        }
        QVERIFY(!figure.marks().isDensity());
    }

    /// From pp 4 to 2 the step is shorter, and it needs more memory than before but less than there is.
    void noAxisJumpsWhileAKnobTurns()
    {
        auto* timeline = find<TimelineView>("overview");
        auto* bars = find<BreakdownView>("overview");
        const auto pixelsPerSecond = [&] {
            const auto gemm = static_cast<int>(TimeCategory::Gemm);
            return bars->figure().rectOf({0, gemm}).height() /
                   toSeconds(Evaluation(scenario()).bars.serialized[TimeCategory::Gemm]);
        };
        const Interval axis = timeline->figure().window().time;
        const QRectF scatter = find<TradeoffView>("overview")->figure().plotArea();
        const double scale = pixelsPerSecond();
        click(find<QToolButton>("pp", "down"));
        QVERIFY(timeline->figure().timeline()->length < axis.end);
        QCOMPARE(timeline->figure().window().time, axis);
        VERIFY_NEAR(pixelsPerSecond(), scale, 1e-6);
        QCOMPARE(find<TradeoffView>("overview")->figure().plotArea(), scatter);

        // Data that leave an axis move it.
        type(find<QSpinBox>("pp"), "16");
        QVERIFY(timeline->figure().timeline()->length > axis.end);
        QCOMPARE(timeline->figure().window().time.end, timeline->figure().timeline()->length);
        press(Qt::Key_Z);
        const double squeezed = pixelsPerSecond();
        chooseFromMenu(bars, {}, {"Fit the Axes"});
        QVERIFY(pixelsPerSecond() > squeezed);
    }

    void aZoomSurvivesAnEdit()
    {
        auto* timeline = find<TimelineView>("overview");
        QTest::keyClick(timeline, Qt::Key_Plus);
        const Interval zoomed = timeline->figure().window().time;
        click(find<QToolButton>("tp", "up"));
        QCOMPARE(timeline->figure().window().time, zoomed);
    }

    void theStacksEditorIsInGroups()
    {
        whenOpen<PartDialog>([](PartDialog& dialog) {
            auto* pages = dialog.findChild<QTabWidget*>();
            auto* fp32 = dialog.findChild<QWidget*>("fp32_gradients");
            while (!fp32->isVisible() && pages->currentIndex() + 1 < pages->count())
                QTest::keyClick(pages->tabBar(), Qt::Key_Right);
            QTest::keyClick(fp32, Qt::Key_Space);
            dialog.accept();
            QCOMPARE(pages->tabText(pages->currentIndex()), "Memory");
        });
        const bool before = scenario().stack.fp32Gradients;
        click(window().findChild<QWidget*>("edit_stack"));
        QCOMPARE(scenario().stack.fp32Gradients, !before);
    }
};

SHARDSCOPE_SUITE(FiguresInWindowTest)

} // namespace
} // namespace shardscope::test

#include "figures_in_window_test.moc"
