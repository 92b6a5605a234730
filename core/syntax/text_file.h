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

/// Throws InputError if it has more lines than a reader of lines or of rows takes.
void requireFewLines(std::string_view text, std::string_view file);

/// Without a terminal's colour codes, with spaces for non-breaking ones, and with "\n" for each end of a line.
std::string plainLinesOf(std::string_view text, std::string_view file);

} // namespace shardscope
