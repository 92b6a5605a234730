#include "core/cost/network.h"
#include "core/plan/domains.h"
#include "core/presets/presets.h"
#include "core/presets/scenario_file.h"
#include "core/trainers/launch.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <set>

namespace shardscope::test {
namespace {

class TiersTest : public QObject {
    Q_OBJECT

    static Scenario on(std::string_view cluster, Scenario scenario)
    {
        scenario.cluster = clusterPreset(cluster);
        fitClusterToStrategy(scenario);
        return scenario;
    }

    static StagePlan firstStageOf(const Scenario& scenario)
    {
        return simulateStep(scenario, Detail::TotalsOnly).plan.stages.front();
    }

private Q_SLOTS:
    void aGroupWithinARackStaysOnItsLinks()
    {
        const Scenario scenario = on("gb200-nvl72", scenarioOf("llama-3.1-70b", 4, 16, 1, 4, 1024));
        const NodeGroup& nodes = scenario.cluster.groups.front();
        const TransferPrice price =
            collectivePrice({TimeCategory::AllGather, 1e9, firstStageOf(scenario).layout.tensorGroup}, nodes);
        QCOMPARE(price.wire, Wire::Peer);
        QCOMPARE(price.bytesPerS(), 900e9 * nodes.inside().link.efficiency);
    }

    void noGroupThatFitsARackStraddlesTwo()
    {
        // Filling racks of 72 in turn would put ranks 64 to 127 in two of them.
        Scenario scenario = on("gb200-nvl72", scenarioOf("deepseek-v3", 256, 1, 1, 256, 1024));
        scenario.strategy.ep = 64;
        const StagePlan stage = firstStageOf(scenario);
        QCOMPARE(stage.layout.expertGroup, (Placement{64, 1}));
        QCOMPARE(stage.replicas[ParameterClass::Common].copying, (Placement{256, 4}));
        QCOMPARE(domainUseOf(scenario, scenario.cluster.groups.front()).front().usedDevices, 64);
    }

    void onlyWhatLeavesAPodIsOversubscribed()
    {
        const NodeGroup nodes = clusterPreset("h100-pods").groups.front();
        const auto rateOver = [&](int tier) {
            return collectivePrice(asCollective(Send{1e9, tier}), nodes).bytesPerS();
        };
        QCOMPARE(rateOver(1), 50e9 * nodes.tiers[1].link.efficiency);
        QCOMPARE(rateOver(2), rateOver(1) / 7);
        QCOMPARE(firstStageOf(on("h100-pods", scenarioOf("gpt2", 3072, 1, 1, 3072, 64)))
                     .replicas[ParameterClass::Common]
                     .copying.tier(),
                 1);
        QCOMPARE(firstStageOf(on("h100-pods", scenarioOf("gpt2", 4096, 1, 1, 4096, 64)))
                     .replicas[ParameterClass::Common]
                     .copying.tier(),
                 2);
    }

    void everyOrderOfTheAxesGivesEachGpuOneRank()
    {
        Strategy strategy{.dp = 3, .tp = 2, .pp = 4, .cp = 2};
        for (const AxisOrder order : allOf<AxisOrder>()) {
            strategy.axisOrder = order;
            std::set<int> ranks;
            for (int stage = 0; stage < 4; ++stage) {
                for (int device = 0; device < 12; ++device)
                    ranks.insert(rankOf(strategy, stage, device));
            }
            QVERIFY(ranks.size() == 48 && *ranks.rbegin() == 47);
        }
    }

    void theOrderDecidesWhichTrafficLeavesTheNode()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 4, 2, 4, 16, 1024);
        QCOMPARE(firstStageOf(scenario).replicas[ParameterClass::Common].copying, (Placement{4, 1}));
        QCOMPARE(firstStageOf(scenario).chunks[0].toNext.tier(), 1);
        scenario.strategy.axisOrder = AxisOrder::CpPpDp;
        QCOMPARE(firstStageOf(scenario).replicas[ParameterClass::Common].copying, (Placement{4, 4}));
        QCOMPARE(firstStageOf(scenario).chunks[0].toNext.tier(), 0);
        VERIFY_CONTAINS(launchSettingsOf(simulateStep(scenario), Trainer::Megatron).text.c_str(),
                        "--use-tp-pp-dp-mapping");
    }

    void gpusBehindOneSwitchShareItsLinkToTheHost()
    {
        NodeGroup nodes = clusterPreset("dgx-a100").groups.front();
        QCOMPARE(hostCopyPrice({1e9}, nodes).bytesPerS(), 31.5e9 * 0.88 / 2);
        nodes.devices = 1;
        QCOMPARE(hostCopyPrice({1e9}, nodes).bytesPerS(), 31.5e9 * 0.88);
    }

    void withoutPeerLinksGathersAndCopiesTakeTurns()
    {
        // So few tokens that the step is all traffic: each layer comes from the host, and is then gathered.
        Scenario scenario = on("rtx-4090", scenarioOf("llama-2-7b", 2, 1, 1, 2, 16));
        scenario.workload.mode = Mode::Finetune;
        scenario.workload.loraRank = 1;
        scenario.strategy.zero = Zero::Weights;
        scenario.strategy.offload.weights = true;
        const CategoryTimes times = barsOf(scenario).serialized;
        const Duration inTurn = times[TimeCategory::HostCopy] + times[TimeCategory::AllGather];
        QCOMPARE_GE(simulateStep(scenario).stepTime(), inTurn);
        scenario.cluster.groups.front().inside().throughHost = false;
        QCOMPARE_LT(simulateStep(scenario).stepTime(), inTurn);
    }

    void tiersAreSavedWhole()
    {
        for (const char* cluster : {"gb300-nvl72", "h100-pods", "rtx-4090"}) {
            const Scenario scenario = on(cluster, scenarioOf("gpt2", 2, 1, 1, 2, 64));
            QVERIFY(std::get<Scenario>(inputOf(scenarioText(scenario)).contents) == scenario);
        }
    }
};

SHARDSCOPE_SUITE(TiersTest)

} // namespace
} // namespace shardscope::test

#include "tiers_test.moc"
