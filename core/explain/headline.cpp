#include "core/explain/workings.h"
#include "core/step/serving_words.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

constexpr std::string_view allGpus = "all GPUs";

Derived partsOf(std::string heading, const CategoryTimes& times)
{
    Derived part{std::move(heading), {}};
    for (const TimeCategory kind : allOf<TimeCategory>()) {
        if (times[kind] > Duration::zero())
            part.steps.push_back(timeStep(std::string(labelOf(kind)), times[kind]));
    }
    addSum(part, "Step time", true);
    return part;
}

std::string describeStep(const Result& result)
{
    if (const std::optional<StepMix>& mix = result.plan.mix)
        return fmt::format("This is one step of a replica, with {}{}.", describe(*mix),
                           result.plan.stages.size() > 1 ? " in each micro-batch, once through all stages" : "");
    const Strategy& strategy = result.scenario.strategy;
    return fmt::format("A step takes the global batch of {} through, as {}{} of {}.",
                       formatGrouped(result.scenario.workload.globalBatch),
                       strategy.dp > 1 ? fmt::format("dp {} × ", strategy.dp) : "",
                       formatCount(result.plan.microBatches, "micro-batch", "micro-batches"),
                       formatCount(strategy.microBatch, "sample"));
}

Explanation explainStepTime(const Evaluation& evaluation)
{
    const Result& result = evaluation.result;
    return {"Step time",
            std::string(allGpus),
            {partsOf("On the busiest GPU, of " + placeOf(result, evaluation.bars.device), evaluation.bars.overlapped),
             partsOf("Along the critical path", criticalPathOf(*evaluation.timeline).times)},
            {describeStep(result),
             "Every operation starts once its stream is free and its inputs are there. The critical path is the chain "
             "of them that ends last; only what is on it can shorten the step."}};
}

Explanation explainTokenTime(const Evaluation& evaluation, Metric metric)
{
    const Result& result = evaluation.result;
    const DerivationStep first =
        timeStep("First token", result.totals.tokens.first, "the end of the last prompt's forward pass");
    const int further = result.plan.newTokens - 1;
    Derived part{{}, {first}};
    if (metric == Metric::PerToken)
        part.steps.push_back(
            further == 0
                ? timeStep("Per token", result.totals.tokens.each, "one more decode pass for each micro-batch")
                : timeStep("Per token", result.totals.tokens.each, "(step time − first token) / (new tokens − 1)",
                           fmt::format("({} − {}) / {}", formatDuration(result.stepTime()), first.result, further)));
    return {std::string(labelOf(metric)),
            std::string(allGpus),
            {std::move(part)},
            {"The prefill gives every sample its first token. Each further one takes a decode pass, which reads the "
             "weights and the KV cache again."}};
}

Explanation explainThroughput(const Evaluation& evaluation)
{
    const Result& result = evaluation.result;
    const auto [unit, perSample] = countedIn(result.scenario);
    const double value = evaluation.readings.values[Metric::Throughput];
    const DerivationStep rate{
        "Throughput", perSample > 1 ? "global batch × tokens a sample / step time" : "global batch / step time",
        fmt::format("{}{} / {}", formatGrouped(result.scenario.workload.globalBatch),
                    perSample > 1 ? " × " + formatGrouped(perSample) : "", formatDuration(result.stepTime())),
        fmt::format("{} {}", formatCompact(value), unit), value};
    Explanation explanation{"Throughput", std::string(allGpus), {{{}, {rate}}}, {}};
    if (const int gpus = deviceCount(result.scenario.cluster); gpus > 1)
        explanation.notes.push_back(
            fmt::format("That is {} {} for each of {}.", formatCompact(value / gpus), unit, formatCount(gpus, "GPU")));
    return explanation;
}

