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
          m_timer(stage, slot),
          m_weightsAt(&scratch),
          m_activationsAt(&scratch),
          m_dueAt(&scratch),
          m_offloads(&scratch)
    {
    }

    Pass run() &&
    {
        const Plan& plan = m_stage.plan;
        const bool needsInputs = m_slot.kind != PassKind::WeightGradient;
        const bool regathers = plan.syncsEveryMicroBatch && m_slot.runsForward() && m_stage.isSharded(Zero::Gradients);
        const bool fetchesWeights =
            needsInputs && (plan.offload.weights || m_stage.isSharded(Zero::Weights) || regathers);
        const bool offloads = needsInputs && plan.offload.activations;
        // Sharded gradients cannot wait for the last pass: no device has room for them all.
        const bool reduces = m_slot.runsWeightGradient() && (m_isLast || m_stage.reducesInEveryPass());
        const bool isReplayed = m_slot.kind == PassKind::Decode && m_stack.replaysDecoding;
        if (needsInputs && !isReplayed && !plan.mix)
            m_timer.idle(Wait::PassStart, plan.passStartSeconds);
        for (std::size_t index = 0; index < m_visits.size(); ++index) {
            const Visit& visit = m_visits[index];
            awaitLookupTraffic(visit);
            if (fetchesWeights)
                awaitWeights(index);
            if (fetchesWeights)
                copyOutOfBuffer(visit);
            if (offloads)
                awaitActivations(index);
            place(visit);
            if (sendsVectors(visit))
                m_vectorsAt = m_timer.lookupTraffic("Embedding vectors", timedOf(*visit.forward).program.exchange);
            if (offloads)
                offloadActivations(index);
            if (reduces)
                addToBucket(visit.backward, index + 1 == m_visits.size());
        }
        m_timer.waitUntil(m_vectorsAt);
        if (plan.mix)
            awaitScheduler(*plan.mix);
        return std::move(m_timer).finish();
    }

