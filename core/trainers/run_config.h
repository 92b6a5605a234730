#pragma once

#include "core/runs/run_table.h"
#include "core/syntax/shell_script.h"
#include "core/trainers/trainer_rules.h"

#include <functional>

namespace shardscope {

/// What a training log shows of its steps.
struct LoggedSteps {
    int counted = 0;        ///< its lines of iterations, without the warm-up
    double stepSeconds = 0; ///< their median
    // On the fullest rank that printed them.
    std::optional<double> allocatedBytes{};
    std::optional<double> reservedBytes{};
};

/// What a fine-tuning run trains, and how it keeps the rest.
struct Tuning {
    int loraRank = 0;
    EnumSet<LoraTarget> loraTargets{};
    NumberFormat weightFormat = NumberFormat::Auto;
};

/// A trainer's settings, from its config, its script or its log. What they leave open comes from the scenario that they
/// are applied to.
struct RunConfig {
    std::string file;
    Trainer trainer = Trainer::Megatron;
    Stack stack{};
    std::optional<Model> model{};
    std::optional<Cluster> cluster{}; ///< a kind of node, where the file shows one
    std::string unknownGpu{};         ///< one that it shows and that no preset is of
    std::optional<int> gpus{};
    Strategy strategy{}; ///< dp is the least that it can be, and the micro-batch does not count
    std::optional<int> microBatch{};
    std::optional<int> microBatches{};
    std::optional<int> globalBatch{};
    std::optional<int> sequence{};
    std::optional<Precision> precision{};
    std::optional<Optimizer> optimizer{};
    std::optional<Tuning> tuning{}; ///< nothing for training from the start
    std::string scheduleFile{};     ///< that it names for the order of passes, and that is yet to be given
    int mtpLayers = 0;
    int shardingGroups = 1; ///< each holds all the state
    int expertTp = 0;       ///< 0 where it is not stated
    /// Sets what depends on the model, once all else is in place.
    std::function<void(Scenario&)> finish{};
    std::optional<LoggedSteps> logged{};

    bool statesBatch() const { return globalBatch || (gpus && microBatch && microBatches); }
};

/// On the config's own GPU count, or else on the scenario's, rounded to whole replicas. The model and the stack stay
/// the scenario's.
Scenario withConfig(Scenario scenario, const RunConfig& config, Warnings& notes);

/// The nodes that the file shows, or else `otherwise`. Throws InputError if it shows a GPU that we lack.
Cluster clusterOf(const RunConfig& config, Cluster otherwise);

/// For one that states its model. `cluster` is a kind of node.
Scenario scenarioOf(const RunConfig& config, Cluster cluster);

/// One measured run, if the config is from a log that has steps; else none.
RunTable loggedRunsOf(const RunConfig& config);

/// "129 s a step, the median of 2 after the warm-up (simulated: 3.10% less)", and the memory
std::string describeLogged(const LoggedSteps& logged, std::optional<Duration> simulated = {});

using FlagReader = std::function<RunConfig(std::span<const ScriptFlag> flags, Warnings& warnings)>;

/// Reads the flags that the script always passes. Throws InputError, naming the line, if one that it passes only under
/// some condition would change the scenario.
RunConfig configOfScript(const ShellScript& script, const FlagReader& read, Warnings& warnings);

/// Sets the config's cluster, or its unknown GPU, where a log shows what it ran on: by the driver's name for the GPU,
/// by AMD's name for its architecture, or by ROCm's libraries.
void readShownGpu(std::string_view log, RunConfig& config, Warnings& warnings);

} // namespace shardscope
