#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

/// The words of a shell script, unquoted and without its comments. Nothing is expanded or run, but flags that are
/// gathered in a variable or an array count where they stand.
class ShellScript {
public:
    struct Flag {
        std::string name;  ///< without its dashes, and with "_" for "-"
        std::string value; ///< empty for a switch
    };

    explicit ShellScript(std::string_view text);

    const std::vector<std::string>& words() const { return m_words; }
    /// In order, whichever command they are for.
    std::vector<Flag> flags() const;
    /// Names a variable that may hold flags and is not set in the script, if there is one.
    std::optional<std::string> describeUnseen() const;
    /// By a stated WORLD_SIZE, or else by torchrun's flags.
    std::optional<int> gpus() const;

private:
    std::vector<std::string> m_words; ///< an empty one ends a line, an array or a variable
    std::optional<int> m_worldSize;
};

/// Quoted if it needs that, so that a shell takes it as one word and expands nothing.
std::string shellWord(std::string_view text);

} // namespace shardscope
