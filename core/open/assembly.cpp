#include "core/open/request.h"
#include "core/plan/classes.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/trainers/trainer_info.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

class Assembler {
public:
    Assembler(const Request& request, Warnings& warnings)
        : m_request(request),
          m_base(request.base ? &*request.base : nullptr),
          m_conventions(request.calibration && request.conventions.tool.empty() ? request.calibration->conventions
                                                                                : request.conventions),
          m_warnings(warnings),
          m_scenario(request.base.value_or(Scenario()))
    {
    }

    Scenario run() &&
    {
        takeModel();
        takeCluster();
        takeStack();
        takeWorkload();
        if (m_base != nullptr && m_hasNewModel)
            dropWhatWasTheModels();
        if (m_base != nullptr && !m_conventions.tool.empty() && !m_request.stack && m_scenario.stack != m_base->stack)
            m_warnings.push_back(fmt::format("as in {}, it runs on {} with the {} stack and {}", m_conventions.tool,
                                             m_scenario.cluster.name, m_scenario.stack.name,
                                             labelOf(m_scenario.workload.optimizer)));
        return std::move(m_scenario);
    }

private:
    void requireSettled(const RunConfig& config) const
    {
        for (const Lack& lack : config.lacks) {
            if (lack.setting ? m_request.states(*lack.setting) : m_request.model.has_value())
                continue;
            const std::string flag = lack.setting ? settingOf(*lack.setting).flag() : "--model";
            if (!lack.name.empty())
                throw MissingValue(config.file, {}, lack.cause, lack.name, ", or use " + flag);
            throw InputError(config.file, {}, lack.cause,
                             lack.setting ? "Put it there, or use " + flag
                                          : "Give its config.json with --model, or open the two together");
        }
    }

    void takeModel()
    {
        const std::optional<Model>& model =
            m_request.model || !m_request.config ? m_request.model : m_request.config->model;
        if (const std::optional<RunConfig>& config = m_request.config)
            requireSettled(*config);
        if (m_base == nullptr && !model)
            throw InputError({}, {}, "no model is named",
                             "Give a scenario file or --model; `shardscope list models` shows the presets");
        m_hasNewModel = model && (m_base == nullptr || *model != m_base->model);
        if (m_hasNewModel)
            m_scenario.model = *model;
    }

    /// The kind of node that some other part of the request implies.
    std::optional<Cluster> impliedCluster() const
    {
        if (const std::optional<RunConfig>& config = m_request.config; config && !m_request.device) {
            // A cluster that the user has made may well be of the GPU that we lack.
            const bool isUsers = m_base != nullptr && !findPreset(OwnFormat::Cluster, m_base->cluster.name);
            if (config->cluster || (config->showsUnknownGpu() && !isUsers))
                return clusterOf(*config, {});
        }
        // A calibration is for the cluster that is there. A row brings its own, unless that has been set up for it.
        if (m_base != nullptr && (!m_request.run || isCalibrated(m_base->cluster.name)))
            return std::nullopt;
        if (!m_conventions.cluster.empty())
            return clusterPreset(m_conventions.cluster);
        if (m_request.calibration && findPreset(OwnFormat::Device, m_request.calibration->device))
            return clusterWithDevice(m_request.calibration->device);
        return std::nullopt;
    }

    Cluster clusterForProfiles(const Cluster& preferred)
    {
        const Model& model = m_scenario.model;
        if (m_request.scope != Scope::NoStrategy && !m_request.repairs && !profiledClusterFor(model, preferred))
            throw InputError(
                m_request.origin, {},
                fmt::format("no preset says what memory and links a {} has", model.profiles.front().device),
                "Describe its nodes with --hostfile and a clusterfile.json, or with --cluster");
        return clusterFor(model, preferred, m_warnings);
    }

