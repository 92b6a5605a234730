#pragma once

#include "core/engine/simulator.h"

namespace shardscope {

/// One device's memory over the step. A forward pass stores its activations at an even pace, and the pass that
/// completes their gradients frees them likewise. All else stays as at the peak, as a caching allocator keeps it, but
/// for gradients that are freed after each step and the room that an unfused update needs.
class MemoryOverTime {
public:
    struct Point {
        Duration time{};
        double activationBytes = 0; ///< of the micro-batches in flight
        double logitBytes = 0;
        Moment moment = Moment::MostActivations; ///< that all else is as at
    };

    MemoryOverTime(const Result& result, const StageSummary& device);

    const StageSummary& device() const { return m_device; }
    /// Where the pace changes, from the start of the step to its end.
    std::span<const Point> points() const { return m_points; }

    MemoryBytes bytesAt(const Point& point) const;
    MemoryBytes bytesAt(Duration time) const;
    /// At the fullest moment of that stretch.
    MemoryBytes peakIn(Interval time) const;

private:
    /// Adds a point at which the chunk holds `change` more micro-batches than at the last.
    void hold(Duration time, int chunk = 0, int change = 0);
    void follow(const Pass& pass, Duration start, const Plan& plan);

    StageSummary m_device;
    MemoryBytes m_fixed;
    std::vector<Point> m_points;
};

} // namespace shardscope
