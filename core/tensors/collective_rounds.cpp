#include "core/tensors/collective_rounds.h"

#include <fmt/format.h>

#include <bit>

namespace shardscope {
namespace {

class RoundMaker {
public:
    RoundMaker(CollectiveKind kind, int ranks) : m_kind(kind), m_ranks(ranks) {}

    std::vector<CollectiveRound> run() &&
    {
        using enum CollectiveKind;
        begin();
        if (m_kind == RingAllReduce || m_kind == ReduceScatter)
            addRing(1, true, "Each GPU sends one piece to the next in the ring, which adds its own to it.",
                    "Each GPU now has the whole sum of one piece.");
        if (m_kind == RingAllReduce || m_kind == AllGather)
            addRing(0, false, "Each GPU passes one finished piece on to the next in the ring, which keeps a copy.",
                    m_kind == AllGather ? "Every GPU now has all the pieces." : "Every GPU now has the whole sum.");
        if (m_kind == RingAttention)
            addRing(0, false, "Each GPU's queries attend to the block at hand, while it passes that block on.",
                    "Every GPU's queries have now met every block.");
        if (m_kind == TreeAllReduce)
            addTree();
        if (m_kind == AllToAll)
            addTrades();
        return std::move(m_rounds);
    }

private:
    void begin()
    {
        constexpr std::array<std::string_view, enumCount<CollectiveKind>> starts{
            "Each GPU has its own numbers for the same tensor, and all need their sum. The tensor is cut into {} "
            "pieces.",
            "Each of the {} GPUs has its own numbers for the same tensor, and all need their sum.",
            "Each GPU has one of the tensor's {} pieces, and needs them all.",
            "Each GPU has its own numbers for the same tensor, and needs the sum of just one of its {} pieces.",
            "Each GPU has {} pieces, one for each GPU. A piece's number says where it must go.",
            "Each GPU has the keys and values of one of the sequence's {} blocks, and its queries need them all."};
        const bool hasOne = isAnyOf(m_kind, {CollectiveKind::AllGather, CollectiveKind::RingAttention});
        CollectiveRound& start = m_rounds.emplace_back();
        start.sentence = fmt::format(fmt::runtime(starts[static_cast<std::size_t>(m_kind)]), m_ranks);
        start.held.assign(m_ranks, std::vector<Piece>(m_ranks));
        for (int rank = 0; rank < m_ranks; ++rank) {
            for (int place = 0; place < m_ranks; ++place) {
                start.held[rank][place].from[rank] = !hasOne || place == rank;
                start.held[rank][place].number = place;
            }
        }
    }

    void add(std::vector<PieceMove> moves, std::string_view sentence, std::string_view outcome = {})
    {
        const std::vector<std::vector<Piece>> before = m_rounds.back().held;
        std::vector<std::vector<Piece>> held = before;
        for (const PieceMove& move : moves) {
            for (int offset = 0; offset < move.pieces; ++offset)
                held[move.from][move.place + offset].isSpent = move.spends;
        }
        for (const PieceMove& move : moves) {
            for (int offset = 0; offset < move.pieces; ++offset) {
                Piece& piece = held[move.to][move.into + offset];
                const auto own = move.adds ? piece.from : decltype(piece.from)();
                piece = before[move.from][move.place + offset];
                piece.from |= own;
            }
        }
        m_rounds.push_back({std::move(moves), std::move(held),
                            outcome.empty() ? std::string(sentence) : fmt::format("{} {}", sentence, outcome)});
    }

    /// In the first round each rank sends the piece that is `behind` its own, and then the one that it has just got.
    void addRing(int behind, bool adds, std::string_view sentence, std::string_view outcome)
    {
        for (int round = 0; round + 1 < m_ranks; ++round) {
            std::vector<PieceMove> moves(m_ranks);
            for (int rank = 0; rank < m_ranks; ++rank) {
                const int place = (rank - behind - round + m_ranks) % m_ranks;
                moves[rank] = {
                    rank, (rank + 1) % m_ranks, place, place, 1, adds, adds || m_kind == CollectiveKind::RingAttention};
            }
            add(std::move(moves), sentence, round + 2 == m_ranks ? outcome : "");
        }
    }

    void addTree()
    {
        const auto level = [&](int distance, bool goesUp) {
            std::vector<PieceMove> moves;
            for (int parent = 0; parent + distance < m_ranks; parent += 2 * distance)
                moves.push_back({goesUp ? parent + distance : parent, goesUp ? parent : parent + distance, 0, 0,
                                 m_ranks, goesUp, goesUp});
            return moves;
        };
        const auto top = static_cast<int>(std::bit_floor(static_cast<unsigned>(m_ranks - 1)));
        for (int distance = 1; distance <= top; distance *= 2)
            add(level(distance, true),
                "Half of the GPUs that are left send the whole tensor to another, which adds it.",
                distance == top ? "The first GPU now has the sum." : "");
        for (int distance = top; distance >= 1; distance /= 2)
            add(level(distance, false), "Each GPU that has the sum sends it to one that has not.",
                distance == 1 ? "That took fewer rounds than a ring, but each carried the whole tensor." : "");
    }

    /// As in a tournament in which everyone meets everyone once.
    void addTrades()
    {
        const int circle = m_ranks % 2 == 0 ? m_ranks - 1 : m_ranks;
        for (int round = 0; round < circle; ++round) {
            std::vector<PieceMove> moves;
            for (int rank = 0; rank < circle; ++rank) {
                const int other = (round - rank + circle) % circle;
                if (other != rank)
                    moves.push_back({rank, other, other, rank});
                else if (circle < m_ranks)
                    moves.insert(moves.end(), {{rank, circle, circle, rank}, {circle, rank, rank, circle}});
            }
            add(std::move(moves),
                "The GPUs pair up, and the two of a pair swap the pieces that they have for each other.",
                round + 1 == circle ? "Every GPU now has its piece from each of the others." : "");
        }
    }

    CollectiveKind m_kind;
    int m_ranks;
    std::vector<CollectiveRound> m_rounds;
};

} // namespace

std::vector<CollectiveRound> roundsOf(CollectiveKind kind, int ranks)
{
    return RoundMaker(kind, ranks).run();
}

} // namespace shardscope
