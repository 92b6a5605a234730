#include "core/lessons/lesson.h"
#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"

#include <QImageReader>
#include <QProcess>
#include <QStandardPaths>
#include <QTest>

namespace shardscope::test {
namespace {

/// What tests/support/page_probe.js makes of the page.
QString seenInChromium(const Scratch& scratch, const std::string& page)
{
    const std::string probe = readText(SHARDSCOPE_SOURCE_DIR "/tests/support/page_probe.js");
    const std::string probed =
        scratch.write("probed.html", readText(scratch.path(page)) + "<script>" + probe + "</script>");
    QProcess chromium;
    // Its sandbox cannot start in a container, and the page is our own.
    chromium.start("chromium", {"--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                                "--host-resolver-rules=MAP * ~NOTFOUND",
                                QString::fromStdString("--user-data-dir=" + scratch.path("profile")), "--dump-dom",
                                QString::fromStdString("file://" + probed)});
    chromium.waitForFinished(120'000);
    return QString::fromUtf8(chromium.readAllStandardOutput()).section("<title>", 1).section("</title>", 0, 0);
}

class HandoutsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyLessonsPageIsUnderFiveMegabytes()
    {
        const Scratch scratch;
        for (const Lesson& lesson : courseWith({}).lessons) {
            QCOMPARE(runProgram(QStringLiteral("lesson %1 --out page.html").arg(lesson.name.c_str()), scratch).errors,
                     "");
            QVERIFY2(std::filesystem::file_size(scratch.path("page.html")) < 5'000'000, lesson.name.c_str());
        }
    }

    void aPageAnswersBackAndKeepsTextAsText()
    {
        if (QStandardPaths::findExecutable("chromium").isEmpty())
            QSKIP("Chromium is not installed");
        const Scratch scratch;
        const std::filesystem::path lessons = SHARDSCOPE_SOURCE_DIR "/resources/lessons";
        const QString markup = "</script><script>window.ran=true</script><img src=x onerror=window.ran=true>";
        scratch.write("gpt3-6.7b-tensor.json", readText(lessons / "gpt3-6.7b-tensor.json"));
        scratch.write("own.md", QString::fromStdString(readText(lessons / "03-tensor-parallelism.md"))
                                    .replace("Then by rows", markup)
                                    .replace("All of it", markup)
                                    .toStdString());
        QCOMPARE(runProgram("lesson own.md --out page.html", scratch).errors, "");
        QCOMPARE(seenInChromium(scratch, "page.html"),
                 "figures true, hidden true, Not so., hidden false, varies true, solved true, loaded 0, ran false");

        QCOMPARE(runProgram("report --model gpt2 --dp 4 --global-batch 8 --out plan.html", scratch).errors, "");
        QCOMPARE(seenInChromium(scratch, "plan.html"), "figures true, varies true, solved false, loaded 0, ran false");
    }

    void aReportListsOnlySettingsThatCanHaveAnEffect()
    {
        const Scratch scratch;
        const QString text =
            runShell("shardscope report --model gpt2 --pp 2 --out r.pdf; pdftotext r.pdf -", scratch).out;
        for (const char* label : {"Schedule", "Global batch", "Recompute"})
            VERIFY_CONTAINS(text, label);
        for (const char* label : {"Prefill pool", "Draft tokens", "LoRA rank", "Dispatcher"})
            QVERIFY2(!text.contains(label), label);
    }

    void aServersReportMissesNoFigureOfBatches()
    {
        const QString text =
            runShell("shardscope report --model llama-3.1-8b --concurrency 8 --out r.pdf; pdftotext r.pdf -", Scratch())
                .out;
        VERIFY_CONTAINS(text, "Concurrency");
        QVERIFY(!text.contains("There is no"));
    }

    void aWorksheetHasNoAnswersAndItsKeyDoes()
    {
        const Scratch scratch;
        QCOMPARE(runProgram("lesson pipeline-bubble --out sheet.pdf", scratch).errors, "");
        QCOMPARE(runProgram("lesson pipeline-bubble --out key.pdf --key", scratch).errors, "");
        const auto textOf = [&](const std::string& file) {
            QProcess reader;
            reader.start("pdftotext", {scratch.path(file).c_str(), "-"});
            reader.waitForFinished();
            return QString::fromUtf8(reader.readAllStandardOutput()).simplified();
        };
        if (QStandardPaths::findExecutable("pdftotext").isEmpty())
            QSKIP("pdftotext is not installed");
        VERIFY_CONTAINS(textOf("sheet.pdf"), "It grows fourfold");
        QVERIFY(!textOf("sheet.pdf").contains("for four times the work"));
        VERIFY_CONTAINS(textOf("key.pdf"), "for four times the work");
        VERIFY_CONTAINS(runProgram("lesson pipeline-bubble --key", scratch).errors, "only a worksheet has a key");
    }

    void anAnimationHasAFrameForEachRoundMomentOrValue()
    {
        const Scratch scratch;
        const auto framesOf = [&](const QString& arguments) {
            runProgram("plot " + arguments + " --model gpt2 --dp 4 --global-batch 16 --dpi 50 --out x.gif", scratch);
            return QImageReader(scratch.path("x.gif").c_str()).imageCount();
        };
        QCOMPARE(framesOf("collective --collective ring-all-reduce"), 1 + 2 * 3);
        QCOMPARE(framesOf("mesh"), 60);
        QCOMPARE(framesOf("sharding --vary tp --values 1,2"), 2);
        QCOMPARE(framesOf("sweep --vary micro_batch --values 1,2,3,4"), 3);
        VERIFY_CONTAINS(runProgram("plot breakdown --model gpt2 --out y.gif", scratch).errors, "--vary");
        VERIFY_CONTAINS(runProgram("plot timeline --pass-times 1,1,1 --out y.gif", scratch).errors, "--vary");
    }
};

SHARDSCOPE_SUITE(HandoutsTest)

} // namespace
} // namespace shardscope::test

#include "handouts_test.moc"
