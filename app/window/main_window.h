#pragma once

#include "app/document/document.h"
#include "app/document/evaluator.h"
#include "app/document/file_actions.h"
#include "app/document/file_exports.h"
#include "app/document/file_writer.h"
#include "app/document/recovery.h"
#include "app/panels/side_panels.h"
#include "app/window/workspace.h"
#include "core/scenario/trainer.h"
#include "core/trainers/servers/server_launch.h"
#include "widgets/controls/message_bar.h"

#include <QMainWindow>

class QScrollArea;

namespace shardscope {

class Clicker;
class PlanSummary;
class ScenarioPanel;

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

    Workspace& workspace() { return *m_workspace; }

    void showTab(Tab tab) { m_workspace->showTab(tab); }

    void pin() { pinScenario(m_document.scenario()); }
    void pinScenario(const Scenario& scenario);
    void copyLaunchSettings(Scenario scenario, Trainer trainer);
    void copyServerCommand(ServerSoftware software);
    void editBudget();
    /// Offers the work that a crash left unsaved, and then opens the files.
    void begin(std::vector<std::string> paths);

    void showCalibration(const QStringList& paths);
    bool isDark() const;
    void setDark(bool dark);
    /// Large type on the whole screen, where a clicker's keys move on.
    void setPresenting(bool isPresenting);
    void setControlsShown(bool isShown);

    /// Whether any background work is under way.
    static bool isBusy();

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void layOut();

    /// The plan's controls and headline stand only over what is of the plan.
    void showPlanWhereItApplies();
    void connectParts();
    void connectMessages();
    void fitToType();
    void openLesson(const QString& path);
    void showScene(const LessonScene& scene);
    void leaveScene();

    void restoreLayout();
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
    PlanSummary* m_summary;
    Workspace* m_workspace;
    MessageBar* m_notice;
    Clicker* m_clicker;
    bool m_wantsControls = true;
};

void addMenus(MainWindow& window);

} // namespace shardscope
