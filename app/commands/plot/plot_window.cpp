#include "app/cli/scenario_flags.h"
#include "app/commands/plot/plot.h"
#include "app/dialogs/export_dialog.h"
#include "app/panels/lesson_page.h"
#include "app/panels/lesson_panel.h"
#include "app/tabs/results_tab.h"
#include "app/window/main_window.h"
#include "core/study/study.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QSettings>

namespace shardscope {
namespace {

void openPanel(MainWindow& window, const Arguments& arguments)
{
    if (const std::optional<Panel> panel = arguments.choice<Panel>("--panel"))
        window.sidePanels().show(*panel);
    const std::optional<JsonNode> lesson = arguments.find("--lesson");
    if (!lesson)
        return;
    window.sidePanels().show(Panel::Lessons);
    if (!window.sidePanels().lessons().begin(lesson->text()))
        lesson->fail("there is no such lesson", "`shardscope list lessons` shows them");
    LessonPage& page = window.sidePanels().lessons().page();
    page.turnTo(arguments.count("--step", 1, page.partCount()).value_or(1) - 1);
}

QImage pictureOf(QWidget& widget)
{
    // A change of size travels up one layout with each round of events.
    for (int round = 0; round < 4; ++round)
        QApplication::processEvents();
    QImage picture(widget.size(), QImage::Format_RGB32);
    widget.render(&picture);
    return picture;
}

QImage pictureOfDialog(MainWindow& window, const JsonNode& kind)
{
    for (FigureView* view : window.findChildren<FigureView*>()) {
        if (!view->isVisible() || view->origin().kind != kind.text() || view->figure().isEmpty())
            continue;
        ExportDialog dialog(*view, window.document().attachments().flagsOf(kind.text()),
                            QStringLiteral("scenario.json"), std::bind_front(&FileExports::panelOf, &window.exports()));
        dialog.setAttribute(Qt::WA_DontShowOnScreen);
        dialog.show();
        return pictureOf(dialog);
    }
    kind.fail("the tab shows no such figure", "Choose its tab with --tab");
}

} // namespace

QImage pictureOfWindow(std::vector<Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    // Without a file behind them, the settings neither read nor change the user's.
    QSettings settings(QString(), QSettings::IniFormat);
    MainWindow window(settings);
    if (std::optional<RunTable> runs = takeRuns(inputs, warnings))
        window.workspace().openRuns(std::make_shared<RunTable>(std::move(*runs)));
    const bool isCompared = inputs.size() > 1 || namesScenario(arguments);
    std::erase_if(inputs, [&](const Input& input) {
        const auto* table = std::get_if<MeasuredTable>(&input.contents);
        if (table != nullptr)
            window.workspace().openRuns(std::make_shared<RunTable>(runTableOf(*table, input.path)));
        if (const auto* trace = std::get_if<Trace>(&input.contents))
            window.workspace().openTrace(*trace, isCompared);
        if (const auto* study = std::get_if<StudyText>(&input.contents))
            window.workspace().openStudy(toQt(study->root.file()));
        return table != nullptr || holds<Trace>(input) || holds<StudyText>(input);
    });
    if (!inputs.empty() || namesScenario(arguments)) {
        auto [scenario, attachments] = pinnedScenarioFrom(inputs, arguments, warnings);
        window.document().reset(std::move(scenario), {}, std::move(attachments));
        if (const Input* log = firstWhere(inputs, holds<RunConfig>))
            window.document().setLog(std::get<RunConfig>(log->contents));
    }
    if (const std::optional<ResultFigure> kind = arguments.choice<ResultFigure>("--figure"))
        window.workspace().showResults().showFigure(*kind);
    if (const std::optional<Tab> tab = arguments.choice<Tab>("--tab"))
        window.showTab(*tab);
    if (arguments.has("--dark"))
        window.setDark(true);
    window.setWindowState(Qt::WindowNoState);
    // Below the size that the window is made for, it is laid out larger and the picture scaled down.
    const std::optional<JsonNode> sides = arguments.find("--size");
    const auto [width, height] = sides ? pictureSizeOf(*sides) : std::array{1600, 900};
    const QSize size(width, height);
    const double scale = std::min({1.0, size.width() / 1180.0, size.height() / 660.0});
    window.setFixedSize(size / scale);
    window.setAttribute(Qt::WA_DontShowOnScreen);
    window.show();
    openPanel(window, arguments);
    while (MainWindow::isBusy())
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
    if (const std::optional<JsonNode> kind = arguments.find("--export-dialog"))
        return pictureOfDialog(window, *kind);
    return pictureOf(window).scaled(size, Qt::IgnoreAspectRatio, Qt::SmoothTransformation);
}

} // namespace shardscope
