#include "core/formats/madmax/madmax.h"
#include "core/plan/classes.h"
#include "core/settings/degree_editing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shardscope {
namespace {

constexpr auto typeNames = std::to_array<EnumName>({{"pretrain", {}}, {"finetune", {}}, {"inference", {}}});
constexpr std::array<std::string_view, enumCount<LayerClass>> classKeys{"emb", "mlp", "transformer"};
constexpr auto embeddingWords = std::to_array<EnumName>({{"ddp", {}}, {"mp", {}}, {"fsdp", {}}});
constexpr auto denseWords = std::to_array<EnumName>({{"ddp", {}}, {"fsdp", {}}, {"tp", {}}, {"pp", {}}});

struct StatedClass {
    ClassTask task;
    std::string batchKey;
    std::int64_t localBatch = 1;
    std::int64_t replicas = 1;

    /// As a double, which cannot overflow.
    double globalBatch() const { return static_cast<double>(localBatch) * static_cast<double>(replicas); }
};

StatedClass readClass(const JsonNode& root, LayerClass layers)
{
    const std::string_view key = classKeys[static_cast<std::size_t>(layers)];
    StatedClass stated{.task = {}, .batchKey = fmt::format("local_{}_bs", key)};
    ClassTask& task = stated.task;
    task.degreesKey = fmt::format("{}_parallel_degree", key);
    const JsonNode wordList = root.at(fmt::format("{}_parallel", key));
    const std::vector<JsonNode> words = wordList.items();
    const std::vector<JsonNode> degreeNodes = root.at(task.degreesKey).items();
    if (words.empty() || words.size() > 2)
        wordList.fail(fmt::format("the list has {}", formatCount(std::ssize(words), "level")),
                      "Give one, or one inside a node and one across nodes");
    if (degreeNodes.size() != words.size())
        root.at(task.degreesKey)
            .fail(fmt::format("the list has {} for {}", formatCount(std::ssize(degreeNodes), "degree"),
                              formatCount(std::ssize(words), "level")),
                  "Give one for each");

    const std::span<const EnumName> allowed =
        layers == LayerClass::Embedding ? std::span<const EnumName>(embeddingWords) : denseWords;
    std::vector<int> degrees;
    std::vector<ShardingMethod> methods;
    for (std::size_t level = 0; level < words.size(); ++level) {
        const int degree = degrees.emplace_back(degreeNodes[level].count(1, maxDevices));
        task.devices *= degree;
        if (const std::optional<ShardingMethod> method =
                fromKey<ShardingMethod>(allowed[words[level].choice(allowed)].key)) {
            methods.push_back(*method);
            stated.replicas *= *method == ShardingMethod::Ddp || *method == ShardingMethod::Fsdp ? degree : 1;
        } else {
            task.stages = static_cast<int>(std::min<std::int64_t>(std::int64_t{task.stages} * degree, maxDevices));
            task.pipelinesInside |= level + 1 < words.size();
        }
    }
    if (methods.empty())
        methods.push_back(ShardingMethod::Ddp);
    task.methods = {methods.front(), methods.back(), methods.front() != methods.back() ? degrees.front() : 0};
    task.degrees = fmt::format("{}", fmt::join(degrees, " × "));
    stated.localBatch = root.at(stated.batchKey).count(1, maxGlobalBatch);
    return stated;
}

/// Classes that differ in their devices are told so once the device count is known, since that comes first.
void checkBatches(const JsonNode& root, const StatedClass& first, const StatedClass& other)
{
    if (other.task.devices != first.task.devices || other.globalBatch() == first.globalBatch())
        return;
    root.at(other.batchKey)
        .fail(fmt::format("the classes disagree on the global batch: {} × {} is {:.0f}, but {} gives {} × {} = {:.0f}",
                          other.localBatch, formatCount(other.replicas, "replica"), other.globalBatch(), first.batchKey,
                          first.localBatch, first.replicas, first.globalBatch()),
              "Make local batch × replicas the same for every class");
}

Freezing readFreezing(const JsonNode& root)
{
    const bool embedding = root.flagOr("freeze_emb", false);
    const int fromLayer = root.countOr("min_frozen_layer", maxLayers, 0, std::numeric_limits<int>::max());
    return {.embedding = embedding,
            .bottomMlp = root.flagOr("freeze_bot_mlp", false),
            .topMlp = root.flagOr("freeze_top_mlp", false),
            .transformer = root.flagOr("freeze_transformer", false) || fromLayer == 0,
            // Its models have no head of their own.
            .head = embedding && !root.mentions("mlp_parallel"),
            .firstLayers = 0,
            .fromLayer = fromLayer < maxLayers && !root.mentions("mlp_parallel") ? fromLayer : 0};
}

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

Task readMadMaxTask(const JsonNode& root)
{
    Task task{.name = nameIn(root),
              .file = root.file(),
              .mode = static_cast<Mode>(root.at("type").choice(typeNames)),
              .frozen = {},
              .classes = {}};
    if (task.mode == Mode::Finetune)
        task.frozen = readFreezing(root);
    const StatedClass embedding = readClass(root, LayerClass::Embedding);
    task.classes[LayerClass::Embedding] = embedding.task;
    for (const LayerClass layers : {LayerClass::Mlp, LayerClass::Transformer}) {
        const std::string_view key = classKeys[static_cast<std::size_t>(layers)];
        if (!root.mentions(fmt::format("{}_parallel", key)) && !root.mentions(fmt::format("local_{}_bs", key)))
            continue;
        const StatedClass stated = readClass(root, layers);
        checkBatches(root, embedding, stated);
        task.classes[layers] = stated.task;
    }
    if (embedding.globalBatch() > maxGlobalBatch)
        root.at(embedding.batchKey)
            .fail(fmt::format("the global batch is more than the limit of {}", maxGlobalBatch), "Lower it");
    task.globalBatch = static_cast<int>(embedding.globalBatch());
    return task;
}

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
