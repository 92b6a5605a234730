#include "app/cli/terminal_progress.h"

#include "core/base/posix.h"

#include <fmt/format.h>

#include <csignal>
#include <iostream>

namespace shardscope {
namespace {

constexpr std::string_view clearLine = "\r\x1b[K";

/// No callback is ever registered with it, so a request takes no lock and may come from a signal handler.
std::stop_source interruption;
thread_local std::stop_token hostsStop;

void noteInterrupt(int /*signal*/)
{
    interruption.request_stop();
    static_cast<void>(std::signal(SIGINT, SIG_DFL));
}

} // namespace

void TerminalProgress::leaveThisThreadTo(std::stop_token stop)
{
    hostsStop = std::move(stop);
}

TerminalProgress::TerminalProgress() : m_isTerminal(!hostsStop.stop_possible() && posix::stderrIsTerminal())
{
    if (!hostsStop.stop_possible())
        m_formerHandler = std::signal(SIGINT, noteInterrupt);
}

TerminalProgress::~TerminalProgress()
{
    if (!hostsStop.stop_possible())
        static_cast<void>(std::signal(SIGINT, m_formerHandler));
    if (m_isShown)
        std::cerr << clearLine << std::flush;
}

bool TerminalProgress::isDue() const
{
    return m_isTerminal && std::chrono::steady_clock::now() - m_drawnAt >= std::chrono::milliseconds(100);
}

void TerminalProgress::show(double done, std::string_view detail)
{
    constexpr std::size_t width = 24;
    const auto filled = static_cast<std::size_t>(done * width);
    std::cerr << fmt::format("{}[{}{}] {:3.0f}%  {}", clearLine, std::string(filled, '#'),
                             std::string(width - filled, '.'), 100 * done, detail)
              << std::flush;
    m_isShown = true;
    m_drawnAt = std::chrono::steady_clock::now();
}

std::stop_token TerminalProgress::interrupted()
{
    return hostsStop.stop_possible() ? hostsStop : interruption.get_token();
}

Progress TerminalProgress::showing(std::string_view detail)
{
    return {interrupted(), [this, detail](std::size_t done, std::size_t total) {
                if (isDue() && total > 0)
                    show(static_cast<double>(done) / static_cast<double>(total), detail);
            }};
}

} // namespace shardscope
