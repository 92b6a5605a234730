#include "app/panels/scenario_panel.h"

#include "app/document/document.h"
#include "app/document/evaluator.h"
#include "app/panels/part_row.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/open/edits.h"
#include "core/plan/classes.h"
#include "core/presets/presets.h"
#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/class_grid.h"
#include "widgets/controls/field_editor.h"
#include "widgets/controls/folding_form.h"
#include "widgets/controls/stepper.h"
#include "widgets/figures/runs/degrees_figure.h"
#include "widgets/theme/qt_text.h"

#include <QFormLayout>
#include <QKeyEvent>

namespace shardscope {
namespace {

/// Spelled out, and with the key that goes to it.
QString captionOf(const Setting& setting)
{
    switch (setting.id) {
    case SettingId::Dp: return ScenarioPanel::tr("&Data (dp)");
    case SettingId::Tp: return ScenarioPanel::tr("&Tensor (tp)");
    case SettingId::Pp: return ScenarioPanel::tr("&Pipeline (pp)");
    case SettingId::Ep: return ScenarioPanel::tr("E&xpert (ep)");
    case SettingId::Cp: return ScenarioPanel::tr("&Context (cp)");
    case SettingId::Gpus: return ScenarioPanel::tr("&GPUs");
    case SettingId::MicroBatches: return ScenarioPanel::tr("Micro-batches");
    case SettingId::MicroBatch: return ScenarioPanel::tr("Samples in each");
    default: return toQt(setting.label);
    }
}

const QString pricingSection = QStringLiteral("pricing");

constexpr auto foldedGroups = std::to_array({SettingGroup::Workload, SettingGroup::Serving, SettingGroup::Frozen,
                                             SettingGroup::Memory, SettingGroup::Offload, SettingGroup::Pipeline,
                                             SettingGroup::Parallelism, SettingGroup::Kernels, SettingGroup::Classes});

/// Two groups are about cp, so they share a section.
SettingGroup sectionOf(const Setting& setting)
{
    return setting.group == SettingGroup::Experts ? SettingGroup::Parallelism : setting.group;
}

} // namespace

ScenarioPanel::ScenarioPanel(Document& document, const Evaluator& evaluator, QWidget* parent)
    : QWidget(parent),
      m_document(document),
      m_evaluator(evaluator),
      m_draft(document.scenario()),
      m_form(new QFormLayout(this)),
      m_folds(new FoldingForm),
      m_fields(new FieldEditor(this)),
      m_modelSummary(plainLabel({}, "muted")),
      m_shift(named("shift", elidedLabel("muted"))),
      m_map(new DegreesView)
{
    m_form->setContentsMargins(12, 8, 4, 8);
    m_form->setVerticalSpacing(4);
    for (QLabel* summary : {m_modelSummary, m_shift})
        summary->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

    addPresetRow(ScenarioPart::Model, OwnFormat::Model,
                 tr("The model to run. Open a config.json, a MAD-Max model or a folder of layer profiles for others."));
    m_form->addRow(m_modelSummary);
    addPresetRow(ScenarioPart::Cluster, OwnFormat::Cluster,
                 tr("The kind of node: its GPUs and their links. Edit it to add groups of other GPUs."));
    addPresetRow(ScenarioPart::Stack, OwnFormat::Stack,
                 tr("What the software that trains or serves does: its kernels, what it overlaps, and what it keeps in "
                    "memory."));
    addGpuCount();
    addKnobs();
    addBatch();
    addSections();

    connect(m_fields, &FieldEditor::edited, this, [this](const QString& key) {
        const Setting& setting = *settingNamed(key.toStdString());
        apply(tr("Change %1").arg(toQt(setting.label)), [&](Warnings& notes) {
            return withKnob(setting.id == SettingId::Mode ? startFor(m_draft.workload.mode) : m_document.scenario(),
                            setting.key, setting.valueIn(m_draft), &notes);
        });
    });
    connect(&document, &Document::scenarioChanged, this, &ScenarioPanel::refresh);
    connect(&document, &Document::refused, this, &ScenarioPanel::refresh);
    connect(&document, &Document::pathChanged, this, [this] { showShift(m_draft.strategy); });
    connect(&document, &Document::replaced, this, [this] { m_beforeInference.reset(); });
    connect(&evaluator, &Evaluator::evaluationChanged, this, &ScenarioPanel::showSplit);
    follow(evaluator, &Evaluator::gridChanged, this, [this, &grid = evaluator.grid()] {
        m_map->figure().setMap(grid.map);
        m_map->figure().setPlaceholder(grid.placeholder);
        m_map->update();
    });
    watchControls();
    refresh();
}

void ScenarioPanel::watchControls()
{
    for (QWidget* control : findChildren<QWidget*>()) {
        control->installEventFilter(this);
        if (control->focusPolicy() == Qt::WheelFocus)
            control->setFocusPolicy(Qt::StrongFocus);
    }
}

/// Text fields claim undo for their own typing, and under X11 Ctrl+E and Ctrl+K too, but here these belong to the
/// window. The wheel scrolls the panel, and changes a control only once that has the focus.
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
    return key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo) ||
           (key->modifiers() == Qt::ControlModifier && (key->key() == Qt::Key_E || key->key() == Qt::Key_K));
}

