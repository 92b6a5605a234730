#pragma once

#include "core/syntax/shell_variables.h"

#include <span>

namespace shardscope {

/// A flag of a command in a script.
struct ScriptFlag {
    std::string name;                ///< without its dashes, and with "_" for "-"; empty before a command's first flag
    std::vector<std::string> values; ///< the words up to the next flag
    int line = 0;
    bool isConditional = false; ///< it counts only if a test holds whose outcome cannot be told
};

/// What a shell script passes to its commands. Nothing is run: its own variables, arithmetic and tests are worked out,
/// and any other variable stays as "$NAME".
class ShellScript {
public:
    /// Throws InputError.
    ShellScript(std::string_view text, std::string file, const GivenValues& given = {});

    const std::string& file() const { return m_file; }

    /// In order, whichever command they are for. A script that only sets variables gives the flags in those.
    const std::vector<ScriptFlag>& flags() const { return m_flags; }

    /// Of a variable that the script sets to one word.
    std::optional<std::string> valueOf(std::string_view variable) const { return m_variables.valueOf(variable); }

    /// A variable that may hold flags and is not set in the script; empty if there is none.
    const std::string& unseenVariable() const { return m_variables.unseen(); }

    /// The variable that would settle the last open test up to that line; empty if none would.
    std::string variableTestedBy(int line) const;

    /// By a stated WORLD_SIZE, or else by the launcher's among `flags`, or else by Slurm's directives.
    std::optional<int> gpus(std::span<const ScriptFlag> flags) const;

private:
    class Runner;

    void takeSlurmDirectives(std::string_view text);
    void addFlags(std::span<const ShellWord> words);

    std::string m_file;
    ShellVariables m_variables;
    std::vector<ScriptFlag> m_flags;
    std::map<int, std::string> m_openTests; ///< by line
    std::optional<int> m_worldSize;
};

} // namespace shardscope
