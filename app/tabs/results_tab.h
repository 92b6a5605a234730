#pragma once

#include "app/jobs/latest_job.h"
#include "core/explore/figure_data.h"

#include <QWidget>

class QPlainTextEdit;

namespace shardscope {

class FigureBar;
class OpenResults;
class ResultView;
class RunExplorer;

/// The runs of the open files, or those of the plan's scenario, as a table under one of their figures.
class ResultsTab final : public QWidget {
    Q_OBJECT

public:
    explicit ResultsTab(QWidget* parent = nullptr);

    RunExplorer& explorer() { return *m_explorer; }
    LatestJob& job() { return m_job; }

    void setScenario(const Scenario& scenario);
    void setGrid(const std::shared_ptr<const RunTable>& table, const QString& placeholder);
    void setCurrent(const std::optional<Run>& run);
    void addRuns(std::shared_ptr<RunTable> table);
    void showFigure(ResultFigure kind);

    /// Whether the runs are the plan's own, or are simulated on it.
    bool usesPlan() const;

Q_SIGNALS:
    void runChosen(const shardscope::Run& run);
    void usesPlanChanged();
    /// `name` says which are on show, and is empty for none.
    void filesChanged(const QString& name);

protected:
    void showEvent(QShowEvent* event) override;

private:
    /// Whether the figure needs other runs of the scenario than the plan's grid has.
    bool needsEngine() const;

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

    FigureBar* m_bar;
    OpenResults* m_files;
    RunExplorer* m_explorer;
    QWidget* m_pane;
    ResultView* m_view;
    QPlainTextEdit* m_unpaired;
    LatestJob m_job;
};

} // namespace shardscope
