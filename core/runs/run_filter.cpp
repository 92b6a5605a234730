#include "core/runs/run_filter.h"

#include "core/base/input_error.h"
#include "core/base/quantity.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::string_view operatorSigns = "<>=!";

bool isOperatorSign(char letter)
{
    return operatorSigns.find(letter) != std::string_view::npos;
}

/// So that "tp >= 2" is one term.
std::string withoutSpacesRoundOperators(std::string_view text)
{
    std::string tight;
    for (const char letter : text) {
        while (isOperatorSign(letter) && tight.ends_with(' '))
            tight.pop_back();
        if (letter != ' ' || tight.empty() || !isOperatorSign(tight.back()))
            tight += letter;
    }
    return tight;
}

/// In the unit that the column is shown in, which is also that of a bare number.
std::optional<double> numberFor(RunColumn column, std::string_view text)
{
    return holdsFigure(column) ? parseQuantityIn(text, traitsOf(column).unit) : parseCount(text);
}

/// So that "memory<80 GiB" is one term too.
std::vector<std::string> termsOf(std::string_view text)
{
    std::vector<std::string> terms;
    for (const std::string_view word : wordsOf(text, " ")) {
        const std::string_view last = terms.empty() ? std::string_view() : terms.back();
        const std::optional<RunColumn> column = columnWithKey(last.substr(0, last.find_first_of(operatorSigns)));
        const std::string quantity = fmt::format("{} {}", last.substr(last.find_last_of(operatorSigns) + 1), word);
        if (column && holdsFigure(*column) && numberFor(*column, quantity))
            terms.back() += word;
        else
            terms.emplace_back(word);
    }
    return terms;
}

} // namespace

RunFilter::RunFilter(std::string_view text)
{
    for (const std::string& term : termsOf(withoutSpacesRoundOperators(lowercase(text))))
        m_terms.push_back(parseTerm(term));
}

RunFilter::Term RunFilter::parseWord(std::string_view text)
{
    const auto isIn = [text](const EnumName& name) { return lowercase(name.label).find(text) != std::string::npos; };
    Term term;
    term.text = text;
    for (const ParallelismStyle style : allOf<ParallelismStyle>())
        term.inStyle[style] = isIn(enumNames<ParallelismStyle>[static_cast<std::size_t>(style)]);
    std::ranges::transform(choicesOf(RunColumn::Status), term.inStatus.begin(), isIn);
    return term;
}

RunFilter::Term RunFilter::parseTerm(std::string_view text)
{
    const std::size_t signs = text.find_first_of(operatorSigns);
    if (signs == std::string_view::npos)
        return parseWord(text);
    Term term;
    const std::string_view key = text.substr(0, signs);
    const std::optional<RunColumn> column = columnWithKey(key);
    if (!column)
        throw InputError({}, text, fmt::format("there is no column \"{}\"", key),
                         "Use one of " + keyList(runColumnNames()));
    const std::size_t value = std::min(text.find_first_not_of(operatorSigns, signs), text.size());
    const std::string_view comparison = text.substr(signs, value - signs);
    const bool differs = comparison == "!=";
    term.column = column;
    term.less = differs || comparison.starts_with('<');
    term.greater = differs || comparison.starts_with('>');
    term.equal = !differs && comparison.ends_with('=');
    term.text = text.substr(value);
    if (holdsNumbers(*column)) {
        const std::optional<double> number = numberFor(*column, term.text);
        if (!number)
            throw InputError({}, text, fmt::format("{} needs a number", key),
                             fmt::format("Write, for example, {}<=8", key));
        term.number = *number;
    } else if (const std::span<const EnumName> names = choicesOf(*column); !names.empty()) {
        const auto name =
            std::ranges::find(names, term.text, [](const EnumName& known) { return lowercase(known.key); });
        if (name == names.end())
            throw InputError({}, text, fmt::format("{} has no value \"{}\"", key, term.text),
                             "Use one of " + keyList(names));
        term.number = static_cast<double>(name - names.begin());
    }
    return term;
}

bool RunFilter::holds(const Term& term, const Run& run, const Budget& budget)
{
    if (!term.column) {
        const auto status = static_cast<std::size_t>(numberAt(run, RunColumn::Status).value_or(0));
        return term.inStyle[run.style()] || term.inStatus[status] ||
               lowercase(run.model).find(term.text) != std::string::npos ||
               lowercase(run.source->name).find(term.text) != std::string::npos;
    }
    const auto compare = [&](const auto& actual, const auto& wanted) {
        return actual < wanted ? term.less : actual == wanted ? term.equal : term.greater;
    };
    if (holdsText(*term.column))
        return compare(lowercase(textAt(run, *term.column)), term.text);
    const std::optional<double> number = numberAt(run, *term.column, budget);
    return number && compare(*number, term.number);
}

bool RunFilter::accepts(const Run& run, const Budget& budget) const
{
    return std::ranges::all_of(m_terms, [&](const Term& term) { return holds(term, run, budget); });
}

} // namespace shardscope
