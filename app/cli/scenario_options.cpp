#include "app/cli/scenario_flags.h"
#include "core/base/ranges.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::string_view partGroup = labelOf(SettingGroup::Scenario);

constexpr auto partOptions = std::to_array<Option>({
    {"--model", "NAME|FILE|FOLDER", "A preset, a config.json, a MAD-Max model, or a folder of layer profiles",
     partGroup},
    {"--cluster", "NAME|FILE",
     "A preset, our or Metis's cluster file, a MAD-Max system, or groups like dgx-h100:8+dgx-a100:16 (default "
     "dgx-h100)",
     partGroup},
    {"--hostfile", "FILE", "The nodes of a Metis cluster file (default: the clusterfile.json beside it)", partGroup},
    {"--task", "FILE", "The strategy and the batch, from a trainer's config, a launch script, a log or a MAD-Max task",
     partGroup},
    {"--stack", "NAME|FILE", "What the training software does", partGroup},
    {setOption.flag, setOption.value, setOption.help, partGroup, true},
    {readAsOption.flag, readAsOption.value, readAsOption.help, partGroup},
    {calibrationOption.flag, calibrationOption.value, calibrationOption.help, partGroup},
});

/// The words of one flag, which its Option points into.
struct SettingFlag {
    const Setting* setting;
    std::string flag;
    std::string value;
    std::string help;
    std::string searchValue = value;
    std::string searchHelp = help;
    bool switchesOff = false;
};

std::string placeholderOf(const Setting& setting)
{
    if (!setting.spellings.value.empty() || setting.domain.type == Domain::Type::Switch)
        return std::string(setting.spellings.value);
    std::string keys;
    for (const EnumName& name : setting.domain.names)
        keys.append(keys.empty() ? "" : "|").append(name.key);
    return keys.empty() ? "N" : keys;
}

SettingFlag flagOf(const Setting& setting)
{
    const Domain& domain = setting.domain;
    const bool isSwitch = domain.type == Domain::Type::Switch;
    const std::string usual = setting.usual.empty() ? domain.spell(setting.defaultValue()) : std::string(setting.usual);
    SettingFlag flag{&setting, setting.flag(), placeholderOf(setting),
                     isSwitch ? std::string(setting.help) : fmt::format("{} Default: {}.", setting.help, usual)};
    if (setting.id == SettingId::Schedule)
        flag.help += " Or a .csv file with an order of passes, in PyTorch's form.";
    if (!setting.has(Use::Searched) || isSwitch)
        return flag;

    if (isAnyOf(setting.id, {SettingId::Gpus, SettingId::GlobalBatch})) {
        flag.searchValue = "N|RANGE";
        flag.searchHelp = fmt::format("{} Default: {}.", setting.help,
                                      setting.id == SettingId::Gpus ? "the cluster's own, or one node of a preset"
                                                                    : "one for each GPU");
        return flag;
    }
    const bool isFixed = setting.has(Use::SearchedOnRequest) || setting.has(Use::Lossy);
    flag.searchValue = domain.names.empty() ? "VALUES" : flag.value;
    flag.searchHelp = fmt::format("{} {}", setting.help,
                                  isFixed           ? fmt::format("Default: only {}.", usual)
                                  : domain.combines ? "Separate the choices to try with /."
                                                    : "List those to try.");
    return flag;
}

const std::vector<SettingFlag>& settingFlags()
{
    static const std::vector<SettingFlag> flags = [] {
        std::vector<SettingFlag> all;
        for (const Setting& setting : allSettings()) {
            if (setting.has(Use::NoFlag))
                continue;
            all.push_back(flagOf(setting));
            if (setting.domain.type == Domain::Type::Switch && setting.isOfStrategy())
                all.push_back({.setting = &setting,
                               .flag = "--no-" + setting.flag().substr(2),
                               .value = {},
                               .help = "Switch it off, in a scenario file or for a search.",
                               .switchesOff = true});
        }
        return all;
    }();
    return flags;
}

const std::vector<Option>& scenarioOptions()
{
    static const std::vector<Option> options = withScenarioOptions({});
    return options;
}

} // namespace

std::vector<Option> withBudgetOptions(std::vector<Option> options)
{
    static const std::vector<std::string> helps = mapped(budgetFlags(), [](const BudgetFlag& one) {
        return one.usual.empty() ? std::string(one.help) : fmt::format("{} (default {})", one.help, one.usual);
    });
    for (std::size_t index = 0; index < helps.size(); ++index)
        options.push_back({budgetFlags()[index].flag, budgetFlags()[index].value, helps[index], "Days and cost"});
    return options;
}

std::vector<Option> withScenarioOptions(std::vector<Option> options, Scope scope)
{
    const bool searches = scope == Scope::Grid;
    append(options, partOptions);
    for (const SettingFlag& flag : settingFlags())
        options.push_back({flag.flag, searches ? flag.searchValue : flag.value, searches ? flag.searchHelp : flag.help,
                           labelOf(flag.setting->group)});
    return options;
}

void stateFlags(Request& request, const Arguments& arguments)
{
    for (const SettingFlag& flag : settingFlags()) {
        if (const std::optional<JsonNode> value = arguments.find(flag.flag))
            request.state(flag.setting->id,
                          flag.value.empty() ? JsonNode::ofFlag(flag.flag, flag.switchesOff ? "off" : "on") : *value);
    }
}

std::optional<std::string_view> scenarioFlagBeyond(const Arguments& arguments,
                                                   std::initializer_list<std::string_view> allowed)
{
    const auto found = std::ranges::find_if(scenarioOptions(), [&](const Option& option) {
        return arguments.has(option.flag) && !hasItem(allowed, option.flag);
    });
    return found == scenarioOptions().end() ? std::nullopt : std::optional(found->flag);
}

bool isScenarioFlag(std::string_view flag)
{
    return hasItem(scenarioOptions(), flag, &Option::flag);
}

bool namesScenario(const Arguments& arguments)
{
    return scenarioFlagBeyond(arguments, {}).has_value();
}

} // namespace shardscope
