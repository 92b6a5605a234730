#include "core/syntax/input_guard.h"

#include "core/base/input_error.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <set>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

std::mutex ledgerMutex;
std::optional<std::set<fs::path>> filesRead;
/// Python's threads may each run a command.
int liveGuards = 0;

auto sameFileAs(const fs::path& file)
{
    return [&file](const fs::path& other) {
        std::error_code absent;
        return fs::is_regular_file(file, absent) && fs::equivalent(file, other, absent);
    };
}

} // namespace

InputGuard::InputGuard()
{
    const std::scoped_lock lock(ledgerMutex);
    if (liveGuards++ == 0)
        filesRead.emplace();
}

InputGuard::~InputGuard()
{
    const std::scoped_lock lock(ledgerMutex);
    if (--liveGuards == 0)
        filesRead.reset();
}

void InputGuard::remember(const fs::path& file)
{
    const std::scoped_lock lock(ledgerMutex);
    if (filesRead)
        filesRead->insert(file);
}

void InputGuard::forget(const fs::path& file)
{
    const std::scoped_lock lock(ledgerMutex);
    if (filesRead)
        std::erase_if(*filesRead, sameFileAs(file));
}

void InputGuard::requireUnread(const fs::path& file)
{
    const std::scoped_lock lock(ledgerMutex);
    if (filesRead && std::ranges::any_of(*filesRead, sameFileAs(file)))
        throw InputError(file.string(), {}, "the output would replace its input", "Name another file");
}

} // namespace shardscope
