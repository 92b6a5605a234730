#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

/// The embedding, a layer and the head.
inline constexpr int fewestProfiledLayers = 3;

/// Per-layer measurements of one micro-batch on one kind of device at one tensor-parallel degree.
struct ProfileCell {
    std::string device;
    int tp = 1;
    int batch = 1;
    std::vector<double> layerSeconds;     ///< forward and backward together
    std::vector<double> layerMemoryBytes; ///< weights, gradients, optimizer state and activations
    double gapSeconds = 0;                ///< the part of forward and backward that belongs to no layer
    double dataLoadingSeconds = 0;
    double optimizerSeconds = 0;    ///< for the whole model
    double layerNormSumSeconds = 0; ///< this and the next are kept for the files; the engine prices such sums itself
    double embeddingSumSeconds = 0;
    bool synthetic = false; ///< computed, not measured

    double computeSeconds() const;
    double iterationSeconds() const; ///< all its times together
    double memoryBytes() const;

    bool operator==(const ProfileCell&) const = default;
};

using ProfileTable = std::vector<ProfileCell>;

/// By device, tp and batch size.
void sortCells(ProfileTable& table);

/// Whether a profile's device label, such as "A100", names the device called `deviceName`, such as "a100-80gb".
bool namesDevice(std::string_view label, std::string_view deviceName);

/// "A100" for "a100-80gb", and "RTX-4090" for "rtx-4090-24gb".
std::string profileLabelOf(std::string_view deviceName);

bool isProfiled(const ProfileTable& table, std::string_view deviceName);

/// Null when there is no such cell.
const ProfileCell* findCell(const ProfileTable& table, std::string_view deviceName, int tp, int batch);

struct ProfilePiece {
    const ProfileCell* cell;
    int count;
};

/// The cells whose batches add up to `batch`, the largest first: 7 is 4 + 2 + 1. Empty if they do not.
std::vector<ProfilePiece> piecesOf(const ProfileTable& table, std::string_view deviceName, int tp, int batch);

/// Whether one device has several cells, and all of them list the same memory: copies of one measurement.
bool repeatsMemory(const ProfileTable& table, std::string_view device);

struct MemorySplit {
    double fixedBytes = 0;
    double bytesPerSample = 0;
};

/// The part for each sample is the least-squares slope over the cells that differ from `cell` only in batch size, and
/// over the measured ones alone where there are two. With only one figure among them, it is what Adam's state for
/// `parameterBytes` of weights leaves. The parts add up to the cell's figure.
MemorySplit splitMemory(const ProfileTable& table, const ProfileCell& cell, int layer, double parameterBytes);

} // namespace shardscope
