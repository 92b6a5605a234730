#include "app/cli/space_flags.h"

#include "app/cli/scenario_flags.h"

#include <fmt/core.h>

namespace shardscope {
namespace {

std::string flagOf(Dimension dimension)
{
    return fmt::format("--{}", keyOf(dimension));
}

} // namespace

SearchSpace spaceFrom(const Arguments& arguments)
{
    SearchSpace space;
    for (const Dimension dimension : allOf<Dimension>()) {
        const std::string flag = flagOf(dimension);
        if (const auto given = arguments.flags.find(flag); given != arguments.flags.end())
            space.allowed[dimension] = dimension == Dimension::SequenceParallel
                                           ? Allowed::only(1)
                                           : parseAllowed(dimension, given->second, flag);
    }
    if (arguments.has("--no-sequence-parallel"))
        space.allowed[Dimension::SequenceParallel] = Allowed::only(0);
    space.layersPerStage = splitFrom(arguments);
    if (!space.layersPerStage.empty() && !arguments.has("--pp"))
        space.allowed[Dimension::Pp] = Allowed::only(static_cast<int>(space.layersPerStage.size()));
    return space;
}

Arguments namingOneScenario(Arguments arguments, const SearchSpace& space)
{
    using enum Dimension;
    constexpr std::array degrees{Dp, Tp, Pp, Cp};
    const auto isOpen = [&](Dimension dimension) { return !space.allowed[dimension].single(); };
    // Degrees imply a GPU count only if each of those given is one value.
    const bool impliesNoCount =
        std::ranges::any_of(degrees, [&](Dimension degree) { return arguments.has(flagOf(degree)) && isOpen(degree); });
    for (const Dimension dimension : allOf<Dimension>()) {
        const std::string flag = flagOf(dimension);
        const Allowed& allowed = space.allowed[dimension];
        const bool isDegree = std::ranges::count(degrees, dimension) > 0;
        if (dimension <= GlobalBatch && !allowed.isAny())
            arguments.flags[flag] = std::to_string(allowed.among({}).back());
        else if (isOpen(dimension) || dimension > Schedule || (isDegree && impliesNoCount))
            arguments.flags.erase(flag);
    }
    return arguments;
}

} // namespace shardscope
