#include "widgets/controls/findings_view.h"

#include "widgets/theme/qt_text.h"

#include <QHeaderView>

namespace shardscope {
namespace {

/// The rows are reused, so that the focus and the scroll position survive a search's updates.
QTreeWidgetItem& rowOf(QTreeWidgetItem& section, int index)
{
    if (index == section.childCount())
        section.addChild(new QTreeWidgetItem);
    QTreeWidgetItem& row = *section.child(index);
    row.setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    return row;
}

void keepRows(QTreeWidgetItem& section, int count)
{
    while (section.childCount() > count)
        delete section.takeChild(count);
}

} // namespace

FindingsView::FindingsView(QWidget* parent)
    : QTreeWidget(parent), m_best(addSection(tr("Best of each style"))), m_rejected(addSection(tr("Not simulated")))
{
    setObjectName(QStringLiteral("findings"));
    setAccessibleName(tr("Findings"));
    setStatusTip(tr("Click the best of a style, or press Enter on it, to load it."));
    setColumnCount(2);
    setHeaderHidden(true);
    setIndentation(0);
    setItemsExpandable(false);
    setProperty("role", "card");
    setMinimumWidth(200);
    header()->setStretchLastSection(false);
    header()->setSectionResizeMode(0, QHeaderView::Stretch);
    header()->setSectionResizeMode(1, QHeaderView::ResizeToContents);
    connect(this, &QTreeWidget::itemClicked, this, &FindingsView::choose);
    connect(this, &QTreeWidget::itemActivated, this, &FindingsView::choose);
}

QTreeWidgetItem* FindingsView::addSection(const QString& title)
{
    auto* section = new QTreeWidgetItem(this, {title});
    QFont bold = font();
    bold.setBold(true);
    section->setFont(0, bold);
    section->setFlags(Qt::ItemIsEnabled);
    section->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    section->setSizeHint(0, QSize(0, fontMetrics().height() + 10));
    section->setExpanded(true);
    return section;
}

void FindingsView::showBest(const RunTable& table, const Rows& bestOfStyles, RunColumn figure)
{
    m_runs.clear();
    m_best->setText(1, bestOfStyles.empty() ? QString() : toQt(labelOf(figure)));
    for (const std::size_t index : bestOfStyles) {
        QTreeWidgetItem& row = rowOf(*m_best, static_cast<int>(m_runs.size()));
        const Run& run = m_runs.emplace_back(table.runs[index]);

        row.setText(0, toQt(labelOf(run.style())) + QStringLiteral(": ") + toQt(describeBriefly(run)));
        row.setToolTip(0, literalTip(toQt(describeInFull(run))));
        row.setText(1, toQt(textAt(run, figure, table.budget)));
    }
    keepRows(*m_best, static_cast<int>(m_runs.size()));
}

void FindingsView::showRejections(const Rejections& rejected)
{
    int rows = 0;
    for (const auto& [reason, count] : rejected.byReason()) {
        QTreeWidgetItem& row = rowOf(*m_rejected, rows++);
        row.setFlags(Qt::ItemIsEnabled);
        row.setText(0, toQt(reason));
        row.setToolTip(0, literalTip(toQt(reason)));
        row.setText(1, toQt(formatGrouped(count)));
    }
    keepRows(*m_rejected, rows);
}

void FindingsView::choose(const QTreeWidgetItem* item)
{
    for (int index = 0; index < m_best->childCount(); ++index) {
        // A copy, since loading it may replace the findings.
        if (const Run run = m_runs[index]; m_best->child(index) == item)
            Q_EMIT runChosen(run);
    }
}

} // namespace shardscope
