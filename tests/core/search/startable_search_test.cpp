#include "core/explore/advice.h"
#include "core/explore/upgrades.h"
#include "core/presets/presets.h"
#include "core/search/search.h"
#include "core/trainers/trainer_rules.h"
#include "tests/support/fixtures.h"
#include "tests/support/starters.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

class StartableSearchTest : public QObject {
    Q_OBJECT

    static Scenario smallCase()
    {
        Scenario scenario = scenarioOf("llama-2-13b", 8, 1, 1, 16, 4096);
        scenario.stack = stackPreset(defaultStackName);
        return scenario;
    }

    static SearchSpace smallSpace()
    {
        SearchSpace space;
        space.trainerStacks = trainerStacksFor(smallCase());
        space.allowed[SettingId::Cp] = Allowed::oneOf(1).asDefault();
        space.allowed[SettingId::Chunks] = Allowed::oneOf(1, 2).asDefault();
        return space;
    }

    static std::vector<Run> fitting(const Scenario& scenario, const SearchSpace& space,
                                    Coverage coverage = Coverage::Best)
    {
        std::vector<Run> runs = search(scenario, space, {.coverage = coverage}).table.runs;
        std::erase_if(runs, [](const Run& run) { return run.overflows(); });
        std::ranges::sort(runs, {}, &Run::stepSeconds);
        return runs;
    }

    static bool quantizes(const Run& run) { return run.details->options->activationBits > 0; }

private Q_SLOTS:
    void theScenarioThatTheWindowOpensWithCanBeStarted()
    {
        QVERIFY(startersOf(exampleScenario()).contains(Trainer::Megatron));
    }
    void theDefaultStackOfAnEarlierFitStillGivesWayToATrainers()
    {
        Scenario scenario = smallCase();
        scenario.stack = Stack{.source = {},
                               .frameworks = {},
                               .hostSecondsPerKernel = 1e-4,
                               .hostSecondsPerExpert = 2.23e-5,
                               .hostSecondsPerPass = 1e-3,
                               .hostSecondsPerStep = 0.0133,
                               .logitCopies = 2,
                               .groupBufferBytes = 4.68e8,
                               .allocatorOverhead = 0.08};
        QVERIFY(stackFor(scenario, Trainer::Megatron) == stackPreset("megatron-core"));
        scenario.stack.reserveBytes = 8 * bytesPerGiB;
        QVERIFY(stackFor(scenario, Trainer::Megatron) == scenario.stack);
    }
    void theDefaultIsTheBestThatATrainerCanStart()
    {
        const std::vector<Run> found = fitting(smallCase(), smallSpace());
        for (std::size_t row = 0; row < found.size(); row += found.size() / 100 + 1) {
            QVERIFY(!found[row].details->trainers.empty() && !quantizes(found[row]));
            QVERIFY(found[row].details->trainers == startersOf(withRun(smallCase(), found[row])));
        }

        SearchSpace whole = smallSpace();
        whole.offer = Offer::Any;
        const std::vector<Run> all = fitting(smallCase(), whole, Coverage::Exhaustive);
        QVERIFY(std::ranges::any_of(all, quantizes));
        const auto best =
            std::ranges::find_if(all, [](const Run& run) { return !startersOf(withRun(smallCase(), run)).empty(); });
        QCOMPARE(found.front().stepSeconds, best->stepSeconds);
    }

    void aLimitGetsTheOptionThatItNames()
    {
        const auto limitedTo = [](std::initializer_list<std::pair<SettingId, const char*>> limits) {
            SearchSpace space = smallSpace();
            for (const auto& [dimension, text] : limits)
                space.allowed[dimension] = parseAllowed(dimension, text, {});
            return fitting(smallCase(), space);
        };
        const auto runs = [](Schedule schedule) {
            return [schedule](const Run& run) { return run.pp > 1 && run.details->options->schedule == schedule; };
        };
        QVERIFY(std::ranges::any_of(limitedTo({{SettingId::ActivationBits, "0,8"}}), quantizes));
        QVERIFY(std::ranges::any_of(limitedTo({{SettingId::Schedule, "1f1b,zb-h1"}}), runs(Schedule::ZbH1)));
        // Each of these two is some trainer's, but none has both.
        QVERIFY(std::ranges::any_of(limitedTo({{SettingId::Schedule, "1f1b,zb-v"}, {SettingId::Zero, "1"}}),
                                    runs(Schedule::ZbV)));
        QVERIFY(std::ranges::none_of(limitedTo({{SettingId::Zero, "1"}}), runs(Schedule::ZbV)));
    }

    void whatNoTrainerCoversKeepsItsSchedulesButNotQuantizing()
    {
        Scenario tuned = smallCase();
        tuned.workload.mode = Mode::Finetune;
        tuned.workload.frozen.embedding = true;
        const std::vector<Run> runs = fitting(tuned, smallSpace());
        QVERIFY(std::ranges::none_of(runs, quantizes));
        QVERIFY(
            std::ranges::any_of(runs, [](const Run& run) { return run.details->options->schedule == Schedule::ZbH1; }));

        Scenario distir = smallCase();
        distir.stack = stackPreset("distir");
        QVERIFY(suitedTo(distir, {}).allowed[SettingId::ActivationBits].contains(8));
    }

    void adviceAndWhatIfOfferOnlyWhatStarts()
    {
        const std::vector<Suggestion> advice = adviceOn(exampleScenario()).suggestions;
        QVERIFY(!advice.empty());
        for (const Suggestion& suggestion : advice)
            QVERIFY(!suggestion.trainers.empty() && suggestion.trainers == startersOf(suggestion.scenario));
        QVERIFY(!startersOf(withRun(smallCase(), fastestThatFits(smallCase(), 0).value())).empty());
    }

    void countingOnlyMemoryGivesTheSameVerdict()
    {
        std::mt19937 random(19);
        for (int round = 0; round < 2000; ++round) {
            const Scenario scenario = randomScenario(random);
            if (!isValid(scenario))
                continue;
            const Totals totals = Simulator(scenario).totals();
            // Without a result, only the stages that may be fullest are counted.
            QCOMPARE(totals.peakMemoryBytes, simulateStep(scenario, Detail::TotalsOnly).peakMemoryBytes());
            for (const double headroom : {1 - totals.memoryShare * 1.001, 1 - totals.memoryShare * 0.999})
                QCOMPARE(Simulator(scenario).fits(headroom), totals.fits(headroom));
        }
    }
};

SHARDSCOPE_SUITE(StartableSearchTest)

} // namespace
} // namespace shardscope::test

#include "startable_search_test.moc"
