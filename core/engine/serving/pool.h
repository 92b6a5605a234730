#pragma once

#include "core/engine/simulator.h"

namespace shardscope {

/// Replicas of one layout: what their steps take, and how many requests their cache holds.
class Pool {
public:
    /// It refers to `scenario`, which must be valid.
    explicit Pool(const Scenario& scenario);

    const CacheRoom& cache() const { return m_cache; }

    /// For all its replicas, if each has that work.
    Totals totalsOf(const Round& round) { return m_simulator.totalsOf(round); }

    /// The GPUs' memory in the fullest step, with the cache of so many requests in each replica.
    std::vector<StageSummary> devicesWith(double running) const;
    double peakBytesWith(double running) const;

private:
    Simulator m_simulator;
    std::vector<StageSummary> m_devices; ///< with one request
    CacheRoom m_cache;
};

/// The part of what the stack may use that one request at its longest needs. Above 1 the model does not fit.
double memoryShareOf(const CacheRoom& cache, const Stack& stack);

/// `decoding` is the cache of the scenario's other replicas.
PrefillPoolState prefillPoolStateOf(const Scenario& scenario, const CacheRoom& decoding);

} // namespace shardscope
