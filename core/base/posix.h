#pragma once

#include <filesystem>

/// Every call that is not standard C++ or Qt. A port to another system starts here.
namespace shardscope::posix {

// Where these two return false, errno says why.
bool syncToDisk(const std::filesystem::path& file);
bool mayWrite(const std::filesystem::path& path);

int processId();
bool stderrIsTerminal();

/// Past a limit on file size a write then fails and is reported, as on a full disk.
void survivePastFileSizeLimit();

/// Has the allocator keep megabytes that were freed, so that they need not be faulted in again.
void keepFreedMemory();

} // namespace shardscope::posix
