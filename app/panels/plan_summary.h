#pragma once

#include "app/panels/headline_baseline.h"

#include <QWidget>

class QLabel;

namespace shardscope {

class AdviceBar;
class Evaluator;
class MessageBar;
struct LessonScene;

/// What the plan comes to: its headline, the verdict on it, and the changes to try.
class PlanSummary final : public QWidget {
    Q_OBJECT

public:
    PlanSummary(Document& document, const Evaluator& evaluator, QWidget* parent = nullptr);

    void fitToType();
    /// A lesson has its own words, so only the headline stays, and the verdict if it refuses the strategy. Null ends
    /// that.
    void showFor(const LessonScene* scene);

Q_SIGNALS:
    void budgetChosen();
    void metricChosen(shardscope::Metric metric);

private:
    void showEvaluation(const Evaluation& evaluation);
    void showVerdict(const Evaluation& evaluation);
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
