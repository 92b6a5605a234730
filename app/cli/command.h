#pragma once

#include "core/io/json_node.h"

#include <map>

namespace shardscope {

struct Option {
    std::string_view flag;
    std::string_view value; ///< what stands for the value in the help; empty for a switch
    std::string_view help;
    std::string_view group = "Options";
    bool isList = false; ///< given again, its values are joined with commas
};

struct Arguments {
    std::vector<std::string> operands;
    std::map<std::string, std::string, std::less<>> flags;

    bool has(std::string_view flag) const { return flags.contains(flag); }

    /// As a node, so that it is checked and reported like a value from a file.
    std::optional<JsonNode> find(std::string_view flag) const;
    std::optional<int> count(std::string_view flag, int minimum, int maximum) const;

    /// Throws InputError if the flag was not given.
    const std::string& required(std::string_view flag, std::string_view example) const;
};

struct Command {
    std::string_view name;
    std::string_view summary;
    Option operands;
    std::vector<Option> options;
    std::string_view examples;

    /// Returns what goes to stdout. That and the warnings are printed only if it succeeds.
    std::string (*run)(const Arguments& arguments, Warnings& warnings);
};

Command simulateCommand();
Command searchCommand();
Command predictCommand();
Command plotCommand();
Command inspectCommand();
Command synthCommand();
Command listCommand();
Command examplesCommand();

inline constexpr Option jsonOption{"--json", "", "Print one JSON object, in seconds and bytes"};

} // namespace shardscope
