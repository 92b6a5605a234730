#pragma once

#include "core/runs/run_query.h"
#include "core/syntax/flags.h"
#include "widgets/basics/latest_job.h"

#include <QSplitter>

class QBoxLayout;
class QComboBox;
class QLabel;
class QLineEdit;
class QTableView;

namespace shardscope {

class FigureView;
class RunTableModel;
class TradeoffView;

/// Runs as a scatter and as a table, under one filter.
class RunExplorer final : public QSplitter {
    Q_OBJECT

public:
    explicit RunExplorer(QWidget* parent = nullptr);

    /// `table` may be null, and `placeholder` says why there is nothing to draw. A table that `grew` from the one
    /// before keeps the zoom, and waits its turn if that one is still being laid out.
    void setTable(std::shared_ptr<const RunTable> table, const QString& placeholder, bool grew = false);

    /// Narrows it to one file or one model. It counts from the next table that is set.
    void setScope(std::optional<std::string> path, std::optional<std::string> model);
    const RunQuery& query() const { return m_query; }

    /// The filter, the subset and the colours, as `plot` takes them.
    Flags queryFlags() const;
    QString filterText() const;
    FigureView& scatterView();
    /// The run to ring.
    void setCurrent(const std::optional<Run>& run);

    /// Also sorts by it. `budget` takes the place of the table's.
    void setObjective(Objective objective, const std::optional<Budget>& budget);
    void setSubset(Subset subset);

    /// Leaves out the model, and a GPU count or a batch that all runs share, where the window says those elsewhere.
    void setBrief(bool brief) { m_isBrief = brief; }

    /// For an owner that does not show them.
    void skipFindings() { m_query.wantsFindings = false; }

    void addLeadingControl(QWidget* control);
    void addBesideScatter(QWidget* pane);

    /// In the scatter's place; null brings that back.
    void showInstead(QWidget* pane);

    const std::shared_ptr<const RunListing>& listing() const { return m_listing; }

Q_SIGNALS:
    void runChosen(const shardscope::Run& run);

    /// It is now on show.
    void listed(const shardscope::RunListing& listing);

    /// The filter or the subset has let other runs through.
    void narrowed();

private:
    void setUpTable();
    void applyFilter(const QString& text);
    void relist();
    void sort();
    void showListing(const std::shared_ptr<const RunListing>& listing);
    void showColumns(const RunListing& listing);
    void chooseRow(const QModelIndex& index);

    std::shared_ptr<const RunTable> m_table;
    std::shared_ptr<const RunListing> m_listing;
    QString m_placeholder;
    RunQuery m_query;
    bool m_isBrief = false;
    bool m_hasGrown = false; ///< since the job began
    bool m_isListed = false; ///< as the table and the query now are
    bool m_filterIsBad = false;

    QSplitter* m_upper;
    TradeoffView* m_scatter;
    QWidget* m_instead = nullptr;

    QComboBox* m_subsetBox;
    QLineEdit* m_filterEdit;
    QComboBox* m_colourBox;
    QLabel* m_status;
    QBoxLayout* m_controls;
    QTableView* m_rows;
    RunTableModel* m_model;
    LatestJob m_job;
};

} // namespace shardscope
