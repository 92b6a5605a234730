#include "core/explore/advice.h"
#include "core/explore/comparison.h"
#include "core/explore/knob_sweep.h"
#include "core/explore/upgrades.h"
#include "core/open/edits.h"
#include "core/presets/presets.h"
#include "core/settings/differences.h"
#include "tests/support/fixtures.h"
#include "tests/support/starters.h"
#include "tests/support/suite.h"

#include <QTest>

#include <set>
#include <sstream>

namespace shardscope::test {
namespace {

Scenario pipeline(Schedule schedule = Schedule::OneForwardOneBackward)
{
    Scenario scenario = scenarioOf("llama-3.1-8b", 2, 2, 4, 16, 1024);
    scenario.strategy.schedule = schedule;
    return scenario;
}

double secondsOf(const Scenario& scenario)
{
    return toSeconds(simulateStep(scenario, Detail::TotalsOnly).stepTime());
}

QStringList listOf(const std::vector<std::string>& texts)
{
    QStringList list;
    for (const std::string& text : texts)
        list << QString::fromStdString(text);
    return list;
}

/// The least step time of those that fit and start, over the choices of one setting, with dp making up for a degree.
double fastestSingleChange(const Scenario& scenario)
{
    double fastest = std::numeric_limits<double>::infinity();
    const auto consider = [&](const Strategy& strategy) {
        Scenario changed = scenario;
        changed.strategy = strategy;
        if (isValid(changed) && simulateStep(changed, Detail::TotalsOnly).fits() && !startersOf(changed).empty())
            fastest = std::min(fastest, secondsOf(changed));
    };
    const Strategy& now = scenario.strategy;
    const auto vary = [&](auto member, const auto& values) {
        for (const auto value : values) {
            Strategy strategy = now;
            strategy.*member = value;
            strategy.dp = std::max(1, deviceCount(scenario.cluster) / (strategy.tp * strategy.pp * strategy.cp));
            consider(strategy);
        }
    };
    for (const auto count : {&Strategy::tp, &Strategy::pp, &Strategy::cp, &Strategy::ep, &Strategy::microBatch})
        vary(count, std::array{1, 2, 4, 8, 16});
    for (const auto choice : {&Strategy::sequenceParallel, &Strategy::balanceStages})
        vary(choice, std::array{false, true});
    vary(&Strategy::schedule, allOf<Schedule>());
    vary(&Strategy::zero, allOf<Zero>());
    vary(&Strategy::recompute, allOf<Recompute>());
    return fastest;
}

class ExploreTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void adviceIsAsGoodAsAnySingleChange()
    {
        Scenario experts = scenarioOf("mixtral-8x7b", 4, 4, 2, 16, 1024);
        experts.strategy.zero = Zero::Weights;
        for (const Scenario& scenario : {pipeline(Schedule::GPipe), scenarioOf("gpt2", 2, 4, 1, 16, 1024), experts}) {
            const std::vector<Suggestion> advice = adviceOn(scenario).suggestions;
            QVERIFY(!advice.empty() && advice.size() <= 3);
            QVERIFY(secondsOf(advice.front().scenario) <= fastestSingleChange(scenario));
            double before = 0;
            for (const Suggestion& suggestion : advice) {
                const double seconds = secondsOf(suggestion.scenario);
                QVERIFY(simulateStep(suggestion.scenario).fits() && seconds < secondsOf(scenario));
                QVERIFY(std::exchange(before, seconds) <= seconds);
                QCOMPARE(toSeconds(suggestion.totals.stepTime), seconds);
                QCOMPARE(suggestion.effect.c_str(),
                         QString::asprintf("+%.1f%%", 100 * (secondsOf(scenario) / seconds - 1)));
            }
        }
    }

    void adviceKeepsTheJobAndTheRules()
    {
        std::mt19937 random(8);
        for (int left = 25; left > 0;) {
            const Scenario scenario = randomScenario(random);
            if (!isValid(scenario))
                continue;
            --left;
            const std::vector<Suggestion> advice = adviceOn(scenario).suggestions;
            QVERIFY(advice.size() <= 3);
            for (const Suggestion& suggestion : advice) {
                Scenario same = suggestion.scenario;
                QCOMPARE(simulateStep(same).stepTime(), suggestion.totals.stepTime);
                QVERIFY(!suggestion.change.empty() &&
                        std::ranges::count(advice, suggestion.change, &Suggestion::change) == 1);
                same.strategy = scenario.strategy;
                QVERIFY(same == scenario);
            }
        }
    }

