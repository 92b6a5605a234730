#include "core/base/ranges.h"
#include "core/formats/chrome/chrome_trace.h"
#include "core/syntax/json_writing.h"

#include <fmt/format.h>

#include <ostream>

namespace shardscope {

namespace {

/// The halves of a paired pass have micro-batches of their own, so each is written as its own pass.
PassKind passOf(const Pattern& pattern, const Span& span)
{
    if (pattern.pass != PassKind::Paired)
        return pattern.pass;
    return span.role == Role::Forward ? PassKind::Forward : PassKind::Backward;
}

} // namespace

void writeChromeTrace(std::ostream& out, const Timeline& timeline)
{
    const auto microseconds = [](Duration time) { return static_cast<double>(time.count()) / 1e3; };
    std::vector<std::string> names = mapped(timeline.names, jsonLine);

    const char* separator = "";
    const auto event = [&]() -> std::ostream& { return out << std::exchange(separator, ",\n"); };
    const DeviceLanes* lastDevice = nullptr;
    const Track* lastTrack = nullptr;
    int process = -1;
    int thread = 0;

    out << fmt::format(R"({{"displayTimeUnit":"ms","otherData":{{"synthetic":{}}},"traceEvents":[)",
                       timeline.isSynthetic)
        << '\n';
    forEachSpan(
        timeline, {{}, timeline.length},
        [&](const DeviceLanes& device, const Track& track, const Clip& clip, const Span& span) {
            if (std::exchange(lastDevice, &device) != &device)
                event() << fmt::format(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})", ++process,
                                       jsonLine(device.name));
            if (std::exchange(lastTrack, &track) != &track)
                event() << fmt::format(R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
                                       process, ++thread, jsonLine(track.name));
            event() << fmt::format(R"({{"ph":"X","name":{},"cat":"{}","pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},)"
                                   R"("args":{{"role":"{}","pass":"{}","microbatch":{},"layer":{},"bytes":{:.0f}}}}})",
                                   names[span.name], keyOf(span.kind), process, thread,
                                   microseconds(clip.start + span.time.start), microseconds(span.time.length()),
                                   keyOf(span.role), keyOf(passOf(timeline.patterns[clip.pattern], span)),
                                   timeline.microBatchOf(clip, span), span.layer,
                                   isTransfer(span.kind) ? span.bytes : 0);
        });
    out << "\n]}\n";
}

} // namespace shardscope
