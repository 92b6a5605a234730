#pragma once

#include "core/tensors/collective_play.h"
#include "widgets/canvas/stepped_figure.h"

namespace shardscope {

/// A column of pieces for each GPU, and arrows for those that have moved in one round.
class CollectiveFigure final : public SteppedFigure {
public:
    /// Null for an empty figure.
    explicit CollectiveFigure(std::shared_ptr<const CollectivePlay> play = nullptr) : m_play(std::move(play)) {}

    const std::shared_ptr<const CollectivePlay>& play() const { return m_play; }

    int frameCount() const override { return m_play ? static_cast<int>(m_play->rounds.size()) : 0; }
    QString titleOf(int frame) const override;

    QString title() const override;
    QString subtitle() const override;
    bool isEmpty() const override { return m_play == nullptr; }
    std::vector<LegendEntry> legend(const Theme& theme) const override;
    void writeCsv(std::ostream& out) const override;
    std::unique_ptr<Figure> copyForExport() const override;
    FigureFlags shownFlags() const override { return {{"--round", std::to_string(frame())}}; }
    QSize exportSize() const override { return {820, static_cast<int>(exportHeightAt(820))}; }
    double exportHeightAt(double width) const override;

protected:
    QString sentenceOf(int frame) const override;
    Fill fillOfFrame(int frame, const Theme& theme) const override;
    void paintFrame(QPainter& painter, QRectF area, const Theme& theme) override;

private:
    /// Where each GPU's column and each of its places lie.
    struct Grid {
        QRectF area;
        int ranks = 1;

        QRectF columnOf(int rank) const;
        QRectF cellOf(int rank, int place) const;
    };

    bool sums() const;
    bool isRing() const;
    QColor colorOfRank(int rank, const Theme& theme) const;
    void paintDomains(QPainter& painter, const Grid& grid, const Theme& theme) const;
    void paintPiece(QPainter& painter, QRectF cell, const Piece& piece, const Theme& theme);
    void paintMove(QPainter& painter, const Grid& grid, const PieceMove& move, const Theme& theme) const;
    QString describeTotals() const;

    std::shared_ptr<const CollectivePlay> m_play;
};

} // namespace shardscope
