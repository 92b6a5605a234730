#include "core/engine/lockstep.h"

namespace shardscope {
namespace {

void widen(Pass& together, const Pass& own)
{
    together.kind = own.kind;
    together.chunk = own.chunk;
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

void alignTransfers(std::span<StepProgram> crews, std::size_t pass)
{
    const auto transfersOf = [pass](StepProgram& crew) -> auto& { return crew.passes[pass].transfers[Queue::Data]; };
    const std::size_t count = transfersOf(crews.front()).size();
    if (std::ranges::any_of(crews, [&](StepProgram& crew) { return transfersOf(crew).size() != count; }))
        return;
    for (std::size_t index = 0; index < count; ++index) {
        Interval latest;
        for (StepProgram& crew : crews) {
            const Interval time = transfersOf(crew)[index].time;
            latest = {std::max(latest.start, time.start), std::max(latest.end, time.end)};
        }
        for (StepProgram& crew : crews) {
            Pass& own = crew.passes[pass];
            QueuedTransfer& transfer = transfersOf(crew)[index];
            own.busy[transfer.operation.kind] += latest.length() - transfer.time.length();
            transfer.time = latest;
            own.dataQueue = {transfersOf(crew).front().time.start, latest.end};
        }
    }
}

} // namespace

StepProgram inLockstep(std::span<StepProgram> crews, bool computeWaits)
{
    StepProgram together = crews.front();
    together.passes.assign(together.passes.size(), {});
    for (const StepProgram& crew : crews) {
        for (std::size_t pass = 0; pass < crew.passes.size(); ++pass)
            widen(together.passes[pass], crew.passes[pass]);
        for (std::size_t chunk = 0; chunk < crew.chunks.size(); ++chunk)
            widen(together.chunks[chunk], crew.chunks[chunk]);
    }
    for (std::size_t pass = 0; !computeWaits && pass < together.passes.size(); ++pass)
        alignTransfers(crews, pass);
    return together;
}

} // namespace shardscope
