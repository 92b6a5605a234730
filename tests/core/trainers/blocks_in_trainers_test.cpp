#include "core/presets/presets.h"
#include "core/trainers/launch.h"
#include "core/trainers/run_config.h"
#include "tests/support/fixtures.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class BlocksInTrainersTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void megatronsScriptsHaveThemAndReadBack_data()
    {
        QTest::addColumn<int>("mtpLayers");
        QTest::addColumn<QString>("flags");
        QTest::newRow("qwen3.5-35b-a3b") << 1
                                         << "--experimental-attention-variant gated_delta_net "
                                            "|--attention-output-gate|--moe-shared-expert-gate|--linear-attention-freq "
                                            "'([1]*3+[0]*1+|--mtp-num-layers 1 ";
        QTest::newRow("nemotron-3-super-120b-a12b") << 2
                                                    << "pretrain_hybrid.py|--hybrid-layer-pattern 'MEMEMEM*E|ME/*E/*E' "
                                                       "|--moe-latent-size 1024 |--position-embedding-type none";
        QTest::newRow("gpt-oss-20b")
            << 0 << "--softmax-type learnable|--quick-geglu|--glu-linear-offset 1 |--activation-func-clamp-value 7 ";
        QTest::newRow("deepseek-v3.2") << 1 << "--experimental-attention-variant dsa |--dsa-indexer-topk 2048 |mL'";
    }

    void megatronsScriptsHaveThemAndReadBack()
    {
        QFETCH(int, mtpLayers);
        QFETCH(QString, flags);
        Scenario scenario = scenarioOf(QTest::currentDataTag(), 2, 1, 4, 16, 4096);
        scenario.stack = stackPreset("megatron-core");
        scenario.workload.mtpLayers = mtpLayers;
        const Result planned = simulateStep(scenario);
        const std::string script = launchSettingsOf(planned, Trainer::Megatron).text;
        for (const QString& flag : flags.split('|'))
            QVERIFY2(QString::fromStdString(script).contains(flag), qPrintable(flag));

        const Scenario read = scenarioOf(std::get<RunConfig>(inputOf(script).contents), scenario.cluster);
        QCOMPARE(parameterCount(read.model), parameterCount(scenario.model));
        QCOMPARE(simulateStep(read).stepTime(), planned.stepTime());
        QCOMPARE(simulateStep(read).peakMemoryBytes(), planned.peakMemoryBytes());
    }

    void aPeriodMeansWhatItDoesToMegatron()
    {
        const auto config = std::get<RunConfig>(
            inputOf("python pretrain_gpt.py --num-layers 6 --hidden-size 64 --num-attention-heads 4 --seq-length 8 "
                    "--vocab-size 128 --position-embedding-type rope --no-rope-freq 6 --experimental-attention-variant "
                    "gdn --linear-attention-freq 3")
                .contents);
        const std::vector<LayerGroup> layers = config.model.value_or(Model()).layers;
        QCOMPARE(layers.size(), 4);
        QCOMPARE(std::get<LinearAttention>(layers[0].blocks[0]),
                 (LinearAttention{LinearRule::GatedDelta, 16, 32, 128, 128, 4}));
        QVERIFY(std::get<Attention>(layers[1].blocks[0]).rotary);
        QVERIFY(!std::get<Attention>(layers[3].blocks[0]).rotary);
    }

    void whatATrainerLacksIsRefusedByName()
    {
        const Scratch folder;
        folder.write("jamba", R"({"model_type": "jamba"})");
        folder.write("olmo", R"({"model_type": "olmo2"})");
        for (const auto& [flags, cause] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"megatron --model llama-4-scout", "it has no chunked attention"},
                 {"megatron jamba", "it has no Mamba-1 layers"},
                 {"megatron olmo", "it has no norms after the blocks"},
                 {"megatron --model deepseek-v3.2 --cp 2", "sparse attention has no context parallelism"},
                 {"torchtitan --model nemotron-h-56b", "it has no Mamba-2 layers"},
                 {"torchtitan --model deepseek-v3 --mtp-layers 1", "multi-token prediction"},
                 {"deepspeed --model qwen3.5-27b --tp 2", "cannot split a recurrent layer"}})
            VERIFY_CONTAINS(runProgram(QString("launch --for ") + flags, folder).errors, cause);
    }
};

SHARDSCOPE_SUITE(BlocksInTrainersTest)

} // namespace
} // namespace shardscope::test

#include "blocks_in_trainers_test.moc"
