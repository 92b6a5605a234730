#include "core/engine/pass_timer.h"

#include "core/base/ranges.h"
#include "core/engine/layer_builder.h"

namespace shardscope {

PassTimer::PassTimer(const StageContext& stage, Slot slot)
    : m_stage(stage),
      m_bytesEach(stateBytesPerParameter(stage.scenario)),
      m_records(stage.detail == Detail::EveryPass),
      m_overlapSlowdown(stage.costs.overlapSlowdown())
{
    m_pass.kind = slot.kind;
    m_pass.chunk = slot.chunk;
    m_pass.partner = slot.partner;
}

std::span<const PassTimer::Port> PassTimer::portsOf(Wire wire, Queue queue)
{
    static constexpr std::array all{Port::Adapter, Port::ToHost, Port::FromHost};
    switch (wire) {
    case Wire::Network: return std::span(all).first(1);
    case Wire::ThroughHost: return std::span(all).last(2);
    case Wire::ToHost: return std::span(all).subspan(queue == Queue::ToHost ? 1 : 2, 1);
    default: return {};
    }
}

Duration PassTimer::shareLinks(const TimedOperations& layer)
{
    double metSeconds = 0;
    for (const Wire wire : {Wire::Network, Wire::ThroughHost}) {
        // The layer's transfers are taken to be spread evenly over it. Where two meet, each gets half of the rate.
        const double ownSeconds = toSeconds(layer.onWire[wire]);
        double mostSeconds = 0;
        for (const Port port : portsOf(wire, Queue::Data)) {
            const Duration beside = std::min(stateOf(port).freeAt - now(), layer.length);
            if (ownSeconds == 0 || beside <= Duration::zero())
                continue;
            const double seconds = ownSeconds * toSeconds(beside) / toSeconds(layer.length);
            stateOf(port).owed += fromSeconds(seconds);
            mostSeconds = std::max(mostSeconds, seconds);
        }
        metSeconds += mostSeconds;
    }
    if (metSeconds == 0)
        return {};
    // Only the share of its transfers that compute waits for delays the layer.
    const Duration compute = computeTime(layer.busy);
    return fromSeconds(metSeconds * toSeconds(layer.length - compute) / toSeconds(layer.busy.total() - compute));
}

inline Duration PassTimer::runCompute(Duration length)
{
    const Duration busyUntil = std::max(m_queues[Queue::Data].freeAt(), m_queues[Queue::Tables].freeAt());
    const Duration slowedBy = overlapLoss(length, busyUntil - m_compute.freeAt(), m_overlapSlowdown);
    m_compute.run({}, length + slowedBy);
    return slowedBy;
}

void PassTimer::occupyDataQueue(Interval time)
{
    m_queues[Queue::Data].waitUntil(time.end);
    m_pass.dataQueue = {m_pass.dataQueue.value_or(time).start, time.end};
}

template <class Traffic>
Duration PassTimer::transfer(Queue queue, std::string_view name, TimeCategory kind, const Traffic& traffic,
                             double share, int layer, Duration ready)
{
    const auto [seconds, wire] = m_stage.costs.transferTime(traffic);
    // Transfers of different queues take turns on a link that they share.
    const std::span<const Port> ports = portsOf(wire, queue);
    ready = std::max(ready, std::min(now(), m_latestIssue));
    Duration owed{};
    for (const Port port : ports) {
        ready = std::max(ready, stateOf(port).freeAt);
        owed = std::max(owed, stateOf(port).owed);
    }
    const Interval time = m_queues[queue].run(ready, fromSeconds(share * seconds) + owed);
    for (const Port port : ports) {
        stateOf(port) = {.freeAt = time.end};
        m_portsFreeAt = std::max(m_portsFreeAt, time.end);
    }
    if (queue == Queue::Data)
        occupyDataQueue(time);
    if (m_records) {
        m_pass.transfers[queue].push_back({{name, kind, role(), traffic, share}, layer, time});
        m_pass.busy[kind] += time.length();
    }
    return time.end;
}

void PassTimer::place(const SharedOperations& operations, int number, int pairedNumber)
{
    // The layer was timed on empty streams, so it starts late enough for its first transfer to find the queue free.
    const std::optional<Interval>& transfers = operations->transfers;
    const bool sharesQueue = m_stage.scenario.stack.oneQueue && transfers.has_value();
    if (sharesQueue)
        m_compute.waitUntil(m_queues[Queue::Data].freeAt() - transfers->start);
    const Duration start = m_compute.freeAt();
    const bool meetsQueues = transfers && !sharesQueue && m_portsFreeAt > start;
    const Duration shared = meetsQueues ? shareLinks(*operations) : Duration::zero();
    const Duration slowedBy = shared + runCompute(operations->length + shared);
    if (sharesQueue)
        occupyDataQueue(transfers->shifted(start));
    if (!m_records)
        return;
    m_pass.busy += operations->busy;
    m_pass.busy[TimeCategory::OtherCompute] += slowedBy;
    m_pass.layers.push_back({operations, number, pairedNumber, start, slowedBy});
}

void PassTimer::compute(std::string_view name, const Work& work)
{
    if (m_records)
        place(timeOperations(m_stage.costs, m_stage.detail, {{name, TimeCategory::OtherCompute, role(), work}}),
              noLayer);
    else
        runCompute(m_stage.costs.duration(work));
}

void PassTimer::idle(Wait cause, double seconds)
{
    if (!m_records)
        runCompute(m_stage.costs.duration(Idle{seconds, cause}));
    else if (m_stage.costs.duration(Idle{seconds}) > Duration::zero())
        compute(labelOf(cause), Idle{seconds, cause});
}

Role PassTimer::role() const
{
    if (!hasMicroBatch(m_pass.kind))
        return Role::Step;
    return Slot{m_pass.kind}.onlyGoesForward() ? Role::Forward : Role::Backward;
}

Duration PassTimer::copy(Queue queue, std::string_view name, double bytes, int layer, Duration ready)
{
    return bytes > 0 ? transfer(queue, name, TimeCategory::HostCopy, HostCopy{bytes}, 1, layer, ready) : ready;
}

Duration PassTimer::collective(std::string_view name, const Collective& collective, int layer, Duration ready)
{
    if (collective.bytes <= 0 || collective.group.ranks == 1)
        return ready;
    // A whole stage's state goes in buckets, one after another, and each pays the latency.
    const double bucketBytes = m_stage.scenario.stack.gradientBucketBytes;
    const bool wholeStage = m_pass.kind == PassKind::Reduction || m_pass.kind == PassKind::Update;
    const double buckets = wholeStage && bucketBytes > 0 ? std::max(1.0, collective.bytes / bucketBytes) : 1;
    const Collective bucket{collective.kind, collective.bytes / buckets, collective.group};
    return transfer(Queue::Data, name, collective.kind, bucket, buckets, layer, ready);
}

Duration PassTimer::lookupTraffic(std::string_view name, const Collective& collective)
{
    const Queue queue = m_stage.scenario.stack.oneQueue ? Queue::Data : Queue::Tables;
    return collective.bytes > 0 ? transfer(queue, name, collective.kind, collective, 1, noLayer, {}) : Duration::zero();
}

Duration PassTimer::gather(std::string_view name, const Parameters& parameters, bool forPass, int layer, Duration ready)
{
    const auto isGatheredInPass = [&](const Replicas& replicas) {
        return replicas.zero == Zero::Weights ||
               (replicas.zero == Zero::Gradients && m_stage.plan.syncsEveryMicroBatch);
    };
    for (const ParameterClass of : allOf<ParameterClass>()) {
        const Replicas& replicas = m_stage.placement.replicas[of];
        if (parameters[of] > 0 && isGatheredInPass(replicas) == forPass)
            ready = collective(name, {TimeCategory::AllGather, parameters[of] * m_bytesEach.weights, replicas.sharding},
                               layer, ready);
    }
    return ready;
}

Duration PassTimer::gatherWeights(const Parameters& parameters, int layer, Duration ready)
{
    return gather("Weights", parameters, true, layer, ready);
}

Duration PassTimer::gatherUpdates(const Parameters& parameters, int layer)
{
    return gather("Updated weights", parameters, false, layer, {});
}

Duration PassTimer::reduceGradients(const Parameters& parameters, bool isComplete, int layer)
{
    Duration end{};
    for (const ParameterClass of : allOf<ParameterClass>()) {
        if (parameters[of] == 0)
            continue;
        using namespace std::string_view_literals;
        const auto name = of == ParameterClass::Expert ? "Experts' gradient bucket"sv : "Gradient bucket"sv;
        const Replicas& replicas = m_stage.placement.replicas[of];
        const double bytes = parameters[of] * m_bytesEach.gradients;
        end = collective(name, {TimeCategory::ReduceScatter, bytes, replicas.sharding}, layer, end);
        if (isComplete)
            end = collective(name, {TimeCategory::AllReduce, bytes / replicas.sharding.ranks, replicas.copying}, layer,
                             end);
    }
    return end;
}

double PassTimer::ownParameters(const Parameters& parameters, Zero part) const
{
    return sumOf(allOf<ParameterClass>(), [&](const ParameterClass of) {
        return parameters[of] > 0 ? parameters[of] / m_stage.shards(part, of) : 0;
    });
}

Pass PassTimer::finish() &&
{
    m_pass.length =
        std::max({m_compute.freeAt(), m_queues[Queue::ToHost].freeAt(), m_queues[Queue::FromHost].freeAt()});
    if (m_stage.scenario.stack.barrierBetweenPasses && hasMicroBatch(m_pass.kind))
        m_pass.length = m_pass.reach();
    return std::move(m_pass);
}

} // namespace shardscope
