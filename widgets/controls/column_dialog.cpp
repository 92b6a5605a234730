#include "widgets/controls/column_dialog.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QGridLayout>
#include <QHeaderView>
#include <QPushButton>
#include <QTableWidget>

namespace shardscope {

ColumnDialog::ColumnDialog(const QString& file, TableGlimpse glimpse, QWidget* parent)
    : QDialog(parent),
      m_glimpse(std::move(glimpse)),
      m_status(plainLabel({}, "muted")),
      m_buttons(new QDialogButtonBox(QDialogButtonBox::Open | QDialogButtonBox::Cancel))
{
    setWindowTitle(tr("Which column is which?"));
    auto* grid = new QGridLayout;
    const ColumnMap guess = guessColumnMap(m_glimpse.header);
    const auto rows = static_cast<int>(mappableColumns().size() + 1) / 2;
    for (const MappableColumn& ours : mappableColumns()) {
        const Choice choice{&ours, new QComboBox, ours.units.empty() ? nullptr : new QComboBox};
        const auto guessed = std::ranges::find(guess, ours.column, &ColumnChoice::column);
        choice.header->setObjectName(toQt(ours.key));
        choice.header->addItem(tr("(none)"));
        choice.header->addItems(toQt(m_glimpse.header));
        if (guessed != guess.end())
            choice.header->setCurrentIndex(
                1 + static_cast<int>(std::ranges::find(m_glimpse.header, guessed->header) - m_glimpse.header.begin()));
        explain(*choice.header, toQt(ours.label),
                tr("The file's column for this. On the command line: --column %1=HEADER").arg(toQt(ours.key)));
        const auto index = static_cast<int>(m_choices.size());
        const int left = index / rows * 3;
        grid->addWidget(plainLabel(toQt(ours.label)), index % rows, left);
        grid->addWidget(choice.header, index % rows, left + 1);
        grid->setColumnStretch(left + 1, 1);
        for (const ColumnUnit& unit : ours.units) {
            choice.unit->addItem(toQt(unit.name));
            if (guessed != guess.end() && guessed->unit == unit.size)
                choice.unit->setCurrentIndex(choice.unit->count() - 1);
        }
        if (choice.unit != nullptr) {
            choice.unit->setObjectName(toQt(ours.key) + "_unit");
            explain(*choice.unit, tr("Unit of %1").arg(toQt(ours.label)), tr("What the file's numbers are in"));
            grid->addWidget(choice.unit, index % rows, left + 2);
        }
        connect(choice.header, &QComboBox::currentIndexChanged, this, &ColumnDialog::check);
        m_choices.push_back(choice);
    }

    setLayout(vbox({plainLabel(tr("%1 has headers that Shardscope does not know.").arg(file)),
                    {makePreview(), 1},
                    grid,
                    m_status,
                    m_buttons}));
    connect(m_buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(m_buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    resize(760, 440);
    check();
}

QWidget* ColumnDialog::makePreview() const
{
    auto* table = new QTableWidget(static_cast<int>(m_glimpse.rows.size()), static_cast<int>(m_glimpse.header.size()));
    table->setAccessibleName(tr("The first rows"));
    table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    table->setTabKeyNavigation(false);
    table->verticalHeader()->hide();
    table->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 7);
    for (int column = 0; column < table->columnCount(); ++column) {
        table->setHorizontalHeaderItem(column, new QTableWidgetItem(toQt(m_glimpse.header[column])));
        for (int row = 0; row < table->rowCount(); ++row)
            table->setItem(row, column, new QTableWidgetItem(toQt(m_glimpse.rows[row][column])));
    }
    table->resizeColumnsToContents();
    return table;
}

ColumnMap ColumnDialog::columns() const
{
    ColumnMap map;
    for (const auto& [ours, header, unit] : m_choices) {
        if (header->currentIndex() > 0)
            map.push_back({ours->column, m_glimpse.header[header->currentIndex() - 1],
                           unit != nullptr ? ours->units[unit->currentIndex()].size : 1});
    }
    return map;
}

void ColumnDialog::check()
{
    const std::string problem = problemWith(columns());
    setRole(*m_status, problem.empty() ? "muted" : "problem");
    m_status->setText(problem.empty() ? tr("A degree that has no column is 1.") : toQt(problem));
    m_buttons->button(QDialogButtonBox::Open)->setEnabled(problem.empty());
}

} // namespace shardscope
