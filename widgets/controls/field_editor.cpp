#include "widgets/controls/field_editor.h"

#include "widgets/controls/labels.h"
#include "widgets/controls/quantity_boxes.h"
#include "widgets/theme/qt_text.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

namespace shardscope {

void FieldEditor::addRow(QFormLayout& form, const Field& field)
{
    const QString label = toQt(field.label);
    QWidget* control = std::visit([&](const auto& binding) { return makeControl(binding, label); }, field.binding);
    control->setObjectName(toQt(field.key));
    control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    explain(*control, label, toQt(field.help));
    form.addRow(label, control);
    form.labelForField(control)->setToolTip(control->toolTip());
}

void FieldEditor::refresh()
{
    for (const std::function<void()>& read : m_readers)
        read();
}

template <class Control, class Signal, class Read, class Write>
QWidget* FieldEditor::bind(Control* control, Signal signal, const QString& label, const Read& read, const Write& write)
{
    m_readers.emplace_back([control, read] {
        const QSignalBlocker quiet(control);
        read();
    })();
    connect(control, signal, this, write);
    connect(control, signal, this, [this, label] { Q_EMIT edited(label); });
    return control;
}

QWidget* FieldEditor::makeControl(const CountField& field, const QString& label)
{
    auto* box = new CountBox;
    box->setRange(field.minimum, field.maximum);
    box->setSpecialValueText(toQt(field.minimumLabel));
    box->setKeyboardTracking(false);
    return bind(
        box, &QSpinBox::valueChanged, label, [box, field] { box->setValue(*field.value); },
        [field](int value) { *field.value = value; });
}

QWidget* FieldEditor::makeControl(const RealField& field, const QString& label)
{
    const double scale = field.unit.scale;
    auto* box = new QuantityBox(field.unit.suffix, scale);
    box->setDecimals(4);
    box->setRange(field.minimum / scale, field.maximum / scale);
    box->setStepType(QAbstractSpinBox::AdaptiveDecimalStepType);
    box->setKeyboardTracking(false);
    return bind(
        box, &QDoubleSpinBox::valueChanged, label, [box, field, scale] { box->setValue(*field.value / scale); },
        [field, scale](double value) { *field.value = std::clamp(value * scale, field.minimum, field.maximum); });
}

QWidget* FieldEditor::makeControl(const ChoiceField& field, const QString& label)
{
    auto* box = new QComboBox;
    for (const EnumName& name : field.names)
        box->addItem(toQt(name.label));
    return bind(
        box, &QComboBox::currentIndexChanged, label,
        [box, field] { box->setCurrentIndex(static_cast<int>(field.get())); },
        [field](int index) { field.set(index); });
}

QWidget* FieldEditor::makeControl(bool* value, const QString& label)
{
    auto* box = new QCheckBox;
    return bind(
        box, &QCheckBox::toggled, label, [box, value] { box->setChecked(*value); }, [value](bool on) { *value = on; });
}

QWidget* FieldEditor::makeControl(std::string* value, const QString& label)
{
    auto* line = new QLineEdit;
    const auto read = [line, value] {
        line->setText(toQt(*value));
        line->setCursorPosition(0);
    };
    return bind(line, &QLineEdit::textEdited, label, read,
                [value](const QString& text) { *value = text.toStdString(); });
}

} // namespace shardscope
