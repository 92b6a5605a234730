#pragma once

#include "core/scenario/workload.h"

namespace shardscope {

inline constexpr std::string_view trlDeepSpeedStack = "hf-deepspeed";

/// A value of the Trainer's --optim. An optimizer is written by its first.
struct TrlOptimizer {
    Optimizer optimizer;
    std::string_view name;
};

inline constexpr auto trlOptimizers = std::to_array<TrlOptimizer>({
    {Optimizer::Adam, "adamw_torch_fused"},
    {Optimizer::Adam, "adamw_torch"},
    {Optimizer::AdamPureBf16, "adamw_torch_fused"},
    {Optimizer::Adam8Bit, "adamw_bnb_8bit"},
    {Optimizer::Adam8Bit, "adamw_8bit"},
    {Optimizer::Adam8Bit, "adamw_torch_8bit"},
    {Optimizer::Adam, "adamw_apex_fused"},
    {Optimizer::Muon, "muon"},
    {Optimizer::Adam8BitPaged, "paged_adamw_8bit"},
    {Optimizer::Sgd, "sgd"},
});

} // namespace shardscope
