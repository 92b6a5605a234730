#include "core/engine/layer_timing.h"

namespace shardscope {
namespace {

/// A list of operations, and when those that have run ended.
struct Chain {
    const Operations& operations;
    std::vector<Duration> ends{};

    bool done() const { return ends.size() == operations.size(); }
    const Operation& next() const { return operations[ends.size()]; }
    Duration nextReadyAt() const
    {
        return next().waitsFor == Operation::nothing ? Duration::zero() : ends[next().waitsFor];
    }
};

class OperationTimer {
public:
    OperationTimer(const CostModel& costs, Detail detail) : m_costs(costs), m_records(detail == Detail::EveryPass) {}

    TimedOperations run(const Operations& first, const Operations& second) &&
    {
        // With room for the waits.
        m_timed.operations.reserve(m_records ? (first.size() + second.size()) * 3 / 2 + 2 : 0);
        std::array chains{Chain{first}, Chain{second}};
        for (Chain& chain : chains)
            chain.ends.reserve(chain.operations.size());
        // A chain keeps its turn until the other could start sooner.
        for (std::size_t turn = 0; !chains[0].done() || !chains[1].done();) {
            if (earliestStart(chains[1 - turn]) < earliestStart(chains[turn]))
                turn = 1 - turn;
            runNext(chains[turn]);
        }
        m_timed.length = std::max(m_compute.freeAt(), m_transfers.freeAt());
        waitForHost();
        return std::move(m_timed);
    }

private:
    Duration earliestStart(const Chain& chain) const
    {
        if (chain.done())
            return Duration::max();
        // A transfer is only queued, so it holds up nothing however late it starts.
        return isCompute(chain.next().kind) ? std::max(chain.nextReadyAt(), m_compute.freeAt()) : Duration::zero();
    }

    void runNext(Chain& chain)
    {
        const Operation& operation = chain.next();
        const bool computes = isCompute(operation.kind);
        Stream& stream = computes ? m_compute : m_transfers;
        const Price price = m_costs.priceOf(operation.work);
        const Interval time = stream.run(chain.nextReadyAt(), fromSeconds(operation.share * secondsOf(price)));
        record(operation, time);
        if (!computes)
            noteTransfer(operation, price, time);

        m_hostSeconds += operation.share * operation.hostSeconds;
        const Duration lost =
            computes ? overlapLoss(time.length(), m_transfers.freeAt() - time.start, m_slowdown) : Duration::zero();
        m_timed.overlapLost += lost;
        if (lost > Duration::zero())
            record({labelOf(Wait::Overlap), TimeCategory::OtherCompute, operation.role, Idle{0, Wait::Overlap}},
                   m_compute.run({}, lost));
        chain.ends.push_back(stream.freeAt());
    }

    void noteTransfer(const Operation& operation, const Price& price, Interval time)
    {
        m_timed.transfers = {m_timed.transfers.value_or(time).start, time.end};
        if (const auto* transfer = std::get_if<TransferPrice>(&price))
            m_timed.onWire[transfer->wire] += time.length();
        const auto* collective = std::get_if<Collective>(&operation.work);
        const int taken = collective != nullptr ? collective->fanout.multiprocessors : 0;
        m_slowdown = taken > 0 ? m_costs.slowdownBeside(taken) : m_costs.overlapSlowdown();
    }

    /// The host runs ahead while long kernels keep the device busy, so only its total over the layer matters.
    void waitForHost()
    {
        const Duration gap = m_costs.duration(Idle{m_hostSeconds}) - m_timed.length;
        if (gap <= Duration::zero())
            return;
        const Role role = m_records ? m_timed.operations.back().operation.role : Role::Forward;
        record({labelOf(Wait::Host), TimeCategory::OtherCompute, role, Idle{}}, {m_timed.length, m_timed.length + gap});
        m_timed.length += gap;
        m_timed.hostGap = gap;
    }

    void record(const Operation& operation, Interval time)
    {
        if (m_records)
            m_timed.operations.push_back({operation, time});
        m_timed.busy[operation.kind] += time.length();
    }

    const CostModel& m_costs;
    bool m_records;

    double m_hostSeconds = 0;
    double m_slowdown = 0; ///< of kernels, by the latest transfer
    Stream m_compute;
    Stream m_transfers;
    TimedOperations m_timed;
};

} // namespace

SharedOperations timeOperations(const CostModel& costs, Detail detail, const Operations& operations,
                                const Operations& alongside)
{
    return std::make_shared<TimedOperations>(OperationTimer(costs, detail).run(operations, alongside));
}

const TimedLayer& LayerCache::layer(std::span<const Block> blocks, const LayerContext& context)
{
    LayoutEntry& known = entryFor(context.layout);
    // They are sorted by their place in the model. Each profiled layer is unlike all others, and they are many.
    const auto samePlace = std::ranges::equal_range(known.layers, blocks.data(), std::less(),
                                                    [](const LayerEntry* entry) { return entry->blocks.data(); });
    for (const LayerEntry* entry : m_scenario.model.profiles.empty()
                                       ? std::ranges::subrange(known.layers.begin(), known.layers.end())
                                       : samePlace) {
        if (entry->layer.context == context && entry->blocks.size() == blocks.size() &&
            (entry->blocks.data() == blocks.data() || std::ranges::equal(entry->blocks, blocks)))
            return entry->layer;
    }

    const CostModel& model = *known.costs;
    TimedLayer layer;
    layer.context = context;
    layer.program = lower(blocks, m_scenario, context);
    layer.forward = timeOperations(model, m_detail, layer.program.forward);
    layer.backward = timeOperations(model, m_detail, layer.program.backward);
    if (context.splitsBackward) {
        layer.inputGradient = timeOperations(model, m_detail, layer.program.inputGradient);
        layer.weightGradient = timeOperations(model, m_detail, layer.program.weightGradient);
    }
    m_layers.push_back({blocks, std::move(layer)});
    known.layers.insert(samePlace.end(), &m_layers.back());
    return m_layers.back().layer;
}

const TimedLayer& LayerCache::decoding(std::span<const Block> blocks, LayerContext context)
{
    context.decodes = true;
    context.layout.sequenceParallel = false;
    return layer(blocks, context);
}

const SharedOperations& LayerCache::paired(const TimedLayer& forward, const TimedLayer& backward)
{
    for (const PairEntry& entry : m_pairs) {
        if (entry.forward == &forward && entry.backward == &backward)
            return entry.operations;
    }
    m_pairs.push_back(
        {&forward, &backward,
         timeOperations(costs(forward.context.layout), m_detail, backward.program.backward, forward.program.forward)});
    return m_pairs.back().operations;
}

void LayerCache::clear()
{
    m_pairs.clear();
    m_layers.clear();
    m_layouts.clear();
}

LayerCache::LayoutEntry& LayerCache::entryFor(const Layout& layout)
{
    const auto known = std::ranges::find(m_layouts, layout, &LayoutEntry::layout);
    if (known != m_layouts.end())
        return *known;
    m_layouts.push_back({layout, costModelFor(m_scenario, layout), {}});
    return m_layouts.back();
}

} // namespace shardscope
