#include "core/open/request.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/open/serving_request.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/syntax/pass_order_csv.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace shardscope {
namespace {

Contents readPart(OwnFormat format, const JsonNode& node, Warnings& warnings)
{
    if (format == OwnFormat::Model)
        return readModel(node, warnings);
    if (format == OwnFormat::Cluster)
        return readCluster(node, warnings);
    return format == OwnFormat::Stack ? Contents(readStack(node, warnings)) : readScenario(node, warnings);
}

bool isPartOf(OwnFormat format, const Input& input)
{
    if (format == OwnFormat::Cluster)
        return holds<Cluster>(input) || holds<Device>(input) || holds<FlatSystem>(input) || holds<HostTypes>(input) ||
               holds<HostList>(input);
    return format == OwnFormat::Model ? holds<Model>(input) : kindOf(input.contents) == labelOf(format);
}

} // namespace

bool Request::take(const Input& input)
{
    const auto takeCluster = [this](const Cluster& part, ClusterSays says) {
        cluster = part;
        clusterSays = says;
    };
    bool isPart = true;
    std::visit(
        Overloaded{[&](const Scenario& whole) { base = whole; }, [&](const Model& part) { model = part; },
                   [&](const Cluster& part) { takeCluster(part, ClusterSays::Nothing); },
                   [&](const ListedCluster& part) { takeCluster(part.cluster, ClusterSays::GpuCount); },
                   [&](const FlatSystem& part) { takeCluster(part.cluster, ClusterSays::GpuCountAndStack); },
                   [&](const Device& part) { device = part; }, [&](const Stack& part) { stack = part; },
                   [&](const Calibration& part) { calibration = part; }, [&](const Task& part) { task = part; },
                   [&](const RunConfig& part) { config = part; },
                   [&](const PassOrder& order) { state(SettingId::OwnOrder, JsonNode::of(rowsOf(order), input.path)); },
                   [&](const auto&) { isPart = false; }},
        input.contents);
    if (holds<Task>(input) || holds<RunConfig>(input) ||
        ((holds<Scenario>(input) || holds<Model>(input)) && !task && !config))
        origin = input.path;
    return isPart;
}

void Request::state(std::string_view key, JsonNode value)
{
    const Setting* setting = settingNamed(key);
    const std::string usual(setting != nullptr ? setting->key : key);
    std::erase_if(settings, [&](const Assignment& earlier) { return earlier.key == usual; });
    settings.push_back({usual, std::move(value)});
}

void Request::assume(SettingId id, int value, std::string_view place)
{
    if (!states(id))
        state(id, JsonNode::ofValue(std::string(place), value));
}

void Request::forget(SettingId id)
{
    std::erase_if(settings, [id](const Assignment& assignment) { return assignment.key == settingOf(id).key; });
}

const JsonNode* Request::find(SettingId id) const
{
    const auto found = std::ranges::find(settings, settingOf(id).key, &Assignment::key);
    return found == settings.end() ? nullptr : &found->value;
}

bool Request::statesAny(std::initializer_list<SettingId> ids) const
{
    return std::ranges::any_of(ids, [this](SettingId id) { return states(id); });
}

std::vector<int> Request::statedSplit() const
{
    const JsonNode* split = find(SettingId::LayersPerStage);
    return split == nullptr ? std::vector<int>() : parseCounts(split->spelled(), 0).value_or(std::vector<int>());
}

bool Request::statesDegree() const
{
    return !statedSplit().empty() ||
           statesAny({SettingId::Dp, SettingId::Tp, SettingId::Pp, SettingId::Cp, SettingId::Stages});
}

void takeInputs(Request& request, std::vector<Input> inputs, Warnings& warnings)
{
    joinHosts(inputs, true);
    for (const Input& input : inputs) {
        if (holds<HostList>(input))
            throw InputError(input.path, {},
                             "a hostfile does not say what its nodes are, and no clusterfile.json is beside it",
                             "Name one with --cluster");
        if (holds<HostTypes>(input))
            throw InputError(input.path, {}, "a Metis cluster file does not say how many nodes there are",
                             "Add --hostfile");
        if (!request.take(input))
            throw InputError(input.path, {},
                             fmt::format("holds {}, which is no part of a scenario", describeKind(input.contents)),
                             "`shardscope inspect` sums it up");
        append(warnings, input.warnings);
    }
    requireOneOfEachPart(inputs);
}

void requireHolds(bool holdsIt, const Input& input, const JsonNode& name, std::string_view wanted)
{
    if (!holdsIt)
        refuseKind(input, fmt::format("Give a {}", wanted), name.where());
}

