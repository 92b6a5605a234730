#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/real_runs.h"
#include "tests/support/suite.h"

#include <QTest>

namespace shardscope::test {
namespace {

/// What the commands do to the files that they read and write.
class CommandFilesTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void noOutputReplacesAFileThatWasRead_data()
    {
        QTest::addColumn<QString>("arguments");
        QTest::newRow("res/runs.csv") << "plot speedup res --out";
        QTest::newRow("hf/config.json") << "simulate --model hf --save";
        QTest::newRow("clusterfile.json") << "simulate --model gpt2 --hostfile hostfile --trace";
        QTest::newRow("link.json") << "search --model hf --gpus 2 --out";
        QTest::newRow("./hf/config.json") << "launch --for deepspeed hf --out";
    }

    void noOutputReplacesAFileThatWasRead()
    {
        QFETCH(QString, arguments);
        const Scratch folder;
        folder.write("res/runs.csv", readText(example("mlp-medium-on-16-v100.csv")));
        folder.write("hostfile", "fast slots=1\n");
        writeClusterfile(folder);
        std::filesystem::create_symlink(folder.write("hf/config.json", readText(example("llama-2-13b.config.json"))),
                                        folder.path("link.json"));
        const std::string before = readText(folder.path(QTest::currentDataTag()));
        const Outcome outcome = runProgram(arguments + ' ' + QTest::currentDataTag(), folder);
        VERIFY_CONTAINS(outcome.errors, "would replace its input");
        QCOMPARE(outcome.status, 2);
        QCOMPARE(readText(folder.path(QTest::currentDataTag())), before);
    }

    void aFiguresNumbersCanBeWrittenAgainBesideItsRuns()
    {
        const Scratch folder;
        folder.write("res/runs.csv", readText(example("mlp-medium-on-16-v100.csv")));
        for (int round = 0; round < 2; ++round)
            QCOMPARE(runProgram("plot speedup res --out res/speedup.csv", folder).status, 0);
    }

    /// The model does not exist, so the complaint shows which was looked at first.
    void anOutputIsCheckedBeforeTheWork()
    {
        const Scratch folder;
        for (const QString command :
             {"search --out", "search --for megatron --slurm", "simulate --trace", "report --out"}) {
            const Outcome outcome = runProgram(command + " nodir/x.pdf --model none", folder);
            QCOMPARE(outcome.status, 1);
            VERIFY_CONTAINS(outcome.errors, "nodir/x.pdf: cannot be written");
        }
        VERIFY_CONTAINS(runProgram("simulate --model gpt2 --save x.json --trace ./x.json", folder).errors,
                        "is also the file of --save");
    }

    void examplesKeepWhatWasEdited()
    {
        const Scratch folder;
        QCOMPARE(runProgram("examples .", folder).status, 0);
        const std::string study = readText(folder.path("paper-figures.study.yaml"));
        const std::array edited{folder.write("paper-figures.study.yaml", "mine"),
                                folder.write("llama-2-7b-a100-profiles/DeviceType.A100_tp1_bs1.json", "mine")};
        QCOMPARE(runProgram("examples .", folder).errors.count("is kept"), 2);
        for (const std::string& file : edited)
            QCOMPARE(readText(file), "mine");
        QCOMPARE(runProgram("examples . --force", folder).status, 0);
        QCOMPARE(readText(edited.front()), study);
    }

    void noFileIsDroppedUnread()
    {
        const Scratch folder;
        for (const char* name : {"a.json", "b.json"})
            folder.write(name, readText(example("llama-2-13b.config.json")));
        for (const QString files : {"a.json b.json", "a.json --model b.json", "--model a.json --model b.json"})
            QCOMPARE(runProgram("simulate " + files, folder).status, 2);
    }

    void aLogRunsOnTheGpuThatItShows()
    {
        const Scratch folder;
        const auto simulated = [&](const std::string& line, const QString& flags = {}) {
            folder.write("run.log", line + '\n' + megatronLog());
            const Outcome outcome = runProgram("simulate run.log --json" + flags, folder);
            return outcome.out + outcome.errors;
        };
        VERIFY_CONTAINS(simulated("GPU 0: NVIDIA A100-SXM4-40GB (UUID: x)"), "\"device\": \"a100-40gb\"");
        for (const auto& [product, device] : {std::pair("NVIDIA GeForce RTX 4090", "rtx-4090-24gb"),
                                              {"NVIDIA RTX PRO 6000 Blackwell Server Edition", "rtx-pro-6000-96gb"},
                                              {"NVIDIA H100 PCIe", "h100-pcie-80gb"},
                                              {"NVIDIA H100 80GB HBM3", "h100-80gb"},
                                              {"NVIDIA GH200 480GB", "gh200-96gb"},
                                              {"AMD Instinct MI325X", "mi325x-256gb"}})
            VERIFY_CONTAINS(simulated(product), QString("\"device\": \"%1\"").arg(device));
        VERIFY_CONTAINS(simulated("NVIDIA GeForce RTX 4080"), "RTX 4080, which no preset is of");
        VERIFY_CONTAINS(simulated("c++ -L/opt/rocm-6.0.0/lib"), "\"device\": \"mi300x-192gb\"");
        VERIFY_CONTAINS(simulated("hipcc --offload-arch=gfx90a"), "gfx90a, which no preset is of");
        VERIFY_CONTAINS(simulated("NVIDIA L40S", " --cluster dgx-a100"), "\"device\": \"a100-80gb\"");
        VERIFY_CONTAINS(simulated("NVIDIA Release 24.07"), "assuming dgx-h100");
    }

    void aGpuThatWeLackIsNotGivenAnothersRates()
    {
        const Scratch folder;
        folder.write("hostfile", "a slots=2\n");
        folder.write("clusterfile.json",
                     quoted("{'a':{'instance_type':'A6000','inter_bandwidth':10,'intra_bandwidth':50,'memory':48}}"));
        const Outcome outcome = runProgram("simulate --model gpt2 --hostfile hostfile", folder);
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.errors, "how fast the a6000-48gb is");
    }
};

SHARDSCOPE_SUITE(CommandFilesTest)

} // namespace
} // namespace shardscope::test

#include "command_files_test.moc"
