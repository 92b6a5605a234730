#pragma once

#include "core/syntax/shell_words.h"

#include <map>
#include <optional>
#include <span>

namespace shardscope {

/// A flag of a command in a script.
struct ScriptFlag {
    std::string name;                ///< without its dashes, and with "_" for "-"; empty before a command's first flag
    std::vector<std::string> values; ///< the words up to the next flag
    int line = 0;
    bool isConditional = false;
};

/// What a shell script passes to its commands. Nothing is run: the variables that it sets itself are filled in, any
/// other stays as "$NAME", and what stands under an `if` or a `case` is marked as conditional.
class ShellScript {
public:
    /// Throws InputError.
    ShellScript(std::string_view text, std::string file);

    const std::string& file() const { return m_file; }

    /// In order, whichever command they are for. A script that only sets variables gives the flags in those.
    const std::vector<ScriptFlag>& flags() const { return m_flags; }

    /// Of a variable that the script sets to one word.
    std::optional<std::string> valueOf(std::string_view variable) const;

    /// Names a variable that may hold flags and is not set in the script, if there is one.
    const std::optional<std::string>& describeUnseen() const { return m_unseen; }

    /// By a stated WORLD_SIZE, or else by torchrun's among `flags`.
    std::optional<int> gpus(std::span<const ScriptFlag> flags) const;

private:
    using Words = std::vector<ShellWord>;

    void run(std::span<const ShellWord> statement, bool isConditional);
    /// Says whether the word is an assignment.
    bool assign(const ShellWord& word, bool isConditional);
    Words expanded(const ShellWord& word);
    /// `reference` is what follows a "$".
    Words valueOfReference(std::string_view reference, int line);
    void addFlags(std::span<const ShellWord> words);

    std::string m_file;
    std::map<std::string, Words, std::less<>> m_variables;
    std::vector<ScriptFlag> m_flags;
    std::optional<std::string> m_unseen;
    std::optional<int> m_worldSize;
    std::size_t m_expandedBytes = 0;
};

} // namespace shardscope
