#include "core/formats/chrome/chrome_trace.h"
#include "core/formats/metis/metis_cluster.h"
#include "core/search/search.h"
#include "core/syntax/json_parsing.h"
#include "core/trainers/job_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <fmt/format.h>

namespace shardscope::test {
namespace {

QString refusalOf(const QString& text)
{
    return errorOf([&] { inputOf(text.toStdString()); });
}

/// What fuzzing, the sanitizers and files past the limits have turned up.
class FindingsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aTomlKeyCannotNestWithoutEnd()
    {
        VERIFY_CONTAINS(refusalOf("[training]\n" + QString("a.").repeated(200000) + "a = 1\n"), "limit for TOML");
    }

    void aLongListOfObjectsIsRead()
    {
        const std::string text = "[" + QString("{},").repeated(300000).toStdString() + "{}]";
        QCOMPARE(JsonNode::parse(text, "f").items().size(), 300001U);
    }

    void jsonHasALimitOnItsValues()
    {
        VERIFY_CONTAINS(refusalOf("{\"a\": [" + QString("0,").repeated(16000000) + "0]}"),
                        "limit of 16,000,000 values");
    }

    void textHasALimitOnItsLines()
    {
        VERIFY_CONTAINS(refusalOf("a" + QString(10000001, '\n')), "limit of 10,000,000 lines");
        VERIFY_CONTAINS(refusalOf("model_size,batch_size,dp_degree,hp_degree,pp_degree,num_microbatches,latency" +
                                  QString("\r\n").repeated(10000001)),
                        "limit of 10,000,000 lines");
    }

    void yamlHasALimitOnItsDepth()
    {
        for (const int depth : {65, 5000})
            VERIFY_CONTAINS(refusalOf("jobs: " + QString(depth, '[') + QString(depth, ']')), "more than 64 deep");
    }

    void aTraceHasALimitOnItsProcessGroups()
    {
        std::string text = R"({"schemaVersion": 1, "traceEvents": [)";
        for (int group = 0; group <= 4096; ++group)
            text += fmt::format(R"({{"ph": "X", "cat": "kernel", "name": "ncclDevKernel_AllReduce", "pid": 0, )"
                                R"("tid": 7, "ts": {0}, "dur": 1, )"
                                R"("args": {{"Group size": 2, "Process Group Name": "{0}"}}}},)",
                                group);
        text.back() = ']';
        VERIFY_CONTAINS(errorOf([&] { inputOf(text + '}'); }), "limit of 4,096 process groups");
    }

    void aTableHasALimitOnItsColumns()
    {
        const QString header = "model_size,batch_size,dp_degree,hp_degree,pp_degree,num_microbatches,latency";
        const QString row = "\nmlp,8,1,1,1,1,0.5";
        VERIFY_CONTAINS(refusalOf(header + row + QString(20000, ',')),
                        "line 2: has more than the limit of 16,384 columns");
        VERIFY_CONTAINS(refusalOf(header + QString(20000, ',') + row),
                        "line 1: has more than the limit of 16,384 columns");
        QCOMPARE(std::get<RunTable>(inputOf((header + row + QString(16000, ',')).toStdString()).contents).runs.size(),
                 1U);
    }

    void aValueInATraceHasALimit()
    {
        class Endless final : public std::streambuf {
            int_type underflow() override
            {
                m_piece = m_piece.empty() ? "[{\"name\": \"" : std::string(1 << 20, 'a');
                setg(m_piece.data(), m_piece.data(), m_piece.data() + m_piece.size());
                return m_piece.front();
            }

            std::string m_piece;
        } endless;
        std::istream in(&endless);
        Warnings warnings;
        VERIFY_CONTAINS(errorOf([&] { readChromeTrace(in, "f", warnings); }), "longer than the limit of 256 MiB");
    }

    void aTraceIsRefusedByItsSizeBeforeItIsRead()
    {
        const Scratch folder;
        const std::string path = folder.write("trace.json", R"({"traceEvents": [{"ph": "X", "name": "Send"}, )");
        std::filesystem::resize_file(path, std::uintmax_t{65} << 30);
        VERIFY_CONTAINS(errorOf([&] { readInput(path); }), "limit of 64.0 GiB");
    }

    void aSearchHasALimitOnItsFamilies()
    {
        // These have 240 and 1,344 divisors.
        const Scenario scenario = scenarioOf("mixtral-8x7b", 720720, 1, 1, 735134400, 1024);
        VERIFY_CONTAINS(errorOf([&] { search(scenario, {}, {}); }), "more than the limit of 2,000,000");
    }

    void aHostfileNeedsANode()
    {
        VERIFY_CONTAINS(errorOf([] { readHostfile("# none\n", "f"); }), "f: lists no node");
    }

    void tokensThatRoundToNoSampleAreRefused()
    {
        VERIFY_CONTAINS(refusalOf("torchrun -m torchtitan.train --parallelism.tensor_parallel_degree 2 "
                                  "--training.max_context_length 4096 --training.num_tokens_per_train_step 1e-320"),
                        "no whole number of stated sequences");
    }

    void slipsInSavingAreNamed()
    {
        VERIFY_CONTAINS(refusalOf("```json\n{}\n```\n"), "Markdown fence");
        VERIFY_CONTAINS(refusalOf("jobs:\n\t- job: grid\n\t\tmodel: a\n"), "indented with tabs");
    }

    void aJobsValueNeedNotBeUtf8()
    {
        // yaml-cpp writes the escape of a non-breaking space as one byte.
        const JsonNode root = parseYaml(R"(plugins: [["\_"]])", "f");
        QVERIFY(textAt(root, "plugins").starts_with("[\""));
    }

    void aBandwidthPastAllNumbersIsNoResult()
    {
        VERIFY_CONTAINS(refusalOf("# Using devices\n#  Rank 0 Pid 1 on a device 0 [0x00] H100\n"
                                  "# size count type redop root time algbw busbw\n 8 2 float sum -1 9 1 1e308\n"),
                        "line 4 has no result");
    }

    void aServersPlansAreNamed()
    {
        VERIFY_CONTAINS(refusalOf("gpus,dp,tp,pp,concurrency,new_tokens_per_s_per_user\n2,2,1,1,2,141\n"),
                        "a server's plans");
    }

    void aTraceMayBeginWithAComment()
    {
        QVERIFY(holds<Trace>(
            inputOf("// mine\n[{\"ph\": \"X\", \"name\": \"Send\", \"ts\": 0, \"dur\": 1, \"pid\": 0, \"tid\": 1}]")));
    }
};

SHARDSCOPE_SUITE(FindingsTest)

} // namespace
} // namespace shardscope::test

#include "input_limits_test.moc"
