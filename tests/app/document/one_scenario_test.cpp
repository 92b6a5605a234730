#include "core/base/ranges.h"
#include "core/open/edits.h"
#include "core/presets/presets.h"
#include "core/study/study.h"
#include "tests/support/program.h"
#include "tests/support/real_runs.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"
#include "tests/support/window_fixture.h"

#include <QTest>

#include <fmt/format.h>

namespace shardscope::test {
namespace {

struct ExampleInput {
    std::string studyKey;
    std::string path;
};

/// The window, the flags and a study make the same scenario of the same inputs.
class OneScenarioTest : public WindowFixture {
    Q_OBJECT

    /// Nothing if the command refuses.
    std::optional<Scenario> ofFlags(const std::string& arguments, const std::string& file = "flags.json")
    {
        if (runProgram(QString::fromStdString("simulate " + arguments + " --save " + file), scratch()).status != 0)
            return std::nullopt;
        return std::get<Scenario>(readInput(scratch().path(file)).contents);
    }

    Scenario ofStudy(const std::string& keys)
    {
        Warnings warnings;
        const Study study = readStudy(
            std::filesystem::path(scratch().write("study.yaml", "jobs: [{name: a, job: sweep, " + keys + "}]")),
            warnings);
        const StudyJob& job = study.jobs.at(0);
        if (const auto* unfit = std::get_if<UnfitJob>(&job.work))
            qFatal("%s", unfit->reason.c_str());
        return shardscope::scenarioOf(job, job.models.at(0));
    }

    Scenario ofWindow(const std::vector<std::string>& paths)
    {
        window().document().reset(exampleScenario(), {});
        window().files().open(paths);
        while (MainWindow::isBusy())
            QTest::qWait(1);
        return scenario();
    }

    std::vector<ExampleInput> exampleInputs()
    {
        ofFlags("--model gpt2 --dp 8 --global-batch 64", "gpt2.json");
        ofFlags("--model vit-b-16 --dp 8", "vit.json");
        const std::string presets = SHARDSCOPE_SOURCE_DIR "/profiles/";
        const std::vector<std::string> madMax = MadMaxTexts().write(scratch());
        return {{"scenario", scratch().write("example.json", scenarioText(exampleScenario()))},
                {"scenario", scratch().path("gpt2.json")},
                {"scenario", scratch().path("vit.json")},
                {"model", example("llama-2-13b.config.json")},
                {"model", example("llama-2-7b-a100-profiles")},
                {"model", presets + "models/mixtral-8x7b.json"},
                {"model", madMax[0]},
                {"cluster", presets + "clusters/dgx2-v100.json"},
                {"cluster", presets + "devices/a100-80gb.json"},
                {"cluster", madMax[1]},
                {"stack", presets + "stacks/megatron-core.json"},
                {"task", scratch().write("run.log", megatronLog())},
                {"task",
                 scratch().write("ds.json", quoted("{'train_batch_size': 128, 'zero_optimization': {'stage': 3}}"))}};
    }

private Q_SLOTS:
    void everyPairOfInputsGivesOneScenario()
    {
        const std::vector<ExampleInput> inputs = exampleInputs();
        int agreed = 0;
        for (auto first = inputs.begin(); first != inputs.end(); ++first) {
            for (auto second = std::next(first); second != inputs.end(); ++second) {
                if (first->studyKey == second->studyKey)
                    continue;
                // The window always has a scenario. Unless that is from a file, it chooses a strategy for a new model.
                std::vector parts{*first, *second};
                if (first->studyKey != "scenario")
                    parts.insert(parts.begin(), inputs.front());
                std::string operands;
                std::string keys;
                for (const auto& [key, path] : parts) {
                    operands += '"' + path + "\" ";
                    keys += fmt::format("{}: '{}', ", key, path);
                }
                const Scenario shown = ofWindow(mapped(parts, &ExampleInput::path));
                const Scenario studied = ofStudy(keys);
                if (const std::optional<Scenario> flagged = ofFlags(operands)) {
                    QVERIFY2(shown == *flagged, operands.c_str());
                    QVERIFY2(studied == *flagged, operands.c_str());
                    ++agreed;
                } else {
                    // The one difference that is meant: the window repairs a strategy that the others refuse.
                    QVERIFY2(!isValid(studied), operands.c_str());
                    QVERIFY2(shown.model == studied.model && shown.cluster == studied.cluster &&
                                 shown.stack == studied.stack && shown.workload.sequence == studied.workload.sequence,
                             operands.c_str());
                }
            }
        }
        QVERIFY2(agreed >= 45, qPrintable(QString::number(agreed)));
    }

    void aDefaultGoesWithThePartThatItBelongedTo()
    {
        ofFlags("--model gpt2 --dp 8 --global-batch 64", "gpt2.json");
        ofFlags("--model gpt2 --dp 8 --global-batch 64 --seq 512", "short.json");
        ofFlags("--model vit-b-16 --dp 8", "vit.json");
        QCOMPARE(ofFlags("gpt2.json --model llama-2-13b").value().workload.sequence, 4096);
        QCOMPARE(ofFlags("short.json --model llama-2-13b").value().workload.sequence, 512);
        QCOMPARE(ofFlags("vit.json --model llama-3.1-8b").value().workload.sequence, 4096);
        QCOMPARE(ofFlags("gpt2.json --cluster dgx2-v100").value().workload.precision, Precision::Fp16);
    }

    void aStudysKeysImplyWhatTheFlagsDo()
    {
        const Scenario studied = ofStudy("model: llama-3.1-8b, pp: 2, batch: 4, seq: 1024, lora_rank: 8, chunks: 4");
        QVERIFY(studied.workload.mode == Mode::Finetune && studied.strategy.schedule == Schedule::Interleaved);
        QCOMPARE(
            studied,
            ofFlags("--model llama-3.1-8b --pp 2 --global-batch 4 --seq 1024 --micro-batch 1 --lora-rank 8 --chunks 4")
                .value());
    }

    void anotherToolsOptimizerDoesNotOutliveItsRow()
    {
        const std::shared_ptr<const RunTable> rows =
            runsOf({scratch().write("v100_backend_.csv", gridCsv("mlp-small,2,64,2,1,1,1,0.1,640,1000\n"))});
        Warnings notes;
        const Scenario ofRow = withImportedRun(exampleScenario(), rows->runs.at(0), notes);
        QCOMPARE(ofRow.workload.optimizer, Optimizer::Sgd);

        const std::vector<std::string> madMax = MadMaxTexts().write(scratch());
        const Scenario next = withInputs(ofRow, readInputs(madMax), notes);
        QCOMPARE(next.workload.optimizer, Optimizer::Adam);
        QCOMPARE(next, ofFlags("model.json system.json task.json").value());
    }
};

SHARDSCOPE_SUITE(OneScenarioTest)

} // namespace
} // namespace shardscope::test

#include "one_scenario_test.moc"
