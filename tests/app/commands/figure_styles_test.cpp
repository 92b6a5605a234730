#include "core/syntax/text_file.h"
#include "tests/support/program.h"
#include "tests/support/suite.h"
#include "widgets/theme/fills.h"

#include <QImage>
#include <QPainter>
#include <QRegularExpression>
#include <QSvgRenderer>
#include <QTest>

#include <cmath>

namespace shardscope::test {
namespace {

const char* const plan = "--model gpt3-13b --dp 2 --tp 2 --pp 4 --microbatches 8 ";

QString textOf(const Scratch& scratch, const std::string& name)
{
    return QString::fromStdString(readText(scratch.path(name)));
}

QImage pictureOfSvg(const Scratch& scratch, const std::string& name)
{
    QSvgRenderer svg(QString::fromStdString(scratch.path(name)));
    QImage image(svg.viewBox().size(), QImage::Format_RGB32);
    image.fill(Qt::white);
    QPainter painter(&image);
    svg.render(&painter);
    return image;
}

/// Text, axes and grid are nearly grey.
QRect colouredPartOf(const QImage& image, int leastChroma = 60)
{
    QRect all;
    for (int y = 0; y < image.height(); ++y) {
        for (int x = 0; x < image.width(); ++x) {
            const QRgb pixel = image.pixel(x, y);
            const auto [least, most] = std::minmax({qRed(pixel), qGreen(pixel), qBlue(pixel)});
            all |= most - least >= leastChroma ? QRect(x, y, 1, 1) : QRect();
        }
    }
    return all;
}

using Matrix = std::array<std::array<double, 3>, 3>;

std::array<double, 3> times(const Matrix& matrix, const std::array<double, 3>& vector)
{
    std::array<double, 3> product{};
    for (std::size_t row = 0; row < 3; ++row)
        product[row] = std::clamp(std::inner_product(vector.begin(), vector.end(), matrix[row].begin(), 0.0), 0.0, 1.0);
    return product;
}

/// CIE L*a*b* of the colour as it is seen with that deficiency.
std::array<double, 3> seenAs(const QColor& color, const Matrix& vision)
{
    const auto linear = [](double value) {
        return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
    };
    constexpr Matrix toXyzOverWhite{{{0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0177, 0.1095, 0.8728}}};
    const auto [x, y, z] =
        times(toXyzOverWhite, times(vision, {linear(color.redF()), linear(color.greenF()), linear(color.blueF())}));
    const auto root = [](double value) { return value > 0.008856 ? std::cbrt(value) : 7.787 * value + 16.0 / 116; };
    return {116 * root(y) - 16, 500 * (root(x) - root(y)), 200 * (root(y) - root(z))};
}

template <class Enum>
std::vector<Fill> fillsOf(Palette palette)
{
    FigureStyle style;
    style.palette = palette;
    std::vector<Fill> fills;
    std::ranges::transform(allOf<Enum>(), std::back_inserter(fills),
                           [theme = exportTheme(style)](Enum value) { return fillOf(value, theme); });
    return fills;
}

class PublishTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void everyKindIsVectorsWithinItsAxes_data()
    {
        QTest::addColumn<QString>("flags");
        QTest::newRow("timeline") << "--x-range 100..200 --critical-path --color-by pass";
        QTest::newRow("timelines") << "--pin schedule=gpipe,1f1b --x-range 100..200";
        QTest::newRow("breakdown") << "--y-range 100..200";
        QTest::newRow("memory") << "--y-range 5..20 --y-scale log";
        QTest::newRow("memory-time") << "--x-range 100..200 --y-range 10..33";
        QTest::newRow("compare") << "--pin tp=1,2 --x-range 100..200";
        QTest::newRow("sweep") << "--vary global_batch --values 8,16,32,64 --x-range 12..40";
        QTest::newRow("tradeoff") << "--x-range 30000..50000 --y-range 25..50";
        QTest::newRow("speedup") << "--y-range 0.5..1.2";
        QTest::newRow("scaling") << "--x-range 12..40 --y-range 20..50";
    }

    void everyKindIsVectorsWithinItsAxes()
    {
        QFETCH(QString, flags);
        const Scratch scratch;
        const QString command = QStringLiteral("plot %1 %2 %3 --size 600x400 --no-title --legend none --out ")
                                    .arg(QTest::currentDataTag(), plan, flags);
        QCOMPARE(runProgram(command + "f.svg", scratch).errors, "");
        QCOMPARE(runProgram(command + "f.pdf --palette grey", scratch).errors, "");
        const QString svg = textOf(scratch, "f.svg");
        QVERIFY(!svg.contains("<image") && !svg.contains(QRegularExpression("[\" ,]-?(nan|inf)")));
        QVERIFY(!textOf(scratch, "f.pdf").contains("/Subtype /Image"));

        // The labels of the axes take at least this much on the left and below; what spilled would reach the edges.
        const QRect drawn = colouredPartOf(pictureOfSvg(scratch, "f.svg"));
        QVERIFY(!drawn.isEmpty());
        QVERIFY2(QRect(QPoint(30, 3), QPoint(595, 380)).contains(drawn), qPrintable(QDebug::toString(drawn)));
    }

