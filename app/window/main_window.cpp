#include "app/window/main_window.h"

#include "app/dialogs/calibrate_dialog.h"
#include "app/jobs/job_indicator.h"
#include "app/panels/lesson_page.h"
#include "app/panels/lesson_panel.h"
#include "app/panels/scenario_panel.h"
#include "app/panels/what_if_panel.h"
#include "app/tabs/accuracy_tab.h"
#include "app/tabs/compare_tab.h"
#include "app/tabs/mesh_tab.h"
#include "app/tabs/overview_tab.h"
#include "app/tabs/profiles_tab.h"
#include "app/tabs/results_tab.h"
#include "app/tabs/run_explorer.h"
#include "app/tabs/search_tab.h"
#include "app/tabs/study_tab.h"
#include "app/tabs/sweep_pane.h"
#include "app/tabs/trace_tab.h"
#include "core/open/edits.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/presets/scenario_file.h"
#include "core/step/verdict.h"
#include "widgets/canvas/figure_view.h"
#include "widgets/controls/advice_bar.h"
#include "widgets/controls/controls.h"
#include "widgets/controls/drops.h"
#include "widgets/controls/headline.h"
#include "widgets/controls/panes.h"
#include "widgets/figures/runs/degrees_figure.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QFileInfo>
#include <QScreen>
#include <QSettings>
#include <QStackedWidget>
#include <QStatusBar>
#include <QTabBar>
#include <QToolButton>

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

QString splitterKey(const QSplitter& splitter)
{
    return QStringLiteral("splitters/") + splitter.objectName();
}

constexpr double presentationScale = 1.35;

} // namespace

MainWindow::MainWindow(QSettings& settings)
    : m_settings(settings),
      m_document(exampleScenario()),
      m_writer(settings, this),
      m_files(m_document, m_writer, settings, this),
      m_exports(m_document, m_writer),
      m_recovery(m_document, recoveryFolderFor(settings)),
      m_sidePanels(*this, m_document, settings),
      m_panel(new ScenarioPanel(m_document)),
      m_side(scrolling(m_panel)),
      m_headline(new Headline),
      m_baseline(m_document, *m_headline),
      m_verdict(named("verdict", new MessageBar)),
      m_advice(new AdviceBar),
      m_unchecked(named("unchecked", elidedLabel("cautionLine"))),
      m_notice(named("notice", new MessageBar)),
      m_tabs(described(new QTabBar, "views", tr("Views"), tr("The plan's views, and the open documents"))),
      m_pages(new QStackedWidget),
      m_overview(new OverviewTab),
      m_mesh(new MeshTab),
      m_search(new SearchTab),
      m_compare(new CompareTab(m_document)),
      m_results(new ResultsTab),
      m_profiles(new ProfilesTab),
      m_accuracy(new AccuracyTab),
      m_trace(new TraceTab),
      m_study(new StudyTab),
      m_jobs(new JobIndicator({&m_files.job(), &m_study->job(), &m_results->job(), &m_evaluator.simulationJob(),
                               &m_evaluator.searchJob(), &m_accuracy->job(), &m_trace->job(), &m_search->job(),
                               &m_search->explorer().job(), &m_results->explorer().job(), &m_exports.reportJob(),
                               &m_overview->job(), &m_compare->job(), &m_compare->sweep().job(),
                               &m_sidePanels.whatIf().job(), &m_baseline.job(), &m_evaluator.adviceJob()}))
{
    setAcceptDrops(true);
    layOut();
    restoreLayout();
    connectParts();
    connectGuidance();
    addMenus(*this);
    showTitle();
    showScenario();
}

MainWindow::~MainWindow()
{
    // The widgets refer to the document, and one that loses the focus as it goes may still commit an edit.
    m_tabs->disconnect();
    m_document.disconnect();
    m_document.own().history.disconnect();
    m_document.histories().disconnect();
    delete m_jobs;
    m_sidePanels.destroy();
    delete takeCentralWidget();
    if (typeScale() != 1)
        setTypeScale(1);
}

