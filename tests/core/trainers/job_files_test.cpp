#include "core/base/text.h"
#include "core/open/hub_models.h"
#include "core/open/request.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/syntax/text_file.h"
#include "core/trainers/lora_targets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QScopeGuard>
#include <QTest>

namespace shardscope::test {
namespace {

class JobFilesTest : public QObject {
    Q_OBJECT

    static std::string pathOf(const std::string& name) { return SHARDSCOPE_SOURCE_DIR "/tests/jobs/" + name; }

    static RunConfig configIn(const std::string& name, const ReadHints& hints = {})
    {
        return std::get<RunConfig>(readInput(pathOf(name), hints).contents);
    }

    static Scenario resolved(const std::vector<std::string>& paths, const ReadHints& hints = {})
    {
        Request request;
        Warnings warnings;
        takeInputs(request, readInputs(paths, hints), warnings);
        Scenario scenario = resolve(request, warnings);
        requireValid(scenario);
        return scenario;
    }

    static Scenario jobIn(const std::string& name, const ReadHints& hints = {})
    {
        return resolved({pathOf(name)}, hints);
    }

    /// A copy of a job file with one change.
    std::string changed(const std::string& name, const char* from, const char* to) const
    {
        return m_scratch.write(name, QString::fromStdString(readText(pathOf(name))).replace(from, to).toStdString());
    }

    Scratch m_scratch;

private Q_SLOTS:
    void accelerateGivesTheGpusAndTheSharding()
    {
        const RunConfig config = configIn("accelerate.yaml");
        const Scenario scenario = scenarioOf(config, clusterPreset("dgx-h100"));
        QCOMPARE(describeDegrees(scenario.strategy), "dp 8 × tp 2 × pp 1");
        QVERIFY(scenario.strategy.zero == Zero::Gradients && scenario.strategy.shardGroup == 4);
        QVERIFY(scenario.strategy.recompute == Recompute::Full && config.precision == Precision::Fp16 && !config.model);
    }

    void axolotlGivesItsAdapters()
    {
        const auto [model, cluster, strategy, workload, stack] = jobIn("axolotl.yaml");
        QCOMPARE(model.name, "llama-3.1-8b");
        QVERIFY(workload.loraRank == 32 && workload.weightFormat == NumberFormat::Nf4);
        QVERIFY(workload.loraTargets == EnumSet({LoraTarget::Query, LoraTarget::Value}));
        QVERIFY(workload.sequence == 8192 && workload.globalBatch == 8 * 2 * 3 &&
                workload.optimizer == Optimizer::Adam8Bit);
        QVERIFY(strategy.recompute == Recompute::Full && strategy.offload.activations && strategy.zero == Zero::Off);
        QCOMPARE(strategy.execution.loss, Loss::Chunked);
        VERIFY_CONTAINS(errorOf([&] { readInput(changed("axolotl.yaml", "deepspeed:", "rl: dpo")); }), "rl: ");
        VERIFY_CONTAINS(errorOf([&] { readInput(changed("axolotl.yaml", "8_192", "long")); }), "sequence_len: ");
    }

    void aDeepSpeedFileIsFollowedFromAFolderAbove()
    {
        const auto [model, cluster, strategy, workload, stack] = jobIn("llamafactory.yaml");
        QCOMPARE(parameterCount(model), std::int64_t{7615616512});
        QVERIFY(strategy.zero == Zero::Gradients && strategy.offload.optimizer &&
                strategy.recompute == Recompute::Full);
        QVERIFY(workload.sequence == 2048 && workload.precision == Precision::Fp16 && workload.loraRank == 0);
        VERIFY_CONTAINS(errorOf([&] { resolved({changed("llamafactory.yaml", "sharded", "gone")}); }), "--zero");
        QCOMPARE(resolved({changed("llamafactory.yaml", "sharded", "ds_z3_config")}).strategy.zero, Zero::Weights);
    }

    void torchtuneNamesItsModelByItsBuilder()
    {
        const auto [model, cluster, strategy, workload, stack] = jobIn("torchtune.yaml");
        QVERIFY(model.name == "llama-3.2-3b" && strategy.zero == Zero::Weights && strategy.microBatch == 4);
        QVERIFY(workload.loraRank == 16 && workload.weightFormat == NumberFormat::Nf4);
        const std::string open = changed("torchtune.yaml", "2048", "null");
        VERIFY_CONTAINS(errorOf([&] { resolved({open}); }), "--seq");
        QCOMPARE(resolved({open}, {.values = {{"max_seq_len", "512"}}}).workload.sequence, 512);
    }

