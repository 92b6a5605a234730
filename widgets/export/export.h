#pragma once

#include "widgets/export/exported_figure.h"

#include <filesystem>

class QImage;
class QMimeData;
class QPdfWriter;

namespace shardscope {

enum class ExportFormat : std::uint8_t { Png, Svg, Pdf, Csv };

constexpr auto namesOf(ExportFormat)
{
    return std::to_array<EnumName>(
        {{"png", "PNG image"}, {"svg", "SVG drawing"}, {"pdf", "PDF document"}, {"csv", "CSV numbers"}});
}

/// By the extension. Throws InputError for any other.
ExportFormat exportFormatOf(const std::filesystem::path& path);

/// Writes the figure atomically, in the format of the extension, as the flags of `plot` ask. A legend of its own goes
/// beside it as NAME-legend.EXT. Throws InputError or WriteError.
Warnings exportFigure(const Figure& figure, const std::filesystem::path& path, const FigureFlags& flags = {});

/// Throws InputError if it would be too large.
QImage imageOf(ExportedFigure& print, double dpi, ExportedFigure::Part part = ExportedFigure::Part::Figure);
QByteArray svgOf(ExportedFigure& print, ExportedFigure::Part part = ExportedFigure::Part::Figure);
/// As PNG, SVG and PDF at once, for the clipboard.
std::unique_ptr<QMimeData> mimeDataOf(ExportedFigure& print);

/// Without margins, at 96 units to the inch.
void setUpPdf(QPdfWriter& pdf, QSizeF size, const QString& title);
void exportImage(const QImage& image, const std::filesystem::path& path);

} // namespace shardscope
