#include "core/engine/timeline.h"
#include "core/formats/tables/run_csv.h"
#include "core/plan/classes.h"
#include "core/presets/presets.h"
#include "core/runs/ranking.h"
#include "core/search/search.h"
#include "core/settings/degree_editing.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <set>
#include <sstream>

namespace shardscope::test {
namespace {

using enum ShardingMethod;

/// On two nodes of eight, with 64 samples for each GPU.
Scenario recommender(std::string_view preset)
{
    Scenario scenario = scenarioOf(preset, 16, 1, 1, 1024, modelPreset(preset).sequence);
    scenario.workload.precision = Precision::Fp32;
    scenario.strategy.microBatch = 64;
    // So that any tp splits the transformer's four heads.
    scenario.stack.fractionalShards = true;
    return scenario;
}

std::vector<Interval> spansNamed(const Scenario& scenario, std::string_view name, Role role)
{
    const Timeline timeline = timelineOf(simulateStep(scenario));
    std::vector<Interval> times;
    forEachSpan(timeline, {{}, timeline.length},
                [&](const DeviceLanes&, const Track&, const Clip& clip, const Span& span) {
                    if (timeline.names[span.name] == name && span.role == role)
                        times.push_back(span.time.shifted(clip.start));
                });
    return times;
}

constexpr double tableValues = 4096.0 * 2080000 * 94;
constexpr double matrix = 3994.0 * 3994;

class LayerClassesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void presetsHaveTheirPublishedSizes()
    {
        QCOMPARE(parameterCount(modelPreset("dlrm-a")), tableValues + 20 * matrix);
        const Model experts = modelPreset("dlrm-a-moe");
        QCOMPARE(parameterCount(experts) - activeParameterCount(experts), 10 * 14 * matrix);
        // As timm counts vit_base_patch16_224 and vit_large_patch16_224.
        QCOMPARE(parameterCount(modelPreset("vit-b-16")), 86567656);
        QCOMPARE(parameterCount(modelPreset("vit-l-16")), 304326632);
    }

    void lookupsAreBoundByMemory()
    {
        Scenario scenario = recommender("dlrm-a");
        const Device& device = scenario.cluster.groups.front().device;
        // 256 tables for 1024 samples: 15 ids and rows of 188 bytes are read, and their sum is written.
        const double bytes = 256.0 * 1024 * (15 * (4 + 188) + 188);
        VERIFY_NEAR(toSeconds(spansNamed(scenario, "Embedding lookup", Role::Forward).at(0).length()),
                    device.kernelLaunchSeconds + bytes / (device.memoryBytesPerS * device.memoryEfficiency), 1e-5);
        QCOMPARE(trafficOf(scenario, TimeCategory::AllToAll), 2 * 256.0 * 1024 * 188);
        QCOMPARE(bytesOf(scenario, MemoryUse::Weights), 2 * tableValues / 16 + 4 * 20 * matrix);
        QCOMPARE(bytesOf(scenario, MemoryUse::Gradients), 4 * 20 * matrix);
        QCOMPARE(bytesOf(scenario, MemoryUse::Optimizer), 4 * tableValues / 94 / 16 + 8 * 20 * matrix);
    }

    void theExchangeRunsBesideTheBottomMlpOnly()
    {
        Scenario scenario = recommender("dlrm-a");
        scenario.cluster.groups.front().network().link.bytesPerS = 1e9;
        const Interval exchange = spansNamed(scenario, "Embedding vectors", Role::Forward).at(0);
        const std::vector<Interval> layers = spansNamed(scenario, "Dense", Role::Forward);
        QVERIFY(layers.at(0).start == exchange.start && layers.at(9).end < exchange.end);
        QCOMPARE(layers.at(10).start, exchange.end);

        const Interval back = spansNamed(scenario, "Embedding gradients", Role::Backward).at(0);
        const std::vector<Interval> gradients = spansNamed(scenario, "Dense", Role::InputGradient);
        QVERIFY(gradients.at(9).end < back.start && gradients.at(19).end < back.end);
        QCOMPARE(spansNamed(scenario, "Embedding lookup", Role::Backward).at(0).start, back.end);
    }

