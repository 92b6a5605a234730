#pragma once

#include "core/tensors/sharding.h"
#include "widgets/theme/fills.h"

namespace shardscope {

/// Draws tensors as blocks, in which each of a few GPUs has a colour of its own.
class TensorBlocks {
public:
    /// It refers to all three.
    TensorBlocks(QPainter& painter, const Sharding& sharding, const Theme& theme);

    Fill fillOf(const ShownGpu& gpu) const;
    /// In the middle of `cell`. Among `others`, the longer side is always drawn longer.
    static QRectF placeOf(const ShardedTensor& tensor, std::span<const ShardedTensor* const> others, QRectF cell);

    /// The outline of the whole tensor, with the part that this GPU has.
    void paintPart(QRectF block, const ShardedTensor& tensor, const ShownGpu& gpu);
    /// With the parts of all the GPUs. A part that several have is in slanted bands of their colours.
    void paintWhole(QRectF block, const ShardedTensor& tensor);

private:
    std::vector<QRectF> partsOf(QRectF block, const ShardedTensor& tensor, const ShownGpu& gpu) const;
    void paintOutline(QRectF block, std::span<const QRectF> parts);

    QPainter& m_painter;
    const Sharding& m_sharding;
    const Theme& m_theme;
    int m_reach; ///< one more than the highest index among the GPUs
};

Fill fillOfUnheld(const Theme& theme);
/// For a term of a sum that is yet to be made.
Fill fillOfTerm(const QColor& color, const Theme& theme);

/// "Weights: 4096 × 14336, columns by tp. Each GPU has 4096 × 3584, 28.0 MiB."
QString describeTensor(const ShardedTensor& tensor);

} // namespace shardscope
