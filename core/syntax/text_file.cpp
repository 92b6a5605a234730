#include "core/syntax/text_file.h"

#include "core/base/input_error.h"
#include "core/base/posix.h"
#include "core/base/units.h"
#include "core/syntax/input_guard.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <span>
#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

std::string lastSystemError()
{
    return std::generic_category().message(errno);
}

/// The form of Unicode that ICU sees in the first bytes, or else Windows-1252.
const char* encodingOf(std::string_view bytes)
{
    // ICU gives this much to any form that the bytes do not rule out.
    constexpr int noEvidence = 10;
    constexpr std::size_t enoughBytes = 4 << 20;
    bytes = bytes.substr(0, enoughBytes);
    UErrorCode status = U_ZERO_ERROR;
    const icu::LocalUCharsetDetectorPointer detector(ucsdet_open(&status));
    ucsdet_setText(detector.getAlias(), bytes.data(), static_cast<std::int32_t>(bytes.size()), &status);
    std::int32_t count = 0;
    const UCharsetMatch** matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
    for (const UCharsetMatch* match : std::span(matches, count)) {
        const char* name = ucsdet_getName(match, &status);
        if (std::string_view(name).starts_with("UTF") && ucsdet_getConfidence(match, &status) > noEvidence)
            return name;
    }
    return "windows-1252";
}

void writeTo(const fs::path& file, const fs::path& shownPath, const std::function<void(std::ostream&)>& write)
{
    std::ofstream stream(file, std::ios::binary);
    if (stream)
        write(stream);
    if (stream)
        stream.close();
    if (!stream)
        throw WriteError(shownPath, lastSystemError());
}

} // namespace

WriteError::WriteError(const fs::path& path, std::string_view cause)
    : std::runtime_error(fmt::format(
          "{}: cannot be written: {}. Check that the folder exists, is writable and has room.", path.string(), cause))
{
}

std::string decodeText(std::string bytes)
{
    const auto convertInto = [&, encoding = encodingOf(bytes)](std::string& text) {
        UErrorCode status = U_ZERO_ERROR;
        return ucnv_convert("UTF-8", encoding, text.data(), static_cast<std::int32_t>(text.size()), bytes.data(),
                            static_cast<std::int32_t>(bytes.size()), &status);
    };
    // The first call only measures.
    std::string text;
    text.resize(convertInto(text));
    convertInto(text);
    constexpr std::string_view byteOrderMark = "\uFEFF";
    text.erase(0, text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0);
    return text;
}

std::string lastNameOf(const fs::path& path)
{
    return (path.has_filename() ? path : path.parent_path()).filename().string();
}

std::string readText(const fs::path& path)
{
    std::ifstream stream(path, std::ios::binary);
    if (!stream)
        throw InputError(path.string(), {}, "cannot be opened: " + lastSystemError(),
                         "Check the name and the permissions");
    InputGuard::remember(path);

    // A pipe does not know its size, so the limit is checked on the way too.
    std::error_code unknown;
    const std::uintmax_t size = fs::is_regular_file(path, unknown) ? fs::file_size(path, unknown) : 0;
    std::string bytes;
    bytes.reserve(std::min<std::uintmax_t>(size, maxFileBytes));
    std::array<char, 1 << 16> piece{};
    while (std::max<std::uintmax_t>(size, bytes.size()) <= maxFileBytes &&
           stream.read(piece.data(), piece.size()).gcount() > 0)
        bytes.append(piece.data(), stream.gcount());
    if (std::max<std::uintmax_t>(size, bytes.size()) > maxFileBytes)
        throw InputError(path.string(), {}, "is larger than the limit of " + formatBytes(maxFileBytes),
                         "Split it into smaller files");
    if (stream.bad())
        throw InputError(path.string(), {}, "cannot be read: " + lastSystemError(),
                         "Check that it is an ordinary file");
    return decodeText(std::move(bytes));
}

void requireWritable(const fs::path& path)
{
    std::error_code error;
    const fs::file_status existing = fs::status(path, error);
    if (fs::is_directory(existing))
        throw WriteError(path, std::generic_category().message(EISDIR));
    // Renaming would replace a read-only file all the same.
    if (!posix::mayWrite(fs::exists(existing) ? path : path.parent_path() / "."))
        throw WriteError(path, lastSystemError());
}

void writeAtomically(const fs::path& path, const std::function<void(std::ostream&)>& write)
{
    InputGuard::requireUnread(path);
    requireWritable(path);
    std::error_code error;
    const fs::file_status existing = fs::status(path, error);
    // A terminal or a pipe has no old contents to protect, and must not be replaced by a file.
    if (fs::exists(existing) && !fs::is_regular_file(existing)) {
        writeTo(path, path, write);
        return;
    }
    const fs::path target = fs::exists(existing) ? fs::canonical(path) : path;
    const fs::path temporary =
        target.parent_path() / fmt::format(".{}.{}.part", target.filename().string(), posix::processId());
    // Once it has been renamed, there is nothing left to remove.
    const std::unique_ptr<const char, int (*)(const char*)> cleanUp(temporary.c_str(), std::remove);
    writeTo(temporary, path, write);
    if (!posix::syncToDisk(temporary))
        throw WriteError(path, lastSystemError());
    if (fs::exists(existing))
        fs::permissions(temporary, existing.permissions(), error);
    fs::rename(temporary, target, error);
    if (error)
        throw WriteError(path, error.message());
}

void writeAtomically(const fs::path& path, std::string_view contents)
{
    writeAtomically(path, [contents](std::ostream& out) { out << contents; });
}

} // namespace shardscope
