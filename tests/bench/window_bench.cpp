#include "app/window/application.h"
#include "app/window/main_window.h"
#include "tests/bench/bench.h"
#include "widgets/controls/stepper.h"
#include "widgets/figures/runs/tradeoff_view.h"

#include <QApplication>
#include <QProcess>
#include <QSettings>
#include <QTemporaryDir>
#include <QTimer>

#include <fmt/format.h>

namespace shardscope::bench {
namespace {

/// The real window at 1920 x 1080, with a note of which of its figures have been painted.
class WatchedWindow final : public QObject {
public:
    WatchedWindow()
    {
        m_window.resize(1920, 1080);
        // On all, since a tab makes its figures only when it is first shown.
        QApplication::instance()->installEventFilter(this);
    }

    MainWindow* operator->() { return &m_window; }

    /// Returns once so many figures have been drawn since the last call, and the frame has been flushed.
    void awaitFrame(int figures = 4)
    {
        while (m_painted.size() < figures)
            QApplication::processEvents();
        m_painted.clear();
    }

    void settle()
    {
        while (MainWindow::isBusy())
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        QApplication::processEvents();
        m_painted.clear();
    }

    void showOn(const Scenario& scenario)
    {
        m_window.document().reset(scenario, {});
        settle();
        m_window.show();
        awaitFrame();
    }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override
    {
        auto* view = event->type() == QEvent::Paint ? qobject_cast<FigureView*>(watched) : nullptr;
        if (view != nullptr && !view->figure().isEmpty())
            m_painted << view;
        return false;
    }

private:
    QSettings m_settings{QString(), QSettings::IniFormat};
    MainWindow m_window{m_settings};
    QSet<QObject*> m_painted;
};

/// Takes each degree from the starting strategy up to its largest value, down to its smallest, and up again.
std::vector<double> timeSteps(WatchedWindow& window, const Scenario& scenario)
{
    std::vector<double> times;
    for (const char* degree : {"dp", "tp", "pp"}) {
        window->document().reset(scenario, {});
        auto* stepper = window->findChild<Stepper*>(degree);
        for (const StepDirection direction : {StepDirection::Up, StepDirection::Down, StepDirection::Up}) {
            for (window.settle();; window.settle()) {
                const Strategy before = window->document().scenario().strategy;
                const Stopwatch watch;
                Q_EMIT stepper->stepRequested(direction);
                if (window->document().scenario().strategy == before)
                    break;
                window.awaitFrame();
                times.push_back(watch.milliseconds());
            }
        }
    }
    return times;
}

} // namespace

void firstFrame(const std::string& scenarioFile)
{
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::Screen);
    WatchedWindow window;
    window->files().open({scenarioFile});
    window.settle();
    window->show();
    window.awaitFrame();
    fmt::print("drawn\n");
    static_cast<void>(std::fflush(stdout));
}

void start()
{
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::Screen);
    WatchedWindow window;
    const QTemporaryDir folder;
    window.showOn(llama70On512());
    window->document().saveAs(folder.filePath(QStringLiteral("bench.json")));
    std::vector<double> times;
    for (int round = 0; round < 7; ++round) {
        const Stopwatch watch;
        QProcess child;
        child.start(QApplication::applicationFilePath(), {firstFrameFlag, window->document().path()});
        if (!child.waitForReadyRead())
            throw std::runtime_error("the window did not start");
        times.push_back(watch.milliseconds());
        child.waitForFinished();
    }
    reportTimes("Start to the first drawn window", times, "under 1000");
    reportSeries("A change of degree", [&] { return timeSteps(window, llama70On512()); }, "50 worst");
    report("Peak resident memory", fmt::format("{:.0f} MB", peakResidentMB()), "under 250");
}

void degreeChanges()
{
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::Screen);
    WatchedWindow window;
    window.showOn(llama405On16384());
    reportSeries(
        "Llama 3.1 405B on 16,384 H100", [&] { return timeSteps(window, llama405On16384()); }, "16 median, 50 worst");
}

void wholeSearch()
{
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::Screen);
    WatchedWindow window;
    window.showOn(llama405On16384());

    std::vector<double> pauses;
    Stopwatch sinceBeat;
    QTimer beat;
    QObject::connect(&beat, &QTimer::timeout, [&] { pauses.push_back(std::exchange(sinceBeat, {}).milliseconds()); });

    const Stopwatch watch;
    window->showTab(Tab::Search);
    window.awaitFrame(1);
    report("First dots drawn", fmt::format("{:.0f} ms", watch.milliseconds()), "100 or less");
    sinceBeat = {};
    beat.start(std::chrono::milliseconds(5));
    window.settle();
    const std::shared_ptr<const RunTable> found =
        window->findChild<QWidget*>("search")->findChild<TradeoffView*>()->figure().table();
    report("All searched, sorted and drawn",
           fmt::format("{:.1f} s, {} strategies", watch.milliseconds() / 1e3, formatGrouped(std::ssize(found->runs))),
           "10 s or less");
    reportTimes("Between beats of a 5 ms timer meanwhile", pauses);
    report("Peak resident memory", fmt::format("{:.0f} MB", peakResidentMB()), "under 300");
}

} // namespace shardscope::bench
