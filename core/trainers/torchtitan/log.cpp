#include "core/base/ranges.h"
#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/trainers/readers.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <chrono>

namespace shardscope {
namespace {

/// A line of metrics.
struct TitanStep {
    double number = 0;
    std::optional<double> clockSeconds;
    double tokensPerS = 0; ///< of one GPU, since the line before
};

/// "5,615" and "44.84GiB" too.
std::optional<double> figureAfter(std::string_view line, std::string_view label)
{
    const std::string_view rest = trimmed(after(line, label).value_or(""));
    std::string digits(rest.substr(0, rest.find_first_not_of("0123456789.,")));
    std::erase(digits, ',');
    return parseNumber(digits.ends_with('.') ? digits.substr(0, digits.size() - 1) : digits);
}

/// Of "2026-01-01 00:00:10,000", as Python's logging writes it.
std::optional<double> clockSecondsIn(std::string_view line)
{
    constexpr std::size_t stampLength = 23;
    const std::size_t start = line.find(" - ") - stampLength;
    const std::vector<std::string_view> fields =
        wordsOf(start < line.size() ? line.substr(start, stampLength) : "", "-:, ");
    const std::vector<int> parts = mapped(fields, [](std::string_view field) {
        return static_cast<int>(std::clamp(parseNumber(field).value_or(-1), -1.0, 9999.0));
    });
    if (parts.size() != 7 || hasItem(parts, -1))
        return std::nullopt;
    const std::chrono::sys_days day = std::chrono::year(parts[0]) / parts[1] / parts[2];
    return 86400.0 * static_cast<double>(day.time_since_epoch().count()) + 3600 * parts[3] + 60 * parts[4] + parts[5] +
           parts[6] / 1e3;
}

class TitanLogReader {
public:
    void take(std::string_view line)
    {
        if (contains(line, "tps:") && contains(line, "step:") && !contains(line, "validate"))
            takeStep(line);
        else if (contains(line, "device mesh with"))
            takeMesh(line);
        else
            takeSetting(line);
    }

    RunConfig finish(std::string_view text, const std::string& file, Warnings& warnings) &&
    {
        if (!m_hasMesh && m_steps.empty() && !m_settings["training"].contains("seq_len"))
            throw InputError(file, {}, "is a log of torchtitan, but has neither its settings nor a timed step",
                             "Open the whole log of rank 0");
        RunConfig config = configOfTorchtitan(JsonNode::of(m_settings, file), Trainer::TorchtitanToml, {}, warnings);
        config.software = "torchtitan";
        config.statesStrategy = m_hasMesh;
        if (!m_settings["training"].contains("seq_len")) {
            config.sequence = config.microBatch = config.microBatches = std::nullopt;
            warnings.push_back(
                located(file, {}, "lacks the line with the batch and the sequence, so the scenario's are taken"));
        }
        readShownGpu(text, config, warnings);
        const double tokensEach =
            config.statesBatch() && config.gpus && config.sequence
                ? 1.0 * scenarioOf(config, usualCluster()).workload.globalBatch * *config.sequence / *config.gpus
                : 0;
        std::vector<double> seconds = secondsOfSteps(tokensEach);
        if (seconds.empty()) {
            warnings.push_back(located(file, {}, "has no timed step after the warm-up, so only its settings are read"));
            return config;
        }
        m_logged.counted = static_cast<int>(seconds.size());
        m_logged.stepSeconds = median(std::move(seconds));
        config.logged = m_logged;
        return config;
    }

private:
    static Cluster usualCluster() { return clusterPreset(defaultClusterName); }

    /// By the rate where the tokens are known, since the clock also counts checkpoints and validation.
    std::vector<double> secondsOfSteps(double tokensEach) const
    {
        std::vector<double> seconds;
        for (std::size_t index = 1; index < m_steps.size(); ++index) {
            const TitanStep& now = m_steps[index];
            const TitanStep& before = m_steps[index - 1];
            const double each = tokensEach > 0 && now.tokensPerS > 0 ? tokensEach / now.tokensPerS
                                : now.clockSeconds && before.clockSeconds
                                    ? (*now.clockSeconds - *before.clockSeconds) / (now.number - before.number)
                                    : 0;
            if (each > 1e-6 && each < 1e6)
                seconds.push_back(each);
        }
        return seconds;
    }

    void takeStep(std::string_view line)
    {
        const double number = figureAfter(line, "step:").value_or(0);
        if (const std::optional<double> gibibytes = figureAfter(line, "memory:"); gibibytes && *gibibytes < 1e6) {
            m_logged.reservedBytes = std::max(m_logged.reservedBytes.value_or(0), *gibibytes * bytesPerGiB);
            if (const double percent = figureAfter(line, "GiB(").value_or(0); percent >= 1)
                m_logged.capacityBytes = 100 * *gibibytes * bytesPerGiB / percent;
        }
        // Every rank may print the same step.
        if (m_steps.empty() || number > m_steps.back().number)
            m_steps.push_back({number, clockSecondsIn(line), figureAfter(line, "tps:").value_or(0)});
    }

