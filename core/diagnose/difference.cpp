#include "core/diagnose/difference.h"

#include "core/base/text.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/step/uncertainty.h"

#include <fmt/format.h>

#include <cmath>

namespace shardscope {
namespace {

using PartTimes = EnumArray<StepPart, Duration>;

/// Below this share of the step a difference is not worth a word.
constexpr double negligibleShare = 0.005;

StepPart partOf(TimeCategory kind)
{
    return isCompute(kind) ? StepPart::Compute : fromKey<StepPart>(keyOf(kind)).value_or(StepPart::Host);
}

/// Our simulation counts its waits as other compute, and a trace that it wrote has only their names.
StepPart partOfSimulated(const TracedOp& op, std::string_view name)
{
    const std::optional<Wait> wait = waitNamed(name);
    if (wait && traitsOf(*wait).isForHost)
        return StepPart::Host;
    return wait == Wait::SlowestGpu ? StepPart::Peers : partOf(op.kind);
}

class PartCounter {
public:
    explicit PartCounter(Interval window) : m_window(window) {}

    void add(StepPart part, Interval time)
    {
        time = {std::max(time.start, m_window.start), std::min(time.end, m_window.end)};
        if (time.end > time.start)
            m_pieces.emplace_back(time, part);
    }

    /// A moment counts for the first part, by precedence, that is going on.
    PartTimes timesWithIdleAs(StepPart idle) &&
    {
        using enum StepPart;
        constexpr std::array byPrecedence{Compute,  AllToAll, AllReduce, AllGather, ReduceScatter,
                                          SendRecv, Peers,    Bubble,    Host};
        static_assert(byPrecedence.size() == enumCount<StepPart>);
        std::ranges::sort(m_pieces, {}, [](const auto& piece) { return piece.first.start; });
        PartTimes times;
        Duration before{};
        EnumSet<StepPart> counted;
        for (const StepPart part : byPrecedence) {
            counted.insert(part);
            Cover cover;
            for (const auto& [time, own] : m_pieces) {
                if (counted.contains(own))
                    cover.add(time);
            }
            times[part] = cover.length() - std::exchange(before, cover.length());
        }
        times[idle] += m_window.length() - before;
        return times;
    }

private:
    Interval m_window;
    std::vector<std::pair<Interval, StepPart>> m_pieces;
};

/// A log's timers see the traffic within the layers as compute, and sends as a part of the bubble.
PartTimes predictedPartsOf(const Result& result, int device, bool isAsTimers)
{
    const Timeline timeline = timelineOf(result);
    std::vector<const Track*> tracks;
    for (const Lane* lane : {&timeline.devices[device].computation, &timeline.devices[device].communication})
        append(tracks, mapped(lane->tracks, [](const Track& track) { return &track; }));
    PartCounter counter({{}, timeline.length});
    for (const TracedOp& op : opsOf(timeline, device, TraceSource::Other)) {
        const Track& track = *tracks[op.track];
        const StepPart timed = track.name == keyOf(Queue::Data) ? partOf(op.kind)
                               : track.sender                   ? StepPart::Bubble
                                                                : StepPart::Compute;
        counter.add(isAsTimers ? timed : partOfSimulated(op, timeline.names[op.name]), op.time);
    }
    return std::move(counter).timesWithIdleAs(StepPart::Bubble);
}

PartTimes measuredPartsOf(const TraceExcerpt& step)
{
    const TraceSource source = step.matched.trace.source;
    PartCounter counter(step.window);
    Duration activeUntil = step.window.start;
    // One that began before the step may reach into it.
    for (const TracedOp& op : step.matched.opsIn(step.device, {Duration::min(), step.window.end})) {
        const bool sends = op.kind == TimeCategory::SendRecv;
        // A send's kernel mostly waits, so without its peer all of it is taken as that.
        const Duration wait = sends && op.call == noCall && source == TraceSource::Kernels ? op.time.length() : op.wait;
        counter.add(sends ? StepPart::Bubble : StepPart::Peers, {op.time.start, op.time.start + wait});
        counter.add(source == TraceSource::Simulation ? partOfSimulated(op, step.matched.names[op.name])
                                                      : partOf(op.kind),
                    {op.time.start + wait, op.time.end});
        // A trace of passes has the waits cut out of its transfers.
        if (source == TraceSource::Passes && isAnyOf(op.kind, {TimeCategory::AllGather, TimeCategory::ReduceScatter}))
            counter.add(StepPart::Peers, {activeUntil, op.time.start});
        activeUntil = std::max(activeUntil, op.time.end);
    }
    return std::move(counter).timesWithIdleAs(source == TraceSource::Kernels ? StepPart::Host : StepPart::Bubble);
}

PartTimes measuredPartsOf(const LoggedTimers& timers, Duration step, const Strategy& strategy)
{
    PartTimes times;
    times[StepPart::Compute] = fromSeconds(timers.computeSeconds);
    times[strategy.zero == Zero::Off ? StepPart::AllReduce : StepPart::ReduceScatter] =
        fromSeconds(timers.reducingSeconds);
    times[StepPart::AllGather] = fromSeconds(timers.gatheringSeconds);
    times[StepPart::Bubble] = fromSeconds(timers.waitingSeconds);
    // With the loading, it has all that no timer covers.
    times[StepPart::Host] = std::max(step - times.total(), fromSeconds(timers.loadingSeconds));
    return times;
}

StepDifference differenceFrom(const Result& result, Duration measured)
{
    const Bounds seconds = boundsOf(toSeconds(result.stepTime()), spreadOf(result.scenario).time);
    return {measured, result.stepTime(), toSeconds(measured) >= seconds.low && toSeconds(measured) <= seconds.high};
}

void addParts(StepDifference& difference, const PartTimes& measured, const PartTimes& predicted)
{
    for (const StepPart part : allOf<StepPart>()) {
        if (measured[part] + predicted[part] > Duration::zero())
            difference.parts.push_back({part, measured[part], predicted[part]});
    }
    std::ranges::stable_sort(difference.parts, {}, [](const PartDifference& part) {
        return -std::chrono::abs(part.measured - part.predicted);
    });
}

/// `shown` is the driver's name for a GPU, or AMD's for its software. A device of the user's own may be any.
void checkShownGpu(StepDifference& difference, std::string_view file, const std::string& shown, const Device& device)
{
    const auto familyOf = [](const std::string& preset) { return preset.substr(0, preset.find('-')); };
    const std::optional<std::string> preset = devicePresetLike(shown);
    const bool isOther = contains(shown, "ROCm") || contains(shown, "gfx")
                             ? !device.name.starts_with("mi")
                             : familyOf(preset.value_or("")) != familyOf(device.name);
    if (!shown.empty() && isOther && findPreset(OwnFormat::Device, device.name))
        difference.contradictions.push_back(
            fmt::format("The {} shows {}, but the {} is chosen.", file, shown, device.name));
}

void checkLoggedGpu(StepDifference& difference, const Result& result, const RunConfig& log, const LoggedSteps& steps)
{
    // Drivers keep some of a GPU's memory to themselves.
    constexpr double memorySlack = 1.08;
    const Device& device = result.scenario.cluster.groups.front().device;
    const double capacityBytes = capacityRangeBytes(result.scenario.cluster).second;
    std::vector<std::string>& signs = difference.contradictions;
    checkShownGpu(difference, "log", log.shownGpu, device);
    if (const double used = std::max(steps.reservedBytes.value_or(0), steps.allocatedBytes.value_or(0));
        used > 1.02 * capacityBytes)
        signs.push_back(fmt::format("The log has {} in use on a GPU, and the {} has only {}.", formatBytes(used),
                                    device.name, formatBytes(capacityBytes)));
    else if (const double ratio = steps.capacityBytes.value_or(capacityBytes) / capacityBytes;
             std::max(ratio, 1 / ratio) > memorySlack)
        signs.push_back(fmt::format("The log's GPUs have {}, and the {} has {}.", formatBytes(ratio * capacityBytes),
                                    device.name, formatBytes(capacityBytes)));
    if (result.totals.modelFlops > steps.stepSeconds * result.totals.peakFlopsPerS)
        signs.push_back(
            fmt::format("The log's step is shorter than the {} could make it at its peak rate.", device.name));
}

/// What each part would have to be, to make up the difference alone.
std::string describeWithoutTimers(const Result& result, const RunConfig& log, Duration gap)
{
    const Breakdown bars = breakdownOf(result, busiestStage(result));
    const auto factorOf = [&](Duration time) { return formatNumber(1 + toSeconds(gap) / toSeconds(time)); };
    const TimeCategory transfer = std::ranges::max(allOf<TimeCategory>(), {}, [&](TimeCategory kind) {
        return isTransfer(kind) ? bars.serialized[kind] : Duration::min();
    });
    std::string text = "The log has no timers, so the difference cannot be split.";
    if (gap > Duration::zero() && computeTime(bars.serialized) > Duration::zero())
        text += fmt::format(
            " To make it up alone, the kernels would have to take {} times as long{}.",
            factorOf(computeTime(bars.serialized)),
            bars.serialized[transfer] > Duration::zero()
                ? fmt::format(", or the {} {} times", labelOf(transfer), factorOf(bars.serialized[transfer]))
                : "");
    return text + (log.trainer == Trainer::Megatron ? " Run it with --timing-log-level 2, or open a profiler's trace."
                                                    : " Open a profiler's trace of it.");
}

/// A heavy stage is in the prediction too, and so explains none of the gap.
std::string describeCulprit(const Stragglers& stragglers, Duration gap)
{
    for (const Unevenness cause : stragglers.causes()) {
        const double lostSeconds = (stragglers.slowdowns[cause] - 1) * toSeconds(stragglers.evenStep);
        if (cause != Unevenness::HeavyStage && gap > Duration::zero() && lostSeconds > toSeconds(gap) / 2)
            return fmt::format("{} can explain most of the difference: {}.", labelOf(cause),
                               describeCause(stragglers, cause));
    }
    return {};
}

} // namespace

StepDifference differenceOf(const Result& result, const RunConfig& log)
{
    const LoggedSteps steps = log.logged.value_or(LoggedSteps());
    StepDifference difference = differenceFrom(result, fromSeconds(steps.stepSeconds));
    checkLoggedGpu(difference, result, log, steps);
    if (!steps.timers) {
        difference.remark = describeWithoutTimers(result, log, difference.measured - difference.predicted);
        return difference;
    }
    PartTimes predicted = predictedPartsOf(result, breakdownOf(result, busiestStage(result)).device, true);
    if (!steps.timers->hasPasses)
        predicted[StepPart::Compute] += std::exchange(predicted[StepPart::Bubble], {});
    addParts(difference, measuredPartsOf(*steps.timers, difference.measured, result.scenario.strategy), predicted);
    difference.remark = fmt::format("By the log's timers, in which compute includes the traffic within the layers{}.",
                                    steps.timers->hasPasses ? "" : " and the bubble");
    return difference;
}

StepDifference differenceOf(const Result& result, int simulated, const TraceExcerpt& step, const Stragglers* stragglers)
{
    const Trace& trace = step.matched.trace;
    StepDifference difference = differenceFrom(result, step.window.length());
    addParts(difference, measuredPartsOf(step),
             predictedPartsOf(result, simulated, trace.source == TraceSource::Passes));
    checkShownGpu(difference, "trace", trace.gpu.empty() ? "" : "the " + trace.gpu,
                  result.scenario.cluster.groups.front().device);
    if (const int gpus = deviceCount(result.scenario.cluster); trace.worldSize > 0 && trace.worldSize != gpus)
        difference.contradictions.push_back(fmt::format("The trace is of {}, but the scenario of {}.",
                                                        formatCount(trace.worldSize, "GPU"), formatGrouped(gpus)));
    if (trace.source == TraceSource::Kernels && step.matched.calls == 0 &&
        trace.devices[step.device].communication > Duration::zero())
        difference.remark = "Without the other ranks' traces, a collective's time includes its wait for them.";
    if (stragglers != nullptr)
        difference.culprit = describeCulprit(*stragglers, difference.measured - difference.predicted);
    return difference;
}

std::string describeRatio(const StepDifference& difference)
{
    const double ratio = toSeconds(difference.measured) / toSeconds(difference.predicted);
    return ratio >= 2 ? fmt::format("{} times", formatNumber(ratio))
                      : fmt::format("{} {}", formatPercent(std::abs(ratio - 1)), ratio > 1 ? "more" : "less");
}

std::string verdictOn(const StepDifference& difference)
{
    constexpr std::size_t mostNamed = 3;
    const Duration gap = difference.measured - difference.predicted;
    std::vector<std::string> sentences = difference.contradictions;
    sentences.push_back(fmt::format("The measured step takes {}, {}{} the predicted {}{}.",
                                    formatDuration(difference.measured), describeRatio(difference),
                                    gap >= difference.predicted ? "" : " than", formatDuration(difference.predicted),
                                    difference.isInRange ? ", which is within the usual error" : ""));
    std::vector<PartDifference> named = filtered(difference.parts, [&](const PartDifference& part) {
        return toSeconds(std::chrono::abs(part.measured - part.predicted)) >=
               negligibleShare * toSeconds(difference.measured);
    });
    named.resize(std::min(named.size(), mostNamed));
    if (!named.empty())
        sentences.push_back(listed(mapped(named,
                                          [](const PartDifference& part) {
                                              return fmt::format("{} {}", labelOf(part.part),
                                                                 formatSigned(part.measured - part.predicted));
                                          })) +
                            '.');
    else if (!difference.parts.empty())
        sentences.push_back(fmt::format("No part differs by {} of the step.", formatPercent(negligibleShare)));
    const PartDifference* worst =
        firstWhere(named, [](const PartDifference& part) { return part.measured > part.predicted; });
    if (!difference.contradictions.empty())
        sentences.emplace_back("Choose the cluster that it ran on.");
    else if (difference.isInRange)
        return joined(sentences, " ");
    else if (!difference.culprit.empty())
        sentences.push_back(difference.culprit);
    else if (difference.parts.empty())
        sentences.push_back(difference.remark);
    else if (worst != nullptr && gap > Duration::zero())
        sentences.push_back(fmt::format("{}.", traitsOf(worst->part).remedy));
    else
        sentences.emplace_back("The run is faster than its stack is known to be; calibrate to it.");
    return joined(sentences, " ");
}

TextRows tableOf(const StepDifference& difference)
{
    TextRows rows{{"Part", "Measured", "Predicted", "Difference", "What to try"}};
    for (const auto& [part, measured, predicted] : difference.parts) {
        const bool matters = toSeconds(measured - predicted) >= 4 * negligibleShare * toSeconds(difference.measured);
        rows.push_back({std::string(labelOf(part)), timeOrNone(measured), timeOrNone(predicted),
                        formatSigned(measured - predicted), std::string(matters ? traitsOf(part).remedy : "")});
    }
    rows.push_back({"Step", formatDuration(difference.measured), formatDuration(difference.predicted),
                    formatSigned(difference.measured - difference.predicted), ""});
    return rows;
}

} // namespace shardscope
