#include "core/settings/knobs.h"

#include "core/base/text.h"
#include "core/plan/validity.h"
#include "core/settings/degree_editing.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

constexpr auto doublings = std::to_array({0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0});

/// The window groups these under a heading, which a list of all knobs lacks.
std::string labelAlone(const Field& field)
{
    if (field.key == "recompute_layers")
        return "Recomputed layers";
    for (const auto& [prefix, word] : {std::pair("offload_", "Offload"), {"freeze_", "Freeze"}}) {
        if (field.key.starts_with(prefix))
            return fmt::format("{} {}{}", word, lowercase(field.label.substr(0, 1)), field.label.substr(1));
    }
    if (field.key.ends_with("_inside"))
        return fmt::format("Inner level of the {}",
                           field.key == "mlp_inside" ? "MLP" : field.key.substr(0, field.key.find('_')));
    return std::string(field.label);
}

std::vector<double> asValues(std::span<const int> counts)
{
    return {counts.begin(), counts.end()};
}

std::vector<double> valuesAround(const CountField& whole)
{
    constexpr int fewValues = 16;
    std::vector<double> values{1.0 * *whole.value};
    if (whole.maximum - whole.minimum <= fewValues) {
        for (int value = whole.minimum; value <= whole.maximum; ++value)
            values.push_back(value);
        return values;
    }
    const double middle = std::max(*whole.value, 8);
    for (const double factor : doublings)
        values.push_back(std::clamp(std::round(middle * factor), 1.0 * whole.minimum, 1.0 * whole.maximum));
    return values;
}

std::vector<double> valuesAround(const RealField& real)
{
    const double middle = *real.value > 0 ? *real.value : 8 * real.unit.scale;
    std::vector<double> values{*real.value};
    for (const double factor : doublings)
        values.push_back(std::clamp(middle * factor, real.minimum, real.maximum));
    return values;
}

/// Nothing unless the knob's values are those that divide something.
std::optional<int> whatItDivides(const Scenario& scenario, std::string_view key)
{
    const Strategy& strategy = scenario.strategy;
    if (fromKey<Degree>(key))
        return deviceCount(scenario.cluster);
    if (key == "ep")
        return expertsOf(scenario.model).value_or(Experts()).count;
    if (key == "micro_batch")
        return std::max(1, scenario.workload.globalBatch / strategy.dp);
    if (key == "chunks")
        return std::max(1, layerCount(scenario.model) / strategy.pp);
    return key == "shard_group" ? std::optional(strategy.dp * strategy.cp) : std::nullopt;
}

} // namespace

std::span<const EnumName> Knob::choices() const
{
    if (const auto* choice = std::get_if<ChoiceField>(&field.binding))
        return choice->names;
    return std::holds_alternative<bool*>(field.binding) ? switchNames : std::span<const EnumName>();
}

DisplayUnit Knob::unit() const
{
    const auto* real = std::get_if<RealField>(&field.binding);
    return real != nullptr ? real->unit : DisplayUnit();
}

double Knob::value() const
{
    return std::visit(Overloaded{[](const ChoiceField& choice) { return static_cast<double>(choice.get()); },
                                 [](bool* on) { return *on ? 1.0 : 0.0; }, [](std::string*) { return 0.0; },
                                 [](const auto& number) { return static_cast<double>(*number.value); }},
                      field.binding);
}

std::string Knob::describe(double value) const
{
    if (!choices().empty())
        return std::string(choices()[static_cast<std::size_t>(value)].label);
    if (const auto* whole = std::get_if<CountField>(&field.binding))
        return value == whole->minimum && !whole->minimumLabel.empty() ? std::string(whole->minimumLabel)
                                                                       : fmt::format("{:.0f}", value);
    const auto [suffix, scale] = unit();
    return fmt::format("{:.6g}{}{}", value / scale, suffix.size() > 1 && suffix != "×" ? " " : "", suffix);
}

double Knob::parse(const JsonNode& text) const
{
    return std::visit(
        Overloaded{[&](const CountField& whole) -> double { return text.count(whole.minimum, whole.maximum); },
                   [&](const RealField& real) {
                       double value = 0;
                       text.assignTo({{}, {}, {}, RealField{&value, real.minimum, real.maximum, real.unit}});
                       return value;
                   },
                   [&](bool*) { return text.flag() ? 1.0 : 0.0; },
                   [&](const auto&) { return static_cast<double>(text.choice(choices())); }},
        field.binding);
}

std::string Knob::spell(double value) const
{
    return choices().empty() ? fmt::format("{:.12g}", value)
                             : std::string(choices()[static_cast<std::size_t>(value)].key);
}

void Knob::set(double value) const
{
    std::visit(Overloaded{[&](const CountField& whole) { *whole.value = static_cast<int>(value); },
                          [&](const RealField& real) { *real.value = value; },
                          [&](const ChoiceField& choice) { choice.set(static_cast<std::size_t>(value)); },
                          [&](bool* on) { *on = value != 0; }, [](std::string*) {}},
               field.binding);
}

