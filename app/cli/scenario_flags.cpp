#include "app/cli/scenario_flags.h"

#include "core/io/presets.h"
#include "core/scenario/text.h"
#include "core/scenario/validity.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

constexpr std::string_view settingGroup = "Scenario";
constexpr std::string_view strategyGroup = "Strategy";
constexpr std::string_view memoryGroup = "Memory savers";

constexpr auto scenarioOptions = std::to_array<Option>({
    {"--model", "NAME|FILE|FOLDER", "A preset, a config.json, or a folder of layer profiles", settingGroup},
    {"--cluster", "NAME|FILE", "A preset or a cluster file (default dgx-h100)", settingGroup},
    {"--gpus", "N", "Scale the cluster (default dp x tp x pp x cp)", settingGroup},
    {"--stack", "NAME|FILE", "What the training software does", settingGroup},
    {"--global-batch", "N", "Samples a step (default dp x micro-batch x pp)", settingGroup},
    {"--seq", "N", "Tokens a sample (default 4096, or the model's maximum)", settingGroup},
    {"--hidden", "N", "The width of a profiled model (default 4096)", settingGroup},
    {"--precision", "fp32|fp16|bf16|fp8", "Default bf16, or fp16 on a device without it", settingGroup},
    {"--optimizer", "adam|sgd", "Default adam", settingGroup},
    {"--dp", "N", "Data-parallel degree (default 1, or what --gpus leaves)", strategyGroup},
    {"--tp", "N", "Tensor-parallel degree (default 1)", strategyGroup},
    {"--pp", "N", "Pipeline stages (default 1)", strategyGroup},
    {"--cp", "N", "Context-parallel degree (default 1)", strategyGroup},
    {"--ep", "N", "Expert-parallel degree, within a stage's GPUs (default 1)", strategyGroup},
    {"--micro-batch", "N", "Samples in a micro-batch (default 1)", strategyGroup},
    {"--microbatches", "N", "Micro-batches a step for each replica", strategyGroup},
    {"--sequence-parallel", "", "Split norms and residuals over the tp GPUs too", strategyGroup},
    {"--no-sequence-parallel", "", "Switch it off in a scenario file", strategyGroup},
    {"--cp-method", "ring|all-to-all", "Default ring", strategyGroup},
    {"--expert-split", "auto|split|whole", "Whether tp also cuts each expert (default auto)", strategyGroup},
    {"--expert-imbalance", "FACTOR", "The busiest GPU's tokens over the mean (default 1)", strategyGroup},
    {"--schedule", "NAME", "gpipe, 1f1b (default), interleaved, zb-h1, zb-h2, zb-v, dualpipe or dualpipe-v",
     strategyGroup},
    {"--chunks", "N", "Pieces of the model on each stage when interleaved (default 2)", strategyGroup},
    {"--layers-per-stage", "A,B,...|balanced|even",
     "For each stage or each chunk; balanced counts the embedding and the head", strategyGroup},
    {"--zero", "0..3", "ZeRO stage (default 0)", memoryGroup},
    {"--shard-group", "N", "Hybrid sharding: ZeRO within groups of N replicas (default 0: all)", memoryGroup},
    {"--recompute", "none|selective|full", "Default none", memoryGroup},
    {"--recompute-layers", "N", "Recompute in full only N layers of each stage or chunk", memoryGroup},
    {"--quantize-activations", "BITS", "Store activations at 1 to 16 bits (default 0: as they are)", memoryGroup},
    {"--offload", "LIST", "To the host: any of activations, optimizer and weights, or none", memoryGroup},
});

/// A field's flag is its key with hyphens.
void applyFlags(const Fields& fields, const Arguments& arguments)
{
    for (const Field& field : fields) {
        std::string flag = field.key == "sequence" ? "--seq" : fmt::format("--{}", field.key);
        std::ranges::replace(flag, '_', '-');
        if (const std::optional<JsonNode> value = arguments.find(flag))
            value->assignTo(field);
    }
}

std::string splitWord(const Arguments& arguments)
{
    const std::optional<JsonNode> flag = arguments.find("--layers-per-stage");
    return flag ? lowercase(flag->text()) : "";
}

