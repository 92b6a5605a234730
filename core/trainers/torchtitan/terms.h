#pragma once

#include "core/scenario/model.h"
#include "core/scenario/strategy.h"
#include "core/syntax/json_node.h"

#include <span>

namespace shardscope {

// How torchtitan names and counts things, for those who write its settings, read them and check its rules.

/// A model that it has a config for.
struct TitanModel {
    std::string_view preset;
    std::string_view module;
    std::string_view flavor;
    std::int64_t parameters; ///< these tell the model under any name
    double ropeBase;
    int maxSequence;
};

inline constexpr auto titanModels =
    std::to_array<TitanModel>({{"llama-3.1-8b", "llama3", "8B", 8'030'261'248, 500'000, 131'072},
                               {"llama-3.1-70b", "llama3", "70B", 70'553'706'496, 500'000, 131'072},
                               {"llama-3.1-405b", "llama3", "405B", 405'853'388'800, 500'000, 131'072},
                               {"deepseek-v3", "deepseek_v3", "671B", 671'026'404'352, 10'000, 16'384}});

/// Null if it has none of this shape and these rotary positions.
const TitanModel* titanModelOf(const Model& model);

/// Whether a config can describe the model without new layers: a decoder with RMSNorm and rotary positions.
bool titanHasLayersOf(const Model& model);

/// Our scripts write a config of their own, under a module that begins so, where none of its own has the precision.
inline constexpr std::string_view titanRecipePrefix = "shardscope_";

/// A narrow format, as its configs in Python have it.
struct TitanFormat {
    Precision precision;
    std::string_view suffix; ///< of a config's name
    std::string_view converter;
    std::string_view arguments;

    /// No flag says so, and a script of ours for a model that we have no config for is known to be in it by this.
    std::string note() const;
};

inline constexpr auto titanFormats = std::to_array<TitanFormat>({
    {Precision::Fp8Rowwise, "_float8", "Float8LinearConverter", R"(filter_fqns=["lm_head"])"},
    {Precision::Mxfp8, "_mxfp8", "MXFP8LinearConverter", R"(fqns=["layers"])"},
    {Precision::Nvfp4, "_nvfp4", "NVFP4LinearConverter", R"(fqns=["layers"])"},
});

/// Null for one of 16 bits or more.
const TitanFormat* titanFormatOf(Precision precision);

/// Empty for one that PyTorch lacks.
std::string_view titanNameOf(Schedule schedule);
/// By PyTorch's name, in any case. Throws InputError.
Schedule titanScheduleNamed(const JsonNode& name);

/// Its sharding group always takes in the cp GPUs.
int titanShardDegree(const Strategy& strategy);

/// It counts the embedding and the head as so many layers, and deals all out evenly, the spare ones first.
struct TitanLayerSplit {
    int first = 1;
    int last = 1;

    /// Empty if it would be refused.
    std::vector<int> split(int layers, int parts) const;

    int partsWith(int layers, int layersPerStage) const;
    /// The setting that makes it cut so many parts, if one does.
    std::optional<int> layersPerStage(int layers, int parts) const;
};

/// One that gives `split` on so many stages; its default if that does.
std::optional<TitanLayerSplit> layerSplitFor(std::span<const int> split, int stages);

} // namespace shardscope
