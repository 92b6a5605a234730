#pragma once

#include <QObject>

#include <functional>
#include <iosfwd>

class QSettings;

namespace shardscope {

/// Asks where a file is to go, writes it, and reports how that went.
class FileWriter final : public QObject {
    Q_OBJECT

public:
    FileWriter(QSettings& settings, QWidget* window) : m_settings(settings), m_window(window) {}

    /// Empty if the user cancels.
    QString askWhereToWrite(const QString& title, const QString& suggestion, const QStringList& filters);
    /// Says whether the file was written. An empty path writes nothing.
    bool write(const QString& path, const std::function<void()>& writeFile);
    /// Asks where, and writes there atomically.
    void saveText(const QString& title, const QString& suggestion, const QString& filter,
                  const std::function<void(std::ostream&)>& writeText);

    /// Where the file dialogs start.
    QString lastFolder() const;
    void rememberFolderOf(const QString& path);

Q_SIGNALS:
    void wrote(const QString& path);
    void failed(const QString& message);

private:
    QSettings& m_settings;
    QWidget* m_window;
};

} // namespace shardscope