Input partNamed(OwnFormat format, const JsonNode& name, const std::filesystem::path& folder, const ReadHints& hints)
{
    const std::string text = name.isText() ? name.text() : "";
    std::error_code error;
    const bool isPath =
        !text.empty() && (format == OwnFormat::Scenario || std::filesystem::exists(folder / text, error) ||
                          contains(text, "/") || text.ends_with(".json"));
    if (format == OwnFormat::Cluster && !isPath && text.find_first_of(":+") != std::string::npos &&
        !findPreset(format, text))
        return {text, ListedCluster{clusterOfPresets(text, name.where())}, {}};
    if (!isPath || (format != OwnFormat::Scenario && findPreset(format, text))) {
        Warnings warnings;
        Contents part = readPart(format, name, warnings);
        return {text.empty() ? name.where() : text, std::move(part), std::move(warnings)};
    }
    Input input = readInput(folder / text, hints);
    requireHolds(isPartOf(format, input), input, name, labelOf(format));
    return input;
}

SearchSpace takeLimits(Request& request)
{
    using enum SettingId;
    for (const SettingId id : {Stages, DeviceOrder, OwnOrder}) {
        if (const JsonNode* value = request.find(id))
            value->fail("the search chooses this itself", "Leave it out, or use `shardscope simulate`");
    }
    SearchSpace space;
    space.trainer = request.trainer;
    space.server = request.server;
    if (request.needsNoTrainer)
        space.offer = Offer::Any;
    for (const Setting* setting : settingsWith(Use::Searched)) {
        if (const JsonNode* value = request.find(setting->id))
            space.allowed[setting->id] = parseAllowed(setting->id, value->spelled(), value->where());
    }
    space.layersPerStage = request.statedSplit();
    if (!space.layersPerStage.empty() && !request.states(Pp))
        space.allowed[Pp] = Allowed::oneOf(space.layersPerStage.size());

    // Degrees imply a GPU count only if each of those stated is one value.
    const bool impliesCount = std::ranges::all_of(allOf<Degree>(), [&](Degree degree) {
        return !request.states(settingOf(degree)) || space.allowed[settingOf(degree)].single();
    });
    for (const Setting* setting : settingsWith(Use::Searched)) {
        const Allowed& allowed = space.allowed[setting->id];
        const bool shapesScenario = fromKey<Degree>(setting->key)
                                        ? impliesCount
                                        : isAnyOf(setting->id, {Ep, MicroBatch, MicroBatches, Schedule});
        if (isAnyOf(setting->id, {Gpus, GlobalBatch}) && !allowed.isAny())
            request.state(setting->id, JsonNode::ofValue(request.find(setting->id)->where(), allowed.among({}).back()));
        else if (!shapesScenario || !allowed.single())
            request.forget(setting->id);
    }
    takeServingLimits(request, space);
    request.scope = Scope::Grid;
    return space;
}

bool namesScheduleFile(const JsonNode& name)
{
    const std::filesystem::path path = name.isText() ? name.text() : "";
    // A search takes a range of schedules, such as "gpipe..zb-h1".
    return path.has_parent_path() || (path.has_extension() && !contains(path.string(), ".."));
}

Input scheduleNamed(const JsonNode& name, const std::filesystem::path& folder)
{
    const std::string path = (folder / name.text()).string();
    return {path, readPassOrderCsv(plainLinesOf(readText(path), path), path), {}};
}

void stateSoftware(Request& request, const JsonNode& name)
{
    std::vector<EnumName> names(enumNames<Trainer>.begin(), enumNames<Trainer>.end());
    append(names, enumNames<ServerSoftware>);
    names.push_back({"any", {}});
    const std::string_view key = names[name.choice(names)].key;
    request.trainer = fromKey<Trainer>(key);
    request.server = fromKey<ServerSoftware>(key);
    request.needsNoTrainer = !request.trainer;
    if (!request.server)
        return;
    // A file's stack of that server may have been edited.
    if (!request.stack && !(request.base && request.base->stack.name.starts_with(key)))
        request.stack = stackPreset(key);
    if (!request.states(SettingId::Batching))
        request.state(SettingId::Batching, JsonNode::ofFlag(name.where(), keyOf(Batching::Continuous)));
}

Input taskNamed(const JsonNode& name, const std::filesystem::path& folder, const ReadHints& hints)
{
    Input input = readInput(folder / name.text(), hints);
    requireHolds(holds<Task>(input) || holds<RunConfig>(input), input, name,
                 "MAD-Max task, or the config, script or log of a trainer");
    return input;
}

} // namespace shardscope
