#include "core/calibrate/calibrating.h"
#include "core/calibrate/calibration_fit.h"
#include "core/cost/network.h"
#include "core/presets/presets.h"
#include "core/presets/scenario_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/real_runs.h"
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

    static CalibrationReport reportOn(const std::vector<std::string>& texts)
    {
        std::vector<Input> inputs;
        std::ranges::transform(texts, std::back_inserter(inputs), inputOf);
        Warnings warnings;
        return calibrate(measurementsIn(std::move(inputs), warnings), {}, "c", warnings);
    }

private Q_SLOTS:
    void bothLayoutsOfNcclTestsAreRead()
    {
        const CollectiveTest named = std::get<CollectiveTests>(inputOf(ncclLog(1e11, 2)).contents).tests.at(1);
        QVERIFY(named.collective == Traffic::AllGather && (named.group == TestedGroup{8, 2}));
        QCOMPARE(named.timings.size(), 11);

        // The bus bandwidth is 1.5 times the size over the time, as only an all-reduce of four has it.
        std::string old = "0: # nThread 1 nGpus 4\n";
        for (int rank = 0; rank < 4; ++rank)
            old += "0: #   Rank  0 Pid 1 on localhost device  0 [0x00] A100\n";
        old += "0: # size count type redop time algbw busbw error\n0: host:1:1 [0] NCCL INFO Launch\n0: 2000000 5 "
               "float sum 100.0 20.0 30.0 N/A\n";
        const CollectiveTest inferred = std::get<CollectiveTests>(inputOf(old).contents).tests.at(0);
        QVERIFY(inferred.collective == Traffic::AllReduce && !inferred.isNamed);
        QCOMPARE(inferred.largest().seconds, 1e-4);
    }

    void aFailedTestIsNoMeasurement()
    {
        const std::string log = ncclLog(1e11);
        const std::string failed = log.substr(0, log.find("#  size")) + "node-0: Test NCCL failure common.cu:1279\n";
        VERIFY_CONTAINS(errorOf([&] { inputOf(failed); }), "all_reduce_perf failed: line 11 says");
        const Input partly = inputOf(log + failed);
        QCOMPARE(std::get<CollectiveTests>(partly.contents).tests.size(), 2);
        VERIFY_CONTAINS(partly.warnings.at(0).c_str(), "left out");
        VERIFY_CONTAINS(errorOf([&] { inputOf(QString(log.c_str()).replace("0 OK", "8 FAILED").toStdString()); }),
                        "FAILED");
    }

    void eachTierGetsItsLatencyAndBandwidth()
    {
        const CalibrationReport report = reportOn({ncclLog(2e11), ncclLog(1e10, 2)});
        QCOMPARE(report.calibration.device, "h100-80gb");
        QCOMPARE(report.calibration.collectiveFits.size(), 4);
        for (const CollectiveFit& fit : report.calibration.collectiveFits) {
            VERIFY_NEAR(fit.latencySeconds, 20e-6, 0.05);
            VERIFY_NEAR(fit.busBytesPerS, fit.nodes > 1 ? 1e10 : 2e11, 0.05);
        }
        // Another size of group, and a collective that was not timed, are as much slower.
        const NodeGroup nodes =
            calibrated(clusterPreset("dgx-h100"), report.calibration, Precision::Bf16).groups.front();
        VERIFY_NEAR(collectiveSeconds({TimeCategory::AllGather, 8e9, {4, 1}}, nodes), 6e9 / 2e11, 0.05);
        VERIFY_NEAR(collectiveSeconds({TimeCategory::ReduceScatter, 8e9, {8, 1}}, nodes), 7e9 / 2e11, 0.05);
        VERIFY_NEAR(collectiveSeconds(asCollective({1e9, true}), nodes), 1e9 / (1e10 / 4), 0.05);
    }

    void smallMessagesShowNoBandwidth()
    {
        const std::string log = ncclLog(1e11);
        VERIFY_CONTAINS(errorOf([&] { reportOn({log.substr(0, log.find("  65536"))}); }),
                        "too small to show a bandwidth");
    }

    void coloursAndCarriageReturnsChangeNothing()
    {
        const std::string log = QString(ncclLog(1e11).c_str())
                                    .replace("#  size", "\x1b[32m#  size\x1b[0m")
                                    .replace('\n', '\r')
                                    .toStdString();
        QCOMPARE(std::get<CollectiveTests>(inputOf(log).contents).tests.at(0).timings.at(0).bytes, 1024);
    }

    void threeRunsCannotOverfit()
    {
        std::vector<Observation> runs;
        for (const auto& [tp, noise] : {std::pair(1, 1.03), {2, 0.97}, {4, 1.6}}) {
            const Scenario scenario = scenarioOf("gpt3-6.7b", 8 / tp, tp, 1, 16, 2048);
            runs.push_back({scenario, noise * toSeconds(simulateStep(scenario).stepTime())});
        }
        const Observation other{scenarioOf("gpt3-13b", 2, 8, 2, 32, 2048)};
        VERIFY_NEAR(simulatedSeconds(other, {.name = {}, .factors = fitFactors(runs, {})}), simulatedSeconds(other, {}),
                    0.03);
    }

    void aHeldOutRunIsPredictedWithoutItself()
    {
        const CalibrationReport both = reportOn({megatronLog(120), megatronLog(150)});
        QCOMPARE(both.runs.at(0).predictedSeconds[FitStage::HeldOut],
                 reportOn({megatronLog(150)}).runs.at(0).predictedSeconds[FitStage::Fitted]);
    }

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
        sum.kind = TimeCategory::AllReduce;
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
        QCOMPARE(cluster.groups.front().inside().link.bytesPerS, 3.125e9);
        QVERIFY(cluster.groups.front().device == preset.groups.front().device);
        VERIFY_CONTAINS(errorOf([] { inputOf("{\"device_parameters\": [1e-12, 1e-14]}"); }),
                        "device_parameters: the list has 2 entries");
    }

    void itSurvivesSaving()
    {
        Calibration calibration = distirCalibration();
        calibration.factors.networkBandwidth = 0.5;
        calibration.collectiveFits = {{Traffic::AllGather, 16, 2, 1e-5, 3e10, 0.4}};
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
                observations.push_back({scenario, toSeconds(simulateStep(real).stepTime())});
            }
        }
        const Factors factors = fitFactors(observations, {});
        VERIFY_NEAR(factors.compute, 0.7, 0.12);
        VERIFY_NEAR(factors.latency, 1, 0.3);
        for (const Observation& run : observations)
            VERIFY_NEAR(simulatedSeconds(run, {.name = {}, .factors = factors}), run.stepSeconds, 0.04);
    }
};

SHARDSCOPE_SUITE(CalibrationTest)

} // namespace
} // namespace shardscope::test

#include "calibration_test.moc"
