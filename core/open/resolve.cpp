#include "core/base/text.h"
#include "core/open/first_strategy.h"
#include "core/open/request.h"
#include "core/open/serving_request.h"
#include "core/plan/classes.h"
#include "core/plan/order_rules.h"
#include "core/presets/presets.h"
#include "core/settings/degree_editing.h"
#include "core/settings/knobs.h"
#include "core/syntax/pass_order_csv.h"
#include "core/trainers/trainer_info.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// Lays a request's strategy and its settings over its parts, and then chooses what is still open.
class Resolver {
public:
    /// `order` is the one that the request states, if any.
    Resolver(const Request& request, PassOrder order, Warnings& warnings)
        : m_request(request),
          m_order(std::move(order)),
          m_warnings(warnings),
          m_scenario(assembleParts(request, warnings))
    {
    }

    Scenario run() &&
    {
        assignFigures();
        takeTask();
        takeConfig();
        if (m_request.run)
            m_scenario = withRun(std::move(m_scenario), *m_request.run);
        assignWorkload();
        if (settleServing(m_scenario, m_request, m_warnings))
            assignFigures();
        assignStrategy();
        chooseGpuCount();
        settleClasses();
        chooseBatch();
        applyPricing();
        applyCalibration();
        if (m_request.choosesStrategy && !bringsStrategy()) {
            if (std::optional<Scenario> chosen = withFirstStrategy(m_scenario, m_warnings))
                return std::move(*chosen);
        }
        repair();
        chooseMicroBatch();
        return std::move(m_scenario);
    }

private:
    bool states(SettingId id) const { return m_request.states(id); }

    std::optional<int> countOf(SettingId id) const
    {
        const JsonNode* value = m_request.find(id);
        return value != nullptr ? std::optional(static_cast<int>(value->valueIn(settingOf(id).domain))) : std::nullopt;
    }

    /// In the table's order, so that the order in which they were stated has no bearing.
    void assignEach(Scenario& scenario, bool (Setting::*isOfPart)() const) const
    {
        for (const Setting& setting : allSettings()) {
            if (const JsonNode* value = (setting.*isOfPart)() ? m_request.find(setting.id) : nullptr)
                setting.set(scenario, value->valueIn(setting.domain));
        }
    }

    bool assignText(SettingId id)
    {
        const JsonNode* value = m_request.find(id);
        if (value != nullptr)
            std::get<TextAccess>(settingOf(id).access).set(m_scenario, value->spelled(), value->where());
        return value != nullptr;
    }

    /// Those of the cluster and of the stack.
    void assignFigures()
    {
        for (const auto& [key, value] : m_request.settings) {
            if (const Setting* setting = settingNamed(key);
                setting == nullptr || isAnyOf(setting->id, {SettingId::SlowGpu, SettingId::SlowRank}))
                value.assignTo(knobNamed(m_scenario, key, value.where()).field);
        }
    }

    void takeTask()
    {
        const std::optional<Task>& task = m_request.task;
        if (!task)
            return;
        // A MAD-Max system has its own GPU count. Any other cluster is a kind of node, of which the task says how many.
        const bool isSystem = m_request.cluster ? m_request.clusterSays == ClusterSays::GpuCountAndStack
                                                : m_request.base && m_request.base->stack.flatRates;
        if (!isSystem && task->devices() <= maxDevices)
            scaleTo(m_scenario.cluster, static_cast<int>(task->devices()));
        const Optimizer conventional = m_scenario.workload.optimizer;
        m_scenario = withTask(std::move(m_scenario), *task, m_warnings);
        if (m_request.calibration && m_request.calibration->conventions.optimizer)
            m_scenario.workload.optimizer = conventional;
    }

    /// What a trainer's settings leave open, such as the batch, depends on the stated degrees too.
    void takeConfig()
    {
        if (!m_request.config)
            return;
        RunConfig config = withOpenStrategyFrom(m_scenario, *m_request.config);
        if (!config.scheduleFile.empty() && m_order.empty())
            throw InputError(config.file, "pipeline_parallel_schedule_csv",
                             fmt::format("the order of passes is in {}", config.scheduleFile),
                             "Name that file with --schedule, or open the two together");
        config.strategy.tp = countOf(SettingId::Tp).value_or(config.strategy.tp);
        config.strategy.cp = countOf(SettingId::Cp).value_or(config.strategy.cp);
        config.microBatch = states(SettingId::MicroBatch) ? countOf(SettingId::MicroBatch) : config.microBatch;
        if (const std::optional<int> gpus = countOf(SettingId::Gpus); gpus || states(SettingId::Dp)) {
            config.strategy.dp = gpus ? 1 : countOf(SettingId::Dp).value_or(1);
            config.gpus = gpus.value_or(1);
        }
        if (config.logged && !config.cluster && !m_request.cluster && !m_request.base && !m_request.calibration)
            m_warnings.push_back(
                located(config.file, {},
                        fmt::format("a log does not say which GPUs it ran on; assuming {} (--cluster names them)",
                                    defaultClusterName)));
        m_scenario = withConfig(std::move(m_scenario), config, m_warnings);
    }

