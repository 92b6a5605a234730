#include "core/settings/knobs.h"

#include "core/base/text.h"
#include "core/plan/validity.h"
#include "core/settings/settings.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

/// Of the tiers that are not on either side of the network adapters.
constexpr std::string_view furtherTierPrefix = "tiers.";

constexpr auto doublings = std::to_array({0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0});

std::vector<double> valuesAround(double now, const Domain& domain)
{
    constexpr int fewValues = 16;
    const bool isReal = domain.type == Domain::Type::Real;
    std::vector<double> values{now};
    if (domain.type == Domain::Type::Set) {
        values.push_back(0);
        for (std::size_t bit = 0; bit < domain.members.size(); ++bit)
            values.push_back(1U << bit);
        return values;
    }
    if (!isReal && domain.maximum - domain.minimum <= fewValues) {
        for (auto value = static_cast<int>(domain.minimum); value <= domain.maximum; ++value)
            values.push_back(value);
        return values;
    }
    const double middle = !isReal ? std::max(now, 8.0) : now > 0 ? now : 8 * domain.unit.scale;
    for (const double factor : doublings)
        values.push_back(
            std::clamp(isReal ? middle * factor : std::round(middle * factor), domain.minimum, domain.maximum));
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

/// An order is far too long for a table's cell, so a number that tells it from others stands for it.
std::string markOf(const PassOrder& order)
{
    constexpr std::size_t marks = std::size_t{1} << 24;
    return order.empty() ? "" : fmt::format("#{:06x}", std::hash<std::string>()(joined(rowsOf(order), "|")) % marks);
}

} // namespace

std::vector<Knob> knobsOf(Scenario& scenario)
{
    std::vector<Knob> knobs;
    const auto add = [&](KnobSection section, std::string_view prefix, std::string_view heading, const Fields& fields) {
        for (const Field& field : fields) {
            if (field.binding.text == nullptr)
                knobs.push_back(
                    {prefix.empty() && field.key == "devices" ? "gpus" : fmt::format("{}{}", prefix, field.key),
                     heading.empty() ? std::string(field.label) : fmt::format("{} {}", heading, lowercase(field.label)),
                     section, field});
        }
    };
    NodeGroup& nodes = scenario.cluster.groups.front();
    add(KnobSection::Strategy, {}, {}, fieldsOf(scenario.strategy));
    add(KnobSection::Workload, {}, {}, fieldsOf(scenario.workload));
    add(KnobSection::Cluster, {}, {}, fieldsOf(nodes));
    add(KnobSection::Cluster, "between_nodes.", "Network", fieldsOf(nodes.network()));
    add(KnobSection::Cluster, "inside_node.", "In-node", fieldsOf(nodes.inside()));
    for (int tier = 0; tier <= nodes.lastTier(); ++tier) {
        if (tier != nodes.networkTier() && tier != nodes.networkTier() - 1)
            add(KnobSection::Cluster, fmt::format("{}{}.", furtherTierPrefix, tier), nodes.tiers[tier].name,
                fieldsOf(nodes.tiers[tier]));
    }
    add(KnobSection::Cluster, "to_host.", "Host link", fieldsOf(nodes.toHost));
    add(KnobSection::Cluster, "device.", {}, fieldsOf(nodes.device));
    add(KnobSection::Stack, "stack.", {}, fieldsOf(scenario.stack));
    return knobs;
}

Knob knobNamed(Scenario& scenario, std::string_view key, std::string_view place)
{
    const Setting* setting = settingNamed(key);
    std::string wanted = setting != nullptr ? std::string(setting->key) : lowercase(trimmed(key));
    std::ranges::replace(wanted, '-', '_');
    std::vector<std::string> keys;
    for (Knob& knob : knobsOf(scenario)) {
        if (knob.key == wanted)
            return std::move(knob);
        keys.push_back(knob.key);
    }

    throw InputError({}, place, fmt::format("there is no setting \"{}\"", key),
                     didYouMean(wanted, keys, "`shardscope list settings` shows them"));
}

std::vector<double> valuesWorthTrying(Scenario scenario, std::string_view key)
{
    const Knob knob = knobNamed(scenario, key);
    if (const std::optional<int> whole = whatItDivides(scenario, knob.key)) {
        const std::vector<int> divisors = divisorsOf(*whole);
        return {divisors.begin(), divisors.end()};
    }
    std::vector<double> values = valuesAround(knob.value(), knob.domain());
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
    std::vector<std::string> further;
    for (const Knob& knob : knobsOf(scenario)) {
        // All scenarios must have the same facts, and only some have such tiers.
        if (knob.key.starts_with(furtherTierPrefix)) {
            if (knob.key.ends_with(".oversubscription") || knob.key.ends_with(".bytes_per_s"))
                further.push_back(knob.domain().describe(knob.value()));
            continue;
        }
        const double value = knob.key == "chunks" ? chunksOf(strategy)
                             : knob.key == "gpus" ? deviceCount(scenario.cluster)
                                                  : knob.value();
        facts.push_back({knob.key, knob.label, knob.section, knob.domain().describe(value)});
    }
    facts.push_back({"tiers", "Further tiers", KnobSection::Cluster, joined(further, " ")});
    for (const Setting& setting : allSettings()) {
        if (const auto* text = std::get_if<TextAccess>(&setting.access))
            facts.push_back({std::string(setting.key), std::string(setting.label), KnobSection::Strategy,
                             setting.id == SettingId::OwnOrder ? markOf(strategy.passOrder) : text->get(scenario)});
    }
    return facts;
}

} // namespace shardscope
