#include "widgets/controls/group_list.h"

#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/theme/qt_text.h"

#include <QGridLayout>
#include <QListWidget>
#include <QMenu>

namespace shardscope {

GroupList::GroupList(Cluster& cluster, QWidget* parent)
    : QWidget(parent),
      m_cluster(cluster),
      m_list(described(new QListWidget, "groups", tr("Groups of nodes"),
                       tr("Each group has one kind of GPU and its links. Select one to edit it below."))),
      m_add(makeButton("addGroup", tr("Add Group"), tr("Add a node of another GPU, with the links of its preset"))),
      m_remove(makeButton("removeGroup", tr("Remove"), tr("Take the selected group out of the cluster")))
{
    m_list->setFixedHeight(5 * fontMetrics().lineSpacing());

    m_add->setMenu(new QMenu(m_add));
    for (const std::string& name : presetNames(OwnFormat::Device))
        m_add->menu()->addAction(withoutMnemonics(toQt(name)), this, [this, name] { add(name); });
    m_add->setAutoDefault(false);
    m_remove->setAutoDefault(false);
    arrange(this, hbox({m_list, vbox({m_add, m_remove, spareRoom})}));
    choose(0);

    connect(m_list, &QListWidget::currentRowChanged, this, &GroupList::choose);
    connect(m_remove, &QPushButton::clicked, this, [this] {
        m_cluster.groups.erase(m_cluster.groups.begin() + m_list->currentRow());
        choose(m_list->currentRow() - 1);
    });
}

void GroupList::refresh()
{
    const QSignalBlocker quiet(m_list);
    while (m_list->count() > std::ssize(m_cluster.groups))
        delete m_list->takeItem(m_list->count() - 1);
    while (m_list->count() < std::ssize(m_cluster.groups))
        m_list->addItem(QString());
    for (int index = 0; index < m_list->count(); ++index) {
        const NodeGroup& group = m_cluster.groups[index];
        m_list->item(index)->setText(tr("Group %1: %2 %3, %4 in a node")
                                         .arg(QString::number(index), toQt(formatGrouped(group.devices)),
                                              toQt(group.device.name), QString::number(group.devicesPerNode)));
    }
    m_add->setEnabled(m_cluster.groups.size() < maxNodeGroups);
    m_remove->setEnabled(isMixed(m_cluster));
}

void GroupList::add(const std::string& device)
{
    try {
        m_cluster.groups.push_back(nodesWith(devicePreset(device)));
        choose(m_list->count());
    } catch (const InputError& error) {
        Q_EMIT failed(toQt(error.what()));
    }
}

void GroupList::choose(int index)
{
    refresh();
    const QSignalBlocker quiet(m_list);
    m_list->setCurrentRow(std::max(0, index));
    Q_EMIT groupChosen(m_list->currentRow());
}

} // namespace shardscope
