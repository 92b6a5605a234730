#pragma once

#include "core/base/progress.h"

#include <chrono>
#include <stop_token>
#include <string_view>

namespace shardscope {

/// A progress bar on stderr, if that is a terminal. While it lives, Ctrl+C asks the work to stop, and a second one
/// ends the program.
class TerminalProgress {
public:
    TerminalProgress();
    TerminalProgress(const TerminalProgress&) = delete;
    TerminalProgress& operator=(const TerminalProgress&) = delete;
    ~TerminalProgress();

    bool isOnTerminal() const { return m_isTerminal; }

    /// Whether it is time to draw again.
    bool isDue() const;
    void show(double done, std::string_view detail);
    /// For work that reports by itself. It refers to this bar and to `detail`.
    Progress showing(std::string_view detail);

    static std::stop_token interrupted();
    /// For a host that owns the terminal and the signals, as Python does. Work on this thread then obeys only `stop`.
    static void leaveThisThreadTo(std::stop_token stop);

private:
    bool m_isTerminal;
    bool m_isShown = false;
    std::chrono::steady_clock::time_point m_drawnAt = std::chrono::steady_clock::now();
    void (*m_formerHandler)(int) = nullptr;
};

} // namespace shardscope
