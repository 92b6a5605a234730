#include "core/tensors/collective_play.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

/// For each rank, a number in each of its places.
using Places = std::vector<std::vector<int>>;

Places afterMoves(CollectiveKind kind, Places places)
{
    for (const CollectiveRound& round : roundsOf(kind, static_cast<int>(places.size()))) {
        const Places before = places;
        for (const PieceMove& move : round.moves) {
            for (int piece = 0; piece < move.pieces; ++piece) {
                int& value = places[move.to][move.into + piece];
                value = (move.adds ? value : 0) + before[move.from][move.place + piece];
            }
        }
    }
    return places;
}

Places placesOf(int ranks, const std::function<int(int, int)>& valueAt)
{
    Places places(ranks, std::vector<int>(ranks));
    for (int cell = 0; cell < ranks * ranks; ++cell)
        places[cell / ranks][cell % ranks] = valueAt(cell / ranks, cell % ranks);
    return places;
}

class CollectiveTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theMovesCarryOutTheCollective()
    {
        using enum CollectiveKind;
        for (int ranks = 2; ranks <= mostPlayedRanks; ++ranks) {
            const Places distinct = placesOf(ranks, [](int rank, int place) { return (place + 1) << rank; });
            const Places sums = placesOf(ranks, [&](int, int place) { return (place + 1) * ((1 << ranks) - 1); });
            QCOMPARE(afterMoves(RingAllReduce, distinct), sums);
            QCOMPARE(afterMoves(TreeAllReduce, distinct), sums);
            for (int rank = 0; rank < ranks; ++rank)
                QCOMPARE(afterMoves(ReduceScatter, distinct)[rank][rank], sums[rank][rank]);
            QCOMPARE(afterMoves(AllToAll, distinct),
                     placesOf(ranks, [&](int rank, int place) { return distinct[place][rank]; }));

            const Places own = placesOf(ranks, [](int rank, int place) { return rank == place ? place + 1 : 0; });
            const Places all = placesOf(ranks, [](int, int place) { return place + 1; });
            QCOMPARE(afterMoves(AllGather, own), all);
            QCOMPARE(afterMoves(RingAttention, own), all);
        }
    }

    void aRingSendsUnderTwiceItsBytesAndCrossesTheNetworkOnceForEachNode()
    {
        const Result result = simulateStep(scenarioOf("gpt2", 16, 1, 1, 16, 128));
        const CollectivePlay play =
            collectivePlayOf(result, {{"--collective", "ring-all-reduce"}, {"--bytes", "16MiB"}, {"--ranks", "16"}});
        QCOMPARE(play.rounds.size(), 1 + 2 * 15);
        QCOMPARE(play.bytesSentBy(3, 30), 30 * bytesPerMiB);
        QCOMPARE(play.bytesOver(LinkReach::Across, 30), 2 * 30 * bytesPerMiB);
        QCOMPARE(play.bytesOver(LinkReach::Inside, 1), 14 * bytesPerMiB);
    }

    void aScenariosOwnCollectiveHasTheEnginesBytes()
    {
        // Under tp the sum is of 128 tokens of 768 values, at 2 bytes.
        const CollectivePlay play = collectivePlayOf(simulateStep(scenarioOf("gpt2", 1, 4, 1, 1, 128)), {});
        QCOMPARE(play.kind, CollectiveKind::RingAllReduce);
        QCOMPARE(play.ranks(), 4);
        QCOMPARE(play.pieceBytes, 128.0 * 768 * 2 / 4);
    }
};

SHARDSCOPE_SUITE(CollectiveTest)

} // namespace
} // namespace shardscope::test

#include "collective_test.moc"
