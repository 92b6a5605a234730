#include "app/commands/plot/plot.h"
#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/rank_traces.h"
#include "tests/support/real_runs.h"
#include "tests/support/result_files.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QTest>

namespace shardscope::test {
namespace {

QString sourceText(const QString& path)
{
    return QString::fromStdString(readText(SHARDSCOPE_SOURCE_DIR "/" + path.toStdString()));
}

QStringList manualPages()
{
    QStringList pages = QDir(SHARDSCOPE_SOURCE_DIR "/docs").entryList({"*.md"});
    return pages.replaceInStrings(QRegularExpression("^"), "docs/") << "README.md";
}

/// The lines of the page's sh blocks that run the program. The others build or install it.
QStringList commandsOn(const QString& page)
{
    static const QRegularExpression block("```sh\n(.*?)```", QRegularExpression::DotMatchesEverythingOption);
    QStringList lines;
    for (const QRegularExpressionMatch& found : block.globalMatch(sourceText(page)))
        lines << found.captured(1).remove("\\\n").split('\n');
    return lines.replaceInStrings("build/shardscope ", "shardscope ").filter(QRegularExpression("^shardscope "));
}

/// A stand-in for each file that the manual takes its reader to have.
void writeReadersFiles(const Scratch& folder)
{
    for (const char* name : {"run.log", "run1.log", "run2.log", "run3.log"})
        folder.write(name, megatronLog());
    for (const auto& [name, nodes] : {std::pair("nccl.log", 1), {"nccl-one-node.log", 1}, {"nccl-two-nodes.log", 2}})
        folder.write(name, ncclLog(200e9, nodes));
    for (const auto& [name, slowRank] : {std::pair("traces", 1), {"before", -1}, {"after", 0}}) {
        for (int rank = 0; rank < 4; ++rank)
            folder.write(fmt::format("{}/{}.json", name, rank), RankTraces{.slowRank = slowRank}.traceOf(rank));
    }
    for (const char* name : {"runs.csv", "simulated.csv", "real.csv", "grids/one.csv"})
        folder.write(name, twoModelsCsv());
    const MadMaxTexts madMax;
    for (const auto& [name, text] :
         {std::pair("M.json", madMax.model), {"S.json", madMax.system}, {"T.json", madMax.task}})
        folder.write(name, text.toStdString());
    writeBenchmarks(folder);
    writeClusterfile(folder);
    folder.write("hostfile", "fast slots=4\n");

    const Outcome copied = runShell("set -e; from='" SHARDSCOPE_SOURCE_DIR "'; "
                                    "shardscope examples .; shardscope examples profiles/examples; "
                                    "cp -r llama-2-7b-a100-profiles measured; "
                                    "cp \"$from/profiles/measured/runs.csv\" RUNS.csv; "
                                    "cp \"$from/tests/jobs/axolotl.yaml\" qlora.yml; "
                                    "cp \"$from/tests/jobs/megatron.txt\" pretrain.sh; "
                                    "cp -r \"$from/resources/lessons\" course; cp course/01-*.md course/01-first.md; "
                                    "shardscope plot timelines --model gpt3-13b --tp 2 --pp 4 --microbatches 8 "
                                    "--pin schedule=gpipe,1f1b --save plan.json --out plan.png",
                                    folder);
    QVERIFY2(copied.status == 0, qPrintable(copied.errors));
}

/// What docs/command-line.md says of that command's JSON, up to where the next command begins.
QString jsonSectionOf(const QString& command)
{
    const QString page = sourceText("docs/command-line.md");
    const qsizetype start = page.indexOf("\n**" + command + "**");
    return page.mid(start, page.indexOf("\n**", start + 1) - start);
}

QSet<QString> wordsInCode(const QString& markdown)
{
    static const QRegularExpression word("`(\\w+)(?:\\[\\])?`");
    QSet<QString> words;
    for (const QRegularExpressionMatch& found : word.globalMatch(markdown))
        words << found.captured(1);
    return words;
}

class ManualTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyCommandRuns_data()
    {
        QTest::addColumn<QStringList>("lines");
        for (const QString& page : manualPages()) {
            if (const QStringList lines = commandsOn(page); !lines.isEmpty())
                QTest::newRow(qPrintable(page)) << lines;
        }
    }

    void everyCommandRuns()
    {
        QFETCH(QStringList, lines);
        const Scratch folder;
        writeReadersFiles(folder);
        for (const QString& line : lines) {
            const Outcome outcome = runShell(line, folder);
            QVERIFY2(outcome.status == 0, qPrintable(line + '\n' + outcome.errors));
        }
    }

