#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>

namespace shardscope {

inline constexpr std::uintmax_t maxFileBytes = std::uintmax_t{512} << 20;

/// The file as UTF-8 without a byte-order mark. UTF-16 is converted, and other bytes are taken as Windows-1252.
std::string readText(const std::filesystem::path& path);
std::string decodeText(std::string bytes);

/// The same a few megabytes at a time, so that a large table need not be held as text too. A piece ends with a line,
/// and never within quotes.
class TextPieces {
public:
    explicit TextPieces(std::filesystem::path path);

    /// Good until the next call. Empty at the end.
    std::string_view next();

    /// The last piece and all that follow it.
    std::string rest() &&;

    /// How many times over the file holds what has been read of it.
    double timesRead() const;

private:
    /// Says whether there may be more.
    bool readMore();

    std::filesystem::path m_path;
    std::ifstream m_stream;
    std::uintmax_t m_bytesRead = 0;
    std::string m_piece;
    std::string m_unused;
};

/// Of a file, or of a folder even if it ends in a slash.
std::string lastNameOf(const std::filesystem::path& path);

/// Throws the WriteError that writing there is sure to end in, so that long work need not come first.
void requireWritable(const std::filesystem::path& path);

/// Writes beside the file and renames, so that a failure leaves the old file whole. Throws WriteError.
void writeAtomically(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write);
void writeAtomically(const std::filesystem::path& path, std::string_view contents);

class WriteError : public std::runtime_error {
public:
    WriteError(const std::filesystem::path& path, std::string_view cause);
};

} // namespace shardscope
