#include "core/formats/metis/metis_profiles.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

constexpr double secondsPerMs = 1e-3;
constexpr double maxMs = maxProfileSeconds / secondsPerMs;

/// The device, tp and batch, which stand in the name only.
std::optional<ProfileCell> cellFromName(const fs::path& file)
{
    constexpr std::string_view prefix = "devicetype.";
    const std::string stem = file.stem().string();
    const std::string lower = lowercase(stem);
    const std::size_t batchAt = lower.rfind("_bs");
    const std::size_t tpAt = lower.rfind("_tp", batchAt);
    if (lowercase(file.extension().string()) != ".json" || !lower.starts_with(prefix) || batchAt == std::string::npos ||
        tpAt == std::string::npos || tpAt <= prefix.size())
        return std::nullopt;
    const std::optional<std::vector<int>> numbers =
        parseCounts(stem.substr(tpAt + 3, batchAt - tpAt - 3) + ',' + stem.substr(batchAt + 3));
    if (!numbers || numbers->size() != 2)
        return std::nullopt;
    ProfileCell cell;
    cell.device = stem.substr(prefix.size(), tpAt - prefix.size());
    cell.tp = numbers->front();
    cell.batch = numbers->back();
    return cell;
}

/// With its unit or without: the samples have total_memory, and the documentation total_memory_mb.
std::optional<JsonNode> findEither(const JsonNode& object, std::string_view key)
{
    const std::optional<JsonNode> full = object.find(key);
    return full ? full : object.find(key.substr(0, key.rfind('_')));
}

JsonNode atEither(const JsonNode& object, std::string_view key)
{
    const std::optional<JsonNode> found = findEither(object, key);
    return found ? *found : object.at(key);
}

double secondsOrZero(const JsonNode& times, std::string_view key)
{
    const std::optional<JsonNode> found = findEither(times, key);
    return found ? secondsPerMs * found->number(0, maxMs) : 0;
}

struct Lists {
    explicit Lists(const JsonNode& root)
        : parameters(atEither(root.at("model").at("parameters"), "parameters_per_layer_bytes")),
          times(atEither(root.at("execution_time"), "layer_compute_total_ms")),
          memory(atEither(root.at("execution_memory"), "layer_memory_total_mb"))
    {
    }

    JsonNode parameters;
    JsonNode times;
    JsonNode memory;
};

int readLayerCount(const JsonNode& model, const Lists& lists, Warnings& warnings)
{
    const JsonNode stated = model.at("num_layers");
    const int layers = stated.count(fewestProfiledLayers, maxLayers);
    const std::int64_t listed = std::ssize(lists.times.items());
    if (listed == layers || listed < fewestProfiledLayers || listed > maxLayers ||
        listed != std::ssize(lists.parameters.items()) || listed != std::ssize(lists.memory.items()))
        return layers;
    warnings.push_back(
        stated.note(fmt::format("is {0}, but every list has {1} values, so {1} layers are read", layers, listed)));
    return static_cast<int>(listed);
}

std::vector<double> readPerLayer(const JsonNode& list, int layers, double maximum, double unit, Warnings& warnings)
{
    std::vector<double> values =
        mapped(list.items(), [&](const JsonNode& item) { return item.number(0, maximum) * unit; });
    if (std::ssize(values) == layers)
        return values;
    const std::string cause =
        fmt::format("has {}, but model.num_layers is {}", formatCount(std::ssize(values), "value"), layers);
    if (std::ssize(values) < fewestProfiledLayers)
        list.fail(cause, "Give one value for each layer");
    warnings.push_back(list.note(cause + (std::ssize(values) < layers ? "; the value before the last is repeated"
                                                                      : "; those just before the last are dropped")));
    const double head = values.back();
    values.pop_back();
    values.resize(layers - 1, double{values.back()});
    values.push_back(head);
    return values;
}

/// No total is used, but a stale one tells of a file that was edited by hand.
void checkTotal(const JsonNode& object, std::string_view key, double sum, double tolerance, Warnings& warnings)
{
    const std::optional<JsonNode> total = findEither(object, key);
    if (const double stated = total ? total->number(0, std::numeric_limits<double>::max()) : sum;
        total && std::abs(stated - sum) > tolerance * sum)
        warnings.push_back(total->note(
            fmt::format("is stale: it says {:.0f}, but its parts add up to {:.0f}, and they are used", stated, sum)));
}

double readGapSeconds(const JsonNode& times, double layerSeconds, Warnings& warnings)
{
    const std::optional<JsonNode> both = findEither(times, "forward_backward_time_ms");
    if (!both) {
        if (!findEither(times, "between_forward_backward_time_ms"))
            warnings.push_back(
                times.note("forward_backward_time_ms is absent, so no gap between the layers is charged"));
        return secondsOrZero(times, "between_forward_backward_time_ms");
    }
    const double gap = secondsPerMs * both->number(0, maxMs) - layerSeconds;
    constexpr double roundingShare = 1e-6;
    if (gap < -roundingShare * layerSeconds)
        warnings.push_back(both->note("is less than the sum of the layers, so it is stale; no gap is charged"));
    return std::max(gap, 0.0);
}

