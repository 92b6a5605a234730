#pragma once

#include "core/explore/upgrades.h"
#include "widgets/basics/latest_job.h"

#include <QWidget>

class QGridLayout;
class QLabel;
class QPushButton;
class QSlider;

namespace shardscope {

class Document;

/// What better or worse hardware would do: for the open strategy, and for the best one.
class WhatIfPanel final : public QWidget {
    Q_OBJECT

public:
    explicit WhatIfPanel(Document& document, QWidget* parent = nullptr);

protected:
    void showEvent(QShowEvent* event) override;
    void hideEvent(QHideEvent* event) override;

private:
    struct Row {
        QSlider* slider;
        QLabel* figure;
        QLabel* gain;
    };
    struct Findings;

    static Findings findingsOf(const Scenario& scenario, const EnumArray<Upgrade, double>& factors);
    EnumArray<Upgrade, double> factors() const;
    void addRow(QGridLayout& grid, Upgrade part);
    void reset();
    void refresh();
    void display(const Findings& findings);
    void displayBest(const std::optional<Run>& now, const std::optional<Run>& then);

    Document& m_document;
    EnumArray<Upgrade, Row> m_rows;
    QLabel* m_outcome;
    QLabel* m_verdict;
    QLabel* m_best;
    QPushButton* m_apply;
    QPushButton* m_reset;
    std::optional<std::pair<Scenario, std::optional<Run>>> m_bestNow; ///< with the scenario that it is for
    LatestJob m_findingsJob;
    LatestJob m_job;
};

} // namespace shardscope
