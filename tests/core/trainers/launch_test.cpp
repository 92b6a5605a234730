#include "core/syntax/shell_words.h"
#include "core/trainers/launch.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"

#include <QClipboard>
#include <QJsonDocument>
#include <QJsonValue>
#include <QMenu>
#include <QProcess>
#include <QTest>

namespace shardscope::test {
namespace {

class LaunchTest : public WindowFixture {
    Q_OBJECT

    Outcome launch(const QString& flags) { return runProgram("launch " + flags, scratch()); }

    /// What a shell passes to torchrun when it runs the script, each word in brackets.
    QString wordsOf(const QString& script)
    {
        QProcess shell;
        shell.setWorkingDirectory(scratch().path({}).c_str());
        shell.start(
            "sh",
            {"-c",
             "MASTER_ADDR=first; torchrun() { printf '[%s]' \"$CUDA_DEVICE_MAX_CONNECTIONS\" \"$@\"; }\n" + script,
             "sh", "--lr", "3"});
        shell.waitForFinished();
        return shell.readAllStandardOutput() + shell.readAllStandardError();
    }

private Q_SLOTS:
    void megatronGetsTheStrategyAndTheModel()
    {
        const Outcome outcome = launch("--for megatron --model llama-3.1-70b --gpus 64 --tp 4 --pp 4 --chunks 5 --zero "
                                       "1 --global-batch 64 --sequence-parallel --recompute-layers 2");
        VERIFY_CONTAINS(outcome.out, "d98e8a64");
        const QString words = wordsOf(outcome.out);
        for (const char* part :
             {"[1][--nnodes][8][--nproc-per-node][8]", "[first:29500][pretrain_gpt.py]",
              "[--tensor-model-parallel-size][4][--pipeline-model-parallel-size][4]",
              "[--sequence-parallel][--num-layers-per-virtual-pipeline-stage][4]", "[--global-batch-size][64]",
              "[--use-distributed-optimizer]", "[--recompute-method][block][--recompute-num-layers][2]",
              "[--num-layers][80][--hidden-size][8192]", "[--num-query-groups][8]",
              "[--ffn-hidden-size][28672][--swiglu]", "[--lr][3]"})
            VERIFY_CONTAINS(words, part);
    }

    void patternsReachMegatronAsOneWord()
    {
        const QString words = wordsOf(
            launch("--for megatron --model deepseek-v3 --gpus 256 --ep 64 --zero 1 --layers-per-stage 15,16,16,14")
                .out);
        VERIFY_CONTAINS(words, "[--pipeline-model-parallel-layout][Et*15|t*16|t*16|t*14L]");
        VERIFY_CONTAINS(words, "[--moe-layer-freq][([0]*3+[1]*58)]");
        QVERIFY(words.startsWith("[][--nnodes]"));
        VERIFY_CONTAINS(wordsOf(launch("--for megatron --model llama-3.1-8b --gpus 8 --zero 3").out),
                        "[--data-parallel-sharding-strategy][optim_grads_params]");
    }

    void aNameStaysText()
    {
        Scenario scenario = scenarioOf("gpt2", 1, 1, 1, 1, 64);
        scenario.model.name = "x\necho surprise";
        const QString words =
            wordsOf(QString::fromStdString(launchSettingsOf(simulateStep(scenario), Trainer::Megatron).text));
        QVERIFY2(words.startsWith("[][--nnodes][1]"), qPrintable(words));
        QCOMPARE(wordsOf(QString::fromStdString("torchrun " + shellWord("it's $HOME *"))), "[][it's $HOME *]");
    }

    void deepSpeedsBatchesMultiplyUp()
    {
        const QJsonDocument config =
            QJsonDocument::fromJson(launch("--for deepspeed --model llama-3.1-8b --gpus 8 --zero 3 --global-batch 64 "
                                           "--micro-batch 2 --offload optimizer")
                                        .out.toUtf8());
        QCOMPARE(config["train_batch_size"].toInt(), 64);
        QCOMPARE(config["gradient_accumulation_steps"].toInt(), 4);
        QCOMPARE(config["zero_optimization"]["stage"].toInt(), 3);
        QCOMPARE(config["zero_optimization"]["offload_optimizer"]["device"].toString(), "cpu");
        QVERIFY(config["bf16"]["enabled"].toBool());
    }

    /// With the embedding and the head counted as one layer each, 126 layers make 8 parts of 16.
    void torchtitanHasBothItsForms()
    {
        const QString flags = " --model llama-3.1-405b --gpus 512 --tp 8 --pp 8 --zero 3 --shard-group 4 "
                              "--sequence-parallel --global-batch 256 --micro-batch 2 --recompute full";
        const QString words = wordsOf(launch("--for torchtitan" + flags).out);
        for (const char* part :
             {"[--config][llama3_405b_bf16]",
              "[--training.num_tokens_per_microbatch_per_dp_rank][8192][--training.num_tokens_per_train_step][1048576]",
              "[--training.disable_cuda_graphs]",
              "[--parallelism.data_parallel_replicate_degree][2][--parallelism.data_parallel_shard_degree][4]",
              "[--parallelism.num_pp_microbatches][16]",
              "first_stage_less_layers][1][--parallelism.pipeline_parallel_last_stage_less_layers][1]",
              "[--lr][3][activation-checkpoint:full]"})
            VERIFY_CONTAINS(words, part);
        const QString toml = launch("--for torchtitan-toml" + flags).out;
        for (const char* part : {"[training]\nlocal_batch_size = 32\n", "pipeline_parallel_microbatch_size = 2\n",
                                 "flavor = \"405B\"", "[activation_checkpoint]\nmode = \"full\""})
            VERIFY_CONTAINS(toml, part);
    }

    void whatCannotRunIsRefusedWithItsRule()
    {
        for (const auto& [flags, rule] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"megatron --model gpt3-xl --pp 4 --schedule zb-v", "no ZB-V schedule"},
                 {"megatron --model mixtral-8x7b --tp 2", "need sequence parallelism"},
                 {"megatron --model gpt3-xl --pp 2 --offload activations", "excludes a pipeline"},
                 {"megatron --model mlp-small", "describe a decoder"},
                 {"deepspeed --model gpt3-xl --dp 2 --pp 2 --zero 2", "only ZeRO 0 or 1"},
                 {"deepspeed --model gpt3-xl --quantize-activations 4", "cannot be quantized"},
                 {"torchtitan --model llama-3.1-70b --tp 16", "key-value heads"},
                 {"torchtitan --model llama-3.1-8b --layers-per-stage 6,10,6,10", "--layers-per-stage 8,9,8,7"}}) {
            const Outcome outcome = launch(QString("--for ") + flags);
            QCOMPARE(outcome.status, 2);
            QCOMPARE(outcome.out, "");
            VERIFY_CONTAINS(outcome.errors, rule);
        }
    }

    void theWindowCopiesThemOrSaysWhyNot()
    {
        const QList<QAction*> actions = window().findChild<QMenu*>("launch")->actions();
        actions.at(0)->trigger();
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "--tensor-model-parallel-size 4");
        actions.at(2)->trigger();
        VERIFY_CONTAINS(message("notice"), "torchtitan cannot run this strategy");
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "Megatron-LM");
    }
};

SHARDSCOPE_SUITE(LaunchTest)

} // namespace
} // namespace shardscope::test

#include "launch_test.moc"
