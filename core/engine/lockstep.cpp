#include "core/base/ranges.h"
#include "core/engine/stage_program.h"

namespace shardscope {
namespace {

void widen(Pass& together, const Pass& own)
{
    together.kind = own.kind;
    together.chunk = own.chunk;
    together.partner = own.partner;
    together.length = std::max(together.length, own.length);
    if (const std::optional<Interval>& queue = own.dataQueue) {
        const Interval before = together.dataQueue.value_or(*queue);
        together.dataQueue = {std::min(before.start, queue->start), std::max(before.end, queue->end)};
    }
}

void widen(ChunkProgram& together, const ChunkProgram& own)
{
    for (const auto send : {&ChunkProgram::toNext, &ChunkProgram::decodeSend})
        together.*send = std::ranges::max(together.*send, own.*send, {}, &PipelineSend::time);
    together.weightsAt = std::max(together.weightsAt, own.weightsAt);
}

/// As for a copy of the summed gradients to the host. What was waited for cannot be moved afterwards.
bool waitsForTransfers(const Pass& pass)
{
    return pass.length !=
           sumOf(pass.layers, [](const PlacedLayer& layer) { return layer.operations->length + layer.slowedBy; });
}

void alignTransfers(std::span<StepProgram> rankClasses, std::size_t pass)
{
    const auto transfersOf = [pass](StepProgram& rankClass) -> auto& {
        return rankClass.passes[pass].transfers[Queue::Data];
    };
    const std::size_t count = transfersOf(rankClasses.front()).size();
    if (std::ranges::any_of(rankClasses, [&](StepProgram& rankClass) {
            return transfersOf(rankClass).size() != count || waitsForTransfers(rankClass.passes[pass]);
        }))
        return;
    for (std::size_t index = 0; index < count; ++index) {
        Interval latest;
        for (StepProgram& rankClass : rankClasses) {
            const Interval time = transfersOf(rankClass)[index].time;
            latest = {std::max(latest.start, time.start), std::max(latest.end, time.end)};
        }
        for (StepProgram& rankClass : rankClasses) {
            Pass& own = rankClass.passes[pass];
            QueuedTransfer& transfer = transfersOf(rankClass)[index];
            own.busy[transfer.operation.kind] += latest.length() - transfer.time.length();
            transfer.time = latest;
            own.dataQueue = {transfersOf(rankClass).front().time.start, latest.end};
        }
    }
}

} // namespace

StepProgram inLockstep(std::span<StepProgram> rankClasses, bool computeWaits)
{
    StepProgram together = rankClasses.front();
    together.passes.assign(together.passes.size(), {});
    for (const StepProgram& rankClass : rankClasses) {
        for (std::size_t pass = 0; pass < rankClass.passes.size(); ++pass)
            widen(together.passes[pass], rankClass.passes[pass]);
        for (std::size_t chunk = 0; chunk < rankClass.chunks.size(); ++chunk)
            widen(together.chunks[chunk], rankClass.chunks[chunk]);
    }
    for (std::size_t pass = 0; !computeWaits && pass < together.passes.size(); ++pass)
        alignTransfers(rankClasses, pass);
    return together;
}

} // namespace shardscope
