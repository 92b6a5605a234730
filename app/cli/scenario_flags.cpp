#include "app/cli/scenario_flags.h"

#include "app/cli/named_parts.h"
#include "core/base/text.h"
#include "core/open/predict.h"
#include "core/plan/classes.h"
#include "core/plan/validity.h"
#include "core/presets/distir_setting.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/presets/pricing.h"
#include "core/search/space.h"
#include "core/settings/degree_editing.h"
#include "core/settings/micro_batch.h"
#include "core/syntax/input_guard.h"
#include "core/trainers/trainer_rules.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

/// A field's flag is its key with hyphens.
std::string flagOf(const Field& field)
{
    std::string flag = field.key == "sequence" ? "--seq" : fmt::format("--{}", field.key);
    std::ranges::replace(flag, '_', '-');
    return flag;
}

std::string flagOf(LayerClass layers)
{
    return fmt::format("--{}", keyOf(dimensionOf(layers)));
}

bool hasAny(const Arguments& arguments, std::initializer_list<std::string_view> flags)
{
    return std::ranges::any_of(flags, [&](std::string_view flag) { return arguments.has(flag); });
}

bool namesWhatAClassDecides(const Arguments& arguments)
{
    return hasAny(arguments, {"--tp", "--cp", "--ep", "--zero"});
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

/// A flag that belongs to one mode asks for it.
void settleMode(Workload& workload, const Arguments& arguments)
{
    bool isAsked = arguments.has("--mode");
    for (const Field& field : fieldsOf(workload)) {
        const bool tunes = field.key.starts_with("freeze_") || field.key == "lora_rank";
        const std::optional<JsonNode> flag = arguments.find(flagOf(field));
        if (!flag || (!tunes && field.key != "new_tokens"))
            continue;
        const Mode own = tunes ? Mode::Finetune : Mode::Inference;
        if (isAsked && workload.mode != own)
            flag->fail(fmt::format("the flag is for --mode {}", keyOf(own)), "Leave it out, or use that mode");
        workload.mode = own;
        isAsked = true;
    }
}

class ScenarioBuilder {
public:
    ScenarioBuilder(const Arguments& arguments, Scope scope, Warnings& warnings)
        : m_arguments(arguments), m_scope(scope), m_warnings(warnings)
    {
    }

    NamedScenario build(std::span<const Input> inputs) &&
    {
        const std::vector<Input> parts = withNamedParts(inputs, m_arguments);
        for (const Input& input : parts)
            take(input);
        requireOneOfEachPart(parts);
        const std::optional<Scenario> saved = m_fromFile ? std::optional(m_scenario) : std::nullopt;
        assembleParts();
        takeWorkloadDefaults();
        takeTask();
        takeConfig();
        applyWorkloadFlags();
        applyStrategyFlags();
        chooseGpuCount();
        settleClasses();
        chooseBatch();
        applyPricing();
        applyCalibration();
        chooseMicroBatch(saved);
        return {std::move(m_scenario), std::move(m_origin), m_fromFile || namesDegree(m_arguments), m_stack.has_value(),
                loggedSteps()};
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
                       [&](const Cluster& cluster) {
                           m_cluster = cluster;
                           m_isSystem = m_isListed = false;
                       },
                       [&](const ListedCluster& listed) {
                           m_cluster = listed.cluster;
                           m_isSystem = false;
                           m_isListed = true;
                       },
                       [&](const FlatSystem& system) {
                           m_cluster = system.cluster;
                           m_isSystem = true;
                       },
                       [&](const Task& task) { m_task = task; },
                       [&](const RunConfig& config) { m_config = config; },
                       [&](const Stack& stack) { m_stack = stack; },
                       [&](const Calibration& calibration) { m_calibration = calibration; },
                       [&](const auto&) {
                           throw InputError(
                               input.path, {},
                               fmt::format("holds {}, which is no part of a scenario", describeKind(input.contents)),
                               "`shardscope inspect` sums it up");
                       },
                   },
                   input.contents);
    }

    void takeDistirDefaults()
    {
        m_scenario.workload.optimizer = Optimizer::Sgd;
        if (!m_stack)
            m_stack = stackPreset(distirStackName);
        if (!m_cluster && !m_fromFile)
            m_cluster = clusterPreset(distirClusterName);
    }

    void assembleParts()
    {
        if (m_config && !m_model)
            m_model = m_config->model;
        if (!m_fromFile && !m_model)
            throw InputError({}, {}, "no model is named",
                             "Give a scenario file or --model; `shardscope list models` shows the presets");
        if (m_model)
            m_scenario.model = *m_model;
        if (m_calibration && m_calibration->isOfDistir)
            takeDistirDefaults();
        if (m_calibration && !m_cluster && !m_fromFile && findPreset(OwnFormat::Device, m_calibration->device))
            m_cluster = clusterWithDevice(m_calibration->device);
        if (m_config && !m_cluster && (m_config->cluster || (!m_fromFile && !m_config->unknownGpu.empty())))
            m_cluster = clusterOf(*m_config, {});
        if (m_stack)
            m_scenario.stack = *m_stack;
        else if (m_config)
            m_scenario.stack = m_config->stack;
        else if (m_isSystem || !m_fromFile)
            m_scenario.stack = m_isSystem ? madMaxStackFor(m_scenario.model) : stackPreset(defaultStackName);

        Cluster cluster = m_cluster ? *m_cluster : m_fromFile ? m_scenario.cluster : clusterPreset(defaultClusterName);
        if (m_model && !m_cluster && !isMixed(cluster))
            cluster = clusterOfProfiles(*m_model, cluster);
        if (m_fromFile && !m_isSystem && !m_isListed)
            scaleTo(cluster, deviceCount(m_scenario.cluster));
        if (Precision& precision = m_scenario.workload.precision;
            m_fromFile && precision == defaultPrecision(m_scenario.cluster))
            precision = defaultPrecision(cluster);
        m_scenario.cluster = cluster;
        takeTrainersStack();
    }

    Cluster clusterOfProfiles(const Model& model, const Cluster& preferred)
    {
        if (m_scope != Scope::NoStrategy && !profiledClusterFor(model, preferred))
            throw InputError(
                m_origin, {},
                fmt::format("no preset says what memory and links a {} has", model.profiles.front().device),
                "Describe its nodes with --hostfile and a clusterfile.json, or with --cluster");
        return clusterFor(model, preferred, m_warnings);
    }

    /// The settings of another trainer bring a stack that nobody has named.
    void takeTrainersStack()
    {
        const std::optional<Trainer> trainer = trainerFrom(m_arguments);
        if (!trainer || m_stack)
            return;
        if (!m_config)
            m_scenario.stack = stackFor(m_scenario, *trainer);
        else if (stackNameOf(m_config->trainer) != stackNameOf(*trainer))
            m_scenario.stack = stackPreset(stackNameOf(*trainer));
    }

    void takeWorkloadDefaults()
    {
        const Model& model = m_scenario.model;
        Workload& workload = m_scenario.workload;
        if (!m_fromFile ||
            (m_model && (!model.profiles.empty() || model.sequence > 0 || workload.sequence > model.maxSequence)))
            workload.sequence = defaultSequence(model);
        if (!m_fromFile || (m_model && model.valueBytes > 0))
            workload.precision = defaultPrecision(model, m_scenario.cluster);
    }

    /// From here on the task stands for a scenario file, which the flags override.
    void takeTask()
    {
        if (!m_task)
            return;
        // Any other cluster is a kind of node, of which the task says how many.
        if (!m_isSystem && m_task->devices() <= maxDevices)
            scaleTo(m_scenario.cluster, static_cast<int>(m_task->devices()));
        m_scenario = withTask(std::move(m_scenario), *m_task, m_warnings);

        m_origin = m_task->file;
        m_fromFile = true;
    }

    /// The same for a trainer's settings. What they leave open, such as the batch, follows from the flags too.
    void takeConfig()
    {
        if (!m_config)
            return;
        RunConfig config = *m_config;
        Strategy flagged = config.strategy;
        applyFlags(fieldsOf(flagged), m_arguments);
        config.strategy.tp = flagged.tp;
        config.strategy.cp = flagged.cp;
        if (m_arguments.has("--micro-batch"))
            config.microBatch = flagged.microBatch;
        if (const std::optional<int> gpus = m_arguments.count("--gpus", 1, maxDevices);
            gpus || m_arguments.has("--dp")) {
            config.strategy.dp = gpus ? 1 : flagged.dp;
            config.gpus = gpus.value_or(1);
        }
        if (config.logged && !m_cluster && !m_fromFile)
            m_warnings.push_back(
                located(config.file, {},
                        fmt::format("a log does not say which GPUs it ran on; assuming {} (--cluster names them)",
                                    defaultClusterName)));
        m_scenario = withConfig(std::move(m_scenario), config, m_warnings);
        m_origin = config.file;
        m_fromFile = true;
    }

    /// Only while the scenario is still the run's own.
    std::optional<LoggedSteps> loggedSteps() const
    {
        const bool isAsLogged = m_config && !scenarioFlagBeyond(m_arguments, {"--task", "--cluster", "--hostfile",
                                                                              "--stack", "--calibration"});
        return isAsLogged ? m_config->logged : std::nullopt;
    }

    void applyCalibration()
    {
        if (!m_calibration)
            return;
        if (const std::optional<std::string> mismatch = describeMismatch(m_scenario.cluster, *m_calibration))
            m_warnings.push_back(*mismatch);
        requireUncalibrated(m_scenario.cluster, *m_calibration);
        m_scenario = calibrated(std::move(m_scenario), *m_calibration);
    }

    void applyWorkloadFlags()
    {
        Model& model = m_scenario.model;
        const bool profiled = !model.profiles.empty();
        applyFlags(fieldsOf(m_scenario.workload), m_arguments);
        settleMode(m_scenario.workload, m_arguments);
        // In a file 0 stands for none, but as a flag it can only mean what it says.
        if (m_arguments.count("--freeze-from", 0, maxLayers) == 0)
            m_scenario.workload.frozen.firstLayers = layerCount(model);
        if (m_arguments.has("--new-tokens") && m_scenario.workload.newTokens > 0 && !isDecoder(model))
            throw InputError(m_origin, "--new-tokens", "only a decoder generates tokens", "Leave it out");

        const std::optional<int> hidden = m_arguments.count("--hidden", 1, maxHidden);
        if (hidden && !profiled)
            throw InputError(m_origin, "--hidden", "this model states its own width; the flag is for layer profiles",
                             "Leave it out");
        model.hidden = hidden.value_or(model.hidden);
        if (m_model && profiled && model.sequence == 0 && !(hidden && m_arguments.has("--seq")))
            m_warnings.push_back(profileAssumptions(!hidden, !m_arguments.has("--seq")) +
                                 " (--hidden and --seq set them)");
    }

    void applyStrategyFlags()
    {
        Strategy& strategy = m_scenario.strategy;
        if (hasAny(m_arguments, {"--dp", "--tp", "--pp", "--cp"}))
            releaseStages(strategy);
        const Strategy before = strategy;
        const LayerClass main = mainClassOf(m_scenario.model);
        if (namesWhatAClassDecides(m_arguments) && !m_arguments.has(flagOf(main)))
            releaseMainClass(m_scenario);
        const std::vector<int> split = splitFrom(m_arguments);
        // A file's own stages may be given a number for each of their chunks.
        if (!split.empty() && !strategy.hasOwnStages() &&
            std::ssize(split) != std::int64_t{strategy.pp} * chunksOf(strategy))
            strategy.pp = static_cast<int>(split.size());
        applyFlags(fieldsOf(strategy), m_arguments);
        applyStageFlags();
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
        if (m_arguments.has("--layers-per-stage") || strategy.pp != before.pp || (m_model && !m_config))
            strategy.layersPerStage = split;
        if (m_arguments.has("--shard-group") && strategy.shardGroup > 0 && strategy.zero == Zero::Off)
            throw InputError({}, "--shard-group", "without ZeRO nothing is sharded", "Add --zero 1, 2 or 3");
    }

    void applyStageFlags()
    {
        Strategy& strategy = m_scenario.strategy;
        if (const auto flag = m_arguments.flags.find("--stages"); flag != m_arguments.flags.end()) {
            if (hasAny(m_arguments, {"--dp", "--tp", "--pp"}))
                throw InputError({}, flag->first, "the stages give dp, tp and pp", "Leave those flags out");
            setStages(strategy, parseStages(flag->second, {}, flag->first));
            strategy.microBatch =
                m_arguments.count("--micro-batch", 1, maxGlobalBatch).value_or(samplesImpliedBy(strategy.stages));
        } else if (hasAny(m_arguments, {"--micro-batch", "--microbatches"})) {
            forgetShares(strategy);
        }
        if (const auto flag = m_arguments.flags.find("--device-order"); flag != m_arguments.flags.end())
            strategy.groupOrder = parseGroupOrder(m_scenario.cluster, flag->second, flag->first);
    }

    /// Where tp is given it must agree with the main class; else it follows.
    void settleClasses()
    {
        Strategy& strategy = m_scenario.strategy;
        for (const LayerClass layers : allOf<LayerClass>()) {
            if (hasClass(m_scenario.model, layers))
                continue;
            if (const std::optional<JsonNode> flag = m_arguments.find(flagOf(layers)))
                flag->fail(fmt::format("{} has no {} layers", m_scenario.model.name, keyOf(layers)),
                           "Leave the flag out");
            strategy.classes[layers] = {};
        }
        const int microBatch = strategy.microBatch;
        if (!namesWhatAClassDecides(m_arguments) && (m_fromFile || !m_arguments.has("--dp")))
            settleDegrees(m_scenario);
        if (m_arguments.has("--micro-batch"))
            strategy.microBatch = microBatch;
    }

    void applyPricing()
    {
        const std::optional<JsonNode> flag = m_arguments.find("--costs");
        if (!flag)
            return;
        const auto pricing = static_cast<Pricing>(flag->choice(enumNames<Pricing>));
        if (m_stack && pricingOf(*m_stack) != pricing)
            flag->fail(fmt::format("the {} stack has other costs", m_stack->name), "Leave out one of the two flags");
        m_scenario = withPricing(std::move(m_scenario), pricing);
    }

    void chooseGpuCount()
    {
        Strategy& strategy = m_scenario.strategy;
        Cluster& cluster = m_scenario.cluster;
        std::optional<int> gpus = m_arguments.count("--gpus", 1, maxDevices);
        if (isMixed(cluster) && gpus.value_or(deviceCount(cluster)) != deviceCount(cluster))
            throw InputError(cluster.name, "--gpus", "a cluster of several kinds of node cannot be scaled",
                             "Change the counts of its groups");
        // A search keeps the GPUs of its file, or one node of its cluster, where no flag says how many.
        const bool keepsCount = m_scope != Scope::OneStrategy ? m_fromFile || !namesDegree(m_arguments)
                                                              : m_fromFile && !namesDegree(m_arguments);
        if (!gpus &&
            (keepsCount || m_isListed || ((m_config || m_isSystem) && !m_arguments.has("--dp")) || isMixed(cluster)))
            gpus = deviceCount(cluster);

        if (!gpus && devicesNeeded(strategy) > maxDevices)
            throw InputError({}, describeDegrees(strategy),
                             fmt::format("needs more than the limit of {} GPUs", maxDevices), "Lower a degree");
        const std::int64_t replicaGpus = std::int64_t{strategy.tp} * strategy.pp * strategy.cp;
        const bool dpIsOpen =
            !m_arguments.has("--dp") && !strategy.hasOwnStages() &&
            (!m_fromFile || m_isSystem || m_isListed || m_arguments.has("--gpus") || namesDegree(m_arguments));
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
            const bool dpVaries = m_scope != Scope::OneStrategy && !m_arguments.has("--dp");
            const int rounds = dpVaries ? 1 : (pairsPasses(scheduleOf(strategy)) ? 2 : 1) * strategy.pp;
            const double samples = 1.0 * (dpVaries ? deviceCount(m_scenario.cluster) : strategy.dp) *
                                   (sizeIsGiven || count ? strategy.microBatch : usualSamples()) *
                                   count.value_or(rounds);
            if (samples > maxGlobalBatch)
                throw InputError({}, "global batch",
                                 fmt::format("the flags imply more than the limit of {} samples", maxGlobalBatch),
                                 "Lower one of them");
            globalBatch = static_cast<int>(samples);
        }
        // A task states no micro-batch, and a recommender's samples are far too small to go one by one.
        if (!count && !sizeIsGiven && (m_task || (!m_fromFile && hasTables(m_scenario.model))))
            chooseLargeMicroBatch(m_scenario);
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

    /// For each replica and stage, where no batch is given. Nobody runs an encoder or an MLP on one sample at a time.
    int usualSamples() const
    {
        constexpr int manySamples = 256;
        const bool isSmall =
            !isDecoder(m_scenario.model) && !hasTables(m_scenario.model) && wantsLargeMicroBatch(m_scenario);
        return isSmall ? manySamples : m_scenario.strategy.microBatch;
    }

    /// A saved scenario keeps its own, unless that was the usual one for a model or a mode that is now replaced.
    void chooseMicroBatch(const std::optional<Scenario>& saved)
    {
        if (m_task || m_config || hasTables(m_scenario.model) ||
            hasAny(m_arguments, {"--micro-batch", "--microbatches"}))
            return;
        if (saved)
            m_scenario = withMicroBatchFollowing(std::move(m_scenario), *saved);
        else if (wantsLargeMicroBatch(m_scenario))
            m_scenario.strategy.microBatch = std::max(m_scenario.strategy.microBatch, usualMicroBatch(m_scenario));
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
    std::optional<Task> m_task;
    std::optional<RunConfig> m_config;
    std::optional<Calibration> m_calibration;
    bool m_isListed = false; ///< the cluster has a GPU count of its own
    bool m_isSystem = false; ///< the cluster has a GPU count and a stack of its own
};

} // namespace