    void nanotronAndNemoDescribeTheirModels()
    {
        const Scenario small = jobIn("nanotron.yaml");
        QCOMPARE(parameterCount(small.model), parameterCount(modelPreset("llama-3.2-1b")));
        QVERIFY(small.workload.globalBatch == 24 && deviceCount(small.cluster) == 12 &&
                small.strategy.sequenceParallel);
        QVERIFY(small.strategy.schedule == Schedule::GPipe && small.strategy.zero == Zero::Optimizer);

        const auto [model, cluster, strategy, workload, stack] = jobIn("nemo.yaml");
        QCOMPARE(parameterCount(model), std::int64_t{8030261248});
        QVERIFY(describeDegrees(strategy) == "dp 4 × tp 2 × pp 2" && chunksOf(strategy) == 4 && stack.name == "nemo");
        QVERIFY(strategy.recompute == Recompute::None && strategy.zero == Zero::Optimizer);
        QCOMPARE(workload.precision, Precision::Bf16);
    }

    void bridgeAndAutomodelNameTheirModels()
    {
        const Scenario bridge = jobIn("bridge.yaml");
        QVERIFY(bridge.model.name == "qwen3-30b-a3b" && bridge.workload.precision == Precision::Fp8Blockwise);
        QCOMPARE(describeDegrees(bridge.strategy), "dp 8 × tp 1 × pp 2, ep 8");
        const Scenario automodel = jobIn("automodel.yaml");
        QVERIFY(automodel.model.name == "llama-3.2-1b" && automodel.strategy.tp == 2 && automodel.strategy.dp == 4);
        QVERIFY(automodel.workload.sequence == 1024 && automodel.workload.loraRank == 8);
    }

    void aNamedDeepSpeedFileBringsItsDegreesAndItsSwitches()
    {
        m_scratch.write("wide.json",
                        R"({"zero_optimization": {"stage": 2, "overlap_comm": true, "reduce_bucket_size": 1000},
                                         "tensor_parallel": {"autotp_size": 2}, "optimizer": {"type": "SGD"}})");
        const Scenario scenario = resolved({changed("llamafactory.yaml", "jobs/sharded", "wide")});
        QVERIFY(scenario.strategy.tp == 2 && scenario.workload.optimizer == Optimizer::Sgd);
        QVERIFY(scenario.stack.overlapGradientReduction && scenario.stack.gradientBucketBytes == 2000);
    }

    void megatronDropsNothingThatItCannotSimulate()
    {
        const auto with = [&](const std::string& flags) {
            return m_scratch.write("job.sh",
                                   "torchrun --nproc_per_node 8 pretrain_gpt.py --num-layers 4 --hidden-size 512 "
                                   "--num-attention-heads 8 --seq-length 128 --vocab-size 1024 --micro-batch-size 1 "
                                   "--global-batch-size 8 --tensor-model-parallel-size 2 " +
                                       flags);
        };
        const auto refusalOf = [&](const std::string& flags) { return errorOf([&] { resolved({with(flags)}); }); };
        VERIFY_CONTAINS(refusalOf("--deepspeed --deepspeed_config gone.json"), "gone.json, is not beside it");
        const std::string uniform = "--recompute-granularity full --recompute-method uniform --recompute-num-layers ";
        VERIFY_CONTAINS(refusalOf(uniform + "2"), "checkpoints that span several layers");
        QCOMPARE(resolved({with(uniform + "1")}).strategy.recompute, Recompute::Full);
        VERIFY_CONTAINS(refusalOf("--deepspeed-activation-checkpointing --partition-activations"), "split over tp");

        const Input staged = readInput(with("--deepspeed --zero-stage 1 --deepspeed_config gone.json"));
        QCOMPARE(std::get<RunConfig>(staged.contents).strategy.zero, Zero::Optimizer);
        QVERIFY(contains(joined(staged.warnings, "\n"), "is not found"));
    }

    void automodelIsReadOrRefused()
    {
        const auto with = [&](const char* lines) { return changed("automodel.yaml", "peft: {dim: 8}", lines); };
        const Workload quantized =
            resolved({with("peft: {dim: 8, target_modules: ['*.q_proj']}\nquantization: {load_in_4bit: true}")})
                .workload;
        QVERIFY(quantized.weightFormat == NumberFormat::Nf4 && quantized.loraTargets == EnumSet({LoraTarget::Query}));
        QVERIFY(resolved({with("peft: {dim: 8, target_modules: '*_proj'}")}).workload.loraTargets.empty());
        QCOMPARE(resolved({with("optimizer: {_target_: torch.optim.SGD}")}).workload.optimizer, Optimizer::Sgd);
        VERIFY_CONTAINS(errorOf([&] { readInput(with("optimizer: {_target_: flashoptim.FlashAdamW}")); }),
                        "FlashAdamW");
        VERIFY_CONTAINS(errorOf([&] { readInput(with("teacher_model: {name: large}")); }), "distillation");

        const auto strategyWith = [&](const char* degrees) {
            return std::get<RunConfig>(readInput(changed("automodel.yaml", "tp_size: 2", degrees)).contents).strategy;
        };
        QCOMPARE(strategyWith("pp_size: 2, pipeline: {pp_schedule: gpipe}").schedule, Schedule::GPipe);
        QCOMPARE(strategyWith("pp_size: 2, pipeline: {pp_schedule: interleavedzerobubble}").schedule,
                 Schedule::InterleavedZb);
        QCOMPARE(strategyWith("reshard_after_forward: false").zero, Zero::Gradients);
    }

