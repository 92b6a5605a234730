#pragma once

#include "widgets/canvas/rect_painter.h"

#include <span>

namespace shardscope {

/// Draws the folded stretches of one row, from left to right, as bands whose heights are shares of the time. A band
/// too thin to draw is neither widened nor lost. In a tall row it tints its pixel. In a low one, what rounding owes it
/// is carried on until it amounts to a pixel, so its area is right at any height.
class BandPainter {
public:
    /// There is a band for each fill, from the bottom up. In a stack of thin rows they are `centred`, or a thin one
    /// would seem to belong to the row below.
    BandPainter(RectPainter& rects, std::vector<Fill> fills, bool centred);

    const Fill& fillOf(std::size_t band) const { return m_fills[band]; }

    /// What `shares` leave of 1 is idle, and stays empty. More than 1 is scaled down.
    void paint(QRectF rect, std::span<const double> shares);

private:
    void blend(QRectF rect, int levels);
    /// Into m_levels.
    void deal(int levels);
    void fill(QRectF rect, std::span<const int> levels);

    RectPainter& m_rects;
    std::vector<Fill> m_fills;
    bool m_isCentred;
    // These have a last entry for the idle time.
    std::vector<double> m_shares;
    std::vector<std::size_t> m_present; ///< the few bands that have a share
    std::vector<double> m_owed;
    std::vector<int> m_levels;
    std::vector<int> m_runLevels;
};

} // namespace shardscope
