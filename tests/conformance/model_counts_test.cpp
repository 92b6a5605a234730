#include "core/base/text.h"
#include "core/base/units.h"
#include "core/formats/huggingface/hf_config.h"
#include "core/presets/presets.h"
#include "core/syntax/text_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/reference_rows.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

Model caseOf(const std::string& file)
{
    return std::get<Model>(readInput(referenceData() / "cases" / file).contents);
}

StageSummary served(const std::string& name, int tp, int prompt)
{
    Scenario scenario = scenarioOf("gpt2", 1, tp, 1, 1, prompt);
    scenario.model = caseOf(name + ".config.json");
    scenario.workload.mode = Mode::Inference;
    scenario.workload.newTokens = 1;
    return simulateStep(scenario).stages[0];
}

/// Against the models that Transformers builds, and what servers report of them.
class ModelCountsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aFamilyIsExactOrRefused()
    {
        const std::string lines = readText(referenceData() / "cases/families.jsonl");
        int exact = 0;
        for (const std::string_view line : wordsOf(lines, "\n")) {
            const JsonNode row = JsonNode::parse(line, "families.jsonl");
            Warnings warnings;
            double count = 0;
            if (errorOf([&] {
                    count = static_cast<double>(parameterCount(readHfConfig(row.at("config"), warnings)));
                }).contains("model_type: "))
                continue;
            QVERIFY2(count == row.at("parameters").number(0, 1e15), row.textOr("model_type").c_str());
            ++exact;
        }
        QCOMPARE(exact, 93);
    }

    void publishedModelsAreExact()
    {
        for (const Row& row : rowsOf("cases/configs/params.csv")) {
            const std::string file = "configs/" + row.at("file");
            if (contains("t5 whisper FluxTransformer2DModel gemma3n_text", row.at("model_type")) &&
                row.at("model_type") != "gemma") {
                VERIFY_CONTAINS(errorOf([&] { caseOf(file); }), row.at("model_type").c_str());
                continue;
            }
            const Model model = caseOf(file);
            QCOMPARE(parameterCount(model), std::stoll(row.at("parameters")));
            QCOMPARE(activeParameterCount(model), std::stoll(row.at("active_parameters")));
            if (findPreset(OwnFormat::Model, model.name))
                QCOMPARE(modelPreset(model.name).layers, model.layers);
        }
    }

    void quantizedWeightsAreAsServersReport()
    {
        const auto gibibytes = [](const char* name, int tp) {
            return served(name, tp, 1024).memory[MemoryUse::Weights] / bytesPerGiB;
        };
        VERIFY_NEAR(gibibytes("configs/gpt-oss-120b", 1), 64.38, 0.05);
        VERIFY_NEAR(gibibytes("configs/qwen3-32b-fp8", 1), 32.0, 0.05);
        VERIFY_NEAR(gibibytes("threads/qwen2.5-32b-awq", 1), 18.0, 0.05);
        VERIFY_NEAR(gibibytes("threads/llama-3.1-405b-fp8", 8), 57.75, 0.05);
    }

    void onlyLayersThatAttendHaveACache()
    {
        for (const auto& [name, gibibytes] : std::initializer_list<std::pair<std::string, double>>{
                 {"qwen3.5-35b-a3b", 2.5},
                 {"qwen3.5-27b", 8},
                 {"qwen3-next-80b-a3b", 3},
                 {"nemotron-3-nano-30b-a3b", 0.75},
                 {"granite-4.0-h-tiny", 1},
                 {"jamba-v0.1", 2},
                 {"mimo-v2-flash", (9 * 4 * 131'072 + 39 * 8 * 128) * 640.0 / bytesPerGiB}}) {
            const StageSummary stage = served("configs/" + name, 1, 131'072);
            QCOMPARE((stage.memory[MemoryUse::KvCache] - stage.memoryTerms.footprint.recurrentBytes) / bytesPerGiB,
                     gibibytes);
        }
    }
};

SHARDSCOPE_SUITE(ModelCountsTest)

} // namespace
} // namespace shardscope::test

#include "model_counts_test.moc"
