#include "core/engine/shares.h"
#include "core/formats/tables/run_csv.h"
#include "core/presets/preset_nodes.h"
#include "core/presets/presets.h"
#include "core/runs/ranking.h"
#include "core/search/stages/partition.h"
#include "core/search/summary.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <cmath>
#include <sstream>

namespace shardscope::test {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// Every way to write `total` as `parts` numbers of at least `least`.
std::vector<std::vector<int>> compositionsOf(int total, int parts, int least = 1)
{
    std::vector<std::vector<int>> all{{}};
    for (int part = 0; part < parts; ++part) {
        std::vector<std::vector<int>> longer;
        for (const std::vector<int>& begun : all) {
            const int left = total - std::accumulate(begun.begin(), begun.end(), 0);
            for (int size = part + 1 == parts ? std::max(left, least) : least; size <= left; ++size)
                longer.emplace_back(begun).push_back(size);
        }
        all = std::move(longer);
    }
    return all;
}

/// Every way to pick one of each.
template <class Item>
std::vector<std::vector<Item>> productOf(const std::vector<std::vector<Item>>& choices)
{
    std::vector<std::vector<Item>> all{{}};
    for (const std::vector<Item>& items : choices) {
        std::vector<std::vector<Item>> longer;
        for (const std::vector<Item>& begun : all) {
            for (const Item& item : items)
                longer.emplace_back(begun).push_back(item);
        }
        all = std::move(longer);
    }
    return all;
}

PartitionProblem randomProblem(std::mt19937& random)
{
    const auto between = [&](double least, double most) { return std::uniform_real_distribution(least, most)(random); };
    PartitionProblem problem;
    problem.lastCut = 2 + static_cast<int>(random() % 4);
    problem.microBatches = 1 << (random() % 5);
    problem.heldForEachStage = random() % 3 == 0 ? 2 : 1;
    problem.holdsAsTheFirst = random() % 2 == 0;
    problem.stageCounts = random() % 3 == 0 ? Allowed({{2, 3}}) : Allowed();
    problem.bubbleShare = random() % 2 == 0 ? 1 : 0.3;
    problem.width = 1000;
    problem.workBefore = {0};
    for (auto layers = 3 + random() % 5; layers > 0; --layers)
        problem.workBefore.push_back(problem.workBefore.back() + between(0.2, 2));
    std::vector<std::array<double, 3>> extras;
    for (int from = 0; from < problem.lastCut; ++from) {
        for (int to = from + 1; to <= problem.lastCut; ++to) {
            for (auto ways = random() % 3; ways > 0; --ways) {
                problem.spans.push_back({from, to, between(1, 3) / (to - from)});
                extras.push_back({between(0, 0.5), between(0, 2), between(2, 20)});
            }
        }
    }
    problem.loadOf = [spans = problem.spans, before = problem.workBefore, extras](int span, int first, int end) {
        const double work = before[end] - before[first];
        const auto [send, tail, room] = extras[span];
        return StageLoad{spans[span].secondsPerWork * work + send, spans[span].secondsPerWork * work * 2 / 3,
                         tail * work, room / work};
    };
    return problem;
}

/// As partition.h states it.
double estimateOf(const PartitionProblem& problem, const std::vector<int>& spans, const std::vector<int>& layers)
{
    const auto stages = static_cast<int>(spans.size());
    double total = 0;
    double slowest = 0;
    double tail = 0;
    double hidden = 0;
    for (int stage = 0, first = 0; stage < stages; first += layers[stage++]) {
        const StageLoad load = problem.loadOf(spans[stage], first, first + layers[stage]);
        if (load.mostInFlight <
            std::min<double>(problem.microBatches,
                             problem.heldForEachStage * (problem.holdsAsTheFirst ? stages : stages - stage)))
            return never;
        total += load.seconds;
        slowest = std::max(slowest, load.seconds);
        tail = std::max(tail, load.tailSeconds - hidden);
        hidden += load.backwardSeconds;
    }
    return problem.stageCounts.contains(stages)
               ? problem.microBatches * slowest + problem.bubbleShare * (total - slowest) + tail
               : never;
}

double leastByBruteForce(const PartitionProblem& problem)
{
    double least = never;
    for (int stages = 1; stages <= problem.lastCut; ++stages) {
        for (const std::vector<int>& sizes : compositionsOf(problem.lastCut, stages)) {
            std::vector<std::vector<int>> choices(stages);
            for (int stage = 0, from = 0; stage < stages; from += sizes[stage++]) {
                for (int span = 0; span < std::ssize(problem.spans); ++span) {
                    if (problem.spans[span].from == from && problem.spans[span].to == from + sizes[stage])
                        choices[stage].push_back(span);
                }
            }
            for (const std::vector<int>& spans : productOf(choices)) {
                for (const std::vector<int>& layers :
                     compositionsOf(static_cast<int>(problem.workBefore.size()) - 1, stages))
                    least = std::min(least, estimateOf(problem, spans, layers));
            }
        }
    }
    return least;
}

/// Every tp and every way to share the samples.
std::vector<StageShape> shapesOf(int devices, int samples)
{
    std::vector<StageShape> shapes;
    for (const int tp : {1, 2}) {
        for (const std::vector<int>& split :
             devices % tp == 0 ? compositionsOf(samples, devices / tp, 0) : std::vector<std::vector<int>>()) {
            StageShape& shape = shapes.emplace_back(StageShape{devices / tp, tp});
            for (const int share : split)
                append(shape.shares, {1, share});
        }
    }
    return shapes;
}

/// Of the scenario's order and micro-batch.
double fastestByBruteForce(Scenario scenario)
{
    double least = never;
    Simulator simulator(scenario);
    const int devices = deviceCount(scenario.cluster);
    for (int stages = 1; stages <= devices; ++stages) {
        for (const std::vector<int>& sizes : compositionsOf(devices, stages)) {
            std::vector<std::vector<StageShape>> choices;
            choices.reserve(sizes.size());
            for (const int size : sizes)
                choices.push_back(shapesOf(size, scenario.strategy.microBatch));
            for (const std::vector<StageShape>& shapes : productOf(choices)) {
                setStages(scenario.strategy, shapes);
                for (const std::vector<int>& layers : compositionsOf(layerCount(scenario.model), stages)) {
                    scenario.strategy.layersPerStage = layers;
                    const Totals totals = simulator.totals();
                    least = totals.fits() ? std::min(least, toSeconds(totals.stepTime)) : least;
                }
            }
        }
    }
    return least;
}

Scenario mixedScenario(std::string_view model, std::string_view groups, int globalBatch)
{
    Scenario scenario = scenarioOf(model, 1, 1, 1, globalBatch, 2048);
    scenario.cluster = clusterOfPresets(groups, {});
    return scenario;
}

class StageSearchTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void thePartitionIsTheBestOfAll()
    {
        std::mt19937 random(1);
        int feasible = 0;
        for (int trial = 0; trial < 400; ++trial) {
            const PartitionProblem problem = randomProblem(random);
            const double least = leastByBruteForce(problem);
            const std::vector<Partition> best = bestPartitions(problem, never);
            QCOMPARE(best.empty(), std::isinf(least));
            if (std::isinf(least))
                continue;
            ++feasible;
            const Partition& found = best.front();
            VERIFY_NEAR(found.seconds, least, 1e-12);
            VERIFY_NEAR(estimateOf(problem, found.spans, found.layers), least, 1e-12);
            QCOMPARE(std::accumulate(found.layers.begin(), found.layers.end(), 1), std::ssize(problem.workBefore));
            QVERIFY(bestPartitions(problem, 0.999 * least).empty());
        }
        QCOMPARE_GT(feasible, 150);
    }