    void adviceOnWhatDoesNotFit()
    {
        // 16 bytes for each of 8 billion parameters are too many for one GPU, but not for eight.
        const Scenario tooLarge = scenarioOf("llama-3.1-8b", 8, 1, 1, 16, 1024);
        std::vector<Suggestion> advice = adviceOn(tooLarge).suggestions;
        QCOMPARE(advice.size(), 3U);
        QVERIFY(secondsOf(advice.front().scenario) <= fastestSingleChange(tooLarge));
        for (const Suggestion& suggestion : advice)
            QVERIFY(simulateStep(suggestion.scenario).fits() && suggestion.effect.starts_with("fits, "));

        const Scenario hopeless = scenarioOf("gpt3-175b", 8, 1, 1, 8, 1024);
        advice = adviceOn(hopeless).suggestions;
        QVERIFY(!advice.empty());
        for (const Suggestion& suggestion : advice) {
            const double bytes = simulateStep(suggestion.scenario).peakMemoryBytes();
            QVERIFY(bytes < simulateStep(hopeless).peakMemoryBytes());
            QCOMPARE(suggestion.effect, "down to " + formatBytes(bytes));
        }
        const std::stop_source stop;
        stop.request_stop();
        QVERIFY(adviceOn(tooLarge, stop.get_token()).suggestions.empty());
    }

    void aPlanThatCannotStartDoesNotPassForTheBest()
    {
        Scenario tuned = exampleScenario();
        tuned.workload.mode = Mode::Finetune;
        tuned.workload.loraRank = 16;
        VERIFY_CONTAINS(adviceOn(tuned).whyNone.c_str(), "No trainer can start this plan (TRL: ");

        Scenario tight = exampleScenario();
        tight.strategy.dp = 8;
        tight.strategy.pp = 2;
        Scenario asRun = tight;
        asRun.stack = stackFor(tight, Trainer::Megatron);
        QVERIFY(simulateStep(tight).fits() && !simulateStep(asRun).fits());
        QCOMPARE(adviceOn(tight).whyNone, "Under Megatron-LM this plan needs " +
                                              formatBytes(simulateStep(asRun).peakMemoryBytes()) +
                                              ", and does not fit.");
    }

    void anUpgradeMultipliesOneFigure()
    {
        const Scenario scenario = pipeline();
        QStringList figures;
        for (const Upgrade part : allOf<Upgrade>()) {
            const Scenario better = upgraded(scenario, part, 2);
            figures << QString::fromStdString(describeFigure(better, part));
            for (const Upgrade other : allOf<Upgrade>())
                QCOMPARE(describeFigure(better, other) != describeFigure(scenario, other), other == part);
            QCOMPARE(secondsOf(better) < secondsOf(scenario), part != Upgrade::MemorySize);
            QVERIFY(upgraded(better, part, 0.5) == scenario);
        }
        QCOMPARE(figures, QStringList({"100 GB/s", "900 GB/s", "1.98 PFLOP/s", "6.70 TB/s", "158 GiB"}));
    }

    void measuredLinksAndLayersAreUpgradedToo()
    {
        Scenario scenario = pipeline();
        scenario.model = std::get<Model>(readInput(writeProfiles(Scratch())).contents);

        scenario.cluster.groups[0].collectiveFits = {
            {Traffic::AllReduce, 8, 1, 0, 3e11}, {Traffic::AllReduce, 16, 2, 0, 1e11}, allReduceFit(2, 4e-11, 1e-5)};
        const NodeGroup network = upgraded(scenario, Upgrade::Network, 4).cluster.groups[0];
        QCOMPARE(network.collectiveFits[0].busBytesPerS, 3e11);
        QCOMPARE(network.collectiveFits[1].busBytesPerS, 4e11);
        QCOMPARE(upgraded(scenario, Upgrade::NodeLinks, 4).cluster.groups[0].collectiveFits[2].busBytesPerS, 1e11);
        QCOMPARE(upgraded(scenario, Upgrade::ComputeRate, 3).model.profiles[0].layerSeconds[1], 0.010);
    }

    void theFastestThatFitsBeatsEverySingleChange()
    {
        const Scenario scenario = scenarioOf("llama-3.1-8b", 4, 1, 1, 8, 1024);
        const Run best = fastestThatFits(scenario, 1).value_or(Run());
        QVERIFY(!best.failed());
        const Scenario chosen = withRun(scenario, best);
        QVERIFY(simulateStep(chosen).fits() && !chosen.strategy.offload.any() && chosen.strategy.activationBits == 0);
        QVERIFY(secondsOf(chosen) <= fastestSingleChange(scenario));

        QVERIFY(!fastestThatFits(upgraded(scenario, Upgrade::MemorySize, 0.1), 1));
        const std::stop_source stop;
        stop.request_stop();
        QVERIFY(!fastestThatFits(scenario, 1, stop.get_token()));
    }

