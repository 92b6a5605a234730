#pragma once

#include "core/engine/simulator.h"
#include "core/syntax/flags.h"
#include "core/tensors/collective_rounds.h"

namespace shardscope {

/// Nothing for a span that is no collective.
std::optional<CollectiveKind> collectiveKindOf(TimeCategory kind, std::string_view name);

/// The links between the GPUs of one domain, and those between domains.
enum class LinkReach : std::uint8_t { Inside, Across };

constexpr auto namesOf(LinkReach)
{
    return std::to_array<EnumName>({{"inside", {}}, {"across", {}}});
}

/// One collective of a scenario, round by round, on few enough GPUs to draw.
struct CollectivePlay {
    CollectiveKind kind = CollectiveKind::RingAllReduce;
    std::string subject; ///< "Gradient bucket, 48.0 MiB, on 8 GPUs"
    std::string remark;  ///< how the real one differs, if it does
    double pieceBytes = 0;
    std::vector<int> domains; ///< of each GPU
    std::string domainName;   ///< "node"
    EnumArray<LinkReach, std::string> links;
    std::vector<CollectiveRound> rounds;

    int ranks() const { return static_cast<int>(domains.size()); }
    LinkReach reachOf(const PieceMove& move) const;
    // Up to and with that round.
    double bytesSentBy(int rank, int round) const;
    double bytesOver(LinkReach reach, int round) const;
};

/// The scenario's collective of the kind and the name that --collective and --of give, which takes the most time. Where
/// it has none, or --bytes is given, an example on its cluster. Throws InputError.
CollectivePlay collectivePlayOf(const Result& result, const Flags& flags);

/// The one that --round gives, from 0 for the start, or else the first. Throws InputError.
int chosenRoundOf(const CollectivePlay& play, const Flags& flags);

} // namespace shardscope
