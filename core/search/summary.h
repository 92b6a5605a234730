#pragma once

#include "core/runs/ranking.h"
#include "core/search/search.h"

#include <stop_token>

namespace shardscope {

/// A search and what it comes to, for the window, the terminal and JSON alike.
struct SearchSummary {
    Findings findings;
    std::optional<Run> fitOnMoreGpus; ///< looked for only if a whole search found nothing that fits
    bool lookedForMoreGpus = false;
    bool leftOutUnstartable = false;
};

SearchSummary summarise(const SearchOutcome& outcome, Objective objective, std::size_t bestCount);

/// There were valid strategies, and none of them fits.
bool foundNoFit(const SearchOutcome& outcome, const SearchSummary& summary);

/// Adds how many GPUs would do, if nothing fits. That is a search of its own.
void lookForMoreGpus(SearchSummary& summary, const SearchOutcome& outcome, const Scenario& scenario,
                     const SearchSpace& space, const SearchOptions& options, const std::stop_token& stop);

/// "112,930 strategies simulated, 105,440 fit"
std::string describeCounts(const RunTable& table, const Findings& findings);

/// How the fastest plan with stages of their own compares with the fastest uniform one. Empty if none fits.
std::string describeGain(const RunTable& table, const Findings& findings);

/// What comes closest, and how many GPUs would do.
std::string describeNoFit(const RunTable& table, const SearchSummary& summary);

/// Why a search simulated nothing at all.
std::string describeEmptySearch(const Rejections& rejected);

} // namespace shardscope
