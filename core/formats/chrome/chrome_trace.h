#pragma once

#include "core/base/progress.h"
#include "core/step/trace.h"

#include <filesystem>
#include <iosfwd>

namespace shardscope {

/// In the Trace Event Format that Perfetto opens: a process for each device and a thread for each stream.
void writeChromeTrace(std::ostream& out, const Timeline& timeline);

/// By its first few thousand bytes, or by all of it.
bool isChromeTrace(std::string_view text);

/// False for a pipe, which could not be read again. Throws InputError for a gzipped file that is something else.
bool beginsLikeChromeTrace(const std::filesystem::path& path);

/// Any; of PyTorch's only what ran on the GPUs, if anything did. One that is cut short is read as far as it goes, with
/// a warning.
Trace readChromeTrace(std::istream& in, const std::string& file, Warnings& warnings);

/// Plain or gzipped, and never held whole. Throws Cancelled too.
Trace readChromeTrace(const std::filesystem::path& path, Warnings& warnings, const Progress& progress);

} // namespace shardscope
