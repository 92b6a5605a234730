#pragma once

#include "core/base/progress.h"

#include <filesystem>
#include <memory>
#include <streambuf>
#include <vector>

struct gzFile_s; // NOLINT(readability-identifier-naming)

namespace shardscope {

/// The bytes of a file, unpacked if it is gzipped, a piece at a time. One that is cut short just ends. Reading throws
/// InputError, or Cancelled.
class InflatingBuffer final : public std::streambuf {
public:
    explicit InflatingBuffer(std::filesystem::path path, Progress progress = {});

    bool isPacked() const;
    /// What has been fetched and not yet read.
    std::string_view ahead();

protected:
    int_type underflow() override;

private:
    std::filesystem::path m_path;
    Progress m_progress;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> m_file;
    std::uintmax_t m_fileBytes = 0;
    std::uintmax_t m_unpackedBytes = 0;
    std::vector<char> m_piece;
};

} // namespace shardscope