    void megatronCoresModulesAreFusedMatrices()
    {
        using enum LoraTarget;
        const JsonNode root = JsonNode::parse(
            R"({"fused": ["linear_qkv", "linear_fc2"], "parts": "attention_dense mlp", "odd": "router"})", "f");
        QVERIFY(loraTargetsAt(root, "fused") == EnumSet({Query, Key, Value, Down}));
        QVERIFY(loraTargetsAt(root, "parts") == EnumSet({Output, Gate, Up, Down}));
        VERIFY_CONTAINS(errorOf([&] { loraTargetsAt(root, "odd"); }), "an adapter on router");
    }

    void aLogsCpCountsAmongItsGpus()
    {
        RunConfig config = configIn("nanotron.yaml");
        config.strategy = {.dp = 2, .tp = 2, .cp = 4};
        config.gpus = 16;
        config.logged = LoggedSteps{.counted = 1, .stepSeconds = 1};
        QCOMPARE(loggedRunsOf(config).runs.at(0).gpus(), 16);
    }

    void aVocabularyIsNeverGuessed()
    {
        const std::string path = changed("nemo.yaml", "meta-llama/Meta-Llama-3-8B", "mine/words");
        QCOMPARE(std::get<RunConfig>(readInput(path).contents).gpus, 16);
        VERIFY_CONTAINS(errorOf([&] { resolved({path}); }), "--set vocab_size=");
        QCOMPARE(resolved({path}, {.values = {{"vocab_size", "1000"}}}).model.vocabulary, 1000);
    }

    void aVariableIsAskedForByNameAndAFlagSuppliesIt()
    {
        VERIFY_CONTAINS(errorOf([] { configIn("megatron.yaml"); }), "--set STAGES=VALUE, or with --pp");
        QCOMPARE(configIn("megatron.yaml", {.values = {{"STAGES", "3"}}}).strategy.pp, 3);
        const Scenario scenario = jobIn("megatron.yaml", {.settings = {{SettingId::Pp, "4"}}});
        QVERIFY(scenario.strategy.pp == 4 && parameterCount(scenario.model) == 124439808);
    }

    void aScriptIsWorkedOutAndNeverRun()
    {
        const auto [model, cluster, strategy, workload, stack] = jobIn("megatron.txt");
        QVERIFY(parameterCount(model) == 124439808 && describeDegrees(strategy) == "dp 8 × tp 2 × pp 2");
        QVERIFY(workload.globalBatch == 32 && strategy.recompute == Recompute::Selective &&
                strategy.zero == Zero::Optimizer);
        const Scenario tiny = jobIn("megatron.txt", {.values = {{"SIZE", "mini"}, {"TP", "4"}}});
        QVERIFY(tiny.model.hidden == 256 && tiny.strategy.dp == 4 && tiny.workload.globalBatch == 16);

        const std::string mark = m_scratch.path("ran");
        const std::string running = changed("megatron.txt", "${1:-small}", ("$(touch " + mark + ")").c_str());
        VERIFY_CONTAINS(errorOf([&] { readInput(running); }), "--set ");
        QVERIFY(!std::filesystem::exists(mark));
        VERIFY_CONTAINS(errorOf([&] { readInput(changed("megatron.txt", "--bf16", "--normalization $NORM")); }),
                        "--set NORM=");
        VERIFY_CONTAINS(errorOf([&] { readInput(changed("megatron.txt", "((PP > 1))", "[ $MODE = lean ]")); }),
                        "--set MODE=");
    }

