#pragma once

#include "core/scenario/cluster.h"

#include <QWidget>

class QListWidget;
class QPushButton;

namespace shardscope {

/// A cluster's groups of nodes, to select, add and remove.
class GroupList final : public QWidget {
    Q_OBJECT

public:
    /// It changes `cluster`, which must outlive it.
    explicit GroupList(Cluster& cluster, QWidget* parent = nullptr);

    /// Shows figures that were changed from elsewhere.
    void refresh();

Q_SIGNALS:
    /// Also after every addition and removal, which move the groups in memory.
    void groupChosen(int index);
    void failed(const QString& message);

private:
    void add(const std::string& device);
    void choose(int index);

    Cluster& m_cluster;
    QListWidget* m_list;
    QPushButton* m_add;
    QPushButton* m_remove;
};

} // namespace shardscope
