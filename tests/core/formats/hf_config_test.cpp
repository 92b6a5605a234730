#include "tests/support/fixtures.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

Model modelOf(const std::string& keys)
{
    return std::get<Model>(inputOf('{' + keys + '}').contents);
}

QList<int> windowsOf(const Model& model)
{
    QList<int> windows;
    for (const LayerGroup& group : model.layers)
        windows << QList<int>(group.repeat, std::get<Attention>(group.blocks[0]).slidingWindow);
    return windows;
}

class HfConfigTest : public QObject {
    Q_OBJECT

private Q_SLOTS:

    /// Counted on models that Transformers 5.17 built from the same configs.
    void everyFamilyHasItsDefaults()
    {
        for (const auto& [type, parameters] :
             std::initializer_list<std::pair<std::string, std::int64_t>>{{"llama", 6738415616},
                                                                         {"mistral", 7241732096},
                                                                         {"mixtral", 46702792704},
                                                                         {"qwen2", 12049846272},
                                                                         {"qwen3", 12049461248},
                                                                         {"qwen3_moe", 15350731776},
                                                                         {"gemma2", 2614341888},
                                                                         {"gemma3_text", 2628658432},
                                                                         {"deepseek_v3", 671026404352},
                                                                         {"gpt2", 124439808},
                                                                         {"gpt_neox", 20554567680},
                                                                         {"bloom", 16156544},
                                                                         {"falcon", 6921720704},
                                                                         {"phi3", 3821079552},
                                                                         {"bert", 109514298},
                                                                         {"vit", 86389248}}) {
            const Input input = inputOf("{\"model_type\": \"" + type + "\"}");
            Scenario scenario = scenarioOf("gpt2", 1, 1, 1, 1, 1);
            scenario.model = std::get<Model>(input.contents);
            QCOMPARE(parameterCount(scenario.model), parameters);
            QCOMPARE(simulateStep(scenario).stages[0].deviceParameters, parameters);
            VERIFY_CONTAINS(input.warnings.at(0).c_str(), " hidden_size ");
        }
    }

    /// The published counts of Falcon-40B, the bare BERT encoder and ViT-B/16 for ImageNet.
    void switchesChangeTheCount()
    {
        QCOMPARE(parameterCount(modelOf(R"("model_type": "falcon", "hidden_size": 8192, "num_hidden_layers": 60,
            "num_attention_heads": 128, "num_kv_heads": 8, "new_decoder_architecture": true)")),
                 41303293952);
        QCOMPARE(parameterCount(modelOf(R"("model_type": "bert", "architectures": ["BertModel"])")), 109482240);
        const Model vit =
            modelOf(R"("model_type": "vit", "architectures": ["ViTForImageClassification"], "num_labels": 1000)");
        QCOMPARE(parameterCount(vit), 86567656);
        QCOMPARE(vit.maxSequence, 14 * 14 + 1);
    }

    void layersDifferWhereTheFamilySaysSo()
    {
        QCOMPARE(windowsOf(modelOf(R"("model_type": "gemma2", "num_hidden_layers": 3)")), (QList{4096, 0, 4096}));
        QCOMPARE(windowsOf(modelOf(R"("model_type": "gemma3_text", "num_hidden_layers": 7, "sliding_window": 9)")),
                 (QList{9, 9, 9, 9, 9, 0, 9}));
        QCOMPARE(
            windowsOf(modelOf(
                R"("model_type": "gemma2", "num_hidden_layers": 2, "layer_types": ["full_attention", "sliding_attention"])")),
            (QList{0, 4096}));
        const Model sparse = modelOf(
            R"("model_type": "qwen3_moe", "num_hidden_layers": 6, "decoder_sparse_step": 2, "mlp_only_layers": [1])");
        QCOMPARE(sparse.layers.size(), 4);
        QCOMPARE(sparse.layers[0].repeat, 3);
        QVERIFY(std::holds_alternative<Experts>(sparse.layers[1].blocks[1]));
    }

    void anUnknownFamilyIsReadOnlyAsOneThatIsNamed()
    {
        const Scratch folder;
        folder.write("novel/config.json",
                     R"({"model_type": "novel", "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4,
            "intermediate_size": 128, "vocab_size": 100, "tie_word_embeddings": true, "mamba_d_state": 4})");
        const Outcome refused = runProgram("simulate --model novel", folder);
        QCOMPARE(refused.status, 2);
        for (const char* part : {"model_type: the \"novel\" family is not known", "mamba_d_state", "--read-as llama"})
            VERIFY_CONTAINS(refused.errors, part);
        for (const char* command : {"inspect novel", "simulate --model novel", "simulate novel/config.json"}) {
            const Outcome read = runProgram(QString(command) + " --read-as llama", folder);
            QCOMPARE(read.status, 0);
            VERIFY_CONTAINS(read.errors, "mamba_d_state: asks for state-space layers");
        }
        QCOMPARE(parameterCount(std::get<Model>(readInput(folder.path("novel"), {.family = "llama"}).contents)),
                 2 * (4 * 64 * 64 + 3 * 64 * 128 + 2 * 64) + 100 * 64 + 64);
        VERIFY_CONTAINS(runProgram("inspect novel --read-as lama", folder).errors, "Did you mean llama?");
    }

