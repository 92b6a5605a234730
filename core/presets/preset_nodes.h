#pragma once

#include "core/scenario/cluster.h"

namespace shardscope {

/// The preset of a GPU as other tools call it ("A100", "Tesla V100-SXM2") whose memory is nearest.
/// Where no memory is given, it is the largest that a cluster preset has, and so not some rare edition.
std::optional<Device> deviceCalled(std::string_view label, std::optional<double> memoryBytes = {});

/// A preset's nodes of that family of GPU, or else the default cluster's, with the device in them.
NodeGroup nodesWith(const Device& device);

/// "dgx-h100:8+a100-80gb:16": groups of so many GPUs, each a cluster's or a device's preset. Throws InputError at
/// `place`.
Cluster clusterOfPresets(std::string_view text, std::string_view place);

/// As a name such as "t4-16gb" has it; else what a program can get.
double nominalMemoryBytes(const Device& device);

/// One node of a preset cluster with that device, or with one of its family, or else of the default cluster.
Cluster clusterWithDevice(std::string_view device);

/// The preset that a driver's name for a GPU, such as "NVIDIA H100 80GB HBM3", stands for.
std::optional<std::string> devicePresetLike(std::string_view productName);

} // namespace shardscope
