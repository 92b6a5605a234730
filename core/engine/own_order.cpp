#include "core/engine/own_order.h"

namespace shardscope {
namespace {

/// For each stage, where each of its chunks stands in the model.
std::vector<std::vector<int>> placesInModel(const Plan& plan)
{
    const PipelineShape shape = shapeOf(plan);
    const int copies = plan.schedule == Schedule::DualPipe ? 2 : 1;
    std::vector places(shape.stages, std::vector<int>(shape.chunks));
    for (int copy = 0; copy < copies; ++copy) {
        for (int place = 0; place < shape.stages * shape.chunks / copies; ++place) {
            const ChunkId id = chunkIdOf(plan.schedule, shape.stages, place, copy == 1);
            places[id.stage][id.chunk] = place;
        }
    }
    return places;
}

class OrderSpeller {
public:
    OrderSpeller(const Plan& plan, int stage, std::span<const int> places)
        : m_chunks(plan.stages[stage].chunks), m_rounds(plan.rounds()), m_places(places), m_counts(places.size())
    {
    }

    std::vector<OrderedPass> run(const StageOrder& order) &&
    {
        for (const Phase& phase : order) {
            for (std::size_t index = 0; index < phase.repeat * phase.block.size(); ++index)
                add(phase.block[index % phase.block.size()], phase.batches.empty() ? nullptr : &phase.batches[index]);
        }
        return std::move(m_row);
    }

private:
    void add(Slot slot, const SlotBatches* stated)
    {
        const auto addPass = [&](int chunk, PassLetter letter, int microBatch) {
            m_row.push_back({m_places[chunk], letter, microBatch + (m_chunks[chunk].isMirror ? m_rounds : 0),
                             slot.kind == PassKind::Paired && letter == PassLetter::Forward});
        };
        const SlotBatches inTurn = nextBatchesOf(slot, m_counts[slot.chunk], m_counts[slot.backwardChunk()]);
        const SlotBatches batches = stated != nullptr ? *stated : inTurn;
        count(slot, m_counts[slot.chunk], m_counts[slot.backwardChunk()]);
        if (slot.runsForward())
            addPass(slot.chunk, PassLetter::Forward, batches.forward);
        if (!slot.onlyGoesForward())
            addPass(slot.backwardChunk(),
                    !slot.runsInputGradient()    ? PassLetter::WeightGradient
                    : !slot.runsWeightGradient() ? PassLetter::InputGradient
                                                 : PassLetter::Backward,
                    batches.backward);
    }

    std::span<const ChunkPlan> m_chunks;
    int m_rounds;
    std::span<const int> m_places;
    std::vector<PassesRun> m_counts;
    std::vector<OrderedPass> m_row;
};

} // namespace

StageOrder ownStageOrder(const Plan& plan, int stage)
{
    const auto stages = static_cast<int>(plan.stages.size());
    const auto chunkOf = [&](const OrderedPass& pass) {
        return chunkIdOf(plan.schedule, stages, pass.chunk, pass.microBatch >= plan.rounds()).chunk;
    };
    Phase phase{.block = {}, .repeat = 1, .freesAsItStores = plan.pairsForExperts};
    const std::vector<OrderedPass>& row = plan.passOrder[stage];
    for (std::size_t index = 0; index < row.size(); ++index) {
        const OrderedPass& first = row[index];
        const OrderedPass& last = row[first.isPairedWithNext ? ++index : index];
        phase.block.push_back(first.isPairedWithNext ? Slot{PassKind::Paired, chunkOf(first), chunkOf(last)}
                                                     : Slot{kindOf(first.letter), chunkOf(first)});
        phase.batches.push_back({first.microBatch % plan.rounds(), last.microBatch % plan.rounds()});
    }
    return {std::move(phase)};
}

PassOrder passOrderOf(const Plan& plan)
{
    if (!plan.passOrder.empty())
        return plan.passOrder;
    const std::vector<std::vector<int>> places = placesInModel(plan);
    PassOrder order(places.size());
    for (int stage = 0; stage < std::ssize(places); ++stage)
        order[stage] = OrderSpeller(plan, stage, places[stage]).run(stageOrder(plan.schedule, stage, shapeOf(plan)));
    return order;
}

} // namespace shardscope
