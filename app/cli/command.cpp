#include "app/cli/command.h"

#include "core/scenario/text.h"

#include <fmt/core.h>

#include <filesystem>

namespace shardscope {

std::optional<JsonNode> Arguments::find(std::string_view flag) const
{
    const auto found = flags.find(flag);
    return found == flags.end() ? std::nullopt : std::optional(JsonNode::ofFlag(found->first, found->second));
}

std::optional<int> Arguments::count(std::string_view flag, int minimum, int maximum) const
{
    const std::optional<JsonNode> value = find(flag);
    return value ? std::optional(value->count(minimum, maximum)) : std::nullopt;
}

const std::string& Arguments::required(std::string_view flag, std::string_view example) const
{
    const auto found = flags.find(flag);
    if (found == flags.end())
        throw InputError({}, flag, "the flag is missing", fmt::format("Add it, as in {} {}", flag, example));
    return found->second;
}

void Arguments::requireNoInputAt(std::string_view flag) const
{
    const auto output = flags.find(flag);
    if (output == flags.end())
        return;
    std::vector<std::string> inputs = operands;
    for (const auto& [other, value] : flags) {
        if (other == flag)
            continue;
        inputs.push_back(value);
        // The values of a repeated flag are joined by commas.
        for (const std::string_view part : split(value, ','))
            inputs.emplace_back(part);
    }
    for (const std::string& input : inputs) {
        if (std::error_code error;
            std::filesystem::is_regular_file(input, error) && std::filesystem::equivalent(input, output->second, error))
            throw InputError(output->second, flag, "the output would replace its input", "Name another file");
    }
}

std::vector<Command> allCommands()
{
    return {simulateCommand(), explainCommand(), searchCommand(), predictCommand(),  plotCommand(),
            reportCommand(),   lessonCommand(),  runCommand(),    launchCommand(),   calibrateCommand(),
            inspectCommand(),  synthCommand(),   listCommand(),   examplesCommand(), manualCommand()};
}

} // namespace shardscope
