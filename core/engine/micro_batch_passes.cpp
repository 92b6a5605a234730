#include "core/engine/layer_builder.h"
#include "core/engine/pass_timer.h"

#include <memory_resource>
#include <utility>

namespace shardscope {
namespace {

/// A layer's turn in a pass; in a paired pass, two layers' at once.
struct Visit {
    const StageLayer* forward = nullptr;
    const StageLayer* backward = nullptr;
};

std::pmr::vector<Visit> visitsOf(const Stage& stage, Slot slot, std::pmr::memory_resource& scratch)
{
    using Layers = std::span<const StageLayer>;
    const Layers forward = slot.runsForward() ? stage.chunks[slot.chunk]->layers : Layers();
    const Layers backward = !slot.onlyGoesForward() ? stage.chunks[slot.backwardChunk()]->layers : Layers();
    // Layers pair up only with layers, since the embedding and the head have no traffic to hide.
    std::pmr::vector<Visit> visits(&scratch);
    visits.reserve(forward.size() + backward.size());
    auto ahead = forward.begin();
    auto back = backward.rbegin();
    while (ahead != forward.end() || back != backward.rend()) {
        if (back != backward.rend() && back->trainability() == Trainability::Unvisited) {
            ++back;
            continue;
        }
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
    MicroBatchPass(const Stage& stage, Slot slot, bool isLast, LayerCache& cache, std::pmr::memory_resource& scratch)
        : m_stage(stage),
          m_cache(cache),
          m_stack(stage.scenario.stack),
          m_slot(slot),
          m_isLast(isLast),
          m_visits(visitsOf(stage, slot, scratch)),
          m_timer(stage, slot.kind, slot.chunk),
          m_weightsAt(&scratch),
          m_activationsAt(&scratch),
          m_dueAt(&scratch)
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
        const bool isReplayed = m_slot.kind == PassKind::Decode && m_stack.replaysDecoding;
        if (plan.stages.size() > 1 && needsInputs && !isReplayed)
            m_timer.idle(Wait::PassStart, m_stack.hostSecondsPerPass);
        for (std::size_t index = 0; index < m_visits.size(); ++index) {
            const Visit& visit = m_visits[index];
            awaitLookupTraffic(visit);
            if (fetchesWeights)
                awaitWeights(index);
            if (offloads)
                awaitFetched(m_activationsAt, index, 1, &MicroBatchPass::fetchActivations);
            place(visit);
            if (sendsVectors(visit))
                m_vectorsAt = m_timer.lookupTraffic("Embedding vectors", timedOf(*visit.forward).program.exchange);
            if (offloads)
                offloadActivations(visit.forward);
            if (reduces)
                addToBucket(visit.backward, index + 1 == m_visits.size());
        }
        m_timer.waitUntil(m_vectorsAt);
        return std::move(m_timer).finish();
    }

private:
    using Fetch = Duration (MicroBatchPass::*)(const Visit&);

    const TimedLayer& timedOf(const StageLayer& layer) const
    {
        return m_slot.kind == PassKind::Decode ? *layer.decoding : *layer.timed;
    }

    static bool sendsVectors(const Visit& visit)
    {
        return visit.forward != nullptr && !visit.forward->isBody && visit.forward->program().exchange.bytes > 0;
    }

    void awaitWeights(std::size_t index)
    {
        if (m_stack.prefetchOvertakes) {
            // Nothing overtakes an embedding's exchange, which every later layer waits for.
            awaitFetched(m_weightsAt, index, sendsVectors(m_visits[index]) ? 0 : m_stack.prefetchLayers,
                         &MicroBatchPass::fetchWeights);
            return;
        }
        m_dueAt.push_back(m_timer.now());
        m_timer.backdateTo(m_dueAt[index - std::min<std::size_t>(index, m_stack.prefetchLayers)]);
        const Duration arrival = fetchWeights(m_visits[index]);
        m_timer.backdateTo(Duration::max());
        m_timer.waitUntil(arrival);
    }

    /// The layers before the join run beside the embedding's traffic, in both directions.
    void awaitLookupTraffic(const Visit& visit)
    {
        if (visit.forward != nullptr && !visit.forward->precedesJoin)
            m_timer.waitUntil(m_vectorsAt);
        if (visit.backward == nullptr || !visit.backward->precedesJoin || !m_slot.runsInputGradient())
            return;
        const StageLayer& embedding = m_stage.chunks[m_slot.backwardChunk()]->layers.front();
        if (!m_gradientsAt && learns(embedding.trainability())) {
            const Duration exchanged = m_timer.lookupTraffic("Embedding gradients", embedding.program().exchange);
            m_gradientsAt = std::max(exchanged, m_timer.lookupTraffic("Rows' gradients", embedding.program().rowSum));
        }
        if (visit.backward == &embedding)
            m_timer.waitUntil(m_gradientsAt.value_or(Duration::zero()));
    }

    /// A fetch is issued when the layer `ahead` before its own is due, which bounds the memory.
    void awaitFetched(std::pmr::vector<Duration>& arrivals, std::size_t index, int ahead, Fetch fetch)
    {
        arrivals.reserve(m_visits.size());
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
            const Parameters& parameters = layer->program().stored;
            Duration ready{};
            if (m_stage.plan.offload.weights)
                ready = m_timer.copy(Queue::FromHost, "Weights", m_timer.weightBytes(parameters, Zero::Weights),
                                     layer->number);
            arrival = std::max(arrival, m_timer.gatherWeights(parameters, layer->number, ready));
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
            m_timer.place(timedOf(*visit.forward).forward, visit.forward->number, visit.forward->number);
            return;
        }
        const TimedLayer& layer = *visit.backward->timed;
        if (visit.forward != nullptr) {
            m_timer.place(m_cache.paired(*visit.forward->timed, layer), visit.backward->number, visit.forward->number);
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
            m_bucket += layer->program().trained;
        if (!endsPass && m_bucket.total() * m_gradientBytes < m_stack.gradientBucketBytes)
            return;
        const Duration end =
            m_timer.reduceGradients(std::exchange(m_bucket, {}), m_isLast, layer != nullptr ? layer->number : noLayer);
        if (!m_stage.overlapsReduction())
            m_timer.waitUntil(end);
    }

    const Stage& m_stage;
    LayerCache& m_cache;
    const Stack& m_stack;
    Slot m_slot;
    bool m_isLast;
    std::pmr::vector<Visit> m_visits;
    PassTimer m_timer;
    double m_gradientBytes = stateBytesPerParameter(m_stage.scenario).gradients;
    std::pmr::vector<Duration> m_weightsAt;
    std::pmr::vector<Duration> m_activationsAt;
    std::pmr::vector<Duration> m_dueAt;
    Duration m_offloadedAt{};
    Duration m_vectorsAt{};
    std::optional<Duration> m_gradientsAt;
    Parameters m_bucket;
};

} // namespace

Pass timePass(const Stage& stage, Slot slot, bool isLast, LayerCache& cache)
{
    // Enough for a few hundred layers; more spill to the heap.
    std::array<std::byte, 8192> room;
    std::pmr::monotonic_buffer_resource scratch(room.data(), room.size());
    return MicroBatchPass(stage, slot, isLast, cache, scratch).run();
}

bool lastPassReduces(const StageContext& stage)
{
    const bool hasReplicas = std::ranges::any_of(
        allOf<ParameterClass>(), [&](ParameterClass of) { return stage.placement.replicas[of].count() > 1; });
    return hasReplicas && (stage.scenario.stack.overlapGradientReduction || stage.isSharded(Zero::Gradients));
}

} // namespace shardscope
