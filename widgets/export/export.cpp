#include "widgets/export/export.h"

#include "core/base/text.h"
#include "core/syntax/text_file.h"
#include "widgets/export/script.h"
#include "widgets/theme/qt_text.h"

#include <QBuffer>
#include <QImage>
#include <QMimeData>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

#include <fmt/format.h>

#include <shardscope/version.h>

namespace shardscope {
namespace {

namespace fs = std::filesystem;

constexpr double mostPixels = 3e8;
constexpr double metresPerInch = 0.0254;

void paintOn(QPaintDevice& device, ExportedFigure& print, ExportedFigure::Part part, double scale = 1)
{
    QPainter painter;
    if (!painter.begin(&device))
        throw std::runtime_error("the drawing could not be started");
    painter.scale(scale, scale);
    print.paint(painter, part);
}

QByteArray pngOf(const QImage& image)
{
    QBuffer buffer;
    if (!image.save(&buffer, "PNG"))
        throw std::runtime_error("the image could not be encoded");
    return buffer.data();
}

QByteArray pdfOf(ExportedFigure& print, ExportedFigure::Part part)
{
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    QPdfWriter pdf(&buffer);
    setUpPdf(pdf, print.size(part), print.figure().title());
    // A page is a whole number of points, and the drawing must not reach past it.
    const QSizeF page = QSizeF(pdf.pageLayout().fullRectPoints().size()) * pixelsPerInch / pointsPerInch;
    paintOn(pdf, print, part,
            std::min({1.0, page.width() / print.size(part).width(), page.height() / print.size(part).height()}));
    return buffer.data();
}

/// What is left to do for its bytes.
std::function<QByteArray()> encoderOf(ExportedFigure& print, ExportedFigure::Part part, ExportFormat format)
{
    if (format == ExportFormat::Png)
        return [image = imageOf(print, print.style().dpi, part)] { return pngOf(image); };
    return [bytes = format == ExportFormat::Svg ? svgOf(print, part) : pdfOf(print, part)] { return bytes; };
}

fs::path besideOf(const fs::path& path, const std::string& ending)
{
    return path.parent_path() / (path.stem().string() + ending);
}

void write(const fs::path& path, const QByteArray& bytes)
{
    writeAtomically(path, std::string_view(bytes.constData(), bytes.size()));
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

PreparedExport prepareExport(const Figure& figure, const fs::path& path, const FigureFlags& flags)
{
    const ExportFormat format = exportFormatOf(path);
    if (format == ExportFormat::Csv) {
        // What has been drawn cannot go to another thread.
        const std::shared_ptr<Figure> undrawn = figure.copyForExport();
        undrawn->takeFlags(flags);
        undrawn->hideSeries(ExportedFigure(figure, flags).figure().hiddenSeries());
        return {[path, undrawn] { writeAtomically(path, [&](std::ostream& out) { undrawn->writeCsv(out); }); }, {}};
    }
    ExportedFigure print(figure, flags);
    if (format == ExportFormat::Script) {
        const fs::path data = besideOf(path, "-data.json");
        return {[path, data, script = scriptOf(print, data.filename().string())] {
                    writeAtomically(data, script.data);
                    writeAtomically(path, script.program);
                },
                print.warnings()};
    }
    return {[path, drawing = encoderOf(print, ExportedFigure::Part::Figure, format),
             legend = print.hasLegendFile() ? encoderOf(print, ExportedFigure::Part::Legend, format) : nullptr] {
                write(path, drawing());
                if (legend)
                    write(besideOf(path, "-legend" + path.extension().string()), legend());
            },
            print.warnings()};
}

Warnings exportFigure(const Figure& figure, const fs::path& path, const FigureFlags& flags)
{
    const PreparedExport prepared = prepareExport(figure, path, flags);
    prepared.write();
    return prepared.warnings;
}

QImage imageOf(ExportedFigure& print, double dpi, ExportedFigure::Part part)
{
    const QSizeF pixels = print.size(part) * dpi / pixelsPerInch;
    if (pixels.width() * pixels.height() > mostPixels)
        throw InputError({}, "--dpi",
                         fmt::format("the image would have {:.0f} × {:.0f} pixels", pixels.width(), pixels.height()),
                         "Lower the resolution or the size, or write SVG or PDF");
    const bool isClear = print.style().isTransparent;
    QImage image(pixels.toSize().expandedTo({1, 1}),
                 isClear ? QImage::Format_ARGB32_Premultiplied : QImage::Format_RGB32);
    image.fill(isClear ? Qt::transparent : Qt::white);
    paintOn(image, print, part, dpi / pixelsPerInch);
    image.setDotsPerMeterX(qRound(dpi / metresPerInch));
    image.setDotsPerMeterY(qRound(dpi / metresPerInch));
    return image;
}

QByteArray svgOf(ExportedFigure& print, ExportedFigure::Part part)
{
    // Its size is in whole dots, so they are made fine enough for any length in millimetres.
    constexpr double fineness = 10;
    QBuffer buffer;
    QSvgGenerator svg;
    svg.setOutputDevice(&buffer);
    svg.setResolution(static_cast<int>(fineness * pixelsPerInch));
    svg.setSize((fineness * print.size(part)).toSize());
    svg.setViewBox(QRectF({}, print.size(part)));
    svg.setTitle(print.figure().title().toHtmlEscaped());
    svg.setDescription(QStringLiteral("Drawn by ") + toQt(programName()));
    paintOn(svg, print, part);
    return buffer.data();
}

std::unique_ptr<QMimeData> mimeDataOf(ExportedFigure& print)
{
    auto data = std::make_unique<QMimeData>();
    data->setImageData(imageOf(print, print.style().dpi));
    data->setData(QStringLiteral("image/svg+xml"), svgOf(print, ExportedFigure::Part::Figure));
    data->setData(QStringLiteral("application/pdf"), pdfOf(print, ExportedFigure::Part::Figure));
    return data;
}

void setUpPdf(QPdfWriter& pdf, QSizeF size, const QString& title)
{
    pdf.setResolution(static_cast<int>(pixelsPerInch));
    pdf.setPageSize(QPageSize(size / pixelsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
    pdf.setPageMargins({});
    pdf.setTitle(title);
    pdf.setCreator(toQt(programName()));
}

void exportImage(const QImage& image, const fs::path& path)
{
    write(path, pngOf(image));
}

} // namespace shardscope
