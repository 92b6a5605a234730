#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QImage>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTest>

namespace shardscope::test {
namespace {

double sumOf(const QJsonValue& bar)
{
    double sum = 0;
    for (const QJsonValueRef part : bar.toObject())
        sum += part.toDouble();
    return sum;
}

QString flagsOf(const QJsonValue& strategy)
{
    QString flags = strategy["sequence_parallel"].toBool() ? " --sequence-parallel" : " --no-sequence-parallel";
    for (QString key :
         {"pp", "cp", "cp_method", "micro_batch", "schedule", "chunks", "zero", "recompute", "quantize_activations"}) {
        const QString value = strategy[key].toVariant().toString();
        flags += " --" + key.replace('_', '-') + ' ' + value;
    }
    flags += " --offload none";
    for (const QString part : {"activations", "optimizer", "weights"})
        flags += strategy["offload_" + part].toBool() ? ',' + part : "";
    return flags.replace("--offload none,", "--offload ");
}

/// Runs the real program, with no display, in a scratch folder.
class CommandLineTest : public QObject {
    Q_OBJECT

    Outcome run(const QString& arguments) const { return runProgram(arguments, m_scratch); }

    QJsonValue json(const QString& arguments) const
    {
        return QJsonDocument::fromJson(run(arguments + " --json").out.toUtf8()).object();
    }

    Scratch m_scratch;

private Q_SLOTS:
    void madMaxFilesAndTheFlagsThatOverrideThem()
    {
        MadMaxTexts().write(m_scratch);
        const QString files = "simulate --model model.json --cluster system.json --task task.json";
        const QJsonValue result = json(files);
        QCOMPARE(result["serialized_s"]["all_to_all"].toDouble(), 0.016);
        QCOMPARE(result["costs"], "flat");
        QCOMPARE(json("simulate task.json system.json model.json"), result);
        QCOMPARE(json(files + " --costs detailed")["stack"], "default");
        QCOMPARE(json(files + " --mlp-parallel tp+ddp")["strategy"]["micro_batch"], 4000);
        QCOMPARE(json(files + " --gpus 16")["strategy"]["micro_batch"], 500);
        QCOMPARE(json(files + " --pp 2")["strategy"]["mlp_parallel"], "fsdp");
        QCOMPARE(json(files + " --tp 2")["strategy"]["zero"],
                 json("simulate --model gpt2 --zero 3")["strategy"]["zero"]);
        QCOMPARE(json("simulate --model dlrm-a --cluster dgx-h100 --task task.json")["gpus"], 8);
        QCOMPARE(json("inspect task.json")["global_batch"], 8000);
        QCOMPARE(
            json("search model.json system.json task.json --mlp-parallel ddp")["best"][0]["strategy"]["mlp_parallel"],
            "ddp");
        VERIFY_CONTAINS(run(files + " --mlp-parallel fsdp --tp 2").errors, "own strategy has tp 1");
        VERIFY_CONTAINS(run(files + " --transformer-parallel ddp").errors, "Shop has no transformer layers");
        VERIFY_CONTAINS(run("simulate --model model.json --task system.json").errors, "holds a MAD-Max system");
    }

    void aModesFlagAsksForIt()
    {
        const QJsonValue served = json("simulate --model gpt2 --seq 512 --new-tokens 11");
        QCOMPARE(served["workload"]["mode"], "inference");
        VERIFY_NEAR(served["time_to_first_token_s"].toDouble() + 10 * served["time_per_token_s"].toDouble(),
                    served["step_time_s"].toDouble(), 1e-6);
        QCOMPARE(served["stages"][0]["memory_bytes"]["kv_cache"], 522 * 12 * 2 * 768 * 2);
        QCOMPARE(json("simulate --model gpt2 --lora-rank 4")["workload"]["mode"], "finetune");
        VERIFY_CONTAINS(run("simulate --model gpt2 --mode train --freeze-head").errors,
                        "--freeze-head: it is for the mode finetune");
        QCOMPARE(json("simulate --model gpt2 --freeze-from 0")["workload"]["freeze_first"], 12);
        VERIFY_CONTAINS(run("simulate --model gpt2 --freeze-top-mlp").errors, "no top MLP to freeze");
        VERIFY_CONTAINS(run("simulate --model gpt2 --new-tokens 8").errors, "grows to 1031");
        QCOMPARE(json("simulate --model dlrm-a --gpus 64 --mlp-parallel tp+ddp")["strategy"]["tp"], 8);
        VERIFY_CONTAINS(run("simulate --model vit-b-16 --new-tokens 4").errors, "only a decoder");
        QCOMPARE(run("plot tradeoff --model gpt2 --mode inference --against latency --out latency.svg").status, 0);
        VERIFY_CONTAINS(readText(m_scratch.path("latency.svg")).c_str(), "Memory vs latency");
    }

