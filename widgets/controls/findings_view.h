#pragma once

#include "core/runs/ranking.h"
#include "core/search/search.h"

#include <QTreeWidget>

namespace shardscope {

/// The best of each style, and how many strategies were left out for each reason.
class FindingsView final : public QTreeWidget {
    Q_OBJECT

public:
    explicit FindingsView(QWidget* parent = nullptr);

    /// `figure` is the column to show for each run.
    void showBest(const RunTable& table, const Rows& bestOfStyles, RunColumn figure);
    void showRejections(const Rejections& rejected);

Q_SIGNALS:
    void runChosen(const shardscope::Run& run);

private:
    QTreeWidgetItem* addSection(const QString& title);
    void choose(const QTreeWidgetItem* item);

    QTreeWidgetItem* m_best;
    QTreeWidgetItem* m_rejected;
    std::vector<Run> m_runs;
};

} // namespace shardscope
