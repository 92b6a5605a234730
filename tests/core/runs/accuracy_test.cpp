#include "core/formats/tables/run_csv.h"
#include "core/open/predict.h"
#include "core/presets/presets.h"
#include "core/step/verdict.h"
#include "core/trainers/trainer_rules.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

const std::string header = "id,source,group,model,framework,layers,hidden,ffn_hidden,heads,vocab,seq_len,gpu,dp,tp,pp,"
                           "micro_batch,global_batch,"
                           "schedule,virtual_stages,status,step_time_s,peak_memory_gib,memory_kind\n";

MeasuredTable tableOf(const std::string& rows)
{
    return std::get<MeasuredTable>(inputOf(header + rows).contents);
}

MeasuredRun runWith(const std::string& source, std::optional<double> seconds, bool fitted = true)
{
    MeasuredRun run;
    run.source = run.group = source;
    run.stepSeconds = seconds;
    run.fitted = fitted;
    return run;
}

class AccuracyTest : public QObject {
    Q_OBJECT

private Q_SLOTS:

    void scoresByHand()
    {
        std::vector<MeasuredRun> runs(6, runWith("large", 10));
        Predictions predictions(6, Prediction{11, 0, -1});
        // The predicted winner really takes 12 s against the best of 10.
        runs[0].stepSeconds = 12;
        predictions[0] = Prediction{6, 0, -1};
        runs.insert(runs.end(), {runWith("small", 4), runWith("small", {}, false), runWith("small", {}, false)});
        predictions.insert(predictions.end(), {std::nullopt, Prediction{1, 0, 1}, Prediction{1, 0, -1}});

        const Score score = scoreOf(runs, predictions);
        QCOMPARE(score.errors[Measure::Time].value_or(0), ((0.5 + 5 * 0.1) / 6 + 1) / 2);
        QVERIFY(!score.errors[Measure::Memory]);
        QCOMPARE(score.fitVerdicts.value_or(0), 1.0 / 3);
        QCOMPARE(score.regret.value_or(0), 0.2);
    }

    void labelsAndMeasurementsHaveNoBearingOnAPrediction()
    {
        Warnings warnings;
        const Predictions predictions = predict(
            tableOf("a,dgxc,g,gpt3,nemo,24,2048,8192,16,50257,2048,a100-80gb,2,2,2,1,16,1f1b,1,ok,9,9,\n"
                    "b,other,h,llama,nemo,24,2048,8192,16,50257,2048,a100-80gb,2,2,2,1,16,1f1b,1,oom,,,\n"
                    "c,dgxc,g,gpt3,nemo,24,2048,8192,16,50257,2048,a100-80gb,2,2,2,1,16,1f1b,1,ok,,9,allocated\n"),
            warnings);
        const auto at = [&](std::size_t run) { return predictions.at(run).value_or(Prediction{}); };
        QVERIFY(at(0).stepSeconds > 0);
        QCOMPARE(at(1).stepSeconds, at(0).stepSeconds);
        QCOMPARE(at(1).peakMemoryBytes, at(0).peakMemoryBytes);
        QVERIFY(at(2).peakMemoryBytes < at(0).peakMemoryBytes - stackPreset("nemo").reserveBytes);
        QCOMPARE(at(2).overshootBytes, at(0).overshootBytes);
    }

    void runsThatBreakTheUsualRulesArePredicted()
    {
        Warnings warnings;
        const Predictions predictions =
            predict(tableOf("a,,,,x,22,2304,9216,24,32000,1024,v100-16gb,1,1,8,1,9,interleaved,3,,,,\n"
                            "b,,,,x,48,1600,6400,25,50257,1024,h200-141gb,3,2,1,4,16,zero-bubble,1,,,,\n"),
                    warnings);
        QCOMPARE(warnings, Warnings());
        QVERIFY(predictions[0] && predictions[1]);
    }

