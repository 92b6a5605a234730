#pragma once

#include "core/explore/knob_sweep.h"

#include <stop_token>

namespace shardscope {

/// What the flags --vary, --values and --result ask for.
struct SweepRequest {
    std::string key = "micro_batch";
    std::string values; ///< empty: those worth trying
    Metric result = Metric::Throughput;

    bool operator==(const SweepRequest&) const = default;
};

/// Throws InputError.
SweepRequest sweepRequestOf(const FigureFlags& flags);
FigureFlags flagsOf(const SweepRequest& request);

/// From the scenario and from each pin. Throws InputError.
KnobSweep sweepOf(const SweepRequest& request, const Scenario& scenario, const std::vector<Pin>& pins,
                  const std::stop_token& stop = {});

} // namespace shardscope
