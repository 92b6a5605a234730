#pragma once

#include "core/explore/comparison.h"

#include <QTableWidget>

namespace shardscope {

/// A row for each contender: its name, the settings in which they differ, and its results.
class ComparisonTable final : public QTableWidget {
    Q_OBJECT

public:
    explicit ComparisonTable(QWidget* parent = nullptr);

    /// `current` is the scenario that is open, whose row is marked.
    void setComparison(const Comparison& comparison, const Scenario& current, std::optional<std::size_t> baselinePin);

Q_SIGNALS:
    void renamed(std::size_t pin, const QString& name);
    void baselineChosen(std::optional<std::size_t> pin);

private:
    void takeEdit(const QTableWidgetItem* item);

    Comparison m_comparison;
};

} // namespace shardscope
