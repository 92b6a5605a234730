#include "core/lessons/math.h"

#include "core/base/text.h"

#include <array>

namespace shardscope {
namespace {

constexpr auto mathSigns = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"times", "×"}, {"cdot", "·"},  {"div", "÷"},   {"approx", "≈"}, {"le", "≤"},    {"leq", "≤"},    {"ge", "≥"},
     {"geq", "≥"},   {"ne", "≠"},    {"pm", "±"},    {"to", "→"},     {"sum", "∑"},   {"infty", "∞"},  {"sqrt", "√"},
     {"alpha", "α"}, {"beta", "β"},  {"gamma", "γ"}, {"delta", "δ"},  {"Delta", "Δ"}, {"lambda", "λ"}, {"mu", "μ"},
     {"pi", "π"},    {"sigma", "σ"}, {"tau", "τ"},   {"Psi", "Ψ"},    {"log", "log"}, {"min", "min"},  {"max", "max"}});

bool isAsciiLetter(char letter)
{
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

/// Takes "{...}" off the front, or else one character or one command.
std::optional<std::string_view> takeGroup(std::string_view& tex)
{
    tex = tex.substr(std::min(tex.find_first_not_of(' '), tex.size()));
    if (tex.empty())
        return std::nullopt;
    std::size_t end = 1;
    if (tex.front() != '{') {
        const auto continues = [&](char next) {
            return tex.front() == '\\' ? isAsciiLetter(next) : (next & 0xc0) == 0x80;
        };
        while (end < tex.size() && continues(tex[end]))
            ++end;
        return std::exchange(tex, tex.substr(end)).substr(0, end);
    }
    for (int depth = 1; depth > 0; ++end) {
        if (end == tex.size())
            return std::nullopt;
        depth += tex[end] == '{' ? 1 : tex[end] == '}' ? -1 : 0;
    }
    return std::exchange(tex, tex.substr(end)).substr(1, end - 2);
}

void addRun(std::vector<MathRun>& runs, MathRun run)
{
    if (!runs.empty() && runs.back().isItalic == run.isItalic && runs.back().level == run.level)
        runs.back().text += run.text;
    else
        runs.push_back(std::move(run));
}

/// Takes one character, sign or \text off the front. Says whether it knew it.
bool takeSymbol(std::string_view& tex, MathRun::Level level, std::vector<MathRun>& runs)
{
    const char first = tex.front();
    if (first != '\\') {
        tex.remove_prefix(1);
        addRun(runs, {first == '-' ? "−" : first == '*' ? "×" : std::string(1, first), isAsciiLetter(first), level});
        return !contains("{}^_", {&first, 1});
    }
    const std::string_view command = takeGroup(tex).value_or("\\").substr(1);
    const auto* sign = firstWhere(mathSigns, [&](const auto& known) { return known.first == command; });
    const std::optional<std::string_view> text = sign != nullptr                            ? sign->second
                                                 : command == "text" || command == "mathrm" ? takeGroup(tex)
                                                                                            : std::nullopt;
    addRun(runs, {std::string(text.value_or("")), false, level});
    return text.has_value();
}

/// Up to the end, or to a fraction.
bool takeRuns(std::string_view& tex, std::vector<MathRun>& runs)
{
    while (!tex.empty() && !tex.starts_with("\\frac")) {
        if (tex.front() != '^' && tex.front() != '_') {
            if (!takeSymbol(tex, MathRun::Level::Base, runs))
                return false;
            continue;
        }
        const auto level = tex.front() == '^' ? MathRun::Level::Superscript : MathRun::Level::Subscript;
        tex.remove_prefix(1);
        std::optional<std::string_view> script = takeGroup(tex);
        while (script && !script->empty()) {
            if (!takeSymbol(*script, level, runs))
                return false;
        }
    }
    return true;
}

std::string plainOf(std::span<const MathRun> runs, bool isPart)
{
    std::string text;
    for (const MathRun& run : runs)
        text += (run.level == MathRun::Level::Base          ? ""
                 : run.level == MathRun::Level::Superscript ? "^"
                                                            : "_") +
                run.text;
    return isPart && contains(text, " ") ? '(' + text + ')' : text;
}

/// Of the formula that begins with the $ at `open`; npos if none does.
std::size_t endOfMath(std::string_view text, std::size_t open)
{
    const std::size_t close = text.find('$', open + 1);
    const auto isBlank = [&](std::size_t at) { return text[at] == ' ' || text[at] == '\n'; };
    const bool isMath = close != std::string_view::npos && close > open + 1 && !isBlank(open + 1) &&
                        !isBlank(close - 1) &&
                        (close + 1 == text.size() || !contains("0123456789", text.substr(close + 1, 1)));
    return isMath ? close : std::string_view::npos;
}

} // namespace

std::optional<Math> parseMath(std::string_view tex)
{
    Math math;
    while (!tex.empty()) {
        MathTerm& term = math.emplace_back();
        if (!tex.starts_with("\\frac")) {
            if (!takeRuns(tex, term.runs))
                return std::nullopt;
            continue;
        }
        takeGroup(tex);
        for (std::vector<MathRun>* part : {&term.runs, &term.denominator}) {
            std::optional<std::string_view> group = takeGroup(tex);
            if (!group || !takeRuns(*group, *part) || !group->empty() || part->empty())
                return std::nullopt;
        }
    }
    return math;
}

std::string plainOf(const Math& math)
{
    std::string text;
    for (const auto& [runs, denominator] : math)
        text += denominator.empty() ? plainOf(runs, false) : plainOf(runs, true) + '/' + plainOf(denominator, true);
    return text;
}

MarkedText withMathMarked(std::string_view markdown)
{
    constexpr std::size_t mostFormulas = 4096;
    constexpr std::size_t longestFormula = 400;
    MarkedText marked;
    bool isCode = false;
    for (std::size_t at = 0; at < markdown.size(); ++at) {
        isCode = isCode != (markdown[at] == '`');
        const bool opens =
            markdown[at] == '$' && !isCode && !marked.text.ends_with('\\') && marked.formulas.size() < mostFormulas;
        const std::size_t close =
            opens ? endOfMath(markdown.substr(0, at + longestFormula), at) : std::string_view::npos;
        std::string tex(close != std::string_view::npos ? markdown.substr(at + 1, close - at - 1) : "");
        std::ranges::replace(tex, '\n', ' ');
        std::optional<Math> math = tex.empty() ? std::nullopt : parseMath(tex);
        if (!math) {
            marked.text += markdown[at];
            continue;
        }
        // In UTF-8.
        const std::size_t mark = firstMathMark + marked.formulas.size();
        marked.text += {static_cast<char>(0xe0 | mark >> 12), static_cast<char>(0x80 | (mark >> 6 & 0x3f)),
                        static_cast<char>(0x80 | (mark & 0x3f))};
        marked.formulas.push_back(std::move(*math));
        at = close;
    }
    return marked;
}

} // namespace shardscope
