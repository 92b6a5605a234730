#include "widgets/controls/set_box.h"

#include "widgets/theme/qt_text.h"

#include <QMenu>

namespace shardscope {

SetBox::SetBox(const Domain& domain, QWidget* parent) : QPushButton(parent), m_domain(domain)
{
    setAutoDefault(false);
    setMenu(new QMenu(this));
    for (unsigned bit = 1; const EnumName& member : domain.members) {
        QAction* action = menu()->addAction(QStringLiteral("%1\t%2").arg(toQt(member.label), toQt(member.key)));
        action->setCheckable(true);
        connect(action, &QAction::triggered, this, [this, bit] {
            setValue(m_bits ^ bit);
            Q_EMIT chosen(m_bits);
        });
        bit *= 2;
    }
}

void SetBox::setValue(double value)
{
    m_bits = static_cast<unsigned>(value);
    for (unsigned bit = 1; QAction * action : menu()->actions()) {
        action->setChecked((m_bits & bit) != 0);
        bit *= 2;
    }
    showValue();
}

void SetBox::resizeEvent(QResizeEvent* event)
{
    QPushButton::resizeEvent(event);
    showValue();
}

void SetBox::showValue()
{
    // The rest is for the margins and the menu's arrow.
    const int room = width() - 5 * fontMetrics().averageCharWidth();
    setText(fontMetrics().elidedText(toQt(m_domain.spell(m_bits)), Qt::ElideRight, room));
}

} // namespace shardscope
