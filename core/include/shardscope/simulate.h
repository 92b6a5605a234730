#pragma once

#include <iosfwd>
#include <memory>
#include <shardscope/scenario.h>

namespace shardscope {

struct Result;

/// One simulated step. It keeps its own copy of the scenario, and is cheap to copy.
class Simulation {
public:
    /// Throws InputError if the scenario breaks a rule. One that does not fit in memory is still simulated.
    explicit Simulation(const Scenario& scenario);

    Duration stepTime() const;
    double samplesPerS() const;
    double tokensPerS() const;
    double mfu() const;
    double peakMemoryBytes() const;
    bool fits() const;

    /// One sentence on what limits the strategy.
    std::string verdict() const;

    // These are by the keys of `simulate --json`, such as "gemm" and "activations". They throw std::out_of_range for
    // a stage that the strategy lacks.
    std::map<std::string, Duration> serializedTimes(int stage) const;
    std::map<std::string, Duration> overlappedTimes(int stage) const;
    std::map<std::string, double> memoryBytes(int stage) const;

    /// All that `simulate --json` prints.
    std::string json() const;

    /// The timeline, in the format that Perfetto opens.
    void writeTrace(std::ostream& out) const;

private:
    std::shared_ptr<const Result> m_result;
};

Simulation simulate(const Scenario& scenario);

} // namespace shardscope