std::vector<Knob> knobsOf(Scenario& scenario)
{
    std::vector<Knob> knobs;
    const auto add = [&](KnobSection section, std::string_view prefix, std::string_view heading, const Fields& fields) {
        for (const Field& field : fields) {
            if (!std::holds_alternative<std::string*>(field.binding))
                knobs.push_back(
                    {field.key == "devices" ? "gpus" : fmt::format("{}{}", prefix, field.key),
                     heading.empty() ? labelAlone(field) : fmt::format("{} {}", heading, lowercase(field.label)),
                     section, field});
        }
    };
    NodeGroup& nodes = scenario.cluster.groups.front();
    add(KnobSection::Strategy, {}, {}, fieldsOf(scenario.strategy));
    add(KnobSection::Workload, {}, {}, fieldsOf(scenario.workload));
    add(KnobSection::Cluster, {}, {}, fieldsOf(nodes));
    add(KnobSection::Cluster, "between_nodes.", "Network", fieldsOf(nodes.betweenNodes));
    add(KnobSection::Cluster, "inside_node.", "In-node", fieldsOf(nodes.insideNode));
    add(KnobSection::Cluster, "to_host.", "Host link", fieldsOf(nodes.toHost));
    add(KnobSection::Cluster, "device.", {}, fieldsOf(nodes.device));
    add(KnobSection::Stack, "stack.", {}, fieldsOf(scenario.stack));
    return knobs;
}

Knob knobNamed(Scenario& scenario, std::string_view key, std::string_view place)
{
    std::string wanted = key == "seq" ? "sequence" : lowercase(trimmed(key));
    std::ranges::replace(wanted, '-', '_');
    std::vector<std::string> keys;
    for (Knob& knob : knobsOf(scenario)) {
        if (knob.key == wanted)
            return std::move(knob);
        keys.push_back(knob.key);
    }
    const std::optional<std::string> meant = nearestWord(wanted, keys);
    throw InputError({}, place, fmt::format("there is no setting \"{}\"", key),
                     meant ? fmt::format("Did you mean {}?", *meant) : "`shardscope list settings` shows them");
}

Scenario withKnob(Scenario scenario, std::string_view key, double value)
{
    const Knob knob = knobNamed(scenario, key);
    if (knob.value() == value && knob.key != "chunks")
        return scenario;
    if (const std::optional<Degree> degree = fromKey<Degree>(knob.key))
        return setDegree(scenario, *degree, static_cast<int>(value), {});
    if (knob.key == "gpus" && !isMixed(scenario.cluster))
        return setGpuCount(scenario, static_cast<int>(value), {});
    if (const std::optional<LayerClass> layers = fromKey<LayerClass>(knob.key.substr(0, knob.key.rfind("_parallel"))))
        return setClassStrategy(scenario, *layers, classStrategyAt(static_cast<int>(value)));

    knob.set(value);
    if (knob.key == "chunks")
        scenario.strategy.schedule = Schedule::Interleaved;
    if (knob.key == "micro_batch")
        forgetShares(scenario.strategy);
    return scenario;
}

std::vector<double> valuesWorthTrying(Scenario scenario, std::string_view key)
{
    const Knob knob = knobNamed(scenario, key);
    if (const std::optional<int> whole = whatItDivides(scenario, knob.key))
        return asValues(divisorsOf(*whole));

    std::vector<double> values(knob.choices().size());
    std::iota(values.begin(), values.end(), 0.0);
    if (const auto* whole = std::get_if<CountField>(&knob.field.binding))
        values = valuesAround(*whole);
    if (const auto* real = std::get_if<RealField>(&knob.field.binding))
        values = valuesAround(*real);
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    return values;
}

std::vector<Fact> factsOf(Scenario scenario)
{
    const Strategy& strategy = scenario.strategy;
    std::vector<Fact> facts{{"model", "Model", KnobSection::Model, scenario.model.name},
                            {"cluster", "Cluster", KnobSection::Cluster, scenario.cluster.name},
                            {"stack", "Stack", KnobSection::Stack, scenario.stack.name}};
    for (const Knob& knob : knobsOf(scenario)) {
        const double value = knob.key == "chunks" ? chunksOf(strategy)
                             : knob.key == "gpus" ? deviceCount(scenario.cluster)
                                                  : knob.value();
        facts.push_back({knob.key, knob.label, knob.section, knob.describe(value)});
    }
    facts.push_back({"layers_per_stage", "Stage layers", KnobSection::Strategy, formatCounts(strategy.layersPerStage)});
    facts.push_back({"stages", "Stages", KnobSection::Strategy, formatStages(strategy.stages)});
    facts.push_back({"device_order", "Device order", KnobSection::Strategy,
                     formatGroupOrder(scenario.cluster, strategy.groupOrder)});
    return facts;
}

} // namespace shardscope