void ScenarioPanel::addSections()
{
    for (const SettingGroup group : foldedGroups)
        m_folds->addSection(toQt(keyOf(group)),
                            group == SettingGroup::Parallelism ? tr("More parallelism") : toQt(labelOf(group)),
                            [this, group](QFormLayout& form) { addGroup(form, group); });
    m_folds->addSection(pricingSection, tr("Costs"), [this](QFormLayout& form) { addPricingRow(form); });
    m_form->addRow(m_folds);
    connect(m_folds, &FoldingForm::rowsAdded, this, [this] {
        watchControls();
        refreshSettings();
        showSplit();
    });
}

void ScenarioPanel::addGroup(QFormLayout& form, SettingGroup group)
{
    // The grid stands for the layer classes' settings.
    if (group == SettingGroup::Classes) {
        addClassGrid(form);
        return;
    }
    if (group == SettingGroup::Parallelism)
        addDegree(form, Degree::Context);
    // The mode comes first, since it decides which of the others there are.
    if (const Setting& mode = settingOf(SettingId::Mode); mode.group == group)
        addField(form, mode);
    for (const Setting& setting : allSettings()) {
        if (sectionOf(setting) == group && !setting.has(Use::Derived) && !m_controls.contains(setting.id))
            addField(form, setting);
    }
}

void ScenarioPanel::addField(QFormLayout& form, const Setting& setting)
{
    m_controls[setting.id] =
        setting.isText() ? addTextRow(form, setting) : m_fields->addRow(form, fieldOf(setting, m_draft));
}

void ScenarioPanel::focusFirstKnob()
{
    m_degrees[Degree::Data]->setFocus();
}

void ScenarioPanel::findSetting()
{
    m_folds->focusFinder();
}

void ScenarioPanel::offerFor(std::optional<LessonScene> scene)
{
    m_scene = std::move(scene);
    for (const auto& [part, section] : {std::pair(ScenarioPart::Model, KnobSection::Model),
                                        {ScenarioPart::Cluster, KnobSection::Cluster},
                                        {ScenarioPart::Stack, KnobSection::Stack}})
        m_partRows[part]->setEnabled(!m_scene || m_scene->offersFiguresOf(section));
    m_form->setRowVisible(m_partRows[ScenarioPart::Stack], m_partRows[ScenarioPart::Stack]->isEnabled());
    m_form->setRowVisible(m_map, !m_scene);
    refreshSections();
    m_folds->setSpreadOut(m_scene.has_value());
    refreshSettings();
    m_folds->refresh();
}

void ScenarioPanel::apply(const QString& description, const std::function<Scenario(Warnings&)>& change)
{
    try {
        Warnings notes;
        Scenario changed = change(notes);
        if (changed == m_document.scenario())
            refresh();
        m_document.edit(std::move(changed), description);
        if (!notes.empty())
            Q_EMIT noted(notes);
    } catch (const InputError& error) {
        refresh();
        Q_EMIT failed(toQt(error.what()));
    }
}

Scenario ScenarioPanel::startFor(Mode mode)
{
    const Scenario& now = m_document.scenario();
    if (now.workload.mode != Mode::Inference) {
        m_beforeInference = now;
        return now;
    }
    const bool returns = mode != Mode::Inference && m_beforeInference && m_beforeInference->model == now.model &&
                         m_beforeInference->cluster == now.cluster;
    return returns ? *m_beforeInference : now;
}

