#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/study/jobs.h"

#include <fmt/format.h>

#include <sstream>

namespace shardscope {
namespace {

namespace fs = std::filesystem;
using CommandWords = std::vector<std::string>;

constexpr int distirMicroBatches = 128;

CommandWords shellWordsIn(const std::string& command)
{
    std::istringstream stream(command);
    CommandWords words;
    for (std::string word; stream >> word && !word.starts_with('#');) {
        std::erase_if(word, [](char letter) { return letter == '"' || letter == '\''; });
        if (word != "\\")
            words.push_back(word);
    }
    return words;
}

/// The script's arguments, if the command runs it.
std::optional<CommandWords> argumentsTo(std::string_view script, const CommandWords& words)
{
    const std::size_t at = words.size() > 1 && (words[0] == "bash" || words[0] == "sh") ? 1 : 0;
    if (words.empty() || fs::path(words[at]).filename() != script)
        return std::nullopt;
    return CommandWords(words.begin() + static_cast<std::ptrdiff_t>(at) + 1, words.end());
}

std::string withoutPlaceholder(const std::string& path)
{
    const std::size_t slash = path.find('/');
    const bool hasOne =
        path.starts_with('$') && slash != std::string::npos && path.substr(0, slash).find("AMLT_") != std::string::npos;
    return hasOne ? path.substr(slash + 1) : path;
}

void requireArguments(const JsonNode& command, const CommandWords& arguments, std::size_t count, std::string_view usage)
{
    if (arguments.size() != count)
        command.fail(fmt::format("the script is given {}", formatCount(std::ssize(arguments), "argument")),
                     fmt::format("Give {}: {}", count, usage));
    for (const std::string& argument : arguments) {
        if (withoutPlaceholder(argument).find_first_of("$`;|&<>()") != std::string::npos)
            command.fail(fmt::format("\"{}\" would need a shell, and commands are never run", argument),
                         "Write the value out");
    }
}

void readBaseline(const JsonNode& command, const CommandWords& arguments, StudyJob& job)
{
    requireArguments(command, arguments, 7, "family, model, DP|HP|PP, GPUs, first batch, last batch, output");
    const auto argument = [&](std::size_t index) { return JsonNode::ofFlag(command.where(), arguments[index]); };
    constexpr auto degreeNames = std::to_array<EnumName>({{"dp", {}}, {"hp", {}}, {"pp", {}}});
    constexpr std::array degrees{Degree::Data, Degree::Tensor, Degree::Pipeline};
    BaselineJob baseline{
        degrees[argument(2).choice(degreeNames)], {argument(3).count(1, maxDevices)}, {}, distirMicroBatches};
    const int first = argument(4).count(1, maxGlobalBatch);
    const int last = argument(5).count(first, maxGlobalBatch);
    for (std::int64_t batch = first; batch <= last; batch *= 2)
        baseline.globalBatches.push_back(static_cast<int>(batch));
    Warnings unreported;
    job.models = {readModel(argument(1), unreported)};
    job.models.front().name = arguments[1];
    job.out = withoutPlaceholder(arguments[6]);
    if (baseline.degree == Degree::Pipeline)
        job.remark = "128 micro-batches, as in DistIR; at a small batch fewer would be faster";
    job.work = std::move(baseline);
}

void readRerun(const JsonNode& command, const CommandWords& arguments, StudyJob& job)
{
    requireArguments(command, arguments, 4, "family, GPUs, input, output");
    job.inputs.from = {withoutPlaceholder(arguments[2])};
    job.needsItsInput = false;
    job.out = withoutPlaceholder(arguments[3]);
    job.work = RerunJob{};
}

std::string whySkipped(std::span<const JsonNode> commands)
{
    const auto mentions = [&](std::string_view word) {
        return std::ranges::any_of(commands, [&](const JsonNode& command) {
            return command.isText() && hasItem(shellWordsIn(command.text()), word);
        });
    };
    if (mentions("calibrate"))
        return "it times real GPUs; the file that it makes there can be used as a calibration here";
    if (commands.size() == 1 && mentions("sleep"))
        return "it only sleeps";
    return "it runs neither a pure baseline nor a grid's rows, and commands are never executed";
}

/// One job of ours for each script that it runs.
void readJob(const JsonNode& node, const std::string& name, std::vector<StudyJob>& jobs)
{
    const JsonNode list = node.at("command");
    const std::vector<JsonNode> commands = list.isList() ? list.items() : std::vector{list};
    const std::size_t before = jobs.size();
    for (const JsonNode& command : commands) {
        const CommandWords words = command.isText() ? shellWordsIn(command.text()) : CommandWords();
        StudyJob job{.name = jobs.size() == before ? name : fmt::format("{} ({})", name, jobs.size() - before + 1),
                     .recipe = joined(words, " ")};
        job.request.conventions = distirRunConventions();
        if (const std::optional<CommandWords> arguments = argumentsTo("run_pure_baseline.sh", words))
            readBaseline(command, *arguments, job);
        else if (const std::optional<CommandWords> files = argumentsTo("run_grid_search.sh", words))
            readRerun(command, *files, job);
        else
            continue;
        jobs.push_back(std::move(job));
    }
    if (jobs.size() == before)
        jobs.push_back({.name = name, .work = UnfitJob{whySkipped(commands)}});
}

} // namespace

bool isDistirJobFile(const JsonNode& root)
{
    return !root.mentions(formatKey) && std::ranges::any_of(root.itemsAt("jobs"), [](const JsonNode& job) {
        return job.isObject() && job.mentions("command");
    });
}

Study readDistirJobs(const JsonNode& root)
{
    const fs::path file(root.file());
    Study study{file.stem().string(), {file.parent_path() / "data", file.parent_path()}};
    if (const std::optional<JsonNode> data = root.find("data"); data && data->isObject() && data->find("local_dir")) {
        std::string folder = data->at("local_dir").text();
        if (constexpr std::string_view beside = "$CONFIG_DIR"; folder.starts_with(beside))
            folder.replace(0, beside.size(), ".");
        study.inputFolders.front() = file.parent_path() / folder;
    }
    for (const JsonNode& node : root.at("jobs").items()) {
        std::string name = node.place();
        try {
            name = node.at("name").text();
            readJob(node, name, study.jobs);
        } catch (const InputError& error) {
            study.jobs.push_back({.name = name, .work = UnfitJob{error.what(), true}});
        }
    }
    return study;
}

} // namespace shardscope
