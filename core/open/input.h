#pragma once

#include "core/base/progress.h"
#include "core/formats/madmax/madmax.h"
#include "core/formats/metis/metis_cluster.h"
#include "core/formats/nccl/nccl_log.h"
#include "core/formats/papaya/papaya.h"
#include "core/formats/tables/column_map.h"
#include "core/presets/attachments.h"
#include "core/runs/accuracy.h"
#include "core/runs/run_table.h"
#include "core/scenario/calibration.h"
#include "core/trainers/run_config.h"

#include <filesystem>

namespace shardscope {

/// A study of ours, or DistIR's job file, as far as its notation goes.
struct StudyText {
    JsonNode root;
};

/// A lesson's file. It is read with its folder, by whoever teaches it.
struct LessonText {
    std::string title;
};

using Contents = std::variant<Scenario, Model, Cluster, Device, Stack, RunTable, MeasuredTable, FlatSystem, Task, Trace,
                              HostList, HostTypes, ListedCluster, Benchmarks, Calibration, StudyText, RunConfig,
                              CollectiveTests, PassOrder, LessonText>;

/// A file or folder that has been read.
struct Input {
    std::string path;
    Contents contents;
    Warnings warnings;
    Attachments attachments{}; ///< of a scenario
};

template <class Content>
bool holds(const Input& input)
{
    return std::holds_alternative<Content>(input.contents);
}

/// Null unless it holds runs or benchmarks.
RunTable* runsIn(Input& input);

/// What the user says of a file that does not explain itself.
struct ReadHints {
    ColumnMap columns{};  ///< for a table that cannot be read without, or that has all the headers named
    std::string family{}; ///< that a Hugging Face config is read as
    GivenValues values{}; ///< for what a job file leaves open
    std::map<SettingId, std::string>
        settings{}; ///< that are stated beside a job file, and so can stand for its variables
};

/// Recognises the format by the content, and reads it. Only traces report their progress. Throws InputError, or
/// Cancelled.
Input readInput(const std::filesystem::path& path, const ReadHints& hints = {}, const Progress& progress = {});

/// The part of readInput that is for a file.
Input readInputFile(const std::filesystem::path& path, const ReadHints& hints = {}, const Progress& progress = {});

/// Single layer profiles of one model, named one after another, become one input; so do the traces of a job's ranks,
/// and a hostfile and its cluster file.
std::vector<Input> readInputs(std::span<const std::string> paths, const ReadHints& hints = {},
                              const Progress& progress = {});
std::vector<Input> readInputs(std::span<const std::string> paths,
                              const std::function<ReadHints(const std::string& path)>& hintsOf,
                              const Progress& progress);

/// Throws InputError for two models, two clusters and so on, of which only one could take effect.
void requireOneOfEachPart(std::span<const Input> inputs);

/// Makes the last hostfile a cluster, with the last cluster file among `inputs`, or else with the clusterfile.json
/// beside it if it may look there. Throws InputError.
void joinHosts(std::vector<Input>& inputs, bool looksBeside);

/// "scenario", "model", "profiles", "cluster", "device", "stack", "runs", "benchmarks", "measured", "task", "timeline",
/// "hostfile", "clusterfile", "calibration", "study", "config", "collectives", "schedule" or "lesson". A log with
/// iterations is "runs".
std::string_view kindOf(const Contents& contents);

/// "a model", "a table of runs"
std::string describeKind(const Contents& contents);

/// Throws InputError that says what it holds.
[[noreturn]] void refuseKind(const Input& input, std::string_view remedy, std::string_view place = {});

/// The warning that goes with layer profiles whose width or length the user has not given.
std::string profileAssumptions(bool hiddenAssumed, bool sequenceAssumed);

} // namespace shardscope
