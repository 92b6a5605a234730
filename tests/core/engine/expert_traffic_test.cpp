#include "core/cost/network.h"
#include "core/engine/blocks/routing.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <bit>
#include <set>

namespace shardscope::test {
namespace {

class ExpertTrafficTest : public QObject {
    Q_OBJECT

    /// Eight layers of 128 experts over four nodes.
    static Scenario qwen(int pp = 1)
    {
        Scenario scenario = scenarioOf("qwen3-235b-a22b", 32, 1, pp, 32 * 16, 4096);
        scenario.model.layers.front().repeat = 8;
        scenario.strategy.ep = 32;
        scenario.strategy.execution.dispatcher = Dispatcher::AllToAll;
        return scenario;
    }

private Q_SLOTS:
    void placesHitEqualsACountOfAllChoices()
    {
        // Of 12 experts in 4 groups, 2 groups are chosen and then 3 experts in those.
        for (const int places : {1, 2, 4, 6, 12}) {
            double hit = 0;
            int choices = 0;
            for (unsigned groups = 0; groups < 16; ++groups) {
                for (unsigned picks = 0; picks < 4096 && std::popcount(groups) == 2; ++picks) {
                    std::set<int> reached;
                    bool isAllowed = std::popcount(picks) == 3;
                    for (int expert = 0; expert < 12 && isAllowed; ++expert) {
                        if ((picks >> expert & 1U) == 0)
                            continue;
                        isAllowed = (groups >> (expert / 3) & 1U) != 0;
                        reached.insert(expert * places / 12);
                    }
                    hit += isAllowed ? static_cast<double>(reached.size()) : 0;
                    choices += isAllowed ? 1 : 0;
                }
            }
            // Six places cut across the groups, which the closed form does not follow exactly.
            VERIFY_NEAR(placesHit({12, 3, 4, 2}, places), hit / choices, places == 6 ? 0.1 : 1e-12);
        }
    }

    void copiesAreAsDeepEpsUsersLogThem()
    {
        const Routing free{.experts = 256, .picks = 8};
        VERIFY_NEAR(placesHit(free, 16) / placesHit(free, 2), 3.27, 0.005);
        VERIFY_NEAR(placesHit(free, 32) / placesHit(free, 4), 2.00, 0.01);
        VERIFY_NEAR(placesHit({256, 8, 8, 4}, 8) * 7 / 8, 3.2, 0.01);
    }

    void aTokenCrossesTheNetworkOnceForEachNode()
    {
        const NodeGroup nodes = clusterPreset("dgx-h800").groups.front();
        const Collective plain{TimeCategory::AllToAll, 8e9, {64, 8}};
        QCOMPARE(collectivePrice(plain, nodes).bytes, 7e9);
        QCOMPARE(collectivePrice({plain.kind, plain.bytes, plain.group, {7.0 / 8, 4.0 / 8, 24}}, nodes).bytes, 3.5e9);
    }

    void fp8HalvesWhatGoesToTheExperts()
    {
        Scenario scenario = qwen();
        scenario.strategy.execution.dispatcher = Dispatcher::DeepEp;
        scenario.workload.precision = Precision::Fp8Blockwise;
        const double whole = trafficOf(scenario, TimeCategory::AllToAll);
        scenario.strategy.execution.fp8Dispatch = true;
        // Two of four exchanges carry a byte, and an fp32 scale for 128 values, in place of two bytes.
        VERIFY_NEAR(trafficOf(scenario, TimeCategory::AllToAll) / whole, (2 + 1 + 4.0 / 128) / 4, 1e-6);
    }

    void pairedPassesHideTheExchange()
    {
        for (const int pp : {1, 2}) {
            Scenario scenario = qwen(pp);
            scenario.strategy.schedule = Schedule::Interleaved;
            const Breakdown alone = barsOf(scenario);
            const double activationBytes = bytesOf(scenario, MemoryUse::Activations);
            scenario.strategy.overlapsExperts = true;
            const Breakdown paired = barsOf(scenario);
            QCOMPARE(paired.serialized[TimeCategory::AllToAll], alone.serialized[TimeCategory::AllToAll]);
            QCOMPARE_LT(paired.overlapped.total(), alone.overlapped.total() - alone.serialized[TimeCategory::Gemm] / 2);
            QCOMPARE(bytesOf(scenario, MemoryUse::Activations), activationBytes);
        }
    }

    void expertsTakeATpOfTheirOwn()
    {
        Scenario scenario = scenarioOf("mixtral-8x7b", 4, 4, 1, 4, 1024);
        scenario.strategy.sequenceParallel = true;
        scenario.strategy.ep = 4;
        const auto weightBytesAt = [&](int expertTp) {
            scenario.strategy.expertTp = expertTp;
            return bytesOf(scenario, MemoryUse::Weights);
        };
        const double expertBytes = 2.0 * 32 * 8 * 3 * 4096 * 14336;
        QCOMPARE(weightBytesAt(1) - weightBytesAt(2), expertBytes / 4 - expertBytes / 8);
        scenario.strategy.expertTp = 3;
        QVERIFY(brokenRules(scenario).contains(Rule::ExpertTpDivides));
    }

    void graphsSpareTheHost()
    {
        Scenario scenario = qwen();
        scenario.stack.hostSecondsPerRouting = 1e-3;
        scenario.stack.hostSecondsPerKernel = 1e-2;
        scenario.strategy.execution.dispatcher = Dispatcher::HybridEp;
        const auto waitWith = [&](CudaGraphs graphs, Wait cause) {
            scenario.strategy.execution.cudaGraphs = graphs;
            return timeOf(scenario, labelOf(cause));
        };
        QCOMPARE(waitWith(CudaGraphs::Partial, Wait::Router), 16 * 8 * std::chrono::milliseconds(1));
        QCOMPARE(waitWith(CudaGraphs::Full, Wait::Router), Duration::zero());
        QCOMPARE_LT(waitWith(CudaGraphs::Partial, Wait::Host), waitWith(CudaGraphs::None, Wait::Host));
        QCOMPARE(waitWith(CudaGraphs::Full, Wait::Host), Duration::zero());
    }
};

SHARDSCOPE_SUITE(ExpertTrafficTest)

} // namespace
} // namespace shardscope::test

#include "expert_traffic_test.moc"
