#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <stop_token>

namespace shardscope {

/// How long work is watched: it reports how far it is, and looks at `stop` now and then.
struct Progress {
    std::stop_token stop{};
    std::function<void(std::size_t done, std::size_t total)> report{};

    void tell(std::size_t done, std::size_t total) const
    {
        if (report)
            report(done, total);
    }
};

/// Ends work that has nothing to show for a part.
class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("cancelled") {}
};

/// Throws Cancelled if asked to stop.
inline void advance(const Progress& progress, std::size_t done, std::size_t total)
{
    progress.tell(done, total);
    if (progress.stop.stop_requested())
        throw Cancelled();
}

} // namespace shardscope
