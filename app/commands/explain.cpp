#include "app/cli/scenario_flags.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/explain/explanation.h"

namespace shardscope {
namespace {

/// The span on that stream at that moment, or the next one.
Topic spanTopic(const Evaluation& evaluation, int device, const Arguments& arguments, const JsonNode& moment)
{
    const Timeline& timeline = *evaluation.timeline;
    const DeviceLanes& lanes = timeline.devices[device];
    const Interval rest{fromSeconds(moment.number(0, toMilliseconds(timeline.length)) / 1e3), timeline.length};
    const std::optional<JsonNode> stream = arguments.find("--stream");
    std::vector<std::string> names;
    std::optional<SpanPlace> first;
    for (int track = 0; track < trackCountOf(lanes); ++track) {
        const std::string& name = names.emplace_back(trackOf(lanes, track).name);
        const std::optional<SpanPlace> place = firstSpanIn(timeline, device, track, rest);
        if (place && contains(name, stream ? stream->text() : "compute") &&
            (!first || place->time().start < first->time().start))
            first = place;
    }
    if (!first)
        moment.fail("the stream has no span from then on", "The stage's streams are " + joined(names, "; "));
    return Stretch{device, first->track, first->time()};
}

std::string runExplain(const Arguments& arguments, Warnings& warnings)
{
    const Evaluation evaluation(validScenarioFrom(readOperands(arguments), arguments, warnings));
    const std::optional<int> stage = arguments.count("--stage", 0, evaluation.result.scenario.strategy.pp - 1);
    const std::optional<int> device =
        stage ? std::optional(breakdownOf(evaluation.result, *stage).device) : std::nullopt;
    if (const std::optional<JsonNode> moment = arguments.find("--at"))
        return textOf(explanationOf(
            evaluation, spanTopic(evaluation, device.value_or(evaluation.bars.device), arguments, *moment)));

    std::vector<NamedTopic> topics = topicsOf(evaluation, device);
    if (const std::optional<JsonNode> what = arguments.find("--what")) {
        std::vector<EnumName> names = mapped(topics, [](const NamedTopic& named) { return EnumName{named.key, {}}; });
        topics = {NamedTopic(topics[what->choice(names)])};
    }
    std::vector<std::string> texts =
        mapped(topics, [&](const NamedTopic& named) { return textOf(explanationOf(evaluation, named.topic)); });
    return joined(texts, "\n");
}

} // namespace

Command explainCommand()
{
    return {.name = "explain",
            .summary = "Derive a strategy's numbers, with its values in the formulas",
            .operands = scenarioOperand,
            .options = withScenarioOptions(
                {{"--what", "NAME", "Such as mfu, bubble, time.all_reduce or memory.activations (default all)"},
                 {"--stage", "N", "Whose time and memory (default: the busiest, and the fullest)"},
                 {"--at", "MS", "The span at this moment, in place of those"},
                 {"--stream", "NAME", "With --at: compute (default), tp, dp, pp and so on"}}),
            .examples = R"(
  shardscope explain plan.json --what mfu
  shardscope explain --model llama-3.1-8b --tp 4 --pp 2 --stage 1 --at 40 --stream tp)",
            .run = runExplain};
}

} // namespace shardscope