    void theSharesAreTheBestOfAll()
    {
        std::mt19937 random(2);
        for (int trial = 0; trial < 200; ++trial) {
            const std::vector<ReplicaKind> kinds{{1 + static_cast<int>(random() % 2), {0}},
                                                 {1 + static_cast<int>(random() % 2), {1}}};
            const std::array each{1.0 + static_cast<double>(random() % 9), 1.0 + static_cast<double>(random() % 9)};
            const auto seconds = [&](int replica, int samples) {
                return samples == 0 ? 0 : 3 + each[replica < kinds[0].replicas ? 0 : 1] * std::pow(samples, 0.8);
            };
            const auto slowestOf = [&](const std::vector<int>& split) {
                double slowest = 0;
                for (int replica = 0; replica < std::ssize(split); ++replica)
                    slowest = std::max(slowest, seconds(replica, split[replica]));
                return slowest;
            };
            const int samples = 1 + static_cast<int>(random() % 16);
            const Shares shares = dealSamples(samples, 1, kinds, [&](const ReplicaKind& kind, int count) {
                return seconds(kind.groups[0] * kinds[0].replicas, count);
            });
            std::vector<int> dealt;
            for (const Share& share : shares)
                dealt.insert(dealt.end(), share.replicas, share.samples);
            QCOMPARE(samplesOf(shares), samples);
            QCOMPARE(slowestOf(dealt),
                     slowestOf(std::ranges::min(compositionsOf(samples, kinds[0].replicas + kinds[1].replicas, 0), {},
                                                slowestOf)));
        }
    }

