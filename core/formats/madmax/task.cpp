#include "core/formats/madmax/task.h"

#include "core/plan/classes.h"
#include "core/settings/degree_editing.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

/// Checked, and only for the classes that the model has.
EnumArray<LayerClass, ClassTask> classesFor(const Scenario& scenario, const Task& task)
{
    const int devices = deviceCount(scenario.cluster);
    EnumArray<LayerClass, ClassTask> classes;
    for (const LayerClass layers : allOf<LayerClass>()) {
        if (!hasClass(scenario.model, layers))
            continue;
        const std::optional<ClassTask>& stated = task.classes[layers];
        if (!stated)
            throw InputError(
                task.file, {},
                fmt::format("the task has no strategy for the {} layers of {}", keyOf(layers), scenario.model.name),
                "Open the model that it was written for");
        if (stated->devices != devices)
            throw InputError(task.file, stated->degreesKey,
                             fmt::format("the degrees ({}) do not multiply to the {} of {}", stated->degrees,
                                         formatCount(devices, "device"), scenario.cluster.name),
                             "Change them, or open the system that the task was written for");
        classes[layers] = *stated;
    }
    return classes;
}

} // namespace

std::int64_t Task::devices() const
{
    return classes[LayerClass::Embedding].value_or(ClassTask()).devices;
}

Scenario withTask(Scenario scenario, const Task& task, Warnings& notes)
{
    const EnumArray<LayerClass, ClassTask> classes = classesFor(scenario, task);
    Workload& workload = scenario.workload;
    workload = {.globalBatch = task.globalBatch,
                .sequence = workload.sequence,
                .precision = workload.precision,
                .mode = task.mode,
                .frozen = task.frozen};
    if (task.mode == Mode::Inference)
        workload.newTokens = 0;

    const ClassTask& main = classes[mainClassOf(scenario.model)];
    const ClassTask& piped = main.stages > 1 ? main : classes[LayerClass::Mlp];
    Strategy& strategy = scenario.strategy = {};
    strategy.pp = piped.stages;
    strategy.dp = deviceCount(scenario.cluster) / strategy.pp;
    for (const LayerClass layers : allOf<LayerClass>()) {
        ClassStrategy& own = strategy.classes[layers] = classes[layers].methods;
        if (own.insideDevices == scenario.cluster.groups.front().devicesPerNode)
            own.insideDevices = 0;
    }
    settleDegrees(scenario);
    chooseLargeMicroBatch(scenario);
    if (strategy.pp > 1)
        notes.push_back(located(
            task.file, piped.degreesKey,
            fmt::format(
                "the whole model is one pipeline of {} stages, with {}; each class keeps its methods within a stage{}",
                strategy.pp, formatCount(microBatchCount(scenario), "micro-batch", "micro-batches"),
                piped.pipelinesInside ? ", and a stage's GPUs are neighbours" : "")));
    return scenario;
}

} // namespace shardscope
