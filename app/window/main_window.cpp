#include "app/window/main_window.h"

#include "app/dialogs/budget_dialog.h"
#include "app/dialogs/calibrate_dialog.h"
#include "app/jobs/job_indicator.h"
#include "app/panels/lesson_panel.h"
#include "app/panels/plan_summary.h"
#include "app/panels/scenario_panel.h"
#include "app/window/clicker.h"
#include "core/open/edits.h"
#include "core/presets/presets.h"
#include "core/presets/scenario_file.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/canvas/figure_view.h"
#include "widgets/controls/drops.h"
#include "widgets/controls/folding_form.h"
#include "widgets/figures/runs/degrees_figure.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QFileInfo>
#include <QScreen>
#include <QScrollArea>
#include <QScrollBar>
#include <QSettings>
#include <QStatusBar>
#include <QTabBar>
#include <QTimer>

namespace shardscope {
namespace {

constexpr const char* geometryKey = "window/geometry";
constexpr const char* darkKey = "window/dark";
constexpr std::size_t mostNotesShown = 4;

QString recoveryFolderFor(const QSettings& settings)
{
    return settings.fileName().isEmpty() ? QString()
                                         : QFileInfo(settings.fileName()).absolutePath() + QStringLiteral("/unsaved");
}

constexpr double presentationScale = 1.35;

} // namespace

MainWindow::MainWindow(QSettings& settings)
    : m_settings(settings),
      m_document(exampleScenario()),
      m_evaluator(m_document),
      m_writer(settings, this),
      m_files(m_document, m_writer, settings, this),
      m_exports(m_document, m_writer),
      m_recovery(m_document, recoveryFolderFor(settings)),
      m_sidePanels(*this, m_document, m_evaluator, settings),
      m_panel(new ScenarioPanel(m_document, m_evaluator)),
      m_side(scrolling(m_panel)),
      m_summary(new PlanSummary(m_document, m_evaluator)),
      m_workspace(new Workspace({m_document, m_evaluator, m_files, m_exports, m_writer, settings})),
      m_notice(named("notice", new MessageBar)),
      m_clicker(new Clicker(*this))
{
    setAcceptDrops(true);
    layOut();
    addMenus(*this);
    connectParts();
    connectMessages();
    // Last, since under a style sheet Qt styles a widget's whole tree again each time that it gets a parent.
    applyTheme(isDark() ? darkTheme() : lightTheme());
    restoreLayout();
    showTitle();
}

MainWindow::~MainWindow()
{
    // The widgets refer to the document, and one that loses the focus as it goes may still commit an edit.
    m_workspace->tabs().blockSignals(true);
    m_document.disconnect();
    m_document.own().history.disconnect();
    m_document.histories().disconnect();
    m_sidePanels.destroy();
    delete centralWidget();
    if (typeScale() != 1)
        setTypeScale(1);
}

void MainWindow::showPlanWhereItApplies()
{
    const bool isOfPlan = m_workspace->usesPlan();
    // A trace has a headline of its own, with the predicted step in it.
    const bool showsSummary = isOfPlan && m_workspace->currentKind() != Tab::Trace;
    if ((!isOfPlan && m_side->isAncestorOf(focusWidget())) || (!showsSummary && m_summary->isAncestorOf(focusWidget())))
        m_workspace->tabs().setFocus();
    m_summary->setVisible(showsSummary);
    m_side->setVisible(isOfPlan && m_wantsControls);
    centralWidget()->setContentsMargins(m_side->isHidden() ? 8 : 0, 0, 0, 0);
}

void MainWindow::layOut()
{
    m_notice->makeDismissible();
    m_side->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    // A note floats over the foot of the page, so that nothing moves for it.
    auto* page = new QGridLayout;
    page->addWidget(m_workspace, 0, 0);
    page->addWidget(m_notice, 0, 0, Qt::AlignBottom);
    QLayout* views = vbox({m_summary, {page, 1}}, 5);
    views->setContentsMargins(0, 4, 8, 0);
    fitToType();
    setCentralWidget(arrange(new QWidget, hbox({m_side, {views, 1}})));
    auto* jobs = new JobIndicator;
    statusBar()->addPermanentWidget(jobs);
    jobs->hide();
    m_notice->raise();
    m_panel->focusFirstKnob();
}

void MainWindow::fitToType()
{
    m_side->setFixedWidth(QFontMetrics(QApplication::font()).horizontalAdvance(QString(37, '0')));
    m_summary->fitToType();
    m_sidePanels.fitToType();
}

void MainWindow::connectParts()
{
    connect(&m_document, &Document::pathChanged, this, &MainWindow::showTitle);
    connect(&m_document.own().history, &QUndoStack::cleanChanged, this, &MainWindow::showTitle);
    connect(&m_document, &Document::lessonLeft, this, &MainWindow::leaveScene);
    connect(&m_sidePanels, &SidePanels::sceneSet, this, &MainWindow::showScene);
    connect(m_summary, &PlanSummary::metricChosen, this, [this](Metric metric) { m_sidePanels.explainTopic(metric); });
    connect(&m_files, &FileActions::lessonOpened, this, &MainWindow::openLesson);
    connect(&m_files, &FileActions::collectivesOpened, this, &MainWindow::showCalibration);

    // What is found lies under the field, which on a small screen is at the foot. The rows are laid out first.
    const auto* folds = m_panel->findChild<FoldingForm*>();
    connect(folds, &FoldingForm::searched, this, [this, folds] {
        QTimer::singleShot(std::chrono::milliseconds(30), folds,
                           [this, folds] { m_side->verticalScrollBar()->setValue(folds->y()); });
    });

    DegreesView* map = &m_panel->degreesView();
    connect(map, &DegreesView::runChosen, this, [this](const Run& run) { loadRun(run, m_document.scenario().stack); });
    connect(map, &FigureView::exportRequested, this, [this, map] { m_exports.exportFigureOf(*map); });

    connect(m_workspace, &Workspace::usesPlanChanged, this, &MainWindow::showPlanWhereItApplies);
    connect(m_workspace, &Workspace::runChosen, this, &MainWindow::loadRun);
    connect(m_workspace, &Workspace::profilesDerived, this, &MainWindow::useProfiles);
    connect(m_workspace, &Workspace::topicChosen, &m_sidePanels, &SidePanels::offerTopic);
    connect(m_workspace, &Workspace::pinRequested, this, &MainWindow::pinScenario);
    connect(m_workspace, &Workspace::launchRequested, this, &MainWindow::copyLaunchSettings);
    connect(m_workspace, &Workspace::budgetRequested, this, &MainWindow::editBudget);
    connect(m_summary, &PlanSummary::budgetChosen, this, &MainWindow::editBudget);
}

void MainWindow::connectMessages()
{
    const auto listenTo = [this]<class Source>(Source* source) {
        connect(source, &Source::noted, this, &MainWindow::showNotes);
        connect(source, &Source::failed, this, &MainWindow::showFailure);
    };
    listenTo(m_panel);
    listenTo(m_workspace);
    listenTo(&m_exports);
    connect(&m_sidePanels, &SidePanels::noted, this, &MainWindow::showNotes);
    connect(&m_files, &FileActions::opened, this, &MainWindow::showNotes);
    connect(&m_files, &FileActions::failed, this, &MainWindow::showFailureWithOffer);
    connect(&m_document, &Document::refused, this, &MainWindow::showFailure);
    connect(&m_writer, &FileWriter::failed, this, &MainWindow::showFailure);
    connect(&m_recovery, &Recovery::failed, this, &MainWindow::showFailure);
    connect(&m_writer, &FileWriter::wrote, this,
            [this](const QString& path) { statusBar()->showMessage(tr("Wrote %1").arg(path)); });
    connect(&m_document, &Document::scenarioChanged, m_notice, &QWidget::hide);
}

void MainWindow::restoreLayout()
{
    if (!restoreGeometry(m_settings.value(geometryKey).toByteArray())) {
        constexpr QSize roomy(1600, 960);
        resize(roomy.boundedTo(screen()->availableSize()));
        // The frame's size is unknown until it is shown, so on a small screen the window manager must do the fitting.
        if (size() != roomy)
            setWindowState(Qt::WindowMaximized);
    }
}

void MainWindow::begin(std::vector<std::string> paths)
{
    m_recovery.offer(*this);
    // Restored work is the newer state of its own file.
    if (m_document.isModified() && !m_document.path().isEmpty())
        std::erase_if(
            paths, [this](const std::string& path) { return QFileInfo(toQt(path)) == QFileInfo(m_document.path()); });
    m_files.open(paths);
}

void MainWindow::showCalibration(const QStringList& paths)
{
    auto* dialog = new CalibrateDialog(m_document.scenario(), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &CalibrateDialog::applied, this, [this](const Calibration& calibration) {
        edit(tr("Calibrate"), [&](Warnings& notes) { return withPart(m_document.scenario(), calibration, notes); });
    });
    connect(dialog, &CalibrateDialog::exportRequested, this,
            [this](FigureView* view) { m_exports.exportFigureOf(*view); });
    connect(dialog, &CalibrateDialog::saveRequested, this, [this](const Calibration& calibration) {
        m_writer.saveText(tr("Save the calibration"), QStringLiteral("calibration.json"), tr("Calibration (*.json)"),
                          [&](std::ostream& out) { out << calibrationText(calibration); });
    });
    dialog->addFiles(paths);
    dialog->open();
}

bool MainWindow::isDark() const
{
    return m_settings.value(darkKey).toBool();
}

void MainWindow::setDark(bool dark)
{
    m_settings.setValue(darkKey, dark);
    applyTheme(dark ? darkTheme() : lightTheme());
}

bool MainWindow::isBusy()
{
    return RunningJobs::instance().newest() != nullptr;
}

void MainWindow::showNotes(const Warnings& notes)
{
    QStringList lines;
    for (const std::string& note : std::span(notes).first(std::min(notes.size(), mostNotesShown)))
        lines << tr("Note: %1").arg(toQt(note));
    if (notes.size() > mostNotesShown)
        lines << tr("…and %1 more; `shardscope inspect` lists them all.").arg(notes.size() - mostNotesShown);
    if (lines.isEmpty())
        m_notice->hide();
    else
        m_notice->showMessage(MessageBar::Tone::Caution, lines.join('\n'));
}

void MainWindow::showFailure(const QString& message)
{
    showFailureWithOffer(message, {});
}

void MainWindow::showFailureWithOffer(const QString& message, const MessageBar::Offer& offer)
{
    m_notice->showMessage(MessageBar::Tone::Danger, message, offer);
}

void MainWindow::showTitle()
{
    const QString& path = m_document.path();
    const QString unnamed = m_document.isInLesson() ? tr("Lesson") : tr("Untitled");
    setWindowTitle((path.isEmpty() ? unnamed : QFileInfo(path).fileName()) + QStringLiteral("[*]"));
    setWindowModified(m_document.isModified() && !m_document.isInLesson());
}

void MainWindow::loadRun(const Run& run, const Stack& stack)
{
    Scenario scenario = m_document.scenario();
    scenario.stack = stack;
    edit(tr("Load %1").arg(toQt(describeStrategy(run))),
         [&](Warnings& notes) { return withImportedRun(scenario, run, notes); });
    if (m_summary->isHidden())
        statusBar()->showMessage(tr("The plan is now %1").arg(toQt(describeDegrees(m_document.scenario().strategy))));
}

void MainWindow::useProfiles(const Model& model)
{
    // They are profiles of the same model, so nothing that went with it is given up.
    Scenario scenario = m_document.scenario();
    scenario.model = model;
    edit(tr("Derive profiles"), [&](Warnings& notes) { return repaired(scenario, notes); });
}

void MainWindow::edit(const QString& description, const std::function<Scenario(Warnings&)>& change)
{
    try {
        Warnings notes;
        m_document.edit(change(notes), description);
        showNotes(notes);
    } catch (const InputError& error) {
        showFailure(toQt(error.what()));
    }
}

void MainWindow::closeEvent(QCloseEvent* event)
{
    if (!m_files.confirmDiscard()) {
        event->ignore();
        return;
    }
    m_recovery.discard();
    if (typeScale() == 1)
        m_settings.setValue(geometryKey, saveGeometry());
    m_workspace->saveLayout();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event)
{
    if (!droppedPaths(*event).isEmpty())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event)
{
    m_files.open(toStd(takeDrop(*event)));
}

void MainWindow::editBudget()
{
    if (BudgetDialog dialog(m_document.attachments().budget, m_document.scenario(), this);
        dialog.exec() == QDialog::Accepted)
        m_document.setBudget(dialog.flags());
}

void MainWindow::pinScenario(const Scenario& scenario)
{
    if (m_document.pin(scenario))
        statusBar()->showMessage(
            tr("%1 of %2 pins; the Compare tab shows them").arg(m_document.attachments().pins.size()).arg(mostPins),
            5000);
    else
        showFailure(tr("All %1 pins are taken. Unpin one in the Compare tab.").arg(mostPins));
}

void MainWindow::openLesson(const QString& path)
{
    try {
        m_sidePanels.lessons().open(path);
        m_sidePanels.show(Panel::Lessons);
    } catch (const InputError& error) {
        showFailure(toQt(error.what()));
    }
}

void MainWindow::showScene(const LessonScene& scene)
{
    m_document.showLesson(scene.scenario, scene.challenge);
    m_panel->offerFor(scene);
    m_summary->showFor(&scene);
    for (FigureView* view : m_workspace->findChildren<FigureView*>()) {
        if (!scene.isOutcome)
            view->figure().refit();
    }
    m_workspace->focusOn(scene.exhibit);
}

void MainWindow::leaveScene()
{
    m_panel->offerFor(std::nullopt);
    m_summary->showFor(nullptr);
    m_workspace->focusOn(std::nullopt);
}

void MainWindow::setPresenting(bool isPresenting)
{
    if (isPresenting)
        m_usualState = windowState();
    setTypeScale(isPresenting ? presentationScale : 1);
    fitToType();
    statusBar()->setVisible(!isPresenting);
    m_clicker->setEnabled(isPresenting);
    setWindowState(isPresenting ? Qt::WindowFullScreen : m_usualState);
}

void MainWindow::setControlsShown(bool isShown)
{
    m_wantsControls = isShown;
    showPlanWhereItApplies();
}

} // namespace shardscope
