#include "core/open/input.h"

#include "core/base/text.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/formats/huggingface/hf_config.h"
#include "core/formats/metis/metis_profiles.h"
#include "core/formats/nccl/nccl_log.h"
#include "core/formats/study/study_text.h"
#include "core/formats/tables/measured_csv.h"
#include "core/formats/tables/run_csv.h"
#include "core/presets/calibration_file.h"
#include "core/presets/scenario_file.h"
#include "core/syntax/plain_lines.h"
#include "core/syntax/text_file.h"
#include "core/trainers/deepspeed/config.h"
#include "core/trainers/megatron/log.h"
#include "core/trainers/torchtitan/config.h"

#include <fmt/core.h>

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
        if (root.mentions("log_history"))
            root.fail("is the trainer_state.json of Transformers' Trainer, which is not read",
                      "Open the model's config.json, or the run's DeepSpeed config");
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

/// What trainers and benchmarks read and print. These can begin with anything.
std::optional<Contents> readToolText(std::string_view text, const fs::path& path, Warnings& warnings)
{
    const std::string file = path.string();
    if (contains(text, "#SBATCH --array"))
        throw InputError(file, {}, "is an array of several runs", "Open the log of one of them");
    if (isMegatronLog(text))
        return readMegatronLog(text, file, warnings);
    if (contains(text, "[titan] "))
        throw InputError(file, {}, "is a log of torchtitan's, which is not read",
                         "Open the run's script or TOML, or a profiler trace of it");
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

Contents readFile(const fs::path& path, const ColumnMap& givenColumns, Warnings& warnings, Attachments* attachments)
{
    const std::string file = path.string();
    TextPieces pieces(path);
    const std::string_view start = pieces.next();
    if (isPapayaFile(start, path))
        return readPapaya({&path, 1}, path, warnings);
    const std::string_view words = trimmed(start);
    if (words.starts_with("```"))
        throw InputError(file, "line 1", "is within a Markdown fence", "Remove the lines with ```");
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
    const std::string lines = plainLinesOf(text, file);
    if (std::optional<Contents> contents = readToolText(lines, path, warnings))
        return std::move(*contents);
    if (trimmed(text).starts_with('['))
        return readJsonText(std::move(text), file, warnings);
    if (isHostfile(lines))
        return readHostfile(lines, file);
    if (std::optional<TableGlimpse> glimpse = glimpseOf(text))
        throw UnknownColumns(
            file, "line 1",
            givenColumns.empty()
                ? "is a table, but not with known columns"
                : fmt::format("has too few of the columns that are named, such as \"{}\"", givenColumns.front().header),
            std::move(*glimpse));
    throw InputError(file, "line 1", "is neither JSON nor a table with known columns", knownFormats);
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