void ScenarioPanel::addPricingRow(QFormLayout& form)
{
    const Setting& costs = settingOf(SettingId::Costs);
    m_pricing = comboBox(toQt(costs.key), toQt(costs.label), toQt(costs.help), costs.domain.names);
    m_pricing->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    form.addRow(toQt(costs.label), m_pricing);
    connect(m_pricing, &QComboBox::activated, this, [this](int index) {
        const JsonNode pricing = JsonNode::ofFlag({}, keyOf(static_cast<Pricing>(index)));
        apply(tr("Change the costs"),
              [&](Warnings&) { return withStated(m_document.scenario(), SettingId::Costs, pricing); });
    });
}

void ScenarioPanel::addClassGrid(QFormLayout& form)
{
    m_classes = named("classes", new ClassGrid);

    explain(*m_classes, tr("Strategy by layer class"),
            tr("ddp, fsdp, tp or table sharding for the embedding, the MLP and the transformer"));
    form.addRow(m_classes);
    connect(m_classes, &ClassGrid::chosen, this, [this](LayerClass layers, const ClassStrategy& own) {
        m_document.edit(setClassStrategy(m_document.scenario(), layers, own),
                        tr("Change the %1 strategy").arg(toQt(labelOf(layers))));
        m_classes->showScenario(m_document.scenario());
    });
}

void ScenarioPanel::addPresetRow(ScenarioPart part, OwnFormat format, const QString& help)
{
    PartRow* row = m_partRows[part] = new PartRow(part, format, help);
    connect(row, &PartRow::presetChosen, this, [this, format](const QString& name) {
        apply(tr("Choose %1").arg(name), [&](Warnings& notes) {
            const Input preset = partNamed(format, JsonNode::ofFlag({}, name.toStdString()));
            return withOpened(m_document.scenario(), {&preset, 1}, notes);
        });
    });
    connect(row, &PartRow::editRequested, this, [this, part] { editPart(part); });
    // These rows span the form, since their names need the width.
    m_form->addRow(row);
}

void ScenarioPanel::addGpuCount()
{
    const Scenario& now = m_draft;
    m_gpus = addStepper(
        *m_form, SettingId::Gpus,
        tr("Hold the GPU count, so that an unlocked degree makes up for a change. Let go, the count follows the "
           "degrees."),
        [&now] { return deviceCount(now.cluster); },
        [this, &now](StepDirection direction) { return stepGpuCount(now, direction, holds()); },
        [this, &now](int value) { return setGpuCount(now, value, holds()); });
    const QSignalBlocker quiet(m_gpus);
    m_gpus->setLocked(true);
}

void ScenarioPanel::addDegree(QFormLayout& form, Degree degree)
{
    const Scenario& now = m_draft;
    m_degrees[degree] = addStepper(
        form, settingOf(degree),
        tr("Keep %1 as it is when another degree or the GPU count changes").arg(toQt(keyOf(degree))),
        [&now, degree] { return degreeOf(now.strategy, degree); },
        [this, &now, degree](StepDirection direction) { return stepDegree(now, degree, direction, holds()); },
        [this, &now, degree](int value) { return setDegree(now, degree, value, holds()); });
}

void ScenarioPanel::addKnobs()
{
    const Scenario& now = m_draft;
    for (const Degree degree : {Degree::Data, Degree::Tensor, Degree::Pipeline})
        addDegree(*m_form, degree);
    addStepper(
        *m_form, SettingId::Ep, {}, [&now] { return now.strategy.ep; },
        [&now](StepDirection direction) { return stepEp(now, direction); },
        [&now](int value) { return withKnob(now, settingOf(SettingId::Ep).key, value); });
    for (const SettingId id : {SettingId::Dp, SettingId::Tp, SettingId::Pp, SettingId::Ep}) {
        qobject_cast<Stepper*>(m_controls[id])->makeLarge();
        QWidget* caption = m_form->labelForField(m_controls[id]);
        setRole(*caption, "strong");
        caption->setMinimumHeight(2 * fontMetrics().height());
    }
    m_form->addRow(m_shift);
    m_map->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_map->setMinimumHeight(190);
    m_form->addRow(m_map);
}

