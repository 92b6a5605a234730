#include "core/io/input.h"

#include "core/analysis/sources.h"
#include "core/io/calibration_file.h"
#include "core/io/hf_config.h"
#include "core/io/measured_csv.h"
#include "core/io/metis_profiles.h"
#include "core/io/run_csv.h"
#include "core/io/scenario_file.h"
#include "core/io/study_text.h"
#include "core/io/text_file.h"
#include "core/scenario/text.h"

#include <fmt/core.h>

#include <set>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view knownFormats =
    "Open a Hugging Face config.json, a folder of layer profiles, a hostfile, a MAD-Max "
    "file, a CSV of results, Papaya's benchmarks, a study or a Shardscope scenario";

Contents readOwn(const JsonNode& root, OwnFormat format, Warnings& warnings)
{
    switch (format) {
    case OwnFormat::Model: return readModel(root, warnings);
    case OwnFormat::Device: return readDevice(root, warnings);
    case OwnFormat::Cluster: return readCluster(root, warnings);
    case OwnFormat::Stack: return readStack(root, warnings);
    case OwnFormat::Calibration: return readCalibration(root, warnings);
    case OwnFormat::Study: return StudyText{root};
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
        if (isDistirCalibration(root))
            return readDistirCalibration(root, warnings);
        if (isClusterfile(root))
            return readClusterfile(root);
        if (isHfConfig(root))
            return readHfConfig(root, warnings);
    }
    root.fail("is JSON, but of no known format", knownFormats);
}

/// One map may be given for several files, of which only some are foreign.
const ColumnMap& columnsFor(std::string_view text, const ColumnMap& columns)
{
    static const ColumnMap none;
    return columns.empty() || (isRunCsv(text) && !namesAll(text, columns)) ? none : columns;
}

Contents readFile(const fs::path& path, const ColumnMap& givenColumns, Warnings& warnings)
{
    const std::string file = path.string();
    TextPieces pieces(path);
    const std::string_view start = pieces.next();
    if (isPapayaFile(start, path))
        return readPapaya({&path, 1}, path, warnings);
    const std::string_view words = trimmed(start);
    if (words.starts_with('{') || words.starts_with('[') || words.starts_with("//") || words.starts_with("/*"))
        return readJson(JsonNode::parse(std::move(pieces).rest(), file), warnings);
    if (isStudyText(start, path))
        return StudyText{parseStudyText(std::move(pieces).rest(), file, warnings)};
    if (isMeasuredCsv(start))
        return readMeasuredCsv(std::move(pieces).rest(), file, warnings);
    if (const ColumnMap& columns = columnsFor(start, givenColumns); isRunCsv(start, columns))
        return readRunCsv(start, file, warnings, columns, {[&pieces] { return pieces.next(); }, pieces.timesRead()});

    const std::string text = std::move(pieces).rest();
    if (trimmed(text).empty())
        throw InputError(file, {}, "the file is empty", knownFormats);
    if (isHostfile(text))
        return readHostfile(text, file);
    if (std::optional<TableGlimpse> glimpse = glimpseOf(text))
        throw UnknownColumns(
            file, "line 1",
            givenColumns.empty()
                ? "is a table, but not with known columns"
                : fmt::format("has too few of the columns that are named, such as \"{}\"", givenColumns.front().header),
            std::move(*glimpse));
    throw InputError(file, "line 1", "is neither JSON nor a table with known columns", knownFormats);
}

/// Other tables, such as the numbers of a figure, are passed over.
std::optional<RunTable> readResultsIn(const fs::path& folder, const ColumnMap& columns, Warnings& warnings)
{
    std::set<fs::path> files;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        if (lowercase(entry.path().extension().string()) == ".csv" && entry.is_regular_file(error))
            files.insert(entry.path());
    }
    std::optional<RunTable> all;
    for (const fs::path& file : files) {
        try {
            Warnings own;
            Contents contents = readFile(file, columns, own);
            if (auto* table = std::get_if<RunTable>(&contents))
                appendRuns(all ? *all : all.emplace(), std::move(*table));
            warnings.insert(warnings.end(), own.begin(), own.end());
        } catch (const UnknownColumns&) {
            warnings.push_back(located(file.string(), {}, "is no table of runs, and is left out"));
        }
    }
    if (all)
        all->name = (folder.has_filename() ? folder : folder.parent_path()).filename().string();
    return all;
}

Contents readFolder(const fs::path& folder, const ColumnMap& columns, Warnings& warnings)
{
    std::vector<JsonNode> profiles;
    for (const fs::path& file : metisProfilesIn(folder))
        profiles.push_back(JsonNode::parse(readText(file), file.string()));
    if (!profiles.empty())
        return readMetisProfiles(profiles, warnings);
    if (std::error_code error; fs::is_regular_file(folder / "config.json", error))
        return readFile(folder / "config.json", {}, warnings);
    if (const std::vector<fs::path> files = papayaFilesIn(folder); !files.empty())
        return readPapaya(files, folder, warnings);
    if (std::optional<RunTable> results = readResultsIn(folder, columns, warnings))
        return std::move(*results);
    throw InputError(folder.string(), {}, "the folder holds no layer profiles, config.json, benchmarks or results",
                     "Choose a folder with files named like DeviceType.A100_tp1_bs1.json or speed_results.json");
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

RunTable* runsIn(Input& input)
{
    auto* benchmarks = std::get_if<Benchmarks>(&input.contents);
    return benchmarks != nullptr ? &benchmarks->table : std::get_if<RunTable>(&input.contents);
}

Input readInput(const fs::path& path, const ColumnMap& columns)
{
    Warnings warnings;
    std::error_code error;
    Contents contents =
        fs::is_directory(path, error) ? readFolder(path, columns, warnings) : readFile(path, columns, warnings);
    return {path.string(), std::move(contents), std::move(warnings)};
}

std::vector<Input> readInputs(std::span<const std::string> paths, const ColumnMap& columns)
{
    return readInputs(paths, [&](const std::string&) { return columns; });
}

std::vector<Input> readInputs(std::span<const std::string> paths,
                              const std::function<ColumnMap(const std::string& path)>& columnsOf)
{
    std::vector<Input> inputs;
    for (const std::string& path : paths) {
        Input input = readInput(path, columnsOf(path));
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
        "scenario", "model",    "cluster",  "device",      "stack",   "runs",       "measured",    "cluster",
        "task",     "timeline", "hostfile", "clusterfile", "cluster", "benchmarks", "calibration", "study"};
    return kinds[contents.index()];
}

std::string describeKind(const Contents& contents)
{
    const std::string_view kind = kindOf(contents);
    if (kind == "profiles")
        return "layer profiles";
    if (std::holds_alternative<FlatSystem>(contents))
        return "a MAD-Max system";
    if (kind == "benchmarks")
        return "Papaya's benchmarks";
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
