#include "widgets/figures/timeline/band_painter.h"

#include <numeric>

namespace shardscope {
namespace {

/// A band of fewer steps than this would be far off if it were only rounded.
constexpr double thinnestRounded = 4;

/// In a lower row, most pixels would be mixtures that the legend does not have.
constexpr int lowestBlendedPixels = 12;
/// Rows of computation are that low only among dozens of stages, where finer columns would cost most of a frame.
constexpr double widestDealtColumn = 16;

} // namespace

BandPainter::BandPainter(RectPainter& rects, std::vector<Fill> fills, bool centred)
    : m_rects(rects),
      m_fills(std::move(fills)),
      m_isCentred(centred),
      m_shares(m_fills.size() + 1),
      m_owed(m_fills.size() + 1),
      m_levels(m_fills.size() + 1)
{
}

void BandPainter::paint(QRectF rect, std::span<const double> shares)
{
    const double grain = m_rects.grain();
    const auto snapped = [grain](double at) { return std::round(at / grain) * grain; };
    const double busy = std::accumulate(shares.begin(), shares.end(), 0.0);
    const int levels = std::max(1, qRound((snapped(rect.bottom()) - snapped(rect.top())) / grain));
    rect.setCoords(snapped(rect.left()), snapped(rect.bottom()) - levels * grain, snapped(rect.right()),
                   snapped(rect.bottom()));
    if (busy <= 0 || rect.width() < grain / 2)
        return;
    std::ranges::transform(shares, m_shares.begin(),
                           [scale = 1 / std::max(1.0, busy)](double share) { return share * scale; });
    m_shares.back() = std::max(0.0, 1 - busy);

    if (m_isCentred)
        rect.translate(0, -std::floor(std::max(0.0, m_shares.back() * levels - 1) / 2) * grain);
    if (m_rects.isOnPixels() && levels >= lowestBlendedPixels) {
        blend(rect, levels);
        return;
    }

    m_present.clear();
    for (std::size_t band = 0; band < m_shares.size(); ++band) {
        m_levels[band] = 0;
        if (m_shares[band] > 0)
            m_present.push_back(band);
    }

    // Columns that come out alike are filled as one, which leaves room for a hatch and keeps a file small.
    const bool hasThinBand =
        std::ranges::any_of(m_shares, [&](double share) { return share > 0 && share * levels < thinnestRounded; });
    const double usualWidth = std::max(grain, !m_rects.isOnPixels() ? 1.0 : m_isCentred ? 2.0 : widestDealtColumn);
    const int columns = hasThinBand ? std::max(1, qRound(rect.width() / usualWidth)) : 1;
    QRectF run(rect.topLeft(), rect.bottomLeft());
    for (int column = 0; column < columns; ++column) {
        deal(levels);
        if (column > 0 && m_levels != m_runLevels) {
            fill(run, m_runLevels);
            run.setLeft(run.right());
        }
        m_runLevels = m_levels;
        run.setRight(rect.left() + rect.width() * (column + 1) / columns);
    }
    fill(run, m_runLevels);
}

/// From the top down, so that a band's last, partly covered row of pixels lies over the band above.
void BandPainter::blend(QRectF rect, int levels)
{
    const auto rowsOf = [&](double from, double to) {
        return QRectF(rect.left(), rect.bottom() - to * m_rects.grain(), rect.width(), (to - from) * m_rects.grain());
    };
    double top = (1 - m_shares.back()) * levels;
    for (std::size_t band = m_fills.size(); band-- > 0;) {
        if (m_shares[band] <= 0)
            continue;
        const double bottom = std::max(0.0, top - m_shares[band] * levels);
        const double lastRow = std::floor(top);
        const double below = std::max(0.0, bottom - lastRow);
        QColor tint = m_fills[band].color;
        tint.setAlphaF(static_cast<float>((top - lastRow - below) / (1 - below)));
        m_rects.fillSnapped(rowsOf(std::floor(bottom), lastRow), m_fills[band]);
        m_rects.fillSnapped(rowsOf(lastRow, lastRow + 1), Fill{tint});
        top = bottom;
    }
}

void BandPainter::deal(int levels)
{
    int spare = levels;
    for (const std::size_t band : m_present) {
        const double exact = m_shares[band] * levels;
        m_levels[band] = static_cast<int>(exact);
        m_owed[band] = exact - m_levels[band] + (exact < thinnestRounded ? m_owed[band] : 0);
        spare -= m_levels[band];
    }
    for (; spare > 0; --spare) {
        const std::size_t neediest = std::ranges::max(m_present, {}, [this](std::size_t band) { return m_owed[band]; });
        ++m_levels[neediest];
        --m_owed[neediest];
    }
}

void BandPainter::fill(QRectF rect, std::span<const int> levels)
{
    double bottom = rect.bottom();
    for (const std::size_t band : m_present) {
        if (band == m_fills.size() || levels[band] == 0)
            continue;
        const double height = levels[band] * m_rects.grain();
        m_rects.fillSnapped(QRectF(rect.left(), bottom - height, rect.width(), height), m_fills[band]);
        bottom -= height;
    }
}

} // namespace shardscope
