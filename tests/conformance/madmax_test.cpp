#include "core/open/edits.h"
#include "core/plan/classes.h"
#include "core/presets/presets.h"
#include "core/search/summary.h"
#include "core/syntax/text_file.h"
#include "tests/support/madmax_oracle.h"
#include "tests/support/reference_rows.h"
#include "tests/support/suite.h"

#include <QJsonDocument>
#include <QTest>

namespace shardscope::test {
namespace {

constexpr auto columns =
    std::to_array<std::pair<TimeCategory, const char*>>({{TimeCategory::Gemm, "gemm_ms"},
                                                         {TimeCategory::Embedding, "emb_ms"},
                                                         {TimeCategory::AllToAll, "all2all_ms"},
                                                         {TimeCategory::AllReduce, "allreduce_ms"},
                                                         {TimeCategory::AllGather, "allgather_ms"},
                                                         {TimeCategory::ReduceScatter, "reducescatter_ms"}});

std::string pathOf(const std::string& file)
{
    return (referenceData() / "madmax" / file).string();
}

QJsonObject jsonOf(const std::string& file)
{
    return QJsonDocument::fromJson(readText(pathOf(file)).c_str()).object();
}

Scenario madMaxScenarioOf(const Row& row)
{
    Warnings notes;
    return withInputs(exampleScenario(),
                      readInputs(std::array{pathOf(row.at("task")), pathOf(row.at("system")), pathOf(row.at("model"))}),
                      notes);
}

Row rowWith(std::string_view task)
{
    const std::vector<Row> rows = rowsOf("madmax/reference.csv");
    return *std::ranges::find_if(rows, [&](const Row& row) { return row.at("task").ends_with(task); });
}

void compare(const Result& result, const OracleStep& expected)
{
    const Breakdown bars = breakdownOf(result, 0);
    for (const auto& [kind, column] : columns)
        VERIFY_NEAR(toSeconds(bars.serialized[kind]), expected.sums[kind], 0.01);
    QCOMPARE(bars.serialized[TimeCategory::OtherCompute] + bars.serialized[TimeCategory::Bubble], Duration::zero());
    VERIFY_NEAR(toSeconds(result.stepTime()), expected.seconds, 0.05);
}

class MadMaxDataTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyRow_data()
    {
        QTest::addColumn<int>("index");
        const std::vector<Row> rows = rowsOf("madmax/reference.csv");
        QCOMPARE(rows.size(), 45);
        for (int index = 0; index < std::ssize(rows); ++index)
            QTest::addRow("row %d %s", index + 1, rows[index].at("defects").c_str()) << index;
    }

    void everyRow()
    {
        QFETCH(int, index);
        const Row row = rowsOf("madmax/reference.csv")[index];
        const Scenario scenario = madMaxScenarioOf(row);
        const Result result = simulateStep(scenario);
        QCOMPARE(scenario.workload.globalBatch,
                 std::lround(numberIn(row, "throughput") * numberIn(row, "iteration_ms") / 1e3));
        QVERIFY(simulateStep(withPricing(scenario, Pricing::Detailed)).stepTime() != result.stepTime());
        if (row.at("defects") == "D6")
            return;
        VERIFY_NEAR(result.stages[0].memory[MemoryUse::Weights], numberIn(row, "memory_gb") * 1e9, 0.01);
        QVERIFY(result.peakMemoryBytes() > numberIn(row, "memory_gb") * 1e9 + scenario.stack.reserveBytes / 2);

        const OracleStep right =
            madMaxOracle(jsonOf(row.at("model")), jsonOf(row.at("system")), jsonOf(row.at("task")));
        compare(result, right);
        if (!row.at("defects").empty())
            return;
        // Where the tool has no defect its answer is the right one, which also vouches for the oracle.
        OracleStep published{numberIn(row, "iteration_ms") / 1e3, {}};
        for (const auto& [kind, column] : columns) {
            published.sums[kind] = numberIn(row, column) / 1e3;
            VERIFY_NEAR(right.sums[kind], published.sums[kind], 1e-6);
        }
        VERIFY_NEAR(right.seconds, published.seconds, 1e-3);
        compare(result, published);
    }

