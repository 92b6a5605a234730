#pragma once

#include "core/lessons/lesson.h"
#include "core/scenario/pass_order.h"

#include <QWidget>

class QButtonGroup;
class QComboBox;
class QLineEdit;
class QPushButton;

namespace shardscope {

class Document;
class Evaluator;
class FigureView;
class ScheduleView;
struct ScheduleChart;

/// The plan's order of passes, in unit times or in the model's. Moving a pass is an edit of the plan.
class ScheduleTab final : public QWidget {
    Q_OBJECT

public:
    ScheduleTab(Document& document, const Evaluator& evaluator, QWidget* parent = nullptr);

    /// Takes the times that it states, or else the model's. Returns the view that shows it.
    FigureView* showExhibit(const Exhibit& exhibit);

Q_SIGNALS:
    void openRequested();
    void saveRequested(const std::string& csv);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void connectControls();
    void chooseSchedule(int index);
    void reorder(const PassOrder& order, const QString& description);
    Flags statedTimes() const;
    /// Throws InputError.
    ScheduleChart chartOfPlan() const;
    void refresh();

    Document& m_document;
    const Evaluator& m_evaluator;
    QComboBox* m_schedule;
    QButtonGroup* m_times;
    QLineEdit* m_passTimes;
    QLineEdit* m_sendTime;
    QWidget* m_stated;
    QPushButton* m_open;
    QPushButton* m_save;
    ScheduleView* m_view;
};

} // namespace shardscope
