#pragma once

#include "core/base/input_error.h"
#include "core/profiles/cell_predictor.h"
#include "core/scenario/scenario.h"

#include <set>
#include <span>

namespace shardscope {

inline constexpr int maxDerivedBatch = 1 << 16;
inline constexpr int maxDerivedTp = 1 << 10;
inline constexpr double maxDeviceFactor = 1e3; ///< and its inverse is the least

/// A device that was not measured, as so many times slower than one that was.
struct DerivedDevice {
    std::string label;
    double layerFactor = 1;
    double optimizerFactor = 1;
};

/// By their sustained 16-bit rates; the optimizer, which only moves memory, by their bandwidths.
DerivedDevice deviceByRatio(std::string label, const Device& source, const Device& target);

struct Derivation {
    DerivingRule rule = DerivingRule::Trend;
    int layers = 0;   ///< with the embedding and the head; 0 keeps the depth
    int maxBatch = 0; ///< every power of two up to this; 0 for up to the largest there is
    int maxTp = 0;
    std::vector<DerivedDevice> devices{};
    std::string source{}; ///< the device that those are derived from; empty for mainDeviceOf
    NodeGroup nodes{};    ///< that the source was measured on
};

std::set<std::string> devicesOf(const ProfileTable& table);

/// The tp or the batch sizes of the cells, and the powers of two up to `most`, or for 0 up to the largest of them.
std::set<int> valuesOf(const ProfileTable& cells, int ProfileCell::* key, int most = 0);

/// The device with the most measured cells.
std::string mainDeviceOf(const ProfileTable& table);

/// 1, 2, 4, ... up to `most`.
std::vector<int> powersOfTwo(int most);

/// The profiled model with all its cells, and those that are asked for beside them. Whatever is not as it was measured
/// is marked synthetic. Throws InputError.
Model deriveProfiles(Model model, const Derivation& derivation, Warnings& warnings);

/// "Predicting each of 9 measured cells from the others, time is off by ..."; empty with too few of them.
std::string describe(const PredictionErrors& errors);

/// The model as the layer profiles that the cost model predicts on each kind of GPU in the cluster, marked synthetic. A
/// model without an embedding or a head gets an empty row for it. A tp that breaks a rule is left out, with a warning.
/// Throws InputError if tp 1 does.
Model rooflineProfiles(Scenario scenario, std::span<const int> tps, std::span<const int> batches, Warnings& warnings);

} // namespace shardscope
