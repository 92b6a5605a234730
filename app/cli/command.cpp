#include "app/cli/command.h"

#include "core/syntax/input_guard.h"
#include "core/syntax/text_file.h"

#include <fmt/format.h>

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

std::string execute(const Command& command, const Arguments& arguments, Warnings& warnings)
{
    std::map<std::filesystem::path, std::string_view> taken;
    for (const std::string_view flag : command.outputs) {
        const auto given = arguments.flags.find(flag);
        if (given == arguments.flags.end() || (flag == "--figure" && given->second == "none"))
            continue;
        requireWritable(given->second);
        std::error_code unknown;
        const std::filesystem::path path =
            std::filesystem::weakly_canonical(std::filesystem::absolute(given->second, unknown), unknown);
        if (const auto [other, isNew] = taken.emplace(path, flag); !isNew && !std::filesystem::is_other(path, unknown))
            throw InputError(given->second, flag, fmt::format("is also the file of {}", other->second), "Name another");
    }
    // The commands that write a folder have rules of their own for what is in it.
    std::optional<InputGuard> guard;
    if (!taken.empty())
        guard.emplace();
    return command.run(arguments, warnings);
}

} // namespace shardscope
