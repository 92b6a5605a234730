#include "tests/support/real_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shardscope::test {

std::string quoted(std::string text)
{
    std::ranges::replace(text, '\'', '"');
    return text;
}

std::string profilerTrace(int rank, int startUs)
{
    std::string events;
    const auto add = [&](std::string_view category, std::string_view name, int thread, int start, int end,
                         std::string_view arguments = {}) {
        events +=
            fmt::format("{}{{'ph':'X','cat':'{}','name':'{}','pid':{},'tid':{},'ts':{}.001,'dur':{},'args':{{{}}}}}\n",
                        events.empty() ? "" : ",", category, name, rank, thread, 1700000000000000 + startUs + start,
                        end - start, arguments);
    };
    add("user_annotation", "ProfilerStep#1", 99, 0, 100);
    add("user_annotation", "ProfilerStep#2", 99, 100, 200);
    add("cpu_op", "aten::mm", 99, 0, 300);
    add("gpu_user_annotation", "nccl:all_reduce", 20, 0, 300);
    add("cuda_sync", "Stream Sync", 7, 0, 300);
    add("kernel", "Context Sync", 7, 0, 300);
    add("kernel", "nvjet_tst_128x256", 7, 100, 180);
    add("kernel", "ampere_bf16_s16816gemm_bf16_256x128", 7, 0, 40);
    add("kernel", "void at::native::elementwise_kernel<after_gemm>(int)", 9, 30, 45);
    add("kernel", "ncclKernel_AllReduce_RING_LL_Sum_float", 20, 35, 55);
    add("kernel", "void fbgemm_gpu::permute_kernel<float>()", 7, 50, 60);
    add("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 7, 60, 65);
    add("kernel", "ncclDevKernel_SendRecv(ncclDevComm*)", 20, 170, 200,
        "'grid':[1,{'name':2}],'Collective name':'all_to_all'");
    return quoted(fmt::format("{{'distributedInfo':{{'rank':{},'world_size':2}},'traceEvents':[{}]}}", rank, events));
}

std::string megatronLog(double unitMs)
{
    std::string log = "[2024-01-01 10:00:00] starting\nnode-1: ------------ arguments ------------\n";
    for (const std::string_view argument :
         {"bf16 ... True", "global_batch_size ... 32", "hidden_size ... 1024", "micro_batch_size ... 2",
          "num_attention_heads ... 16", "num_experts ... None", "num_layers ... 8", "overlap_grad_reduce ... True",
          "pipeline_model_parallel_size ... 2", "recompute_granularity ... selective", "seq_length ... 2048",
          "tensor_model_parallel_size ... 2", "use_distributed_optimizer ... True", "vocab_size ... None",
          "world_size ... 8"})
        log += fmt::format("node-1:   {}\n", argument);
    log += "node-1: -------- end of arguments ---------\nnode-1:  > padded vocab (size: 32000) with 0 dummy tokens "
           "(new size: 32000)\n";
    for (int number = 0; const double units : {50.0, 2.0, 2.2, 9.0}) {
        log += fmt::format(
            "node-2:  iteration {}/ 10 | elapsed time per iteration (ms): {:.1f} | global batch size: 32 |\n", ++number,
            units * unitMs);
        log += fmt::format("[Rank {}] (after 1 iterations) memory (MB) | allocated: 10 | max allocated: {} | reserved: "
                           "5 | max reserved: 4096.0\n",
                           number, 3072 / number);
    }
    return log;
}

std::string ncclLog(double busBytesPerS, int nodes)
{
    std::string log;
    for (const auto& [name, share] : {std::pair("all_reduce_perf", 14.0 / 8), {"all_gather_perf", 7.0 / 8}}) {
        log += fmt::format("# Collective test starting: {}\n# nThread 1 nGpus 1\n", name);
        for (int rank = 0; rank < 8; ++rank)
            log += fmt::format("#  Rank {} Group 0 Pid 1 on node-{} device 0 [0000:1b:00] NVIDIA H100 80GB HBM3\n",
                               rank, rank * nodes / 8);
        log += "#  size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n";
        for (int power = 10; power <= 30; power += 2) {
            const double bytes = std::exp2(power);
            const double seconds = 20e-6 + share * bytes / busBytesPerS;
            log += fmt::format("  {:.0f} 1 float {} -1 {:.3f} 0 {:.3f} 0 1 1 1 0\n", bytes, share > 1 ? "sum" : "none",
                               seconds * 1e6, share * bytes / seconds / 1e9);
        }
        log += "# Out of bounds values : 0 OK\n";
    }
    return log;
}

} // namespace shardscope::test
