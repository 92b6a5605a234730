#include "core/calibrate/calibrating.h"
#include "core/open/edits.h"
#include "core/presets/presets.h"
#include "tests/support/few_runs.h"
#include "tests/support/reference_rows.h"
#include "tests/support/suite.h"

#include <QFile>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

namespace shardscope::test {
namespace {

class RealRunsTest : public QObject {
    Q_OBJECT

    template <class Part>
    static Part load(const std::string& file)
    {
        return std::get<Part>(readInput(referenceData() / file).contents);
    }

    static Scenario on128(const std::string& file)
    {
        Warnings notes;
        return withInputs(scenarioOf("llama-3.1-8b", 128, 1, 1, 512, 4096),
                          std::array{readInput(referenceData() / "users" / file)}, notes);
    }

private Q_SLOTS:
    void tracesEqualTheExactRows()
    {
        int checked = 0;
        for (const Row& row : rowsOf("users/expected.csv")) {
            if (row.at("method") != "exact")
                continue;
            const auto trace = load<Trace>("users/" + row.at("file"));
            const TracedDevice& device = trace.busiest();
            for (const auto& [column, time] : {std::pair("span_us", device.length()),
                                               {"idle_us", device.idle()},
                                               {"compute_us", device.compute()},
                                               {"non_compute_us", device.bars.overlapped[TimeCategory::ExposedComm]},
                                               {"comm_us", device.communication},
                                               {"overlap_us", device.overlap}})
                QCOMPARE(time.count(), std::llround(1e3 * numberIn(row, column)));
            QCOMPARE(device.spans, std::stoi(row.at("gpu_events")));
            QCOMPARE(trace.steps.size(), std::stoul(row.at("profiler_steps")));
            ++checked;
        }
        QCOMPARE(checked, 3);
    }

    void distirsTracesHaveItsTotals()
    {
        QFile file(referenceData() / "distir/reference.json");
        QVERIFY(file.open(QFile::ReadOnly));
        const QJsonObject traces = QJsonDocument::fromJson(file.readAll())["traces"].toObject();
        QCOMPARE(traces.size(), 2);
        for (const QString& name : traces.keys()) {
            const auto trace = load<Trace>("distir/fresh/" + name.toStdString());
            QCOMPARE(trace.spans(), traces[name]["events"].toInt());
            VERIFY_NEAR(1e3 * toMilliseconds(trace.timeline->length), traces[name]["end_us"].toDouble(), 1e-7);
            for (const TracedDevice& device : trace.devices)
                VERIFY_NEAR(1e3 * toMilliseconds(device.length() - device.idle()),
                            traces[name]["busy_us_per_tid"][QString(device.bars.name.back())].toDouble(), 1e-6);
        }
    }

    void ncclTestsEqualTheirRows()
    {
        std::map<std::string, std::size_t> seen;
        for (const Row& row : rowsOf("users/nccl-expected.csv")) {
            const std::string file = "users/" + row.at("file");
            if (row.at("result_rows") == "0") {
                VERIFY_CONTAINS(errorOf([&] { load<CollectiveTests>(file); }), "Test NCCL failure");
                continue;
            }
            const CollectiveTest test = load<CollectiveTests>(file).tests.at(seen[file]++);
            QCOMPARE(test.isNamed ? test.name : "(not named)", row.at("collective"));
            QVERIFY(test.isNamed || test.collective == Traffic::AllReduce);
            QCOMPARE(test.group.ranks, std::stoi(row.at("ranks")));
            QCOMPARE(test.timings.size(), std::stoul(row.at("result_rows")));
            QCOMPARE(test.largest().bytes, numberIn(row, "largest_bytes"));
            QCOMPARE(test.largest().seconds * 1e6, numberIn(row, "out_of_place_time_us"));
            QCOMPARE(test.largest().busBytesPerS / 1e9, numberIn(row, "out_of_place_busbw_GBps"));
        }
        QCOMPARE(seen.size(), 3);
    }