    void aHubNameFindsItsPresetOrItsCachedConfig()
    {
        for (const auto& [name, preset] : {std::pair("meta-llama/Llama-2-7b-chat-hf", "llama-2-7b"),
                                           {"Qwen/Qwen3-1.7B-Base", "qwen3-1.7b"},
                                           {"meta-llama/Llama-3.3-70B-Instruct", "llama-3.1-70b"},
                                           {"Qwen/Qwen3-VL-4B-Instruct", ""},
                                           {"mistralai/Mistral-7B-v0.1", ""},
                                           {"unsloth/Llama-3.1-8B-bnb-4bit", ""}})
            QCOMPARE(presetOfHubName(name).value_or(""), preset);

        const std::string job = changed("axolotl.yaml", "NousResearch/Meta-Llama-3.1-8B-Instruct", "lab/Tiny");
        qputenv("HF_HUB_CACHE", m_scratch.path("hub").c_str());
        const auto restore = qScopeGuard([] { qunsetenv("HF_HUB_CACHE"); });
        VERIFY_CONTAINS(errorOf([&] { resolved({job}); }),
                        "lab/Tiny, is neither a preset nor in the Hugging Face cache");
        for (const auto& [snapshot, layers] : {std::pair<std::string, std::string>("aaa", "3"), {"bbb", "5"}})
            m_scratch.write("hub/models--lab--Tiny/snapshots/" + snapshot + "/config.json",
                            R"({"model_type": "llama", "num_hidden_layers": )" + layers + "}");
        m_scratch.write("hub/models--lab--Tiny/refs/main", "bbb");
        QCOMPARE(layerCount(resolved({job}).model), 5);
    }

    void torchtitansLogIsAMeasuredRun()
    {
        const RunConfig log = configIn("torchtitan.log");
        const Scenario scenario = jobIn("torchtitan.log");
        QVERIFY(scenario.model.name == "llama-3.1-8b" && scenario.cluster.groups.front().device.name == "h200-141gb");
        QVERIFY(scenario.workload.globalBatch == 16 && scenario.strategy.microBatch == 2 && scenario.strategy.dp == 4);
        QVERIFY(scenario.strategy.recompute == Recompute::Full && isRunOf(log, scenario));
        // 65,536 tokens on 8 GPUs at 4,096 a second each; by the clock, 18 s for nine steps.
        QCOMPARE(log.logged.value().stepSeconds, 2);
        QCOMPARE(log.logged.value().reservedBytes, 51 * bytesPerGiB);
        const Input excerpt = readInput(changed("torchtitan.log", "total steps", "steps"));
        QCOMPARE(std::get<RunConfig>(excerpt.contents).logged.value().stepSeconds, 2);
    }

    void theTrainersStateIsAMeasuredRunWithoutItsEvaluation()
    {
        const RunConfig state = configIn("trainer_state.json");
        QVERIFY(state.logged.value().stepSeconds == 3 && state.globalBatch == 16 && state.microBatch == 2);
        VERIFY_CONTAINS(errorOf([&] { readInput(changed("trainer_state.json", "train_runtime", "loss")); }),
                        "had not ended");
    }

    void calculonsThreeFilesMakeAScenario()
    {
        const auto [model, cluster, strategy, workload, stack] = resolved(
            {pathOf("calculon-model.json"), pathOf("calculon-system.json"), pathOf("calculon-execution.json")});
        // Its own formula, and the final norm, which that leaves out.
        QCOMPARE(parameterCount(model), 8 * (12 * 1024 * 1024 + 13 * 1024) + (51200 + 8192) * 1024 + 2 * 1024);
        const NodeGroup& nodes = cluster.groups.front();
        QVERIFY(nodes.devices == 16 && nodes.devicesPerNode == 4 && nodes.device.fp16FlopsPerS == 3e14);
        QVERIFY(nodes.inside().link.bytesPerS == 2e11 && nodes.network().link.bytesPerS == 1e10);
        QVERIFY(workload.sequence == 8192 && workload.precision == Precision::Fp16 && chunksOf(strategy) == 2);
        QVERIFY(strategy.sequenceParallel && strategy.recompute == Recompute::Selective &&
                strategy.zero == Zero::Optimizer);
    }

    void aKindThatIsNotReadIsRefusedUnderItsName()
    {
        for (const auto& [name, bytes, kind] :
             {std::tuple("snapshot.pickle", "\x80\x04\x95}(\x8c\x08segments", "a memory snapshot"),
              {"model.pt", "PK\x03\x04model/data.pkl", "a PyTorch checkpoint"},
              {"run.nsys-rep", "NVIDIA", "Nsight Systems"},
              {"train.py", "import torch", "Python"},
              {"go.sh", "#!/bin/sh\nA=1 b\n", "a shell script"}})
            VERIFY_CONTAINS(errorOf([path = m_scratch.write(name, bytes)] { readInput(path); }), kind);
    }

    void referencesThatNeverEndAreRefused()
    {
        VERIFY_CONTAINS(
            errorOf([&] { readInput(changed("torchtune.yaml", "samples: 4", "samples: ${batch_size}${batch_size}")); }),
            "batch_size");
        const QString nested = QString("${A:-").repeated(40) + QString("}").repeated(40);
        VERIFY_CONTAINS(errorOf([&] { readInput(changed("megatron.txt", "${1:-small}", qPrintable(nested))); }),
                        "nested");
    }
};

SHARDSCOPE_SUITE(JobFilesTest)

} // namespace
} // namespace shardscope::test

#include "job_files_test.moc"
