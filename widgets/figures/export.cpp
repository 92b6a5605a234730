#include "widgets/figures/export.h"

#include "core/io/text_file.h"
#include "core/io/version.h"
#include "core/scenario/input_error.h"
#include "core/scenario/text.h"
#include "widgets/qt_text.h"

#include <QBuffer>
#include <QImage>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

constexpr int pixelsPerInch = 96;
constexpr int pngScale = 2;

void paintOn(QPaintDevice& device, Figure& figure, QSize size, const fs::path& path)
{
    QPainter painter;
    if (!painter.begin(&device))
        throw WriteError(path, "the drawing could not be started");
    painter.fillRect(QRect({}, size), lightTheme().panel);
    figure.paint(painter, size, lightTheme());
}

/// Qt draws into memory, and the bytes go through the one atomic writer.
template <class Draw>
void writeDrawing(const fs::path& path, Draw draw)
{
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    draw(buffer);
    writeAtomically(path, std::string_view(buffer.data().constData(), buffer.data().size()));
}

void exportPng(Figure& figure, QSize size, const fs::path& path)
{
    QImage image(size * pngScale, QImage::Format_RGB32);
    image.setDevicePixelRatio(pngScale);
    paintOn(image, figure, size, path);
    const int dotsPerMetre = qRound(pngScale * pixelsPerInch / 0.0254);
    image.setDotsPerMeterX(dotsPerMetre);
    image.setDotsPerMeterY(dotsPerMetre);
    exportImage(image, path);
}

void exportSvg(Figure& figure, QSize size, const fs::path& path)
{
    writeDrawing(path, [&](QBuffer& buffer) {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setResolution(pixelsPerInch);
        svg.setSize(size);
        svg.setViewBox(QRect({}, size));
        svg.setTitle(figure.title().toHtmlEscaped());
        svg.setDescription(QStringLiteral("Drawn by ") + toQt(programName()));
        paintOn(svg, figure, size, path);
    });
}

void exportPdf(Figure& figure, QSize size, const fs::path& path)
{
    writeDrawing(path, [&](QBuffer& buffer) {
        QPdfWriter pdf(&buffer);
        pdf.setResolution(pixelsPerInch);
        pdf.setPageSize(QPageSize(QSizeF(size) / pixelsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        pdf.setTitle(figure.title());
        pdf.setCreator(toQt(programName()));
        paintOn(pdf, figure, size, path);
    });
}

} // namespace

ExportFormat exportFormatOf(const fs::path& path)
{
    const std::string extension = lowercase(path.extension().string());
    if (const std::optional<ExportFormat> format =
            fromKey<ExportFormat>(extension.empty() ? extension : extension.substr(1)))
        return *format;
    throw InputError(path.string(), "extension", "is not a figure format",
                     "End the name with one of " + keyList(enumNames<ExportFormat>));
}

void exportFigure(const Figure& figure, const fs::path& path, std::optional<QSize> size)
{
    const std::unique_ptr<Figure> copy = figure.copyForExport();

    const QSize pixels = size.value_or(figure.exportSize());
    switch (exportFormatOf(path)) {
    case ExportFormat::Png: exportPng(*copy, pixels, path); break;
    case ExportFormat::Svg: exportSvg(*copy, pixels, path); break;
    case ExportFormat::Pdf: exportPdf(*copy, pixels, path); break;
    case ExportFormat::Csv: writeAtomically(path, [&](std::ostream& out) { copy->writeCsv(out); }); break;
    }
}

void exportImage(const QImage& image, const fs::path& path)
{
    writeDrawing(path, [&](QBuffer& buffer) {
        if (!image.save(&buffer, "PNG"))
            throw WriteError(path, "the image could not be encoded");
    });
}

} // namespace shardscope
