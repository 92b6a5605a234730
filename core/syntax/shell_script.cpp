#include "core/syntax/shell_script.h"

#include "core/base/input_error.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/scenario/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace shardscope {
namespace {

/// Variables that hold each other can double at every line.
constexpr std::size_t mostExpandedBytes = std::size_t{16} << 20;

std::optional<int> countIn(std::string_view text)
{
    const std::optional<std::vector<int>> counts = parseCounts(text);
    return counts && counts->size() == 1 && counts->front() <= maxDevices ? std::optional(counts->front())
                                                                          : std::nullopt;
}

bool isAmong(std::string_view word, std::initializer_list<std::string_view> words)
{
    return hasItem(words, word);
}

/// The variable's name that the text begins with.
std::string_view nameAtStartOf(std::string_view text)
{
    const auto isOfName = [](unsigned char letter) {
        return letter == '_' || (letter < 0x80 && std::isalnum(letter) != 0);
    };
    return {text.begin(), std::ranges::find_if_not(text, isOfName)};
}

bool isNamedLikeFlags(std::string_view variable)
{
    const std::string name = lowercase(variable);
    return contains(name, "args") || contains(name, "opts") || contains(name, "options") || contains(name, "flags");
}

bool isFlag(const ShellWord& word)
{
    return word.text.starts_with("--");
}

/// Gathers letters and variables' values into words.
class WordJoiner {
public:
    explicit WordJoiner(int line) : m_line(line) {}

    int line() const { return m_line; }

    void add(char letter, bool spacesSeparate)
    {
        if (spacesSeparate && contains(" \t\r\n", {&letter, 1}))
            m_isOpen = false;
        else
            current().text += letter;
        m_line += letter == '\n' ? 1 : 0;
    }

    void add(std::span<const ShellWord> value)
    {
        for (const ShellWord& part : value) {
            m_isOpen = m_isOpen && &part == value.data();
            ShellWord& word = current();
            word.line = word.text.empty() || part.isConditional ? part.line : word.line;
            word.text += part.text;
            word.isConditional = word.isConditional || part.isConditional;
        }
    }

    std::vector<ShellWord> take() && { return std::move(m_words); }

private:
    ShellWord& current()
    {
        return std::exchange(m_isOpen, true) ? m_words.back() : m_words.emplace_back(ShellWord{{}, m_line});
    }

    int m_line;
    bool m_isOpen = false;
    std::vector<ShellWord> m_words;
};

} // namespace

ShellScript::ShellScript(std::string_view text, std::string file) : m_file(std::move(file))
{
    if (const std::optional<std::string_view> rest = after(text, "WORLD_SIZE="))
        m_worldSize = countIn(rest->substr(0, rest->find_first_of(" \t\r\n;()")));

    std::vector isConditional{false}; // for each block that is open
    for (const auto& [all, followsTest] : statementsOf(text)) {
        std::span<const ShellWord> words = all;
        for (; !words.empty() && isAmong(words.front().text, {"then", "else", "do", "{"}); words = words.subspan(1)) {
            if (words.front().text == "{")
                isConditional.push_back(isConditional.back() || followsTest);
        }
        const std::string_view first = words.empty() ? std::string_view() : words.front().text;
        if (isAmong(first, {"if", "case"}))
            isConditional.push_back(true);
        else if (isAmong(first, {"fi", "esac", "}"}) && isConditional.size() > 1)
            isConditional.pop_back();
        else if (!isAmong(first, {"elif", "echo", "printf"}))
            run(words, isConditional.back() || followsTest);
    }

    if (std::ranges::all_of(m_flags, &std::string::empty, &ScriptFlag::name)) {
        for (const auto& [name, words] : m_variables)
            addFlags(words);
    }
}

void ShellScript::run(std::span<const ShellWord> statement, bool isConditional)
{
    Words command;
    for (const ShellWord& word : statement) {
        if (command.empty() &&
            (isAmong(word.text, {"export", "local", "readonly", "declare", "env"}) || assign(word, isConditional)))
            continue;
        for (ShellWord& part : expanded(word)) {
            part.line = isConditional && !part.isConditional ? word.line : part.line;
            part.isConditional = part.isConditional || isConditional;
            command.push_back(std::move(part));
        }
    }
    addFlags(command);
}

bool ShellScript::assign(const ShellWord& word, bool isConditional)
{
    const std::string name(nameAtStartOf(word.text));
    std::string_view value = std::string_view(word.text).substr(name.size());
    const bool adds = value.starts_with("+=");
    if (name.empty() || (!adds && !value.starts_with('=')))
        return false;
    value.remove_prefix(adds ? 2 : 1);

    Words given;
    if (value.starts_with('(')) {
        for (const ShellStatement& line : statementsOf(value.substr(1, endOfGroup(value, 0) - 2), word.line)) {
            for (const ShellWord& item : line.words)
                std::ranges::move(expanded(item), std::back_inserter(given));
        }
    } else {
        given = expanded({std::string(value), word.line});
    }

    Words& held = m_variables[name];
    const auto isHeld = [&](const ShellWord& part) {
        return std::ranges::any_of(
            held, [&](const ShellWord& old) { return old.line == part.line && old.text == part.text; });
    };
    const bool keepsOld = adds || contains(value, "$" + name) || contains(value, "${" + name);
    for (ShellWord& part : given)
        part.isConditional = part.isConditional || (isConditional && !(keepsOld && isHeld(part)));
    if (isConditional && !keepsOld && std::ranges::none_of(given, isFlag) && std::ranges::none_of(held, isFlag)) {
        // Which of its values holds cannot be told.
        given = {{'$' + name, word.line, true}};
    } else if (adds || (isConditional && !keepsOld)) {
        for (ShellWord& old : held)
            old.isConditional = old.isConditional || !adds;
        given.insert(given.begin(), held.begin(), held.end());
    }
    held = std::move(given);
    return true;
}