Explanation explainMfu(const Evaluation& evaluation)
{
    const Scenario& scenario = evaluation.result.scenario;
    const Totals& totals = evaluation.result.totals;
    const bool isServed = serves(scenario);
    const double batch = isServed ? totals.samplesPerS * toSeconds(totals.stepTime) : scenario.workload.globalBatch;
    std::string groups;
    for (const NodeGroup& group : scenario.cluster.groups)
        groups += fmt::format("{}{} × {}/s", groups.empty() ? "" : " + ", formatGrouped(group.devices),
                              formatFlops(peakFlopsPerS(group.device, scenario)));
    const DerivationStep work{
        "Model work", isServed ? "requests in a step's time × work a request" : "global batch × work a sample",
        fmt::format("{} × {}", isServed ? formatNumber(batch) : formatGrouped(scenario.workload.globalBatch),
                    formatFlops(totals.modelFlops / batch)),
        formatFlops(totals.modelFlops), totals.modelFlops};
    const Device& device = scenario.cluster.groups.front().device;
    const Precision stated = scenario.workload.precision;
    const double usedFlopsPerS = peakFlopsPerS(device, scenario);
    const Precision used = usedFlopsPerS == peakFlopsPerS(device, stated, scenario.stack.tf32) ? stated
                           : usedFlopsPerS == device.fp8FlopsPerS                              ? Precision::Fp8
                                                                                               : Precision::Nvfp4;
    const DerivationStep peak{"Peak rate", fmt::format("GPUs × dense {} rate", keyOf(used)), groups,
                              formatFlops(totals.peakFlopsPerS) + "/s", totals.peakFlopsPerS};
    const DerivationStep mfu{"MFU", "model work / (peak rate × step time)",
                             fmt::format("{} / ({} × {})", work.result, peak.result, formatDuration(totals.stepTime)),
                             formatPercent(totals.mfu), totals.mfu};
    return {"MFU",
            std::string(allGpus),
            {{{}, {work, peak, mfu}}},
            {"Model work is the layers' GEMMs and attention; in training, three times those of the forward pass.",
             "Recomputation, experts that a token does not visit and keys that the causal mask hides do not count."}};
}

Explanation explainPeakMemory(const Evaluation& evaluation)
{
    const int index = tightestDevice(evaluation.result);
    const StageSummary& device = evaluation.result.devices[index];
    Derived part;
    for (const MemoryUse use : allOf<MemoryUse>()) {
        if (device.memory[use] > 0)
            part.steps.push_back(memoryStep(std::string(labelOf(use)), device.memory[use]));
    }
    addSum(part, "Peak", false);
    return {std::string(labelOf(Metric::Memory)),
            placeOf(evaluation.result, index),
            {std::move(part)},
            {fmt::format("This stage has the least to spare: its {} holds {}, so that is {} {}.", device.device,
                         formatBytes(device.capacityBytes), formatBytes(std::abs(device.overshootBytes())),
                         device.overshootBytes() > 0 ? "too much" : "below the limit"),
             "Each part has a derivation of its own."}};
}

Explanation explainIdleShare(const Evaluation& evaluation, Metric metric)
{
    Explanation explanation =
        explainTopic(evaluation, TimePart{evaluation.bars.device,
                                          metric == Metric::Bubble ? TimeCategory::Bubble : TimeCategory::ExposedComm});
    const double share = evaluation.readings.values[metric];
    const DerivationStep time = explanation.outcome();
    explanation.parts.front().steps.push_back(
        {"Share of the step",
         {},
         fmt::format("{} / {}", time.result, formatDuration(evaluation.result.stepTime())),
         formatPercent(share),
         share});
    explanation.place += ", which has the most compute";
    return explanation;
}

} // namespace

Explanation explainTopic(const Evaluation& evaluation, Metric metric)
{
    if (std::optional<Explanation> served = explainServed(evaluation.result, metric))
        return std::move(*served);
    switch (metric) {
    case Metric::StepTime: return explainStepTime(evaluation);
    case Metric::FirstToken:
    case Metric::PerToken: return explainTokenTime(evaluation, metric);
    case Metric::Requests:
    case Metric::Throughput: return explainThroughput(evaluation);
    case Metric::Mfu: return explainMfu(evaluation);
    case Metric::Memory: return explainPeakMemory(evaluation);
    case Metric::Exposed:
    case Metric::Bubble: break;
    }
    return explainIdleShare(evaluation, metric);
}

} // namespace shardscope
