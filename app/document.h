#pragma once

#include "core/io/attachments.h"

#include <QObject>
#include <QUndoStack>

namespace shardscope {

/// The open scenario, its history and its file.
class Document final : public QObject {
    Q_OBJECT

public:
    explicit Document(Scenario scenario) : m_scenario(std::move(scenario)) {}

    const Scenario& scenario() const { return m_scenario; }
    const Attachments& attachments() const { return m_attachments; }
    QUndoStack& history() { return m_history; }

    /// Empty until the scenario has been opened from a file or saved to one.
    const QString& path() const { return m_path; }
    bool isModified() const { return !m_history.isClean(); }

    /// One step of the history, unless it changes nothing.
    void edit(Scenario scenario, const QString& description);

    void edit(Attachments attachments, const QString& description);
    /// Says whether there was room for it.
    bool pinScenario();
    /// Starts afresh, with no history.
    void reset(Scenario scenario, const QString& path, Attachments attachments = {});

    /// Throws WriteError.
    void saveAs(const QString& path);

Q_SIGNALS:
    void scenarioChanged();
    void attachmentsChanged();
    void pathChanged();

private:
    Scenario m_scenario;
    Attachments m_attachments;
    QString m_path;
    QUndoStack m_history;
};

} // namespace shardscope
