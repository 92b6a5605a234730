#pragma once

#include "core/tensors/sharding.h"
#include "widgets/canvas/stepped_figure.h"

namespace shardscope {

class TensorBlocks;

/// One layer on a few GPUs: a row for each, with its parts of one operation's tensors, and beside that what they store.
class ShardingFigure final : public SteppedFigure {
public:
    /// Null for an empty figure.
    explicit ShardingFigure(std::shared_ptr<const Sharding> sharding = nullptr) : m_sharding(std::move(sharding)) {}

    const std::shared_ptr<const Sharding>& sharding() const { return m_sharding; }

    int frameCount() const override { return m_sharding ? static_cast<int>(m_sharding->steps.size()) : 0; }
    QString titleOf(int frame) const override;

    QString title() const override { return QStringLiteral("Sharding"); }
    QString subtitle() const override;
    bool isEmpty() const override { return m_sharding == nullptr; }
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    FigureFlags shownFlags() const override;
    QSize exportSize() const override { return {900, static_cast<int>(exportHeightAt(900))}; }
    double exportHeightAt(double width) const override;

protected:
    QString sentenceOf(int frame) const override;
    Fill fillOfFrame(int frame, const Theme& theme) const override;
    void paintFrame(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    const ShardingStep& step() const { return m_sharding->steps[frame()]; }
    void paintOperation(QPainter& painter, QRectF area, TensorBlocks& blocks, const Theme& theme);
    /// `places` has the blocks of each GPU.
    void paintSigns(QPainter& painter, const std::vector<std::vector<QRectF>>& places, const Theme& theme) const;
    void paintStored(QPainter& painter, QRectF area, TensorBlocks& blocks, const Theme& theme);

    std::shared_ptr<const Sharding> m_sharding;
};

} // namespace shardscope
