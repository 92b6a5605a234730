#pragma once

#include "core/step/critical_path.h"
#include "core/step/evaluation.h"

namespace shardscope {

/// One step of a derivation: "name = formula = values = result". The middle two may be empty.
struct DerivationStep {
    std::string name;
    std::string formula;
    std::string values;
    std::string result;
    double amount = 0; ///< the result, in seconds, bytes or FLOPs
};

struct Derived {
    std::string heading;
    std::vector<DerivationStep> steps; ///< the last is what they come to
};

/// How a number came about. Its terms are those that the engine worked with.
struct Explanation {
    std::string title;
    std::string place;
    std::vector<Derived> parts;     ///< the first derives the number itself, and the others its terms
    std::vector<std::string> notes; ///< links, waits and conventions

    const DerivationStep& outcome() const { return parts.front().steps.back(); }
};

// Devices are those of the result and of its timeline.

/// A segment of a device's bars.
struct TimePart {
    int device = 0;
    TimeCategory kind = TimeCategory::Gemm;

    bool operator==(const TimePart&) const = default;
};

struct MemoryPart {
    int device = 0;
    MemoryUse use = MemoryUse::Weights;

    bool operator==(const MemoryPart&) const = default;
};

/// One span of a track, or several neighbours.
struct Stretch {
    int device = 0;
    int track = 0;
    Interval time;

    bool operator==(const Stretch&) const = default;
};

using Topic = std::variant<Metric, TimePart, MemoryPart, Stretch>;

struct NamedTopic {
    std::string key; ///< "mfu", "time.all_reduce", "memory.weights"
    std::string label;
    Topic topic;
};

/// The headline's numbers, and the segments that the device has. By default the time is the busiest stage's, and the
/// memory that of the stage with least to spare.
std::vector<NamedTopic> topicsOf(const Evaluation& evaluation, std::optional<int> device = {});

Explanation explanationOf(const Evaluation& evaluation, const Topic& topic);

/// For a terminal or the clipboard.
std::string textOf(const Explanation& explanation);

} // namespace shardscope
