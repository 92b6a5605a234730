#pragma once

#include "core/runs/run_query.h"

#include <QAbstractTableModel>

namespace shardscope {

/// A RunListing for a QTableView, a column for each RunColumn.
class RunTableModel final : public QAbstractTableModel {
    Q_OBJECT

public:
    using QAbstractTableModel::QAbstractTableModel;

    void setListing(std::shared_ptr<const RunListing> listing);

    /// The listing's rows in another order.
    void setOrder(std::shared_ptr<const Rows> order);

    /// The row's index in the table.
    std::size_t runIndex(int row) const { return (*m_order)[row]; }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::shared_ptr<const RunListing> m_listing;
    std::shared_ptr<const Rows> m_order;
};

} // namespace shardscope