void MainWindow::addTabs()
{
    m_tabs->setDrawBase(false);
    m_tabs->setExpanding(false);
    m_tabs->setElideMode(Qt::ElideNone);
    const std::array<QWidget*, enumCount<Tab>> pages{m_overview, m_mesh,     m_search, m_compare, m_results,
                                                     m_profiles, m_accuracy, m_trace,  m_study};
    for (const Tab tab : allOf<Tab>()) {
        // Beside a panel on a small screen, a wide page scrolls rather than pushing the window off it.
        const int index = m_pages->addWidget(scrolling(pages[static_cast<std::size_t>(tab)]));
        m_tabs->addTab(toQt(labelOf(tab)));
        if (tab < Tab::Results)
            continue;
        auto* close = makeButton<QToolButton>("close-" + toQt(keyOf(tab)), QStringLiteral("×"),
                                              tr("Put this tab away. The View menu brings it back."), "quiet");
        close->setAccessibleName(tr("Close %1").arg(toQt(labelOf(tab))));
        m_tabs->setTabButton(index, QTabBar::RightSide, onClick(close, this, [this, index] {
                                 if (m_tabs->currentIndex() == index)
                                     showTab(Tab::Overview);
                                 m_tabs->setTabVisible(index, false);
                             }));
        m_tabs->setTabVisible(index, false);
    }
    connect(m_tabs, &QTabBar::currentChanged, m_pages, &QStackedWidget::setCurrentIndex);
    connect(m_tabs, &QTabBar::currentChanged, this, &MainWindow::showPlanWhereItApplies);
}

void MainWindow::showPlanWhereItApplies()
{
    const auto tab = static_cast<Tab>(m_tabs->currentIndex());
    const bool isOfPlan = tab < Tab::Results || tab == Tab::Profiles ||
                          (tab == Tab::Results && m_results->usesPlan()) ||
                          (tab == Tab::Trace && m_trace->isCompared());
    m_planSummary->setVisible(isOfPlan);
    m_side->setVisible(isOfPlan && m_wantsControls);
    centralWidget()->setContentsMargins(m_side->isHidden() ? 8 : 0, 0, 0, 0);
}

void MainWindow::showDocument(Tab tab, const QString& name)
{
    constexpr int widestName = 24;
    const QString text = fontMetrics().elidedText(name, Qt::ElideMiddle, widestName * fontMetrics().averageCharWidth());
    m_tabs->setTabText(static_cast<int>(tab), text.isEmpty() ? toQt(labelOf(tab)) : withoutMnemonics(text));
    m_tabs->setTabToolTip(static_cast<int>(tab), literalTip(toQt(labelOf(tab)) + QStringLiteral(": ") + name));
    showTab(tab);
}

void MainWindow::layOut()
{
    m_notice->makeDismissible();
    addTabs();
    m_side->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    m_unchecked->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
    m_unchecked->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    // The caution is beside the advice and not under it, so that nothing moves as a click loads a strategy.
    m_planSummary = named("planSummary",
                          arrange(new QWidget, vbox({m_headline, m_verdict, hbox({m_advice, {m_unchecked, 1}})}, 5)));
    // A note floats over the foot of the page, so that nothing moves for it.
    auto* page = new QGridLayout;
    page->addWidget(m_pages, 0, 0);
    page->addWidget(m_notice, 0, 0, Qt::AlignBottom);
    QLayout* views = vbox({m_planSummary, {page, 1}}, 5);
    views->setContentsMargins(0, 4, 8, 0);
    fitToType();

    setCentralWidget(arrange(new QWidget, hbox({m_side, {views, 1}})));
    statusBar()->addPermanentWidget(m_jobs);
    m_jobs->hide();
    m_notice->raise();
    m_panel->focusFirstKnob();
}

void MainWindow::fitToType()
{
    m_side->setFixedWidth(QFontMetrics(QApplication::font()).horizontalAdvance(QString(37, '0')));
    m_verdict->keepRoomForTwoLines();
    m_sidePanels.fitToType();
}

