#include "widgets/controls/part_dialog.h"

#include "core/engine/simulator.h"
#include "core/open/edits.h"
#include "core/presets/presets.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/field_editor.h"
#include "widgets/controls/group_list.h"
#include "widgets/theme/qt_text.h"

#include <QDialogButtonBox>
#include <QFormLayout>
#include <QPushButton>
#include <QTabWidget>

namespace shardscope {
namespace {

template <class Part>
void markIfEdited(Part& part, const Part& original)
{
    constexpr std::string_view mark = " (edited)";
    if (part != original && part.name == original.name && !part.name.ends_with(mark))
        part.name.append(mark);
}

std::size_t firstEqualGroup(const Model& model, std::size_t group)
{
    // The MLPs below and above the tables are edited apart, however alike they are.
    if (hasTables(model))
        return group;
    return std::ranges::find(model.layers, model.layers[group].blocks, &LayerGroup::blocks) - model.layers.begin();
}

/// What was the whole network becomes a pod, until the user says how large that is.
void addOuterTier(NodeGroup& nodes)
{
    constexpr int domainsInPod = 32;
    const Tier whole = nodes.tiers.back();
    nodes.tiers.back().name = nodes.lastTier() == 1 ? "pod" : "hall";
    nodes.tiers.back().devices = std::min(maxDevices, domainsInPod * nodes.devicesIn(nodes.lastTier() - 1));
    nodes.tiers.push_back(whole);
}

/// "Windowed attention + MLP"
QString describeKind(const LayerGroup& layers)
{
    QStringList names;
    for (const Block& block : layers.blocks) {
        names << (blockTraitsOf(block).windowTokens > 0 ? PartDialog::tr("Windowed attention")
                                                        : toQt(blockNames[block.index()].label));
    }
    return names.join(QStringLiteral(" + "));
}

} // namespace

PartDialog::PartDialog(const Scenario& scenario, ScenarioPart part, QWidget* parent)
    : QDialog(parent),
      m_original(scenario),
      m_draft(scenario),

      m_pages(new QTabWidget),
      m_summary(paragraph("partSummary", "muted"))
{
    setWindowTitle(tr("Edit the %1").arg(toQt(keyOf(part))));
    setMinimumWidth(560);
    resize(680, 620);
    m_pages->setTabBarAutoHide(true);

    auto* layout = new QVBoxLayout(this);
    resetEditor();
    switch (part) {
    case ScenarioPart::Model: addModelPages(); break;
    case ScenarioPart::Cluster:
        m_groups = new GroupList(m_draft.cluster);
        connect(m_groups, &GroupList::groupChosen, this, &PartDialog::showGroup);
        connect(m_groups, &GroupList::failed, m_summary, &QLabel::setText);
        layout->addWidget(m_groups);
        showGroup(0);
        break;
    case ScenarioPart::Stack:
        for (const FieldGroup& group : fieldGroupsOf(m_draft.stack))
            addPage(toQt(group.title), group.fields);
        break;
    }

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);

    layout->addWidget(m_pages, 1);
    layout->addWidget(m_summary);
    layout->addWidget(buttons);
    showSummary();
}

void PartDialog::resetEditor()
{
    // The editor goes first, or a field that loses the focus as it goes would write to where its group used to be.
    delete m_editor;
    while (m_pages->count() > 0)
        delete m_pages->widget(0);
    m_editor = new FieldEditor(this);
    connect(m_editor, &FieldEditor::edited, this, &PartDialog::copyToEqualLayers);
    connect(m_editor, &FieldEditor::edited, this, &PartDialog::showSummary);
}

Scenario PartDialog::scenario(Warnings& notes) const
{
    Scenario edited = m_draft;
    markIfEdited(edited.model, m_original.model);
    markIfEdited(edited.cluster, m_original.cluster);
    markIfEdited(edited.stack, m_original.stack);
    return edited.cluster == m_original.cluster ? edited : withPart(m_original, ListedCluster{edited.cluster}, notes);
}

QFormLayout& PartDialog::addPage(const QString& title, const Fields& fields)
{
    auto* page = new QWidget;
    auto* form = new QFormLayout(page);
    addRows(*form, fields);
    m_pages->addTab(scrolling(page), title);
    return *form;
}

void PartDialog::addRows(QFormLayout& form, const Fields& fields)
{
    for (const Field& field : fields)
        m_editor->addRow(form, field);
}

void PartDialog::addBlocks(QFormLayout& form, std::vector<Block>& blocks)
{
    for (Block& block : blocks) {
        const Fields fields = fieldsOf(block);
        if (!fields.empty())
            form.addRow(plainLabel(toQt(blockNames[block.index()].label), "section"));
        addRows(form, fields);
    }
}

void PartDialog::addModelPages()
{
    Model& model = m_draft.model;
    QFormLayout& form = addPage(tr("Model"), fieldsOf(model));
    // Measured layers are what they are.
    if (!model.profiles.empty())
        return;
    addBlocks(form, model.input);
    addBlocks(form, model.output);
    for (std::size_t group = 0; group < model.layers.size(); ++group) {
        if (firstEqualGroup(model, group) == group)
            addLayerPage(group);
    }
}

