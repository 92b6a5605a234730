#include "core/cost/network.h"
#include "core/cost/roofline.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <numbers>

namespace shardscope::test {
namespace {

/// 100 GB/s inside a node of 8 and 10 GB/s a GPU between nodes, with no latency and no losses.
NodeGroup idealNodes()
{
    NodeGroup nodes;
    nodes.inside().link = {.bytesPerS = 100e9, .efficiency = 1, .startSeconds = 0, .hopSeconds = 0, .ramp = 0};
    nodes.network().link = nodes.inside().link;
    nodes.network().link.bytesPerS = 10e9;
    return nodes;
}

class CostTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void ringVolumes()
    {
        QCOMPARE(ringBytesPerRank({TimeCategory::AllReduce, 800, {8, 1}}), 1400.0);
        QCOMPARE(ringBytesPerRank({TimeCategory::AllGather, 800, {8, 1}}), 700.0);
        QCOMPARE(ringBytesPerRank({TimeCategory::ReduceScatter, 800, {2, 1}}), 400.0);
        QCOMPARE(collectiveSeconds({TimeCategory::AllReduce, 800, {1, 1}}, idealNodes()), 0.0);
    }

    void routedProductsKeepTheirShareOfTheRate()
    {
        NodeGroup nodes = clusterPreset("dgx-h100").groups.front();
        nodes.device.kernelLaunchSeconds = 0;
        nodes.device.expertEfficiency = 0.8;
        const Roofline costs(nodes, Precision::Bf16);
        QCOMPARE(costs.seconds(Matmul{.rows = 8192, .columns = 8192, .depth = 8192, .isRouted = true}),
                 1.25 * costs.seconds(Matmul{8192, 8192, 8192}));
    }

    void dropoutRulesTheTunedAttentionOut()
    {
        const Scenario tuned = scenarioOf("gpt3-xl", 1, 1, 1, 1, 2048);
        Scenario portable = tuned;
        portable.stack.attentionKernel = AttentionKernel::Flash2;
        Scenario without = tuned;
        without.model.dropout = false;
        QCOMPARE(timeOf(tuned, "Attention"), timeOf(portable, "Attention"));
        QCOMPARE_LT(timeOf(without, "Attention"), timeOf(tuned, "Attention"));
    }

    void theSlowerTierSetsThePace()
    {
        const NodeGroup nodes = idealNodes();
        QCOMPARE(collectiveSeconds({TimeCategory::AllReduce, 8e9, {8, 1}}, nodes), 14e9 / 100e9);
        QCOMPARE(collectiveSeconds({TimeCategory::AllReduce, 8e9, {8, 8}}, nodes), 14e9 / 10e9);
        // Four ranks a node drive four adapters.
        QCOMPARE(collectiveSeconds({TimeCategory::AllReduce, 8e9, {8, 2}}, nodes), 14e9 / 40e9);
        // Sixteen adapters would outrun the link inside the node.
        QCOMPARE(collectiveSeconds({TimeCategory::AllGather, 32e9, {32, 2}}, nodes), 31e9 / 100e9);
        QCOMPARE(collectiveSeconds(asCollective({1e9, false}), nodes), 0.01);
        QCOMPARE(collectiveSeconds(asCollective({1e9, true}), nodes), 0.1);
    }

    void anAllToAllLeavesTheNodeThroughEachRanksOwnAdapter()
    {
        QCOMPARE(collectiveSeconds({TimeCategory::AllToAll, 8e9, {8, 1}}, idealNodes()), 7e9 / 100e9);
        QCOMPARE(collectiveSeconds({TimeCategory::AllToAll, 32e9, {32, 4}}, idealNodes()), 24e9 / 10e9);
    }