void MainWindow::connectParts()
{
    connect(&m_document, &Document::scenarioChanged, this, [this] {
        m_notice->hide();
        showScenario();
    });
    connect(&m_document, &Document::pathChanged, this, &MainWindow::showTitle);
    connect(&m_document.own().history, &QUndoStack::cleanChanged, this, &MainWindow::showTitle);

    connect(&m_evaluator, &Evaluator::evaluated, this, &MainWindow::showEvaluation);
    connect(&m_evaluator, &Evaluator::refused, this, &MainWindow::showRefusal);
    connect(&m_evaluator, &Evaluator::gridChanged, m_overview, &OverviewTab::showGrid);
    connect(&m_evaluator, &Evaluator::gridChanged, m_results, &ResultsTab::setGrid);
    const auto load = [this](const Run& run) { loadRun(run, m_document.scenario().stack); };
    DegreesView* map = &m_panel->degreesView();
    connect(&m_evaluator, &Evaluator::mapChanged, map, [map](const std::shared_ptr<const DegreeMap>& degrees) {
        map->figure().setMap(degrees);
        map->update();
    });
    connect(map, &DegreesView::runChosen, this, load);
    connect(m_results, &ResultsTab::usesPlanChanged, this, &MainWindow::showPlanWhereItApplies);
    connect(m_results, &ResultsTab::filesChanged, this,
            [this](const QString& name) { showDocument(Tab::Results, name); });
    connect(m_trace, &TraceTab::comparedChanged, this, &MainWindow::showPlanWhereItApplies);
    connect(m_overview, &OverviewTab::runChosen, this, load);
    connect(m_results, &ResultsTab::runChosen, this, [this, load](const Run& run) {
        load(run);
        // Over a table from a file, no headline shows it.
        statusBar()->showMessage(tr("The plan is now %1").arg(toQt(describeStrategy(run))));
    });
    connect(m_search, &SearchTab::runChosen, this, &MainWindow::loadRun);
    connect(m_search, &SearchTab::saveRequested, &m_files, &FileActions::saveRuns);
    connect(m_search, &SearchTab::slurmArrayMade, this, [this](const std::string& script) {
        m_writer.saveText(tr("Save the Slurm array"), QStringLiteral("best.sbatch"), tr("Slurm script (*.sbatch)"),
                          [&](std::ostream& out) { out << script; });
    });

    connect(m_panel, &ScenarioPanel::noted, this, &MainWindow::showNotes);
    connect(m_panel, &ScenarioPanel::failed, this, &MainWindow::showFailure);
    connect(&m_files, &FileActions::failed, this, &MainWindow::showFailureWithOffer);
    connect(&m_writer, &FileWriter::failed, this, &MainWindow::showFailure);
    connect(&m_exports, &FileExports::failed, this, &MainWindow::showFailure);
    connect(&m_recovery, &Recovery::failed, this, &MainWindow::showFailure);
    connect(&m_exports, &FileExports::noted, this, &MainWindow::showNotes);
    connect(&m_files, &FileActions::runsOpened, this, &MainWindow::showRuns);
    connect(&m_files, &FileActions::measuredOpened, this, &MainWindow::showMeasured);
    connect(&m_files, &FileActions::studyOpened, this, &MainWindow::showStudy);
    connect(m_study, &StudyTab::openRequested, this,
            [this](const std::vector<std::string>& paths) { m_files.open(paths); });
    connect(m_study, &StudyTab::noted, this, &MainWindow::showNotes);
    connect(m_study, &StudyTab::failed, this, &MainWindow::showFailure);
    connect(&m_files, &FileActions::traceOpened, this, &MainWindow::showTrace);
    connect(&m_files, &FileActions::collectivesOpened, this, &MainWindow::showCalibration);
    connect(&m_files, &FileActions::profilesOpened, this, [this](const Model& model, const Warnings& warnings) {
        m_profiles->setWarnings(model, warnings);
        showTab(Tab::Profiles);
    });
    connect(m_profiles, &ProfilesTab::openRequested, &m_files, &FileActions::chooseFolder);
    connect(m_profiles, &ProfilesTab::exportRequested, this,
            [this](FigureView* view) { m_exports.exportFigureOf(*view); });
    connect(m_profiles, &ProfilesTab::derived, this, &MainWindow::useProfiles);
    connect(m_accuracy, &AccuracyTab::noted, this, &MainWindow::showNotes);
    connect(&m_files, &FileActions::opened, this, [this](const Warnings& notes) {
        showTab(Tab::Overview);
        showNotes(notes);
    });
    connect(&m_writer, &FileWriter::wrote, this,
            [this](const QString& path) { statusBar()->showMessage(tr("Wrote %1").arg(path)); });
    for (FigureView* view : findChildren<FigureView*>())
        connect(view, &FigureView::exportRequested, this, [this, view] { m_exports.exportFigureOf(*view); });
}

