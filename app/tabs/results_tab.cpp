#include "app/tabs/results_tab.h"

#include "app/tabs/figure_bar.h"
#include "app/tabs/open_results.h"
#include "app/tabs/run_explorer.h"
#include "app/tabs/table_summary.h"
#include "core/formats/tables/run_csv.h"
#include "core/plan/validity.h"
#include "core/syntax/text_file.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/summary_card.h"
#include "widgets/figures/runs/result_figures.h"
#include "widgets/figures/runs/result_view.h"
#include "widgets/theme/qt_text.h"

#include <QPlainTextEdit>

#include <utility>

namespace shardscope {

ResultsTab::ResultsTab(QWidget* parent)
    : DocumentTab(parent),
      m_summary(new SummaryCard("resultsSummary")),
      m_bar(new FigureBar),
      m_files(new OpenResults),
      m_explorer(named("results", new RunExplorer)),
      m_pane(new QWidget),
      m_view(new ResultView(QStringLiteral("result"),
                            tr("Point at a bar or a marker for its figures. A click on a run loads its strategy."))),
      m_unpaired(described(new QPlainTextEdit, "unpaired", tr("Unpaired rows"),
                           tr("The rows that have no partner, and so are not drawn. The figure's CSV lists them too.")))
{
    m_explorer->addLeadingControl(m_files);
    m_explorer->skipFindings();

    m_unpaired->setReadOnly(true);
    m_unpaired->setTabChangesFocus(true);
    arrange(m_pane, hbox({{m_view, 2}, {m_unpaired, 1}}));
    m_unpaired->hide();
    m_explorer->showInstead(m_pane);
    m_explorer->showInstead(nullptr);
    arrange(this, vbox({m_summary, m_bar, {m_explorer, 1}}, 4));
    m_summary->hide();
    m_files->hide();

    connect(m_bar, &FigureBar::changed, this, &ResultsTab::refresh);
    connect(m_files, &OpenResults::changed, this, [this] {
        if (m_files->table())
            refresh();
        else
            Q_EMIT lastFileClosed();
    });
    connect(m_files, &OpenResults::joinRequested, this, &ResultsTab::joinRequested);
    connect(m_explorer, &RunExplorer::narrowed, this, &ResultsTab::startAnalysis);
    connect(m_explorer, &RunExplorer::listed, this, &ResultsTab::showListing);
    connect(m_explorer, &RunExplorer::runChosen, this, &ResultsTab::runChosen);
    connect(m_view, &ResultView::runChosen, this, &ResultsTab::runChosen);
    connect(&m_job, &LatestJob::failed, this, &ResultsTab::showProblem);
    connect(&m_job, &LatestJob::cancelled, this,
            [this] { showProblem(tr("Cancelled. Choose the figure again to draw it.")); });
}

void ResultsTab::setScenario(const Scenario& scenario)
{
    m_scenario = scenario;
    if (needsEngine() || checksAgainstPlan())
        startAnalysis();
}

void ResultsTab::setGrid(const std::shared_ptr<const RunTable>& table, const QString& placeholder)
{
    m_grid = table;
    m_gridPlaceholder = placeholder;
    if (!m_files->table() && !needsEngine())
        setTable(m_grid);
}

void ResultsTab::setCurrent(const std::optional<Run>& run)
{
    m_current = run;
    showCurrent();
}

void ResultsTab::addRuns(std::shared_ptr<RunTable> table)
{
    m_summary->show();
    m_files->show();
    m_files->add(std::move(table));
    const std::vector<RunSource> files = m_files->files();
    if (std::ranges::all_of(files, [](const RunSource& file) { return file.described != nullptr; })) {
        m_bar->showDescribedRuns();
    } else if (hasItem(files, true, &RunSource::isMeasured) && hasItem(files, false, &RunSource::isMeasured)) {
        showFigure(ResultFigure::Accuracy);
    } else if (std::ranges::none_of(files, &std::string::empty, &RunSource::method)) {
        showFigure(ResultFigure::Batch);
    }
}

Tab ResultsTab::kind() const
{
    return m_files->table() && m_bar->kind() == ResultFigure::Accuracy ? Tab::Accuracy : Tab::Results;
}

QString ResultsTab::name() const
{
    const std::vector<RunSource>& files = m_files->allFiles();
    if (files.size() != 1)
        return files.empty() ? tr("Strategies") : tr("%1 tables").arg(files.size());
    return files.front().path == publishedRunsName ? tr("Published runs") : toQt(lastNameOf(files.front().path));
}

void ResultsTab::showFigure(ResultFigure kind)
{
    m_bar->setKind(kind);
}

void ResultsTab::showEvent(QShowEvent*)
{
    if (m_isStale)
        startAnalysis();
}

bool ResultsTab::usesPlan() const
{
    return !m_files->table() || checksAgainstPlan();
}

bool ResultsTab::checksAgainstPlan() const
{
    return m_bar->kind() == ResultFigure::Accuracy && m_bar->borrowsScenario();
}

bool ResultsTab::needsEngine() const
{
    return !m_files->table() && m_bar->kind() != ResultFigure::Tradeoff && m_bar->kind() != ResultFigure::Accuracy;
}

/// The figures with several parts get more of the height, for as long as they are on show.
void ResultsTab::shareHeight()
{
    const bool isTall = m_bar->kind() == ResultFigure::Batch || m_bar->kind() == ResultFigure::Scaling;
    if (isTall && m_usualSplit.isEmpty()) {
        m_usualSplit = m_explorer->saveState();
        m_explorer->setSizes({8000, 2000});
    } else if (!isTall && !m_usualSplit.isEmpty()) {
        m_explorer->restoreState(std::exchange(m_usualSplit, {}));
    }
}

void ResultsTab::refresh()
{
    m_summary->setTiles({{tr("Runs"), QStringLiteral("…")}});
    m_summary->setSentence({});
    Q_EMIT changed();
    shareHeight();
    if (m_bar->objective() != m_explorer->query().objective)
        m_explorer->setObjective(m_bar->objective(), std::nullopt);
    if (!needsEngine())
        setTable(m_files->table() ? m_files->table() : m_grid);
    startAnalysis();
}

void ResultsTab::setTable(std::shared_ptr<const RunTable> table)
{
    const bool showsFiles = m_files->table() != nullptr;
    m_table = std::move(table);
    m_explorer->setBrief(!showsFiles && !needsEngine());
    m_explorer->setScope(m_files->path(), showsFiles ? m_bar->model() : std::nullopt);
    m_explorer->setTable(m_table, showsFiles ? tr("Every run here failed.") : m_gridPlaceholder);
    showCurrent();
}

void ResultsTab::showListing(const RunListing& listing)
{
    if (m_bar->kind() == ResultFigure::Tradeoff) {
        m_explorer->showInstead(listing.facets.empty() ? nullptr : m_pane);
        m_unpaired->hide();
        m_view->setFigure(tradeoffFigureOf({m_explorer->listing(), &listing.scatter}, listing.facets));
    }
    if (m_bar->kind() != ResultFigure::Accuracy)
        summarise(*m_summary, listing);
    showOrigin();
    if (!m_bar->offerSubjects(listing.subjects))
        QMetaObject::invokeMethod(this, &ResultsTab::refresh, Qt::QueuedConnection);
}

void ResultsTab::startAnalysis()
{
    m_job.abandon();
    m_isStale = !isVisible();
    if (m_bar->kind() == ResultFigure::Tradeoff || m_isStale)
        return;
    m_explorer->showInstead(m_pane);
    FigureRequest request;
    try {
        request = m_bar->request();
    } catch (const InputError& error) {
        showProblem(toQt(error.what()));
        return;
    }
    request.query = m_explorer->query();
    request.query.model.reset();
    if (m_bar->borrowsScenario()) {
        request.ofRows.base = m_scenario;
        request.ofRows.base->strategy = {};
    }
    if (!needsEngine()) {
        m_job.start(
            tr("Working the figure out"),
            [this, request, table = m_table ? m_table : std::make_shared<RunTable>()](LatestJob::Control& control) {
                return [this, found = std::make_shared<const FigureData>(analyse(table, request, control.stop))] {
                    showData(found);
                };
            });
        return;
    }
    request.query.path.reset();
    request.subject.clear();
    m_job.start(tr("Simulating"), [this, request, scenario = m_scenario](LatestJob::Control& control) {
        requireValid(scenario);
        const auto table = std::make_shared<const RunTable>(runsFor(request, scenario, {}, control.stop));
        control.post([this, table] { setTable(table); });
        return [this, found = std::make_shared<const FigureData>(analyse(table, request))] { showData(found); };
    });
}

void ResultsTab::showData(const std::shared_ptr<const FigureData>& found)
{
    constexpr std::size_t mostListed = 2000;
    m_view->setFigure(figureOf(found));
    if (const auto* batches = std::get_if<Batches>(found.get()))
        m_bar->offerGpuCounts(batches->sets[batches->shown].gpuCounts());
    const auto* agreement = std::get_if<Agreement>(found.get());
    if (agreement != nullptr)
        summarise(*m_summary, *agreement, hasItem(m_files->files(), publishedRunsName, &RunSource::path));
    const std::span<const LoneRun> lone = agreement != nullptr ? agreement->lone : std::span<const LoneRun>();
    QStringList lines{tr("%1 without a partner").arg(toQt(formatCount(std::ssize(lone), "row")))};
    for (const LoneRun& run : lone.first(std::min(lone.size(), mostListed)))
        lines << toQt(describe(run));
    if (lone.size() > mostListed)
        lines << tr("…and more; export the figure as CSV for all.");
    m_unpaired->setPlainText(lines.join(QStringLiteral("\n\n")));
    m_unpaired->setVisible(!lone.empty());
    showOrigin();
}

void ResultsTab::showProblem(const QString& text)
{
    m_unpaired->hide();
    m_view->showPlaceholder(toQt(labelOf(m_bar->kind())), text);
}

/// A file's figures for a strategy need not be today's, so there the ring goes on the file's own run.
void ResultsTab::showCurrent()
{
    if (!m_files->table() || !m_current || !m_table) {
        m_explorer->setCurrent(m_current);
        return;
    }
    const RunQuery& query = m_explorer->query();
    const auto isCurrent = [&query, &current = *m_current](const Run& run) {
        const auto settingsOf = [](const Run& of) {
            return std::tie(of.globalBatch, of.dp, of.tp, of.pp, of.microBatches);
        };
        return settingsOf(run) == settingsOf(current) && (!query.model || run.model == query.model) &&
               (!query.path || run.source->path == query.path) &&
               (!run.details || !current.details || run.details->options == current.details->options);
    };
    const auto same = std::ranges::find_if(m_table->runs, isCurrent);
    m_explorer->setCurrent(same == m_table->runs.end() ? std::nullopt : std::optional(*same));
}

void ResultsTab::showOrigin()
{
    FigureOrigin origin{.kind = std::string(keyOf(m_bar->kind())),
                        .flags = m_bar->flags(),
                        .isOfScenario = !m_files->table() || checksAgainstPlan(),
                        .hasCommand = true};
    for (const RunSource& file : m_files->files()) {

        std::string* measured = file.isMeasured && !file.described ? &origin.flags["--measured"] : nullptr;
        if (measured != nullptr)
            *measured += (measured->empty() ? "" : ",") + file.path;
        else
            origin.files.emplace_back(file.path == publishedRunsName ? publishedRunsWord : file.path);
    }
    Flags narrowing = m_explorer->queryFlags();
    if (m_bar->kind() != ResultFigure::Tradeoff)
        narrowing.erase("--color-by");
    origin.flags.merge(narrowing);

    m_view->setOrigin(origin);
    m_explorer->scatterView().setOrigin(origin);
}

} // namespace shardscope
