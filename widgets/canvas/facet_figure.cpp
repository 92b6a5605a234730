#include "widgets/canvas/facet_figure.h"

#include "core/base/ranges.h"
#include "widgets/canvas/shaped_text.h"

#include <QPainter>

#include <cmath>

namespace shardscope {
namespace {

constexpr QSizeF usualFacet(330, 270);
constexpr QSizeF smallestFacet(200, 150);
/// Print is finer than a screen.
constexpr QSizeF smallestPrintedFacet(160, 125);
/// Nine inches, in the type of a paper's figures.
constexpr double tallestExport = 1000;
constexpr double labelHeight = 16;
constexpr double gap = 8;

int rowsFor(int facets, int columns)
{
    return (facets + columns - 1) / columns;
}

/// So that the facets are as large as can be at their usual shape.
int columnsFor(int facets, QSizeF size)
{
    const auto scaleWith = [&](int columns) {
        return std::min(size.width() / columns / usualFacet.width(),
                        size.height() / rowsFor(facets, columns) / usualFacet.height());
    };
    int best = 1;
    for (int columns = 2; columns <= facets; ++columns)
        best = scaleWith(columns) > scaleWith(best) ? columns : best;
    return best;
}

} // namespace

void FacetFigure::hideSeries(const QStringList& labels)
{
    Figure::hideSeries(labels);
    m_whole->hideSeries(labels);
    for (const Facet& facet : m_facets)
        facet.figure->hideSeries(labels);
}

QSize FacetFigure::exportSize() const
{
    const auto facets = static_cast<int>(m_facets.size());
    const int columns = facets <= 3 ? std::max(1, facets) : static_cast<int>(std::ceil(std::sqrt(facets)));
    return QSizeF(columns * usualFacet.width() + 20, rowsFor(facets, columns) * usualFacet.height() + 70).toSize();
}

double FacetFigure::exportHeightAt(double width) const
{
    const auto facets = static_cast<int>(m_facets.size());
    const int columns = std::clamp(static_cast<int>(width / (facets > 2 ? smallestPrintedFacet.width() + 20 : 250)), 1,
                                   std::max(1, facets));
    return std::min(tallestExport,
                    rowsFor(facets, columns) * std::min(usualFacet.height(), 0.82 * width / columns) + 90);
}

std::vector<LegendEntry> FacetFigure::legend(const Theme& theme) const
{
    std::vector<LegendEntry> entries = m_whole->legend(theme);
    for (const Facet& facet : m_facets) {
        for (LegendEntry& entry : facet.figure->legend(theme)) {
            if (!hasItem(entries, entry.label, &LegendEntry::label))
                entries.insert(std::ranges::find(entries, LegendEntry::Symbol::Heading, &LegendEntry::symbol),
                               std::move(entry));
        }
    }
    return entries;
}

void FacetFigure::paintData(QPainter& painter, QRectF area, const Theme& theme)
{
    const QSizeF smallest = theme.isForExport ? smallestPrintedFacet : smallestFacet;
    const int mostColumns = std::max(1, static_cast<int>(area.width() / smallest.width()));
    const int room = mostColumns * std::max(1, static_cast<int>(area.height() / smallest.height()));
    m_drawn = std::min<std::size_t>(m_facets.size(), room);
    painter.setFont(theme.font());
    if (m_drawn < m_facets.size()) {
        painter.setPen(theme.caution);
        area.setBottom(area.bottom() - labelHeight);
        paintText(painter, QRectF(area.bottomLeft(), QSizeF(area.width(), labelHeight)), Qt::AlignLeft,
                  elided((theme.isForExport ? QStringLiteral("%1 more are not shown")
                                            : QStringLiteral("%1 more need a larger figure; or choose one model"))
                             .arg(m_facets.size() - m_drawn),
                         painter.font(), area.width()));
    }
    const auto facets = static_cast<int>(m_drawn);
    const int columns = std::min(mostColumns, columnsFor(facets, area.size()));
    const QSizeF cell(std::floor((area.width() + gap) / columns),
                      std::floor((area.height() + gap) / rowsFor(facets, columns)));
    for (int index = 0; index < facets; ++index) {
        const int row = index / columns;
        const QRectF box(area.topLeft() + QPointF(index % columns * cell.width(), row * cell.height()),
                         cell - QSizeF(gap, gap));
        painter.save();
        // A backdrop is opaque and reaches above its plot, so the label comes last.
        m_facets[index].figure->paintData(painter, box.adjusted(0, labelHeight + 2, 0, 0), theme);
        painter.setFont(theme.font(11, true));
        painter.setPen(theme.text);
        paintText(painter, QRectF(box.topLeft(), QSizeF(box.width(), labelHeight)), Qt::AlignHCenter,
                  elided(m_facets[index].label, painter.font(), box.width()));
        painter.restore();
    }
}

QString FacetFigure::describeAt(QPointF position) const
{
    for (const Facet& facet : std::span(m_facets).first(m_drawn)) {
        if (QString text = facet.figure->describeAt(position); !text.isEmpty())
            return text;
    }
    return {};
}

const Run* FacetFigure::runUnder(QPointF position) const
{
    for (const Facet& facet : std::span(m_facets).first(m_drawn)) {
        if (const Run* run = facet.figure->runUnder(position))
            return run;
    }
    return nullptr;
}

std::unique_ptr<Figure> FacetFigure::copyForExport() const
{
    std::vector<Facet> facets =
        mapped(m_facets, [&](const Facet& facet) { return Facet{facet.label, facet.figure->copyForExport()}; });
    return std::make_unique<FacetFigure>(m_whole->copyForExport(), std::move(facets));
}

} // namespace shardscope
