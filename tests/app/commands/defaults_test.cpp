#include "core/open/edits.h"
#include "core/presets/presets.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

namespace shardscope::test {
namespace {

/// What a command answers where the user has said little.
class DefaultsTest : public QObject {
    Q_OBJECT

    Scratch m_folder;

    QJsonDocument json(const QString& command) const
    {
        return QJsonDocument::fromJson(runProgram(command + " --json", m_folder).out.toUtf8());
    }

    int microBatchOf(const QString& flags) const
    {
        return json("simulate " + flags)["strategy"]["micro_batch"].toInt();
    }

private Q_SLOTS:
    void rangesAndGoodputHaveTheirNames()
    {
        const QString simulate = "simulate --model llama-3.1-8b --gpus 64 --zero 1 --tokens 1T";
        const QJsonDocument answer = json(simulate);
        for (const auto& [figure, range] :
             {std::pair("step_time_s", "step_time_range_s"), {"peak_memory_bytes", "peak_memory_range_bytes"}}) {
            QCOMPARE_LT(answer[range][0].toDouble(), answer[figure].toDouble());
            VERIFY_NEAR(std::sqrt(answer[range][0].toDouble() * answer[range][1].toDouble()), answer[figure].toDouble(),
                        1e-6);
        }
        const QJsonDocument flawless = json(simulate + " --failures 0");
        QCOMPARE(flawless["goodput"], 1);
        VERIFY_NEAR(answer["goodput"].toDouble(), flawless["days"].toDouble() / answer["days"].toDouble(), 1e-9);
    }

    void aTrainerSelectsItsStackUnlessOneIsNamed()
    {
        const QString search = "search --model gpt3-xl --gpus 2 --top 1 --for ";
        QCOMPARE(json(search + "megatron")["best"][0]["stack"], "megatron-core");
        QCOMPARE(json(search + "deepspeed --stack default")["best"][0]["stack"], "default");
        QCOMPARE(json(search + "any")["best"][0]["stack"], "default");

        for (const auto& [named, stack] : {std::pair("", "megatron-core"), {"--stack nemo", "nemo"}}) {
            runProgram(QString("simulate --model gpt3-xl --save plan.json ") + named, m_folder);
            runProgram("launch plan.json --for megatron --out run.sh", m_folder);
            QCOMPARE(json("simulate run.sh")["stack"], stack);
        }
    }

    void theBestPlansStartAndFitAsTheyAreLaunched()
    {
        const QString setting = " --model llama-3.1-70b --gpus 64 --global-batch 256";
        const QJsonArray best = json("search --top 3" + setting)["best"].toArray();
        QCOMPARE(best.size(), 3);
        for (const QJsonValue plan : best) {
            const QJsonObject strategy = plan["strategy"].toObject();
            QCOMPARE(strategy["quantize_activations"], 0);
            QVERIFY(!plan["trainers"].toArray().empty());
            QJsonObject scenario{
                {"format", "shardscope-scenario"}, {"format_version", 1},  {"model", "llama-3.1-70b"},
                {"cluster", "dgx-h100"},           {"strategy", strategy}, {"workload", plan["workload"]}};
            m_folder.write("plan.json", QJsonDocument(scenario).toJson().toStdString());
            for (const QJsonValue trainer : plan["trainers"].toArray()) {
                QCOMPARE(runProgram("launch plan.json --out run --for " + trainer.toString(), m_folder).status, 0);
                QCOMPARE(json("simulate run")["fits"], true);
            }
        }
    }

    void theMicroBatchIsAPractitioners()
    {
        QCOMPARE(microBatchOf("--model llama-3.1-70b --tp 8 --global-batch 64 --new-tokens 256"), 64);
        QCOMPARE(microBatchOf("--model llama-3.1-70b --tp 4 --pp 2 --global-batch 16 --new-tokens 8"), 8);
        // 8192 × 4096 values are 221 images of 197 × 768.
        QCOMPARE(microBatchOf("--model vit-b-16 --global-batch 4096"), 128);
        QCOMPARE(microBatchOf("--model vit-b-16 --pp 4 --global-batch 256"), 16);
        QCOMPARE(microBatchOf("--model vit-b-16"), 128);
        QCOMPARE(microBatchOf("--model vit-b-16 --global-batch 4096 --micro-batch 1"), 1);
        QCOMPARE(microBatchOf("--model llama-3.1-8b --tp 8 --global-batch 64"), 1);
    }

    void itIsTheLargestThatFits()
    {
        const QString flags = "--model gpt2-large --cluster t4-pcie --zero 3 --gpus 4 --global-batch 256";
        const int size = microBatchOf(flags);
        QCOMPARE(json("simulate " + flags)["fits"], true);
        QCOMPARE(json(QString("simulate %1 --micro-batch %2").arg(flags).arg(2 * size))["fits"], false);
    }

    void itFollowsTheModelAndTheModeInTheWindow()
    {
        Warnings notes;
        const Scenario llama = scenarioOf("llama-3.1-8b", 1, 2, 1, 32, 4096);
        const Scenario serving = withKnob(llama, "mode", static_cast<double>(Mode::Inference), &notes);
        QCOMPARE(serving.workload.serving.concurrency, 32);
        const Scenario batch = withKnob(serving, "batching", static_cast<double>(Batching::Static), &notes);
        QCOMPARE(batch.strategy.microBatch, 32);
        const Scenario back = withKnob(serving, "mode", static_cast<double>(Mode::Train), &notes);
        QVERIFY(back.strategy == llama.strategy && back.workload == llama.workload && !back.stack.isServer);
        const Scenario vit = withPart(llama, modelPreset("vit-b-16"), notes);
        QCOMPARE(vit.strategy.microBatch, 32);
        QCOMPARE(withPart(vit, llama.model, notes).strategy.microBatch, 1);
    }

    void aDeviceHasWhatAProgramCanGet()
    {
        QVERIFY(isNear(toGiB(devicePreset("t4-16gb").memoryBytes), 14.56, 1e-6));
        for (const std::string& name : presetNames(OwnFormat::Device)) {
            const double nominal = std::stod(name.substr(name.rfind('-') + 1));
            const double usable = toGiB(devicePreset(name).memoryBytes);
            QVERIFY2(usable < nominal && usable > 0.9 * nominal, name.c_str());
        }
    }
};

SHARDSCOPE_SUITE(DefaultsTest)

} // namespace
} // namespace shardscope::test

#include "defaults_test.moc"
