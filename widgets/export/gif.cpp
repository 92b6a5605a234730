#include "widgets/export/gif.h"

#include "core/base/input_error.h"
#include "core/syntax/text_file.h"

#include <QHash>
#include <QPainter>

#include <gif_lib.h>

namespace shardscope {
namespace {

constexpr int paletteSize = 256;
constexpr int longestSide = 4096;

/// A figure has few colours but for the edges of its lines, so the commonest keep all its areas exact.
QList<QRgb> commonestColoursOf(const QImage& image)
{
    QHash<QRgb, int> counts;
    for (int y = 0; y < image.height(); ++y) {
        for (const QRgb color : std::span(reinterpret_cast<const QRgb*>(image.constScanLine(y)), image.width()))
            ++counts[color];
    }
    QList<QRgb> colors = counts.keys();
    std::ranges::sort(colors, {}, [&](QRgb color) { return std::pair(-counts.value(color), color); });
    colors.resize(paletteSize, colors.front());
    return colors;
}

class GifWriter {
public:
    GifWriter(std::ostream& out, QSize size) : m_file(EGifOpen(&out, writeBytes, nullptr), close), m_size(size)
    {
        require(m_file != nullptr ? GIF_OK : GIF_ERROR);
        EGifSetGifVersion(m_file.get(), true);
        require(EGifPutScreenDesc(m_file.get(), size.width(), size.height(), 8, 0, nullptr));
        constexpr std::string_view loopApplication = "NETSCAPE2.0";
        constexpr std::array<GifByteType, 3> forEver{1, 0, 0};
        require(EGifPutExtensionLeader(m_file.get(), APPLICATION_EXT_FUNC_CODE));
        require(EGifPutExtensionBlock(m_file.get(), loopApplication.size(), std::string(loopApplication).c_str()));
        require(EGifPutExtensionBlock(m_file.get(), forEver.size(), forEver.data()));
        require(EGifPutExtensionTrailer(m_file.get()));
    }

    void add(const QImage& picture, std::chrono::milliseconds shown)
    {
        QImage frame(m_size, QImage::Format_RGB32);
        frame.fill(Qt::white);
        QPainter(&frame).drawImage(0, 0, picture);
        const QList<QRgb> colors = commonestColoursOf(frame);
        QImage indexed = frame.convertToFormat(QImage::Format_Indexed8, colors);
        std::array<GifColorType, paletteSize> palette{};
        std::ranges::transform(colors, palette.begin(), [](QRgb color) {
            return GifColorType{static_cast<GifByteType>(qRed(color)), static_cast<GifByteType>(qGreen(color)),
                                static_cast<GifByteType>(qBlue(color))};
        });
        const ColorMapObject map{paletteSize, 8, false, palette.data()};

        const GraphicsControlBlock control{DISPOSE_DO_NOT, false, static_cast<int>(shown.count() / 10),
                                           NO_TRANSPARENT_COLOR};
        std::array<GifByteType, 4> extension{};
        EGifGCBToExtension(&control, extension.data());
        require(EGifPutExtension(m_file.get(), GRAPHICS_EXT_FUNC_CODE, extension.size(), extension.data()));
        require(EGifPutImageDesc(m_file.get(), 0, 0, m_size.width(), m_size.height(), false, &map));
        for (int y = 0; y < m_size.height(); ++y)
            require(EGifPutLine(m_file.get(), indexed.scanLine(y), m_size.width()));
    }

private:
    static int writeBytes(GifFileType* file, const GifByteType* bytes, int count)
    {
        // Whoever owns the stream reports its failure.
        static_cast<std::ostream*>(file->UserData)->write(reinterpret_cast<const char*>(bytes), count);
        return count;
    }

    static void close(GifFileType* file) { EGifCloseFile(file, nullptr); }

    static void require(int status)
    {
        if (status != GIF_OK)
            throw std::runtime_error("the animation could not be encoded");
    }

    std::unique_ptr<GifFileType, void (*)(GifFileType*)> m_file;
    QSize m_size;
};

} // namespace

void exportGif(int frames, const std::function<QImage(int)>& frameAt, std::chrono::milliseconds each,
               const std::filesystem::path& path)
{
    constexpr std::chrono::milliseconds pauseAtEnd(1500);
    const QImage first = frameAt(0);
    if (std::max(first.width(), first.height()) > longestSide)
        throw InputError({}, "--size", "an animation has at most 4096 pixels a side", "Lower the size or --dpi");
    writeAtomically(path, [&](std::ostream& out) {
        GifWriter gif(out, first.size());
        for (int index = 0; index < frames; ++index)
            gif.add(index == 0 ? first : frameAt(index), index + 1 == frames ? each + pauseAtEnd : each);
    });
}

} // namespace shardscope
