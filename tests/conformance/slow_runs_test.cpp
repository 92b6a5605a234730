#include "core/diagnose/difference.h"
#include "core/diagnose/stragglers.h"
#include "core/open/input.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class SlowRunsTest : public QObject {
    Q_OBJECT

    static Stragglers stragglersIn(const std::string& file)
    {
        return stragglersOf(matchedOf(std::get<Trace>(readInput(referenceData() / "stragglers" / file).contents)))
            .value();
    }

    static RunConfig configIn(const std::string& file)
    {
        return std::get<RunConfig>(readInput(referenceData() / file).contents);
    }

private Q_SLOTS:
    void theHeavyStageHasItsAuthorsFigures()
    {
        const Stragglers found = stragglersIn("timeline-ST.json.gz");
        VERIFY_NEAR(toSeconds(found.replayedStep), 2.173, 0.01);
        VERIFY_NEAR(found.slowdown(), 1.179, 0.01);
        QCOMPARE(found.causes(), std::vector{Unevenness::HeavyStage});
        QCOMPARE(found.workers.size(), 8U);
        for (const TracedWorker& worker : found.workers)
            VERIFY_NEAR(worker.slowdown.value(), worker.stage == 3 ? 1.2 : 1, 0.03);
    }

    void theUnevenSequencesHaveTheirAuthorsFigures()
    {
        const Stragglers found = stragglersIn("timeline-SE.json.gz");
        VERIFY_NEAR(toSeconds(found.evenStep), 5.897, 0.01);
        VERIFY_NEAR(found.slowdown(), 1.537, 0.01);
        QCOMPARE(found.causes().at(0), Unevenness::UnevenSequences);
        QCOMPARE_LT(found.slowdowns[Unevenness::SlowGpu], 1.05);
    }

    void theJobFilesOfTheCasesOpen()
    {
        const auto summaryOf = [](const std::string& file) {
            const RunConfig config = configIn("cases/jobs/" + file);
            const Strategy& strategy = config.strategy;
            return std::array{config.gpus.value_or(0),
                              strategy.tp,
                              strategy.pp,
                              static_cast<int>(strategy.zero),
                              config.microBatch.value_or(0),
                              config.sequence.value_or(0)};
        };
        QCOMPARE(summaryOf("accelerate.yaml"), (std::array{8, 1, 1, 3, 0, 0}));
        QCOMPARE(summaryOf("llamafactory.yaml"), (std::array{0, 1, 1, 3, 1, 2048}));
        QCOMPARE(summaryOf("axolotl.yaml"), (std::array{0, 1, 1, 3, 2, 4096}));
        QCOMPARE(summaryOf("nemo.yaml"), (std::array{128, 4, 4, 0, 1, 8192}));
        QCOMPARE(summaryOf("nanotron.yaml"), (std::array{8, 2, 2, 0, 3, 4096}));
        QCOMPARE(summaryOf("megatron-flags.yaml"), (std::array{0, 2, 1, 0, 1, 2048}));
        QCOMPARE(summaryOf("swift-underscore-flags.sh"), (std::array{0, 1, 2, 1, 1, 8192}));
        QCOMPARE(configIn("cases/jobs/megatron-if.sh").precision, Precision::Bf16);
        QCOMPARE(parameterCount(configIn("cases/jobs/megatron-hf-tokenizer.sh").model.value()),
                 std::int64_t{30532122624});
        QCOMPARE(configIn("cases/logs/trainer_state.json").logged.value().stepSeconds, 2.5);
        VERIFY_NEAR(configIn("cases/logs/torchtitan.log").logged.value().stepSeconds, 0.729, 1e-3);
    }

    void aLogFromOtherGpusIsNotCalledLimitedByCompute()
    {
        const RunConfig log = configIn("users/megatron-logs/megatron-deepspeed-6.7b-dp16.log");
        const StepDifference difference = differenceOf(simulateStep(scenarioOf(log, clusterPreset("dgx-h100"))), log);
        QCOMPARE(difference.contradictions.size(), 2U);
    }
};

SHARDSCOPE_SUITE(SlowRunsTest)

} // namespace
} // namespace shardscope::test

#include "slow_runs_test.moc"
