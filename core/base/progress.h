#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>

namespace shardscope {

/// Told how far the work is. Returning false stops it.
using Progress = std::function<bool(std::size_t done, std::size_t total)>;

/// Ends work that has nothing to show for a part.
class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("cancelled") {}
};

/// Throws Cancelled if asked to stop.
inline void advance(const Progress& progress, std::size_t done, std::size_t total)
{
    if (progress && !progress(done, total))
        throw Cancelled();
}

} // namespace shardscope
