#include "core/open/edits.h"
#include "core/presets/presets.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

Scenario opened(const MadMaxTexts& texts)
{
    const Scratch scratch;
    Warnings notes;
    return withInputs(exampleScenario(), readInputs(texts.write(scratch)), notes);
}

QString errorWith(QString MadMaxTexts::* file, const QString& from, const QString& to)
{
    MadMaxTexts texts;
    (texts.*file).replace(from, to);
    return errorOf([&] { opened(texts); });
}

double millisecondsOf(const Scenario& scenario, TimeCategory kind)
{
    return toMilliseconds(barsOf(scenario).serialized[kind]);
}

class MadMaxFilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void flatRatesByHand()
    {
        // A GEMM takes 2 ms and a gather 4e6 / 11e9 s. A device looks up 32 MB, in 0.32 ms, and sends a quarter.
        const Scenario scenario = opened({});
        const double gather = 4.0 / 11;
        QCOMPARE(millisecondsOf(scenario, TimeCategory::Gemm), 4 * 3 * 2.0);
        QCOMPARE(millisecondsOf(scenario, TimeCategory::Embedding), 2 * 0.32);
        QCOMPARE(millisecondsOf(scenario, TimeCategory::AllToAll), 2 * 8.0);
        VERIFY_NEAR(millisecondsOf(scenario, TimeCategory::AllGather), 8 * gather, 1e-5);
        VERIFY_NEAR(millisecondsOf(scenario, TimeCategory::ReduceScatter), 4 * gather, 1e-5);
        // With one queue, only the forward pass's three later gathers and the last scatter's lookup are hidden.
        VERIFY_NEAR(toMilliseconds(simulateStep(scenario).stepTime()), 24 + 0.32 + 16 + (1 + 8) * gather, 1e-5);
    }

    void theBytesOfAWeightChooseTheRate()
    {
        for (const auto& [bytes, gemm] : {std::pair(8, 48.0), {2, 12.0}, {1, 6.0}}) {
            MadMaxTexts texts;
            texts.model.replace("nonemb_param\": 4", QString("nonemb_param\": %1").arg(bytes));
            const Scenario scenario = opened(texts);
            QCOMPARE(millisecondsOf(scenario, TimeCategory::Gemm), gemm);
            VERIFY_NEAR(millisecondsOf(scenario, TimeCategory::AllGather), 8.0 * bytes / 11, 1e-5);
        }
    }

    void theDetailedModelKeepsNoneOfItsSimplifications()
    {
        // D9: a device sends the sums of its 2 tables for all 8000 samples, and half of that on twice the devices.
        Scenario scenario = withPricing(opened({}), Pricing::Detailed);
        QCOMPARE(scenario.stack, stackPreset("default"));
        QCOMPARE(trafficOf(scenario, TimeCategory::AllToAll), 2 * (2 * 100 * 2 * 8000.0));
        const Duration gathers = barsOf(scenario).serialized[TimeCategory::AllGather];
        scenario.strategy.dp = 16;
        scenario.strategy.microBatch = 500;
        fitClusterToStrategy(scenario);
        QCOMPARE(trafficOf(scenario, TimeCategory::AllToAll), 2 * 100 * 2 * 8000.0);
        // D14: a larger group takes longer.
        QVERIFY(barsOf(scenario).serialized[TimeCategory::AllGather] > gathers);

        // D13: attention grows with the square of the sequence, and there is a head and an optimizer.
        MadMaxTexts texts;
        texts.model = "{\"type\": \"LLM\", \"bytes_per_nonemb_param\": 2, \"bytes_per_emb_param\": 2, "
                      "\"entries_per_table\": 1000, \"num_transformer_layers\": 2, \"num_transformer_heads\": 4, "
                      "\"attention_dim\": 256, \"transformer_fc_dim\": 1024, \"transformer_seq_len\": 8192}";
        texts.task.replace("mlp", "transformer");
        const Scenario flat = opened(texts);
        Scenario detailed = withPricing(flat, Pricing::Detailed);
        QCOMPARE(flat.workload.sequence, 8192);
        for (const char* name : {"Attention", "Logits", "Optimizer"})
            QVERIFY(timeOf(flat, name) == Duration::zero() && timeOf(detailed, name) > Duration::zero());
        const Duration longer = timeOf(detailed, "Attention");
        detailed.workload.sequence /= 2;
        QVERIFY(longer > 3 * timeOf(detailed, "Attention"));
        QCOMPARE(withPricing(withPricing(flat, Pricing::Detailed), Pricing::Flat), flat);
    }

    void theFilesComeInAnyOrderOneByOne()
    {
        const Scratch scratch;
        const std::vector<Input> inputs = readInputs(MadMaxTexts().write(scratch));
        std::array order{0, 1, 2};
        do {
            PartOpener opener;
            Scenario scenario = exampleScenario();
            for (const int file : order) {
                Warnings notes;
                errorOf([&] { scenario = opener.open(scenario, {inputs[file]}, notes); });
            }
            QCOMPARE(scenario, opened({}));
        } while (std::ranges::next_permutation(order).found);
    }

    void aTaskDoesNotComeBackOverAnEdit()
    {
        const Scratch scratch;
        const std::vector<Input> inputs = readInputs(MadMaxTexts().write(scratch));
        PartOpener opener;
        Warnings notes;
        Scenario scenario = opener.open(exampleScenario(), inputs, notes);
        scenario.strategy.classes[LayerClass::Mlp] = {ShardingMethod::Ddp, ShardingMethod::Ddp};
        QCOMPARE(opener.open(scenario, {inputs[1]}, notes), scenario);
    }

    void aBadTaskIsToldJustWhatIsWrong()
    {
        const auto task = &MadMaxTexts::task;
        const QString degrees = errorWith(task, "[8], \"local_mlp", "[4], \"local_mlp");
        VERIFY_CONTAINS(degrees,
                        "task.json: mlp_parallel_degree: the degrees (4) do not multiply to the 8 devices of Pair.");
        QVERIFY(!degrees.contains("batch"));
        VERIFY_CONTAINS(errorWith(task, "1000}", "500}"), "local_mlp_bs: the classes disagree on the global batch: 500 "
                                                          "× 8 replicas is 4000, but local_emb_bs gives 8000");
        VERIFY_CONTAINS(errorWith(task, "1000}", "-1000}"), "local_mlp_bs: -1000 is negative");
        VERIFY_CONTAINS(errorWith(task, "1000}", "0}"), "local_mlp_bs: 0 is too small: it must not be zero");
        VERIFY_CONTAINS(errorWith(task, "\"fsdp\"", "\"mp\""), "Use one of ddp, fsdp, tp, pp");
        VERIFY_CONTAINS(errorWith(task, "[\"fsdp\"]", "[\"tp\", \"ddp\"]"), "the list has 1 degree for 2 levels");
        VERIFY_CONTAINS(errorWith(task, "mlp", "transformer"), "no strategy for the mlp layers of Shop");
        VERIFY_CONTAINS(errorWith(&MadMaxTexts::model, "bot_mlp_layers\": 2", "bot_mlp_layers\": 0"),
                        "num_bot_mlp_layers: 0 is too small");
        VERIFY_CONTAINS(errorWith(&MadMaxTexts::system, "nodes\": 2", "nodes\": 3"),
                        "8 devices cannot be shared evenly between 3 nodes");
    }

    void oneDeviceCanBeModelled()
    {
        MadMaxTexts texts;
        texts.system.replace("8, \"num_nodes\": 2", "1, \"num_nodes\": 1").replace("ports\": 2", "ports\": 0");
        texts.task.replace("[8]", "[1]").replace("8000", "1000");
        QCOMPARE(toMilliseconds(simulateStep(opened(texts)).stepTime()), 24 + 2 * 0.32);
    }

    void theScenarioIsSavedWhole()
    {
        MadMaxTexts texts;
        texts.task.replace("\"pretrain\"", "\"finetune\", \"freeze_bot_mlp\": true")
            .replace("[\"fsdp\"], \"mlp_parallel_degree\": [8], \"local_mlp_bs\": 1000",
                     "[\"tp\", \"ddp\"], \"mlp_parallel_degree\": [2, 4], \"local_mlp_bs\": 2000");
        const Scenario scenario = opened(texts);
        QCOMPARE(scenario.strategy.classes[LayerClass::Mlp],
                 (ClassStrategy{ShardingMethod::Tp, ShardingMethod::Ddp, 2}));
        QVERIFY(isValid(scenario) && scenario.workload.frozen.bottomMlp);
        const Input saved = inputOf(scenarioText(scenario));
        QCOMPARE(std::get<Scenario>(saved.contents), scenario);
        QVERIFY(saved.warnings.empty());
    }

    void streamsAreClassedByWholeWords()
    {
        const auto event = [](const char* name, int start, int end) {
            return QString("{\"name\": \"%1\", \"t_start\": %2, \"t_end\": %3}").arg(name).arg(start).arg(end);
        };
        const auto streams = [](const QStringList& computation, const QStringList& communication) {
            return inputOf(QString("{\"computation_stream\": [%1], \"communication_stream\": [%2]}")
                               .arg(computation.join(','), communication.join(','))
                               .toStdString());
        };
        const Input input = streams({event("EMB_f.", 0, 1), event("Attn12_b.", 3, 5)},
                                    {event("Attn12_b_c_wg_rs", 1, 4), event("all_gather_params", 6, 7)});
        const auto& trace = std::get<Trace>(input.contents);
        QCOMPARE(toSeconds(trace.busiest().bars.serialized[TimeCategory::ReduceScatter]), 3);
        QCOMPARE(trace.busiest().bars.serialized[TimeCategory::AllReduce], Duration::zero());
        QCOMPARE(toSeconds(trace.busiest().bars.overlapped[TimeCategory::ExposedComm]), 3);
        QCOMPARE(toSeconds(trace.busiest().bars.overlapped[TimeCategory::Bubble]), 1);
        QCOMPARE(toSeconds(trace.busiest().overlap), 1);
        VERIFY_CONTAINS(input.warnings.at(0).c_str(), "all_gather_params");
        VERIFY_CONTAINS(errorOf([&] { streams({event("EMB_f.", 0, 2), event("EMB_b.", 1, 3)}, {}); }),
                        "computation_stream[1]: the event starts before");
        VERIFY_CONTAINS(errorOf([&] { streams({}, {}); }), "no event");
    }
};

SHARDSCOPE_SUITE(MadMaxFilesTest)

} // namespace
} // namespace shardscope::test

#include "madmax_files_test.moc"
