#include "app/document/evaluator.h"
#include "app/panels/lesson_panel.h"
#include "app/panels/scenario_panel.h"
#include "app/window/clicker.h"
#include "app/window/main_window.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/open/examples.h"
#include "core/presets/presets.h"
#include "core/trainers/launch.h"
#include "core/trainers/trainer_rules.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/canvas/figure_view.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QClipboard>
#include <QMenuBar>
#include <QMessageBox>
#include <QScreen>
#include <QStandardPaths>
#include <QStatusBar>
#include <QTabBar>
#include <QToolBar>

#include <shardscope/version.h>

namespace shardscope {
namespace {

void addRecentMenu(QMenu& parent, FileActions& files)
{
    QMenu* menu = parent.addMenu(QMenu::tr("Open &Recent"));
    QObject::connect(&parent, &QMenu::aboutToShow, menu, [menu, &files] {
        menu->clear();
        for (const QString& path : files.recentPaths())
            menu->addAction(withoutMnemonics(path), &files, [&files, path] { files.open({path.toStdString()}); });
        menu->setEnabled(!menu->isEmpty());
    });
}

/// They are made when they are first asked for, in a folder of their own.
void addExamplesMenu(QMenu& parent, MainWindow& window)
{
    QMenu* menu = named("examples", parent.addMenu(QMenu::tr("Open E&xample")));
    QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, &window] {
        if (!menu->isEmpty())
            return;
        try {
            Warnings unreported;
            const QString folder =
                QStandardPaths::writableLocation(QStandardPaths::AppLocalDataLocation) + QStringLiteral("/examples");
            for (const std::filesystem::path& file : writeExamples(toPath(folder), Overwrite::No, unreported))
                menu->addAction(withoutMnemonics(toQt(file.filename().string())), &window,
                                [&window, file] { window.files().open({file.string()}); });
        } catch (const std::runtime_error& error) {
            Q_EMIT window.panel().failed(toQt(error.what()));
        }
    });
}

/// Lists the figures that are on show.
void addExportMenu(QMenu& parent, MainWindow& window)
{
    QMenu* menu = named("exportFigure", parent.addMenu(QMenu::tr("&Export Figure")));
    QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, &window] {
        menu->clear();
        for (FigureView* view : window.findChildren<FigureView*>()) {
            if (view->isVisible())
                menu->addAction(withoutMnemonics(view->figure().title()) + QStringLiteral("…"), view,
                                &FigureView::exportRequested);
        }
    });
}

void addHandoutMenu(QMenu& parent, MainWindow& window)
{
    QMenu* menu = named("handOut", parent.addMenu(QMenu::tr("&Hand Out")));
    QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, &window] {
        menu->clear();
        FileExports* exports = &window.exports();
        menu->addAction(QMenu::tr("This &Scenario as a Web Page…"), exports,
                        [exports] { exports->exportWebPage(std::nullopt); });
        const Course course = window.sidePanels().lessons().courseOnShow();
        const QString what = course.lessons.size() == 1 ? QMenu::tr("This Lesson") : QMenu::tr("All Lessons");
        menu->addAction(QMenu::tr("%1 as a Web &Page…").arg(what), exports,
                        [exports, course] { exports->exportWebPage(course); });
        menu->addAction(QMenu::tr("%1 as a &Worksheet…").arg(what), exports,
                        [exports, course] { exports->exportWorksheet(course, Answers::LeftOut); });
        menu->addAction(QMenu::tr("The Worksheet's &Key…"), exports,
                        [exports, course] { exports->exportWorksheet(course, Answers::Given); });
    });
}

void exportChromeTrace(MainWindow& window)
{
    try {
        const Timeline timeline = timelineOf(simulateStep(window.document().scenario()));
        window.writer().saveText(QMenu::tr("Export the simulated step"), QStringLiteral("trace.json"),
                                 QMenu::tr("Chrome trace (*.json)"),
                                 [&](std::ostream& out) { writeChromeTrace(out, timeline); });
    } catch (const InputError& error) {
        Q_EMIT window.panel().failed(toQt(error.what()));
    }
}

