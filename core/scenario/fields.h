#pragma once

#include "core/scenario/scenario.h"

#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace shardscope {

/// How a stored number is shown to people: value / scale, then the suffix.
struct DisplayUnit {
    std::string_view suffix;
    double scale = 1;
};

struct CountField {
    int* value;
    int minimum;
    int maximum;
    std::string_view minimumLabel = {}; ///< shown in place of a minimum that has a meaning of its own
};

struct RealField {
    double* value;
    double minimum;
    double maximum;
    DisplayUnit unit;
};

struct ChoiceField {
    std::span<const EnumName> names;
    std::function<std::size_t()> get;
    std::function<void(std::size_t)> set;
};

enum class Presence : std::uint8_t { Required, Optional };

/// One setting of a scenario, bound to the value that it was asked of. The file reader, the file writer and the
/// editors all work from these, so a key, its limits and its help text are written once.
struct Field {
    std::string_view key;
    std::string_view label;
    std::string_view help;
    std::variant<CountField, RealField, ChoiceField, bool*, std::string*> binding;
    Presence presence = Presence::Optional;
};

using Fields = std::vector<Field>;

/// There must be one with that key.
const Field& fieldNamed(const Fields& fields, std::string_view key);

// Only plain values are listed; lists and nested objects have fields of their own.
Fields fieldsOf(Model& model);
Fields fieldsOf(Numerics& numerics);
Fields fieldsOf(LayerGroup& group);
Fields fieldsOf(Block& block);
Fields fieldsOf(ProfileCell& cell);
Fields fieldsOf(Cluster& cluster);
Fields fieldsOf(NodeGroup& group);
Fields fieldsOf(Device& device);
Fields fieldsOf(Link& link);
Fields fieldsOf(AllReduceFit& fit);
Fields fieldsOf(CollectiveFit& fit);
Fields fieldsOf(Strategy& strategy);
Fields fieldsOf(Workload& workload);
Fields fieldsOf(Stack& stack);

/// In the order of Block's alternatives.
inline constexpr auto blockNames = std::to_array<EnumName>({
    {"embedding", "Embedding"},
    {"patch_embedding", "Patch embedding"},
    {"attention", "Attention"},
    {"latent_attention", "Latent attention"},
    {"feed_forward", "MLP"},
    {"experts", "Experts"},
    {"head", "Head"},
    {"classifier", "Classifier"},
    {"dense", "Dense layer"},
    {"squared_error", "Squared-error loss"},
    {"profiled", "Profiled layer"},
    {"embedding_tables", "Embedding tables"},
});
static_assert(blockNames.size() == std::variant_size_v<Block>);

// Limits that other readers share. They keep every parameter count within 64 bits.
inline constexpr int maxHidden = 1 << 18;
inline constexpr int maxInner = 1 << 22;
inline constexpr int maxExperts = 1 << 11;
inline constexpr int maxExpertInner = 1 << 17;
inline constexpr int maxHeads = 1 << 12;
inline constexpr int maxHeadSize = 1 << 12;
inline constexpr int maxVocabulary = 1 << 24;
inline constexpr int maxTables = 1 << 17;
inline constexpr int maxTableRows = std::numeric_limits<int>::max();
inline constexpr int maxTableWidth = 1 << 14;
inline constexpr int maxPooling = 1 << 16;
inline constexpr double maxLayerBytes = 1e14;
inline constexpr double maxProfileSeconds = 1e5;

} // namespace shardscope
