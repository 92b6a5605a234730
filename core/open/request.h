#pragma once

#include "core/open/input.h"
#include "core/presets/scenario_file.h"
#include "core/search/space.h"
#include "core/settings/settings.h"

namespace shardscope {

/// A setting with the value that it was given. The value knows where that was, for messages.
struct Assignment {
    std::string key; ///< of a setting, or of a figure of the cluster or the stack, such as "stack.overlap_sends"
    JsonNode value;
};

/// Whether a request is about one strategy, all of them or none. It matters only to what the request leaves open.
enum class Scope : std::uint8_t { OneStrategy, Grid, NoStrategy };

/// How much a cluster says besides its kind of node.
enum class ClusterSays : std::uint8_t { Nothing, GpuCount, GpuCountAndStack };

/// What was said of a scenario, and no more. Flags, dropped files, the keys of a study or a lesson, sweeps and the rows
/// of tables all fill one of these, and `resolve` is the only way from there to a scenario.
struct Request {
    std::optional<Scenario> base{};

    // The parts, which replace the base's.
    std::optional<Model> model{};
    std::optional<Cluster> cluster{};
    ClusterSays clusterSays = ClusterSays::Nothing;
    std::optional<Device> device{};
    std::optional<Stack> stack{};
    std::optional<Calibration> calibration{};

    // Each of these gives a strategy and a batch.
    std::optional<Task> task{};
    std::optional<RunConfig> config{};
    std::optional<Run> run{};

    Conventions conventions{}; ///< they override the base, and give way to all else
    std::vector<Assignment> settings{};

    std::optional<Trainer> trainer{}; ///< whose stack to take if none is named
    std::optional<ServerSoftware> server{};
    bool needsNoTrainer = false; ///< a search may then offer what none can start
    Scope scope = Scope::OneStrategy;
    /// Where a new part or mode makes the strategy invalid, take the nearest valid one. Only the window asks for this.
    bool repairs = false;
    bool choosesStrategy = false; ///< one that suits the new model, unless something else brings one
    std::string origin{};         ///< the file or the preset to name in a refusal

    /// Says whether the input is a scenario or a part of one.
    bool take(const Input& input);
    /// In place of an earlier value. A hyphen in the key counts as an underscore.
    void state(std::string_view key, JsonNode value);
    void state(SettingId id, JsonNode value) { state(settingOf(id).key, std::move(value)); }
    /// Unless it has been stated.
    void assume(SettingId id, int value, std::string_view place);
    void forget(SettingId id);

    /// Null if it was not stated.
    const JsonNode* find(SettingId id) const;
    bool states(SettingId id) const { return find(id) != nullptr; }
    bool statesAny(std::initializer_list<SettingId> ids) const;
    /// Empty unless the layers per stage are listed as numbers.
    std::vector<int> statedSplit() const;
    /// Whether something other than the settings gives one.
    bool hasStrategy() const { return base || task || config || run; }

    /// A list of layers per stage counts, since it gives pp.
    bool statesDegree() const;
};

/// Takes all of the inputs, with their warnings. Throws InputError for one that is no part of a scenario, for two of
/// one part, and for half of a Metis cluster.
void takeInputs(Request& request, std::vector<Input> inputs, Warnings& warnings);

/// A preset's name, a description in place, or a file that holds such a part. A cluster may also be a device, groups
/// of presets, or another tool's file. Paths start from `folder`. Throws InputError.
Input partNamed(OwnFormat format, const JsonNode& name, const std::filesystem::path& folder = {},
                const ReadHints& hints = {});
/// The file of a MAD-Max task, or a trainer's config, script or log.
Input taskNamed(const JsonNode& name, const std::filesystem::path& folder = {}, const ReadHints& hints = {});
/// A file with an order of passes. Throws InputError.
Input scheduleNamed(const JsonNode& name, const std::filesystem::path& folder = {});
/// Whether a schedule's name is that of such a file.
bool namesScheduleFile(const JsonNode& name);
/// Takes what `--for` names: a trainer, a server with its stack, or "any". Call it once the request has its parts.
void stateSoftware(Request& request, const JsonNode& name);

/// Throws InputError at `name` unless `holdsIt`.
void requireHolds(bool holdsIt, const Input& input, const JsonNode& name, std::string_view wanted);

/// Takes out of the request what only a search can take, such as "tp: 2..8", and leaves it about one scenario. Of
/// several GPU counts or batches that has the largest. Throws InputError.
SearchSpace takeLimits(Request& request);

/// The scenario that the request comes to. It may still break a rule. Throws InputError where the request
/// contradicts itself.
Scenario resolve(const Request& request, Warnings& warnings);

/// The first half of `resolve`: the base with the request's model, cluster and stack in it. A default that belonged to
/// a replaced part goes with it, and what the user had changed stays.
Scenario assembleParts(const Request& request, Warnings& warnings);

} // namespace shardscope
