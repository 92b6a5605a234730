#pragma once

#include "core/base/units.h"
#include "core/cost/work.h"

#include <functional>
#include <iosfwd>
#include <optional>

namespace shardscope {

/// What we use of an event of the Trace Event Format. Ids are text, as they may be either.
struct ChromeEvent {
    std::string phase;
    std::string category;
    std::string name;
    std::string process;
    std::string thread;
    std::string id; ///< of an asynchronous event
    std::optional<Duration> start;
    std::optional<Duration> length;

    // Of its arguments.
    std::string givenName;
    std::string collective;
    std::string role;
    std::string pass;
    std::int64_t microBatch = 0;
    std::int64_t layer = -1;
    std::int64_t step = -1;
    std::int64_t bytes = 0;

    // Of a collective, as PyTorch's profiler describes it.
    std::string elementType;
    std::string groupName;
    std::string groupPurpose;
    std::string groupRanks;
    std::int64_t groupSize = 0;
    std::int64_t elementsIn = 0;
    std::int64_t elementsOut = 0;
};

/// What the file says besides.
struct ChromeHeader {
    std::optional<int> rank;
    int worldSize = 0;
    Duration clockBase{};
    std::string gpu;
    bool isCutShort = false;
};

/// Calls `take` for each whole event, in an array or in an object's "traceEvents", and holds none of them. Throws
/// InputError.
ChromeHeader readChromeEvents(std::istream& in, const std::string& file,
                              const std::function<void(const ChromeEvent&)>& take);

/// What a GPU kernel does, going by the names that NCCL, cuBLAS, cuDNN, CUTLASS, Triton and PyTorch give theirs.
/// `collective` is what the profiler says that an NCCL kernel serves, if it does. Nothing for a synchronisation.
std::optional<TimeCategory> kindOfKernel(std::string_view name, std::string_view collective);

/// The size of a collective's whole tensor; 0 where the event does not say.
double bytesOf(const ChromeEvent& event);

/// Whether only DistIR would call an operation that.
bool isDistirOperation(std::string_view name);

/// For one of DistIR's operations.
TimeCategory kindOfDistirOperation(std::string_view name);

} // namespace shardscope
