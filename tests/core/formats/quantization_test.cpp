#include "tests/support/fixtures.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

// Four layers of width 1024: attention of four squares, and then an MLP or 8 experts, each of three squares.
constexpr double square = 1024 * 1024;
constexpr const char* sizes =
    "'hidden_size':1024,'num_hidden_layers':4,'num_attention_heads':8,'num_key_value_heads':8,"
    "'intermediate_size':1024,'vocab_size':1024,";

Scenario served(const char* type, const std::string& quantization)
{
    Scenario scenario = scenarioOf("gpt2", 1, 1, 1, 1, 64);
    scenario.model =
        modelOfConfig(std::string(sizes) + "'model_type':'" + type + "','quantization_config':{" + quantization + '}');
    scenario.workload.mode = Mode::Inference;
    scenario.workload.newTokens = 1;
    return scenario;
}

/// Against 16 bits, in bits for each weight of one square matrix.
double bitsSaved(const Scenario& scenario, const char* type)
{
    return (bytesOf(served(type, ""), MemoryUse::Weights) - bytesOf(scenario, MemoryUse::Weights)) * 8 / square;
}

class QuantizationTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void eachMethodStoresItsMatricesWithTheirScales_data()
    {
        QTest::addColumn<QByteArray>("type");
        QTest::addColumn<double>("saved");
        const auto row = [](const char* type, const char* keys, int squares, double bits) {
            QTest::newRow(keys) << QByteArray(type) << squares * (16 - bits);
        };
        const double fp8 = 8 + 32.0 / (128 * 128);
        row("llama", "'quant_method':'fp8','modules_to_not_convert':['gate','lm_head']", 28, fp8);
        row("llama", "'quant_method':'fbgemm_fp8'", 2 * 3, fp8);
        row("llama", "'quant_method':'awq','bits':4,'group_size':128", 28, 4 + 20.0 / 128);
        row("llama", "'quant_method':'gptq','bits':3,'group_size':32", 28, 3 + 19.0 / 32);
        row("llama", "'quant_method':'bitsandbytes','load_in_4bit':true", 28, 4.5);
        row("llama", "'load_in_4bit':true,'bnb_4bit_use_double_quant':true", 28, 4.126953125);
        row("llama", "'load_in_8bit':true", 28, 8 + 16.0 / 4096);
        row("llama", "'quant_algo':'NVFP4','ignore':['model.layers.0*','*.self_attn.o_proj','visual.layers.1*']", 3 * 6,
            4.5);
        row("mixtral", "'quant_method':'mxfp4'", 4 * 24, 4.25);
        row("mixtral",
            "'quant_method':'compressed-tensors','ignore':['re:.*self_attn.*','re:.*layers.(1|2).*'],'config_groups':{'"
            "g':{'targets':['Linear'],'weights':{'num_bits':4,'group_size':32}}}",
            2 * 24, 4.5);
        row("mixtral",
            "'quant_algo':'MIXED_PRECISION','quantized_layers':{'model.layers.3.mlp.experts':{'quant_algo':'NVFP4'}}",
            24, 4.5);
    }

    void eachMethodStoresItsMatricesWithTheirScales()
    {
        QFETCH(QByteArray, type);
        QFETCH(double, saved);
        VERIFY_NEAR(bitsSaved(served(type, QTest::currentDataTag()), type), saved, 1e-9);
    }

    void theWorkloadOverridesTheConfig()
    {
        Scenario scenario = served("mixtral", "'quant_method':'mxfp4'");
        scenario.workload.weightFormat = NumberFormat::Bits16;
        QCOMPARE(bitsSaved(scenario, "mixtral"), 0);
        scenario.workload.expertFormat = NumberFormat::Nvfp4;
        VERIFY_NEAR(bitsSaved(scenario, "mixtral"), 4 * 24 * 11.5, 1e-9);
    }

    void theCacheHasAFormatOfItsOwn()
    {
        constexpr double values = 4 * 2 * 1024 * 64;
        Scenario scenario = served("llama", "'quant_algo':'FP8','kv_cache_quant_algo':'FP8'");
        QCOMPARE(bytesOf(scenario, MemoryUse::KvCache), values);
        scenario.workload.cacheFormat = NumberFormat::Bits16;
        QCOMPARE(bytesOf(scenario, MemoryUse::KvCache), 2 * values);
    }

    void narrowWeightsDecodeFaster()
    {
        Scenario scenario = scenarioOf("llama-3.1-70b", 1, 1, 1, 1, 16);
        scenario.workload.mode = Mode::Inference;
        scenario.workload.newTokens = 200;
        const Duration wide = simulateStep(scenario).stepTime();
        scenario.workload.weightFormat = NumberFormat::Awq;
        // Reading the weights is nearly all of it, and they are 3.85 times smaller.
        const double gain = toSeconds(wide) / toSeconds(simulateStep(scenario).stepTime());
        QVERIFY2(gain > 2.5 && gain < 3.85, qPrintable(QString::number(gain)));
    }

    void pretrainingIsAtTheWorkloadsPrecisionAndSaysSo()
    {
        Scenario scenario = served("llama", "'quant_method':'awq'");
        scenario.workload.mode = Mode::Train;
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights), 2.0 * static_cast<double>(parameterCount(scenario.model)));
        VERIFY_CONTAINS(runProgram("simulate --model gpt-oss-20b", {}).errors,
                        "kept in the workload's precision, bf16");
    }

    void modelOptsFileBesideTheConfigCounts()
    {
        const Scratch folder;
        folder.write("config.json", R"({"model_type": "llama"})");
        folder.write("hf_quant_config.json", R"({"quantization": {"quant_algo": "NVFP4"}})");
        const Model model = std::get<Model>(readInput(folder.path({})).contents);
        QCOMPARE(findBlock<WeightFormats>(model)->parts[WeightPart::Mlp], NumberFormat::Nvfp4);
    }

    void whatIsNotKnownIsRefused()
    {
        VERIFY_CONTAINS(errorOf([] { served("llama", "'quant_method':'aqlm'"); }),
                        "quantization_config.quant_method: \"aqlm\"");
        VERIFY_CONTAINS(errorOf([] { served("llama", "'quant_method':'fp8','ignore':['re:(']"); }), "ignore[0]: ");
    }
};

SHARDSCOPE_SUITE(QuantizationTest)

} // namespace
} // namespace shardscope::test

#include "quantization_test.moc"
