#pragma once

#include "app/tabs/document_tab.h"
#include "core/explore/figure_data.h"
#include "widgets/basics/latest_job.h"

#include <QWidget>

class QPlainTextEdit;

namespace shardscope {

class FigureBar;
class OpenResults;
class ResultView;
class RunExplorer;
class SummaryCard;

/// The runs of some files, or without any those of the plan's scenario, as a table under one of their figures.
class ResultsTab final : public DocumentTab {
    Q_OBJECT

public:
    explicit ResultsTab(QWidget* parent = nullptr);

    void setScenario(const Scenario& scenario);
    void setGrid(const std::shared_ptr<const RunTable>& table, const QString& placeholder);
    void setCurrent(const std::optional<Run>& run);
    void addRuns(std::shared_ptr<RunTable> table);
    void showFigure(ResultFigure kind);

    const OpenResults& files() const { return *m_files; }

    Tab kind() const override;
    QString name() const override;
    /// Whether the runs are the plan's own, or are simulated on it.
    bool usesPlan() const override;

Q_SIGNALS:
    void runChosen(const shardscope::Run& run);
    void joinRequested();
    void lastFileClosed();

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// Whether the figure needs other runs of the scenario than the plan's grid has.
    bool needsEngine() const;
    /// Whether the accuracy figure is on show, and takes from the plan what its runs leave out.
    bool checksAgainstPlan() const;

    void shareHeight();
    void refresh();
    void setTable(std::shared_ptr<const RunTable> table);
    void showListing(const RunListing& listing);
    void startAnalysis();
    void showData(const std::shared_ptr<const FigureData>& found);
    void showProblem(const QString& text);
    void showCurrent();
    void showOrigin();

    Scenario m_scenario;
    std::shared_ptr<const RunTable> m_grid;
    QString m_gridPlaceholder;
    std::shared_ptr<const RunTable> m_table; ///< on show
    std::optional<Run> m_current;
    QByteArray m_usualSplit;
    bool m_isStale = false; ///< the figure waits until the tab is seen

    SummaryCard* m_summary;
    FigureBar* m_bar;
    OpenResults* m_files;
    RunExplorer* m_explorer;
    QWidget* m_pane;
    ResultView* m_view;
    QPlainTextEdit* m_unpaired;
    LatestJob m_job;
};

} // namespace shardscope
