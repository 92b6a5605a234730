#include "core/trainers/readers.h"
#include "core/trainers/trainer_info.h"

#include <cmath>
#include <shardscope/presets.h>

namespace shardscope {

bool isTrainerState(const JsonNode& root)
{
    return root.mentions("log_history");
}

RunConfig readTrainerState(const JsonNode& root, Warnings& warnings)
{
    constexpr double longestSeconds = 1e9;
    std::optional<JsonNode> summary;
    double evaluatingSeconds = 0;
    double evaluatedSeconds = 0;
    for (const JsonNode& entry : root.itemsAt("log_history")) {
        evaluatingSeconds += entry.numberOr("eval_runtime", 0, 0, longestSeconds);
        if (entry.find("train_runtime")) {
            summary = entry;
            evaluatedSeconds = evaluatingSeconds;
        }
    }
    if (!summary)
        root.fail("is the trainer_state.json of a run that had not ended, so it has no times",
                  "Open the one in the run's output folder, not in a checkpoint's");

    const int steps = summary->countOr("step", root.countOr("global_step", 1, 1, 1 << 30), 1, 1 << 30);
    const double seconds = summary->at("train_runtime").number(1e-3, longestSeconds);
    RunConfig config{root.file(), Trainer::Trl, stackPreset(infoOf(Trainer::Trl).stackName), "Transformers"};
    config.statesStrategy = false;
    config.logged = {.counted = steps,
                     .stepSeconds = (evaluatedSeconds < seconds ? seconds - evaluatedSeconds : seconds) / steps,
                     .isMean = true};
    if (const std::optional<JsonNode> each = root.find("train_batch_size"))
        config.microBatch = each->count(1, maxGlobalBatch);
    // The rate is rounded, and an epoch's last batch may be short, so this is taken to the nearest micro-batch.
    const double samples = summary->numberOr("train_samples_per_second", 0, 0, 1e9) * seconds / steps;
    const int each = config.microBatch.value_or(1);
    if (const double batch = std::round(samples / each) * each; batch >= 1 && batch <= maxGlobalBatch)
        config.globalBatch = static_cast<int>(batch);
    warnings.push_back(root.note("says neither the model, the sequence nor the strategy, so the scenario's are taken"));
    return config;
}

} // namespace shardscope