    void aPipelineSharesTheLayersAndHasABubble()
    {
        // Its stage runs all 60 layers for 16 samples. Ours has 4 at most, and 16 micro-batches go through 16 stages.
        const Row row = rowWith("llm_train_ddp8_pp16.json");
        const Result result = simulateStep(madMaxScenarioOf(row));
        const Breakdown bars = breakdownOf(result, busiestStage(result));
        const double layerSeconds = numberIn(row, "gemm_ms") / 1e3 / 60 / 16;
        VERIFY_NEAR(toSeconds(bars.serialized[TimeCategory::Gemm]), 16 * 4 * layerSeconds, 0.01);
        // One micro-batch goes through every layer, and the other 15 follow at the pace of the fullest stage. On the
        // way it is sent 15 times in each direction: 2048 x 6656 values of 2 bytes at 7 GB/s.
        const double sendSeconds = 2048.0 * 6656 * 2 / 7e9;
        QVERIFY(toSeconds(result.stepTime()) > 15 * 4 * layerSeconds + 57 * layerSeconds + 26 * sendSeconds);
        QVERIFY(toSeconds(result.stepTime()) < 31 * (4 * layerSeconds + 2 * sendSeconds));
        QVERIFY(bars.serialized[TimeCategory::SendRecv] > Duration::zero() &&
                bars.serialized[TimeCategory::Bubble] > Duration::zero());
    }

    void memoryHasAVerdict()
    {
        QVERIFY(!simulateStep(madMaxScenarioOf(rowWith("dlrm_train_val_8.json"))).fits());
        QVERIFY(simulateStep(madMaxScenarioOf(rowWith("dlrm/dlrm_train.json"))).fits());
    }

    void thePresetsAreItsModels()
    {
        for (const auto& [preset, file] : {std::pair("dlrm-a", "dlrm/dlrm_a.json"),
                                           {"dlrm-a-moe", "dlrm_moe/dlrm_a_moe.json"},
                                           {"dlrm-a-transformer", "dlrm_transformer/dlrm_a_transformer.json"}}) {
            Model model = std::get<Model>(readInput(pathOf(std::string("model_cfgs/") + file)).contents);
            model.name = preset;
            model.source = modelPreset(preset).source;
            QCOMPARE(model, modelPreset(preset));
        }
    }

    void everyFileOpensButTheTaskThatContradictsItself()
    {
        int opened = 0;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(pathOf({}))) {
            if (entry.path().filename() == "llm_moe_train.json") {
                VERIFY_CONTAINS(errorOf([&] { readInput(entry.path()); }), "the classes disagree on the global batch");
            } else if (entry.path().extension() == ".json") {
                QCOMPARE(errorOf([&] { readInput(entry.path()); }), "no error");
                ++opened;
            }
        }
        QVERIFY(opened > 90);
    }

    void streamsGiveTheirOwnTotals()
    {
        for (const char* file : {"streams/dlrm_a_fsdp128.json", "streams/vit_h_fsdp8_tp4.json"}) {
            const Input input = readInput(pathOf(file));
            const auto& trace = std::get<Trace>(input.contents);
            const QJsonValue totals = jsonOf(file).value("totals");
            QVERIFY(input.warnings.empty());
            for (const auto& [kind, column] : columns)
                VERIFY_NEAR(toMilliseconds(trace.busiest().bars.serialized[kind]), totals[column].toDouble(), 1e-4);
            VERIFY_NEAR(toMilliseconds(trace.timeline->length), totals["iteration_ms"].toDouble(), 1e-6);
            VERIFY_NEAR(toMilliseconds(trace.busiest().bars.overlapped[TimeCategory::ExposedComm]),
                        totals["exposed_comm_ms"].toDouble(), 1e-5);
        }
    }

    void theSearchBeatsItsPublishedStrategies()
    {
        const Scenario scenario = madMaxScenarioOf(rowWith("dlrm/dlrm_train.json"));
        const SearchOutcome outcome = search(scenario, {});
        const Run& best = outcome.table.runs[summarise(outcome, Objective::Throughput, 1).findings.best.at(0)];
        const Scenario found = withRun(scenario, best);
        QVERIFY(hasClassStrategies(found) && simulateStep(found).fits());
        QVERIFY(toMilliseconds(simulateStep(found).stepTime()) <
                numberIn(rowWith("dlrm_train_val_128.json"), "iteration_ms"));
    }
};

SHARDSCOPE_SUITE(MadMaxDataTest)

} // namespace
} // namespace shardscope::test

#include "madmax_test.moc"
