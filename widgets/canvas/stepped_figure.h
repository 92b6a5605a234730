#pragma once

#include "widgets/canvas/figure.h"

namespace shardscope {

/// A figure that shows one of several frames, under a title and a sentence of that frame's own.
class SteppedFigure : public Figure {
public:
    virtual int frameCount() const = 0;
    int frame() const { return m_frame; }
    void setFrame(int frame) { m_frame = std::clamp(frame, 0, std::max(0, frameCount() - 1)); }
    virtual QString titleOf(int frame) const = 0;
    /// The one whose mark on the strip lay there in the last painting.
    std::optional<int> frameAt(QPointF position) const;

    QString describeAt(QPointF position) const final;
    std::array<AxisFreedom, 2> axisFreedom() const final { return {}; }

protected:
    virtual QString sentenceOf(int frame) const = 0;
    virtual Fill fillOfFrame(int frame, const Theme& theme) const = 0;
    virtual void paintFrame(QPainter& painter, QRectF area, const Theme& theme) = 0;

    /// Gives a part of this painting a tooltip.
    void addTip(QRectF place, QString text) { m_tips.emplace_back(place, std::move(text)); }

private:
    void paintData(QPainter& painter, QRectF area, const Theme& theme) final;

    int m_frame = 0;
    QRectF m_strip;
    std::vector<std::pair<QRectF, QString>> m_tips;
};

} // namespace shardscope
