#pragma once

#include "core/engine/timeline.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace shardscope {

/// The spans of one name and kind.
struct SpanTotal {
    std::string name;
    TimeCategory kind = TimeCategory::Gemm;
    std::int64_t count = 0;
    Duration time{};
};

/// What some of a timeline's devices do within `range`, the most time first. A span that reaches out of it counts
/// with the part that lies inside.
std::vector<SpanTotal> totalsIn(const Timeline& timeline, std::span<const DeviceLanes> devices, Interval range);

} // namespace shardscope
