#include "app/cli/command.h"

#include <fmt/core.h>

namespace shardscope {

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

std::vector<Command> allCommands()
{
    return {simulateCommand(), explainCommand(),   searchCommand(),   predictCommand(),
            plotCommand(),     reportCommand(),    lessonCommand(),   runCommand(),
            launchCommand(),   calibrateCommand(), diagnoseCommand(), inspectCommand(),
            synthCommand(),    listCommand(),      examplesCommand(), manualCommand()};
}

} // namespace shardscope