    void everyKnobReadsBackWhatItSpells()
    {
        Scenario scenario = pipeline();
        std::set<std::string> keys;
        std::set<std::string> labels;
        for (const Knob& knob : knobsOf(scenario)) {
            QVERIFY2(keys.insert(knob.key).second && labels.insert(knob.label).second, knob.key.c_str());
            const double original = knob.value();
            for (const double value : valuesWorthTrying(pipeline(), knob.key)) {
                VERIFY_NEAR(JsonNode::ofFlag(knob.key, knob.domain().spell(value)).valueIn(knob.domain()), value,
                            1e-11);
                knob.field.binding.set(value);
                QCOMPARE(knob.value(), value);
            }
            knob.field.binding.set(original);
        }
        QVERIFY(scenario == pipeline());
    }

    void knobsAreFoundByTheirKeys()
    {
        Scenario scenario = pipeline();
        QCOMPARE(knobNamed(scenario, "Micro-Batch").key, "micro_batch");
        QCOMPARE(knobNamed(scenario, "seq").value(), 1024.0);
        QCOMPARE(knobNamed(scenario, "between_nodes.bytes_per_s").domain().describe(5e10), "50 GB/s");
        QCOMPARE(errorOf([&] { knobNamed(scenario, "shedule", "--vary"); }),
                 "--vary: there is no setting \"shedule\". Did you mean schedule?");
    }

    void anotherDegreeMakesUpForAKnob()
    {
        QCOMPARE(describeDegrees(withKnob(pipeline(), "tp", 4).strategy), "dp 1 × tp 4 × pp 4");
        QCOMPARE(describeDegrees(withKnob(pipeline(), "gpus", 32).strategy), "dp 4 × tp 2 × pp 4");
        QVERIFY(withKnob(pipeline(), "chunks", 2) == pipeline(Schedule::Interleaved));
        QVERIFY(!isValid(withKnob(pipeline(), "tp", 3)));
        QCOMPARE(valuesWorthTrying(pipeline(), "micro_batch"), std::vector<double>({1, 2, 4, 8}));
    }

    void aSweepEqualsItsSimulations()
    {
        const KnobSweep sweep =
            sweepKnob({{"one", pipeline(Schedule::GPipe)}, {"other", pipeline()}}, "micro-batch", {4, 3, 1});
        QCOMPARE(listOf(sweep.valueLabels), QStringList({"1", "3", "4"}));
        QCOMPARE(sweep.lines.size(), 2U);
        for (const SweptLine& line : sweep.lines) {
            QVERIFY(!line.points[1].readings && !line.points[1].detail.empty());
            for (const std::size_t index : {0, 2}) {
                Scenario scenario = line.start.scenario;
                scenario.strategy.microBatch = index == 0 ? 1 : 4;
                const Readings readings = line.points[index].readings.value_or(Readings());
                QCOMPARE(readings.values[Metric::StepTime], secondsOf(scenario));
                QCOMPARE(readings.values[Metric::Throughput], 16 * 1024 / secondsOf(scenario));
                QCOMPARE(readings.values[Metric::Memory], simulateStep(scenario).peakMemoryBytes());
            }
        }
        std::ostringstream csv;
        writeSweepCsv(csv, sweep);
        const QStringList rows = QString::fromStdString(csv.str()).trimmed().split('\n');
        QCOMPARE(rows.size(), 7);
        QVERIFY(rows[0].startsWith("name,micro_batch,step_time_s,") && rows[2].startsWith("one,3,,"));
    }

    void startsThatGiveTheSameLineAreSweptOnce()
    {
        const std::vector<Pin> schedules{{"one", pipeline(Schedule::GPipe)}, {"other", pipeline()}};
        QCOMPARE(sweepKnob(schedules, "schedule", {0, 3}).lines.size(), 1U);
        // These meet on 2 GPUs, at tp 2, and part on 8.
        const std::vector<Pin> degrees{{"one", scenarioOf("gpt2", 1, 2, 1, 8, 128)},
                                       {"other", scenarioOf("gpt2", 1, 4, 1, 8, 128)}};
        QCOMPARE(sweepKnob(degrees, "gpus", {2, 8}).lines.size(), 2U);
        QVERIFY(sweepKnob(degrees, "gpus", {}).values.empty());
    }

