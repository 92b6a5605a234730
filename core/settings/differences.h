#pragma once

#include "core/settings/knobs.h"

namespace shardscope {

/// A fact in which scenarios differ, with what each has.
struct Difference {
    std::string key;
    std::string label;
    std::vector<std::string> texts;
};

/// Where the clusters or the stacks have different names, that stands for all their figures.
std::vector<Difference> differencesOf(std::span<const Scenario> scenarios);

/// For each scenario, what sets it apart from the others: "GPipe", "dp 8, tp 2". No two are the same.
std::vector<std::string> distinguishingNames(std::span<const Scenario> scenarios);

/// What `to` has in place of what `from` has.
std::string describeChange(const Scenario& from, const Scenario& to);

} // namespace shardscope
