#pragma once

#include "widgets/export/exported_figure.h"

#include <filesystem>

class QImage;
class QMimeData;
class QPdfWriter;

namespace shardscope {

enum class ExportFormat : std::uint8_t { Png, Svg, Pdf, Csv, Script };

constexpr auto namesOf(ExportFormat)
{
    return std::to_array<EnumName>({{"png", "PNG image"},
                                    {"svg", "SVG drawing"},
                                    {"pdf", "PDF document"},
                                    {"csv", "CSV numbers"},
                                    {"py", "matplotlib script"}});
}

/// By the extension. Throws InputError for any other.
ExportFormat exportFormatOf(const std::filesystem::path& path);

/// An export that is drawn, and has yet to be encoded and written. Charts can only be drawn on the GUI thread.
struct PreparedExport {
    std::function<void()> write; ///< atomically, on any thread. Throws WriteError
    Warnings warnings;
};

/// In the format of the extension, as the flags of `plot` ask. A legend of its own goes beside it as NAME-legend.EXT,
/// and a script's numbers as NAME-data.json. Throws InputError.
PreparedExport prepareExport(const Figure& figure, const std::filesystem::path& path, const FigureFlags& flags);

/// Both at once.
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
