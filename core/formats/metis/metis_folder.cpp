#include "core/formats/metis/metis_profiles.h"
#include "core/syntax/json_writing.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <shardscope/version.h>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

constexpr double msPerSecond = 1e3;

std::string fileNameOf(const ProfileCell& cell)
{
    const auto isUnfit = [](unsigned char letter) {
        return letter < ' ' ||
               std::string_view("/\\:*?\"<>|").find(static_cast<char>(letter)) != std::string_view::npos;
    };
    if (cell.device.empty() || std::ranges::any_of(cell.device, isUnfit))
        throw InputError({}, cell.device, "the device's name cannot be part of a file name",
                         "Use letters, digits and hyphens");
    return fmt::format("DeviceType.{}_tp{}_bs{}.json", cell.device, cell.tp, cell.batch);
}

JsonValue listOf(const std::vector<double>& values, double factor)
{
    JsonValue list = JsonValue::array();
    for (const double value : values)
        list.push_back(jsonNumber(value * factor));
    return list;
}

std::string textOf(const Model& model, const ProfileCell& cell)
{
    const std::vector<double> parameterBytes = profiledParameterBytes(model);
    JsonValue shape{
        {"model_name", model.name}, {"num_layers", layerCount(model)}, {"num_MHA_layers", layerCount(model) - 2}};
    if (model.sequence > 0)
        shape.update({{"hidden_size", model.hidden}, {"sequence_length", model.sequence}});
    if (const double share = profiledActiveShare(model); share < 1)
        shape["active_share"] = share;
    shape["parameters"] = {
        {"total_parameters_bytes", jsonNumber(std::accumulate(parameterBytes.begin(), parameterBytes.end(), 0.0))},
        {"parameters_per_layer_bytes", listOf(parameterBytes, 1)}};
    return jsonText({
        {"written_by", programName()},
        {"synthetic", cell.synthetic},
        {"model", std::move(shape)},
        {"execution_time",
         {{"total_time_ms", cell.iterationSeconds() * msPerSecond},
          {"forward_backward_time_ms", (cell.computeSeconds() + cell.gapSeconds) * msPerSecond},
          {"between_forward_backward_time_ms", cell.gapSeconds * msPerSecond},
          {"batch_generator_time_ms", cell.dataLoadingSeconds * msPerSecond},
          {"layernorm_grads_all_reduce_time_ms", cell.layerNormSumSeconds * msPerSecond},
          {"embedding_grads_all_reduce_time_ms", cell.embeddingSumSeconds * msPerSecond},
          {"optimizer_time_ms", cell.optimizerSeconds * msPerSecond},
          {"layer_compute_total_ms", listOf(cell.layerSeconds, msPerSecond)}}},
        {"execution_memory",
         {{"total_memory", cell.memoryBytes() / bytesPerMiB},
          {"layer_memory_total_mb", listOf(cell.layerMemoryBytes, 1 / bytesPerMiB)}}},
    });
}

bool isTaken(const fs::path& file)
{
    std::error_code absent;
    return fs::exists(fs::symlink_status(file, absent));
}

/// Nothing unless the file is a measured profile.
std::optional<ProfileCell> measuredIn(const fs::path& file)
{
    if (std::error_code absent; !fs::is_regular_file(file, absent))
        return std::nullopt;
    try {
        Warnings unreported;
        const JsonNode root = JsonNode::parse(readText(file), file.string());
        ProfileCell cell = readMetisProfiles({&root, 1}, unreported).profiles.front();
        return cell.synthetic ? std::nullopt : std::optional(std::move(cell));
    } catch (const InputError&) {
        return std::nullopt;
    }
}

} // namespace

std::map<std::string, std::string> metisFilesOf(const Model& model)
{
    std::map<std::string, std::string> files;
    for (const ProfileCell& cell : model.profiles)
        files.emplace(fileNameOf(cell), textOf(model, cell));
    return files;
}

std::vector<fs::path> filesInTheWay(const Model& model, const fs::path& folder)
{
    std::vector<fs::path> files;
    for (const ProfileCell& cell : model.profiles) {
        if (const fs::path file = folder / fileNameOf(cell); isTaken(file) && measuredIn(file) != cell)
            files.push_back(file);
    }
    return files;
}

std::string describeTaken(std::span<const fs::path> files)
{
    const std::int64_t measured =
        std::ranges::count_if(files, [](const fs::path& file) { return measuredIn(file).has_value(); });
    return fmt::format("{} {}{}", files.front().filename().string(),
                       files.size() == 1 ? "exists already"
                                         : fmt::format("and {} more exist already", files.size() - 1),
                       measured > 0 ? fmt::format(" ({} with measurements)", measured) : "");
}

int writeMetisFolder(const Model& model, const fs::path& folder, Overwrite overwrite, Warnings& warnings)
{
    const std::vector<fs::path> taken = filesInTheWay(model, folder);
    if (!taken.empty() && overwrite == Overwrite::No)
        throw InputError(folder.string(), {}, describeTaken(taken) + ", so nothing was written",
                         "Choose another folder, or replace them with --force");
    if (std::ranges::any_of(taken, [](const fs::path& file) { return measuredIn(file).has_value(); }))
        warnings.push_back(located(folder.string(), {}, "measured profiles were replaced"));
    if (std::error_code error; !fs::create_directories(folder, error) && error)
        throw WriteError(folder, error.message());

    int written = 0;
    for (const ProfileCell& cell : model.profiles) {
        if (const fs::path file = folder / fileNameOf(cell); measuredIn(file) != cell) {
            writeAtomically(file, textOf(model, cell));
            ++written;
        }
    }
    if (const std::int64_t others = std::ssize(metisProfilesIn(folder)) - std::ssize(model.profiles); others > 0)
        warnings.push_back(located(folder.string(), {},
                                   fmt::format("holds {} from before, which will be read with the new ones",
                                               formatCount(others, "other profile"))));
    return written;
}

} // namespace shardscope
