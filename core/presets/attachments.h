#pragma once

#include "core/scenario/scenario.h"
#include "core/syntax/flags.h"

#include <map>

namespace shardscope {

inline constexpr std::size_t mostPins = 6;

/// A scenario that is kept to compare with.
struct Pin {
    std::string name; ///< empty: named by what sets it apart
    Scenario scenario;

    bool operator==(const Pin&) const = default;
};

using FigureFlags = Flags; ///< those of `plot`

/// What is saved with a scenario, and has no bearing on its simulation.
struct Attachments {
    std::vector<Pin> pins;
    std::optional<std::size_t> baseline;                     ///< the pin that the headline is compared with
    std::map<std::string, FigureFlags, std::less<>> figures; ///< by the figure's kind
    Flags budget{};                                          ///< --tokens, --price and the like

    FigureFlags flagsOf(std::string_view kind) const
    {
        const auto found = figures.find(kind);
        return found == figures.end() ? FigureFlags() : found->second;
    }

    bool operator==(const Attachments&) const = default;
};

} // namespace shardscope
