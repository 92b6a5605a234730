#pragma once

#include "core/runs/run_table.h"

#include <functional>

namespace shardscope {

// Runs of several files in one table.

/// The table's name, platform and capacity.
RunSource ownSourceOf(const RunTable& table);

/// Gives that to the runs that have no source.
RunTable withOwnSource(RunTable table);

/// The runs of `more` follow, in place of any that came from the same files before.
void appendRuns(RunTable& table, RunTable more);

void removeSource(RunTable& table, std::string_view path);
void changeSources(RunTable& table, const std::function<void(RunSource&)>& change);

/// One for each file or tree that the runs were read from, in order.
std::vector<RunSource> filesOf(const RunTable& table);

/// Whether a name says that a file holds real runs, as DistIR's "backend" and "pytorch" do.
bool soundsMeasured(std::string_view name);
bool soundsSimulated(std::string_view name);

/// Runs that may be compared with each other: of one model on one platform, all measured or all simulated.
struct Subject {
    std::string model;
    Platform platform;
    bool isMeasured = false;
    std::string label{}; ///< the model, and what tells it from the others of that model
    Rows rows{};

    /// "v100-16gb, fp16, measured"
    std::string conditions() const;
};

/// In order of appearance. The runs must have their sources.
std::vector<Subject> subjectsOf(std::span<const Run> runs, std::span<const std::size_t> rows);

} // namespace shardscope
