#include "widgets/theme/fills.h"

#include <QPainter>

#include <cmath>

namespace shardscope {
namespace {

struct Swatch {
    QRgb standard;
    QRgb colourBlind; ///< most are Okabe and Ito's, or Paul Tol's
    int grey;
    int hatch = NoHatch;
};

constexpr std::array<Swatch, enumCount<TimeCategory>> kindSwatches{{{0x1f77b4, 0x0072b2, 120},
                                                                    {0x6cc5a8, 0x557733, 70, Upright},
                                                                    {0xff7f0e, 0xe69f00, 175, Upright},
                                                                    {0x8fbfe0, 0x56b4e9, 185},
                                                                    {0x2ca02c, 0x332288, 215, Rising | Falling},
                                                                    {0xd62728, 0xd55e00, 35},
                                                                    {0x9467bd, 0x882255, 150, Rising},
                                                                    {0x8c564b, 0x661100, 90, Falling},
                                                                    {0x17becf, 0x222222, 60, Level},
                                                                    {0xbcbd22, 0xddcc77, 205, Level | Upright},
                                                                    {0xe377c2, 0xcc6677, 225, Falling},
                                                                    {0xb4bac3, 0xdddddd, 232}}};

constexpr std::array<Swatch, enumCount<MemoryUse>> memorySwatches{{{0x3b5b92, 0x332288, 50},
                                                                   {0x6f9ad3, 0x56b4e9, 200, Rising},
                                                                   {0x2a9d8f, 0x0072b2, 110, Falling},
                                                                   {0xe9b44c, 0xe69f00, 165},
                                                                   {0xe76f51, 0x661100, 85},
                                                                   {0x7fb24a, 0xddcc77, 190, Level},
                                                                   {0xa98bc9, 0xcc6677, 220, Rising | Falling},
                                                                   {0xb4bac3, 0xdddddd, 232}}};

constexpr Swatch backward{0x23917a, 0xe69f00, 45};
constexpr Swatch onceAStep{0xd99a2b, 0x661100, 140, Rising | Falling};
constexpr std::array<Swatch, enumCount<PassKind>> passSwatches{{{0x5577dd, 0x0072b2, 185},
                                                                backward,
                                                                backward,
                                                                {0xc9587f, 0xcc6677, 255, Rising},
                                                                {0x3188a5, 0x56b4e9, 130},
                                                                {0x8e6bc8, 0x332288, 110, Falling},
                                                                onceAStep,
                                                                onceAStep,
                                                                onceAStep,
                                                                onceAStep,
                                                                {0x3188a5, 0x56b4e9, 130},
                                                                {0x5577dd, 0x0072b2, 185}}};

constexpr std::array<Swatch, enumCount<ParallelismStyle>> styleSwatches{{{0x7f7f7f, 0x222222, 130},
                                                                         {0x1f77b4, 0x0072b2, 30},
                                                                         {0xff7f0e, 0xe69f00, 160},
                                                                         {0x2ca02c, 0x56b4e9, 85},
                                                                         {0xd62728, 0xd55e00, 0},
                                                                         {0x9467bd, 0x332288, 110},
                                                                         {0x8c564b, 0x661100, 60},
                                                                         {0xe377c2, 0xcc6677, 150}}};

constexpr std::array<Swatch, 9> categorySwatches{{{0x3f7fd0, 0x0072b2, 40},
                                                  {0xe8892b, 0xe69f00, 200},
                                                  {0x23a07a, 0x56b4e9, 120},
                                                  {0xd1495b, 0xd55e00, 235, Rising},
                                                  {0x8e6bc8, 0x332288, 80, Falling},
                                                  {0x9c6b4e, 0x661100, 165},
                                                  {0xe58bc4, 0xcc6677, 215, Level},
                                                  {0xb5b82e, 0xddcc77, 100, Upright},
                                                  {0x8a93a0, 0x222222, 185, Falling}}};

Fill fillFrom(const Swatch& swatch, const Theme& theme)
{
    if (theme.style.palette == Palette::Grey)
        return {QColor(swatch.grey, swatch.grey, swatch.grey), swatch.hatch};
    return {QColor(theme.style.palette == Palette::Standard ? swatch.standard : swatch.colourBlind)};
}

} // namespace

Fill edited(Fill fill, std::string_view series, const Theme& theme)
{
    const SeriesEdit& edit = theme.edits.of(series);
    if (edit.isHidden)
        return {Qt::transparent};
    if (!edit.color.empty())
        fill.color = QColor(QString::fromStdString(edit.color));
    return fill;
}

Fill inChunk(Fill fill, int chunk, int chunks, const Theme& theme)
{
    const double palest = theme.style.palette == Palette::Grey ? 0.62 : 0.5;
    if (fill.color.alpha() > 0)
        fill.color = lightTheme().faded(fill.color, 1 - (1 - palest) * chunk / std::max(1, chunks - 1));
    return fill;
}

Fill fillOf(TimeCategory kind, const Theme& theme)
{
    return edited(fillFrom(kindSwatches[static_cast<std::size_t>(kind)], theme), labelOf(kind), theme);
}

Fill fillOf(MemoryUse use, const Theme& theme)
{
    return fillFrom(memorySwatches[static_cast<std::size_t>(use)], theme);
}

Fill fillOf(PassKind pass, const Theme& theme, int chunk, int chunks)
{
    const PassKind listed = pass == PassKind::InputGradient ? PassKind::Backward
                            : hasMicroBatch(pass)           ? pass
                                                            : PassKind::Update;
    return inChunk(edited(fillFrom(passSwatches[static_cast<std::size_t>(pass)], theme), labelOf(listed), theme), chunk,
                   chunks, theme);
}

/// Hybrids have the colour of the first of them.
Fill fillOf(StyleGroup style, const Theme& theme)
{
    constexpr std::array<int, 4> hatches{NoHatch, Rising, Falling, Level};
    return {colorOf(static_cast<ParallelismStyle>(style), theme),
            theme.style.palette == Palette::Grey ? hatches[static_cast<std::size_t>(style) % hatches.size()] : NoHatch};
}

Fill categoryFill(int index, const Theme& theme)
{
    return fillFrom(categorySwatches[index % categorySwatches.size()], theme);
}

QColor colorOf(ParallelismStyle style, const Theme& theme)
{
    return fillFrom(styleSwatches[static_cast<std::size_t>(style)], theme).color;
}

QColor categoryColor(int index, const Theme& theme)
{
    const QColor color = categoryFill(index, theme).color;
    return theme.style.palette == Palette::Grey ? color.darker(125) : color;
}

QColor rampColor(int index, int count, const Theme& theme)
{
    const double fraction = static_cast<double>(index) / std::max(1, count - 1);
    if (theme.style.palette == Palette::Grey)
        return mixed(Qt::black, Qt::lightGray, fraction);
    // Lightness rises along it, so it needs no colour vision; both ends stand out on white and on the dark theme.
    constexpr std::array<QRgb, 5> stops{0x5b3a9e, 0x3a6fb0, 0x22a098, 0x6cc24f, 0xe8c21f};
    const double place = fraction * (stops.size() - 1);
    const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
    return mixed(stops[below], stops[below + 1], place - static_cast<double>(below));
}

QColor contrastWith(const QColor& background)
{
    return qGray(background.rgb()) > 150 ? Qt::black : Qt::white;
}

void paintHatch(QPainter& painter, QRectF rect, int hatch, double spacing)
{
    // On one lattice, so that the lines run on from a rectangle into its neighbour.
    QList<QLineF> lines;
    const auto across = [](double from, double to, double step, const auto& add) {
        for (auto index = static_cast<int>(std::floor(from / step)) + 1; index * step < to; ++index)
            add(index * step);
    };
    const double slanted = spacing * 1.4;
    if ((hatch & Rising) != 0)
        across(rect.left() + rect.top(), rect.right() + rect.bottom(), slanted, [&](double sum) {
            const double left = std::max(rect.left(), sum - rect.bottom());
            const double right = std::min(rect.right(), sum - rect.top());
            lines << QLineF(left, sum - left, right, sum - right);
        });
    if ((hatch & Falling) != 0)
        across(rect.left() - rect.bottom(), rect.right() - rect.top(), slanted, [&](double difference) {
            const double left = std::max(rect.left(), difference + rect.top());
            const double right = std::min(rect.right(), difference + rect.bottom());
            lines << QLineF(left, left - difference, right, right - difference);
        });
    if ((hatch & Level) != 0)
        across(rect.top(), rect.bottom(), spacing, [&](double y) { lines << QLineF(rect.left(), y, rect.right(), y); });
    if ((hatch & Upright) != 0)
        across(rect.left(), rect.right(), spacing, [&](double x) { lines << QLineF(x, rect.top(), x, rect.bottom()); });
    painter.drawLines(lines);
}

void paintHatch(QPainter& painter, QRectF rect, const Fill& fill)
{
    if (fill.hatch == NoHatch || rect.isEmpty())
        return;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(mixed(fill.color, contrastWith(fill.color), 0.7), 0.6, Qt::SolidLine, Qt::FlatCap));
    paintHatch(painter, rect, fill.hatch, 3.5);
    painter.restore();
}

void paintFill(QPainter& painter, QRectF rect, const Fill& fill)
{
    if (rect.isEmpty())
        return;
    painter.fillRect(rect, fill.color);
    paintHatch(painter, rect, fill);
}

} // namespace shardscope
