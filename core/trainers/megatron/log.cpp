#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/trainers/megatron/arguments.h"
#include "core/trainers/megatron/timers.h"
#include "core/trainers/readers.h"
#include "core/trainers/run_config.h"

#include <fmt/format.h>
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
    MegatronTimers timers;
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
        } else if (!runs.back().iterations.empty() && runs.back().timers.take(line)) {
            continue;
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
    run.steps.timers = run.timers.summary();
    config.logged = run.steps;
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
            refuseOtherThanGpt(file, sign);
    }
    const JsonNode arguments = JsonNode::of(runs.back().arguments, file);

    RunConfig config = configOfMegatronArguments(arguments, modelOfMegatronArguments(arguments), {}, warnings);
    readShownGpu(text, config, warnings);
    countSteps(runs.back(), config, warnings);
    return config;
}

} // namespace shardscope
