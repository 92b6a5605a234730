#include "widgets/export/exported_figure.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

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
    if (const auto hidden = flags.find("--hide"); hidden != flags.end() && !m_figure->isEmpty())
        hideSeries(hidden->second);
    requireFreedom(style().x, "x", figure.axisFreedom().front());
    requireFreedom(style().y, "y", figure.axisFreedom().back());
    if (!style().font.empty() && m_theme.family.isEmpty())
        m_warnings.push_back(fmt::format("the font \"{}\" is not installed, so the usual one stands in", style().font));
    if (const QSizeF room = size() / scale();
        room.width() < smallestLegible.width() || room.height() < smallestLegible.height())
        m_warnings.emplace_back("the type is too large for a figure of this size, so labels may be cut");
}

/// A saved style may name a series that today's data lack, so that is no error.
void ExportedFigure::hideSeries(std::string_view list)
{
    const std::vector<LegendEntry> series =
        filtered(m_figure->legend(m_theme), [](const LegendEntry& entry) { return entry.seriesSet != 0; });
    QStringList labels;
    for (const std::string_view name : wordsOf(list, ",")) {
        const auto isNamed = [&](const LegendEntry& entry) { return hideFlagOf({entry.label}) == trimmed(name); };
        if (const LegendEntry* entry = firstWhere(series, isNamed))
            labels << entry->label;
        else
            m_warnings.push_back(fmt::format("--hide: the legend has no series \"{}\"", trimmed(name)));
    }
    m_figure->hideSeries(labels);
}

std::string hideFlagOf(QStringList labels)
{
    return labels.replaceInStrings(u",", u"").join(',').toStdString();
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
        return (legendSize(m_figure->shownLegend(m_theme), width / scale() - 2 * legendMargin, m_theme) +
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
        paintLegendAt(painter, {legendMargin, legendMargin}, m_figure->shownLegend(m_theme),
                      size().width() / scale() - 2 * legendMargin, m_theme);
    else
        m_figure->paint(painter, size() / scale(), m_theme);
    painter.restore();
}

} // namespace shardscope
