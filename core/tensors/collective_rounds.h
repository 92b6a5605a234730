#pragma once

#include "core/base/enums.h"

#include <bitset>
#include <vector>

namespace shardscope {

enum class CollectiveKind : std::uint8_t {
    RingAllReduce,
    TreeAllReduce,
    AllGather,
    ReduceScatter,
    AllToAll,
    RingAttention
};

constexpr auto namesOf(CollectiveKind)
{
    return std::to_array<EnumName>({{"ring-all-reduce", "Ring all-reduce"},
                                    {"tree-all-reduce", "Tree all-reduce"},
                                    {"all-gather", "All-gather"},
                                    {"reduce-scatter", "Reduce-scatter"},
                                    {"all-to-all", "All-to-all"},
                                    {"ring-attention", "Ring attention"}});
}

inline constexpr int mostPlayedRanks = 16;

/// What a rank has in one of its places. It has as many places as there are ranks.
struct Piece {
    std::bitset<mostPlayedRanks> from; ///< the ranks whose data is in it; none if the place is empty
    int number = 0;                    ///< which piece of the tensor; in an all-to-all, the rank that it is for
    bool isSpent = false;              ///< it has been passed on, and the rank has no more use for it
};

/// Some neighbouring places of one rank, on their way to another.
struct PieceMove {
    int from = 0;
    int to = 0;
    int place = 0;
    int into = 0;
    int pieces = 1;
    bool adds = false;   ///< to what is there, in place of replacing it
    bool spends = false; ///< the sender's copy
};

struct CollectiveRound {
    std::vector<PieceMove> moves;         ///< all at once
    std::vector<std::vector<Piece>> held; ///< by each rank, after them
    std::string sentence;
};

/// The first has no moves, and shows how it starts.
std::vector<CollectiveRound> roundsOf(CollectiveKind kind, int ranks);

} // namespace shardscope
