#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/syntax/expression.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cctype>

namespace shardscope {

namespace {

using Term = Expression::Term;

/// It bounds how deeply terms nest.
constexpr std::size_t longestFormula = 1000;

/// From the loosest to the tightest. `not` stands between the second and the third.
constexpr auto operatorLevels = std::to_array<std::string_view>({"or", "and", "== != <= >= < > in", "+ -", "* / // %"});

constexpr auto functionArities = std::to_array<std::pair<std::string_view, std::size_t>>(
    {{"len", 1}, {"int", 1}, {"ceil", 1}, {"min", 2}, {"max", 2}, {"evenly", 2}});

bool isInWord(char letter)
{
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

// NOLINTBEGIN(misc-no-recursion): the length of a formula is limited.
class ExpressionParser {
public:
    explicit ExpressionParser(const JsonNode& source) : m_source(source), m_text(source.text()), m_rest(trimmed(m_text))
    {
        if (m_text.size() > longestFormula)
            source.fail(fmt::format("the formula is longer than {} characters", longestFormula),
                        "Give parts of it names under \"let\"");
    }

    Term whole()
    {
        Term term = conditional();
        expect({});
        return term;
    }

private:
    std::string_view peek() const
    {
        if (m_rest.empty())
            return {};
        if (m_rest.front() == '\'')
            return m_rest.substr(0, std::max<std::size_t>(m_rest.find('\'', 1) + 1, 1));
        if (!isInWord(m_rest.front()))
            return m_rest.substr(0, hasItem(wordsOf("== != <= >= //"), m_rest.substr(0, 2)) ? 2 : 1);
        const bool isNumber = std::isdigit(static_cast<unsigned char>(m_rest.front())) != 0;
        std::size_t length = 1;
        while (
            length < m_rest.size() &&
            (isInWord(m_rest[length]) || (isNumber && (m_rest[length] == '.' || m_rest.substr(length - 1, 2) == "e-"))))
            ++length;
        return m_rest.substr(0, length);
    }

    std::string take()
    {
        const std::string_view token = peek();
        m_rest = trimmed(m_rest.substr(token.size()));
        return std::string(token);
    }

    bool accept(std::string_view token)
    {
        const bool isNext = peek() == token;
        if (isNext)
            take();
        return isNext;
    }

    [[noreturn]] void refuse(std::string_view wanted) const
    {
        m_source.fail(fmt::format("the formula needs {} {}", wanted,
                                  m_rest.empty() ? "at its end" : fmt::format("before \"{}\"", m_rest)),
                      "Write it as in Python");
    }

    void expect(std::string_view token)
    {
        if (!accept(token))
            refuse(token.empty() ? "an operator" : token);
    }

    Term conditional()
    {
        Term value = binary(0);
        if (!accept("if"))
            return value;
        Term condition = binary(0);
        expect("else");
        return {"if", {std::move(condition), std::move(value), conditional()}};
    }

    Term binary(std::size_t level)
    {
        if (level == operatorLevels.size())
            return accept("-") ? Term{"-", {literal(0), postfix()}} : postfix();
        if (level == 2 && accept("not"))
            return {"not", {binary(level)}};
        Term left = binary(level + 1);
        if (level == 2 && accept("not")) {
            expect("in");
            return {"not", {{"in", {std::move(left), binary(level + 1)}}}};
        }
        while (hasItem(wordsOf(operatorLevels[level]), peek())) {
            Term joined{take()};
            joined.operands.push_back(std::move(left));
            joined.operands.push_back(binary(level + 1));
            left = std::move(joined);
        }
        return left;
    }

    Term postfix()
    {
        Term term = atom();
        while (peek() == "." || peek() == "[") {
            const bool isMember = take() == ".";
            term = {"[", {std::move(term), isMember ? literal(take()) : conditional()}};
            if (!isMember)
                expect("]");
        }
        return term;
    }

    std::vector<Term> itemsUpTo(std::string_view end)
    {
        std::vector<Term> items;
        while (!accept(end)) {
            if (!items.empty())
                expect(",");
            items.push_back(conditional());
        }
        return items;
    }

    static Term literal(nlohmann::json value)
    {
        return {.sign = "literal", .literal = JsonNode::of(std::move(value), {})};
    }

    Term atom()
    {
        if (accept("["))
            return {"list", itemsUpTo("]")};
        if (accept("(")) {
            Term inner = conditional();
            expect(")");
            return inner;
        }
        if (peek().size() > 1 && peek().front() == '\'') {
            const std::string quoted = take();
            return literal(quoted.substr(1, quoted.size() - 2));
        }
        if (peek().empty() || !isInWord(peek().front()))
            refuse("a value");
        const std::string word = take();
        if (word == "null")
            return literal(nullptr);
        if (word == "true" || word == "false" || parseNumber(word))
            return {.sign = "literal", .literal = unquoted(JsonNode::of(word, {}))};
        if (!accept("("))
            return {.sign = "name", .name = word};
        Term call{word, itemsUpTo(")")};
        if (!hasItem(functionArities, std::pair<std::string_view, std::size_t>(word, call.operands.size())))
            m_source.fail(fmt::format("{} is not a function of that many values", word),
                          "Use len(a), int(a), ceil(a), min(a, b), max(a, b) or evenly(a, b)");
        return call;
    }

    const JsonNode& m_source;
    std::string m_text;
    std::string_view m_rest;
};
// NOLINTEND(misc-no-recursion)

} // namespace

Expression::Expression(JsonNode source) : m_source(std::move(source)), m_root(ExpressionParser(m_source).whole()) {}

} // namespace shardscope
