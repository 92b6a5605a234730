#include "core/formats/tables/run_csv.h"
#include "core/open/edits.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "core/search/search.h"
#include "core/syntax/text_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <sstream>

namespace shardscope::test {
namespace {

const char* const llamaConfig =
    "{\"model_type\": \"llama\", \"hidden_size\": 64, \"intermediate_size\": 128,\n"
    "\"num_hidden_layers\": 2, \"num_attention_heads\": 4, \"num_key_value_heads\": 2, \"vocab_size\": 100}";

const char* const gridCsv =
    "model_size,world_size,batch_size,dp_degree,hp_degree,pp_degree,num_microbatches,latency,throughput,peak_memory\r\n"
    "mlp-xs,4,64,2,1,2,4,0.5,128.0,3000000\r\n"
    "mlp-xs,4,64,1,4,1,1,-1,-64.0,-1\r\n";

std::string replaced(const std::string& text, const char* from, const char* to)
{
    return QString::fromStdString(text).replace(from, to).toStdString();
}

template <class Part>
Part parse(std::string_view bytes)
{
    return std::get<Part>(inputOf(bytes).contents);
}

QString refusalOf(std::string_view bytes)
{
    return errorOf([&] { readInput(Scratch().write("bad.json", bytes)); });
}

class ReadersTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void configsCountTheirParametersExactly()
    {
        const auto count = [](const std::string& config) { return parameterCount(parse<Model>(config)); };
        // A layer: q and o, k and v, three MLP matrices, two norms. Then two tables and the last norm.
        constexpr int llama = 2 * (2 * 64 * 64 + 2 * 64 * 32 + 3 * 64 * 128 + 2 * 64) + 2 * 100 * 64 + 64;
        QCOMPARE(count(llamaConfig), llama);
        QCOMPARE(count(replaced(llamaConfig, "llama", "mistral")), llama);
        QCOMPARE(count(replaced(llamaConfig, "llama", "qwen2")), llama + 2 * (64 + 2 * 32));
        QCOMPARE(count(replaced(llamaConfig, "{", R"({"tie_word_embeddings": true,)")), llama - 100 * 64);
        QCOMPARE(count(replaced(llamaConfig, "{", R"({"head_dim": 32,)")), llama + 2 * (2 * 64 * 64 + 2 * 64 * 32));
        QCOMPARE(count(replaced(llamaConfig, "{", R"({"attention_bias": true, "mlp_bias": true,)")),
                 llama + 2 * (192 + 320));
        QCOMPARE(
            count(
                R"({"model_type": "gpt2", "n_embd": 8, "n_head": 2, "n_layer": 3, "n_positions": 16, "n_inner": null, "vocab_size": 10})"),
            3 * (12 * 8 * 8 + 13 * 8) + (10 + 16) * 8 + 2 * 8);
    }

    void slidingWindowsFollowTheFamily()
    {
        const auto window = [](const std::string& config) {
            return std::get<Attention>(parse<Model>(config).layers.back().blocks[0]).slidingWindow;
        };
        QCOMPARE(window(replaced(llamaConfig, "llama", "mistral")), 4096);
        QCOMPARE(window(replaced(llamaConfig, "llama\"", "mistral\", \"sliding_window\": null")), 0);
        QCOMPARE(window(replaced(llamaConfig, "llama\"", "qwen2\", \"sliding_window\": 9, \"max_window_layers\": 1")),
                 0);
        QCOMPARE(
            window(replaced(llamaConfig, "llama\"",
                            "qwen2\", \"sliding_window\": 9, \"max_window_layers\": 1, \"use_sliding_window\": true")),
            9);
    }

    void badInputNamesFilePlaceCauseAndRemedy()
    {
        VERIFY_CONTAINS(refusalOf(std::string(llamaConfig).substr(0, 80)),
                        "bad.json: line 2, column 12: the JSON ends before it is complete. The file is cut short");
        VERIFY_CONTAINS(refusalOf(R"({"num_hidden_layers": 2})"),
                        "bad.json: model_type: the key is missing, so the family is not known");
        VERIFY_CONTAINS(refusalOf(R"({"model_type": "mambo", "hidden_size": 64})"),
                        "model_type: the \"mambo\" family is not known");
        VERIFY_CONTAINS(refusalOf(replaced(llamaConfig, "128", "-128")),
                        "bad.json: intermediate_size: -128 is negative. Use a number from 1 to");
        VERIFY_CONTAINS(refusalOf(replaced(llamaConfig, "128", "12.5")), "not a whole number");
        VERIFY_CONTAINS(refusalOf(replaced(llamaConfig, "128", "1e999")), "not valid JSON");
        VERIFY_CONTAINS(refusalOf(replaced(llamaConfig, "{", R"({"vocab_size": 7,)")),
                        "vocab_size: the key is given twice");
        VERIFY_CONTAINS(refusalOf(std::string(5000, '[')), "nested");
        VERIFY_CONTAINS(refusalOf(""), "empty");
        VERIFY_CONTAINS(refusalOf("[1, 2]"), "no known format");
        VERIFY_CONTAINS(errorOf([] { readInput("/no/such/file"); }), "/no/such/file: cannot be opened");
    }

