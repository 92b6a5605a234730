#pragma once

#include <algorithm>
#include <limits>

namespace shardscope {

/// What a least figure is until something has lowered it.
inline constexpr double unknown = std::numeric_limits<double>::infinity();

inline void lower(double& figure, double value)
{
    figure = std::min(figure, value);
}

} // namespace shardscope
