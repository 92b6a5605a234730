#pragma once

#include "app/document/evaluator.h"
#include "app/tabs/document_tab.h"
#include "core/step/trace.h"
#include "widgets/basics/latest_job.h"

#include <QWidget>

class QCheckBox;
class QComboBox;

namespace shardscope {

class BreakdownView;
class SummaryCard;
class TraceFindings;
class TimelineView;

/// A timeline from a file with its bars and what is found in it, by itself or beside the scenario's.
class TraceTab final : public DocumentTab {
    Q_OBJECT

public:
    explicit TraceTab(QWidget* parent = nullptr);

    /// `earlier` is another to compare it with, or null.
    void showTrace(const Trace& trace, bool compares, std::shared_ptr<const Trace> earlier = nullptr);
    const std::shared_ptr<const Trace>& trace() const { return m_trace; }
    /// Null while the strategy is not valid.
    void setEvaluation(std::shared_ptr<const Evaluation> evaluation);

    Tab kind() const override { return Tab::Trace; }
    QString name() const override;
    bool usesPlan() const override;
    bool holds(const Trace& trace) const;

protected:
    void showEvent(QShowEvent* event) override;

private:
    struct Shown;

    struct Analysis;

    static Shown shownOf(const Analysis& analysis, std::optional<std::size_t> step, int device,
                         const Evaluation* evaluation);
    void showSummary(const Shown& shown);

    void setCompared(bool compares);
    void refresh(bool keepsView = false);
    void display(const Shown& shown, bool keepsView);

    std::shared_ptr<const Trace> m_trace;
    std::shared_ptr<const Trace> m_earlier;
    std::shared_ptr<const Analysis> m_analysis; ///< of those two; null until it is first shown
    std::shared_ptr<const Evaluation> m_evaluation;
    bool m_isStale = false;

    QCheckBox* m_compares;
    QComboBox* m_step;
    QComboBox* m_device;
    SummaryCard* m_summary;
    TimelineView* m_timeline;
    BreakdownView* m_breakdown;
    TraceFindings* m_findings;
    LatestJob m_job;
};

} // namespace shardscope