    /// A setting that belongs to one mode asks for it.
    void settleMode()
    {
        Mode& mode = m_scenario.workload.mode;
        bool isAsked = states(SettingId::Mode);
        for (const Setting& setting : allSettings()) {
            const JsonNode* value = m_request.find(setting.id);
            // A file may spell out a default that it has no use for.
            if (!setting.mode || value == nullptr ||
                (!value->isFlag() && setting.valueIn(m_scenario) == setting.defaultValue()))
                continue;
            if (isAsked && mode != setting.mode)
                value->fail(fmt::format("it is for the mode {}", keyOf(*setting.mode)),
                            "Leave it out, or use that mode");
            mode = *setting.mode;
            isAsked = true;
        }
    }

    /// A trainer may mean something narrower by fp8 or by Adam.
    void takeTrainersWords()
    {
        if (!m_request.trainer)
            return;
        const TrainerInfo& trainer = infoOf(*m_request.trainer);
        Workload& workload = m_scenario.workload;
        if (workload.precision == Precision::Fp8 && trainer.usualFp8 != Precision::Fp8) {
            workload.precision = trainer.usualFp8;
            m_warnings.push_back(fmt::format("the only fp8 of {} is {}, so that is taken", labelOf(*m_request.trainer),
                                             keyOf(trainer.usualFp8)));
        }
        if (workload.optimizer == Optimizer::Adam && !states(SettingId::Optimizer))
            workload.optimizer = trainer.usualOptimizer;
    }

    void assignWorkload()
    {
        Model& model = m_scenario.model;
        assignEach(m_scenario, &Setting::isOfWorkload);
        settleMode();
        takeTrainersWords();
        // In a file 0 stands for none, but as a flag it can only mean what it says.
        if (const JsonNode* from = m_request.find(SettingId::FreezeFrom);
            from != nullptr && from->isFlag() && countOf(SettingId::FreezeFrom) == 0)
            m_scenario.workload.frozen.firstLayers = layerCount(model);

        const JsonNode* hidden = m_request.find(SettingId::Hidden);
        if (hidden != nullptr && model.profiles.empty())
            hidden->fail("this model states its own width; the setting is for layer profiles", "Leave it out");
        model.hidden = countOf(SettingId::Hidden).value_or(model.hidden);
        if (m_request.model && !model.profiles.empty() && model.sequence == 0 &&
            (hidden == nullptr || !states(SettingId::Sequence)))
            m_warnings.push_back(profileAssumptions(hidden == nullptr, !states(SettingId::Sequence)) +
                                 (m_request.repairs ? "" : " (--hidden and --seq set them)"));
    }

    bool statesWhatAClassDecides() const
    {
        return m_request.statesAny({SettingId::Tp, SettingId::Cp, SettingId::Ep, SettingId::Zero});
    }

    void dropWhatWasForTraining()
    {
        const std::optional<Scenario>& base = m_request.base;
        if (!base || base->workload.mode == Mode::Inference || m_scenario.workload.mode != Mode::Inference ||
            m_request.run)
            return;
        for (const Setting* setting : settingsWith(Use::TrainingOnly))
            setting->set(m_scenario, setting->defaultValue());
        if (m_scenario.strategy.zero != Zero::Weights)
            m_scenario.strategy.zero = Zero::Off;
    }

    void assignStrategy()
    {
        Strategy& strategy = m_scenario.strategy;
        dropWhatWasForTraining();
        if (m_request.statesAny({SettingId::Dp, SettingId::Tp, SettingId::Pp, SettingId::Cp}))
            releaseStages(strategy);
        const int stagesBefore = strategy.pp;
        if (statesWhatAClassDecides() && !states(settingOf(mainClassOf(m_scenario.model))))
            releaseMainClass(m_scenario);
        // A file's own stages may be given a number for each of their chunks.
        if (const std::vector<int> split = m_request.statedSplit();
            !split.empty() && !strategy.hasPerStageDegrees() &&
            std::ssize(split) != std::int64_t{strategy.pp} * statedChunks())
            strategy.pp = static_cast<int>(split.size());

        assignImplied();
        assignEach(m_scenario, &Setting::isOfStrategy);
        settleServedStrategy(m_scenario, m_request);
        assignStages();
        settleChunks();
        // "None" and "full" speak of every layer.
        if (states(SettingId::Recompute) && strategy.recompute != Recompute::Selective &&
            !states(SettingId::RecomputeLayers))
            strategy.recomputeLayers = 0;
        if (!assignText(SettingId::LayersPerStage) && strategy.pp != stagesBefore)
            strategy.layersPerStage.clear();
        settleOrder(stagesBefore);
    }

