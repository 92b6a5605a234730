#include "core/search/prune/least.h"
#include "core/search/prune/lower_bounds.h"

#include <functional>
#include <utility>

namespace shardscope {
namespace {

/// What each stream of a device is busy for in some passes. They take at least as long as any one of these.
struct StreamSeconds {
    double layers = 0;
    double gathers = 0;
    double weightCopies = 0;
    double activationCopies = 0;
};

/// Prices paths under one choice of memory options.
class ChainPricer {
public:
    ChainPricer(const LayerKinds& kinds, std::span<const LayerBound> layers, const StateBounds& state)
        : m_layers(layers), m_state(state), m_offloads(state.plan.offload.activations)
    {
        for (std::size_t kind = 0; kind < layers.size(); ++kind) {
            if (!kinds.all()[kind].isBody)
                continue;
            lower(m_fetch, state.traffic[kind].gatherSeconds + state.traffic[kind].weightCopySeconds);
            lower(m_gather, state.traffic[kind].gatherSeconds);
            lower(m_weightCopy, state.traffic[kind].weightCopySeconds);
            lower(m_weightGradient, layers[kind].weightGradientSeconds);
            lower(m_pairedShare, layers[kind].pairedShare);
            lower(m_copy, copySeconds(kind));
            lower(m_forward, layers[kind].forwardSeconds);
            lower(m_backward, layers[kind].backwardSeconds);
        }
        if (m_fetch == unknown)
            m_fetch = m_gather = m_weightCopy = m_copy = m_forward = m_backward = m_weightGradient = 0;
    }

    double secondsOf(const DependencyChain& path, Backward backward) const
    {
        return path.sends * m_state.sendSeconds +
               (path.forward.passes + path.backward.passes + path.pairs.passes) * m_state.passStartSeconds +
               (path.forward.passes > 0 ? unpairedSeconds(path, backward) : 0) +
               (path.pairs.passes > 0 ? pairedSeconds(path.pairs) : 0);
    }

    /// How far the sum of the gradients reaches past the last pass, which has the layers of `chain`.
    double tailSeconds(std::span<const int> chain, bool overlapsReduction) const
    {
        if (chain.empty())
            return 0;
        double sums = 0;
        double mostOfPass = m_state.passStartSeconds + m_fetch + m_copy + m_backward;
        for (const int kind : chain) {
            const TrafficBound& traffic = m_state.traffic[kind];
            sums += traffic.reduceSeconds;
            mostOfPass += m_layers[kind].backwardSeconds + m_layers[kind].weightGradientSeconds +
                          traffic.gatherSeconds + traffic.weightCopySeconds + copySeconds(kind);
        }
        // A pass that waits for its sums may hide copies behind them.
        const bool hidesCopies = !overlapsReduction && m_state.plan.offload.any();
        return std::max(hidesCopies ? 0 : m_state.traffic[chain.front()].reduceSeconds, sums - mostOfPass);
    }

    double dataQueueSeconds(const StageDemand& load, double rounds) const
    {
        double seconds = 0;
        for (std::size_t kind = 0; kind < m_layers.size(); ++kind) {
            const TrafficBound& traffic = m_state.traffic[kind];
            seconds += load.layers[kind] * rounds * (2 * traffic.gatherSeconds + traffic.scatterSeconds) +
                       load.layers[kind] * std::max(0.0, traffic.reduceSeconds - traffic.scatterSeconds);
        }
        return seconds;
    }

private:
    double copySeconds(std::size_t kind) const { return m_offloads ? m_layers[kind].activationCopySeconds : 0; }

