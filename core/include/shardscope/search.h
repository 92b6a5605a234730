#pragma once

#include <memory>
#include <shardscope/scenario.h>
#include <stop_token>

namespace shardscope {

struct RunTable;

/// One strategy and how it did, simulated or measured.
struct RunSummary {
    std::string model;
    std::string strategy; ///< in words, with every option that is in effect
    std::int64_t gpus = 1;
    int globalBatch = 0; ///< 0 where the source does not say
    int dp = 1;
    int tp = 1;
    int pp = 1;
    int microBatch = 1;
    std::optional<double> stepSeconds;
    std::optional<double> samplesPerS;
    std::optional<double> peakMemoryBytes;
    bool works = false;                ///< it neither failed nor overflows its memory
    std::vector<std::string> trainers; ///< that can start it, where a search has worked that out
};

/// Runs from a search or from files, in some order. Lists that are made from it share its storage.
class RunList {
public:
    explicit RunList(std::shared_ptr<const RunTable> table, std::shared_ptr<const Scenario> searched = {});

    std::size_t size() const { return m_rows.size(); }

    /// Throws std::out_of_range.
    RunSummary at(std::size_t index) const;

    /// The scenario that the run is of. Throws InputError for a row of a file that does not name its model and its
    /// cluster.
    Scenario scenarioAt(std::size_t index) const;

    /// Those that work, the best first, by "throughput", "latency", "memory" or "cost". Throws InputError.
    RunList ranked(std::string_view objective = "throughput") const;

    /// Those that no other beats in both memory and throughput, by rising memory.
    RunList paretoFront() const;

    /// Those that pass a filter such as "tp<=8 memory<70". Throws InputError.
    RunList filtered(std::string_view terms) const;

    void writeCsv(std::ostream& out) const;

private:
    RunList withRows(std::vector<std::size_t> rows) const;

    std::shared_ptr<const RunTable> m_table;
    std::shared_ptr<const Scenario> m_searched; ///< null for runs from files
    std::vector<std::size_t> m_rows;
};

/// As `shardscope search`. `limits` fix or bound the settings that it varies, as in {{"tp", "..8"}, {"zero", "1,3"}},
/// and "for" names a trainer or "any". Once `stop` is set it returns what it has found. Throws InputError.
RunList findStrategies(const Scenario& scenario, const SettingValues& limits = {}, const std::stop_token& stop = {});

} // namespace shardscope
