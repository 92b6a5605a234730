#include "tests/support/fixtures.h"
#include "tests/support/real_runs.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"

#include <QTest>

#include <shardscope/files.h>
#include <shardscope/presets.h>
#include <shardscope/simulate.h>

namespace shardscope::test {
namespace {

class LibraryTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aConfigOpensSimulatesAndSaves()
    {
        const Scenario scenario = loadScenario({example("llama-2-13b.config.json")},
                                               {{"cluster", "dgx-a100"}, {"tp", "4"}, {"pp", "2"}, {"seq", "2k"}});
        QCOMPARE(parameterCount(scenario.model), 13'015'864'320);
        QVERIFY(deviceCount(scenario.cluster) == 8 && scenario.workload.sequence == 2048);

        const Simulation step = simulate(withSettings(scenario, {{"global_batch", "8"}}));
        Duration total{};
        for (const auto& [key, time] : step.overlappedTimes(1))
            total += time;
        QCOMPARE(total, step.stepTime());
        VERIFY_NEAR(step.tokensPerS(), 8 * 2048 / toSeconds(total), 1e-12);
        QVERIFY_THROWS_EXCEPTION(std::out_of_range, step.memoryBytes(2));

        const Scratch scratch;
        saveScenario(scenario, scratch.path("plan.json"));
        QCOMPARE(loadScenario({scratch.path("plan.json")}), scenario);
        VERIFY_CONTAINS(errorOf([&] { withSettings(scenario, {{"shedule", "gpipe"}}); }), "Did you mean schedule?");
    }

    void runsFromFilesAreRankedAndFiltered()
    {
        const Scratch scratch;
        const RunList best = loadRuns({scratch.write("runs.csv", twoModelsCsv())}).filtered("model=a").ranked();
        QCOMPARE(best.size(), 5U);
        QCOMPARE(best.at(0).samplesPerS, 400);
        QCOMPARE(best.at(4).samplesPerS, 100);
        QCOMPARE(loadRuns({scratch.write("run.log", megatronLog())}).at(0).stepSeconds, 0.22);
        VERIFY_CONTAINS(QString::fromStdString(inspectJson(scratch.write("trace.json", profilerTrace(0)))), "timeline");
    }

    void aSearchKeepsToItsLimits()
    {
        const Scenario scenario = loadScenario({}, {{"model", "gpt2"}, {"gpus", "4"}, {"global_batch", "8"}});
        const RunList best = findStrategies(scenario, {{"tp", "2..4"}, {"for", "megatron"}}).ranked();
        QVERIFY(best.size() > 1);
        for (std::size_t index = 0; index < best.size(); ++index) {
            QVERIFY(best.at(index).tp >= 2 && best.at(index).gpus == 4 && best.at(index).works);
            QVERIFY(best.at(index).samplesPerS <= best.at(0).samplesPerS);
        }
        QCOMPARE(best.at(0).samplesPerS, simulate(best.scenarioAt(0)).samplesPerS());
    }
};

SHARDSCOPE_SUITE(LibraryTest)

} // namespace
} // namespace shardscope::test

#include "library_test.moc"
