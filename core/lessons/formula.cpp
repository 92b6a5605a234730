#include "core/lessons/formula.h"

#include "core/base/input_error.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace shardscope {
namespace {

using Unit = Amount::Unit;

constexpr std::string_view comparers = "<>=!";

[[noreturn]] void refuse(std::string_view formula, std::string_view cause)
{
    throw InputError({}, {}, fmt::format("\"{}\" {}", formula, cause), "Write it like after.mfu > 1.2 * before.mfu");
}

std::optional<Amount> literalOf(std::string_view word)
{
    if (const std::optional<double> plain = parseNumber(word))
        return Amount{*plain, Unit::Plain};
    for (const auto& [dimension, unit] : {std::pair(Dimension::Share, Unit::Share),
                                          {Dimension::Bytes, Unit::Bytes},
                                          {Dimension::Time, Unit::Seconds}}) {
        if (const std::optional<double> value = parseQuantity(word, dimension))
            return Amount{*value, unit};
    }
    return std::nullopt;
}

/// Of the name or number at the start. The sign in "5e-3" belongs to the number.
std::size_t termLength(std::string_view text)
{
    const auto endFrom = [&](std::size_t first) { return std::min(text.find_first_of("+-*/() ", first), text.size()); };
    const std::size_t length = endFrom(0);
    const bool goesOn = length > 0 && length < text.size() && lowercase(text.substr(length - 1, 1)) == "e" &&
                        literalOf(text.substr(0, endFrom(length + 1)));
    return goesOn ? endFrom(length + 1) : length;
}

Unit unitOfRatio(Unit left, Unit right)
{
    if (left == Unit::Bytes && (right == Unit::Seconds || right == Unit::BytesPerS))
        return right == Unit::Seconds ? Unit::BytesPerS : Unit::Seconds;
    return left == right ? Unit::Plain : left;
}

Amount combined(Amount left, char sign, Amount right)
{
    const bool leftIsFactor = left.unit == Unit::Plain || (left.unit == Unit::Share && right.unit != Unit::Plain);
    const Unit either = leftIsFactor ? right.unit : left.unit;
    switch (sign) {
    case '+': return {left.value + right.value, either};
    case '-': return {left.value - right.value, either};
    case '*': return {left.value * right.value, either};
    default: return {left.value / right.value, unitOfRatio(left.unit, right.unit)};
    }
}

/// By Dijkstra's shunting yard.
class Arithmetic {
public:
    explicit Arithmetic(std::string_view text) : m_text(text) {}

    Amount run(const Lookup& lookup) &&
    {
        for (std::string_view rest = trimmed(m_text); !rest.empty(); rest = trimmed(rest)) {
            const std::size_t length = termLength(rest);
            const bool opensTerm = length > 0 || rest.front() == '(';
            if (opensTerm != m_wantsTerm)
                refuse(m_text, "is not a formula");
            if (length > 0) {
                const std::optional<Amount> literal = literalOf(rest.substr(0, length));
                m_amounts.push_back(literal ? *literal : lookup(rest.substr(0, length)));
                m_wantsTerm = false;
            } else {
                take(rest.front());
            }
            rest.remove_prefix(std::max<std::size_t>(length, 1));
        }
        if (!m_wantsTerm)
            applyDownTo(1);
        if (m_wantsTerm || !m_signs.empty())
            refuse(m_text, "is not complete");
        if (!std::isfinite(m_amounts.front().value))
            refuse(m_text, "divides by zero");
        return m_amounts.front();
    }

private:
    static int precedenceOf(char sign) { return sign == '(' ? 0 : sign == '*' || sign == '/' ? 2 : 1; }

    void take(char sign)
    {
        if (sign != '(')
            applyDownTo(precedenceOf(sign));
        m_wantsTerm = sign != ')';
        if (sign != ')')
            m_signs.push_back(sign);
        else if (m_signs.empty())
            refuse(m_text, "closes a bracket that is not open");
        else
            m_signs.pop_back();
    }

    void applyDownTo(int precedence)
    {
        for (; !m_signs.empty() && precedenceOf(m_signs.back()) >= precedence; m_signs.pop_back()) {
            const Amount right = m_amounts.back();
            m_amounts.pop_back();
            m_amounts.back() = combined(m_amounts.back(), m_signs.back(), right);
        }
    }

    std::string_view m_text;
    std::vector<Amount> m_amounts;
    std::string m_signs;
    bool m_wantsTerm = true;
};

} // namespace

Amount evaluate(std::string_view formula, const Lookup& lookup)
{
    const std::optional<std::string_view> filter = after(formula, "|");
    if (filter && trimmed(*filter) != "percent")
        refuse(formula, "can end only in | percent");
    const std::string_view text = formula.substr(0, formula.find('|'));
    const std::size_t mark = text.find_first_of(comparers);
    const Amount left = Arithmetic(text.substr(0, mark)).run(lookup);
    if (mark == std::string_view::npos)
        return {left.value, filter ? Unit::Share : left.unit};

    const std::size_t markEnd = std::min(text.find_first_not_of(comparers, mark), text.size());
    const double right = Arithmetic(text.substr(markEnd)).run(lookup).value;
    const auto outcomes = std::to_array<std::pair<std::string_view, bool>>({{"<", left.value < right},
                                                                            {"<=", left.value <= right},
                                                                            {">", left.value > right},
                                                                            {">=", left.value >= right},
                                                                            {"==", left.value == right},
                                                                            {"!=", left.value != right}});
    for (const auto& [comparer, holds] : outcomes) {
        if (comparer == text.substr(mark, markEnd - mark))
            return {holds ? 1.0 : 0.0, Unit::Truth};
    }
    refuse(formula, "has no comparison of <, <=, >, >=, == or !=");
}

std::string_view leftSideOf(std::string_view formula)
{
    return trimmed(formula.substr(0, formula.find_first_of(comparers)));
}

std::string formatAmount(const Amount& amount)
{
    switch (amount.unit) {
    case Unit::Share: return formatPercent(amount.value);
    case Unit::Seconds: return formatDuration(fromSeconds(amount.value));
    case Unit::Bytes: return formatBytes(amount.value);
    case Unit::BytesPerS: return formatByteRate(amount.value);
    case Unit::Rate: return formatCompact(amount.value);
    case Unit::Truth: return amount.value != 0 ? "yes" : "no";
    case Unit::Plain: break;
    }
    constexpr double largestSpelledOut = 1e7;
    if (std::abs(amount.value) >= largestSpelledOut)
        return formatCompact(amount.value);
    return amount.value == std::floor(amount.value) ? formatGrouped(static_cast<std::int64_t>(amount.value))
                                                    : formatNumber(amount.value);
}

} // namespace shardscope