    void sizesAreThoseAskedFor()
    {
        const Scratch scratch;
        const QString command = QStringLiteral("plot mesh ") + plan;
        for (const char* flags :
             {"--size 3x2in --dpi 300 --out f.png", "--size 85x60mm --out f.svg", "--size 3x2in --out f.pdf"})
            QCOMPARE(runProgram(command + flags, scratch).status, 0);
        const QImage png(scratch.path("f.png").c_str());
        QCOMPARE(png.size(), QSize(900, 600));
        QCOMPARE(png.dotsPerMeterX(), 11811);
        QVERIFY(textOf(scratch, "f.svg")
                    .contains(QRegularExpression(R"(width="(84\.9|85\.0)\d*mm" height="(59\.9|60\.0)\d*mm")")));
        QVERIFY(textOf(scratch, "f.pdf").contains(QRegularExpression(R"(/MediaBox \[0 0 216\.?0* 144\.?0*\])")));
    }

    void titlesFontLegendAndBackground()
    {
        const Scratch scratch;
        const QString command = QStringLiteral("plot breakdown ") + plan;
        QCOMPARE(runProgram(command + "--title <b>Ours --y-title a&b --font serif --legend file --out f.svg", scratch)
                     .errors,
                 "");
        const QString svg = textOf(scratch, "f.svg");
        VERIFY_CONTAINS(svg, ">&lt;b&gt;Ours<");
        VERIFY_CONTAINS(svg, ">a&amp;b<");
        VERIFY_CONTAINS(svg, "font-family=\"" + QFontInfo(QFont("serif")).family());
        QVERIFY(!svg.contains("GEMM"));
        VERIFY_CONTAINS(textOf(scratch, "f-legend.svg"), "GEMM");

        runProgram(command + "--transparent --palette grey --legend inside --out f.png", scratch);
        const QImage png(scratch.path("f.png").c_str());
        QCOMPARE(png.pixelColor(0, 0).alpha(), 0);
        QVERIFY(colouredPartOf(png, 3).isEmpty());
        VERIFY_CONTAINS(runProgram(command + "--font Nonesuch --out f.png", scratch).errors, "not installed");
    }

    void savedFlagsMakeTheSameFigureAgain()
    {
        const Scratch scratch;
        const auto pictureOf = [&](const QString& arguments) {
            QFile::remove(scratch.path("f.png").c_str());
            runProgram("plot timelines --out f.png " + arguments, scratch);
            return QImage(scratch.path("f.png").c_str());
        };
        const QImage first = pictureOf(
            plan +
            QStringLiteral(
                "--pin schedule=gpipe,1f1b,zb-h1 --size one-column --palette grey --x-range ..300 --save p.json"));
        QCOMPARE(first.width(), 639);
        QCOMPARE(pictureOf("p.json"), first);
        QCOMPARE(runProgram("simulate p.json --save q.json", scratch).status, 0);
        QCOMPARE(pictureOf("q.json"), first);
        QCOMPARE(pictureOf("p.json --fresh --style q.json"), first);
        QCOMPARE(pictureOf("p.json --fresh").width(), 2200);
        QVERIFY(!colouredPartOf(pictureOf("p.json --palette standard")).isEmpty());
    }

    void aScenarioCannotSayWhereToWrite()
    {
        const Scratch scratch;
        scratch.write("p.json",
                      R"({"format": "shardscope-scenario", "format_version": 1, "model": "gpt2", "cluster": "dgx-h100",
        "strategy": {"dp": 8}, "workload": {"global_batch": 8, "sequence": 128}, "figures": {"memory": {"save": "other.json"}}})");
        QCOMPARE(runProgram("plot memory p.json --out f.png", scratch).status, 0);
        QVERIFY(!std::filesystem::exists(scratch.path("other.json")));
    }

    void aMillionSpansStayUnderFiveMegabytes()
    {
        const Scratch scratch;
        // 126 layers of at least 8 spans each way, for 512 micro-batches.
        const QString command = "plot timeline --model llama-3.1-405b --tp 8 --pp 16 --microbatches 512 ";
        for (const char* flags : {"", "--size 8000x4000", "--palette grey --x-range 0..9000 --critical-path"}) {
            for (const char* name : {"f.svg", "f.pdf"}) {
                QCOMPARE(runProgram(command + flags + " --out " + name, scratch).status, 0);
                QVERIFY2(std::filesystem::file_size(scratch.path(name)) < 5'000'000, flags);
            }
        }
    }

