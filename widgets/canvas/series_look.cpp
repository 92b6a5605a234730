#include "widgets/canvas/series_look.h"

#include "core/runs/memory_methods.h"
#include "widgets/theme/qt_text.h"

namespace shardscope {

LegendEntry lookOf(std::string_view name, Lines lines, const Theme& theme)
{
    LegendEntry look{toQt(name), {}, LegendEntry::Symbol::MarkedLine};
    if (const std::optional<StyleGroup> style = fromKey<StyleGroup>(name); style && lines == Lines::ByStyle) {
        look.color = fillOf(*style, theme).color;
        look.style = static_cast<ParallelismStyle>(*style);
        return look;
    }
    // The exact method is grey, as Base is.
    const auto index =
        static_cast<std::size_t>(std::ranges::find(methodNames, name, &EnumName::key) - methodNames.begin());
    look.style =
        static_cast<ParallelismStyle>(index < methodNames.size() ? index : name.size() % enumCount<ParallelismStyle>);
    look.color = index < methodNames.size()
                     ? colorOf(look.style, theme)
                     : fillOf(name.size() % 2 == 0 ? TimeCategory::HostCopy : TimeCategory::SendRecv, theme).color;
    return look;
}

Series markedLine(LegendEntry look, const QPolygonF& values)
{
    constexpr qsizetype few = 10;
    return {.look = std::move(look), .values = values, .markerRadius = values.size() <= few ? 3.8 : 2.4};
}

} // namespace shardscope
