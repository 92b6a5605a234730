#include "core/syntax/shell_variables.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/syntax/expression.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace shardscope {
namespace {

/// Variables that hold each other can double at every line.
constexpr std::size_t mostExpandedBytes = std::size_t{16} << 20;
constexpr int mostNestedReferences = 16;

bool isNamedLikeFlags(std::string_view variable)
{
    const std::string name = lowercase(variable);
    return contains(name, "args") || contains(name, "opts") || contains(name, "options") || contains(name, "flags");
}

/// It comes from a command, or from the script's own arguments.
bool hasNamelessUnknown(const ShellWord& word)
{
    return contains(word.text, "$") && unknownIn(word.text).empty();
}

/// The shell's operators, in the words of our own formulas.
std::string asFormula(std::string_view arithmetic)
{
    std::string formula;
    for (std::size_t at = 0; at < arithmetic.size(); ++at) {
        const std::string_view pair = arithmetic.substr(at, 2);
        if (pair == "&&" || pair == "||")
            formula += arithmetic[at++] == '&' ? " and " : " or ";
        else
            formula += pair.starts_with('/') ? "//" : pair.substr(0, 1);
    }
    return formula;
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

std::string_view nameAtStartOf(std::string_view text)
{
    const auto isOfName = [](unsigned char letter) {
        return letter == '_' || (letter < 0x80 && std::isalnum(letter) != 0);
    };
    return {text.begin(), std::ranges::find_if_not(text, isOfName)};
}

std::string unknownIn(std::string_view text)
{
    const std::string_view rest = after(text, "$").value_or("");
    const std::string_view name = nameAtStartOf(rest.substr(rest.starts_with('{') ? 1 : 0));
    return std::string(parseNumber(name) ? "" : name);
}

ShellVariables::ShellVariables(std::string file, GivenValues given) : m_file(std::move(file)), m_given(std::move(given))
{
    for (const auto& [name, value] : m_given)
        m_values[name] = mapped(wordsOf(value), [](std::string_view word) { return ShellWord{std::string(word)}; });
}

ShellVariables::Words ShellVariables::valueIn(std::string_view assigned, int line)
{
    if (!assigned.starts_with('('))
        return expanded({std::string(assigned), line});
    Words items;
    for (const ShellStatement& row : statementsOf(assigned.substr(1, endOfGroup(assigned, 0) - 2), line)) {
        for (const ShellWord& item : row.words)
            append(items, expanded(item));
    }
    return items;
}

bool ShellVariables::assign(const ShellWord& word, bool isConditional)
{
    const std::string name(nameAtStartOf(word.text));
    std::string_view value = std::string_view(word.text).substr(name.size());
    const bool adds = value.starts_with("+=");
    if (name.empty() || (!adds && !value.starts_with('=')))
        return false;
    if (m_given.contains(name))
        return true;
    value.remove_prefix(adds ? 2 : 1);

    Words given = valueIn(value, word.line);
    if (given.size() == 1 && hasNamelessUnknown(given.front()) && !given.front().isFlag())
        given.front().text = '$' + name;
    Words& held = m_values[name];
    const bool keepsOld = adds || contains(value, "$" + name) || contains(value, "${" + name);
    for (std::size_t old = 0; ShellWord & part : given) {
        const bool isHeld = keepsOld && old < held.size() && held[old].line == part.line && held[old].text == part.text;
        old += isHeld ? 1 : 0;
        part.isConditional = part.isConditional || (isConditional && !isHeld);
    }
    const auto hasFlags = [](const Words& words) { return std::ranges::any_of(words, &ShellWord::isFlag); };
    if (adds) {
        append(held, given);
    } else if (!isConditional || keepsOld) {
        held = std::move(given);
    } else if (hasFlags(given) || hasFlags(held)) {
        for (ShellWord& old : held)
            old.isConditional = true;
        append(held, given);
    } else {
        // Which of its values holds cannot be told.
        held = {{'$' + name, word.line, true}};
    }
    return true;
}

bool ShellVariables::assignArithmetic(const ShellWord& formula, bool isConditional)
{
    std::string text = formula.text;
    std::erase_if(text, [](char letter) { return contains(" \t\"'", {&letter, 1}); });
    const std::string name(nameAtStartOf(text));
    const std::size_t equals = text.find('=');
    const std::string sign = text.substr(name.size(), equals - name.size());
    if (name.empty() || equals == std::string::npos || text.substr(equals).starts_with("==") || sign.size() > 1 ||
        !contains("+-*/", sign))
        return false;
    return assign(
        {fmt::format("{}=$(({}{}({})))", name, sign.empty() ? "" : name, sign, text.substr(equals + 1)), formula.line},
        isConditional);
}

void ShellVariables::forget(const std::string& name)
{
    if (!m_given.contains(name))
        m_values.erase(name);
}

// NOLINTBEGIN(misc-no-recursion): the nesting of references is limited.
ShellVariables::Words ShellVariables::expanded(const ShellWord& word)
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
            const std::size_t length = contains("{([", rest.substr(0, 1))
                                           ? endOfGroup(rest, 0)
                                           : std::max<std::size_t>(1, nameAtStartOf(rest).size());
            words.add(valueOfReference(rest.substr(0, length), words.line()));
            at += length;
        } else if (letter == '`' && quote != '\'') {
            const std::string_view command = rest.substr(0, rest.find('`'));
            words.add(valueOfReference(fmt::format("({})", command), words.line()));
            at += command.size() + 1;
        } else if (letter != '\\' && (!isList || !contains("\"'", {&letter, 1}))) {
            words.add(letter, isList);
        }
    }
    return std::move(words).take();
}