    void pooledVectorsTravelDownAPipelineToTheirJoin()
    {
        Scenario scenario = recommender("dlrm-a");
        scenario.strategy.dp = 8;
        scenario.strategy.pp = 2;
        scenario.strategy.layersPerStage = {11, 9};
        QCOMPARE(simulateStep(scenario).program.chunks[0].toNext.bytes, 64 * 3994 * 4.0);
        scenario.strategy.layersPerStage = {10, 10};
        QCOMPARE(simulateStep(scenario).program.chunks[0].toNext.bytes, 64 * (3994 * 4.0 + 4096 * 188));
    }

    void aClassThatSaysWhatTheShorthandSaysIsTheSame()
    {
        for (const auto& [own, tp, zero, group] : {std::tuple(ClassStrategy{Ddp, Ddp}, 1, Zero::Off, 0),
                                                   {{Fsdp, Fsdp}, 1, Zero::Weights, 0},
                                                   {{Fsdp, Ddp}, 1, Zero::Weights, 8},
                                                   {{Tp, Ddp}, 8, Zero::Off, 0},
                                                   {{Tp, Fsdp}, 8, Zero::Weights, 0}}) {
            Scenario shorthand = scenarioOf("llama-3.1-8b", 32 / tp, tp, 1, 64, 1024);
            shorthand.strategy.microBatch = tp;
            shorthand.strategy.zero = zero;
            shorthand.strategy.shardGroup = group;
            Scenario byClass =
                setClassStrategy(scenarioOf("llama-3.1-8b", 32, 1, 1, 64, 1024), LayerClass::Transformer, own);
            QCOMPARE(simulateStep(byClass).stepTime(), simulateStep(shorthand).stepTime());
            QCOMPARE(simulateStep(byClass).peakMemoryBytes(), simulateStep(shorthand).peakMemoryBytes());
            releaseMainClass(byClass);
            QCOMPARE(byClass, shorthand);
        }
    }

    void theLevelDecidesTheLink()
    {
        const Scenario scenario = setClassStrategy(recommender("dlrm-a"), LayerClass::Mlp, {Fsdp, Tp});
        const StagePlan stage = simulateStep(scenario).plan.stages.front();
        QCOMPARE(describeDegrees(scenario.strategy), "dp 8 × tp 2 × pp 1");
        QCOMPARE(stage.layout.microBatch, 128);
        QCOMPARE(stage.layout.tensorGroup, (Placement{2, 2}));
        QCOMPARE(stage.replicas[ParameterClass::Common].sharding, (Placement{8, 1}));
        QCOMPARE(stage.layoutOf(LayerClass::Embedding).tableGroup, (Placement{16, 2}));
    }

    void neighboursThatDifferPayToReshard()
    {
        Scenario scenario = setClassStrategy(recommender("dlrm-a-transformer"), LayerClass::Transformer, {Tp, Ddp, 4});
        QCOMPARE(trafficOf(scenario, TimeCategory::AllGather), 0);
        // The transformer's group gathers its 256 samples going in, and their gradients going back from the top MLP.
        scenario = setClassStrategy(scenario, LayerClass::Mlp, {Ddp, Ddp});
        QCOMPARE(trafficOf(scenario, TimeCategory::AllGather), 256 * 4.0 * (80 * 512 + 3994));
    }

    void aTpLevelDealsOutTheExperts()
    {
        // Each of 8 GPUs has 2 of the 16 experts, and sends 2 copies of its 64 samples there and back, in both passes.
        Scenario scenario = recommender("dlrm-a-moe");
        scenario = setClassStrategy(scenario, LayerClass::Mlp, {Tp, Ddp});
        const double tables = 2 * 256.0 * 1024 * 188;
        QCOMPARE(trafficOf(scenario, TimeCategory::AllToAll) - tables, 10 * 4 * (2 * 64 * 3994 * 4.0));
        QCOMPARE(simulateStep(scenario).stages[0].expertParameters, 10 * 2 * matrix);
    }

    void copiesOfATableSumTheirRows()
    {
        const Scenario sharded = recommender("dlrm-a");
        const Scenario copied = setClassStrategy(sharded, LayerClass::Embedding, {Mp, Ddp});
        // Two copies each read 15 rows of 512 tables for 512 samples.
        QCOMPARE(trafficOf(copied, TimeCategory::AllReduce) - trafficOf(sharded, TimeCategory::AllReduce),
                 2 * 15 * 512.0 * 512 * 188);
    }

