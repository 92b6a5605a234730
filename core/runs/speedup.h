#pragma once

#include "core/runs/ranking.h"
#include "core/runs/sources.h"

namespace shardscope {

/// The styles as papers compare them: all with two or more degrees above 1 count as one.
enum class StyleGroup : std::uint8_t { Base, D, T, P, Hybrid };

constexpr auto namesOf(StyleGroup)
{
    return std::to_array<EnumName>({{"Base", "Base"}, {"D", "D"}, {"T", "T"}, {"P", "P"}, {"Hybrid", "Hybrid"}});
}

constexpr StyleGroup groupOf(ParallelismStyle style)
{
    return static_cast<StyleGroup>(std::min(static_cast<int>(style), static_cast<int>(StyleGroup::Hybrid)));
}

/// Whether a run has figures, and fits both its device and the limit. Under a limit it must have recorded its memory.
bool isEligible(const Run& run, std::optional<double> memoryLimitBytes);

struct StyleBest {
    StyleGroup style = StyleGroup::Base;
    Run run;
    int candidates = 0;
    std::optional<double> speedup{}; ///< over the baseline
};

struct ModelSpeedups {
    std::string model;
    std::string label;
    std::vector<StyleBest> bests;       ///< of the styles that it has, in their order
    std::optional<StyleGroup> baseline; ///< Base; without that, the best pure style; nothing if it has only hybrids

    /// "over Base", "over the best pure strategy, D"
    std::string describeBaseline() const;
};

struct Speedups {
    Objective by = Objective::Throughput; ///< or latency
    std::optional<double> memoryLimitBytes;
    std::vector<ModelSpeedups> models; ///< one for each subject that has an eligible run
    bool hasSynthetic = false;
};

/// The best of a style is taken over all its batches and GPU counts; filter the rows to hold those.
Speedups speedupsOf(std::span<const Run> runs, std::span<const std::size_t> rows, Objective by = Objective::Throughput,
                    std::optional<double> memoryLimitBytes = {});

} // namespace shardscope