std::string ShellVariables::textOf(const ShellWord& word)
{
    const Words parts = expanded(word);
    const std::string text = joined(mapped(parts, &ShellWord::text), " ");
    return std::ranges::any_of(parts, &ShellWord::isConditional) && !contains(text, "$") ? '$' + unknownIn(word.text)
                                                                                         : text;
}

std::string ShellVariables::arithmeticOf(const ShellWord& formula)
{
    std::string text = textOf(formula);
    if (contains(text, "$"))
        return '$' + unknownIn(text);
    std::string unknown;
    try {
        const JsonNode result =
            Expression(JsonNode::ofFlag({}, asFormula(text))).evaluate([&](const std::string& name) {
                const std::string value = valueOf(name).value_or('$' + name);
                unknown = unknown.empty() ? unknownIn(value) : unknown;
                return JsonNode::ofValue({}, JsonNode::ofFlag({}, value).number(-1e15, 1e15));
            });
        return result.written() == "true" || !isTrue(result) ? (isTrue(result) ? "1" : "0")
                                                             : fmt::format("{:.0f}", result.number(-1e15, 1e15));
    } catch (const InputError&) {
        // It matters only if a flag that is read has it, and is then asked for.
        return '$' + unknown;
    }
}

ShellVariables::Words ShellVariables::valueOfReference(std::string_view reference, int line)
{
    if (++m_depth > mostNestedReferences)
        throw InputError(m_file, fmt::format("line {}", line),
                         fmt::format("its variables are nested more than {} deep", mostNestedReferences),
                         "Open the run's log, which has their values");
    const std::string_view inner = reference.substr(1, reference.size() - 2);
    Words value;
    if (reference.starts_with("((") || reference.starts_with('['))
        value.push_back({arithmeticOf({std::string(inner), line}), line});
    else if (reference.starts_with('('))
        value = valueOfCommand(inner, line);
    else
        value = valueOfParameter(reference.starts_with('{') ? inner : reference, line);
    --m_depth;
    for (const ShellWord& word : value)
        m_expandedBytes += sizeof word + word.text.size();
    if (m_expandedBytes > mostExpandedBytes)
        throw InputError(m_file, fmt::format("line {}", line), "its variables grow past the limit of 16 MiB",
                         "Open the run's log, which has their values");
    return value;
}

ShellVariables::Words ShellVariables::valueOfCommand(std::string_view command, int line)
{
    constexpr std::string_view calculator = "expr ";
    const std::string_view words = trimmed(command);
    return {{words.starts_with(calculator) ? arithmeticOf({std::string(words.substr(calculator.size())), line}) : "$()",
             line}};
}

ShellVariables::Words ShellVariables::partOf(const Words& value, std::string_view index, int line)
{
    if (index == "@" || index == "*")
        return value;
    const std::string place = arithmeticOf({std::string(index), line});
    const std::optional<double> item = parseNumber(place);
    if (!item)
        return {{place, line}};
    return *item >= 0 && *item < static_cast<double>(value.size()) ? Words{value[static_cast<std::size_t>(*item)]}
                                                                   : Words();
}

ShellVariables::Words ShellVariables::valueOfParameter(std::string_view inner, int line)
{
    // The script is taken to be started without arguments.
    if (inner == "@" || inner == "*")
        return {};
    if (inner == "#")
        return {{"0", line}};
    const bool counts = inner.starts_with('#');
    std::string_view rest = inner.substr(counts ? 1 : 0);
    const std::string name(nameAtStartOf(rest));
    rest.remove_prefix(name.size());
    const auto known = m_values.find(name);
    std::optional<Words> value = known != m_values.end() ? std::optional(known->second) : std::nullopt;
    if (const std::size_t close = rest.find(']'); rest.starts_with('[') && close != std::string_view::npos) {
        if (value)
            value = partOf(*value, rest.substr(1, close - 1), line);
        rest.remove_prefix(close + 1);
    }
    const std::string_view sign = rest.substr(rest.starts_with(':') ? 1 : 0, 1);
    const bool isSet = value && !value->empty();
    if (!sign.empty() && contains(isSet ? "+" : "-=", sign)) {
        const Words other = expanded({std::string(rest.substr(rest.find(sign) + 1)), line});
        return sign == "=" ? m_values[name] = other : other;
    }
    if (sign == "+")
        return {};
    if (value && !counts && contains("-=?", sign))
        return *value;
    if (value)
        return {{counts && contains(inner, "[") ? std::to_string(value->size()) : "$()", line}};
    if (!isNamedLikeFlags(name))
        return {{'$' + name, line}};
    m_unseen = name;
    return {};
}
// NOLINTEND(misc-no-recursion)

std::optional<std::string> ShellVariables::valueOf(std::string_view name) const
{
    const auto known = m_values.find(name);
    return known != m_values.end() && known->second.size() == 1 ? std::optional(known->second.front().text)
                                                                : std::nullopt;
}

} // namespace shardscope
