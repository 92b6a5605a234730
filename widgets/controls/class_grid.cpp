#include "widgets/controls/class_grid.h"

#include "core/base/ranges.h"
#include "core/plan/classes.h"
#include "widgets/basics/controls.h"
#include "widgets/theme/qt_text.h"

#include <QGridLayout>

namespace shardscope {
namespace {

/// The first entry stands for Method::Auto, which is called `first` here.
void showMethod(QComboBox& box, const QString& first, const std::vector<ShardingMethod>& methods,
                ShardingMethod current)
{
    QStringList labels{first};
    for (const ShardingMethod method : methods)
        labels << toQt(labelOf(method));
    QStringList listed;
    for (int index = 0; index < box.count(); ++index)
        listed << box.itemText(index);
    if (listed != labels) {
        box.clear();
        box.addItems(labels);
        for (int index = 0; index < std::ssize(methods); ++index)
            box.setItemData(index + 1, static_cast<int>(methods[index]));
    }
    box.setCurrentIndex(std::max(0, box.findData(static_cast<int>(current))));
}

ShardingMethod methodIn(const QComboBox& box)
{
    return static_cast<ShardingMethod>(box.currentData().toInt());
}

} // namespace

ClassGrid::ClassGrid(QWidget* parent) : QWidget(parent)
{
    auto* grid = new QGridLayout(this);
    grid->setContentsMargins({});
    grid->setHorizontalSpacing(4);
    grid->setVerticalSpacing(4);
    grid->addWidget(plainLabel(tr("By class"), "section"), 0, 0, Qt::AlignBottom);
    grid->addWidget(plainLabel(tr("In a node"), "muted"), 0, 1, Qt::AlignBottom);
    grid->addWidget(plainLabel(tr("Across"), "muted"), 0, 2, Qt::AlignBottom);
    for (const LayerClass layers : allOf<LayerClass>()) {
        const QString name = toQt(labelOf(layers));
        const Row& row =
            m_rows[layers] = {plainLabel(name), makeBox(layers, "parallel", tr("%1 inside a node").arg(name)),
                              makeBox(layers, "across", tr("%1 across nodes").arg(name))};
        const int line = 1 + static_cast<int>(layers);
        grid->addWidget(row.label, line, 0);
        grid->addWidget(row.inside, line, 1);
        grid->addWidget(row.across, line, 2);
    }
    grid->setColumnStretch(1, 1);
    grid->setColumnStretch(2, 1);
}

QComboBox* ClassGrid::makeBox(LayerClass layers, const char* level, const QString& name)
{
    QComboBox* box = comboBox(QStringLiteral("%1_%2").arg(toQt(keyOf(layers)), level), name,
                              tr("ddp copies these layers, fsdp shards and gathers their weights, tp splits their "
                                 "matrices and deals out their experts, and shard spreads an embedding's rows. On auto "
                                 "they follow dp, tp and ZeRO, and tables are sharded over all GPUs."));
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    connect(box, &QComboBox::activated, this, [this, layers] { choose(layers); });
    return box;
}

void ClassGrid::choose(LayerClass layers)
{
    const Row& row = m_rows[layers];
    const ShardingMethod inside = methodIn(*row.inside);
    const ShardingMethod across = methodIn(*row.across);
    const bool hasTwoLevels = inside != ShardingMethod::Auto && across != ShardingMethod::Auto && across != inside;
    Q_EMIT chosen(layers, {inside, hasTwoLevels ? across : inside, hasTwoLevels ? row.insideDevices : 0});
}

void ClassGrid::showScenario(const Scenario& scenario)
{
    for (const LayerClass layers : allOf<LayerClass>()) {
        Row& row = m_rows[layers];
        const ClassStrategy& own = scenario.strategy.classes[layers];
        std::vector<ShardingMethod> methods = filtered(allOf<ShardingMethod>(), [&](ShardingMethod method) {
            return method != ShardingMethod::Auto && (own.uses(method) || allowsMethod(scenario.model, layers, method));
        });
        showMethod(*row.inside, toQt(labelOf(ShardingMethod::Auto)), methods, own.inside);
        showMethod(*row.across, tr("same"), methods, own.across == own.inside ? ShardingMethod::Auto : own.across);
        row.across->setEnabled(own.isOwn());
        row.insideDevices = own.insideDevices;
        for (QWidget* widget : std::initializer_list<QWidget*>{row.label, row.inside, row.across})
            widget->setVisible(hasClass(scenario.model, layers));
    }
}

} // namespace shardscope
