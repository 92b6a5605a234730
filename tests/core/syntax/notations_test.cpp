#include "core/base/quantity.h"
#include "core/explore/knob_sweep.h"
#include "core/formats/metis/metis_cluster.h"
#include "core/formats/study/study_text.h"
#include "core/lessons/lesson.h"
#include "core/runs/run_filter.h"
#include "core/search/space.h"
#include "core/syntax/csv.h"
#include "core/trainers/launch.h"
#include "core/trainers/trainer_info.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"

#include <QTest>

#include <sstream>

namespace shardscope::test {
namespace {

/// A grid with a row for each "latency;throughput".
std::vector<Run> runsOf(std::initializer_list<const char*> rows)
{
    std::string text = "batch_size;dp_degree;hp_degree;pp_degree;latency;throughput\n";
    for (const char* row : rows)
        text.append("64;2;1;2;").append(row).append("\n");
    return std::get<RunTable>(inputOf(text).contents).runs;
}

std::string fieldOf(std::string_view name)
{
    std::ostringstream out;
    CsvWriter(out).text(name);
    return out.str();
}

class SavedFormsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void quantitiesTakeAnyUnitOfTheirKind()
    {
        QCOMPARE(parseQuantity("80GB", "GiB"), 80e9);
        QCOMPARE(parseQuantity("80 GiB", "GiB"), 85899345920.0);
        QCOMPARE(parseQuantity("1,5\u00a0tb", "GiB"), 1.5e12);
        for (const char* text : {"400 Gb/s", "400Gbps", "400 gbps", "400 Gbit/s", "50 GB/s", "50GBps", "5e10"})
            QCOMPARE(parseQuantity(text, "GB/s"), 50e9);
        QCOMPARE(parseQuantity("50", "GB/s", 1e9), 50e9);
        QCOMPARE(parseQuantity("1.2 PFLOPS", "TFLOP/s"), 1.2e15);
        QCOMPARE(parseQuantity("5 us", "ms"), 5e-6);
        QCOMPARE(parseQuantity("85%", "%"), 0.85);
        for (const char* text : {"80G", "80 GB/s", "GB", "", "1,024 MB", "80 i", "4k"})
            QVERIFY2(!parseQuantity(text, "GiB"), text);
    }

    void countsAreBinary()
    {
        QCOMPARE(parseCount("4k"), 4096.0);
        QCOMPARE(parseCount("1.5 K"), 1536.0);
        QCOMPARE(parseCount("1M"), 1048576.0);
        QCOMPARE(parseCount("5e7"), 50000000.0);
        for (const char* text : {"k", "4kB", "64,128", ""})
            QVERIFY2(!parseCount(text), text);
        QCOMPARE(JsonNode::ofFlag("--seq", "128k").count(1, 1 << 20), 131072);
        QCOMPARE(parseAllowed(SettingId::GlobalBatch, "1k..4k", "batch").among({}), (std::vector{1024, 2048, 4096}));
        QCOMPARE(parseAmount("2k", "--tokens"), 2000.0);
        QCOMPARE(parseAmount("2,50", "--price"), 2.5);
    }

    void filesAndSweepsTakeUnits()
    {
        Link link;
        Warnings warnings;
        const auto read = [&](const char* text) { JsonNode::parse(text, "f").read(fieldsOf(link), {}, warnings); };
        read(R"({"bytes_per_s": "400 Gb/s", "efficiency": "80%", "start_s": "10 us", "point_to_point": "yes"})");
        QCOMPARE(link.bytesPerS, 50e9);
        QCOMPARE(link.efficiency, 0.8);
        QCOMPARE(link.startSeconds, 1e-5);
        QVERIFY(link.pointToPoint);
        VERIFY_CONTAINS(errorOf([&] { read(R"({"bytes_per_s": "400 gb/s"})"); }), "could be bits");
        VERIFY_CONTAINS(errorOf([&] { read(R"({"bytes_per_s": "400 GB"})"); }), "is not a bandwidth");

        const HostTypes hosts = readClusterfile(JsonNode::parse(
            R"({"a": {"instance_type": "A100", "memory": "80GB", "intra_bandwidth": "300", "inter_bandwidth": "200Gbps"}})",
            "f"));
        QCOMPARE(hosts.byAddress.at("a").memoryBytes, 80e9);
        QCOMPARE(hosts.byAddress.at("a").insideBytesPerS, 300e9);
        QCOMPARE(hosts.byAddress.at("a").betweenBytesPerS, 25e9);

        QCOMPARE(parseKnobValues(scenarioOf("gpt3-xl", 1, 1, 1, 1, 1024), "between_nodes.bytes_per_s",
                                 "100 Gb/s, 400Gb/s 1e11", "--values"),
                 (std::vector{12.5e9, 50e9, 100e9}));
    }

    void filtersTakeUnits()
    {
        const Run run = std::get<RunTable>(inputOf("batch_size,dp_degree,hp_degree,pp_degree,latency,peak_memory\n"
                                                   "2048,1,1,1,1.5,81e9\n")
                                               .contents)
                            .runs.front();
        for (const char* text : {"memory < 80 GiB dp=1", "memory>80GB", "batch=2k", "time>1s time<1600 ms"})
            QVERIFY2(RunFilter(text).accepts(run), text);
        QVERIFY(!RunFilter("memory<80 GB").accepts(run));
    }

