#pragma once

#include "core/diagnose/difference.h"
#include "core/runs/budget.h"
#include "core/step/evaluation.h"

#include <QFrame>

class QAbstractButton;
class QBoxLayout;
class QLabel;
class QProgressBar;

namespace shardscope {

/// The figures that sum up a strategy. Each is a button.
class Headline final : public QFrame {
    Q_OBJECT

public:
    struct Baseline {
        QString name;
        Readings readings;
    };

    explicit Headline(QWidget* parent = nullptr);

    void setEvaluation(const Evaluation& evaluation);
    /// For the evaluation that is on show. Without tokens in the budget, no days are shown.
    void showBudget(const Budget& budget);
    /// A real run's step, beside the predicted one.
    void showMeasured(const std::optional<StepDifference>& difference);
    void clear();
    /// Under each figure is its change from that, or without one from before the last edit.
    void setBaseline(std::optional<Baseline> baseline);

Q_SIGNALS:
    void chosen(shardscope::Metric metric);
    void budgetChosen();

private:
    struct Tile {
        QAbstractButton* button;
        QLabel* caption;
        QLabel* value;
        QLabel* change;
    };

    static Tile makeTile(const QString& name, const QString& caption, const QString& help, QWidget* extra = nullptr);
    void showRanges(const Readings& readings);

    void addTile(Metric metric, const char* name, const QString& help);
    void showChanges();
    void showInBudgetTile(const QString& caption, const QString& value, const QString& remark) const;

    EnumArray<Metric, Tile> m_tiles;
    Tile m_measured{};
    Tile m_days{};
    // Beside a panel on a small screen, the speed stands above the rest.
    QBoxLayout* m_speed;
    QBoxLayout* m_rest;
    QProgressBar* m_gauge;
    std::string m_model;
    std::optional<Readings> m_readings; ///< with the throughput of one GPU, as are the next two
    std::optional<Readings> m_before;
    std::optional<Baseline> m_baseline;
};

} // namespace shardscope
