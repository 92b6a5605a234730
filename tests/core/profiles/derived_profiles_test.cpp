#include "core/formats/metis/metis_profiles.h"
#include "core/open/synthesis.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

/// The profiles of writeProfiles, 1000 values wide and long, in nodes of 4 with 8 GB/s inside and 1 GB/s for each GPU
/// between them.
Scenario toy()
{
    Scenario scenario;
    scenario.model = std::get<Model>(readInput(writeProfiles(Scratch())).contents);
    scenario.model.hidden = scenario.model.maxSequence = 1000;
    scenario.cluster = clusterPreset("dgx-a100");
    NodeGroup& nodes = scenario.cluster.groups.front();
    nodes.devicesPerNode = 4;
    nodes.inside().link = {.bytesPerS = 8e9, .efficiency = 1, .startSeconds = 0, .hopSeconds = 0};
    nodes.network().link = {.bytesPerS = 1e9, .efficiency = 1, .startSeconds = 0, .hopSeconds = 0};
    return scenario;
}

Model derived(const Scenario& scenario, const Derivation& derivation, std::string_view devices = {})
{
    Warnings warnings;
    return synthesise(scenario, derivation, devices, "devices", warnings).model;
}

ProfileCell cellOf(const Model& model, std::string_view device, int tp, int batch)
{
    const ProfileCell* cell = findCell(model.profiles, device, tp, batch);
    return cell != nullptr ? *cell : throw std::out_of_range("no such cell");
}

class DerivedProfilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aTrendRecoversItsOwnForm()
    {
        const auto truth = [](double tp, double batch) {
            return (20 * batch + 3) / tp + (2 * batch + 1) * (tp - 1) / tp;
        };
        std::vector<Trend::Point> points;
        for (const double tp : {1, 2, 4}) {
            for (const double batch : {1, 4})
                points.push_back({tp, batch, truth(tp, batch)});
        }
        VERIFY_NEAR(Trend(points).at(16, 32), truth(16, 32), 1e-9);
        VERIFY_NEAR(Trend(points).addedAt(8, 2), 5 * 7.0 / 8, 1e-9);
        // One point leaves everything open; a falling line must not go below zero.
        VERIFY_NEAR(Trend(std::vector<Trend::Point>{{2, 2, 10}}).at(4, 8), 20, 1e-9);
        QCOMPARE_GT(Trend(std::vector<Trend::Point>{{1, 1, 10}, {1, 2, 5}}).at(1, 64), 5);
    }

    void memorySplitsByItsSlope()
    {
        ProfileTable table = toy().model.profiles;
        const auto mebibytes = [&](std::size_t cell) {
            const MemorySplit split = splitMemory(table, table[cell], 1, 100 * bytesPerMiB);
            return std::pair(split.fixedBytes / bytesPerMiB, split.bytesPerSample / bytesPerMiB);
        };
        QCOMPARE(mebibytes(1), std::pair(1000.0, 100.0));
        // A copy at a larger batch bends no line, and keeps the fixed part.
        table.push_back(table[1]);
        table[2].batch = 8;
        QCOMPARE(mebibytes(0), std::pair(1000.0, 100.0));
        QCOMPARE(mebibytes(2), std::pair(1000.0, 25.0));
        // Alone, 100 MiB of weights have 800 of state.
        table.resize(1);
        QCOMPARE(mebibytes(0), std::pair(800.0, 300.0));
    }

    void trendsScaleMemoryAndChargeTraffic()
    {
        const Model model = derived(toy(), {.maxBatch = 12, .maxTp = 8});
        QCOMPARE(model.profiles.size(), 4U * 4);
        QCOMPARE(cellOf(model, "A100", 1, 2), toy().model.profiles[1]);
        const ProfileCell large = cellOf(model, "A100", 1, 8);
        QVERIFY(large.synthetic);
        VERIFY_NEAR(large.layerSeconds[1], 0.240, 1e-9);
        VERIFY_NEAR(large.gapSeconds, 0.006, 1e-9);
        VERIFY_NEAR(large.layerMemoryBytes[1], 1800 * bytesPerMiB, 1e-9);

        // Four all-reduces of 2 MB: each rank sends 3/2 of that at 8 GB/s, or 7/4 at the 4 GB/s of a node's adapters.
        const ProfileCell wide = cellOf(model, "A100", 4, 1);
        VERIFY_NEAR(wide.layerSeconds[1], 0.030 / 4 + 0.0015, 1e-9);
        VERIFY_NEAR(cellOf(model, "A100", 8, 1).layerSeconds[1], 0.030 / 8 + 0.0035, 1e-9);
        VERIFY_NEAR(wide.layerMemoryBytes[1], 275 * bytesPerMiB, 1e-9);
        VERIFY_NEAR(wide.optimizerSeconds, 0.003, 1e-9);
    }

    void doublingScalesOnlyTime()
    {
        const ProfileCell cell = cellOf(
            derived(toy(), {.rule = DerivingRule::Doubling, .maxBatch = 8, .maxTp = 2}, "V100=3.5"), "V100", 2, 8);
        VERIFY_NEAR(cell.layerSeconds[1], 3.5 * 0.120, 1e-9);
        VERIFY_NEAR(cell.gapSeconds, 3.5 * 0.012, 1e-9);
        VERIFY_NEAR(cell.optimizerSeconds, 3.5 * 0.012, 1e-9);
        QCOMPARE(cell.layerMemoryBytes[1], 1200 * bytesPerMiB);
        // Batch 1 from batch 2 is 126 ms for 129, and batch 2 from batch 1 is 258 for 252.
        const PredictionErrors errors = leaveOneOutErrors(toy().model, DerivingRule::Doubling, {});
        VERIFY_NEAR(errors.meanTime, (3.0 / 129 + 6.0 / 252) / 2, 1e-9);
        VERIFY_NEAR(errors.worstMemory, 1.0 / 11, 1e-9);
    }

    void depthGoesByTheSourcesOwn()
    {
        const Model model = derived(toy(), {.layers = 9});
        const ProfileCell& cell = model.profiles.at(0);
        QCOMPARE(parameterCount(model), 9 * (50 << 20));
        VERIFY_NEAR(cell.computeSeconds(), 0.001 + 7 * 0.030 + 0.002, 1e-9);
        VERIFY_NEAR(cell.optimizerSeconds, 0.018, 1e-9);
        QVERIFY(cell.synthetic);
    }

    void otherDevicesGoByAFactorOrByThePresets()
    {
        const Device slow{
            .name = {}, .source = {}, .memoryBytesPerS = 1e12, .fp16FlopsPerS = 1e14, .matmulEfficiency = 0.5};
        const Device fast{
            .name = {}, .source = {}, .memoryBytesPerS = 2e12, .fp16FlopsPerS = 3e14, .matmulEfficiency = 0.75};
        QCOMPARE(deviceByRatio("slow", fast, slow).layerFactor, 4.5);
        QCOMPARE(deviceByRatio("slow", fast, slow).optimizerFactor, 2.0);

        const Model model = derived(toy(), {}, "Mine=2, H100");
        VERIFY_NEAR(cellOf(model, "Mine", 1, 1).layerSeconds[1], 0.060, 1e-9);
        QCOMPARE(cellOf(model, "Mine", 1, 1).dataLoadingSeconds, 0.003);
        // 989 against 312 TFLOP/s, of which the H100 sustains less.
        QVERIFY(cellOf(model, "H100", 1, 1).layerSeconds[1] > 0.030 * 312 / 989 &&
                cellOf(model, "H100", 1, 1).layerSeconds[1] < 0.015);
        VERIFY_CONTAINS(errorOf([] { derived(toy(), {}, "Mine"); }), "no device preset");
        VERIFY_CONTAINS(errorOf([] { derived(toy(), {}, "V100=0"); }), "is not a device and a factor");
        VERIFY_CONTAINS(errorOf([] { derived(toy(), {}, "a100=2"); }), "already");
    }

    void everyPresetCanBeWrittenAsProfiles()
    {
        for (const std::string& name : presetNames(OwnFormat::Model)) {
            const Scenario scenario = scenarioOf(name, 1, 1, 1, 2, defaultSequence(modelPreset(name)));
            const Scratch scratch;
            Warnings warnings;
            writeMetisFolder(derived(scenario, {.maxBatch = 2, .maxTp = 2}), scratch.path("out"), Overwrite::No,
                             warnings);
            const Input read = readInput(scratch.path("out"));
            QCOMPARE(read.warnings, Warnings());
            Scenario profiled = scenario;
            profiled.model = std::get<Model>(read.contents);
            QCOMPARE(parameterCount(profiled.model), parameterCount(scenario.model));
            VERIFY_NEAR(static_cast<double>(activeParameterCount(profiled.model)),
                        static_cast<double>(activeParameterCount(scenario.model)), 1e-6);
            QCOMPARE(profiled.model.hidden, scenario.model.hidden);
            const Result result = simulateStep(profiled, Detail::TotalsOnly);
            QVERIFY(result.totals.isSynthetic);
            VERIFY_NEAR(toSeconds(result.stepTime()), toSeconds(simulateStep(scenario, Detail::TotalsOnly).stepTime()),
                        0.01);
        }
    }
};

SHARDSCOPE_SUITE(DerivedProfilesTest)

} // namespace
} // namespace shardscope::test

#include "derived_profiles_test.moc"
