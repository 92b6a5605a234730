#pragma once

#include "core/explain/explanation.h"

#include <QWidget>

class QComboBox;
class QTextBrowser;

namespace shardscope {

/// The derivation of one number. It follows the scenario as that changes.
class ExplanationView final : public QWidget {
    Q_OBJECT

public:
    explicit ExplanationView(QWidget* parent = nullptr);

    /// Null while the strategy is not valid.
    void setEvaluation(std::shared_ptr<const Evaluation> evaluation);
    void showTopic(const Topic& topic);

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    void refresh();

    std::shared_ptr<const Evaluation> m_evaluation;
    Topic m_topic = Metric::StepTime;
    std::vector<NamedTopic> m_topics; ///< in the box
    QComboBox* m_choice;
    QTextBrowser* m_text;
};

} // namespace shardscope
