#include "widgets/controls/field_editor.h"

#include "widgets/basics/controls.h"
#include "widgets/controls/quantity_boxes.h"
#include "widgets/controls/set_box.h"
#include "widgets/theme/qt_text.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

namespace shardscope {

QWidget* FieldEditor::addRow(QFormLayout& form, const Field& field)
{
    const QString label = toQt(field.label);
    QWidget* control = makeControl(field.binding, toQt(field.key));
    control->setObjectName(toQt(field.key));
    control->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    explain(*control, label, toQt(field.help));
    form.addRow(label, control);
    form.labelForField(control)->setToolTip(control->toolTip());
    return control;
}

void FieldEditor::refresh()
{
    for (const std::function<void()>& read : m_readers)
        read();
}

template <class Control, class Signal, class Read, class Write>
QWidget* FieldEditor::bind(Control* control, Signal signal, const QString& key, const Read& read, const Write& write)
{
    m_readers.emplace_back([control, read] {
        const QSignalBlocker quiet(control);
        read();
    })();
    connect(control, signal, this, write);
    connect(control, signal, this, [this, key] { Q_EMIT edited(key); });
    return control;
}

QWidget* FieldEditor::makeControl(const Binding& field, const QString& key)
{
    const Domain& domain = field.domain;
    switch (domain.type) {
    case Domain::Type::Count: {
        auto* box = new CountBox;
        box->setRange(static_cast<int>(domain.minimum), static_cast<int>(domain.maximum));
        box->setSpecialValueText(toQt(domain.minimumLabel));
        box->setKeyboardTracking(false);
        return bind(
            box, &QSpinBox::valueChanged, key, [box, field] { box->setValue(static_cast<int>(field.get())); },
            [field](int value) { field.set(value); });
    }
    case Domain::Type::Real: {
        const double scale = domain.unit.scale;
        auto* box = new QuantityBox(domain.unit.suffix, scale);
        box->setDecimals(4);
        box->setRange(domain.minimum / scale, domain.maximum / scale);
        box->setStepType(QAbstractSpinBox::AdaptiveDecimalStepType);
        box->setKeyboardTracking(false);
        return bind(
            box, &QDoubleSpinBox::valueChanged, key, [box, field, scale] { box->setValue(field.get() / scale); },
            [field, scale](double value) {
                field.set(std::clamp(value * scale, field.domain.minimum, field.domain.maximum));
            });
    }
    case Domain::Type::Choice: {
        auto* box = new QComboBox;
        for (const EnumName& name : domain.names)
            box->addItem(toQt(name.label));
        return bind(
            box, &QComboBox::currentIndexChanged, key,
            [box, field] { box->setCurrentIndex(static_cast<int>(field.get())); },
            [field](int index) { field.set(index); });
    }
    case Domain::Type::Switch: {
        auto* box = new QCheckBox;
        return bind(
            box, &QCheckBox::toggled, key, [box, field] { box->setChecked(field.get() != 0); },
            [field](bool isOn) { field.set(isOn ? 1 : 0); });
    }
    case Domain::Type::Set: {
        auto* box = new SetBox(domain);
        return bind(box, &SetBox::chosen, key, [box, field] { box->setValue(field.get()); }, field.set);
    }
    case Domain::Type::Text: break;
    }
    auto* line = new QLineEdit;
    const auto read = [line, words = field.text] {
        line->setText(toQt(*words));
        line->setCursorPosition(0);
    };
    return bind(line, &QLineEdit::textEdited, key, read,
                [words = field.text](const QString& text) { *words = text.toStdString(); });
}

} // namespace shardscope
