#pragma once

#include "core/runs/spread.h"

#include <map>

namespace shardscope {

/// The kinds of run whose errors differ most.
enum class RunKind : std::uint8_t {
    Dense, ///< on GPUs with fp8, where more kernels and software compete
    DenseBeforeFp8,
    Experts,
    Finetuning,
    Serving
};

constexpr auto namesOf(RunKind)
{
    return std::to_array<EnumName>(
        {{"dense", {}}, {"dense before fp8", {}}, {"experts", {}}, {"fine-tuning", {}}, {"serving", {}}});
}

RunKind runKindOf(const Scenario& scenario);

/// That of its kind, wider for each aspect that was not checked and narrower after a calibration.
Spread spreadOf(const Scenario& scenario);

/// "3.96 s to 4.88 s"
std::string describeTimeRange(double seconds, Spread spread);
std::string describeMemoryRange(double bytes, Spread spread);

/// spreadOf for the many strategies of one search, of which most are alike in all that it depends on.
class SpreadCache {
public:
    Spread of(const Scenario& scenario);
    /// After a change to other than the degrees, the schedule, ZeRO, recompute, offload and quantization.
    void clear() { m_known.clear(); }

private:
    std::map<std::array<int, 4>, Spread> m_known;
};

} // namespace shardscope