ShellScript::Words ShellScript::expanded(const ShellWord& word)
{
    const std::string_view text = word.text;
    // A quoted string of flags or of variables is a list, which is used unquoted or through eval.
    const bool isList = contains(text.substr(text.starts_with("--") ? 2 : 0), "--") || contains(text, " $");
    WordJoiner words(word.line);
    char quote = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        const std::string_view rest = text.substr(at + 1);
        if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
            quote = letter == quote ? '\0' : letter;
        } else if (letter == '$' && quote != '\'' && !rest.empty()) {
            const bool isGroup = rest.front() == '{' || rest.front() == '(';
            const std::size_t length =
                isGroup ? endOfGroup(rest, 0) : std::max<std::size_t>(1, nameAtStartOf(rest).size());
            words.add(valueOfReference(rest.substr(0, length), words.line()));
            at += length;
        } else if (letter != '\\' && (!isList || !contains("\"'", {&letter, 1}))) {
            words.add(letter, isList);
        }
    }
    return std::move(words).take();
}

ShellScript::Words ShellScript::valueOfReference(std::string_view reference, int line)
{
    const std::string_view inner = reference.starts_with('{') ? reference.substr(1, reference.size() - 2) : reference;
    const std::string_view name = nameAtStartOf(inner);
    std::string_view rest = inner.substr(name.size());
    rest.remove_prefix(rest.starts_with(':') ? 1 : 0);
    const bool hasDefault = rest.starts_with('-') || rest.starts_with('=');
    const bool isWhole = isAmong(rest, {"", "[@]", "[*]"}) || hasDefault || rest.starts_with('?');

    Words value;
    if (const auto known = m_variables.find(name);
        isWhole && known != m_variables.end() && !(hasDefault && known->second.empty())) {
        value = known->second;
    } else if (hasDefault) {
        for (const std::string_view part : wordsOf(rest.substr(1), " \t\"'"))
            value.push_back({std::string(part), line});
        if (rest.starts_with('='))
            m_variables[std::string(name)] = value;
    } else if (isNamedLikeFlags(name)) {
        m_unseen = fmt::format("{} is not set in the script, so any flags in it are not seen", name);
    } else if (inner != "@" && inner != "*") {
        value.push_back({fmt::format("${}", reference), line});
    }
    for (const ShellWord& word : value)
        m_expandedBytes += sizeof word + word.text.size();
    if (m_expandedBytes > mostExpandedBytes)
        throw InputError(m_file, fmt::format("line {}", line), "its variables grow past the limit of 16 MiB",
                         "Open the run's log, which has their values");
    return value;
}

void ShellScript::addFlags(std::span<const ShellWord> words)
{
    for (const ShellWord& word : words) {
        if (isFlag(word) || &word == words.data())
            m_flags.push_back({{}, {}, word.line});
        ScriptFlag& flag = m_flags.back();
        flag.line = word.isConditional && !flag.isConditional ? word.line : flag.line;
        flag.isConditional = flag.isConditional || word.isConditional;
        if (!isFlag(word)) {
            flag.values.push_back(word.text);
            continue;
        }
        const std::size_t equals = word.text.find('=');
        flag.name = word.text.substr(2, equals - 2);
        if (contains(flag.name, "$"))
            throw InputError(m_file, fmt::format("line {}", word.line),
                             fmt::format("the name of the flag --{} cannot be told from the script", flag.name),
                             "Write it out, or open the run's log");
        std::ranges::replace(flag.name, '-', '_');
        if (equals != std::string::npos)
            flag.values.push_back(word.text.substr(equals + 1));
    }
}

std::optional<std::string> ShellScript::valueOf(std::string_view variable) const
{
    const auto known = m_variables.find(variable);
    return known != m_variables.end() && known->second.size() == 1 ? std::optional(known->second.front().text)
                                                                   : std::nullopt;
}

std::optional<int> ShellScript::gpus(std::span<const ScriptFlag> flags) const
{
    std::optional<int> nodes = 1;
    // That is how torchtitan's run_train.sh is told.
    std::optional<int> each = countIn(valueOf("NGPU").value_or(""));
    for (const ScriptFlag& flag : flags) {
        if (flag.name == "nnodes" && !flag.values.empty())
            nodes = countIn(flag.values.front());
        else if (flag.name == "nproc_per_node" && !flag.values.empty())
            each = countIn(flag.values.front());
    }
    if (m_worldSize || !nodes || !each)
        return m_worldSize;
    return static_cast<int>(std::min<std::int64_t>(maxDevices, std::int64_t{*nodes} * *each));
}

} // namespace shardscope
