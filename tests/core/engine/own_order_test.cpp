#include "core/engine/own_order.h"
#include "core/presets/scenario_file.h"
#include "core/step/schedule_chart.h"
#include "core/syntax/pass_order_csv.h"
#include "core/trainers/launch.h"
#include "core/trainers/trainer_rules.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

Scenario inOrder(std::string_view rows)
{
    const PassOrder order = parsePassOrder(rows, "test");
    const OrderShape shape = orderShapeOf(order);
    Scenario scenario = scenarioOf("llama-3.1-8b", 1, 1, shape.stages, shape.microBatches, 1024);
    scenario.strategy = withOrder(scenario.strategy, order);
    return scenario;
}

ScheduleChart chartOf(std::string_view rows, const Flags& flags = {{"--pass-times", "1,1,1"}})
{
    return scheduleChartOf(inOrder(rows), passTimesOf(flags).value_or(PassTimes()));
}

constexpr std::string_view oneAndOne = "0F0,0F1,0B0,0B1|1F0,1B0,1F1,1B1";

class OwnOrderTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void statedTimesGiveTheLengthOnPaper()
    {
        // F, then the lower stage's F B F B, then B.
        const ScheduleChart chart = chartOf(oneAndOne);
        QCOMPARE(toSeconds(chart.length), 1 + 6 + 2);
        QCOMPARE(chart.held, (std::vector{2, 1}));
        QCOMPARE(chart.bubble(), 1.0 / 3);
        QCOMPARE(toSeconds(chartOf(oneAndOne, {{"--pass-times", "1,1,1/2,2,2"}}).length), 1 + 12 + 2);
        QCOMPARE(toSeconds(chartOf(oneAndOne, {{"--pass-times", "1,1,1"}, {"--send-time", "0.5"}}).length), 9 + 1);
        // The last gradient leaves one unit sooner.
        QCOMPARE(toSeconds(chartOf("0F0,0F1,0B0,0B1|1F0,1B0,1F1,1I1,1W1").length), 8);
    }

    void aFaultNamesItsPasses_data()
    {
        QTest::addColumn<QString>("rows");
        QTest::addColumn<QStringList>("words");
        QTest::newRow("deadlock") << "0F0,0B0,0F1,0B1\n1F0,1F1,1B0,1B1" << QStringList{"deadlock", "0B0", "1F1"};
        QTest::newRow("missing") << "0F0,0F1,0B0,0B1\n1F0,1B0,1F1" << QStringList{"1B1"};
        QTest::newRow("no weight gradient") << "0F0,0I0\n1F0,1B0" << QStringList{"0W0"};
        QTest::newRow("repeated") << "0F0,0F0,0B0\n1F0,1B0" << QStringList{"0F0"};
        QTest::newRow("no pass") << "0F0,0X0\n1F0,1B0" << QStringList{"0X0"};
    }

    void aFaultNamesItsPasses()
    {
        QFETCH(const QString, rows);
        QFETCH(const QStringList, words);
        const QString error = errorOf([&] { readPassOrderCsv(rows.toStdString(), "order.csv"); });
        for (const QString& word : words + QStringList{"order.csv"})
            VERIFY_CONTAINS(error, word);
    }

    void pytorchsOtherCellsAndASpreadsheetsHabitsChangeNothing()
    {
        const Input input =
            inputOf("\xEF\xBB\xBF"
                    "0UNSHARD,0F0,0SEND_F0,\"0F1\",,0RECV_B0,0B0,0B1,0REDUCE_GRAD\r\n,1F0, 1B0,1F1,1B1,,\r\n\r\n");
        QCOMPARE(std::get<PassOrder>(input.contents), parsePassOrder(oneAndOne, "test"));
    }

    void passesMoveAndSplit()
    {
        PassOrder order = parsePassOrder(oneAndOne, "test");
        QCOMPARE(movePass(order, {1, 2}, 1), 1);
        QCOMPARE(splitOrJoin(order, {1, 3}), 3);
        QCOMPARE(rowsOf(order)[1], "1F0,1F1,1B0,1I1,1W1");
        QCOMPARE(splitOrJoin(order, {1, 4}), 3);
        QCOMPARE(rowsOf(order)[1], "1F0,1F1,1B0,1B1");
    }

    void aBuiltInScheduleReadBackRunsAModelTheSame()
    {
        using enum Schedule;
        for (const Schedule schedule :
             {GPipe, OneForwardOneBackward, Interleaved, LoopedBfs, InterleavedZb, ZbH1, ZbH2, ZbV}) {
            Scenario scenario = scenarioOf("llama-3.1-8b", 2, 1, 4, 16, 1024);
            scenario.strategy.schedule = schedule;
            const Result builtIn = simulateStep(scenario);
            scenario.strategy =
                withOrder(scenario.strategy, readPassOrderCsv(passOrderCsv(passOrderOf(builtIn.plan)), "a.csv"));
            const Result own = simulateStep(scenario);
            QCOMPARE(own.stepTime(), builtIn.stepTime());
            QCOMPARE(own.peakMemoryBytes(), builtIn.peakMemoryBytes());
        }
    }

    void anOrderIsSavedPinnedAndLaunched()
    {
        Scenario scenario = inOrder("0F0,0F1,2F0,2F1,2B0,2B1,0B0,0B1|1F0,1F1,3F0,3B0,3F1,3B1,1B0,1B1");
        Attachments attachments;
        attachments.pins.push_back({"mine", scenario});
        const Input read = inputOf(scenarioText(scenario, attachments));
        QVERIFY(std::get<Scenario>(read.contents).strategy == scenario.strategy);
        QCOMPARE(read.attachments.pins.at(0).scenario.strategy.passOrder, scenario.strategy.passOrder);

        scenario.stack = stackFor(scenario, Trainer::Torchtitan);
        const QString script =
            QString::fromStdString(launchSettingsOf(simulateStep(scenario), Trainer::Torchtitan).text);
        VERIFY_CONTAINS(script, "pipeline_parallel_schedule_csv");
    }
};

SHARDSCOPE_SUITE(OwnOrderTest)

} // namespace
} // namespace shardscope::test

#include "own_order_test.moc"
