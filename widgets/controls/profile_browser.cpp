#include "widgets/controls/profile_browser.h"

#include "core/profiles/derived_profiles.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/fills.h"
#include "widgets/theme/qt_text.h"

#include <QHeaderView>
#include <QMouseEvent>
#include <QStyledItemDelegate>
#include <QTableWidget>

#include <set>

namespace shardscope {
namespace {

enum class Origin : std::uint8_t { Measured, Derived, Missing };

constexpr auto namesOf(Origin)
{
    return std::to_array<EnumName>({{"measured", {}}, {"derived", {}}, {"missing", {}}});
}

constexpr int cellRole = Qt::UserRole;
constexpr int originRole = Qt::UserRole + 1;

/// Takes its colours from the theme as it paints, so that they follow a change.
class OriginDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        const Theme& theme = themeOf(option->palette);
        const auto origin = static_cast<Origin>(index.data(originRole).toInt());
        option->displayAlignment = Qt::AlignCenter;
        if (origin == Origin::Missing)
            option->palette.setColor(QPalette::Text, theme.muted);
        else
            option->backgroundBrush =
                theme.faded(origin == Origin::Measured ? colorOf(ParallelismStyle::P, theme) : theme.caution, 0.22);
    }
};

QTableWidgetItem* itemFor(const ProfileTable& table, const std::string& device, int tp, int batch)
{
    const auto cell = std::ranges::find_if(table, [&](const ProfileCell& other) {
        return other.tp == tp && other.batch == batch && other.device == device;
    });
    const Origin origin = cell == table.end() ? Origin::Missing : cell->synthetic ? Origin::Derived : Origin::Measured;
    auto* item = new QTableWidgetItem(toQt(keyOf(origin)));
    item->setData(originRole, static_cast<int>(origin));
    if (cell != table.end()) {
        item->setData(cellRole, static_cast<int>(cell - table.begin()));
        item->setToolTip(literalTip(toQt(formatNumber(1e3 * (cell->computeSeconds() + cell->gapSeconds)) + " ms, " +
                                         formatBytes(cell->memoryBytes()))));
    }
    return item;
}

} // namespace

ProfileView::ProfileView(QWidget* parent)
    : FigureView(QStringLiteral("profile"),
                 tr("One cell layer by layer, and all its device's cells. Click a marker to see that cell."), parent)
{
    setMinimumSize(460, 320);
}

void ProfileView::mousePressEvent(QMouseEvent* event)
{
    if (const std::optional<std::size_t> cell = m_figure.cellAt(event->position()))
        Q_EMIT cellChosen(*cell);
}

ProfileBrowser::ProfileBrowser(QWidget* parent) : QSplitter(parent), m_grid(new QTableWidget), m_view(new ProfileView)
{

    m_grid->setObjectName(QStringLiteral("cells"));
    m_grid->setAccessibleName(tr("Profile cells"));
    m_grid->setStatusTip(tr("A row for each device and tp, a column for each batch size. Select a cell to see it."));
    m_grid->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_grid->setSelectionMode(QAbstractItemView::SingleSelection);
    m_grid->setTabKeyNavigation(false);
    m_grid->setItemDelegate(new OriginDelegate(m_grid));
    m_grid->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
    m_grid->horizontalHeader()->setMinimumSectionSize(fontMetrics().horizontalAdvance(toQt(keyOf(Origin::Measured))) +
                                                      8);
    m_grid->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 10);
    for (QHeaderView* header : {m_grid->horizontalHeader(), m_grid->verticalHeader()})
        header->setSectionsClickable(false);
    divide(this, "", {{m_grid, 41}, {m_view, 59}});

    connect(m_view, &ProfileView::cellChosen, this, &ProfileBrowser::select);
    connect(m_grid, &QTableWidget::currentItemChanged, this, [this](const QTableWidgetItem* item) {
        if (item == nullptr || !item->data(cellRole).isValid())
            return;
        m_view->figure().setCell(m_model, item->data(cellRole).toUInt());
        const ProfileCell& cell = m_model->profiles[item->data(cellRole).toUInt()];
        m_view->showsScenario({{"--device", cell.device},
                               {"--tp", std::to_string(cell.tp)},
                               {"--micro-batch", std::to_string(cell.batch)}});
        m_view->update();
    });
}

void ProfileBrowser::showModel(std::shared_ptr<const Model> model, std::span<const std::string> wanted)
{
    const int row = m_grid->currentRow();
    const int column = m_grid->currentColumn();
    m_grid->clear();
    m_model = std::move(model);
    m_view->figure().setCell(nullptr, 0);
    m_view->update();
    m_grid->setVisible(m_model != nullptr);
    if (!m_model)
        return;
    fillGrid(wanted);
    if (const QTableWidgetItem* same = m_grid->item(row, column); same != nullptr && same->data(cellRole).isValid())
        m_grid->setCurrentCell(row, column);
    else
        select(0);
}

void ProfileBrowser::fillGrid(std::span<const std::string> wanted)
{
    const ProfileTable& table = m_model->profiles;
    std::set<std::string> devices = devicesOf(table);
    for (const std::string& name : wanted) {
        if (!isProfiled(table, name))
            devices.insert(profileLabelOf(name));
    }
    const std::set<int> tps = valuesOf(table, &ProfileCell::tp);
    const std::set<int> batches = valuesOf(table, &ProfileCell::batch);
    m_grid->setRowCount(static_cast<int>(devices.size() * tps.size()));
    m_grid->setColumnCount(static_cast<int>(batches.size()));

    QStringList rows;
    for (const std::string& device : devices) {
        for (const int tp : tps) {
            int column = 0;
            for (const int batch : batches)
                m_grid->setItem(static_cast<int>(rows.size()), column++, itemFor(table, device, tp, batch));
            rows << tr("%1, tp %2").arg(toQt(device), QString::number(tp));
        }
    }
    QStringList columns;
    for (const int batch : batches)
        columns << tr("Batch %1").arg(batch);
    m_grid->setVerticalHeaderLabels(rows);
    m_grid->setHorizontalHeaderLabels(columns);
}

void ProfileBrowser::select(std::size_t cell)
{
    for (int row = 0; row < m_grid->rowCount(); ++row) {
        for (int column = 0; column < m_grid->columnCount(); ++column) {
            if (m_grid->item(row, column)->data(cellRole) == static_cast<int>(cell))
                m_grid->setCurrentCell(row, column);
        }
    }
}

QString ProfileBrowser::describeCounts() const
{
    QStringList counts;
    for (const Origin origin : allOf<Origin>())
        counts << QStringLiteral("%1 %2")
                      .arg(m_grid->findItems(toQt(keyOf(origin)), Qt::MatchExactly).size())
                      .arg(toQt(keyOf(origin)));
    return counts.join(QStringLiteral(", "));
}

} // namespace shardscope
