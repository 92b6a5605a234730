#include "core/io/input.h"

#include "core/analysis/sources.h"
#include "core/io/calibration_file.h"
#include "core/io/chrome_trace.h"
#include "core/io/deepspeed_config.h"
#include "core/io/hf_config.h"
#include "core/io/measured_csv.h"
#include "core/io/megatron_log.h"
#include "core/io/metis_profiles.h"
#include "core/io/nccl_log.h"
#include "core/io/run_csv.h"
#include "core/io/scenario_file.h"
#include "core/io/study_text.h"
#include "core/io/text_file.h"
#include "core/io/torchtitan_config.h"
#include "core/scenario/text.h"

#include <fmt/core.h>

#include <set>
#include <sstream>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view knownFormats =
    "Open a Hugging Face config.json, a folder of layer profiles, a hostfile, a MAD-Max "
    "file, a CSV of results, Papaya's benchmarks, a study, a trainer's config or log, a Chrome trace, the output of "
    "nccl-tests or a Shardscope scenario";

Contents readOwn(const JsonNode& root, OwnFormat format, Warnings& warnings, Attachments* attachments)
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
    Scenario scenario = readScenario(root, warnings);
    if (attachments != nullptr)
        *attachments = readAttachments(root, scenario, warnings);
    return scenario;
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

Contents readJson(const JsonNode& root, Warnings& warnings, Attachments* attachments)
{
    if (root.isObject()) {
        if (const std::optional<OwnFormat> format = ownFormatOf(root))
            return readOwn(root, *format, warnings, attachments);
        if (const std::optional<MadMaxFile> file = madMaxFileOf(root))
            return readMadMax(root, *file, warnings);
        if (isMetisProfile(root))
            return readMetisProfiles({&root, 1}, warnings);
        if (isDistirCalibration(root))
            return readDistirCalibration(root, warnings);
        if (isDeepSpeedConfig(root))
            return readDeepSpeedConfig(root, warnings);
        if (isClusterfile(root))
            return readClusterfile(root);
        if (isHfConfig(root))
            return readHfConfig(root, warnings);
    }
    root.fail("is JSON, but of no known format", knownFormats);
}

/// A trace comes this way only from a pipe, in UTF-16, or with its events far down.
Contents readJsonText(std::string text, const std::string& file, Warnings& warnings, Attachments* attachments = nullptr)
{
    if (!isChromeTrace(text))
        return readJson(JsonNode::parse(text, file), warnings, attachments);
    std::istringstream in(std::move(text));
    return readChromeTrace(in, file, warnings);
}

/// Without a terminal's colour codes, with spaces for non-breaking ones, and with "\n" for each end of a line.
std::string plainLinesOf(std::string_view text)
{
    std::string plain;
    plain.reserve(text.size());
    while (!text.empty()) {
        std::size_t taken = 1;
        if (text.starts_with("\x1b[")) {
            taken = std::min(text.find_first_not_of("0123456789;", 2), text.size() - 1) + 1;
        } else if (text.starts_with("\u00a0")) {
            plain += ' ';
            taken = 2;
        } else if (!text.starts_with("\r\n")) {
            plain += text.front() == '\r' ? '\n' : text.front();
        }
        text.remove_prefix(taken);
    }
    return plain;
}

/// What trainers and benchmarks read and print. These can begin with anything.
std::optional<Contents> readToolText(std::string_view text, const fs::path& path, Warnings& warnings)
{
    const std::string file = path.string();
    if (contains(text, "#SBATCH --array"))
        throw InputError(file, {}, "is an array of several runs", "Open the log of one of them");
    if (isMegatronLog(text))
        return readMegatronLog(text, file, warnings);
    if (isNcclLog(text))
        return readNcclLog(text, file, warnings);
    if (isTorchtitanToml(text, path))
        return readTorchtitanToml(text, file, warnings);
    if (isTorchtitanScript(text))
        return readTorchtitanScript(text, file, warnings);
    if (isMegatronScript(text))
        return readMegatronScript(text, file, warnings);
    return std::nullopt;
}

/// One map may be given for several files, of which only some are foreign.
const ColumnMap& columnsFor(std::string_view text, const ColumnMap& columns)
{
    static const ColumnMap none;
    return columns.empty() || (isRunCsv(text) && !namesAll(text, columns)) ? none : columns;
}

Contents readFile(const fs::path& path, const ColumnMap& givenColumns, Warnings& warnings,
                  Attachments* attachments = nullptr)
{
    const std::string file = path.string();
    TextPieces pieces(path);
    const std::string_view start = pieces.next();
    if (isPapayaFile(start, path))
        return readPapaya({&path, 1}, path, warnings);
    const std::string_view words = trimmed(start);
    if (words.starts_with('{') || words.starts_with("//") || words.starts_with("/*"))
        return readJsonText(std::move(pieces).rest(), file, warnings, attachments);
    if (isStudyText(start, path))
        return StudyText{parseStudyText(std::move(pieces).rest(), file, warnings)};
    if (isMeasuredCsv(start))
        return readMeasuredCsv(std::move(pieces).rest(), file, warnings);
    if (const ColumnMap& columns = columnsFor(start, givenColumns); isRunCsv(start, columns))
        return readRunCsv(start, file, warnings, columns, {[&pieces] { return pieces.next(); }, pieces.timesRead()});

    std::string text = std::move(pieces).rest();
    if (trimmed(text).empty())
        throw InputError(file, {}, "the file is empty", knownFormats);
    if (std::optional<Contents> contents = readToolText(plainLinesOf(text), path, warnings))
        return std::move(*contents);
    if (trimmed(text).starts_with('['))
        return readJsonText(std::move(text), file, warnings);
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

std::set<fs::path> filesIn(const fs::path& folder, std::initializer_list<std::string_view> extensions)
{
    std::set<fs::path> files;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        if (std::ranges::count(extensions, lowercase(entry.path().extension().string())) > 0 &&
            entry.is_regular_file(error))
            files.insert(entry.path());
    }
    return files;
}

