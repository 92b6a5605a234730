#pragma once

#include "core/presets/attachments.h"

#include <QObject>
#include <QUndoGroup>
#include <QUndoStack>

#include <memory>

namespace shardscope {

struct Challenge;
struct RunConfig;

/// The open scenario, its history and its file. During a lesson the user's is set aside, whole, for one of the
/// lesson's.
class Document final : public QObject {
    Q_OBJECT

public:
    struct Sheet {
        explicit Sheet(Scenario first) : scenario(std::move(first)) {}

        Scenario scenario;
        Attachments attachments;
        QString path;          ///< empty until it has been opened from a file or saved to one
        QByteArray fileDigest; ///< of that file, as it was then
        QUndoStack history;
    };

    explicit Document(Scenario scenario);

    // Of the sheet that is on show.
    const Scenario& scenario() const { return shown().scenario; }
    const Attachments& attachments() const { return shown().attachments; }
    const QString& path() const { return shown().path; }
    QUndoStack& history() { return shown().history; }
    /// Whether another program has written to the file since it was opened or saved.
    bool hasFileChanged() const;

    /// Its active stack is the history on show.
    QUndoGroup& histories() { return m_histories; }

    // Of the user's own work, on show or not.
    const Sheet& own() const { return m_own; }
    bool isModified() const { return !m_own.history.isClean(); }

    /// Anything, outside a challenge.
    bool allows(const Scenario& scenario) const;
    /// One step of the history, unless it changes nothing or is not allowed.
    void edit(Scenario scenario, const QString& description);
    void edit(Attachments attachments, const QString& description);

    /// Says whether there was room for it.
    bool pin(const Scenario& scenario);
    void setBudget(Flags budget);

    /// The log that was opened last, if the scenario is still its run; else null. It is not saved.
    const RunConfig* log() const;
    /// One without steps only ends the comparison with the last.
    void setLog(const RunConfig& log);

    /// Starts afresh, with no history and no lesson.
    void reset(Scenario scenario, const QString& path, Attachments attachments = {});
    /// The same with work that was never saved. An empty digest stands for the file as it is now.
    void restore(Scenario scenario, const QString& path, Attachments attachments, const QByteArray& fileDigest);

    /// Throws WriteError.
    void saveAs(const QString& path);

    bool isInLesson() const { return m_lesson != nullptr; }
    /// With a challenge, the history starts afresh and only the edits that it allows are taken.
    void showLesson(Scenario scenario, std::shared_ptr<const Challenge> challenge = nullptr);
    void leaveLesson();

Q_SIGNALS:
    /// Another sheet is on show, or the user's has started afresh.
    void replaced();
    void scenarioChanged();
    void attachmentsChanged();
    void logChanged();
    void pathChanged();
    void lessonLeft();
    void refused(const QString& reason);

private:
    Sheet& shown() { return m_lesson ? *m_lesson : m_own; }
    const Sheet& shown() const { return m_lesson ? *m_lesson : m_own; }
    void announceSheet();

    QUndoGroup m_histories;
    Sheet m_own;
    std::unique_ptr<Sheet> m_lesson;
    std::shared_ptr<const Challenge> m_challenge;
    std::shared_ptr<const RunConfig> m_log;
};

} // namespace shardscope