    void aKeyThatChangesTheShapeIsRefusedByName()
    {
        for (const auto& one : std::initializer_list<std::pair<const char*, const char*>>{
                 {"'llama','num_local_experts':8", "num_local_experts: asks for experts"},
                 {"'qwen3','kv_lora_rank':512", "kv_lora_rank: asks for latent attention"},
                 {"'qwen3_moe','shared_expert_intermediate_size':512", "shared_expert_intermediate_size: "},
                 {"'deepseek_v3','index_topk':2048", "index_topk: asks for sparse attention"},
                 {"'deepseek_v3','moe_layer_freq':2", "moe_layer_freq: "},
                 {"'opt','word_embed_proj_dim':512", "word_embed_proj_dim: "},
                 {"'mixtral','num_experts':4,'num_local_experts':8", "differs from num_experts"},
                 {"'t5'", "an encoder and a decoder"}})
            VERIFY_CONTAINS(errorOf([&] { modelOfConfig(std::string("'model_type':") + one.first); }), one.second);
        QCOMPARE(modelOfConfig("'model_type':'qwen3_moe','shared_expert_intermediate_size':0").layers,
                 modelOfConfig("'model_type':'qwen3_moe'").layers);
    }

    void aTowerThatIsLeftOutIsNamed()
    {
        const Input flat =
            inputOf(R"({"model_type": "qwen2_5_vl", "vision_config": {"depth": 32}, "audio_config": {"a": 1}})");
        VERIFY_CONTAINS(flat.warnings.at(0).c_str(), "without the audio tower and the vision tower");
        VERIFY_CONTAINS(std::get<Model>(flat.contents).source.c_str(), "vision tower");
    }

    void pythonsSpellingsAreNoError()
    {
        QCOMPARE(
            modelOfConfig("'model_type':'mamba2','time_step_limit':[0.0, Infinity],'use_bias':'False','n_groups':'8'")
                .layers,
            modelOfConfig("'model_type':'mamba2'").layers);
    }

    void impossibleShapesAreRefused()
    {
        VERIFY_CONTAINS(errorOf([] { modelOf(R"("model_type": "mixtral", "num_experts_per_tok": 9)"); }),
                        "num_experts_per_tok: a token cannot go to 9 of 8 experts");
        VERIFY_CONTAINS(errorOf([] { modelOf(R"("model_type": "gemma2", "layer_types": ["full_attention"])"); }),
                        "layer_types: the list has only 1 entry");
        VERIFY_CONTAINS(errorOf([] { modelOf(R"("model_type": "vit", "image_size": 8)"); }), "patch_size: ");
    }
};

SHARDSCOPE_SUITE(HfConfigTest)

} // namespace
} // namespace shardscope::test

#include "hf_config_test.moc"
