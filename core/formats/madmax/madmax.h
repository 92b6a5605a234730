#pragma once

#include "core/formats/madmax/task.h"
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
Task readMadMaxTask(const JsonNode& root);
Trace readMadMaxStreams(const JsonNode& root, Warnings& warnings);

/// The file's "name", or else its own.
std::string nameIn(const JsonNode& root);

} // namespace shardscope