Offload offloadFrom(const JsonNode& flag)
{
    constexpr auto parts =
        std::to_array<EnumName>({{"activations", {}}, {"optimizer", {}}, {"weights", {}}, {"none", {}}});
    std::array<bool, parts.size()> named{};
    const std::string list = flag.text();
    for (const std::string_view part : split(list, ','))
        named[JsonNode::ofFlag("--offload", part).choice(parts)] = true;
    return {named[0], named[1], named[2]};
}

/// Chunks alone ask for interleaving; other schedules have a number of their own.
void settleChunks(Strategy& strategy, const Arguments& arguments)
{
    const std::optional<JsonNode> flag = arguments.find("--chunks");
    if (!flag || strategy.schedule == Schedule::Interleaved)
        return;
    const int own = isVShaped(strategy.schedule) ? 2 : 1;
    if (strategy.chunks == own || (strategy.chunks == 2 && strategy.schedule == Schedule::DualPipe))
        strategy.chunks = Strategy().chunks;
    else if (arguments.has("--schedule"))
        flag->fail(fmt::format("{} has {} on each stage", labelOf(strategy.schedule), formatCount(own, "chunk")),
                   "Leave the flag out, or use --schedule interleaved");
    else
        strategy.schedule = Schedule::Interleaved;
}

/// A preset's name, or else a file that must hold such a part.
template <class Part>
std::optional<Input> partFrom(const Arguments& arguments, OwnFormat format, Part (*read)(const JsonNode&, Warnings&))
{
    const std::string name = fmt::format("--{}", labelOf(format));
    const std::optional<JsonNode> flag = arguments.find(name);
    if (!flag)
        return std::nullopt;
    const std::string value = flag->text();
    std::error_code error;
    const bool isPath =
        std::filesystem::exists(value, error) || value.find('/') != std::string::npos || value.ends_with(".json");
    if (findPreset(format, value) || !isPath) {
        Warnings warnings;
        Part part = read(*flag, warnings);
        return Input{value, std::move(part), std::move(warnings)};
    }
    Input input = readInput(value);
    if (!std::holds_alternative<Part>(input.contents))
        throw InputError(value, name, fmt::format("holds {}", describeKind(input.contents)),
                         fmt::format("Give a {}", labelOf(format)));
    return input;
}

class ScenarioBuilder {
public:
    ScenarioBuilder(const Arguments& arguments, Scope scope, Warnings& warnings)
        : m_arguments(arguments), m_scope(scope), m_warnings(warnings)
    {
    }

    NamedScenario build(std::span<const Input> inputs) &&
    {
        for (const Input& input : inputs)
            take(input);
        takeParts();
        applyWorkloadFlags();
        applyStrategyFlags();
        chooseGpuCount();
        chooseBatch();
        for (std::string& caution : cautions(m_scenario))
            m_warnings.push_back(std::move(caution));
        return {std::move(m_scenario), std::move(m_origin), m_fromFile || namesDegree(m_arguments)};
    }

private:
    void take(const Input& input)
    {
        m_warnings.insert(m_warnings.end(), input.warnings.begin(), input.warnings.end());
        std::visit(Overloaded{
                       [&](const Scenario& scenario) {
                           m_scenario = scenario;
                           m_origin = input.path;
                           m_fromFile = true;
                       },
                       [&](const Model& model) {
                           m_model = model;
                           m_origin = input.path;
                       },
                       [&](const Cluster& cluster) { m_cluster = cluster; },
                       [&](const Stack& stack) { m_stack = stack; },
                       [&](const auto&) {
                           throw InputError(
                               input.path, {},
                               fmt::format("holds {}, which is no part of a scenario", describeKind(input.contents)),
                               "`shardscope inspect` sums it up");
                       },
                   },
                   input.contents);
    }

    void takeParts()
    {
        for (const std::optional<Input>& part : {partFrom(m_arguments, OwnFormat::Model, readModel),
                                                 partFrom(m_arguments, OwnFormat::Cluster, readCluster),
                                                 partFrom(m_arguments, OwnFormat::Stack, readStack)}) {
            if (part)
                take(*part);
        }
        if (!m_fromFile && !m_model)
            throw InputError({}, {}, "no model is named",
                             "Give a scenario file or --model; `shardscope list models` shows the presets");
        if (m_model)
            m_scenario.model = *m_model;
        if (m_stack || !m_fromFile)
            m_scenario.stack = m_stack ? *m_stack : stackPreset(defaultStackName);

        Cluster cluster = m_cluster ? *m_cluster : m_fromFile ? m_scenario.cluster : clusterPreset(defaultClusterName);
        if (m_model && !m_cluster)
            cluster = clusterFor(*m_model, cluster, m_warnings);
        if (m_fromFile)
            scaleTo(cluster, deviceCount(m_scenario.cluster));
        m_scenario.cluster = cluster;
    }

