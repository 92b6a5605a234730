#include "core/syntax/expression.h"

#include "core/base/quantity.h"
#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

namespace shardscope {

namespace {

using nlohmann::json;

constexpr double largestOperand = 1e15;

JsonNode madeFrom(const JsonNode& origin, json value)
{
    return JsonNode::of(std::move(value), origin.file(), origin.place());
}

/// A whole number stays one, so that a message shows 4096 and not 4096.0.
json plainNumber(double value)
{
    const bool isWhole = value == std::floor(value) && std::abs(value) <= largestOperand;
    return isWhole ? json(static_cast<std::int64_t>(value)) : json(value);
}

double operandOf(const JsonNode& node)
{
    if (node.value().is_null())
        node.fail("the key is missing", fmt::format("Give a value for \"{}\"", node.place()));
    return node.value().is_boolean() ? (node.flag() ? 1 : 0) : node.number(-largestOperand, largestOperand);
}

/// Null has null as every member. An object may be keyed by numbers, which it may pad with zeros.
JsonNode memberOf(const JsonNode& owner, const JsonNode& index)
{
    if (index.isText())
        return (isTrue(owner) ? owner.find(index.text()) : std::nullopt)
            .value_or(JsonNode::of(nullptr, owner.file(), fmt::format("{}.{}", owner.place(), index.text())));
    const auto position = static_cast<std::size_t>(index.count(0, std::numeric_limits<int>::max()));
    if (owner.isText() && position < owner.value().get_ref<const std::string&>().size())
        return madeFrom(owner, owner.text().substr(position, 1));
    if (!owner.isObject())
        return owner.item(position);
    for (const auto& [key, value] : owner.value().items()) {
        if (parseNumber(key) == static_cast<double>(position))
            return owner.at(key);
    }
    return madeFrom(owner, nullptr);
}

bool isAmong(const JsonNode& item, const JsonNode& items)
{
    if (items.isText())
        return contains(items.text(), item.text());
    if (isTrue(items) && !items.isList())
        items.fail(items.written() + " is not a list", "Write it as [ ... ]");
    return std::any_of(items.value().begin(), items.value().end(), [&](const json& other) {
        return other == item.value() || (other.is_string() && other == item.written());
    });
}

json quotient(std::string_view sign, const JsonNode& dividend, const JsonNode& divisor)
{
    const double left = operandOf(dividend);
    const double right = operandOf(divisor);
    if (right <= 0)
        divisor.fail(divisor.written() + " is too small", "Use a number above 0");
    const double whole = std::floor(left / right);
    if (sign == "evenly" && whole * right != left)
        divisor.fail(fmt::format("{} does not divide {} of {}", right, dividend.place(), left),
                     "Correct one of the two");
    return plainNumber(sign == "/" ? left / right : sign == "%" ? left - whole * right : whole);
}

json combined(std::string_view sign, const JsonNode& first, const JsonNode& second)
{
    if (sign == "==" || sign == "!=")
        return (first.value() == second.value()) == (sign == "==");
    if (sign == "in")
        return isAmong(first, second);
    if (sign == "/" || sign == "//" || sign == "%" || sign == "evenly")
        return quotient(sign, first, second);
    const double left = operandOf(first);
    const double right = operandOf(second);
    if (sign.front() == '<' || sign.front() == '>')
        return left == right ? sign.ends_with('=') : (left < right) == (sign.front() == '<');
    if (sign == "min" || sign == "max")
        return plainNumber(sign == "min" ? std::min(left, right) : std::max(left, right));
    return plainNumber(sign == "*" ? left * right : sign == "+" ? left + right : left - right);
}

json applied(std::string_view function, const JsonNode& operand)
{
    if (function == "not")
        return !isTrue(operand);
    if (function == "len")
        return operand.isText() ? operand.text().size() : operand.value().size();
    return plainNumber(function == "int" ? std::trunc(operandOf(operand)) : std::ceil(operandOf(operand)));
}

// NOLINTNEXTLINE(misc-no-recursion): the length of a formula is limited.
JsonNode valueOfTerm(const Expression::Term& term, const Expression::Lookup& lookup)
{
    const std::string& sign = term.sign;
    if (term.literal)
        return *term.literal;
    if (sign == "name")
        return lookup(term.name);
    if (sign == "list") {
        json items = json::array();
        for (const Expression::Term& item : term.operands)
            items.push_back(valueOfTerm(item, lookup).value());
        return JsonNode::of(std::move(items), {});
    }
    JsonNode first = valueOfTerm(term.operands[0], lookup);
    if (term.operands.size() == 1)
        return madeFrom(first, applied(sign, first));
    if (sign == "if")
        return valueOfTerm(term.operands[isTrue(first) ? 1 : 2], lookup);
    if ((sign == "or" && isTrue(first)) || (sign == "and" && !isTrue(first)))
        return first;
    JsonNode second = valueOfTerm(term.operands[1], lookup);
    if (sign == "or" || sign == "and")
        return second;
    if (sign == "[")
        return unquoted(memberOf(first, second));
    return madeFrom(first.file().empty() ? second : first, combined(sign, first, second));
}

} // namespace

JsonNode Expression::evaluate(const Lookup& lookup) const
{
    return valueOfTerm(m_root, lookup);
}

bool isTrue(const JsonNode& value)
{
    const json& plain = value.value();
    return !plain.empty() && plain != false && plain != 0 && !(value.isText() && value.text().empty());
}

JsonNode unquoted(const JsonNode& value)
{
    if (!value.isText())
        return value;
    const std::string word = lowercase(trimmed(value.text()));
    if (hasItem(wordsOf("true false yes no on off"), word))
        return madeFrom(value, value.flag());
    const std::optional<double> number = parseNumber(word) ? parseNumber(word) : parseCount(word);
    return number ? madeFrom(value, plainNumber(*number)) : value;
}

} // namespace shardscope
