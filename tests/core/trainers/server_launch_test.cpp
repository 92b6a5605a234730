#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QFile>
#include <QProcess>
#include <QTest>

namespace shardscope::test {
namespace {

class ServerLaunchTest : public QObject {
    Q_OBJECT

    Scratch m_folder;

    /// What a shell passes to the server when it runs the script with those variables, each word in brackets.
    QString wordsOf(const QString& flags, const QString& variables = {}) const
    {
        for (const char* program : {"vllm", "python3"})
            QFile::setPermissions(m_folder.write(program, "#!/bin/sh\nprintf '[%s]' \"$@\"\n").c_str(),
                                  QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
        const Outcome outcome = runProgram("launch " + flags, m_folder);
        m_folder.write("serve.sh", outcome.out.toStdString());
        QProcess shell;
        shell.setWorkingDirectory(m_folder.path({}).c_str());
        shell.start("sh", {"-c", "PATH=.:$PATH MODEL='my model' " + variables + " sh serve.sh --seed 1"});
        shell.waitForFinished();
        return outcome.errors + shell.readAllStandardOutput() + shell.readAllStandardError();
    }

private Q_SLOTS:
    void vllmGetsTheLayoutAndTheLimits()
    {
        const QString words = wordsOf("--for vllm --model llama-3.1-70b --gpus 8 --tp 2 --pp 2 --concurrency 64 --seq "
                                      "2000 --new-tokens 500 --kv-bits fp8 --step-tokens 4096 --cached-prefix 50%");
        for (const char* part :
             {"[serve][my model][--tensor-parallel-size][2][--pipeline-parallel-size][2][--data-parallel-size][2]",
              "[--max-model-len][2500][--max-num-batched-tokens][4096][--max-num-seqs][32]",
              "[--kv-cache-dtype][fp8_e4m3][--enable-prefix-caching]", "[--seed][1]"})
            VERIFY_CONTAINS(words, part);
    }

    /// SGLang's tp counts all the GPUs of a stage, and it divides its limits among the ranks of attention.
    void dataParallelAttentionIsSpelledAsEachServerWants()
    {
        const QString plan = " --model deepseek-v3 --cluster dgx-h200 --dp 16 --ep 16 --concurrency 512";
        const QString nodes = "NODE_RANK=1 MASTER_ADDR=first";
        const QString sglang = wordsOf("--for sglang" + plan, nodes);
        for (const char* part : {"[--tp-size][16][--dp-size][16][--ep-size][16][--enable-dp-attention]",
                                 "[--nnodes][2][--node-rank][1][--dist-init-addr][first:29500]",
                                 "[--chunked-prefill-size][131072][--max-running-requests][512]"})
            VERIFY_CONTAINS(sglang, part);
        const QString vllm = wordsOf("--for vllm" + plan, nodes);
        for (const char* part : {"[--data-parallel-size][16][--enable-expert-parallel]", "[--headless]"})
            VERIFY_CONTAINS(vllm, part);
        VERIFY_CONTAINS(wordsOf("--for vllm" + plan), "number the nodes from 0");
    }

    void eachPoolHasItsOwnCommand()
    {
        const QString plan = " --model llama-3.1-70b --tp 4 --prefill-gpus 4 --prefill-tp 2 --concurrency 64";
        VERIFY_CONTAINS(wordsOf("--for vllm" + plan, "ROLE=prefill"), "[--tensor-parallel-size][2]");
        VERIFY_CONTAINS(wordsOf("--for vllm" + plan, "ROLE=prefill"), "kv_producer");
        VERIFY_CONTAINS(wordsOf("--for sglang" + plan, "ROLE=decode"), "[--tp-size][4]");
        VERIFY_CONTAINS(wordsOf("--for sglang" + plan, "ROLE=decode"), "[--disaggregation-mode][decode]");
    }

    void draftsComeFromTheModelOrFromACheckpoint()
    {
        const QString plan = "--for vllm --model llama-3.1-8b --gpus 1 --draft-tokens 3";
        VERIFY_CONTAINS(wordsOf(plan), "[{\"method\": \"mtp\", \"num_speculative_tokens\": 3}]");
        VERIFY_CONTAINS(wordsOf(plan, "DRAFT=small"), "\"method\": \"eagle\", \"model\": \"small\"");
    }

    void whatCannotBeStartedIsRefused()
    {
        VERIFY_CONTAINS(wordsOf("--for vllm --model llama-3.1-8b --pp 2 --draft-tokens 2"), "vLLM cannot run this");
        VERIFY_CONTAINS(wordsOf("--for megatron --model llama-3.1-8b --concurrency 8"), "cannot run this");
        VERIFY_CONTAINS(wordsOf("--for vlm --model llama-3.1-8b"), "vllm");
    }
};

SHARDSCOPE_SUITE(ServerLaunchTest)

} // namespace
} // namespace shardscope::test

#include "server_launch_test.moc"