void ScenarioPanel::addBatch()
{
    const Scenario& now = m_draft;
    for (const SettingId id :
         {SettingId::GlobalBatch, SettingId::Concurrency, SettingId::Sequence, SettingId::NewTokens})
        addField(*m_form, settingOf(id));
    addStepper(
        *m_form, SettingId::MicroBatches, {}, [&now] { return microBatchCount(now); },
        [&now](StepDirection direction) {
            return stepMicroBatch(now, direction == StepDirection::Up ? StepDirection::Down : StepDirection::Up);
        },
        [&now](int count) { return withStated(now, SettingId::MicroBatches, JsonNode::ofValue({}, count)); });
    addStepper(
        *m_form, SettingId::MicroBatch, {}, [&now] { return now.strategy.microBatch; },
        [&now](StepDirection direction) { return stepMicroBatch(now, direction); },
        [&now](int value) { return withKnob(now, settingOf(SettingId::MicroBatch).key, value); });
}

Stepper* ScenarioPanel::addStepper(QFormLayout& form, SettingId id, const QString& lockHelp, std::function<int()> value,
                                   const Step& step, const std::function<Scenario(int)>& typed)
{
    const Setting& setting = settingOf(id);
    const QString name = captionOf(setting).remove('&');
    auto* stepper = new Stepper(name, toQt(setting.help), static_cast<int>(setting.domain.maximum), lockHelp);
    stepper->setObjectName(toQt(setting.key));
    form.addRow(captionOf(setting), stepper);
    form.labelForField(stepper)->setToolTip(literalTip(toQt(setting.help)));
    m_controls[id] = stepper;
    m_steppers.push_back({stepper, std::move(value), step});

    const QString description = tr("Change %1").arg(toQt(setting.label));
    connect(stepper, &Stepper::stepRequested, this, [this, step, description](StepDirection direction) {
        if (std::optional<Scenario> next = step(direction))
            m_document.edit(std::move(*next), description);
    });
    connect(stepper, &Stepper::valueTyped, this,
            [this, typed, description](int number) { apply(description, [&](Warnings&) { return typed(number); }); });
    connect(stepper, &Stepper::lockChanged, this, &ScenarioPanel::refreshSteppers);
    return stepper;
}

QLineEdit* ScenarioPanel::addTextRow(QFormLayout& form, const Setting& setting)
{
    QLineEdit* edit = lineEdit(toQt(setting.key), toQt(setting.label), toQt(setting.help), toQt(setting.usual));
    edit->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    edit->setMaxLength(std::numeric_limits<int>::max());
    form.addRow(toQt(setting.label), edit);
    connect(edit, &QLineEdit::editingFinished, this, [this, edit, &setting] {
        apply(tr("Change %1").arg(toQt(setting.label)),
              [&](Warnings&) { return withText(m_document.scenario(), setting, edit->text().toStdString()); });
    });
    return edit;
}

void ScenarioPanel::editPart(ScenarioPart part)
{
    PartDialog dialog(m_document.scenario(), part, this);
    if (dialog.exec() == QDialog::Accepted)
        apply(dialog.windowTitle(), [&](Warnings& notes) { return dialog.scenario(notes); });
}

Holds ScenarioPanel::holds() const
{
    Holds holds{.gpuCount = m_gpus->isLocked() || isMixed(m_draft.cluster), .locked = {}};
    for (const Degree degree : allOf<Degree>())
        holds.locked[degree] = m_degrees[degree] != nullptr && m_degrees[degree]->isLocked();
    return m_scene ? m_scene->holding(holds) : holds;
}

void ScenarioPanel::refresh()
{
    const Scenario before = std::exchange(m_draft, m_document.scenario());
    showShift(before.model == m_draft.model ? before.strategy : m_draft.strategy);
    const Model& model = m_draft.model;

    m_partRows[ScenarioPart::Model]->showName(model.name);
    m_partRows[ScenarioPart::Cluster]->showName(m_draft.cluster.name);
    m_partRows[ScenarioPart::Stack]->showName(m_draft.stack.name);
    m_modelSummary->setText(tr("%1 parameters, %2")
                                .arg(toQt(formatCompact(static_cast<double>(parameterCount(model)))),
                                     toQt(formatCount(layerCount(model), "layer"))));
    m_modelSummary->setToolTip(literalTip(toQt(formatCount(parameterCount(model), "parameter") + ". " + model.source)));
    m_map->figure().setCurrent(DegreesFigure::Degrees{m_draft.strategy.tp, m_draft.strategy.pp});
    m_map->update();
    refreshSettings();
    refreshSections();
}