void addFileMenu(MainWindow& window)
{
    FileActions* files = &window.files();
    QMenu* menu = window.menuBar()->addMenu(QMenu::tr("&File"));
    menu->addAction(QMenu::tr("&New"), QKeySequence::New, files, &FileActions::startOver);
    menu->addAction(QMenu::tr("&Open…"), QKeySequence::Open, files, &FileActions::chooseFiles)
        ->setObjectName(QStringLiteral("open"));
    menu->addAction(QMenu::tr("Open &Folder…"), QKeySequence(Qt::CTRL | Qt::SHIFT | Qt::Key_O), files,
                    &FileActions::chooseFolder);
    addRecentMenu(*menu, *files);
    addExamplesMenu(*menu, window);
    menu->addAction(QMenu::tr("Close Ta&b"), QKeySequence(Qt::CTRL | Qt::Key_W), &window,
                    [&window] { window.workspace().closePage(window.workspace().currentIndex()); });
    menu->addSeparator();
    menu->addAction(QMenu::tr("&Save"), QKeySequence::Save, files, &FileActions::save)
        ->setObjectName(QStringLiteral("save"));
    menu->addAction(QMenu::tr("Save &As…"), QKeySequence(Qt::CTRL | Qt::SHIFT | Qt::Key_S), files,
                    &FileActions::saveAs);
    addExportMenu(*menu, window);
    menu->addAction(QMenu::tr("Export Re&port…"), &window.exports(), &FileExports::exportReport)
        ->setObjectName(QStringLiteral("exportReport"));
    addHandoutMenu(*menu, window);
    menu->addAction(QMenu::tr("Export Chrome &Trace…"), &window, [&window] { exportChromeTrace(window); })
        ->setObjectName(QStringLiteral("exportTrace"));
    menu->addSeparator();
    menu->addAction(QMenu::tr("&Calibrate…"), &window, [&window] { window.showCalibration({}); });
    menu->addSeparator();
    menu->addAction(QMenu::tr("&Quit"), QKeySequence(Qt::CTRL | Qt::Key_Q), &window, &QWidget::close);
}

void addEditMenu(MainWindow& window)
{
    QMenu* menu = window.menuBar()->addMenu(QMenu::tr("&Edit"));
    QAction* undo = window.document().histories().createUndoAction(menu, QMenu::tr("&Undo"));
    QAction* redo = window.document().histories().createRedoAction(menu, QMenu::tr("&Redo"));
    undo->setShortcuts(QKeySequence::Undo);
    redo->setShortcuts({QKeySequence(Qt::CTRL | Qt::SHIFT | Qt::Key_Z), QKeySequence(Qt::CTRL | Qt::Key_Y)});
    undo->setObjectName(QStringLiteral("undo"));
    undo->setIconText(QMenu::tr("Undo"));
    redo->setObjectName(QStringLiteral("redo"));
    redo->setIconText(QMenu::tr("Redo"));
    menu->addActions({undo, redo});
    // Some steps, such as the style of an export, change nothing that is on show.
    QObject::connect(undo, &QAction::triggered, &window, [&window] {
        window.statusBar()->showMessage(QMenu::tr("Undone: %1").arg(window.document().history().redoText()), 4000);
    });
    menu->addSeparator();
    menu->addAction(QMenu::tr("&Pin This Strategy"), QKeySequence(Qt::CTRL | Qt::Key_P), &window, &MainWindow::pin);
    menu->addAction(QMenu::tr("&Budget…"), &window, &MainWindow::editBudget);
    menu->addAction(QMenu::tr("&Find a Setting"), QKeySequence(Qt::CTRL | Qt::Key_K), &window.panel(),
                    &ScenarioPanel::findSetting);
    QMenu* launch = menu->addMenu(QMenu::tr("Copy &Launch Settings"));
    launch->setObjectName(QStringLiteral("launch"));
    QList<QAction*> ofTrainers;
    for (const Trainer trainer : allOf<Trainer>())
        ofTrainers << launch->addAction(QMenu::tr("For %1").arg(toQt(labelOf(trainer))), &window, [&window, trainer] {
            window.copyLaunchSettings(window.document().scenario(), trainer);
        });
    for (const ServerSoftware software : allOf<ServerSoftware>())
        launch->addAction(QMenu::tr("For %1").arg(toQt(labelOf(software))), &window,
                          [&window, software] { window.copyServerCommand(software); });
    follow(window.document(), &Document::scenarioChanged, launch, [&window, launch, ofTrainers] {
        for (QAction* action : launch->actions())
            action->setVisible(ofTrainers.contains(action) != serves(window.document().scenario()));
    });
    menu->addSeparator();
    for (const ScenarioPart part : allOf<ScenarioPart>())
        menu->addAction(QStringLiteral("&%1…").arg(toQt(labelOf(part))), &window,
                        [&window, part] { window.panel().editPart(part); });
}

