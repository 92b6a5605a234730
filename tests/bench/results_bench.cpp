#include "app/window/application.h"
#include "app/window/main_window.h"
#include "core/formats/tables/run_csv.h"
#include "core/open/examples.h"
#include "core/search/search.h"
#include "core/study/runner.h"
#include "core/syntax/text_file.h"
#include "tests/bench/bench.h"
#include "widgets/figures/runs/result_figures.h"

#include <QApplication>
#include <QHeaderView>
#include <QScrollBar>
#include <QSettings>
#include <QTableView>
#include <QTemporaryDir>
#include <QTimer>

#include <fmt/format.h>

#include <random>
#include <utility>

namespace shardscope::bench {
namespace {

constexpr int rowCount = 1'000'000;

void writeDistirRows(std::ostream& out)
{
    std::mt19937 random(1);
    std::uniform_real_distribution<double> share(0.05, 1);
    out << "model_size,world_size,batch_size,dp_degree,hp_degree,pp_degree,num_microbatches,latency,throughput,peak_"
           "memory\r\n";
    for (int row = 0; row < rowCount; ++row) {
        const auto power = [&](int count) { return 1 << (random() % count); };
        const std::array sizes{power(3), power(3), power(3), 128 * power(12), power(8)};
        const auto [dp, tp, pp, batch, microBatches] = sizes;
        const double seconds = share(random);
        out << fmt::format("{},{},{},{},{},{},{},{},{},{:.0f}\r\n",
                           std::array{"mlp-small", "mlp-medium", "mlp-large"}[random() % 3], dp * tp * pp, batch, dp,
                           tp, pp, microBatches, seconds, batch / seconds, 32e9 * share(random));
    }
}

/// A real search's rows, over and over.
void writeOwnRows(std::ostream& out)
{
    const RunTable found = search(llama70On512(), {}).table;
    Rows rows(rowCount);
    for (std::size_t row = 0; row < rows.size(); ++row)
        rows[row] = row % found.runs.size();
    writeRunCsv(out, found, rows);
}

struct Wait {
    double milliseconds = 0;
    double longestPause = 0; ///< of the event loop
};

Wait waitFor(const std::function<void()>& action)
{
    Wait wait;
    Stopwatch sinceTick;
    const auto tick = [&] {
        wait.longestPause = std::max(wait.longestPause, std::exchange(sinceTick, {}).milliseconds());
    };
    QTimer timer;
    QObject::connect(&timer, &QTimer::timeout, tick);
    timer.start(5);
    wait.milliseconds = millisecondsOf([&] {
        action();
        while (MainWindow::isBusy())
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        QApplication::processEvents();
    });
    tick();
    return wait;
}

void openAndWork(void (*write)(std::ostream&))
{
    const QTemporaryDir folder;
    const std::string file = folder.filePath("rows.csv").toStdString();
    writeAtomically(file, write);
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::Screen);
    QSettings settings(QString(), QSettings::IniFormat);
    MainWindow window(settings);
    waitFor([&] { window.show(); });

    const Wait opening = waitFor([&] { window.files().open({file}); });
    auto* table = window.findChild<QWidget*>("results")->findChild<QTableView*>();
    report(fmt::format("{} rows, {:.0f} MB, opened and drawn", formatGrouped(table->model()->rowCount()),
                       static_cast<double>(std::filesystem::file_size(file)) / 1e6),
           fmt::format("{:.0f} ms, longest pause {:.0f} ms", opening.milliseconds, opening.longestPause), "2000");
    std::vector<double> frames;
    for (int jump = 1; jump <= 50; ++jump)
        frames.push_back(waitFor([&] { table->verticalScrollBar()->setValue(jump * rowCount / 50); }).milliseconds);
    reportTimes("Scrolling", frames);
    Wait sorting;
    for (const RunColumn column : {RunColumn::Memory, RunColumn::Model, columnOf(SettingId::Dp), RunColumn::StepTime}) {
        const Wait one =
            waitFor([&] { table->horizontalHeader()->setSortIndicator(static_cast<int>(column), Qt::AscendingOrder); });
        sorting = {std::max(sorting.milliseconds, one.milliseconds), std::max(sorting.longestPause, one.longestPause)};
    }
    report("Sorting, the slowest of four columns",
           fmt::format("{:.0f} ms, longest pause {:.0f} ms", sorting.milliseconds, sorting.longestPause));
    report("Peak memory of the process", fmt::format("{:.0f} MB", peakResidentMB()), "500");
}

} // namespace

void millionDistirRows()
{
    openAndWork(writeDistirRows);
}

void millionOwnRows()
{
    openAndWork(writeOwnRows);
}

void exampleStudy()
{
    const QTemporaryDir folder;
    Warnings warnings;
    const std::filesystem::path file = writeExamples(folder.path().toStdString(), Overwrite::No, warnings).back();
    const Stopwatch whole;
    const std::unique_ptr<QApplication> application = startApplication(DisplayUse::None);
    const std::vector<StudyStep> steps =
        runStudy(readStudy(file, warnings), {.folder = file.parent_path() / "results", .draw = exportResultFigure});
    report(describe(steps), fmt::format("{:.0f} ms", whole.milliseconds()), "10000");
}

} // namespace shardscope::bench
