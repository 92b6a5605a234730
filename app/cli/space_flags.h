#pragma once

#include "app/cli/command.h"
#include "core/search/space.h"

namespace shardscope {

/// The strategy flags that were given, each as a value, a list or a range.
SearchSpace spaceFrom(const Arguments& arguments);

/// With the help of each searched flag rewritten, since the defaults of `simulate` do not hold.
std::vector<Option> withSearchHelp(std::vector<Option> options);

/// The arguments less what only a search can take, so that they name one scenario. Of several GPU counts or batches it
/// has the largest.
Arguments namingOneScenario(Arguments arguments, const SearchSpace& space);

} // namespace shardscope