    void rulesAreNamed()
    {
        Scenario scenario = recommender("dlrm-a-transformer");
        scenario.strategy.classes[LayerClass::Embedding] = {Fsdp, Fsdp};
        scenario.strategy.classes[LayerClass::Transformer] = {Tp, Ddp, 4};
        scenario.strategy.classes[LayerClass::Mlp] = {Fsdp, Ddp, 3};
        scenario.strategy.offload.weights = true;
        QCOMPARE(brokenRules(scenario), (QList{Rule::TablesStayOnDevice, Rule::ClassMethod, Rule::ClassLevelsDivide,
                                               Rule::ClassMatchesDegrees}));
        QVERIFY(nearestValid(scenario).has_value());

        scenario = setClassStrategy(recommender("dlrm-a-transformer"), LayerClass::Transformer, {Tp, Ddp, 4});
        scenario = setClassStrategy(scenario, LayerClass::Mlp, {Ddp, Ddp});
        scenario.strategy.microBatch = 2;
        QCOMPARE(brokenRules(scenario), QList{Rule::ClassBatchDivides});
    }

    void theSteppersGoOnWorking()
    {
        const Scenario scenario = setClassStrategy(recommender("dlrm-a"), LayerClass::Mlp, {Fsdp, Fsdp});
        const Strategy piped = stepDegree(scenario, Degree::Pipeline, StepDirection::Up, {}).value().strategy;
        QVERIFY(piped.pp == 2 && piped.classes == scenario.strategy.classes);
        QCOMPARE(stepGpuCount(scenario, StepDirection::Up, {}).value().strategy.classes, scenario.strategy.classes);
        const Strategy split = stepDegree(scenario, Degree::Tensor, StepDirection::Up, {}).value().strategy;
        QVERIFY(split.tp == 2 && split.zero == Zero::Weights && !split.classes[LayerClass::Mlp].isOwn());
    }

    void theSearchFindsWhatBruteForceDoes()
    {
        Scenario scenario = recommender("dlrm-a-transformer");
        std::get<EmbeddingTables>(scenario.model.input.front()).rows = 100000;
        // Too little for tables that are not sharded over both nodes.
        scenario.cluster.groups.front().device.memoryBytes = 11 * bytesPerGiB;
        Duration best = Duration::max();
        int strategies = 0;
        for (int choice = 0; choice < 4 * 9 * 9; ++choice) {
            constexpr std::array dense{Ddp, Fsdp, Tp};
            Scenario one = setClassStrategy(scenario, LayerClass::Embedding,
                                            {choice % 2 == 0 ? Ddp : Mp, choice / 2 % 2 == 0 ? Ddp : Mp});
            one = setClassStrategy(one, LayerClass::Mlp, {dense[choice / 4 % 3], dense[choice / 12 % 3]});
            one = setClassStrategy(one, LayerClass::Transformer, {dense[choice / 36 % 3], dense[choice / 108]});
            const Result result = simulateStep(one, Detail::TotalsOnly);
            best = std::min(best, result.fits() ? result.stepTime() : best);
            ++strategies;
        }
        const RunTable grid = searchGrid(scenario).table;
        QCOMPARE(std::ssize(grid.runs), strategies);
        const Run& found = grid.runs[bestFirst(grid.runs).at(0)];
        QCOMPARE(simulateStep(withRun(scenario, found)).stepTime(), best);
        QVERIFY(std::ranges::any_of(grid.runs, &Run::overflows));

        std::ostringstream csv;
        writeRunCsv(csv, grid);
        Warnings warnings;
        QCOMPARE(readRunCsv(csv.str(), "grid.csv", warnings).runs.back(), grid.runs.back());
    }

    void classesAreSearchedWhenAskedFor()
    {
        const Scenario scenario = scenarioOf("gpt2", 16, 1, 1, 16, 128);
        SearchSpace space;
        QVERIFY(!suitedTo(scenario, space).coversClasses());
        space.allowed[SettingId::Transformer] = parseAllowed(SettingId::Transformer, "fsdp,ddp+tp", {});
        std::set<int> found;
        for (const Run& run : search(scenario, space).table.runs)
            found.insert(indexOf(run.details.value().options->classes[LayerClass::Transformer]));
        QCOMPARE(found, (std::set{indexOf(ClassStrategy{Fsdp, Fsdp}), indexOf(ClassStrategy{Ddp, Tp})}));
    }
};

SHARDSCOPE_SUITE(LayerClassesTest)

} // namespace
} // namespace shardscope::test

#include "layer_classes_test.moc"
