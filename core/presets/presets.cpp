#include "core/presets/presets.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/plan/validity.h"
#include "core/presets/preset_nodes.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

#include <cstdlib>
#include <map>
#include <mutex>

namespace shardscope {

namespace {

namespace fs = std::filesystem;

std::string folderOf(OwnFormat format)
{
    return fmt::format("{}s", labelOf(format));
}

std::vector<fs::path> userFiles(OwnFormat format)
{
    return userPresetFiles(folderOf(format), {".json"});
}

std::string nameOf(const fs::path& file)
{
    return lowercase(file.stem().string());
}

/// Pads each number with zeros, so that "8b" sorts before "70b".
std::string naturalKey(std::string_view name)
{
    constexpr std::string_view digits = "0123456789";
    constexpr std::size_t width = 10;
    std::string key;
    while (!name.empty()) {
        const std::size_t length = std::min(name.find_first_not_of(digits), name.size());
        if (length > 0)
            key.append(width - std::min(width, length), '0');
        key.append(name.substr(0, std::max<std::size_t>(length, 1)));
        name.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return key;
}

template <class Part>
Part load(OwnFormat format, std::string_view name, Part (*read)(const JsonNode&, Warnings&))
{
    const std::optional<JsonNode> node = findPreset(format, name);
    if (!node)
        throw InputError({}, name, fmt::format("there is no such {} preset", labelOf(format)),
                         presetAdvice(format, name));
    Warnings unreported;
    return read(*node, unreported);
}

/// Each is parsed once, when it is first asked for.
JsonNode parsed(const EmbeddedFile& file)
{
    static std::mutex mutex;
    static std::map<std::string_view, JsonNode> known;
    const std::scoped_lock lock(mutex);
    if (!known.contains(file.path))
        known.emplace(file.path, JsonNode::parse(file.text, std::string(file.path)));
    return known.at(file.path);
}

const EmbeddedFile* embeddedFileAt(std::string_view path)
{
    return firstWhere(embeddedFiles(), [&](const EmbeddedFile& file) { return file.path == path; });
}

/// A built-in stack also goes by the names of its frameworks, such as "fsdp".
std::optional<JsonNode> stackCalled(std::string_view name)
{
    for (const EmbeddedFile& file : embeddedFiles()) {
        if (fs::path(file.path).parent_path() != folderOf(OwnFormat::Stack))
            continue;
        JsonNode root = parsed(file);
        const std::string frameworks = root.textOr("frameworks");
        for (const std::string_view pattern : split(frameworks, ',')) {
            if (!name.empty() && trimmed(pattern.substr(0, pattern.find('*'))) == name)
                return root;
        }
    }
    return std::nullopt;
}

bool isProfiledOn(const Model& model, const Cluster& cluster)
{
    return std::ranges::all_of(cluster.groups,
                               [&](const NodeGroup& group) { return isProfiled(model.profiles, group.device.name); });
}

} // namespace

fs::path userPresetFolder()
{
    if (const char* folder = std::getenv("SHARDSCOPE_PROFILES"))
        return folder;
    const char* data = std::getenv("XDG_DATA_HOME");
    const char* home = std::getenv("HOME");
    return (data != nullptr ? fs::path(data) : fs::path(home != nullptr ? home : "/") / ".local/share") /
           "shardscope/profiles";
}

std::vector<fs::path> userPresetFiles(std::string_view folder, std::initializer_list<std::string_view> extensions)
{
    std::vector<fs::path> files;
    std::error_code absent;
    for (const fs::directory_entry& entry : fs::directory_iterator(userPresetFolder() / folder, absent)) {
        if (hasItem(extensions, entry.path().extension().string()))
            files.push_back(entry.path());
    }
    std::ranges::sort(files);
    return files;
}

std::vector<std::string> presetNames(OwnFormat format)
{
    std::vector<std::string> names = mapped(userFiles(format), [&](const fs::path& file) { return nameOf(file); });
    for (const EmbeddedFile& file : embeddedFiles()) {
        if (fs::path(file.path).parent_path() == folderOf(format))
            names.push_back(nameOf(file.path));
    }
    std::ranges::sort(names, {}, naturalKey);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return names;
}

std::optional<JsonNode> findPreset(OwnFormat format, std::string_view name)
{
    const std::string wanted = lowercase(trimmed(name));
    for (const fs::path& file : userFiles(format)) {
        if (nameOf(file) != wanted)
            continue;
        JsonNode root = JsonNode::parse(readText(file), file.string());
        if (ownFormatOf(root) != format)
            root.fail(fmt::format("is not a {} preset", labelOf(format)),
                      fmt::format("Give it \"format\": \"{}\"", keyOf(format)));
        return root;
    }
    const std::string path = fmt::format("{}/{}.json", folderOf(format), wanted);
    if (const EmbeddedFile* file = embeddedFileAt(path))
        return parsed(*file);
    return format == OwnFormat::Stack ? stackCalled(wanted) : std::nullopt;
}

std::string presetAdvice(OwnFormat format, std::string_view name)
{
    const std::optional<std::string> meant = nearestWord(name, presetNames(format));
    return fmt::format("{}`shardscope list {}` shows the presets",
                       meant ? fmt::format("Did you mean {}? ", *meant) : "", folderOf(format));
}

Model modelPreset(std::string_view name)
{
    return load(OwnFormat::Model, name, readModel);
}

Device devicePreset(std::string_view name)
{
    return load(OwnFormat::Device, name, readDevice);
}

Cluster clusterPreset(std::string_view name)
{
    return load(OwnFormat::Cluster, name, readCluster);
}

Stack stackPreset(std::string_view name)
{
    return load(OwnFormat::Stack, name, readStack);
}

Scenario exampleScenario()
{
    Scenario scenario;
    scenario.model = modelPreset("llama-3.1-70b");
    scenario.cluster = clusterPreset(defaultClusterName);
    scenario.stack = stackPreset(defaultStackName);
    scenario.strategy = {.dp = 4, .tp = 4, .pp = 4, .sequenceParallel = true, .zero = Zero::Optimizer};
    scenario.strategy.recompute = Recompute::Selective;
    scenario.workload = {.globalBatch = 64, .sequence = 4096};
    scaleTo(scenario.cluster, 64);
    return scenario;
}

std::optional<Cluster> profiledClusterFor(const Model& model, Cluster preferred)
{
    if (model.profiles.empty() || isProfiledOn(model, preferred))
        return preferred;
    for (const std::string& name : presetNames(OwnFormat::Cluster)) {
        Cluster cluster = clusterPreset(name);
        if (isProfiledOn(model, cluster)) {
            scaleTo(cluster, deviceCount(preferred));
            return cluster;
        }
    }
    const std::optional<Device> device = deviceCalled(model.profiles.front().device);
    if (!device || !isProfiled(model.profiles, device->name))
        return std::nullopt;
    Cluster cluster{device->name, "Nodes of a device preset.", {nodesWith(*device)}};
    scaleTo(cluster, deviceCount(preferred));
    return cluster;
}

Cluster clusterFor(const Model& model, Cluster preferred, Warnings& warnings)
{
    if (std::optional<Cluster> known = profiledClusterFor(model, preferred))
        return std::move(*known);
    const std::string& device = model.profiles.front().device;
    warnings.push_back(
        fmt::format("no preset is of the {}, so it keeps the memory and links of {}; edit the cluster to state its own",
                    device, preferred.name));
    for (NodeGroup& group : preferred.groups) {
        group.device.name = device;
        group.device.ratesAreKnown = false;
    }
    return preferred;
}

Stack madMaxStackFor(const Model& model)
{
    return stackPreset(anyBlock(model, &BlockTraits::readsImages) ? "madmax-vit" : "madmax");
}

std::string_view embeddedText(std::string_view path)
{
    const EmbeddedFile* file = embeddedFileAt(path);
    return file != nullptr ? file->text : std::string_view();
}

Scenario withPricing(Scenario scenario, Pricing pricing)
{
    if (pricing == scenario.stack.pricing())
        return scenario;
    const bool wasValid = isValid(scenario);
    scenario.stack = pricing == Pricing::Flat ? madMaxStackFor(scenario.model) : stackPreset(defaultStackName);
    if (wasValid && !isValid(scenario)) {
        scenario.stack.name += " (fractional shards)";
        scenario.stack.fractionalShards = true;
    }
    return scenario;
}

} // namespace shardscope
