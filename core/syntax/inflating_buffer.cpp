#include "core/syntax/inflating_buffer.h"

#include "core/base/input_error.h"
#include "core/base/units.h"

#include <zlib.h>

namespace shardscope {
namespace {

constexpr unsigned inflatedBytes = 1U << 17;
constexpr std::uintmax_t mostUnpackedBytes = std::uintmax_t{64} << 30;

} // namespace

InflatingBuffer::InflatingBuffer(std::filesystem::path path, Progress progress)
    : m_path(std::move(path)),
      m_progress(std::move(progress)),
      m_file(gzopen(m_path.c_str(), "rbe"), gzclose),
      m_piece(inflatedBytes)
{
    if (!m_file)
        throw InputError(m_path.string(), {}, "cannot be opened: " + std::generic_category().message(errno),
                         "Check the name and the permissions");
    gzbuffer(m_file.get(), inflatedBytes / 2);
    std::error_code unknown;
    if (std::filesystem::is_regular_file(m_path, unknown))
        m_fileBytes = std::filesystem::file_size(m_path, unknown);
}

bool InflatingBuffer::isPacked() const
{
    return gzdirect(m_file.get()) == 0;
}

std::string_view InflatingBuffer::ahead()
{
    sgetc();
    return {gptr(), egptr()};
}

InflatingBuffer::int_type InflatingBuffer::underflow()
{
    advance(m_progress, gzoffset(m_file.get()), m_fileBytes);
    const int bytes = gzread(m_file.get(), m_piece.data(), inflatedBytes);
    if (bytes < 0) {
        int code = 0;
        gzerror(m_file.get(), &code);
        throw InputError(m_path.string(), {},
                         code == Z_ERRNO ? "cannot be read: " + std::generic_category().message(errno)
                                         : "the packed data is damaged",
                         "Copy or download it again");
    }
    m_unpackedBytes += bytes;
    if (std::max(m_unpackedBytes, m_fileBytes) > mostUnpackedBytes)
        throw InputError(m_path.string(), {}, "holds more than the limit of " + formatBytes(mostUnpackedBytes),
                         "Record fewer steps");
    setg(m_piece.data(), m_piece.data(), m_piece.data() + bytes);
    return bytes == 0 ? traits_type::eof() : traits_type::to_int_type(m_piece.front());
}

} // namespace shardscope
