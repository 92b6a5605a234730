#pragma once

#include "core/cost/price.h"
#include "core/cost/work.h"

#include <array>
#include <bit>
#include <memory>

namespace shardscope {

struct TransferTime {
    double seconds = 0;
    Wire wire = Wire::Peer;
};

/// Says how long an operation takes on one kind of device. File formats differ only in which of these they select.
class CostModel {
public:
    CostModel() = default;
    CostModel(const CostModel&) = delete;
    CostModel& operator=(const CostModel&) = delete;
    virtual ~CostModel() = default;

    virtual Price priceOf(const Work& work) const = 0;

    /// The share of its speed that a kernel loses while a collective runs beside it.
    virtual double overlapSlowdown() const { return 0; }
    /// The same beside kernels that take so many multiprocessors.
    virtual double slowdownBeside(int /*multiprocessors*/) const { return 0; }

    double seconds(const Work& work) const { return secondsOf(priceOf(work)); }
    Duration duration(const Work& work) const { return fromSeconds(seconds(work)); }

    /// Layer after layer and strategy after strategy move the same, so this keeps its answers. It is for one thread.
    template <class Traffic>
    TransferTime transferTime(const Traffic& traffic) const
    {
        Collective key{TimeCategory::HostCopy, traffic.bytes, {}};
        if constexpr (std::is_same_v<Traffic, Collective>)
            key = traffic;
        constexpr std::uint64_t goldenRatio = 0x9E3779B97F4A7C15;
        const std::uint64_t mixed = std::bit_cast<std::uint64_t>(key.bytes) + static_cast<std::uint64_t>(key.kind);
        KnownTransfer& known = m_transfers[mixed * goldenRatio >> (64 - transferBits)];
        if (known.of != key)
            known = {key, timeOfTransfer(traffic)};
        return known.time;
    }

private:
    struct KnownTransfer {
        Collective of{TimeCategory::HostCopy, -1, {}};
        TransferTime time;
    };

    TransferTime timeOfTransfer(const Work& work) const;

    static constexpr int transferBits = 5;
    mutable std::array<KnownTransfer, 1 << transferBits> m_transfers;
};

/// The profile table where the model has one, else as the stack says. It refers to `scenario`, which must be valid.
std::unique_ptr<CostModel> costModelFor(const Scenario& scenario, const Layout& layout);

} // namespace shardscope
