#include "app/window/workspace.h"

#include "app/document/document.h"
#include "app/document/evaluator.h"
#include "app/document/file_actions.h"
#include "app/document/file_exports.h"
#include "app/document/file_writer.h"
#include "app/tabs/compare_tab.h"
#include "app/tabs/guide_tab.h"
#include "app/tabs/mesh_tab.h"
#include "app/tabs/open_results.h"
#include "app/tabs/overview_tab.h"
#include "app/tabs/profiles_tab.h"
#include "app/tabs/results_tab.h"
#include "app/tabs/schedule_tab.h"
#include "app/tabs/search_tab.h"
#include "app/tabs/serving_tab.h"
#include "app/tabs/study_tab.h"
#include "app/tabs/tensors_tab.h"
#include "app/tabs/trace_tab.h"
#include "core/formats/tables/run_csv.h"
#include "widgets/canvas/figure_view.h"
#include "widgets/figures/timeline/timeline_view.h"
#include "widgets/theme/qt_text.h"

#include <QPointer>
#include <QSettings>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>

namespace shardscope {
namespace {

/// They are always there, before the documents.
constexpr std::array planViews{Tab::Overview, Tab::Mesh, Tab::Search, Tab::Compare, Tab::Tensors, Tab::Schedule};

QString splitterKey(const QSplitter& splitter)
{
    return QStringLiteral("splitters/") + splitter.objectName();
}

/// Those whose sizes are remembered.
QList<QSplitter*> splittersOf(const QWidget& page)
{
    QList<QSplitter*> splitters = page.findChildren<QSplitter*>();
    splitters.removeIf([](const QSplitter* splitter) { return splitter->objectName().isEmpty(); });
    return splitters;
}

/// Whether one is all measured and the other all simulated, so that together they show an accuracy.
bool areCounterparts(const std::vector<RunSource>& one, const std::vector<RunSource>& other)
{
    const auto areAll = [](const std::vector<RunSource>& files, bool isMeasured) {
        return !files.empty() && std::ranges::all_of(files, [&](const RunSource& file) {
            return file.isMeasured == isMeasured && !file.described && file.method.empty();
        });
    };
    return (areAll(one, true) && areAll(other, false)) || (areAll(one, false) && areAll(other, true));
}

} // namespace

Workspace::Workspace(Services services, QWidget* parent) : PageStack(parent), m_services(services)
{
    const std::array<QWidget* (Workspace::*)(), planViews.size()> makers{
        &Workspace::makeOverview, &Workspace::makeMesh,    &Workspace::makeSearch,
        &Workspace::makeCompare,  &Workspace::makeTensors, &Workspace::makeSchedule};
    for (std::size_t view = 0; view < planViews.size(); ++view)
        addLazily(toQt(labelOf(planViews[view])), [this, make = makers[view]] { return adopt((this->*make)()); });
    connect(&tabs(), &QTabBar::currentChanged, this, [this] {
        // A lesson puts the tabs away, but whoever leaves its figure needs a way back.
        tabs().show();
        Q_EMIT usesPlanChanged();
    });

    const FileActions* files = &m_services.files;
    connect(files, &FileActions::opened, this, [this] {
        if (currentKind() != Tab::Schedule)
            showTab(Tab::Overview);
    });
    connect(files, &FileActions::runsOpened, this, &Workspace::openRuns);
    connect(files, &FileActions::studyOpened, this, &Workspace::openStudy);
    connect(files, &FileActions::traceOpened, this, &Workspace::openTrace);
    connect(files, &FileActions::profilesOpened, this,
            [this](const Model& model, const Warnings& warnings) { showProfiles().setWarnings(model, warnings); });
}

QWidget* Workspace::adopt(QWidget* page)
{
    for (FigureView* view : page->findChildren<FigureView*>())
        connect(view, &FigureView::exportRequested, this, [this, view] { m_services.exports.exportFigureOf(*view); });
    for (const TimelineView* timeline : page->findChildren<TimelineView*>())
        connect(timeline, &TimelineView::collectiveChosen, this,
                [this](const FigureFlags& flags) { showExhibit({Focus::Collective, flags}); });
    QList<QSplitter*> splitters = splittersOf(*page);
    if (auto* own = qobject_cast<QSplitter*>(page))
        splitters << own;
    for (QSplitter* splitter : splitters)
        splitter->restoreState(m_services.settings.value(splitterKey(*splitter)).toByteArray());
    return page;
}

void Workspace::saveLayout() const
{
    for (const QSplitter* splitter : splittersOf(*this))
        m_services.settings.setValue(splitterKey(*splitter), splitter->saveState());
}

void Workspace::chooseRun(const Run& run)
{
    Q_EMIT runChosen(run, Stack(m_services.document.scenario().stack));
}

QWidget* Workspace::makeOverview()
{
    auto* tab = new OverviewTab;
    const Evaluator& evaluator = m_services.evaluator;
    follow(evaluator, &Evaluator::evaluationChanged, tab,
           [tab, &evaluator] { tab->showEvaluation(evaluator.evaluation(), evaluator.isSameJob()); });
    follow(evaluator, &Evaluator::gridChanged, tab,
           [tab, &evaluator] { tab->showGrid(evaluator.grid().table, evaluator.grid().placeholder); });
    connect(tab, &OverviewTab::runChosen, this, [this](const Run& run) { chooseRun(run); });
    connect(tab, &OverviewTab::topicChosen, this, &Workspace::topicChosen);
    return tab;
}

QWidget* Workspace::makeMesh()
{
    auto* tab = new MeshTab;
    follow(m_services.evaluator, &Evaluator::evaluationChanged, tab,
           [this, tab] { tab->setEvaluation(m_services.evaluator.evaluation()); });
    return tab;
}

QWidget* Workspace::makeSearch()
{
    auto* tab = new SearchTab;
    auto* serving = new ServingTab(m_services.document);
    auto* both = new QStackedWidget;
    both->addWidget(tab);
    both->addWidget(serving);
    follow(m_services.document, &Document::scenarioChanged, tab, [this, tab, both] {
        const Scenario& scenario = m_services.document.scenario();
        both->setCurrentIndex(serves(scenario) ? 1 : 0);
        tab->setScenario(scenario);
    });
    follow(m_services.evaluator, &Evaluator::evaluationChanged, tab, [this, tab, serving] {
        tab->setCurrent(m_services.evaluator.run());
        serving->setCurrent(m_services.evaluator.run());
    });
    connect(serving, &ServingTab::runChosen, this, [this](const Run& run) { chooseRun(run); });
    follow(m_services.document, &Document::attachmentsChanged, tab,
           [this, tab] { tab->setBudget(m_services.document.attachments().budget); });
    connect(tab, &SearchTab::budgetEdited, &m_services.document, &Document::setBudget);
    connect(tab, &SearchTab::pinRequested, this, &Workspace::pinRequested);
    connect(tab, &SearchTab::launchRequested, this, &Workspace::launchRequested);
    connect(tab, &SearchTab::runChosen, this, &Workspace::runChosen);
    connect(tab, &SearchTab::saveRequested, &m_services.files, &FileActions::saveRuns);
    connect(tab, &SearchTab::slurmArrayMade, this, [this](const std::string& script) {
        m_services.writer.saveText(tr("Save the Slurm array"), QStringLiteral("best.sbatch"),
                                   tr("Slurm script (*.sbatch)"), [&](std::ostream& out) { out << script; });
    });
    return both;
}

QWidget* Workspace::makeCompare()
{
    auto* tab = new CompareTab(m_services.document);
    connect(tab, &CompareTab::pinRequested, this, [this] { Q_EMIT pinRequested(m_services.document.scenario()); });
    connect(tab, &CompareTab::budgetRequested, this, &Workspace::budgetRequested);
    return tab;
}

QWidget* Workspace::makeTensors()
{
    auto* tab = new TensorsTab;
    follow(m_services.evaluator, &Evaluator::evaluationChanged, tab,
           [this, tab] { tab->setEvaluation(m_services.evaluator.evaluation()); });
    return tab;
}

QWidget* Workspace::makeSchedule()
{
    auto* tab = new ScheduleTab(m_services.document, m_services.evaluator);
    connect(tab, &ScheduleTab::openRequested, &m_services.files, &FileActions::chooseFiles);
    connect(tab, &ScheduleTab::saveRequested, this, [this](const std::string& csv) {
        m_services.writer.saveText(tr("Save the order of passes"), QStringLiteral("schedule.csv"),
                                   tr("PyTorch schedule (*.csv)"), [&](std::ostream& out) { out << csv; });
    });
    return tab;
}

ResultsTab* Workspace::makeResults()
{
    auto* tab = new ResultsTab;
    const Evaluator& evaluator = m_services.evaluator;
    follow(m_services.document, &Document::scenarioChanged, tab,
           [this, tab] { tab->setScenario(m_services.document.scenario()); });
    follow(evaluator, &Evaluator::evaluationChanged, tab, [tab, &evaluator] { tab->setCurrent(evaluator.run()); });
    connect(tab, &ResultsTab::runChosen, this, &Workspace::chooseRun);
    connect(tab, &ResultsTab::joinRequested, this, [this, tab] { joinTables(*tab); });
    connect(
        tab, &ResultsTab::lastFileClosed, this, [this, own = QPointer(tab)] { closePage(indexOfPage(own)); },
        Qt::QueuedConnection);
    addDocument(tab);
    return tab;
}

TraceTab* Workspace::makeTrace()
{
    auto* tab = new TraceTab;
    follow(m_services.evaluator, &Evaluator::evaluationChanged, tab,
           [this, tab] { tab->setEvaluation(m_services.evaluator.evaluation()); });
    addDocument(tab);
    return tab;
}

StudyTab* Workspace::makeStudy()
{
    auto* tab = new StudyTab;
    connect(tab, &StudyTab::openRequested, &m_services.files, &FileActions::open);
    addDocument(tab);
    return tab;
}

void Workspace::addDocument(DocumentTab* document)
{
    addClosable(adopt(document));
    connect(document, &DocumentTab::noted, this, &Workspace::noted);
    connect(document, &DocumentTab::failed, this, &Workspace::failed);
    follow(*document, &DocumentTab::changed, this, [this, document] {
        const QString kind = toQt(labelOf(document->kind()));
        const QString name = document->name();
        setTitle(indexOfPage(document), name.isEmpty() ? kind : name,
                 name.isEmpty() || name == kind ? kind : kind + QStringLiteral(": ") + name);
        Q_EMIT usesPlanChanged();
    });
}

void Workspace::bringForward(const QWidget* page)
{
    tabs().setCurrentIndex(indexOfPage(page));
}

template <class Page>
Page* Workspace::lastDocument(const std::function<bool(const Page&)>& passes)
{
    for (int index = count() - 1; index >= std::ssize(planViews); --index) {
        if (auto* document = qobject_cast<Page*>(page(index)); document != nullptr && (!passes || passes(*document)))
            return document;
    }
    return nullptr;
}

Tab Workspace::currentKind()
{
    const auto* document = qobject_cast<DocumentTab*>(page(currentIndex()));
    return document != nullptr ? document->kind() : planViews.at(currentIndex());
}

bool Workspace::usesPlan()
{
    const auto* document = qobject_cast<DocumentTab*>(page(currentIndex()));
    return document == nullptr || document->usesPlan();
}

void Workspace::showTab(Tab tab)
{
    if (const auto* view = std::ranges::find(planViews, tab); view != planViews.end()) {
        tabs().setCurrentIndex(static_cast<int>(view - planViews.begin()));
        return;
    }
    if (const auto* open =
            lastDocument<DocumentTab>([tab](const DocumentTab& document) { return document.kind() == tab; })) {
        bringForward(open);
        return;
    }
    switch (tab) {
    case Tab::Results: showResults(); break;
    case Tab::Profiles: showProfiles(); break;
    case Tab::Accuracy: openPublishedRuns(); break;
    case Tab::Trace: bringForward(makeTrace()); break;
    case Tab::Study: bringForward(makeStudy()); break;
    default: addDocument(new GuideTab); tabs().setCurrentIndex(count() - 1);
    }
}

ResultsTab& Workspace::showResults()
{
    auto* tab = lastDocument<ResultsTab>();
    if (tab == nullptr)
        return showPlanStrategies();
    bringForward(tab);
    return *tab;
}

ResultsTab& Workspace::showPlanStrategies()
{
    auto* tab = lastDocument<ResultsTab>([](const ResultsTab& open) { return !open.files().table(); });
    if (tab == nullptr) {
        tab = makeResults();
        const StrategyGrid& grid = m_services.evaluator.grid();
        follow(m_services.evaluator, &Evaluator::gridChanged, tab,
               [tab, &grid] { tab->setGrid(grid.table, grid.placeholder); });
    }
    bringForward(tab);
    return *tab;
}

ProfilesTab& Workspace::showProfiles()
{
    auto* tab = lastDocument<ProfilesTab>();
    if (tab == nullptr) {
        tab = new ProfilesTab;
        follow(m_services.document, &Document::scenarioChanged, tab,
               [this, tab] { tab->setScenario(m_services.document.scenario()); });
        connect(tab, &ProfilesTab::openRequested, &m_services.files, &FileActions::chooseFolder);
        connect(tab, &ProfilesTab::exportRequested, this,
                [this](FigureView* view) { m_services.exports.exportFigureOf(*view); });
        connect(tab, &ProfilesTab::derived, this, &Workspace::profilesDerived);
        addDocument(tab);
    }
    bringForward(tab);
    return *tab;
}

void Workspace::openRuns(std::shared_ptr<RunTable> table)
{
    const std::vector<RunSource> files = filesOf(*table);
    if (files.empty())
        return;
    auto* tab = lastDocument<ResultsTab>([&](const ResultsTab& open) {
        return std::ranges::any_of(files, [&](const RunSource& file) {
            return hasItem(open.files().allFiles(), file.path, &RunSource::path);
        });
    });
    if (auto* last = lastDocument<ResultsTab>();
        tab == nullptr && last != nullptr && areCounterparts(last->files().allFiles(), files))
        tab = last;
    if (tab == nullptr)
        tab = makeResults();
    tab->addRuns(std::move(table));
    bringForward(tab);
}

void Workspace::openPublishedRuns()
{
    openRuns(std::make_shared<RunTable>(runTableOf(publishedRuns(), std::string(publishedRunsName))));
}

void Workspace::joinTables(ResultsTab& into)
{
    const auto isOther = [&](const ResultsTab& open) { return &open != &into && open.files().table(); };
    while (const auto* other = lastDocument<ResultsTab>(isOther)) {
        into.addRuns(std::make_shared<RunTable>(*other->files().table()));
        closePage(indexOfPage(other));
    }
}

void Workspace::openTrace(const Trace& trace, bool isCompared)
{
    auto* open = lastDocument<TraceTab>([&](const TraceTab& tab) { return tab.name().isEmpty() || tab.holds(trace); });
    TraceTab* tab = open != nullptr ? open : makeTrace();
    const auto* before =
        lastDocument<TraceTab>([&](const TraceTab& other) { return &other != tab && !other.name().isEmpty(); });
    tab->showTrace(trace, isCompared, before != nullptr ? before->trace() : nullptr);
    bringForward(tab);
}

void Workspace::openStudy(const QString& path)
{
    auto* open =
        lastDocument<StudyTab>([&](const StudyTab& tab) { return tab.path().isEmpty() || tab.path() == path; });
    StudyTab* tab = open != nullptr ? open : makeStudy();
    if (tab->open(path))
        bringForward(tab);
    else if (open == nullptr)
        closePage(indexOfPage(tab));
}

template <class Page>
Page& Workspace::shownView(Tab tab)
{
    showTab(tab);
    return *qobject_cast<Page*>(page(static_cast<int>(tab)));
}

FigureView* Workspace::showExhibit(const Exhibit& exhibit)
{
    switch (exhibit.focus) {
    case Focus::Sharding:
    case Focus::Collective: return shownView<TensorsTab>(Tab::Tensors).showExhibit(exhibit);
    case Focus::Schedule: return shownView<ScheduleTab>(Tab::Schedule).showExhibit(exhibit);
    case Focus::Mesh:
    case Focus::Playback: {
        auto& mesh = shownView<MeshTab>(Tab::Mesh);
        mesh.setPlaying(exhibit.focus == Focus::Playback);
        return exhibit.focus == Focus::Mesh ? mesh.meshView() : nullptr;
    }
    default: return shownView<OverviewTab>(Tab::Overview).prepare(exhibit);
    }
}

void Workspace::focusOn(const std::optional<Exhibit>& exhibit)
{
    for (FigureView* view : findChildren<FigureView*>())
        view->setMaximised(false);
    if (FigureView* view = exhibit ? showExhibit(*exhibit) : nullptr)
        view->setMaximised(true);
    tabs().setHidden(exhibit.has_value());
}

} // namespace shardscope
