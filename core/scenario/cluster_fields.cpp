#include "core/base/ranges.h"
#include "core/scenario/field_kinds.h"

namespace shardscope {

using namespace field_kinds;

Fields fieldsOf(Cluster& cluster)
{
    return identity(cluster.name, cluster.source, {});
}

Fields fieldsOf(NodeGroup& group)
{
    return {
        {"devices", "GPUs", "GPUs in all. The last node may be part-filled.", count(group.devices, 1, maxDevices),
         required},
        {"devices_per_node", "GPUs per node", "GPUs that share a host.",
         count(group.devicesPerNode, 1, maxDevicesPerNode), required},
        {"host_memory_bytes", "Host memory", "Of a node. What its GPUs offload must fit in it; 0 sets no limit.",
         gibibytes(group.hostMemoryBytes, 0)},
        {"host_memory_bytes_per_s", "Host memory bandwidth",
         "Each GPU's share. It sets the pace of an offloaded optimizer.", bandwidth(group.hostMemoryBytesPerS)},
        {"devices_per_host_link", "GPUs per host link", "So many share one link to the host, as behind a PCIe switch.",
         count(group.devicesPerHostLink, 1, maxDevicesPerNode)},
        {"slow_gpu", "Slow GPU", "One GPU takes so many times as long for every kernel.",
         real(group.slowGpu, 1, 100, {"×", 1})},
        {"slow_rank", "Its rank", "Which GPU is the slow one. That says which stage it holds up.",
         count(group.slowRank, 0, maxDevices)},
        {"flat_inside_weight", "Flat-rate blend",
         "Only at flat rates: a collective across nodes runs at this share of the inner link's rate, plus the rest of "
         "the network's.",
         real(group.flatInsideWeight, 0, 1, {"%", 0.01})},
    };
}

Fields fieldsOf(Device& device)
{
    return identity(
        device.name, device.source,
        {
            {"memory_bytes", "Memory", "What a program can get of one GPU's memory, as PyTorch reports it.",
             gibibytes(device.memoryBytes, bytesPerMiB), required},
            {"rates_are_known", "Rates are known", "If not, only a model with layer profiles can run on it.",
             &device.ratesAreKnown},
            {"memory_bytes_per_s", "Memory bandwidth", "The peak rate of the GPU's own memory.",
             bandwidth(device.memoryBytesPerS), required},
            {"fp32_flops_per_s", "fp32 rate", "The peak dense matrix rate in fp32.", computeRate(device.fp32FlopsPerS),
             required},
            {"tf32_flops_per_s", "TF32 rate", "The same in TF32, for a stack that turns it on; 0 if the GPU has none.",
             computeRate(device.tf32FlopsPerS, 0)},
            {"fp16_flops_per_s", "16-bit rate", "The peak dense matrix rate in fp16 and bf16.",
             computeRate(device.fp16FlopsPerS), required},
            {"fp8_flops_per_s", "fp8 rate", "The peak dense matrix rate in fp8; 0 if the GPU has none.",
             computeRate(device.fp8FlopsPerS, 0)},
            {"fp4_flops_per_s", "fp4 rate", "The same in NVFP4. A GPU that has one has MXFP8 too.",
             computeRate(device.fp4FlopsPerS, 0)},
            {"fp64_flops_per_s", "fp64 rate", "The same in fp64.", computeRate(device.fp64FlopsPerS, 0)},
            {"int8_ops_per_s", "int8 rate", "The same in int8.", computeRate(device.int8OpsPerS, 0)},
            {"supports_bf16", "Supports bf16", "Without it, bf16 is priced as fp16.", &device.supportsBf16},
            {"multiprocessors", "Multiprocessors", "How many matrix tiles run at once; small GEMMs cannot fill them.",
             count(device.multiprocessors, 1, 100'000)},
            {"sustained_clock", "Sustained clock",
             "The share of a short benchmark's arithmetic rate that the power limit allows through a run.",
             share(device.sustainedClock)},
            {"serving_clock_gain", "Serving clock",
             "How much more a server sustains, up to the whole rate, since its decode steps draw little power.",
             real(device.servingClockGain, 0.5, 4, {"×", 1})},
            {"matmul_efficiency", "GEMM efficiency", "The share of the peak rate that the best shape reaches.",
             share(device.matmulEfficiency)},
            {"fp8_efficiency", "fp8 efficiency", "The same for fp8.", share(device.fp8Efficiency)},
            {"scaled_fp8_share", "fp8 by row or block",
             "The share of that rate which is left when the kernel applies the scales.", share(device.scaledFp8Share)},
            {"fp4_efficiency", "fp4 efficiency", "The share of the fp4 rate that the best shape reaches.",
             share(device.fp4Efficiency)},
            {"expert_efficiency", "Expert efficiency",
             "The share of their usual rate that GEMMs keep on routed tokens, which come in uneven lots.",
             share(device.expertEfficiency)},
            {"tile_overhead_depth", "Tile overhead",
             "Loading and storing a tile of a GEMM costs this many steps of its inner loop.",
             real(device.tileOverheadDepth, 0, 1e4)},
            {"last_wave_loss", "Last wave",
             "The share of a wave of tiles that a kernel loses, on average, to its part-filled last one.",
             real(device.lastWaveLoss, 0, 2, {"%", 0.01})},
            {"attention_efficiency", "Attention efficiency",
             "The share of the peak rate that attention tuned for this GPU reaches on long sequences.",
             share(device.attentionEfficiency)},
            {"portable_attention_efficiency", "Portable attention",
             "The same for FlashAttention-2, which does not use what is new since the A100.",
             share(device.portableAttentionEfficiency)},
            {"attention_overhead_keys", "Attention overhead",
             "Starting a block of queries costs as much as this many more keys.",
             real(device.attentionOverheadKeys, 0, 1e4)},
            {"memory_efficiency", "Memory efficiency", "The share of the memory bandwidth that kernels reach.",
             share(device.memoryEfficiency)},
            {"streaming_gain", "Streaming gain",
             "How much more of the bandwidth GEMMs and attention reach, which read in long runs.",
             real(device.streamingGain, 0.1, 10, {"×", 1})},
            {"kernel_launch_s", "Kernel launch", "The fixed cost of every kernel.",
             latency(device.kernelLaunchSeconds)},
            {"overlap_slowdown", "Overlap slowdown",
             "The share of its speed that a kernel loses while a collective runs beside it.",
             loss(device.overlapSlowdown)},
            {"speed_spread", "Speed spread",
             "The standard deviation of speed between GPUs. A step waits for the slowest.", loss(device.speedSpread)},
        });
}

Fields fieldsOf(CollectiveFit& fit)
{
    return {
        {"collective", "Collective", "What was measured.", choice(fit.collective), required},
        {"ranks", "GPUs", "The size of the group.", count(fit.ranks, 2, maxDevices), required},
        {"nodes", "Nodes", "That the group lay on.", count(fit.nodes, 1, maxDevices), required},
        {"latency_s", "Latency", "Of the smallest message.", latency(fit.latencySeconds)},
        {"bus_bytes_per_s", "Bus bandwidth", "Of the largest messages, as nccl-tests counts it.",
         bandwidth(fit.busBytesPerS), required},
        {"ramp", "Ramp", "How slowly mid-sized messages approach that.", real(fit.ramp, 0, 10)},
    };
}

Fields fieldsOf(Tier& tier)
{
    Fields fields{
        {"name", "Name", "What one domain of this tier is called, such as node, rack or pod.", &tier.name, required},
        {"devices", "GPUs joined", "The GPUs of one domain. The last tier joins all.",
         count(tier.devices, 0, maxDevices, "A node")},
        {"oversubscription", "Oversubscription",
         "Each GPU gets so many times less than the bandwidth across this tier.",
         real(tier.oversubscription, 1, 1000, {"×", 1})},
        {"through_host", "Through the host",
         "There are no links between peers, so traffic shares the link to the host with copies.", &tier.throughHost},
    };
    append(fields, fieldsOf(tier.link));
    return fields;
}

Fields fieldsOf(Link& link)
{
    return {
        {"bytes_per_s", "Bandwidth", "For each GPU, in one direction. 400 Gb/s is 50 GB/s.", bandwidth(link.bytesPerS),
         required},
        {"efficiency", "Efficiency", "The share of the bandwidth that large messages reach.", share(link.efficiency)},
        {"start_s", "Start-up", "The fixed cost of a collective or a send.", latency(link.startSeconds)},
        {"hop_s", "Hop latency", "The cost of each step round a ring.", latency(link.hopSeconds)},
        {"ramp", "Ramp", "How slowly mid-sized messages approach the full rate; 0 for at once.",
         real(link.ramp, 0, 10)},
        {"switch_reduction_gain", "In-switch gain",
         "How much faster an all-reduce of more than 4 GPUs is when the switch does the sums.",
         real(link.switchReductionGain, 1, 2, {"×", 1})},
        {"point_to_point", "Point to point", "There is no switch: each peer gets an equal part of the bandwidth.",
         &link.pointToPoint},
    };
}

} // namespace shardscope
