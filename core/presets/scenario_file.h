#pragma once

#include "core/presets/attachments.h"
#include "core/scenario/calibration.h"
#include "core/syntax/json_node.h"

#include <nlohmann/json_fwd.hpp>

namespace shardscope {

inline constexpr int scenarioFormatVersion = 2;
/// Calibrations have not changed, so older releases can still read the ones that we write.
inline constexpr int calibrationFormatVersion = 1;
inline constexpr std::string_view formatKey = "format";
inline constexpr std::string_view versionKey = "format_version";
inline constexpr std::string_view allReduceFitsKey = "all_reduce_fits";
inline constexpr std::string_view collectivesKey = "collective_fits";

/// What one of our own files holds, as its "format" key says.
enum class OwnFormat : std::uint8_t { Scenario, Model, Device, Cluster, Stack, Calibration, Study };

constexpr auto namesOf(OwnFormat)
{
    return std::to_array<EnumName>({
        {"shardscope-scenario", "scenario"},
        {"shardscope-model", "model"},
        {"shardscope-device", "device"},
        {"shardscope-cluster", "cluster"},
        {"shardscope-stack", "stack"},
        {"shardscope-calibration", "calibration"},
        {"shardscope-study", "study"},
    });
}

/// Nothing for other tools' files. Throws InputError for a file of a newer version.
std::optional<OwnFormat> ownFormatOf(const JsonNode& root);

// In place of an object, a part may be the name of a preset.
Scenario readScenario(const JsonNode& node, Warnings& warnings);
Model readModel(const JsonNode& node, Warnings& warnings);
Device readDevice(const JsonNode& node, Warnings& warnings);
Cluster readCluster(const JsonNode& node, Warnings& warnings);
Stack readStack(const JsonNode& node, Warnings& warnings);

/// Of the scenario that was read from the same node.
Attachments readAttachments(const JsonNode& node, const Scenario& scenario, Warnings& warnings);

/// An all-reduce of so many GPUs inside a node takes `fixedSeconds` and `secondsPerByte` of its whole size. It says
/// nothing of other groups.
CollectiveFit allReduceFit(int ranks, double secondsPerByte, double fixedSeconds);
/// Under both of the keys for them. Empty if `owner` has none.
std::vector<CollectiveFit> readCollectiveFits(const JsonNode& owner, Warnings& warnings);
void writeCollectiveFits(nlohmann::ordered_json& owner, std::span<const CollectiveFit> fits);

/// A block of the type that `name` spells, with its defaults.
Block blockNamed(const JsonNode& name);

/// Refuses, at `node`, a model that is too large or has its tables out of place.
void checkShape(const JsonNode& node, const Model& model);

// The parts as a scenario file has them.
nlohmann::ordered_json modelJson(const Model& model);
nlohmann::ordered_json clusterJson(const Cluster& cluster);

/// Self-contained: presets are written out in full, so the file means the same when they change.
std::string scenarioText(const Scenario& scenario, const Attachments& attachments = {});

bool isDistirCalibration(const JsonNode& root);

/// Any of its three parts may be missing.
Calibration readDistirCalibration(const JsonNode& root, Warnings& warnings);

// Our own.
Calibration readCalibration(const JsonNode& root, Warnings& warnings);
std::string calibrationText(const Calibration& calibration);

} // namespace shardscope
