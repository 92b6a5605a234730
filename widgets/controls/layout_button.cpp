#include "widgets/controls/layout_button.h"

#include <QBoxLayout>

namespace shardscope {

LayoutButton::LayoutButton(const char* role, QWidget* parent) : QPushButton(parent)
{
    setProperty("role", role);
    setCursor(Qt::PointingHandCursor);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    (new QVBoxLayout(this))->setSpacing(0);
}

QSize LayoutButton::sizeHint() const
{
    return layout()->totalSizeHint();
}

QSize LayoutButton::minimumSizeHint() const
{
    return layout()->totalMinimumSize();
}

} // namespace shardscope