    /// An order of one's own gives way to another schedule, and to another number of stages.
    void settleOrder(int stagesBefore)
    {
        Strategy& strategy = m_scenario.strategy;
        if (m_order.empty()) {
            if (strategy.pp != stagesBefore && !strategy.passOrder.empty())
                m_warnings.push_back(fmt::format("the order of passes was for {}, so that of {} is used",
                                                 formatCount(stagesBefore, "stage"), labelOf(strategy.schedule)));
            if (strategy.pp != stagesBefore ||
                m_request.statesAny({SettingId::Schedule, SettingId::Chunks, SettingId::OwnOrder}))
                strategy.passOrder.clear();
            return;
        }
        // What is stated beside the order stays, so that a mismatch is refused.
        const Strategy stated = std::exchange(strategy, withOrder(strategy, m_order));
        strategy.schedule = states(SettingId::Schedule) ? stated.schedule : strategy.schedule;
        strategy.chunks = states(SettingId::Chunks) ? stated.chunks : strategy.chunks;
        if (!states(SettingId::LayersPerStage) && chunksOf(strategy) != chunksOf(stated) &&
            std::ssize(strategy.layersPerStage) != strategy.pp)
            strategy.layersPerStage.clear();
    }

    /// What is stated in so many words is assigned after this, and so wins.
    void assignImplied()
    {
        for (const Setting& setting : allSettings()) {
            const JsonNode* value = setting.implies != nullptr ? m_request.find(setting.id) : nullptr;
            if (value != nullptr && value->valueIn(setting.domain) != setting.defaultValue())
                setting.implies(m_scenario.strategy);
        }
        if (m_request.trainer && !m_request.hasStrategy() && countOf(SettingId::Cp) > 1)
            m_scenario.strategy.contextMethod = infoOf(*m_request.trainer).usualContextMethod;
    }

    int statedChunks() const
    {
        Scenario stated{.model = {}, .cluster = {}, .strategy = m_scenario.strategy, .workload = {}, .stack = {}};
        assignEach(stated, &Setting::isOfStrategy);
        return chunksOf(m_request.hasStrategy() ? stated.strategy : m_scenario.strategy);
    }

    void assignStages()
    {
        Strategy& strategy = m_scenario.strategy;
        if (const JsonNode* stages = m_request.find(SettingId::Stages);
            stages != nullptr && m_request.statesAny({SettingId::Dp, SettingId::Tp, SettingId::Pp}))
            stages->fail("the stages give dp, tp and pp", "Leave those out");
        if (assignText(SettingId::Stages)) {
            const bool keepsSamples =
                m_request.hasStrategy() && strategy.microBatch >= mostReplicas(strategy) &&
                std::ranges::all_of(strategy.stages, [](const StageShape& stage) { return stage.shares.empty(); });
            strategy.microBatch = countOf(SettingId::MicroBatch)
                                      .value_or(keepsSamples ? strategy.microBatch : samplesImpliedBy(strategy.stages));
        } else if (m_request.statesAny({SettingId::MicroBatch, SettingId::MicroBatches})) {
            forgetShares(strategy);
        }
        assignText(SettingId::DeviceOrder);
    }

    /// Chunks alone ask for interleaving; other schedules have a number of their own.
    void settleChunks()
    {
        Strategy& strategy = m_scenario.strategy;
        const JsonNode* chunks = m_request.find(SettingId::Chunks);
        if (chunks == nullptr || traitsOf(strategy.schedule).isLooped || !m_order.empty())
            return;
        const int own = traitsOf(strategy.schedule).isVShaped ? 2 : 1;
        // Saved scenarios have the default with any schedule, and so may a file that copies their keys.
        const bool mayBeDefault =
            strategy.schedule == Schedule::DualPipe || (!chunks->isFlag() && states(SettingId::Schedule));
        if (strategy.chunks == own || (strategy.chunks == Strategy().chunks && mayBeDefault))
            strategy.chunks = Strategy().chunks;
        else if (states(SettingId::Schedule))
            chunks->fail(fmt::format("{} has {} on each stage", labelOf(strategy.schedule), formatCount(own, "chunk")),
                         "Leave it out, or use the interleaved schedule");
        else
            strategy.schedule = Schedule::Interleaved;
    }

