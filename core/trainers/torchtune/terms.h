#pragma once

#include "core/scenario/workload.h"

#include <utility>

namespace shardscope {

/// Its recipes keep everything in the weights' own precision, so PyTorch's AdamW has bf16 moments there.
inline constexpr auto tuneOptimizers = std::to_array<std::pair<Optimizer, std::string_view>>({
    {Optimizer::AdamPureBf16, "torch.optim.AdamW"},
    {Optimizer::Adam8Bit, "bitsandbytes.optim.AdamW8bit"},
    {Optimizer::Adam8BitPaged, "bitsandbytes.optim.PagedAdamW8bit"},
});

/// The MLP's matrices are adapted all together or not at all.
inline constexpr auto tuneAttentionModules = std::to_array<std::pair<LoraTarget, std::string_view>>({
    {LoraTarget::Query, "q_proj"},
    {LoraTarget::Key, "k_proj"},
    {LoraTarget::Value, "v_proj"},
    {LoraTarget::Output, "output_proj"},
});

} // namespace shardscope
