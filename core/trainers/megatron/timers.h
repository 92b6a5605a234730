#pragma once

#include "core/trainers/run_config.h"

namespace shardscope {

/// Gathers the timers that follow the lines of iterations, in their old form on one line or their new one on many.
class MegatronTimers {
public:
    /// Says whether the line is of timers.
    bool take(std::string_view line);
    /// The medians without the first report, as the busiest rank would have them. Nothing unless they cover compute.
    std::optional<LoggedTimers> summary() const;

private:
    void add(std::string_view name, std::string_view least, std::string_view most);

    std::map<std::string, std::vector<double>, std::less<>> m_seconds;
    bool m_isInReport = false;
};

} // namespace shardscope
