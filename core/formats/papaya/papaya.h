#pragma once

#include "core/base/input_error.h"
#include "core/runs/run_table.h"
#include "core/syntax/json_node.h"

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

/// What only the path of a Papaya file tells.
struct PapayaPlace {
    std::string family;  ///< "text_classification_fp16"
    std::string machine; ///< "4v100"
    int gpus = 1;
    std::string device;  ///< "v100"; empty if the folder is named otherwise
    std::string variant; ///< "util" of "v100_util"

    auto operator<=>(const PapayaPlace&) const = default;
};

PapayaPlace papayaPlaceOf(const std::filesystem::path& file);

/// One line, with its many spellings and units brought to one.
struct PapayaRecord {
    std::string network;
    std::string method;
    std::string precision;
    int layers = 0; ///< this and the width are 0 where the line does not say
    int hidden = 0;
    int microBatches = 1;
    int batchPerGpu = 0; ///< 0 on a line that states only the largest
    int largestBatch = 0;
    bool failed = false;
    std::optional<double> samplesPerS{}; ///< over all GPUs
    std::optional<double> stepSeconds{};
    std::optional<double> peakMemoryBytes{}; ///< of one GPU
};

PapayaRecord readPapayaRecord(const JsonNode& line, const PapayaPlace& place);

} // namespace shardscope
