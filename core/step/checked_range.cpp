#include "core/base/text.h"
#include "core/presets/presets.h"
#include "core/step/aspects.h"
#include "core/step/verdict.h"

#include <fmt/format.h>

#include <set>

namespace shardscope {
namespace {

/// A conformance test holds the list to the tables of runs.
bool isChecked(std::string_view aspect)
{
    static const std::set<std::string_view> checked = [] {
        const std::vector<std::string_view> lines = wordsOf(embeddedText("measured/checked.txt"), "\n");
        return std::set(lines.begin(), lines.end());
    }();
    return checked.contains(aspect);
}

} // namespace

std::vector<std::string> uncheckedAspects(const Scenario& scenario)
{
    if (scenario.stack.flatRates)
        return {"flat rates, which reproduce MAD-Max"};
    std::vector<std::string> names;
    for (const Aspect& aspect : aspectsOf(scenario)) {
        // A part that is named already says it all.
        if (!isChecked(aspect.name) && std::ranges::all_of(aspect.parts, isChecked))
            names.emplace_back(after(aspect.name, servedPrefix).value_or(aspect.name));
    }
    return names;
}

std::string describeUnchecked(const Scenario& scenario)
{
    const std::vector<std::string> aspects = uncheckedAspects(scenario);
    return aspects.empty() ? ""
                           : fmt::format("Not checked against measured {}runs: {}.", serves(scenario) ? "serving " : "",
                                         joined(aspects, ", "));
}

} // namespace shardscope
