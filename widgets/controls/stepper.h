#pragma once

#include "core/settings/degree_editing.h"

#include <QWidget>

class QSpinBox;
class QToolButton;

namespace shardscope {

/// A number with a button on each side. It only asks for steps: which value comes next is for its owner to say.
class Stepper final : public QWidget {
    Q_OBJECT

public:
    /// It has a lock button unless `lockHelp` is empty.
    Stepper(const QString& name, const QString& help, int maximum, const QString& lockHelp, QWidget* parent = nullptr);

    void makeLarge();
    void setValue(int value);
    void setCanStep(StepDirection direction, bool can);
    bool isLocked() const;
    void setLocked(bool locked);

Q_SIGNALS:
    void stepRequested(shardscope::StepDirection direction);
    void valueTyped(int value);
    void lockChanged();

protected:
    void showEvent(QShowEvent* event) override;

private:
    QToolButton* m_down;
    QSpinBox* m_value;
    QToolButton* m_up;
    QToolButton* m_lock;
};

} // namespace shardscope
