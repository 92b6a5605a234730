#include "core/open/edits.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"
#include "widgets/canvas/figure_view.h"

#include <QAbstractItemView>
#include <QAbstractSpinBox>
#include <QComboBox>
#include <QDialog>
#include <QLineEdit>
#include <QRegularExpression>
#include <QSlider>
#include <QTest>

#include <random>

namespace shardscope::test {
namespace {

/// Works whatever is on show, as someone who has never seen it might.
class Monkey {
public:
    Monkey(MainWindow& window, unsigned seed) : m_window(window), m_random(seed) {}

    void act()
    {
        std::vector<QWidget*> targets;
        for (QWidget* widget : m_window.findChildren<QWidget*>()) {
            if (widget->isVisible() && widget->isEnabled() && isControl(*widget))
                targets.push_back(widget);
        }
        QWidget* target = targets[below(std::ssize(targets))];
        if (below(6) == 0)
            useShortcut();
        else if (auto* box = qobject_cast<QComboBox*>(target))
            QTest::keyClick(box, pick({Qt::Key_Down, Qt::Key_Up, Qt::Key_Home, Qt::Key_End}));
        else if (qobject_cast<QLineEdit*>(target) != nullptr)
            type(target, pick({"", "0", "1", "2", "3", "8", "64", "-1", "2,2", "4x1,2x2", "tp>1", "1e99", "<b>"}));
        else
            usePointer(*target);
    }

private:
    static bool isControl(const QWidget& widget)
    {
        return widget.inherits("QAbstractButton") || widget.inherits("QComboBox") || widget.inherits("QLineEdit") ||
               widget.inherits("QSlider") || widget.inherits("QTabBar") ||
               qobject_cast<const FigureView*>(&widget) != nullptr ||
               qobject_cast<const QAbstractItemView*>(widget.parent()) != nullptr;
    }

    int below(std::ptrdiff_t count) { return static_cast<int>(m_random() % std::max<std::ptrdiff_t>(count, 1)); }
    template <class Value>
    Value pick(std::initializer_list<Value> values)
    {
        return std::data(values)[below(std::ssize(values))];
    }

    void useShortcut()
    {
        if (below(3) == 0)
            below(2) == 0 ? m_window.document().history().undo() : m_window.document().history().redo();
        else
            m_window.showTab(static_cast<Tab>(below(enumCount<Tab>)));
    }

    void usePointer(QWidget& target)
    {
        const QPoint at(below(target.width()), below(target.height()));
        if (qobject_cast<FigureView*>(&target) == nullptr || below(2) == 0) {
            QTest::mouseClick(&target, Qt::LeftButton, {}, at);
            return;
        }
        QWheelEvent wheel(at, target.mapToGlobal(at), {}, {0, 120 * (below(21) - 6)}, {},
                          pick({Qt::NoModifier, Qt::ControlModifier}), Qt::NoScrollPhase, false);
        QApplication::sendEvent(&target, &wheel);
        const QPoint to(below(target.width()), below(target.height()));
        QTest::mousePress(&target, Qt::LeftButton, pick({Qt::NoModifier, Qt::ShiftModifier}), at);
        QTest::mouseMove(&target, to);
        QTest::mouseRelease(&target, Qt::LeftButton, {}, to);
        QTest::keyClick(&target, pick({Qt::Key_BracketLeft, Qt::Key_BracketRight, Qt::Key_Right, Qt::Key_Return,
                                       Qt::Key_PageUp, Qt::Key_Home}));
    }

    MainWindow& m_window;
    std::mt19937 m_random;
};

class RandomClicksTest : public WindowFixture {
    Q_OBJECT

private Q_SLOTS:
    void nothingBreaksAndAllCanBeUndone_data()
    {
        QTest::addColumn<int>("seed");
        for (int seed = 1; seed <= 3 * testEffort(); ++seed)
            QTest::addRow("%d", seed) << seed;
    }

    void nothingBreaksAndAllCanBeUndone()
    {
        QFETCH(int, seed);
        QTest::failOnWarning(QRegularExpression("^(?!This plugin does not support)"));
        QTimer dismisser;
        connect(&dismisser, &QTimer::timeout, [] {
            if (QWidget* popup = QApplication::activePopupWidget())
                popup->close();
            else if (auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget()))
                dialog->reject();
        });
        dismisser.start(20);

        Scenario start = scenarioOf("gpt2", 2, 2, 2, 16, 512);
        // Other controls and tabs come with other work.
        if (Warnings notes; seed % 3 != 1)
            start =
                withKnob(start, "mode", static_cast<double>(seed % 3 == 0 ? Mode::Inference : Mode::Finetune), &notes);
        window().document().reset(start, {});
        Monkey monkey(window(), seed);
        for (int step = 1; step <= 250; ++step) {
            monkey.act();
            QTest::qWait(1);
            // Now and then it waits, so that what arrives from the background is clicked on too.
            for (int patience = 0; step % 10 == 0 && patience < 15 && MainWindow::isBusy(); ++patience)
                QTest::qWait(10);
        }

        window().findChild<QWidget*>("overview")->setFocus();
        window().showTab(Tab::Overview);
        window().document().leaveLesson();
        window().document().history().setIndex(0);
        settle();
        QCOMPARE(scenario(), start);
        QCOMPARE(window().document().attachments(), Attachments());
        QCOMPARE(headline("stepTime"), QString::fromStdString(formatDuration(simulateStep(start).stepTime())));
    }
};

SHARDSCOPE_SUITE(RandomClicksTest)

} // namespace
} // namespace shardscope::test

#include "random_clicks_test.moc"