    void theSearchFindsWhatSimulatingEveryPlanDoes_data()
    {
        QTest::addColumn<QString>("groups");
        QTest::addColumn<double>("smallerGiB");
        QTest::addColumn<double>("networkBytesPerS");
        for (const char* groups : {"a100:2+v100:2", "h100:2+a100:2", "h100:1+t4:2", "a100:1+v100:4"}) {
            for (const double smallerGiB : {80.0, 12.0}) {
                for (const double network : {25e9, 1e9})
                    QTest::addRow("%s, %g GiB, %g", groups, smallerGiB, network) << groups << smallerGiB << network;
            }
        }
    }

    void theSearchFindsWhatSimulatingEveryPlanDoes()
    {
        const QFETCH(QString, groups);
        const QFETCH(double, smallerGiB);
        const QFETCH(double, networkBytesPerS);
        Scenario scenario = mixedScenario("llama-2-7b", groups.toStdString(), 8);
        scenario.model.layers.front().repeat = 6;
        scenario.cluster.groups.back().device.memoryBytes = smallerGiB * bytesPerGiB;
        for (NodeGroup& group : scenario.cluster.groups)
            group.network().link.bytesPerS = networkBytesPerS;

        double least = never;
        for (const std::vector<int>& order : {std::vector<int>(), {1, 0}}) {
            for (const int samples : {1, 2, 4, 8}) {
                scenario.strategy = {.microBatch = samples, .groupOrder = order};
                least = std::min(least, fastestByBruteForce(scenario));
            }
        }
        SearchSpace space;
        space.allowed[SettingId::Schedule] = Allowed::oneOf(Schedule::OneForwardOneBackward);
        space.allowed[SettingId::Tp] = Allowed({{1, 2}});
        for (const SettingId dimension : {SettingId::Zero, SettingId::Recompute, SettingId::SequenceParallel})
            space.allowed[dimension] = Allowed::oneOf(0);
        const std::vector<Run> runs = search(scenario, space).table.runs;
        VERIFY_NEAR(runs[bestFirst(runs).at(0)].stepSeconds.value_or(0), least, 0.01);
    }

    void noLayerOrSampleIsLost()
    {
        const Scenario scenario = mixedScenario("llama-2-7b", "h100:8+a100:12+v100-16gb:4", 60);
        const SearchOutcome outcome = search(scenario, {}, {.headroom = 0.1});
        int checked = 0;
        for (const Run& run : outcome.table.runs) {
            if (!run.hasPerStageDegrees())
                continue;
            const Result result = simulateStep(withRun(scenario, run), Detail::TotalsOnly);
            QCOMPARE(toSeconds(result.stepTime()), run.stepSeconds);
            QCOMPARE(std::accumulate(result.split.begin(), result.split.end(), 0), 32);
            std::vector<int> samples(run.pp);
            for (const StageSummary& device : result.devices) {
                samples[device.stage] += device.gpus * device.microBatch * result.plan.microBatches;
                QVERIFY(run.overflows() || device.memory.total() <= 0.9 * device.capacityBytes);
            }
            for (const StageSummary& stage : result.stages)
                QCOMPARE(samples[stage.stage], 60 * stage.tp);
            ++checked;
        }
        QCOMPARE_GT(checked, 100);
    }

