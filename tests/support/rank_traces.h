#pragma once

#include <fmt/format.h>

#include <string>

namespace shardscope::test {

/// The profiler's traces of a data-parallel job on H100s. In each round a rank runs GEMMs of 100 µs, or 150 if it is
/// slow. Once all have come, an all-reduce of 2 MB takes 50 µs.
struct RankTraces {
    int ranks = 4;
    int rounds = 3;
    int kernels = 2;
    int slowRank = -1;
    bool takesTurns = false; ///< in each round the next rank is the slow one
    bool namesGroups = true;
    int clockSkewUs = 0; ///< of each rank against the one before

    std::string traceOf(int rank) const
    {
        std::string text = fmt::format(R"({{"deviceProperties":[{{"id":0,"name":"NVIDIA H100 80GB HBM3"}}],)"
                                       R"("distributedInfo":{{"rank":{},"world_size":{}}},"traceEvents":[)",
                                       rank, ranks);
        const std::string group =
            fmt::format(R"("In msg nelems":1000000,"Out msg nelems":1000000,"dtype":"BFloat16",)"
                        R"("Group size":{},"Process Group Name":"0","Process Group Ranks":"[0, ..., {}]")",
                        ranks, ranks - 1);
        const int roundUs = kernels * (slowRank >= 0 ? 150 : 100) + 50;
        for (int round = 0; round < rounds; ++round) {
            const int eachUs = slowRank >= 0 && rank == (slowRank + (takesTurns ? round : 0)) % ranks ? 150 : 100;
            const int startUs = round * roundUs + rank * clockSkewUs;
            for (int kernel = 0; kernel < kernels; ++kernel)
                text += fmt::format(
                    R"({{"ph":"X","cat":"kernel","name":"sm90_xmma_gemm","pid":0,"tid":7,"ts":{},"dur":{}}},)",
                    startUs + kernel * eachUs, eachUs);
            text += fmt::format(R"({{"ph":"X","cat":"kernel","name":"ncclDevKernel_AllReduce","pid":0,"tid":20,)"
                                R"("ts":{},"dur":{},"args":{{{}}}}},)",
                                startUs + kernels * eachUs, roundUs - kernels * eachUs, namesGroups ? group : "");
        }
        return text + "{}]}";
    }
};

} // namespace shardscope::test
