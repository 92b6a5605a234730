#include "core/step/memory_over_time.h"

#include <cmath>

namespace shardscope {

MemoryOverTime::MemoryOverTime(const Result& result, const StageSummary& device)
    : m_device(device),
      m_fixed(device.memoryTerms.fullest == Moment::MostActivations
                  ? device.memory
                  : device.memoryTerms.moments[Moment::MostActivations]),
      m_points{Point{}}
{
    const MemoryTerms& terms = device.memoryTerms;
    if (!result.plan.isForwardOnly) {
        for (std::size_t chunk = 0; chunk < terms.held.size(); ++chunk) {
            m_fixed[MemoryUse::Activations] -= terms.held[chunk] * terms.stored[chunk].activationBytes;
            m_fixed[MemoryUse::Logits] -= terms.held[chunk] * terms.stored[chunk].logitBytes;
        }
        for (const PassRun& run : result.step.runs[device.stage])
            follow(result.passesOf(device)[run.pass], run.start, result.plan);
    }
    hold(result.stepTime());
}

void MemoryOverTime::hold(Duration time, int chunk, int change)
{
    const Point& last = m_points.back();
    const Stored& stored = m_device.memoryTerms.stored[chunk];
    m_points.push_back({time, last.activationBytes + change * stored.activationBytes,
                        last.logitBytes + change * stored.logitBytes, last.moment});
}

void MemoryOverTime::follow(const Pass& pass, Duration start, const Plan& plan)
{
    if (pass.kind == PassKind::Update && m_device.memoryTerms.moments[Moment::Update].total() > 0) {
        hold(start);
        m_points.push_back({.time = start, .moment = Moment::Update});
    }
    if (!hasMicroBatch(pass.kind))
        return;
    const Slot slot{pass.kind, pass.chunk, pass.partner};
    hold(start);
    if (slot.runsForward())
        hold(start + pass.length / (slot.runsWeightGradient() ? 2 : 1), slot.chunk, 1);
    if (slot.runsWeightGradient())
        hold(start + pass.length, slot.backwardChunk(), -1);
    // Such a pair frees as it stores, so there is no hump in its middle.
    if (pass.kind == PassKind::Paired && plan.pairsForExperts)
        m_points.erase(m_points.end() - 2);
    if (slot.runsWeightGradient() && plan.freesGradients)
        m_points.back().moment = Moment::BackwardEnds;
}

MemoryBytes MemoryOverTime::bytesAt(const Point& point) const
{
    if (const MemoryTerms& terms = m_device.memoryTerms; point.moment != Moment::MostActivations)
        return point.moment == terms.fullest ? m_device.memory : terms.moments[point.moment];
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
    if (last.moment == Moment::MostActivations && next->moment == last.moment)
        return bytesAt(Point{time, std::lerp(last.activationBytes, next->activationBytes, share),
                             std::lerp(last.logitBytes, next->logitBytes, share)});
    MemoryBytes bytes = bytesAt(last);
    const MemoryBytes later = bytesAt(*next);
    for (const MemoryUse use : allOf<MemoryUse>())
        bytes[use] = std::round(std::lerp(bytes[use], later[use], share));
    return bytes;
}

MemoryBytes MemoryOverTime::peakIn(Interval time) const
{
    MemoryBytes peak = std::ranges::max(bytesAt(time.start), bytesAt(time.end), {}, &MemoryBytes::total);
    const auto first = std::ranges::lower_bound(m_points, time.start, {}, &Point::time);
    const auto end = std::ranges::upper_bound(m_points, time.end, {}, &Point::time);
    const auto fullest =
        std::ranges::max_element(first, end, {}, [this](const Point& point) { return bytesAt(point).total(); });
    return fullest == end ? peak : std::ranges::max(peak, bytesAt(*fullest), {}, &MemoryBytes::total);
}

} // namespace shardscope
