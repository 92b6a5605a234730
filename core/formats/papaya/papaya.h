#pragma once

#include "core/base/input_error.h"
#include "core/runs/run_table.h"

#include <filesystem>

namespace shardscope {

/// The outcome of a search for the largest batch, which records no speed.
struct BatchLimit {
    std::string network;
    std::string method;
    int layers = 0; ///< 0 where it is not stated
    int gpus = 1;
    int largestBatch = 0;
};

/// Papaya's benchmarks. A timed or a failed line is a data-parallel run, and so is a batch of which only the memory is
/// known. Their sources say the method, the GPU and the precision.
struct Benchmarks {
    RunTable table;
    std::vector<BatchLimit> limits;
};

/// Whether its first record is a benchmark's, or it is so named and has none.
bool isPapayaFile(std::string_view text, const std::filesystem::path& path);

/// The speed, memory and largest-batch files below it, without archived runs. In order.
std::vector<std::filesystem::path> papayaFilesIn(const std::filesystem::path& folder);

/// `root` is what was opened: the tree that they lie in, or the one file. Throws InputError.
Benchmarks readPapaya(std::span<const std::filesystem::path> files, const std::filesystem::path& root,
                      Warnings& warnings);

} // namespace shardscope
