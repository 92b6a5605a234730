#include "core/io/shell_script.h"

#include "core/scenario/cluster.h"
#include "core/scenario/text.h"

#include <utility>

namespace shardscope {
namespace {

std::optional<int> countIn(std::string_view text)
{
    const std::optional<std::vector<int>> counts = parseCounts(text);
    return counts && counts->size() == 1 && counts->front() <= maxDevices ? std::optional(counts->front())
                                                                          : std::nullopt;
}

} // namespace

ShellScript::ShellScript(std::string_view text)
{
    constexpr std::string_view breaks = " \t\r\n;()";
    if (const std::optional<std::string_view> rest = after(text, "WORLD_SIZE="))
        m_worldSize = countIn(rest->substr(0, rest->find_first_of(breaks)));

    std::string word;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '\'' || letter == '"') {
            const std::size_t end = std::min(text.find(letter, at + 1), text.size());
            word += text.substr(at + 1, end - at - 1);
            at = end;
        } else if (letter == '#' && word.empty()) {
            at = std::min(text.find('\n', at), text.size());
        } else if (letter == '\\') {
            continue;
        } else if (breaks.find(letter) == std::string_view::npos) {
            word += letter;
        } else if (!word.empty()) {
            m_words.push_back(std::exchange(word, {}));
        }
    }
    if (!word.empty())
        m_words.push_back(word);
}

std::vector<ShellScript::Flag> ShellScript::flags() const
{
    std::vector<Flag> flags;
    for (auto word = m_words.begin(); word != m_words.end(); ++word) {
        if (!word->starts_with("--"))
            continue;
        const std::size_t equals = word->find('=');
        Flag& flag = flags.emplace_back(Flag{word->substr(2, equals - 2), {}});
        std::ranges::replace(flag.name, '-', '_');
        if (equals != std::string::npos)
            flag.value = word->substr(equals + 1);
        else if (const auto next = std::next(word); next != m_words.end() && !next->starts_with("--") && *next != "$@")
            flag.value = *next;
    }
    return flags;
}

std::optional<int> ShellScript::gpus() const
{
    std::optional<int> nodes = 1;
    std::optional<int> each;
    for (const Flag& flag : flags()) {
        if (flag.name == "nnodes")
            nodes = countIn(flag.value);
        else if (flag.name == "nproc_per_node")
            each = countIn(flag.value);
    }
    if (m_worldSize || !nodes || !each)
        return m_worldSize;
    return static_cast<int>(std::min<std::int64_t>(maxDevices, std::int64_t{*nodes} * *each));
}

} // namespace shardscope