    void aTableShowsItsDecimalMark()
    {
        QCOMPARE(runsOf({"12,913;4,956", "0,5;128"}).front().stepSeconds, 12.913);
        QCOMPARE(runsOf({"12.913;4.956", "0.5;128"}).front().stepSeconds, 12.913);
        VERIFY_CONTAINS(errorOf([] { runsOf({"0,05;1.280"}); }), "could group thousands");
        VERIFY_CONTAINS(errorOf([] { runsOf({"0.05;1,280"}); }), "could group thousands");
        VERIFY_CONTAINS(errorOf([] { runsOf({"2;1,280"}); }), "could group thousands");
    }

    void groupedThousandsAreReadWhereTheyAreClear()
    {
        const std::string header = "batch_size;dp_degree;hp_degree;pp_degree;latency\n";
        for (const char* row : {"65,536;1;1;1;0.5", "65.536;1;1;1;0.5", "65.536;1;1;1;0,5"})
            QCOMPARE(std::get<RunTable>(inputOf(header + row).contents).runs.front().globalBatch, 65536);
        VERIFY_CONTAINS(errorOf([&] { inputOf(header + "8,000;1;1;1;0.5"); }), "could group thousands");
        for (const char* row : {"1;1,234,567.5", "1;1.234.567,5", "1;1 234 567,5", "1;1\u00a0234\u00a0567.5"})
            QCOMPARE(runsOf({row}).front().samplesPerS, 1234567.5);
        for (const char* row : {"1;1,23,456", "1;1.234.56", "1;12 34", "1;1,234,567,5"})
            VERIFY_CONTAINS(errorOf([&] { runsOf({row}); }), "is not a number");
    }

    void linesMayEndInAnyWayAndHoldNonBreakingSpaces()
    {
        Warnings warnings;
        const JsonNode study = parseStudyText("name:\u00a0mine\rjobs:\r\u00a0 - job: grid\r", "s.yaml", warnings);
        QCOMPARE(study.at("name").text(), "mine");
        QCOMPARE(study.at("jobs").items().front().at("job").text(), "grid");

        QCOMPARE(std::get<HostList>(inputOf("a\u00a0slots=8\rb 4\n").contents).devices, 12);
        const char* const records = "{\"network\": \"n\", \"batch_size\": 8, \"ips\": 16}\r"
                                    "{\"network\": \"n\", \"batch_size\": 16, \"ips\": 20}\r";
        QCOMPARE(std::get<Benchmarks>(inputOf(records).contents).table.runs.size(), 2U);
        const char* const lesson =
            "#\u00a0Mine\r\rIn short.\r\r## Step\r\r```yaml\rscenario: gpt3-13b-pipeline.json\r```\r\rText.\r";
        QCOMPARE(readLesson(lesson, "l.md", {}, warnings).title, "Mine");
    }

    void slipsInJsonAreNamed()
    {
        const auto refusalOf = [](const char* text) { return errorOf([&] { JsonNode::parse(text, "f"); }); };
        VERIFY_CONTAINS(refusalOf("[1, 2,\n]"), "a comma follows the last item");
        VERIFY_CONTAINS(refusalOf("[NaN]"), "NaN and Infinity");
        VERIFY_CONTAINS(refusalOf("['a']"), "straight double quotes");
        VERIFY_CONTAINS(refusalOf("[“a”]"), "straight double quotes");
        VERIFY_CONTAINS(refusalOf("[1,\u00a02]"), "non-breaking space");
    }

    void namesNeverBecomeFormulas()
    {
        QCOMPARE(fieldOf("=1+1"), "'=1+1");
        QCOMPARE(fieldOf(" @A1"), "' @A1");
        QCOMPARE(fieldOf("a;=1+1;b"), "\"a;'=1+1;b\"");
        QCOMPARE(fieldOf("a-b=c"), "a-b=c");
        for (const char* name : {"=1", "'=1", "#1", "a;-b\t+c\n@d", "a;'=b", "it's; fine", "a;\"=b"}) {
            const std::string text = fieldOf(name);
            CsvReader reader(text, ',');
            QVERIFY(reader.next());
            QCOMPARE(withoutFormulaGuard(reader.fields().front()), name);
        }
    }

    void namesStayInTheCommentsOfLaunchScripts()
    {
        Scenario scenario = scenarioOf("llama-3.1-8b", 4, 2, 1, 8, 1024);
        const std::string name = "x\nMARK\r$(MARK)\nEND_OF_CONFIG\n`MARK`";
        scenario.model.name = scenario.cluster.name = scenario.stack.name = name;
        scenario.cluster.groups.front().device.name = name;
        for (const Trainer trainer : allOf<Trainer>()) {
            const bool tunes = infoOf(trainer).mode == Mode::Finetune;
            scenario.workload.mode = infoOf(trainer).mode;
            scenario.workload.loraRank = tunes ? 8 : 0;
            scenario.workload.optimizer = trainer == Trainer::Torchtune ? Optimizer::AdamPureBf16 : Optimizer::Adam;
            scenario.strategy = {.dp = tunes ? 8 : 4,
                                 .tp = tunes ? 1 : 2,
                                 .sequenceParallel = !tunes && trainer != Trainer::DeepSpeed,
                                 .zero = tunes ? Zero::Weights : Zero::Off};
            const LaunchSettings settings = launchSettingsOf(simulateStep(scenario), trainer);
            QVERIFY(!QString::fromStdString(settings.prelude + settings.command).contains("MARK"));
            for (const QString& line : QString::fromStdString(settings.text).split('\n')) {
                const bool isJsonText = trainer == Trainer::DeepSpeed && line.trimmed().startsWith('"');
                QVERIFY2(line.startsWith('#') || isJsonText || (!line.contains("MARK") && line != "END_OF_CONFIG"),
                         qPrintable(line));
            }
        }
    }
};

SHARDSCOPE_SUITE(SavedFormsTest)

} // namespace
} // namespace shardscope::test

#include "notations_test.moc"