private:
    /// A copy of activations to the host, and the visit after which it must have ended.
    struct Offloading {
        std::size_t dueAfter;
        Duration end;
    };

    const TimedLayer& timedOf(const StageLayer& layer) const
    {
        return m_slot.kind == PassKind::Decode ? *layer.decoding : *layer.timed;
    }

    /// Between two steps the host reads the new tokens, ends and admits requests, and lays out the next batch.
    void awaitScheduler(const StepMix& mix)
    {
        const double seconds = m_stack.hostSecondsPerStep + (mix.prompts + mix.decodes) * m_stack.hostSecondsPerRequest;
        const double hiddenSeconds = overlapsScheduling(m_stage.scenario) ? toSeconds(m_timer.now()) : 0;
        m_timer.idle(Wait::Scheduler, std::max(0.0, seconds - hiddenSeconds));
    }

    static bool sendsVectors(const Visit& visit)
    {
        return visit.forward != nullptr && !visit.forward->isBody && visit.forward->program().exchange.bytes > 0;
    }

    void awaitWeights(std::size_t index)
    {
        if (m_stack.prefetchOvertakes) {
            // Nothing overtakes an embedding's exchange, which every later layer waits for.
            const std::size_t ahead = sendsVectors(m_visits[index]) ? 0 : m_stack.prefetchLayers;
            // A fetch is issued when the layer so far before its own is due, which bounds the memory.
            m_weightsAt.reserve(m_visits.size());
            while (m_weightsAt.size() < std::min(m_visits.size(), index + 1 + ahead))
                m_weightsAt.push_back(fetchWeights(m_visits[m_weightsAt.size()]));
            m_timer.waitUntil(m_weightsAt[index]);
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
            // ZeRO 2 holds on to what it has gathered until the backward pass.
            const bool gathers = layer == visit.forward || m_stage.isSharded(Zero::Weights);
            arrival = std::max(arrival, gathers ? m_timer.gatherWeights(parameters, layer->number, ready) : ready);
        }
        return arrival;
    }

    /// FSDP sends one flat buffer for many tensors.
    void copyForFsdp(std::string_view name, double count)
    {
        if (m_stack.fsdpCopyBytes * count > 0 && m_stage.isSharded(Zero::Weights))
            m_timer.compute(name, MemoryBound{m_stack.fsdpCopyBytes * count});
    }

    void copyOutOfBuffer(const Visit& visit)
    {
        for (const StageLayer* layer : {visit.backward, visit.forward})
            copyForFsdp("Copy gathered weights", layer != nullptr ? layer->program().stored.total() : 0);
    }

    void awaitActivations(std::size_t index)
    {
        m_activationsAt.reserve(m_visits.size());
        while (m_activationsAt.size() < m_visits.size()) {
            const StageLayer* layer = m_visits[m_activationsAt.size()].backward;
            const std::size_t slack = layer != nullptr ? layer->offloadSlack : 0;
            if (slack > 0 && m_activationsAt.size() > index + slack)
                break;
            m_activationsAt.push_back(slack > 0 ? m_timer.copy(Queue::FromHost, "Activations",
                                                               layer->program().offloadableBytes, layer->number)
                                                : Duration::zero());
        }
        m_timer.waitUntil(m_activationsAt[index]);
    }

    /// The next layer waits for the copies that are due, which bounds what is on the device.
    void offloadActivations(std::size_t index)
    {
        if (const StageLayer* layer = m_visits[index].forward; layer != nullptr && layer->offloadSlack > 0)
            m_offloads.push_back(
                {index + layer->offloadSlack,
                 m_timer.copy(Queue::ToHost, "Activations", layer->program().offloadableBytes, layer->number)});
        for (; m_nextOffload < m_offloads.size() && m_offloads[m_nextOffload].dueAfter <= index; ++m_nextOffload)
            m_timer.waitUntil(m_offloads[m_nextOffload].end);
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
        const Plan& plan = m_stage.plan;
        if (layer != nullptr)
            m_bucket.addTrained(layer->program());
        if (!endsPass && m_bucket.trained.total() * m_gradientBytes < m_stack.gradientBucketBytes)
            return;
        const LayerSums bucket = std::exchange(m_bucket, {});
        const int number = layer != nullptr ? layer->number : noLayer;
        copyForFsdp("Copy gradients", bucket.trained.total() * m_gradientBytes);
        const Duration end = m_timer.reduceGradients(bucket.trained, m_isLast || plan.syncsEveryMicroBatch, number);
        if (plan.offloadsGradients)
            m_timer.copy(Queue::ToHost, "Gradients",
                         m_timer.ownParameters(bucket.trained, Zero::Gradients) * m_gradientBytes, number, end);
        if (!m_stage.overlapsReduction() || plan.stepsInBackward)
            m_timer.waitUntil(end);
        if (plan.stepsInBackward && bucket.trained.total() > 0)
            addOptimizer(m_timer, m_stage, bucket);
    }

    const Stage& m_stage;
    LayerCache& m_cache;
    const Stack& m_stack;
    Slot m_slot;
    bool m_isLast;
    std::pmr::vector<Visit> m_visits;
    PassTimer m_timer;
    double m_gradientBytes = m_timer.bytesEach().gradients;
    std::pmr::vector<Duration> m_weightsAt;
    std::pmr::vector<Duration> m_activationsAt;
    std::pmr::vector<Duration> m_dueAt;
    std::pmr::vector<Offloading> m_offloads;
    std::size_t m_nextOffload = 0;
    Duration m_vectorsAt{};
    std::optional<Duration> m_gradientsAt;
    LayerSums m_bucket;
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
    return stage.plan.stepsInBackward ||
           (hasReplicas && (stage.scenario.stack.overlapGradientReduction || stage.reducesInEveryPass()));
}

} // namespace shardscope
