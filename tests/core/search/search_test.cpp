#include "core/formats/tables/run_csv.h"
#include "core/open/edits.h"
#include "core/search/summary.h"
#include "core/step/verdict.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <set>
#include <sstream>

namespace shardscope::test {
namespace {

SearchSpace spaceWith(std::initializer_list<std::pair<SettingId, const char*>> limits, SearchSpace space = {})
{
    for (const auto& [dimension, text] : limits)
        space.allowed[dimension] = parseAllowed(dimension, text, {});
    return space;
}

std::int64_t countOf(const SearchOutcome& outcome)
{
    return std::ssize(outcome.table.runs) + outcome.rejected.tooLarge + outcome.rejected.dominated;
}

/// Two strategies are the same if these are.
std::pair<std::string, double> identityOf(const Run& run)
{
    return {describeInFull(run), run.stepSeconds.value()};
}

class SearchTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theGridHasEveryValidChoice()
    {
        // Twelve layers and twelve heads on 24 GPUs, counted by trying every number.
        const SearchOutcome outcome = searchGrid(scenarioOf("gpt2", 24, 1, 1, 48, 128));
        std::size_t valid = 0;
        for (int code = 0; code < 24 * 24 * 48; ++code) {
            const int tp = code % 24 + 1;
            const int pp = code / 24 % 24 + 1;
            const int microBatch = code / (24 * 24) + 1;
            valid += 24 % (tp * pp) == 0 && 12 % tp == 0 && pp <= 12 && 48 % (24 / (tp * pp) * microBatch) == 0 ? 1 : 0;
        }
        QCOMPARE(outcome.table.runs.size(), valid);
        // pp 24 leaves dp 1, and 48 has ten divisors.
        QCOMPARE(outcome.rejected.broken[Rule::EnoughLayers], 10);
    }

    void theSpaceHasEveryValidCombinationOnce()
    {
        Scenario scenario = scenarioOf("mixtral-8x7b", 6, 1, 1, 12, 96);
        scenario.model.layers.front().repeat = 6;
        SearchSpace space =
            spaceWith({{SettingId::Recompute, "none"}, {SettingId::ActivationBits, "0"}, {SettingId::Offload, "none"}});
        space.offer = Offer::Any;
        std::set<std::pair<std::string, double>> expected;
        // Each setting is a digit of the code.
        for (int code = 0; code < 6 * 6 * 6 * 2 * 12 * 8 * 3 * 2 * 3 * 4 * 2; ++code) {
            int rest = code;
            const auto digit = [&rest](int base) { return std::exchange(rest, rest / base) % base; };
            Strategy& strategy = scenario.strategy;
            for (int* degree : {&strategy.tp, &strategy.pp, &strategy.cp})
                *degree = digit(6) + 1;
            if (6 % (strategy.tp * strategy.pp * strategy.cp) != 0)
                continue;
            strategy.dp = 6 / (strategy.tp * strategy.pp * strategy.cp);
            strategy.ep = digit(2) + 1;
            strategy.microBatch = digit(12) + 1;
            strategy.schedule = static_cast<Schedule>(digit(8));
            strategy.chunks = digit(3) + 2;
            strategy.sequenceParallel = digit(2) == 1;
            strategy.contextMethod = static_cast<ContextMethod>(digit(3));
            strategy.zero = static_cast<Zero>(digit(4));
            strategy.overlapsExperts = digit(2) == 1;
            const bool hasIdleSetting = (strategy.pp == 1 && strategy.schedule != Schedule::OneForwardOneBackward &&
                                         (strategy.schedule != Schedule::GPipe || microBatchCount(scenario) == 1)) ||
                                        (strategy.schedule != Schedule::Interleaved && strategy.chunks != 2) ||
                                        (strategy.tp == 1 && strategy.sequenceParallel) ||
                                        (strategy.overlapsExperts && !pairsForExperts(strategy)) ||
                                        (strategy.cp == 1 && strategy.contextMethod != ContextMethod::Ring) ||
                                        (strategy.dp * strategy.cp == 1 && strategy.zero != Zero::Off);
            if (!hasIdleSetting && isValid(scenario))
                expected.insert(identityOf(runOf(simulateStep(scenario, Detail::TotalsOnly))));
        }
        const std::vector<Run> runs = search(scenario, space, {.coverage = Coverage::Exhaustive}).table.runs;
        std::set<std::pair<std::string, double>> found;
        std::ranges::transform(runs, std::inserter(found, found.end()), identityOf);
        QVERIFY(expected.size() > 500);
        QCOMPARE(runs.size(), expected.size());
        QVERIFY(found == expected);
        QCOMPARE(countOf(search(scenario, space)), std::ssize(expected));
    }

