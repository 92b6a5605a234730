#pragma once

#include "core/formats/chrome/chrome_events.h"
#include "core/step/recording.h"

#include <map>

namespace shardscope {

/// Orders numbers by their value.
struct ChromeId {
    std::string text;

    bool operator==(const ChromeId&) const = default;
    bool operator<(const ChromeId& other) const
    {
        return text.size() != other.text.size() ? text.size() < other.text.size() : text < other.text;
    }
};

using ChromePlace = std::pair<ChromeId, ChromeId>; ///< a process and a thread

/// A process group as PyTorch's profiler describes it.
struct ProfiledGroup {
    RankGroup group;
    std::string purpose; ///< in lower case: "pipeline_model_parallel_group", "mesh_tp"
    bool sends = false;
};

/// A file's events by thread, before it is known what its devices are.
struct ChromeThreads {
    std::map<ChromePlace, std::deque<TraceEvent>> events;
    std::map<ChromeId, std::string> processNames;
    std::map<ChromePlace, std::string> threadNames;
    std::vector<ProfiledGroup> groups;
};

// These use the events up.

/// A device for each process, and a stream for each of its threads.
std::vector<RecordedDevice> devicesOfProcesses(ChromeThreads& threads, TraceSource source, const ChromeHeader& header);

/// DistIR has a thread for each device.
std::vector<RecordedDevice> devicesOfDistir(ChromeThreads& threads, std::span<const std::string> names);

/// Whether a process is a dp rank, and its threads are called like "PP rank 2, TP rank 0, compute".
bool isTraceOfPasses(const ChromeThreads& threads);
std::vector<RecordedDevice> devicesOfPasses(ChromeThreads& threads, std::span<const std::string> names);

} // namespace shardscope
