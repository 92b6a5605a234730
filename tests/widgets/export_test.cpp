#include "core/search/search.h"
#include "core/syntax/text_file.h"
#include "tests/support/fixtures.h"
#include "tests/support/suite.h"
#include "widgets/export/export.h"
#include "widgets/figures/runs/tradeoff_figure.h"
#include "widgets/figures/step/breakdown_figure.h"
#include "widgets/figures/step/memory_figure.h"
#include "widgets/figures/timeline/timeline_figure.h"

#include <QImage>
#include <QPainter>
#include <QTest>
#include <QXmlStreamReader>

namespace shardscope::test {
namespace {

const char* const awkwardName = "a<b & <img src='x'>";

std::unique_ptr<Figure> figureOf(const QString& kind)
{
    const Scenario scenario = scenarioOf("llama-3.1-8b", 2, 2, 2, 8, 2048);
    const Result result = simulateStep(scenario);
    if (kind == "timeline") {
        auto figure = std::make_unique<TimelineFigure>();
        figure->setTimeline(std::make_shared<Timeline>(timelineOf(result)), awkwardName);
        return figure;
    }
    if (kind == "breakdown") {
        auto figure = std::make_unique<BreakdownFigure>();
        figure->setBreakdown(breakdownOf(result, 1));
        return figure;
    }
    if (kind == "memory") {
        auto figure = std::make_unique<MemoryFigure>();
        figure->setStages(result.stages);
        return figure;
    }
    auto figure = std::make_unique<TradeoffFigure>();
    figure->setTable(std::make_shared<RunTable>(searchGrid(scenario).table));
    return figure;
}

int pixelsOf(const QImage& image, QRgb color)
{
    int count = 0;
    for (int y = 0; y < image.height(); y += 2) {
        for (int x = 0; x < image.width(); x += 2)
            count += (image.pixel(x, y) & RGB_MASK) == color ? 1 : 0;
    }
    return count;
}

class ExportTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void idleTimeShowsHoweverFarZoomedOut()
    {
        // Stage 0 has few layers, so it waits much, in gaps far thinner than a pixel.
        Scenario scenario = scenarioOf("gpt2", 1, 1, 2, 20000, 1024);
        scenario.strategy.layersPerStage = {4, 8};
        const Result result = simulateStep(scenario);
        TimelineFigure figure;
        figure.setTimeline(std::make_shared<Timeline>(timelineOf(result)), {});
        QImage image(900, 400, QImage::Format_RGB32);
        image.fill(lightTheme().panel);
        QPainter painter(&image);
        figure.paint(painter, image.size(), lightTheme());
        const QRect lane = figure.layout()->computationRect(0).toRect();
        int pale = 0;
        for (int y = lane.top(); y <= lane.bottom(); ++y) {
            for (int x = lane.left(); x <= lane.right(); ++x)
                pale += qGray(image.pixel(x, y)) > 220 ? 1 : 0;
        }
        const CategoryTimes bar = breakdownOf(result, 0).overlapped;
        const double idle =
            toSeconds(bar[TimeCategory::Bubble] + bar[TimeCategory::ExposedComm]) / toSeconds(result.stepTime());
        QVERIFY(idle > 0.2);
        VERIFY_NEAR(1.0 * pale / (lane.width() * lane.height()), idle, 0.1);
    }

    void everyFigureInEveryFormat_data()
    {
        QTest::addColumn<QRgb>("dataColor");
        QTest::addColumn<QStringList>("texts");
        QTest::addColumn<QString>("csvHeader");
        QTest::newRow("timeline") << 0x1f77b4U << QStringList{"Time", "Stage 1", "compute", awkwardName}
                                  << "device,lane,stream,";
        QTest::newRow("breakdown") << 0x1f77b4U
                                   << QStringList{"Execution time", "Serialized", "Overlapped", "Exposed Comm."}
                                   << "stage,part,serialized_s,overlapped_s,synthetic,attention_s\n1,gemm,";
        QTest::newRow("memory") << 0x2a9d8fU << QStringList{"Memory per GPU (GiB)", "Capacity", "80"}
                                << "stage,layers,weights_bytes,";
        QTest::newRow("tradeoff") << 0xd62728U << QStringList{"Peak memory (GiB)", "Throughput (tokens/s)", "D/T/P"}
                                  << "model_size,world_size,";
    }

