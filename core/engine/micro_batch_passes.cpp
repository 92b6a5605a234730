#include "core/engine/layer_builder.h"
#include "core/engine/pass_timer.h"

#include <utility>

namespace shardscope {
namespace {

/// A layer's turn in a pass; in a paired pass, two layers' at once.
struct Visit {
    const StageLayer* forward = nullptr;
    const StageLayer* backward = nullptr;
};

std::vector<Visit> visitsOf(const Stage& stage, Slot slot)
{
    static const ChunkLayers none;
    const ChunkLayers& forward = slot.runsForward() ? stage.chunks[slot.chunk] : none;
    const ChunkLayers& backward = slot.kind != PassKind::Forward ? stage.chunks[slot.backwardChunk()] : none;
    // Layers pair up only with layers, since the embedding and the head have no traffic to hide.
    std::vector<Visit> visits;
    visits.reserve(forward.size() + backward.size());
    auto ahead = forward.begin();
    auto back = backward.rbegin();
    while (ahead != forward.end() || back != backward.rend()) {
        Visit visit{ahead != forward.end() ? &*ahead : nullptr, back != backward.rend() ? &*back : nullptr};
        if (visit.backward != nullptr && !visit.backward->isBody)
            visit.forward = nullptr;
        else if (visit.forward != nullptr && !visit.forward->isBody)
            visit.backward = nullptr;
        ahead += visit.forward != nullptr ? 1 : 0;
        back += visit.backward != nullptr ? 1 : 0;
        visits.push_back(visit);
    }
    return visits;
}

class MicroBatchPass {
public:
    MicroBatchPass(const Stage& stage, Slot slot, bool isLast)
        : m_stage(stage),
          m_stack(stage.scenario.stack),
          m_slot(slot),
          m_isLast(isLast),
          m_visits(visitsOf(stage, slot)),
          m_timer(stage, slot.kind, slot.chunk)
    {
    }

    Pass run() &&
    {
        const Plan& plan = m_stage.plan;
        const bool needsInputs = m_slot.kind != PassKind::WeightGradient;
        const bool fetchesWeights = needsInputs && (plan.offload.weights || m_stage.isSharded(Zero::Weights));
        const bool offloads = needsInputs && plan.offload.activations;
        // Sharded gradients cannot wait for the last pass: no device has room for them all.
        const bool reduces = m_slot.runsWeightGradient() && (m_isLast || m_stage.isSharded(Zero::Gradients));
        if (plan.stages.size() > 1 && needsInputs)
            m_timer.idle("Starting the pass", m_stack.hostSecondsPerPass);
        for (std::size_t index = 0; index < m_visits.size(); ++index) {
            if (fetchesWeights)
                awaitFetched(m_weightsAt, index, m_stack.prefetchLayers, &MicroBatchPass::fetchWeights);
            if (offloads)
                awaitFetched(m_activationsAt, index, 1, &MicroBatchPass::fetchActivations);
            place(m_visits[index]);
            if (offloads)
                offloadActivations(m_visits[index].forward);
            if (reduces)
                addToBucket(m_visits[index].backward, index + 1 == m_visits.size());
        }
        return std::move(m_timer).finish();
    }

private:
    using Fetch = Duration (MicroBatchPass::*)(const Visit&);

    /// A fetch is issued when the layer `ahead` before its own is due, which bounds the memory.
    void awaitFetched(std::vector<Duration>& arrivals, std::size_t index, int ahead, Fetch fetch)
    {
        while (arrivals.size() < std::min(m_visits.size(), index + 1 + ahead))
            arrivals.push_back((this->*fetch)(m_visits[arrivals.size()]));
        m_timer.waitUntil(arrivals[index]);
    }

    Duration fetchWeights(const Visit& visit)
    {
        Duration arrival{};
        for (const StageLayer* layer : {visit.backward, visit.forward}) {
            if (layer == nullptr)
                continue;
            const Parameters& parameters = layer->program().parameters;
            Duration ready{};
            if (m_stage.plan.offload.weights)
                ready = m_timer.copy(Queue::FromHost, "Weights", m_timer.weightBytes(parameters, Zero::Weights),
                                     layer->number);
            if (m_stage.plan.zero == Zero::Weights)
                ready = m_timer.gatherWeights("Weights", parameters, layer->number, ready);
            arrival = std::max(arrival, ready);
        }
        return arrival;
    }

    Duration fetchActivations(const Visit& visit)
    {
        const StageLayer* layer = visit.backward;
        return layer != nullptr && layer->isBody
                   ? m_timer.copy(Queue::FromHost, "Activations", layer->program().keptBytes, layer->number)
                   : Duration::zero();
    }

    /// The next layer waits for the copy before this one, so that two layers' activations at most are on the device.
    void offloadActivations(const StageLayer* layer)
    {
        if (layer == nullptr || !layer->isBody)
            return;
        const Duration end = m_timer.copy(Queue::ToHost, "Activations", layer->program().keptBytes, layer->number);
        m_timer.waitUntil(std::exchange(m_offloadedAt, end));
    }

    void place(const Visit& visit)
    {
        if (visit.backward == nullptr) {
            m_timer.place(visit.forward->timed->forward, visit.forward->number, visit.forward->number);
            return;
        }
        const TimedLayer& layer = *visit.backward->timed;
        if (visit.forward != nullptr) {
            m_timer.place(m_stage.cache.paired(*visit.forward->timed, layer), visit.backward->number,
                          visit.forward->number);
            return;
        }
        m_timer.place(!m_slot.runsInputGradient()    ? layer.weightGradient
                      : !m_slot.runsWeightGradient() ? layer.inputGradient
                                                     : layer.backward,
                      visit.backward->number);
    }

    void addToBucket(const StageLayer* layer, bool endsPass)
    {
        if (layer != nullptr)
            m_bucket += layer->program().parameters;
        if (!endsPass && m_bucket.total() * m_gradientBytes < m_stack.gradientBucketBytes)
            return;
        const Duration end =
            m_timer.sumGradients(std::exchange(m_bucket, {}), m_isLast, layer != nullptr ? layer->number : noLayer);
        if (!m_stack.overlapGradientReduction)
            m_timer.waitUntil(end);
    }

    const Stage& m_stage;
    const Stack& m_stack;
    Slot m_slot;
    bool m_isLast;
    std::vector<Visit> m_visits;
    PassTimer m_timer;
    double m_gradientBytes = stateBytesPerParameter(m_stage.scenario).gradients;
    std::vector<Duration> m_weightsAt;
    std::vector<Duration> m_activationsAt;
    Duration m_offloadedAt{};
    Parameters m_bucket;
};

} // namespace

Pass timePass(const Stage& stage, Slot slot, bool isLast)
{
    return MicroBatchPass(stage, slot, isLast).run();
}

bool lastPassReduces(const Stage& stage)
{
    const bool hasReplicas = std::ranges::any_of(
        allOf<ParameterClass>(), [&](ParameterClass of) { return stage.placement.replicas[of].count() > 1; });
    return hasReplicas && (stage.scenario.stack.overlapGradientReduction || stage.isSharded(Zero::Gradients));
}

} // namespace shardscope
