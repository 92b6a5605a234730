#include "core/io/input.h"

#include "core/io/hf_config.h"
#include "core/io/measured_csv.h"
#include "core/io/metis_profiles.h"
#include "core/io/run_csv.h"
#include "core/io/scenario_file.h"
#include "core/io/text_file.h"
#include "core/scenario/text.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view knownFormats =
    "Open a Hugging Face config.json, a folder of layer profiles, a hostfile, a MAD-Max "
    "file, a DistIR grid CSV or a Shardscope scenario";

Contents readOwn(const JsonNode& root, OwnFormat format, Warnings& warnings)
{
    switch (format) {
    case OwnFormat::Model: return readModel(root, warnings);
    case OwnFormat::Device: return readDevice(root, warnings);
    case OwnFormat::Cluster: return readCluster(root, warnings);
    case OwnFormat::Stack: return readStack(root, warnings);
    case OwnFormat::Scenario: break;
    }
    return readScenario(root, warnings);
}

Contents readMadMax(const JsonNode& root, MadMaxFile file, Warnings& warnings)
{
    switch (file) {
    case MadMaxFile::Model: return readMadMaxModel(root, warnings);
    case MadMaxFile::System: return readMadMaxSystem(root);
    case MadMaxFile::Task: return readMadMaxTask(root);
    case MadMaxFile::Streams: break;
    }
    return readMadMaxStreams(root, warnings);
}

Contents readJson(const JsonNode& root, Warnings& warnings)
{
    if (root.isObject()) {
        if (const std::optional<OwnFormat> format = ownFormatOf(root))
            return readOwn(root, *format, warnings);
        if (const std::optional<MadMaxFile> file = madMaxFileOf(root))
            return readMadMax(root, *file, warnings);
        if (isMetisProfile(root))
            return readMetisProfiles({&root, 1}, warnings);
        if (isClusterfile(root))
            return readClusterfile(root);
        if (isHfConfig(root))
            return readHfConfig(root, warnings);
    }
    root.fail("is JSON, but of no known format", knownFormats);
}

Contents readFile(const fs::path& path, Warnings& warnings)
{
    const std::string text = readText(path);
    const std::string_view start = trimmed(text);
    if (start.empty())
        throw InputError(path.string(), {}, "the file is empty", knownFormats);
    if (start.starts_with('{') || start.starts_with('[') || start.starts_with("//") || start.starts_with("/*"))
        return readJson(JsonNode::parse(text, path.string()), warnings);
    if (isMeasuredCsv(text))
        return readMeasuredCsv(text, path.string(), warnings);
    if (isRunCsv(text))
        return readRunCsv(text, path.string(), warnings);
    if (isHostfile(text))
        return readHostfile(text, path.string());
    throw InputError(path.string(), "line 1", "is neither JSON nor a table with known columns", knownFormats);
}

Contents readFolder(const fs::path& folder, Warnings& warnings)
{
    std::vector<JsonNode> profiles;
    for (const fs::path& file : metisProfilesIn(folder))
        profiles.push_back(JsonNode::parse(readText(file), file.string()));
    if (!profiles.empty())
        return readMetisProfiles(profiles, warnings);
    if (std::error_code error; fs::is_regular_file(folder / "config.json", error))
        return readFile(folder / "config.json", warnings);
    throw InputError(folder.string(), {}, "the folder holds no layer profiles and no config.json",
                     "Choose a folder with files named like DeviceType.A100_tp1_bs1.json");
}

bool mergeProfiles(Input& into, const Input& from)
{
    auto* model = std::get_if<Model>(&into.contents);
    const auto* more = std::get_if<Model>(&from.contents);
    if (model == nullptr || more == nullptr || more->profiles.size() != 1 || more->layers != model->layers)
        return false;
    const ProfileCell& cell = more->profiles.front();
    if (findCell(model->profiles, cell.device, cell.tp, cell.batch) != nullptr)
        return false;
    model->profiles.push_back(cell);
    sortCells(model->profiles);
    into.warnings.insert(into.warnings.end(), from.warnings.begin(), from.warnings.end());
    return true;
}

} // namespace

Input readInput(const fs::path& path)
{
    Warnings warnings;
    std::error_code error;
    Contents contents = fs::is_directory(path, error) ? readFolder(path, warnings) : readFile(path, warnings);
    return {path.string(), std::move(contents), std::move(warnings)};
}

std::vector<Input> readInputs(std::span<const std::string> paths)
{
    std::vector<Input> inputs;
    for (const std::string& path : paths) {
        Input input = readInput(path);
        if (inputs.empty() || !mergeProfiles(inputs.back(), input))
            inputs.push_back(std::move(input));
    }
    joinHosts(inputs, false);
    return inputs;
}

void joinHosts(std::vector<Input>& inputs, bool looksBeside)
{
    const auto hosts = std::find_if(inputs.rbegin(), inputs.rend(), holds<HostList>);
    if (hosts == inputs.rend())
        return;
    std::optional<Input> types;
    const fs::path beside = fs::path(hosts->path).replace_filename("clusterfile.json");
    if (const auto named = std::find_if(inputs.rbegin(), inputs.rend(), holds<HostTypes>); named != inputs.rend())
        types = *named;
    else if (std::error_code absent; looksBeside && fs::is_regular_file(beside, absent))
        types = readInput(beside);
    if (!types || !holds<HostTypes>(*types))
        return;
    hosts->contents =
        clusterOf(std::get<HostList>(hosts->contents), std::get<HostTypes>(types->contents), hosts->warnings);
    std::erase_if(inputs, holds<HostTypes>);
}

std::string_view kindOf(const Contents& contents)
{
    if (const auto* model = std::get_if<Model>(&contents); model != nullptr && !model->profiles.empty())
        return "profiles";
    constexpr std::array<std::string_view, std::variant_size_v<Contents>> kinds{
        "scenario", "model", "cluster",  "device",   "stack",       "runs",   "measured",
        "cluster",  "task",  "timeline", "hostfile", "clusterfile", "cluster"};
    return kinds[contents.index()];
}

std::string describeKind(const Contents& contents)
{
    const std::string_view kind = kindOf(contents);
    if (kind == "profiles")
        return "layer profiles";
    if (std::holds_alternative<FlatSystem>(contents))
        return "a MAD-Max system";
    if (kind == "clusterfile")
        return "a Metis cluster file";
    if (kind == "measured")
        return "a table of measured runs";
    return fmt::format("a {}", kind == "runs" ? "table of runs" : kind);
}

std::string profileAssumptions(bool hiddenAssumed, bool sequenceAssumed)
{
    std::vector<std::string> assumed;
    if (hiddenAssumed)
        assumed.push_back(fmt::format("a hidden size of {}", assumedProfileHidden));
    if (sequenceAssumed)
        assumed.push_back(fmt::format("a sequence of {}", assumedProfileSequence));
    return fmt::format("layer profiles state no width or length; assuming {}", joined(assumed, " and "));
}

} // namespace shardscope
