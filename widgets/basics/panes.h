#pragma once

#include <QBoxLayout>
#include <QScrollArea>
#include <QSplitter>

namespace shardscope {

/// A widget or a layout within another, with its share of the room.
struct Pane {
    Pane(QWidget* own, int part = 0) : widget(own), share(part) {}
    Pane(QLayout* own, int part = 0) : layout(own), share(part) {}

    QWidget* widget = nullptr;
    QLayout* layout = nullptr;
    int share;
};

inline const Pane spareRoom(static_cast<QWidget*>(nullptr));

// A spacing of -1 is the style's own.
QBoxLayout* hbox(std::initializer_list<Pane> panes, int spacing = -1);
QBoxLayout* vbox(std::initializer_list<Pane> panes, int spacing = -1);

/// Gives the widget that layout, and returns the widget.
QWidget* arrange(QWidget* widget, QLayout* layout, QMargins margins = {});

/// Of widgets only. The key is that under which the sizes are remembered.
QSplitter* divide(QSplitter* splitter, const char* key, std::initializer_list<Pane> panes);

/// The two side by side, or where they have no room for that, one above the other.
QWidget* wrappingRow(QLayout* first, int firstShare, QLayout* second, int secondShare);

/// Makes Tab go from `before` through the controls of `part`. Qt would put what is made later at the window's end.
void chainTabOrder(QWidget& before, QWidget& part);

/// Without a frame. The content is as large as the pane, or as it needs to be.
QScrollArea* scrolling(QWidget* content);

} // namespace shardscope
