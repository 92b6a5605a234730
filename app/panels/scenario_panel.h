#pragma once

#include "core/engine/simulator.h"
#include "core/lessons/teaching.h"
#include "core/presets/scenario_file.h"
#include "core/settings/degree_editing.h"
#include "core/settings/settings.h"
#include "widgets/controls/part_dialog.h"

#include <QWidget>

class QComboBox;
class QFormLayout;
class QLabel;
class QLineEdit;

namespace shardscope {

class ClassGrid;
class Document;
class DegreesView;
class Evaluator;
class FieldEditor;
class FoldingForm;
class PartRow;
class Stepper;

/// The controls down the side of the window. Each edit goes to the document as one step of its history.
class ScenarioPanel final : public QWidget {
    Q_OBJECT

public:
    ScenarioPanel(Document& document, const Evaluator& evaluator, QWidget* parent = nullptr);

    DegreesView& degreesView() { return *m_map; }
    void editPart(ScenarioPart part);
    void focusFirstKnob();
    void findSetting();
    /// Shows only the controls that a lesson's step is about. A challenge also shows the main ones, locked.
    void offerFor(std::optional<LessonScene> scene);

Q_SIGNALS:
    /// What an edit changed besides what was asked for.
    void noted(const shardscope::Warnings& notes);
    void failed(const QString& message);

protected:
    bool eventFilter(QObject* field, QEvent* event) override;

private:
    /// Asks for the scenario one step on; nothing if there is none.
    using Step = std::function<std::optional<Scenario>(StepDirection)>;

    struct StepperRow {
        Stepper* stepper;
        std::function<int()> value;
        Step step;
    };

    void addPresetRow(ScenarioPart part, OwnFormat format, const QString& help);
    void addSections();
    void addGroup(QFormLayout& form, SettingGroup group);
    void addField(QFormLayout& form, const Setting& setting);
    void addGpuCount();
    void addKnobs();
    void addDegree(QFormLayout& form, Degree degree);
    void addBatch();
    Stepper* addStepper(QFormLayout& form, SettingId id, const QString& lockHelp, std::function<int()> value,
                        const Step& step, const std::function<Scenario(int)>& typed);
    QLineEdit* addTextRow(QFormLayout& form, const Setting& setting);
    void addPricingRow(QFormLayout& form);
    void addClassGrid(QFormLayout& form);
    void watchControls();

    /// One step of the history. `change` may throw InputError, and may add notes.
    void apply(const QString& description, const std::function<Scenario(Warnings&)>& change);

    /// What a change to that mode starts from. Inference has no use for a training plan, so the last is kept aside.
    Scenario startFor(Mode mode);

    Holds holds() const;
    bool isOffered(SettingId id) const { return !m_scene || m_scene->offers(id); }
    void refresh();
    void refreshSettings();
    void refreshSections();
    void refreshSteppers();
    /// The layers that the simulation gave each stage, shown while the user has typed none.
    void showSplit();
    void showShift(const Strategy& before);

    Document& m_document;
    const Evaluator& m_evaluator;
    Scenario m_draft; ///< a copy of the scenario on show, which the controls are bound to
    std::optional<Scenario> m_beforeInference;
    std::optional<LessonScene> m_scene;
    QFormLayout* m_form;
    FoldingForm* m_folds;
    FieldEditor* m_fields;
    EnumArray<ScenarioPart, PartRow*> m_partRows;
    QLabel* m_modelSummary;
    QLabel* m_shift; ///< what the last edit did to the degrees
    DegreesView* m_map;
    std::vector<StepperRow> m_steppers;
    EnumArray<Degree, Stepper*> m_degrees;
    Stepper* m_gpus = nullptr;
    // Those of a section are there once it has been unfolded.
    std::map<SettingId, QWidget*> m_controls;
    QComboBox* m_pricing = nullptr;
    ClassGrid* m_classes = nullptr;
};

} // namespace shardscope
