#pragma once

#include "app/evaluator.h"
#include "core/analysis/ranking.h"

#include <QSplitter>

namespace shardscope {

class BreakdownView;
class MemoryView;
class TimelineView;
class TradeoffView;

/// The four linked figures of the current strategy.
class OverviewTab final : public QSplitter {
    Q_OBJECT

public:
    explicit OverviewTab(QWidget* parent = nullptr);

    /// Null empties the figures that need one.
    void showEvaluation(const std::shared_ptr<const Evaluation>& evaluation);
    void showGrid(const std::shared_ptr<const RunTable>& table, const QString& placeholder);

Q_SIGNALS:
    void runChosen(const shardscope::Run& run);

private:
    void showDevice(int device);

    std::shared_ptr<const Evaluation> m_evaluation;
    TimelineView* m_timeline;
    BreakdownView* m_breakdown;
    MemoryView* m_memory;
    TradeoffView* m_tradeoff;
    Objective m_against = Objective::Throughput;
};

} // namespace shardscope
