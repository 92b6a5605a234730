#pragma once

#include "core/scenario/strategy.h"

#include <span>

namespace shardscope {

// How torchtitan names and counts things, for those who write its settings, read them and check its rules.

struct TitanModel {
    std::string_view preset;
    std::string_view module;
    std::string_view flavor;
};

inline constexpr auto titanModels = std::to_array<TitanModel>({{"llama-3.1-8b", "llama3", "8B"},
                                                               {"llama-3.1-70b", "llama3", "70B"},
                                                               {"llama-3.1-405b", "llama3", "405B"},
                                                               {"deepseek-v3", "deepseek_v3", "671B"}});

/// No flag says so, and a script of ours is known to be in fp8 by this.
inline constexpr std::string_view titanFp8Note =
    "no flag turns fp8 on: this runs in bf16 unless its config has a float8 converter";

/// Empty for one that PyTorch lacks.
std::string_view titanNameOf(Schedule schedule);

/// Its sharding group always takes in the cp GPUs.
int titanShardDegree(const Strategy& strategy);

/// It counts the embedding and the head as so many layers, and deals all out evenly, the spare ones first.
struct Dealing {
    int first = 1;
    int last = 1;

    /// Empty if it would be refused.
    std::vector<int> split(int layers, int parts) const;

    int partsWith(int layers, int layersPerStage) const;
    /// The setting that makes it cut so many parts, if one does.
    std::optional<int> layersPerStage(int layers, int parts) const;
};

/// One that gives `split` on so many stages; its default if that does.
std::optional<Dealing> dealingFor(std::span<const int> split, int stages);

} // namespace shardscope