void ScenarioPanel::refreshSettings()
{
    m_fields->refresh();
    for (const auto& [id, control] : m_controls) {
        const Setting& setting = settingOf(id);
        if (auto* edit = qobject_cast<QLineEdit*>(control)) {
            edit->setText(toQt(std::get<TextAccess>(setting.access).get(m_draft)));
            edit->setCursorPosition(0);
        }
        control->setEnabled(setting.appliesTo(m_draft) && isOffered(id));
        auto* form = qobject_cast<QFormLayout*>(control->parentWidget()->layout());
        form->labelForField(control)->setEnabled(control->isEnabled());
        const bool isListed = isOffered(id) || (form == m_form && m_scene && m_scene->challenge);
        const bool exists = isListed && setting.existsIn(m_draft) &&
                            (id != SettingId::Ep || expertsOf(m_draft.model) || m_draft.strategy.ep > 1);
        if (form != m_form)
            m_folds->setExists(control, exists);
        else if (m_form->isRowVisible(control) != exists)
            m_form->setRowVisible(control, exists);
    }
    if (m_pricing != nullptr)
        m_pricing->setCurrentIndex(static_cast<int>(m_draft.stack.pricing()));
    if (m_classes != nullptr)
        m_classes->showScenario(m_draft);
    refreshSteppers();
}

void ScenarioPanel::refreshSections()
{
    for (const SettingGroup group : foldedGroups) {
        const auto isThere = [&](const Setting& setting) {
            return sectionOf(setting) == group && setting.existsIn(m_draft) && isOffered(setting.id);
        };
        const bool offersCp = group == SettingGroup::Parallelism && m_scene && m_scene->offers(SettingId::Cp);
        const bool exists = group == SettingGroup::Classes && !m_scene
                                ? (m_draft.model.profiles.empty() && !serves(m_draft)) || hasClassStrategies(m_draft)
                                : offersCp || std::ranges::any_of(allSettings(), isThere);
        const std::string more = group == SettingGroup::Parallelism ? summaryOf(SettingGroup::Experts, m_draft) : "";
        m_folds->describeSection(toQt(keyOf(group)), toQt(listed({summaryOf(group, m_draft), more})), exists);
    }
    m_folds->describeSection(pricingSection, toQt(labelOf(m_draft.stack.pricing())),
                             isOffered(SettingId::Costs) && !serves(m_draft));
    m_folds->refresh();
}

void ScenarioPanel::showShift(const Strategy& before)
{
    QStringList shifts;
    for (const Degree degree : allOf<Degree>()) {
        if (const int was = degreeOf(before, degree), is = degreeOf(m_draft.strategy, degree); was != is)
            shifts << QStringLiteral("%1 %2 → %3").arg(toQt(keyOf(degree))).arg(was).arg(is);
    }
    m_shift->setText(shifts.size() > 1 ? shifts.join(QStringLiteral(", "))
                                       : toQt(describeDegrees(m_draft.strategy) + " on " +
                                              formatCount(nodeCount(m_draft.cluster), "node")));
}

void ScenarioPanel::showSplit()
{
    const auto split = m_controls.find(SettingId::LayersPerStage);
    if (const std::shared_ptr<const Evaluation>& evaluation = m_evaluator.evaluation(); split != m_controls.end())
        qobject_cast<QLineEdit*>(split->second)
            ->setPlaceholderText(
                evaluation ? toQt(formatCounts(mapped(evaluation->result.stages, &StageSummary::layers))) : QString());
}

void ScenarioPanel::refreshSteppers()
{
    for (const StepperRow& row : m_steppers) {
        row.stepper->setValue(row.value());
        for (const StepDirection direction : {StepDirection::Down, StepDirection::Up}) {
            const std::optional<Scenario> next = row.step(direction);
            row.stepper->setCanStep(direction, next && m_document.allows(*next));
        }
    }
}

} // namespace shardscope