    void aSettingThatWeLackCostsOnlyItsRow()
    {
        Warnings warnings;
        const Predictions predictions =
            predict(tableOf("a,,,,x,22,2304,9216,24,32000,1024,t4-16gb,1,1,8,1,9,fifo,1,,,,\n"
                            "b,,,,x,22,2304,9216,24,32000,1024,t4-16gb,1,1,8,1,9,gpipe,1,,,,\n"),
                    warnings);
        QVERIFY(!predictions[0] && predictions[1]);
        VERIFY_CONTAINS(warnings.at(0).c_str(),
                        "line 2: not predicted: schedule \"fifo\" is not simulated, only gpipe");
    }

    void theFrameworkSelectsTheClosestStack()
    {
        const RunScenarios scenarios;
        QCOMPARE(scenarios.stackFor("megatron-lm-2021").name, "megatron-2021");
        QCOMPARE(scenarios.stackFor("megatron-deepspeed").name, "deepspeed");
        QCOMPARE(scenarios.stackFor("megatron-lm").name, "megatron-core");
        QCOMPARE(scenarios.stackFor("nemo-megatron-core").name, "nemo");
        QCOMPARE(scenarios.stackFor("home-made").name, "default");
        QCOMPARE(scenarios.stackFor("").name, "default");
    }

    void aBadTableNamesTheLineAndTheColumn()
    {
        VERIFY_CONTAINS(errorOf([] { tableOf("a,,,,x,-2,2304,9216,24,32000,1024,t4,1,1,8,1,9,1f1b,1,,,,\n"); }),
                        "line 2, column layers");
        VERIFY_CONTAINS(errorOf([] { tableOf("a,,,,x,22\n"); }), "cut short");
        VERIFY_CONTAINS(errorOf([] { inputOf("layers,hidden,heads\n1,2,3\n"); }),
                        "column ffn_hidden: the column is missing");
    }

    /// The limits lie just above today's figures, which `shardscope predict` prints.
    void theBuiltInRunsArePredictedNoWorseThanBefore()
    {
        const MeasuredTable table = publishedRuns();
        Warnings warnings;
        const Score score = scoreOf(table.runs, predict(table, warnings));
        QCOMPARE(score.sources.size(), 7);
        QCOMPARE_LE(score.errors[Measure::Time].value_or(1), 0.048);
        QCOMPARE_LE(score.errors[Measure::Memory].value_or(1), 0.051);
    }

    void whatNoRunHadIsNamed()
    {
        Scenario scenario = exampleScenario();
        QCOMPARE(describeUnchecked(scenario), "");
        scenario.cluster.groups.front().device.memoryBytesPerS *= 2;
        scenario.strategy.schedule = Schedule::DualPipe;
        scenario.strategy.dp = 2048;
        fitClusterToStrategy(scenario);
        QCOMPARE(
            describeUnchecked(scenario),
            "Not checked against measured runs: these figures for the h100-80gb, more than 16,384 GPUs, DualPipe.");
    }

    void fineTuningHasFrozenLayersOnlyIfSomeAre()
    {
        Scenario scenario = exampleScenario();
        scenario.workload.mode = Mode::Finetune;
        QCOMPARE(describeUnchecked(scenario), "");
        scenario.workload.frozen.firstLayers = 4;
        QCOMPARE(describeUnchecked(scenario), "Not checked against measured runs: frozen layers.");
    }

    void aCombinationIsNamedThoughItsPartsAreChecked()
    {
        Scenario scenario = scenarioOf("mixtral-8x7b", 64, 1, 1, 64, 4096);
        scenario.cluster = clusterPreset("dgx-h100");
        scenario.stack = stackPreset(defaultStackName);
        scenario.strategy.ep = 8;
        QCOMPARE(describeUnchecked(scenario), "");
        scenario.strategy.zero = Zero::Weights;
        QCOMPARE(describeUnchecked(scenario), "Not checked against measured runs: expert parallelism with ZeRO 3.");
        scenario.strategy.ep = 1;
        scenario.model = modelPreset("llama-3.1-8b");
        QCOMPARE(describeUnchecked(scenario), "");
    }
};

SHARDSCOPE_SUITE(AccuracyTest)

} // namespace
} // namespace shardscope::test

#include "accuracy_test.moc"
