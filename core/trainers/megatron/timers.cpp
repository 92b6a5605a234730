#include "core/trainers/megatron/timers.h"

#include "core/base/statistics.h"
#include "core/base/text.h"

namespace shardscope {
namespace {

bool isOfWork(std::string_view timer)
{
    return timer.ends_with("-compute") || timer == "forward-backward" || timer == "batch-generator" ||
           timer.starts_with("optimizer");
}

} // namespace

void MegatronTimers::add(std::string_view name, std::string_view least, std::string_view most)
{
    // The rank that works longest waits least.
    if (const std::optional<double> milliseconds = parseNumber(isOfWork(name) ? most : least);
        milliseconds && *milliseconds >= 0 && *milliseconds < 1e9)
        m_seconds[std::string(name)].push_back(*milliseconds / 1e3);
}

bool MegatronTimers::take(std::string_view line)
{
    if (const std::optional<std::string_view> list = after(line, "time (ms) |")) {
        for (const std::string_view entry : split(*list, '|')) {
            if (const std::vector<std::string_view> words = wordsOf(entry, ": "); words.size() == 2)
                add(words.front(), words.back(), words.back());
        }
        return true;
    }
    if (contains(line, "time across ranks (ms):"))
        return m_isInReport = true;
    // "forward-compute ........: (310.20, 345.75)"
    const std::size_t dots = m_isInReport ? line.find(" .") : std::string_view::npos;
    m_isInReport = dots != std::string_view::npos;
    if (!m_isInReport)
        return false;
    const std::string_view name = line.substr(0, dots);
    const std::vector<std::string_view> figures = wordsOf(after(line.substr(dots), ":").value_or(""), "(), ");
    if (!figures.empty())
        add(name.substr(name.rfind(' ') + 1), figures.front(), figures.back());
    return true;
}

std::optional<LoggedTimers> MegatronTimers::summary() const
{
    const auto secondsOf = [this](std::string_view names) {
        double sum = 0;
        for (const std::string_view name : wordsOf(names)) {
            if (const auto found = m_seconds.find(name); found != m_seconds.end())
                sum += median({found->second.begin() + (found->second.size() > 1 ? 1 : 0), found->second.end()});
        }
        return sum;
    };
    const double passes = secondsOf("forward-compute backward-compute");
    const double whole = secondsOf("forward-backward");
    if (passes + whole == 0)
        return std::nullopt;
    LoggedTimers timers{.hasPasses = passes > 0, .loadingSeconds = secondsOf("batch-generator")};
    const double synced = secondsOf("all-grads-sync");
    timers.reducingSeconds =
        synced > 0 ? synced : secondsOf("grads-all-reduce grads-reduce-scatter backward-params-all-reduce");
    timers.gatheringSeconds = secondsOf("params-all-gather");
    // The sum of the embedding's gradients is mostly a wait for the first stage to finish.
    timers.waitingSeconds = secondsOf(
        "forward-recv forward-send backward-recv backward-send forward-send-backward-recv backward-send-forward-recv "
        "forward-send-forward-recv backward-send-backward-recv forward-backward-send-forward-backward-recv "
        "embedding-grads-all-reduce backward-embedding-all-reduce");
    // Timers lie within each other: loading in the forward pass, the gather in the optimizer, and in newer versions
    // the sums in forward-backward.
    timers.computeSeconds =
        std::max(0.0, (passes > 0 ? passes : whole - synced - timers.waitingSeconds) - timers.loadingSeconds) +
        std::max(0.0, secondsOf("optimizer") - timers.gatheringSeconds);
    return timers;
}

} // namespace shardscope
