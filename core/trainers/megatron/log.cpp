#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/trainers/launch_origin.h"
#include "core/trainers/megatron/arguments.h"
#include "core/trainers/readers.h"
#include "core/trainers/run_config.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace shardscope {
namespace {

constexpr std::string_view dumpStart = "--- arguments ---";
constexpr std::string_view dumpEnd = "--- end of arguments ---";
constexpr std::string_view elapsedLabel = "elapsed time per iteration (";

struct Iteration {
    double seconds = 0;
    std::optional<double> globalBatch;
};

struct LoggedRun {
    nlohmann::json arguments = nlohmann::json::object();
    std::vector<Iteration> iterations;
    LoggedSteps steps;
};

std::optional<double> numberAfter(std::string_view line, std::string_view label)
{
    const std::string_view rest = trimmed(after(line, label).value_or(""));
    // Primus prints the running mean after a slash.
    return parseNumber(rest.substr(0, rest.find_first_of(" |)/")));
}

/// "  hidden_size ........ 8192". The longest names leave room for few dots or none.
void readArgument(std::string_view line, nlohmann::json& arguments)
{
    const std::size_t dots = line.find(" .");
    const std::vector<std::string_view> before = wordsOf(line.substr(0, dots));
    const std::size_t valueStart = dots == std::string_view::npos ? dots : line.find(' ', dots + 1);
    if (valueStart == std::string_view::npos || before.empty())
        return;
    std::string_view value = trimmed(line.substr(valueStart));
    // Megatron-DeepSpeed has a list of expert counts.
    if (before.back() == "num_experts" && value.starts_with('['))
        value = value.substr(1, value.find_first_of(",]") - 1);
    if (value != "None")
        arguments[std::string(before.back())] = value;
}

void readIteration(std::string_view line, const std::string& file, int number, LoggedRun& run)
{
    const std::string_view rest = after(line, elapsedLabel).value_or("");
    const std::optional<double> elapsed = numberAfter(rest, "):");
    // The last line of a run that was killed may end within the number.
    if (!contains(rest, "|"))
        return;
    if (!elapsed || *elapsed <= 0 || *elapsed > 1e9)
        throw InputError(file, fmt::format("line {}", number), "the elapsed time is no positive number",
                         "Remove the line");
    run.iterations.push_back(
        {rest.starts_with("ms") ? *elapsed / 1e3 : *elapsed, numberAfter(line, "global batch size:")});
}

void readMemory(std::string_view line, LoggedSteps& steps)
{
    for (const auto& [label, most] :
         {std::pair("max allocated:", &steps.allocatedBytes), {"max reserved:", &steps.reservedBytes}}) {
        if (const std::optional<double> mebibytes = numberAfter(line, label);
            mebibytes && *mebibytes > 0 && *mebibytes < 1e9)
            *most = std::max(most->value_or(0), *mebibytes * bytesPerMiB);
    }
}

std::vector<LoggedRun> runsIn(std::string_view text, const std::string& file)
{
    std::vector<LoggedRun> runs;
    bool isInDump = false;
    for (int number = 0; const std::string_view line : split(text, '\n')) {
        ++number;
        if (contains(line, dumpStart)) {
            if (runs.empty() || !runs.back().iterations.empty())
                runs.emplace_back();
            isInDump = true;
        } else if (runs.empty() || contains(line, dumpEnd)) {
            isInDump = false;
        } else if (isInDump) {
            readArgument(line, runs.back().arguments);
        } else if (contains(line, elapsedLabel)) {
            readIteration(line, file, number, runs.back());
        } else if (contains(line, "memory (MB)")) {
            readMemory(line, runs.back().steps);
        } else if (const std::optional<double> size = numberAfter(line, "padded vocab (size:")) {
            runs.back().arguments["vocab_size"] = *size;
        }
    }
    if (runs.empty())
        throw InputError(file, {}, "has Megatron-LM's iterations, but not its arguments",
                         "Give the output of rank 0 too, in the same file");
    if (isInDump && runs.size() == 1)
        throw InputError(file, {}, "the log ends within its arguments", "Copy it again");
    return runs;
}

/// The first line includes compiling and setting up. While a batch is ramped up, only its last size counts.
void countSteps(LoggedRun& run, RunConfig& config, Warnings& warnings)
{
    if (run.iterations.size() < 2) {
        warnings.push_back(
            located(config.file, {}, "has no iteration after the warm-up, so only its settings are read"));
        return;
    }
    const std::optional<double> batch = run.iterations.back().globalBatch;
    std::vector<double> seconds;
    for (const Iteration& iteration : std::span(run.iterations).subspan(1)) {
        if (iteration.globalBatch == batch)
            seconds.push_back(iteration.seconds);
    }
    if (batch && *batch >= 1 && *batch <= maxGlobalBatch && config.globalBatch != batch) {
        config.globalBatch = static_cast<int>(*batch);
        warnings.push_back(located(
            config.file, {}, fmt::format("its last iterations have a global batch of {}, which is taken", *batch)));
    }
    run.steps.counted = static_cast<int>(seconds.size());
    run.steps.stepSeconds = median(std::move(seconds));
    config.logged = run.steps;
}

[[noreturn]] void refuseOtherModel(const std::string& file, std::string_view sign)
{
    throw InputError(file, sign,
                     "trains something other than a GPT, and only that is read from Megatron-LM's arguments",
                     "For an encoder, give its Hugging Face config.json and the degrees as flags");
}

nlohmann::json argumentsOf(std::span<const ScriptFlag> flags)
{
    constexpr auto switchesOff = std::to_array<std::pair<std::string_view, std::string_view>>(
        {{"disable_bias_linear", "add_bias_linear"},
         {"no_overlap_p2p_communication", "overlap_p2p_comm"},
         {"no_position_embedding", "add_position_embedding"},
         {"no_yarn_correction_range_round_to_int", "yarn_correction_range_round_to_int"}});
    // A script is taken to be for the version of today, with its defaults.
    nlohmann::json arguments{{"overlap_grad_reduce", "false"}, {"megatron_fsdp_main_grads_dtype", "auto"}};
    for (const ScriptFlag& flag : flags) {
        const auto* off =
            std::ranges::find(switchesOff, flag.name, &std::pair<std::string_view, std::string_view>::first);
        if (off != switchesOff.end())
            arguments[std::string(off->second)] = "false";
        else if (flag.name.ends_with("_modules") || flag.name == "cp_comm_type")
            arguments[flag.name] = joined(flag.values, " ");
        else
            arguments[flag.name] = flag.values.empty() ? "true" : flag.values.front();
    }
    return arguments;
}

void requireGpt(const ShellScript& script)
{
    for (const ScriptFlag& flag : script.flags()) {
        for (const std::string& word : flag.values) {
            for (const std::string_view other : {"bert", "t5", "ict", "retro", "vision", "vlm"}) {
                if (contains(word, fmt::format("pretrain_{}", other)) && word.ends_with(".py"))
                    refuseOtherModel(script.file(), word);
            }
        }
    }
}

} // namespace

