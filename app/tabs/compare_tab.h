#pragma once

#include "core/explore/comparison.h"
#include "widgets/basics/latest_job.h"

#include <QWidget>

class QLabel;
class QPushButton;
class QStackedWidget;

namespace shardscope {

class ComparisonTable;
class Document;
class ResultView;
class SweepPane;
class TimelineView;

/// The pinned strategies and the open one, side by side.
class CompareTab final : public QWidget {
    Q_OBJECT

public:
    explicit CompareTab(Document& document, QWidget* parent = nullptr);

Q_SIGNALS:
    void pinRequested();
    void budgetRequested();

protected:
    void showEvent(QShowEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    QLayout* makeControls();
    void editPins(const QString& description, const std::function<void(Attachments&)>& change);
    const Contender* chosen() const;
    void loadChosen();
    void unpinChosen();
    void refresh();
    void display(Comparison comparison, const std::shared_ptr<const Timeline>& stacked);
    void showButtons();

    Document& m_document;
    Comparison m_comparison;
    QPushButton* m_load = nullptr;
    QPushButton* m_rename = nullptr;
    QPushButton* m_unpin = nullptr;

    QLabel* m_hint;
    ComparisonTable* m_table;
    QStackedWidget* m_pages;
    TimelineView* m_timelines;
    ResultView* m_bars;
    SweepPane* m_sweep;
    LatestJob m_job;
};

} // namespace shardscope
