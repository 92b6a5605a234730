#include "core/base/text.h"
#include "core/explain/workings.h"

#include <fmt/format.h>

#include <map>

namespace shardscope {
namespace {

constexpr std::size_t mostListed = 10;

/// Spans of one name.
struct OperationGroup {
    SpanPlace longest;
    std::int64_t count = 0;
    Duration time{};
};

class OperationGroups {
public:
    void add(const SpanPlace& place, std::int64_t count)
    {
        OperationGroup& group =
            m_byName.try_emplace({place.span->name, place.span->kind}, OperationGroup{place}).first->second;
        group.count += count;
        group.time += count * place.span->time.length();
        if (place.span->time.length() > group.longest.span->time.length())
            group.longest = place;
    }

    std::vector<OperationGroup> largestFirst() const
    {
        std::vector<OperationGroup> groups = mapped(m_byName, [](const auto& entry) { return entry.second; });
        std::ranges::stable_sort(groups, std::greater(), &OperationGroup::time);
        return groups;
    }

private:
    std::map<std::pair<int, TimeCategory>, OperationGroup> m_byName;
};

std::string nameOf(const Timeline& timeline, const Span& span)
{
    const std::string& name = timeline.names[span.name];
    return isCompute(span.kind) || span.kind == TimeCategory::SendRecv
               ? name
               : fmt::format("{} ({})", name, labelOf(span.kind));
}

/// Their sum, and then the price of the longest span of the largest lot.
void addGroups(Explanation& explanation, const Evaluation& evaluation, std::span<const OperationGroup> groups,
               std::string total)
{
    Derived sum{"Count × mean time", {}};
    Duration others{};
    for (const OperationGroup& group : groups) {
        if (sum.steps.size() < mostListed)
            sum.steps.push_back(
                timeStep(nameOf(*evaluation.timeline, *group.longest.span), group.time, {},
                         fmt::format("{} × {}", formatGrouped(group.count), formatDuration(group.time / group.count))));
        else
            others += group.time;
    }
    if (groups.size() > mostListed)
        sum.steps.push_back(
            timeStep(formatCount(static_cast<std::int64_t>(groups.size() - mostListed), "other"), others));
    addSum(sum, std::move(total), true);
    explanation.parts.push_back(std::move(sum));
    if (groups.empty())
        return;
    const SpanPlace& longest = groups.front().longest;
    explanation.parts.push_back(priceSteps(evaluation, longest, explanation.notes));
    explanation.parts.back().heading = fmt::format(
        "The longest “{}” ({})", evaluation.timeline->names[longest.span->name], labelOf(longest.span->role));
}

std::vector<OperationGroup> groupsOfCategory(const Timeline& timeline, int device, TimeCategory kind)
{
    OperationGroups groups;
    for (int track = 0; track < trackCountOf(timeline.devices[device]); ++track) {
        std::map<int, std::pair<const Clip*, std::int64_t>> uses;
        for (const Clip& clip : trackOf(timeline.devices[device], track).clips)
            ++uses.try_emplace(clip.pattern, &clip, 0).first->second.second;
        for (const auto& [pattern, use] : uses) {
            for (const Span& span : timeline.patterns[pattern].spans) {
                if (span.kind == kind)
                    groups.add({device, track, use.first, &span}, use.second);
            }
        }
    }
    return groups.largestFirst();
}

/// Where it has a well-known one.
std::optional<std::string> textbookBubble(const Result& result)
{
    const int stages = result.scenario.strategy.pp;
    const int chunks = chunksOf(result.scenario.strategy);
    const int microBatches = result.plan.microBatches;
    if (stages == 1 || traitsOf(result.plan.schedule).splitsBackward || result.plan.newTokens > 1 ||
        !result.plan.passOrder.empty())
        return std::nullopt;
    return fmt::format("For comparison, equal stages and free sends would give (pp − 1) / (chunks × micro-batches + pp "
                       "− 1) = {} / ({} × {} + {}) = {} of the step.",
                       stages - 1, chunks, microBatches, stages - 1,
                       formatPercent((stages - 1.0) / (1.0 * chunks * microBatches + stages - 1)));
}

Explanation explainIdleTime(const Evaluation& evaluation, const TimePart& part)
{
    const Result& result = evaluation.result;
    const Breakdown bars = breakdownOf(result, result.devices[part.device]);
    const Duration exposed = bars.overlapped[TimeCategory::ExposedComm];
    const DerivationStep compute = timeStep("Compute", computeTime(bars.overlapped), "GEMM + EMB + other compute");
    const DerivationStep busy =
        timeStep("Busy", computeTime(bars.overlapped) + exposed, "the time in which it computes or communicates");
    Explanation explanation{std::string(labelOf(part.kind)), placeOf(result, part.device), {}, {}};

    if (part.kind == TimeCategory::Bubble) {
        const DerivationStep step = timeStep("Step time", result.stepTime());
        explanation.parts.push_back({{},
                                     {step, busy,
                                      timeStep("Bubble", bars.overlapped[TimeCategory::Bubble], "step time − busy",
                                               fmt::format("{} − {}", step.result, busy.result))}});
        explanation.notes.push_back(
            fmt::format("The bubble is all idle time in which none of the GPU's own transfers "
                        "runs: it is waiting for other stages{}.",
                        result.rankClassPrograms.empty() ? "" : ", or for slower GPUs of its own"));
        if (std::optional<std::string> textbook = textbookBubble(result))
            explanation.notes.push_back(std::move(*textbook));
        return explanation;
    }

    explanation.parts.push_back(
        {{},
         {busy, compute,
          timeStep("Exposed", exposed, "busy − compute", fmt::format("{} − {}", busy.result, compute.result))}});
    Derived transfers{"Of these transfers", {}};
    for (const TimeCategory kind : allOf<TimeCategory>()) {
        if (isTransfer(kind) && bars.serialized[kind] > Duration::zero())
            transfers.steps.push_back(timeStep(std::string(labelOf(kind)), bars.serialized[kind]));
    }
    addSum(transfers, "In full", true);
    const DerivationStep all = transfers.steps.back();
    transfers.steps.push_back(timeStep("Hidden", all.amount - toSeconds(exposed), "in full − exposed",
                                       fmt::format("{} − {}", all.result, formatDuration(exposed))));
    explanation.parts.push_back(std::move(transfers));
    explanation.notes.emplace_back(
        "Communication is exposed while compute is idle and one of the GPU's own transfers runs, a receive included. "
        "The rest hides behind compute or behind other transfers.");
    return explanation;
}

std::string describePlace(const Evaluation& evaluation, const SpanPlace& place)
{
    std::string text = placeOf(evaluation.result, place.device);
    if (place.span->role != Role::Step)
        text += fmt::format(", {}, micro-batch {}", labelOf(place.span->role),
                            evaluation.timeline->microBatchOf(*place.clip, *place.span) + 1);
    return place.span->layer == noLayer ? text : fmt::format("{}, layer {}", text, place.span->layer);
}

std::string describeWait(const Evaluation& evaluation, const SpanPlace& place)
{
    const Timeline& timeline = *evaluation.timeline;
    const std::optional<SpanPlace> cause = waitedFor(timeline, place);
    if (!cause)
        return "It waited for nothing: the step begins with it.";
    const std::string_view why =
        cause->time().end > place.time().start ? "; it starts just late enough to find that out of its way"
        : cause->device == place.device && cause->track == place.track ? ", which had the same stream"
                                                                       : "";
    return fmt::format("It waited for “{}” ({}){}.", nameOf(timeline, *cause->span), describePlace(evaluation, *cause),
                       why);
}

} // namespace

Explanation explainTopic(const Evaluation& evaluation, const TimePart& part)
{
    if (isIdle(part.kind))
        return explainIdleTime(evaluation, part);
    Explanation explanation{std::string(labelOf(part.kind)), placeOf(evaluation.result, part.device), {}, {}};
    addGroups(explanation, evaluation, groupsOfCategory(*evaluation.timeline, part.device, part.kind),
              explanation.title);
    if (part.kind == TimeCategory::Gemm)
        explanation.notes.emplace_back(
            "Attention's scores have a part of their own. The JSON's `gemm` is the sum of both.");
    if (part.kind == TimeCategory::OtherCompute)
        explanation.notes.emplace_back("Waits for the host and time lost to overlap count as other compute.");
    if (isTransfer(part.kind))
        explanation.notes.emplace_back(
            "The serialized bar counts every transfer in full, hidden or not; a send counts on both of its stages.");
    return explanation;
}

Explanation explainTopic(const Evaluation& evaluation, const Stretch& stretch)
{
    const Timeline& timeline = *evaluation.timeline;
    OperationGroups groups;
    std::int64_t count = 0;
    for (const Clip& clip : clipsIn(timeline, trackOf(timeline.devices[stretch.device], stretch.track), stretch.time)) {
        for (const Span& span : spansIn(timeline, clip, stretch.time)) {
            groups.add({stretch.device, stretch.track, &clip, &span}, 1);
            ++count;
        }
    }

    const std::optional<SpanPlace> first = firstSpanIn(timeline, stretch.device, stretch.track, stretch.time);
    Explanation explanation{formatCount(count, "operation"),
                            first ? describePlace(evaluation, *first) : placeOf(evaluation.result, stretch.device),
                            {},
                            {}};
    if (first)
        explanation.notes.push_back(describeWait(evaluation, *first));
    if (first && count == 1) {
        explanation.title = nameOf(timeline, *first->span);
        explanation.parts.push_back(priceSteps(evaluation, *first, explanation.notes));
        return explanation;
    }
    addGroups(explanation, evaluation, groups.largestFirst(), "Busy");
    if (first) {
        explanation.place = "from " + explanation.place;
        explanation.notes.emplace_back("Zoom in to select one operation.");
    }
    return explanation;
}

} // namespace shardscope
