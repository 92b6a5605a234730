#include "core/plan/validity.h"
#include "core/settings/degree_editing.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

using Degrees = std::array<int, 3>;

Degrees degreesOf(const std::optional<Scenario>& scenario)
{
    return scenario ? Degrees{scenario->strategy.dp, scenario->strategy.tp, scenario->strategy.pp} : Degrees{};
}

class DegreeEditingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aDegreeLeavesZeroAsItIs()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 4, 2, 1, 8, 1024);
        scenario.strategy.zero = Zero::Optimizer;
        QCOMPARE(setDegree(scenario, Degree::Tensor, 4, {}).strategy.zero, Zero::Optimizer);
    }

    void anUnlockedDegreeMakesUpTheDifference()
    {
        const Scenario scenario = scenarioOf("llama-3.1-8b", 4, 2, 2, 64, 128);
        Holds holds;
        QCOMPARE(degreesOf(stepDegree(scenario, Degree::Tensor, StepDirection::Up, holds)), (Degrees{2, 4, 2}));
        QCOMPARE(degreesOf(stepDegree(scenario, Degree::Data, StepDirection::Up, holds)), (Degrees{8, 2, 1}));
        holds.locked[Degree::Data] = true;
        QCOMPARE(degreesOf(stepDegree(scenario, Degree::Tensor, StepDirection::Up, holds)), (Degrees{4, 4, 1}));
        holds.locked[Degree::Pipeline] = true;
        QVERIFY(!stepDegree(scenario, Degree::Tensor, StepDirection::Up, holds));
    }

    void withTheCountLetGoItFollows()
    {
        const Scenario scenario = scenarioOf("gpt2", 2, 4, 2, 64, 128);
        const Scenario next =
            stepDegree(scenario, Degree::Tensor, StepDirection::Up, {.gpuCount = false, .locked = {}}).value();
        QCOMPARE(degreesOf(next), (Degrees{2, 6, 2}));
        QCOMPARE(deviceCount(next.cluster), 24);
        QCOMPARE(degreesOf(stepGpuCount(scenario, StepDirection::Up, {})), (Degrees{4, 4, 2}));
    }

    void theMicroBatchShrinksToWhatDivides()
    {
        Scenario scenario = scenarioOf("gpt2", 2, 2, 1, 16, 128);
        scenario.strategy.microBatch = 8;
        QCOMPARE(stepDegree(scenario, Degree::Data, StepDirection::Up, {}).value().strategy.microBatch, 4);
        QVERIFY(!stepMicroBatch(scenario, StepDirection::Up));
    }

    void anInvalidStrategyHasANearestValidOne()
    {
        const Scenario typed = setDegree(scenarioOf("llama-3.1-8b", 4, 2, 2, 64, 128), Degree::Tensor, 5, {});
        QVERIFY(!isValid(typed));
        QCOMPARE(degreesOf(nearestValid(typed)), (Degrees{2, 4, 2}));
        // 17 GPUs can only be dp 17 for a model of 12 layers and heads.
        QCOMPARE(nearestValid(scenarioOf("gpt2", 17, 1, 1, 20, 128)).value().workload.globalBatch, 34);
    }
};

SHARDSCOPE_SUITE(DegreeEditingTest)

} // namespace
} // namespace shardscope::test

#include "degree_editing_test.moc"
