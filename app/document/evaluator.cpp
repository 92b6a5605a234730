#include "app/document/evaluator.h"

#include "app/document/document.h"
#include "core/plan/validity.h"
#include "core/search/search.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {
namespace {

/// A step of up to this many forward passes is simulated well within 30 ms, so it is done at once.
constexpr std::int64_t mostPassesAtOnce = 150'000;
constexpr std::chrono::milliseconds pauseBeforeAdvice(60);

std::pair<Scenario, SearchSpace> gridOf(const Scenario& scenario)
{
    const SearchSpace space = scatterGridAround(scenario);
    return {withoutWhatVaries(scenario, space), space};
}

} // namespace

Evaluator::Evaluator(Document& document)
{
    // The old dots stay for a moment, so that a quick search does not make the scatter flicker.
    m_gridOverdue.setSingleShot(true);
    m_gridOverdue.setInterval(std::chrono::milliseconds(200));
    m_grid.placeholder = tr("Simulating every strategy…");
    connect(&m_gridOverdue, &QTimer::timeout, this, [this, pending = m_grid] { setGrid(pending); });
    connect(&m_search, &LatestJob::failed, this, &Evaluator::dropGrid);
    connect(&m_search, &LatestJob::cancelled, this,
            [this] { dropGrid(tr("The search was cancelled. It starts again with the next change.")); });
    connect(&m_simulation, &LatestJob::failed, this, &Evaluator::refuse);
    connect(&m_simulation, &LatestJob::cancelled, this, [this] { refuse(tr("The simulation was cancelled.")); });
    connect(&m_advice, &LatestJob::failed, this, &Evaluator::adviceDropped);
    connect(&m_advice, &LatestJob::cancelled, this, &Evaluator::adviceDropped);
    follow(document, &Document::scenarioChanged, this, [this, &document] { evaluate(document.scenario()); });
}

std::optional<Run> Evaluator::run() const
{
    return m_evaluation ? std::optional(runOf(m_evaluation->result)) : std::nullopt;
}

void Evaluator::evaluate(const Scenario& scenario)
{
    if (m_searched != gridOf(scenario))
        searchStrategies(scenario);
    simulateStrategy(scenario);
}

void Evaluator::accept(std::shared_ptr<const Evaluation> evaluation)
{
    const Scenario& now = evaluation->result.scenario;
    m_isSameJob = m_lastValid && m_lastValid->model == now.model && m_lastValid->workload == now.workload &&
                  m_lastValid->cluster.name == now.cluster.name;
    m_lastValid = now;
    m_advice.setPause(m_isSameJob ? pauseBeforeAdvice : std::chrono::milliseconds());
    m_evaluation = std::move(evaluation);
    m_refusal.clear();
    Q_EMIT evaluationChanged();
    advise(m_evaluation->result.scenario);
}

void Evaluator::refuse(const QString& reason)
{
    m_evaluation.reset();
    m_refusal = reason;
    Q_EMIT evaluationChanged();
    Q_EMIT adviceDropped();
}

void Evaluator::setGrid(StrategyGrid grid)
{
    m_gridOverdue.stop();
    m_grid = std::move(grid);
    Q_EMIT gridChanged();
}

void Evaluator::simulateStrategy(const Scenario& scenario)
{
    m_simulation.abandon();
    m_advice.abandon();
    QStringList reasons;
    for (const Violation& violation : violations(scenario))
        reasons << toQt(describe(violation));
    if (!reasons.isEmpty()) {
        refuse(tr("Not valid: %1").arg(reasons.join('\n')));
    } else if (forwardPassCount(scenario) > mostPassesAtOnce) {
        m_simulation.start(tr("Simulating"), [this, scenario](LatestJob::Control&) {
            return [this, evaluation = std::make_shared<const Evaluation>(scenario)] { accept(evaluation); };
        });
    } else {
        try {
            accept(std::make_shared<const Evaluation>(scenario));
        } catch (const InputError& error) {
            refuse(toQt(error.what()));
        }
    }
}

void Evaluator::advise(const Scenario& scenario)
{
    m_advice.start(tr("Trying single changes"), [this, scenario](LatestJob::Control& control) {
        return [this, advice = adviceOn(scenario, control.stop)] { Q_EMIT advised(advice); };
    });
}

void Evaluator::searchStrategies(const Scenario& scenario)
{
    m_searched = gridOf(scenario);
    m_gridOverdue.start();
    m_search.start(tr("Simulating every strategy"), [this, scenario](LatestJob::Control& control) {
        // One core is left to the window.
        const int threads = std::max(1, QThread::idealThreadCount() - 1);
        const auto progressed = [&control](const SearchOutcome&, double done) {
            control.percent = static_cast<int>(100 * done);
        };
        SearchOutcome outcome = searchGrid(scenario, threads, {progressed, control.stop});
        const auto map = std::make_shared<const DegreeMap>(degreeMapOf(scenario, outcome.table));
        return [this, map, table = std::make_shared<const RunTable>(std::move(outcome.table))] {
            setGrid({table, map, tr("No strategy is valid for this batch on these GPUs.")});
        };
    });
}

void Evaluator::dropGrid(const QString& reason)
{
    m_searched.reset();
    setGrid({{}, {}, reason});
}

} // namespace shardscope