    void theKeysOfTheJsonAreThoseThatArePrinted_data()
    {
        QTest::addColumn<QStringList>("variants");
        const QString server = "--model llama-3.1-8b --gpus 1 ";
        QTest::newRow("simulate") << QStringList{"plan.json --tokens 1B --price 2",
                                                 server + "--concurrency 8 --price 2", "run.log"};
        QTest::newRow("search") << QStringList{"--model gpt2 --gpus 2", server + "--request-rate 1"};
        QTest::newRow("predict") << QStringList{""};
        QTest::newRow("diagnose") << QStringList{"traces plan.json", "before after"};
        QTest::newRow("calibrate") << QStringList{"nccl.log --out fitted.json"};
        QTest::newRow("run") << QStringList{"profiles/examples/paper-figures.study.yaml --out results"};
        QTest::newRow("plot") << QStringList{"clusters --model gpt2 --gpus 2 --tokens 1B --out a.csv",
                                             "tradeoff runs.csv --out a.csv", "speedup runs.csv --out a.csv",
                                             "accuracy --out a.csv", "scaling benchmarks --out a.csv"};
        QTest::newRow("inspect") << QStringList{"plan.json", "measured", "runs.csv", "benchmarks",
                                                "RUNS.csv",  "traces",   "nccl.log", "pretrain.sh",
                                                "run.log",   "M.json",   "hostfile"};
    }

    void theKeysOfTheJsonAreThoseThatArePrinted()
    {
        QFETCH(QStringList, variants);
        const QString command = QTest::currentDataTag();
        const Scratch folder;
        writeReadersFiles(folder);
        QSet<QString> printed;
        for (const QString& arguments : variants) {
            const Outcome outcome = runProgram(command + " --json " + arguments, folder);
            QVERIFY2(outcome.status == 0, qPrintable(outcome.errors));
            const QJsonObject object = QJsonDocument::fromJson(outcome.out.toUtf8()).object();
            for (const QString& key : object.keys())
                printed << key;
        }
        QString section = jsonSectionOf(command);
        QCOMPARE((printed - wordsInCode(section)).values().join(' '), "");
        static const QRegularExpression firstCell("^(\\|[^|\n]*)?.*$", QRegularExpression::MultilineOption);
        if (section.contains("| key |"))
            QCOMPARE((wordsInCode(section.replace(firstCell, "\\1")) - printed).values().join(' '), "");
    }

    void everyLinkLeadsSomewhere()
    {
        static const QRegularExpression link("\\]\\(([^):#]*)#?([^):]*)\\)");
        static const QRegularExpression heading("^#+ (.*)$", QRegularExpression::MultilineOption);
        static const QRegularExpression unlinked("```.*?```|`[^`]*`", QRegularExpression::DotMatchesEverythingOption);
        for (const QString& page : manualPages()) {
            for (const QRegularExpressionMatch& found : link.globalMatch(sourceText(page).remove(unlinked))) {
                const QString target =
                    found.captured(1).isEmpty() ? page : QFileInfo(page).path() + '/' + found.captured(1);
                QVERIFY2(QFileInfo::exists(SHARDSCOPE_SOURCE_DIR "/" + target), qPrintable(page + found.captured()));
                if (found.captured(2).isEmpty())
                    continue;
                QStringList anchors;
                for (const QRegularExpressionMatch& title : heading.globalMatch(sourceText(target)))
                    anchors << title.captured(1).toLower().remove(QRegularExpression("[^\\w -]")).replace(' ', '-');
                QVERIFY2(anchors.contains(found.captured(2)), qPrintable(page + found.captured()));
            }
        }
    }

    void theGalleryHasEveryKindOfFigure()
    {
        const QString gallery = sourceText("docs/gallery.md");
        for (const PlotKind& kind : plotKinds()) {
            const QString command = QString::fromStdString(fmt::format("shardscope plot {} ", kind.key));
            QVERIFY2(kind.isWindow() || gallery.contains(command), qPrintable(command));
        }
    }

    void thePageOfFlagsIsCurrent()
    {
        QVERIFY2(runProgram("manual markdown", Scratch()).out == sourceText("docs/flags.md"), "Run ./dev assets");
        QVERIFY2(runProgram("manual keys", Scratch()).out == sourceText("docs/keys.md"), "Run ./dev assets");
    }
};

SHARDSCOPE_SUITE(ManualTest)

} // namespace
} // namespace shardscope::test

#include "manual_test.moc"