    void applyWorkloadFlags()
    {
        Model& model = m_scenario.model;
        const bool profiled = !model.profiles.empty();
        if (!m_fromFile || (m_model && (profiled || m_scenario.workload.sequence > model.maxSequence)))
            m_scenario.workload.sequence = defaultSequence(model);
        if (!m_fromFile)
            m_scenario.workload.precision = defaultPrecision(m_scenario.cluster);
        applyFlags(fieldsOf(m_scenario.workload), m_arguments);

        const std::optional<int> hidden = m_arguments.count("--hidden", 1, maxHidden);
        if (hidden && !profiled)
            throw InputError(m_origin, "--hidden", "this model states its own width; the flag is for layer profiles",
                             "Leave it out");
        model.hidden = hidden.value_or(model.hidden);
        if (m_model && profiled && !(hidden && m_arguments.has("--seq")))
            m_warnings.push_back(profileAssumptions(!hidden, !m_arguments.has("--seq")) +
                                 " (--hidden and --seq set them)");
    }

    void applyStrategyFlags()
    {
        Strategy& strategy = m_scenario.strategy;
        const Strategy before = strategy;
        const std::vector<int> split = splitFrom(m_arguments);
        // A file's own stages may be given a number for each of their chunks.
        if (!split.empty() && std::ssize(split) != std::int64_t{strategy.pp} * chunksOf(strategy))
            strategy.pp = static_cast<int>(split.size());
        applyFlags(fieldsOf(strategy), m_arguments);
        settleChunks(strategy, m_arguments);
        if (m_arguments.has("--recompute") && !m_arguments.has("--recompute-layers"))
            strategy.recomputeLayers = 0;
        if (splitWord(m_arguments) == "even")
            m_scenario.stack.balancesStages = false;
        strategy.sequenceParallel = strategy.sequenceParallel && !m_arguments.has("--no-sequence-parallel");
        if (const std::optional<JsonNode> offload = m_arguments.find("--offload"))
            strategy.offload = offloadFrom(*offload);
        if (m_arguments.has("--layers-per-stage"))
            strategy.balanceStages = splitWord(m_arguments) == "balanced";
        if (m_arguments.has("--layers-per-stage") || strategy.pp != before.pp || m_model)
            strategy.layersPerStage = split;
        if (m_arguments.has("--shard-group") && strategy.shardGroup > 0 && strategy.zero == Zero::Off)
            throw InputError({}, "--shard-group", "without ZeRO nothing is sharded", "Add --zero 1, 2 or 3");
    }

    void chooseGpuCount()
    {
        Strategy& strategy = m_scenario.strategy;
        Cluster& cluster = m_scenario.cluster;
        std::optional<int> gpus = m_arguments.count("--gpus", 1, maxDevices);
        if (cluster.groups.size() > 1 && gpus.value_or(deviceCount(cluster)) != deviceCount(cluster))
            throw InputError(cluster.name, "--gpus", "a cluster of several kinds of node cannot be scaled",
                             "Change its groups in the file");
        // A search keeps the GPUs of its file, or one node of its cluster, where no flag says how many.
        const bool keepsCount =
            m_scope == Scope::Grid ? m_fromFile || !namesDegree(m_arguments) : m_fromFile && !namesDegree(m_arguments);
        if (!gpus && (keepsCount || cluster.groups.size() > 1))
            gpus = deviceCount(cluster);

        if (!gpus && devicesNeeded(strategy) > maxDevices)
            throw InputError({}, describeDegrees(strategy),
                             fmt::format("needs more than the limit of {} GPUs", maxDevices), "Lower a degree");
        const std::int64_t replicaGpus = std::int64_t{strategy.tp} * strategy.pp * strategy.cp;
        const bool dpIsOpen =
            !m_arguments.has("--dp") && (!m_fromFile || m_arguments.has("--gpus") || namesDegree(m_arguments));
        if (gpus && dpIsOpen && *gpus % replicaGpus == 0)
            strategy.dp = static_cast<int>(*gpus / replicaGpus);
        scaleTo(cluster, gpus ? *gpus : static_cast<int>(devicesNeeded(strategy)));
    }

