#pragma once

#include "core/syntax/json_node.h"

#include <filesystem>

namespace shardscope {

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
