#pragma once

#include "core/step/critical_path.h"

#include <cstdint>
#include <optional>
#include <string_view>

namespace shardscope {

struct SpanMatches {
    Timeline spans; ///< with the devices and tracks of the whole, but only the spans that match
    std::int64_t count = 0;
    double share = 0; ///< of the timeline's length that they take, as a mean over its devices
};

/// The spans that have every one of the words in their name, their kind or their role. Case and punctuation do not
/// count, so "all-reduce" finds AllReduce.
SpanMatches findSpans(const Timeline& timeline, std::string_view words);

/// Spans are gone through by their start, and those that start together from the top down.
struct SpanOrder {
    Duration start{};
    int device = 0;
    int track = 0;

    auto operator<=>(const SpanOrder&) const = default;
};

enum class Seek : std::uint8_t { Forwards, Backwards };

/// The nearest beyond `from`. After the last comes the first.
std::optional<SpanPlace> nextSpan(const Timeline& timeline, SpanOrder from, Seek seek);

} // namespace shardscope
