#include "core/plan/classes.h"
#include "core/presets/presets.h"
#include "core/runs/ranking.h"
#include "core/search/prune/pruner.h"
#include "core/search/search.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

/// Raise it with SHARDSCOPE_TEST_EFFORT after a change to the engine or the lower bounds.
int roundsOf(int usual)
{
    return usual * testEffort();
}

/// With one of the preset stacks now and then, and nodes that the groups do not line up with.
Scenario randomPrunedScenario(std::mt19937& random)
{
    Scenario scenario = randomScenario(random);
    if (const std::vector<std::string> stacks = presetNames(OwnFormat::Stack); random() % 2 == 0)
        scenario.stack = stackPreset(stacks[random() % stacks.size()]);
    const int gpus = deviceCount(scenario.cluster);
    scenario.cluster.groups.front().devicesPerNode = std::array{8, 8, 4, 6, 2}[random() % 5];
    scaleTo(scenario.cluster, gpus);
    return scenario;
}

/// Step time and memory, which tell runs apart but for ties.
QStringList figuresOf(const RunTable& table, const Rows& rows)
{
    QStringList figures;
    for (const std::size_t row : rows) {
        const Run& run = table.runs[row];
        figures << QString("%1 s, %2 B").arg(*run.stepSeconds, 0, 'g', 17).arg(*run.peakMemoryBytes, 0, 'g', 17);
    }
    return figures;
}

struct Compared {
    std::int64_t pruned = 0;
    int withNoFit = 0;
};

/// Those that no trainer can start count among the dominated if they were pruned before anybody asked.
std::int64_t leftOutOf(const Rejections& rejected)
{
    return sumOf(rejected.byTrainer, [](const auto& count) { return count.second; }) + rejected.tooLarge +
           rejected.tooLargeForHost + rejected.dominated + rejected.unstartable + rejected.tooLargeForTrainers;
}

void compareWithExhaustive(const Scenario& scenario, const SearchSpace& space, SearchOptions options, Compared& sum)
{
    const SearchOutcome pruned = search(scenario, space, options);
    const std::optional<Objective> asked = options.objective;
    options.coverage = Coverage::Exhaustive;
    const SearchOutcome whole = search(scenario, space, options);
    const std::int64_t leftOut = leftOutOf(pruned.rejected) - leftOutOf(whole.rejected);
    QCOMPARE(std::ssize(pruned.table.runs) + leftOut, std::ssize(whole.table.runs));
    QVERIFY(pruned.rejected.tooLarge <=
            leftOutOf(whole.rejected) + std::ranges::count_if(whole.table.runs, &Run::overflows));
    sum.pruned += leftOut;
    for (const Objective objective : allOf<Objective>()) {
        if (asked.value_or(objective) != objective)
            continue;
        const Findings found = findingsOf(pruned.table.runs, objective, options.ranked);
        const Findings expected = findingsOf(whole.table.runs, objective, options.ranked);
        for (const auto rows : {&Findings::best, &Findings::front, &Findings::bestOfStyles})
            QCOMPARE(figuresOf(pruned.table, found.*rows), figuresOf(whole.table, expected.*rows));
        QCOMPARE(found.closest.has_value(), expected.closest.has_value());
        if (found.closest && expected.closest) {
            QCOMPARE(figuresOf(pruned.table, {*found.closest}), figuresOf(whole.table, {*expected.closest}));
            ++sum.withNoFit;
        }
    }
}

class PruningTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void noBoundIsAboveTheSimulator()
    {
        std::mt19937 random(3);
        EnumArray<Schedule, int> schedules;
        for (int round = 0; round < roundsOf(12000); ++round) {
            Scenario scenario = randomPrunedScenario(random);
            if (!isValid(scenario) || !boundsHoldFor(scenario) || !boundsHoldFor(scenario.stack) ||
                hasClassStrategies(scenario))
                continue;
            const Strategy strategy = scenario.strategy;
            const Result result = simulateStep(scenario, Detail::TotalsOnly);
            const Run run = runOf(result);
            NodeGroup& nodes = scenario.cluster.groups.front();
            nodes.hostMemoryBytes = (std::ranges::max(result.stages, {}, &StageSummary::hostBytes).hostBytes + 1) *
                                    std::min(nodes.devices, nodes.devicesPerNode);
            const std::array schedule{ScheduleChoice{strategy.schedule, strategy.chunks, strategy.overlapsExperts}};
            const std::array layers{
                LayerOptions{strategy.recompute, strategy.recomputeLayers, strategy.activationBits}};
            const std::array state{StateOptions{strategy.zero, strategy.shardGroup, strategy.offload}};
            const Choices choices{schedule, layers, state};
            LayerCache commonLayers(scenario);
            ChoiceBounds commonBounds(scenario, commonLayers);
            Prospects prospects(scenario, commonBounds, {{0, 0, ~ScheduleSet()}}, 0);
            if (pricesScale(scenario))
                prospects.priceAt(strategy.microBatch * std::array{1, 2, 3, 60, 1024}[round % 5], choices);
            Simulator simulator(scenario);
            Pruner pruner(scenario, simulator.layers());
            pruner.prepare(choices);
            // A strategy that has only itself to beat must come through every one of the lower bounds.
            Frontier frontier(run.peakMemoryBytes.value(), 1);
            Run itself = run;
            itself.details.value().fits = true;
            itself.peakMemoryBytes = 0;
            frontier.add(itself);
            PruneCounts closed;
            const std::vector<Prospect> open = prospects.sift(frontier, &Prospect::schedules, closed);
            QVERIFY2(pruner.openCandidates(open, frontier, closed).size() == 1,
                     qPrintable(QString("round %1, %2: %3")
                                    .arg(round)
                                    .arg(closed[PruneVerdict::Dominated] > 0 ? "time" : "memory",
                                         describeInFull(run).c_str())));
            ++schedules[scheduleOf(strategy)];
        }
        for (const Schedule schedule : allOf<Schedule>())
            QVERIFY2(schedules[schedule] >= 10, keyOf(schedule).data());
    }

    void randomSearchesFindWhatExhaustiveOnesDo()
    {
        std::mt19937 random(4);
        Compared sum;
        for (int round = 0; round < roundsOf(24) && !QTest::currentTestFailed(); ++round) {
            Scenario scenario = randomPrunedScenario(random);
            while (!boundsHoldFor(scenario) || !boundsHoldFor(scenario.stack) || hasClassStrategies(scenario))
                scenario = randomPrunedScenario(random);
            scaleTo(scenario.cluster, std::array{4, 6, 8, 12}[random() % 4]);
            scenario.workload.globalBatch = std::array{6, 8, 12}[random() % 3];
            scenario.cluster.groups.front().device.memoryBytes = std::array{2, 8, 20, 80}[random() % 4] * bytesPerGiB;
            scenario.cluster.groups.front().hostMemoryBytes = std::array{0, 4, 64}[random() % 3] * bytesPerGiB;
            SearchSpace space;
            space.offer = round % 4 == 3 ? Offer::Startable : Offer::Unlabelled;
            space.allowed[SettingId::MicroBatch] = Allowed({{1, 2}});
            space.allowed[SettingId::Ep] = Allowed({{1, 2}});
            space.allowed[SettingId::Offload] = Allowed::oneOf(0, 1 + static_cast<int>(random() % 7));
            space.allowed[random() % 2 == 0 ? SettingId::ShardGroup : SettingId::RecomputeLayers] = Allowed({{0, 2}});
            SearchOptions options{.headroom = round % 3 == 0 ? 0.2 : 0, .ranked = 1 + random() % 10};
            if (round % 5 >= 3)
                options.objective = round % 5 == 3 ? Objective::Throughput : Objective::Memory;
            compareWithExhaustive(scenario, space, options, sum);
        }
        QVERIFY(sum.pruned > 100'000 && sum.withNoFit > 0);
    }

    void aWholeSpaceOfARealModelGivesTheSame()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 16, 1, 1, 16, 8192);
        scenario.stack = stackPreset("megatron-core");
        Compared sum;
        for (const Offer offer : {Offer::Startable, Offer::Unlabelled}) {
            SearchSpace space;
            space.offer = offer;
            compareWithExhaustive(scenario, space, {}, sum);
        }
        QVERIFY(sum.pruned > 100'000);
    }

    void aSearchForOneTrainerGivesTheSame()
    {
        for (const Trainer trainer :
             {Trainer::Megatron, Trainer::DeepSpeed, Trainer::Torchtitan, Trainer::TorchtitanToml}) {
            for (const char* model : {"llama-3.1-8b", "mixtral-8x7b"}) {
                Scenario scenario = scenarioOf(model, 8, 1, 1, 8, 2048);
                scenario.model.layers.front().repeat = 6;
                SearchSpace space;
                space.trainer = trainer;
                Compared sum;
                compareWithExhaustive(scenario, space, {}, sum);
            }
        }
    }

    void mixedNodesAndSeveralSettingsGiveTheSame()
    {
        Scenario scenario = scenarioOf("gpt2", 8, 1, 1, 8, 1024);
        SearchSpace space;
        space.allowed[SettingId::Offload] = Allowed::oneOf(0, 2);
        space.allowed[SettingId::MicroBatch] = Allowed({{1, 2}});
        SearchSpace several = space;
        several.allowed[SettingId::Gpus] = Allowed::oneOf(2, 6);
        several.allowed[SettingId::GlobalBatch] = Allowed::oneOf(6, 24);
        Compared sum;
        compareWithExhaustive(scenario, several, {}, sum);

        Cluster older = clusterPreset("dgx-a100");
        scaleTo(older, 8);
        scenario.cluster.groups.push_back(older.groups.front());
        scenario.cluster.groups.back().device.memoryBytes = 3 * bytesPerGiB;
        space.allowed[SettingId::StagePlans] = Allowed::oneOf(StagePlans::Uniform);
        space.allowed[SettingId::Cp] = Allowed({{1, 16}});
        space.allowed[SettingId::ActivationBits] = Allowed::oneOf(0, 4);
        compareWithExhaustive(scenario, space, {}, sum);
        QVERIFY(sum.pruned > 10'000);
    }

    void profiledLayersGiveTheSame()
    {
        const Scratch scratch;
        Scenario scenario = scenarioOf("gpt2", 1, 1, 1, 24, 1024);
        scenario.model = std::get<Model>(readInput(writeProfiles(scratch)).contents);
        scenario.cluster = clusterPreset("dgx-a100");
        scaleTo(scenario.cluster, 12);
        Compared sum;
        compareWithExhaustive(scenario, {}, {.ranked = 3}, sum);
        QVERIFY(sum.pruned > 100);
    }
};

SHARDSCOPE_SUITE(PruningTest)

} // namespace
} // namespace shardscope::test

#include "core/base/ranges.h"
#include "pruning_test.moc"
