#pragma once

#include "core/scenario/conventions.h"
#include "core/scenario/fields.h"

namespace shardscope {

/// What benchmarks of the parts have measured. Each is 0 where they have not.
struct MeasuredRates {
    double flopsPerS = 0; ///< of GEMMs, at the workload's precision
    double memoryBytesPerS = 0;
    double launchSeconds = 0;
    double linkBytesPerS = 0; ///< between two GPUs of a node
    double hostLinkBytesPerS = 0;

    bool operator==(const MeasuredRates&) const = default;
};

/// What whole runs have shown: so many times a cluster's own figures.
struct Factors {
    double compute = 1;
    double attention = 1; ///< besides `compute`
    double memory = 1;
    double launch = 1;
    double insideBandwidth = 1;
    double networkBandwidth = 1;
    double latency = 1;
    double host = 1;

    bool operator==(const Factors&) const = default;
};

struct Calibration {
    std::string name;
    std::string source{};
    std::string device{};      ///< what it was measured on, by its preset if it has one; empty if that is not known
    Conventions conventions{}; ///< of the tool whose runs it holds for
    MeasuredRates rates{};
    Factors factors{}; ///< applied to the rates, and to the fits that hold only for their own group
    std::vector<CollectiveFit> collectiveFits{};

    bool operator==(const Calibration&) const = default;
};

/// Stands for a rate without limit.
inline constexpr double fastestBytesPerS = 1e15;

Fields fieldsOf(Calibration& calibration);
Fields fieldsOf(MeasuredRates& rates);
Fields fieldsOf(Factors& factors);

/// A peak rate stays as it is wherever an efficiency can express the change. The name then ends in "(calibrated)".
Cluster calibrated(Cluster cluster, const Calibration& calibration, Precision precision);

/// Its cluster, and the host's times in its stack.
Scenario calibrated(Scenario scenario, const Calibration& calibration);

/// Says so if the cluster has none of the devices that the calibration was measured on.
std::optional<std::string> describeMismatch(const Cluster& cluster, const Calibration& calibration);

bool isCalibrated(std::string_view clusterName);
std::string_view uncalibratedName(std::string_view clusterName);

/// Throws InputError if the calibration's factors would multiply those of an earlier one.
void requireUncalibrated(const Cluster& cluster, const Calibration& calibration);

} // namespace shardscope
