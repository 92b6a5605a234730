#pragma once

#include <string>

namespace shardscope::test {

// Small files in the forms that profilers, trainers and benchmarks write.

/// Swaps ' for ", so that JSON can be written without escapes.
std::string quoted(std::string text);

/// A profiler's trace of two steps of 100 µs, from `startUs` on. In µs from there:
///   stream 7   a GEMM 0-40, an element-wise kernel 50-60, a copy 60-65, a GEMM 100-180
///   stream 9   an element-wise kernel 30-45
///   stream 20  an all-reduce 35-55, an all-to-all 170-200
/// Synchronisations, annotations and the CPU's work lie over all of it.
std::string profilerTrace(int rank, int startUs = 0);

/// Eight layers of width 1024 with tp 2 and pp 2 on 8 GPUs. After the warm-up its iterations take 2.0, 2.2 and 9.0
/// times `unitMs`.
std::string megatronLog(double unitMs = 100);

/// An all-reduce and an all-gather of 1 KiB to 1 GiB on 8 H100, which take 20 µs and their bus bytes at `busBytesPerS`.
std::string ncclLog(double busBytesPerS, int nodes = 1);

} // namespace shardscope::test