    void everyOptionIsAFlagAndIsSaved()
    {
        const QJsonValue result = json("simulate --model mixtral-8x7b --gpus 64 --tp 2 --pp 2 --cp 2 --ep 4 "
                                       "--global-batch 64 --precision fp8 --sequence-parallel "
                                       "--cp-method all-to-all --expert-split whole --expert-imbalance 1.25 --chunks 4 "
                                       "--layers-per-stage balanced --zero 1 "
                                       "--shard-group 4 --recompute-layers 1 --quantize-activations 8 --offload "
                                       "optimizer,weights --stack nemo --save all.json");
        const QJsonObject expected{{"dp", 8},
                                   {"cp", 2},
                                   {"ep", 4},
                                   {"sequence_parallel", true},
                                   {"cp_method", "all-to-all"},
                                   {"expert_split", "whole"},
                                   {"expert_imbalance", 1.25},
                                   {"schedule", "interleaved"},
                                   {"chunks", 4},
                                   {"balance_stages", true},
                                   {"shard_group", 4},
                                   {"recompute_layers", 1},
                                   {"quantize_activations", 8},
                                   {"offload_activations", false},
                                   {"offload_optimizer", true},
                                   {"offload_weights", true}};
        for (const QString& key : expected.keys())
            QCOMPARE(result["strategy"][key], expected[key]);
        QCOMPARE(result["model"]["active_parameters"].toInteger(), 12879925248);
        QVERIFY(result["unchecked"].toArray().contains("quantized activations"));
        QCOMPARE(json("simulate all.json"), result);
        QCOMPARE(json("simulate all.json --offload none --no-sequence-parallel")["stages"][0]["host_memory_bytes"]
                     .toDouble(),
                 0.0);

        QCOMPARE(json("simulate all.json --recompute full")["strategy"]["recompute_layers"].toInt(-1), 0);
        QCOMPARE(json("simulate all.json --stack fsdp")["stack"].toString(), "torchtitan-toml");
        VERIFY_CONTAINS(run("simulate all.json --offload optimiser").errors,
                        "Use one of none, activations, optimizer, weights");
        VERIFY_CONTAINS(run("simulate all.json --schedule zb-v --chunks 3").errors, "ZB-V has 2 chunks on each stage");
        VERIFY_CONTAINS(run("simulate all.json --cluster dgx-a100").errors, "the a100-80gb has no fp8");
    }

    void predictAgreesWithSimulate()
    {
        m_scratch.write("runs.csv", "id,framework,layers,hidden,ffn_hidden,heads,kv_heads,vocab,seq_len,gated_mlp,gpu,"
                                    "dp,tp,pp,micro_batch,global_batch,zero,step_time_s\n"
                                    "a,megatron-core,32,4096,14336,32,8,128256,8192,1,h100-80gb,4,2,2,1,128,1,\n"
                                    "b,megatron-core,32,4096,14336,32,8,128256,8192,1,tpu,4,2,2,1,128,1,\n");
        const Outcome outcome = run("predict runs.csv --out predictions.csv");
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.errors, "runs.csv: line 3: not predicted");
        const QStringList rows = QString::fromStdString(readText(m_scratch.path("predictions.csv"))).split('\n');
        QCOMPARE(rows[0].trimmed(), "id,predicted_step_time_s,predicted_peak_memory_gib,predicted_fits,step_time_low_s,"
                                    "step_time_high_s,peak_memory_low_gib,peak_memory_high_gib");
        QCOMPARE(rows[2].trimmed(), "b,,,,,,,");
        const QJsonValue simulated = json("simulate --model llama-3.1-8b --stack megatron-core --dp 4 --tp 2 --pp 2 "
                                          "--global-batch 128 --seq 8192 --zero 1");
        QCOMPARE(rows[1].section(',', 1, 1).toDouble(), simulated["step_time_s"].toDouble());
        QCOMPARE(rows[1].section(',', 2, 2).toDouble(), toGiB(simulated["peak_memory_bytes"].toDouble()));

