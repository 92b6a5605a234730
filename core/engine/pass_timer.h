#pragma once

#include "core/engine/pass.h"

namespace shardscope {

using Parameters = Tally<ParameterClass, double>;

/// Puts layers and transfers on a device's streams, one after another. Transfers are issued once the compute placed
/// so far is done, or at `ready` if that is later, and say when they end.
class PassTimer {
public:
    PassTimer(const Stage& stage, PassKind kind, int chunk = 0);

    void place(SharedOperations operations, int number, int pairedNumber = noLayer);
    /// Work of the pass as a whole, on the compute stream.
    void compute(std::string_view name, const Work& work);
    void idle(std::string_view name, double seconds);
    void waitUntil(Duration time) { m_compute.waitUntil(time); }

    Duration copy(Queue queue, std::string_view name, double bytes, int layer, Duration ready = {});
    Duration collective(std::string_view name, const Collective& collective, int layer, Duration ready = {});

    /// From the shards of each group.
    Duration gatherWeights(std::string_view name, const Parameters& parameters, int layer, Duration ready = {});

    /// Into the shards of each group, and then, if `isComplete`, between the groups.
    Duration sumGradients(const Parameters& parameters, bool isComplete, int layer);

    /// The device's own part of the weights, when they are sharded from `part` on.
    double weightBytes(const Parameters& parameters, Zero part) const;

    Pass finish() &&;

private:
    Role role() const;
    Duration transfer(Queue queue, const Operation& operation, int layer, Duration ready);

    const Stage& m_stage;
    StateBytes m_bytesEach;
    Stream m_compute;
    Tally<Queue, Stream> m_queues;
    Pass m_pass;
};

} // namespace shardscope