    void filesReadAsPeopleSaveThem()
    {
        const Model clean = parse<Model>(llamaConfig);
        const QString text = QString(llamaConfig).replace("128", "\"1.28e2\"");
        QCOMPARE(parse<Model>("\xEF\xBB\xBF" + text.toStdString()), clean);
        QCOMPARE(parse<Model>("\xFF\xFE" + std::string(reinterpret_cast<const char*>(text.utf16()), 2 * text.size())),
                 clean);

        const RunTable grid = parse<RunTable>(gridCsv);
        QCOMPARE(parse<RunTable>(replaced(replaced(gridCsv, ",", ";"), ".", ",")), grid);
        QCOMPARE(parse<RunTable>("My runs\n\n" + replaced(replaced(gridCsv, ",", "\t"), "dp_degree", " DP Degree ")),
                 grid);
        QCOMPARE(parse<RunTable>(replaced(replaced(gridCsv, "model_size", ",model_size"), "mlp-xs", "7,\"mlp-xs\"")),
                 grid);
    }

    void failedRowsAreFailures()
    {
        const std::vector<Run> runs = parse<RunTable>(gridCsv).runs;
        QCOMPARE(runs.size(), 2U);
        QCOMPARE(runs[0].microBatch(), 8);
        QCOMPARE(runs[0].samplesPerS, 128.0);
        QCOMPARE(runs[0].peakMemoryBytes, 3e6);
        QVERIFY(runs[1].failed() && !runs[1].stepSeconds && !runs[1].peakMemoryBytes);
    }

    void badRowsAreNamed()
    {
        VERIFY_CONTAINS(refusalOf(replaced(gridCsv, "0.5", "fast")),
                        "line 2, column latency: \"fast\" is not a number");
        VERIFY_CONTAINS(refusalOf(replaced(gridCsv, ",-64.0,-1", "")), "line 3: the row has 8 fields");
        VERIFY_CONTAINS(refusalOf(replaced(gridCsv, "pp_degree", "stages")), "column pp_degree: the column is missing");
        VERIFY_CONTAINS(refusalOf(replaced(gridCsv, "4,64,2", "8,64,2")), "not the product of the degrees");
        VERIFY_CONTAINS(refusalOf(replaced(gridCsv, "128.0", "\"1,280\"")), "could group thousands");
    }

    void ourCsvReadsBackAndHoldsNoFormula()
    {
        Scenario scenario = scenarioOf("gpt2", 4, 1, 1, 8, 128);
        scenario.model.name = "=sum(1,\"2\")";
        RunTable table = search(scenario, {}, {.headroom = 0.15}).table;
        table.budget = {3e11, 2.5};
        std::ostringstream out;
        writeRunCsv(out, table);
        QVERIFY(out.str().starts_with(std::string(gridCsv, std::string_view(gridCsv).find('\r'))));
        VERIFY_CONTAINS(QString::fromStdString(out.str()), "\n\"'=sum(1,\"\"2\"\")\",4,8,");
        const auto read = parse<RunTable>(out.str());
        QCOMPARE(read.runs, table.runs);
        QVERIFY(std::ranges::equal(read.runs, table.runs, [](const Run& one, const Run& other) {
            return !one.details->trainers.empty() && one.details->trainers == other.details->trainers;
        }));
        QCOMPARE(read.capacityBytes, std::round(79.11 * bytesPerGiB));
        QCOMPARE(read.headroom, 0.15);
        QCOMPARE(read.budget, table.budget);
        QCOMPARE(read.platform, table.platform);
    }

    void profileFolders()
    {
        const Scratch scratch;
        const std::string folder = writeProfiles(scratch);
        const Model model = std::get<Model>(readInput(folder).contents);
        QCOMPARE(layerCount(model), 6);
        QCOMPARE(parameterCount(model), 6 * (50 << 20));
        QCOMPARE(model.profiles.size(), 2U);
        VERIFY_NEAR(model.profiles[1].gapSeconds, 0.006, 1e-9);
        const std::vector files{folder + "/DeviceType.A100_tp1_bs1.json", folder + "/DeviceType.A100_tp1_bs2.json"};
        QCOMPARE(std::get<Model>(readInputs(files).back().contents), model);
    }

