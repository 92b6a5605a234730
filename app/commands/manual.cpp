#include "app/cli/command.h"
#include "app/cli/scenario_flags.h"
#include "app/commands/plot/plot.h"
#include "app/commands/reference_pages.h"
#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>

#include <set>
#include <shardscope/version.h>

// The man page and the completions are made from the commands' table, so they cannot fall behind it.

namespace shardscope {
namespace {

std::string roff(std::string_view text)
{
    std::string escaped = "\\&";
    for (const char letter : text)
        escaped += letter == '-' ? "\\-" : letter == '\\' ? "\\e" : std::string(1, letter);
    return escaped;
}

std::string entryOf(const Option& option)
{
    return fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(option.flag), roff(option.value), roff(option.help));
}

std::string sectionOf(const Command& command, std::set<std::string_view>& sharedFlags, std::string& shared)
{
    std::string text = fmt::format(".SS {} {}\n{}.\n{}", command.name, roff(command.operands.flag),
                                   roff(command.summary), entryOf(command.operands));
    const bool namesScenario = takesScenario(command);
    for (const Option& option : command.options) {
        if (!namesScenario || !isScenarioFlag(option.flag))
            text += entryOf(option);
        else if (sharedFlags.insert(option.flag).second)
            shared += entryOf(option);
    }
    text += namesScenario ? ".PP\nIt also takes the flags under SCENARIO.\n" : "";
    for (const std::string_view example : wordsOf(command.examples, "\n"))
        text += fmt::format(".PP\n.B {}\n", roff(trimmed(example)));
    return text;
}

std::string manPage()
{
    std::string text = fmt::format(".TH SHARDSCOPE 1 \"\" \"{}\"\n.nh\n.ad l\n", programName()) + R"(.SH NAME
shardscope \- explore how to split a model over GPUs
.SH SYNOPSIS
.B shardscope
[FILE...]
.br
.B shardscope
COMMAND [FLAG...] [OPERAND...]
.SH DESCRIPTION
Shardscope simulates a step of training or inference, and shows its timeline, where its time goes and its memory.
With no command it opens its window on the files. The commands need no display.
.SH COMMANDS
)";
    std::set<std::string_view> sharedFlags;
    std::string shared;
    for (const Command& command : allCommands())
        text += sectionOf(command, sharedFlags, shared);
    return text + ".SH SCENARIO\n" + shared + R"(.SH ENVIRONMENT
.TP
.B SHARDSCOPE_PROFILES
A folder of your own presets and lessons.
.SH EXIT STATUS
0 for success, 2 for bad usage or bad input, and 1 for anything else.
)";
}

/// "png svg" from "png|svg"; empty where the value is not a choice among words.
std::string choicesIn(std::string_view value)
{
    std::string words(value.find('|') != std::string_view::npos && lowercase(value) == value ? value : "");
    std::ranges::replace(words, '|', ' ');
    return words;
}

std::string bashCompletion()
{
    std::string names;
    std::string flags;
    std::string plots = keyList(plotNames());
    std::erase(plots, ',');
    std::string values = fmt::format("    'plot plot') words='{}' ;;\n", plots);
    for (const Command& command : allCommands()) {
        names += fmt::format("{} ", command.name);
        flags += fmt::format("        {}) words='--help", command.name);
        for (const Option& option : command.options) {
            flags += fmt::format(" {}", option.flag);
            if (const std::string words = choicesIn(option.value); !words.empty())
                values += fmt::format("    '{} {}') words='{}' ;;\n", command.name, option.flag, words);
        }
        flags += "' ;;\n";
    }
    return fmt::format(R"sh(# shellcheck shell=bash
_shardscope() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} words=
    case "${{COMP_WORDS[1]}} $before" in
{}    'list list') words='models devices clusters stacks lessons settings' ;;
    *' --model' | *' --cluster' | *' --stack') words=$("$1" list "${{before#--}}s" | cut -d' ' -f1) ;;
    esac
    if ((COMP_CWORD == 1)); then
        words='{}--help --version'
    elif [[ $word == -* ]]; then
        case ${{COMP_WORDS[1]}} in
{}        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _shardscope shardscope
)sh",
                       values, names, flags);
}

std::string runManual(const Arguments& arguments, Warnings& /*warnings*/)
{
    constexpr auto forms = std::to_array<EnumName>({{"man", {}}, {"bash", {}}, {"markdown", {}}, {"keys", {}}});
    constexpr std::array writers{manPage, bashCompletion, flagsPage, keysPage};
    const JsonNode form = JsonNode::ofFlag("manual", arguments.operands.empty() ? "man" : arguments.operands.front());
    return writers.at(form.choice(forms))();
}

} // namespace

Command manualCommand()
{
    return {.name = "manual",
            .summary = "Print the man page, the completions for bash, or every flag or key as Markdown",
            .operands = {"FORM", "", "man, bash, markdown or keys"},
            .options = {},
            .examples = "\n  shardscope manual man | man -l -\n  source <(shardscope manual bash)",
            .run = runManual};
}

} // namespace shardscope
