#include "core/presets/preset_nodes.h"
#include "core/step/evaluation.h"
#include "core/step/mesh.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

Scenario llama(int dp, int tp, int pp)
{
    return scenarioOf("llama-3.1-8b", dp, tp, pp, 2 * dp, 1024);
}

QStringList groupingsOf(const Mesh& mesh)
{
    QStringList lines;
    for (const Grouping& grouping : mesh.groupings)
        lines << QString::fromStdString(describe(grouping));
    return lines;
}

/// The ranks in the same group as `rank`.
QList<int> peersOf(const Mesh& mesh, int rank, GroupKind kind)
{
    QList<int> peers;
    for (int other = 0; other < std::ssize(mesh.gpus); ++other) {
        if (mesh.gpus[other].group[kind] == mesh.gpus[rank].group[kind])
            peers << other;
    }
    return peers;
}

int mostNodesOf(const Mesh& mesh, GroupKind kind)
{
    const auto found = std::ranges::find(mesh.groupings, kind, &Grouping::kind);
    return found == mesh.groupings.end() ? 1 : found->mostNodes();
}

class MeshTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aPrefillPoolHasGroupsOfItsOwn()
    {
        Scenario scenario = serverOf("llama-3.1-8b", 2, 8);
        scenario.strategy.prefill = {.gpus = 4, .tp = 2};
        scaleTo(scenario.cluster, 6);
        const Mesh mesh = meshOf(simulateStep(scenario));
        QCOMPARE(
            mapped(mesh.groupings, [](const Grouping& one) { return describe(one); }),
            (std::vector<std::string>{"tp 2: 3 groups, each inside a node", "dp 2: 4 groups, each inside a node"}));
        QCOMPARE(std::ranges::count_if(mesh.gpus, &MeshGpu::prefills), 4);
    }
    void eightWayTensorGroupsFillANode()
    {
        const Mesh mesh = meshOf(simulateStep(llama(2, 8, 2)));
        QCOMPARE(mesh.nodes.size(), 4U);
        QCOMPARE(groupingsOf(mesh),
                 QStringList({"tp 8: 4 groups, each inside a node", "dp 2: 16 groups, each across 2 nodes",
                              "pp 2: 16 groups, each across 2 nodes"}));
        QCOMPARE(peersOf(mesh, 19, GroupKind::Tensor), QList({16, 17, 18, 19, 20, 21, 22, 23}));
        QCOMPARE(peersOf(mesh, 19, GroupKind::Data), QList({19, 27}));
        QCOMPARE(peersOf(mesh, 19, GroupKind::Pipeline), QList({3, 19}));
        QCOMPARE(mesh.gpus[19].node, 2);
        QCOMPARE(mesh.gpus[19].stage, 1);
        QCOMPARE(mesh.gpus[19].device, 1);
    }

    void sixteenWayTensorGroupsCrossNodes()
    {
        QCOMPARE(groupingsOf(meshOf(simulateStep(llama(1, 16, 1)))), QStringList{"tp 16: 1 group across 2 nodes"});
    }

    void someGroupsStraddleNodes()
    {
        // Of the ranks 0-2, 3-5, 6-8 and 9-11, only the third group does.
        const Mesh mesh = meshOf(simulateStep(scenarioOf("gpt2", 4, 3, 1, 4, 1024)));
        QCOMPARE(groupingsOf(mesh).front(), "tp 3: 4 groups, 1 of them across up to 2 nodes");
        QCOMPARE(mesh.nodes.back().firstRank, 8);
        QCOMPARE(mesh.nodes.back().gpus, 4);
    }

    void oneGpuIsOneGroup()
    {
        QCOMPARE(groupingsOf(meshOf(simulateStep(llama(1, 1, 1)))), QStringList{"dp 1: 1 group inside a node"});
    }

    void contextGroupsLieBetweenTensorAndData()
    {
        Scenario scenario = llama(2, 2, 1);
        scenario.strategy.cp = 4;
        fitClusterToStrategy(scenario);
        const Mesh mesh = meshOf(simulateStep(scenario));
        QCOMPARE(peersOf(mesh, 11, GroupKind::Context), QList({9, 11, 13, 15}));
        QCOMPARE(peersOf(mesh, 11, GroupKind::Data), QList({3, 11}));
    }

    void expertGroupsStepOverTheSlicesOfAnExpert()
    {
        Scenario scenario = scenarioOf("mixtral-8x7b", 8, 2, 1, 8, 1024);
        scenario.strategy.ep = 8;
        scenario.strategy.expertSplit = ExpertSplit::Whole;
        QCOMPARE(groupingsOf(meshOf(simulateStep(scenario))).at(1), "ep 8: 2 groups, each inside a node");
        scenario.strategy.expertSplit = ExpertSplit::Split;
        const Mesh mesh = meshOf(simulateStep(scenario));
        QCOMPARE(groupingsOf(mesh).at(1), "ep 8: 2 groups, each across 2 nodes");
        QCOMPARE(peersOf(mesh, 3, GroupKind::Expert), QList({1, 3, 5, 7, 9, 11, 13, 15}));
    }

    void tablesAreShardedOverTheStage()
    {
        QCOMPARE(groupingsOf(meshOf(simulateStep(scenarioOf("dlrm-a", 16, 1, 1, 16, 1)))),
                 QStringList({"tables 16: 1 group across 2 nodes", "dp 16: 1 group across 2 nodes"}));
    }

    void aMixedClusterIsFilledInTheStrategysOrder()
    {
        // Ranks 0-3 are the H100s. Stage 1 has two of them and four A100s, of which the last two get no samples.
        Scenario scenario = scenarioOf("llama-2-7b", 1, 1, 1, 6, 1024);
        scenario.cluster = clusterOfPresets("a100:4+h100:4", {});
        setStages(scenario.strategy, parseStages("1x2 3x2:1@2+1@1+1@0", {}, {}));
        scenario.strategy.microBatch = 3;
        scenario.strategy.groupOrder = {1, 0};
        const Mesh mesh = meshOf(simulateStep(scenario));
        QCOMPARE(mesh.nodes.front().nodeGroup, 1);
        QList<int> devices;
        for (const MeshGpu& gpu : mesh.gpus)
            devices << gpu.device;
        QCOMPARE(devices, QList({0, 0, 1, 1, 2, 2, noDevice, noDevice}));
        QCOMPARE(groupingsOf(mesh).front(), "tp 2: 4 groups, each inside a node");
        QCOMPARE(peersOf(mesh, 2, GroupKind::Data), QList({2, 4, 6}));
        QCOMPARE(peersOf(mesh, 0, GroupKind::Pipeline), QList({0, 2, 3, 4}));
        QVERIFY2(groupingsOf(mesh).back().startsWith("pp 2: "), qPrintable(groupingsOf(mesh).back()));
    }

    void groupsCrossTheNodesThatTheEnginePrices()
    {
        std::mt19937 random(3);
        for (int left = 200; left > 0;) {
            const Scenario scenario = randomScenario(random);
            if (!isValid(scenario) || scenario.cluster.groups.front().inside().devices > 0)
                continue;
            --left;
            const Result result = simulateStep(scenario, Detail::TotalsOnly);
            const Mesh mesh = meshOf(result);
            QCOMPARE(std::ssize(mesh.gpus), deviceCount(scenario.cluster));
            QCOMPARE(std::ssize(mesh.nodes), nodeCount(scenario.cluster));
            QVERIFY(std::ranges::all_of(mesh.gpus,
                                        [](const MeshGpu& gpu) { return gpu.prefills || gpu.device == gpu.stage; }));
            for (const auto& [kind, group] : {std::pair(GroupKind::Tensor, &Layout::tensorGroup),
                                              {GroupKind::Context, &Layout::contextGroup},
                                              {GroupKind::Expert, &Layout::expertGroup}}) {
                int nodes = 1;
                for (const StagePlan& stage : result.plan.stages)
                    nodes = std::max(nodes, (stage.layout.*group).domains[0]);
                const std::string where = captionOf(result).append(": ").append(keyOf(kind));
                QVERIFY2(peersOf(mesh, 0, kind).size() == (result.plan.stages[0].layout.*group).ranks, where.c_str());
                QVERIFY2(mostNodesOf(mesh, kind) == nodes, where.c_str());
            }
        }
    }

    void activityFollowsThePassesDownThePipeline()
    {
        Scenario scenario = llama(2, 2, 2);
        scenario.strategy.schedule = Schedule::GPipe;
        const Result result = simulateStep(scenario);
        const Timeline timeline = timelineOf(result);
        const Duration forward = result.step.runs[0][1].start;

        std::vector<Activity> now = activityAt(timeline, forward / 2, {});
        QCOMPARE(now[0].pass, PassKind::Forward);
        QCOMPARE(now[0].microBatch, 0);
        QVERIFY(now[0].talks[GroupKind::Tensor] && !now[0].talks[GroupKind::Data] &&
                !now[0].talks[GroupKind::Pipeline]);
        QVERIFY(!now[1].pass && !now[1].talks[GroupKind::Tensor]);

        now = activityAt(timeline, forward * 3 / 2, {});
        QCOMPARE(now[0].microBatch, 1);
        QCOMPARE(now[1].microBatch, 0);
        QVERIFY(!now[1].talks[GroupKind::Pipeline]);
        now = activityAt(timeline, forward * 3 / 2, forward / 2);
        QVERIFY(now[0].talks[GroupKind::Pipeline] && now[1].talks[GroupKind::Pipeline]);

        // Gradients are summed during the last backward pass.
        now = activityAt(timeline, result.step.runs[0][3].start + forward, {});
        QCOMPARE(now[0].pass, PassKind::Backward);
        QVERIFY(now[0].talks[GroupKind::Data]);
        QVERIFY(!activityAt(timeline, timeline.length, {})[0].pass);
    }
};

SHARDSCOPE_SUITE(MeshTest)

} // namespace
} // namespace shardscope::test

#include "mesh_test.moc"
