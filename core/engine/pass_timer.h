#pragma once

#include "core/engine/pass.h"

namespace shardscope {

/// Puts layers and transfers on a device's streams, one after another. Transfers are issued once the compute placed
/// so far is done, or at `ready` if that is later, and say when they end.
class PassTimer {
public:
    PassTimer(const StageContext& stage, Slot slot);

    void place(const SharedOperations& operations, int number, int pairedNumber = noLayer);
    /// Work of the pass as a whole, on the compute stream.
    void compute(std::string_view name, const Work& work);
    void idle(Wait cause, double seconds);
    void waitUntil(Duration time) { m_compute.waitUntil(time); }
    Duration now() const { return m_compute.freeAt(); }

    /// The transfers that follow are issued at `time` at the latest, though they join their queues only now.
    void backdateTo(Duration time) { m_latestIssue = time; }

    Duration copy(Queue queue, std::string_view name, double bytes, int layer, Duration ready = {});
    Duration collective(std::string_view name, const Collective& collective, int layer, Duration ready = {});

    /// An embedding's own, which has a stream to itself unless the stack has only one.
    Duration lookupTraffic(std::string_view name, const Collective& collective);

    // From the shards of each group: for a pass under ZeRO 3, and after the update under ZeRO 1 and 2.
    Duration gatherWeights(const Parameters& parameters, int layer, Duration ready = {});
    Duration gatherUpdates(const Parameters& parameters, int layer);

    /// Into the shards of each group, and then, if `isComplete`, between the groups.
    Duration reduceGradients(const Parameters& parameters, bool isComplete, int layer);

    /// The device's own share of them, when they are sharded from `part` on.
    double ownParameters(const Parameters& parameters, Zero part) const;
    double weightBytes(const Parameters& parameters, Zero part) const
    {
        return ownParameters(parameters, part) * m_bytesEach.weights;
    }

    const StateBytes& bytesEach() const { return m_bytesEach; }

    Pass finish() &&;

private:
    /// What transfers of different queues can meet on. The link to the host carries both directions at once.
    enum class Port : std::uint8_t { Adapter, ToHost, FromHost };
    static constexpr std::size_t portCount = 3;
    struct PortState {
        Duration freeAt{};
        Duration owed{}; ///< given to a layer's own traffic, which the next transfer makes up for
    };

    static std::span<const Port> portsOf(Wire wire, Queue queue);
    PortState& stateOf(Port port) { return m_ports[static_cast<std::size_t>(port)]; }
    Role role() const;
    Duration gather(std::string_view name, const Parameters& parameters, bool forPass, int layer, Duration ready);
    void occupyDataQueue(Interval time);
    /// What a layer loses where its own transfers meet the queues' on one link.
    Duration shareLinks(const TimedOperations& layer);
    /// Says how much the data-parallel stream slowed it.
    Duration runCompute(Duration length);
    template <class Traffic>
    Duration transfer(Queue queue, std::string_view name, TimeCategory kind, const Traffic& traffic, double share,
                      int layer, Duration ready);

    const StageContext& m_stage;
    StateBytes m_bytesEach;
    bool m_records;
    double m_overlapSlowdown;

    Duration m_latestIssue = Duration::max();
    Stream m_compute;
    EnumArray<Queue, Stream> m_queues;
    std::array<PortState, portCount> m_ports{};
    Duration m_portsFreeAt{}; ///< the last of them
    Pass m_pass;
};

} // namespace shardscope
