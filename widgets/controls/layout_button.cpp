#include "widgets/controls/layout_button.h"

#include "widgets/controls/panes.h"

namespace shardscope {

LayoutButton::LayoutButton(const char* role, QLayout* labels, QMargins margins)
{
    setProperty("role", role);
    setCursor(Qt::PointingHandCursor);
    setFocusPolicy(Qt::TabFocus);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
    arrange(this, labels, margins);
    for (QWidget* label : findChildren<QWidget*>())
        label->setAttribute(Qt::WA_TransparentForMouseEvents);
}

} // namespace shardscope