    void everyNumberIsTheSimulatorsOwnOnAnyNumberOfThreads()
    {
        const Scenario scenario = scenarioOf("llama-3.1-8b", 12, 1, 1, 24, 2048);
        const SearchOutcome alone = search(scenario, {}, {.threads = 1});
        QVERIFY(alone.isComplete && alone.rejected.dominated > std::ssize(alone.table.runs));
        for (const int threads : {2, 7}) {
            const SearchOutcome together = search(scenario, {}, {.threads = threads});
            QVERIFY(together.table == alone.table);
            QVERIFY(together.rejected == alone.rejected);
        }
        for (const Run& run : alone.table.runs)
            QCOMPARE(runOf(simulateStep(withRun(scenario, run))), run);
    }

    void fixedValuesStayFixed()
    {
        const SearchSpace space = spaceWith({{SettingId::Tp, "2"}, {SettingId::MicroBatches, "4"}}, gridAround({}));
        const std::vector<Run> runs = search(scenarioOf("gpt2", 8, 1, 1, 32, 128), space).table.runs;
        QCOMPARE(runs.size(), 3U);
        for (const Run& run : runs)
            QVERIFY(run.tp == 2 && run.microBatches == 4 && run.microBatch() == 8 / run.dp);
    }

    void boundsAndRangesOfSettingsAreKept()
    {
        const SearchSpace space = spaceWith({{SettingId::Gpus, "4..12:4"},
                                             {SettingId::GlobalBatch, "12..24"},
                                             {SettingId::Tp, "2..3"},
                                             {SettingId::Schedule, "zb-v,gpipe"},
                                             {SettingId::Pp, "2.."}});
        std::set<std::pair<std::int64_t, int>> settings;
        std::set<int> tps;
        for (const Run& run : search(scenarioOf("gpt2", 1, 1, 1, 1, 96), space).table.runs) {
            settings.emplace(run.gpus(), run.globalBatch);
            tps.insert(run.tp);
            const Schedule schedule = run.details.value().options->schedule;
            QVERIFY(run.pp >= 2 && (schedule == Schedule::ZbV || schedule == Schedule::GPipe));
        }
        QVERIFY((settings == decltype(settings){{4, 12}, {4, 24}, {8, 12}, {8, 24}, {12, 12}, {12, 24}}));
        QVERIFY((tps == std::set{2, 3}));
    }

    void limitsAreReadOrRefused()
    {
        using enum SettingId;
        const auto values = [](SettingId dimension, const char* text) {
            return parseAllowed(dimension, text, {}).between(1, 9);
        };
        QCOMPARE(values(Tp, " 2, 5..7 "), (std::vector{2, 5, 6, 7}));
        QCOMPARE(values(Tp, "..3"), (std::vector{1, 2, 3}));
        QCOMPARE(values(Gpus, "2..24"), (std::vector{2, 4, 8, 16, 24}));
        QCOMPARE(values(Offload, "weights,activations/optimizer"), (std::vector{2, 5}));
        QVERIFY(parseAllowed(Tp, "ANY", {}).isAny());
        QCOMPARE(parseAllowed(Schedule, "any", {}), Allowed({{0, 9}}));
        VERIFY_CONTAINS(errorOf([] { parseAllowed(Tp, "8..2", "--tp"); }), "--tp: \"8..2\" holds no value");
        VERIFY_CONTAINS(errorOf([] { parseAllowed(Tp, "2.5", {}); }), "not a whole number");
        VERIFY_CONTAINS(errorOf([] { parseAllowed(Gpus, "8..", {}); }), "lacks an end");
        VERIFY_CONTAINS(errorOf([] { parseAllowed(Gpus, "1..9999:1", {}); }), "more than 256 values");
        VERIFY_CONTAINS(errorOf([] { parseAllowed(Schedule, "zb", {}); }), "gpipe, 1f1b");
        QCOMPARE(parseAmount("1.5T", {}), 1.5e12);
        QCOMPARE(parseHeadroom("10 %", {}), 0.1);
        VERIFY_CONTAINS(errorOf([] { parseHeadroom("0.1", {}); }), "Write 10% or 0.1%");
    }

