#include "core/base/posix.h"

#include <csignal>
#include <fcntl.h>
#include <unistd.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace shardscope::posix {

bool syncToDisk(const std::filesystem::path& file)
{
    const int descriptor = ::open(file.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool synced = ::fsync(descriptor) == 0;
    return ::close(descriptor) == 0 && synced;
}

bool mayWrite(const std::filesystem::path& path)
{
    return ::access(path.c_str(), W_OK) == 0;
}

int processId()
{
    return ::getpid();
}

bool stderrIsTerminal()
{
    return ::isatty(STDERR_FILENO) != 0;
}

void survivePastFileSizeLimit()
{
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

void keepFreedMemory()
{
#ifdef __GLIBC__
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
#endif
}

} // namespace shardscope::posix