void applyFlags(const Fields& fields, const Arguments& arguments)
{
    for (const Field& field : fields) {
        if (const std::optional<JsonNode> value = arguments.find(flagOf(field)))
            value->assignTo(field);
    }
}

NamedScenario scenarioFrom(std::span<const Input> inputs, const Arguments& arguments, Scope scope, Warnings& warnings)
{
    NamedScenario named = ScenarioBuilder(arguments, scope, warnings).build(inputs);
    std::ranges::move(cautions(named.scenario), std::back_inserter(warnings));
    return named;
}

Scenario settingFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    return ScenarioBuilder(arguments, Scope::NoStrategy, warnings).build(inputs).scenario;
}

Scenario validScenarioFrom(std::span<const Input> inputs, const Arguments& arguments, Warnings& warnings)
{
    NamedScenario named = scenarioFrom(inputs, arguments, Scope::OneStrategy, warnings);
    requireValid(named.scenario, named.origin);
    return std::move(named.scenario);
}

bool namesDegree(const Arguments& arguments)
{
    return !splitFrom(arguments).empty() || hasAny(arguments, {"--dp", "--tp", "--pp", "--cp", "--stages"});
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

std::optional<Trainer> trainerFrom(const Arguments& arguments)
{
    const std::optional<JsonNode> flag = arguments.find("--for");
    if (!flag)
        return std::nullopt;
    std::vector<EnumName> names(enumNames<Trainer>.begin(), enumNames<Trainer>.end());
    names.push_back({"any", {}});
    const std::size_t index = flag->choice(names);
    return index < enumCount<Trainer> ? std::optional(static_cast<Trainer>(index)) : std::nullopt;
}

void allowSavingOver(std::span<const Input> inputs)
{
    for (const Input& input : inputs) {
        if (holds<Scenario>(input))
            InputGuard::forget(input.path);
    }
}

Attachments attachmentsIn(std::span<const Input> inputs)
{
    const auto last = std::find_if(inputs.rbegin(), inputs.rend(), holds<Scenario>);
    return last == inputs.rend() ? Attachments() : last->attachments;
}

} // namespace shardscope
