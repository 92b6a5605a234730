#pragma once

#include "core/runs/ranking.h"

#include <iosfwd>

namespace shardscope {

/// How long a user may have to wait. Each is 0 where there is no limit.
struct LatencyLimits {
    double firstTokenSeconds = 0;
    double tokenSeconds = 0;

    bool any() const { return firstTokenSeconds > 0 || tokenSeconds > 0; }
    /// The run's time over its limit, for the one that it is further beyond. 0 without limits.
    double shareUsedBy(const Run& run) const;
    bool areKeptBy(const Run& run) const { return shareUsedBy(run) <= 1; }

    bool operator==(const LatencyLimits&) const = default;
};

/// "first token within 2 s and 50 ms per token"; empty without limits.
std::string describe(const LatencyLimits& limits);

/// What a run that generates gives. Tokens are the new ones.
struct ServedRates {
    double tokensPerSPerGpu = 0;
    double tokensPerSPerUser = 0;
    double requestsPerS = 0;
    double firstTokenSeconds = 0;
    double tokenSeconds = 0;

    double costOfMillionTokens(double pricePerGpuHour) const;
};

ServedRates ratesOf(const Run& run);

/// The same degrees and the same prefill pool.
bool haveSameLayout(const Run& one, const Run& other);

/// "dp 2 × tp 4", without the degrees that are 1, and with a prefill pool's.
std::string describeLayout(const Run& run);

/// Of the runs that fit and keep the limits. `front` has those that no other beats in both tokens/s per GPU and per
/// user, the fastest for its user first. `best` has the most per GPU of so many layouts. Where there are none,
/// `closest` is the nearest to the limits that fits, or else the smallest.
Findings servingFindingsOf(std::span<const Run> runs, const LatencyLimits& limits, std::size_t bestCount);

/// A heading, and a row for each of those runs.
std::vector<std::vector<std::string>> servingTableOf(const RunTable& table, const Rows& rows);

/// Every run, with whether it fits, keeps the limits and is on the front.
void writeServingCsv(std::ostream& out, const RunTable& table, const LatencyLimits& limits);

} // namespace shardscope
