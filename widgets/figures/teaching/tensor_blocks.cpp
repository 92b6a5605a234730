#include "widgets/figures/teaching/tensor_blocks.h"

#include "widgets/theme/qt_text.h"

#include <QPainter>

namespace shardscope {
namespace {

/// Thinner ones could not be seen.
constexpr int mostPartsDrawn = 8;

double drawnLengthOf(const TensorSide& side)
{
    return std::min(side.size, side.own() * mostPartsDrawn);
}

/// The band of that index, among so many that slant across the rectangle.
QPolygonF slantedBand(QRectF rect, std::size_t index, std::size_t count)
{
    // Distances along the top and then down the right, and down the left and then along the bottom, from 0 to 2.
    const auto upper = [&](double way) {
        return rect.topLeft() + QPointF(std::min(way, 1.0) * rect.width(), std::max(way - 1, 0.0) * rect.height());
    };
    const auto lower = [&](double way) {
        return rect.topLeft() + QPointF(std::max(way - 1, 0.0) * rect.width(), std::min(way, 1.0) * rect.height());
    };
    const double from = 2.0 * static_cast<double>(index) / static_cast<double>(count);
    const double to = from + 2.0 / static_cast<double>(count);
    const double corner = std::clamp(1.0, from, to);
    return QPolygonF{upper(from), upper(corner), upper(to), lower(to), lower(corner), lower(from)};
}

} // namespace

TensorBlocks::TensorBlocks(QPainter& painter, const Sharding& sharding, const Theme& theme)
    : m_painter(painter),
      m_sharding(sharding),
      m_theme(theme),
      m_reach(std::ranges::max_element(sharding.gpus, {}, &ShownGpu::index)->index + 1)
{
}

Fill TensorBlocks::fillOf(const ShownGpu& gpu) const
{
    return {categoryColor(static_cast<int>(&gpu - m_sharding.gpus.data()), m_theme)};
}

QRectF TensorBlocks::placeOf(const ShardedTensor& tensor, std::span<const ShardedTensor* const> others, QRectF cell)
{
    const auto sidesOf = [](const ShardedTensor& one) {
        return QSizeF(std::sqrt(drawnLengthOf(one.columns)), std::sqrt(drawnLengthOf(one.rows)));
    };
    QSizeF longest;
    for (const ShardedTensor* other : others)
        longest = longest.expandedTo(sidesOf(*other));
    // In a low row, blocks of their true shape would be too narrow to show their cuts.
    const double stretch = std::clamp(44 / cell.height(), 1.0, 2.4);
    const double scale = std::min(cell.height() / longest.height(), 1.5 * cell.width() / longest.width() / stretch);
    const double across = std::min(stretch * scale, cell.width() / longest.width());
    QRectF block(0, 0, std::max(across * sidesOf(tensor).width(), 0.3 * across * longest.width()),
                 std::max(scale * sidesOf(tensor).height(), 0.5 * scale * longest.height()));
    block.moveCenter(cell.center());
    return block;
}

std::vector<QRectF> TensorBlocks::partsOf(QRectF block, const ShardedTensor& tensor, const ShownGpu& gpu) const
{
    std::vector<QRectF> parts;
    if (gpu.stage != tensor.stage)
        return parts;
    for (const SideShare& rows : sharesOf(tensor.rows, gpu.index, mostPartsDrawn, m_reach)) {
        for (const SideShare& columns : sharesOf(tensor.columns, gpu.index, mostPartsDrawn, m_reach))
            parts.emplace_back(block.left() + columns.from * block.width(), block.top() + rows.from * block.height(),
                               (columns.to - columns.from) * block.width(), (rows.to - rows.from) * block.height());
    }
    return parts;
}

void TensorBlocks::paintOutline(QRectF block, std::span<const QRectF> parts)
{
    m_painter.setBrush(Qt::NoBrush);
    m_painter.setPen(QPen(m_theme.text, 0.5));
    m_painter.drawRects(parts.data(), static_cast<int>(parts.size()));
    m_painter.setPen(QPen(m_theme.muted, 0.8));
    m_painter.drawRect(block);
}

void TensorBlocks::paintPart(QRectF block, const ShardedTensor& tensor, const ShownGpu& gpu)
{
    paintFill(m_painter, block, fillOfUnheld(m_theme));
    const std::vector<QRectF> parts = partsOf(block, tensor, gpu);
    for (const QRectF& part : parts)
        paintFill(m_painter, part, tensor.summands.empty() ? fillOf(gpu) : fillOfTerm(fillOf(gpu).color, m_theme));
    paintOutline(block, parts);
}

void TensorBlocks::paintWhole(QRectF block, const ShardedTensor& tensor)
{
    paintFill(m_painter, block, fillOfUnheld(m_theme));
    std::vector<QRectF> all;
    m_painter.setPen(Qt::NoPen);
    for (const ShownGpu& gpu : m_sharding.gpus) {
        const std::vector<QRectF> parts = partsOf(block, tensor, gpu);
        const auto isCopy = [&](const ShownGpu& other) { return partsOf(block, tensor, other) == parts; };
        const std::size_t earlier = std::count_if(m_sharding.gpus.data(), &gpu, isCopy);
        m_painter.setBrush(fillOf(gpu).color);
        for (const QRectF& part : parts)
            m_painter.drawPolygon(slantedBand(part, earlier, std::ranges::count_if(m_sharding.gpus, isCopy)));
        if (earlier == 0)
            append(all, parts);
    }
    paintOutline(block, all);
}

Fill fillOfUnheld(const Theme& theme)
{
    return {theme.faded(theme.muted, 0.1)};
}

Fill fillOfTerm(const QColor& color, const Theme& theme)
{
    return {theme.faded(color, 0.55), Falling};
}

QString describeTensor(const ShardedTensor& tensor)
{
    return QStringLiteral("%1: %2, %3.\nEach GPU has %4, %5.")
        .arg(toQt(tensor.name), toQt(describeShape(tensor.rows.size, tensor.columns.size)), toQt(describeCuts(tensor)),
             toQt(describeShape(tensor.rows.own(), tensor.columns.own())), toQt(formatBytes(tensor.ownBytes())));
}

} // namespace shardscope
