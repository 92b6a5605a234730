#include "widgets/figures/timeline/minimap.h"

#include "core/step/critical_path.h"
#include "core/step/level_of_detail.h"
#include "widgets/canvas/rect_painter.h"

#include <QPainter>

namespace shardscope {
namespace {

constexpr double minimapOffset = 21;
constexpr double minimapHeight = 12;
/// Of more devices, so many are drawn, evenly spread.
constexpr int mostMinimapRows = 4;
constexpr double thinnestFrame = 5;

} // namespace

void Minimap::setTimeline(const Timeline* timeline, const Timeline* marked)
{
    m_timeline = timeline;
    m_marked = marked;
    m_rect = {};
    m_picture.forget();
}

Duration Minimap::timeAt(double x) const
{
    return fromSeconds(std::clamp((x - m_rect.left()) / m_rect.width(), 0.0, 1.0) * toSeconds(m_reach));
}

QRectF Minimap::rectOf(Interval time) const
{
    const double perSecond = m_rect.width() / toSeconds(m_reach);
    return {m_rect.left() + perSecond * toSeconds(time.start), m_rect.top(), perSecond * toSeconds(time.length()),
            m_rect.height()};
}

void Minimap::paint(QPainter& painter, QRectF plot, Duration reach, Interval shown, const Theme& theme)
{
    m_rect = QRectF(plot.left(), std::round(plot.bottom() + minimapOffset), plot.width(), minimapHeight);
    if (const bool isRescaled = std::exchange(m_reach, reach) != reach;
        std::exchange(m_theme, &theme) != &theme || isRescaled)
        m_picture.forget();
    m_picture.paint(painter, m_rect, theme.faded(theme.grid, 0.45),
                    [&](QPainter& beneath) { paintActivity(beneath, theme); });
    if (shown.length() >= reach)
        return;
    QRectF frame = rectOf(shown);
    const double lacking = std::max(0.0, thinnestFrame - frame.width());
    frame.adjust(-lacking / 2, -1, lacking / 2, 1);
    QColor wash = theme.accent;
    wash.setAlpha(70);
    painter.setBrush(wash);
    painter.setPen(QPen(theme.accent, 1.4));
    painter.drawRect(frame);
}

void Minimap::paintActivity(QPainter& painter, const Theme& theme) const
{
    const Duration pixel = m_reach / std::max(1, qRound(m_rect.width() / 2));
    RectPainter rects(painter);
    rects.beginBatch(m_rect);
    const auto devices = static_cast<int>(m_timeline->devices.size());
    const int rows = std::min(devices, mostMinimapRows);
    for (int row = 0; row < rows; ++row) {
        for (const Track& track : m_timeline->devices[row * (devices - 1) / std::max(1, rows - 1)].computation.tracks) {
            for (const Slice& slice : sliceTrack(*m_timeline, track, {{}, m_reach}, pixel, Grain::Passes)) {
                const double busy = toSeconds(slice.busy.total()) / std::max(toSeconds(slice.time.length()), 1e-9);
                const QRectF column = rectOf(slice.time);
                rects.fill(QRectF(column.left(), column.top() + row * minimapHeight / rows, column.width(),
                                  minimapHeight / rows),
                           theme.faded(theme.muted, 0.12 + 0.3 * std::min(1.0, busy)));
            }
        }
    }
    for (const DeviceLanes& device : m_marked != nullptr ? m_marked->devices : std::span<const DeviceLanes>()) {
        for (int track = 0; track < trackCountOf(device); ++track) {
            for (const Slice& slice :
                 sliceTrack(*m_marked, trackOf(device, track), {{}, m_reach}, pixel, Grain::Passes))
                rects.fill(rectOf(slice.time).adjusted(0, minimapHeight - 3, 0, 0), theme.text);
        }
    }
    rects.endBatch();
}

} // namespace shardscope
