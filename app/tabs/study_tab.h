#pragma once

#include "app/tabs/document_tab.h"
#include "core/study/runner.h"
#include "widgets/basics/latest_job.h"

#include <QWidget>

#include <map>

class QCheckBox;
class QLabel;
class QLineEdit;
class QProgressBar;
class QPushButton;
class QTreeWidget;

namespace shardscope {

class ResultView;
class SummaryCard;

/// Runs a study in the background, and shows how each of its jobs and figures stands.
class StudyTab final : public DocumentTab {
    Q_OBJECT

public:
    explicit StudyTab(QWidget* parent = nullptr);

    /// Lists its steps, and runs nothing yet. Says whether it could be read.
    bool open(const QString& path);
    const QString& path() const { return m_path; }

    Tab kind() const override { return Tab::Study; }
    QString name() const override;

Q_SIGNALS:
    void openRequested(const std::vector<std::string>& paths);

private:
    QLayout* makeControls();
    std::optional<Study> read();
    void runOrCancel();
    void draw(LatestJob::Control& control, const std::shared_ptr<const FigureData>& found,
              const std::filesystem::path& file, std::optional<std::array<int, 2>> size);
    void showSteps(std::vector<StudyStep> steps);
    void showState();
    void showPreview();
    std::vector<std::string> resultPaths() const;

    QString m_path;
    std::vector<StudyStep> m_steps;
    std::map<std::filesystem::path, std::shared_ptr<const FigureData>> m_drawn;

    QString m_title;
    QLineEdit* m_folder;
    QCheckBox* m_redo;
    QPushButton* m_run;
    QPushButton* m_openResults;
    QProgressBar* m_progress;
    SummaryCard* m_summary;
    QTreeWidget* m_list;
    QLabel* m_detail;
    ResultView* m_preview;
    LatestJob m_job;
};

} // namespace shardscope