    void latencyCountsTheHops()
    {
        NodeGroup nodes = idealNodes();
        nodes.inside().link.hopSeconds = 1;
        nodes.network().link.hopSeconds = 100;
        nodes.network().link.startSeconds = 10'000;
        QCOMPARE(collectiveSeconds({TimeCategory::AllReduce, 0, {8, 1}}, nodes), 14.0);
        QCOMPARE(collectiveSeconds({TimeCategory::AllGather, 0, {64, 8}}, nodes), 10'000.0 + 8 * 7 + 7 * 100);
        QCOMPARE(collectiveSeconds({TimeCategory::AllReduce, 0, {64, 8}}, nodes), 10'000.0 + 14 + 6 * 100);
    }

    /// Bus bandwidths from stas00/ml-engineering @744d01e and VIA-Research/vTrain @f8dda84.
    void presetsFollowMeasuredAllReduces_data()
    {
        QTest::addColumn<QString>("cluster");
        QTest::addColumn<int>("ranks");
        QTest::addColumn<QList<double>>("mebibytes");
        QTest::addColumn<QList<double>>("busGBPerS");
        // The presets were not fitted to these. Smaller sizes show the launch from PyTorch, which training hides.
        const QList<double> sizes{64, 256, 1024};
        QTest::newRow("V100") << "dgx2-v100" << 8 << sizes << QList{128.88, 133.18, 134.51};
        QTest::newRow("A100") << "dgx-a100" << 8 << sizes << QList{202.52, 217.25, 229.35};
        QTest::newRow("H200") << "dgx-h200" << 8 << sizes << QList{346.51, 436.15, 463.58};
        QTest::newRow("B200") << "dgx-b200" << 8 << sizes << QList{400.60, 646.11, 723.34};
        QTest::newRow("4 H200") << "dgx-h200" << 4 << QList{16384.0} << QList{363.3};
        QTest::newRow("32 B200") << "dgx-b200" << 32 << QList{1024.0, 16384.0} << QList{361.99, 381.8};
        QTest::newRow("8 MI300X") << "mi300x-8" << 8 << QList{4096.0} << QList{312.9};
        QTest::newRow("2 MI300X") << "mi300x-8" << 2 << QList{4096.0} << QList{47.7};
    }

    void presetsFollowMeasuredAllReduces()
    {
        QFETCH(QString, cluster);
        QFETCH(int, ranks);
        QFETCH(QList<double>, mebibytes);
        QFETCH(QList<double>, busGBPerS);
        const NodeGroup nodes = clusterPreset(cluster.toStdString()).groups.front();
        for (qsizetype size = 0; size < mebibytes.size(); ++size) {
            const Collective sum{TimeCategory::AllReduce, mebibytes[size] * bytesPerMiB, {ranks, (ranks + 7) / 8}};
            VERIFY_NEAR(ringBytesPerRank(sum) / collectiveSeconds(sum, nodes) / 1e9, busGBPerS[size], 0.25);
        }
    }

    void aKernelTakesTheLongerOfArithmeticAndTraffic()
    {
        NodeGroup nodes;
        nodes.device = {.name = {},
                        .source = {},
                        .memoryBytesPerS = 1e12,
                        .fp32FlopsPerS = 50e12,
                        .fp16FlopsPerS = 100e12,
                        .fp8FlopsPerS = 200e12,
                        .multiprocessors = 128,
                        .matmulEfficiency = 0.5,
                        .fp8Efficiency = 0.5,
                        .attentionEfficiency = 0.6,
                        .portableAttentionEfficiency = 0.3,
                        .memoryEfficiency = 0.5,
                        .kernelLaunchSeconds = 1e-6};
        const Roofline half(nodes, Precision::Bf16);
        QCOMPARE(half.seconds(MemoryBound{1e9}), 1e-6 + 2e-3);

        // 32 x 32 tiles and half a wave of 128; a depth of 4096 with 128 of overhead. The best cut is into √2 pieces.
        const Matmul square{4096, 4096, 4096};
        const double cut = std::numbers::sqrt2;
        const double arithmetic = 2.0 * 4096 * 4096 * (4096 / cut + 128) * (1024 * cut + 64) / 1024 / 50e12;
        QCOMPARE(half.seconds(square), 1e-6 + arithmetic);
        QCOMPARE(Roofline(nodes, Precision::Fp32).seconds(square), 1e-6 + 2 * arithmetic);

        const Roofline eighth(nodes, Precision::Fp8);
        QCOMPARE(eighth.seconds(square), 1e-6 + arithmetic);
        QCOMPARE(eighth.seconds(Matmul{4096, 4096, 4096, 1, Precision::Fp8}),
                 1e-6 + 2.0 * 4096 * 4096 * (4096 + 256) * (1024 + 64) / 1024 / 100e12);

        // As many keys as the overhead, and as many tiles as the last wave loses, halve the rate twice.
        FusedAttention attention{.flops = 60e12, .keysPerQuery = 192, .queries = 64 * 128};
        QCOMPARE(half.seconds(attention), 1e-6 + 4);
        attention.kernel = AttentionKernel::Flash2;
        QCOMPARE(half.seconds(attention), 1e-6 + 8);

        // One row only reads the matrix.
        QCOMPARE(half.seconds(Matmul{1, 32768, 32768}), 1e-6 + 2 * (32768.0 * 32768 + 2 * 32768) / 0.5e12);
    }
};

SHARDSCOPE_SUITE(CostTest)

} // namespace
} // namespace shardscope::test

#include "prices_test.moc"
