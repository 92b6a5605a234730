#include "widgets/canvas/panel_figure.h"

#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/syntax/json_node.h"
#include "widgets/canvas/shaped_text.h"
#include "widgets/theme/qt_text.h"

#include <QPainter>

#include <ostream>

namespace shardscope {
namespace {

constexpr double narrowestPanel = 235;
constexpr double usualPanelWidth = 380;
constexpr double panelHeading = 18;
constexpr double panelGap = 10;
/// A figure that is made to be wider than this, such as a timeline, gets a row to itself.
constexpr int widestSharingFigure = 700;

QString letterOfPanel(std::size_t index)
{
    return QStringLiteral("(%1)").arg(QChar('a' + static_cast<int>(index)));
}

} // namespace

std::unique_ptr<Figure> withPanels(std::unique_ptr<Figure> first, const FigureFlags& flags, const PanelMaker& make)
{
    constexpr std::size_t mostPanels = 9;
    const std::optional<JsonNode> kinds = flagIn(flags, "--with");
    if (!kinds)
        return first;
    std::vector<PanelFigure::Panel> panels;
    panels.push_back({std::move(first)});
    for (const std::string text = kinds->text(); const std::string_view kind : wordsOf(text, ", ")) {
        if (panels.size() == mostPanels)
            kinds->fail("there are too many figures", "Give 8 at most");
        panels.push_back(make(JsonNode::ofFlag("--with", kind)));
    }
    return std::make_unique<PanelFigure>(std::move(panels));
}

bool PanelFigure::isSynthetic() const
{
    return std::ranges::any_of(m_panels, [](const Panel& panel) { return panel.figure->isSynthetic(); });
}

bool PanelFigure::isEmpty() const
{
    return std::ranges::any_of(m_panels, [](const Panel& panel) { return panel.figure->isEmpty(); });
}

void PanelFigure::writeCsv(std::ostream& out) const
{
    for (const Panel& panel : m_panels) {
        out << (&panel == m_panels.data() ? "" : "\n");
        panel.figure->writeCsv(out);
    }
}

std::unique_ptr<Figure> PanelFigure::copyForExport() const
{
    return std::make_unique<PanelFigure>(
        mapped(m_panels, [](const Panel& panel) { return Panel{panel.figure->copyForExport(), panel.flags}; }));
}

void PanelFigure::takeFlags(const FigureFlags& flags)
{
    m_panels.front().flags = flags;
    for (const Panel& panel : m_panels)
        panel.figure->takeFlags(panel.flags);
    if (const std::optional<JsonNode> columns = flagIn(flags, "--columns"))
        m_columns = columns->count(1, static_cast<int>(m_panels.size()));
}

void PanelFigure::hideSeries(const QStringList& labels)
{
    Figure::hideSeries(labels);
    for (const Panel& panel : m_panels)
        panel.figure->hideSeries(labels);
}

std::vector<PanelFigure::Row> PanelFigure::rowsAt(double width) const
{
    const std::size_t columns = m_columns.value_or(std::max(1, static_cast<int>(width / narrowestPanel)));
    const auto isWide = [&](std::size_t index) {
        return !m_columns && m_panels[index].figure->exportSize().width() > widestSharingFigure;
    };
    std::vector<Row> rows;
    for (std::size_t index = 0; index < m_panels.size(); ++index) {
        if (rows.empty() || rows.back().count == columns || isWide(index) || isWide(index - 1))
            rows.push_back({index});
        ++rows.back().count;
    }
    // A figure's own height has room for a heading and a legend.
    constexpr double shareOfData = 0.8;
    for (Row& row : rows) {
        for (const Panel& panel : std::span(m_panels).subspan(row.first, row.count))
            row.height = std::max(row.height,
                                  shareOfData * panel.figure->exportHeightAt(width / static_cast<double>(row.count)));
    }
    return rows;
}

QSize PanelFigure::exportSize() const
{
    const double width = usualPanelWidth * std::clamp(m_columns.value_or(static_cast<int>(m_panels.size())), 2, 3);
    return QSizeF(width, exportHeightAt(width)).toSize();
}

double PanelFigure::exportHeightAt(double width) const
{
    return sumOf(rowsAt(width), &Row::height) +
           (isEmpty() ? 0 : legendSize(legend(lightTheme()), width, lightTheme()).height()) + panelGap;
}

std::vector<LegendEntry> PanelFigure::legend(const Theme& theme) const
{
    std::vector<LegendEntry> entries;
    const auto isNew = [&](const LegendEntry& entry) {
        return std::ranges::none_of(entries, [&](const LegendEntry& other) {
            return other.label == entry.label && other.color == entry.color;
        });
    };
    // Figures that share no series may use one colour for two things, so each then begins a row.
    int groups = 0;
    for (std::size_t index = 0; index < m_panels.size(); ++index) {
        const std::vector<LegendEntry> own = m_panels[index].figure->legend(theme);
        const std::vector<LegendEntry> added = filtered(own, isNew);
        if (!own.empty() && added.size() == own.size()) {
            entries.push_back({letterOfPanel(index), theme.text, LegendEntry::Symbol::Heading});
            ++groups;
        }
        append(entries, added);
    }
    if (groups == 1)
        entries.erase(entries.begin());
    return entries;
}

void PanelFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    if (m_themes.empty())
        m_themes = mapped(m_panels, [&](const Panel& panel) {
            Theme own = theme;
            own.style.x = styleOf(panel.flags).x;
            own.style.y = styleOf(panel.flags).y;
            own.edits = editsOf(panel.flags);
            own.edits.series = theme.edits.series;
            return own;
        });
    const std::vector<Row> rows = rowsAt(area.width());
    const double stretch = (area.height() + panelGap) / sumOf(rows, &Row::height);
    for (double top = area.top(); const Row& row : rows) {
        const double pitch = (area.width() + panelGap) / static_cast<double>(row.count);
        QRectF box(area.left(), top, pitch - panelGap, row.height * stretch - panelGap);
        for (std::size_t index = row.first; index < row.first + row.count; ++index, box.translate(pitch, 0)) {
            const auto& [figure, flags] = m_panels[index];
            const QString title = index > 0 && flags.contains("--title") ? toQt(flags.at("--title")) : figure->title();
            painter.save();
            painter.setFont(theme.font(11, true));
            painter.setPen(theme.text);
            paintText(painter, {box.topLeft(), QSizeF(box.width(), panelHeading - 4)}, Qt::AlignLeft,
                      elided(letterOfPanel(index) + ' ' + (theme.style.hasHeading ? title : QString()), painter.font(),
                             box.width()));
            figure->paintWithNotes(painter, box.adjusted(0, panelHeading + 2, 0, 0), m_themes[index]);
            painter.restore();
        }
        top += row.height * stretch;
    }
}

} // namespace shardscope
