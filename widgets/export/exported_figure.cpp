#include "widgets/export/exported_figure.h"

#include <QPainter>

#include <fmt/core.h>

namespace shardscope {
namespace {

constexpr double legendMargin = 3;
/// In the units of the drawing; below this its labels leave no room for data.
constexpr QSizeF smallestLegible(190, 110);

void requireFreedom(const AxisStyle& axis, std::string_view prefix, AxisFreedom freedom)
{
    const std::initializer_list<std::tuple<bool, AxisFreedom, std::string_view>> wishes{
        {axis.title.has_value(), AxisFreedom::Title, "title"},
        {axis.minimum || axis.maximum, AxisFreedom::Range, "range"},
        {axis.spacing == Spacing::Log, AxisFreedom::Scale, "scale"}};
    for (const auto& [isAsked, needed, what] : wishes) {
        if (isAsked && freedom < needed)
            throw InputError({}, fmt::format("--{}-{}", prefix, what),
                             fmt::format("this figure has no {} to set on that axis", what), "Leave the flag out");
    }
}

} // namespace

ExportedFigure::ExportedFigure(const Figure& figure, const FigureFlags& flags)
    : m_figure(figure.copyForExport()), m_theme(exportTheme(styleOf(flags)))
{
    m_figure->takeFlags(flags);
    requireFreedom(style().x, "x", figure.axisFreedom().front());
    requireFreedom(style().y, "y", figure.axisFreedom().back());
    if (!style().font.empty() && m_theme.family.isEmpty())
        m_warnings.push_back(fmt::format("the font \"{}\" is not installed, so the usual one stands in", style().font));
    if (const QSizeF room = size() / scale();
        room.width() < smallestLegible.width() || room.height() < smallestLegible.height())
        m_warnings.emplace_back("the type is too large for a figure of this size, so labels may be cut");
}

bool ExportedFigure::hasLegendFile() const
{
    return style().legend == LegendSite::File && !m_figure->isEmpty();
}

QSizeF ExportedFigure::size(Part part) const
{
    const double width =
        style().widthInches ? *style().widthInches * pixelsPerInch : m_figure->exportSize().width() * scale();
    if (part == Part::Legend)
        return (legendSize(m_figure->legend(m_theme), width / scale() - 2 * legendMargin, m_theme) +
                2 * QSizeF(legendMargin, legendMargin)) *
               scale();
    if (style().heightInches)
        return {width, *style().heightInches * pixelsPerInch};
    return {width, std::round(scale() * (style().widthInches ? m_figure->exportHeightAt(width / scale())
                                                             : m_figure->exportSize().height()))};
}

void ExportedFigure::paint(QPainter& painter, Part part)
{
    painter.save();
    if (!style().isTransparent)
        painter.fillRect(QRectF({}, size(part)), m_theme.panel);
    painter.scale(scale(), scale());
    painter.setRenderHint(QPainter::Antialiasing);
    if (part == Part::Legend)
        paintLegendAt(painter, {legendMargin, legendMargin}, m_figure->legend(m_theme),
                      size().width() / scale() - 2 * legendMargin, m_theme);
    else
        m_figure->paint(painter, size() / scale(), m_theme);
    painter.restore();
}

} // namespace shardscope
