#pragma once

#include "core/scenario/blocks/block_traits.h"

namespace shardscope {

enum class ProfiledRole : std::uint8_t { Embedding, Body, Head };

constexpr auto namesOf(ProfiledRole)
{
    return std::to_array<EnumName>({{"embedding", "Embedding"}, {"body", "Layer"}, {"head", "Head"}});
}

/// A profile lists the embedding first and the head last.
constexpr ProfiledRole profiledRoleOf(int row, int rows)
{
    if (row == 0)
        return ProfiledRole::Embedding;
    return row + 1 == rows ? ProfiledRole::Head : ProfiledRole::Body;
}

/// Profiles give sizes in bytes and do not state their precision.
inline constexpr double profiledBytesPerParameter = 2;

/// A layer known only by its row in the model's profile table.
struct Profiled {
    static constexpr EnumName name{"profiled", "Profiled layer"};

    int row = 0;
    ProfiledRole role = ProfiledRole::Body;
    double parameterBytes = 0; ///< before tensor parallelism, at profiledBytesPerParameter

    double activeShare = 1; ///< of them, what a token goes through; it bears only on MFU

    BlockTraits traits() const;
    std::int64_t parameters(const Model& model) const;
    std::int64_t idleParameters(const Model& model) const;
    std::vector<Field> fields();
    bool operator==(const Profiled&) const = default;
};

} // namespace shardscope
