#pragma once

#include "app/tabs/document_tab.h"
#include "core/explain/explanation.h"
#include "core/lessons/lesson.h"
#include "core/runs/run_table.h"
#include "core/scenario/trainer.h"
#include "core/step/trace.h"
#include "widgets/controls/page_stack.h"

class QSettings;

namespace shardscope {

class Document;
class Evaluator;
class FigureView;
class FileActions;
class FileExports;
class FileWriter;
class ProfilesTab;
class ResultsTab;
class StudyTab;
class TraceTab;

/// The plan's views and the open documents. It makes each when it is first wanted, and connects it to the plan.
class Workspace final : public PageStack {
    Q_OBJECT

public:
    struct Services {
        Document& document;
        Evaluator& evaluator;
        FileActions& files;
        FileExports& exports;
        FileWriter& writer;
        QSettings& settings;
    };

    explicit Workspace(Services services, QWidget* parent = nullptr);

    Tab currentKind();
    /// Whether the plan's controls and headline have to do with what is on show.
    bool usesPlan();

    /// For a kind of document, the last that was opened. Without one, Results has the plan's strategies, Accuracy the
    /// published runs, and the others say what to open.
    void showTab(Tab tab);
    /// A measured table joins the last one if that is simulated, and the other way round. Others get a tab of their
    /// own.
    void openRuns(std::shared_ptr<RunTable> table);
    void openPublishedRuns();
    void openTrace(const Trace& trace, bool isCompared);
    void openStudy(const QString& path);
    ResultsTab& showResults();
    ResultsTab& showPlanStrategies();

    /// Shows the figure that a lesson speaks of, and puts the other figures and tabs away. Nothing brings them back.
    void focusOn(const std::optional<Exhibit>& exhibit);
    /// The sizes of the panes.
    void saveLayout() const;

Q_SIGNALS:
    void usesPlanChanged();
    /// `stack` is the one that it was found with.
    void runChosen(const shardscope::Run& run, const shardscope::Stack& stack);
    void profilesDerived(const shardscope::Model& model);
    void topicChosen(const shardscope::Topic& topic);
    void pinRequested(const shardscope::Scenario& scenario);
    void launchRequested(const shardscope::Scenario& scenario, shardscope::Trainer trainer);
    void budgetRequested();
    void noted(const shardscope::Warnings& notes);
    void failed(const QString& message);

private:
    QWidget* makeOverview();
    QWidget* makeMesh();
    QWidget* makeSearch();
    QWidget* makeCompare();
    QWidget* makeTensors();
    QWidget* makeSchedule();
    ResultsTab* makeResults();
    ProfilesTab& showProfiles();
    TraceTab* makeTrace();
    StudyTab* makeStudy();

    /// Gives a page what all of them have.
    QWidget* adopt(QWidget* page);
    void addDocument(DocumentTab* document);
    void bringForward(const QWidget* page);
    /// The last document of that class that passes the test, or null.
    template <class Page>
    Page* lastDocument(const std::function<bool(const Page&)>& passes = {});
    /// Brings its tab forward and sets that up. Returns its view, or null if it takes all of the tab's.
    FigureView* showExhibit(const Exhibit& exhibit);
    template <class Page>
    Page& shownView(Tab tab);
    void joinTables(ResultsTab& into);
    void chooseRun(const Run& run);

    Services m_services;
};

} // namespace shardscope
