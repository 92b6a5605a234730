#include "widgets/controls/run_table_model.h"

#include "widgets/theme/qt_text.h"
#include "widgets/theme/theme.h"

#include <QApplication>
#include <QPalette>

namespace shardscope {
namespace {

Qt::Alignment alignmentOf(RunColumn column)
{
    if (!choicesOf(column).empty())
        return Qt::AlignCenter;
    return (holdsNumbers(column) ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter;
}

} // namespace

void RunTableModel::setListing(std::shared_ptr<const RunListing> listing)
{
    beginResetModel();
    m_listing = std::move(listing);
    m_order = {m_listing, m_listing ? &m_listing->order : nullptr};
    endResetModel();
}

void RunTableModel::setOrder(std::shared_ptr<const Rows> order)
{
    beginResetModel();
    m_order = std::move(order);
    endResetModel();
}

int RunTableModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() || !m_listing ? 0 : static_cast<int>(m_listing->order.size());
}

int RunTableModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : static_cast<int>(allRunColumns().size());
}

QVariant RunTableModel::data(const QModelIndex& index, int role) const
{
    if (!index.isValid())
        return {};
    const RunTable& table = *m_listing->scatter.table;
    const Run& run = table.runs[runIndex(index.row())];
    const auto column = allRunColumns()[index.column()];
    const QPalette palette = QApplication::palette();
    const Theme& theme = themeOf(palette);
    switch (role) {
    case Qt::DisplayRole: return toQt(textAt(run, column, table.budget));
    case Qt::TextAlignmentRole: return alignmentOf(column).toInt();
    case Qt::ForegroundRole: return run.failed() ? theme.danger : run.overflows() ? theme.muted : theme.text;
    default: return {};
    }
}

QVariant RunTableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal)
        return {};
    const auto column = allRunColumns()[section];
    switch (role) {
    case Qt::DisplayRole: return toQt(labelOf(column));
    case Qt::TextAlignmentRole: return alignmentOf(column).toInt();
    case Qt::ToolTipRole: return tr("\"%1\" in the filter. Click to sort.").arg(toQt(traitsOf(column).key));
    default: return {};
    }
}

} // namespace shardscope
