#include "core/engine/timeline.h"

#include "core/base/ranges.h"
#include "core/base/text.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

std::string channelTrackName(std::string_view channel)
{
    return fmt::format("pp: {}", channel);
}

constexpr int noPattern = -1;

/// "layers 0–3, 16–19"; of many chunks, only their number.
std::string describeLayers(const StagePlan& stage)
{
    constexpr std::size_t mostListed = 2;
    int layers = 0;
    std::vector<std::string> ranges;
    for (const ChunkPlan& chunk : stage.chunks) {
        layers += chunk.layers;
        if (chunk.layers > 0)
            ranges.push_back(chunk.layers == 1
                                 ? std::to_string(chunk.firstLayer)
                                 : fmt::format("{}–{}", chunk.firstLayer, chunk.firstLayer + chunk.layers - 1));
    }
    if (ranges.empty() || ranges.size() > mostListed)
        return formatCount(layers, "layer");
    return fmt::format("{} {}", layers == 1 ? "layer" : "layers", joined(ranges, ", "));
}

class TimelineBuilder {
public:
    explicit TimelineBuilder(const Result& result) : m_result(result) {}

    Timeline build() &&
    {
        m_timeline.length = m_result.stepTime();
        m_timeline.isSynthetic = m_result.totals.isSynthetic;

        for (const StageSummary& rankClass : m_result.devices)
            m_timeline.devices.push_back(deviceLanes(rankClass));
        return std::move(m_timeline);
    }

private:
    DeviceLanes deviceLanes(const StageSummary& rankClass)
    {
        const int stage = rankClass.stage;
        DeviceLanes device{.name = "Stage " + m_result.nameOf(rankClass),
                           .detail = describeLayers(m_result.plan.stages[stage]),
                           .computation = {},
                           .communication = {}};
        if (m_result.scenario.strategy.hasPerStageDegrees())
            device.detail += fmt::format(", {}x{}, batch {}", std::max(1, rankClass.gpus / rankClass.tp), rankClass.tp,
                                         rankClass.microBatch);
        if (m_result.plan.stages[stage].layout.slowdown > 1)
            device.detail += ", slow GPU";
        const auto inLayers = [&](std::string name, bool compute) {
            return passTrack(std::move(name), rankClass, [&](const Pass& pass) { return layerSpans(pass, compute); });
        };
        const auto queued = [&](Queue queue) {
            return passTrack(std::string(keyOf(queue)), rankClass,
                             [&](const Pass& pass) { return queueSpans(pass, queue); });
        };
        addRow(device.computation, {inLayers("compute", true)});
        for (Track& track : device.computation.tracks)
            track.idlesOnlyForTransfers = true;
        if (m_result.scenario.stack.oneQueue) {
            std::vector tracks{inLayers({}, false), queued(Queue::Data)};
            for (Track& track : tracks)
                track.name = "comm.";
            addRow(device.communication, std::move(tracks));
        } else {
            addRow(device.communication, {inLayers(layerStreamName(), false)});
            addRow(device.communication, {queued(Queue::Tables)});
            addRow(device.communication, {queued(Queue::Data)});
        }
        std::vector<Track> links;
        for (const Channel& channel : m_result.step.channels) {
            if (channel.touches(stage))
                links.push_back(channelTrack(channel, channel.nameAt(stage)));
        }
        addRow(device.communication, std::move(links));
        addRow(device.communication, {queued(Queue::ToHost), queued(Queue::FromHost)});
        return device;
    }

    /// The kinds of parallelism that communicate inside a layer share a stream.
    std::string layerStreamName() const
    {
        const Strategy& strategy = m_result.scenario.strategy;
        std::vector<std::string> kinds;
        for (const auto& [degree, name] :
             {std::pair(strategy.tp, "tp"), std::pair(strategy.cp, "cp"), std::pair(strategy.ep, "ep")}) {
            if (degree > 1)
                kinds.emplace_back(name);
        }
        return kinds.empty() ? "tp" : joined(kinds, "/");
    }

    static void addRow(Lane& lane, std::vector<Track> tracks)
    {
        std::erase_if(tracks, [](const Track& track) { return track.clips.empty(); });
        for (Track& track : tracks) {
            track.row = lane.rows;
            lane.tracks.push_back(std::move(track));
        }
        lane.rows += tracks.empty() ? 0 : 1;
    }

