#include "core/tensors/collective_play.h"

#include "core/base/text.h"
#include "core/cost/network.h"
#include "core/engine/breakdown.h"

#include <fmt/format.h>

namespace shardscope {
namespace {

struct UsedCollective {
    CollectiveKind kind = CollectiveKind::RingAllReduce;
    std::string name;
    double bytes = 0; ///< of ring attention, one block
    Placement group;
    int nodeGroup = 0;
    Duration longest{};
    Duration total{};
};

/// There is one for each kind and name, with the size of the one that takes longest.
void countUse(std::vector<UsedCollective>& used, const Layout& layout, const Operation& operation, Duration time,
              int runs)
{
    const std::optional<CollectiveKind> kind = collectiveKindOf(operation.kind, operation.name);
    if (!kind)
        return;
    auto known = std::ranges::find_if(
        used, [&](const UsedCollective& one) { return one.kind == *kind && one.name == operation.name; });
    if (known == used.end())
        known = used.insert(known, {*kind, std::string(operation.name), 0, {}});
    known->total += runs * time;
    // Going back, a ring's blocks carry their gradients too.
    const auto* collective = std::get_if<Collective>(&operation.work);
    if (time <= known->longest || (collective == nullptr && operation.role != Role::Forward))
        return;
    known->longest = time;
    known->bytes = collective != nullptr ? collective->bytes : std::get<Send>(operation.work).bytes;
    known->group = collective != nullptr ? collective->group : layout.contextGroup;
    known->nodeGroup = layout.nodeGroup;
}

std::vector<UsedCollective> collectivesOf(const Result& result)
{
    std::vector<UsedCollective> used;
    for (const StageSummary& device : result.devices) {
        const Layout& layout = result.plan.stages[device.stage].layout;
        const std::vector<int> runs = runCounts(result, device.stage);
        for (std::size_t index = 0; const Pass& pass : result.passesOf(device)) {
            for (const PlacedLayer& layer : pass.layers) {
                for (const auto& [operation, time] : layer.operations->operations)
                    countUse(used, layout, operation, time.length(), runs[index]);
            }
            for (const Queue queue : {Queue::Data, Queue::Tables}) {
                for (const QueuedTransfer& transfer : pass.transfers[queue])
                    countUse(used, layout, transfer.operation, transfer.time.length(), runs[index]);
            }
            ++index;
        }
    }
    std::erase_if(used, [](const UsedCollective& one) { return one.group.ranks == 1; });
    return used;
}

std::optional<UsedCollective> chosenCollective(const Result& result, std::optional<CollectiveKind> kind,
                                               std::string_view name)
{
    std::vector<UsedCollective> used = collectivesOf(result);
    const auto asPriced = kind == CollectiveKind::TreeAllReduce ? CollectiveKind::RingAllReduce : kind;
    std::erase_if(used, [&](const UsedCollective& one) {
        return one.kind != asPriced.value_or(one.kind) || !contains(lowercase(one.name), lowercase(name));
    });
    return used.empty() ? std::nullopt : std::optional(std::ranges::max(used, {}, &UsedCollective::total));
}

/// What each GPU of the real group sends.
std::string remarkOn(const UsedCollective& real, CollectiveKind kind)
{
    const double ranks = real.group.ranks;
    if (kind == CollectiveKind::TreeAllReduce)
        return fmt::format("The real group has {} GPUs, and would take {} rounds.", ranks,
                           2 * std::ceil(std::log2(ranks)));
    const double times = kind == CollectiveKind::RingAllReduce ? 2 : 1;
    const double pieceBytes = real.bytes / (kind == CollectiveKind::RingAttention ? 1 : ranks);
    return fmt::format("The real group has {} GPUs, so there each sends {} pieces of {}, {} in all.", ranks,
                       times * (ranks - 1), formatBytes(pieceBytes), formatBytes(times * (ranks - 1) * pieceBytes));
}

/// Puts the play's GPUs into domains, as far as so few can stand for the real group.
void placeRanks(CollectivePlay& play, int ranks, const Cluster& cluster, const std::optional<UsedCollective>& real)
{
    const NodeGroup& nodes = cluster.groups[real ? real->nodeGroup : 0];
    const int perDomain = real ? real->group.ranks / real->group.domains[0] : nodes.devicesIn(0);
    const bool crosses = real ? real->group.tier() > 0 : ranks > perDomain;
    const int domains = crosses ? std::clamp((ranks + perDomain - 1) / perDomain, 2, ranks) : 1;
    for (int rank = 0; rank < ranks; ++rank)
        play.domains.push_back(rank * domains / ranks);
    const Tier& inner = nodes.tiers.front();
    const Tier& outer = nodes.tiers[std::min(std::max(real ? real->group.tier() : 1, 1), nodes.lastTier())];
    play.domainName = inner.name;
    play.links[LinkReach::Inside] = fmt::format("Inside a {}, {}", inner.name, formatByteRate(inner.link.bytesPerS));
    play.links[LinkReach::Across] = fmt::format("Over the {}, {}", outer.name, formatByteRate(outer.link.bytesPerS));
}

} // namespace

std::optional<CollectiveKind> collectiveKindOf(TimeCategory kind, std::string_view name)
{
    switch (kind) {
    case TimeCategory::AllReduce: return CollectiveKind::RingAllReduce;
    case TimeCategory::AllGather: return CollectiveKind::AllGather;
    case TimeCategory::ReduceScatter: return CollectiveKind::ReduceScatter;
    case TimeCategory::AllToAll: return CollectiveKind::AllToAll;
    default: break;
    }
    return kind == TimeCategory::SendRecv && name.starts_with("Ring") ? std::optional(CollectiveKind::RingAttention)
                                                                      : std::nullopt;
}

LinkReach CollectivePlay::reachOf(const PieceMove& move) const
{
    return domains[move.from] == domains[move.to] ? LinkReach::Inside : LinkReach::Across;
}

double CollectivePlay::bytesSentBy(int rank, int round) const
{
    return pieceBytes * sumOf(std::span(rounds).first(round + 1), [rank](const CollectiveRound& one) {
               return sumOf(one.moves, [rank](const PieceMove& move) { return move.from == rank ? move.pieces : 0; });
           });
}

double CollectivePlay::bytesOver(LinkReach reach, int round) const
{
    return pieceBytes * sumOf(std::span(rounds).first(round + 1), [&](const CollectiveRound& one) {
               return sumOf(one.moves, [&](const PieceMove& move) { return reachOf(move) == reach ? move.pieces : 0; });
           });
}

CollectivePlay collectivePlayOf(const Result& result, const Flags& flags)
{
    constexpr int mostUsualRanks = 8;
    constexpr int exampleRanks = 4;
    constexpr double exampleBytes = 64 * bytesPerMiB;
    const std::optional<CollectiveKind> kind = choiceIn<CollectiveKind>(flags, "--collective");
    const std::optional<JsonNode> name = flagIn(flags, "--of");
    const std::optional<JsonNode> bytes = flagIn(flags, "--bytes");
    const std::optional<JsonNode> stated = flagIn(flags, "--ranks");
    const std::optional<UsedCollective> real =
        bytes ? std::nullopt : chosenCollective(result, kind, name ? name->text() : "");
    const int ranks = stated ? stated->count(2, mostPlayedRanks)
                      : real ? std::min(real->group.ranks, mostUsualRanks)
                             : exampleRanks;

    const double wholeBytes = real ? real->bytes : bytes ? parseBytes(bytes->text(), bytes->where()) : exampleBytes;

    CollectivePlay play;
    play.kind = kind.value_or(real ? real->kind : play.kind);
    play.subject = fmt::format("{}, {}",
                               real            ? real->name
                               : bytes && name ? name->text()
                                               : "An example",
                               formatBytes(wholeBytes));
    play.remark = !real ? bytes ? "The group is an example." : "This scenario has no such collective."
                  : real->group.ranks != ranks ? remarkOn(*real, play.kind)
                                               : "";
    play.pieceBytes = wholeBytes / (play.kind == CollectiveKind::RingAttention ? 1 : ranks);
    placeRanks(play, ranks, result.scenario.cluster, real);
    play.rounds = roundsOf(play.kind, ranks);
    return play;
}

int chosenRoundOf(const CollectivePlay& play, const Flags& flags)
{
    const std::optional<JsonNode> flag = flagIn(flags, "--round");
    return flag ? flag->count(0, static_cast<int>(play.rounds.size()) - 1) : 1;
}

} // namespace shardscope
