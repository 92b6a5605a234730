#include "core/open/edits.h"
#include "core/presets/presets.h"
#include "core/settings/settings.h"
#include "core/trainers/launch.h"
#include "core/trainers/trainer_info.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class LaunchOptionsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anOptionIsLaunchedAndReadBack_data()
    {
        QTest::addColumn<QString>("trainerKey");
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("settings");
        QTest::addColumn<QString>("written");
        const auto add = [](const char* trainer, const char* model, const char* settings, const char* written) {
            QTest::addRow("%s %s", trainer, settings) << trainer << model << settings << written;
        };
        const auto megatron = [&](const char* settings, const char* written) {
            add("megatron", "qwen3-30b-a3b", settings, written);
        };
        megatron("ep=8 dispatcher=deepep", "--moe-flex-dispatcher-backend deepep");
        megatron("ep=8 dispatcher=hybridep dispatcher_sms=16", "--moe-flex-dispatcher-backend hybridep");
        megatron("ep=8 overlap_experts=on", "--overlap-moe-expert-parallel-comm");
        megatron("ep=4 expert_tp=2", "--expert-tensor-parallel-size 2");
        megatron("ep=8 cuda_graphs=partial", "--cuda-graph-impl");
        megatron("precision=mxfp8 zero=1 fp8_param_gather=on", "--fp8-param-gather");
        megatron("precision=fp8-blockwise", "--fp8-recipe blockwise");
        megatron("precision=nvfp4", "--fp4-format");
        megatron("optimizer=adam-bf16-moments zero=1", "--exp-avg-dtype bf16");
        megatron("optimizer=muon", "muon");
        megatron("recompute=selective recompute_modules=layernorm,moe_act", "--recompute-modules");
        megatron("offload_activations=on offload_layers=4", "--cpu-offloading-num-layers 4");
        megatron("offload_activations=on offload_modules=expert_fc1,moe_act", "--offload-modules");
        megatron("zero=1 offload_optimizer=on optimizer_offload_fraction=0.5", "--optimizer-offload-fraction 0.5");
        megatron("loss=fused", "--cross-entropy-loss-fusion");
        add("deepspeed", "llama-3.1-8b", "zero=3 offload_optimizer=on optimizer_offload_fraction=0.25",
            "\"ratio\": 0.25");
        add("torchtitan", "llama-3.1-8b", "zero=3 precision=mxfp8", "mxfp8");
        add("torchtitan", "llama-3.1-8b", "zero=3 optimizer=adam-pure-bf16", "--training.dtype bfloat16");
        add("trl", "llama-3.1-8b", "zero=3 lora_rank=16 weight_bits=nf4 lora_targets=q,v recompute=full",
            "--load_in_4bit");
        add("trl", "llama-3.1-8b", "mode=finetune optimizer=adam-8bit-paged loss=chunked", "paged_adamw_8bit");
        add("torchtune", "llama-3.1-8b", "zero=3 lora_rank=8 weight_bits=nf4 optimizer=adam-pure-bf16",
            "model.quantize_base=true");
    }

    void anOptionIsLaunchedAndReadBack()
    {
        QFETCH(QString, trainerKey);
        QFETCH(QString, model);
        QFETCH(QString, settings);
        QFETCH(QString, written);
        const Trainer trainer = fromKey<Trainer>(trainerKey.toStdString()).value();
        Request request{.base = scenarioOf(model.toStdString(), 8, 1, 1, 32, 1024),
                        .stack = stackPreset(infoOf(trainer).stackName)};
        request.base->cluster = clusterPreset("dgx-b200");
        for (const QString& item : settings.split(' ')) {
            const std::string key = item.section('=', 0, 0).toStdString();
            const std::vector<const Setting*> all = settingsBeyond({});
            request.state((*std::ranges::find(all, key, &Setting::key))->id,
                          JsonNode::ofFlag(key, item.section('=', 1).toStdString()));
        }
        Warnings notes;
        const Result result = simulateStep(resolve(request, notes), Detail::TotalsOnly);
        const std::string text = launchSettingsOf(result, trainer).text;
        VERIFY_CONTAINS(text.c_str(), written);

        const Result again = simulateStep(
            withInputs(scenarioOf("gpt2", 1, 1, 1, 1, 64), std::array{inputOf(text)}, notes), Detail::TotalsOnly);
        QVERIFY2(again.scenario.workload == result.scenario.workload, text.c_str());
        QVERIFY2(again.stepTime() == result.stepTime() && again.peakMemoryBytes() == result.peakMemoryBytes(),
                 text.c_str());
    }
};

SHARDSCOPE_SUITE(LaunchOptionsTest)

} // namespace
} // namespace shardscope::test

#include "launch_options_test.moc"
