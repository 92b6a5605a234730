#include "core/open/formats.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/calculon/calculon.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/formats/huggingface/hf_config.h"
#include "core/formats/metis/metis_profiles.h"
#include "core/formats/study/study_text.h"
#include "core/formats/tables/run_csv.h"
#include "core/open/hub_models.h"
#include "core/presets/scenario_file.h"
#include "core/syntax/json_parsing.h"
#include "core/syntax/pass_order_csv.h"
#include "core/syntax/text_file.h"
#include "core/trainers/readers.h"

#include <sstream>

namespace shardscope {
namespace {

/// The Trainer logs NaN for a step that overflowed. The text keeps its length, so that errors name the right column.
std::string withNullForNaN(std::string json)
{
    constexpr std::string_view notANumber = ": NaN";
    for (std::size_t at = json.find(notANumber); at != std::string::npos; at = json.find(notANumber, at))
        json.replace(at, notANumber.size(), ":null");
    return json;
}

// Most readers have one of two shapes, and these make a row of them.

template <auto Recognises>
bool jsonThat(SourceText& source)
{
    return source.object() != nullptr && static_cast<bool>(Recognises(*source.object()));
}

template <auto Read>
void fromJson(SourceText& source, Input& input)
{
    input.contents = Read(*source.object(), input.warnings);
}

template <auto Recognises>
bool linesThat(SourceText& source)
{
    return !source.isJson() && Recognises(source.lines());
}

template <auto Read>
void fromLines(SourceText& source, Input& input)
{
    input.contents = Read(source.lines(), source.file(), input.warnings);
}

JobContext jobContextOf(const SourceText& source)
{
    return {source.hints.values, source.hints.settings, [&source](const std::string& name, Warnings& warnings) {
                return findModelNamed(name, source.file(), source.hints.family, warnings);
            }};
}

template <auto Read>
void fromScript(SourceText& source, Input& input)
{
    input.contents = Read(source.lines(), source.file(), jobContextOf(source), input.warnings);
}

/// Its first line that is no comment has a key.
bool beginsLikeYaml(std::string_view text)
{
    for (const std::string_view whole : split(text, '\n')) {
        const std::string_view line = trimmed(whole);
        if (!line.empty() && !line.starts_with('#'))
            return line == "---" || line.starts_with("%YAML") || wordsOf(line).front().ends_with(':');
    }
    return false;
}

void readOwn(SourceText& source, Input& input)
{
    const JsonNode& root = *source.object();
    switch (ownFormatOf(root).value_or(OwnFormat::Scenario)) {
    case OwnFormat::Model: input.contents = readModel(root, input.warnings); break;
    case OwnFormat::Device: input.contents = readDevice(root, input.warnings); break;
    case OwnFormat::Cluster: input.contents = readCluster(root, input.warnings); break;
    case OwnFormat::Stack: input.contents = readStack(root, input.warnings); break;
    case OwnFormat::Calibration: input.contents = readCalibration(root, input.warnings); break;
    case OwnFormat::Study: input.contents = StudyText{root}; break;
    case OwnFormat::Scenario:
        input.contents = readScenario(root, input.warnings);
        input.attachments = readAttachments(root, std::get<Scenario>(input.contents), input.warnings);
    }
}

Contents readMadMax(const JsonNode& root, Warnings& warnings)
{
    switch (madMaxFileOf(root).value_or(MadMaxFile::Streams)) {
    case MadMaxFile::Model: return readMadMaxModel(root, warnings);
    case MadMaxFile::System: return readMadMaxSystem(root);
    case MadMaxFile::Task: return readMadMaxTask(root);
    case MadMaxFile::Streams: break;
    }
    return readMadMaxStreams(root, warnings);
}

/// One map may be given for several files, of which only some are foreign.
const ColumnMap& columnsFor(const SourceText& source)
{
    static const ColumnMap none;
    const ColumnMap& columns = source.hints.columns;
    return columns.empty() || (isRunCsv(source.start()) && !namesAll(source.start(), columns)) ? none : columns;
}

constexpr auto formatTable = std::to_array<Format>({
    {"Papaya's benchmarks", "*.json", [](SourceText& source) { return isPapayaFile(source.start(), source.path); },
     [](SourceText& source, Input& input) {
         input.contents = readPapaya({&source.path, 1}, source.path, input.warnings);
     }},
    {{},
     {},
     [](SourceText& source) { return trimmed(source.start()).starts_with("```"); },
     [](SourceText& source, Input&) {
         throw InputError(source.file(), "line 1", "is within a Markdown fence", "Remove the lines with ```");
     }},
    // A trace comes this way only from a pipe, in UTF-16, or with its events far down. Others are streamed.
    {"a Chrome trace", "*.json *.gz",
     [](SourceText& source) {
         return (source.isJson() || trimmed(source.start()).starts_with('[')) && isChromeTrace(source.text);
     },
     [](SourceText& source, Input& input) {
         std::istringstream in(std::move(source.text));
         input.contents = readChromeTrace(in, source.file(), input.warnings);
     }},

    {"a Shardscope file", "*.json", jsonThat<ownFormatOf>, readOwn},
    {"a MAD-Max file", "*.json", jsonThat<madMaxFileOf>, fromJson<readMadMax>},
    {"layer profiles", "*.json", jsonThat<isMetisProfile>,
     [](SourceText& source, Input& input) {
         input.contents = readMetisProfiles({source.object(), 1}, input.warnings);
     }},
    {"DistIR's calibration", "*.json", jsonThat<isDistirCalibration>, fromJson<readDistirCalibration>},
    {"Calculon's model", "*.json", jsonThat<isCalculonModel>, fromJson<readCalculonModel>},
    {"Calculon's system", "*.json", jsonThat<isCalculonSystem>, fromJson<readCalculonSystem>},
    {"Calculon's execution", "*.json", jsonThat<isCalculonExecution>, fromJson<readCalculonExecution>},
    {"a trainer_state.json", "*.json", jsonThat<isTrainerState>, fromJson<readTrainerState>},
    {"DeepSpeed's config", "*.json", jsonThat<isDeepSpeedConfig>, fromJson<readDeepSpeedConfig>},
    {"a Metis cluster file", "*.json", jsonThat<isClusterfile>,
     [](SourceText& source, Input& input) { input.contents = readClusterfile(*source.object()); }},
    {"a Hugging Face config.json", "*.json", jsonThat<isHfConfig>,
     [](SourceText& source, Input& input) {
         input.contents = readHfConfig(*source.object(), input.warnings, source.hints.family);
     }},

    {"a trainer's YAML", "*.yaml *.yml",
     [](SourceText& source) { return source.tree() != nullptr && isJobConfig(*source.tree()); },
     [](SourceText& source, Input& input) {
         input.contents = readJobConfig(*source.tree(), jobContextOf(source), input.warnings);
     }},
    {"a lesson", "*.md",
     [](SourceText& source) {
         return lowercase(source.path.extension().string()) == ".md" && trimmed(source.start()).starts_with("# ");
     },
     [](SourceText& source, Input& input) {
         const std::string_view text = trimmed(source.lines());
         input.contents = LessonText{std::string(trimmed(text.substr(0, text.find('\n')).substr(1)))};
     }},
    {"PyTorch's pipeline schedule", "*.csv", [](SourceText& source) { return isPassOrderCsv(source.start()); },
     [](SourceText& source, Input& input) { input.contents = readPassOrderCsv(source.lines(), source.file()); }},
    {"a study", "*.yaml *.yml",
     [](SourceText& source) { return !source.isJson() && isStudyText(source.start(), source.path); },
     [](SourceText& source, Input& input) {
         input.contents = StudyText{parseStudyText(source.text, source.file(), input.warnings)};
     }},
    {"measured runs", "*.csv", [](SourceText& source) { return !source.isJson() && isMeasuredCsv(source.start()); },
     [](SourceText& source, Input& input) {
         input.contents = readMeasuredCsv(source.text, source.file(), input.warnings);
     }},
    {{},
     {},
     [](SourceText& source) { return !source.isJson() && isServingCsv(source.start()); },
     [](SourceText& source, Input&) {
         throw InputError(source.file(), {}, "is a table of serving runs, which only `predict` reads",
                          "Run `shardscope predict` on it");
     }},
    {{},
     {},
     [](SourceText& source) { return !source.isJson() && contains(source.start(), "new_tokens_per_s_per_user"); },
     [](SourceText& source, Input&) {
         throw InputError(source.file(), {}, "is a server's plans, which a search writes for other programs",
                          "Search again to see them, or draw them with `shardscope plot search`");
     }},
    {"a CSV of results", "*.csv *.tsv",
     [](SourceText& source) { return !source.isJson() && isRunCsv(source.start(), columnsFor(source)); },
     [](SourceText& source, Input& input) {
         input.contents = readRunCsv(source.text, source.file(), input.warnings, columnsFor(source));
     }},

    {{},
     {},
     [](SourceText& source) { return !source.isJson() && contains(source.lines(), "#SBATCH --array"); },
     [](SourceText& source, Input&) {
         throw InputError(source.file(), {}, "is an array of several runs", "Open the log of one of them");
     }},
    {"torchtitan's log", "*.log *.out", linesThat<isTorchtitanLog>, fromLines<readTorchtitanLog>},
    {"Megatron-LM's log", "*.log *.out", linesThat<isMegatronLog>, fromLines<readMegatronLog>},
    {"the output of nccl-tests", "*.log *.out", linesThat<isNcclLog>, fromLines<readNcclLog>},
    {"torchtitan's TOML", "*.toml",
     [](SourceText& source) { return !source.isJson() && isTorchtitanToml(source.lines(), source.path); },
     fromLines<readTorchtitanToml>},
    {"TRL's script", "*.sh", linesThat<isTrlScript>, fromScript<readTrlScript>},
    {"torchtune's script", "*.sh", linesThat<isTorchtuneScript>, fromScript<readTorchtuneScript>},
    {"torchtitan's script", "*.sh", linesThat<isTorchtitanScript>, fromScript<readTorchtitanScript>},
    {"Megatron-LM's script", "*.sh", linesThat<isMegatronScript>, fromScript<readMegatronScript>},
    {{},
     {},
     [](SourceText& source) {
         return source.start().starts_with("#!") ||
                hasItem(wordsOf(".sh .py .sbatch .slurm"), source.path.extension().string());
     },
     [](SourceText& source, Input&) {
         const bool isPython = source.path.extension() == ".py";
         throw InputError(source.file(), {},
                          isPython ? "is a program in Python, and nothing is ever run"
                                   : "is a shell script, but passes no flags of a trainer that we know",
                          "Open the config that it uses, or the run's log");
     }},
    {"a hostfile", "*hostfile*", linesThat<isHostfile>,
     [](SourceText& source, Input& input) { input.contents = readHostfile(source.lines(), source.file()); }},
});

} // namespace

std::string_view SourceText::start() const
{
    constexpr std::size_t enoughBytes = 1 << 17;
    const std::string_view most = std::string_view(text).substr(0, 8 * enoughBytes);
    return most.substr(0, most.find('\n', enoughBytes));
}

const std::string& SourceText::lines()
{
    if (!madeLines)
        madeLines = plainLinesOf(text, file());
    return *madeLines;
}

bool SourceText::isJson() const
{
    const std::string_view words = trimmed(start());
    return words.starts_with('{') || words.starts_with("//") || words.starts_with("/*");
}

const JsonNode* SourceText::tree()
{
    if (isJson())
        return object();
    if (!madeYaml) {
        try {
            madeYaml = parseYaml(beginsLikeYaml(start()) && text.size() <= mostYamlBytes ? lines() : "", file());
        } catch (const InputError&) {
            // If it is named like YAML, the reader of studies says what is wrong with it.
            madeYaml = JsonNode::ofValue({}, 0);
        }
    }
    return madeYaml->isObject() && !madeYaml->mentions("jobs") ? &*madeYaml : nullptr;
}

const JsonNode* SourceText::object()
{
    if (!madeRoot && isJson())
        madeRoot = JsonNode::parse(contains(start(), "\"model_type\"")    ? withFiniteNumbers(text)
                                   : contains(start(), "\"log_history\"") ? withFiniteNumbers(withNullForNaN(text))
                                                                          : text,
                                   file());
    return madeRoot && madeRoot->isObject() ? &*madeRoot : nullptr;
}

std::span<const Format> allFormats()
{
    return formatTable;
}

std::string adviceOnFormats()
{
    std::vector<std::string> names;
    for (const Format& format : formatTable) {
        if (!format.name.empty())
            names.emplace_back(format.name);
    }
    return "Open one of these: " + joined(names, ", ");
}

std::string filePatterns()
{
    std::vector<std::string> patterns;
    for (const Format& format : formatTable) {
        for (const std::string_view pattern : wordsOf(format.patterns)) {
            if (!hasItem(patterns, pattern))
                patterns.emplace_back(pattern);
        }
    }
    return joined(patterns, " ");
}

} // namespace shardscope
