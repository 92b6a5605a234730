#include "core/analysis/calibration_fit.h"
#include "core/cost/network.h"
#include "core/io/calibration_file.h"
#include "core/io/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class CalibrationTest : public QObject {
    Q_OBJECT

    static Calibration distirCalibration()
    {
        return std::get<Calibration>(
            inputOf("{\"device_parameters\": [0, 2e-14, 3e-5], \"allreduce_parameters\": {\"4\": [0.005, 2e-5, 1e-5]},"
                    "\"network_bandwidth\": [[0, 1, 64], [1, 2, 999], [2, 1, 100], [1, 3, 100]]}")
                .contents);
    }

private Q_SLOTS:
    void distirsFiguresAreReciprocalsAndGigabits()
    {
        const NodeGroup nodes =
            calibrated(clusterPreset("dgx2-v100"), distirCalibration(), Precision::Fp16).groups.front();
        const Device& device = nodes.device;
        VERIFY_NEAR(device.fp16FlopsPerS * device.matmulEfficiency * device.sustainedClock, 5e13, 1e-12);
        QCOMPARE(device.fp16FlopsPerS, 1.25e14);
        QCOMPARE(device.memoryBytesPerS, fastestBytesPerS);
        QCOMPARE(device.kernelLaunchSeconds, 3e-5);
        QCOMPARE(nodes.toHost.bytesPerS, 8e9);
        Collective sum{};
        sum.kind = Kind::AllReduce;
        sum.bytes = 1.25e8;
        sum.group.ranks = 4;
        VERIFY_NEAR(collectiveSeconds(sum, nodes), 0.005 + 4 * 2e-5 + 1e-5, 1e-12);
        // No fit for two, so a ring at 100 Gb/s.
        sum.group.ranks = 2;
        VERIFY_NEAR(collectiveSeconds(sum, nodes), 0.01, 1e-12);
    }

    void aPartOfOneLeavesTheRest()
    {
        const Cluster preset = clusterPreset("dgx2-v100");
        const Cluster cluster =
            calibrated(preset, std::get<Calibration>(inputOf("{\"network_bandwidth\": 25}").contents), Precision::Fp16);
        QCOMPARE(cluster.groups.front().insideNode.bytesPerS, 3.125e9);
        QVERIFY(cluster.groups.front().device == preset.groups.front().device);
        VERIFY_CONTAINS(errorOf([] { inputOf("{\"device_parameters\": [1e-12, 1e-14]}"); }),
                        "device_parameters: the list has 2 entries");
    }

    void itSurvivesSaving()
    {
        Calibration calibration = distirCalibration();
        calibration.factors.bandwidth = 0.5;
        QVERIFY(std::get<Calibration>(inputOf(calibrationText(calibration)).contents) == calibration);
        Scenario scenario = exampleScenario();
        scenario.cluster = calibrated(scenario.cluster, calibration, Precision::Bf16);
        QVERIFY(std::get<Scenario>(inputOf(scenarioText(scenario)).contents) == scenario);
    }

    /// Eight layers of 512 x 512 in fp16, with nothing else for plain SGD.
    void distirsStackKeepsNoOptimizerState()
    {
        Scenario scenario = scenarioOf("mlp-xs", 2, 1, 1, 64, 1);
        scenario.stack = stackPreset("distir");
        scenario.workload.optimizer = Optimizer::Sgd;
        QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), 0.0);
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights), 8.0 * 512 * 512 * 2);
        const Breakdown bars = barsOf(scenario);
        QCOMPARE(bars.overlapped.total(), bars.serialized.total());
    }

    void aFitFindsASlowerMachineAndHoldsTheRest()
    {
        std::vector<Observation> observations;
        for (const int tp : {1, 2, 4, 8}) {
            for (const int sequence : {512, 2048}) {
                const Scenario scenario = scenarioOf("gpt3-6.7b", 8 / tp, tp, 1, 16, sequence);
                Scenario real = scenario;
                real.cluster.groups.front().device.sustainedClock *= 0.7;
                observations.push_back({scenario, toSeconds(simulate(real).stepTime())});
            }
        }
        const Factors factors = fitFactors(observations);
        VERIFY_NEAR(factors.compute, 0.7, 0.12);
        VERIFY_NEAR(factors.latency, 1, 0.3);
        QCOMPARE_LT(meanError(observations, factors), meanError(observations, {}) / 4);
    }
};

const bool registered = registerSuite<CalibrationTest>(__FILE__);

} // namespace
} // namespace shardscope::test

#include "calibration_test.moc"
