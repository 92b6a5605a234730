#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace shardscope {

struct MathRun {
    enum class Level : std::uint8_t { Base, Superscript, Subscript };

    std::string text;
    bool isItalic = false;
    Level level = Level::Base;

    bool operator==(const MathRun&) const = default;
};

struct MathTerm {
    std::vector<MathRun> runs;
    std::vector<MathRun> denominator{}; ///< empty unless it is a fraction

    bool operator==(const MathTerm&) const = default;
};

using Math = std::vector<MathTerm>;

/// A little of TeX: letters and numbers, ^ and _, \frac with no fraction inside, \text, and the common signs. Nothing
/// if it has anything else.
std::optional<Math> parseMath(std::string_view tex);

/// On one line: "(p − 1)/m".
std::string plainOf(const Math& math);

/// The first of the private characters that stand for a text's formulas, one after another.
inline constexpr char16_t firstMathMark = 0xe000;

struct MarkedText {
    std::string text;
    std::vector<Math> formulas;
};

/// Takes the $formulas$ out of Markdown. As in Pandoc, a price is none: the first $ needs something right after it, and
/// the second something right before it and no digit after it.
MarkedText withMathMarked(std::string_view markdown);

} // namespace shardscope