void MainWindow::restoreLayout()
{
    if (m_settings.value(darkKey).toBool())
        applyTheme(darkTheme());
    if (!restoreGeometry(m_settings.value(geometryKey).toByteArray())) {
        constexpr QSize roomy(1600, 960);
        resize(roomy.boundedTo(screen()->availableSize()));
        // The frame's size is unknown until it is shown, so on a small screen the window manager must do the fitting.
        if (size() != roomy)
            setWindowState(Qt::WindowMaximized);
    }
    for (QSplitter* splitter : findChildren<QSplitter*>())
        splitter->restoreState(m_settings.value(splitterKey(*splitter)).toByteArray());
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

void MainWindow::showTab(Tab tab)
{
    m_tabs->setTabVisible(static_cast<int>(tab), true);
    m_tabs->setCurrentIndex(static_cast<int>(tab));
}

void MainWindow::showRuns(const std::shared_ptr<RunTable>& table)
{
    m_results->addRuns(table);
    showTab(Tab::Results);
}

void MainWindow::showResultFigure(ResultFigure kind)
{
    m_results->showFigure(kind);
    showTab(Tab::Results);
}

void MainWindow::showStudy(const QString& path)
{
    m_study->open(path);
    showDocument(Tab::Study, QFileInfo(path).fileName());
}

void MainWindow::showMeasured(const MeasuredTable& table)
{
    m_accuracy->compareWith(table);
    showTab(Tab::Accuracy);
}

void MainWindow::showTrace(const Trace& trace, bool isCompared)
{
    m_trace->showTrace(trace, isCompared);
    showDocument(Tab::Trace, toQt(trace.name));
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

void MainWindow::setDark(bool dark)
{
    m_settings.setValue(darkKey, dark);
    applyTheme(dark ? darkTheme() : lightTheme());
}

bool MainWindow::isBusy() const
{
    return m_jobs->runningJob() != nullptr;
}

void MainWindow::showScenario()
{
    m_advice->expire();
    m_evaluator.evaluate(m_document.scenario());
    m_search->setScenario(m_document.scenario());
    m_profiles->setScenario(m_document.scenario());
    m_results->setScenario(m_document.scenario());
}

void MainWindow::showEvaluation(const std::shared_ptr<const Evaluation>& evaluation)
{
    const Result& result = evaluation->result;
    QString verdict = toQt(verdictOn(result, evaluation->bars));
    for (const std::string& caution : cautions(result.scenario))
        verdict += tr(" Note: %1.").arg(toQt(caution));
    m_unchecked->setText(toQt(describeUnchecked(result.scenario)));
    m_headline->setEvaluation(*evaluation);
    m_mesh->setEvaluation(evaluation);
    m_sidePanels.setEvaluation(evaluation);
    m_verdict->showMessage(result.fits() ? MessageBar::Tone::Plain : MessageBar::Tone::Danger, verdict);
    m_overview->showEvaluation(evaluation);
    m_trace->setEvaluation(evaluation);
    m_panel->showSplit(result.stages);
    m_search->explorer().setCurrent(runOf(result));
    m_results->setCurrent(runOf(result));
}

void MainWindow::showRefusal(const QString& reason)
{
    const Scenario& scenario = m_document.scenario();
    MessageBar::Offer offer;
    if (const std::optional<Scenario> valid = nearestValid(scenario); valid && *valid != scenario) {
        offer = {tr("Use %1").arg(toQt(describeChoice(*valid, scenario))),
                 [this, adjusted = *valid] { m_document.edit(adjusted, tr("Use the nearest valid strategy")); }};
    }
    m_headline->clear();
    m_advice->clear();
    m_mesh->setEvaluation(nullptr);
    m_sidePanels.setEvaluation(nullptr);
    m_unchecked->clear();
    m_verdict->showMessage(MessageBar::Tone::Danger, reason, offer);
    m_overview->showEvaluation(nullptr);
    m_trace->setEvaluation(nullptr);
    m_panel->showSplit({});
    m_search->explorer().setCurrent(std::nullopt);
    m_results->setCurrent(std::nullopt);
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
    for (const QSplitter* splitter : m_pages->findChildren<QSplitter*>())
        m_settings.setValue(splitterKey(*splitter), splitter->saveState());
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

void MainWindow::connectGuidance()
{
    connect(m_headline, &Headline::chosen, this, [this](Metric metric) { m_sidePanels.explainTopic(metric); });
    connect(m_overview, &OverviewTab::topicChosen, &m_sidePanels, &SidePanels::offerTopic);

    connect(&m_evaluator, &Evaluator::advised, m_advice, &AdviceBar::setAdvice);
    connect(&m_evaluator.adviceJob(), &LatestJob::cancelled, m_advice, &AdviceBar::clear);
    connect(&m_evaluator.adviceJob(), &LatestJob::failed, m_advice, &AdviceBar::clear);
    connect(m_advice, &AdviceBar::chosen, this,
            [this](const Suggestion& suggestion) { m_document.edit(suggestion.scenario, toQt(suggestion.change)); });

    connect(m_compare, &CompareTab::pinRequested, this, &MainWindow::pin);

    LessonPanel* lessons = &m_sidePanels.lessons();
    connect(lessons, &LessonPanel::noted, this, &MainWindow::showNotes);
    connect(&lessons->page(), &LessonPage::sceneSet, this, &MainWindow::showScene);
    connect(&lessons->page(), &LessonPage::finished, &m_document, &Document::leaveLesson);
    connect(&m_sidePanels, &SidePanels::lessonsClosed, &m_document, &Document::leaveLesson);
    connect(&m_document, &Document::lessonLeft, lessons, &LessonPanel::showContents);
    connect(&m_document, &Document::lessonLeft, this, &MainWindow::leaveScene);
}

void MainWindow::pin()
{
    if (m_document.pinScenario())
        statusBar()->showMessage(
            tr("%1 of %2 pins; the Compare tab shows them").arg(m_document.attachments().pins.size()).arg(mostPins),
            5000);
    else
        showFailure(tr("All %1 pins are taken. Unpin one in the Compare tab.").arg(mostPins));
}

void MainWindow::showScene(const Scenario& scenario, Focus focus, const std::optional<Readings>& before)
{
    for (QToolButton* maximise : findChildren<QToolButton*>(QStringLiteral("maximise")))
        maximise->setChecked(false);
    m_document.showLesson(scenario);
    m_baseline.setSceneBefore(before);

    FigureView* onOverview = m_overview->prepare(focus);
    showTab(onOverview != nullptr ? Tab::Overview : Tab::Mesh);
    m_mesh->setPlaying(focus == Focus::Playback);
    for (FigureView* view : findChildren<FigureView*>())
        view->setPointedAt(view == (onOverview != nullptr ? onOverview : m_mesh->meshView()));
}

void MainWindow::leaveScene()
{
    m_baseline.setSceneBefore(std::nullopt);
    for (FigureView* view : findChildren<FigureView*>())
        view->setPointedAt(false);
}

void MainWindow::setPresenting(bool isPresenting)
{
    if (isPresenting)
        m_usualState = windowState();
    setTypeScale(isPresenting ? presentationScale : 1);
    fitToType();
    statusBar()->setVisible(!isPresenting);
    setWindowState(isPresenting ? Qt::WindowFullScreen : m_usualState);
}

void MainWindow::setControlsShown(bool isShown)
{
    m_wantsControls = isShown;
    showPlanWhereItApplies();
}

} // namespace shardscope
