#pragma once

#include "core/scenario/fields.h"

#include <QObject>

class QFormLayout;

namespace shardscope {

/// Adds a row to a form for each field, with the control that suits it. Edits are written straight to the values
/// that the fields are bound to, which must outlive the editor.
class FieldEditor final : public QObject {
    Q_OBJECT

public:
    explicit FieldEditor(QObject* parent) : QObject(parent) {}

    /// Returns the control, which is named by the field's key.
    QWidget* addRow(QFormLayout& form, const Field& field);

    /// Shows values that were changed from elsewhere.
    void refresh();

Q_SIGNALS:
    void edited(const QString& key);

private:
    QWidget* makeControl(const Binding& field, const QString& key);
    /// `read` copies the value into the control; `write`, which gets the signal's argument, copies it back.
    template <class Control, class Signal, class Read, class Write>
    QWidget* bind(Control* control, Signal signal, const QString& key, const Read& read, const Write& write);

    std::vector<std::function<void()>> m_readers;
};

} // namespace shardscope
