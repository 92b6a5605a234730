#pragma once

#include "core/runs/run_table.h"
#include "core/syntax/shell_script.h"
#include "core/trainers/trainer_rules.h"

#include <functional>

namespace shardscope {

/// What a log's timers say of one step of the busiest rank.
struct LoggedTimers {
    bool hasPasses = false;    ///< else the compute has the bubble in it
    double computeSeconds = 0; ///< with the traffic within the layers, and the optimizer
    double loadingSeconds = 0;
    double reducingSeconds = 0;
    double gatheringSeconds = 0;
    double waitingSeconds = 0; ///< for other stages
};

/// What a training log shows of its steps.
struct LoggedSteps {
    int counted = 0;        ///< its lines of iterations, without the warm-up
    double stepSeconds = 0; ///< their median
    bool isMean = false;    ///< it is the mean of all steps instead
    // On the fullest rank that printed them.
    std::optional<double> allocatedBytes{};
    std::optional<double> reservedBytes{};
    std::optional<double> capacityBytes{}; ///< of a GPU
    std::optional<LoggedTimers> timers{};
};

/// What a fine-tuning run trains, and how it keeps the rest.
struct Tuning {
    int loraRank = 0;
    EnumSet<LoraTarget> loraTargets{};
    NumberFormat weightFormat = NumberFormat::Auto;
};

/// What is known beyond a job file itself.
struct JobContext {
    GivenValues values{};
    std::map<SettingId, std::string> settings{}; ///< that the user states beside it, as text
    std::function<std::optional<Model>(const std::string& name, Warnings& warnings)> findModel{};
};

/// Something that a job file needs and cannot tell. It is asked for once the file is to be simulated.
struct Lack {
    std::string cause;
    std::string name{};                 ///< of the given value that would settle it, if any
    std::optional<SettingId> setting{}; ///< that would settle it; without one, a model would
};

/// A trainer's settings, from its config, its script or its log. What they leave open comes from the scenario that they
/// are applied to.
struct RunConfig {
    std::string file;
    Trainer trainer = Trainer::Megatron;
    Stack stack{};
    std::string_view software{}; ///< that wrote the file, where that is only akin to the trainer
    std::optional<Model> model{};
    std::optional<Cluster> cluster{}; ///< a kind of node, where the file shows one
    std::string shownGpu{};           ///< "the NVIDIA H100 80GB HBM3", or "ROCm"; without a cluster, no preset is of it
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
    std::vector<Lack> lacks{};
    bool statesStrategy = true; ///< else the scenario keeps its own, and its kind of work

    std::string_view writer() const { return software.empty() ? labelOf(trainer) : software; }
    bool showsUnknownGpu() const { return !cluster && !shownGpu.empty(); }

    bool statesBatch() const { return globalBatch || (gpus && microBatch && microBatches); }
};

/// On the config's own GPU count, or else on the scenario's, rounded to whole replicas. The model and the stack stay
/// the scenario's.
Scenario withConfig(Scenario scenario, const RunConfig& config, Warnings& notes);

/// With the scenario's strategy, on as few GPUs as that takes, if the config states none.
RunConfig withOpenStrategyFrom(const Scenario& scenario, RunConfig config);

/// Whether the scenario has all that the log says of its run but the cluster and the stack, so that their times can be
/// compared.
bool isRunOf(const RunConfig& log, const Scenario& scenario);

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
