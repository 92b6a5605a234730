#pragma once

#include "core/engine/serving/pool.h"

namespace shardscope {

struct Served {
    Totals totals;
    SteadyState state;
};

/// Finds the steady state of a scenario that serves. Each client sends its next request when the last is answered.
class Server {
public:
    /// It refers to `scenario`, which must be valid, and whose own concurrency has no bearing.
    explicit Server(const Scenario& scenario);

    bool fits() const { return memoryShare() <= 1; }

    /// With so many requests in flight; with 0, as many as can run. A model that does not fit runs as if it did.
    Served at(int concurrency);
    Result resultAt(int concurrency, Detail detail);

private:
    /// The replicas with so many requests running in each.
    struct Pace {
        SteadyState state;

        double flopsPerRequest = 0;
    };

    Pace paceAt(int replicas, double running);
    void addDelays(SteadyState& state, double running) const;
    double memoryShare() const;
    Totals totalsOf(const Pace& pace, double inFlight, double requestsPerS) const;

    const Scenario& m_scenario;
    Pool m_pool;
    std::optional<PrefillPoolState> m_prefill;
};

} // namespace shardscope
