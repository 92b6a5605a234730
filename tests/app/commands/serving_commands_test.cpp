#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QTest>

namespace shardscope::test {
namespace {

class ServingCommandsTest : public QObject {
    Q_OBJECT

    Scratch m_folder;

    QJsonObject json(const QString& command) const
    {
        return QJsonDocument::fromJson(runProgram(command + " --json", m_folder).out.toUtf8()).object();
    }

private Q_SLOTS:
    void aConcurrencyServesAndIsSavedWhole()
    {
        const QString flags = "--model llama-3.1-8b --tp 2 --concurrency 48 --prefill-gpus 2 --cached-prefix 25% "
                              "--draft-tokens 2 --acceptance 60% --step-tokens 2048";
        const QJsonObject served = json("simulate --save plan.json " + flags);
        QCOMPARE(served["stack"], "vllm");
        QCOMPARE(served["gpus"], 4);
        QCOMPARE(served["serving"]["in_flight"], 48);
        QCOMPARE(json("simulate plan.json"), served);
    }

    void theWordsAreOfServing()
    {
        const QString setup = " --model llama-3.1-70b --tp 4 --concurrency 64";
        const QString text = runProgram("simulate --price 2" + setup, m_folder).out;
        for (const char* part : {"First token", "tokens/s per user", "requests/s", "for a million new tokens"})
            VERIFY_CONTAINS(text, part);
        for (const char* command : {"simulate", "search", "explain"}) {
            const Outcome outcome = runProgram(command + setup, m_folder);
            QCOMPARE(outcome.status, 0);
            QVERIFY2(!outcome.out.contains("sample", Qt::CaseInsensitive), qPrintable(outcome.out));
        }
    }

    void aLimitAsksForServingAndIsKept()
    {
        const QJsonObject answer = json("search --model llama-3.1-70b --gpus 8 --max-first-token 500ms --max-per-token "
                                        "25ms --request-rate 40 --price 2");
        QJsonArray plans = answer["pareto"].toArray();
        QCOMPARE_GT(plans.size(), 3);
        plans << answer["for_request_rate"];
        for (const QJsonValue one : plans) {
            QCOMPARE_LE(one["time_to_first_token_s"].toDouble(1), 0.5);
            QCOMPARE_LE(one["time_per_token_s"].toDouble(1), 0.025);
        }
        QCOMPARE_GE(answer["for_request_rate"]["requests_per_s"].toDouble(), 40);
        const QJsonValue best = answer["best"][0];
        VERIFY_NEAR(best["cost_per_million_tokens"].toDouble() * best["new_tokens_per_s_per_gpu"].toDouble(),
                    2e6 / 3600, 1e-9);
    }

    void flagsOfTrainingAreRefusedByName()
    {
        const QString setup = " --model llama-3.1-8b --gpus 8 --concurrency 8";
        for (const char* command : {"simulate", "search"})
            VERIFY_CONTAINS(runProgram(command + setup + " --zero 3", m_folder).errors, "--zero: a server has no such");
        VERIFY_CONTAINS(runProgram("simulate --acceptance 50%" + setup, m_folder).errors, "Add --draft-tokens");
    }

    void aTableOfServingRunsIsPredictedAsSimulateDoes()
    {
        const std::string header = "id,engine,model,gpu,tp,input_tokens,output_tokens,concurrency,tpot_s\n";
        const double tokenSeconds = json("simulate --model llama-3.1-8b --tp 2 --seq 500 --new-tokens 100 "
                                         "--concurrency 16 --stack sglang")["time_per_token_s"]
                                        .toDouble();
        m_folder.write("runs.csv", header + "one,sglang-0.5,llama-3.1-8b,h100-80gb,2,500,100,16," +
                                       QString::number(1.25 * tokenSeconds, 'g', 12).toStdString());
        VERIFY_NEAR(json("predict runs.csv")["per_token_error"].toDouble(), 0.2, 1e-6);
        m_folder.write("bad.csv", header + "one,vllm,llama-3.1-8b,h100-80gb,2,many,100,16,0.01\n");
        VERIFY_CONTAINS(runProgram("predict bad.csv", m_folder).errors, "input_tokens");
    }
};

SHARDSCOPE_SUITE(ServingCommandsTest)

} // namespace
} // namespace shardscope::test

#include "serving_commands_test.moc"
