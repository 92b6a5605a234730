#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/formats/chrome/chrome_events.h"

namespace shardscope {
namespace {

using KindWord = std::pair<std::string_view, TimeCategory>;

constexpr auto collectiveWords = std::to_array<KindWord>({{"allreduce", TimeCategory::AllReduce},
                                                          {"reducescatter", TimeCategory::ReduceScatter},
                                                          {"allgather", TimeCategory::AllGather},
                                                          {"alltoall", TimeCategory::AllToAll}});

constexpr auto synchronisations =
    std::to_array<std::string_view>({"stream sync", "context sync", "event sync", "stream wait event"});

constexpr auto gemmWords =
    std::to_array<std::string_view>({"gemm", "gemv", "bmm_", "matmul", "cutlass", "xmma", "nvjet", "cijk_", "scudnn",
                                     "convolve", "winograd", "conv2d", "triton_tem"});
constexpr auto attentionWords = std::to_array<std::string_view>({"flash", "fmha", "sdpa", "attention", "attn_"});

/// DeepEP, under its own name and in DeepSeek's traces, and its hybrid form.
constexpr auto dispatcherWords = std::to_array<std::string_view>({"deep_ep::", "dpsk::ep::", "hybrid_ep::"});

/// Libraries whose kernels move data by loads and stores on other GPUs' memory.
constexpr auto peerMemoryWords =
    std::to_array<std::string_view>({"multimem", "nvshmem", "symm_mem", "cross_device_reduce"});

bool hasAny(std::string_view text, std::span<const std::string_view> words)
{
    return std::ranges::any_of(words, [&](std::string_view word) { return contains(text, word); });
}

std::optional<TimeCategory> collectiveIn(std::string_view name)
{
    std::string letters = lowercase(name);
    std::erase_if(letters, [](char letter) { return letter == '_' || letter == '-'; });
    const auto* known =
        std::ranges::find_if(collectiveWords, [&](const KindWord& word) { return contains(letters, word.first); });
    return known != collectiveWords.end() ? std::optional(known->second) : std::nullopt;
}

/// Of the libraries that do nothing but communicate.
std::optional<TimeCategory> kindOfLibraryTransfer(std::string_view head, std::string_view collective)
{
    // Since 2.19 one kernel serves several collectives, so the profiler's word counts first.
    if (head.starts_with("nccl") || head.starts_with("rccl") || head.starts_with("msccl"))
        return collectiveIn(collective.empty() ? head : collective).value_or(TimeCategory::SendRecv);
    if (hasAny(head, dispatcherWords))
        return contains(head, "pp_send") || contains(head, "pp_recv") ? TimeCategory::SendRecv : TimeCategory::AllToAll;
    // Transformer Engine's own tensor-parallel traffic.
    if (!contains(head, "userbuffers"))
        return std::nullopt;
    if (contains(head, "_rs") || contains(head, "_ag"))
        return contains(head, "_rs") ? TimeCategory::ReduceScatter : TimeCategory::AllGather;
    return contains(head, "_sum_") ? TimeCategory::AllReduce : TimeCategory::SendRecv;
}

} // namespace

std::optional<TimeCategory> kindOfKernel(std::string_view name, std::string_view collective)
{
    // Template arguments name anything, such as the GEMM that an element-wise kernel follows.
    std::string head = lowercase(name.substr(0, name.find('<')));
    if (head.starts_with("void "))
        head.erase(0, head.find(' ') + 1);
    if (hasItem(synchronisations, head) || (head.starts_with("cuda") && head.ends_with("synchronize")))
        return std::nullopt;
    if (const std::optional<TimeCategory> transfer = kindOfLibraryTransfer(head, collective))
        return transfer;
    // Inductor names a kernel after all that it fused, and only a template's is a GEMM.
    if (head.starts_with("triton_poi") || head.starts_with("triton_per") || head.starts_with("triton_red"))
        return TimeCategory::OtherCompute;
    const bool attends = hasAny(head, attentionWords);
    const bool multiplies = attends || hasAny(head, gemmWords);
    if (const std::optional<TimeCategory> named = collectiveIn(head); named && !multiplies)
        return named;
    if (hasAny(head, peerMemoryWords) && !multiplies)
        return contains(head, "reduce") ? TimeCategory::AllReduce : TimeCategory::SendRecv;
    if (contains(head, "embedding") && !contains(head, "rotary"))
        return TimeCategory::Embedding;
    // FBGEMM's kernels move and convert embeddings, whatever its name suggests.
    if (!multiplies || contains(head, "fbgemm"))
        return TimeCategory::OtherCompute;
    return attends ? TimeCategory::Attention : TimeCategory::Gemm;
}

double bytesOf(const ChromeEvent& event)
{
    const std::string type = lowercase(event.elementType);
    const double each = type == "double" || type == "long"                        ? 8
                        : type == "float" || type == "int"                        ? 4
                        : type == "half" || type == "bfloat16" || type == "short" ? 2
                                                                                  : 1;
    const std::int64_t elements = std::max({event.elementsIn, event.elementsOut, std::int64_t{0}});
    return event.bytes > 0 ? static_cast<double>(event.bytes) : each * static_cast<double>(elements);
}

bool isDistirOperation(std::string_view name)
{
    return std::ranges::any_of(wordsOf("MatMul Gemm MPI Send Relu"),
                               [&](std::string_view word) { return name.starts_with(word); }) &&
           !contains(trimmed(name), " ");
}

TimeCategory kindOfDistirOperation(std::string_view name)
{
    const std::string word = lowercase(trimmed(name));
    if (const std::optional<TimeCategory> collective = collectiveIn(word))
        return *collective;
    if (word.starts_with("mpi") || word.starts_with("send") || word.starts_with("recv"))
        return TimeCategory::SendRecv;
    return word.starts_with("matmul") || word.starts_with("gemm") ? TimeCategory::Gemm : TimeCategory::OtherCompute;
}

} // namespace shardscope
