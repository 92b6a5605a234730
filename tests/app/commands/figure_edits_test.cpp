#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QProcess>
#include <QTest>
#include <QTextDocumentFragment>

#include <nlohmann/json.hpp>

namespace shardscope::test {
namespace {

QString pythonProgram()
{
    return qEnvironmentVariable("PYTHON", "/usr/bin/python3");
}

const QString editedPlan = " --model gpt3-13b --tp 2 --pp 4 --microbatches 8 ";

/// The texts of an SVG file, in the order of its drawing.
QStringList textsOfSvg(const std::string& path)
{
    QStringList texts;
    for (const QRegularExpressionMatch& match :
         QRegularExpression("<text[^>]*>([^<]*)</text>").globalMatch(QString::fromStdString(readText(path))))
        texts << QTextDocumentFragment::fromHtml(match.captured(1)).toPlainText().trimmed();
    return texts;
}

/// What Debian's Python says as it runs the script.
QString errorsOfScript(const Scratch& scratch, const std::string& script, const std::string& picture)
{
    QProcess python;
    python.start(pythonProgram(),
                 {"-W", "error::UserWarning", scratch.path(script).c_str(), scratch.path(picture).c_str()});
    return python.waitForFinished(120'000) && python.exitCode() == 0 ? QString()
                                                                     : "failed: " + python.readAllStandardError();
}

class FigureEditsTest : public QObject {
    Q_OBJECT

    const Scratch m_scratch;

    QStringList textsOf(const QString& arguments)
    {
        const Outcome outcome = runProgram("plot " + arguments + " --out f.svg", m_scratch);
        return outcome.errors.isEmpty() ? textsOfSvg(m_scratch.path("f.svg")) : QStringList{outcome.errors};
    }

    nlohmann::json seriesOf(const QString& arguments)
    {
        runProgram("plot " + arguments + " --out f.py", m_scratch);
        return nlohmann::json::parse(readText(m_scratch.path("f-data.json")))[0]["series"];
    }

private Q_SLOTS:
    void seriesAreRenamedRecolouredAndHidden_data()
    {
        QTest::addColumn<QString>("figure");
        for (const char* figure : {"breakdown", "timeline", "compare --pin schedule=1f1b,gpipe"})
            QTest::newRow(figure) << figure;
    }

    void seriesAreRenamedRecolouredAndHidden()
    {
        QFETCH(const QString, figure);
        const QStringList texts =
            textsOf(figure + editedPlan + "--rename gemm=Mat,mul --recolor GEMM=#123456 --hide AllReduce");
        QVERIFY2(texts.contains("Mat,mul") && !texts.contains("GEMM") && !texts.contains("AllReduce"),
                 qPrintable(texts.join('|')));
        const QString svg = QString::fromStdString(readText(m_scratch.path("f.svg")));
        // Once in the legend, and again in the drawing.
        QVERIFY(svg.count("#123456") > 1);
        QVERIFY(!svg.contains("#1f77b4") && !svg.contains("#d62728"));
    }

    void whatComesFirstLiesOnTop()
    {
        const nlohmann::json series = seriesOf("memory" + editedPlan + "--order Weights --hide Capacity");
        QCOMPARE(series.back()["look"].get<std::string>(), "Weights");
        QCOMPARE(series.front()["base"][0].get<double>(), 0.0);
        // A middle stage has 10 layers of 12 x 5120 x 5120 weights, at 2 bytes, over tp 2.
        VERIFY_NEAR(series.back()["y"][1].get<double>(), 10 * 12 * 5120.0 * 5120 / (1 << 30), 0.001);
    }

    void axesTakeUnitsAndTicks()
    {
        // 79.1 GiB are 84.9 GB, and 50 GiB are 53.69.
        QVERIFY(textsOf("memory" + editedPlan + "--y-unit GB").contains("Memory per GPU (GB)"));
        QVERIFY(textsOf("memory" + editedPlan + "--y-unit GB --y-ticks 50").contains("53.68709"));
        const QStringList texts = textsOf("timeline" + editedPlan + "--x-unit s --x-ticks 0=start,250");
        QVERIFY2(texts.contains("Time (s)") && texts.contains("start") && texts.contains("0.25"),
                 qPrintable(texts.join('|')));
        VERIFY_CONTAINS(textsOf("memory" + editedPlan + "--y-unit ms").value(0), "cannot be written in ms");
    }

    void notesAreDrawnSavedAndChecked()
    {
        const QString notes = "--note 1,60=a;b --arrow 2,70>2,45=Here --y-line 65=Budget";
        runProgram("plot memory" + editedPlan + notes + " --save plan.json --out f.png", m_scratch);
        const QStringList texts = textsOf("memory plan.json");
        QVERIFY2(texts.contains("a;b") && texts.contains("Here") && texts.contains("Budget"),
                 qPrintable(texts.join('|')));
        VERIFY_CONTAINS(textsOf("memory plan.json --note 1=x").value(0), "--note: \"1\" is not a place");
        VERIFY_CONTAINS(textsOf("memory plan.json --note 99,60=far").value(0), "lies outside the axes");
        VERIFY_CONTAINS(textsOf("memory plan.json --recolor Weights=blurple").value(0), "is not a colour");
    }

    void manyChoicesKeepTheirNames()
    {
        const QStringList texts = textsOf("sweep" + editedPlan + "--vary schedule --size one-column");
        QVERIFY2(texts.contains("DualPipe") && texts.contains("DualPipeV") && texts.contains("Interleaved"),
                 qPrintable(texts.join('|')));
    }

    void panelsShareOneLegend()
    {
        const QStringList texts =
            textsOf("memory" + editedPlan + "--with memory-time,sweep --vary zero --size two-column");
        QCOMPARE(texts.count("Activations"), 1);
        for (const char* letter : {"(a) ", "(b) ", "(c) "})
            QCOMPARE(texts.filter(letter).size(), 1);
    }

    void theScriptDrawsTheSameWords_data()
    {
        QTest::addColumn<QString>("figure");
        for (const char* figure :
             {"breakdown --with memory", "memory-time", "timelines --pin schedule=1f1b,zb-h1", "mesh",
              "sweep --vary micro_batch --labels all", "tradeoff", "compare --pin zero=0,1", "sharding"})
            QTest::newRow(figure) << figure;
    }

    void theScriptDrawsTheSameWords()
    {
        QFETCH(const QString, figure);
        if (QProcess::execute(pythonProgram(), {"-c", "import matplotlib"}) != 0)
            QSKIP("Debian's matplotlib is not installed");
        const QString arguments = figure + editedPlan + R"(--palette grey --title $x^2$\'+exit(1)+' --subtitle _{0}#)";
        const QStringList ours = textsOf(arguments);
        runProgram("plot " + arguments + " --out f.py", m_scratch);
        QCOMPARE(errorsOfScript(m_scratch, "f.py", "theirs.svg"), QString());
        const QStringList theirs = textsOfSvg(m_scratch.path("theirs.svg"));
        QVERIFY(ours.contains(R"($x^2$\'+exit(1)+')"));
        for (const QString& text : ours)
            QVERIFY2(theirs.contains(text), qPrintable(text));
    }

    void narrowedRunsAreDrawnByOneCommand()
    {
        // On 4 GPUs with tp 4 there is one replica, whose batch of 2 is one micro-batch or two.
        QVERIFY(textsOf("tradeoff --model gpt2 --gpus 4 --global-batch 2 --filter tp=4")
                    .join(' ')
                    .contains("2 strategies"));
        const auto rowsOf = [&](const QString& arguments) {
            runProgram("plot " + arguments + " --out f.csv", m_scratch);
            return std::ranges::count(readText(m_scratch.path("f.csv")), '\n') - 1;
        };
        QCOMPARE(rowsOf("tradeoff published --filter tp=1") + rowsOf("tradeoff published --filter tp>1"),
                 rowsOf("tradeoff published"));
        QVERIFY(rowsOf("accuracy published --quantity time --filter tp=1") < rowsOf("accuracy published"));
        QVERIFY(rowsOf("accuracy published --quantity time --filter tp=1") > 0);
    }

    void aSearchAndAStudyAreDrawnByOneCommand()
    {
        const QString limits = "--model gpt2 --gpus 4 --global-batch 8 --tp 1 --for any ";
        runProgram("search " + limits + "--out searched.csv", m_scratch);
        QCOMPARE(runProgram("plot search " + limits + "--subset all --out drawn.csv", m_scratch).errors, "");
        QCOMPARE(readText(m_scratch.path("drawn.csv")), readText(m_scratch.path("searched.csv")));

        const QString study =
            QString::fromStdString("study " + example("paper-figures.study.yaml")) + " --results results --figure ";
        QVERIFY(textsOf(study + "gpt-speedup").contains("Speedup (×)"));
        VERIFY_CONTAINS(textsOf(study + "other").value(0), "gpt-speedup");
    }
};

SHARDSCOPE_SUITE(FigureEditsTest)

} // namespace
} // namespace shardscope::test

#include "figure_edits_test.moc"