/// The progress of one of several files, as a part of the whole.
Progress partOf(const Progress& whole, std::size_t part, std::size_t parts)
{
    return [&whole, part, parts](std::size_t done, std::size_t total) {
        return !whole || whole(part * total + done, parts * total);
    };
}

/// The first trace takes in those of its job's other ranks.
void joinRanks(std::vector<Input>& inputs)
{
    const auto first = std::ranges::find_if(inputs, holds<Trace>);
    if (first == inputs.end())
        return;
    std::vector<Trace> ranks;
    ranks.push_back(std::move(std::get<Trace>(first->contents)));
    for (auto input = std::next(first); input != inputs.end();) {
        auto* trace = std::get_if<Trace>(&input->contents);
        if (trace == nullptr ||
            !std::ranges::all_of(ranks, [&](const Trace& rank) { return areOfOneJob(rank, *trace); })) {
            ++input;
            continue;
        }
        ranks.push_back(std::move(*trace));
        first->warnings.insert(first->warnings.end(), input->warnings.begin(), input->warnings.end());
        input = inputs.erase(input);
    }
    first->contents = ranks.size() > 1 ? joinedRanks(std::move(ranks), first->warnings) : std::move(ranks.front());
}

std::optional<Contents> readTracesIn(const fs::path& folder, Warnings& warnings, const Progress& progress)
{
    std::set<fs::path> files = filesIn(folder, {".json", ".gz"});
    std::erase_if(files, [](const fs::path& file) {
        return !contains(file.filename().string(), ".json") || !beginsLikeChromeTrace(file);
    });
    std::vector<Input> traces;
    for (const fs::path& file : files) {
        Warnings own;
        Trace trace = readChromeTrace(file, own, partOf(progress, traces.size(), files.size()));
        traces.push_back({file.string(), std::move(trace), std::move(own)});
    }
    joinRanks(traces);
    if (traces.empty())
        return std::nullopt;
    warnings = std::move(traces.front().warnings);
    for (const Input& other : std::span(traces).subspan(1))
        warnings.push_back(located(other.path, {}, "is no further rank of the first trace's job, and is left out"));
    return std::move(traces.front().contents);
}

/// Other tables, such as the numbers of a figure, are passed over.
std::optional<RunTable> readResultsIn(const fs::path& folder, const ColumnMap& columns, Warnings& warnings)
{

    std::optional<RunTable> all;
    for (const fs::path& file : filesIn(folder, {".csv"})) {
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
        all->name = lastNameOf(folder);
    return all;
}

Contents readFolder(const fs::path& folder, const ColumnMap& columns, Warnings& warnings, const Progress& progress)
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
    if (std::optional<Contents> traces = readTracesIn(folder, warnings, progress))
        return std::move(*traces);
    throw InputError(folder.string(), {},
                     "the folder holds no layer profiles, config.json, benchmarks, results or traces",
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

Input readInput(const fs::path& path, const ColumnMap& columns, const Progress& progress)
{
    Input input{path.string(), {}, {}};
    if (std::error_code error; fs::is_directory(path, error))
        input.contents = readFolder(path, columns, input.warnings, progress);
    else if (beginsLikeChromeTrace(path))
        input.contents = readChromeTrace(path, input.warnings, progress);
    else
        input.contents = readFile(path, columns, input.warnings, &input.attachments);
    return input;
}

std::vector<Input> readInputs(std::span<const std::string> paths, const ColumnMap& columns, const Progress& progress)
{
    return readInputs(paths, [&](const std::string&) { return columns; }, progress);
}

std::vector<Input> readInputs(std::span<const std::string> paths,
                              const std::function<ColumnMap(const std::string& path)>& columnsOf,
                              const Progress& progress)
{
    std::vector<Input> inputs;
    for (std::size_t index = 0; const std::string& path : paths) {
        Input input = readInput(path, columnsOf(path), partOf(progress, index++, paths.size()));
        if (inputs.empty() || !mergeProfiles(inputs.back(), input))
            inputs.push_back(std::move(input));
    }
    joinRanks(inputs);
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
    if (const auto* config = std::get_if<RunConfig>(&contents); config != nullptr && config->logged)
        return "runs";
    constexpr std::array<std::string_view, std::variant_size_v<Contents>> kinds{
        "scenario", "model",      "cluster",     "device",   "stack",    "runs",
        "measured", "cluster",    "task",        "timeline", "hostfile", "clusterfile",
        "cluster",  "benchmarks", "calibration", "study",    "config",   "collectives"};
    return kinds[contents.index()];
}

std::string describeKind(const Contents& contents)
{
    const std::string_view kind = kindOf(contents);
    if (kind == "profiles")
        return "layer profiles";
    if (std::holds_alternative<FlatSystem>(contents))
        return "a MAD-Max system";
    if (const auto* config = std::get_if<RunConfig>(&contents))
        return fmt::format("{} {}", config->logged ? "a run of" : "settings for", labelOf(config->trainer));
    if (kind == "collectives")
        return "the output of nccl-tests";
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
