#pragma once

#include "core/runs/series.h"

namespace shardscope {

/// The fits and scores of a set's series on so many GPUs, as text: a row of headings, and a row for each series.
std::vector<std::vector<std::string>> fitTableOf(const SeriesSet& set, std::int64_t gpus);

} // namespace shardscope
