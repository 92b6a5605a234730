#pragma once

#include "app/latest_job.h"
#include "core/analysis/run_table.h"
#include "core/engine/breakdown.h"
#include "core/engine/timeline.h"
#include "core/search/space.h"

#include <QTimer>

namespace shardscope {

/// All that the views show of one strategy.
struct Evaluation {
    explicit Evaluation(const Scenario& scenario);

    Result result;
    Breakdown bars; ///< of the busiest stage
    std::shared_ptr<const Timeline> timeline;
};

/// "llama-3.1-8b on 16 h100-80gb, dp 4 × tp 2 × pp 2, micro-batch 1, 1F1B"
QString captionOf(const Result& result);

/// Keeps the simulation and the grid of strategies in step with a scenario.
class Evaluator final : public QObject {
    Q_OBJECT

public:
    Evaluator();

    void evaluate(const Scenario& scenario);

    LatestJob& simulationJob() { return m_simulation; }
    LatestJob& searchJob() { return m_search; }

Q_SIGNALS:
    void evaluated(const std::shared_ptr<const shardscope::Evaluation>& evaluation);

    /// The scenario breaks a rule or could not be simulated.
    void refused(const QString& reason);

    /// `table` is null while there is none, and `placeholder` then says why.
    void gridChanged(const std::shared_ptr<const shardscope::RunTable>& table, const QString& placeholder);

private:
    void simulateStrategy(const Scenario& scenario);
    void searchStrategies(const Scenario& scenario);
    void dropGrid(const QString& reason);

    std::optional<std::pair<Scenario, SearchSpace>> m_grid; ///< that was last searched
    QTimer m_gridOverdue;
    LatestJob m_simulation;
    LatestJob m_search;
};

} // namespace shardscope
