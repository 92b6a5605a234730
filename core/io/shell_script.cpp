#include "core/io/shell_script.h"

#include "core/scenario/cluster.h"
#include "core/scenario/text.h"

#include <algorithm>
#include <utility>

namespace shardscope {
namespace {

std::optional<int> countIn(std::string_view text)
{
    const std::optional<std::vector<int>> counts = parseCounts(text);
    return counts && counts->size() == 1 && counts->front() <= maxDevices ? std::optional(counts->front())
                                                                          : std::nullopt;
}

/// "GPT_ARGS" of "${GPT_ARGS[@]}"; empty unless the word is a variable that is named like a list of flags.
std::string listNamedBy(std::string_view word)
{
    const std::vector<std::string_view> parts = wordsOf(word, "${}[@]*");
    const std::string name = word.starts_with('$') && !parts.empty() ? lowercase(parts.front()) : "";
    const bool isList = contains(name, "args") || contains(name, "opt") || contains(name, "flags");
    return isList ? std::string(parts.front()) : "";
}

} // namespace

ShellScript::ShellScript(std::string_view text)
{
    constexpr std::string_view breaks = " \t\r\n;()";
    if (const std::optional<std::string_view> rest = after(text, "WORLD_SIZE="))
        m_worldSize = countIn(rest->substr(0, rest->find_first_of(breaks)));

    std::string word;
    const auto endWord = [&](bool endsList) {
        if (!word.empty())
            m_words.push_back(std::exchange(word, {}));
        if (endsList)
            m_words.emplace_back();
    };
    std::size_t listEnd = text.size(); // the closing quote of flags in a variable
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (at == listEnd) {
            endWord(true);
        } else if (letter == '\'' || letter == '"') {
            const std::size_t end = std::min(text.find(letter, at + 1), text.size());
            const std::string_view quoted = text.substr(at + 1, end - at - 1);
            if (word.ends_with('=') && !word.starts_with("--") && contains(quoted, "--")) {
                endWord(true);
                listEnd = end;
                continue;
            }
            word += quoted;
            at = end;
        } else if (letter == '#' && word.empty()) {
            at = std::min(text.find('\n', at), text.size()) - 1;
        } else if (letter == '\\') {
            at += text.substr(at + 1).starts_with('\n') ? 1 : 0;
        } else if (contains(breaks, {&letter, 1})) {
            endWord(contains("\n;)", {&letter, 1}));
        } else {
            word += letter;
        }
    }
    endWord(false);
}

std::optional<std::string> ShellScript::describeUnseen() const
{
    for (const std::string& word : m_words) {
        const std::string name = listNamedBy(word);
        const auto setsIt = [&](const std::string& other) { return other.starts_with(name + '='); };
        if (!name.empty() && std::ranges::none_of(m_words, setsIt))
            return name + " is not set in the script, so any flags in it are not seen";
    }
    return std::nullopt;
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
        else if (const auto next = std::next(word);
                 next != m_words.end() && !next->starts_with("--") && *next != "$@" && listNamedBy(*next).empty())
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

std::string shellWord(std::string_view text)
{
    const auto isPlain = [](unsigned char letter) {
        return letter < 0x80 && (std::isalnum(letter) != 0 ||
                                 std::string_view("_-+.,/:").find(static_cast<char>(letter)) != std::string_view::npos);
    };
    if (!text.empty() && std::ranges::all_of(text, isPlain))
        return std::string(text);
    std::string word = "'";
    for (const char letter : text)
        word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
    return word + '\'';
}

} // namespace shardscope
