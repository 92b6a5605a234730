#pragma once

#include "core/explore/cluster_choice.h"
#include "widgets/basics/flag_fields.h"
#include "widgets/basics/latest_job.h"

#include <QWidget>

class QLabel;
class QLineEdit;

namespace shardscope {

class Document;
class ResultView;
class TextTable;

/// Clusters and GPU counts in days against cost, each at its own best strategy.
class ClustersPane final : public QWidget {
    Q_OBJECT

public:
    explicit ClustersPane(Document& document, QWidget* parent = nullptr);

Q_SIGNALS:
    void budgetRequested();

private:
    void compare();
    void display(const std::shared_ptr<const ClusterChoice>& choice, const Flags& flags);
    void load(const ClusterOption* option);

    Document& m_document;
    std::shared_ptr<const ClusterChoice> m_choice;
    QLineEdit* m_clusters;
    QLineEdit* m_counts;
    QLineEdit* m_days;
    FlagFields m_fields;
    QLabel* m_answer;
    TextTable* m_table;
    ResultView* m_view;
    LatestJob m_job;
};

} // namespace shardscope