/// One page stands for all the groups that have the same blocks, such as every windowed layer of Gemma.
void PartDialog::addLayerPage(std::size_t group)
{
    Model& model = m_draft.model;
    LayerGroup& layers = model.layers[group];
    int count = 0;
    int before = 0;
    for (std::size_t other = 0; other < model.layers.size(); ++other) {
        count += firstEqualGroup(model, other) == group ? model.layers[other].repeat : 0;
        before += other < group ? model.layers[other].repeat : 0;
    }
    QString title = model.layers.size() == 1 ? tr("Layers") : describeKind(layers);
    if (hasTables(model) && classOf(layers.blocks.front()) == LayerClass::Mlp)
        title = before < joinLayerOf(model) ? tr("Bottom MLP") : tr("Top MLP");
    Fields fields = count == layers.repeat ? fieldsOf(layers) : Fields();
    std::erase_if(fields, [&](const Field& field) { return field.key == "joins_tables" && !hasTables(model); });
    QFormLayout& form = addPage(title, fields);
    if (count != layers.repeat)
        form.addRow(plainLabel(tr("For all %1 layers of this kind.").arg(count), "muted"));
    addBlocks(form, layers.blocks);
}

void PartDialog::copyToEqualLayers()
{
    std::vector<LayerGroup>& layers = m_draft.model.layers;
    for (std::size_t group = 0; group < layers.size() && m_draft.model.profiles.empty(); ++group)
        layers[group].blocks = layers[firstEqualGroup(m_original.model, group)].blocks;
}

void PartDialog::showGroup(int index)
{
    const int page = m_pages->currentIndex();
    resetEditor();
    NodeGroup& group = m_draft.cluster.groups[index];
    QFormLayout& form = addPage(tr("Cluster"), fieldsOf(m_draft.cluster));
    form.addRow(plainLabel(tr("The nodes of the selected group"), "section"));
    addRows(form, fieldsOf(group));
    addDevicePresets(addPage(tr("Device"), fieldsOf(group.device)), group.device);
    QFormLayout& inside = addTierPages(index);
    if (!group.collectiveFits.empty()) {
        auto* fits = new QCheckBox(tr("Use the calibrated times of collectives"));
        fits->setChecked(true);
        explain(*fits, fits->text(),
                tr("Where they were measured, inside or between nodes, they stand in for the link's own figures."));
        connect(fits, &QCheckBox::toggled, this, [this, &group, kept = group](bool isOn) {
            group.collectiveFits = isOn ? kept.collectiveFits : std::vector<CollectiveFit>();
            showSummary();
        });
        inside.addRow(fits);
    }

    addPage(tr("To the host"), fieldsOf(group.toHost));
    m_pages->setCurrentIndex(page);
    showSummary();
}

QFormLayout& PartDialog::addTierPages(int groupIndex)
{
    NodeGroup& group = m_draft.cluster.groups[groupIndex];
    QFormLayout* first = nullptr;
    for (int tier = 0; tier <= group.lastTier(); ++tier) {
        const bool isLast = tier == group.lastTier();
        Fields fields = fieldsOf(group.tiers[tier]);
        std::erase_if(fields, [isLast](const Field& field) { return isLast && field.key == "devices"; });
        QFormLayout& form = addPage(tier == 0 ? tr("Inside a %1").arg(toQt(group.tiers[0].name))
                                              : tr("Between %1s").arg(toQt(group.tiers[tier - 1].name)),
                                    fields);
        first = tier == 0 ? &form : first;

        // The pages are built anew, so the button that asked for it must have returned by then.
        const auto addButton = [&](const QString& name, const QString& label, const auto& change) {
            auto* button = new QPushButton(label);
            button->setObjectName(name);
            button->setAutoDefault(false);
            connect(
                button, &QPushButton::clicked, this,
                [this, groupIndex, change] {
                    delete std::exchange(m_editor, nullptr);
                    change(m_draft.cluster.groups[groupIndex]);
                    showGroup(groupIndex);
                },
                Qt::QueuedConnection);
            form.addRow(QString(), button);
        };
        if (isLast && std::ssize(group.tiers) < maxTiers)
            addButton(QStringLiteral("addTier"), tr("Add a tier above"), addOuterTier);
        if (isLast && group.lastTier() > 1)
            addButton(QStringLiteral("removeTier"), tr("Remove this tier"),
                      [](NodeGroup& nodes) { nodes.tiers.pop_back(); });
    }
    return *first;
}

void PartDialog::addDevicePresets(QFormLayout& form, Device& device)
{
    QComboBox* box = comboBox("device_preset", tr("Device preset"),
                              tr("Fill this page from another GPU. The links stay as they are."));
    box->setPlaceholderText(tr("Take the figures of…"));
    box->addItems(toQt(presetNames(OwnFormat::Device)));
    form.insertRow(0, tr("Preset"), box);
    connect(box, &QComboBox::textActivated, this, [this, &device](const QString& name) {
        try {
            device = devicePreset(name.toStdString());
            m_editor->refresh();
            showSummary();
        } catch (const InputError& error) {
            m_summary->setText(toQt(error.what()));
        }
    });
}

void PartDialog::showSummary()
{
    QString text = toQt(formatCount(parameterCount(m_draft.model), "parameter"));
    if (m_groups != nullptr)
        m_groups->refresh();
    try {
        Warnings unshown;
        const Result result = simulateStep(scenario(unshown), Detail::TotalsOnly);
        text += tr(", %1 a step, %2 a GPU")
                    .arg(toQt(formatDuration(result.stepTime())), toQt(formatBytes(result.peakMemoryBytes())));
    } catch (const InputError& error) {
        text += '\n' + toQt(error.what());
    }
    m_summary->setText(text);
}

} // namespace shardscope
