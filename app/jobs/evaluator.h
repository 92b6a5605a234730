#pragma once

#include "app/jobs/latest_job.h"
#include "core/explore/advice.h"
#include "core/explore/degree_map.h"
#include "core/runs/run_table.h"
#include "core/search/space.h"
#include "core/step/evaluation.h"

#include <QTimer>

namespace shardscope {

/// Keeps the simulation, the advice and the grid of strategies in step with a scenario.
class Evaluator final : public QObject {
    Q_OBJECT

public:
    Evaluator();

    void evaluate(const Scenario& scenario);

    LatestJob& simulationJob() { return m_simulation; }
    LatestJob& adviceJob() { return m_advice; }
    LatestJob& searchJob() { return m_search; }

Q_SIGNALS:
    void evaluated(const std::shared_ptr<const shardscope::Evaluation>& evaluation);

    void advised(const std::vector<shardscope::Suggestion>& advice);
    /// The scenario breaks a rule or could not be simulated.
    void refused(const QString& reason);

    /// `table` is null while there is none, and `placeholder` then says why.
    void gridChanged(const std::shared_ptr<const shardscope::RunTable>& table, const QString& placeholder);
    /// Of the same grid, and null when that is.
    void mapChanged(const std::shared_ptr<const shardscope::DegreeMap>& map);

private:
    void simulateStrategy(const Scenario& scenario);
    void advise(const Scenario& scenario);
    void searchStrategies(const Scenario& scenario);
    void dropGrid(const QString& reason);

    std::optional<std::pair<Scenario, SearchSpace>> m_grid; ///< that was last searched
    QTimer m_gridOverdue;
    LatestJob m_simulation;
    LatestJob m_advice;
    LatestJob m_search;
};

} // namespace shardscope
