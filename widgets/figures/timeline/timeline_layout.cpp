#include "widgets/figures/timeline/timeline_layout.h"

#include "core/base/ranges.h"
#include "core/step/critical_path.h"

namespace shardscope {
namespace {

constexpr double tallestDevice = 170;
constexpr double usualHeadingHeight = 17;
constexpr double thinnestRow = 3;
constexpr double communicationShare = 0.46;
constexpr double tallestCommunicationRow = 22;
/// A row of communication gets the room for its name, if that leaves the passes room for their numbers.
constexpr double namedRowHeight = 10;
constexpr double numberedRowHeight = 12;

double communicationHeightOf(std::span<const DeviceLanes> devices, double room)
{
    const auto mostRows = [&](Lane DeviceLanes::* lane) {
        return std::ranges::max(mapped(devices, [&](const DeviceLanes& device) { return (device.*lane).rows; }));
    };
    const int rows = mostRows(&DeviceLanes::communication);
    const double usual = std::min(communicationShare * room, rows * tallestCommunicationRow);
    const double named =
        std::min(rows * namedRowHeight, room - mostRows(&DeviceLanes::computation) * numberedRowHeight);
    return named >= 0.8 * rows * namedRowHeight ? std::max(usual, named) : usual;
}

} // namespace

TimelineWindow wholeOf(const Timeline& timeline)
{
    return {.time = {Duration::zero(), timeline.length},
            .firstDevice = 0,
            .devices = static_cast<int>(timeline.devices.size())};
}

TimelineWindow clampedTo(const TimelineWindow& whole, TimelineWindow window)
{
    const Duration length = std::min(std::max(window.time.length(), shortestTimelineView), whole.time.end);
    const Duration start = std::clamp(window.time.start, Duration::zero(), whole.time.end - length);
    const int devices = std::clamp(window.devices, 1, whole.devices);
    return {.time = {start, start + length},
            .firstDevice = std::clamp(window.firstDevice, 0, whole.devices - devices),
            .devices = devices,
            .hidesCommunication = window.hidesCommunication};
}

TimelineLayout::TimelineLayout(const Timeline& timeline, TimelineWindow window, QRectF plot)
    : m_timeline(&timeline), m_window(window), m_plot(plot)
{
    const std::span shown = std::span(timeline.devices).subspan(window.firstDevice, window.devices);
    const auto headings = static_cast<double>(
        std::ranges::count_if(shown, [](const DeviceLanes& device) { return !device.heading.empty(); }));
    m_headingHeight = std::min(usualHeadingHeight, plot.height() / (2 * headings + 1));
    m_deviceHeight = std::min((plot.height() - headings * m_headingHeight) / window.devices, tallestDevice);
    m_gap = std::min(8.0, 0.12 * m_deviceHeight);
    m_communicationHeight = window.showsCommunication() ? communicationHeightOf(shown, m_deviceHeight - m_gap) : 0;
    m_computationHeight = m_deviceHeight - m_gap - m_communicationHeight;

    const double height = m_deviceHeight * window.devices + headings * m_headingHeight;
    m_plot.setTop(plot.bottom() - (plot.height() + height) / 2);
    m_plot.setHeight(height);
    for (double top = m_plot.top(); const DeviceLanes& device : shown) {
        top += device.heading.empty() ? 0 : m_headingHeight;
        m_tops.push_back(top);
        top += m_deviceHeight;
    }
}

double TimelineLayout::xOf(Duration time) const
{
    return m_plot.left() + m_plot.width() * toSeconds(time - m_window.time.start) / toSeconds(m_window.time.length());
}

Duration TimelineLayout::timeAt(double x) const
{
    const double fraction = std::clamp((x - m_plot.left()) / m_plot.width(), 0.0, 1.0);
    return m_window.time.start + fromSeconds(fraction * toSeconds(m_window.time.length()));
}

Duration TimelineLayout::pixel(const Track& track, Grain grain) const
{
    if (grain == Grain::Spans)
        return pixel();
    // Passes that are too many to be drawn one by one look alike from one column to the next.
    constexpr double thinnestPassPx = 2;
    constexpr double foldedCoarseness = 6;
    const bool areFolded =
        thinnestPassPx * static_cast<double>(clipsIn(*m_timeline, track, m_window.time).size()) > m_plot.width();
    return fromSeconds(std::min(1.0, (areFolded ? foldedCoarseness : 1) / m_plot.width()) *
                       toSeconds(m_window.time.length()));
}

Duration TimelineLayout::pixel() const
{
    const double coarseness = std::max(1.0, m_window.devices / (m_window.showsCommunication() ? 7.0 : 10.0));
    return fromSeconds(std::min(1.0, coarseness / m_plot.width()) * toSeconds(m_window.time.length()));
}

std::vector<const Lane*> TimelineLayout::lanesOf(int device) const
{
    const DeviceLanes& lanes = m_timeline->devices[device];
    if (!m_window.showsCommunication())
        return {&lanes.computation};
    return {&lanes.computation, &lanes.communication};
}

QRectF TimelineLayout::headingRect(int device) const
{
    const double height = m_timeline->devices[device].heading.empty() ? 0 : m_headingHeight;
    return {m_plot.left(), m_tops[device - m_window.firstDevice] - height, m_plot.width(), height};
}

QRectF TimelineLayout::computationRect(int device) const
{
    return {m_plot.left(), m_tops[device - m_window.firstDevice] + m_gap / 2, m_plot.width(), m_computationHeight};
}

QRectF TimelineLayout::communicationRect(int device) const
{
    const QRectF above = computationRect(device);
    return {above.left(), above.bottom() + m_gap / 4, above.width(), m_communicationHeight};
}

QRectF TimelineLayout::trackRect(int device, const Lane& lane, const Track& track) const
{
    const QRectF whole =
        &lane == &m_timeline->devices[device].computation ? computationRect(device) : communicationRect(device);
    const double height = whole.height() / lane.rows;
    return height < thinnestRow ? whole : QRectF(whole.left(), whole.top() + track.row * height, whole.width(), height);
}

QRectF TimelineLayout::trackRect(int device, int track) const
{
    const DeviceLanes& lanes = m_timeline->devices[device];
    const bool computes = track < std::ssize(lanes.computation.tracks);
    if (!computes && !m_window.showsCommunication())
        return computationRect(device);
    return trackRect(device, computes ? lanes.computation : lanes.communication, trackOf(lanes, track));
}

QRectF TimelineLayout::rectOf(Interval time, QRectF row) const
{
    row.setLeft(xOf(std::clamp(time.start, m_window.time.start, m_window.time.end)));
    row.setRight(xOf(std::clamp(time.end, m_window.time.start, m_window.time.end)));
    return row;
}

std::optional<int> TimelineLayout::deviceAt(double y) const
{
    const auto below = std::ranges::upper_bound(m_tops, y);
    if (below == m_tops.begin() || y >= *std::prev(below) + m_deviceHeight)
        return std::nullopt;
    return m_window.firstDevice + static_cast<int>(below - m_tops.begin()) - 1;
}

} // namespace shardscope
