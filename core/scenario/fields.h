#pragma once

#include "core/scenario/domain.h"
#include "core/scenario/scenario.h"

#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

/// Reads and writes one value, which must outlive it.
struct Binding {
    Binding(const Domain& values, std::function<double()> read, std::function<void(double)> write)
        : domain(values), get(std::move(read)), set(std::move(write))
    {
    }
    template <class Value>
    Binding(const Domain& values, Value& value)
        : Binding(
              values, [&value] { return static_cast<double>(value); },
              [&value](double number) { value = static_cast<Value>(number); })
    {
    }
    Binding(bool* isOn) : Binding(onOrOff, *isOn) {}
    Binding(std::string* words) : text(words) {}

    Domain domain;
    std::function<double()> get;
    std::function<void(double)> set;
    std::string* text = nullptr; ///< in place of those two
};

enum class Presence : std::uint8_t { Required, Optional };

/// One figure of a model, a cluster or a stack, or one setting, bound to the object that it was asked of. The file
/// reader, the file writer and the editors all work from these.
struct Field {
    std::string_view key;
    std::string_view label;
    std::string_view help;
    Binding binding;
    Presence presence = Presence::Optional;
};

using Fields = std::vector<Field>;

/// There must be one with that key.
const Field& fieldNamed(const Fields& fields, std::string_view key);

struct FieldGroup {
    std::string_view title;
    Fields fields;
};

/// A stack has too many for one page of its editor.
std::vector<FieldGroup> fieldGroupsOf(Stack& stack);

// Only plain values are listed; lists and nested objects have fields of their own.
Fields fieldsOf(Model& model);
Fields fieldsOf(Numerics& numerics);
Fields fieldsOf(LayerGroup& group);
Fields fieldsOf(Block& block);
Fields fieldsOf(ProfileCell& cell);
Fields fieldsOf(Cluster& cluster);
Fields fieldsOf(NodeGroup& group);
Fields fieldsOf(Device& device);
Fields fieldsOf(Tier& tier);
Fields fieldsOf(Link& link);

Fields fieldsOf(CollectiveFit& fit);

Fields fieldsOf(Stack& stack);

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
