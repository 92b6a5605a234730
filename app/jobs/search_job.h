#pragma once

#include "core/search/summary.h"
#include "widgets/basics/latest_job.h"

namespace shardscope {

/// Runs a search in the background, and hands over copies of what it has found as it goes.
class SearchJob final : public QObject {
    Q_OBJECT

public:
    /// `budget` goes into the tables.
    void start(const SearchRequest& request, const Budget& budget);

    LatestJob& job() { return m_job; }

Q_SIGNALS:
    void found(const std::shared_ptr<const shardscope::SearchOutcome>& soFar);

    /// Also after a cancel. Of the summary, only what it says of more GPUs is of use.
    void ended(const std::shared_ptr<const shardscope::SearchOutcome>& outcome,
               const shardscope::SearchSummary& summary);

private:
    LatestJob m_job;
};

} // namespace shardscope