    template <class SpansOf>
    Track passTrack(std::string name, const StageSummary& rankClass, SpansOf spansOf)
    {
        const int stage = rankClass.stage;
        const std::optional<StepMix>& mix = m_result.plan.mix;
        std::vector<int> patterns;
        for (const Pass& pass : m_result.passesOf(rankClass)) {
            const bool isRun = pass.kind != PassKind::Decode || m_result.plan.newTokens > 1;
            patterns.push_back(isRun ? addPattern(mix ? kindOf(*mix) : pass.kind, pass.chunk, spansOf(pass))
                                     : noPattern);
            if (patterns.back() != noPattern)
                m_timeline.patterns.back().partner = pass.partner;
        }
        Track track{.name = std::move(name), .row = 0, .clips = {}};
        const std::vector<PassRun>& runs = m_result.step.runs[stage];
        if (patterns.front() != noPattern)
            track.clips.reserve(runs.size());
        std::map<std::pair<int, int>, int> byLead;
        for (const PassRun& run : runs) {
            if (patterns[run.pass] == noPattern)
                continue;
            Clip& clip = track.clips.emplace_back();
            clip.start = run.start;
            clip.pattern =
                run.forwardLead == 0 ? patterns[run.pass] : withLead(patterns[run.pass], run.forwardLead, byLead);
            clip.microBatch = run.microBatch;
        }
        return track;
    }

    /// A paired pass has a pattern for each distance between its two micro-batches.
    int withLead(int pattern, int lead, std::map<std::pair<int, int>, int>& known)
    {
        std::vector<Pattern>& patterns = m_timeline.patterns;
        const auto [entry, isNew] = known.try_emplace({pattern, lead}, static_cast<int>(patterns.size()));
        if (isNew) {
            patterns.push_back(patterns[pattern]);
            patterns.back().forwardLead = lead;
        }
        return entry->second;
    }

    Track channelTrack(const Channel& channel, std::string_view name)
    {
        Track track{.name = channelTrackName(name), .row = 0, .clips = {}};
        track.sender = static_cast<int>(std::ranges::find(m_result.devices, channel.from, &StageSummary::stage) -
                                        m_result.devices.begin());
        const bool forward = channel.payload != Payload::Gradients;
        // Nearly all are of one size.
        std::vector<std::pair<Duration, int>> patterns;
        track.clips.reserve(channel.transfers.size());
        for (const SendRun& run : channel.transfers) {
            auto known = std::ranges::find(patterns, run.time.length(), &std::pair<Duration, int>::first);
            if (known == patterns.end()) {
                const Operation send{name, TimeCategory::SendRecv, forward ? Role::Forward : Role::Backward,
                                     Send{run.bytes}};
                known = patterns.emplace(known, run.time.length(),
                                         addPattern(forward ? PassKind::Forward : PassKind::Backward, 0,
                                                    {spanOf(send, {Duration::zero(), run.time.length()}, noLayer)}));
            }
            Clip& clip = track.clips.emplace_back();
            clip.start = run.time.start;
            clip.pattern = known->second;
            clip.microBatch = run.microBatch;
        }
        return track;
    }

    std::vector<Span> queueSpans(const Pass& pass, Queue queue)
    {
        return mapped(pass.transfers[queue], [&](const QueuedTransfer& transfer) {
            return spanOf(transfer.operation, transfer.time, transfer.layer);
        });
    }

    std::vector<Span> layerSpans(const Pass& pass, bool compute)
    {
        // Counted first: growing such a long list takes longer than filling it.
        std::size_t count = 0;
        for (const PlacedLayer& layer : pass.layers)
            count += 1 + std::ranges::count_if(layer.operations->operations, [compute](const TimedOperation& timed) {
                         return isCompute(timed.operation.kind) == compute;
                     });
        std::vector<Span> spans;
        spans.reserve(count);
        for (const PlacedLayer& layer : pass.layers) {
            Role role = Role::Forward;
            for (const auto& [operation, time] : layer.operations->operations) {
                role = operation.role;
                if (isCompute(operation.kind) == compute)
                    spans.push_back(spanOf(operation, time.shifted(layer.start),
                                           role == Role::Forward ? layer.pairedNumber : layer.number));
            }
            if (const Duration end = layer.start + layer.operations->length;
                compute && layer.slowedBy > Duration::zero())
                spans.push_back(
                    spanOf({labelOf(Wait::Overlap), TimeCategory::OtherCompute, role, Idle{0, Wait::Overlap}},
                           {end, end + layer.slowedBy}, layer.number));
        }
        return spans;
    }

