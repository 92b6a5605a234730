#pragma once

#include "core/syntax/json_node.h"

namespace shardscope {

/// A trainer's setting that the simulator has nothing for.
struct Unsimulated {
    std::string_view key;           ///< with a dot after each section
    std::string_view feature;       ///< "multi-token prediction"
    std::string_view harmless = {}; ///< values that change nothing, in lower case and separated by spaces
};

/// Throws InputError for the first that is in use. That is one with a value other than false, 0, none or a harmless
/// one.
void refuseUnsimulated(const JsonNode& settings, std::span<const Unsimulated> features);

/// For those that move time and memory by no more than about 2%.
void warnOfUnsimulated(const JsonNode& settings, std::span<const Unsimulated> features, Warnings& warnings);

[[noreturn]] void refuseUnsimulated(const JsonNode& setting, std::string_view feature);

} // namespace shardscope