    void chooseGpuCount()
    {
        Strategy& strategy = m_scenario.strategy;
        Cluster& cluster = m_scenario.cluster;
        std::optional<int> gpus = countOf(SettingId::Gpus);
        if (isMixed(cluster) && gpus.value_or(deviceCount(cluster)) != deviceCount(cluster))
            throw InputError(cluster.name, m_request.find(SettingId::Gpus)->where(),
                             "a cluster of several kinds of node cannot be scaled", "Change the counts of its groups");

        // A search keeps the GPUs of its file, or one node of its cluster, where nothing says how many.
        const bool statesDegree = m_request.statesDegree();
        const bool keepsCount = m_request.scope != Scope::OneStrategy ? m_request.hasStrategy() || !statesDegree
                                                                      : m_request.hasStrategy() && !statesDegree;
        const ClusterSays says = m_request.clusterSays;
        if (!gpus && (keepsCount || says == ClusterSays::GpuCount || isMixed(cluster) ||
                      ((m_request.config || says == ClusterSays::GpuCountAndStack) && !states(SettingId::Dp))))
            gpus = deviceCount(cluster);
        if (!gpus && devicesNeeded(strategy) > maxDevices)
            throw InputError({}, describeDegrees(strategy),
                             fmt::format("needs more than the limit of {} GPUs", maxDevices), "Lower a degree");

        const int pool = strategy.prefill.gpus;
        const std::int64_t replicaGpus = std::int64_t{strategy.tp} * strategy.pp * strategy.cp;
        const bool dpIsOpen = !states(SettingId::Dp) && !strategy.hasPerStageDegrees() && !m_request.run &&
                              (!m_request.hasStrategy() || says != ClusterSays::Nothing || states(SettingId::Gpus) ||
                               statesDegree || (m_request.base && m_request.base->strategy.prefill.gpus != pool));
        if (gpus && dpIsOpen && *gpus > pool && (*gpus - pool) % replicaGpus == 0)
            strategy.dp = static_cast<int>((*gpus - pool) / replicaGpus);
        scaleTo(cluster, gpus ? *gpus : static_cast<int>(devicesNeeded(strategy)));
    }

    /// Where tp is stated it must agree with the main class; else it follows.
    void settleClasses()
    {
        Strategy& strategy = m_scenario.strategy;
        if (m_request.base && strategy == m_request.base->strategy && m_scenario.cluster == m_request.base->cluster)
            return;
        for (const LayerClass layers : allOf<LayerClass>()) {
            if (!hasClass(m_scenario.model, layers))
                strategy.classes[layers] = {};
        }
        if (!statesWhatAClassDecides() && (m_request.hasStrategy() || !states(SettingId::Dp)))
            settleDegrees(m_scenario);
        strategy.microBatch = countOf(SettingId::MicroBatch).value_or(strategy.microBatch);
    }

    /// For each replica and stage, where no batch is stated. Nobody runs an encoder or an MLP on one sample at a time.
    int usualSamples() const
    {
        constexpr int manySamples = 256;
        const bool isSmall =
            !isDecoder(m_scenario.model) && !hasTables(m_scenario.model) && wantsLargeMicroBatch(m_scenario);
        return isSmall ? manySamples : m_scenario.strategy.microBatch;
    }

    void chooseBatch()
    {
        if (serves(m_scenario))
            return;
        Strategy& strategy = m_scenario.strategy;
        int& globalBatch = m_scenario.workload.globalBatch;
        const std::optional<int> count = countOf(SettingId::MicroBatches);
        const bool statesSize = states(SettingId::MicroBatch);
        if (!states(SettingId::GlobalBatch) && (!m_request.hasStrategy() || (count && statesSize))) {
            // A batch of one sample a GPU can be divided by every dp that a search tries.
            const bool dpVaries = m_request.scope != Scope::OneStrategy && !states(SettingId::Dp);
            const int rounds = dpVaries ? 1 : (traitsOf(scheduleOf(strategy)).pairsPasses ? 2 : 1) * strategy.pp;
            const double samples = 1.0 * (dpVaries ? deviceCount(m_scenario.cluster) : strategy.dp) *
                                   (statesSize || count ? strategy.microBatch : usualSamples()) *
                                   count.value_or(rounds);
            if (samples > maxGlobalBatch)
                throw InputError({}, "global batch",
                                 fmt::format("the settings imply more than the limit of {} samples", maxGlobalBatch),
                                 "Lower one of them");
            globalBatch = static_cast<int>(samples);
        }
        // A task states no micro-batch, and a recommender's samples are far too small to go one by one.
        if (!count && !statesSize && (m_request.task || (!m_request.hasStrategy() && hasTables(m_scenario.model))))
            chooseLargeMicroBatch(m_scenario);
        if (count)
            divideBatch(*count, statesSize);
    }

