#include "core/output/reports.h"
#include "core/step/memory_over_time.h"
#include "core/step/mesh.h"
#include "core/syntax/csv.h"

namespace shardscope {
namespace {

double attentionSecondsIn(const Breakdown& bars, TimeCategory part)
{
    return toSeconds(reportedTime(bars.serialized, part) - bars.serialized[part]);
}

} // namespace

void writeTimelineCsv(std::ostream& out, const Timeline& timeline, Interval view)
{
    CsvWriter csv(out);
    csv.header(
        {"device", "lane", "stream", "name", "kind", "role", "microbatch", "layer", "start_s", "end_s", "synthetic"});
    forEachSpan(timeline, view, [&](const DeviceLanes& device, const Track& track, const Clip& clip, const Span& span) {
        const Interval time = span.time.shifted(clip.start);
        csv.text(device.name).text(isCompute(span.kind) ? "computation" : "communication").text(track.name);
        csv.text(timeline.names[span.name]).text(keyOf(span.kind)).text(track.knowsPasses ? keyOf(span.role) : "");
        csv.number(span.role == Role::Step || !track.knowsPasses
                       ? std::nullopt
                       : std::optional<double>(timeline.microBatchOf(clip, span)));
        csv.number(span.layer == noLayer ? std::nullopt : std::optional<double>(span.layer));
        csv.number(toSeconds(time.start)).number(toSeconds(time.end)).number(timeline.isSynthetic ? 1 : 0).endRow();
    });
}

void writeBreakdownCsv(std::ostream& out, const Breakdown& bars)
{
    CsvWriter csv(out);
    csv.header({"stage", "part", "serialized_s", "overlapped_s", "synthetic", "attention_s"});
    for (const TimeCategory kind : reportedCategories())
        csv.number(bars.stage == noStage ? std::nullopt : std::optional<double>(bars.stage))
            .text(keyOf(kind))
            .number(toSeconds(reportedTime(bars.serialized, kind)))
            .number(toSeconds(reportedTime(bars.overlapped, kind)))
            .number(bars.isSynthetic ? 1 : 0)
            .number(attentionSecondsIn(bars, kind))
            .endRow();
}

void writeBreakdownsCsv(std::ostream& out, const Breakdown& simulated, const Breakdown& measured)
{
    CsvWriter csv(out);
    csv.header({"part", "serialized_s", "overlapped_s", "measured_serialized_s", "measured_overlapped_s", "attention_s",
                "measured_attention_s"});
    for (const TimeCategory kind : reportedCategories()) {
        csv.text(keyOf(kind));
        for (const Breakdown* bars : {&simulated, &measured})
            csv.number(toSeconds(reportedTime(bars->serialized, kind)))
                .number(toSeconds(reportedTime(bars->overlapped, kind)));
        csv.number(attentionSecondsIn(simulated, kind)).number(attentionSecondsIn(measured, kind)).endRow();
    }
}

void writeMemoryCsv(std::ostream& out, std::span<const StageSummary> stages)
{
    CsvWriter csv(out);
    csv.text("stage").text("layers");
    for (const MemoryUse use : allOf<MemoryUse>())
        csv.text(std::string(keyOf(use)) + "_bytes");
    csv.header({"peak_memory_bytes", "capacity_bytes", "host_bytes", "device", "gpus", "micro_batch", "synthetic"});
    for (const StageSummary& stage : stages) {
        csv.number(stage.stage).number(stage.layers);
        for (const MemoryUse use : allOf<MemoryUse>())
            csv.number(stage.memory[use]);
        csv.number(stage.memory.total()).number(stage.capacityBytes).number(stage.hostBytes);
        csv.text(stage.device).number(stage.gpus).number(stage.microBatch).number(stage.isSynthetic ? 1 : 0).endRow();
    }
}

void writeMemoryOverTimeCsv(std::ostream& out, const MemoryOverTime& course)
{
    CsvWriter csv(out);
    csv.text("time_s");
    for (const MemoryUse use : allOf<MemoryUse>())
        csv.text(std::string(keyOf(use)) + "_bytes");
    csv.header({"memory_bytes"});
    for (const MemoryOverTime::Point& point : course.points()) {
        const MemoryBytes bytes = course.bytesAt(point);
        csv.number(toSeconds(point.time));
        for (const MemoryUse use : allOf<MemoryUse>())
            csv.number(bytes[use]);
        csv.number(bytes.total()).endRow();
    }
}

void writeMeshCsv(std::ostream& out, const Mesh& mesh)
{
    CsvWriter csv(out);
    csv.text("rank").text("node").text("device").text("stage");
    for (const GroupKind kind : allOf<GroupKind>())
        csv.text(std::string(keyOf(kind)) + "_group");
    csv.text("nvlink_domain").endRow();
    for (int rank = 0; const MeshGpu& gpu : mesh.gpus) {
        csv.number(rank++)
            .number(gpu.node)
            .text(mesh.cluster.groups[mesh.nodes[gpu.node].nodeGroup].device.name)
            .number(gpu.stage);
        for (const GroupKind kind : allOf<GroupKind>())
            csv.number(gpu.group[kind]);
        csv.number(mesh.nodes[gpu.node].rack).endRow();
    }
}

void writeProfilesCsv(std::ostream& out, const Model& model)
{
    CsvWriter csv(out);
    csv.header(
        {"device", "tp", "batch", "synthetic", "layer", "time_s", "memory_bytes", "fixed_bytes", "bytes_per_sample"});
    const std::vector<double> parameterBytes = profiledParameterBytes(model);
    for (const ProfileCell& cell : model.profiles) {
        for (int layer = 0; layer < std::ssize(parameterBytes); ++layer) {
            const MemorySplit split = splitMemory(model.profiles, cell, layer, parameterBytes[layer]);
            csv.text(cell.device).number(cell.tp).number(cell.batch).number(cell.synthetic ? 1 : 0).number(layer);
            csv.number(cell.layerSeconds[layer])
                .number(cell.layerMemoryBytes[layer])
                .number(split.fixedBytes)
                .number(split.bytesPerSample)
                .endRow();
        }
    }
}

} // namespace shardscope
