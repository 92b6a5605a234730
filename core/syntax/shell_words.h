#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

struct ShellWord {
    std::string text;
    int line = 0;
    bool isConditional = false; ///< whether it counts depends on a test in the script

    bool isFlag() const { return text.starts_with("--"); }
};

/// One simple command. Its words are as written, with their quotes; an array's assignment is one word.
struct ShellStatement {
    /// `&&`, `||`, `|`, and the `;;` of a case.
    enum class Ending : std::uint8_t { Plain, And, Or, Pipe, Branch };

    std::vector<ShellWord> words; ///< none only where a branch ends
    Ending ending = Ending::Plain;
};

/// Without comments, redirections, and here-documents that have no flags.
std::vector<ShellStatement> statementsOf(std::string_view text, int firstLine = 1);

/// Just past the quotes, parentheses or braces that open at `start`; the text's end if they do not close.
std::size_t endOfGroup(std::string_view text, std::size_t start);

/// Quoted if it needs that, so that a shell takes it as one word and expands nothing.
std::string shellWord(std::string_view text);

/// With blanks for its control characters, so that it cannot get out of a comment.
std::string onOneLine(std::string text);

} // namespace shardscope
