#include "widgets/controls/stepper.h"

#include "widgets/basics/controls.h"
#include "widgets/basics/panes.h"
#include "widgets/controls/quantity_boxes.h"
#include "widgets/theme/theme.h"

#include <QPainter>
#include <QPainterPath>
#include <QToolButton>

namespace shardscope {
namespace {

/// Hands the arrow keys and the wheel to the stepper.
class RequestingSpinBox final : public CountBox {
public:
    explicit RequestingSpinBox(Stepper* stepper) : CountBox(stepper), m_stepper(stepper) {}

    void stepBy(int steps) override
    {
        Q_EMIT m_stepper->stepRequested(steps > 0 ? StepDirection::Up : StepDirection::Down);
    }

private:
    Stepper* m_stepper;
};

/// Painted, so that it follows the theme and needs no font with a padlock in it.
class LockButton final : public QToolButton {
public:
    using QToolButton::QToolButton;

protected:
    void paintEvent(QPaintEvent* event) override
    {
        QToolButton::paintEvent(event);
        const Theme& theme = themeOf(palette());
        const QColor color = isChecked() ? theme.accent : theme.line;
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.translate(QRectF(rect()).center());
        const double left = isChecked() ? -3 : 2;
        QPainterPath shackle({left, 0});
        shackle.arcTo(QRectF(left, -6.5, 6, 6), 180, -180);
        shackle.lineTo(left + 6, isChecked() ? 0 : -2);
        painter.strokePath(shackle, QPen(color, 1.5));
        painter.setPen(Qt::NoPen);
        painter.setBrush(color);
        painter.drawRoundedRect(QRectF(-5, -1, 10, 7.5), 1.5, 1.5);
    }
};

} // namespace

Stepper::Stepper(const QString& name, const QString& help, int maximum, const QString& lockHelp, QWidget* parent)
    : QWidget(parent),
      m_down(new QToolButton(this)),
      m_value(new RequestingSpinBox(this)),
      m_up(new QToolButton(this)),
      m_lock(new LockButton(this))
{
    m_value->setRange(1, maximum);
    m_value->setButtonSymbols(QAbstractSpinBox::NoButtons);
    m_value->setAlignment(Qt::AlignCenter);
    m_value->setKeyboardTracking(false);
    m_value->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    explain(*m_value, name, help);
    explain(*this, name, help);
    setFocusProxy(m_value);
    // A label's key goes only to a widget that takes the focus.
    setFocusPolicy(Qt::StrongFocus);
    connect(m_value, &QSpinBox::valueChanged, this, &Stepper::valueTyped);

    for (QToolButton* button : {m_down, m_up}) {
        const bool up = button == m_up;
        button->setObjectName(up ? "up" : "down");
        button->setText(up ? QStringLiteral("+") : QStringLiteral("−"));
        button->setFocusPolicy(Qt::NoFocus);
        button->setFixedSize(QSize(1, 1) * m_value->sizeHint().height());
        explain(*button, (up ? tr("Raise %1") : tr("Lower %1")).arg(name),
                up ? tr("The next larger valid value") : tr("The next smaller valid value"));
        connect(button, &QToolButton::clicked, this,
                [this, up] { Q_EMIT stepRequested(up ? StepDirection::Up : StepDirection::Down); });
    }

    m_lock->setObjectName(QStringLiteral("lock"));
    m_lock->setProperty("role", "quiet");
    m_lock->setCheckable(true);
    m_lock->setFixedSize(m_up->size());
    explain(*m_lock, tr("Lock %1").arg(name), lockHelp);
    QSizePolicy keepsRoom = m_lock->sizePolicy();
    keepsRoom.setRetainSizeWhenHidden(true);
    m_lock->setSizePolicy(keepsRoom);
    m_lock->setHidden(lockHelp.isEmpty());
    connect(m_lock, &QToolButton::toggled, this, &Stepper::lockChanged);

    arrange(this, hbox({m_down, {m_value, 1}, m_up, m_lock}, 3));
}

void Stepper::makeLarge()
{
    m_value->setProperty("role", "knob");
}

/// Only now has the number the type that its role gives it.
void Stepper::showEvent(QShowEvent* /*event*/)
{
    for (QToolButton* button : {m_down, m_up})
        button->setFixedSize(QSize(1, 1) * m_value->sizeHint().height());
}

void Stepper::setValue(int value)
{
    const QSignalBlocker quiet(m_value);
    m_value->setValue(value);
}

void Stepper::setCanStep(StepDirection direction, bool can)
{
    (direction == StepDirection::Up ? m_up : m_down)->setEnabled(can);
}

bool Stepper::isLocked() const
{
    return m_lock->isChecked();
}

void Stepper::setLocked(bool locked)
{
    m_lock->setChecked(locked);
}

} // namespace shardscope
