#include "widgets/controls/panes.h"

namespace shardscope {

QSplitter* splitterOf(const char* name, Qt::Orientation orientation, QWidget* first, QWidget* second, int firstPercent)
{
    auto* splitter = new QSplitter(orientation);
    splitter->setObjectName(name);
    splitter->setHandleWidth(6);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(first);
    splitter->addWidget(second);
    // Far more than there is, so that they count as proportions.
    splitter->setSizes({100 * firstPercent, 100 * (100 - firstPercent)});
    return splitter;
}

QScrollArea* scrolling(QWidget* content)
{
    auto* area = new QScrollArea;
    area->setWidget(content);
    area->setWidgetResizable(true);
    area->setFrameShape(QFrame::NoFrame);
    area->setFocusPolicy(Qt::NoFocus);
    return area;
}

} // namespace shardscope