    void takeCluster()
    {
        Cluster& cluster = m_scenario.cluster;
        if (const std::optional<Cluster> named = m_request.cluster ? m_request.cluster : impliedCluster()) {
            cluster = *named;
        } else {
            if (m_base == nullptr)
                cluster = clusterPreset(defaultClusterName);
            // A mixed cluster is the user's own work, and the profiles that it lacks can be derived.
            if (m_hasNewModel && !isMixed(cluster) && !m_request.device)
                cluster = clusterForProfiles(cluster);
        }
        if (m_base != nullptr && m_request.clusterSays == ClusterSays::Nothing)
            scaleTo(cluster, deviceCount(m_base->cluster));
        if (const std::optional<Device>& device = m_request.device) {
            cluster.name = fmt::format("{} with {}", cluster.name, device->name);
            for (NodeGroup& group : cluster.groups)
                group.device = *device;
        }
    }

    void takeStack()
    {
        Stack& stack = m_scenario.stack;
        if (m_request.stack) {
            stack = *m_request.stack;
            return;
        }
        const std::optional<RunConfig>& config = m_request.config;
        if (!m_conventions.stack.empty())
            stack = m_base != nullptr && stack.name == m_conventions.stack ? stack : stackPreset(m_conventions.stack);
        else if (config)
            stack = config->stack;
        else if (m_request.clusterSays == ClusterSays::GpuCountAndStack ||
                 (m_base != nullptr && m_hasNewModel && stack == madMaxStackFor(m_base->model)))
            stack = madMaxStackFor(m_scenario.model);
        else if (m_base == nullptr)
            stack = stackPreset(defaultStackName);

        // The settings of another trainer bring a stack that nobody has named.
        if (const std::optional<Trainer> trainer = m_request.trainer; trainer && !config)
            stack = stackFor(m_scenario, *trainer);
        else if (trainer && (config->trainer == *trainer
                                 ? !config->software.empty() && !stack.name.starts_with(infoOf(*trainer).stackName)
                                 : infoOf(config->trainer).stackName != infoOf(*trainer).stackName))
            stack = stackPreset(infoOf(*trainer).stackName);
    }

    void takeWorkload()
    {
        const Model& model = m_scenario.model;
        Workload& workload = m_scenario.workload;
        if (m_base == nullptr ||
            (m_hasNewModel && (workload.sequence == defaultSequence(m_base->model) ||
                               workload.sequence > model.maxSequence || model.sequence > 0 || !model.profiles.empty())))
            workload.sequence = defaultSequence(model);
        if (m_base == nullptr || (m_hasNewModel && model.valueBytes > 0) ||
            workload.precision == defaultPrecision(m_base->model, m_base->cluster))
            workload.precision = defaultPrecision(model, m_scenario.cluster);
        else if (workload.precision == defaultPrecision(m_base->cluster))
            workload.precision = defaultPrecision(m_scenario.cluster);

        workload.optimizer = m_conventions.optimizer.value_or(workload.optimizer);
        workload.precision = m_conventions.precision.value_or(workload.precision);
        if (m_conventions.decoderTokens == 0)
            return;
        workload.mode = isDecoder(model) ? Mode::Inference : Mode::Train;
        if (isDecoder(model)) {
            workload.sequence = m_conventions.decoderTokens;
            workload.newTokens = 0;
        }
    }

    void dropWhatWasTheModels()
    {
        const auto staysAlike = [&](LayerClass layers) {
            return hasClass(m_scenario.model, layers) == hasClass(m_base->model, layers);
        };
        if (!std::ranges::all_of(allOf<LayerClass>(), staysAlike)) {
            Scenario released = *m_base;
            releaseMainClass(released);
            m_scenario.strategy = released.strategy;
            m_scenario.strategy.classes = {};
            m_scenario.workload.frozen = {};
        }
        if (layerCount(m_scenario.model) != layerCount(m_base->model))
            m_scenario.strategy.layersPerStage.clear();
    }

    const Request& m_request;
    const Scenario* m_base;
    const Conventions& m_conventions;
    Warnings& m_warnings;
    Scenario m_scenario;
    bool m_hasNewModel = false;
};

} // namespace

Scenario assembleParts(const Request& request, Warnings& warnings)
{
    return Assembler(request, warnings).run();
}

} // namespace shardscope