        QCOMPARE(run("predict runs.csv --out runs.csv").status, 2);
        QCOMPARE(run("plot accuracy runs.csv --out none.svg").status, 2);
        QCOMPARE(run("plot accuracy --quantity memory --out accuracy.svg").status, 0);
        VERIFY_CONTAINS(QString::fromStdString(readText(m_scratch.path("accuracy.svg"))),
                        "Predicted peak memory (GiB)");
    }
    void simulatePrintsTheContract()
    {
        const QJsonValue result =
            json("simulate --model llama-3.1-8b --cluster DGX-H100 --dp 4 --tp 2 --pp 2 --global-batch 128 --seq 8192");
        const double step = result["step_time_s"].toDouble();
        QCOMPARE(result["model"]["parameters"].toInteger(), 8'030'261'248);
        QCOMPARE(
            result["serialized_s"].toObject().keys().join(' '),
            "all_gather all_reduce all_to_all bubble embedding gemm host_copy other_compute reduce_scatter send_recv");
        QCOMPARE(result["overlapped_s"].toObject().keys().join(' '),
                 "bubble embedding exposed_comm gemm other_compute");
        QCOMPARE(sumOf(result["overlapped_s"]), step);
        QVERIFY(sumOf(result["serialized_s"]) > step);
        QCOMPARE(result["samples_per_s"].toDouble(), 128 / step);
        QCOMPARE(result["tokens_per_s"].toDouble(), 128 * 8192 / step);
        QVERIFY(result["fits"].toBool());
        QCOMPARE(result["peak_memory_bytes"], result["stages"][0]["peak_memory_bytes"]);
        QCOMPARE(result["stages"][1]["layers"], 16);
        for (const char* key : {"dp", "tp", "pp", "cp", "ep", "micro_batch", "zero", "chunks"})
            QVERIFY2(result["strategy"][key].isDouble(), key);
    }

    void defaultsFillWhatIsLeftOpen()
    {
        const QJsonValue plain = json("simulate --model gpt2 --dp 2 --pp 3 --micro-batch 4");
        QCOMPARE(plain["workload"]["global_batch"], 24);
        QCOMPARE(plain["workload"]["sequence"], 1024);
        QCOMPARE(plain["gpus"], 6);
        QCOMPARE(plain["strategy"]["schedule"], "1f1b");
        QCOMPARE(json("simulate --model gpt2 --gpus 16 --tp 2")["strategy"]["dp"], 8);
        QCOMPARE(json("simulate --model gpt2 --dp 2 --global-batch 64 --microbatches 4")["strategy"]["micro_batch"], 8);
        QCOMPARE(json("simulate --model gpt2 --layers-per-stage 5,4,3")["stages"][2]["layers"], 3);
        QCOMPARE(json("simulate --model mlp-large --cluster dgx2-v100")["fits"], false);
    }

    void aSavedScenarioGivesTheSameBytesAndFlagsOverrideIt()
    {
        const Outcome first = run("simulate --model gpt2 --dp 2 --pp 2 --zero 3 --global-batch 16 --json --save "
                                  "plan.json --trace trace.json");
        QCOMPARE(first.status, 0);
        QCOMPARE(run("simulate plan.json --json").out, first.out);
        const QJsonValue changed = json("simulate plan.json --tp 2");
        QCOMPARE(changed["gpus"], 8);
        QCOMPARE(changed["strategy"]["zero"], 3);

        double endUs = 0;
        const QJsonDocument trace =
            QJsonDocument::fromJson(QByteArray::fromStdString(readText(m_scratch.path("trace.json"))));
        for (const QJsonValueRef event : trace["traceEvents"].toArray())
            endUs = std::max(endUs, event.toObject()["ts"].toDouble() + event.toObject()["dur"].toDouble());
        VERIFY_NEAR(endUs / 1e6, json("simulate plan.json")["step_time_s"].toDouble(), 1e-9);
    }

    void searchAgreesWithSimulateAndInspect()
    {
        const QString setting = " --model llama-3.1-8b --gpus 16 --global-batch 64 --tp 2";
        const QJsonValue found = json("search --top 3 --out runs.csv" + setting);
        QVERIFY(found["complete"].toBool());
        QCOMPARE(found["best"].toArray().size(), 3);
        QVERIFY(found["rejected"]["pp does not divide the micro-batches"].toInteger() > 0);
        QVERIFY(found["best"][0]["step_time_s"].toDouble() <= found["best"][1]["step_time_s"].toDouble());
        QCOMPARE(found["pareto"].toArray().last(), found["best"][0]);
        QCOMPARE(found["best_by_style"].toObject().keys().join(' '), "D/T D/T/P T/P");
        QCOMPARE(json("inspect runs.csv")["rows"], found["evaluated"]);
        for (const QJsonValue& entry : {found["best"][0], found["pareto"][0]}) {
            const QJsonValue simulated = json("simulate" + setting + flagsOf(entry["strategy"]));
            QCOMPARE(simulated["step_time_s"], entry["step_time_s"]);
            QCOMPARE(simulated["peak_memory_bytes"], entry["peak_memory_bytes"]);
        }
        QCOMPARE(run("search --threads 1" + setting).out, run("search --threads 3" + setting).out);

        // pp 1, 2, 4 and 8 leave 8, 16, 32 and 64 samples a replica, which have 4, 5, 6 and 7 divisors.
        QCOMPARE(json("search --for any --exhaustive --cp 1 --schedule 1f1b --zero 0 --recompute none "
                      "--no-sequence-parallel --quantize-activations 0 --offload none" +
                      setting)["evaluated"],
                 22);
    }

    void searchTakesObjectivesAndSaysWhatWouldFit()
    {
        const QString setting = " --model llama-3.1-8b --gpus 4..16 --global-batch 16 --seq 2048 --offload none";
        const QJsonValue cheapest =
            json("search --objective cost --tokens 1T --price 2 --failures 0" + setting)["best"][0];
        const double hours = 1e12 / cheapest["tokens_per_s"].toDouble() / 3600;
        QCOMPARE(cheapest["days"].toDouble(), hours / 24);
        QCOMPARE(cheapest["cost"].toDouble(), hours * cheapest["gpus"].toInt() * 2);
        QVERIFY(cheapest["gpus"].toInt() < 16);
        QCOMPARE(json("search --objective days --tokens 1T" + setting)["best"][0]["gpus"], 16);
        QVERIFY(json("search --headroom 75%" + setting)["best"][0]["peak_memory_bytes"].toDouble() <= 20 * bytesPerGiB);

        const QJsonValue none = json("search --model llama-3.1-70b --gpus 4 --global-batch 16 --offload none");
        QCOMPARE(none["fitting"], 0);
        QCOMPARE(none["closest"]["fits"], false);
        QCOMPARE(none["fit_on_more_gpus"]["fits"], true);
        QCOMPARE(none["fit_on_more_gpus"]["gpus"], none["gpus_needed"]);
        // The optimizer's state is 4.9 TB, and a node has 2.
        const QJsonValue host = json("search --model llama-3.1-405b --gpus 8 --global-batch 16 --offload optimizer");
        QVERIFY(host["closest"].isNull() && host["gpus_needed"].toInt() >= 24);
    }

    void derivedProfilesArePlannedOnAMixedCluster()
    {
        writeProfiles(m_scratch);
        writeClusterfile(m_scratch);
        m_scratch.write("hosts", "fast slots=2\nslow 2\n");
        const QString synth = "synth profiles --out derived --layers 8 --max-batch 4 --derive V100=3 --derive T4";
        VERIFY_CONTAINS(run(synth).out, "Wrote 9 files");
        QCOMPARE(run(synth).status, 2);
        QCOMPARE(run(synth + " --force").status, 0);
        QCOMPARE(run("plot profile derived --device V100 --micro-batch 2 --out profile.svg").status, 0);

        const QString setting = "--model derived --cluster clusterfile.json --hostfile hosts --global-batch 16";
        const QJsonValue found = json("search --top 1 " + setting);
        QCOMPARE(found["best"][0]["synthetic"], true);
        QCOMPARE_GT(found["gain_over_uniform"].toDouble(), 1);
        const QJsonValue typed = json("simulate --stages 4x1:2@1+2@3 --device-order V100,A100 " + setting);
        QCOMPARE(typed["strategy"]["microbatches"], 2);
        QCOMPARE(typed["stages"][0]["devices"][1]["device"], "a100-80gb");
        QCOMPARE(typed["stages"][0]["devices"][1]["micro_batch"], 3);

        VERIFY_CONTAINS(run("simulate --model gpt2 --cluster clusterfile.json").errors, "Add --hostfile");
        m_scratch.write("alike", "fast slots=4\nfast slots=4\n");
        QCOMPARE(json("simulate --model gpt2 --hostfile alike --tp 2")["strategy"]["dp"], 4);
        QCOMPARE(json("inspect hosts clusterfile.json")["groups"][1]["gpus"], 2);
    }

    void profilesWarnOfWhatIsAssumed()
    {
        writeProfiles(m_scratch);
        VERIFY_CONTAINS(run("simulate --model profiles").errors, "hidden size of 4096 and a sequence of 1024");
        QCOMPARE(run("simulate --model profiles --hidden 512 --seq 64").errors, "");
        const QJsonValue summary = json("inspect profiles");
        QCOMPARE(summary["kind"], "profiles");
        QCOMPARE(summary["profiles"][1]["compute_s"].toDouble(), 0.246);
        QCOMPARE(summary["profiles"][1]["memory_bytes"].toDouble(), 7200 * bytesPerMiB);
    }

    void plotNeedsNoDisplay()
    {
        for (const QString kind : {"timeline", "breakdown", "tradeoff", "memory", "window"}) {
            const Outcome outcome =
                run(QString("plot %1 --model gpt2 --dp 2 --pp 2 --size 1366x768 --out %1.png").arg(kind));
            QCOMPARE(outcome.out + outcome.errors, "");
            QCOMPARE(QImage(m_scratch.path(kind.toStdString() + ".png").c_str()).width(),
                     kind == "window" ? 1366 : 2 * 1366);
        }
        // The degree flags only ring a point: two GPUs have dp 2 with one micro-batch size, and tp 2 and pp 2 with two.
        QCOMPARE(run("plot tradeoff --model gpt2 --dp 2 --out points.csv").status, 0);
        QCOMPARE(json("inspect points.csv")["rows"], 5);
        QCOMPARE(run("plot tradeoff points.csv --out points.svg").status, 0);
    }

    void helpVersionAndList()
    {
        VERIFY_CONTAINS(run("--help").out, "Examples:");
        VERIFY_CONTAINS(run("search --help").out, "--global-batch");
        QVERIFY(run("--version").out.startsWith("shardscope 0."));
        VERIFY_CONTAINS(run("list models").out, "llama-3.1-405b");
        VERIFY_CONTAINS(run("list devices").out, "mi300x");
        VERIFY_CONTAINS(run("list clusters").out, "dgx2-v100");
    }

    void mistakesExitWithTwoAndOneMessage_data()
    {
        QTest::addColumn<QString>("expected");
        QTest::newRow("simulate --model gpt2 --tp 8") << "gpt2: tp: tp 8 does not divide the 12 attention heads. Use";
        QTest::newRow("simulate --model gpt2 --dp -2") << "--dp: \"-2\" is negative";
        QTest::newRow("simulate --model gpt2 --zero 4") << "Use one of 0, 1, 2, 3";
        QTest::newRow("simulate --model gpt2 --gpus 8 --dp 3") << "needs 3 GPUs, but the cluster has 8";
        QTest::newRow("simulate --model gpt2 --global-batch 10 --microbatches 3") << "global batch of 10";
        QTest::newRow("simulate --model gtp2") << "Did you mean gpt2?";
        QTest::newRow("simulate --model absent.json") << "absent.json: cannot be opened";
        QTest::newRow("simulate --model gpt2 --colour red") << "--colour";
        QTest::newRow("search --model gpt2 --gpus 16 --tp 8") << "tp does not divide the attention heads";
        QTest::newRow("search --model gpt2 --tp 4..2") << "--tp: \"4..2\" holds no value";
        QTest::newRow("search --model gpt2 --objective cost") << "--price";
        QTest::newRow("search --model gpt2 --headroom 95") << "from 0 to 90";
        QTest::newRow("simulate") << "--model";
        QTest::newRow("simulat --model gpt2") << "Did you mean simulate?";
        QTest::newRow("plot pie --out a.png") << "timeline, breakdown";
        QTest::newRow("plot memory --model gpt2") << "--out";
        QTest::newRow("list things") << "models, devices";
    }

    void mistakesExitWithTwoAndOneMessage()
    {
        QFETCH(QString, expected);
        const Outcome outcome = run(QTest::currentDataTag());
        VERIFY_CONTAINS(outcome.errors, expected);
        QCOMPARE(outcome.errors.count('\n'), 1);
        QCOMPARE(outcome.out, "");
        QCOMPARE(outcome.status, 2);
    }

    void otherFailuresExitWithOne()
    {
        QCOMPARE(run("simulate --model gpt2 --save absent/plan.json").status, 1);
        const Outcome window = run("");
        QCOMPARE(window.status, 1);
        VERIFY_CONTAINS(window.errors, "no display");
    }
};

SHARDSCOPE_SUITE(CommandLineTest)

} // namespace
} // namespace shardscope::test

#include "command_line_test.moc"
