#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace shardscope {

/// Neighbouring replicas that each take so many samples of a micro-batch. With none, they stay idle.
struct Share {
    int replicas = 1;
    int samples = 1;

    bool operator==(const Share&) const = default;
};

using Shares = std::vector<Share>;

/// Joins it to the last share if that has as many samples. One without replicas is dropped.
void append(Shares& shares, Share share);

std::int64_t samplesOf(const Shares& shares);

/// The first replicas take what does not divide.
Shares evenShares(int replicas, int samples);

/// A stage with degrees of its own.
struct StageShape {
    int dp = 1;
    int tp = 1;
    Shares shares{}; ///< in the order of the ranks; empty: by the replicas' speed

    bool operator==(const StageShape&) const = default;
};

/// "4x2 8x1:4@6+4@2" is dp x tp for each stage, and four replicas at 6 samples with four at 2. Commas may separate the
/// stages too.
std::optional<std::vector<StageShape>> tryParseStages(std::string_view text);

/// The same, but it throws InputError at `file` and `place`.
std::vector<StageShape> parseStages(std::string_view text, std::string_view file, std::string_view place);

/// The micro-batch that stated shares add up to, or else the least that every stage can share evenly.
int samplesImpliedBy(std::span<const StageShape> stages);

std::string formatStages(std::span<const StageShape> stages);

} // namespace shardscope
