#pragma once

#include "core/base/input_error.h"
#include "core/scenario/scenario.h"
#include "core/step/trace.h"
#include "core/syntax/json_node.h"

namespace shardscope {

// The files of MAD-Max (Hsia et al., arXiv 2310.02784). docs/formats.md says where our answers differ from its own.

/// A cluster that keeps its GPU count, and asks to be priced at flat rates.
struct FlatSystem {
    Cluster cluster;
};

enum class MadMaxFile : std::uint8_t { Model, System, Task, Streams };

std::optional<MadMaxFile> madMaxFileOf(const JsonNode& root);

Model readMadMaxModel(const JsonNode& root, Warnings& warnings);
FlatSystem readMadMaxSystem(const JsonNode& root);
Trace readMadMaxStreams(const JsonNode& root, Warnings& warnings);

/// The file's "name", or else its own.
std::string nameIn(const JsonNode& root);

/// One class of layers, as a task spreads it over all the devices.
struct ClassTask {
    ClassStrategy methods; ///< within a stage; `insideDevices` is set where there are two
    std::string degreesKey;
    std::string degrees; ///< "8 × 16"
    std::int64_t devices = 1;
    int stages = 1;
    bool pipelinesInside = false;
};

/// A strategy and a workload from another tool's file, not yet tied to a model or a cluster.
struct Task {
    std::string name;
    std::string file;
    Mode mode = Mode::Train;
    Freezing frozen;
    int globalBatch = 1;
    EnumArray<LayerClass, std::optional<ClassTask>> classes;

    /// Those that its embedding is spread over.
    std::int64_t devices() const;
};

Task readMadMaxTask(const JsonNode& root);

/// Replaces the strategy, and the workload but for its sequence and precision. Throws InputError if the task is not for
/// this model and GPU count.
Scenario withTask(Scenario scenario, const Task& task, Warnings& notes);

} // namespace shardscope
