#include "app/commands/command_line.h"

#include "app/cli/command.h"
#include "app/window/application.h"
#include "core/base/input_error.h"
#include "core/base/posix.h"
#include "core/base/ranges.h"
#include "core/base/text.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <filesystem>
#include <iostream>
#include <shardscope/version.h>

namespace shardscope {
namespace {

constexpr int badInputStatus = 2;
constexpr int failureStatus = 1;

constexpr std::string_view generalExamples = R"(
Examples:
  shardscope                                  open the window on an example
  shardscope config.json                      open it on your model
  shardscope simulate --model llama-3.1-8b --cluster dgx-h100 --dp 4 --tp 2 --pp 2 --global-batch 128
  shardscope search --model llama-3.1-70b --gpus 64 --global-batch 256 --tp ..8
  shardscope plot timeline --model gpt3-13b --tp 2 --pp 4 --microbatches 8 --out timeline.pdf

`shardscope COMMAND --help` lists a command's flags.)";

/// Newer versions of CLI11 would wrap the examples, which could then not be pasted.
void keepFooterAsWritten(auto& formatter)
{
    if constexpr (requires { formatter.enable_footer_formatting(false); })
        formatter.enable_footer_formatting(false);
}

void declare(CLI::App& parser, const Command& command, Arguments& arguments)
{
    CLI::App* sub = parser.add_subcommand(std::string(command.name), std::string(command.summary));
    sub->group("Commands");
    sub->footer(fmt::format("\nExamples:{}", command.examples));
    sub->add_option(std::string(command.operands.flag), arguments.operands, std::string(command.operands.help))
        ->type_name("");
    for (const Option& option : command.options) {
        // A later value overrides an earlier one, but a second file would be dropped unread, and is refused.
        const std::string flag(option.flag);
        const auto store = [&arguments, flag](const std::string& value) { arguments.flags[flag] = value; };
        CLI::Option* declared = option.value.empty()
                                    ? sub->add_flag_callback(
                                          flag, [store] { store("true"); }, std::string(option.help))
                                    : sub->add_option_function<std::string>(flag, store, std::string(option.help))
                                          ->type_name(std::string(option.value));
        declared->group(std::string(option.group));
        if (option.isList)
            declared->join(',');
        else if (!contains(option.value, "FILE"))
            declared->take_last();
    }
}

/// A word that is neither a command nor a file is more likely a slip than a wish to open the window.
void requireFiles(const std::vector<std::string>& files, std::span<const Command> commands)
{
    std::vector<std::string> names =
        mapped(commands, [&](const Command& command) { return std::string(command.name); });
    for (const std::string& file : files) {
        if (std::error_code error; !std::filesystem::exists(file, error))
            throw InputError(file, {}, "is neither a command nor a file",
                             didYouMean(file, names, "See `shardscope --help`"));
    }
}

void print(const std::string& output, const Warnings& warnings)
{
    for (const std::string& warning : warnings)
        std::cerr << "shardscope: warning: " << warning << '\n';
    if (!(std::cout << output << std::flush))
        throw std::runtime_error("the output could not be written");
}

int executeAndPrint(const Command& command, const Arguments& arguments)
{
    Warnings warnings;
    try {
        const std::string output = execute(command, arguments, warnings);
        print(output, warnings);
    } catch (const PartlyDone& outcome) {
        print(outcome.output(), warnings);
        throw;
    }
    return 0;
}

int dispatch(int argc, const char* const* argv)
{
    const std::vector<Command> commands = allCommands();
    CLI::App parser(std::string(programSummary), "shardscope");
    keepFooterAsWritten(*parser.get_formatter());
    parser.get_formatter()->column_width(36);
    parser.get_formatter()->label("SUBCOMMAND", "COMMAND");
    parser.set_version_flag("--version", fmt::format("shardscope {}", programVersion()));
    parser.require_subcommand(0, 1);
    Arguments arguments;
    for (const Command& command : commands)
        declare(parser, command, arguments);
    std::vector<std::string> files;
    parser.add_option("FILE", files, "With no command: files or folders to open in the window")->type_name("");
    parser.footer(std::string(generalExamples));

    try {
        parser.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return parser.exit(request);
    } catch (const CLI::ParseError& error) {
        requireFiles(files.empty() ? files : std::vector{files.front()}, commands);
        const std::string command =
            parser.get_subcommands().empty() ? "" : parser.get_subcommands().front()->get_name() + ' ';
        throw InputError({}, {}, error.what(), fmt::format("See `shardscope {}--help`", command));
    }
    requireFiles(files, commands);
    for (const Command& command : commands) {
        if (!parser.got_subcommand(std::string(command.name)))
            continue;
        if (!files.empty())
            throw InputError(files.front(), {}, "stands before the command",
                             fmt::format("Put it after `{}`", command.name));
        return executeAndPrint(command, arguments);
    }
    return runWindow(files);
}

} // namespace

int runCommandLine(int argc, const char* const* argv)
{
    posix::survivePastFileSizeLimit();
    try {
        return dispatch(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "shardscope: " << messageOf(error) << '\n';
        return dynamic_cast<const InputError*>(&error) != nullptr ? badInputStatus : failureStatus;
    }
}

} // namespace shardscope