    void logsHaveTheParametersThatTheyPrint()
    {
        const Result large = simulateStep(on128("megatron-logs/megatron-52b-tp4-pp16.log"), Detail::TotalsOnly);
        QCOMPARE(large.stages.front().deviceParameters, 917757952);
        QCOMPARE(large.stages.at(7).deviceParameters, 805560320);
        QCOMPARE(large.stages.back().deviceParameters, 909385728);
        QCOMPARE(load<RunConfig>("users/megatron-logs/megatron-52b-tp4-pp16.log").logged->stepSeconds,
                 (129.0288 + 128.8915) / 2);

        const Result small = simulateStep(on128("megatron-logs/megatron-deepspeed-6.7b-dp16.log"), Detail::TotalsOnly);
        QCOMPARE(small.stages.front().deviceParameters, 6650208256);
        QVERIFY((small.scenario.strategy == Strategy{.dp = 16, .microBatch = 2, .zero = Zero::Optimizer}));
        const LoggedSteps steps =
            load<RunConfig>("users/megatron-logs/megatron-deepspeed-6.7b-dp16.log").logged.value();
        VERIFY_NEAR(steps.stepSeconds, 75.2, 1e-3);
        VERIFY_NEAR(steps.allocatedBytes.value() / bytesPerMiB, 68581.8, 1e-6);
        QCOMPARE(steps.reservedBytes, 90178 * bytesPerMiB);
    }

    void jobConfigsBecomeStrategies()
    {
        const Scenario titan = on128("job-configs/torchtitan-llama3-405b.toml");
        QVERIFY((titan.strategy == Strategy{.dp = 16,
                                            .tp = 8,
                                            .microBatch = 2,
                                            .sequenceParallel = true,
                                            .zero = Zero::Weights,
                                            .recompute = Recompute::Full,
                                            .execution = {.fp8ParamGather = true}}));
        QVERIFY((titan.workload == Workload{.globalBatch = 32, .sequence = 8192, .precision = Precision::Fp8}));
        QCOMPARE(titan.model.name, "llama-3.1-405b");

        const Scenario plain = on128("job-configs/deepspeed-zero3.json");
        QVERIFY((plain.strategy == Strategy{.dp = 128, .zero = Zero::Weights}) && plain.workload.globalBatch == 128);
        const Scenario open = on128("job-configs/deepspeed-zero3-offload-auto.json");
        QVERIFY((open.strategy.offload == Offload{.optimizer = true, .weights = true}));
        QVERIFY(open.workload.globalBatch == 512 && open.workload.precision == Precision::Fp16);
    }

    void fittedCollectivesAreWithinFivePercent()
    {
        Warnings warnings;
        const CalibrationReport report =
            calibrate({.tests = load<CollectiveTests>("users/nccl-tests/h100x8-v2.17.8.log").tests}, {}, "c", warnings);
        QCOMPARE(report.collectives.size(), 5);
        QCOMPARE_LE(medianErrorsOf(report.allCollectives())[FitStage::HeldOut], 0.05);
        // The last is the send, whose times have a plateau that no latency and bandwidth describe.
        for (const std::vector<CheckedTime>& times : std::span(report.collectives).first(4))
            QCOMPARE_LE(medianErrorsOf(times)[FitStage::HeldOut], 0.02);
    }

    void fiveRunsOfASourceHelpWithTheRest()
    {
        const std::vector<MeasuredRun> runs = load<MeasuredTable>("measured/runs.csv").runs;
        const FewRunsError own = errorsAfterFewRuns(runs, {}, 100).back();
        QCOMPARE_LT(own.after, own.before);
        QCOMPARE_LE(own.after, 0.05);
        const FewRunsError foreign = errorsAfterFewRuns(runs, stackPreset(defaultStackName), 2).back();
        QCOMPARE_LT(foreign.after, 0.85 * foreign.before);
    }
};

SHARDSCOPE_SUITE(RealRunsTest)

} // namespace
} // namespace shardscope::test

#include "real_runs_test.moc"
