#pragma once

#include "core/analysis/accuracy.h"
#include "core/analysis/run_table.h"
#include "core/scenario/input_error.h"

#include <filesystem>

namespace shardscope {

using Contents = std::variant<Scenario, Model, Cluster, Device, Stack, RunTable, MeasuredTable>;

/// A file or folder that has been read.
struct Input {
    std::string path;
    Contents contents;
    Warnings warnings;
};

/// Recognises the format by the content, and reads it. Throws InputError.
Input readInput(const std::filesystem::path& path);

/// Single layer profiles of one model, named one after another, become one input.
std::vector<Input> readInputs(std::span<const std::string> paths);

/// "scenario", "model", "profiles", "cluster", "device", "stack", "runs" or "measured"
std::string_view kindOf(const Contents& contents);

/// "a model", "a table of runs"
std::string describeKind(const Contents& contents);

/// The warning that goes with layer profiles whose width or length the user has not given.
std::string profileAssumptions(bool hiddenAssumed, bool sequenceAssumed);

} // namespace shardscope
