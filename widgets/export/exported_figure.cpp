#include "widgets/export/exported_figure.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <QPainter>

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr double legendMargin = 3;
/// In the units of the drawing; below this its labels leave no room for data.
constexpr QSizeF smallestLegible(190, 110);

void requireFreedom(const AxisStyle& axis, const AxisEdits& edits, std::string_view prefix, AxisFreedom freedom)
{
    const std::initializer_list<std::tuple<bool, AxisFreedom, std::string_view>> wishes{
        {axis.title.has_value(), AxisFreedom::Title, "title"},
        {!edits.ticks.empty(), AxisFreedom::Title, "ticks"},
        {!edits.lines.empty(), AxisFreedom::Title, "line"},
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
    : m_figure(figure.copyForExport()), m_theme(exportTheme(styleOf(flags), editsOf(flags)))
{
    m_figure->takeFlags(flags);
    if (!m_figure->isEmpty())
        takeSeriesEdits();
    requireFreedom(style().x, m_theme.edits.x, "x", figure.axisFreedom().front());
    requireFreedom(style().y, m_theme.edits.y, "y", figure.axisFreedom().back());
    if (!m_figure->isEmpty() && (m_theme.edits.x.unit || m_theme.edits.y.unit || !m_theme.edits.notes.empty()))
        checkAxisEdits();
    if (!m_figure->isEmpty() && m_figure->listsMoreThanItShows())
        listOnlyWhatShows();
    if (!style().font.empty() && m_theme.family.isEmpty())
        m_warnings.push_back(fmt::format("the font \"{}\" is not installed, so the usual one stands in", style().font));
    if (const QSizeF room = size() / scale();
        room.width() < smallestLegible.width() || room.height() < smallestLegible.height())
        m_warnings.emplace_back("the type is too large for a figure of this size, so labels may be cut");
}

/// A saved style may name a series that today's data lack, so that is no error.
void ExportedFigure::takeSeriesEdits()
{
    const std::vector<LegendEntry> entries = m_figure->legend(m_theme);
    QStringList hidden;
    for (const auto& [key, edit] : m_theme.edits.series) {
        if (!edit.color.empty() && !QColor::isValidColorName(edit.color.c_str()))
            throw InputError({}, "--recolor", fmt::format("\"{}\" is not a colour", edit.color),
                             "Write it like #1b9e77, or by its name in CSS");
        if (!edit.color.empty() && !m_figure->hasAxes())
            throw InputError({}, "--recolor", "this figure's colours are those of GPUs or cells, not of series",
                             "Choose another --palette");
        const auto isNamed = [&wanted = key](const LegendEntry& entry) {
            return seriesKeyOf(entry.label.toStdString()) == wanted;
        };
        if (const LegendEntry* entry = firstWhere(entries, isNamed); entry == nullptr)
            m_warnings.push_back(fmt::format("the legend has no series \"{}\"", key));
        else if (edit.isHidden)
            hidden << entry->label;
    }
    m_figure->hideSeries(hidden);
}

void ExportedFigure::checkAxisEdits()
{
    const std::vector<Sketch::Panel> panels = sketch(Sketch::Keeps::Data)->panels;
    for (const FigureNote& note : m_theme.edits.notes) {
        const auto hasIt = [&](const Sketch::Panel& panel) {
            return panel.frame.shows(panel.frame.position({note.at[0], note.at[1]}));
        };
        if (m_figure->hasAxes() && std::ranges::none_of(panels, hasIt))
            m_warnings.push_back(
                fmt::format("the note at {:g},{:g} lies outside the axes, and is left out", note.at[0], note.at[1]));
    }
    for (const auto& [flag, unit, axis] : {std::tuple("--x-unit", m_theme.edits.x.unit, &PlotFrame::x),
                                           {"--y-unit", m_theme.edits.y.unit, &PlotFrame::y}}) {
        if (unit && std::ranges::none_of(panels, [side = axis](const Sketch::Panel& panel) {
                return (panel.frame.*side).unitFactor > 0;
            }))
            throw InputError({}, flag, fmt::format("that axis cannot be written in {}", labelOf(*unit)),
                             "Choose a unit of what it measures");
    }
}

void ExportedFigure::listOnlyWhatShows()
{
    const std::unique_ptr<Sketch> drawn = sketch(Sketch::Keeps::Data);
    QStringList unseen;
    for (const LegendEntry& entry : m_figure->shownLegend(m_theme)) {
        const auto hasIt = [&](const QColor& color) { return color.isValid() && color.rgb() == entry.color.rgb(); };
        if (std::ranges::none_of(drawn->shapes,
                                 [&](const Sketch::Shape& shape) { return hasIt(shape.fill) || hasIt(shape.stroke); }))
            unseen << entry.label;
    }
    m_figure->leaveOutOfLegend(unseen);
}

std::unique_ptr<Sketch> ExportedFigure::sketch(Sketch::Keeps keeps)
{
    auto kept = std::make_unique<Sketch>(size() / scale(), keeps);
    QPainter painter(kept.get());
    m_figure->paint(painter, size() / scale(), m_theme);
    return kept;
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
