#include "widgets/controls/comparison_table.h"

#include "core/base/ranges.h"
#include "widgets/theme/qt_text.h"
#include "widgets/theme/theme.h"

#include <QHeaderView>
#include <QScrollBar>

namespace shardscope {
namespace {

/// Nothing where all are alike.
std::optional<double> bestOf(const Comparison& comparison, Metric metric)
{
    std::vector<double> values = mapped(comparison.contenders, [metric](const Contender& contender) {
        return contender.evaluation->readings.values[metric];
    });
    const auto [least, most] = std::ranges::minmax(values);
    return least == most ? std::nullopt : std::optional(higherIsBetter(metric) ? most : least);
}

} // namespace

ComparisonTable::ComparisonTable(QWidget* parent) : QTableWidget(parent)
{
    setObjectName(QStringLiteral("pins"));
    setAccessibleName(tr("Pinned strategies"));
    setStatusTip(tr("Tick the one to compare with. F2 renames a pin, and a double click loads it. The best of each "
                    "result is bold."));
    setProperty("role", "card");
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setEditTriggers(EditKeyPressed);
    setTabKeyNavigation(false);
    setShowGrid(false);
    setWordWrap(false);
    setHorizontalScrollMode(ScrollPerPixel);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    verticalHeader()->hide();
    horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setStretchLastSection(true);
    horizontalHeader()->setMaximumSectionSize(300);
    horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);

    connect(this, &QTableWidget::itemChanged, this, &ComparisonTable::takeEdit);
}

void ComparisonTable::setComparison(const Comparison& comparison, const Scenario& current,
                                    std::optional<std::size_t> baselinePin)
{
    const QSignalBlocker quiet(this);
    m_comparison = comparison;
    const std::vector<ComparisonRow> facts =
        comparison.contenders.empty() ? std::vector<ComparisonRow>() : tableOf(comparison);
    QStringList headers{tr("Strategy")};
    for (const ComparisonRow& fact : facts)
        headers << toQt(fact.label);
    setRowCount(static_cast<int>(comparison.contenders.size()));
    setColumnCount(static_cast<int>(headers.size()));
    setHorizontalHeaderLabels(headers);

    const auto put = [this](int row, int column, const QString& text, bool isBold) {
        auto* item = new QTableWidgetItem(text);
        item->setFlags(Qt::ItemIsEnabled | Qt::ItemIsSelectable);
        item->setToolTip(literalTip(text));
        QFont weighted = font();
        weighted.setBold(isBold);
        item->setFont(weighted);
        setItem(row, column, item);
        return item;
    };
    for (int row = 0; const auto& [name, evaluation, pin] : comparison.contenders) {
        QTableWidgetItem* first = put(row, 0, pin ? toQt(name) : tr("%1 (not pinned)").arg(toQt(name)),
                                      evaluation->result.scenario == current);
        if (pin) {
            first->setFlags(first->flags() | Qt::ItemIsEditable | Qt::ItemIsUserCheckable);
            first->setCheckState(pin == baselinePin ? Qt::Checked : Qt::Unchecked);
        }
        for (int column = 1; const auto& [label, cells, metric] : facts) {
            QTableWidgetItem* cell = put(row, column++, toQt(cells[row]),
                                         metric && bestOf(comparison, *metric) == evaluation->readings.values[*metric]);
            if (metric == Metric::Memory && !evaluation->readings.fits)
                cell->setForeground(themeOf(palette()).danger);
        }
        setRowHeight(row++, fontMetrics().height() + 6);
    }

    setFixedHeight(horizontalHeader()->sizeHint().height() + verticalHeader()->length() +
                   horizontalScrollBar()->sizeHint().height() + 2 * frameWidth());
}

void ComparisonTable::takeEdit(const QTableWidgetItem* item)
{
    const Contender& contender = m_comparison.contenders[item->row()];
    if (!contender.pin)
        return;
    if (item->text() != toQt(contender.name))
        Q_EMIT renamed(*contender.pin, item->text().trimmed());
    else
        Q_EMIT baselineChosen(item->checkState() == Qt::Checked ? contender.pin : std::nullopt);
}

} // namespace shardscope
