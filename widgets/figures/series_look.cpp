#include "widgets/figures/series_look.h"

#include "core/analysis/savers.h"
#include "widgets/figures/markers.h"
#include "widgets/qt_text.h"

#include <QPainter>

namespace shardscope {

LegendEntry lookOf(std::string_view name, Lines lines)
{
    LegendEntry look{toQt(name), {}, LegendEntry::Symbol::MarkedLine};
    if (const std::optional<StyleGroup> style = fromKey<StyleGroup>(name); style && lines == Lines::ByStyle) {
        look.color = colorOf(*style);
        look.style = static_cast<Style>(*style);
        return look;
    }
    // The exact method is grey, as Base is.
    const auto index =
        static_cast<std::size_t>(std::ranges::find(methodNames, name, &EnumName::key) - methodNames.begin());
    look.style = static_cast<Style>(index < methodNames.size() ? index : name.size() % enumCount<Style>);
    look.color = index < methodNames.size() ? colorOf(look.style)
                                            : colorOf(name.size() % 2 == 0 ? Kind::HostCopy : Kind::SendRecv);
    return look;
}

void paintPoints(QPainter& painter, const QPolygonF& points, const LegendEntry& look)
{
    constexpr qsizetype few = 10;
    for (const QPointF point : points)
        paintMarker(painter, point, look.style, points.size() <= few ? 3.8 : 2.4, look.color);
}

void paintSeries(QPainter& painter, const QPolygonF& points, const LegendEntry& look)
{
    painter.setPen(QPen(look.color, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(points);
    paintPoints(painter, points, look);
}

} // namespace shardscope
