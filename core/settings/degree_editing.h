#pragma once

#include "core/base/input_error.h"
#include "core/scenario/scenario.h"

#include <optional>

namespace shardscope {

/// What stays put while a degree changes.
struct Holds {
    bool gpuCount = true;
    EnumArray<Degree, bool> locked;
};

enum class StepDirection : std::uint8_t { Down, Up };

/// The next valid value of a degree. With the GPU count held an unlocked degree makes up the difference, dp if it
/// can; otherwise the GPU count follows. Nothing if there is no such value. Any degree but pp hands the main
/// layer class back to the uniform strategy.
std::optional<Scenario> stepDegree(const Scenario& from, Degree degree, StepDirection direction, const Holds& holds);

/// A typed value, with the other degrees following as for a step. It is taken even if no valid strategy has it, so
/// that the user is told which rule it breaks.
Scenario setDegree(const Scenario& from, Degree degree, int value, const Holds& holds);

/// dp, tp and the micro-batch follow, on the same GPUs.
Scenario setClassStrategy(Scenario scenario, LayerClass layers, const ClassStrategy& own);

/// The nearest strategy whose stages all have the same degrees.
Scenario withStagesAlike(Scenario scenario);

/// A replica's whole batch at once. A pipeline gets up to four micro-batches for each stage, which keeps its bubble to
/// a fifth.
void chooseLargeMicroBatch(Scenario& scenario);

std::optional<Scenario> stepMicroBatch(const Scenario& scenario, StepDirection direction);
std::optional<Scenario> stepEp(const Scenario& scenario, StepDirection direction);

/// Scales the cluster, with the unlocked degrees following.
Scenario setGpuCount(const Scenario& scenario, int devices, const Holds& holds);

/// The next GPU count, by doubling or halving, that has a valid strategy.
std::optional<Scenario> stepGpuCount(const Scenario& scenario, StepDirection direction, const Holds& holds);

/// Gives up the options that no choice of degrees would make valid, and shrinks the groups that do not divide.
Scenario withOptionsRepaired(Scenario scenario);

/// The valid scenario that changes this one least: other degrees on the same GPUs if possible, else a larger batch.
std::optional<Scenario> nearestValid(const Scenario& scenario);

/// The nearest valid scenario, with a note on what changed; or, if there is none, as near as its options allow.
Scenario repaired(Scenario scenario, Warnings& notes);

/// The degrees of `choice`, and whatever else of its strategy and batch differs from `original`.
std::string describeChoice(const Scenario& choice, const Scenario& original);

/// Where one sample is too little work for a GPU: in inference, and with short samples.
bool wantsLargeMicroBatch(const Scenario& scenario);

/// What a practitioner would set, for the scenario's batch and degrees. That is 1 unless it wants a large one. Else it
/// is the largest that fits in memory and keeps a pipeline busy; unless tokens are generated, it is also no larger
/// than it takes to fill a GPU.
int usualMicroBatch(Scenario scenario);

/// A micro-batch that was the usual one is the usual one again after a change of the model or the mode, or where it no
/// longer divides the batch. So is any micro-batch once inference begins.
Scenario withMicroBatchFollowing(Scenario scenario, const Scenario& before);

} // namespace shardscope
