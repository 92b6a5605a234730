#include "widgets/controls/text_table.h"

#include "widgets/theme/qt_text.h"

#include <QHeaderView>

namespace shardscope {

TextTable::TextTable(QWidget* parent) : QTableWidget(parent)
{
    setProperty("role", "card");
    setEditTriggers(NoEditTriggers);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setTabKeyNavigation(false);
    setShowGrid(false);
    setWordWrap(false);
    verticalHeader()->hide();
    horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
}

void TextTable::showRows(const std::vector<std::vector<std::string>>& rows)
{
    clearContents();
    setRowCount(static_cast<int>(rows.size()) - 1);
    setColumnCount(static_cast<int>(rows.front().size()));
    setHorizontalHeaderLabels(toQt(rows.front()));
    for (int row = 0; row < rowCount(); ++row) {
        for (int column = 0; const std::string& cell : rows[row + 1])
            setItem(row, column++, new QTableWidgetItem(toQt(cell)));
        setRowHeight(row, fontMetrics().height() + 6);
    }
}

} // namespace shardscope
