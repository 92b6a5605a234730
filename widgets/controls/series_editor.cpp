#include "widgets/controls/series_editor.h"

#include "core/base/ranges.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QColorDialog>
#include <QHeaderView>
#include <QTreeWidget>

namespace shardscope {
namespace {

enum SeriesColumn : std::uint8_t { NameColumn, ValuesColumn };
// These are kept with a row's name.
constexpr int ownLabelRole = Qt::UserRole;
constexpr int colorRole = Qt::UserRole + 1;
constexpr int markerRole = Qt::UserRole + 2;
constexpr int hasMarkerRole = Qt::UserRole + 3;

} // namespace

SeriesEditor::SeriesEditor(QWidget* parent)
    : QWidget(parent),
      m_list(described(new QTreeWidget, "series", tr("Series"),
                       tr("Untick one to hide it, and double-click it to rename it"))),
      m_marker(comboBox("seriesMarker", tr("Marker"), tr("Of the chosen series"), enumNames<MarkerShape>)),
      m_values(comboBox("valueLabels", tr("Values"), tr("The numbers that are written at points and bars")))
{
    m_list->setHeaderLabels({tr("Series"), tr("Values")});
    m_list->setRootIsDecorated(false);
    m_list->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(NameColumn, QHeaderView::Stretch);
    m_list->header()->setSectionResizeMode(ValuesColumn, QHeaderView::ResizeToContents);
    m_marker->insertItem(0, tr("Own marker"));
    m_values->addItems({tr("The figure's own values, and those ticked"), tr("Values on all points and bars"),
                        tr("Only the values that are ticked")});
    const auto button = [this](const char* key, const QString& text, const QString& help, const auto& action) {
        return onClick(makeButton<QToolButton>(key, text, help), this, action);
    };
    arrange(
        this,
        vbox({{m_list, 1},
              hbox({button("seriesUp", tr("Up"), tr("Move it up in the legend and in a stack"), [this] { moveBy(-1); }),
                    button("seriesDown", tr("Down"), tr("Move it down"), [this] { moveBy(1); }),
                    button("seriesColor", tr("Colour…"), tr("Choose its colour"), [this] { chooseColor(); }),
                    {m_marker, 1}}),
              m_values}),
        {0, 6, 0, 0});

    connect(m_list, &QTreeWidget::itemActivated, this,
            [this](QTreeWidgetItem* item) { m_list->editItem(item, NameColumn); });
    connect(m_list, &QTreeWidget::itemChanged, this, &SeriesEditor::changed);
    connect(m_list, &QTreeWidget::currentItemChanged, this, &SeriesEditor::showChosen);
    connect(m_marker, &QComboBox::activated, this, &SeriesEditor::chooseMarker);
    connect(m_values, &QComboBox::activated, this, &SeriesEditor::changed);
}

void SeriesEditor::showSeries(std::vector<LegendEntry> entries, const FigureEdits& edits)
{
    using Symbol = LegendEntry::Symbol;
    const QSignalBlocker quiet(this);
    const auto editOf = [&](const LegendEntry& entry) { return edits.of(entry.label.toStdString()); };
    std::ranges::stable_sort(
        entries, {}, [&](const LegendEntry& entry) { return editOf(entry).place.value_or(std::ssize(entries)); });
    m_isReordered =
        std::ranges::any_of(entries, [&](const LegendEntry& entry) { return editOf(entry).place.has_value(); });
    m_list->clear();
    for (const LegendEntry& entry : entries) {
        const SeriesEdit edit = editOf(entry);
        auto* item = new QTreeWidgetItem(m_list, {edit.name ? toQt(*edit.name) : entry.label});
        item->setFlags(item->flags() | Qt::ItemIsEditable);
        item->setCheckState(NameColumn, edit.isHidden ? Qt::Unchecked : Qt::Checked);
        item->setCheckState(ValuesColumn, edit.isLabelled ? Qt::Checked : Qt::Unchecked);
        item->setData(NameColumn, Qt::DecorationRole, edit.color.empty() ? entry.color : QColor(toQt(edit.color)));
        item->setData(NameColumn, ownLabelRole, entry.label);
        item->setData(NameColumn, colorRole, toQt(edit.color));
        item->setData(NameColumn, markerRole, edit.marker ? toQt(keyOf(*edit.marker)) : QString());
        item->setData(NameColumn, hasMarkerRole, isAnyOf(entry.symbol, {Symbol::Marker, Symbol::MarkedLine}));
    }
    m_values->setCurrentIndex(!edits.labelsAll ? 0 : *edits.labelsAll ? 1 : 2);
    m_list->setCurrentItem(m_list->topLevelItem(0));
    showChosen();
}

void SeriesEditor::showChosen()
{
    const QTreeWidgetItem* item = m_list->currentItem();
    const std::optional<MarkerShape> marker =
        fromKey<MarkerShape>(item != nullptr ? item->data(NameColumn, markerRole).toString().toStdString() : "");
    m_marker->setEnabled(item != nullptr && item->data(NameColumn, hasMarkerRole).toBool());
    m_marker->setCurrentIndex(marker ? 1 + static_cast<int>(*marker) : 0);
}

void SeriesEditor::moveBy(int rows)
{
    const int row = m_list->currentIndex().row();
    if (row < 0 || row + rows < 0 || row + rows >= m_list->topLevelItemCount())
        return;
    QTreeWidgetItem* item = m_list->takeTopLevelItem(row);
    m_list->insertTopLevelItem(row + rows, item);
    m_list->setCurrentItem(item);
    m_isReordered = true;
    Q_EMIT changed();
}

void SeriesEditor::chooseColor()
{
    QTreeWidgetItem* item = m_list->currentItem();
    if (item == nullptr)
        return;
    if (const QColor color = QColorDialog::getColor(item->data(NameColumn, Qt::DecorationRole).value<QColor>(), this);
        color.isValid()) {
        item->setData(NameColumn, Qt::DecorationRole, color);
        item->setData(NameColumn, colorRole, color.name());
    }
}

void SeriesEditor::chooseMarker(int index)
{
    if (QTreeWidgetItem* item = m_list->currentItem())
        item->setData(NameColumn, markerRole, index > 0 ? toQt(keyOf(static_cast<MarkerShape>(index - 1))) : QString());
}

FigureFlags SeriesEditor::flags() const
{
    FigureFlags flags;
    const auto add = [&](const char* flag, bool applies, const QString& part) {
        if (applies)
            flags[flag] += (flags.contains(flag) ? "," : "") + part.toStdString();
    };
    add("--labels", m_values->currentIndex() > 0,
        m_values->currentIndex() == 1 ? QStringLiteral("all") : QStringLiteral("none"));
    for (int row = 0; row < m_list->topLevelItemCount(); ++row) {
        const QTreeWidgetItem& item = *m_list->topLevelItem(row);
        const auto kept = [&](int role) { return item.data(NameColumn, role).toString(); };
        const QString series = toQt(seriesNameOf(kept(ownLabelRole).toStdString()));
        add("--rename", item.text(NameColumn) != kept(ownLabelRole), series + '=' + item.text(NameColumn));
        add("--recolor", !kept(colorRole).isEmpty(), series + '=' + kept(colorRole));
        add("--marker", !kept(markerRole).isEmpty(), series + '=' + kept(markerRole));
        add("--order", m_isReordered, series);
        add("--hide", item.checkState(NameColumn) == Qt::Unchecked, series);
        add("--labels", item.checkState(ValuesColumn) == Qt::Checked, series);
    }
    return flags;
}

} // namespace shardscope
