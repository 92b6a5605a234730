#include "core/engine/stage_program.h"

#include "core/base/ranges.h"
#include "core/engine/layer_builder.h"

#include <utility>

namespace shardscope {
namespace {

/// A device's share of the pooled embeddings, which travel with the activations until the layer that joins them.
double pooledBytes(const Scenario& scenario)
{
    const double values =
        sumOf(scenario.model.input, [](const Block& block) { return blockTraitsOf(block).pooledValues; });
    return values * embeddingValueBytes(scenario) * scenario.strategy.microBatch / scenario.strategy.tp;
}

/// Most sends of a pipeline are like the one before.
class SendTimer {
public:
    PipelineSend between(const Stage& from, const Stage& to, double tensorBytes, const Placement& pair)
    {
        if (pair.ranks == 1)
            return {};
        if (const Link link{&from.costs, &to.costs, tensorBytes, pair.tier()}; link != m_link) {
            m_link = link;
            m_send = sendOf(from, to, tensorBytes, pair.tier());
        }
        return m_send;
    }

private:
    using Link = std::tuple<const CostModel*, const CostModel*, double, int>;

    Link m_link;
    PipelineSend m_send;
};

void addSends(ChunkProgram& program, std::span<const Stage> stages, ChunkId id, SendTimer& sends)
{
    const Stage& stage = stages[id.stage];
    const ChunkPlan& place = stage.placement.chunks[id.chunk];
    const Plan& plan = stage.plan;
    program.previous = place.previous;
    program.next = place.next;
    program.toNext = {};
    program.decodeSend = {};
    if (!place.next.exists()) {
        constexpr double tokenIdBytes = 8;
        if (plan.newTokens > 0)
            program.decodeSend = sends.between(stage, stages.front(), tokenIdBytes * stage.placement.layout.microBatch,
                                               stage.placement.withOpposite);
        return;
    }
    const Stage& next = stages[place.next.stage];
    const StageLayer& last = stage.chunks[id.chunk]->layers.back();
    const int boundary = place.firstLayer + place.layers;
    const double carriedBytes = boundary <= plan.freezePlan.joinLayer() ? pooledBytes(stage.scenario) : 0;
    program.toNext = sends.between(stage, next, last.program().outputBytes + carriedBytes, place.toNext);
    program.getsGradient = boundary == 0 || plan.freezePlan.needsGradientBefore(boundary);
    if (plan.mix)
        program.decodeSend = program.toNext;
    else if (last.decoding != nullptr)
        program.decodeSend = sends.between(stage, next, last.decoding->program.outputBytes, place.toNext);
}

/// What the stage and the one opposite both hold: all that they have under DualPipe, and else a tied embedding.
Parameters sharedParameters(std::span<const Stage> stages, int index)
{
    if (stages[index].plan.schedule == Schedule::DualPipe)
        return stages[index].sums.trained;
    Parameters tied;
    if (index == 0 || index + 1 == std::ssize(stages))
        tied[ParameterClass::Common] = stages.back().sums.tiedParameters;
    return tied;
}

bool endsStepLikeTheOneBefore(std::span<const Stage> stages, int index)
{
    return index > 0 && std::ranges::equal(stages[index].chunks, stages[index - 1].chunks) &&
           stages[index].placement.withOpposite == stages[index - 1].placement.withOpposite &&
           sharedParameters(stages, index) == sharedParameters(stages, index - 1);
}

PassIndices addOncePerStep(StepProgram& program, std::span<const Stage> stages, int index,
                           std::span<Duration> weightsAt)
{
    const Stage& stage = stages[index];
    PassIndices indices;
    const auto add = [&](Pass&& pass) {
        const PassKind kind = pass.kind;
        indices[kind] = program.add(std::move(pass));
    };
    std::ranges::fill(weightsAt, Duration::zero());
    if (stage.plan.isForwardOnly)
        return indices;
    if (std::optional<Pass> gather = timeWeightGather(stage, weightsAt))
        add(std::move(*gather));
    if (std::optional<Pass> reduction = timeReduction(stage, stage.sums.trained))
        add(std::move(*reduction));
    if (const Parameters shared = sharedParameters(stages, index); shared.total() > 0)
        add(timeSharedReduction(stage, shared));
    add(timeUpdate(stage, stage.sums));
    return indices;
}

} // namespace

int StepProgram::add(Pass&& pass)
{
    passes.push_back(std::move(pass));
    return static_cast<int>(passes.size()) - 1;
}

PipelineSend sendOf(const StageContext& from, const StageContext& to, double tensorBytes, int tier)
{
    const Layout& layout = to.placement.layout;
    const bool scatters = from.scenario.stack.scatterSends;
    const auto partOf = [scatters](const Layout& side, double bytes) {
        return bytes / (side.sequenceParallel || scatters ? side.tensorGroup.ranks : 1);
    };
    // Where the stages share a micro-batch differently, the side with more bytes for each device sets the pace.
    const Layout& origin = from.placement.layout;
    const double arrivingBytes = tensorBytes * (static_cast<double>(layout.microBatch) / origin.microBatch);
    const Send send{std::max(partOf(origin, tensorBytes), partOf(layout, arrivingBytes)), tier};
    Duration time = std::max(from.costs.duration(send), to.costs.duration(send));
    if (scatters && !layout.sequenceParallel && layout.tensorGroup.ranks > 1)
        time += to.costs.duration(Collective{TimeCategory::AllGather, arrivingBytes, layout.tensorGroup});
    return {time, send.bytes};
}

int& ProgramBuilder::knownPair(const Stage& stage, Slot slot, bool isLast)
{
    TimedChunk& timed = m_timed[stage.chunks[slot.chunk]->index];
    const Chunk* partner = stage.chunks[slot.partner];
    const auto known = std::ranges::find_if(
        timed.pairs, [&](const TimedPair& pair) { return pair.partner == partner && pair.isLast == isLast; });
    return known != timed.pairs.end() ? known->pass : timed.pairs.emplace_back(TimedPair{partner, isLast}).pass;
}

[[gnu::always_inline]] inline int ProgramBuilder::passFor(StepProgram& program, const Stage& stage, const Slot& slot,
                                                          bool isLast)
{
    TimedChunk& timed = m_timed[stage.chunks[slot.chunk]->index];
    int& pass =
        slot.kind == PassKind::Paired ? knownPair(stage, slot, isLast) : (isLast ? timed.last : timed.usual)[slot.kind];
    if (pass == noPass)
        pass = program.add(timePass(stage, slot, isLast, m_cache));
    return pass;
}

void ProgramBuilder::build(StepProgram& program, std::span<const Stage> stages, std::size_t distinctChunks)
{
    const std::size_t chunksEach = stages.front().chunks.size();
    program.rounds = stages.front().plan.rounds();
    program.newTokens = stages.front().plan.decodesAfterPrefill() ? stages.front().plan.newTokens : 0;
    program.isRound = stages.front().plan.mix.has_value();
    program.overlapSends = stages.front().scenario.stack.overlapsSends(traitsOf(stages.front().plan.schedule).isLooped);
    program.passes.clear();
    program.variantOf.clear();
    program.stages.resize(stages.size());
    program.chunks.resize(stages.size() * chunksEach);
    const PassSequence& sequence = program.order->sequence;
    program.passOfTask.resize(sequence.tasks.size());
    m_timed.assign(distinctChunks, {});
    m_weightsAt.resize(chunksEach);

    SendTimer sends;
    for (int index = 0; index < std::ssize(stages); ++index) {
        const Stage& stage = stages[index];
        const std::span chunks = std::span(program.chunks).subspan(index * chunksEach, chunksEach);
        StageProgram& own = program.stages[index];
        own.firstPass = static_cast<int>(program.passes.size());
        const bool lastDiffers = lastPassReduces(stage);
        for (const int task : sequence.tasksOfStages[index])
            program.passOfTask[task] =
                passFor(program, stage, sequence.tasks[task].slot, lastDiffers && sequence.tasks[task].isLast);
        if (program.newTokens > 0)
            chunks.front().decodePass = passFor(program, stage, {PassKind::Decode}, false);
        else if (program.isRound)
            chunks.front().decodePass = passFor(program, stage, {PassKind::Forward}, false);
        own.oncePerStep = endsStepLikeTheOneBefore(stages, index) ? program.stages[index - 1].oncePerStep
                                                                  : addOncePerStep(program, stages, index, m_weightsAt);
        own.passCount = static_cast<int>(program.passes.size()) - own.firstPass;
        for (int chunk = 0; chunk < std::ssize(chunks); ++chunk) {
            addSends(chunks[chunk], stages, {index, chunk}, sends);
            chunks[chunk].weightsAt = m_weightsAt[chunk];
        }
    }
}

StepProgram withVariants(std::span<const StepProgram> variants, std::vector<int> variantOf)
{
    const std::size_t middle = variants.size() / 2;
    StepProgram all = variants[middle];
    all.variantOf = std::move(variantOf);
    all.passes.clear();
    all.chunks.clear();
    all.passOfTask.clear();
    // A stage's passes stay together, variant after variant.
    std::vector places(variants.size(), std::vector<int>());
    for (int stage = 0; stage < std::ssize(all.stages); ++stage) {
        StageProgram& own = all.stages[stage];
        own.firstPass = static_cast<int>(all.passes.size());
        for (std::size_t variant = 0; variant < variants.size(); ++variant) {
            for (const Pass& pass : variants[variant].passesOf(stage))
                places[variant].push_back(all.add(Pass(pass)));
        }
        own.passCount = static_cast<int>(all.passes.size()) - own.firstPass;
        for (const PassKind kind : allOf<PassKind>())
            own.oncePerStep[kind] = own.oncePerStep[kind] == noPass ? noPass : places[middle][own.oncePerStep[kind]];
    }
    const std::vector<StageTask>& tasks = all.order->sequence.tasks;
    for (std::size_t variant = 0; variant < variants.size(); ++variant) {
        append(all.chunks, variants[variant].chunks);
        for (std::size_t task = 0; task < tasks.size(); ++task)
            all.passOfTask.push_back(tasks[task].part == StageTask::Part::Pass
                                         ? places[variant][variants[variant].passOfTask[task]]
                                         : noPass);
    }
    return all;
}

} // namespace shardscope
