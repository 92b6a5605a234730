#include "app/document/file_writer.h"

#include "core/syntax/text_file.h"
#include "widgets/theme/qt_text.h"

#include <QApplication>
#include <QFileDialog>
#include <QScopeGuard>
#include <QSettings>

namespace shardscope {
namespace {

constexpr const char* folderKey = "files/folder";

/// "svg" from "SVG drawing (*.svg)"
QString suffixOf(const QString& filter)
{
    return filter.section(QStringLiteral("*."), -1).chopped(1);
}

} // namespace

/// The dialog adds the suffix itself, so that its question about overwriting is about the real name.
QString FileWriter::askWhereToWrite(const QString& title, const QString& suggestion, const QStringList& filters)
{
    QFileDialog dialog(m_window, title, lastFolder());
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setNameFilters(filters);
    dialog.setDefaultSuffix(suffixOf(filters.front()));
    dialog.selectFile(suggestion);
    connect(&dialog, &QFileDialog::filterSelected, &dialog,
            [&dialog](const QString& filter) { dialog.setDefaultSuffix(suffixOf(filter)); });
    return dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
}

bool FileWriter::write(const QString& path, const std::function<void()>& writeFile)
{
    if (path.isEmpty())
        return false;
    QApplication::setOverrideCursor(Qt::WaitCursor);
    const QScopeGuard restoreCursor(&QApplication::restoreOverrideCursor);
    try {
        writeFile();
    } catch (const std::runtime_error& error) {
        Q_EMIT failed(toQt(error.what()));
        return false;
    }
    rememberFolderOf(path);
    Q_EMIT wrote(path);
    return true;
}

void FileWriter::saveText(const QString& title, const QString& suggestion, const QString& filter,
                          const std::function<void(std::ostream&)>& writeText)
{
    const QString path = askWhereToWrite(title, suggestion, {filter});
    write(path, [&] { writeAtomically(toPath(path), writeText); });
}

QString FileWriter::lastFolder() const
{
    return m_settings.value(folderKey).toString();
}

void FileWriter::rememberFolderOf(const QString& path)
{
    m_settings.setValue(folderKey, QFileInfo(path).absolutePath());
}

} // namespace shardscope
