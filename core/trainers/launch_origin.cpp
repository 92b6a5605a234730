#include "core/trainers/launch_origin.h"

#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/settings/settings.h"
#include "core/syntax/pass_order_csv.h"

namespace shardscope {
namespace {

bool isPreset(const Cluster& cluster)
{
    if (!findPreset(OwnFormat::Cluster, cluster.name))
        return false;
    Cluster preset = clusterPreset(cluster.name);
    scaleTo(preset, deviceCount(cluster));
    return preset == cluster;
}

} // namespace

JsonValue originJson(const Scenario& scenario, Trainer trainer)
{
    const auto& [model, cluster, strategy, workload, stack] = scenario;
    const bool isPresetStack = findPreset(OwnFormat::Stack, stack.name) && stackPreset(stack.name) == stack;
    JsonValue origin{{"cluster", isPreset(cluster) ? JsonValue(cluster.name) : clusterJson(cluster)},
                     {"stack", isPresetStack ? JsonValue(stack.name) : jsonOf(stack)}};
    // Megatron-LM's flags describe the model themselves.
    if (trainer != Trainer::Megatron) {
        const bool isPresetModel = findPreset(OwnFormat::Model, model.name) && modelPreset(model.name) == model;
        origin["model"] = isPresetModel ? JsonValue(model.name) : modelJson(model);
    }
    if (strategy.expertImbalance != 1)
        origin["expert_imbalance"] = strategy.expertImbalance;
    if (!strategy.passOrder.empty())
        origin["pass_order"] = rowsOf(strategy.passOrder);
    return origin;
}

std::optional<JsonNode> originIn(std::string_view text, const std::string& file)
{
    for (int number = 0; const std::string_view line : split(text, '\n')) {
        ++number;
        if (trimmed(line).starts_with(std::string(originMark) + '{'))
            return JsonNode::parseLine(trimmed(line).substr(originMark.size()), file, number);
    }
    return std::nullopt;
}

void readOrigin(const JsonNode& origin, RunConfig& config, Warnings& warnings)
{
    if (const std::optional<JsonNode> cluster = origin.find("cluster"))
        config.cluster = readCluster(*cluster, warnings);
    if (const std::optional<JsonNode> stack = origin.find("stack"))
        config.stack = readStack(*stack, warnings);
    if (const std::optional<JsonNode> model = origin.find("model"))
        config.model = readModel(*model, warnings);
    if (const std::optional<JsonNode> rows = origin.find("pass_order"))
        config.strategy.passOrder = parsePassOrder(rows->spelled("\n"), rows->where());
    if (const std::optional<JsonNode> imbalance = origin.find("expert_imbalance"))
        imbalance->assignTo(fieldNamed(fieldsOf(config.strategy), "expert_imbalance"));
}

} // namespace shardscope
