#pragma once

#include <QLockFile>
#include <QObject>
#include <QTimer>

namespace shardscope {

class Document;

/// Keeps a copy of unsaved work on disk, and finds those that a crash has left behind. Each window locks its own.
class Recovery final : public QObject {
    Q_OBJECT

public:
    /// With no folder it does nothing.
    Recovery(Document& document, QString folder);

    /// Asks about the newest copy that no running window holds, if there is one.
    void offer(QWidget& window);
    /// The work has been saved or given up.
    void discard();

Q_SIGNALS:
    void failed(const QString& message);

private:
    void keep();
    void restore(const QString& stem);

    Document& m_document;
    QString m_folder;
    QString m_stem; ///< of this window's files
    QLockFile m_lock;
    QTimer m_pause;
    bool m_hasFailed = false;
};

} // namespace shardscope