    void theGainIsOverTheBestUniformPlan()
    {
        const Scenario scenario = mixedScenario("llama-2-7b", "h100:8+a100:16", 96);
        SearchSpace uniform;
        uniform.allowed[SettingId::StagePlans] = Allowed::oneOf(StagePlans::Uniform);
        const std::vector<Run> plain = search(scenario, uniform).table.runs;
        QVERIFY(std::ranges::none_of(plain, &Run::hasPerStageDegrees));

        const SearchOutcome outcome = search(scenario, {}, {.threads = 1});
        QVERIFY(outcome.table == search(scenario, {}, {.threads = 3}).table);
        const Findings findings = findingsOf(outcome.table.runs, Objective::Throughput, 1);
        const double gain = plain[bestFirst(plain).at(0)].stepSeconds.value_or(0) /
                            outcome.table.runs[findings.best.at(0)].stepSeconds.value_or(1);
        VERIFY_NEAR(gainOverUniform(outcome.table.runs, findings).value_or(0), gain, 1e-9);
        // Evenly loaded, 24 GPUs go at an A100's pace; an H100 does the work of two to three.
        QVERIFY(gain > 1.2 && gain < (16 + 8 * 3.2) / 24);

        std::ostringstream csv;
        writeRunCsv(csv, outcome.table);
        QVERIFY(std::get<RunTable>(inputOf(csv.str()).contents).runs == outcome.table.runs);
    }

    void expertsGetLayersByTheirDevices()
    {
        const Scenario scenario = mixedScenario("mixtral-8x7b", "h100:16+a100:16", 128);
        SearchSpace space;
        space.allowed[SettingId::Ep] = Allowed::oneOf(8);
        const std::vector<Run> runs = search(scenario, space).table.runs;
        const Findings findings = findingsOf(runs, Objective::Throughput, 1);
        QCOMPARE_GT(gainOverUniform(runs, findings).value_or(0), 1.2);
        const Result best = simulateStep(withRun(scenario, runs[findings.best.at(0)]), Detail::TotalsOnly);
        QCOMPARE_GT(best.stages.front().layers, best.stages.back().layers);
    }

    void limitsHoldForEveryStage()
    {
        SearchSpace space;
        space.allowed[SettingId::StagePlans] = Allowed::oneOf(StagePlans::Own);
        space.allowed[SettingId::Pp] = Allowed::oneOf(3);
        space.allowed[SettingId::Tp] = Allowed::oneOf(2);
        space.allowed[SettingId::MicroBatches] = Allowed::oneOf(12);
        space.allowed[SettingId::Zero] = Allowed::oneOf(2);
        const std::vector<Run> runs = search(mixedScenario("llama-2-7b", "h100:8+a100:16", 96), space).table.runs;
        QVERIFY(std::ranges::any_of(runs, &Run::hasPerStageDegrees));
        for (const Run& run : runs) {
            const Strategy options = *run.details.value_or(RunDetails()).options;
            QCOMPARE(std::ranges::count(options.stages, 2, &StageShape::tp), std::ssize(options.stages));
            QVERIFY(run.tp == 2 && run.pp == 3 && run.microBatches == 12 && options.zero == Zero::Gradients);
        }
    }

    void everyDistinctOrderIsTried()
    {
        QCOMPARE(ordersOf(clusterOfPresets("h100+a100+v100+t4", {})).size(), 24U);
        QCOMPARE(ordersOf(clusterOfPresets("a100+t4+a100", {})).size(), 3U);
    }
};

SHARDSCOPE_SUITE(StageSearchTest)

} // namespace
} // namespace shardscope::test

#include "stage_search_test.moc"
