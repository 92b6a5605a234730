#include "app/panels/scenario_panel.h"

#include "app/document/document.h"
#include "app/panels/option_states.h"
#include "core/base/text.h"
#include "core/open/adopt.h"
#include "core/presets/presets.h"
#include "core/presets/pricing.h"
#include "widgets/controls/class_grid.h"
#include "widgets/controls/field_editor.h"
#include "widgets/controls/labels.h"
#include "widgets/controls/stepper.h"
#include "widgets/theme/qt_text.h"

#include <QComboBox>
#include <QFormLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QToolButton>

namespace shardscope {
namespace {

/// A name that is no preset is listed first for as long as it is in use.
void showName(QComboBox& box, const std::string& name)
{
    if (box.itemData(0).isValid())
        box.removeItem(0);
    if (box.findText(toQt(name)) < 0)
        box.insertItem(0, toQt(name), true);
    box.setCurrentText(toQt(name));
}

void typeSplit(Scenario& scenario, const std::string& text)
{
    const std::optional<std::vector<int>> split = parseCounts(text, 0);
    if (!split || std::ranges::any_of(*split, [](int layers) { return layers > maxLayers; }))
        throw InputError({}, "Stage layers", '"' + text + "\" is not a list of layer counts",
                         "Write one for each stage, such as 7,9,9,7");
    scenario.strategy.layersPerStage = *split;
}

void typeStages(Scenario& scenario, const std::string& text)
{
    scenario = withStages(scenario, parseStages(text, {}, "Stages"));
}

void typeOrder(Scenario& scenario, const std::string& text)
{
    scenario.strategy.groupOrder = parseGroupOrder(scenario.cluster, text, "Device order");
}

} // namespace

ScenarioPanel::ScenarioPanel(Document& document, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_draft(document.scenario()),
      m_form(new QFormLayout(this)),
      m_fields(new FieldEditor(this)),
      m_modelSummary(plainLabel({}, "muted")),
      m_gpuSummary(plainLabel({}, "muted")),

      m_pricing(new QComboBox),
      m_classes(new ClassGrid)
{
    m_form->setContentsMargins(12, 8, 4, 8);
    m_form->setVerticalSpacing(5);
    for (QLabel* summary : {m_modelSummary, m_gpuSummary})
        summary->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

    addPresetRow(ScenarioPart::Model, OwnFormat::Model,
                 tr("The model to run. Open a config.json, a MAD-Max model or a folder of layer profiles for others."));
    m_form->addRow(m_modelSummary);
    addPresetRow(ScenarioPart::Cluster, OwnFormat::Cluster,
                 tr("The kind of node: its GPUs and their links. Edit it to add groups of other GPUs."));
    addPresetRow(ScenarioPart::Stack, OwnFormat::Stack,
                 tr("What the training software does: its kernels, what it overlaps, and what it keeps in memory."));
    addPricingRow();
    addSection(tr("Workload"));
    const Fields workload = fieldsOf(m_draft.workload);
    addFields(workload, {"mode", "global_batch", "sequence", "new_tokens", "precision", "optimizer", "lora_rank"});
    addSection(tr("Frozen"))->setObjectName(QStringLiteral("frozen"));
    addFields(workload, {"freeze_embedding", "freeze_bottom_mlp", "freeze_transformer", "freeze_top_mlp", "freeze_head",
                         "freeze_first", "freeze_from"});
    addSection(tr("Parallelism"));
    addSteppers();
    m_form->addRow(m_gpuSummary);
    addClassGrid();
    const Fields strategy = fieldsOf(m_draft.strategy);
    addFields(strategy, {"sequence_parallel"});
    addSection(tr("Pipeline"));
    addFields(strategy, {"schedule", "chunks", "balance_stages"});
    addStageRows();
    addSection(tr("Memory savers"));
    addFields(strategy, {"zero", "recompute", "recompute_layers", "quantize_activations", "shard_group"});
    addSection(tr("Offload to the host"));
    addFields(strategy, {"offload_activations", "offload_optimizer", "offload_weights"});
    addSection(tr("Context and experts"));
    addFields(strategy, {"cp_method", "expert_split", "expert_imbalance"});

    connect(m_fields, &FieldEditor::edited, this, &ScenarioPanel::applyFields);
    connect(&document, &Document::scenarioChanged, this, &ScenarioPanel::refresh);
    for (QWidget* control : findChildren<QWidget*>()) {
        control->installEventFilter(this);
        if (control->focusPolicy() == Qt::WheelFocus)
            control->setFocusPolicy(Qt::StrongFocus);
    }
    refresh();
}

/// Text fields claim the undo keys for their own typing, but here they belong to the scenario. The wheel scrolls the
/// panel, and changes a control only once that has the focus.
bool ScenarioPanel::eventFilter(QObject* field, QEvent* event)
{
    if (event->type() == QEvent::Wheel && !qobject_cast<QWidget*>(field)->hasFocus() &&
        qobject_cast<QWidget*>(field)->window() == window()) {
        event->ignore();
        return true;
    }
    if (event->type() != QEvent::ShortcutOverride)
        return false;
    const auto* key = static_cast<QKeyEvent*>(event);
    return key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo);
}

QLabel* ScenarioPanel::addSection(const QString& title)
{
    QLabel* label = plainLabel(title, "section");
    m_form->addRow(label);
    return label;
}

void ScenarioPanel::addPricingRow()
{
    m_pricing->setObjectName(QStringLiteral("costs"));
    m_pricing->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    for (const EnumName& name : enumNames<Pricing>)
        m_pricing->addItem(toQt(name.label));
    explain(*m_pricing, tr("Costs"),
            tr("Our detailed model with the default stack, or MAD-Max's flat rates and simplifications, which "
               "reproduce its figures."));
    m_form->addRow(tr("Costs"), m_pricing);
    connect(m_pricing, &QComboBox::activated, this, [this](int index) {
        try {
            m_document.edit(withPricing(m_document.scenario(), static_cast<Pricing>(index)), tr("Change the costs"));
        } catch (const InputError& error) {
            refresh();
            Q_EMIT failed(toQt(error.what()));
        }
    });
}

void ScenarioPanel::addClassGrid()
{
    m_classes->setObjectName(QStringLiteral("classes"));
    m_form->addRow(m_classes);
    connect(m_classes, &ClassGrid::chosen, this, [this](LayerClass layers, const ClassStrategy& own) {
        m_document.edit(setClassStrategy(m_document.scenario(), layers, own),
                        tr("Change the %1 strategy").arg(toQt(labelOf(layers))));
        m_classes->showScenario(m_document.scenario());
    });
}

void ScenarioPanel::applyFields(const QString& label)
{
    const Mode mode = m_draft.workload.mode;
    Warnings notes;
    m_document.edit(mode == m_document.scenario().workload.mode ? m_draft
                                                                : withMode(m_document.scenario(), mode, notes),
                    tr("Change %1").arg(label));
    if (!notes.empty())
        Q_EMIT noted(notes);
}

void ScenarioPanel::addPresetRow(ScenarioPart part, OwnFormat format, const QString& help)
{
    const QString key = toQt(keyOf(part));
    auto* box = new QComboBox;
    box->setObjectName(key);
    box->setMaxVisibleItems(30);
    box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    for (const std::string& name : presetNames(format))
        box->addItem(toQt(name));
    explain(*box, toQt(labelOf(part)), help);
    connect(box, &QComboBox::activated, this, [this, box, part](int index) {
        if (!box->itemData(index).isValid())
            choosePreset(part, box->itemText(index).toStdString());
    });
    m_presets[part] = box;

    auto* edit = new QToolButton;
    edit->setObjectName(QStringLiteral("edit_") + key);
    edit->setText(QStringLiteral("…"));
    explain(*edit, tr("Edit the %1").arg(key), tr("Edit the %1's figures").arg(key));
    connect(edit, &QToolButton::clicked, this, [this, part] { editPart(part); });

    // These rows span the form, since their names need the width.
    QLabel* label = plainLabel(toQt(labelOf(part)));
    label->setFixedWidth(fontMetrics().horizontalAdvance(toQt(labelOf(ScenarioPart::Cluster))) + 6);
    auto* row = new QHBoxLayout;
    row->setSpacing(3);
    row->addWidget(label);
    row->addWidget(box, 1);
    row->addWidget(edit);
    m_form->addRow(row);
}

void ScenarioPanel::addFields(const Fields& fields, std::initializer_list<std::string_view> keys)
{
    for (const std::string_view key : keys)
        m_fields->addRow(*m_form, fieldNamed(fields, key));
}

void ScenarioPanel::addSteppers()
{
    const Scenario& now = m_document.scenario();
    const Fields strategy = fieldsOf(m_draft.strategy);
    const auto typedInto = [&now](int Strategy::* setting) {
        return [&now, setting](int value) {
            Scenario typed = now;
            forgetShares(typed.strategy);
            typed.strategy.*setting = value;
            return typed;
        };
    };
    for (const Degree degree : allOf<Degree>()) {
        m_degrees[degree] = addStepper(
            fieldNamed(strategy, keyOf(degree)),
            tr("Keep %1 as it is when another degree or the GPU count changes").arg(toQt(keyOf(degree))),
            [&now, degree] { return degreeOf(now.strategy, degree); },
            [this, &now, degree](StepDirection direction) { return stepDegree(now, degree, direction, holds()); },
            [this, &now, degree](int value) { return setDegree(now, degree, value, holds()); });
    }
    addStepper(
        fieldNamed(strategy, "ep"), {}, [&now] { return now.strategy.ep; },
        [&now](StepDirection direction) { return stepEp(now, direction); }, typedInto(&Strategy::ep));
    m_gpus = addStepper(
        fieldNamed(fieldsOf(m_draft.cluster.groups.front()), "devices"),
        tr("Hold the GPU count, so that an unlocked degree makes up for a change. Let go, the count follows the "
           "degrees."),
        [&now] { return deviceCount(now.cluster); },
        [this, &now](StepDirection direction) { return stepGpuCount(now, direction, holds()); },
        [this, &now](int value) { return setGpuCount(now, value, holds()); });
    m_gpus->setLocked(true);
    addStepper(
        fieldNamed(strategy, "micro_batch"), {}, [&now] { return now.strategy.microBatch; },
        [&now](StepDirection direction) { return stepMicroBatch(now, direction); }, typedInto(&Strategy::microBatch));
}

Stepper* ScenarioPanel::addStepper(const Field& field, const QString& lockHelp, std::function<int()> value,
                                   const Step& step, const std::function<Scenario(int)>& typed)
{
    const QString name = toQt(field.label);
    auto* stepper = new Stepper(name, toQt(field.help), std::get<CountField>(field.binding).maximum, lockHelp);
    stepper->setObjectName(toQt(field.key));
    m_form->addRow(name, stepper);
    m_form->labelForField(stepper)->setToolTip(literalTip(toQt(field.help)));
    m_steppers.push_back({stepper, std::move(value), step});

    const QString description = tr("Change %1").arg(name);
    connect(stepper, &Stepper::stepRequested, this, [this, step, description](StepDirection direction) {
        if (std::optional<Scenario> next = step(direction))
            m_document.edit(std::move(*next), description);
    });
    connect(stepper, &Stepper::valueTyped, this, [this, typed, description](int number) {
        m_document.edit(typed(number), description);
        refreshSteppers();
    });
    connect(stepper, &Stepper::lockChanged, this, &ScenarioPanel::refreshSteppers);
    return stepper;
}

QLineEdit* ScenarioPanel::addTextRow(const char* key, const QString& label, const QString& help, Typed typed)
{
    auto* edit = new QLineEdit;
    edit->setObjectName(key);
    edit->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    explain(*edit, label, help);
    m_form->addRow(label, edit);
    connect(edit, &QLineEdit::editingFinished, this, [this, edit, label, typed] {
        try {
            Scenario scenario = m_document.scenario();
            typed(scenario, edit->text().toStdString());
            m_document.edit(std::move(scenario), tr("Change %1").arg(label));
        } catch (const InputError& error) {
            refresh();
            Q_EMIT failed(toQt(error.what()));
        }
    });
    return edit;
}

void ScenarioPanel::addStageRows()
{
    m_split = addTextRow("layers_per_stage", tr("Stage layers"),
                         tr("How many layers each stage has, such as 7,9,9,7, or each chunk. Leave it empty for an "
                            "even or a balanced split."),
                         typeSplit);
    m_stages =
        addTextRow("stages", tr("Stages"),
                   tr("dp x tp for each stage, such as 4x2 8x1. Mixed replicas share the micro-batch by their speed, "
                      "or as in 8x1:4@6+4@2: four at 6 samples and four at 2. Leave it empty for one dp and tp."),
                   typeStages);
    m_stages->setPlaceholderText(tr("all alike"));
    m_order =
        addTextRow("device_order", tr("Device order"),
                   tr("The order in which the listed stages fill the cluster's groups, such as V100,A100"), typeOrder);
    m_order->setPlaceholderText(tr("as the cluster"));
}

void ScenarioPanel::choosePreset(ScenarioPart part, const std::string& name)
{
    try {
        Scenario scenario = m_document.scenario();
        Warnings notes;
        switch (part) {
        case ScenarioPart::Model: scenario = withModel(scenario, modelPreset(name), notes); break;
        case ScenarioPart::Cluster: scenario = withCluster(scenario, clusterPreset(name), notes); break;
        case ScenarioPart::Stack: scenario.stack = stackPreset(name); break;
        }
        m_document.edit(std::move(scenario), tr("Choose %1").arg(toQt(name)));
        Q_EMIT noted(notes);
    } catch (const InputError& error) {
        refresh();
        Q_EMIT failed(toQt(error.what()));
    }
}

void ScenarioPanel::editPart(ScenarioPart part)
{
    PartDialog dialog(m_document.scenario(), part, this);
    if (dialog.exec() != QDialog::Accepted)
        return;
    Warnings notes;
    m_document.edit(dialog.scenario(notes), dialog.windowTitle());
    Q_EMIT noted(notes);
}

Holds ScenarioPanel::holds() const
{
    Holds holds{.gpuCount = m_gpus->isLocked() || isMixed(m_draft.cluster), .locked = {}};
    for (const Degree degree : allOf<Degree>())
        holds.locked[degree] = m_degrees[degree]->isLocked();
    return holds;
}

void ScenarioPanel::refresh()
{
    m_draft = m_document.scenario();
    const Model& model = m_draft.model;
    const Strategy& strategy = m_draft.strategy;
    m_fields->refresh();
    showName(*m_presets[ScenarioPart::Model], model.name);
    showName(*m_presets[ScenarioPart::Cluster], m_draft.cluster.name);
    showName(*m_presets[ScenarioPart::Stack], m_draft.stack.name);
    m_modelSummary->setText(tr("%1 parameters, %2")
                                .arg(toQt(formatCompact(static_cast<double>(parameterCount(model)))),
                                     toQt(formatCount(layerCount(model), "layer"))));
    m_modelSummary->setToolTip(literalTip(toQt(formatCount(parameterCount(model), "parameter") + ". " + model.source)));
    m_gpuSummary->setText(toQt(formatCount(nodeCount(m_draft.cluster), "node") + ", " +
                               formatCount(microBatchCount(m_draft), "micro-batch", "micro-batches") + " a step"));
    for (const auto& [edit, text] : {std::pair(m_split, formatCounts(strategy.layersPerStage)),
                                     {m_stages, formatStages(strategy.stages)},
                                     {m_order, formatGroupOrder(m_draft.cluster, strategy.groupOrder)}}) {
        edit->setText(toQt(text));
        edit->setCursorPosition(0);
    }
    for (const auto& [key, inEffect] : optionsInEffect(m_draft)) {
        QWidget* control = findChild<QWidget*>(toQt(key), Qt::FindDirectChildrenOnly);
        control->setEnabled(inEffect);
        m_form->labelForField(control)->setEnabled(inEffect);
    }
    for (const auto& [key, isShown] : optionsShown(m_draft)) {
        // Only on a change, since it lays the whole form out again.
        if (auto* control = findChild<QWidget*>(toQt(key), Qt::FindDirectChildrenOnly);
            m_form->isRowVisible(control) != isShown)
            m_form->setRowVisible(control, isShown);
    }
    m_pricing->setCurrentIndex(static_cast<int>(pricingOf(m_draft.stack)));
    m_classes->showScenario(m_draft);
    refreshSteppers();
}

void ScenarioPanel::showSplit(std::span<const StageSummary> stages)
{
    std::vector<int> layers;
    std::ranges::transform(stages, std::back_inserter(layers), &StageSummary::layers);
    m_split->setPlaceholderText(toQt(formatCounts(layers)));
}

void ScenarioPanel::refreshSteppers()
{
    for (const StepperRow& row : m_steppers) {
        row.stepper->setValue(row.value());
        for (const StepDirection direction : {StepDirection::Down, StepDirection::Up})
            row.stepper->setCanStep(direction, row.step(direction).has_value());
    }
}

} // namespace shardscope
