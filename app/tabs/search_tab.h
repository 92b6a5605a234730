#pragma once

#include "app/jobs/search_job.h"
#include "core/runs/run_query.h"
#include "core/syntax/flags.h"
#include "widgets/basics/flag_fields.h"

#include <QTimer>
#include <QWidget>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;
class QProgressBar;
class QPushButton;
class QSpinBox;
class QToolButton;

namespace shardscope {

class FindingsView;
class RunExplorer;
class ShortListView;
class SpaceEditor;

/// The search of every strategy. While it is on show, it starts again whenever what it depends on changes.
class SearchTab final : public QWidget {
    Q_OBJECT

public:
    explicit SearchTab(QWidget* parent = nullptr);

    void setScenario(const Scenario& scenario);

    void setCurrent(const std::optional<Run>& run);
    void setBudget(const Flags& flags);

Q_SIGNALS:
    /// `stack` is the one that it was found with.
    void runChosen(const shardscope::Run& run, const shardscope::Stack& stack);
    void budgetEdited(const shardscope::Flags& flags);
    void pinRequested(const shardscope::Scenario& scenario);
    void launchRequested(const shardscope::Scenario& scenario, shardscope::Trainer trainer);
    void saveRequested(const std::shared_ptr<const shardscope::RunTable>& table);

    void slurmArrayMade(const std::string& script);

protected:
    void showEvent(QShowEvent* event) override;

private:
    LatestJob& job() { return m_search.job(); }
    void setUpGoalControls();
    void connectParts();
    Objective objective() const;
    void readBudget();
    void applyGoal();
    void makeShortList();
    SearchRequest request() const;
    void searchIfChanged();
    /// Of `plot search`, for the same search.
    Flags flags() const;
    void choose(const Run& run);
    void startOrCancel();
    void makeSlurmArray();
    void showOutcome(const std::shared_ptr<const SearchOutcome>& outcome, bool grew);
    void showListing(const RunListing& listing);
    void showSummary();
    QString summaryText() const;
    void showProgress();

    Scenario m_scenario;
    std::optional<Stack> m_lentStack; ///< a trainer's, which a chosen row has put in place of the default one
    Flags m_budgetFlags;
    Budget m_budget;
    std::optional<SearchRequest> m_request; ///< that the outcome is for
    std::shared_ptr<const SearchOutcome> m_outcome;
    std::shared_ptr<const RunTable> m_listed; ///< that the summary's findings index
    SearchSummary m_summary;
    QString m_problem;

    QComboBox* m_objective;
    QComboBox* m_trainer;
    FlagFields m_budgetFields;
    QLineEdit* m_tokens;
    QLineEdit* m_price;
    QSpinBox* m_headroom;
    QToolButton* m_showLimits;
    QCheckBox* m_exhaustive;
    QProgressBar* m_progress;
    QPushButton* m_startOrCancel;
    QPushButton* m_save;
    QPushButton* m_slurm;
    SpaceEditor* m_limits;
    QLabel* m_sentence;
    RunExplorer* m_explorer;
    FindingsView* m_findings;
    ShortListView* m_shortList;
    QToolButton* m_showCounts;
    LatestJob m_listJob;
    QTimer m_poll;
    SearchJob m_search;
};

} // namespace shardscope
