#pragma once

#include "core/presets/scenario_file.h"
#include "core/scenario/conventions.h"
#include "core/scenario/scenario.h"

#include <filesystem>
#include <shardscope/presets.h>
#include <span>
#include <string_view>

namespace shardscope {

inline constexpr std::string_view defaultClusterName = "dgx-h100";
inline constexpr std::string_view defaultStackName = "default";
inline constexpr std::string_view defaultServerName = "vllm";

/// Its models/, families/, devices/, clusters/ and stacks/ add to the built-in presets, and win where a name is the
/// same: $SHARDSCOPE_PROFILES, or else shardscope/profiles in the user's data folder.
std::filesystem::path userPresetFolder();

/// Those in one of its folders, sorted.
std::vector<std::filesystem::path> userPresetFiles(std::string_view folder,
                                                   std::initializer_list<std::string_view> extensions);

/// A preset is named after its file. Sorted by name, numbers by their value.
std::vector<std::string> presetNames(OwnFormat format);

/// Names ignore letter case.
std::optional<JsonNode> findPreset(OwnFormat format, std::string_view name);

/// The remedy for a name that is no preset.
std::string presetAdvice(OwnFormat format, std::string_view name);

/// `preferred` if the model has no profiles or has them for its device; else a preset cluster of a profiled device.
/// Nothing if no preset is of such a device.
std::optional<Cluster> profiledClusterFor(const Model& model, Cluster preferred);

/// Failing that, and with a warning, `preferred` with its device renamed.
Cluster clusterFor(const Model& model, Cluster preferred, Warnings& warnings);

/// The preset that runs this model as MAD-Max does.
Stack madMaxStackFor(const Model& model);

/// Swaps the stack for MAD-Max's or for the default one, unless it prices that way already. Fractional shards stay
/// allowed where the strategy needs them.
Scenario withPricing(Scenario scenario, Pricing pricing);

struct EmbeddedFile {
    std::string_view path; ///< below profiles/ or resources/
    std::string_view text;
};

/// The presets and the lessons, compiled in by the build.
std::span<const EmbeddedFile> embeddedFiles();
/// Empty if there is no such file.
std::string_view embeddedText(std::string_view path);

/// Of a DistIR calibration: its V100s, its stack and plain SGD.
inline Conventions distirCalibrationConventions()
{
    return {.tool = "DistIR", .cluster = "dgx2-v100", .stack = "distir", .optimizer = Optimizer::Sgd};
}

/// Of DistIR's runs, which are also in fp16, and in which a GPT makes a forward pass over 8 tokens.
inline Conventions distirRunConventions()
{
    Conventions conventions = distirCalibrationConventions();
    conventions.precision = Precision::Fp16;
    conventions.decoderTokens = 8;
    return conventions;
}

} // namespace shardscope
