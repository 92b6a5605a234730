#pragma once

#include "core/step/level_of_detail.h"

#include <QRectF>

namespace shardscope {

inline constexpr Duration shortestTimelineView = std::chrono::microseconds(1);

/// The part of a timeline on show.
struct TimelineWindow {
    Interval time;
    int firstDevice = 0;
    int devices = 0;
    bool hidesCommunication = false;

    /// Among more devices, a communication lane would be a pixel or two high.
    bool showsCommunication() const { return !hidesCommunication && devices <= 24; }

    bool shows(int device) const { return device >= firstDevice && device < firstDevice + devices; }
    bool operator==(const TimelineWindow&) const = default;
};

TimelineWindow wholeOf(const Timeline& timeline);

/// Moved and cut to lie within `whole`, keeping its size where it can.
TimelineWindow clampedTo(const TimelineWindow& whole, TimelineWindow window);

/// Where a timeline's devices, tracks and instants lie in a rectangle.
class TimelineLayout {
public:
    TimelineLayout(const Timeline& timeline, TimelineWindow window, QRectF plot);

    const TimelineWindow& window() const { return m_window; }
    QRectF plot() const { return m_plot; }
    double deviceHeight() const { return m_deviceHeight; }

    double xOf(Duration time) const;
    Duration timeAt(double x) const;

    /// The width of a pixel. Thin lanes get coarser ones: their detail could not be seen.
    Duration pixel() const;
    /// The same, but for passes it goes by the track alone, so that a schedule looks the same in any stack.
    Duration pixel(const Track& track, Grain grain) const;

    /// Those of a device's lanes that are on show.
    std::vector<const Lane*> lanesOf(int device) const;

    /// Of no height unless the device begins a section.
    QRectF headingRect(int device) const;
    QRectF computationRect(int device) const;
    QRectF communicationRect(int device) const;
    QRectF trackRect(int device, const Lane& lane, const Track& track) const;

    /// Its tracks are counted as by trackOf. A hidden lane's are on the computation's.
    QRectF trackRect(int device, int track) const;
    /// `time` along `row`, cut to the plot.
    QRectF rectOf(Interval time, QRectF row) const;

    std::optional<int> deviceAt(double y) const;

private:
    const Timeline* m_timeline;
    TimelineWindow m_window;
    QRectF m_plot;
    std::vector<double> m_tops; ///< of the devices on show, below their headings
    double m_headingHeight = 0;
    double m_deviceHeight = 0;
    double m_gap = 0;
    double m_computationHeight = 0;
    double m_communicationHeight = 0;
};

} // namespace shardscope