    Span spanOf(const Operation& operation, Interval time, int layer)
    {
        Span span{.time = time,
                  .flops = 0,
                  .bytes = 0,
                  .name = nameIndex(operation.name),
                  .layer = layer,
                  .kind = operation.kind,
                  .role = operation.role};
        std::visit(Overloaded{[&](const Matmul& gemm) { span.flops = operation.share * flopsOf(gemm); },
                              [&](const FusedAttention& attention) { span.flops = attention.flops; },
                              [&](const Scan& scan) { span.flops = operation.share * flopsOf(scan); },
                              [](const Measured&) {}, [](const Idle&) {},
                              [&](const auto& traffic) { span.bytes = operation.share * traffic.bytes; }},
                   operation.work);
        return span;
    }

    int addPattern(PassKind kind, int chunk, std::vector<Span> spans)
    {
        if (spans.empty())
            return noPattern;
        CategoryTimes busy;
        for (const Span& span : spans)
            busy[span.kind] += span.time.length();
        m_timeline.patterns.push_back(
            {kind, chunk, static_cast<int>(m_result.plan.stages.front().chunks.size()), std::move(spans), busy});
        return static_cast<int>(m_timeline.patterns.size()) - 1;
    }

    int nameIndex(std::string_view name)
    {
        std::vector<std::string>& names = m_timeline.names;
        const auto index = std::ranges::find(names, name) - names.begin();
        if (index == std::ssize(names))
            names.emplace_back(name);
        return static_cast<int>(index);
    }

    const Result& m_result;
    Timeline m_timeline;
};

template <class Item, class TimeOf>
std::span<const Item> reachingInto(const std::vector<Item>& items, Interval view, TimeOf timeOf)
{
    const auto first =
        std::ranges::partition_point(items, [&](const Item& item) { return timeOf(item).end <= view.start; });
    const auto last =
        std::partition_point(first, items.end(), [&](const Item& item) { return timeOf(item).start < view.end; });
    return {first, last};
}

} // namespace

Timeline timelineOf(const Result& result)
{
    return TimelineBuilder(result).build();
}

std::optional<Wait> waitNamed(std::string_view spanName)
{
    for (const Wait wait : allOf<Wait>()) {
        if (labelOf(wait) == spanName)
            return wait;
    }
    return std::nullopt;
}

bool receivesFromStage(const Track& track)
{
    return std::ranges::any_of(
        allOf<Payload>(), [&](Payload payload) { return track.name == channelTrackName(traitsOf(payload).receiving); });
}

void append(Timeline& timeline, const Timeline& more, Duration delay)
{
    const auto firstDevice = static_cast<int>(timeline.devices.size());
    const auto firstName = static_cast<int>(timeline.names.size());
    const auto firstPattern = static_cast<int>(timeline.patterns.size());
    append(timeline.names, more.names);
    for (const Pattern& pattern : more.patterns) {
        for (Span& span : timeline.patterns.emplace_back(pattern).spans)
            span.name += firstName;
    }
    for (const DeviceLanes& original : more.devices) {
        DeviceLanes& device = timeline.devices.emplace_back(original);
        for (Lane* lane : {&device.computation, &device.communication}) {
            for (Track& track : lane->tracks) {
                if (track.sender)
                    *track.sender += firstDevice;
                for (Clip& clip : track.clips)
                    clip = {clip.start + delay, clip.pattern + firstPattern, clip.microBatch};
            }
        }
    }
    timeline.length = std::max(timeline.length, more.length + delay);

    timeline.isSynthetic = timeline.isSynthetic || more.isSynthetic;
}

Timeline emptyLanesOf(const Timeline& timeline)
{
    Timeline empty{.names = timeline.names, .patterns = {}, .devices = {}, .length = timeline.length};
    for (const DeviceLanes& device : timeline.devices) {
        DeviceLanes& copy = empty.devices.emplace_back();
        copy.name = device.name;
        copy.heading = device.heading;
        for (const auto lane : {&DeviceLanes::computation, &DeviceLanes::communication}) {
            (copy.*lane).rows = (device.*lane).rows;
            for (const Track& track : (device.*lane).tracks)
                (copy.*lane).tracks.push_back({track.name, track.row, {}, track.knowsPasses});
        }
    }
    return empty;
}

std::span<const Clip> clipsIn(const Timeline& timeline, const Track& track, Interval view)
{
    return reachingInto(track.clips, view, [&](const Clip& clip) { return timeline.extentOf(clip); });
}

std::span<const Span> spansIn(const Timeline& timeline, const Clip& clip, Interval view)
{
    return reachingInto(timeline.patterns[clip.pattern].spans, view.shifted(-clip.start),
                        [](const Span& span) { return span.time; });
}

} // namespace shardscope
