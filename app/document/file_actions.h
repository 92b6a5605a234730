#pragma once

#include "core/open/edits.h"
#include "widgets/basics/latest_job.h"
#include "widgets/controls/message_bar.h"

#include <deque>

class QSettings;

namespace shardscope {

class Document;
class FileWriter;
class UnknownFamily;

/// Opening and saving, with their dialogs and the list of recent files.
class FileActions final : public QObject {
    Q_OBJECT

public:
    FileActions(Document& document, FileWriter& writer, QSettings& settings, QWidget* window);

    /// Reads in the background, after any files that are still being read. If any of these is bad, none takes effect.
    /// For a table with unknown headers, or a model of an unknown family, it asks.
    void open(const std::vector<std::string>& paths);

    void startOver();
    void chooseFiles();
    void chooseFolder();

    void saveRuns(const std::shared_ptr<const RunTable>& table);

    // These say whether the scenario was saved, or may be dropped.
    bool save();
    bool saveAs();
    bool confirmDiscard();

    QStringList recentPaths() const;

Q_SIGNALS:
    void opened(const shardscope::Warnings& notes);
    void runsOpened(const std::shared_ptr<shardscope::RunTable>& table);
    void studyOpened(const QString& path);
    void lessonOpened(const QString& path);

    /// `withScenario` says whether the same files changed that.
    void traceOpened(const shardscope::Trace& trace, bool withScenario);
    void collectivesOpened(const QStringList& paths);
    void profilesOpened(const shardscope::Model& model, const shardscope::Warnings& warnings);

    void failed(const QString& message, const shardscope::MessageBar::Offer& offer);

private:
    /// Files that are opened together, and what the user has said of them so far.
    struct Opening {
        std::vector<std::string> paths;
        std::map<std::string, ColumnMap> columns{};
        std::string family{};
        GivenValues values{};
        bool evenIfInvalid = false;
        std::optional<std::pair<Scenario, Attachments>> givenUp{}; ///< the unsaved work that they may replace
    };

    void enqueue(Opening opening);
    void readNext();
    void askForColumns(const UnknownColumns& table, Opening opening);
    void offerToAskFor(const MissingValue& missing, const Opening& opening);
    void askForFamily(const UnknownFamily& config, Opening opening);
    /// Says whether the scenario may be replaced now. If it had to ask, the files are read again, since the answer may
    /// have saved over one of them.
    bool mayReplace(Opening opening);
    void applyInputs(std::vector<Input> inputs, const std::shared_ptr<RunTable>& runs, Opening opening);
    void reportFailure(const QString& message, const MessageBar::Offer& offer = {});

    void announce(const std::vector<Input>& inputs, bool changedScenario);

    void remember(const QString& path);

    Document& m_document;
    FileWriter& m_writer;
    QSettings& m_settings;
    QWidget* m_window;
    PartOpener m_opener;
    std::deque<Opening> m_waiting;
    bool m_isAsking = false; ///< no further files are read meanwhile
    Warnings m_failures;     ///< of earlier files, which the notes on the waiting ones must not hide
    LatestJob m_job;
};

} // namespace shardscope
