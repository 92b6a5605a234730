#pragma once

#include <span>
#include <string_view>

namespace shardscope::fuzz {

/// Reads any bytes as one format, and goes on to use what it got. It may throw InputError, and nothing else.
struct Target {
    std::string_view name;
    void (*run)(std::string_view bytes);
};

std::span<const Target> targets();

} // namespace shardscope::fuzz
