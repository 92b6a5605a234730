#pragma once

#include <QScrollArea>
#include <QSplitter>

namespace shardscope {

/// Its name is the key under which its sizes are remembered.
QSplitter* splitterOf(const char* name, Qt::Orientation orientation, QWidget* first, QWidget* second, int firstPercent);

/// Without a frame. The content is as large as the pane, or as it needs to be.
QScrollArea* scrolling(QWidget* content);

} // namespace shardscope
