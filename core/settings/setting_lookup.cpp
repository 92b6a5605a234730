#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/settings/settings.h"

#include <fmt/ranges.h>

namespace shardscope {
namespace {

std::string hyphenated(std::string_view key)
{
    std::string word(key);
    std::ranges::replace(word, '_', '-');
    return word;
}

template <class Part>
Fields storedFieldsOf(Part& part)
{
    Fields fields;
    for (const Setting& setting : allSettings()) {
        const auto* access = std::get_if<Access<Part>>(&setting.access);
        if (access != nullptr && setting.isStored())
            fields.push_back({setting.key,
                              setting.label,
                              setting.help,
                              {setting.domain, [access, &part] { return access->get(part); },
                               [access, &part](double value) { access->set(part, value); }},
                              setting.has(Use::Required) ? Presence::Required : Presence::Optional});
    }
    return fields;
}

std::string phraseOf(const Setting& setting, const Strategy& strategy)
{
    if (setting.phrase != nullptr)
        return setting.phrase(strategy);
    if (!setting.isOfStrategy() || !setting.isStored() || setting.valueIn(strategy) == setting.defaultValue())
        return {};
    const bool isSwitch = setting.domain.type == Domain::Type::Switch;
    if (isSwitch)
        return (setting.valueIn(strategy) != 0 ? "" : "no ") + lowercase(setting.label);
    return fmt::format("{} {}", lowercase(setting.label), setting.domain.spell(setting.valueIn(strategy)));
}

} // namespace

double Setting::valueIn(const Scenario& scenario) const
{
    return std::visit(Overloaded{[&](const Access<Strategy>& member) { return member.get(scenario.strategy); },
                                 [&](const Access<Workload>& member) { return member.get(scenario.workload); },
                                 [&](const Access<Scenario>& member) { return member.get(scenario); },
                                 [](const auto&) { return 0.0; }},
                      access);
}

double Setting::defaultValue() const
{
    static const Scenario blank;
    return valueIn(blank);
}

void Setting::set(Scenario& scenario, double value) const
{
    std::visit(Overloaded{[&](const Access<Strategy>& member) { member.set(scenario.strategy, value); },
                          [&](const Access<Workload>& member) { member.set(scenario.workload, value); },
                          [&](const Access<Scenario>& member) { member.set(scenario, value); }, [](const auto&) {}},
               access);
}

bool Setting::appliesTo(const Scenario& scenario) const
{
    if (has(Use::TrainingOnly) && scenario.workload.mode == Mode::Inference)
        return valueIn(scenario) != defaultValue();
    return applies == nullptr || applies(scenario);
}

bool Setting::existsIn(const Scenario& scenario) const
{
    if (serves(scenario) && !has(Use::Served))
        return false;
    return mode.value_or(scenario.workload.mode) == scenario.workload.mode && (exists == nullptr || exists(scenario));
}

std::string Setting::flag() const
{
    return "--" + hyphenated(spellings.flag.empty() ? key : spellings.flag);
}

std::string Setting::filterWord() const
{
    return hyphenated(spellings.filter.empty() ? key : spellings.filter);
}

const Setting& settingOf(SettingId id)
{
    return allSettings()[static_cast<std::size_t>(id)];
}

const Setting* settingNamed(std::string_view name)
{
    std::string wanted = lowercase(trimmed(name));
    std::ranges::replace(wanted, '-', '_');
    return firstWhere(allSettings(), [&](const Setting& setting) {
        return !wanted.empty() && (setting.key == wanted || setting.spellings.flag == wanted);
    });
}

std::vector<const Setting*> settingsWith(Use use)
{
    std::vector<const Setting*> found;
    for (const Setting& setting : allSettings()) {
        if (setting.has(use))
            found.push_back(&setting);
    }
    return found;
}

std::vector<const Setting*> settingsBeyond(SettingSet known)
{
    std::vector<const Setting*> found;
    for (const Setting& setting : allSettings()) {
        if (setting.isStored() && !known.contains(setting.id))
            found.push_back(&setting);
    }
    return found;
}

std::vector<const Setting*> unvettedSettingsIn(const Scenario& scenario)
{
    static const auto unvetted =
        filtered(settingsBeyond({}), [](const Setting* setting) { return !setting->has(Use::Vetted); });
    return filtered(unvetted,
                    [&](const Setting* setting) { return setting->valueIn(scenario) != setting->defaultValue(); });
}

SettingId settingOf(LayerClass layers)
{
    switch (layers) {
    case LayerClass::Embedding: return SettingId::Embedding;
    case LayerClass::Mlp: return SettingId::Mlp;
    case LayerClass::Transformer: break;
    }
    return SettingId::Transformer;
}

SettingId settingOf(Degree degree)
{
    return settingNamed(keyOf(degree))->id;
}

Fields fieldsOf(Strategy& strategy)
{
    return storedFieldsOf(strategy);
}

Fields fieldsOf(Workload& workload)
{
    return storedFieldsOf(workload);
}

Field fieldOf(const Setting& setting, Scenario& scenario)
{
    return {setting.key,
            setting.briefLabel(),
            setting.help,
            {setting.domain, [&] { return setting.valueIn(scenario); },
             [&](double value) { setting.set(scenario, value); }}};
}

std::string summaryOf(SettingGroup group, const Scenario& scenario)
{
    std::vector<std::string> phrases;
    for (const Setting& setting : allSettings()) {
        const bool standsApart = isAnyOf(
            setting.id, {SettingId::GlobalBatch, SettingId::Concurrency, SettingId::Sequence, SettingId::NewTokens,
                         SettingId::Dp, SettingId::Tp, SettingId::Pp, SettingId::Ep, SettingId::MicroBatch});
        if (setting.group != group || standsApart || !setting.isStored() || !setting.existsIn(scenario))
            continue;
        const double value = setting.valueIn(scenario);
        const Domain& domain = setting.domain;
        if (setting.id == SettingId::Schedule && !scenario.strategy.passOrder.empty())
            phrases.emplace_back("Own order");
        else if (isAnyOf(setting.id, {SettingId::Mode, SettingId::Precision, SettingId::Schedule, SettingId::Batching}))
            phrases.insert(setting.id == SettingId::Mode ? phrases.begin() : phrases.end(),
                           std::string(domain.names[static_cast<std::size_t>(value)].label));
        else if (value != setting.defaultValue() && setting.appliesTo(scenario))
            phrases.push_back(domain.type == Domain::Type::Switch
                                  ? lowercase(setting.briefLabel())
                                  : fmt::format("{} {}", setting.briefLabel(), domain.spell(value)));
    }
    return joined(phrases, ", ");
}

std::vector<std::string> describeOptions(const Strategy& strategy)
{
    std::vector<std::string> phrases;
    if (strategy.hasPerStageDegrees() && strategy.pp > 1 && !strategy.layersPerStage.empty())
        phrases.push_back(fmt::format("layers {}", fmt::join(strategy.layersPerStage, " ")));
    for (const SettingGroup group :
         {SettingGroup::Classes, SettingGroup::Pipeline, SettingGroup::Parallelism, SettingGroup::Experts,
          SettingGroup::Memory, SettingGroup::Offload, SettingGroup::Kernels, SettingGroup::Serving}) {
        for (const Setting& setting : allSettings()) {
            if (std::string phrase = setting.group == group ? phraseOf(setting, strategy) : ""; !phrase.empty())
                phrases.push_back(std::move(phrase));
        }
    }
    return phrases;
}

} // namespace shardscope
