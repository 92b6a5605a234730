#include "core/open/edits.h"
#include "core/presets/presets.h"
#include "core/search/search.h"
#include "core/trainers/launch.h"
#include "core/trainers/trainer_info.h"
#include "tests/support/fixtures.h"
#include "tests/support/real_runs.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

std::vector<Trainer> pretrainers()
{
    return filtered(allOf<Trainer>(), [](Trainer trainer) { return infoOf(trainer).mode == Mode::Train; });
}

class RunConfigTest : public QObject {
    Q_OBJECT

    /// On a scenario of that model with 16 GPUs.
    static Scenario opened(const std::string& text, std::string_view model = "llama-3.1-8b")
    {
        Warnings notes;
        return withInputs(scenarioOf(model, 16, 1, 1, 64, 1024), std::array{inputOf(text)}, notes);
    }

    static std::vector<Run> searched(const Scenario& scenario, const SearchSpace& space, Coverage coverage)
    {
        return search(scenario, space, {.coverage = coverage}).table.runs;
    }

private Q_SLOTS:
    void aLogBecomesAScenarioAndARun()
    {
        const Scenario scenario = opened(megatronLog());
        // Each layer has 12 h² + 13 h; then come the tied embedding, the positions and the last norm.
        QCOMPARE(parameterCount(scenario.model), 8 * (12 * 1024 * 1024 + 13 * 1024) + (32000 + 2048 + 2) * 1024);
        QVERIFY((scenario.strategy == Strategy{.dp = 2,
                                               .tp = 2,
                                               .pp = 2,
                                               .microBatch = 2,
                                               .zero = Zero::Optimizer,
                                               .recompute = Recompute::Selective}));
        QVERIFY((scenario.workload == Workload{.globalBatch = 32, .sequence = 2048}));
        QCOMPARE(deviceCount(scenario.cluster), 8);
        QCOMPARE(scenario.stack.name, "megatron-core");

        const LoggedSteps steps = std::get<RunConfig>(inputOf(megatronLog()).contents).logged.value();
        QCOMPARE(steps.counted, 3);
        QCOMPARE(steps.stepSeconds, 0.22);
        QCOMPARE(steps.allocatedBytes, 3 * bytesPerGiB);
        QCOMPARE(steps.reservedBytes, 4 * bytesPerGiB);
    }

    void ofRestartsTheLastThatRanCounts()
    {
        const std::string log = megatronLog();
        const std::string unstarted = log.substr(0, log.find("node-2"));
        const Input input = inputOf(log + megatronLog(200) + unstarted);
        QCOMPARE(std::get<RunConfig>(input.contents).logged->stepSeconds, 0.44);
        VERIFY_CONTAINS(input.warnings.at(0).c_str(), "holds 2 runs");
        QVERIFY(!std::get<RunConfig>(inputOf(unstarted).contents).logged);
        VERIFY_CONTAINS(errorOf([&] { inputOf(log.substr(log.find("node-2"))); }), "not its arguments");
        VERIFY_CONTAINS(errorOf([&] { inputOf(log.substr(0, log.find("num_layers"))); }), "ends within its arguments");
    }

    void deepSpeedsBatchFollowsItsRule()
    {
        const auto batchOf = [](const std::string& keys) {
            const Scenario scenario = opened(quoted("{'zero_optimization':{'stage':2}," + keys + "}"));
            return QList{scenario.strategy.dp, scenario.strategy.microBatch, scenario.workload.globalBatch};
        };
        QCOMPARE(batchOf("'train_micro_batch_size_per_gpu':2,'gradient_accumulation_steps':3"), QList({16, 2, 96}));
        QCOMPARE(batchOf("'train_batch_size':6.4e1"), QList({16, 4, 64}));
        QCOMPARE(batchOf("'train_batch_size':48,'train_micro_batch_size_per_gpu':2,'gradient_accumulation_steps':6"),
                 QList({4, 2, 48}));
        QCOMPARE(batchOf("'train_batch_size':'auto','train_micro_batch_size_per_gpu':'auto'"), QList({16, 1, 64}));
        VERIFY_CONTAINS(
            errorOf([&] {
                batchOf("'train_batch_size':7,'train_micro_batch_size_per_gpu':2,'gradient_accumulation_steps':1");
            }),
            "train_batch_size: 7 is no multiple");
    }

    void torchtitanHasItsOwnDefaults()
    {
        const Scenario scenario =
            opened("[training]\nlocal_batch_size = 4\n[parallelism]\ndata_parallel_replicate_degree = 2\n"
                   "tensor_parallel_degree = 2\npipeline_parallel_degree = 2\n");
        // Every second of a stage's 16 layers is recomputed.
        QVERIFY((scenario.strategy == Strategy{.dp = 4,
                                               .tp = 2,
                                               .pp = 2,
                                               .sequenceParallel = true,
                                               .zero = Zero::Weights,
                                               .shardGroup = 2,
                                               .recomputeLayers = 8}));
        QVERIFY((scenario.workload == Workload{.globalBatch = 16, .sequence = 2048}));
        VERIFY_CONTAINS(errorOf([] { inputOf("\n[training]\nseq_len = = 3"); }), "line 3");
    }