void addViewMenu(MainWindow& window)
{
    QMenu* menu = window.menuBar()->addMenu(QMenu::tr("&View"));
    for (int number = 0; const Tab tab : filtered(allOf<Tab>(), [](Tab own) { return own != Tab::Guide; })) {
        const QKeySequence shortcut(tab == Tab::Tensors    ? QStringLiteral("Ctrl+T")
                                    : tab == Tab::Schedule ? QStringLiteral("Ctrl+R")
                                                           : QStringLiteral("Ctrl+%1").arg(++number));
        menu->addAction('&' + toQt(labelOf(tab)), shortcut, &window, [&window, tab] { window.showTab(tab); });
    }
    menu->addAction(QMenu::tr("The Plan's Strate&gies"), &window,
                    [&window] { window.workspace().showPlanStrategies(); });
    menu->addSeparator();
    for (const Panel panel : allOf<Panel>()) {
        const QString label = toQt(labelOf(panel));
        menu->addAction(label,
                        QKeySequence(QStringLiteral("Ctrl+") + (panel == Panel::WhatIf ? QChar('I') : label.front())),
                        &window, [&window, panel] { window.sidePanels().toggle(panel); });
    }
    menu->addSeparator();
    const auto addSwitch = [&](const QString& text, const QKeySequence& shortcut, bool isOn,
                               void (MainWindow::*set)(bool)) {
        QAction* action = menu->addAction(text);
        action->setShortcut(shortcut);
        action->setCheckable(true);
        action->setChecked(isOn);
        QObject::connect(action, &QAction::toggled, &window, set);
        return action;
    };
    QAction* controls = addSwitch(QMenu::tr("Scenario C&ontrols"), Qt::Key_F9, true, &MainWindow::setControlsShown);
    controls->setObjectName(QStringLiteral("showControls"));
    QAction* presenting = addSwitch(QMenu::tr("Presentatio&n"), Qt::Key_F5, false, &MainWindow::setPresenting);
    QObject::connect(window.findChild<Clicker*>(), &Clicker::escaped, presenting, &QAction::toggle);
    QObject::connect(presenting, &QAction::toggled, controls, [controls, &window](bool isOn) {
        // In large type a narrower screen has no room for the controls, and a lesson's figure is to have all there is.
        constexpr int roomyWidth = 1800;
        controls->setChecked(!isOn ||
                             (window.screen()->size().width() >= roomyWidth && !window.document().isInLesson()));
    });
    addSwitch(QMenu::tr("&Dark Theme"), QKeySequence(Qt::CTRL | Qt::SHIFT | Qt::Key_D), window.isDark(),
              &MainWindow::setDark);
}

/// What a newcomer would not think to look for in the menus.
void addCornerButtons(MainWindow& window)
{
    QLayout* row = hbox({});
    const auto add = [&](const QString& key, const QString& text, const QString& help, const auto& action) {
        row->addWidget(onClick(makeButton<QToolButton>(key, text, help, "link"), &window, action));
    };
    add(QStringLiteral("toggleControls"), QMenu::tr("Controls"), QMenu::tr("Show or hide the scenario's controls (F9)"),
        [&window] { window.findChild<QAction*>(QStringLiteral("showControls"))->toggle(); });

    const std::array help{QMenu::tr("How each number comes about (Ctrl+E)"),
                          QMenu::tr("What better hardware would buy (Ctrl+I)"),
                          QMenu::tr("Short lessons on parallelism (Ctrl+L)")};
    for (const Panel panel : allOf<Panel>())
        add(QStringLiteral("open-") + toQt(keyOf(panel)), toQt(labelOf(panel)), help[static_cast<std::size_t>(panel)],
            [&window, panel] { window.sidePanels().toggle(panel); });
    window.menuBar()->setCornerWidget(arrange(new QWidget, row, {0, 0, 8, 0}));
}

