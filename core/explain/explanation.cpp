#include "core/explain/explanation.h"

#include "core/explain/workings.h"

#include <fmt/format.h>

namespace shardscope {

std::vector<NamedTopic> topicsOf(const Evaluation& evaluation, std::optional<int> device)
{
    const Result& result = evaluation.result;
    std::vector<NamedTopic> topics;
    for (const Metric metric : allOf<Metric>()) {
        if (evaluation.readings.has(metric))
            topics.push_back({std::string(keyOf(metric)), std::string(labelOf(metric)), metric});
    }
    const Breakdown bars = device ? breakdownOf(result, result.devices[*device]) : evaluation.bars;
    for (const TimeCategory kind : allOf<TimeCategory>()) {
        if (bars.serialized[kind] + bars.overlapped[kind] > Duration::zero())
            topics.push_back({fmt::format("time.{}", keyOf(kind)), fmt::format("Time: {}", labelOf(kind)),
                              TimePart{bars.device, kind}});
    }
    const int holder = device.value_or(tightestDevice(result));
    for (const MemoryUse use : allOf<MemoryUse>()) {
        if (result.devices[holder].memory[use] > 0)
            topics.push_back({fmt::format("memory.{}", keyOf(use)), fmt::format("Memory: {}", labelOf(use)),
                              MemoryPart{holder, use}});
    }
    return topics;
}

Explanation explanationOf(const Evaluation& evaluation, const Topic& topic)
{
    return std::visit([&](const auto& which) { return explainTopic(evaluation, which); }, topic);
}

std::string textOf(const Explanation& explanation)
{
    std::string text = fmt::format("{}: {} ({})\n", explanation.title, explanation.outcome().result, explanation.place);
    for (const Derived& part : explanation.parts) {
        text += part.heading.empty() ? "" : fmt::format("  {}\n", part.heading);
        for (const DerivationStep& working : part.steps) {
            text += "    " + working.name;
            for (const std::string* side : {&working.formula, &working.values, &working.result})
                text += side->empty() ? "" : " = " + *side;
            text += '\n';
        }
    }
    for (const std::string& note : explanation.notes)
        text += fmt::format("  {}\n", note);
    return text;
}

} // namespace shardscope