/// `isAlone` lets a file that is not named like a profile be looked at.
ProfileCell namedCell(const JsonNode& root, bool isAlone, Warnings& warnings)
{
    if (std::optional<ProfileCell> cell = cellFromName(root.file()))
        return std::move(*cell);
    constexpr std::string_view cause =
        "a layer profile gives its GPU, tp and batch size in its name, and this one does not";
    constexpr std::string_view remedy = "Rename it like DeviceType.A100_tp1_bs1.json";
    if (!isAlone)
        throw InputError(root.file(), "file name", cause, remedy);
    warnings.push_back(located(root.file(), "file name",
                               fmt::format("{}; it is read as \"GPU\" at tp 1 and batch 1. {}", cause, remedy)));
    return {.device = "GPU", .layerSeconds = {}, .layerMemoryBytes = {}};
}

/// Returns the layers' parameter bytes.
std::vector<double> readCell(const JsonNode& root, ProfileCell& cell, Warnings& warnings)
{
    const JsonNode model = root.at("model");
    const JsonNode times = root.at("execution_time");
    const Lists lists(root);
    const int layers = readLayerCount(model, lists, warnings);
    std::vector<double> parameterBytes = readPerLayer(lists.parameters, layers, maxLayerBytes, 1, warnings);
    cell.layerSeconds = readPerLayer(lists.times, layers, maxMs, secondsPerMs, warnings);
    cell.layerMemoryBytes = readPerLayer(lists.memory, layers, maxLayerBytes / bytesPerMiB, bytesPerMiB, warnings);
    cell.gapSeconds = readGapSeconds(times, cell.computeSeconds(), warnings);
    cell.dataLoadingSeconds = secondsOrZero(times, "batch_generator_time_ms");
    cell.optimizerSeconds = secondsPerMs * atEither(times, "optimizer_time_ms").number(0, maxMs);
    cell.layerNormSumSeconds = secondsOrZero(times, "layernorm_grads_all_reduce_time_ms");
    cell.embeddingSumSeconds = secondsOrZero(times, "embedding_grads_all_reduce_time_ms");
    // Metis's own generator marks nothing, but only its files have num_MHA_layers.
    cell.synthetic = root.flagOr("synthetic", model.mentions("num_MHA_layers"));

    // An iteration's time is measured by itself, and so only comes near its parts.
    checkTotal(times, "total_time_ms", cell.iterationSeconds() / secondsPerMs, 0.05, warnings);
    checkTotal(model.at("parameters"), "total_parameters_bytes",
               std::accumulate(parameterBytes.begin(), parameterBytes.end(), 0.0), 1e-3, warnings);
    checkTotal(root.at("execution_memory"), "total_memory_mb", cell.memoryBytes() / bytesPerMiB, 1e-3, warnings);
    return parameterBytes;
}

Model readShape(const JsonNode& node)
{
    Model model;
    const std::optional<JsonNode> name = node.find("model_name");
    model.name = name ? name->text() : "profiled model";
    model.source = "Layer profiles in Metis's format";
    model.hidden = node.countOr("hidden_size", assumedProfileHidden, 1, maxHidden);
    model.maxSequence = node.countOr("sequence_length", assumedProfileSequence, 1, maxSequenceLength);
    model.sequence = node.find("hidden_size") && node.find("sequence_length") ? model.maxSequence : 0;
    return model;
}

} // namespace

bool isMetisProfile(const JsonNode& root)
{
    return root.mentions("execution_time") || root.mentions("execution_memory");
}

std::vector<fs::path> metisProfilesIn(const fs::path& folder)
{
    std::vector<fs::path> files;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        if (cellFromName(entry.path()))
            files.push_back(entry.path());
    }
    if (error)
        throw InputError(folder.string(), {}, "cannot be listed: " + error.message(), "Check the permissions");
    std::ranges::sort(files);
    return files;
}

Model readMetisProfiles(std::span<const JsonNode> files, Warnings& warnings)
{
    Model model = readShape(files.front().at("model"));
    std::vector<double> parameterBytes;
    for (const JsonNode& root : files) {
        ProfileCell cell = namedCell(root, files.size() == 1, warnings);
        std::vector<double> own = readCell(root, cell, warnings);
        if (!parameterBytes.empty() && own != parameterBytes)
            root.at("model").fail("its layers differ from those in " + files.front().file(),
                                  "Keep the profiles of one model in a folder");
        parameterBytes = std::move(own);
        for (const ProfileCell& other : model.profiles) {
            if (lowercase(other.device) != lowercase(cell.device))
                continue;
            cell.device = other.device;
            if (other.tp == cell.tp && other.batch == cell.batch)
                root.fail("another file holds the same device, tp and batch size", "Remove one of the two");
        }
        model.profiles.push_back(std::move(cell));
    }
    setProfiledLayers(model, parameterBytes, files.front().at("model").numberOr("active_share", 1, 0, 1));
    sortCells(model.profiles);

    const auto repeats = [&](const ProfileCell& cell) { return repeatsMemory(model.profiles, cell.device); };
    if (const auto cell = std::ranges::find_if(model.profiles, repeats); cell != model.profiles.end())
        warnings.insert(warnings.begin(),
                        located(fs::path(files.front().file()).parent_path().string(), {},
                                fmt::format("every {} file lists the same memory, whatever its tp and batch; what "
                                            "Adam's state leaves of it is taken for activations",
                                            cell->device)));
    return model;
}

} // namespace shardscope
