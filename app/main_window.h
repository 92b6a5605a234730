#pragma once

#include "app/document.h"
#include "app/evaluator.h"
#include "app/file_actions.h"

#include <QMainWindow>

class QLabel;
class QTabWidget;

namespace shardscope {

class Headline;
class JobIndicator;
class OverviewTab;
class AccuracyTab;
class ProfilesTab;
class ResultsTab;
class ScenarioPanel;
class SearchTab;
class StudyTab;
class TraceTab;
enum class ResultFigure : std::uint8_t;

enum class Tab : std::uint8_t { Overview, Search, Results, Profiles, Accuracy, Trace, Study };

constexpr auto namesOf(Tab)
{
    return std::to_array<EnumName>({{"overview", "Overview"},
                                    {"search", "Search"},
                                    {"results", "Results"},
                                    {"profiles", "Profiles"},
                                    {"accuracy", "Accuracy"},
                                    {"trace", "Trace"},
                                    {"study", "Study"}});
}

/// Lays the parts out and wires them together.
class MainWindow final : public QMainWindow {
    Q_OBJECT

public:
    /// `settings` holds the layout, the theme and the recent files between runs.
    explicit MainWindow(QSettings& settings);
    ~MainWindow() override;

    Document& document() { return m_document; }
    FileActions& files() { return m_files; }
    ScenarioPanel& panel() { return *m_panel; }

    void showTab(Tab tab);
    void showRuns(const std::shared_ptr<RunTable>& table);
    void showResultFigure(ResultFigure kind);
    void showStudy(const QString& path);
    void showMeasured(const MeasuredTable& table);
    void showTrace(const Trace& trace, bool isCompared);
    void showCalibration(const QStringList& paths);
    void setDark(bool dark);

    /// Whether any background work is under way.
    bool isBusy() const;

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void layOut();
    void connectParts();
    void restoreLayout();
    void showScenario();
    void showEvaluation(const std::shared_ptr<const Evaluation>& evaluation);
    void showRefusal(const QString& reason);
    void showNotes(const Warnings& notes);
    void showFailure(const QString& message, const MessageBar::Offer& offer);
    void showTitle();
    void loadRun(const Run& run);
    void useProfiles(const Model& model);
    void useCalibration(const Calibration& calibration);

    QSettings& m_settings;
    Document m_document;
    Evaluator m_evaluator;
    FileActions m_files;
    ScenarioPanel* m_panel;
    Headline* m_headline;
    MessageBar* m_verdict;
    QLabel* m_unchecked;
    MessageBar* m_notice;
    QTabWidget* m_tabs;
    OverviewTab* m_overview;
    SearchTab* m_search;
    ResultsTab* m_results;
    ProfilesTab* m_profiles;
    AccuracyTab* m_accuracy;
    TraceTab* m_trace;
    StudyTab* m_study;
    JobIndicator* m_jobs;
};

} // namespace shardscope