    void palettesTellEveryPartApart()
    {
        // Machado, Oliveira and Fernandes (2009) at full severity: protanopia, deuteranopia and tritanopia.
        constexpr std::array<Matrix, 3> visions{
            {{{{0.152286, 1.052583, -0.204868}, {0.114503, 0.786281, 0.099216}, {-0.003882, -0.048116, 1.051998}}},
             {{{0.367322, 0.860646, -0.227968}, {0.280085, 0.672501, 0.047413}, {-0.011820, 0.042940, 0.968881}}},
             {{{1.255528, -0.076749, -0.178779}, {-0.078411, 0.930809, 0.147602}, {0.004733, 0.691367, 0.303900}}}}};
        const auto everyPair = [](const std::vector<Fill>& fills, const auto& differ) {
            return std::ranges::all_of(fills, [&](const Fill& one) {
                return std::ranges::all_of(fills,
                                           [&](const Fill& other) { return &one == &other || differ(one, other); });
            });
        };
        for (const Matrix& vision : visions) {
            const auto differ = [&](const Fill& one, const Fill& other) {
                const std::array<double, 3> a = seenAs(one.color, vision);
                const std::array<double, 3> b = seenAs(other.color, vision);
                return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) > 15;
            };
            QVERIFY(everyPair(fillsOf<TimeCategory>(Palette::ColourBlind), differ));
            QVERIFY(everyPair(fillsOf<MemoryUse>(Palette::ColourBlind), differ));
        }
        const auto differInGrey = [](const Fill& one, const Fill& other) {
            return one.hatch != other.hatch || std::abs(one.color.red() - other.color.red()) >= 35;
        };
        QVERIFY(everyPair(fillsOf<TimeCategory>(Palette::Grey), differInGrey));
        QVERIFY(everyPair(fillsOf<MemoryUse>(Palette::Grey), differInGrey));
    }

    void theReportHasSeveralPagesOfVectors()
    {
        const Scratch scratch;
        QCOMPARE(runProgram(QStringLiteral("report --out r.pdf ") + plan, scratch).errors, "");
        const QString pdf = textOf(scratch, "r.pdf");
        QVERIFY(pdf.count("/Type /Page\n") >= 4);
        QVERIFY(!pdf.contains("/Subtype /Image"));
    }

    void explainAndLessonPrintTheirNumbers()
    {
        const Scratch scratch;
        // 16 samples of 2048 tokens.
        VERIFY_CONTAINS(runProgram(QStringLiteral("explain --what throughput ") + plan, scratch).out, "16 × 2,048");
        const QString handout = runProgram("lesson pipeline-bubble", scratch).out;
        VERIFY_CONTAINS(handout, "The 40 layers");
        QVERIFY(!handout.contains("{{"));
        VERIFY_CONTAINS(runProgram("list lessons", scratch).out, "pipeline-bubble");
    }

    void aLowComparisonListsOnlyTheBarsThatItDraws()
    {
        const Scratch scratch;
        for (const auto& [size, hasBoth] : {std::pair("85x60mm", false), {"85x90mm", true}}) {
            const QString command =
                QStringLiteral("plot compare %1 --pin schedule=gpipe,1f1b,zb-h1 --size %2 --out f.svg");
            QCOMPARE(runProgram(command.arg(plan, size), scratch).errors, "");
            QCOMPARE(textOf(scratch, "f.svg").contains("Serialized"), hasBoth);
            QCOMPARE(textOf(scratch, "f.svg").contains("Send/Recv"), hasBoth);
        }
    }

    void badFlagsAreRefused_data()
    {
        QTest::addColumn<QString>("message");
        QTest::newRow("plot memory --size 3x") << "not a size";
        QTest::newRow("plot memory --x-range 1..2") << "no range to set";
        QTest::newRow("plot memory --y-range 0..9 --y-scale log") << "above zero";
        QTest::newRow("plot memory --size 80x80in --dpi 1200") << "pixels";
        QTest::newRow("plot timeline --x-range 9000..") << "has ended";
        QTest::newRow("plot timeline --group tp") << "belongs to";
        QTest::newRow("plot mesh --group ep") << "no such groups";
        QTest::newRow("plot sweep --vary tpp") << "tp";
        QTest::newRow("plot compare --pin schedule") << "no values";
        QTest::newRow("plot window --palette grey") << "no style";
        QTest::newRow("report") << "a report is a PDF";
    }

    void badFlagsAreRefused()
    {
        QFETCH(QString, message);
        const Scratch scratch;
        const Outcome outcome =
            runProgram(QStringLiteral("%1 %2 --out f.png").arg(QTest::currentDataTag(), plan), scratch);
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.errors, message);
        QVERIFY(!std::filesystem::exists(scratch.path("f.png")));
    }
};

SHARDSCOPE_SUITE(PublishTest)

} // namespace
} // namespace shardscope::test

#include "figure_styles_test.moc"