    void aScenarioReopensIdentically()
    {
        Scenario scenario = exampleScenario();
        scenario.model.name = "<b>\"é\"</b>";
        scenario.strategy.layersPerStage = {19, 21, 21, 19};
        scenario.cluster.groups.front().network().link.efficiency = 1.0 / 3;
        scenario.stack = stackPreset("no-overlap");
        QCOMPARE(parse<Scenario>(scenarioText(scenario)), scenario);
        const Scratch scratch;
        scenario.model = std::get<Model>(readInput(writeProfiles(scratch)).contents);
        QCOMPARE(parse<Scenario>(scenarioText(scenario)), scenario);
    }

    void versionOneStillOpens()
    {
        const Input input = readInput(SHARDSCOPE_SOURCE_DIR "/tests/samples/scenario-version-1.json");
        const auto& scenario = std::get<Scenario>(input.contents);
        QVERIFY(input.warnings.empty() && isValid(scenario));
        QCOMPARE(parameterCount(scenario.model), 124'439'808);
        QCOMPARE(scenario.strategy, (Strategy{.dp = 2,
                                              .tp = 2,
                                              .pp = 2,
                                              .microBatch = 4,
                                              .zero = Zero::Gradients,
                                              .schedule = Schedule::GPipe,
                                              .layersPerStage = {7, 5},
                                              .recompute = Recompute::Full}));
        QCOMPARE(scenario.workload, (Workload{32, 512, Precision::Fp16, Optimizer::Sgd}));
    }

    void versionOneKeepsItsPinsAndFigures()
    {
        const Input input = readInput(SHARDSCOPE_SOURCE_DIR "/tests/samples/scenario-version-1-pins.json");
        const std::vector<Pin>& pins = input.attachments.pins;
        QVERIFY(input.warnings.empty());
        QCOMPARE(pins.size(), 2U);
        QCOMPARE(pins[0].name, "before");
        QCOMPARE(pins[0].scenario.strategy.schedule, Schedule::GPipe);
        QCOMPARE(pins[1].scenario.workload.globalBatch, 32);
        QCOMPARE(input.attachments.baseline, 0U);
        QCOMPARE(input.attachments.flagsOf("timeline"),
                 (FigureFlags{{"--size", "3.33in"}, {"--palette", "grey"}, {"--x-range", "0..80"}}));
    }

    void scenarioMistakesAreExplained()
    {
        const std::string text = scenarioText(exampleScenario());
        VERIFY_CONTAINS(refusalOf(replaced(text, "\"format_version\": 2", "\"format_version\": 99")),
                        "format version 99");
        VERIFY_CONTAINS(refusalOf(replaced(text, "1f1b", "fifo")),
                        "strategy.schedule: \"fifo\" is not a known value. Use one of gpipe, 1f1b");
        const Input misspelt = readInput(Scratch().write("plan.json", replaced(text, "\"micro_batch", "\"microbatch")));
        QCOMPARE(misspelt.warnings.size(), 1U);
        VERIFY_CONTAINS(QString::fromStdString(misspelt.warnings[0]),
                        "strategy.microbatch: unknown key, ignored; did you mean \"micro_batch\"?");
    }

    void aFailedWriteLeavesTheOldFileWhole()
    {
        const Scratch scratch;
        const std::string path = scratch.write("plan.json", "old");
        QVERIFY_THROWS_EXCEPTION(
            WriteError, writeAtomically(path, [](std::ostream& out) { (out << "half").setstate(std::ios::badbit); }));
        QVERIFY_THROWS_EXCEPTION(WriteError, writeAtomically(scratch.path("absent/plan.json"), "new"));
        QCOMPARE(readText(path), "old");
        QCOMPARE(std::distance(std::filesystem::directory_iterator(scratch.path({})), {}), 1);
    }

    void everyExampleOpensAndSaysWhoMadeIt()
    {
        QStringList kinds;
        for (const auto& entry : std::filesystem::directory_iterator(example({}))) {
            const Input input = readInput(entry.path());
            Warnings notes;
            QVERIFY(input.warnings.empty() && isValid(withInputs(exampleScenario(), {&input, 1}, notes)));
            kinds << QString::fromUtf8(kindOf(input.contents));
        }
        kinds.sort();
        QCOMPARE(kinds.join(' '), "model profiles runs scenario study");
        for (const auto& entry : std::filesystem::recursive_directory_iterator(example({})))
            QVERIFY(entry.is_directory() || readText(entry.path()).find("Shardscope ") != std::string::npos);
    }
};

SHARDSCOPE_SUITE(ReadersTest)

} // namespace
} // namespace shardscope::test

#include "readers_test.moc"