    void everyFigureInEveryFormat()
    {
        QFETCH(QRgb, dataColor);
        QFETCH(QStringList, texts);
        QFETCH(QString, csvHeader);
        const Scratch scratch;
        const std::unique_ptr<Figure> figure = figureOf(QTest::currentDataTag());
        for (const char* name : {"f.png", "f.svg", "f.PDF", "f.csv"})
            exportFigure(*figure, scratch.path(name));

        const QImage png(scratch.path("f.png").c_str());
        QCOMPARE(png.size(), 2 * figure->exportSize());
        QVERIFY(pixelsOf(png, dataColor) > 150);

        QStringList written;
        QXmlStreamReader svg(QByteArray::fromStdString(readText(scratch.path("f.svg"))));
        while (!svg.atEnd()) {
            svg.readNext();
            QVERIFY(svg.name() != u"image");
            if (svg.isStartElement() && svg.name() == u"text")
                written << svg.readElementText();
        }
        QVERIFY(!svg.hasError());
        for (const QString& text : texts)
            QVERIFY2(written.contains(text), qPrintable(written.join('|')));

        const std::string pdf = readText(scratch.path("f.PDF"));
        QVERIFY(pdf.starts_with("%PDF") && pdf.find("/FontFile2") != std::string::npos &&
                pdf.find("/Subtype /Image") == std::string::npos);
        QVERIFY(readText(scratch.path("f.csv")).starts_with(csvHeader.toStdString()));
    }

    /// Qt Charts draws the bars, and we place totals, limits and markers: both must use the same coordinates.
    void ourGeometryIsTheChartsOwn()
    {
        MemoryFigure figure;
        figure.setStages(simulateStep(scenarioOf("llama-3.1-8b", 2, 2, 2, 8, 2048)).stages);
        QImage image(600, 400, QImage::Format_RGB32);
        image.fill(Qt::white);
        QPainter painter(&image);
        figure.paint(painter, image.size(), lightTheme());
        const QRectF segment = figure.rectOf({1, static_cast<int>(MemoryUse::Optimizer)});
        for (const double inset : {1.5, -1.5}) {
            const QRectF probe = segment.adjusted(inset, inset, -inset, -inset);
            for (const QPointF corner : {probe.topLeft(), probe.bottomRight()})
                QCOMPARE(image.pixelColor(static_cast<int>(corner.x()), static_cast<int>(corner.y())) ==
                             fillOf(MemoryUse::Optimizer, lightTheme()).color,
                         inset > 0);
        }
    }

    void badDestinationsAreRefused()
    {
        const std::unique_ptr<Figure> figure = figureOf("memory");
        VERIFY_CONTAINS(errorOf([&] { exportFigure(*figure, "figure.gif"); }), "png, svg, pdf, csv");
        QVERIFY_THROWS_EXCEPTION(WriteError, exportFigure(*figure, Scratch().path("absent/figure.pdf")));
    }

    void timeAndPixelsConvertBothWays()
    {
        const Timeline timeline = timelineOf(simulateStep(scenarioOf("gpt2", 1, 1, 4, 4, 128)));
        const TimelineLayout layout(timeline, {{Duration(1000), Duration(3000)}, 1, 2}, QRectF(100, 0, 400, 200));
        QCOMPARE(layout.xOf(Duration(1500)), 200.0);
        QCOMPARE(layout.timeAt(400), Duration(2500));
        QCOMPARE(layout.deviceAt(150), 2);
        // SVG ignores clipping, so geometry must be cut to the plot.
        QCOMPARE(layout.rectOf({Duration(0), Duration(9000)}, layout.plot()), layout.plot());
        QCOMPARE(clampedTo(wholeOf(timeline), {{-timeline.length, 3 * timeline.length}, 3, 9}), wholeOf(timeline));
    }
};

SHARDSCOPE_SUITE(ExportTest)

} // namespace
} // namespace shardscope::test

#include "export_test.moc"
