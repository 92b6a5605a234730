#pragma once

#include "core/scenario/fields.h"

namespace shardscope {

/// What benchmarks of the parts have measured. Each is 0 where they have not.
struct MeasuredRates {
    double flopsPerS = 0; ///< of matrix products, at the workload's precision
    double memoryBytesPerS = 0;
    double launchSeconds = 0;
    double linkBytesPerS = 0; ///< between two GPUs of a node
    double hostLinkBytesPerS = 0;

    bool operator==(const MeasuredRates&) const = default;
};

/// What whole runs have shown: so many times a cluster's own figures.
struct Factors {
    double compute = 1;
    double memory = 1;
    double launch = 1;
    double bandwidth = 1;
    double latency = 1;

    bool operator==(const Factors&) const = default;
};

struct Calibration {
    std::string name;
    std::string source{};
    bool isOfDistir = false; ///< it holds for runs that are made as DistIR makes them
    MeasuredRates rates{};
    std::vector<AllReduceFit> allReduceFits{};
    Factors factors{}; ///< applied last

    bool operator==(const Calibration&) const = default;
};

/// Stands for a rate without limit.
inline constexpr double fastestBytesPerS = 1e15;

Fields fieldsOf(Calibration& calibration);
Fields fieldsOf(MeasuredRates& rates);
Fields fieldsOf(Factors& factors);

/// A peak rate stays as it is wherever an efficiency can express the change. The name then ends in "(calibrated)".
Cluster calibrated(Cluster cluster, const Calibration& calibration, Precision precision);

bool isCalibrated(std::string_view clusterName);
std::string_view uncalibratedName(std::string_view clusterName);

} // namespace shardscope
