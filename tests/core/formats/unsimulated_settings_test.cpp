#include "core/formats/chrome/chrome_events.h"
#include "core/formats/tables/run_csv.h"
#include "core/open/predict.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/real_runs.h"
#include "tests/support/suite.h"

#include <QTest>

#include <fmt/format.h>

namespace shardscope::test {
namespace {

const char* const megatron = "torchrun --nproc_per_node 8 pretrain_gpt.py --num-layers 8 --hidden-size 512 "
                             "--num-attention-heads 8 --seq-length 1024 --vocab-size 1024 --global-batch-size 8 ";
const char* const deepSpeed = "{'train_micro_batch_size_per_gpu':1,";

Scenario scenarioIn(const std::string& text)
{
    return scenarioOf(std::get<RunConfig>(inputOf(text).contents), clusterPreset(defaultClusterName));
}

std::string logWith(std::initializer_list<std::string_view> arguments)
{
    std::string log = megatronLog();
    for (const std::string_view argument : arguments)
        log.insert(log.find("node-1: -------- end"), fmt::format("  {}\n", argument));
    return log;
}

/// Two ranks on one node, and then the table.
std::string ncclTable(std::string_view table)
{
    return fmt::format("# Using devices\n#  Rank 0 Group 0 Pid 1 on a device 0 [0] NVIDIA H100\n"
                       "#  Rank 1 Group 0 Pid 2 on a device 1 [1] NVIDIA H100\n{}",
                       table);
}

/// What a file states is either simulated, or refused by its name.
class FailClosedTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void whatCannotBeSimulatedIsRefusedByName()
    {
        std::vector<std::pair<std::string, const char*>> cases{
            {logWith({"optimizer ... lion"}), "optimizer: "},
            {"python pretrain_mamba.py --hybrid-attention-ratio 0.1 --hidden-size 64", "hybrid_attention_ratio"},
            {"python pretrain_bert.py --num-layers 2 --hidden-size 64", "pretrain_bert.py"},
            {"[training]\n[optimizer]\nname = \"Muon\"", "optimizer.name"},
            {"[training]\n[activation_checkpoint]\nmode = \"memory_budget\"", "memory budget"},
            {"[rank0]:[titan] 2026-01-01 - root - INFO - step: 1", "log of torchtitan"},
            {quoted("{'global_step':1,'log_history':[],'train_batch_size':4}"), "trainer_state.json"},
            {quoted("{'train_batch_size':4,'learning_rate':1,'output_dir':'x'}"), "no known format"},
            {quoted("{'model_type':'x','hidden_size':8,'n_layer':1,'n_head':1,'vocab_size':8,'mamba_d_state':4}"),
             "mamba_d_state"},
            {quoted("{'model_type':'llama','num_hidden_layers':1,'layer_types':['conv']}"), "layer_types"}};
        for (const auto& [flags, key] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"--mtp-num-layers 2 --mtp-use-repeated-layer", "mtp_use_repeated_layer"},
                 {"--experimental-attention-variant gdn2", "experimental_attention_variant"},
                 {"--tensor-parallel-num-weight-shards 8", "num_weight_shards"},
                 {"--context-parallel-size 2 --cp-comm-type a2a+p2p", "cp_comm_type"}})
            cases.emplace_back(std::string(megatron) + flags, key);
        for (const auto& [keys, key] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"'optimizer':{'type':'Lion'}}", "optimizer.type"},
                 {"'zero_optimization':{'zero_quantized_weights':true}}", "zero_quantized_weights"},
                 {"'zero_optimization':{'offload_param':{'device':'nvme'}}}", "offload_param.device"}})
            cases.emplace_back(quoted(std::string(deepSpeed) + keys), key);
        for (const auto& one : cases)
            VERIFY_CONTAINS(errorOf([&] { inputOf(one.first); }), one.second);
    }

    void aLogsIdleSettingsAreNoObstacle()
    {
        QCOMPARE(scenarioIn(logWith({"optimizer ... adam", "exp_avg_dtype ... torch.float32", "mtp_num_layers ... None",
                                     "hybrid_attention_ratio ... 0.0", "recompute_modules ... ['core_attn']",
                                     "tensor_parallel_num_weight_shards ... 2", "cp_comm_type ... ['p2p']",
                                     "optimizer_offload_fraction ... 0.5", "moe_expert_parallel_size ... -1"})),
                 scenarioIn(megatronLog()));
    }

    void megatronsSwitchesCount()
    {
        const auto with = [](const char* flags) { return scenarioIn(std::string(megatron) + flags); };
        QVERIFY(!scenarioIn(logWith({"transformer_impl ... local", "use_flash_attn ... False"})).stack.flashAttention);
        QVERIFY(scenarioIn(logWith({"transformer_impl ... transformer_engine", "use_flash_attn ... False"}))
                    .stack.flashAttention);
        QVERIFY(!with("--attention-backend unfused").stack.flashAttention);
        QCOMPARE(with("--use-megatron-fsdp").strategy.zero, Zero::Weights);
        QVERIFY(with("--bf16").stack.fp32Gradients && !with("--fp16").stack.fp32Gradients);
        QVERIFY((*findBlock<FeedForward>(with("--quick-geglu").model) == FeedForward{2048, true, true}));

        const Model alternating = with("--window-size 127,0 --window-attn-skip-freq 2").model;
        QCOMPARE(alternating.layers.size(), 8);
        QCOMPARE(std::get<Attention>(alternating.layers[0].blocks[0]).slidingWindow, 128);
        QCOMPARE(std::get<Attention>(alternating.layers[1].blocks[0]).slidingWindow, 0);
    }

    void aRunningMeanAfterTheTimeIsPassedOver()
    {
        const std::string log =
            QString::fromStdString(megatronLog()).replace(".0 | global", ".0/77.0 | global").toStdString();
        QCOMPARE(std::get<RunConfig>(inputOf(log).contents).logged->stepSeconds, 0.22);
    }

    void aScriptIsReadAsTheShellWouldPassIt()
    {
        const auto read = [](const char* before, const char* flags) {
            return scenarioIn(fmt::format("{}\n{}{}", before, megatron, flags));
        };
        QCOMPARE(read("DTYPE=bf16", "--$DTYPE").workload.precision, Precision::Bf16);
        QCOMPARE(read("TP=${TP:-2}", "--tensor-model-parallel-size \"${TP}\" --bf16 2>&1 | tee log").strategy.tp, 2);
        QCOMPARE(read("A=--bf16; A=\"--fp16 --swiglu\"\nUNUSED=(--fp8-format hybrid)", "$A").workload.precision,
                 Precision::Fp16);
        QCOMPARE(
            read("A=(--bf16 # it's the usual\n)\nif [ -n \"$KEY\" ]; then A+=(--wandb-project x); fi", "\"${A[@]}\"")
                .workload.precision,
            Precision::Bf16);

        for (const auto& one : std::initializer_list<std::pair<const char*, const char*>>{
                 {"A=--bf16\nif [ \"$X\" = 1 ]; then\n A=\"$A --fp8-format hybrid\"\nfi", "$A"},
                 {"A=--bf16\n\n[ -n \"$X\" ] && A+=\" --swiglu\"", "$A"},
                 {"TP=1\ncase $SIZE in\n big) TP=4 ;;\nesac", "--tensor-model-parallel-size $TP"},
                 {"\n", "--$DTYPE"}})
            VERIFY_CONTAINS(errorOf([&] { read(one.first, one.second); }), "line 3");

        std::string doubling = "A=--x";
        for (int line = 0; line < 64; ++line)
            doubling += "\nA=\"$A $A\"";
        VERIFY_CONTAINS(errorOf([&] { read(doubling.c_str(), ""); }), "past the limit");
    }

    void torchtitansNamedConfigsCount()
    {
        const Scenario large = scenarioIn("NGPU=64 MODULE=llama3 CONFIG=llama3_70b ./run_train.sh");
        QCOMPARE(large.model.name, "llama-3.1-70b");
        QVERIFY(large.strategy.dp == 8 && large.strategy.tp == 8 && large.strategy.recompute == Recompute::Full);
        QVERIFY((large.workload == Workload{.globalBatch = 64, .sequence = 8192}));
        for (const char* name : {"llama3_405b", "deepseek_v3_671b_float8"}) {
            const Scenario scenario = scenarioIn(std::string("torchrun -m torchtitan.train --config ") + name);
            QVERIFY(traitsOf(scenario.workload.precision).casts() && layerCount(scenario.model) > 60);
        }
        QCOMPARE(scenarioIn("[model]\nname = \"llama2\"\nflavor = \"13B\"\n[training]").model.name, "llama-2-13b");
    }

    void autoTpCountsEveryGpuInTheBatch()
    {
        const Scenario scenario = scenarioIn(
            quoted(std::string(deepSpeed) +
                   "'train_batch_size':8,'gradient_accumulation_steps':1,'tensor_parallel':{'autotp_size':4}}"));
        QCOMPARE(deviceCount(scenario.cluster), 8);
        QCOMPARE(scenario.workload.globalBatch, 2);
    }

    void ncclsTablesAreReadInTheirOtherForms()
    {
        const auto testsIn = [](const std::string& text) {
            return std::get<CollectiveTests>(inputOf(text).contents).tests;
        };
        // 1e9 bytes at 250 GB/s take 4 ms, however soon they were enqueued.
        const std::string enqueued = ncclTable("#  size count type redop root cputime algbw busbw #wrong\n"
                                               "   8 2 float sum -1 9.5 0.00 0.00 0\n"
                                               "   1000000000 2 float sum -1 9.5 250.00 250.00 0\n");
        QCOMPARE(testsIn(enqueued).at(0).timings.size(), 1);
        QCOMPARE(testsIn(enqueued).at(0).largest().seconds, 0.004);

        const std::string blank =
            ncclTable("#  size count type redop time algbw busbw error\n   1000000 2 float  10.0 100.0 50.0 N/A\n");
        const std::vector<CollectiveTest> both = testsIn(enqueued + blank);
        QCOMPARE(both.size(), 2);
        QCOMPARE(both[1].group.ranks, 2);
        QCOMPARE(both[1].largest().seconds, 1e-5);
    }

    void kernelsThatMoveDataAreNoCompute()
    {
        for (const auto& [name, kind] : std::initializer_list<std::pair<const char*, TimeCategory>>{
                 {"void dpsk::ep::internode::dispatch<false>(int4*)", TimeCategory::AllToAll},
                 {"hybrid_ep::combine_kernel", TimeCategory::AllToAll},
                 {"deep_ep::elastic::pp_send_impl", TimeCategory::SendRecv},
                 {"void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16>()", TimeCategory::AllReduce},
                 {"_multimem_reduce_scatter_kernel", TimeCategory::ReduceScatter},
                 {"nvshmemi_proxy_rma_entrypoint", TimeCategory::SendRecv},
                 {"userbuffers_fp16_sum_inplace_gpu_mc", TimeCategory::AllReduce},
                 {"bmm_Bfloat16_t128x16", TimeCategory::Gemm},
                 {"triton_poi_fused_flash_attention_view_3", TimeCategory::OtherCompute},
                 {"triton_red_fused_all_gather_into_tensor_embedding_0", TimeCategory::OtherCompute},
                 {"triton_tem_fused_flex_attention_0", TimeCategory::Attention}})
            QVERIFY2(kindOfKernel(name, {}) == kind, name);
    }

    void aTraceMayHaveALongHeader()
    {
        const std::string trace = profilerTrace(0);
        const std::string padded = quoted("{'schemaVersion':1,'distributedInfo':{'note':'") + std::string(200000, 'x') +
                                   quoted("'},") + trace.substr(trace.find("\"traceEvents"));
        QVERIFY(holds<Trace>(inputOf(padded)));
    }

    void aMeasuredRunsFurtherColumnsCount()
    {
        const auto scenarioWith = [](std::string_view columns, std::string_view values) {
            Warnings warnings;
            const std::string table =
                fmt::format("layers,hidden,ffn_hidden,heads,vocab,seq_len,gpu,dp,tp,pp,micro_batch,global_batch,{}\n"
                            "8,512,2048,8,1024,512,h100-80gb,8,1,2,1,16,{}\n",
                            columns, values);
            return RunScenarios().scenarioOf(readMeasuredCsv(table, "t.csv", warnings).runs.at(0));
        };
        const Scenario tuned =
            scenarioWith("lora_rank,shard_group,offload,recompute_layers", "16,4,params+optimizer,4");
        QVERIFY(tuned.workload.mode == Mode::Finetune && tuned.workload.loraRank == 16);
        QVERIFY(tuned.strategy.shardGroup == 4 && tuned.strategy.recomputeLayers == 2);
        QVERIFY((tuned.strategy.offload == Offload{.optimizer = true, .weights = true}));
        const Scenario racked =
            scenarioWith("optimizer,offload,nvlink_domain,dispatcher", "muon,activations:4,72,deepep");
        QVERIFY(racked.workload.optimizer == Optimizer::Muon &&
                racked.strategy.execution.dispatcher == Dispatcher::DeepEp);
        QCOMPARE(racked.strategy.offloadLayers, 2);
        QCOMPARE(racked.cluster.groups.front().devicesIn(0), 72);
        for (const auto& one : std::initializer_list<std::pair<const char*, const char*>>{
                 {"optimizer", "lion"}, {"dispatcher", "pplx"}, {"config", "config.json"}})
            VERIFY_CONTAINS(errorOf([&] { scenarioWith(one.first, one.second); }), one.first);
    }
};

SHARDSCOPE_SUITE(FailClosedTest)

} // namespace
} // namespace shardscope::test

#include "unsimulated_settings_test.moc"