    void olderTorchtitanKeysCount()
    {
        const Scenario scenario = opened(
            "[training]\nbatch_size = 8\nenable_float8_linear = true\n[experimental]\npipeline_parallel_degree = 2\n"
            "pipeline_parallel_microbatches = 2\npipeline_parallel_split_points = [\"layers.10\"]\n");
        QCOMPARE(scenario.strategy.layersPerStage, std::vector({10, 22}));
        QVERIFY(scenario.strategy.microBatch == 4 && scenario.workload.precision == Precision::Fp8);
    }

    void flagsCountInVariablesAndArrays()
    {
        const Input input =
            inputOf("MODEL_ARGS=(--num-layers 4 --hidden-size 64 --bf16)\nSPLIT_ARGS=\"--tensor-model-parallel-size "
                    "4\n --use-distributed-optimizer\"\n"
                    "python pretrain_gpt.py ${MODEL_ARGS[@]} $SPLIT_ARGS --num-attention-heads 4 --seq-length \\\n 8 "
                    "--vocab-size 99 --moe-shared-expert-overlap --swiglu $EXTRA_ARGS");
        const auto& config = std::get<RunConfig>(input.contents);
        QVERIFY(config.strategy.tp == 4 && config.strategy.zero == Zero::Optimizer &&
                config.precision == Precision::Bf16 && config.sequence == 8);
        VERIFY_CONTAINS(input.warnings.at(0).c_str(), "EXTRA_ARGS is not set");
        VERIFY_CONTAINS(input.warnings.at(1).c_str(), "moe_shared_expert_overlap");
    }

    void aScriptsVariablesAreNotGuessed()
    {
        VERIFY_CONTAINS(
            errorOf([] { inputOf("python pretrain_gpt.py --num-layers $N --hidden-size 64 --vocab-size 9"); }),
            "--set N=VALUE");
    }

    /// Of all that each trainer can run in a wide space, every so many.
    void ourOwnSettingsReadBack()
    {
        for (const Trainer trainer : pretrainers()) {
            for (const auto& [model, gpus] :
                 {std::pair("llama-3.1-8b", 12), {"mixtral-8x7b", 16}, {"deepseek-v3", 16}}) {
                Scenario base = scenarioOf(model, gpus, 1, 1, 48, 1024);
                base.cluster = clusterPreset("dgx-a100");
                fitClusterToStrategy(base);
                // Mixtral keeps a stack that is no trainer's, and no preset.
                if (base.model.name != "mixtral-8x7b")
                    base.stack = stackPreset(infoOf(trainer).stackName);
                SearchSpace space;
                space.trainer = trainer;
                space.allowed[SettingId::MicroBatch] = Allowed::oneOf(2);
                space.allowed[SettingId::Chunks] = Allowed::oneOf(1, 2, 3);
                space.allowed[SettingId::ShardGroup] = Allowed::oneOf(0, 2);
                const std::vector<Run> runs = searched(base, space, Coverage::Exhaustive);
                QVERIFY(runs.size() > 10);
                for (std::size_t row = 0; row < runs.size(); row += runs.size() / 40 + 1) {
                    const Result result = simulateStep(withRun(base, runs[row]), Detail::TotalsOnly);
                    const std::string text = launchSettingsOf(result, trainer).text;
                    const Scenario back = opened(text, "gpt2");
                    QVERIFY2(back.workload == base.workload && isValid(back), text.c_str());
                    QCOMPARE(parameterCount(back.model), parameterCount(base.model));
                    QVERIFY(back.model.numerics == base.model.numerics);
                    const Result again = simulateStep(back, Detail::TotalsOnly);
                    QVERIFY2(again.stepTime() == result.stepTime() &&
                                 again.peakMemoryBytes() == result.peakMemoryBytes(),
                             text.c_str());
                    QCOMPARE(again.split, result.split);
                }
            }
        }
    }

    /// Against all strategies of any trainer, sifted one by one.
    void aSearchForATrainerLosesNothing()
    {
        const Scenario scenario = scenarioOf("llama-2-13b", 8, 1, 1, 16, 4096);
        SearchSpace space;
        space.allowed[SettingId::Cp] = Allowed::oneOf(1);
        space.allowed[SettingId::Chunks] = Allowed::oneOf(1, 2);
        space.offer = Offer::Any;
        const std::vector<Run> all = searched(scenario, space, Coverage::Exhaustive);
        for (const Trainer trainer : pretrainers()) {
            const auto canRun = [&](const Run& run) {
                const Scenario own = withRun(scenario, run);
                return rulesBroken(own, statedSplit(own), trainer).empty();
            };
            const auto speed = [&](const Run& run) { return !run.overflows() && canRun(run) ? *run.samplesPerS : 0; };
            space.trainer = trainer;
            const std::vector<Run> found = searched(scenario, space, Coverage::Best);
            QVERIFY(std::ranges::all_of(found, canRun));
            QCOMPARE(speed(std::ranges::max(found, {}, speed)), speed(std::ranges::max(all, {}, speed)));
        }
    }
};

SHARDSCOPE_SUITE(RunConfigTest)

} // namespace
} // namespace shardscope::test

#include "run_config_test.moc"
