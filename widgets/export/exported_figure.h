#pragma once

#include "core/base/input_error.h"
#include "widgets/canvas/figure.h"
#include "widgets/canvas/sketch.h"

namespace shardscope {

/// A figure as the flags of `plot` ask for it, ready for any device.
class ExportedFigure {
public:
    /// Throws InputError.
    ExportedFigure(const Figure& figure, const FigureFlags& flags);

    const Figure& figure() const { return *m_figure; }
    const Theme& theme() const { return m_theme; }
    const FigureStyle& style() const { return m_theme.style; }
    const Warnings& warnings() const { return m_warnings; }

    /// The figure, or the legend that goes in a file of its own.
    enum class Part : std::uint8_t { Figure, Legend };
    /// In pixels at 96 to the inch.
    QSizeF size(Part part = Part::Figure) const;
    void paint(QPainter& painter, Part part = Part::Figure);
    bool hasLegendFile() const;
    /// Of the drawing's units to those pixels.
    double scale() const { return style().fontPoints / screenFontPoints; }
    /// In the drawing's units, and without the background.
    std::unique_ptr<Sketch> sketch(Sketch::Keeps keeps);

private:
    void takeSeriesEdits();
    void checkAxisEdits();
    void listOnlyWhatShows();

    std::unique_ptr<Figure> m_figure;
    const Theme m_theme;
    Warnings m_warnings;
};

} // namespace shardscope
