#include "app/document/recovery.h"

#include "app/document/document.h"
#include "core/open/input.h"
#include "core/presets/scenario_file.h"
#include "core/syntax/text_file.h"
#include "widgets/theme/qt_text.h"

#include <QDateTime>
#include <QDir>
#include <QLocale>
#include <QMessageBox>
#include <QPushButton>
#include <QUuid>

namespace shardscope {
namespace {

// A copy is a scenario file, with the document's path and the digest of its file in two more beside it.
const QString copySuffix = QStringLiteral(".json");
const QString pathSuffix = QStringLiteral(".path");
const QString digestSuffix = QStringLiteral(".sha256");
const QString lockSuffix = QStringLiteral(".lock");

void removeCopy(const QString& stem)
{
    QFile::remove(stem + copySuffix);
    QFile::remove(stem + pathSuffix);
    QFile::remove(stem + digestSuffix);
}

QString textIn(const QString& file)
{
    return QFile::exists(file) ? toQt(readText(toPath(file))) : QString();
}

/// Null while its window runs, or another is asking about it.
std::shared_ptr<QLockFile> lockOn(const QString& stem)
{
    auto lock = std::make_shared<QLockFile>(stem + lockSuffix);
    lock->setStaleLockTime(0);
    return lock->tryLock(0) ? lock : nullptr;
}

} // namespace

Recovery::Recovery(Document& document, QString folder)
    : m_document(document),
      m_folder(std::move(folder)),
      m_stem(m_folder + '/' + QUuid::createUuid().toString(QUuid::WithoutBraces)),
      m_lock(m_stem + lockSuffix)
{
    if (m_folder.isEmpty())
        return;
    m_pause.setSingleShot(true);
    m_pause.setInterval(std::chrono::seconds(1));
    const auto keepSoon = [this] {
        if (!m_pause.isActive())
            m_pause.start();
    };
    connect(&document.own().history, &QUndoStack::indexChanged, this, keepSoon);
    connect(&document.own().history, &QUndoStack::cleanChanged, this, keepSoon);
    connect(&m_pause, &QTimer::timeout, this, &Recovery::keep);
}

void Recovery::keep()
{
    if (!m_document.isModified()) {
        discard();
        return;
    }
    try {
        if (!m_lock.isLocked() && (!QDir().mkpath(m_folder) || !m_lock.tryLock(0)))
            throw WriteError(toPath(m_folder), "no file can be made there");
        const Document::Sheet& work = m_document.own();
        writeAtomically(toPath(m_stem + pathSuffix), work.path.toStdString());
        writeAtomically(toPath(m_stem + digestSuffix), work.fileDigest.toStdString());
        writeAtomically(toPath(m_stem + copySuffix), scenarioText(work.scenario, work.attachments));
    } catch (const WriteError& error) {
        if (!std::exchange(m_hasFailed, true))
            Q_EMIT failed(tr("Unsaved work would not survive a crash. %1").arg(toQt(error.what())));
    }
}

void Recovery::discard()
{
    m_pause.stop();
    if (m_lock.isLocked())
        removeCopy(m_stem);
}

void Recovery::offer(QWidget& window)
{
    if (m_folder.isEmpty())
        return;
    for (const QFileInfo& copy : QDir(m_folder).entryInfoList({'*' + copySuffix}, QDir::Files, QDir::Time)) {
        const QString stem = copy.filePath().chopped(copySuffix.size());
        const std::shared_ptr<QLockFile> lock = lockOn(stem);
        if (!lock)
            continue;
        QMessageBox question(
            QMessageBox::Question, tr("Unsaved work"),
            tr("Shardscope did not close properly, and has kept the changes that were not saved on %1.")
                .arg(QLocale().toString(copy.lastModified(), QLocale::ShortFormat)),
            QMessageBox::Open | QMessageBox::Discard | QMessageBox::Cancel, &window);
        question.button(QMessageBox::Open)->setText(tr("&Restore"));
        question.button(QMessageBox::Cancel)->setText(tr("&Later"));
        question.setDefaultButton(QMessageBox::Open);
        const int answer = question.exec();
        if (answer == QMessageBox::Discard) {
            removeCopy(stem);
            continue;
        }
        if (answer == QMessageBox::Open)
            restore(stem);
        return;
    }
}

void Recovery::restore(const QString& stem)
{
    try {
        const Input input = readInput(toPath(stem + copySuffix));
        if (!holds<Scenario>(input))
            throw InputError(input.path, {}, "holds no scenario", "Discard it when you are next asked");
        m_document.restore(std::get<Scenario>(input.contents), textIn(stem + pathSuffix), input.attachments,
                           textIn(stem + digestSuffix).toLatin1());
    } catch (const InputError& error) {
        Q_EMIT failed(toQt(error.what()));
        return;
    }

    keep();
    if (!m_hasFailed)
        removeCopy(stem);
}

} // namespace shardscope
