#include "app/tabs/search_tab.h"

#include "app/tabs/run_explorer.h"
#include "core/explore/budget_flags.h"
#include "core/presets/presets.h"
#include "core/trainers/launch.h"
#include "core/trainers/trainer_info.h"
#include "core/trainers/trainer_rules.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/findings_view.h"
#include "widgets/controls/short_list_view.h"
#include "widgets/controls/space_editor.h"
#include "widgets/theme/qt_text.h"

#include <QAbstractItemView>
#include <QSpinBox>

#include <utility>

namespace shardscope {

SearchTab::SearchTab(QWidget* parent)
    : QWidget(parent),
      m_objective(comboBox("objective", tr("Objective"),
                           tr("What makes a strategy the best. Changing it needs no new search."),
                           enumNames<Objective>)),
      m_trainer(comboBox("trainer", tr("Trainer"),
                         tr("Any trainer: what at least one trainer can start. A trainer: only what it can, simulated "
                            "with its stack. Whole space: also 8-bit activations and what no trainer has."),
                         enumNames<Trainer>)),
      m_tokens(lineEdit("tokens", tr("Token budget"),
                        tr("The tokens of the whole training run, such as 300B or 15T. It gives the days."),
                        tr("Token budget"))),
      m_price(lineEdit("price", tr("Price"),
                       tr("The price of a GPU-hour, in any currency. With the tokens it gives the cost."),
                       tr("Price/GPU-h"))),
      m_headroom(described(new QSpinBox, "headroom", tr("Memory headroom"),
                           tr("The share of each GPU's memory that a strategy must leave free to count as fitting"))),
      m_showLimits(makeButton<QToolButton>("showLimits", tr("Limits"),
                                           tr("Fix or bound any setting, or search several GPU counts and batches"))),
      m_exhaustive(makeButton<QCheckBox>("exhaustive", tr("Exhaustive"),
                                         tr("Also simulate what cannot be among the best, so that a filter sees every "
                                            "strategy. Set limits first: a whole space has millions."))),
      m_progress(thinProgressBar(tr("Progress of the search"))),
      m_startOrCancel(makeButton("startOrCancel", tr("Cancel or search again"),
                                 tr("Stop the search and keep what it has found, or start it again"))),
      m_save(makeButton("saveRuns", tr("Save…"),
                        tr("Write every simulated strategy to a CSV file, which File > Open reads again"))),
      m_slurm(makeButton("saveSlurm", tr("Slurm…"),
                         tr("Write a script that runs the ten best for real. Choose a trainer first."))),
      m_limits(new SpaceEditor),
      m_sentence(paragraph("searchSummary", "", 2)),
      m_explorer(named("searchRuns", new RunExplorer)),
      m_findings(new FindingsView),
      m_shortList(new ShortListView),
      m_showCounts(
          makeButton<QToolButton>("showCounts", tr("Counts"),
                                  tr("The best of each style, and how many strategies were left out for each reason")))
{
    setObjectName(QStringLiteral("search"));
    setUpGoalControls();
    m_limits->hide();
    m_explorer->setBrief(true);
    m_explorer->setSubset(Subset::Fitting);
    m_explorer->addBesideScatter(m_findings);
    m_findings->hide();
    m_showCounts->setCheckable(true);
    QWidget* goal = wrappingRow(
        hbox({m_objective, m_trainer, m_tokens, m_price, m_headroom}), 0,
        hbox({m_showLimits, m_showCounts, m_exhaustive, {m_progress, 1}, m_startOrCancel, m_save, m_slurm}), 1);
    arrange(this, vbox({goal,
                        m_limits,
                        m_sentence,
                        {divide(new QSplitter, "searchPanes", {{m_shortList, 40}, {m_explorer, 60}}), 1}},
                       4));
    connectParts();
    showProgress();
}

void SearchTab::setUpGoalControls()
{
    m_trainer->insertItem(0, tr("Any trainer"));
    m_trainer->addItem(tr("Whole space"));
    m_trainer->setCurrentIndex(0);
    m_trainer->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_trainer->setMinimumContentsLength(9);
    m_trainer->view()->setMinimumWidth(m_trainer->view()->sizeHintForColumn(0) + 24);
    for (QLineEdit* edit : {m_tokens, m_price})
        edit->setFixedWidth(fontMetrics().horizontalAdvance(edit->placeholderText()) + 18);
    m_headroom->setRange(0, 90);
    m_headroom->setSingleStep(5);
    m_headroom->setPrefix(tr("Headroom "));
    m_headroom->setSuffix(QStringLiteral("%"));
    m_headroom->setKeyboardTracking(false);
    m_showLimits->setCheckable(true);
    QSizePolicy policy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    policy.setRetainSizeWhenHidden(true);
    m_progress->setSizePolicy(policy);
    m_slurm->setEnabled(false);
}

void SearchTab::connectParts()
{
    connect(m_objective, &QComboBox::currentIndexChanged, this, &SearchTab::applyGoal);
    for (const auto& [flag, edit] : {std::pair("--tokens", m_tokens), {"--price", m_price}})
        connect(m_budgetFields.add(flag, edit), &QLineEdit::editingFinished, this, &SearchTab::readBudget);
    connect(m_showCounts, &QToolButton::toggled, m_findings, &QWidget::setVisible);
    connect(m_shortList, &ShortListView::runChosen, this, &SearchTab::choose);
    connect(m_shortList, &ShortListView::pinRequested, this, &SearchTab::pinRequested);
    connect(m_shortList, &ShortListView::launchRequested, this, &SearchTab::launchRequested);
    connect(m_headroom, &QSpinBox::valueChanged, this, &SearchTab::searchIfChanged);
    connect(m_trainer, &QComboBox::currentIndexChanged, this, &SearchTab::searchIfChanged);
    connect(m_slurm, &QPushButton::clicked, this, &SearchTab::makeSlurmArray);
    connect(m_exhaustive, &QCheckBox::toggled, this, &SearchTab::searchIfChanged);
    connect(m_showLimits, &QToolButton::toggled, m_limits, &QWidget::setVisible);
    connect(m_limits, &SpaceEditor::changed, this, [this] {
        const int count = m_limits->limitCount();
        m_showLimits->setText(count > 0 ? tr("Limits (%1)").arg(count) : tr("Limits"));
        searchIfChanged();
    });
    const auto showProblem = [this](const QString& message) {
        m_problem = message;
        showSummary();
    };
    connect(m_limits, &SpaceEditor::refused, this, showProblem);
    connect(&job(), &LatestJob::failed, this, [this, showProblem](const QString& message) {
        m_explorer->setTable(nullptr, tr("The search failed."));
        showProblem(message);
    });
    connect(m_startOrCancel, &QPushButton::clicked, this, &SearchTab::startOrCancel);
    connect(m_save, &QPushButton::clicked, this, [this] { Q_EMIT saveRequested(std::shared_ptr(m_listed)); });

    connect(&m_search, &SearchJob::found, this,
            [this](const std::shared_ptr<const SearchOutcome>& soFar) { showOutcome(soFar, true); });
    connect(&m_search, &SearchJob::ended, this,
            [this](const std::shared_ptr<const SearchOutcome>& outcome, const SearchSummary& summary) {
                m_summary.fitOnMoreGpus = summary.fitOnMoreGpus;
                m_summary.lookedForMoreGpus = summary.lookedForMoreGpus;
                showOutcome(outcome, true);
            });
    connect(&job(), &LatestJob::runningChanged, this, &SearchTab::showProgress);
    m_poll.setInterval(std::chrono::milliseconds(100));
    connect(&m_poll, &QTimer::timeout, this, &SearchTab::showProgress);
    connect(m_explorer, &RunExplorer::listed, this, &SearchTab::showListing);
    connect(m_explorer, &RunExplorer::runChosen, this, &SearchTab::choose);
    connect(m_findings, &FindingsView::runChosen, this, &SearchTab::choose);
}

void SearchTab::setScenario(const Scenario& scenario)
{
    const bool movesBudget = scenario.model != m_scenario.model || scenario.workload != m_scenario.workload ||
                             scenario.cluster.name != m_scenario.cluster.name;
    m_scenario = scenario;
    if (movesBudget && !m_budgetFlags.empty())
        applyGoal();
    searchIfChanged();
    makeShortList();
}

void SearchTab::setBudget(const Flags& flags)
{
    if (std::exchange(m_budgetFlags, flags) == flags)
        return;
    m_budgetFields.show(flags);
    m_problem.clear();
    applyGoal();
}

void SearchTab::setCurrent(const std::optional<Run>& run)
{
    m_explorer->setCurrent(run);
}

void SearchTab::showEvent(QShowEvent* /*event*/)
{
    searchIfChanged();
}

Objective SearchTab::objective() const
{
    return static_cast<Objective>(m_objective->currentIndex());
}

void SearchTab::readBudget()
{
    const Flags flags = m_budgetFields.read(m_budgetFlags);
    try {
        budgetOf(flags, m_scenario);
        m_problem.clear();
        Q_EMIT budgetEdited(flags);
    } catch (const InputError& error) {
        m_problem = toQt(error.what());
    }
    showSummary();
}

void SearchTab::applyGoal()
{
    try {
        m_budget = budgetOf(m_budgetFlags, m_scenario);
    } catch (const InputError& error) {
        m_problem = toQt(error.what());
    }
    m_explorer->setObjective(objective(), m_budget);
    showSummary();
}

SearchRequest SearchTab::request() const
{
    Scenario scenario = m_scenario;
    SearchSpace limits = m_limits->space();
    const auto choice = static_cast<std::size_t>(m_trainer->currentIndex());
    if (choice > enumCount<Trainer>) {
        limits.offer = Offer::Any;
    } else if (choice > 0) {
        limits.trainer = static_cast<Trainer>(choice - 1);
        // The user did not name a stack that came with another trainer's row.
        scenario.stack = scenario.stack == m_lentStack ? stackPreset(infoOf(*limits.trainer).stackName)
                                                       : stackFor(scenario, *limits.trainer);
    }
    return searchAround(scenario, limits,
                        {.coverage = m_exhaustive->isChecked() ? Coverage::Exhaustive : Coverage::Best,
                         .headroom = m_headroom->value() / 100.0});
}

Flags SearchTab::flags() const
{
    Flags flags = m_limits->flags();
    if (m_request && (m_request->space.trainer || m_request->space.offer == Offer::Any))
        flags["--for"] = m_request->space.trainer ? keyOf(*m_request->space.trainer) : "any";
    if (m_headroom->value() > 0)
        flags["--headroom"] = std::to_string(m_headroom->value());
    if (m_exhaustive->isChecked())
        flags["--exhaustive"] = "";
    if (objective() != Objective::Throughput)
        flags["--objective"] = keyOf(objective());
    if (m_explorer->query().subset == Subset::All)
        flags["--subset"] = keyOf(Subset::All);
    return flags;
}

void SearchTab::choose(const Run& run)
{
    const Stack stack = m_request ? m_request->scenario.stack : m_scenario.stack;
    if (stack != m_scenario.stack && stack == stackPreset(stack.name))
        m_lentStack = stack;
    Q_EMIT runChosen(run, stack);
}

void SearchTab::searchIfChanged()
{
    // Working out a request reads presets, which an edit should not wait for while nothing is on show.
    if (!isVisible() && !m_request)
        return;
    const SearchRequest wanted = request();
    if (wanted == m_request) {
        if (m_outcome && !std::exchange(m_problem, {}).isEmpty())
            showSummary();
        return;
    }
    // What was found is for another scenario. Out of sight it is dropped, and nothing starts until it is looked at.
    m_request = isVisible() ? std::optional(wanted) : std::nullopt;
    m_problem.clear();
    m_summary = {};
    m_listed.reset();
    makeShortList();
    m_slurm->setEnabled(false);
    if (m_request)
        m_search.start(wanted, m_budget);
    else
        job().abandon();
    showOutcome(nullptr, false);
}

void SearchTab::startOrCancel()
{
    if (job().isRunning()) {
        job().cancel();
        return;
    }
    m_request.reset();
    searchIfChanged();
}

void SearchTab::makeSlurmArray()
{
    if (!m_request || !m_request->space.trainer || !m_listed)
        return;
    const Rows best = findingsOf(m_listed->runs, {objective(), m_budget.failures}, m_request->options.ranked).best;
    Q_EMIT slurmArrayMade(slurmArrayOf(m_request->scenario, *m_listed, best, *m_request->space.trainer));
}

void SearchTab::showOutcome(const std::shared_ptr<const SearchOutcome>& outcome, bool grew)
{
    m_outcome = outcome;
    m_findings->showRejections(outcome ? outcome->rejected : Rejections());
    m_explorer->setTable(outcome ? std::shared_ptr<const RunTable>(outcome, &outcome->table) : nullptr,
                         job().isRunning() ? tr("Searching…") : tr("Nothing was simulated."), grew);
}

void SearchTab::showListing(const RunListing& listing)
{
    m_listed = listing.scatter.table;
    m_summary.findings = listing.findings;
    m_findings->showBest(*m_listed, listing.findings.bestOfStyles, listing.scatter.axes.x);
    m_save->setEnabled(!m_listed->runs.empty());
    m_explorer->scatterView().setOrigin({.kind = "search",
                                         .flags = m_explorer->queryFlags(),
                                         .isOfScenario = true,
                                         .hasCommand = true,
                                         .inputFlags = flags()});
    showSummary();
    makeShortList();
}

void SearchTab::makeShortList()
{
    if (!m_request || !m_listed) {
        m_listJob.abandon();
        m_shortList->showPlans({}, {});
        m_shortList->showWhyNot({});
        return;
    }
    m_listJob.start(tr("Making the short list"), [this, table = m_listed, searched = m_request->scenario,
                                                  open = m_scenario,
                                                  wanted = objective()](LatestJob::Control&) mutable {
        const std::vector<ListedPlan> plans = shortListOf(searched, *table, wanted);
        open.stack = searched.stack;
        return [this, plans, table,
                against = plans.empty() || open == plans.front().scenario ? "" : whyNot(open, plans.front().scenario)] {
            m_shortList->showPlans(plans, table->budget);
            m_shortList->showWhyNot(toQt(against));
        };
    });
}

void SearchTab::showSummary()
{
    m_slurm->setEnabled(m_request && m_request->space.trainer && m_listed && m_summary.findings.fitting > 0);
    setRole(*m_sentence, m_problem.isEmpty() ? "" : "problem");
    m_sentence->setText(m_problem.isEmpty() ? summaryText() : m_problem);
}

QString SearchTab::summaryText() const
{
    const bool isRunning = m_poll.isActive();
    if (!m_outcome || !m_listed || (m_listed->runs.empty() && isRunning))
        return {};
    if (m_listed->runs.empty() && m_outcome->isComplete && foundNoFit(*m_outcome, m_summary))
        return toQt(describeNoFit(*m_listed, m_summary));
    if (m_listed->runs.empty())
        return m_outcome->isComplete ? tr("Nothing to search: %1.").arg(toQt(describeEmptySearch(m_outcome->rejected)))
                                     : tr("Cancelled.");
    const Findings& findings = m_summary.findings;
    QString text = toQt(describeCounts(*m_listed, findings));
    text += isRunning ? tr(" so far. ") : m_outcome->isComplete ? tr(". ") : tr("; stopped early. ");
    if (findings.closest)
        return isRunning ? text : text + toQt(describeNoFit(*m_listed, m_summary));
    const Run& best = m_listed->runs[findings.best.front()];
    // A tight plan is not the first of the short list, and this says why.
    const std::string remarks = listed(
        {std::string(best.fit() == Fit::Tight ? labelOf(Fit::Tight) : ""), describeBudgetUse(best, m_listed->budget)});
    text +=
        tr("%1: %2 (%3 a step, %4%5).")
            .arg(toQt(labelOf(objective())), toQt(describeInFull(best)),
                 toQt(formatDuration(fromSeconds(best.stepSeconds.value_or(0)))),
                 toQt(formatBytes(best.peakMemoryBytes.value_or(0))), toQt(remarks.empty() ? remarks : ", " + remarks));
    if (best.details && m_request && !trainersFor(m_request->scenario).empty())
        text += ' ' + toQt(describeStarters(best.details->trainers)) + '.';
    if (const std::string gain = describeGain(*m_listed, findings); !gain.empty())
        text = toQt(gain) + ' ' + text;
    const bool lacksBudget = isAnyOf(objective(), {Objective::Cost, Objective::Days}) &&
                             columnOf(objective(), m_budget) == RunColumn::Throughput;
    return lacksBudget ? text + tr(" Enter the tokens and the price to see the figures.") : text;
}

void SearchTab::showProgress()
{
    const bool isRunning = job().isRunning();
    m_progress->setVisible(isRunning);
    m_progress->setRange(0, job().percent() < 0 ? 0 : 100);
    m_progress->setValue(job().percent());
    m_startOrCancel->setText(isRunning ? tr("Cancel") : tr("Search"));
    m_startOrCancel->setEnabled(isRunning || !m_outcome || !m_outcome->isComplete);
    if (isRunning == m_poll.isActive())
        return;
    if (isRunning)
        m_poll.start();
    else
        m_poll.stop();
    showSummary();
}

} // namespace shardscope
