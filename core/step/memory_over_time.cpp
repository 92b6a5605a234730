#include "core/step/memory_over_time.h"

#include <cmath>

namespace shardscope {

MemoryOverTime::MemoryOverTime(const Result& result, const StageSummary& device)
    : m_device(device), m_fixed(device.memory), m_points{Point{}}
{
    const MemoryTerms& terms = device.memoryTerms;
    const auto hold = [&](Duration time, int chunk, int change) {
        const Point& last = m_points.back();
        m_points.push_back({time, last.activationBytes + change * terms.stored[chunk].activationBytes,
                            last.logitBytes + change * terms.stored[chunk].logitBytes});
    };
    if (!result.plan.isForwardOnly) {
        for (std::size_t chunk = 0; chunk < terms.held.size(); ++chunk) {
            m_fixed[MemoryUse::Activations] -= terms.held[chunk] * terms.stored[chunk].activationBytes;
            m_fixed[MemoryUse::Logits] -= terms.held[chunk] * terms.stored[chunk].logitBytes;
        }
        for (const PassRun& run : result.step.runs[device.stage]) {
            const Pass& pass = result.passesOf(device)[run.pass];
            const Slot slot{pass.kind, pass.chunk};
            if (!hasMicroBatch(pass.kind))
                continue;
            hold(run.start, 0, 0);
            if (slot.runsForward())
                hold(run.start + pass.length / (slot.runsWeightGradient() ? 2 : 1), slot.chunk, 1);
            if (slot.runsWeightGradient())
                hold(run.start + pass.length, slot.backwardChunk(), -1);
        }
    }
    hold(result.stepTime(), 0, 0);
}

MemoryBytes MemoryOverTime::bytesAt(const Point& point) const
{
    MemoryBytes bytes = m_fixed;
    bytes[MemoryUse::Activations] = std::max(0.0, std::round(bytes[MemoryUse::Activations] + point.activationBytes));
    bytes[MemoryUse::Logits] = std::max(0.0, std::round(bytes[MemoryUse::Logits] + point.logitBytes));
    return bytes;
}

MemoryBytes MemoryOverTime::bytesAt(Duration time) const
{
    time = std::max(time, Duration::zero());
    const auto next = std::ranges::upper_bound(m_points, time, {}, &Point::time);
    const Point& last = *std::prev(next);
    if (next == m_points.end())
        return bytesAt(last);
    const double share = toSeconds(time - last.time) / toSeconds(next->time - last.time);
    return bytesAt(Point{time, std::lerp(last.activationBytes, next->activationBytes, share),
                         std::lerp(last.logitBytes, next->logitBytes, share)});
}

MemoryBytes MemoryOverTime::peakIn(Interval time) const
{
    MemoryBytes peak = std::ranges::max(bytesAt(time.start), bytesAt(time.end), {}, &MemoryBytes::total);
    const auto first = std::ranges::lower_bound(m_points, time.start, {}, &Point::time);
    const auto end = std::ranges::upper_bound(m_points, time.end, {}, &Point::time);
    const auto fullest = std::ranges::max_element(
        first, end, {}, [](const Point& point) { return point.activationBytes + point.logitBytes; });
    return fullest == end ? peak : std::ranges::max(peak, bytesAt(*fullest), {}, &MemoryBytes::total);
}

} // namespace shardscope
