#pragma once

#include "core/scenario/workload.h"

namespace shardscope {

/// What another tool takes for granted in its files. It fills in what a request leaves open.
struct Conventions {
    std::string tool{};    ///< empty where there are none
    std::string cluster{}; ///< this and the next name presets, or are empty
    std::string stack{};
    std::optional<Optimizer> optimizer{};
    std::optional<Precision> precision{};
    int decoderTokens = 0; ///< above 0, a decoder makes only a forward pass over so many, and any other model trains

    bool operator==(const Conventions&) const = default;
};

} // namespace shardscope