    void divideBatch(int count, bool statesSize)
    {
        Strategy& strategy = m_scenario.strategy;
        const int globalBatch = m_scenario.workload.globalBatch;
        const std::int64_t parts = std::int64_t{strategy.dp} * count;
        if (globalBatch % parts == 0 && (!statesSize || globalBatch / parts == strategy.microBatch))
            strategy.microBatch = static_cast<int>(globalBatch / parts);
        else if (m_request.scope == Scope::OneStrategy)
            throw InputError(m_request.origin, m_request.find(SettingId::MicroBatches)->where(),
                             fmt::format("dp {} × {} micro-batches{} do not make up the global batch of {}",
                                         strategy.dp, count,
                                         statesSize ? fmt::format(" of {}", strategy.microBatch) : "", globalBatch),
                             "Change one of them, or leave one out");
    }

    void applyPricing()
    {
        const std::optional<int> index = countOf(SettingId::Costs);
        if (!index)
            return;
        const auto pricing = static_cast<Pricing>(*index);
        if (m_request.stack && m_request.stack->pricing() != pricing)
            m_request.find(SettingId::Costs)
                ->fail(fmt::format("the {} stack has other costs", m_request.stack->name), "Leave out one of the two");
        m_scenario = withPricing(std::move(m_scenario), pricing);
    }

    void applyCalibration()
    {
        const std::optional<Calibration>& calibration = m_request.calibration;
        if (!calibration)
            return;
        if (const std::optional<std::string> mismatch = describeMismatch(m_scenario.cluster, *calibration))
            m_warnings.push_back(*mismatch);
        requireUncalibrated(m_scenario.cluster, *calibration);
        m_scenario = calibrated(std::move(m_scenario), *calibration);
    }

    bool bringsStrategy() const { return m_request.task || m_request.config || m_request.run; }

    void repair()
    {
        const bool changesPart = m_request.model || m_request.cluster || m_request.device ||
                                 m_request.statesAny({SettingId::Mode, SettingId::Batching, SettingId::PrefillGpus}) ||
                                 (m_request.base && serves(*m_request.base) != serves(m_scenario));
        if (m_request.repairs && changesPart && !bringsStrategy())
            m_scenario = repaired(std::move(m_scenario), m_warnings);
    }

    void chooseMicroBatch()
    {
        if (bringsStrategy() || hasTables(m_scenario.model) || serves(m_scenario) ||
            m_request.statesAny({SettingId::MicroBatch, SettingId::MicroBatches}))
            return;
        if (m_request.base)
            m_scenario = withMicroBatchFollowing(std::move(m_scenario), *m_request.base);
        else if (wantsLargeMicroBatch(m_scenario))
            m_scenario.strategy.microBatch = std::max(m_scenario.strategy.microBatch, usualMicroBatch(m_scenario));
    }

    const Request& m_request;
    PassOrder m_order;
    Warnings& m_warnings;
    Scenario m_scenario;
};

/// An order says how many stages and micro-batches there are, unless something else does.
Request withShape(Request request, const OrderShape& shape, const std::string& place)
{
    const auto assume = [&](SettingId id, int value) { request.assume(id, value, place); };
    const std::optional<Scenario>& base = request.base;
    if (!request.states(SettingId::Stages) && (!base || base->strategy.pp != shape.stages))
        assume(SettingId::Pp, shape.stages);
    if (base && microBatchCount(*base) == shape.microBatches && request.settings.size() == 1)
        return request;
    assume(SettingId::MicroBatches, shape.microBatches);
    // In the window the batch gives way, where the micro-batch alone cannot make up for it.
    if (base && request.repairs && base->workload.globalBatch % (base->strategy.dp * shape.microBatches) != 0)
        assume(SettingId::MicroBatch, base->strategy.microBatch);
    return request;
}

} // namespace

Scenario resolve(const Request& request, Warnings& warnings)
{
    const JsonNode* rows = request.find(SettingId::OwnOrder);
    const PassOrder order = rows != nullptr ? parsePassOrder(rows->spelled("\n"), rows->where()) : PassOrder();
    if (order.empty())
        return Resolver(request, {}, warnings).run();
    return Resolver(withShape(request, orderShapeOf(order), rows->where()), order, warnings).run();
}

} // namespace shardscope
