#include "core/output/diagnosis_reports.h"

#include "core/syntax/csv.h"

namespace shardscope {
namespace {

JsonValue changesJson(std::span<const TimeChange> changes, std::size_t most)
{
    return mapped(changes.first(std::min(most, changes.size())), [](const TimeChange& change) {
        return JsonValue{
            {"name", change.name}, {"first_s", toSeconds(change.first)}, {"second_s", toSeconds(change.second)}};
    });
}

} // namespace

JsonValue differenceJson(const StepDifference& difference)
{
    return {{"measured_s", toSeconds(difference.measured)},
            {"predicted_s", toSeconds(difference.predicted)},
            {"in_range", difference.isInRange},
            {"verdict", verdictOn(difference)},
            {"contradictions", difference.contradictions},
            {"parts", mapped(difference.parts, [](const PartDifference& part) {
                 return JsonValue{{"part", keyOf(part.part)},
                                  {"measured_s", toSeconds(part.measured)},
                                  {"predicted_s", toSeconds(part.predicted)}};
             })}};
}

void addKernels(JsonValue& object, const TraceExcerpt& excerpt, const std::optional<NodeGroup>& nodes, std::size_t most)
{
    std::vector<KernelTotal> kernels = kernelsOf(excerpt);
    kernels.resize(std::min(most, kernels.size()));
    object["kernels"] = mapped(kernels, [](const KernelTotal& kernel) {
        return JsonValue{{"name", kernel.name},
                         {"kind", keyOf(kernel.kind)},
                         {"calls", kernel.calls},
                         {"time_s", toSeconds(kernel.time)}};
    });
    std::vector<CollectiveTotal> collectives = collectivesOf(excerpt, nodes);
    collectives.resize(std::min(most, collectives.size()));
    object["collectives"] = mapped(collectives, [](const CollectiveTotal& one) {
        return JsonValue{{"kind", keyOf(one.kind)},
                         {"bytes", one.bytes > 0 ? jsonNumber(one.bytes) : JsonValue()},
                         {"ranks", one.ranks > 0 ? JsonValue(one.ranks) : JsonValue()},
                         {"calls", one.calls},
                         {"time_s", toSeconds(one.time)},
                         {"wait_s", one.wait ? JsonValue(toSeconds(*one.wait)) : JsonValue()},
                         {"bus_bytes_per_s", numberOrNull(one.busBytesPerS)},
                         {"link_bytes_per_s", numberOrNull(one.linkBytesPerS)}};
    });
}

void addStragglers(JsonValue& object, const std::optional<Stragglers>& stragglers)
{
    object.update({{"slowdown", nullptr}, {"workers", JsonValue::array()}, {"causes", JsonValue::array()}});
    if (!stragglers)
        return;
    object.update({{"slowdown", stragglers->slowdown()},
                   {"replayed_step_s", toSeconds(stragglers->replayedStep)},
                   {"even_step_s", toSeconds(stragglers->evenStep)}});
    for (const TracedWorker& worker : stragglers->workers)
        object["workers"].push_back({{"dp", worker.dp},
                                     {"stage", worker.stage},
                                     {"rank", numberOrNull(worker.rank)},
                                     {"slowdown", numberOrNull(worker.slowdown)}});
    for (const Unevenness cause : stragglers->causes())
        object["causes"].push_back({{"cause", keyOf(cause)}, {"slowdown", stragglers->slowdowns[cause]}});
}

JsonValue comparisonJson(const TraceComparison& comparison, std::size_t most)
{
    return {{"first_s", toSeconds(comparison.whole.first)},
            {"second_s", toSeconds(comparison.whole.second)},
            {"kinds", changesJson(comparison.kinds, comparison.kinds.size())},
            {"kernels", changesJson(comparison.kernels, most)}};
}

void writeWorkersCsv(std::ostream& out, const Stragglers& stragglers)
{
    CsvWriter csv(out);
    csv.header({"worker", "rank", "dp", "stage", "slowdown", "pace", "stage_load"});
    for (const TracedWorker& worker : stragglers.workers) {
        csv.text(worker.name).number(worker.rank).number(worker.dp).number(worker.stage);
        csv.number(worker.slowdown).number(worker.pace).number(worker.load).endRow();
    }
}

} // namespace shardscope
