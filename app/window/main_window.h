#pragma once

#include "app/document/document.h"
#include "app/document/file_actions.h"
#include "app/document/file_exports.h"
#include "app/document/file_writer.h"
#include "app/document/recovery.h"
#include "app/jobs/evaluator.h"
#include "app/panels/side_panels.h"
#include "app/window/headline_baseline.h"
#include "core/lessons/lesson.h"

#include <QMainWindow>

class QLabel;
class QScrollArea;
class QStackedWidget;
class QTabBar;

namespace shardscope {

class AdviceBar;
class CompareTab;
class Headline;
class MeshTab;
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

enum class Tab : std::uint8_t { Overview, Mesh, Search, Compare, Results, Profiles, Accuracy, Trace, Study };

constexpr auto namesOf(Tab)
{
    return std::to_array<EnumName>({{"overview", "Plan"},
                                    {"mesh", "Mesh"},
                                    {"search", "Search"},
                                    {"compare", "Compare"},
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
    /// `settings` holds the layout, the theme and the recent files between runs. Unsaved work is kept beside it.
    explicit MainWindow(QSettings& settings);
    ~MainWindow() override;

    Document& document() { return m_document; }
    FileActions& files() { return m_files; }
    FileExports& exports() { return m_exports; }
    FileWriter& writer() { return m_writer; }
    ScenarioPanel& panel() { return *m_panel; }

    SidePanels& sidePanels() { return m_sidePanels; }

    QTabBar& tabs() { return *m_tabs; }
    void showTab(Tab tab);

    void pin();
    /// Offers the work that a crash left unsaved, and then opens the files.
    void begin(std::vector<std::string> paths);
    void showRuns(const std::shared_ptr<RunTable>& table);
    void showResultFigure(ResultFigure kind);
    void showStudy(const QString& path);
    void showMeasured(const MeasuredTable& table);
    void showTrace(const Trace& trace, bool isCompared);
    void showCalibration(const QStringList& paths);
    void setDark(bool dark);
    /// Large type, on the whole screen.
    void setPresenting(bool isPresenting);
    void setControlsShown(bool isShown);

    /// Whether any background work is under way.
    bool isBusy() const;

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void layOut();
    void addTabs();
    void showDocument(Tab tab, const QString& name);
    /// The plan's controls and headline stand only over what is of the plan.
    void showPlanWhereItApplies();
    void connectParts();
    void connectGuidance();
    void fitToType();
    void showScene(const Scenario& scenario, Focus focus, const std::optional<Readings>& before);
    void leaveScene();

    void restoreLayout();
    void showScenario();
    void showEvaluation(const std::shared_ptr<const Evaluation>& evaluation);
    void showRefusal(const QString& reason);
    void showNotes(const Warnings& notes);
    void showFailure(const QString& message);
    void showFailureWithOffer(const QString& message, const MessageBar::Offer& offer);
    void showTitle();
    void loadRun(const Run& run, const Stack& stack);
    void useProfiles(const Model& model);
    void edit(const QString& description, const std::function<Scenario(Warnings&)>& change);

    QSettings& m_settings;
    Document m_document;
    Evaluator m_evaluator;
    FileWriter m_writer;
    FileActions m_files;
    FileExports m_exports;
    Recovery m_recovery;
    SidePanels m_sidePanels;

    Qt::WindowStates m_usualState;
    ScenarioPanel* m_panel;
    QScrollArea* m_side;
    Headline* m_headline;
    HeadlineBaseline m_baseline;
    MessageBar* m_verdict;
    AdviceBar* m_advice;
    QLabel* m_unchecked;
    MessageBar* m_notice;
    QWidget* m_planSummary = nullptr;
    bool m_wantsControls = true;
    QTabBar* m_tabs;
    QStackedWidget* m_pages;
    OverviewTab* m_overview;
    MeshTab* m_mesh;
    SearchTab* m_search;
    CompareTab* m_compare;
    ResultsTab* m_results;
    ProfilesTab* m_profiles;
    AccuracyTab* m_accuracy;
    TraceTab* m_trace;
    StudyTab* m_study;
    JobIndicator* m_jobs;
};

void addMenus(MainWindow& window);

} // namespace shardscope
