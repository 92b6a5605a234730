#include "core/base/ranges.h"
#include "core/presets/presets.h"
#include "core/trainers/job_file.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

/// Each is tried by itself.
constexpr std::ptrdiff_t mostConditionalFlags = 200;

[[noreturn]] void refuse(const ShellScript& script, const ScriptFlag& flag)
{
    const std::string place = fmt::format("line {}", flag.line);
    const std::string what = flag.name.empty() ? "the command" : "the flag " + flag.name;
    if (const std::string name = script.variableTestedBy(flag.line); !name.empty())
        throw MissingValue(script.file(), place,
                           fmt::format("{} depends on a test of ${}, which the script does not settle", what, name),
                           name);
    throw InputError(script.file(), place, what + " depends on a condition that cannot be told without running it",
                     "Keep only the branch that runs, or open the run's log");
}

} // namespace

RunConfig configOfScript(const ShellScript& script, const FlagReader& read, Warnings& warnings)
try {
    const std::vector<ScriptFlag>& all = script.flags();
    const auto flagsWith = [&](const auto& isTaken) {
        return filtered(all, [&](const ScriptFlag& flag) { return !flag.isConditional || isTaken(flag); });
    };
    const std::vector<ScriptFlag> certain = flagsWith([](const ScriptFlag&) { return false; });

    // A scenario, or the reason why there is none.
    const Cluster cluster = clusterPreset(defaultClusterName);
    const auto outcomeOf = [&](std::span<const ScriptFlag> flags) -> std::variant<Scenario, std::string> {
        try {
            Warnings unreported;
            return scenarioOf(read(flags, unreported), cluster);
        } catch (const InputError& error) {
            return error.what();
        }
    };
    if (certain.size() < all.size()) {
        const auto usual = outcomeOf(certain);
        std::ptrdiff_t tried = 0;
        for (const ScriptFlag& flag : all) {
            const auto isIt = [&](const ScriptFlag& other) { return &other == &flag; };
            if (flag.isConditional && (++tried > mostConditionalFlags || outcomeOf(flagsWith(isIt)) != usual))
                refuse(script, flag);
        }
        if (outcomeOf(all) != usual)
            refuse(script, *std::ranges::find_if(all, &ScriptFlag::isConditional));
    }
    if (const std::string& unseen = script.unseenVariable(); !unseen.empty())
        warnings.push_back(
            located(script.file(), {}, unseen + " is not set in the script, so any flags in it are not seen"));
    return read(certain, warnings);
} catch (const InputError& error) {
    rethrowAskingByName(error);
}

} // namespace shardscope