    void sweptValuesAreChecked()
    {
        const auto valuesOf = [](std::string_view key, std::string_view text) {
            return parseKnobValues(pipeline(), key, text, "--values");
        };
        QCOMPARE(valuesOf("tp", "4, 2,4"), std::vector<double>({4, 2}));
        QCOMPARE(valuesOf("tp", ""), std::vector<double>({1, 2, 4, 8, 16}));
        QCOMPARE(valuesOf("schedule", "1F1B,gpipe"), std::vector<double>({1, 0}));
        QCOMPARE(valuesOf("sequence_parallel", "on,false"), std::vector<double>({1, 0}));
        for (const char* text : {"0", "-2", "2.5", "two", "1e30", "nan"})
            QVERIFY2(errorOf([&] { valuesOf("tp", text); }).startsWith("--values: "), text);
        VERIFY_CONTAINS(errorOf([&] { valuesOf("schedule", "fastest"); }), "Use one of gpipe");
        std::string many;
        for (int value = 1; value <= 201; ++value)
            many += std::to_string(value) + ',';
        VERIFY_CONTAINS(errorOf([&] { valuesOf("global_batch", many); }), "Give 200 at most");
    }

    void namesSayWhatSetsEachApart()
    {
        const auto namesWith = [](const Scenario& other) {
            return listOf(distinguishingNames(std::array{pipeline(), other})).join(" | ");
        };
        QCOMPARE(namesWith(pipeline(Schedule::Interleaved)), "1F1B | Interleaved × 2");
        QCOMPARE(namesWith(withKnob(pipeline(), "tp", 4)), "dp 2, tp 2 | dp 1, tp 4");
        QCOMPARE(namesWith(withKnob(pipeline(), "zero", 3)), "ZeRO 0 | ZeRO 3");
        QCOMPARE(namesWith(withKnob(pipeline(), "recompute", 2)), "no recompute | full recompute");
        QCOMPARE(namesWith(withKnob(pipeline(), "offload_weights", 1)), "weights on the GPU | offload weights");
        QCOMPARE(namesWith(pipeline()), "dp 2 × tp 2 × pp 4 (1) | dp 2 × tp 2 × pp 4 (2)");
        Scenario older = pipeline();
        older.cluster = clusterPreset("dgx-a100");
        fitClusterToStrategy(older);
        QCOMPARE(namesWith(older), "dgx-h100 | dgx-a100");
        QCOMPARE(describeChange(pipeline(), upgraded(pipeline(), Upgrade::Network, 2)), "network bandwidth 100 GB/s");
    }

    void theTableComparesWithTheBaseline()
    {
        const Scenario current = pipeline(Schedule::Interleaved);
        const Attachments attachments{
            {{"Broken", withKnob(pipeline(), "tp", 3)}, {{}, pipeline(Schedule::GPipe)}, {"Mine", pipeline()}}, 2, {}};
        const Comparison comparison = comparisonOf(attachments, current);
        QCOMPARE(comparison.contenders.size(), 3U);
        QVERIFY(comparison.notes.at(0).starts_with("Broken is left out: "));
        QCOMPARE(comparison.contenders[comparison.baseline].name, "Mine");
        QVERIFY(comparison.contenders[0].pin == 1U && !comparison.contenders[2].pin);

        const std::vector<ComparisonRow> rows = tableOf(comparison);
        QCOMPARE(listOf(rows.front().cells), QStringList({"GPipe", "1F1B", "Interleaved"}));
        const auto times = std::ranges::find(rows, Metric::StepTime, &ComparisonRow::metric);
        QVERIFY(times->cells[1].starts_with(formatDuration(simulateStep(pipeline()).stepTime()) + " ±"));
        VERIFY_CONTAINS(times->cells[2].c_str(),
                        QString::asprintf("(−%.1f%%)", 100 * (1 - secondsOf(current) / secondsOf(pipeline()))));
        QCOMPARE(std::ranges::count(rows, Metric::PerToken, &ComparisonRow::metric), 0);

        const Timeline stacked = stackedTimelinesOf(comparison);
        QCOMPARE(stacked.devices.size(), 12U);
        QVERIFY(stacked.devices[4].heading.starts_with("Mine: ") && stacked.devices[5].heading.empty());
        std::ostringstream csv;
        writeComparisonCsv(csv, comparison);
        QCOMPARE(std::ranges::count(csv.str(), '\n'), 4);

        const Comparison again = comparisonOf(attachments, pipeline(), comparison);
        QCOMPARE(again.contenders.size(), 2U);
        QCOMPARE(again.contenders[1].evaluation, comparison.contenders[1].evaluation);
    }

    void aPinWithAnEndlessStepIsLeftOut()
    {
        Scenario endless = scenarioOf("llama-3.1-405b", 1, 1, 1, 64, 131072);
        endless.cluster.groups.front().device.fp16FlopsPerS = 1e9;
        const Comparison comparison = comparisonOf({{{"Slow", endless}}, 0, {}}, pipeline());
        QCOMPARE(comparison.contenders.size(), 1U);
        VERIFY_CONTAINS(comparison.notes.at(0).c_str(), "Slow is left out: the step would take more than 30 years");
    }
};

SHARDSCOPE_SUITE(ExploreTest)

} // namespace
} // namespace shardscope::test

#include "advice_and_sweeps_test.moc"