    double unpairedSeconds(const DependencyChain& path, Backward backward) const
    {
        const StreamSeconds ahead = streamsOf(path.forward.layers, &LayerBound::forwardSeconds);
        StreamSeconds back = streamsOf(path.backward.layers, &LayerBound::backwardSeconds);
        double weights = streamsOf(path.weightGradient.layers, &LayerBound::weightGradientSeconds).layers;
        // In a whole backward pass, the weight gradients run beside the traffic too.
        back.layers += backward == Backward::Paired ? std::exchange(weights, 0) : 0;
        // While a gather runs, compute is either slowed or waiting.
        const double slowdown = m_state.overlapSlowdown;
        const double fetch = (1 - slowdown) * m_fetch;
        // Nothing hides the first layer's fetch, the last layer's offload, or the last layer behind its own fetch.
        const double forwards = path.forward.innerPasses;
        const double backwards = path.backward.innerPasses;
        return weights +
               std::max({ahead.layers + slowdown * ahead.gathers + forwards * (fetch + m_copy),
                         std::max(ahead.gathers, ahead.weightCopies) + forwards * (m_forward + m_copy),
                         ahead.activationCopies + forwards * (m_fetch + m_forward)}) +
               std::max({back.layers + slowdown * back.gathers + backwards * fetch,
                         back.layers + backwards * std::max(m_fetch, m_weightCopy + m_copy),
                         std::max(back.gathers, back.weightCopies + back.activationCopies) + backwards * m_backward});
    }

    double pairedSeconds(const PairCounts& pairs) const
    {
        const StreamSeconds ahead =
            streamsOf(pairs.forward, [](const LayerBound& layer) { return layer.pairedShare * layer.forwardSeconds; });
        const StreamSeconds back = streamsOf(pairs.backward, [](const LayerBound& layer) {
            return layer.pairedShare * (layer.backwardSeconds + layer.weightGradientSeconds);
        });
        const double layers = ahead.layers + back.layers;
        const double gathers = ahead.gathers + back.gathers;
        const double slowdown = m_state.overlapSlowdown;
        // The first two layers wait for the weights of both, and for the activations of the one that goes backward.
        const double fetches = m_fetch + std::max(m_gather, m_weightCopy);
        const double opening = std::max(fetches, 2 * m_weightCopy + m_copy);
        const double onePair = m_pairedShare * (m_forward + m_backward + m_weightGradient);
        const double inward = std::max(gathers, ahead.weightCopies + back.weightCopies + back.activationCopies);
        return std::max(ahead.activationCopies + pairs.innerPasses * (opening + onePair),
                        pairs.endingForward * m_copy +
                            std::max({layers + slowdown * gathers + pairs.innerPasses * (1 - slowdown) * fetches,
                                      layers + pairs.innerPasses * opening, inward + pairs.endingInPair * onePair}));
    }

    template <class SecondsOfLayer>
    StreamSeconds streamsOf(const KindCounts& counts, SecondsOfLayer secondsOfLayer) const
    {
        StreamSeconds sum;
        for (std::size_t kind = 0; kind < m_layers.size(); ++kind) {
            const double count = counts[kind];
            sum.layers += count * std::invoke(secondsOfLayer, m_layers[kind]);
            sum.gathers += count * m_state.traffic[kind].gatherSeconds;
            sum.weightCopies += count * m_state.traffic[kind].weightCopySeconds;
            sum.activationCopies += count * copySeconds(kind);
        }
        return sum;
    }

    std::span<const LayerBound> m_layers;
    const StateBounds& m_state;
    bool m_offloads;

    // The least that a body layer takes.
    double m_fetch = unknown;
    double m_gather = unknown;
    double m_weightCopy = unknown;
    double m_copy = unknown;
    double m_forward = unknown;
    double m_backward = unknown;
    double m_weightGradient = unknown;
    double m_pairedShare = 1;
};

} // namespace

double LowerBounds::passSeconds(const ScheduleSummary& summary, std::span<const LayerBound> layers,
                                const StateBounds& state, double enoughSeconds) const
{
    const ChainPricer pricer(m_kinds, layers, state);
    const double tail = pricer.tailSeconds(summary.lastChunk, stageContextOf(state, 0).overlapsReduction());
    double seconds = 0;
    for (const DependencyChain& path : summary.paths) {
        seconds = std::max(seconds, pricer.secondsOf(path, summary.backward) + (path.endsWithLastPass ? tail : 0));
        if (seconds >= enoughSeconds)
            return seconds;
    }
    for (const StageDemand& load : summary.loads)
        seconds = std::max(seconds, pricer.dataQueueSeconds(load, summary.rounds));
    return seconds;
}

} // namespace shardscope