bool isMegatronLog(std::string_view text)
{
    return contains(text, dumpStart) || contains(text, elapsedLabel);
}

RunConfig readMegatronLog(std::string_view text, const std::string& file, Warnings& warnings)
{
    std::vector<LoggedRun> runs = runsIn(text, file);
    if (runs.size() > 1 && runs.back().iterations.empty())
        runs.pop_back();
    if (runs.size() > 1)
        warnings.push_back(located(file, {}, fmt::format("holds {} runs, of which the last is read", runs.size())));
    for (const std::string_view sign : {"building BERT model", "building T5 model"}) {
        if (contains(text, sign))
            refuseOtherModel(file, sign);
    }
    RunConfig config = configOfMegatronArguments(JsonNode::of(runs.back().arguments, file), {}, warnings);
    readShownGpu(text, config, warnings);
    countSteps(runs.back(), config, warnings);
    return config;
}

bool isMegatronScript(std::string_view text)
{
    return (contains(text, "--num-layers") || contains(text, "--hybrid-")) && contains(text, "--hidden-size");
}

RunConfig readMegatronScript(std::string_view text, const std::string& file, Warnings& warnings)
{
    const ShellScript script(text, file);
    requireGpt(script);
    const std::optional<JsonNode> origin = originIn(text, file);
    const auto read = [&](std::span<const ScriptFlag> flags, Warnings& notes) {
        nlohmann::json arguments = argumentsOf(flags);
        if (const std::optional<int> gpus = script.gpus(flags))
            arguments["world_size"] = *gpus;
        return configOfMegatronArguments(JsonNode::of(std::move(arguments), file), origin, notes);
    };
    try {
        return configOfScript(script, read, warnings);
    } catch (const InputError& error) {
        const std::string_view message = error.what();
        if (!contains(message, "\"$"))
            throw;
        throw InputError({}, {}, message.substr(0, message.size() - 1),
                         "The script does not settle that variable; the run's log has its value");
    }
}

} // namespace shardscope
