#include "core/syntax/text_file.h"

#include "core/base/input_error.h"
#include "core/base/units.h"
#include "core/syntax/input_guard.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <iconv.h>
#include <optional>
#include <unistd.h>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t firstReadBytes = std::size_t{1} << 17;
constexpr std::size_t pieceBytes = std::size_t{1} << 20;

bool isUtf16(std::string_view bytes)
{
    return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
           (bytes.size() >= 2 && (bytes[0] == '\0') != (bytes[1] == '\0'));
}

/// Just past the last line end that has an even number of quotes before it; 0 if there is none.
std::size_t endOfLastLine(std::string_view text)
{
    auto quotes = text.find('"') == std::string_view::npos ? 0 : std::ranges::count(text, '"');
    for (std::size_t end = text.size(); end > 0; --end) {
        if (text[end - 1] == '\n' && quotes % 2 == 0)
            return end;
        quotes -= text[end - 1] == '"' ? 1 : 0;
    }
    return 0;
}

bool isAscii(std::string_view bytes)
{
    // A word at a time, since a table may have hundreds of megabytes.
    std::uint64_t seen = 0;
    for (std::uint64_t word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
        std::memcpy(&word, bytes.data(), sizeof word);
        seen |= word;
    }
    for (const char byte : bytes)
        seen |= static_cast<unsigned char>(byte);
    return (seen & 0x8080808080808080) == 0;
}

std::string lastSystemError()
{
    return std::generic_category().message(errno);
}

/// Nothing if `bytes` is not valid in that encoding.
std::optional<std::string> toUtf8(std::string bytes, const char* encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    std::string text(3 * bytes.size(), '\0');
    char* in = bytes.data();
    char* out = text.data();
    std::size_t inLeft = bytes.size();
    std::size_t outLeft = text.size();
    iconv(converter, &in, &inLeft, &out, &outLeft);
    iconv_close(converter);
    text.resize(text.size() - outLeft);
    return inLeft == 0 ? std::optional(std::move(text)) : std::nullopt;
}

bool syncToDisk(const fs::path& path)
{
    const int descriptor = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool synced = ::fsync(descriptor) == 0;
    return ::close(descriptor) == 0 && synced;
}

/// Removes its file unless that has been renamed meanwhile.
class Draft {
public:
    explicit Draft(const fs::path& target)
        : m_path(target.parent_path() / fmt::format(".{}.{}.part", target.filename().string(), ::getpid()))
    {
    }
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;

    ~Draft()
    {
        std::error_code ignored;
        fs::remove(m_path, ignored);
    }

    const fs::path& path() const { return m_path; }

private:
    fs::path m_path;
};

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
    if (bytes.starts_with("\xEF\xBB\xBF"))
        bytes.erase(0, 3);
    const char* encoding = "UTF-8";
    if (isUtf16(bytes))
        encoding = bytes[0] == '\0' ? "UTF-16BE" : bytes[1] == '\0' ? "UTF-16LE" : "UTF-16";
    else if (isAscii(bytes))
        return bytes;
    for (const char* attempt : {encoding, "WINDOWS-1252", "ISO-8859-1"}) {
        if (std::optional<std::string> text = toUtf8(bytes, attempt))
            return std::move(*text);
    }
    return bytes;
}

std::string lastNameOf(const fs::path& path)
{
    return (path.has_filename() ? path : path.parent_path()).filename().string();
}

std::string readText(const fs::path& path)
{
    return TextPieces(path).rest();
}

TextPieces::TextPieces(fs::path path) : m_path(std::move(path)), m_stream(m_path, std::ios::binary)
{
    if (!m_stream)
        throw InputError(m_path.string(), {}, "cannot be opened: " + lastSystemError(),
                         "Check the name and the permissions");
    InputGuard::remember(m_path);
}

bool TextPieces::readMore()
{
    // Most files are small, and a pipe does not know its size.
    const std::size_t wanted = m_bytesRead == 0 ? firstReadBytes : pieceBytes;
    const std::size_t held = m_unused.size();
    m_unused.resize(held + wanted);
    const auto got =
        static_cast<std::size_t>(m_stream.read(&m_unused[held], static_cast<std::streamsize>(wanted)).gcount());
    m_unused.resize(held + got);
    m_bytesRead += got;
    if (m_bytesRead > maxFileBytes)
        throw InputError(m_path.string(), {}, "is larger than the limit of " + formatBytes(maxFileBytes),
                         "Split it into smaller files");
    if (m_stream.bad())
        throw InputError(m_path.string(), {}, "cannot be read: " + lastSystemError(),
                         "Check that it is an ordinary file");
    return got == wanted;
}

std::string_view TextPieces::next()
{
    std::size_t end = 0;
    if (readMore() && !isUtf16(m_unused))
        end = endOfLastLine(m_unused);
    while (end == 0 && readMore()) {
    }
    m_piece.swap(m_unused);
    m_unused.assign(m_piece, end == 0 ? m_piece.size() : end);
    m_piece.resize(m_piece.size() - m_unused.size());
    m_piece = decodeText(std::move(m_piece));
    return m_piece;
}

std::string TextPieces::rest() &&
{
    while (readMore()) {
    }
    return m_piece.empty() ? decodeText(std::move(m_unused)) : std::move(m_piece) + decodeText(std::move(m_unused));
}

double TextPieces::timesRead() const
{
    std::error_code error;
    const std::uintmax_t size = fs::file_size(m_path, error);
    const std::uintmax_t used = m_bytesRead - m_unused.size();
    return error || used == 0 ? 1 : static_cast<double>(std::min(size, maxFileBytes)) / static_cast<double>(used);
}

void requireWritable(const fs::path& path)
{
    std::error_code error;
    const fs::file_status existing = fs::status(path, error);
    if (fs::is_directory(existing))
        throw WriteError(path, std::generic_category().message(EISDIR));
    // Renaming would replace a read-only file all the same.
    if (fs::exists(existing) && ::access(path.c_str(), W_OK) != 0)
        throw WriteError(path, lastSystemError());
    if (!fs::exists(existing) && ::access((path.parent_path() / ".").c_str(), W_OK) != 0)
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
    const Draft draft(target);
    writeTo(draft.path(), path, write);
    if (!syncToDisk(draft.path()))
        throw WriteError(path, lastSystemError());
    if (fs::exists(existing))
        fs::permissions(draft.path(), existing.permissions(), error);
    fs::rename(draft.path(), target, error);
    if (error)
        throw WriteError(path, error.message());
}

void writeAtomically(const fs::path& path, std::string_view contents)
{
    writeAtomically(path, [contents](std::ostream& out) { out << contents; });
}

} // namespace shardscope
