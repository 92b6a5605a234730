#include "widgets/figures/timeline/range_table.h"

#include "core/syntax/csv.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/fills.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLabel>
#include <QToolButton>
#include <QTreeWidget>

#include <sstream>

namespace shardscope {
namespace {

enum RangeColumn : std::uint8_t { NameColumn, KindColumn, CountColumn, TotalColumn, MeanColumn, ShareColumn };

/// Its figures are sorted by their values, and not as they are written.
class TotalItem final : public QTreeWidgetItem {
public:
    TotalItem(const SpanTotal& total, Duration deviceTime, const Theme& theme)
    {
        setText(NameColumn, toQt(total.name));
        setToolTip(NameColumn, literalTip(toQt(total.name)));
        setText(KindColumn, toQt(labelOf(total.kind)));
        QPixmap swatch(10, 10);
        swatch.fill(fillOf(total.kind, theme).color);
        setData(KindColumn, Qt::DecorationRole, swatch);
        const Duration mean = total.time / total.count;
        const double share = toSeconds(total.time) / toSeconds(deviceTime);
        setFigure(CountColumn, formatGrouped(total.count), static_cast<double>(total.count));
        setFigure(TotalColumn, formatDuration(total.time), toSeconds(total.time));
        setFigure(MeanColumn, formatDuration(mean), toSeconds(mean));
        setFigure(ShareColumn, formatPercent(share), share);
    }

    bool operator<(const QTreeWidgetItem& other) const override
    {
        const int column = treeWidget()->sortColumn();
        return column < CountColumn
                   ? QTreeWidgetItem::operator<(other)
                   : data(column, Qt::UserRole).toDouble() < other.data(column, Qt::UserRole).toDouble();
    }

private:
    void setFigure(RangeColumn column, const std::string& text, double value)
    {
        setText(column, toQt(text));
        setData(column, Qt::UserRole, value);
        setTextAlignment(column, Qt::AlignRight | Qt::AlignVCenter);
    }
};

} // namespace

RangeTable::RangeTable(QWidget* parent)
    : QFrame(parent), m_title(named("rangeTitle", elidedLabel("strong"))), m_rows(named("rangeRows", new QTreeWidget))
{
    setProperty("role", "floating");
    setAttribute(Qt::WA_NoMousePropagation);
    setAccessibleName(tr("Summary of the range"));
    setFocusPolicy(Qt::ClickFocus);
    setFocusProxy(m_rows);
    m_rows->setAccessibleName(tr("Spans in the range"));
    m_rows->setStatusTip(tr("The share is of the range, as a mean over the stages on show. Double-click a row, or "
                            "press Enter, to find its spans."));
    m_rows->setHeaderLabels({tr("Name"), tr("Kind"), tr("Count"), tr("Total"), tr("Mean"), tr("Share")});
    m_rows->setRootIsDecorated(false);
    m_rows->setUniformRowHeights(true);
    m_rows->setAlternatingRowColors(true);
    m_rows->setFrameShape(QFrame::NoFrame);
    m_rows->setContextMenuPolicy(Qt::PreventContextMenu);
    m_rows->setSortingEnabled(true);
    m_rows->sortByColumn(TotalColumn, Qt::DescendingOrder);
    m_rows->header()->setStretchLastSection(false);
    m_rows->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_rows->header()->setSectionResizeMode(NameColumn, QHeaderView::Stretch);
    connect(m_rows, &QTreeWidget::itemActivated, this,
            [this](const QTreeWidgetItem* item) { Q_EMIT nameChosen(item->text(NameColumn)); });

    auto* close =
        makeButton<QToolButton>("closeRange", QStringLiteral("×"), tr("Put the range away (Escape)"), "quiet");
    close->setAccessibleName(tr("Close the summary"));
    auto* copyAll =
        makeButton<QToolButton>("copyRange", tr("Copy"), tr("Put the table on the clipboard, as CSV"), "quiet");
    arrange(this,
            vbox({hbox({{m_title, 1},
                        onClick(copyAll, this, &RangeTable::copy),
                        onClick(close, this, &RangeTable::dismissed)}),
                  {m_rows, 1},
                  plainLabel(tr("Transfers run beside compute, so the shares may exceed 100%."), "muted")},
                 1),
            {5, 2, 2, 2});
}

void RangeTable::showRange(const Timeline& timeline, std::span<const DeviceLanes> devices, Interval range)
{
    m_totals = totalsIn(timeline, devices, range);
    m_title->setText(tr("%1 on %2")
                         .arg(toQt(formatDuration(range.length())),
                              devices.size() == 1
                                  ? toQt(devices.front().name)
                                  : tr("%1 to %2").arg(toQt(devices.front().name), toQt(devices.back().name))));
    QList<QTreeWidgetItem*> items;
    for (const SpanTotal& total : m_totals)
        items << new TotalItem(total, range.length() * std::ssize(devices), themeOf(palette()));
    m_rows->clear();
    m_rows->addTopLevelItems(items);
    show();
}

int RangeTable::fullHeight() const
{
    return (m_rows->topLevelItemCount() + 1) * std::max(m_rows->sizeHintForRow(0), 1) + 4 * fontMetrics().height();
}

void RangeTable::copy() const
{
    std::ostringstream text;
    CsvWriter csv(text);
    csv.header({"name", "kind", "count", "total_s"});
    for (const SpanTotal& total : m_totals)
        csv.text(total.name)
            .text(keyOf(total.kind))
            .number(static_cast<double>(total.count))
            .number(toSeconds(total.time))
            .endRow();
    QApplication::clipboard()->setText(toQt(text.str()));
}

void RangeTable::keyPressEvent(QKeyEvent* event)
{
    if (event->key() == Qt::Key_Escape)
        Q_EMIT dismissed();
}

} // namespace shardscope
