#pragma once

#include "app/document/evaluator.h"
#include "core/explain/explanation.h"
#include "core/lessons/lesson.h"
#include "core/runs/ranking.h"

#include <QSplitter>

class QStackedWidget;
class QToolButton;

namespace shardscope {

class BreakdownView;
class FigureView;
class FrontFigure;
class MemoryView;

class ResultView;
class TimelineView;
class TradeoffView;

/// The four linked figures of the current strategy.
class OverviewTab final : public QSplitter {
    Q_OBJECT

public:
    explicit OverviewTab(QWidget* parent = nullptr);

    /// Null empties the figures that need one. For the same job as before, the axes hold still.
    void showEvaluation(const std::shared_ptr<const Evaluation>& evaluation, bool isSameJob);
    void showGrid(const std::shared_ptr<const RunTable>& table, const QString& placeholder);

    /// Sets up the view that shows it, and returns that.
    FigureView* prepare(const Exhibit& exhibit);

Q_SIGNALS:
    void topicChosen(const shardscope::Topic& topic);
    void runChosen(const shardscope::Run& run);

private:
    void showDevice(int device);
    void lightCriticalPath();

    std::shared_ptr<const Evaluation> m_evaluation;
    TimelineView* m_timeline;
    BreakdownView* m_breakdown;
    MemoryView* m_memory;
    TradeoffView* m_tradeoff;
    ResultView* m_frontView; ///< in the tradeoff's place, for a scenario that serves
    FrontFigure* m_front;
    QStackedWidget* m_scatters;
    QToolButton* m_critical;
    Objective m_against = Objective::Throughput;

    LatestJob m_job;
};

} // namespace shardscope
