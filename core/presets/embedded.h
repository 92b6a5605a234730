#pragma once

#include <span>
#include <string_view>

namespace shardscope {

struct EmbeddedFile {
    std::string_view path; ///< below profiles/ or resources/
    std::string_view text;
};

/// The presets and the lessons, compiled in by the build.
std::span<const EmbeddedFile> embeddedFiles();

} // namespace shardscope
