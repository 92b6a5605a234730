#pragma once

#include "core/analysis/accuracy.h"
#include "core/analysis/run_table.h"
#include "core/io/madmax.h"
#include "core/io/metis_cluster.h"

#include <filesystem>

namespace shardscope {

using Contents = std::variant<Scenario, Model, Cluster, Device, Stack, RunTable, MeasuredTable, FlatSystem, Task, Trace,
                              HostList, HostTypes, ListedCluster>;

/// A file or folder that has been read.
struct Input {
    std::string path;
    Contents contents;
    Warnings warnings;
};

template <class Content>
bool holds(const Input& input)
{
    return std::holds_alternative<Content>(input.contents);
}

/// Recognises the format by the content, and reads it. Throws InputError.
Input readInput(const std::filesystem::path& path);

/// Single layer profiles of one model, named one after another, become one input; so do a hostfile and its cluster
/// file.
std::vector<Input> readInputs(std::span<const std::string> paths);

/// Makes the last hostfile a cluster, with the last cluster file among `inputs`, or else with the clusterfile.json
/// beside it if it may look there. Throws InputError.
void joinHosts(std::vector<Input>& inputs, bool looksBeside);

/// "scenario", "model", "profiles", "cluster", "device", "stack", "runs", "measured", "task", "timeline", "hostfile" or
/// "clusterfile"
std::string_view kindOf(const Contents& contents);

/// "a model", "a table of runs"
std::string describeKind(const Contents& contents);

/// The warning that goes with layer profiles whose width or length the user has not given.
std::string profileAssumptions(bool hiddenAssumed, bool sequenceAssumed);

} // namespace shardscope
