#include "tests/support/program.h"
#include "tests/support/real_runs.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

/// What `launch` refuses and writes. The expected words are from the trainers' source, at the commits that it names.
class TrainerRulesTest : public QObject {
    Q_OBJECT

    Scratch m_folder;

    static void addRows(std::initializer_list<std::pair<const char*, const char*>> rows)
    {
        QTest::addColumn<QString>("expected");
        for (const auto& [flags, expected] : rows)
            QTest::newRow(flags) << expected;
    }

    Outcome launched() const { return runProgram(QString("launch --for ") + QTest::currentDataTag(), m_folder); }

private Q_SLOTS:
    void initTestCase()
    {
        for (const auto& [name, keys] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"mistral", "'mistral'"},
                 {"gemma", "'gemma2'"},
                 {"bloom", "'bloom'"},
                 {"gelu", "'llama','hidden_act':'gelu'"},
                 {"tied", "'qwen3','tie_word_embeddings':true"},
                 {"moe", "'qwen3_moe','rope_parameters':{'rope_theta':1e6,'rope_type':'default'}"},
                 {"biased", "'qwen3_moe','attention_bias':true"},
                 {"windows", "'qwen2','use_sliding_window':true"},
                 {"yarn", "'qwen3','rope_scaling':{'type':'yarn','factor':4,'original_max_position_embeddings':8192}"},
                 {"neox", "'gpt_neox','rotary_pct':0.5,'layer_norm_eps':0.001,'use_parallel_residual':false"},
                 {"deepseek", "'deepseek_v3','aux_loss_alpha':0.01,'seq_aux':true"}})
            m_folder.write(name, quoted(std::string("{'model_type':") + keys + "}"));
    }

    void whatCannotStartIsRefused_data()
    {
        addRows({
            {"megatron --model llama-3.1-70b --tp 8 --cp 2 --cp-method all-to-all", "key-value heads of a tp rank"},
            {"megatron --model llama-3.1-70b --dp 2 --pp 4 --zero 3", "only ZeRO 0 or 1"},
            {"megatron mistral --cp 2", "ring cannot have a sliding window"},
            {"megatron --model mixtral-8x7b --gpus 64 --ep 8 --pp 2 --zero 1 --shard-group 4", "experts' replicas"},
            {"megatron --model llama-3.1-8b --dp 8 --zero 1 --offload optimizer --optimizer sgd", "only Adam"},
            {"megatron biased --tp 2 --sequence-parallel", "biases cannot be split"},
            {"megatron bloom", "never ALiBi"},
            {"megatron gemma", "one norm before each block"},
            {"megatron gelu", "no gated MLP with GELU"},
            {"deepspeed --model llama-3.1-8b --layers-per-stage 5,11,10,6", "as many layers"},
            {"deepspeed --model llama-3.1-8b --tp 2 --cp 2 --cp-method all-to-all", "cp does not go with tp"},
            {"torchtitan tied --pp 2", "tied head"},
            {"torchtitan --model deepseek-v3 --seq 32768", "ends at 16384"},
            {"torchtitan --model llama-3.1-8b --pp 4 --microbatches 2", "a micro-batch for each stage"},
            {"torchtitan --model llama-3.1-8b --pp 4 --schedule interleaved --microbatches 9", "2 equal rounds"},
            {"torchtitan-toml --model deepseek-v3 --cp 2 --zero 3", "no context parallelism"},
        });
    }

    void whatCannotStartIsRefused()
    {
        QFETCH(QString, expected);
        const Outcome outcome = launched();
        VERIFY_CONTAINS(outcome.errors, expected);
        QCOMPARE(outcome.status, 2);
    }

    void theSettingsStartWhatWasSimulated_data()
    {
        // Each of the parts must be there, but for those that begin with "!".
        addRows({
            {"megatron --model llama-3.1-70b", "--rotary-base 500000 |--use-rope-scaling |--norm-epsilon 1e-05 "},
            {"megatron --model deepseek-v3", "--rope-type yarn |--rotary-scaling-factor 40 |--mscale-all-dim 1 "},
            {"megatron deepseek", "--rope-type rope |score-function sigmoid |num-groups 8 |group-topk 4 "
                                  "|scaling-factor 2.5 |enable-expert-bias |"
                                  "balancing-type seq_aux_loss |--moe-aux-loss-coeff 0.01 |--norm-epsilon 1e-06 "},
            {"megatron moe", "--rotary-base 1000000 |--moe-router-pre-softmax |--moe-aux-loss-coeff 0.001 "},
            {"megatron yarn",
             "--position-embedding-type yarn |scaling-factor 4 |original-max-position-embeddings 8192 "},
            {"megatron neox", "--rotary-percent 0.5 |--norm-epsilon 0.001 "},
            {"megatron windows", "--window-size 4095,0 |--window-attn-skip-freq '([0]*28+[1]*4)' "},
            {"megatron biased", "--no-bias-dropout-fusion"},
            {"megatron --model mixtral-8x7b --cluster dgx2-v100",
             "!--moe-grouped-gemm|--accumulate-allreduce-grads-in-fp32"},
            {"megatron --model gpt3-xl --dp 2 --zero 3", "--megatron-fsdp-main-grads-dtype fp32"},
            {"megatron --model gpt3-xl --cluster dgx-b200:8+dgx-h100:8 --tp 2", "export CUDA_DEVICE_MAX_CONNECTIONS=1"},
            {"deepspeed --model llama-3.1-8b --gpus 8 --tp 4 --zero 1", "!train_batch_size|\"autotp_size\": 4"},
            {"deepspeed --model llama-3.1-8b --gpus 8 --cp 4 --cp-method all-to-all",
             "\"data_parallel_size\": 2|Ulysses"},
            {"deepspeed --model gpt3-xl --recompute full --offload activations",
             "\"partition_activations\": false|checkpointing.configure"},
            {"deepspeed --model gpt3-xl --zero 1 --offload optimizer", "\"type\": \"AdamW\""},
            {"torchtitan --model llama-3.1-405b",
             "--config llama3_405b_bf16 |Config] = []|--compile.no_enable_async_tensor_parallel"},
            {"torchtitan --model llama-3.1-405b --precision fp8", "--module llama3 --config llama3_405b "},
            {"torchtitan --model llama-3.1-8b --precision fp8", "--config llama3_8b_float8 |= [Float8LinearConverter"},
            {"torchtitan --model deepseek-v3 --precision fp8", "--config deepseek_v3_671b_float8 "},
            {"torchtitan moe --gpus 8 --ep 8 --zero 3", "--training.disable_cuda_graphs"},
        });
    }

    void theSettingsStartWhatWasSimulated()
    {
        QFETCH(QString, expected);
        const Outcome outcome = launched();
        QVERIFY2(outcome.status == 0, qPrintable(outcome.errors));
        for (const QString& part : expected.split('|'))
            QVERIFY2(part.startsWith('!') ? !outcome.out.contains(part.mid(1)) : outcome.out.contains(part),
                     qPrintable(part));
    }
};

SHARDSCOPE_SUITE(TrainerRulesTest)

} // namespace
} // namespace shardscope::test

#include "trainer_rules_test.moc"
