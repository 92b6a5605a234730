#pragma once

#include "core/explore/serving_answer.h"
#include "widgets/basics/flag_fields.h"
#include "widgets/basics/latest_job.h"

#include <QWidget>

class QCheckBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace shardscope {

class Document;
class FrontFigure;
class ResultView;
class TextTable;

/// The search of a scenario that serves. While it is on show, it starts again whenever what it depends on changes.
class ServingTab final : public QWidget {
    Q_OBJECT

public:
    explicit ServingTab(Document& document, QWidget* parent = nullptr);

    void setCurrent(const std::optional<Run>& run);

Q_SIGNALS:
    void runChosen(const shardscope::Run& run);

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// All that the answer depends on.
    struct Question {
        Scenario scenario;
        Flags flags;

        bool operator==(const Question&) const = default;
    };

    QLineEdit* addField(std::string_view flag, const QString& name, const QString& help, const QString& placeholder);
    void readFields();
    void searchIfChanged();
    void display(const std::shared_ptr<const ServingAnswer>& answer);
    void showProblem(const QString& message);

    Document& m_document;
    FlagFields m_fields;
    std::optional<Question> m_asked;
    std::shared_ptr<const ServingAnswer> m_answer;

    QCheckBox* m_pools;
    QPushButton* m_loadBest;
    QPushButton* m_loadForRate;
    QLabel* m_sentence;
    TextTable* m_table;
    ResultView* m_view;
    FrontFigure* m_figure; ///< the view's
    LatestJob m_job;
};

} // namespace shardscope
