#include "core/presets/scenario_file.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/plan/classes.h"
#include "core/plan/order_rules.h"
#include "core/presets/figure_edits.h"
#include "core/presets/figure_style.h"
#include "core/presets/presets.h"
#include "core/scenario/field_kinds.h"
#include "core/settings/settings.h"
#include "core/syntax/json_writing.h"
#include "core/syntax/pass_order_csv.h"

#include <fmt/format.h>

#include <shardscope/version.h>

namespace shardscope {
namespace {

/// A server has no global batch, so its file need not state one.
void readWorkload(const JsonNode& node, Workload& workload, Warnings& warnings)
{
    Fields fields = fieldsOf(workload);
    const std::optional<JsonNode> batching = node.find("batching");
    if (batching && batching->choice<Batching>() == Batching::Continuous)
        std::ranges::find(fields, "global_batch", &Field::key)->presence = Presence::Optional;
    node.read(fields, {}, warnings);
}

constexpr std::size_t maxBlocksPerLayer = 16;

JsonNode resolved(const JsonNode& node, OwnFormat format)
{
    if (!node.isText())
        return node;
    if (std::optional<JsonNode> preset = findPreset(format, node.text()))
        return std::move(*preset);
    node.fail(fmt::format("there is no {} preset \"{}\"", labelOf(format), node.text()),
              presetAdvice(format, node.text()));
}

std::vector<JsonNode> itemsBetween(const JsonNode& list, std::size_t fewest, std::size_t most)
{
    std::vector<JsonNode> items = list.items();
    if (items.size() < fewest || items.size() > most)
        list.fail(fmt::format("the list has {}", formatCount(std::ssize(items), "entry", "entries")),
                  fewest == most ? fmt::format("Give {}", most) : fmt::format("Give from {} to {}", fewest, most));
    return items;
}

std::vector<Block> readBlocks(const JsonNode& list, std::size_t fewest, Warnings& warnings)
{
    std::vector<Block> blocks;
    for (const JsonNode& node : itemsBetween(list, fewest, maxBlocksPerLayer)) {
        Block& block = blocks.emplace_back(blockNamed(node.at("block")));
        node.read(fieldsOf(block), {"block"}, warnings);
    }
    return blocks;
}

/// Each character of the pattern is a layer of the kind with that name.
void readPattern(const JsonNode& pattern, const JsonNode& kinds, Model& model, Warnings& warnings)
{
    std::map<std::string, std::vector<Block>> layers;
    for (const std::string& kind : kinds.keys())
        layers[kind] = readBlocks(kinds.at(kind), 1, warnings);
    std::string letters = pattern.text();
    std::erase(letters, ' ');
    if (letters.empty() || letters.size() > maxLayers)
        pattern.fail(fmt::format("the pattern has {} layers", letters.size()),
                     fmt::format("Give from 1 to {}", maxLayers));
    for (std::size_t index = 0; index < letters.size(); ++index) {
        const auto layer = layers.find(letters.substr(index, 1));
        if (layer == layers.end())
            pattern.fail(fmt::format("layer {} is of none of the kinds", index),
                         "Use one character of these for each: " + joined(kinds.keys(), " "));
        appendLayer(model, layer->second);
    }
}

JsonValue blocksJson(const std::vector<Block>& blocks)
{
    JsonValue list = JsonValue::array();
    for (const Block& block : blocks) {
        JsonValue object{{"block", blockNames[block.index()].key}};
        object.update(jsonOf(block));
        list.push_back(std::move(object));
    }
    return list;
}

std::vector<double> readPerLayer(const JsonNode& list, int layers, double maximum)
{
    return mapped(itemsBetween(list, layers, layers), [&](const JsonNode& item) { return item.number(0, maximum); });
}

ProfileCell readCell(const JsonNode& node, int layers, Warnings& warnings)
{
    ProfileCell cell;
    node.read(fieldsOf(cell), {"layer_s", "layer_memory_bytes"}, warnings);
    cell.layerSeconds = readPerLayer(node.at("layer_s"), layers, maxProfileSeconds);
    cell.layerMemoryBytes = readPerLayer(node.at("layer_memory_bytes"), layers, maxLayerBytes);
    return cell;
}

void checkBlocks(const JsonNode& node, const Model& model, Warnings& warnings)
{

    forEachBlock(model, [&](const Block& block, int) {
        const auto* profiled = std::get_if<Profiled>(&block);
        if (profiled != nullptr && (model.profiles.empty() || profiled->row >= layerCount(model)))
            node.fail(fmt::format("no profile has a row {}", profiled->row),
                      "Add \"profiles\" with a row for every layer");

        const BlockTraits traits = blockTraitsOf(block);
        if (traits.expertsPerToken > traits.experts)
            node.fail(fmt::format("a token cannot go to {} of {} experts", traits.expertsPerToken, traits.experts),
                      "Lower per_token");
        if (traits.makesLogits && model.vocabulary == 0)
            warnings.push_back(node.note("the model has a head but no vocabulary"));
    });
}

/// Format 1 has a link inside a node and one between nodes, in place of a list.
std::vector<Tier> readTiers(const JsonNode& group, Warnings& warnings)
{
    std::vector<Tier> tiers = NodeGroup().tiers;
    if (!group.mentions("tiers") && (group.mentions("inside_node") || group.mentions("between_nodes"))) {
        group.at("inside_node").read(fieldsOf(tiers.front().link), {}, warnings);
        group.at("between_nodes").read(fieldsOf(tiers.back().link), {}, warnings);
        return tiers;
    }
    for (const std::string_view old : {"inside_node", "between_nodes"}) {
        if (const std::optional<JsonNode> link = group.find(old))
            link->fail("the list of tiers gives this link too", "Leave out one of the two");
    }
    tiers.clear();
    for (const JsonNode& item : itemsBetween(group.at("tiers"), 2, maxTiers))
        item.read(fieldsOf(tiers.emplace_back()), {}, warnings);
    return tiers;
}

NodeGroup readNodeGroup(const JsonNode& node, Warnings& warnings)
{
    NodeGroup group;
    node.read(fieldsOf(group),
              {"device", allReduceFitsKey, collectivesKey, "tiers", "inside_node", "between_nodes", "to_host"},
              warnings);
    group.device = readDevice(node.at("device"), warnings);
    group.tiers = readTiers(node, warnings);
    node.at("to_host").read(fieldsOf(group.toHost), {}, warnings);

    group.collectiveFits = readCollectiveFits(node, warnings);
    return group;
}

Strategy readStrategy(const JsonNode& node, Warnings& warnings)
{
    Strategy strategy;
    node.read(fieldsOf(strategy), {"layers_per_stage", "stages", "device_order", "pass_order"}, warnings);
    if (const std::optional<JsonNode> rows = node.find("pass_order")) {
        if (PassOrder order = parsePassOrder(rows->spelled("\n"), rows->where()); !order.empty())
            strategy = withOrder(std::move(strategy), std::move(order));
    }
    if (const std::optional<JsonNode> stages = node.find("stages"))
        setStages(strategy, parseStages(stages->text(), node.file(), "strategy.stages"));
    for (const JsonNode& group : node.itemsAt("device_order"))
        strategy.groupOrder.push_back(group.count(0, maxNodeGroups));
    for (const JsonNode& layers : node.itemsAt("layers_per_stage"))
        strategy.layersPerStage.push_back(layers.count(0, maxLayers));
    return strategy;
}

JsonValue strategyJson(const Strategy& strategy)
{
    JsonValue object = jsonOf(strategy);
    object["layers_per_stage"] = strategy.layersPerStage;
    if (strategy.hasPerStageDegrees())
        object["stages"] = formatStages(strategy.stages);
    if (!strategy.groupOrder.empty())
        object["device_order"] = strategy.groupOrder;
    if (!strategy.passOrder.empty())
        object["pass_order"] = rowsOf(strategy.passOrder);
    return object;
}

/// Without the parts that it shares with `other`.
JsonValue partsJson(const Scenario& scenario, const Scenario* other = nullptr)
{
    JsonValue parts{{"strategy", strategyJson(scenario.strategy)}, {"workload", jsonOf(scenario.workload)}};
    if (other == nullptr || scenario.model != other->model)
        parts["model"] = modelJson(scenario.model);
    if (other == nullptr || scenario.cluster != other->cluster)
        parts["cluster"] = clusterJson(scenario.cluster);
    if (other == nullptr || scenario.stack != other->stack)
        parts["stack"] = jsonOf(scenario.stack);
    return parts;
}

/// What it leaves out is as in `scenario`.
Pin readPin(const JsonNode& node, Scenario scenario, Warnings& warnings)
{
    node.read({}, {"name", "baseline", "model", "cluster", "strategy", "workload", "stack"}, warnings);
    if (const std::optional<JsonNode> model = node.find("model"))
        scenario.model = readModel(*model, warnings);
    if (const std::optional<JsonNode> stack = node.find("stack"))
        scenario.stack = readStack(*stack, warnings);
    if (const std::optional<JsonNode> workload = node.find("workload"))
        readWorkload(*workload, scenario.workload, warnings);
    if (const std::optional<JsonNode> strategy = node.find("strategy"))
        scenario.strategy = readStrategy(*strategy, warnings);
    if (const std::optional<JsonNode> cluster = node.find("cluster")) {
        scenario.cluster = readCluster(*cluster, warnings);
        if (cluster->isText())
            fitClusterToStrategy(scenario);
    }
    return {node.textOr("name"), std::move(scenario)};
}

std::string withReplaced(std::string text, char from, char to)
{
    std::ranges::replace(text, from, to);
    return text;
}

/// A flag's key is its name with underscores.
Flags readFlags(const JsonNode& node)
{
    Flags flags;
    for (const std::string& key : node.keys()) {
        const JsonNode value = node.at(key);
        flags["--" + withReplaced(key, '_', '-')] = value.isText() ? value.text() : value.written();
    }
    return flags;
}

std::vector<JsonNode> fitsAt(const JsonNode& owner, std::string_view key)
{
    const std::optional<JsonNode> list = owner.find(key);
    return list ? itemsBetween(*list, 0, maxDevicesPerNode) : std::vector<JsonNode>();
}

/// What each rank of a ring sends for a byte of an all-reduce.
double busShareOf(int ranks)
{
    return 2.0 * (ranks - 1) / ranks;
}

template <class Flat>
Flat readFlat(const JsonNode& node, OwnFormat format, Warnings& warnings)
{
    Flat value;
    resolved(node, format).read(fieldsOf(value), {formatKey, versionKey}, warnings);
    return value;
}

} // namespace

std::optional<OwnFormat> ownFormatOf(const JsonNode& root)
{
    const std::optional<JsonNode> format = root.find(formatKey);
    const bool named = format && format->isText() && lowercase(trimmed(format->text())).starts_with("shardscope");
    if (!named && !root.mentions(versionKey))
        return std::nullopt;
    const JsonNode version = root.at(versionKey);
    if (const int number = version.count(1, std::numeric_limits<int>::max()); number > scenarioFormatVersion) {
        version.fail(fmt::format("the file has format version {}, but {} reads up to version {}", number, programName(),
                                 scenarioFormatVersion),
                     "Open it with a newer Shardscope");
    }
    return root.at(formatKey).choice<OwnFormat>();
}

Block blockNamed(const JsonNode& name)
{
    return defaultBlock(name.choice(blockNames));
}

void checkShape(const JsonNode& node, const Model& model)
{
    if (layerCount(model) > maxLayers)
        node.fail(fmt::format("there are {} layers in all", layerCount(model)),
                  fmt::format("Use {} at most", maxLayers));
    constexpr double mostParameters = 1e18;
    double parameters = 0;
    forEachBlock(model, [&](const Block& block, int repeat) {
        parameters += repeat * static_cast<double>(parameterCount(model, block));
        if (parameters > mostParameters)
            node.fail("the model has more than 1e18 parameters", "Check its sizes");
    });
    const auto isTables = [](const Block& block) { return blockTraitsOf(block).pooledValues > 0; };
    std::ptrdiff_t tables = 0;
    forEachBlock(model, [&](const Block& block, int) { tables += isTables(block) ? 1 : 0; });
    if (tables > 0 && (tables != std::ssize(model.input) || !std::ranges::all_of(model.input, isTables)))
        node.fail("embedding tables stand among other blocks", "Put them, and nothing else, in \"input\"");
}

Model readModel(const JsonNode& node, Warnings& warnings)
{
    const JsonNode object = resolved(node, OwnFormat::Model);
    Model model;
    object.read(fieldsOf(model), {formatKey, versionKey, "input", "layers", "kinds", "output", "profiles", "numerics"},
                warnings);
    if (const std::optional<JsonNode> numerics = object.find("numerics"))
        numerics->read(fieldsOf(model.numerics.emplace()), {}, warnings);
    if (const std::optional<JsonNode> input = object.find("input"))
        model.input = readBlocks(*input, 0, warnings);
    if (const JsonNode layers = object.at("layers"); layers.isText() && object.mentions("kinds")) {
        readPattern(layers, object.at("kinds"), model, warnings);
    } else {
        for (const JsonNode& item : itemsBetween(layers, 1, maxLayers)) {
            LayerGroup& group = model.layers.emplace_back();
            item.read(fieldsOf(group), {"blocks"}, warnings);
            group.blocks = readBlocks(item.at("blocks"), 1, warnings);
        }
    }
    if (const std::optional<JsonNode> output = object.find("output"))
        model.output = readBlocks(*output, 0, warnings);
    checkShape(object, model);
    for (const JsonNode& item : object.itemsAt("profiles"))
        model.profiles.push_back(readCell(item, layerCount(model), warnings));
    checkBlocks(object, model, warnings);
    return model;
}

CollectiveFit allReduceFit(int ranks, double secondsPerByte, double fixedSeconds)
{
    constexpr double leastSecondsPerByte = 1e-24;
    const double busBytesPerS = busShareOf(ranks) / std::max(secondsPerByte, leastSecondsPerByte);
    return {.ranks = ranks, .latencySeconds = fixedSeconds, .busBytesPerS = busBytesPerS, .extrapolates = false};
}

std::vector<CollectiveFit> readCollectiveFits(const JsonNode& owner, Warnings& warnings)
{
    std::vector<CollectiveFit> fits;
    for (const JsonNode& item : fitsAt(owner, allReduceFitsKey)) {
        double fixedSeconds = 0;
        item.read({{"fixed_s", {}, {}, field_kinds::latency(fixedSeconds)}}, {"ranks", "s_per_byte"}, warnings);
        fits.push_back(allReduceFit(item.at("ranks").count(2, maxDevicesPerNode), item.at("s_per_byte").number(0, 1e-3),
                                    fixedSeconds));
    }
    for (const JsonNode& item : fitsAt(owner, collectivesKey))
        item.read(fieldsOf(fits.emplace_back()), {}, warnings);
    return fits;
}

void writeCollectiveFits(JsonValue& owner, std::span<const CollectiveFit> fits)
{
    for (const CollectiveFit& fit : fits) {
        if (fit.extrapolates)
            owner[collectivesKey].push_back(jsonOf(fit));
        else
            owner[allReduceFitsKey].push_back({{"ranks", fit.ranks},
                                               {"s_per_byte", busShareOf(fit.ranks) / fit.busBytesPerS},
                                               {"fixed_s", jsonNumber(fit.latencySeconds)}});
    }
}

Device readDevice(const JsonNode& node, Warnings& warnings)
{
    return readFlat<Device>(node, OwnFormat::Device, warnings);
}

Stack readStack(const JsonNode& node, Warnings& warnings)
{
    return readFlat<Stack>(node, OwnFormat::Stack, warnings);
}

Cluster readCluster(const JsonNode& node, Warnings& warnings)
{
    const JsonNode object = resolved(node, OwnFormat::Cluster);
    Cluster cluster;
    object.read(fieldsOf(cluster), {formatKey, versionKey, "groups"}, warnings);
    for (const JsonNode& item : itemsBetween(object.at("groups"), 1, maxNodeGroups))
        cluster.groups.push_back(readNodeGroup(item, warnings));
    return cluster;
}

Scenario readScenario(const JsonNode& node, Warnings& warnings)
{
    node.read({},
              {formatKey, versionKey, "written_by", "model", "cluster", "strategy", "workload", "stack", "pins",
               "figures", "budget"},
              warnings);
    Scenario scenario;
    scenario.model = readModel(node.at("model"), warnings);
    scenario.cluster = readCluster(node.at("cluster"), warnings);
    scenario.strategy = readStrategy(node.at("strategy"), warnings);
    readWorkload(node.at("workload"), scenario.workload, warnings);
    const std::optional<JsonNode> stack = node.find("stack");
    scenario.stack = stack ? readStack(*stack, warnings) : stackPreset(defaultStackName);
    // A preset is a kind of node; how many are meant follows from the strategy.
    if (node.at("cluster").isText())
        fitClusterToStrategy(scenario);
    if (!node.at("strategy").mentions("tp"))
        settleDegrees(scenario);
    return scenario;
}

Attachments readAttachments(const JsonNode& node, const Scenario& scenario, Warnings& warnings)
{
    Attachments attachments;
    if (const std::optional<JsonNode> pins = node.find("pins")) {
        for (const JsonNode& pin : itemsBetween(*pins, 0, mostPins)) {
            if (pin.flagOr("baseline", false))
                attachments.baseline = attachments.pins.size();
            attachments.pins.push_back(readPin(pin, scenario, warnings));
        }
    }
    if (const std::optional<JsonNode> figures = node.find("figures")) {
        for (const std::string& kind : figures->keys()) {
            const FigureFlags& flags = attachments.figures[kind] = readFlags(figures->at(kind));
            styleOf(flags, figures->at(kind).where());
            editsOf(flags, figures->at(kind).where());
        }
    }
    if (const std::optional<JsonNode> budget = node.find("budget"))
        attachments.budget = readFlags(*budget);
    return attachments;
}

JsonValue modelJson(const Model& model)
{
    JsonValue object = jsonOf(model);
    object["input"] = blocksJson(model.input);
    for (const LayerGroup& group : model.layers) {
        JsonValue layers = jsonOf(group);
        layers["blocks"] = blocksJson(group.blocks);
        object["layers"].push_back(std::move(layers));
    }
    object["output"] = blocksJson(model.output);
    if (model.numerics)
        object["numerics"] = jsonOf(*model.numerics);
    for (const ProfileCell& cell : model.profiles) {
        JsonValue profile = jsonOf(cell);
        profile["layer_s"] = cell.layerSeconds;
        profile["layer_memory_bytes"] = cell.layerMemoryBytes;
        object["profiles"].push_back(std::move(profile));
    }
    return object;
}

JsonValue clusterJson(const Cluster& cluster)
{
    JsonValue object = jsonOf(cluster);
    for (const NodeGroup& group : cluster.groups) {
        JsonValue nodes = jsonOf(group);
        nodes["device"] = jsonOf(group.device);
        for (const Tier& tier : group.tiers)
            nodes["tiers"].push_back(jsonOf(tier));
        nodes["to_host"] = jsonOf(group.toHost);
        writeCollectiveFits(nodes, group.collectiveFits);
        object["groups"].push_back(std::move(nodes));
    }
    return object;
}

std::string scenarioText(const Scenario& scenario, const Attachments& attachments)
{
    JsonValue root{
        {formatKey, keyOf(OwnFormat::Scenario)}, {versionKey, scenarioFormatVersion}, {"written_by", programName()}};
    root.update(partsJson(scenario));
    for (std::size_t index = 0; index < attachments.pins.size(); ++index) {
        const Pin& pin = attachments.pins[index];
        JsonValue object{{"name", pin.name}, {"baseline", attachments.baseline == index}};
        object.update(partsJson(pin.scenario, &scenario));
        root["pins"].push_back(std::move(object));
    }
    const auto keyOfFlag = [](const std::string& flag) { return withReplaced(flag.substr(2), '-', '_'); };
    for (const auto& [kind, flags] : attachments.figures) {
        for (const auto& [flag, value] : flags)
            root["figures"][kind][keyOfFlag(flag)] = value;
    }
    for (const auto& [flag, value] : attachments.budget)
        root["budget"][keyOfFlag(flag)] = value;
    return jsonText(root);
}

} // namespace shardscope
