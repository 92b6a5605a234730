#include "core/plan/plan.h"
#include "core/plan/validity.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class ScenarioTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    /// The published counts, and layers x width² for the MLPs.
    void presetsHaveTheirKnownSizes()
    {
        const std::initializer_list<std::pair<const char*, std::int64_t>> counts{
            {"gpt2", 124'439'808},           {"gpt2-xl", 1'557'611'200},        {"gpt3-175b", 174'604'259'328},
            {"llama-2-7b", 6'738'415'616},   {"llama-2-13b", 13'015'864'320},   {"llama-2-70b", 68'976'648'192},
            {"LLaMA-3.1-8B", 8'030'261'248}, {"llama-3.1-70b", 70'553'706'496}, {"llama-3.1-405b", 405'853'388'800},
            {"mlp-small", 16LL << 26},       {"mlp-medium", 64LL << 28},        {"mlp-large", 96LL << 30}};
        for (const auto& [name, count] : counts)
            QCOMPARE(parameterCount(modelPreset(name)), count);
    }

    void everyPresetReadsCleanlyAndNamesItsSource()
    {
        Warnings warnings;
        const auto check = [&](OwnFormat format, auto read) {
            QVERIFY(!presetNames(format).empty());
            for (const std::string& name : presetNames(format)) {
                const auto part = read(findPreset(format, name).value(), warnings);
                QCOMPARE(part.name, name);
                QVERIFY(!part.source.empty());
            }
        };
        check(OwnFormat::Model, readModel);
        check(OwnFormat::Device, readDevice);
        check(OwnFormat::Cluster, readCluster);
        check(OwnFormat::Stack, readStack);
        QVERIFY(warnings.empty());
    }

    void aUsersFolderAddsPresets()
    {
        const Scratch scratch;
        scratch.write("stacks/Mine.json",
                      R"({"format": "shardscope-stack", "format_version": 1, "name": "mine", "prefetch_layers": 3})");
        const QByteArray before = qgetenv("SHARDSCOPE_PROFILES");
        qputenv("SHARDSCOPE_PROFILES", scratch.path({}).c_str());
        const int prefetch = stackPreset("mine").prefetchLayers;
        qputenv("SHARDSCOPE_PROFILES", before);
        QCOMPARE(prefetch, 3);
        VERIFY_CONTAINS(errorOf([] { modelPreset("lama-3.1-8b"); }), "Did you mean llama-3.1-8b?");
    }

    void anUnevenSplitLosesNoLayer()
    {
        Model model = modelPreset("llama-3.1-8b");
        model.layers.front().repeat = 30;
        QCOMPARE(evenSplit(model, 4), (std::vector{7, 8, 8, 7}));
        QCOMPARE(evenSplit(model, 7), (std::vector{4, 4, 4, 4, 5, 5, 4}));
        QCOMPARE(evenSplit(model, 1), (std::vector{30}));
        model.layers.front().repeat = 31;
        QCOMPARE(evenSplit(model, 4), (std::vector{8, 8, 8, 7}));
        QCOMPARE(evenSplit(model, 2), (std::vector{16, 15}));
    }

    /// Against listing every rank of every group.
    void groupsKnowHowManyNodesTheyCross()
    {
        for (const auto& [dp, tp, pp, cp, ep] : {std::array{4, 2, 2, 1, 4},
                                                 {2, 8, 2, 2, 2},
                                                 {3, 3, 3, 1, 3},
                                                 {1, 12, 2, 1, 1},
                                                 {16, 1, 1, 4, 8},
                                                 {5, 6, 4, 2, 2},
                                                 {1, 2, 8, 3, 3}}) {
            Scenario scenario = scenarioOf("gpt3-175b", dp, tp, pp, dp, 128);
            scenario.strategy.cp = cp;
            scenario.strategy.ep = ep;
            scenario.strategy.expertSplit = ExpertSplit::Split;
            fitClusterToStrategy(scenario);
            const Plan plan = expand(scenario, statedSplit(scenario));
            const int devices = dp * tp * cp;
            for (int stage = 0; stage < pp; ++stage) {
                const auto mostNodes = [&](int ranks, int stride) {
                    QMap<int, QSet<int>> nodesOfGroup;
                    for (int local = 0; local < devices; ++local)
                        nodesOfGroup[local / (ranks * stride) * stride + local % stride]
                            << (stage * devices + local) / 8;
                    return Placement{
                        ranks, static_cast<int>(std::ranges::max(nodesOfGroup.values(), {}, &QSet<int>::size).size())};
                };
                const StagePlan& placed = plan.stages[stage];
                QCOMPARE(placed.layout.tensorGroup, mostNodes(tp, 1));
                QCOMPARE(placed.layout.contextGroup, mostNodes(cp, tp));
                QCOMPARE(placed.layout.expertGroup, mostNodes(ep, tp));
                QCOMPARE(placed.replicas[ParameterClass::Common].copying, mostNodes(dp * cp, tp));
                QCOMPARE(placed.replicas[ParameterClass::Expert].copying, mostNodes(dp * cp / ep, tp * ep));
                bool crosses = false;
                for (int rank = stage * devices; rank < (stage + 1) * devices && stage + 1 < pp; ++rank)
                    crosses = crosses || rank / 8 != (rank + devices) / 8;
                QCOMPARE(placed.chunks[0].toNext.tier() > 0, crosses);
            }
        }
    }

    void rulesGiveTheirReason()
    {
        QCOMPARE(brokenRules(scenarioOf("llama-3.1-8b", 1, 16, 3, 1, 128)), QList<Rule>());
        QCOMPARE(brokenRules(scenarioOf("gpt2", 3, 1, 13, 4, 128)), (QList{Rule::BatchDivides, Rule::EnoughLayers}));
        QCOMPARE(brokenRules(scenarioOf("mlp-xs", 1, 3, 1, 1, 1)), QList{Rule::TpDividesWidth});
        QCOMPARE(brokenRules(scenarioOf("mlp-xs", 1, 1, 8, 1 << 20, 1)), QList{Rule::PassLimit});
        QCOMPARE(brokenRules(scenarioOf("mlp-xs", 1, 1, 9, 1 << 20, 1)), (QList{Rule::EnoughLayers, Rule::PassLimit}));

        Scenario scenario = scenarioOf("gpt2", 1, 6, 2, 1, 128);
        std::get<Attention>(scenario.model.layers[0].blocks[0]).kvHeads = 4;
        scenario.strategy.layersPerStage = {6, 5};
        scaleTo(scenario.cluster, 16);
        QCOMPARE(brokenRules(scenario), (QList{Rule::DeviceCount, Rule::StageLayers, Rule::TpMatchesKvHeads}));
        const QString all = errorOf([&] { requireValid(scenario, "plan.json"); });
        for (const char* part : {"plan.json", "needs 12 GPUs", "11 layers", "4 key-value heads"})
            VERIFY_CONTAINS(all, part);

        QCOMPARE(errorOf([] { requireValid(scenarioOf("gpt2", 1, 8, 1, 1, 128), "gpt2"); }),
                 "gpt2: tp: tp 8 does not divide the 12 attention heads. Use a tp of 1, 2, 3, 4, 6, 12.");
    }

    void quantitiesReadWell()
    {
        QCOMPARE(formatDuration(std::chrono::microseconds(73'240)), "73.2 ms");
        QCOMPARE(formatDuration(std::chrono::microseconds(999'900)), "1.00 s");
        QCOMPARE(formatBytes(61.25 * bytesPerGiB), "61.2 GiB");
        QCOMPARE(formatCompact(8'030'261'248), "8.03B");
        QCOMPARE(formatGrouped(-1'234'567), "-1,234,567");
        QCOMPARE(formatCount(1, "layer"), "1 layer");
        VERIFY_CONTAINS(errorOf([] { fromSeconds(1e12); }), "30 years");
    }
};

SHARDSCOPE_SUITE(ScenarioTest)

} // namespace
} // namespace shardscope::test

#include "validity_test.moc"
