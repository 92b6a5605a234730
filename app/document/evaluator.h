#pragma once

#include "core/explore/advice.h"
#include "core/explore/degree_map.h"
#include "core/runs/run_table.h"
#include "core/search/space.h"
#include "core/step/evaluation.h"
#include "widgets/basics/latest_job.h"

#include <QTimer>

namespace shardscope {

class Document;

/// The strategies that differ from the scenario's in their degrees.
struct StrategyGrid {
    std::shared_ptr<const RunTable> table; ///< null while there is none
    std::shared_ptr<const DegreeMap> map;
    QString placeholder; ///< says why there is nothing to draw
};

/// Keeps the simulation, the advice and the grid of strategies in step with the document. The views read them here,
/// so one that is made later finds them too.
class Evaluator final : public QObject {
    Q_OBJECT

public:
    explicit Evaluator(Document& document);

    /// Null if the scenario breaks a rule or could not be simulated. `refusal` then says why.
    const std::shared_ptr<const Evaluation>& evaluation() const { return m_evaluation; }
    const QString& refusal() const { return m_refusal; }
    /// Whether it is of the same model, workload and kind of cluster as the one before, as while a knob is turned.
    bool isSameJob() const { return m_isSameJob; }
    /// The evaluation as a row of a table.
    std::optional<Run> run() const;
    const StrategyGrid& grid() const { return m_grid; }

Q_SIGNALS:
    void evaluationChanged();
    void gridChanged();
    void advised(const shardscope::Advice& advice);
    void adviceDropped();

private:
    void evaluate(const Scenario& scenario);
    void accept(std::shared_ptr<const Evaluation> evaluation);
    void refuse(const QString& reason);
    void setGrid(StrategyGrid grid);
    void simulateStrategy(const Scenario& scenario);
    void advise(const Scenario& scenario);
    void searchStrategies(const Scenario& scenario);
    void dropGrid(const QString& reason);

    std::shared_ptr<const Evaluation> m_evaluation;
    QString m_refusal;
    std::optional<Scenario> m_lastValid;
    bool m_isSameJob = false;
    StrategyGrid m_grid;
    std::optional<std::pair<Scenario, SearchSpace>> m_searched;
    QTimer m_gridOverdue;
    LatestJob m_simulation;
    LatestJob m_advice;
    LatestJob m_search;
};

/// Has `show` done now, and again at each signal for as long as `view` lives.
template <class Source, class Signal, class Show>
void follow(const Source& source, Signal signal, QObject* view, const Show& show)
{
    QObject::connect(&source, signal, view, show);
    show();
}

} // namespace shardscope
