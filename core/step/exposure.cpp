#include "core/step/exposure.h"

namespace shardscope {

ExposureProbe::ExposureProbe(const Timeline& timeline, const DeviceLanes& device, const Track& track, Duration pixel)
    : m_timeline(timeline), m_device(device), m_track(track), m_pixel(std::max(pixel, Duration(1)))
{
}

bool ExposureProbe::isBusy(const Track& track, Duration moment) const
{
    const Interval instant{moment, moment + Duration(1)};
    const std::span<const Clip> clips = clipsIn(m_timeline, track, instant);
    return !clips.empty() && !spansIn(m_timeline, clips.front(), instant).empty();
}

bool ExposureProbe::isBusy(const Lane& lane, Duration moment) const
{
    return std::ranges::any_of(lane.tracks, [&](const Track& track) { return isBusy(track, moment); });
}

Duration ExposureProbe::exposedIn(const Slice& slice)
{
    const double idleSeconds = toSeconds(slice.time.length() - slice.busy.total());
    if (idleSeconds <= 0)
        return {};
    constexpr int enoughIdleMoments = 12;
    const std::int64_t moments = std::clamp<std::int64_t>(3 * (slice.time.length() / m_pixel), 4, 256);
    int idle = 0;
    int exposed = 0;
    for (std::int64_t count = 0; count < moments && idle < enoughIdleMoments; ++count) {
        const double phase = static_cast<double>(m_random()) / std::minstd_rand::modulus;
        const Duration moment = slice.time.start + fromSeconds(phase * toSeconds(slice.time.length()));
        if (isBusy(m_track, moment))
            continue;
        ++idle;
        exposed += isBusy(m_device.communication, moment) && !isBusy(m_device.computation, moment) ? 1 : 0;
    }
    if (idle > 0)
        m_exposedShare = 1.0 * exposed / idle;
    return fromSeconds(m_exposedShare * idleSeconds);
}

} // namespace shardscope