    void chooseBatch()
    {
        Strategy& strategy = m_scenario.strategy;
        int& globalBatch = m_scenario.workload.globalBatch;
        const std::optional<int> count = m_arguments.count("--microbatches", 1, maxGlobalBatch);
        const bool sizeIsGiven = m_arguments.has("--micro-batch");
        if (!m_arguments.has("--global-batch") && (!m_fromFile || (count && sizeIsGiven))) {
            // A batch of one sample a GPU can be divided by every dp that a search tries.
            const bool dpVaries = m_scope == Scope::Grid && !m_arguments.has("--dp");
            const double samples = dpVaries
                                       ? 1.0 * deviceCount(m_scenario.cluster) * strategy.microBatch * count.value_or(1)
                                       : 1.0 * strategy.dp * strategy.microBatch *
                                             count.value_or((pairsPasses(scheduleOf(strategy)) ? 2 : 1) * strategy.pp);
            if (samples > maxGlobalBatch)
                throw InputError({}, "global batch",
                                 fmt::format("the flags imply more than the limit of {} samples", maxGlobalBatch),
                                 "Lower one of them");
            globalBatch = static_cast<int>(samples);
        }
        if (!count)
            return;
        const std::int64_t parts = std::int64_t{strategy.dp} * *count;
        const bool divides = globalBatch % parts == 0 && (!sizeIsGiven || globalBatch / parts == strategy.microBatch);
        if (divides) {
            strategy.microBatch = static_cast<int>(globalBatch / parts);
        } else if (m_scope == Scope::OneStrategy) {
            throw InputError(m_origin, "--microbatches",
                             fmt::format("dp {} × {} micro-batches{} do not make up the global batch of {}",
                                         strategy.dp, *count,
                                         sizeIsGiven ? fmt::format(" of {}", strategy.microBatch) : "", globalBatch),
                             "Change one of them, or leave one out");
        }
    }

    const Arguments& m_arguments;
    Scope m_scope;
    Warnings& m_warnings;
    Scenario m_scenario;
    std::string m_origin;
    bool m_fromFile = false;
    std::optional<Model> m_model;
    std::optional<Cluster> m_cluster;
    std::optional<Stack> m_stack;
};

} // namespace

std::vector<Option> withScenarioOptions(std::vector<Option> options)
{
    options.insert(options.end(), scenarioOptions.begin(), scenarioOptions.end());
    return options;
}

NamedScenario scenarioFrom(std::span<const Input> inputs, const Arguments& arguments, Scope scope, Warnings& warnings)
{
    return ScenarioBuilder(arguments, scope, warnings).build(inputs);
}

Scenario validScenarioFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    NamedScenario named = scenarioFrom(inputs, arguments, Scope::OneStrategy, warnings);
    requireValid(named.scenario, named.origin);
    return std::move(named.scenario);
}

std::optional<Stack> stackFrom(const Arguments& arguments, Warnings& warnings)
{
    const std::optional<Input> input = partFrom(arguments, OwnFormat::Stack, readStack);
    if (!input)
        return std::nullopt;
    warnings.insert(warnings.end(), input->warnings.begin(), input->warnings.end());
    return std::get<Stack>(input->contents);
}

bool namesScenario(const Arguments& arguments)
{
    return std::ranges::any_of(scenarioOptions, [&](const Option& option) { return arguments.has(option.flag); });
}

bool namesDegree(const Arguments& arguments)
{
    return !splitFrom(arguments).empty() || std::ranges::any_of(std::array{"--dp", "--tp", "--pp", "--cp"},
                                                                [&](const char* flag) { return arguments.has(flag); });
}

std::vector<int> splitFrom(const Arguments& arguments)
{
    const std::optional<JsonNode> flag = arguments.find("--layers-per-stage");
    if (!flag || splitWord(arguments) == "balanced" || splitWord(arguments) == "even")
        return {};
    const std::optional<std::vector<int>> split = parseCounts(flag->text(), 0);
    if (!split || split->empty())
        flag->fail(fmt::format("\"{}\" is not a list of layer counts", flag->text()),
                   "Write one for each stage, such as 7,9,9,7, or else balanced or even");
    return *split;
}

} // namespace shardscope
