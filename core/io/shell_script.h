#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

/// The words of a shell script, unquoted and without its comments. Nothing is expanded or run.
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
    /// By a stated WORLD_SIZE, or else by torchrun's flags.
    std::optional<int> gpus() const;

private:
    std::vector<std::string> m_words;
    std::optional<int> m_worldSize;
};

} // namespace shardscope
