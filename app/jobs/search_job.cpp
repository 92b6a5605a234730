#include "app/jobs/search_job.h"

namespace shardscope {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds firstPause(10);
constexpr std::chrono::milliseconds shortestPause(400);

/// Copying holds the search up and listing takes a core from it, so a larger table is shown less often.
constexpr int pauseOverCopying = 60;

} // namespace

void SearchJob::start(const SearchRequest& request, const Budget& budget)
{
    const auto work = [this, request, budget](LatestJob::Control& control) {
        Clock::time_point due = Clock::now() + firstPause;
        const auto progressed = [&](const SearchOutcome& soFar, double done) {
            control.percent = static_cast<int>(100 * done);
            const Clock::time_point start = Clock::now();
            if (start < due || soFar.table.runs.empty())
                return;
            auto copy = std::make_shared<SearchOutcome>(soFar);
            copy->table.budget = budget;
            control.post([this, copy] { Q_EMIT found(copy); });
            due = start + std::max<Clock::duration>(shortestPause, pauseOverCopying * (Clock::now() - start));
        };
        const auto& [scenario, space, options] = request;
        auto outcome = std::make_shared<SearchOutcome>(search(scenario, space, options, {progressed, control.stop}));
        outcome->table.budget = budget;
        control.percent = -1;
        SearchSummary summary = summarise(*outcome, Objective::Throughput, 1);
        lookForMoreGpus(summary, *outcome, scenario, space, options, control.stop);
        return [this, outcome, summary] { Q_EMIT ended(outcome, summary); };
    };
    m_job.start(tr("Searching"), work, LatestJob::OnCancel::Deliver);
}

} // namespace shardscope
