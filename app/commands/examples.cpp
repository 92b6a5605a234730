#include "core/open/examples.h"

#include "app/cli/command.h"

namespace shardscope {
namespace {

std::string runExamples(const Arguments& arguments, Warnings& warnings)
{
    if (arguments.operands.size() != 1)
        throw InputError({}, "examples", "one folder must be named", "Give the folder to write to");
    const Overwrite overwrite = arguments.has("--force") ? Overwrite::Yes : Overwrite::No;
    std::string text;
    for (const std::filesystem::path& path : writeExamples(arguments.operands.front(), overwrite, warnings))
        text.append(path.string()).append("\n");
    return text;
}

} // namespace

Command examplesCommand()
{
    return {.name = "examples",
            .summary = "Write an example of each kind of input",
            .operands = {"FOLDER", "", "Where to write them"},
            .options = {{"--force", "", "Replace files that differ from the examples"}},
            .examples = "\n  shardscope examples samples",
            .run = runExamples};
}

} // namespace shardscope