void addToolBar(MainWindow& window)
{
    QToolBar* bar = window.addToolBar(QMenu::tr("Toolbar"));
    bar->setMovable(false);
    bar->setAccessibleName(bar->windowTitle());
    bar->toggleViewAction()->setVisible(false);
    for (const char* key : {"open", "save", "undo", "redo"})
        bar->addAction(window.menuBar()->findChild<QAction*>(key));
    bar->addSeparator();
    QWidget* tabs = arrange(new QWidget, hbox({&window.workspace().tabs(), spareRoom}));
    tabs->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar->addWidget(tabs);
    bar->addWidget(onClick(
        makeButton<QToolButton>("pinNow", QMenu::tr("Pin"), QMenu::tr("Keep this strategy to compare with (Ctrl+P)")),
        &window, &MainWindow::pin));
    const auto addMenu = [&](const char* key, const QString& text, const QString& help) {
        auto* button =
            makeButton<QToolButton>(key + QStringLiteral("Button"), text + QStringLiteral(" ▾"), help, "menu");
        button->setAccessibleName(text);
        button->setMenu(window.findChild<QMenu*>(key));
        button->setPopupMode(QToolButton::InstantPopup);
        bar->addWidget(button);
    };
    addMenu("exportFigure", QMenu::tr("Export"), QMenu::tr("Save a figure as PNG, SVG, PDF or CSV"));
    addMenu("launch", QMenu::tr("Launch"), QMenu::tr("Copy the settings that run this strategy for real"));
}

void addHelpMenu(MainWindow& window)
{
    QMenu* menu = window.menuBar()->addMenu(QMenu::tr("&Help"));
    menu->addAction(QMenu::tr("&Guide"), QKeySequence::HelpContents, &window,
                    [&window] { window.showTab(Tab::Guide); });
    menu->addAction(QMenu::tr("&Working the Figures"), QKeySequence::WhatsThis, &window, [&window] {
        QString text;
        for (FigureView* view : window.findChildren<FigureView*>()) {
            if (view->isVisible())
                text += QStringLiteral("<p><b>%1</b><br>%2</p>")
                            .arg(view->figure().title().toHtmlEscaped(), view->statusTip());
        }
        QMessageBox::information(&window, QMenu::tr("Working the figures"), text);
    });
    menu->addAction(QMenu::tr("Accuracy on &Published Runs"), &window,
                    [&window] { window.workspace().openPublishedRuns(); });
    menu->addAction(QMenu::tr("G&lossary"), &window, [&window] {
        window.sidePanels().show(Panel::Lessons);
        window.sidePanels().lessons().showGlossary();
    });
    menu->addAction(QMenu::tr("&About Shardscope"), &window, [&window] {
        QMessageBox::about(
            &window, QMenu::tr("About Shardscope"),
            QMenu::tr("%1\nHow should this model be split over these GPUs, and why?").arg(toQt(programName())));
    });
    menu->addAction(QMenu::tr("About &Qt"), &window, &QApplication::aboutQt);
}

} // namespace

void MainWindow::copyLaunchSettings(Scenario scenario, Trainer trainer)
{
    try {
        scenario.stack = stackFor(scenario, trainer);
        const Result result = simulateStep(scenario);
        const LaunchSettings settings = launchSettingsOf(result, trainer);
        QApplication::clipboard()->setText(toQt(settings.text));
        showNotes(settings.notes);
        statusBar()->showMessage(tr("Copied the settings for %1. With the %2 stack a step takes %3 and %4.")
                                     .arg(toQt(labelOf(trainer)), toQt(scenario.stack.name),
                                          toQt(formatDuration(result.stepTime())),
                                          toQt(formatBytes(result.peakMemoryBytes()))));
    } catch (const InputError& error) {
        showFailure(toQt(error.what()));
    }
}

void MainWindow::copyServerCommand(ServerSoftware software)
{
    try {
        Scenario scenario = m_document.scenario();
        if (!scenario.stack.name.starts_with(keyOf(software)))
            scenario.stack = stackPreset(keyOf(software));
        const Result result = simulateStep(scenario);
        const LaunchSettings settings = launchSettingsOf(result, software);
        QApplication::clipboard()->setText(toQt(settings.text));
        showNotes(settings.notes);
        statusBar()->showMessage(
            tr("Copied the command for %1. With its stack the first token takes %2, and each other %3.")
                .arg(toQt(labelOf(software)), toQt(formatDuration(result.totals.tokens.first)),
                     toQt(formatDuration(result.totals.tokens.each))));
    } catch (const InputError& error) {
        showFailure(toQt(error.what()));
    }
}

void addMenus(MainWindow& window)
{
    addFileMenu(window);
    addEditMenu(window);
    addViewMenu(window);
    addHelpMenu(window);
    addCornerButtons(window);
    addToolBar(window);
    // A screen reader goes through the children from the bottom of the stack.
    window.findChild<QToolBar*>()->lower();
    window.menuBar()->lower();
}

} // namespace shardscope
