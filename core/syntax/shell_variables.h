#pragma once

#include "core/syntax/given_values.h"
#include "core/syntax/shell_words.h"

#include <optional>

namespace shardscope {

/// The variables of a script as it goes along. What cannot be known stays in a word as "$NAME".
class ShellVariables {
public:
    using Words = std::vector<ShellWord>;

    /// Those that are given win over the script's own.
    ShellVariables(std::string file, GivenValues given);

    /// Says whether the word is an assignment.
    bool assign(const ShellWord& word, bool isConditional);
    /// "A = B * 2" or "A += 1", as within `(( ))` and after `let`. Says whether it is one.
    bool assignArithmetic(const ShellWord& formula, bool isConditional);
    void forget(const std::string& name);

    /// These throw InputError past the limit on their size.
    Words expanded(const ShellWord& word);
    /// As one word, which is "$NAME" too if it holds only under some condition.
    std::string textOf(const ShellWord& word);
    /// A whole number, or else what it waits for.
    std::string arithmeticOf(const ShellWord& formula);

    /// Of one that is set to one word.
    std::optional<std::string> valueOf(std::string_view name) const;
    const std::map<std::string, Words, std::less<>>& all() const { return m_values; }
    /// One that is named like a list of flags, and was used without being set.
    const std::string& unseen() const { return m_unseen; }

private:
    Words valueIn(std::string_view assigned, int line);
    /// `reference` is what follows a "$".
    Words valueOfReference(std::string_view reference, int line);
    Words valueOfParameter(std::string_view inner, int line);
    Words valueOfCommand(std::string_view command, int line);
    Words partOf(const Words& value, std::string_view index, int line);

    std::string m_file;
    GivenValues m_given;
    std::map<std::string, Words, std::less<>> m_values;
    std::string m_unseen;
    std::size_t m_expandedBytes = 0;
    int m_depth = 0;
};

/// The variable's name that the text begins with.
std::string_view nameAtStartOf(std::string_view text);

/// The first variable that is left in an expanded text; empty if there is none.
std::string unknownIn(std::string_view text);

} // namespace shardscope
