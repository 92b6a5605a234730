#pragma once

#include "app/panels/headline_baseline.h"

#include <QWidget>

class QLabel;

namespace shardscope {

class AdviceBar;
class Evaluator;
class MessageBar;

/// What the plan comes to: its headline, the verdict on it, and the changes to try.
class PlanSummary final : public QWidget {
    Q_OBJECT

public:
    PlanSummary(Document& document, const Evaluator& evaluator, QWidget* parent = nullptr);

    HeadlineBaseline& baseline() { return m_baseline; }
    void fitToType();
    /// A lesson has its own words, so the changes to try go, and the verdict stays only to refuse a strategy.
    void setInLesson(bool isInLesson);

Q_SIGNALS:
    void budgetChosen();
    void metricChosen(shardscope::Metric metric);

private:
    void showEvaluation(const Evaluation& evaluation);
    void showBudget();
    void showRefusal(const QString& reason);

    Document& m_document;
    const Evaluator& m_evaluator;

    Headline* m_headline;
    HeadlineBaseline m_baseline;
    MessageBar* m_verdict;
    AdviceBar* m_advice;
    QLabel* m_unchecked;
    QWidget* m_adviceRow;
};

} // namespace shardscope
