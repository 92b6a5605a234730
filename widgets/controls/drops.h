#pragma once

#include <QDropEvent>
#include <QMimeData>
#include <QUrl>

namespace shardscope {

/// Its local files and folders.
inline QStringList droppedPaths(const QDropEvent& event)
{
    QStringList paths;
    for (const QUrl& url : event.mimeData()->urls()) {
        if (url.isLocalFile())
            paths << url.toLocalFile();
    }
    return paths;
}

/// Never as a move, after which a file manager would delete the file.
inline QStringList takeDrop(QDropEvent& event)
{
    event.setDropAction(Qt::CopyAction);
    event.accept();
    return droppedPaths(event);
}

} // namespace shardscope