    /// "['dp_shard', 'cp'], [2, 2]", or since 2025 "pp=1, dp_replicate=1, dp_shard=2".
    void takeMesh(std::string_view line)
    {
        // A restart in the same file begins anew.
        if (!m_steps.empty())
            *this = {};
        m_hasMesh = true;
        const std::vector<std::string_view> words = wordsOf(after(line, "mesh with").value_or(""), "[]',= ");
        const auto names =
            filtered(words, [](std::string_view word) { return !parseNumber(word) && !word.ends_with(':'); });
        const auto sizes = filtered(words, [](std::string_view word) { return parseNumber(word).has_value(); });
        std::map<std::string_view, double> degrees;
        for (std::size_t index = 0; index < std::min(names.size(), sizes.size()); ++index)
            degrees[names[index]] = parseNumber(sizes[index]).value_or(1);
        const auto degree = [&](std::string_view name) { return degrees.contains(name) ? degrees.at(name) : 1; };
        // Some versions cut the shards into those within a group of experts and those across.
        const double inExperts = degree("dp_shard_in_ep");
        m_settings["parallelism"].update(
            {{"data_parallel_shard_degree", degree("dp") * degree("dp_shard") * degree("dp_shard_mod_ep") * inExperts},
             {"data_parallel_replicate_degree", degree("dp_replicate")},
             {"tensor_parallel_degree", degree("tp")},
             {"pipeline_parallel_degree", degree("pp")},
             {"context_parallel_degree", degree("cp")},
             {"expert_parallel_degree", inExperts > 1 ? inExperts * degree("cp") : degree("ep")}});
    }

    void takeBatch(std::string_view line)
    {
        nlohmann::json& training = m_settings["training"];
        const double sequence =
            figureAfter(line, "sequence length").value_or(figureAfter(line, "context length").value_or(1));
        const auto samples = [&](std::string_view label, std::string_view tokensLabel) {
            const std::string_view before = line.substr(0, line.find(tokensLabel));
            const double tokens = parseNumber(before.substr(before.rfind(' ') + 1)).value_or(0);
            return figureAfter(line, label).value_or(tokens / std::max(1.0, sequence));
        };
        training["seq_len"] = sequence;
        training["local_batch_size"] = samples("local batch size", " tokens per DP rank");
        training["global_batch_size"] = samples("global batch size", " tokens per train step");
    }

    void takeSetting(std::string_view line)
    {
        const auto wordsAfter = [&](std::string_view label) { return wordsOf(after(line, label).value_or("")); };
        if (contains(line, "total steps") && (contains(line, "sequence length") || contains(line, "context length"))) {
            takeBatch(line);
        } else if (const auto model = wordsAfter("Model "); model.size() > 2 && contains(line, "total parameters")) {
            m_settings["model"].update({{"name", model[0]}, {"flavor", model[1]}});
        } else if (contains(line, "activation checkpointing to the model")) {
            m_settings["activation_checkpoint"] = {{"mode", contains(lowercase(line), "full") ? "full" : "selective"},
                                                   {"selective_ac_option", "op"}};
        } else if (const auto schedule = wordsAfter("Using pipeline schedule "); schedule.size() > 2) {
            m_settings["parallelism"].update(
                {{"pipeline_parallel_schedule", schedule[0]}, {"pipeline_parallel_microbatches", schedule[2]}});
        } else if (contains(line, "Float8") && contains(line, "training active")) {
            m_settings["model"]["converters"] = contains(line, "rowwise") ? "fp8-rowwise" : "fp8";
        } else if (contains(line, "Applied CPU Offloading")) {
            m_settings["training"]["enable_cpu_offload"] = true;
        } else if (contains(line, "Async Tensor Parallelism")) {
            m_settings["parallelism"]["enable_async_tensor_parallel"] = true;
        }
    }

    nlohmann::json m_settings{{"model", nlohmann::json::object()},
                              {"training", nlohmann::json::object()},
                              {"parallelism", nlohmann::json::object()},
                              {"activation_checkpoint", {{"mode", "none"}}}};
    bool m_hasMesh = false;
    std::vector<TitanStep> m_steps;
    LoggedSteps m_logged;
};

} // namespace

bool isTorchtitanLog(std::string_view text)
{
    return contains(text, "[titan] ") || (contains(text, " tps: ") && contains(text, "mfu: "));
}

RunConfig readTorchtitanLog(std::string_view text, const std::string& file, Warnings& warnings)
{
    TitanLogReader reader;
    for (const std::string_view line : split(text, '\n'))
        reader.take(line);
    return std::move(reader).finish(text, file, warnings);
}

} // namespace shardscope