    void aStoppedSearchKeepsWhatItFound()
    {
        const Scenario scenario = scenarioOf("gpt2", 12, 1, 1, 48, 128);
        const std::vector<Run> whole = search(scenario, {}).table.runs;
        std::stop_source stop;
        std::size_t seen = 0;
        const auto progressed = [&](const SearchOutcome& soFar, double done) {
            seen = soFar.table.runs.size();
            if (done > 0.3)
                stop.request_stop();
        };
        const SearchOutcome outcome = search(scenario, {}, {.threads = 1}, {progressed, stop.get_token()});
        const std::vector<Run>& kept = outcome.table.runs;
        QVERIFY(!outcome.isComplete && !kept.empty() && kept.size() < whole.size());
        QCOMPARE(kept.size(), seen);
        QVERIFY(std::equal(kept.begin(), kept.end(), whole.begin()));
    }

    void aSavedRunLoadsAsItWasOrSaysOtherwise()
    {
        Scenario scenario = scenarioOf("gpt2", 2, 1, 2, 4, 128);
        SearchSpace space = spaceWith({{SettingId::Pp, "2"}}, gridAround({}));
        space.layersPerStage = {9, 3};
        std::ostringstream csv;
        writeRunCsv(csv, search(scenario, space).table);
        const Run run = std::get<RunTable>(inputOf(csv.str()).contents).runs.front();
        Warnings notes;
        QCOMPARE(withImportedRun(scenario, run, notes).strategy.layersPerStage, space.layersPerStage);
        QVERIFY(notes.empty());
        scenario.workload.precision = Precision::Fp32;
        withImportedRun(scenario, run, notes);
        VERIFY_CONTAINS(QString::fromStdString(notes.at(0)), "from another setting");
    }

    void headroomDecidesWhatFits()
    {
        const Scenario scenario = scenarioOf("llama-3.1-8b", 8, 1, 1, 16, 4096);
        const RunTable table =
            search(scenario, gridAround({}), {.coverage = Coverage::Exhaustive, .headroom = 0.5}).table;
        const double half = scenario.cluster.groups.front().device.memoryBytes / 2;
        for (const Run& run : table.runs)
            QCOMPARE(run.overflows(), run.peakMemoryBytes > half);
        QVERIFY(std::ranges::any_of(table.runs,
                                    [&](const Run& run) { return run.overflows() && run.peakMemoryBytes < 2 * half; }));
    }

    void whatIsOffloadedMustFitInTheHost()
    {
        // 124 million parameters have 1.5 GB of optimizer state. Two GPUs that do not split it offload that twice.
        Scenario scenario = scenarioOf("gpt2", 2, 1, 1, 2, 128);
        scenario.strategy.offload.optimizer = true;
        scenario.cluster.groups.front().hostMemoryBytes = 2.5e9;
        const Result result = simulateStep(scenario);
        QVERIFY(!result.fits());
        VERIFY_CONTAINS(QString::fromStdString(verdictOn(result, breakdownOf(result, 0))),
                        "more is offloaded than the host holds");
        const SearchOutcome outcome = searchGrid(scenario);
        QCOMPARE(outcome.rejected.tooLargeForHost, 1);
        QCOMPARE(outcome.table.runs.size(), 4U);
    }

    void whenNothingFitsItSaysWhatWould()
    {
        // 70.6e9 parameters of 18 bytes are 1,270 GB, and 16 GPUs hold 1,374 GB before any activation.
        const Scenario scenario = scenarioOf("llama-3.1-70b", 4, 1, 1, 48, 4096);
        const SearchSpace space = spaceWith({{SettingId::Offload, "none"}, {SettingId::Cp, "1"}});
        const SearchOutcome outcome = search(scenario, space);
        SearchSummary summary = summarise(outcome, Objective::Throughput, 1);
        lookForMoreGpus(summary, outcome, scenario, space, {}, {});
        QVERIFY(summary.findings.best.empty());
        const Run more = summary.fitOnMoreGpus.value();
        QVERIFY(more.gpus() == 16 || more.gpus() == 24);
        QVERIFY(simulateStep(withRun(scenario, more)).fits());
        const std::string fewer = std::to_string(more.gpus() - 8);
        QVERIFY(bestFirst(search(scenario, spaceWith({{SettingId::Gpus, fewer.c_str()}}, space)).table.runs).empty());
        VERIFY_CONTAINS(QString::fromStdString(describeNoFit(outcome.table, summary)),
                        QString("%1 GPUs would do").arg(more.gpus()));
    }
};

SHARDSCOPE_SUITE(SearchTest)

} // namespace
} // namespace shardscope::test

#include "search_test.moc"
